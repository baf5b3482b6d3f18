// The lights as they shine: what the user set, over what was found for the rest.

import { wrapped } from "./numbers.js";
import { chosen, shown, work } from "./state.js";

/** Whether a drawing or a match decides the direction. Only the chosen light shines then. */
export const isFound = ({ strokes, match } = work()) => strokes.length > 0 || match;

export function lightInUse(index = chosen()) {
  const used = shown()?.facts.lights ?? [], light = { color: [1, 1, 1], ...(used[index] ?? used[0]), ...work().lights[index] };
  if (!isFound() || !shown() || !isFound(shown().work)) return light;
  return { ...light, azimuth: Math.round(wrapped(used[0].azimuth)), elevation: Math.round(used[0].elevation) };
}
