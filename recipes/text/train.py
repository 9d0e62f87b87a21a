"""Train the network, which aligns each batch itself before it learns from it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch.nn import functional

from fewwords.audio import Floats
from fewwords.engines.embedding.text import inputs
from fewwords.engines.embedding.text.model import STATES_PER_PHONE
from recipes.precision import mixed_precision
from recipes.text.examples import Example, TrainingSet
from recipes.text.network import Network

BATCH_PHONES = 3_072
MATRIX_RATE, OTHER_RATE = 0.01, 0.005
WEIGHT_DECAY = 0.5
WARM_UP_STEPS = 20
FLAT_START_STEPS = 100
"""Until then, the flat start aligns better than the network."""
LANGUAGE_DROPOUT, STRESS_DROPOUT = 0.4, 0.1
CUT_SHARE = 0.25
"""The share of word boundaries that hide each word from the other. The network so learns the
average over all neighbours, and needs only one pass for a word that any other may follow."""
MAX_STATE_WEIGHT = 3
MAX_DURATION = 15
DURATION_WEIGHT = 0.01
CONTRAST_STATES, TEMPERATURE = 1_024, 0.1
LANGUAGE_BALANCE = 0.4
VOICE_BALANCE, MIN_VOICE_PHONES = 0.5, 1_000
CAREFUL_BOOST = 2


@dataclass(frozen=True)
class Settings:
    steps: int = 3_000
    contrast_weight: float = 0.05
    seed: int = 0


def train(data: TrainingSet, features: torch.Tensor, settings: Settings) -> Network:
    """Train on the device that `features` is on."""
    device = features.device
    torch.manual_seed(settings.seed)
    rng = np.random.default_rng(settings.seed)
    network = Network(features, data.letter_means.shape[1]).to(device)
    matrices = {name: p for name, p in network.blocks.named_parameters("blocks") if p.ndim == 2}
    others = [p for name, p in network.named_parameters() if name not in matrices]
    optimisers = [
        torch.optim.Muon(
            list(matrices.values()), MATRIX_RATE, weight_decay=WEIGHT_DECAY, momentum=0.9
        ),
        torch.optim.AdamW(others, OTHER_RATE, weight_decay=0.01),
    ]

    def rate(step: int) -> float:
        return min((step + 1) / WARM_UP_STEPS, 1 - step / settings.steps)

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, rate) for each in optimisers]
    history = []
    for step, batch in zip(range(settings.steps), _batches(data.examples, rng), strict=False):
        rows, joined = (each.to(device) for each in _with_dropout(batch, rng))
        with mixed_precision(device):
            outputs = network(rows, joined)
        states = STATES_PER_PHONE * sum(len(example.rows) for example in batch)
        means, log_durations = (output[:states] for output in outputs)
        if step < FLAT_START_STEPS:
            guides = [data.letter_means[example.letter_states] for example in batch]
        else:
            guides = _split_states(means, batch)
        alignments = [example.align(guide) for example, guide in zip(batch, guides, strict=True)]
        sums = torch.from_numpy(np.concatenate([each.sums for each in alignments])).to(device)
        frames = torch.from_numpy(np.concatenate([each.frames for each in alignments])).to(device)

        targets, weights = sums / frames.clamp(min=1)[:, None], frames.clamp(max=MAX_STATE_WEIGHT)
        regression = (means - targets).square().sum(dim=1) @ weights / weights.sum()
        duration = functional.poisson_nll_loss(log_durations, frames.clamp(max=MAX_DURATION))
        contrast = _contrast(means, targets, frames, rows[:, inputs.LETTER])
        loss = regression + DURATION_WEIGHT * duration + settings.contrast_weight * contrast
        torch.autograd.backward(loss)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()

        history.append([regression.item(), duration.item(), contrast.item()])
        if len(history) % 200 == 0:
            losses = np.mean(history[-200:], axis=0).round(4)
            print(f"Step {step + 1}: losses {losses}, {time.process_time():.0f} s", flush=True)
    return network.eval().cpu()


def _batches(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[list[Example]]:
    """Endless batches, in which no one voice or language prevails, and lone words abound."""
    sizes = [len(example.rows) for example in examples]
    voices = [f"{e.utterance.labels.source} {e.utterance.labels.speaker}" for e in examples]
    weights = _group_totals(voices, sizes).clip(MIN_VOICE_PHONES) ** -VOICE_BALANCE
    languages = [example.language for example in examples]
    weights *= _group_totals(languages, weights * sizes) ** -LANGUAGE_BALANCE
    weights *= [CAREFUL_BOOST if example.rows[0, inputs.STYLE] else 1 for example in examples]
    batch: list[Example] = []
    size = 0
    while True:
        for index in rng.choice(len(examples), 10_000, p=weights / weights.sum()):
            if size + len(examples[index].rows) > BATCH_PHONES:
                yield batch
                batch, size = [], 0
            batch.append(examples[index])
            size += len(examples[index].rows)


def _group_totals(groups: Sequence[str], amounts: ArrayLike) -> NDArray[np.float64]:
    """For each item, the sum of `amounts` over the items of its group."""
    _, numbers = np.unique(groups, return_inverse=True)
    return np.asarray(np.bincount(numbers, np.asarray(amounts))[numbers], np.float64)


def _split_states(means: torch.Tensor, batch: Sequence[Example]) -> list[Floats]:
    """Each example's part of a batch's state means."""
    ends = np.cumsum([STATES_PER_PHONE * len(example.rows) for example in batch])
    return np.split(means.detach().cpu().numpy(), ends)[:-1]


def _with_dropout(
    batch: Sequence[Example], rng: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """The network's input, less what a user's entry may lack: language, stress and neighbours."""
    rows = np.concatenate([example.rows for example in batch]).astype(np.int64)
    sizes = [len(example.rows) for example in batch]
    for column, share in ((inputs.LANGUAGE, LANGUAGE_DROPOUT), (inputs.STRESS, STRESS_DROPOUT)):
        rows[np.repeat(rng.random(len(batch)) < share, sizes), column] = 0
    is_cut = (rows[:, inputs.PAUSE_AFTER] > 0) | (rng.random(len(rows)) < CUT_SHARE)
    is_cut &= rows[:, inputs.END] > 0
    # Batches of one size let PyTorch reuse its kernels.
    padding = max(0, BATCH_PHONES - len(rows))
    rows, is_cut = np.pad(rows, ((0, padding), (0, 0))), np.pad(is_cut, (0, padding))
    return torch.from_numpy(rows), torch.from_numpy(~is_cut[:-1])


def _contrast(
    means: torch.Tensor, targets: torch.Tensor, frames: torch.Tensor, letters: torch.Tensor
) -> torch.Tensor:
    """The cross-entropy of finding a state from its frames, among the states of other letters."""
    heard = frames.nonzero()[:, 0]
    chosen = heard[torch.randperm(len(heard))[:CONTRAST_STATES]]
    directions = functional.normalize(means[chosen], dim=1)
    scores = targets[chosen] @ directions.T / TEMPERATURE
    letters = letters[chosen // STATES_PER_PHONE]
    is_same = (letters[:, None] == letters).fill_diagonal_(False)
    own = torch.arange(len(chosen), device=scores.device)
    return functional.cross_entropy(scores.masked_fill(is_same, -1e4), own)
