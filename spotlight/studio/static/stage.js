// The picture, and the marks drawn over it. Positions are fractions of it.

import { toHex } from "./color.js";
import { byId, element, percent, showIn } from "./dom.js";
import { isFound, lightInUse } from "./lights.js";
import { factsOf, post, setup } from "./server.js";
import { HORIZON, placeOf, zenithOver } from "./sky.js";
import { chosen, chosenPiece, isSelecting, refresh, settled, shotOf, shown, tool, watch, work } from "./state.js";
import { isAlone } from "./work.js";

const [stage, picture, original, outline, box, dome, lamps, drawing] =
  ["stage", "picture", "original", "outline", "box", "dome", "lamps", "drawing"].map(byId);

/** What a tool holds until it is released: a `place`, a `stroke`, a `box` or the `zenith`. */
export const hand = {};

export function positionOf({ clientX, clientY }) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height];
}

/** A piece's `at`, `size`, `height` and `box` in the picture on show; undefined if it is not in it yet. */
export function shownPiece(index = chosenPiece()) {
  const made = shown(), same = made?.work.pieces.length === work().pieces.length;
  return same && made.work.pieces[index]?.file.id === work().pieces[index]?.file.id ? made.facts.pieces[index] : undefined;
}

/** The chosen piece's box, where it will be once the picture has caught up. */
function pieceBox() {
  const from = shownPiece(), before = shown().work.pieces[chosenPiece()], now = { ...work().pieces[chosenPiece()], ...hand.place };
  const at = String(now.at) === String(before.at) ? from.at : (now.at ?? from.at);
  const sizing = ["height", "size"].find(name => now[name] && now[name] !== before[name]);
  const scale = sizing ? now[sizing] / from[sizing] : 1;
  return from.box.map((edge, i) => at[i % 2] + (edge - from.at[i % 2]) * scale);
}

/** The box of all that is lit. */
export const objectBox = () => (work().pieces.length === 1 && shownPiece() ? pieceBox() : shown().facts.box);

function showBox(edges) {
  box.hidden = !edges;
  if (!edges) return;
  const [left, top, right, bottom] = edges;
  Object.assign(box.style, { left: percent(left), top: percent(top), right: percent(1 - right), bottom: percent(1 - bottom) });
}

function showLamps() {
  const zenith = hand.zenith ?? zenithOver(objectBox()), [left, top] = zenith.map(percent);
  Object.assign(dome.style, { left, top, width: percent(2 * HORIZON), height: percent(2 * HORIZON) });
  lamps.replaceChildren(...work().lights.map((_, index) => {
    const light = lightInUse(index), [left, top] = placeOf(light, zenith).map(percent);
    const lamp = element("div", { className: "lamp", textContent: index + 1, hidden: isFound() && index !== chosen() });
    lamp.dataset.index = index;
    lamp.classList.toggle("chosen", index === chosen());
    lamp.style.setProperty("--color", toHex(light.color));
    Object.assign(lamp.style, { left, top });
    return lamp;
  }));
}

function showDrawing() {
  const { clientWidth: width, clientHeight: height } = stage, [left, top, right, bottom] = objectBox();
  const pen = Object.assign(drawing, { width, height }).getContext("2d");
  Object.assign(pen, { lineCap: "round", lineJoin: "round", lineWidth: setup.brush * (right - left) * width });
  for (const stroke of [...work().strokes, ...(hand.stroke ? [hand.stroke] : [])]) {
    const points = stroke.map(([x, y]) => [(left + x * (right - left)) * width, (top + y * (bottom - top)) * height]);
    pen.moveTo(points[0][0] + 0.1, points[0][1]); // a line of no length would not show
    for (const point of points) pen.lineTo(...point);
  }
  pen.stroke();
}

let outlined = {};

/** The object in the input: its `picture` for an overlay and its `box`, once the server has sent them. */
function outlineOf(of) {
  const key = JSON.stringify([of.image, of.files, of.pieces, of.picks]);
  if (outlined.key === key) return outlined;
  const asked = (outlined = { key });
  post("outline", {}, shotOf(of), "Outlining the object").then(reply => {
    if (reply) Object.assign(asked, { picture: reply.blob, box: factsOf(reply).box });
    refresh();
  });
  return asked;
}

/** Stretches an <img> so that a box in it covers a box on the stage. With none, it covers the stage. */
function lay(image, from, to) {
  const [[left, width], [top, height]] = [0, 1].map(i => {
    const scale = from ? (to[i + 2] - to[i]) / (from[i + 2] - from[i]) : 1;
    return [from ? to[i] - from[i] * scale : 0, scale].map(percent);
  });
  Object.assign(image.style, { left, top, width, height });
}

watch(() => {
  const { image } = work();
  if (!image) return;
  const selecting = isSelecting();
  const made = selecting ? null : shown(); // clicks are places in the photo itself
  const address = `api/uploads/${image.id}`, { width, height } = made?.facts ?? image;
  showIn(original, address);
  showIn(picture, made?.picture ?? address);
  picture.dataset.quality = settled() ? (shown()?.quality ?? "original") : "pending";
  lay(original, tool() === "compare" && isAlone(made.work) && outlineOf(made.work).box, made?.facts.box);
  stage.dataset.tool = tool();
  stage.style.setProperty("--aspect", width / height);
  const overlay = selecting && shown() && !shown().work.pieces.length && outlineOf(shown().work).picture;
  outline.hidden = !overlay;
  if (overlay) showIn(outline, overlay);
  showBox(hand.box ?? (shownPiece() && pieceBox()));
  if (tool() === "light") showLamps();
  if (tool() === "draw") showDrawing();
});
