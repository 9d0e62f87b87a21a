"""A trained fuzzy recogniser, and its form in a model file."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fewwords.audio import Floats
from fewwords.corpus.takes import Segment
from fewwords.engines.fuzzy import rules
from fewwords.engines.fuzzy.bands import FRAMES_A_SECOND, Features, MelBands
from fewwords.engines.fuzzy.genome import CRISPNESS, LENGTH_TERMS, LEVEL_TERMS, Genome
from fewwords.engines.fuzzy.matching import SHARPNESS, Matcher, MaxMin, posteriors
from fewwords.engines.fuzzy.noise import NoiseSuppressor
from fewwords.engines.fuzzy.quantisation import STEPS, Quantiser
from fewwords.engines.fuzzy.word import WordFinder
from fewwords.errors import ModelError
from fewwords.storage.modelfile import Stored

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NAME = "fuzzy"
_QUANTISER_KEY = "sketcher"
"""What model files call the quantiser's settings."""
_CONSTANTS = {"frames_a_second": FRAMES_A_SECOND, "steps": STEPS, "crispness": CRISPNESS}
"""Saved in the model, so that a release with other values refuses it and does not misread it."""
_MAX_SETTING = 100_000


@dataclass(frozen=True, eq=False, kw_only=True)
class FuzzyClassifier:
    entries: tuple[str, ...]
    features: Features
    quantiser: Quantiser
    matcher: Matcher
    genome: Genome
    sharpness: float = SHARPNESS
    trainer: str
    segments_scored: int
    learning_curve: Sequence[Mapping[str, float]] = ()
    """Not stored: its times would make two runs' files differ."""

    def classify(self, segments: Sequence[Segment]) -> Floats:
        if not segments:
            return np.zeros((0, len(self.entries)), np.float32)
        matches = self.matcher(self.genome, self.quantiser(segments, self.features))
        return posteriors(matches, self.genome, self.sharpness)

    def describe(self) -> list[str]:
        bands = f"{self.genome.levels.shape[1]} bands"
        if isinstance(self.features, MelBands):
            bands += f" from {self.features.low_hertz:g} to {self.features.high_hertz:g} Hz"
        return [
            f"Trainer: {self.trainer}; {self.segments_scored:,} segments scored",
            f"Definitions: {self.quantiser.parts} parts, {bands}",
            *(f"{entry}: {rules.rule(self.genome, n)}" for n, entry in enumerate(self.entries)),
        ]

    def draw(self, figure: Figure, segment: Segment, entry: str) -> None:
        from fewwords.engines.fuzzy import drawing  # needs the plot extra

        quantised = self.quantiser([segment], self.features)
        number = self.entries.index(entry)
        title = f'Believed {self.classify([segment])[0, number]:.0%}: "{entry}"'
        drawing.draw(figure, quantised, self.genome, number, title)

    def store(self) -> Stored:
        # A subclass would be loaded as its parent, and give other results.
        if type(self.features) is not MelBands or type(self.matcher) is not MaxMin:
            raise ModelError(
                "A model file holds no code, so a fuzzy model with your own features or matcher "
                "cannot be saved."
            )
        settings = {
            "constants": _CONSTANTS,
            "features": asdict(self.features),
            _QUANTISER_KEY: {k: v for k, v in asdict(self.quantiser).items() if v is not None},
            "matcher": asdict(self.matcher),
            "sharpness": self.sharpness,
            "segments_scored": self.segments_scored,
            "trainer": self.trainer,
        }
        return Stored(NAME, self.entries, settings, self.genome.genes)


def restore(stored: Stored) -> FuzzyClassifier:
    """The inverse of `store`. Compiled code checks no bounds, so everything is checked here."""
    settings = stored.settings
    if settings["constants"] != _CONSTANTS:
        raise ModelError("it was made for other frames or terms than this release has.")
    _check_numbers(
        {name: settings[name] for name in ("features", _QUANTISER_KEY, "matcher", "sharpness")}
    )
    features = MelBands(**settings["features"])
    # Models from before release 0.4.0 add no silence and suppress no noise.
    word_finder = WordFinder(**{"silence_seconds": 0} | settings[_QUANTISER_KEY]["word_finder"])
    noise = settings[_QUANTISER_KEY].get("noise_suppressor")
    stages = {"word_finder": word_finder, "noise_suppressor": noise and NoiseSuppressor(**noise)}
    quantiser = Quantiser(**settings[_QUANTISER_KEY] | stages)
    entries = len(stored.entries)
    genome = Genome(
        stored.weights("levels", quantiser.parts + 2, features.bands, len(LEVEL_TERMS), entries),
        stored.weights("lengths", len(LENGTH_TERMS), entries),
        stored.weights("level_centres", len(LEVEL_TERMS)),
        stored.weights("length_centres", len(LENGTH_TERMS)),
        stored.weights("learning_rate", 1),
    )
    return FuzzyClassifier(
        entries=stored.entries,
        features=features,
        quantiser=quantiser,
        matcher=MaxMin(**settings["matcher"]),
        genome=genome,
        sharpness=settings["sharpness"],
        trainer=str(settings["trainer"]),
        segments_scored=int(settings["segments_scored"]),
    )


def _check_numbers(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        if isinstance(value, dict) and value:
            _check_numbers(value)
        elif not 0 <= value <= _MAX_SETTING:
            raise ModelError(f'its setting "{name}" is out of range.')
