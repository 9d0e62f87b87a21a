// Plays one sound at a time, and draws the button that does so.

import { html, icon, svg } from "../dom.js";

const BAR_PITCH = 2.25;
const HEIGHT = 24;

const speaker = new Audio();
let activeButton = null;

export function stopPlaying() {
  speaker.pause();
  URL.revokeObjectURL(speaker.src);
  activeButton?.classList.remove("is-playing");
  activeButton = null;
}
speaker.addEventListener("ended", stopPlaying);

/** `load` gives the sound's Blob, or a promise of it. */
export function playButton(label, load) {
  async function click() {
    const wasPlaying = activeButton === button;
    stopPlaying();
    if (wasPlaying) return;
    dispatchEvent(new Event("playback"));
    activeButton = button;
    const blob = await load();
    if (activeButton !== button) return;
    speaker.src = URL.createObjectURL(blob);
    button.classList.add("is-playing");
    await speaker.play().catch((error) => {
      if (error.name !== "AbortError") throw error; // another sound has taken its place
    });
  }
  const attributes = { class: "plain play", type: "button", "aria-label": label, title: label };
  const button = html("button", { ...attributes, click }, icon("play"), waveform([]));
  return button;
}

/** `heights` run from 0 to 1. */
export function drawWaveform(button, heights) {
  button.querySelector(".waveform").replaceWith(waveform(heights));
}

function waveform(heights) {
  const bars = heights.map((height, index) => {
    const length = height * (HEIGHT - 2);
    return `M${(index + 0.5) * BAR_PITCH} ${(HEIGHT - length) / 2}v${length}`;
  });
  const viewBox = `0 0 ${(heights.length || 1) * BAR_PITCH} ${HEIGHT}`;
  const path = svg("path", { d: bars.join("") });
  const attributes = { class: "waveform", viewBox, preserveAspectRatio: "none" };
  return svg("svg", { ...attributes, "aria-hidden": true }, path);
}
