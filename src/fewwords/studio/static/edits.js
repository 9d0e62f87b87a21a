// Changes to the folder, and undoing them. A tab undoes only its own changes, each by its id.

import { post, refresh, setTab, tab } from "./state.js";
import { toast } from "./toast.js";

const KEPT_CHANGES = 100;

/** Makes a change, and says that it is `done`. */
export async function edit(path, fields, done) {
  try {
    const { undo: change } = await post(path, fields);
    offerUndo(done, "undo", { change });
  } finally {
    await refresh();
  }
}

/** `path` and `fields` are the request that would undo what was `done`. */
export function offerUndo(done, path, fields) {
  const step = { done, path, fields };
  setTab({ undoable: [...tab.undoable, step].slice(-KEPT_CHANGES) });
  toast(done, { label: "Undo", run: () => undo(step) });
}

export async function undo(step = tab.undoable.at(-1)) {
  if (!tab.undoable.includes(step)) return;
  const forget = () => setTab({ undoable: tab.undoable.filter((each) => each !== step) });
  try {
    await post(step.path, step.fields);
  } catch (error) {
    if (error.status) forget(); // with no answer it stays, to be tried again
    throw error;
  }
  forget();
  toast(`Undone: ${step.done}`);
  await refresh();
}
