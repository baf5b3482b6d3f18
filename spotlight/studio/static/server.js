// Calls to the server, with progress for slow ones and errors in plain words.

import { byId } from "./dom.js";

const QUIET_MILLISECONDS = 500;
const busy = byId("busy");
const error = byId("error");
const working = new Set();

export function showError(message) {
  error.firstElementChild.textContent = message ?? "";
  error.hidden = !message;
}
error.lastElementChild.onclick = () => showError(null);

setInterval(() => {
  const [task] = working;
  const waited = task ? performance.now() - task.start : 0;
  busy.hidden = waited < QUIET_MILLISECONDS;
  if (busy.hidden) return;
  const note = waited > 15000 && task.note ? ` ${task.note}` : "";
  busy.firstElementChild.textContent = `${task.doing}… ${Math.round(waited / 1000)} s${note}`;
}, 200);

/** The response, or null once its error is on the screen. */
export async function post(path, query, body, doing, note) {
  const task = { doing, note, start: performance.now() };
  const raw = body instanceof Blob;
  working.add(task);
  try {
    const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
      method: "POST",
      headers: { "Content-Type": raw ? "application/octet-stream" : "application/json" },
      body: raw ? body : JSON.stringify(body),
    });
    if (response.ok) return response;
    showError((await response.json()).detail);
  } catch {
    showError("The studio does not answer. Start it again with “spotlight studio”.");
  } finally {
    working.delete(task);
  }
  return null;
}

export const factsOf = response => JSON.parse(response.headers.get("X-Facts"));
export const setup = await (await fetch("api/setup")).json();

export async function upload(file) {
  if (file.size > setup.largest_upload) {
    showError(`${file.name} is over the studio's limit of ${setup.largest_upload / 2 ** 20} MB. Use “spotlight relight”.`);
    return null;
  }
  const response = await post("uploads", { name: file.name }, file, `Reading ${file.name}`);
  return response && response.json();
}
