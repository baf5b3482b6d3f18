// The header: undo and redo, and what leaves the page.

import { all, byId, element } from "./dom.js";
import "./files.js";
import "./panel.js";
import { ask, factsOf, post } from "./server.js";
import { redo, shotOf, start, undo } from "./state.js";
import "./tools.js";

for (const button of all("[data-download]")) {
  button.onclick = async () => {
    const reply = await post("download", { part: button.dataset.download }, shotOf(), "Making the file at full resolution");
    if (!reply) return;
    const href = URL.createObjectURL(reply.blob);
    element("a", { href, download: factsOf(reply).name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
}

byId("copy").onclick = async ({ target }) => {
  // Safari lets only the click itself write, so the clipboard is handed a promise.
  const text = ask("command", {}, shotOf(), "Copying").then(command => command && new Blob([command], { type: "text/plain" }));
  const copied = await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]).then(() => true, () => false);
  target.textContent = copied ? "Copied" : "Not copied";
  setTimeout(() => (target.textContent = "Copy command"), 1500);
};

byId("undo").onclick = undo;
byId("redo").onclick = redo;
document.onkeydown = event => {
  const step = { z: event.shiftKey ? redo : undo, y: redo }[event.key.toLowerCase()];
  if (!step || !(event.ctrlKey || event.metaKey) || event.target.type === "number") return;
  event.preventDefault();
  step();
};

start();
