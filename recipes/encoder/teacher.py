"""The teacher: the middle layers of Whisper's encoder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn import functional
from transformers import WhisperFeatureExtractor, WhisperModel

from recipes.encoder.clips import FRAME, Clip, ClipStore

WINDOW_FRAMES = 1_500  # the 30 s that Whisper was trained on
GAP_FRAMES = (2, 8)

Window = list[tuple[Clip, int]]
"""Clips, each with the frame of the window at which it starts."""


def pack(clips: Sequence[Clip], rng: np.random.Generator) -> list[Window]:
    """Shuffle clips into full windows.

    Run on a short clip alone, Whisper's frames tell a word's position more than its sound, and
    word models built on them make two to three times the errors.
    """
    windows: list[Window] = [[]]
    position = 0
    for index in rng.permutation(len(clips)):
        clip = clips[index]
        if position + clip.frames > WINDOW_FRAMES:
            windows.append([])
            position = 0
        windows[-1].append((clip, position))
        position += clip.frames + int(rng.integers(*GAP_FRAMES))
    return windows


class Teacher:
    def __init__(self, name: str, layers: Sequence[int], device: str) -> None:
        """Load the Whisper model `name`, to give the mean of `layers`, counted from 1."""
        self._layers = layers
        self._device = device
        self._encoder = WhisperModel.from_pretrained(name).encoder.to(device, torch.bfloat16)
        filters = WhisperFeatureExtractor.from_pretrained(name).mel_filters
        self._filters = torch.tensor(filters.T, dtype=torch.float32, device=device)

    @torch.no_grad()
    def label(self, store: ClipStore, window: Window) -> Iterator[tuple[Clip, torch.Tensor]]:
        """Yield each clip of `window` with its frames, shape (frames, width)."""
        samples = torch.zeros(WINDOW_FRAMES * FRAME)
        for clip, start in window:
            clip_samples = torch.from_numpy(store.samples(clip.span))
            samples[start * FRAME : (start + clip.frames) * FRAME] = 0.5 * clip_samples
        encoder = self._encoder
        hidden = functional.gelu(encoder.conv1(self._log_mel(samples)))
        hidden = functional.gelu(encoder.conv2(hidden)).mT + encoder.embed_positions.weight
        states = []
        for number, layer in enumerate(encoder.layers[: max(self._layers)], start=1):
            hidden = layer(hidden, None)
            if number in self._layers:
                states.append(functional.layer_norm(hidden[0].float(), hidden.shape[-1:]))
        frames = torch.stack(states).mean(0).cpu()
        for clip, start in window:
            yield clip, frames[start : start + clip.frames]

    def _log_mel(self, samples: torch.Tensor) -> torch.Tensor:
        # Whisper centres its first frame on sample 0. Ours is centred half a frame later.
        shifted = functional.pad(samples.to(self._device), (-FRAME // 2, FRAME // 2))
        window = torch.hann_window(400, device=self._device)
        spectrum = torch.stft(shifted[None], 400, 160, window=window, return_complex=True)
        log_mel = (self._filters @ spectrum[..., :-1].abs().square()).clamp(min=1e-10).log10()
        return ((torch.maximum(log_mel, log_mel.max() - 8) + 4) / 4).bfloat16()
