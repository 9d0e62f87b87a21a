// The dialog that says what a sound is and who said it: to move a take, or to save a correction.

import { ask, byId, html, setText, smallButton } from "../dom.js";
import { entryNames } from "../state.js";

const OFFERED_ENTRIES = 24;

const dialog = byId("label-dialog");
const { elements } = dialog.querySelector("form");

/**
 * @param play The sound's play button.
 * @param all If given, the label of a checkbox whose field is `all`.
 * @param redo If given, what the Redo button does.
 * @param save Gets the fields `text` and `speaker`.
 */
export function askLabel({ title, play, text = "", speaker, all, redo }, save) {
  setText(byId("label-title"), title);
  byId("label-sound").replaceChildren(play);
  byId("all-choice").hidden = !all;
  setText(byId("all-choice").querySelector("span"), all || "");
  elements.redo.hidden = !redo;
  elements.redo.onclick = () => {
    dialog.close();
    redo();
  };
  const buttons = entryNames()
    .slice(0, OFFERED_ENTRIES)
    .map((entry) =>
      smallButton(html("bdi", {}, entry), null, () => {
        elements.text.value = entry;
        elements.text.form.requestSubmit();
      }),
    );
  byId("label-entries").replaceChildren(...buttons);
  ask(dialog, { text, speaker: speaker ?? "" }, save);
}
