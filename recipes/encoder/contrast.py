"""The losses that make each frame pick out its own target, or its own phone, among others."""

import torch
from torch import nn
from torch.nn import functional

from fewwords.engines.embedding.text.model import STATES_PER_PHONE
from recipes.encoder.phones import AFTER, BEFORE, LETTER, LETTERS, PART, STATES
from recipes.encoder.student import DIMENSIONS
from recipes.precision import mixed_precision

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
        letters = (
            labels[..., LETTER],
            LETTERS + labels[..., BEFORE],
            2 * LETTERS + labels[..., AFTER],
        )
        states = STATES_PER_PHONE * torch.stack(letters) + labels[..., PART]
        summed = functional.embedding(states, self.states).sum(0)
        classes = triphone_states(labels)
        is_alike = classes[..., None] == classes[..., None, :]
        return contrastive_loss(frames, summed + self.mix(summed), is_alike)


def triphone_states(labels: torch.Tensor) -> torch.Tensor:
    """One number for each part of a phone between two neighbours."""
    state = STATES_PER_PHONE * labels[..., LETTER].int() + labels[..., PART].int()
    return (state * STATES + labels[..., BEFORE].int()) * STATES + labels[..., AFTER].int()


def contrastive_loss(
    frames: torch.Tensor, keys: torch.Tensor, is_alike: torch.Tensor
) -> torch.Tensor:
    """The cross-entropy of finding each frame's key, among its group's that are not alike to it.

    `frames` and `keys` have the shape (groups, frames, DIMENSIONS).
    """
    frames, keys = (functional.normalize(each, dim=2) for each in (frames, keys))
    is_own = torch.eye(frames.shape[1], dtype=torch.bool, device=frames.device)
    with mixed_precision(frames.device):
        logits = SHARPNESS * (frames @ keys.mT).float()
    own = (logits * is_own).sum(2)
    return torch.mean(logits.masked_fill(is_alike & ~is_own, -1e4).logsumexp(2) - own)
