"""Step 4: the student's targets, which are the teacher's frames with the voice projected out.

Two projections are joined. A linear one keeps the fine detail of a frame. A small network, which
learns from the phones, is better at ignoring the voice.
"""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from recipes.encoder.contrast import PhoneLoss, triphone_states
from recipes.encoder.phones import LANGUAGE, LETTER
from recipes.encoder.projection import discriminants
from recipes.encoder.student import DIMENSIONS
from recipes.precision import mixed_precision

SAMPLE_FRAMES = 1_500_000
MIN_CLASS_FRAMES = 30
"""The frames of a rarer class mostly come from one voice."""
HIDDEN, STEPS, BATCH_FRAMES, LEARNING_RATE = 768, 2_500, 1_024, 2e-3
BLOCK_FRAMES = 20_000


def make_targets(
    frames: NDArray[np.float16], labels: NDArray[np.int16], seed: int, device: str
) -> NDArray[np.float16]:
    """A unit vector for each of the teacher's `frames`."""
    torch.manual_seed(seed)
    labelled = np.random.default_rng(seed).permutation(np.flatnonzero(labels[:, LETTER]))
    chosen = labelled[:SAMPLE_FRAMES]
    teacher = torch.from_numpy(frames).to(device)
    sample, phones = teacher[chosen], torch.from_numpy(labels[chosen]).to(device).long()
    classes = triphone_states(phones) * (1 + phones[:, LANGUAGE].max()) + phones[:, LANGUAGE].long()
    _, classes, counts = torch.unique(classes, return_inverse=True, return_counts=True)
    is_common = counts[classes] >= MIN_CLASS_FRAMES
    linear = discriminants(sample[is_common], classes[is_common], DIMENSIONS)
    learnt = _learn_projection(sample, phones)

    def joined(block: torch.Tensor) -> torch.Tensor:
        return torch.cat([linear.apply(block), learnt(block)], dim=1)

    with torch.no_grad():
        both = joined(sample[: 5 * BLOCK_FRAMES])
        principal = torch.linalg.eigh(both.T @ both).eigenvectors[:, -DIMENSIONS:]
        blocks = (joined(block) @ principal for block in torch.split(teacher, BLOCK_FRAMES))
        return torch.cat([functional.normalize(block).half() for block in blocks]).cpu().numpy()


def _learn_projection(
    sample: torch.Tensor, phones: torch.Tensor
) -> Callable[[torch.Tensor], torch.Tensor]:
    width = sample.shape[1]
    spread, mean = torch.std_mean(sample[:BLOCK_FRAMES].float(), dim=0)
    direct, loss = nn.Linear(width, DIMENSIONS), PhoneLoss()
    network = nn.Sequential(nn.Linear(width, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, DIMENSIONS))

    def project(frames: torch.Tensor) -> torch.Tensor:
        standard = (frames.float() - mean) / spread
        with mixed_precision(frames.device):
            return functional.normalize((direct(standard) + network(standard)).float())

    modules = nn.ModuleList([direct, network, loss]).to(sample.device)
    optimiser = torch.optim.AdamW(modules.parameters(), weight_decay=0.05, fused=True)
    for step in range(STEPS):
        batch = torch.randint(len(sample), (BATCH_FRAMES,), device=sample.device)
        torch.autograd.backward(loss(project(sample[batch])[None], phones[batch][None]))
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(1, 2 * (1 - step / STEPS))
        optimiser.step()
        optimiser.zero_grad()
    return project
