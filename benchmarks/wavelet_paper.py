"""The experiment of Sunny et al. (2011), on public digits. docs/wavelet.md gives the results.

python -m benchmarks.wavelet_paper --data DATA [--corpus Gujarati] [--seeds 7]
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import fewwords
from benchmarks.corpora import Sample, cut_into_words, load_isolated, load_strings
from fewwords import Folds, PaperSplit, Take
from fewwords.engines.wavelet import WaveletEngine
from fewwords.engines.wavelet.waveform import RATE

TAKES_PER_DIGIT = 45
FOLDS = 4
CORPORA = ("Gujarati", "Arabic", "Malayalam")
ARABIC_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
ENGINES = {
    "default": WaveletEngine(),
    "no copies": WaveletEngine(copies=0),
    "level-8 coefficients, no copies": WaveletEngine(pooling=False, copies=0),
}


def load_digits(root: Path, name: str) -> list[Sample]:
    if name == "Malayalam":
        # Each digit becomes a recording of its own, as the paper's are, so a string can be divided
        # between training and test in the paper's split. It cannot be in speaker-disjoint folds.
        return cut_into_words(load_strings(root, name))
    samples = load_isolated(root, name)
    if name == "Arabic":
        return [sample for digit in ARABIC_DIGITS for sample in samples if sample.label == digit]
    return samples


def draw_like_the_paper(samples: Sequence[Sample], seed: int) -> list[Take]:
    """Up to 45 takes of each digit, from every speaker, with as few from each as that allows."""
    pools: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for index in np.random.default_rng(seed).permutation(len(samples)):
        pools[samples[index].label][samples[index].speaker].append(samples[index])
    drawn = []
    overall: Counter[str] = Counter()
    for pool in pools.values():
        of_digit: Counter[str] = Counter()
        while of_digit.total() < TAKES_PER_DIGIT and any(pool.values()):
            *_, speaker = min((of_digit[name], overall[name], name) for name in pool if pool[name])
            of_digit[speaker] += 1
            overall[speaker] += 1
            drawn.append(pool[speaker].pop())
    return [Sample(s.label, s.speaker, s.audio.at_rate(RATE)).as_take() for s in drawn]


def run(name: str, samples: Sequence[Sample], seeds: int) -> None:
    draws = [draw_like_the_paper(samples, seed) for seed in range(seeds)]
    speakers = len({take.speaker for take in draws[0]})
    print(f"\n{name}: {len(draws[0])} takes by {speakers} speakers")
    runs = [
        fewwords.evaluate(takes, engine=list(ENGINES.values()), split=PaperSplit(1), seed=seed)
        for seed, takes in enumerate(draws)
    ]
    for index, setting in enumerate(ENGINES):
        rates = [run.scores[index].rates()["accuracy"] for run in runs]
        right, tested = sum(rate.count for rate in rates), sum(rate.total for rate in rates)
        values = [rate.value for rate in rates]
        print(
            f"  70/15/15, {setting}: {right / tested:.1%} of {tested} "
            f"(seeds from {min(values):.1%} to {max(values):.1%})"
        )
    (unseen,) = fewwords.evaluate(draws[0], engine="wavelet", split=Folds(FOLDS)).scores
    print(f"  Unseen speakers, default: {unseen.rates()['accuracy']}")
    print("    Errors:", ", ".join(f"{e} {n}/{total}" for e, n, total in unseen.by_entry()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the corpora")
    parser.add_argument("--corpus", choices=CORPORA, action="append", help="by default, all")
    parser.add_argument("--seeds", type=int, default=7, help="how many draws and splits")
    arguments = parser.parse_args()
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1")
    for name in arguments.corpus or CORPORA:
        try:
            samples = load_digits(arguments.data, name)
        except fewwords.CorpusError:
            samples = []
        if not samples:
            parser.error(f"{arguments.data} lacks the {name} corpus. See docs/wavelet.md.")
        run(name, samples, arguments.seeds)


if __name__ == "__main__":
    main()
