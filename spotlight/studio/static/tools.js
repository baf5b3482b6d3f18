// What the pointer does on the picture with each tool. Positions are fractions of it.

import { byId, percent } from "./dom.js";
import { lightInUse } from "./lights.js";
import { clamp, distance, inPicture, rounded } from "./numbers.js";
import { showError } from "./server.js";
import { lightAt, placeOf, zenithOver } from "./sky.js";
import { hand, objectBox, positionOf, shownPiece } from "./stage.js";
import { change, chosen, chosenPiece, preview, refresh, shown, tool, ui, work } from "./state.js";
import { hasObject, selects, setLight, setPiece } from "./work.js";

const LOWEST = 5; // degrees
const LOWEST_FOOT = 1.5; // a piece may stand below the frame
const TREMOR = 4; // pixels that a click may move
const stage = byId("stage");

// Each tool takes the press, and returns what moving and releasing do.
function light(start, { target }) {
  if (work().strokes.length) return showError("The drawing decides the light. Clear it to move the light yourself.");
  const held = "index" in target.dataset;
  if (held) ui.chosen = Number(target.dataset.index);
  const zenith = (hand.zenith = zenithOver(objectBox())), before = lightInUse();
  const grip = held ? placeOf(before, zenith).map((at, i) => at - start[i]) : [0, 0];
  const lowest = clamp(before.elevation, 0, LOWEST);
  const aimed = position => setLight(chosen(), lightAt(position.map((at, i) => at + grip[i]), zenith, lowest));
  // A click on a lamp only chooses it.
  return { move: position => preview(aimed(position)), release: (end, moved) => (moved || !held) && change(aimed(end)) };
}

/** Of those whose boxes hold a position, the smallest, so that a vase can be picked off its table. */
function pieceAt([x, y]) {
  const boxes = shown().facts.pieces.map(({ box }) => box), area = ([left, top, right, bottom]) => (right - left) * (bottom - top);
  const [smallest] = boxes.filter(([left, top, right, bottom]) => left <= x && x <= right && top <= y && y <= bottom).sort((a, b) => area(a) - area(b));
  return smallest && boxes.indexOf(smallest);
}

function place(start, { target }) {
  const resizing = target.id === "handle", pressed = resizing ? chosenPiece() : pieceAt(start);
  const index = (ui.piece = pressed ?? chosenPiece()), own = work().pieces[index], found = shownPiece();
  const at = own.at ?? found.at, sizing = own.height ? "height" : "size", size = own[sizing] ?? found.size;
  const placed = ([x, y]) => {
    const scale = resizing ? Math.max((at[1] - y) / (at[1] - start[1]), 0.05) : 1;
    const [across, down] = resizing ? at : pressed === undefined ? [x, y] : [at[0] + x - start[0], at[1] + y - start[1]];
    return { at: [rounded(clamp(across, 0, 1)), rounded(clamp(down, 0, LOWEST_FOOT))], [sizing]: rounded(size * scale) };
  };
  return {
    move: position => (hand.place = placed(position)),
    release: (end, moved) => (moved || pressed === undefined) && change(setPiece(index, placed(end))),
  };
}

function select(start, { altKey }) {
  const boxTo = end => inPicture([Math.min, Math.max].flatMap(edge => [edge(start[0], end[0]), edge(start[1], end[1])]));
  return {
    move: position => (hand.box = boxTo(position)),
    release(end, moved) {
      const box = boxTo(end), isBox = moved && box[0] < box[2] && box[1] < box[3];
      const pick = { ...(isBox ? { box } : { point: inPicture(start) }), subtract: hasObject(work()) && ui.subtract !== altKey };
      change(before => ({ ...before, picks: [...before.picks, pick] }));
    },
  };
}

function draw(start) {
  const [left, top, right, bottom] = objectBox();
  const onObject = ([x, y]) => [rounded((x - left) / (right - left)), rounded((y - top) / (bottom - top))];
  const stroke = (hand.stroke = [onObject(start)]);
  return {
    move: position => distance(onObject(position), stroke.at(-1)) > 0.02 && stroke.push(onObject(position)),
    release: () => change(before => ({ ...before, strokes: [...before.strokes, stroke] })),
  };
}

function compare(start) {
  const move = ([x]) => stage.style.setProperty("--split", percent(clamp(x, 0, 1)));
  move(start);
  return { move };
}

function object(...press) {
  if (selects(work())) return select(...press);
  if (shownPiece()) return place(...press);
}

stage.onpointerdown = press => {
  if (press.button !== 0) return;
  let last = positionOf(press), moved = false;
  const { move, release } = { light, object, draw, compare }[tool()](last, press) ?? {};
  stage.setPointerCapture(press.pointerId);
  stage.onpointermove = event => {
    moved ||= distance([event.clientX, event.clientY], [press.clientX, press.clientY]) > TREMOR;
    if (!moved) return;
    move?.((last = positionOf(event)));
    refresh();
  };
  stage.onpointerup = stage.onpointercancel = () => {
    stage.onpointermove = stage.onpointerup = stage.onpointercancel = null;
    for (const held in hand) delete hand[held];
    release?.(last, moved);
    refresh();
  };
  refresh();
};
