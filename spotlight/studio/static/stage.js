// What the pointer does on the picture with each tool, and the marks drawn over it. Positions are fractions.

import { toHex } from "./color.js";
import { byId, element } from "./dom.js";
import { upload } from "./server.js";
import { NO_OBJECT, change, changeLight, clamp, refresh, rounded, state, watch } from "./state.js";

const DOME = 0.44; // the horizon's radius. The sky is seen from above, with the zenith over the object.
const LOWEST = 5;
const BRUSH = 0.25; // of the object's width: a thinner stroke would read as the shadow of a grazing light
const [stage, box, dome, lamps, drawing] = ["stage", "box", "dome", "lamps", "drawing"].map(byId);
const pen = drawing.getContext("2d");
const percent = fraction => `${100 * fraction}%`;
const RADIANS = Math.PI / 180;
let boxInHand = null;

function zenith() {
  const [left, top, right, bottom] = state.facts.box;
  return [(left + right) / 2, (top + bottom) / 2];
}

// Each tool takes the press, and returns what moving and releasing do.
const TOOLS = {
  light(start, target) {
    if (target.dataset.index) state.chosen = Number(target.dataset.index);
    const aim = quality => ([x, y]) => {
      const [across, down] = [x - zenith()[0], y - zenith()[1]];
      const azimuth = Math.round(Math.atan2(across, down) / RADIANS);
      const elevation = Math.round(Math.max(90 * (1 - Math.hypot(across, down) / DOME), LOWEST));
      changeLight({ azimuth, elevation }, quality);
    };
    // A click on a lamp only chooses it.
    return { move: aim("preview"), release: (end, moved) => (moved || !target.dataset.index ? aim("screen")(end) : refresh()) };
  },

  object(start, target) {
    if (!state.shot.insert) return { release: state.shot.image.kind === "photo" ? pick : undefined };
    if (!state.facts) return {};
    const { box: [left, top, right, bottom], foot } = state.facts;
    const at = state.shot.at ?? foot, size = state.shot.size ?? bottom - top;
    const placed = ([x, y]) => {
      if (target.id === "handle") return { at, scale: Math.max((at[1] - y) / (at[1] - start[1]), 0.05) };
      const to = target === box ? [at[0] + x - start[0], at[1] + y - start[1]] : [x, y];
      return { at: to.map(value => clamp(value, 0, 1)), scale: 1 };
    };
    return {
      move(position) {
        const to = placed(position);
        boxInHand = [left, top, right, bottom].map((edge, i) => to.at[i % 2] + (edge - at[i % 2]) * to.scale);
        refresh();
      },
      release(position) {
        const to = placed(position);
        change({ at: to.at.map(value => rounded(value)), size: rounded(size * to.scale), shadow: null });
      },
    };
  },

  draw(start) {
    if (!state.shot.shadow) Object.assign(drawing, { width: 800, height: Math.round(800 * state.facts.height / state.facts.width) });
    const lineWidth = BRUSH * (state.facts.box[2] - state.facts.box[0]) * drawing.width;
    Object.assign(pen, { strokeStyle: "white", lineCap: "round", lineJoin: "round", lineWidth });
    const move = ([x, y]) => {
      pen.lineTo(x * drawing.width, y * drawing.height);
      pen.stroke();
    };
    pen.beginPath();
    [start, start].forEach(move);
    return { move, release: async () => change({ shadow: await upload(await drawingFile()) }) };
  },

  compare(start) {
    const move = ([x]) => stage.style.setProperty("--split", percent(clamp(x, 0, 1)));
    move(start);
    return { move };
  },
};

function pick(position) {
  state.picked = true;
  change({ ...NO_OBJECT, point: position.map(value => rounded(clamp(value, 0, 1))) });
}

export const drawingFile = () => new Promise(resolve => drawing.toBlob(blob => resolve(new File([blob], "shadow.png"))));

stage.onpointerdown = press => {
  if (press.button !== 0) return;
  const position = ({ clientX, clientY }) => {
    const { left, top, width, height } = stage.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  };
  const { move, release } = TOOLS[state.tool](position(press), press.target);
  let last = position(press), moved = false;
  stage.setPointerCapture(press.pointerId);
  stage.onpointermove = event => {
    [last, moved] = [position(event), true];
    move?.(last);
  };
  stage.onpointerup = stage.onpointercancel = () => {
    stage.onpointermove = stage.onpointerup = stage.onpointercancel = null;
    release?.(last, moved);
  };
};

function lamp(light, index) {
  const mark = element("div", { className: "lamp", textContent: index + 1 });
  const radius = DOME * (1 - light.elevation / 90), angle = light.azimuth * RADIANS;
  const [x, y] = [Math.sin(angle), Math.cos(angle)].map((part, i) => clamp(zenith()[i] + radius * part, 0.02, 0.98));
  mark.dataset.index = index;
  mark.hidden = Boolean(state.shot.shadow) && index !== state.chosen; // a drawing is the shadow of one light
  mark.classList.toggle("chosen", index === state.chosen);
  mark.style.setProperty("--color", toHex(light.color));
  Object.assign(mark.style, { left: percent(x), top: percent(y) });
  return mark;
}

let factsDrawn = null;
watch(() => {
  const { facts, shot } = state;
  if (!shot.image) return;
  const { width, height } = facts ?? shot.image;
  stage.dataset.tool = state.tool;
  stage.style.setProperty("--aspect", width / height);
  document.querySelector("#before img").style.width = percent(shot.image.width / width);
  if (!shot.shadow && !stage.onpointermove) pen.clearRect(0, 0, drawing.width, drawing.height);
  if (!facts) return;
  if (facts !== factsDrawn && !stage.onpointermove) boxInHand = null;
  factsDrawn = facts;
  const [left, top, right, bottom] = boxInHand ?? facts.box;
  Object.assign(box.style, { left: percent(left), top: percent(top), right: percent(1 - right), bottom: percent(1 - bottom) });
  const [x, y] = zenith().map(percent), side = percent(2 * DOME);
  Object.assign(dome.style, { left: x, top: y, width: side, height: side });
  lamps.replaceChildren(...shot.lights.map(lamp));
});
