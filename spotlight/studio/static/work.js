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
const OF_A_FRAME = ["pad", "backdrop"];
const OF_NO_PICTURE = ["flat_ground", "beta", "gamma"];

const filtered = (values, keeps) => Object.fromEntries(Object.entries(values).filter(([name, value]) => keeps(name, value)));
const merged = (values, changes) => filtered({ ...values, ...changes }, (_, value) => value !== undefined);

export const hasObject = ({ image, files, picks }) => Boolean(image?.kind === "cutout" || files.insert || files.mask || picks.length);
export const selects = ({ image, files }) => image?.kind === "photo" && !files.insert;

export const set = values => work => ({ ...work, ...values });
/** In these two, undefined leaves a value out. */
export const setOptions = changes => work => ({ ...work, options: merged(work.options, changes) });
export const setLight = (index, changes) => work => ({
  ...work,
  lights: work.lights.map((light, at) => (at === index ? merged(light, changes) : light)),
  match: work.match && !("azimuth" in changes),
});

export const open = image => ({ options, lights }) => ({
  ...BLANK, image, lights, options: merged(filtered(options, name => OF_NO_PICTURE.includes(name)), { pad: image.pad }),
});

/** Another object in the same picture. */
export const setObject = ({ files = {}, picks = [], options = {} }) => work => {
  const unwanted = files.insert ? [...OF_AN_INSERT, ...OF_A_FRAME] : OF_AN_INSERT;
  const kept = filtered(work.options, name => !unwanted.includes(name));
  return { ...work, files, picks, strokes: [], options: merged(kept, options) };
};

/** As the server reads it. A drawing or a match is of one light, the chosen one. */
export function asShot(work, chosen, more) {
  const { image, files, options, lights, match, strokes } = work;
  return {
    ...work,
    image: image.id,
    files: Object.fromEntries(Object.entries(files).map(([name, upload]) => [name, upload.id])),
    options: merged(options, more),
    lights: strokes.length || match ? [lights[chosen] ?? lights[0]] : lights,
  };
}
