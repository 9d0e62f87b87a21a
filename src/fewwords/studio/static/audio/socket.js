// Streams the microphone to the studio, whose engine decides where each utterance ends.

import { encode } from "../api.js";

const FRAMES_PER_MESSAGE = 5;

export class RecognitionSocket {
  #socket;
  #frames = [];
  #isFinished = false;

  /** `onMessage` gets a `partial` text, an `error` or a result. */
  constructor(query, onMessage) {
    const url = new URL(`api/listen?${encode(query)}`, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    this.#socket = new WebSocket(url);
    this.#socket.onopen = () => this.#flush();
    this.#socket.onmessage = ({ data }) => onMessage(JSON.parse(data));
    this.#socket.onclose = () => {
      if (!this.#isFinished) onMessage({ error: "The connection to the studio was lost." });
    };
  }

  push(frame) {
    if (this.#frames.push(frame) >= FRAMES_PER_MESSAGE) this.#flush();
  }

  /** The last result may still come. */
  finish() {
    this.#isFinished = true;
    this.#flush();
  }

  #flush() {
    if (this.#socket.readyState !== WebSocket.OPEN) return;
    while (this.#frames.length) {
      const frames = this.#frames.splice(0, FRAMES_PER_MESSAGE);
      this.#socket.send(Float32Array.from(frames.flatMap((frame) => [...frame])));
    }
    if (this.#isFinished) this.#socket.send(new Float32Array());
  }
}
