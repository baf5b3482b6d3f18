// Calls to the server, with progress for slow ones and errors in plain words.

import { byId } from "./dom.js";

const QUIET_MILLISECONDS = 500;
const READING_MILLISECONDS = 4000;
const MOST_FILES = 1000; // in one form, as the server reads it
const busy = byId("busy");
const error = byId("error");
const working = new Set();
let errorSince = 0, retiring;

export function showError(message) {
  clearTimeout(retiring);
  error.firstElementChild.textContent = message;
  [error.hidden, errorSince] = [false, performance.now()];
}
error.lastElementChild.onclick = () => (error.hidden = true);

/** The user has gone on. The error goes, once there has been time to read it. */
export function retireError() {
  clearTimeout(retiring);
  retiring = setTimeout(() => (error.hidden = true), errorSince + READING_MILLISECONDS - performance.now());
}

async function showProgress() {
  const [task] = working;
  const waited = task ? performance.now() - task.start : 0;
  if (waited >= QUIET_MILLISECONDS) {
    const downloads = await fetch("api/downloads").then(response => response.json()).catch(() => []);
    const doing = downloads.length ? `Downloading ${downloads.join("; ")}. This happens once` : task.doing;
    busy.firstElementChild.textContent = `${doing}… ${Math.round(waited / 1000)} s`;
    busy.hidden = !working.size;
  }
  setTimeout(showProgress, 250);
}
showProgress();

/** The reply's headers and blob, or null once its error is on the screen. */
export async function post(path, query, body, doing) {
  const task = { doing, start: performance.now() };
  const sent = body instanceof FormData ? { body } : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  working.add(task);
  try {
    const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { method: "POST", ...sent });
    if (response.ok) return { headers: response.headers, blob: await response.blob() };
    showError((await response.json()).detail);
  } catch {
    showError("The studio does not answer. Start it again with “spotlight studio”.");
  } finally {
    working.delete(task);
    if (!working.size) busy.hidden = true;
  }
  return null;
}

export const ask = async (...call) => JSON.parse((await (await post(...call))?.blob.text()) ?? "null");
export const factsOf = reply => JSON.parse(reply.headers.get("X-Facts"));
export const setup = await (await fetch("api/setup")).json();

/** One picture, or a model with its side files. */
export async function upload(files) {
  const form = new FormData(), label = files.length > 1 ? `${files.length} files` : files[0].name;
  for (const file of files) form.append("files", file);
  if (files.length > MOST_FILES || files.reduce((sum, file) => sum + file.size + 1024, 0) > setup.largest_upload) {
    showError(`${label}: over the studio's limit of ${setup.largest_upload / 2 ** 20} MB and ${MOST_FILES} files. Use “spotlight relight”.`);
    return null;
  }
  return ask("uploads", {}, form, `Reading ${label}`);
}
