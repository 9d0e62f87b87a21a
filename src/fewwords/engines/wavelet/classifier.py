"""A trained wavelet engine, and its form in a model file."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from fewwords.audio import Floats
from fewwords.corpus.takes import Segment
from fewwords.engines.wavelet import waveform
from fewwords.engines.wavelet.features import BUILT_IN, Features
from fewwords.engines.wavelet.matching import PROBABILITY_FLOOR, Matcher, Perceptron, match_takes
from fewwords.engines.wavelet.packets import PacketTree
from fewwords.errors import ModelError
from fewwords.storage.modelfile import Stored

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Results depend on these too, so a file made with other values is refused, not misread.
_CONSTANTS = {"rate": waveform.RATE, "veto_limit": PROBABILITY_FLOOR}
_VALIDATED = {"epoch", "validation_loss", "validation_accuracy"}


@dataclass(frozen=True, eq=False)
class WaveletClassifier:
    entries: tuple[str, ...]
    tree: PacketTree
    features: Features
    matcher: Matcher
    speeds: tuple[float, ...] = (0.95, 1.0, 1.05)
    """A take is scored at each playback speed, because the tree is sensitive to small shifts."""

    @property
    def learning_curve(self) -> Sequence[Mapping[str, float]]:
        return getattr(self.matcher, "learning_curve", ())

    def classify(self, segments: Sequence[Segment]) -> Floats:
        probabilities = np.empty((len(segments), len(self.entries)), np.float32)
        for index, segment in enumerate(segments):
            samples = waveform.prepare(segment)
            rows = [self.features(waveform.at_speed(samples, x), self.tree) for x in self.speeds]
            probabilities[index] = match_takes(self.matcher, np.concatenate(rows)[None])[0]
        return probabilities

    def draw(self, figure: Figure, segment: Segment, entry: str) -> None:
        from fewwords.engines.wavelet import drawing  # needs the plot extra

        drawing.draw_decomposition(figure, segment, self.tree)
        probability = self.classify([segment])[0, self.entries.index(entry)]
        figure.suptitle(f"Belief of {probability:.0%} in {entry}", parse_math=False)

    def describe(self) -> list[str]:
        lines = [
            f"Packet tree: {self.tree.wavelet} to level {self.tree.depth}, at {waveform.RATE} Hz",
            f"Features: {self._features_name() or 'custom'}",
        ]
        if isinstance(self.matcher, Perceptron):
            sizes = [len(weights) for weights in self.matcher.weights] + [len(self.entries)]
            lines.append(f"Network: {' → '.join(map(str, sizes))}")
        if validated := [row for row in self.learning_curve if row.keys() >= _VALIDATED]:
            best = min(validated, key=lambda row: row["validation_loss"])
            lines.append(
                f"Kept epoch {best['epoch']:g} of {len(validated)}, "
                f"with {best['validation_accuracy']:.1%} of the validation takes right"
            )
        return lines

    def store(self) -> Stored:
        name = self._features_name()
        if name is None or not isinstance(self.matcher, Perceptron):
            raise ModelError(
                "A model file holds no code, so a wavelet model with your own features or matcher "
                "cannot be saved."
            )
        settings = _CONSTANTS | {
            "tree": asdict(self.tree),
            "features": {"name": name, "options": vars(self.features)},
            "speeds": self.speeds,
            "learning_curve": self.learning_curve,
        }
        tensors = {f"weights.{n}": weights for n, weights in enumerate(self.matcher.weights)}
        tensors |= {f"biases.{n}": biases for n, biases in enumerate(self.matcher.biases)}
        return Stored("wavelet", self.entries, settings, tensors)

    def _features_name(self) -> str | None:
        return next((name for name, kind in BUILT_IN.items() if type(self.features) is kind), None)


def restore(stored: Stored) -> WaveletClassifier:
    """The inverse of `WaveletClassifier.store`."""
    settings = stored.settings
    if any(settings[name] != value for name, value in _CONSTANTS.items()):
        raise ModelError("its front end is not one that this release has.")
    speeds = tuple(settings["speeds"])
    if not 1 <= len(speeds) <= 16 or not all(0.5 <= speed <= 2 for speed in speeds):
        raise ModelError("its speeds are out of range.")
    tree = PacketTree(**settings["tree"])
    features = BUILT_IN[settings["features"]["name"]](**settings["features"]["options"])
    inputs = features(np.zeros(waveform.MIN_SAMPLES, np.float32), tree).shape[1]
    hidden = [stored.tensors[f"biases.{n}"].size for n in range(len(stored.tensors) // 2 - 1)]
    shapes = list(enumerate(itertools.pairwise([inputs, *hidden, len(stored.entries)])))
    perceptron = Perceptron(
        [stored.weights(f"weights.{n}", *shape) for n, shape in shapes],
        [stored.weights(f"biases.{n}", outputs) for n, (_, outputs) in shapes],
        [{key: float(row[key]) for key in row} for row in settings["learning_curve"]],
    )
    return WaveletClassifier(stored.entries, tree, features, perceptron, speeds)
