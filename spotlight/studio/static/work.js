// The user's work as one value, and its edits. An edit is a function from one work to the next.

import { setup } from "./server.js";

export const BLANK = {
  image: null, // an upload
  files: {}, // uploads, by the name of their option
  pieces: [], // what is inserted: each has an upload as its `file`, and those of OF_A_PIECE that the user set
  options: setup.flat_ground ? { flat_ground: true } : {}, // only those that the user set
  lights: [{ azimuth: -55, elevation: 35 }], // likewise their softness, strength and color
  match: false,
  picks: [], // the clicks and boxes that select the object in a photo
  strokes: [], // of a drawn shadow, in fractions of the object's box
};

export const OF_A_PIECE = ["at", "height", "size", "yaw", "up"];
const ADDED_SIZE = 0.25; // of a further piece that has no size of its own
const DRAWING_ROOM = 0.5; // a found margin follows the light, so it could not hold the drawing that decides the light
const OF_NO_PICTURE = ["flat_ground", "beta", "gamma"];

const filtered = (values, keeps) => Object.fromEntries(Object.entries(values).filter(([name, value]) => keeps(name, value)));
const merged = (values, changes) => filtered({ ...values, ...changes }, (_, value) => value !== undefined);

export const hasObject = ({ image, files, pieces, picks }) => Boolean(image?.kind === "cutout" || pieces.length || files.mask || picks.length);
export const selects = ({ image, pieces }) => image?.kind === "photo" && !pieces.length;
/** Whether the object stands on a backdrop or on nothing, in a frame of its own. */
export const isAlone = ({ image, pieces, options }) => Boolean(image?.kind === "cutout" || (options.backdrop && !pieces.length));

/** Whether an option means anything in this work. One that does not is neither shown nor sent, but is kept. */
export function applies(name, work, piece = 0) {
  const { image, pieces, options: { canvas } } = work, alone = isAlone(work);
  const insert = pieces.length, model = pieces[piece]?.file.kind === "model";
  const rules = {
    size: insert, height: insert, camera_height: insert, yaw: model, up: model,
    stance: image && !model && insert < 2, amount: image && !insert, full_scene: !alone,
    backdrop: image && !insert, canvas: alone, fill: alone && canvas, pad: alone && !canvas,
  };
  return !(name in rules) || Boolean(rules[name]);
}

export const set = values => work => ({ ...work, ...values });
/** In these three, undefined leaves a value out. */
export const setOptions = changes => work => ({ ...work, options: merged(work.options, changes) });
export const setLight = (index, changes) => work => ({
  ...work,
  lights: work.lights.map((light, at) => (at === index ? merged(light, changes) : light)),
  match: work.match && !("azimuth" in changes),
});

export const setPiece = (index, changes) => work => {
  const other = { ...(changes.size && { height: undefined }), ...(changes.height && { size: undefined }) };
  return { ...work, pieces: work.pieces.map((piece, at) => (at === index ? merged(piece, { ...other, ...changes }) : piece)) };
};

/** `found` is where the pieces are now. They stay there, and keep their sizes. */
export const addPiece = (file, at, found = []) => work => {
  const earlier = work.pieces.map((piece, index) => merged({ at: found[index]?.at, ...(!piece.height && { size: found[index]?.size }) }, piece));
  const sized = file.metres ? { height: file.metres } : { size: earlier.length ? ADDED_SIZE : undefined };
  return setObject({ pieces: [...earlier, merged({ file, at }, sized)] })(work);
};

export const open = image => ({ options, lights }) =>
  ({ ...BLANK, image, lights, options: filtered(options, name => OF_NO_PICTURE.includes(name)) });

/** Another object in the same picture. */
export const setObject = ({ files = {}, pieces = [], picks = [] }) => work =>
  ({ ...work, files, pieces, picks, strokes: [], options: merged(work.options, { stance: undefined }) });

/** As the server reads it. A drawing or a match is of one light, the chosen one. */
export function asShot(work, chosen, more) {
  const { image, files, options, lights, match, strokes } = work;
  const pad = options.pad ?? (strokes.length ? DRAWING_ROOM : "auto");
  return {
    ...work,
    image: image.id,
    files: Object.fromEntries(Object.entries(files).map(([name, upload]) => [name, upload.id])),
    pieces: work.pieces.map(piece => ({ ...piece, file: piece.file.id })),
    options: filtered(merged(options, { pad, ...more }), name => applies(name, work)),
    lights: strokes.length || match ? [lights[chosen] ?? lights[0]] : lights,
  };
}
