"""The text model: a small network that predicts the states of speech from its phones.

It is a stack of residual convolutions over phones, which `recipes/text` trains. Its vectors are
in the space of `acoustic.observations.to_vectors`, so it belongs with one encoder.
"""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.embedding.text.inputs import Phrase, Tagger
from fewwords.errors import ModelError

BUNDLED = files("fewwords.engines.embedding") / "bundled" / "text_model.safetensors"
STATES_PER_PHONE = 2
BATCH_PHONES = 1_024
"""More would take more memory and no less time."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """The states of one pronunciation, STATES_PER_PHONE for each of its phones."""

    pronunciation: str
    means: Floats
    """(states, width): the expected vector, which is shorter where speakers differ more."""
    durations: Floats
    """(states,): the expected number of frames."""

    @property
    def frames(self) -> float:
        return float(self.durations.sum())

    def resampled(self, states: int) -> Floats:
        """The means of `states` states that last equally long: shape (states, width)."""
        edges = np.concatenate([[0], self.durations.cumsum()]) * (states / self.frames)
        starts = np.arange(states)[:, None]
        overlaps = np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts)
        return np.asarray(overlaps.clip(0).astype(np.float32) @ self.means)


def average(predictions: Sequence[Prediction]) -> Prediction:
    """The mean of predictions whose pronunciations have the same number of phones."""
    durations = np.array([each.durations for each in predictions])
    sums = np.einsum("ps,psw->sw", durations, np.array([each.means for each in predictions]))
    means = sums / durations.sum(axis=0)[:, None]
    return Prediction(predictions[0].pronunciation, means, durations.mean(axis=0))


class TextModel:
    """Built from the bytes of its file, which `data` keeps so that a model can carry a copy."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        try:
            self._weights = _dequantised(safetensors.numpy.load(data))
            header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
            tags = json.loads(header["__metadata__"]["tags"])
            self._tagger = Tagger(tags)
            self._blocks = sum(name.endswith("expand.weight") for name in self._weights)
            (trial,) = self.predict([Phrase("a", True, True, True)], None)
            self.width: int = trial.means.shape[1]
            if len(tags) != len(self._weights["tags.weight"]):
                raise ValueError("its tags do not match its weights")
        except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"its text model does not run: {error}") from error

    @classmethod
    def bundled(cls) -> TextModel:
        return cls(BUNDLED.read_bytes())

    def predict(self, phrases: Sequence[Phrase], language: str | None) -> list[Prediction]:
        """The states of each phrase, which must have a phone.

        Args:
            language: A `Language.code`. One that training lacked is the same as none.
        """
        rows = [self._tagger.rows(phrase, language) for phrase in phrases]
        sizes = np.array([len(each) for each in rows], np.intp)
        batch_of = sizes.cumsum() // BATCH_PHONES
        predictions = []
        for number in np.unique(batch_of):
            batch = np.flatnonzero(batch_of == number).tolist()
            ends = sizes[batch].cumsum()
            means, durations = self._run(np.concatenate([rows[i] for i in batch]), ends[:-1])
            spans = itertools.starmap(slice, itertools.pairwise([0, *STATES_PER_PHONE * ends]))
            predictions += [
                Prediction(phrases[index].pronunciation, means[span], durations[span])
                for index, span in zip(batch, spans, strict=True)
            ]
        return predictions

    def _run(self, rows: NDArray[np.int16], starts: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """The states of phrases that lie end to end. All but the first begin at `starts`."""
        phones = self._weights["tags.weight"][rows].sum(axis=1)
        for block in range(self._blocks):
            normed = _layer_norm(phones)
            before, after = np.roll(normed, 1, axis=0), np.roll(normed, -1, axis=0)
            before[[0, *starts]] = 0  # a phrase must not see the next one in the batch
            after[[*starts - 1, -1]] = 0
            hidden = self._linear(f"blocks.{block}.expand", np.hstack([before, normed, after]))
            phones += self._linear(f"blocks.{block}.contract", np.maximum(hidden, 0))
        normed = _layer_norm(phones)
        means = self._linear("means", normed).reshape(STATES_PER_PHONE * len(rows), -1)
        return means, np.exp(self._linear("log_durations", normed)).reshape(len(means))

    def _linear(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._weights[f"{name}.weight"].T + self._weights.get(f"{name}.bias", 0)


def _dequantised(arrays: dict[str, NDArray[np.generic]]) -> dict[str, Floats]:
    """Each `x.weight` is stored as int8, and `x.scale` has the scale of each of its rows."""
    weights = {name: array.astype(np.float32) for name, array in arrays.items()}
    for name in arrays:
        if name.endswith(".weight"):
            weights[name] *= weights.pop(name.replace(".weight", ".scale"))
    return weights


def _layer_norm(vectors: Floats) -> Floats:
    centred = vectors - vectors.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5))
