"""Step 2: run the teacher, which is the middle layers of Whisper's encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from transformers import WhisperFeatureExtractor, WhisperModel

from recipes.encoder import TEACHER_LAYERS
from recipes.encoder.store import FRAME, PCM_SCALE, Clip, ClipStore
from recipes.precision import mixed_precision

WINDOW_FRAMES = 1_500  # the 30 s that Whisper was trained on
GAP_FRAMES = (2, 8)
GAP = -1
BATCH_WINDOWS = 16


def write_frames(store: ClipStore, teacher: Teacher, path: Path, seed: int) -> None:
    frames = np.lib.format.open_memmap(path, "w+", np.float16, (len(store.pcm), teacher.width))
    pcm, output = torch.from_numpy(store.pcm), torch.from_numpy(frames)
    for windows in torch.split(pack(store.clips, np.random.default_rng(seed)), BATCH_WINDOWS):
        is_clip = windows != GAP
        output[windows[is_clip]] = teacher.label(pcm[windows] * is_clip[..., None])[is_clip].cpu()
    frames.flush()


def pack(clips: Sequence[Clip], rng: np.random.Generator) -> torch.Tensor:
    """Shuffle clips into full windows: a row of the store's frames, or `GAP`, for each.

    Run on a short clip alone, Whisper's frames tell a word's position more than its sound, and
    word models built on them make two to three times the errors.
    """
    windows, position = [], WINDOW_FRAMES
    for index in rng.permutation(len(clips)):
        clip = clips[index]
        if position + clip.frames > WINDOW_FRAMES:
            windows.append(np.full(WINDOW_FRAMES, GAP))
            position = 0
        windows[-1][position : position + clip.frames] = clip.start + np.arange(clip.frames)
        position += clip.frames + int(rng.integers(*GAP_FRAMES))
    return torch.from_numpy(np.stack(windows))


class Teacher:
    def __init__(self, name: str, device: str) -> None:
        self._layers, model = TEACHER_LAYERS[name], f"openai/{name}"
        self._encoder = WhisperModel.from_pretrained(model).encoder.to(device, torch.float32)
        self.width: int = self._encoder.config.d_model
        filters = WhisperFeatureExtractor.from_pretrained(model).mel_filters
        self._filters = torch.tensor(filters.T, dtype=torch.float32, device=device)

    @torch.no_grad()
    def label(self, pcm: torch.Tensor) -> torch.Tensor:
        """Map (windows, WINDOW_FRAMES, FRAME) to (windows, WINDOW_FRAMES, width)."""
        encoder, device = self._encoder, self._filters.device
        log_mel = self._log_mel(pcm.to(device).flatten(1) * (0.5 / PCM_SCALE))
        states = []
        with mixed_precision(device):
            hidden = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(log_mel))))
            hidden = hidden.mT + encoder.embed_positions.weight
            for number, layer in enumerate(encoder.layers[: max(self._layers)], start=1):
                hidden = layer(hidden, None)
                if number in self._layers:
                    states.append(functional.layer_norm(hidden, (self.width,)))
        return torch.stack(states).mean(0).half()

    def _log_mel(self, samples: torch.Tensor) -> torch.Tensor:
        # Whisper centres its first frame on sample 0. Ours is centred half a frame later.
        shifted = functional.pad(samples, (-FRAME // 2, FRAME // 2))
        window = torch.hann_window(400, device=samples.device)
        spectrum = torch.stft(shifted, 400, 160, window=window, return_complex=True)
        log_mel = (self._filters @ spectrum[..., :-1].abs().square()).clamp(min=1e-10).log10()
        return (torch.maximum(log_mel, log_mel.amax((1, 2), keepdim=True) - 8) + 4) / 4
