// The history of the work, and the loop that has the server accept each step before it counts.

import { begun, edited, redone, undone } from "./history.js";
import { factsOf, post, retireError, setup } from "./server.js";
import { BLANK, asShot, hasObject, selects } from "./work.js";

const STORAGE = "spotlight-studio";
const stored = JSON.parse(sessionStorage.getItem(STORAGE));
const saved = stored?.run === setup.run ? stored : null; // another run of the server has none of the files

/** How the work is looked at and downloaded. It has no history. */
export const ui = { tool: "object", subtract: false, chosen: 0, piece: 0, view: "result", format: "png", quality: 95, ...saved?.ui };

let accepted = saved?.accepted ?? begun(BLANK);
let trial = null; // the edit under the pointer, which gets previews and is no step yet
let running = false, last = null;
const waiting = []; // steps for the server to accept, each from one history to the next
const watchers = [];

export const history = () => waiting.reduce((before, { step }) => step(before), accepted);
export const work = () => (trial ? trial.edit(history().present) : history().present);
export const chosen = () => Math.min(ui.chosen, work().lights.length - 1);
export const chosenPiece = () => Math.min(ui.piece, work().pieces.length - 1);
/** The last picture made, with its work, facts and quality; null unless it is of the open picture. */
export const shown = () => (hasObject(work()) && last?.work.image.id === work().image.id ? last : null);
export const tool = () => (shown() ? ui.tool : "object");
export const isSelecting = () => tool() === "object" && selects(work());
export const settled = () => !running;

export function shotOf(of = work()) {
  return asShot(of, ui.chosen, { format: ui.format, quality: ui.format === "jpg" && ui.quality !== 95 ? ui.quality : undefined });
}

export const watch = watcher => watchers.push(watcher);
export function refresh(changes) {
  Object.assign(ui, changes);
  watchers.forEach(watcher => watcher());
}

/** Of several changes in a row with one `key`, those that are still waiting give way to the newest. */
export function change(edit, key) {
  if (key && waiting.length > 1 && waiting.at(-1).key === key) waiting.pop();
  propose(before => edited(before, edit), key);
}
export const undo = () => propose(undone);
export const redo = () => propose(redone);
const unchanged = before => before;

export function preview(edit) {
  trial = { edit, due: true };
  run();
}

export function redraw(changes) {
  Object.assign(ui, changes);
  if (waiting.length < 2) waiting.push({ step: unchanged });
  run();
}

function propose(step, key) {
  retireError();
  trial = null;
  waiting.push({ step, key });
  run();
}

// One request is out at a time, so the trials in between are never sent. A step that is refused is dropped, alone.
async function run() {
  if (running) return refresh();
  running = true;
  while (waiting.length || trial?.due) {
    refresh();
    if (waiting.length) {
      const { step } = waiting[0], next = step(accepted);
      const made = await draw(next.present, "screen");
      waiting.shift();
      if (made) accepted = next;
      else if (step !== unchanged && !waiting.length) waiting.push({ step: unchanged }); // a preview may be on show
    } else {
      trial.due = false;
      await draw(work(), "preview");
    }
  }
  running = false;
  refresh();
}

async function draw(work, quality) {
  if (!hasObject(work)) return true;
  const response = await post("render", { quality, view: ui.view }, shotOf(work), "Relighting");
  if (!response) return false;
  const facts = factsOf(response);
  // A preview's frame is the one before it, but rounded to few pixels.
  const { width, height, box } = quality === "preview" && shown() ? shown().facts : facts;
  last = { work, quality, picture: response.blob, facts: { ...facts, width, height, box } };
  return true;
}

// A slider that ends where it began reports no change.
addEventListener("pointerup", () => setTimeout(() => trial && change(trial.edit)));

addEventListener("pagehide", () => {
  const store = history => sessionStorage.setItem(STORAGE, JSON.stringify({ run: setup.run, ui, accepted: history, wanted: work() }));
  try {
    store(accepted);
  } catch {
    store(begun(accepted.present)); // the whole history is over the browser's quota
  }
});

export function start() {
  if (saved) change(() => saved.wanted);
  else refresh();
}
