// What the user has chosen, and the loop that keeps the picture up to date with it.

import { byId } from "./dom.js";
import { factsOf, post, setup, showError } from "./server.js";

export const NO_OBJECT = { insert: null, mask: null, point: null, at: null, size: null, yaw: null, shadow: null };
export const newLight = azimuth => ({ ...setup.light, azimuth });
export const rounded = (value, digits = 3) => Number(value.toFixed(digits));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const state = {
  // image, insert, mask and shadow are uploads; the rest are the options of the same names.
  shot: {
    ...NO_OBJECT, image: null, pad: null, flat_ground: setup.flat_ground,
    lights: [newLight(setup.light.azimuth)], full_scene: false, beta: null, gamma: null,
  },
  picked: false, // whether there is an object to light
  chosen: 0, // the light being edited
  tool: "object",
  view: "result",
  facts: null, // of the picture on the screen
};

const picture = byId("picture");
const watchers = [];
let wanted = null, rendering = false, preparedFor = null;

export const watch = watcher => watchers.push(watcher);
export const refresh = () => watchers.forEach(watcher => watcher());
export const chosenLight = () => state.shot.lights[state.chosen];

export function shotToSend() {
  const shot = structuredClone(state.shot);
  for (const name of ["image", "insert", "mask", "shadow"]) shot[name] = shot[name]?.id ?? null;
  if (shot.shadow) shot.lights = [shot.lights[state.chosen]];
  return shot;
}

/** Applies changes to the shot, and asks for a "preview" or a "screen" picture. */
export function change(values = {}, quality = "screen") {
  Object.assign(state.shot, values);
  if (state.picked) wanted = quality;
  refresh();
  if (!rendering) renderLatest();
}

export function changeLight(values, quality) {
  Object.assign(chosenLight(), values);
  change("azimuth" in values || "elevation" in values ? { shadow: null } : {}, quality);
}

export function showPicture(address) {
  URL.revokeObjectURL(picture.src);
  picture.src = address;
}

// One request is out at a time, and the next is for the newest state, so those in between are never sent.
async function renderLatest() {
  rendering = true;
  while (wanted && state.picked) {
    const quality = wanted, shot = shotToSend();
    const { lights, shadow, full_scene, beta, gamma, ...scene } = shot;
    const doing = JSON.stringify(scene) === preparedFor ? "Relighting" : "Preparing the scene";
    const note = "Models download on first use; the terminal shows how far.";
    wanted = null;
    picture.dataset.quality = "pending";
    const response = await post("render", { quality, view: state.view }, shot, doing, note);
    const blob = await response?.blob().catch(() => null);
    if (!blob || shot.image !== state.shot.image.id) continue;
    preparedFor = JSON.stringify(scene);
    showError(null);
    showPicture(URL.createObjectURL(blob));
    if (!state.facts) state.tool = "light";
    state.facts = factsOf(response);
    if (shadow && state.shot.shadow) {
      const [{ azimuth, elevation }] = state.facts.lights;
      Object.assign(chosenLight(), { azimuth: Math.round(azimuth), elevation: Math.round(elevation) });
    }
    picture.dataset.quality = wanted ? "pending" : quality;
    refresh();
  }
  wanted = null;
  rendering = false;
}
