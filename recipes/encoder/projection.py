"""Linear discriminant analysis of the teacher's frames."""

from typing import NamedTuple

import scipy.linalg
import torch
from torch.nn import functional

SHRINKAGE = 0.1
"""Keeps the whitening from amplifying directions in which the classes happen not to vary."""


class Projection(NamedTuple):
    mean: torch.Tensor
    basis: torch.Tensor

    def apply(self, frames: torch.Tensor) -> torch.Tensor:
        """Map the teacher's frames to unit vectors."""
        return functional.normalize((frames.float() - self.mean) @ self.basis)


def discriminants(frames: torch.Tensor, classes: torch.Tensor, dimensions: int) -> Projection:
    """The directions that vary most over all `frames`, and least within each of their `classes`."""
    frames = frames.float()
    mean = frames.mean(0)
    frames -= mean
    _, classes, counts = torch.unique(classes, return_inverse=True, return_counts=True)
    sums = frames.new_zeros(len(counts), frames.shape[1]).index_add(0, classes, frames)
    total = frames.T @ frames
    within = (total - sums.T @ (sums / counts[:, None])) / (len(frames) - len(counts))
    within += SHRINKAGE * within.diagonal().mean() * torch.eye(len(within)).to(within)
    _, vectors = scipy.linalg.eigh(total.cpu().double(), within.cpu().double())
    return Projection(mean, torch.tensor(vectors[:, : -dimensions - 1 : -1].copy()).to(mean))
