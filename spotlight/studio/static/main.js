// Files in and out.

import { all, byId, element } from "./dom.js";
import "./panel.js";
import { factsOf, post, showError, upload } from "./server.js";
import { drawingFile } from "./stage.js";
import { NO_OBJECT, change, refresh, shotToSend, showPicture, state } from "./state.js";

function open(image) {
  const address = `api/uploads/${image.id}`;
  showError(null);
  showPicture(address);
  document.querySelector("#before img").src = address;
  Object.assign(state, { facts: null, tool: "object", picked: image.kind === "cutout" });
  change({ ...NO_OBJECT, image, pad: null, full_scene: false });
}

function useObject(values) {
  state.picked = true;
  change({ ...NO_OBJECT, ...values });
}

/** With no role, a model or cutout goes into the open photo, and anything else is opened. */
async function take(file, role) {
  const sent = file && (await upload(file));
  if (!sent) return;
  role ??= sent.kind !== "photo" && state.shot.image?.kind === "photo" ? "insert" : "image";
  if (role !== "image") useObject({ [role]: sent });
  else if (sent.kind === "model") showError(`${sent.name} is a 3D model. Open a photo first, then drop the model on it.`);
  else open(sent);
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

for (const button of all("[data-choose]")) {
  button.onclick = () => {
    const chooser = byId("chooser");
    Object.assign(chooser, { value: "", onchange: () => take(chooser.files[0], button.dataset.choose) }).click();
  };
}
document.ondragover = document.ondragleave = document.ondrop = event => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  if (event.type === "drop") take(event.dataTransfer.files[0]);
};
document.onpaste = event => take(event.clipboardData.files[0]);

byId("find").onclick = () => useObject({});
byId("sample").onclick = async () => {
  const response = await post("sample", {}, {}, "Making the sample");
  if (!response) return;
  const { image, ...placed } = await response.json();
  open(image);
  useObject(placed);
};
byId("download").onclick = async () => {
  const response = await post("download", { suffix: byId("suffix").value }, shotToSend(), "Relighting at full resolution");
  if (response) save(await response.blob(), factsOf(response).name);
};
byId("save-drawing").onclick = async () => save(await drawingFile(), state.shot.shadow.name);
byId("copy").onclick = async ({ target }) => {
  await navigator.clipboard.writeText(state.facts.command);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy command"), 1500);
};

refresh();
