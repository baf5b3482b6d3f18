export const rounded = (value, digits = 3) => Number(value.toFixed(digits));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const inPicture = fractions => fractions.map(value => rounded(clamp(value, 0, 1)));
export const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);
/** An azimuth as one from -180 to 180. */
export const wrapped = degrees => ((degrees % 360) + 540) % 360 - 180;
