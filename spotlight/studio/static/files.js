// Files that are chosen, dropped or pasted, and what each is taken for.

import { all, byId } from "./dom.js";
import { inPicture } from "./numbers.js";
import { ask, showError, upload } from "./server.js";
import { positionOf, shownPiece } from "./stage.js";
import { change, ui, work } from "./state.js";
import { addPiece, open, setObject } from "./work.js";

const MODEL = /\.(glb|gltf|obj|ply|stl)$/i;
let count = 0, lastOpened = 0, earlier = Promise.resolve();

/** What is used in the open picture waits for earlier files; a picture that opens at once makes them out of date. */
function take(uploading, role, at) {
  const number = ++count, before = earlier;
  earlier = uploading.then(async sent => {
    if (!sent || (role !== "image" && (role || sent.kind !== "photo" || sent.like_mask))) await before;
    if (!sent || number < lastOpened) return;
    if (use(sent, role ?? roleOf(sent), at) === "image") lastOpened = number;
  });
}

function roleOf(sent) {
  const { image } = work();
  if (image?.kind !== "photo") return "image";
  const sameShape = Math.abs(sent.width / sent.height - image.width / image.height) < 0.01;
  if (sent.like_mask && (sent.kind === "photo" || sameShape)) return "mask";
  return sent.kind === "photo" ? "image" : "insert";
}

function use(sent, role, at) {
  if (sent.kind === "model" && role !== "insert") {
    return showError(`${sent.name} is a 3D model. Open a photo first, then drop the model on it.`);
  }
  ui.tool = role === "mask" || (role === "image" && (sent.kind === "cutout" || sent.insert)) ? "light" : "object";
  const { insert, options, ...file } = sent; // the sample comes with its teapot
  if (role === "insert") {
    ui.piece = work().pieces.length;
    change(addPiece(file, at, work().pieces.map((_, index) => shownPiece(index))));
  } else if (role === "mask") change(setObject({ files: { mask: file } }));
  else change(before => setObject({ pieces: insert && [{ file: insert, ...options }] })(open(file)(before)));
  return role;
}

function takeAll(files, role, at) {
  if (files.length !== 2 || role || files.some(file => MODEL.test(file.name))) return files.length && take(upload(files), role, at);
  // A photo with its mask or a cutout: the photo goes first.
  const isPhoto = sent => Number(sent?.kind === "photo" && !sent.like_mask);
  const both = Promise.all(files.map(file => upload([file]))).then(sent => sent.every(Boolean) ? sent.sort((a, b) => isPhoto(b) - isPhoto(a)) : []);
  for (const index of [0, 1]) take(both.then(sent => sent[index]));
}

/** The files in and below a dropped entry, named by their paths. */
async function filesOf(entry) {
  if (entry.isFile) return [new File([await new Promise((...ends) => entry.file(...ends))], entry.fullPath.slice(1))];
  const reader = entry.createReader(), files = [];
  for (let entries; (entries = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const each of entries) if (!each.name.startsWith(".")) files.push(...(await filesOf(each)));
  }
  return files;
}

async function drop(event) {
  const entries = [...event.dataTransfer.items].map(item => item.webkitGetAsEntry()).filter(Boolean);
  const at = byId("stage").contains(event.target) ? inPicture(positionOf(event)) : undefined;
  if (!entries.some(entry => entry.isDirectory)) return takeAll([...event.dataTransfer.files], undefined, at);
  const files = (await Promise.all(entries.map(filesOf))).flat();
  if (files.length) takeAll(files, undefined, at);
  else showError(`${entries[0].name} is an empty folder.`);
}

for (const button of all("[data-choose]")) {
  button.onclick = () => {
    const chooser = byId("chooser"), role = button.dataset.choose;
    Object.assign(chooser, { value: "", multiple: role === "insert", onchange: () => takeAll([...chooser.files], role) }).click();
  };
}
document.ondragover = document.ondragleave = document.ondrop = event => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.type === "dragover");
  if (event.type === "drop") drop(event);
};
document.onpaste = event => takeAll([...event.clipboardData.files]);
byId("sample").onclick = () =>
  take(ask("sample", {}, {}, "Making the sample").then(sample => sample && { ...sample.image, insert: sample.insert, options: sample.options }), "image");
