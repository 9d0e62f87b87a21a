"""Accuracy from one take of each word by one or five speakers, tested on all the others."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

import fewwords
from benchmarks import corpora
from benchmarks.corpora import Sample
from benchmarks.peers.local_wake import LocalWake
from benchmarks.peers.mfcc_hmm import MfccHmm
from benchmarks.tables import percent, show
from fewwords.engines import Engine

PRODUCT = "fewwords"
PEERS: tuple[Engine, ...] = (MfccHmm(), LocalWake(), LocalWake(tuned=True))
SYSTEMS = (*(peer.name for peer in PEERS), PRODUCT)
CONDITIONS = ("1 speaker", "5 speakers", "Noisy call")
RESAMPLES = 2_000
POOLS = (("Gujarati", "Lithuanian"), ("FSDD", "Speech Commands"))

Counts = NDArray[np.int64]
"""Shape (conditions, systems + 1, speakers): each system's errors, then the number of tests."""


def run(root: Path, draws: int) -> None:
    names = list(corpora.ISOLATED)
    jobs = (delayed(count_errors)(root, name, draws) for name in reversed(names))
    counts = dict(zip(reversed(names), Parallel(-1)(jobs), strict=True))
    rates = np.array([_rates(counts[name]) for name in names])
    show(
        f"Error in percent, as {' / '.join(names)}",
        ["System", *CONDITIONS],
        (
            [system, *(" / ".join(map(percent, rates[:, c, s])) for c in range(len(CONDITIONS)))]
            for s, system in enumerate(SYSTEMS)
        ),
    )
    show(
        "Pooled error in percent, and the ratio with its paired 95% interval",
        ["Corpora", "Condition", "Best peer", PRODUCT, "Ratio"],
        (
            [" and ".join(pool), condition, *_compare([counts[name][c] for name in pool])]
            for pool in POOLS
            for c, condition in enumerate(CONDITIONS)
        ),
    )


def count_errors(root: Path, name: str, draws: int) -> Counts:
    warnings.simplefilter("ignore", fewwords.FewwordsWarning)  # one take an entry is the point
    samples = corpora.load_isolated(root, name)
    calls = corpora.as_noisy_calls(samples, corpora.load_noises(root))
    speakers, speaker_of = np.unique([sample.speaker for sample in samples], return_inverse=True)
    counts = np.zeros((len(CONDITIONS), len(SYSTEMS) + 1, len(speakers)), np.int64)
    for seed in range(draws):
        for voices, conditions in ((1, {0: samples}), (5, {1: samples, 2: calls})):
            train, test = corpora.draw_speakers(samples, voices, seed)
            takes = [samples[index].as_take() for index in train]
            models = [
                *(fewwords.train(takes, engine=peer) for peer in PEERS),
                fewwords.train(takes),
            ]
            for condition, heard in conditions.items():
                tests = [heard[index] for index in test]
                outcomes = [*(mistakes(model, tests) for model in models), np.ones(len(tests))]
                for total, outcome in zip(counts[condition], outcomes, strict=True):
                    np.add.at(total, speaker_of[test], outcome.astype(np.int64))
    return counts


def mistakes(model: fewwords.Model, tests: Sequence[Sample]) -> NDArray[np.bool_]:
    return np.array(
        [model.recognize(t.audio, words=1, reject=False).text != t.label for t in tests]
    )


def _rates(counts: Counts) -> NDArray[np.float64]:
    totals = counts.sum(axis=-1)
    return np.asarray(totals[..., :-1] / totals[..., -1:])


def _compare(pool: list[Counts]) -> list[str]:
    """The best peer is chosen for each corpus. The interval resamples test speakers."""
    rng = np.random.default_rng(0)
    chosen = [counts[[int(_rates(counts)[:-1].argmin()), -2, -1]] for counts in pool]
    peer, ours, tests = np.hstack(chosen).sum(axis=1)
    resampled = np.hstack(
        [rng.choice(counts, (counts.shape[1], RESAMPLES), axis=1) for counts in chosen]
    ).sum(axis=1)
    low, high = np.percentile(resampled[1] / resampled[0].clip(1), [2.5, 97.5])
    ratio = f"{ours / peer:.2f} ({low:.2f} to {high:.2f})"
    return [percent(peer / tests), percent(ours / tests), ratio]
