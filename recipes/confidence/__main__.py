"""Fit the confidence and write it into the package: `python -m recipes.confidence --data DIR`."""

import argparse
import json
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fewwords import FewwordsWarning
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.confidence.model import ConfidenceModel
from recipes.confidence import sources, trials
from recipes.confidence.fitting import fit

BINS = 5


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.confidence", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"), help="holds the sources")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path(str(bundle.FOLDER / "confidence.json")))
    args = parser.parse_args()
    warnings.simplefilter("ignore", FewwordsWarning)
    speech = sources.load(args.data, np.random.default_rng(args.seed))
    collected = trials.collect(speech, args.seed)
    model = fit(collected)
    args.output.write_text(json.dumps(model.factors, indent=2) + "\n")
    show_reliability(model, collected)


def show_reliability(model: ConfidenceModel, collected: Sequence[trials.Trial]) -> None:
    confidences = np.array(model.probabilities([trial.features for trial in collected]))
    is_right = np.array([trial.is_right for trial in collected])
    bins = (BINS * confidences).astype(int).clip(max=BINS - 1)
    for number in range(BINS):
        verdicts = is_right[bins == number]
        print(f"From {number / BINS}: {verdicts.mean():.1%} of {len(verdicts):,} are right")


if __name__ == "__main__":
    main()
