"""Step 2: run the teacher, which is the middle layers of Whisper's encoder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from transformers import WhisperFeatureExtractor, WhisperModel

from recipes.encoder.clips import FRAME, Clip, ClipStore

MODEL, LAYERS = "openai/whisper-base", (4, 5)
WINDOW_FRAMES = 1_500  # the 30 s that Whisper was trained on
GAP_FRAMES = (2, 8)

Window = list[tuple[Clip, int]]
"""Clips, each with the frame of the window at which it starts."""


def write_frames(store: ClipStore, teacher: Teacher, path: Path, seed: int) -> None:
    """Write the teacher's frames for all of `store`. An interrupted run resumes."""
    progress = path.with_suffix(".done")
    done = int(progress.read_text()) if progress.exists() else 0
    shape = len(store.is_speech), teacher.width
    frames = np.lib.format.open_memmap(path, "r+" if done else "w+", np.float16, shape)
    windows = pack(store.clips, np.random.default_rng(seed))
    for number, window in enumerate(windows[done:], start=done + 1):
        for clip, own in teacher.label(store, window):
            frames[clip.span] = own.half().numpy()
        if number % 100 == 0 or number == len(windows):
            frames.flush()
            progress.write_text(str(number))
            print(f"{number} of {len(windows)} windows", flush=True)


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
    def __init__(self, device: str, name: str = MODEL, layers: Sequence[int] = LAYERS) -> None:
        """Load the Whisper model `name`, to give the mean of `layers`, counted from 1."""
        self._wanted = layers
        self._device = device
        encoder = WhisperModel.from_pretrained(name).encoder.requires_grad_(False).to(device)
        self._layers = [_Layer(layer) for layer in encoder.layers[: max(layers)]]
        self._encoder = encoder.bfloat16()
        self.width: int = encoder.config.d_model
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
        hidden = functional.gelu(encoder.conv2(hidden))[0].T + encoder.embed_positions.weight
        hidden = hidden.float().contiguous()
        states = []
        for number, layer in enumerate(self._layers, start=1):
            hidden = layer(hidden)
            if number in self._wanted:
                states.append(_normalise(hidden))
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


class _Layer(nn.Module):
    """One of Whisper's layers, in int8, which is twice as fast on a CPU."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        attention = layer.self_attn
        self.heads: int = attention.num_heads
        projections = attention.q_proj, attention.k_proj, attention.v_proj
        self.query, self.key, self.value = (
            _Int8Linear(each, layer.self_attn_layer_norm) for each in projections
        )
        self.output = _Int8Linear(attention.out_proj)
        self.expand = _Int8Linear(layer.fc1, layer.final_layer_norm)
        self.contract = _Int8Linear(layer.fc2)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        heads = [_attend(*head) for head in zip(*self._project(hidden), strict=True)]
        return self._update(hidden, torch.cat(heads, dim=1))

    @torch.compile(dynamic=False)
    def _project(self, hidden: torch.Tensor) -> list[torch.Tensor]:
        """Queries, keys and values, each of shape (heads, frames, size)."""
        normalised = _normalise(hidden)
        return [
            linear(normalised)
            .bfloat16()
            .view(len(hidden), self.heads, -1)
            .transpose(0, 1)
            .contiguous()
            for linear in (self.query, self.key, self.value)
        ]

    @torch.compile(dynamic=False)
    def _update(self, hidden: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
        hidden = hidden + self.output(attended)
        return torch.add(hidden, self.contract(functional.gelu(self.expand(_normalise(hidden)))))


@torch.compile(dynamic=False)
def _attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """One head's attention. On a CPU, this is much faster than PyTorch's own."""
    scores = ((query * query.shape[1] ** -0.5) @ key.T).float()
    weights = (scores - scores.amax(1, keepdim=True)).exp()
    return torch.div(weights.bfloat16() @ value, weights.sum(1, keepdim=True))


class _Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, norm: nn.LayerNorm | None = None) -> None:
        """`linear`, with the gains and offsets of a `norm` that comes before it folded in."""
        super().__init__()
        weight = linear.weight
        self.bias = torch.zeros_like(weight[:, 0]) if linear.bias is None else linear.bias.clone()
        if norm:
            self.bias += weight @ norm.bias
            weight = weight * norm.weight
        self.weight, self.scales = _quantise(weight)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        integers, scales = _quantise(rows)
        return torch.add(torch._int_mm(integers, self.weight.T) * scales * self.scales.T, self.bias)


def _quantise(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    scales = rows.abs().amax(1, keepdim=True) / 127 + 1e-12
    return (rows / scales).round().to(torch.int8), scales


def _normalise(hidden: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(hidden, hidden.shape[-1:])
