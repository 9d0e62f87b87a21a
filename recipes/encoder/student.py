"""The student: a causal convolutional network whose output lags its input by a fixed delay."""

from __future__ import annotations

import torch
from torch import nn
from torch.nn import functional

from recipes.encoder.features import STEP_FEATURES

DIMENSIONS = 192
WIDTH = 256
HIDDEN = 640
TAPS = 5
LOOK_AHEAD = (1, 0, 1, 0, 1, 0, 1, 0, 1, 0)
"""How many 40 ms steps each block looks ahead."""
FRAMES_PER_STEP = 2
DELAY_FRAMES = FRAMES_PER_STEP * sum(LOOK_AHEAD) + 1
"""Output frame `n + DELAY_FRAMES` describes frame `n` of the audio."""


def with_history(steps: torch.Tensor, count: int) -> torch.Tensor:
    """Put `count` steps of zeros before (rows, steps, width)."""
    return functional.pad(steps, (0, 0, count, 0))


class Block(nn.Module):
    """A depthwise convolution over time, then a normalised two-layer perceptron."""

    def __init__(self, look_ahead: int) -> None:
        super().__init__()
        self.centre = TAPS - 1 - look_ahead
        self.taps = nn.Parameter(0.3 * torch.randn(TAPS, WIDTH))
        self.taps.data[self.centre] += 0.5
        self.expand = nn.Linear(WIDTH, HIDDEN)
        self.contract = nn.Linear(HIDDEN, WIDTH)
        nn.init.zeros_(self.contract.weight)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        padded = with_history(steps, TAPS - 1)
        shifts = [padded[:, tap : tap + steps.shape[1]] for tap in range(TAPS)]
        # On a CPU, compiled shifted products train faster than a grouped convolution.
        mixed = shifts[0] * self.taps[0]
        for tap in range(1, TAPS):
            mixed = mixed + shifts[tap] * self.taps[tap]
        update: torch.Tensor = self.contract(self.expand(_normalise(mixed)).relu())
        return shifts[self.centre] + update


class Student(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Linear(2 * STEP_FEATURES, WIDTH)
        self.blocks = nn.Sequential(*(Block(steps) for steps in LOOK_AHEAD))
        self.head = nn.Linear(WIDTH, FRAMES_PER_STEP * (DIMENSIONS + 1))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Map (rows, steps, STEP_FEATURES) to (rows, frames, DIMENSIONS + 1).

        A frame is the expected target, scaled to unit variance, and then the log-odds of speech.
        """
        pairs = torch.cat([with_history(features, 1)[:, :-1], features], dim=2)
        steps = self.blocks(self.stem(pairs).float())
        frames: torch.Tensor = self.head(_normalise(steps))
        return frames.reshape(len(frames), -1, DIMENSIONS + 1)


def _normalise(steps: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(steps, (WIDTH,))
