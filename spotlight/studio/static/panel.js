// The buttons round the picture, and which parts of the page apply.

import "./controls.js";
import { all, byId, element } from "./dom.js";
import { isFound } from "./lights.js";
import { wrapped } from "./numbers.js";
import { setup } from "./server.js";
import { change, chosen, chosenPiece, history, isSelecting, redraw, refresh, shown, tool, ui, watch, work } from "./state.js";
import { applies, hasObject, set, setObject, setOptions } from "./work.js";

function hint() {
  const { image, pieces, strokes } = work();
  if (!image) return "";
  if (tool() === "light" && strokes.length) return "The drawing decides the light.";
  if (tool() === "light") return "Drag to move the light: below the object is in front of it, above is behind, and close to it is high.";
  if (tool() === "draw") return "Paint on the ground where the shadow should fall. The light follows it.";
  if (tool() === "compare") return "Drag across the picture to compare.";
  if (pieces.length) return "Drag a piece to move it, also onto another, or its corner to resize it. Drop in more to add them.";
  if (image.kind === "cutout") return "Choose a backdrop, or a canvas, under Frame.";
  if (hasObject(work())) return "Click or draw a box to add to the selection; with Alt, to subtract. Choose Light to see it relit.";
  return "Click the object to relight or draw a box round it, or drop in a 3D model or a cutout.";
}

for (const button of all("button[data-tool]")) button.onclick = () => refresh({ tool: button.dataset.tool });
for (const button of all("[data-subtract]")) button.onclick = () => refresh({ subtract: button.dataset.subtract === "true" });
// The photo is on show while its object is selected, but these controls are about the result.
const showResult = () => isSelecting() && (ui.tool = "light");
for (const part of all("[data-of-result]")) part.addEventListener("input", showResult);
for (const name of ["view", "format"]) byId(name).onchange = ({ target }) => redraw({ [name]: target.value });
byId("quality").onchange = ({ target }) => redraw(target.validity.valid ? { quality: target.valueAsNumber } : {});
byId("chips").onclick = ({ target }) => target.value && (isFound() ? redraw : refresh)({ chosen: Number(target.value) });
byId("add-light").onclick = () => {
  const { azimuth } = work().lights[chosen()];
  Object.assign(ui, { chosen: work().lights.length, tool: "light" });
  change(before => ({ ...before, lights: [...before.lights, { azimuth: wrapped(azimuth + 110), elevation: 35 }] }));
};
byId("remove-light").onclick = () => change(set({ lights: work().lights.toSpliced(chosen(), 1) }));
byId("match").onchange = ({ target }) => change(set({ match: target.checked }));
byId("clear-drawing").onclick = () => change(set({ strokes: [] }));
byId("pieces").onclick = ({ target }) => target.value && refresh({ piece: Number(target.value), tool: "object" });
byId("remove-piece").onclick = () => change(setObject({ pieces: work().pieces.toSpliced(chosenPiece(), 1) }));
byId("clear-object").onclick = () => change(setObject({}));
byId("find").onclick = () => {
  ui.tool = "object";
  change(setObject({ picks: [{}] }));
};
for (const button of all("#backdrops button")) {
  button.onclick = () => {
    showResult();
    change(setOptions({ backdrop: button.value || undefined }));
  };
}
byId("backdrop-color").onchange = ({ target }) => change(setOptions({ backdrop: target.value }));

function showChips(row, labels, pressed) {
  if (labels.join("") !== row.textContent) row.replaceChildren(...labels.map((textContent, value) => element("button", { value, textContent })));
  for (const chip of row.children) chip.ariaPressed = Number(chip.value) === pressed;
}

watch(() => {
  const { image, pieces, options, lights, match, picks, strokes } = work(), facts = shown()?.facts;
  const holds = {
    ready: true, empty: !image, image, result: facts, past: history().past.length, future: history().future.length,
    photo: image?.kind === "photo", insert: pieces.length, pieces: pieces.length > 1, backdrop: applies("backdrop", work()),
    object: image?.kind === "photo" && hasObject(work()), selecting: isSelecting() && facts,
    selection: facts && picks.length, drawn: strokes.length, undrawn: !strokes.length, jpeg: ui.format === "jpg",
    "fewer-lights": lights.length > 1 && !isFound(), "more-lights": lights.length < setup.most_lights && !isFound(),
    doubts: facts?.doubts.length,
  };
  for (const part of all("[data-when]")) part.hidden = !holds[part.dataset.when];
  for (const part of all("[data-needs]")) part.disabled = !holds[part.dataset.needs];
  for (const button of all("button[data-tool]")) button.ariaPressed = button.dataset.tool === tool();
  for (const button of all("[data-subtract]")) button.ariaPressed = button.dataset.subtract === String(ui.subtract);
  for (const button of all("#backdrops button")) button.ariaPressed = button.value === (options.backdrop ?? (holds.photo ? "" : "transparent"));
  byId("found-stance").textContent = facts && !options.stance ? `Auto: ${facts.stance}` : "Auto";
  for (const name of ["view", "format", "quality"]) if (!byId(name).matches(":focus")) byId(name).value = ui[name];
  if (options.backdrop?.startsWith("#")) byId("backdrop-color").value = options.backdrop;
  byId("match").checked = match;

  showChips(byId("chips"), lights.map((_, index) => index + 1), chosen());
  showChips(byId("pieces"), pieces.map(({ file }, index) => `${index + 1} ${file.name.split("/").at(-1)}`), chosenPiece());
  byId("file-name").textContent = image ? `${image.name} · ${image.width} × ${image.height}` : "";
  const phrases = facts?.command.split(/ (?=--|-o |spotlight )/) ?? []; // lines break between options, not within
  byId("command").replaceChildren(...phrases.flatMap(textContent => [element("span", { textContent }), " "]));
  byId("doubts").textContent = facts?.doubts.join("\n") ?? "";
  byId("hint").textContent = hint();
});
