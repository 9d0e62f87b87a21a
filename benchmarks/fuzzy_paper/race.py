"""The paper's claim: artificial life learns faster than a genetic algorithm."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fewwords.engines.fuzzy import FuzzyEngine
from fewwords.engines.fuzzy.classifier import FuzzyClassifier
from fewwords.engines.fuzzy.examples import Examples

ALIFE, GA = "A-Life", "Genetic algorithm"
ACCURACY = "held_out_accuracy"
COSTS = {"segments_scored": "Segments scored", "cpu_seconds": "CPU seconds"}

Runs = Mapping[str, Sequence[FuzzyClassifier]]
"""For each trainer, one classifier a seed."""


def run(examples: Examples, held_out: Examples, seeds: int, alife_budget: int) -> Runs:
    engines = {
        ALIFE: FuzzyEngine(budget=alife_budget),
        GA: FuzzyEngine(trainer="ga"),
        "A-Life, no learning": FuzzyEngine(budget=alife_budget, learning=False),
    }
    FuzzyEngine(budget=1_000).train_on(examples, seed=0)  # so that no trainer pays for compiling
    return {
        name: [engine.train_on(examples, seed=seed, held_out=held_out) for seed in range(seeds)]
        for name, engine in engines.items()
    }


def report(runs: Runs, title: str, stem: Path) -> None:
    """Print the results, and write the curves as a CSV file and a plot."""
    for name, classifiers in runs.items():
        ends = [classifier.learning_curve[-1] for classifier in classifiers]
        accuracy = [end[ACCURACY] for end in ends]
        segments, seconds = (np.mean([end[cost] for end in ends]) for cost in COSTS)
        print(
            f"  {name}: {np.mean(accuracy):.1%} ({min(accuracy):.1%} to {max(accuracy):.1%}) "
            f"after {segments:,.0f} segments and {seconds:.1f} s"
        )
    for cost, label in COSTS.items():
        shares = [_share_to_match(*pair, cost) for pair in zip(runs[ALIFE], runs[GA], strict=True)]
        print(
            f"  {label} for A-Life to match the GA: 1/{1 / np.mean(shares):.0f} of the GA's "
            f"(worst seed 1/{1 / max(shares):.0f})"
        )
    _write_csv(runs, stem.with_suffix(".csv"))
    _plot(runs, title, stem.with_suffix(".png"))


def _share_to_match(alife: FuzzyClassifier, ga: FuzzyClassifier, cost: str) -> float:
    """A-Life's cost when it first has the GA's final accuracy, over the GA's whole cost."""
    goal = ga.learning_curve[-1]
    reached = (row[cost] for row in alife.learning_curve if row[ACCURACY] >= goal[ACCURACY])
    return next(reached, np.inf) / goal[cost]


def _write_csv(runs: Runs, path: Path) -> None:
    rows = [
        {"trainer": name, "seed": seed, **row}
        for name, classifiers in runs.items()
        for seed, classifier in enumerate(classifiers)
        for row in classifier.learning_curve
    ]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def _plot(runs: Runs, title: str, path: Path) -> None:
    figure = Figure((9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (cost, label) in zip(panels, COSTS.items(), strict=True):
        for colour, (name, classifiers) in enumerate(runs.items()):
            for seed, classifier in enumerate(classifiers):
                x, y = np.transpose([(r[cost], r[ACCURACY]) for r in classifier.learning_curve])
                axes.plot(x, y, f"C{colour}", linewidth=1, label=None if seed else name)
        axes.set(xscale="log", xlabel=label)
        axes.grid(alpha=0.3)
    panels[0].set(ylabel="Top-1 on unseen speakers", ylim=0)
    panels[0].yaxis.set_major_formatter(PercentFormatter(1, 0))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.suptitle(f"{title}, one line a seed")
    figure.savefig(path, dpi=90)
