// Recordings wait in the browser's storage until the studio of their own folder has saved them.

import { call } from "./api.js";
import { quoted } from "./dom.js";
import { offerUndo } from "./edits.js";
import { redraw, refresh, state } from "./state.js";
import { toast } from "./toast.js";

const RETRY_MS = 1500;
const FINAL_STATUSES = [413, 422];

/** `takes` are those of all tabs and folders, oldest first. `fault` is why they still wait. */
export const outbox = { takes: [], fault: null };

/** Readings take turns, so that an older one cannot overwrite a newer. */
let reading = Promise.resolve();

const database = new Promise((resolve, reject) => {
  const request = indexedDB.open("fewwords-studio");
  request.onupgradeneeded = () =>
    request.result.createObjectStore("takes", { keyPath: "key", autoIncrement: true });
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

async function transact(mode, operation) {
  const transaction = (await database).transaction("takes", mode);
  const request = operation(transaction.objectStore("takes"));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  return request.result;
}

/** This folder's takes that are not in it yet. */
export const waitingTakes = () =>
  outbox.takes.filter(
    ({ folder, id }) =>
      folder.id === state.folder.id && !state.takes.some((take) => take.id === id),
  );

/** `label` has the `entries` and `speaker`, and may have what it `replaces` or `corrects`. */
export async function keep(wav, label) {
  const take = { ...label, folder: state.folder, wav: await wav.arrayBuffer() };
  await transact("readwrite", (takes) => takes.add(take));
  await reread();
  deliver();
}

export async function discard({ key }) {
  await transact("readwrite", (takes) => takes.delete(key));
  await reread();
}

/** Other tabs add and send takes too. The audio of each is read only once. */
function reread() {
  const known = (key) => outbox.takes.find((take) => take.key === key);
  const read = (key) => transact("readonly", (takes) => takes.get(key));
  async function update() {
    const keys = await transact("readonly", (takes) => takes.getAllKeys());
    const found = await Promise.all(keys.map((key) => known(key) ?? read(key)));
    const hadAny = outbox.takes.length > 0;
    outbox.takes = found.filter(Boolean);
    if (hadAny || found.length) redraw();
  }
  return (reading = reading.then(update, update));
}

/** One tab at a time sends. Where there are no locks, there is no microphone either. */
function deliver() {
  return navigator.locks?.request("outbox", { ifAvailable: true }, async (lock) => {
    const next = () => outbox.takes.find((take) => take.folder.id === state.folder?.id);
    await reread();
    try {
      while (lock && next()) await send(next());
      outbox.fault = null;
    } catch (error) {
      outbox.fault = error.message;
    }
  });
}

async function send(take) {
  const { entries, speaker, replaces, corrects, folder, wav } = take;
  const query = { entry: entries, speaker, replaces, corrects, folder: folder.id };
  const text = quoted(entries.join(" "));
  try {
    const { id, undo: change, outcome } = await call("take", query, { body: wav });
    take.id = id;
    await refresh();
    await discard(take);
    if (change) offerUndo(`Replaced a take of ${text}.`, "undo", { change });
    else if (corrects && outcome === "saved") {
      offerUndo(`Saved as a take of ${text}.`, "takes/remove", { id });
    }
  } catch (error) {
    if (!FINAL_STATUSES.includes(error.status)) throw error;
    await discard(take);
    toast(`${text}: ${error.message}`);
  }
}

setInterval(deliver, RETRY_MS);
