"""The losses that make each frame pick out its own target, or its own phone, among others."""

from __future__ import annotations

import torch
from torch import nn
from torch.nn import functional

from fewwords.engines.embedding.text.model import STATES_PER_PHONE
from recipes.encoder.phones import AFTER, BEFORE, LETTER, PART, STATES
from recipes.encoder.student import DIMENSIONS

SHARPNESS = 15


class PhoneLoss(nn.Module):
    """Learns a vector for each part of a phone between its neighbours, which frames must match."""

    def __init__(self) -> None:
        super().__init__()
        self.states = nn.Parameter(0.1 * torch.randn(3 * STATES, DIMENSIONS))
        self.mix = nn.Sequential(
            nn.Linear(DIMENSIONS, 2 * DIMENSIONS), nn.ReLU(), nn.Linear(2 * DIMENSIONS, DIMENSIONS)
        )

    def forward(self, frames: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        states = STATES_PER_PHONE * labels[:, [LETTER, BEFORE, AFTER]] + labels[:, PART, None]
        summed = functional.embedding(
            states + STATES * torch.arange(3).to(states), self.states
        ).sum(1)
        classes = triphone_states(labels)
        return contrastive_loss(frames, summed + self.mix(summed), classes[:, None] == classes)


def triphone_states(labels: torch.Tensor) -> torch.Tensor:
    """One number for each part of a phone between two neighbours."""
    state = STATES_PER_PHONE * labels[:, LETTER].int() + labels[:, PART].int()
    return (state * STATES + labels[:, BEFORE].int()) * STATES + labels[:, AFTER].int()


def contrastive_loss(
    frames: torch.Tensor, keys: torch.Tensor, is_alike: torch.Tensor
) -> torch.Tensor:
    """The cross-entropy of finding each frame's key, among those that are not alike to it."""
    own = torch.arange(len(frames), device=frames.device)
    cosines = functional.normalize(frames).bfloat16() @ functional.normalize(keys).bfloat16().T
    logits = (SHARPNESS * cosines.float()).masked_fill(is_alike & (own[:, None] != own), -1e4)
    return functional.cross_entropy(logits, own)
