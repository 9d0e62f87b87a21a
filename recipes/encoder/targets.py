"""Step 2: the student's targets, which are the teacher's frames with the voice projected out."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import numpy as np
import scipy.linalg
import torch
from torch.nn import functional

from recipes.encoder.batches import open_targets
from recipes.encoder.clips import Clip, ClipStore
from recipes.encoder.student import DIMENSIONS
from recipes.encoder.teacher import Teacher, pack

TAKES_PER_WORD = 60
GENERAL_CLIPS = 800
SHRINKAGE = 0.1
"""Keeps the whitening from amplifying directions in which these few words happen not to vary."""


def write_targets(store: ClipStore, teacher: Teacher, work: Path, seed: int) -> None:
    """Write a unit vector for each frame of `store`. An interrupted run resumes."""
    projection_path, progress_path = work / "projection.pt", work / "targets.done"
    if not projection_path.exists():
        torch.save(learn_projection(store, teacher, np.random.default_rng(seed)), projection_path)
    mean, basis = torch.load(projection_path)
    done = int(progress_path.read_text()) if progress_path.exists() else 0
    targets = open_targets(store, work, create=not done)
    windows = pack(store.clips, np.random.default_rng(seed))
    for number, window in enumerate(windows[done:], start=done + 1):
        for clip, frames in teacher.label(store, window):
            targets[clip.span] = functional.normalize((frames - mean) @ basis).numpy()
        if number % 100 == 0 or number == len(windows):
            progress_path.write_text(str(number))
            print(f"{number} of {len(windows)} windows labelled", flush=True)


def learn_projection(
    store: ClipStore, teacher: Teacher, rng: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean and basis of the directions that vary most in speech, and least between voices."""
    takes = defaultdict(list)
    for clip in store.clips:
        takes[clip.word].append(clip)
    chosen = [
        clips[index]
        for word, clips in takes.items()
        for index in rng.permutation(len(clips))[: TAKES_PER_WORD if word else GENERAL_CLIPS]
    ]
    spoken: dict[Clip, torch.Tensor] = {
        clip: frames[torch.from_numpy(store.is_speech[clip.span])]
        for window in pack(chosen, rng)
        for clip, frames in teacher.label(store, window)
    }
    everything = torch.cat(list(spoken.values()))
    mean = everything.mean(0)
    residuals = [
        _residuals([frames - mean for clip, frames in spoken.items() if clip.word == word])
        for word in takes
        if word
    ]
    within = torch.cat(residuals).T.cov()
    within += SHRINKAGE * within.diagonal().mean() * torch.eye(len(within))
    _, vectors = scipy.linalg.eigh(everything.T.cov().double(), within.double())
    return mean, torch.tensor(vectors[:, : -DIMENSIONS - 1 : -1].copy(), dtype=torch.float32)


def _residuals(takes: list[torch.Tensor]) -> torch.Tensor:
    """How each frame of one word's takes differs from the mean of that part of the word."""
    frames = torch.cat(takes)
    parts = len(frames) // len(takes) // 2
    position = torch.cat([torch.linspace(0, 1, len(take)) for take in takes])
    displacement = 3 * (position[:, None] - torch.linspace(0, 1, parts)).square()
    part = displacement.argmin(1)
    for _ in range(5):
        members = functional.one_hot(part, parts).float()
        means = members.T @ frames / members.sum(0).clamp(min=1)[:, None]
        similarity = functional.normalize(frames) @ functional.normalize(means).T
        part = (similarity - displacement).argmax(1)
    return frames - means[part]
