// The user's work as one value, and its edits. An edit is a function from one work to the next.

import { setup } from "./server.js";

export const BLANK = {
  image: null, // an upload
  files: {}, // uploads, by the name of their option
  options: setup.flat_ground ? { flat_ground: true } : {}, // only those that the user set
  lights: [{ azimuth: -55, elevation: 35 }], // likewise their softness, strength and color
  match: false,
  picks: [], // the clicks and boxes that select the object in a photo
  strokes: [], // of a drawn shadow, in fractions of the object's box
};

const OF_AN_INSERT = ["at", "size", "yaw", "up"];
const DRAWING_ROOM = 0.5; // a found margin follows the light, so it could not hold the drawing that decides the light
const OF_NO_PICTURE = ["flat_ground", "beta", "gamma"];

const filtered = (values, keeps) => Object.fromEntries(Object.entries(values).filter(([name, value]) => keeps(name, value)));
const merged = (values, changes) => filtered({ ...values, ...changes }, (_, value) => value !== undefined);

export const hasObject = ({ image, files, picks }) => Boolean(image?.kind === "cutout" || files.insert || files.mask || picks.length);
export const selects = ({ image, files }) => image?.kind === "photo" && !files.insert;
/** Whether the object stands on a backdrop or on nothing, in a frame of its own. */
export const isAlone = ({ image, files, options }) => Boolean(image?.kind === "cutout" || (options.backdrop && !files.insert));

/** Whether an option means anything in this work. One that does not is neither shown nor sent, but is kept. */
export function applies(name, work) {
  const { image, files: { insert }, options: { canvas } } = work, alone = isAlone(work), model = insert?.kind === "model";
  const rules = {
    size: insert, yaw: model, up: model, stance: image && !model, amount: image && !insert, full_scene: !alone,
    backdrop: image && !insert, canvas: alone, fill: alone && canvas, pad: alone && !canvas,
  };
  return !(name in rules) || Boolean(rules[name]);
}

export const set = values => work => ({ ...work, ...values });
/** In these two, undefined leaves a value out. */
export const setOptions = changes => work => ({ ...work, options: merged(work.options, changes) });
export const setLight = (index, changes) => work => ({
  ...work,
  lights: work.lights.map((light, at) => (at === index ? merged(light, changes) : light)),
  match: work.match && !("azimuth" in changes),
});

export const open = image => ({ options, lights }) =>
  ({ ...BLANK, image, lights, options: filtered(options, name => OF_NO_PICTURE.includes(name)) });

/** Another object in the same picture. */
export const setObject = ({ files = {}, picks = [], options = {} }) => work => {
  const kept = filtered(work.options, name => !OF_AN_INSERT.includes(name) && name !== "stance");
  return { ...work, files, picks, strokes: [], options: merged(kept, options) };
};

/** As the server reads it. A drawing or a match is of one light, the chosen one. */
export function asShot(work, chosen, more) {
  const { image, files, options, lights, match, strokes } = work;
  const pad = options.pad ?? (strokes.length ? DRAWING_ROOM : "auto");
  return {
    ...work,
    image: image.id,
    files: Object.fromEntries(Object.entries(files).map(([name, upload]) => [name, upload.id])),
    options: filtered(merged(options, { pad, ...more }), name => applies(name, work)),
    lights: strokes.length || match ? [lights[chosen] ?? lights[0]] : lights,
  };
}
