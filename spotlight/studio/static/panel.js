// The controls: each changes the state, and shows it.

import { fromHex, toHex } from "./color.js";
import { all, byId, element } from "./dom.js";
import { setup } from "./server.js";
import { change, changeLight, chosenLight, newLight, refresh, rounded, state, watch } from "./state.js";

const OF_THE_SCENE = ["size", "yaw", "pad"]; // these prepare it again, so they wait for the release

function hint() {
  const { image, insert } = state.shot;
  if (!image) return "";
  if (state.tool === "light") return "Drag to move the light: below the object is in front of it, above is behind, and close to it is high.";
  if (state.tool === "draw") return "Paint on the ground where the shadow should fall. The light follows it.";
  if (state.tool === "compare") return "Drag across the picture to compare.";
  if (insert) return "Drag the object to move it, or its corner to resize it.";
  if (image.kind === "cutout") return "Raise the margin if the shadow needs more room.";
  return "Click the object to relight, or drop in a 3D model or a cutout.";
}

function showValue(slider) {
  slider.previousElementSibling.textContent = `${slider.value}${slider.dataset.unit ?? ""}`;
}

for (const slider of all(".slider input")) {
  const set = quality => {
    const values = { [slider.name]: slider.valueAsNumber };
    if (slider.name in chosenLight()) changeLight(values, quality);
    else change(slider.name === "pad" ? { ...values, shadow: null } : values, quality);
  };
  slider.oninput = () => (OF_THE_SCENE.includes(slider.name) ? showValue(slider) : set("preview"));
  slider.onchange = () => set("screen");
}
for (const box of all("[type=checkbox]")) box.onchange = () => change({ [box.name]: box.checked });
for (const button of all("button[data-tool]")) {
  button.onclick = () => {
    state.tool = button.dataset.tool;
    refresh();
  };
}
byId("color").oninput = ({ target }) => changeLight({ color: fromHex(target.value) }, "preview");
byId("color").onchange = () => change();
byId("view").onchange = ({ target }) => {
  state.view = target.value;
  change();
};
byId("add-light").onclick = () => {
  const azimuth = ((chosenLight().azimuth + 110 + 180) % 360) - 180;
  Object.assign(state, { chosen: state.shot.lights.push(newLight(azimuth)) - 1, tool: "light" });
  change({ shadow: null });
};
byId("remove-light").onclick = () => {
  state.shot.lights.splice(state.chosen, 1);
  state.chosen = 0;
  change();
};
byId("clear-drawing").onclick = () => change({ shadow: null });
byId("chips").onclick = ({ target }) => {
  if (target.value) state.chosen = Number(target.value);
  state.shot.shadow ? change() : refresh();
};

watch(() => {
  const { shot, facts } = state;
  const holds = {
    ready: true, empty: !shot.image, image: shot.image, result: facts, insert: shot.insert, shadow: shot.shadow,
    photo: shot.image?.kind !== "cutout", cutout: shot.image?.kind === "cutout", model: shot.insert?.kind === "model",
  };
  for (const part of all("[data-when]")) part.hidden = !holds[part.dataset.when];
  for (const part of all("[data-needs]")) part.disabled = !holds[part.dataset.needs];
  for (const button of all("button[data-tool]")) button.ariaPressed = button.dataset.tool === state.tool;
  for (const box of all("[type=checkbox]")) box.checked = shot[box.name];

  const found = { ...facts, size: facts && rounded(facts.box[3] - facts.box[1], 2) };
  for (const slider of all(".slider input")) {
    if (!slider.matches(":active")) slider.value = chosenLight()[slider.name] ?? shot[slider.name] ?? found[slider.name] ?? 0;
    showValue(slider);
  }
  const chips = byId("chips");
  if (chips.children.length !== shot.lights.length) {
    chips.replaceChildren(...shot.lights.map((_, value) => element("button", { value, textContent: value + 1 })));
  }
  for (const chip of chips.children) chip.ariaPressed = Number(chip.value) === state.chosen;
  byId("add-light").disabled = shot.lights.length >= setup.most_lights;
  byId("remove-light").disabled = shot.lights.length < 2;
  byId("color").value = toHex(chosenLight().color);
  byId("file-name").textContent = shot.image ? `${shot.image.name} · ${shot.image.width} × ${shot.image.height}` : "";
  const phrases = facts?.command.split(/ (?=--|-o |spotlight )/) ?? []; // lines break between options, not within
  byId("command").replaceChildren(...phrases.flatMap(textContent => [element("span", { textContent }), " "]));
  byId("hint").textContent = hint();
});
