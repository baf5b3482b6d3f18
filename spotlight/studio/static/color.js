// A light's colour is linear RGB; the browser's are sRGB.

import { rounded } from "./numbers.js";

const toLinear = value => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
const toCoded = value => (value <= 0.0031308 ? value * 12.92 : 1.055 * value ** (1 / 2.4) - 0.055);

export const fromHex = hex => [1, 3, 5].map(at => rounded(toLinear(parseInt(hex.slice(at, at + 2), 16) / 255), 4));
export const toHex = color =>
  `#${color.map(value => Math.round(255 * toCoded(value / Math.max(...color, 1))).toString(16).padStart(2, "0")).join("")}`;
