"""Step 5: train the student to give the targets of clean speech from degraded speech."""

import time
from pathlib import Path

import torch
from joblib import cpu_count
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader

from recipes.encoder.batches import Batch, Batches
from recipes.encoder.contrast import PhoneLoss, contrastive_loss
from recipes.encoder.student import DELAY_FRAMES, DIMENSIONS, MEMORY_STEPS, Student
from recipes.precision import mixed_precision

LEARNING_RATE = 3e-3
WARM_UP_STEPS = 100
DECAY_SHARE = 0.7
"""The rate is constant until this last share of the run, so a run can be extended before then."""
PAUSE_WEIGHT = 0.3
LOSS_WEIGHTS = {"regression": 1, "speech": 0.15, "contrast": 0.25, "phones": 0.25}
NEIGHBOUR_FRAMES = 2
"""Frames this close are too alike to be told apart."""
CHECKPOINT_STEPS = 500


class Objective(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.student = Student()
        self.phone_loss = PhoneLoss()

    def forward(self, batch: Batch) -> torch.Tensor:
        """The losses, in the order of `LOSS_WEIGHTS`."""
        # The rows run on as one stream, because padding each would double the time on a CPU.
        stream = functional.pad(batch.features, (0, 0, MEMORY_STEPS, 0))
        with mixed_precision(stream.device):
            output = self.student(stream)[DELAY_FRAMES:].float()
        frames, odds = output[:, :-1], output[:, -1]
        targets = batch.targets.float()
        # Squared error, not cosine: where the student is unsure, its frame should be short.
        errors = (frames - targets * DIMENSIONS**0.5).square().mean(1)
        weights = (PAUSE_WEIGHT + (1 - PAUSE_WEIGHT) * batch.is_speech) * batch.is_known
        spoken = batch.spoken.int()
        is_near = (spoken[..., None] - spoken[:, None]).abs() <= NEIGHBOUR_FRAMES
        return torch.stack(
            [
                torch.sum(errors * weights) / torch.sum(weights),
                functional.binary_cross_entropy_with_logits(odds, batch.is_speech, batch.is_known),
                contrastive_loss(frames[spoken], targets[spoken], is_near),
                self.phone_loss(frames[batch.labelled], batch.phones),
            ]
        )


def train(work: Path, steps: int, rows: int, seed: int, device: str) -> None:
    """Train up to step `steps`, from the checkpoint in `work` if there is one."""
    torch.manual_seed(seed)
    objective = Objective().to(device)
    optimisers = _optimisers(objective)
    parts: tuple[nn.Module | torch.optim.Optimizer, ...] = (objective, *optimisers)
    checkpoint, done = work / "checkpoint.pt", 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint, map_location=device)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    batches, remaining = Batches(work, rows, seed, device), range(done + 1, steps + 1)
    layouts = DataLoader(
        batches.layouts,
        None,
        sampler=remaining,
        num_workers=cpu_count() // 2,
        pin_memory=device != "cpu",
    )
    losses_of = torch.compile(objective, dynamic=False)
    loss_weights = torch.tensor(list(LOSS_WEIGHTS.values()), device=device)
    history, started = [], time.monotonic()
    for step, layout in zip(remaining, layouts, strict=True):
        losses = losses_of(batches.mix(layout, step))
        history.append(losses.detach())
        torch.autograd.backward(losses @ loss_weights)
        nn.utils.clip_grad_norm_(objective.parameters(), 1.0)
        schedule = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (DECAY_SHARE * steps))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * schedule
            optimiser.step()
            optimiser.zero_grad()
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            _save((step, [part.state_dict() for part in parts]), checkpoint)
            _save(objective.student.state_dict(), work / "student.pt")
            means = zip(LOSS_WEIGHTS, torch.stack(history).mean(0).tolist(), strict=True)
            minutes = (time.monotonic() - started) / 60
            report = ", ".join(f"{name} {mean:.4f}" for name, mean in means)
            print(f"Step {step}: {report}, {minutes:.1f} min", flush=True)
            history.clear()


def _optimisers(objective: Objective) -> tuple[torch.optim.Optimizer, torch.optim.Optimizer]:
    """Muon for the student's matrices before its head, and AdamW for the rest."""
    student = objective.student
    layers = (each for each in student.modules() if isinstance(each, nn.Linear))
    matrices = [layer.weight for layer in layers if layer is not student.head]
    others = [each for each in objective.parameters() if each not in set(matrices)]
    return (
        torch.optim.Muon(matrices, weight_decay=0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    )


def _save(state: object, path: Path) -> None:
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)
