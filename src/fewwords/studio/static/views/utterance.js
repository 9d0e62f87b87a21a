// One utterance of the live test: its result, and a button that saves it as a take.

import { drawWaveform, playButton } from "../audio/player.js";
import { html, percent, quoted, smallButton } from "../dom.js";
import { keep } from "../outbox.js";
import { post, refresh, setTab, tab } from "../state.js";
import { askLabel } from "./labelling.js";

const UNKNOWN = "[unk]";
const REASONS = {
  "no-speech": "No speech",
  "no-match": "Not a close enough match",
  "extra-speech": "More was said than the grammar allows",
  "too-long": "Too long",
};

/** `pause` is called before the dialog opens. */
export function utteranceItem(result, pause) {
  const wav = new Blob([Uint8Array.from(atob(result.wav), (each) => each.charCodeAt(0))]);
  function player() {
    const play = playButton("Play what was said", () => wav);
    drawWaveform(play, result.waveform);
    return play;
  }
  function correct() {
    pause();
    const title = result.text ? `Heard as ${quoted(result.text)}` : "Rejected speech";
    askLabel({ title, play: player(), speaker: tab.speaker }, async ({ text, speaker }) => {
      setTab({ speaker: speaker.trim() });
      const { entries } = await post("split", { text });
      await keep(wav, { entries, speaker: tab.speaker, corrects: true });
      await refresh();
    });
  }
  return html(
    "li",
    { class: "utterance" },
    html(
      "div",
      { class: "grow" },
      result.text ? words(result) : rejection(result),
      meaning(result),
    ),
    html("div", { class: "tools" }, player(), smallButton("Save as a take", null, correct)),
  );
}

function rejection({ reason, nearest, confidence }) {
  const guess = nearest ? ` The nearest is ${quoted(nearest)}, at ${percent(confidence)}.` : "";
  return html("p", { class: "is-warning" }, `Rejected. ${REASONS[reason]}.${guess}`);
}

function words(result) {
  const items = result.words.map(wordItem);
  if (items.length > 1) items.push(hint(`${percent(result.confidence)} as a whole`));
  return html("p", { class: "words", dir: directionOf(result.text) }, items);
}

/** What the grammar makes of the sentence. */
function meaning({ intent, slots = {}, value }) {
  const pairs = [["intent", intent], ...Object.entries(slots), ["value", value]];
  const tag = ([name, text]) => html("li", {}, html("bdi", {}, name), ": ", html("b", {}, text));
  return html("ul", { class: "tags meaning" }, pairs.filter(([, text]) => text).map(tag));
}

function wordItem({ word, confidence }) {
  const isRefused = word === UNKNOWN;
  return html(
    "span",
    {},
    html("b", isRefused ? { class: "is-warning" } : {}, html("bdi", {}, word)),
    hint(isRefused ? "refused" : percent(confidence)),
  );
}

function hint(text) {
  return html("span", { class: "hint figure", dir: "ltr", title: "Confidence" }, text);
}

/** dir="auto" skips what is inside a <bdi>, so it cannot order a row of them. */
function directionOf(text) {
  return html("p", { dir: "auto" }, text).matches(":dir(rtl)") ? "rtl" : "ltr";
}
