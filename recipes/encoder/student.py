"""The student: a causal convolutional network whose output lags its input by a fixed delay."""

import torch
from torch import nn
from torch.nn import functional

from recipes.encoder.features import BANDS, HOPS_PER_STEP, STEP_FEATURES

DIMENSIONS = 192
WIDTH = 256
HIDDEN = 640
TAPS = 5
LOOK_AHEAD = (1, 0, 1, 0, 1, 0, 1, 0, 1, 0)
"""How many 40 ms steps each block looks ahead."""
FRAMES_PER_STEP = 2
DELAY_FRAMES = FRAMES_PER_STEP * sum(LOOK_AHEAD) + 1
"""Output frame `n + DELAY_FRAMES` describes frame `n` of the audio."""
MEMORY_STEPS = 1 + len(LOOK_AHEAD) * (TAPS - 1)
"""How many steps before its own an output depends on."""
PATCH_BANDS, PATCH_STRIDE, PATCH_FILTERS = 6, 2, 32


def patches(pairs: torch.Tensor) -> torch.Tensor:
    """Map two steps' features (steps, 2, STEP_FEATURES) to (steps, patches, values)."""
    bands = pairs[..., :-1].reshape(len(pairs), 2 * HOPS_PER_STEP, BANDS)
    return bands.unfold(2, PATCH_BANDS, PATCH_STRIDE).transpose(1, 2).flatten(2)


class Stem(nn.Module):
    """Sees two steps, both whole and through filters that slide along the frequency axis.

    Those find a harmonic or a formant's slope in any band, which the blocks would have to learn
    once for each.
    """

    def __init__(self) -> None:
        super().__init__()
        _, count, size = patches(torch.empty(1, 2, STEP_FEATURES)).shape
        self.filters = nn.Linear(size, PATCH_FILTERS)
        self.filtered = nn.Linear(count * PATCH_FILTERS, WIDTH)
        self.whole = nn.Linear(2 * STEP_FEATURES, WIDTH)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        pairs = torch.stack([features[:-1], features[1:]], dim=1)
        filtered = self.filtered(self.filters(patches(pairs)).relu().flatten(1))
        return torch.add(filtered, self.whole(pairs.flatten(1))).float()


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
        shifts = [steps[tap : len(steps) - (TAPS - 1) + tap] for tap in range(TAPS)]
        # On a CPU, compiled shifted products train faster than a grouped convolution.
        mixed = shifts[0] * self.taps[0]
        for tap in range(1, TAPS):
            mixed = mixed + shifts[tap] * self.taps[tap]
        update: torch.Tensor = self.contract(self.expand(_normalise(mixed)).relu())
        return shifts[self.centre] + update


class Student(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Stem()
        self.blocks = nn.Sequential(*(Block(steps) for steps in LOOK_AHEAD))
        self.head = nn.Linear(WIDTH, FRAMES_PER_STEP * (DIMENSIONS + 1))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Map (MEMORY_STEPS + steps, STEP_FEATURES) to (frames, DIMENSIONS + 1).

        A frame is the expected target, scaled to unit variance, and then the log-odds of speech.
        """
        frames: torch.Tensor = self.head(_normalise(self.blocks(self.stem(features))))
        return frames.reshape(-1, DIMENSIONS + 1)


def _normalise(steps: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(steps, (WIDTH,))
