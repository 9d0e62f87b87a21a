// Listens for the Record and Test steps: shows the level and status, and delivers utterances.

import { setStatus } from "../dom.js";
import { Endpointer, FRAME_SECONDS, QUIETEST_DB, levelOf } from "./endpointer.js";
import { openMicrophone } from "./microphone.js";
import { stopPlaying } from "./player.js";
import { toWav } from "./wav.js";

const PATIENCE_SECONDS = 6;
const METER_FALL_DB = 1.5; // for each frame, so that the eye can follow

export class Listener {
  pauseSeconds = 0.6;
  #stage;
  #meter;
  #status;
  #handlers;
  #endpointer = null;
  #microphone = null;
  #waitedSeconds = 0;
  #loudest = QUIETEST_DB;

  /**
   * @param stage The card that holds the meter and the status line.
   * @param handlers `onToggle()`, `onUtterance(wav)` and, optionally, `onSpeech()` as one begins
   *   and `onFrame(samples, rate)`.
   */
  constructor(stage, handlers) {
    this.#stage = stage;
    this.#meter = stage.querySelector("meter");
    this.#status = stage.querySelector(".status");
    this.#handlers = handlers;
    // Stop listening during playback, or the played take would be recorded.
    addEventListener("playback", () => this.stop());
  }

  get isOn() {
    return this.#endpointer !== null;
  }

  get isHearing() {
    return this.#endpointer?.isHearing ?? false;
  }

  async start() {
    if (this.isOn) return;
    stopPlaying();
    const endpointer = (this.#endpointer = new Endpointer());
    this.#waitedSeconds = 0;
    this.#loudest = QUIETEST_DB;
    setStatus(this.#status, "Opening the microphone. Allow it if the browser asks.");
    this.#handlers.onToggle();
    try {
      const microphone = await openMicrophone(
        (frame) => this.#hear(frame),
        () => this.stop("The microphone was disconnected. Connect it, then try again."),
      );
      if (endpointer === this.#endpointer) this.#microphone = microphone;
      else microphone.close(); // stopped while the browser was asking
    } catch (error) {
      if (endpointer === this.#endpointer) this.stop(error.message);
    }
  }

  /** An utterance that is under way is delivered, not lost. */
  stop(fault = "") {
    if (!this.isOn) return;
    const [frames, microphone] = [this.#endpointer.finish(), this.#microphone];
    microphone?.close();
    this.#endpointer = this.#microphone = null;
    this.#meter.value = QUIETEST_DB;
    this.#stage.classList.remove("is-listening", "is-hearing");
    setStatus(this.#status, fault, { isWarning: true });
    if (frames) this.#handlers.onUtterance(toWav(frames, microphone.rate));
    this.#handlers.onToggle();
  }

  #hear(frame) {
    const [level, wasHearing] = [levelOf(frame), this.isHearing];
    this.#endpointer.pauseSeconds = this.pauseSeconds;
    const frames = this.#endpointer.push(frame, level);
    this.#show(level);
    this.#handlers.onFrame?.(frame, this.#microphone.rate);
    if (this.isHearing && !wasHearing) this.#handlers.onSpeech?.();
    if (frames) this.#handlers.onUtterance(toWav(frames, this.#microphone.rate));
  }

  #show(level) {
    this.#meter.value = Math.max(level, this.#meter.value - METER_FALL_DB);
    this.#stage.classList.add("is-listening");
    this.#stage.classList.toggle("is-hearing", this.isHearing);
    this.#loudest = Math.max(this.#loudest, level);
    this.#waitedSeconds = this.isHearing ? 0 : this.#waitedSeconds + FRAME_SECONDS;
    const isWarning = this.#waitedSeconds > PATIENCE_SECONDS;
    let text = "Listening.";
    if (isWarning && this.#loudest > QUIETEST_DB)
      text = "No speech heard. Speak up, or move closer.";
    else if (isWarning) text = "The microphone is silent. Check that it is not muted.";
    setStatus(this.#status, text, { isWarning });
  }
}
