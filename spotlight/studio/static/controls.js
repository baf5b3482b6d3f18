// Each named input sets the option of its name, or that field of the chosen light, and shows the value in use.

import { fromHex, toHex } from "./color.js";
import { all, element } from "./dom.js";
import { lightInUse } from "./lights.js";
import { rounded } from "./numbers.js";
import { shownPiece } from "./stage.js";
import { change, chosen, chosenPiece, preview, shown, watch, work } from "./state.js";
import { OF_A_PIECE, applies, setLight, setOptions, setPiece } from "./work.js";

const DIRECTION = ["azimuth", "elevation"];
const OF_A_LIGHT = [...DIRECTION, "softness", "strength", "color"];
const inputs = all("aside [name]");
let editing = null; // its value is not in the work yet

function valueOf(input) {
  if (input.type === "checkbox") return input.checked ? (input.dataset.on ?? true) : undefined;
  if (input.type === "range") return input.valueAsNumber;
  if (input.type === "number") return input.valueAsNumber || undefined;
  return input.name === "color" ? fromHex(input.value) : input.value.trim() || undefined;
}

function setting(name, value) {
  if (OF_A_PIECE.includes(name)) return setPiece(chosenPiece(), { [name]: value });
  if (!OF_A_LIGHT.includes(name)) return setOptions({ [name]: value });
  const { azimuth, elevation } = lightInUse(); // a matched light is turned from where it was found
  return setLight(chosen(), { ...(DIRECTION.includes(name) && { azimuth, elevation }), [name]: value });
}

function showValue(input, found, known) {
  const number = input.type === "range" && (known || !found) ? `${input.value}${input.dataset.unit ?? ""}` : "";
  input.parentElement.querySelector("span")?.replaceChildren([found && "auto", number].filter(Boolean).join(" · "));
}

for (const input of inputs) {
  // Those that prepare the scene again wait for the release.
  input.oninput = () => {
    if ("live" in input.dataset) return preview(setting(input.name, valueOf(input)));
    editing = input;
    showValue(input);
  };
  input.onblur = () => (editing = null);
  input.onchange = () => {
    editing = null;
    change(setting(input.name, valueOf(input)), `${input.name} ${chosen()} ${chosenPiece()}`);
  };
  if ("auto" in input.dataset) {
    const onclick = () => change(setting(input.name, undefined));
    input.after(element("button", { className: "reset", textContent: "Reset", title: "Leave this to be found", onclick }));
  }
}

watch(() => {
  const own = { ...work().options, ...work().pieces[chosenPiece()] }, given = { ...own, ...work().lights[chosen()] };
  const inUse = { ...shown()?.facts.options, ...shownPiece(), ...own, ...lightInUse() };
  for (const input of inputs) {
    const value = inUse[input.name], found = "auto" in input.dataset && !(input.name in given);
    input.parentElement.hidden = !applies(input.name, work(), chosenPiece());
    if (input === editing) continue;
    if (input.type === "number") Object.assign(input, { placeholder: value ?? "" }, input.matches(":focus") || { value: found ? "" : value });
    else if (input.type === "checkbox") input.checked = value !== undefined;
    else if (input.type === "range") input.value = value === undefined ? input.defaultValue : rounded(value);
    else input.value = input.name === "color" ? toHex(value) : (value ?? "");
    if ("auto" in input.dataset) input.nextElementSibling.hidden = found;
    showValue(input, found, value !== undefined);
  }
});
