// The Test step: recognises speech as it is spoken.

import { call } from "../api.js";
import { Listener } from "../audio/listener.js";
import { RecognitionSocket } from "../audio/socket.js";
import { byId, icon, setLargeText, setText } from "../dom.js";
import { state } from "../state.js";
import { drawModelStatus } from "./model-status.js";
import { utteranceItem } from "./utterance.js";

const toggleButton = byId("test-toggle");
let socket = null;

// An engine that cannot listen to a stream gets the utterances that the page has cut.
const listener = new Listener(byId("tester"), {
  onToggle() {
    socket?.finish();
    socket = null;
    draw();
  },
  onFrame(frame, rate) {
    if (!state.model?.can_stream) return;
    socket ??= new RecognitionSocket({ rate, grammar: byId("use-grammar").checked }, show);
    socket.push(frame);
  },
  async onUtterance(wav) {
    if (!socket) show(await call("recognize", { folder: state.folder.id }, { body: wav }));
  },
});

export function enter() {
  toggleButton.focus();
}

export function leave() {
  listener.stop();
}

export function draw() {
  const { model } = state;
  const hasGrammar = model?.has_grammar && byId("use-grammar").checked;
  let what = model?.can_stream ? "any entries" : "one entry at a time";
  if (hasGrammar) what = "a sentence of the grammar";
  const cue = `${listener.isOn ? "Now" : "Press Start, then"} say ${what}`;
  setText(byId("live-cue"), model ? cue : "Test");
  drawModelStatus(byId("test-model"));
  byId("grammar-choice").hidden = !model?.has_grammar;
  const action = listener.isOn ? "Stop" : "Start";
  if (toggleButton.textContent !== action) toggleButton.replaceChildren(icon("microphone"), action);
  toggleButton.disabled = !model && !listener.isOn;
}

function show(message) {
  if (message.error) return listener.stop(message.error);
  const rejection = message.nearest ? "No match" : "No speech";
  setLargeText(byId("live"), message.partial ?? (message.text || rejection));
  byId("live").classList.toggle("is-tentative", !message.text);
  // New speech goes at the end, so that no row moves under the pointer.
  if (message.wav) byId("heard").append(utteranceItem(message, () => listener.stop()));
}

toggleButton.addEventListener("click", () => (listener.isOn ? listener.stop() : listener.start()));
byId("clear-heard").addEventListener("click", () => byId("heard").replaceChildren());
byId("use-grammar").addEventListener("change", () => {
  listener.stop();
  draw();
});
