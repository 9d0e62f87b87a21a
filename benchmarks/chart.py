"""Error against speed, for every system: docs/images/error-against-speed.svg."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks import few_recordings, speed
from benchmarks.few_recordings import UNHEARD, Results, english_sample, error_rates
from benchmarks.outcomes import PRODUCT

PATH = Path(__file__).parents[1] / "docs/images/error-against-speed.svg"
TIMED_AS = {"local-wake": speed.AS_SHIPPED}


def run(root: Path, draws: int) -> None:
    results, times = few_recordings.measure(root, draws), speed.measure(root)
    panels = {
        "Gujarati and Lithuanian": {corpus: results[corpus] for corpus in UNHEARD},
        "English: FSDD and Speech Commands": english_sample(results),
    }
    figure = Figure((9, 3.8), layout="constrained")
    for axes, (title, pool) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        _draw(axes, pool, times)
        axes.set_title(title, fontsize=11)
    figure.axes[0].set_ylabel("Error %, mean of three conditions")
    figure.supxlabel("Milliseconds for each second of audio, on one thread", fontsize=10)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": PRODUCT}):
        figure.savefig(PATH, metadata={"Date": None, "Creator": None})


def _draw(axes: Axes, pool: Results, times: dict[str, dict[str, float]]) -> None:
    for tool in {system.split(",")[0]: None for system in next(iter(pool.values()))}:
        error = 100 * _best_error(pool, tool)
        cost = np.mean([times[corpus][TIMED_AS.get(tool, tool)] for corpus in pool])
        colour = "#c2410c" if tool == PRODUCT else "#475569"
        axes.plot(cost, error, "o", color=colour, markersize=8)
        is_crowded = tool in ("Whisper-base", "EfficientWord-Net")
        axes.annotate(
            f"{tool}, {error:.1f}%",
            (float(cost), error),
            (-7 if is_crowded else 7, -3),
            textcoords="offset points",
            ha="right" if is_crowded else "left",
            color=colour,
            fontsize=9,
        )
    axes.set(xscale="log", yscale="log", xlim=(0.5, 3000), ylim=(2.5, 70))
    axes.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
    axes.set_yticks([3, 5, 10, 20, 50], ["3", "5", "10", "20", "50"])
    axes.minorticks_off()
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _best_error(pool: Results, tool: str) -> float:
    """A peer gets its best variant in each corpus and condition."""
    best = []
    for systems in pool.values():
        variants = [each for system, each in systems.items() if system.split(",")[0] == tool]
        choices = np.argmin([error_rates(variant) for variant in variants], axis=0)
        best.append(np.stack([variants[v][:, row] for row, v in enumerate(choices)], axis=1))
    return float(error_rates(*best).mean())
