"""Recognition time beside the peers' on one thread, and the cost of small commands."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from lwake.features import dtw_cosine_normalized_distance
from threadpoolctl import threadpool_limits

import fewwords
from benchmarks import commands, corpora
from benchmarks.outcomes import LEARNERS, PRETRAINED, PRODUCT
from benchmarks.peers.local_wake import Templates, embed
from benchmarks.peers.sphinx import Sphinx
from benchmarks.tables import show
from fewwords import Audio, engines

CLIPS = 200
REPEATS = 5
MAX_PASS_SECONDS = 0.7
"""A slow system's pass ends early, and the next begins at other clips."""
COMMAND_RUNS = 7
AS_SHIPPED = "local-wake, as shipped"

Recogniser = Callable[[Audio], object]


def run(root: Path, draws: int) -> None:
    columns = measure(root)
    show(
        "Milliseconds for each second of audio, and how many times faster fewwords is",
        ["System", *columns],
        (
            [
                system,
                *(f"{c[system]:.2f} ({c[system] / c[PRODUCT]:.1f}×)" for c in columns.values()),
            ]
            for system in columns["FSDD"]
        ),
    )
    with tempfile.TemporaryDirectory() as folder:
        show("Small commands", ["Command", "Cost"], _command_rows(root, Path(folder)))


@cache
def measure(root: Path) -> dict[str, dict[str, float]]:
    """Milliseconds for each second of audio, by corpus and then by system."""
    with threadpool_limits(1):
        return {name: _time_systems(root, name) for name in corpora.ISOLATED}


def _time_systems(root: Path, name: str) -> dict[str, float]:
    samples = corpora.load_isolated(root, name)
    train, test = corpora.draw_speakers(samples, 5, seed=0)
    takes = [samples[index].as_take() for index in train]
    clips = [samples[index].audio for index in np.random.default_rng(0).choice(test, CLIPS)]
    references = [embed(take.segment.audio).T for take in takes]

    def as_shipped(clip: Audio) -> object:
        return [dtw_cosine_normalized_distance(embed(clip).T, each) for each in references]

    systems: dict[str, Recogniser] = {
        PRODUCT: fewwords.train(takes).recognize,
        AS_SHIPPED: as_shipped,
        "local-wake, compiled DTW": Templates(takes, tuned=False).distances,
        "PocketSphinx": Sphinx(corpora.DIGITS).recognize,
        "Whisper-base": PRETRAINED["Whisper-base"](corpora.DIGITS).recognize,
    }
    for peer in ("MFCC HMM", "EfficientWord-Net"):
        systems[peer] = fewwords.train(takes, engine=LEARNERS[peer]).recognize
    # Taking turns keeps a slow spell of the machine from falling on one system.
    orders = (clips[start:] + clips[:start] for start in range(0, CLIPS, CLIPS // REPEATS))
    rounds = [[_time_clips(system, order) for system in systems.values()] for order in orders]
    return dict(zip(systems, np.median(rounds, axis=0), strict=True))


def _time_clips(recognise: Recogniser, clips: Sequence[Audio]) -> float:
    started, heard = time.perf_counter(), 0.0
    for clip in clips:
        recognise(Audio(clip.samples, clip.rate))  # a new object, which is in no peer's cache
        heard += clip.seconds
        if (spent := time.perf_counter() - started) > MAX_PASS_SECONDS:
            break
    return 1000 * spent / heard


def _command_rows(root: Path, folder: Path) -> Iterator[list[object]]:
    samples = corpora.load_isolated(root, "Speech Commands")
    train, test = corpora.draw_speakers(samples, 5, seed=0)
    for sample in (samples[index] for index in train):
        commands.write_wav(folder / f"takes/{sample.label}/{sample.speaker}/1.wav", [sample.audio])
    commands.write_wav(folder / "one.wav", [samples[test[0]].audio])
    imports = commands.cost(["-c", "import numpy, av, onnxruntime"], folder, runs=COMMAND_RUNS)
    yield ["Import NumPy, PyAV and ONNX Runtime", imports]
    for engine in engines.NAMES:
        for title, line, runs in (
            ("`train`, 50 takes", f"train takes --engine {engine} -o m.fw", 3),
            ("`evaluate`, 50 takes", f"evaluate takes --engine {engine}", 1),
            ("`recognize`, one second", "recognize m.fw one.wav", COMMAND_RUNS),
        ):
            yield [f"{title}, {engine}", commands.fewwords(line, folder, runs=runs)]
        if engine == engines.DEFAULT:
            line = "listen m.fw --stdin --rate 16000 < one.wav"
            yield [f"`listen`, one second, {engine}", commands.fewwords(line, folder, runs=3)]
