"""Accuracy from one take of each word by one or five speakers, tested on all the others."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from benchmarks import corpora
from benchmarks.outcomes import CONDITIONS, LEARNERS, PRETRAINED, PRODUCT, Outcomes, outcomes
from benchmarks.tables import percent, show

RESAMPLES = 2_000
UNHEARD = ("Gujarati", "Lithuanian")
ENGLISH = ("FSDD", "Speech Commands")

Results = dict[str, dict[str, Outcomes]]
"""By corpus, then by system."""


def run(root: Path, draws: int) -> None:
    results = measure(root, draws)
    _show_errors(results, (*LEARNERS, PRODUCT))
    speakers = {name: [s.speaker for s in corpora.load_isolated(root, name)] for name in results}
    show(
        "Pooled error in percent, and the ratio with its paired 95% interval",
        ["Corpora", "Condition", "Best peer", PRODUCT, "Ratio"],
        (
            [
                " and ".join(pool),
                condition,
                *_compare([_by_speaker(results[name], number, speakers[name]) for name in pool]),
            ]
            for pool in (UNHEARD, ENGLISH)
            for number, condition in enumerate(CONDITIONS)
        ),
    )
    _show_errors(english_sample(results), (*PRETRAINED, "local-wake, tuned", PRODUCT))


@cache
def measure(root: Path, draws: int) -> Results:
    jobs = [
        (corpus, system)
        for corpus in reversed(corpora.ISOLATED)  # the largest first, to keep all cores busy
        for system in (*(PRETRAINED if corpus in ENGLISH else ()), *LEARNERS, PRODUCT)
    ]
    done = Parallel(-1)(delayed(outcomes)(root, *job, draws) for job in jobs)
    results: Results = {corpus: {} for corpus in corpora.ISOLATED}
    for (corpus, system), counts in zip(jobs, done, strict=True):
        results[corpus][system] = counts
    return results


def english_sample(results: Results) -> Results:
    """The English results, on just those takes that every system was given."""
    sample = {}
    for corpus in ENGLISH:
        is_shared = np.all([tested for _, tested in results[corpus].values()], axis=0)
        sample[corpus] = {system: each * is_shared for system, each in results[corpus].items()}
    return sample


def error_rates(*pool: Outcomes) -> NDArray[np.float64]:
    """The pooled error in each condition."""
    wrong, tested = np.concatenate(pool, axis=2).sum(axis=2)
    return np.asarray(wrong / tested)


def _show_errors(results: Results, systems: Iterable[str]) -> None:
    rates = {system: [error_rates(each[system]) for each in results.values()] for system in systems}
    show(
        f"Error in percent, as {' / '.join(results)}",
        ["System", *CONDITIONS],
        (
            [system, *(" / ".join(map(percent, condition)) for condition in np.transpose(each))]
            for system, each in rates.items()
        ),
    )


def _by_speaker(
    systems: dict[str, Outcomes], condition: int, speakers: list[str]
) -> NDArray[np.float64]:
    """Shape (3, speakers): the best peer's errors, the product's, and the number of tests."""
    best = min(LEARNERS, key=lambda peer: error_rates(systems[peer])[condition])
    _, speaker_of = np.unique(speakers, return_inverse=True)
    rows = (systems[best][0, condition], *systems[PRODUCT][:, condition])
    return np.array([np.bincount(speaker_of, row) for row in rows], np.float64)


def _compare(pool: list[NDArray[np.float64]]) -> list[str]:
    """The interval resamples each corpus's test speakers."""
    rng = np.random.default_rng(0)
    peer, ours, tests = np.hstack(pool).sum(axis=1)
    resampled = np.hstack(
        [rng.choice(counts, (counts.shape[1], RESAMPLES), axis=1) for counts in pool]
    ).sum(axis=1)
    low, high = np.percentile(resampled[1] / resampled[0].clip(1), [2.5, 97.5])
    ratio = f"{ours / peer:.2f} ({low:.2f} to {high:.2f})"
    return [percent(peer / tests), percent(ours / tests), ratio]
