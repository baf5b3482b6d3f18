// The sky seen from above, laid over the picture with its zenith on the object. Positions are fractions.

import { clamp } from "./numbers.js";

export const HORIZON = 0.44; // its radius
const EDGE = 0.03;
const RADIANS = Math.PI / 180;

export const zenithOver = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2].map(at => clamp(at, 0.2, 0.8));
const heading = azimuth => [Math.sin(azimuth * RADIANS), Math.cos(azimuth * RADIANS)];

/** Where the picture's edge is nearer than the horizon, the sky is squeezed to fit, so that every light can be reached. */
function reach(zenith, azimuth) {
  return Math.min(HORIZON, ...heading(azimuth).map((part, i) => ((part > 0 ? 1 - zenith[i] : zenith[i]) - EDGE) / Math.abs(part)));
}

export function placeOf({ azimuth, elevation }, zenith) {
  const radius = reach(zenith, azimuth) * (1 - Math.max(elevation, 0) / 90);
  return heading(azimuth).map((part, i) => zenith[i] + radius * part);
}

export function lightAt([x, y], zenith, lowest) {
  const [across, down] = [x - zenith[0], y - zenith[1]], azimuth = Math.atan2(across, down) / RADIANS;
  const elevation = Math.max(90 * (1 - Math.hypot(across, down) / reach(zenith, azimuth)), lowest);
  return { azimuth: Math.round(azimuth), elevation: Math.round(elevation) };
}
