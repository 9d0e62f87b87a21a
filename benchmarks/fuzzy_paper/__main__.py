"""python -m benchmarks.fuzzy_paper --data DATA [--only phones|words] [--seeds 5] [--out FOLDER]"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

import fewwords
from benchmarks.fuzzy_paper import data, race
from benchmarks.peers.mfcc_hmm import FOR_PHONES
from fewwords.corpus.takes import Take
from fewwords.engines.fuzzy import FuzzyEngine
from fewwords.engines.fuzzy.classifier import FuzzyClassifier
from fewwords.engines.fuzzy.examples import Examples
from fewwords.engines.protocol import Classifier
from fewwords.progress import quiet

SNRS_DB = (20, 10, 0)
WORD_BUDGET = 300_000
"""For A-Life on the words, to save time. The GA gets the full default."""
VARIANTS = {
    "told the answer": FuzzyEngine(tell_answer=True),
    "not inheriting": FuzzyEngine(inherit=False),
}


def ranks(classifier: Classifier, takes: Sequence[Take]) -> NDArray[np.int64]:
    """The place of the right entry for each take, from 0."""
    order = np.argsort(-classifier.classify([take.segment for take in takes]), axis=1)
    right = np.array(classifier.entries)[order] == [[take.text] for take in takes]
    return np.asarray(np.where(right.any(axis=1), right.argmax(axis=1), right.shape[1]), np.int64)


def prepare(train: Sequence[Take], test: Sequence[Take]) -> tuple[Examples, Examples]:
    started = time.process_time()
    examples = Examples.of(train)
    seconds = time.process_time() - started
    print(
        f"{len(train):,} training takes ({len(examples.quantised.levels):,} frames, features in "
        f"{seconds:.1f} s), {len(test):,} test takes, {len(examples.entries)} entries"
    )
    return examples, examples.like(test)


def phones(root: Path, seeds: int, out: Path) -> None:
    print("\nTIMIT phones")
    train, test = data.timit(root)
    examples, held_out = prepare(train, test)
    runs = race.run(examples, held_out, seeds, FuzzyEngine.budget)
    race.report(runs, "TIMIT phones", out / "fuzzy-phones")
    hmm = FOR_PHONES.train(train, seed=0, progress=quiet)
    systems: dict[str, Sequence[Classifier]] = {"MFCC HMM": [hmm], **runs}
    for name, engine in VARIANTS.items():
        systems[f"A-Life, {name}, seed 0"] = [engine.train_on(examples, seed=0)]
    places = {name: np.array([ranks(c, test) for c in each]) for name, each in systems.items()}
    for name, place in places.items():
        print(f"  {name}:", ", ".join(f"top-{n} {np.mean(place < n):.1%}" for n in (1, 3, 6)))
    lead = (places[race.ALIFE] == 0).mean(axis=0) - (places["MFCC HMM"][0] == 0)
    margin = 1.96 * lead.std() / np.sqrt(len(lead))
    print(f"  A-Life less the HMM: {100 * lead.mean():+.1f} ± {100 * margin:.1f} points (95%)")
    for name, noises in data.noises(root).items():
        for snr in SNRS_DB:
            noisy = data.in_noise(test, noises, snr)
            fuzzy = np.mean([ranks(classifier, noisy) == 0 for classifier in runs[race.ALIFE]])
            print(
                f"  {name}, {snr} dB: A-Life {fuzzy:.1%}, HMM {np.mean(ranks(hmm, noisy) == 0):.1%}"
            )
    show(runs[race.ALIFE][0], test, out / "fuzzy-definition.png")


def show(classifier: FuzzyClassifier, takes: Sequence[Take], path: Path) -> None:
    print(*classifier.describe(), sep="\n  ")
    figure = Figure((8, 5), layout="constrained")
    classifier.draw(figure, next(take.segment for take in takes if take.text == "s"), "s")
    figure.savefig(path, dpi=90)


def words(root: Path, seeds: int, out: Path) -> None:
    print("\nArabic words")
    runs = race.run(*prepare(*data.arabic(root)), seeds, WORD_BUDGET)
    race.report(runs, "Arabic words", out / "fuzzy-words")


def main() -> None:
    experiments = {"phones": phones, "words": words}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the corpora")
    parser.add_argument("--only", choices=experiments)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, default=Path("build/fuzzy"), help="for CSVs and plots")
    arguments = parser.parse_args()
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in [arguments.only] if arguments.only else experiments:
        try:
            experiments[name](arguments.data, arguments.seeds, arguments.out)
        except fewwords.FewwordsError as error:
            parser.error(f"{error} docs/fuzzy.md says where to get the corpora.")


if __name__ == "__main__":
    main()
