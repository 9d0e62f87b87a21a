// Existing recordings, dropped on the page or chosen in a dialog.

import { call } from "../api.js";
import { byId, count, html } from "../dom.js";
import { offerUndo } from "../edits.js";
import { refresh, state, tab } from "../state.js";
import { toast } from "../toast.js";

const LABEL_FILE = "fewwords-label.txt";
// The server has the same limit, but a browser may show its refusal as a broken connection.
const MAX_MEGABYTES = 50;

/** With no `entries`, each file's path must name its entry. */
export function acceptDrops(element, entries = undefined) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  element.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    element.classList.add("is-target");
  });
  element.addEventListener("dragleave", () => element.classList.remove("is-target"));
  element.addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    element.classList.remove("is-target");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const nodes = items.map((item) => item.webkitGetAsEntry());
    // Several folders count as the subfolders of one, and so cannot all become one entry unasked.
    const parents = nodes.filter((node) => node?.isDirectory).length > 1 ? [""] : [];
    const found = nodes.map((node, index) =>
      node?.isDirectory ? filesUnder(node, parents) : loose(items[index].getAsFile()),
    );
    await addFiles((await Promise.all(found)).flat(), entries);
  });
}

export function pickFiles(entries) {
  const picker = byId("file-picker");
  picker.value = "";
  picker.onchange = () => addFiles([...picker.files].map(loose), entries);
  picker.click();
}

const loose = (blob) => ({ blob, path: blob.name, parents: [] });

const blobOf = (node) => new Promise((resolve, reject) => node.file(resolve, reject));

/** A file's `parents` are the names of its folders, or the text of their label files. */
async function filesUnder(folder, above) {
  const [reader, nodes, files] = [folder.createReader(), [], []];
  const readSome = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch; (batch = await readSome()).length;) nodes.push(...batch);
  const label = nodes.find((node) => node.name === LABEL_FILE);
  const parents = [...above, label ? await (await blobOf(label)).text() : folder.name];
  for (const node of nodes.filter((each) => each !== label)) {
    if (node.isDirectory) files.push(...(await filesUnder(node, parents)));
    else files.push({ blob: await blobOf(node), path: node.fullPath.slice(1), parents });
  }
  return files;
}

async function addFiles(files, entries) {
  location.hash = "record";
  const label = { entry: entries, speaker: tab.speaker, folder: state.folder.id };
  const [ids, refusals] = [[], []];
  for (const [index, { blob, path, parents }] of files.entries()) {
    toast(`Adding file ${index + 1} of ${files.length}.`);
    try {
      if (blob.size > MAX_MEGABYTES * 1e6) throw new Error(`It is over ${MAX_MEGABYTES} MB.`);
      const query = { ...label, file: path, parent: parents };
      const { outcome, id } = await call("take", query, { body: blob });
      if (outcome === "saved") ids.push(id);
      if (outcome === "duplicate") refusals.push(`${path} is already in the folder.`);
    } catch ({ message }) {
      refusals.push(message.includes(path) ? message : `${path}: ${message}`);
    }
  }
  await refresh();
  const done = `Added ${count(ids.length, "take")}.`;
  if (ids.length) offerUndo(done, "takes/remove", { id: ids });
  else toast(done);
  if (!refusals.length) return;
  byId("refusal-list").append(...refusals.map((message) => html("li", {}, message)));
  byId("refusals").hidden = false;
  byId("refusals").scrollIntoView({ block: "nearest" });
}

byId("dismiss-refusals").addEventListener("click", () => {
  byId("refusals").hidden = true;
  byId("refusal-list").replaceChildren();
  byId("takes-title").focus();
});

// Handle drops on the whole page, or the browser would leave it to play the file.
acceptDrops(document.documentElement);
