"""The engine's tensors and settings in a model file. See docs/model-format.md."""

from dataclasses import asdict, astuple, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.acoustic.models import WordModels
from fewwords.engines.embedding.confidence.model import TERMS, ConfidenceModel
from fewwords.engines.embedding.encoder.network import Encoder
from fewwords.engines.embedding.knowledge import EntryStatistics, Lexicon, Statistics
from fewwords.engines.embedding.search.states import Indices
from fewwords.engines.embedding.text.model import TextModel
from fewwords.engines.embedding.tone.contours import MOMENTS, POINTS, Moments, Tones
from fewwords.engines.embedding.tuning import Tuning
from fewwords.errors import ModelError
from fewwords.storage.modelfile import Stored

NAME = "embedding"
MAX_VALUE = 1e6
MAX_SUM = 1e12
UNKNOWN_TAKES = 5
"""For a word model that kept no count. Assuming fewer would accept more impostors."""
FIRST_CONFIDENCE = "first_confidence.json"
"""For models of formats 1 to 3. The bundled confidence is fitted to a later encoder than theirs."""
OLD_TUNING_NAMES = {
    "silence_weight": "quiet_weight",
    "shrinkage": "doubt",
    "filler_penalty": "filler_handicap",
}


class Parts(NamedTuple):
    encoder: Encoder
    models: WordModels
    confidence: ConfidenceModel
    lexicon: Lexicon
    statistics: Statistics | None


def pack(entries: tuple[str, ...], parts: Parts) -> Stored:
    encoder, models, confidence, lexicon, statistics = parts
    settings: dict[str, Any] = {"tuning": asdict(models.tuning), "confidence": confidence.factors}
    tensors: dict[str, NDArray[Any]] = {
        "encoder": np.frombuffer(encoder.graph, np.uint8),
        "variants": models.variants.astype(np.int32),
        "lengths": models.lengths.astype(np.int32),
        "model_takes": models.takes.astype(np.int32),
        "costs": models.costs,
        "discriminants": models.discriminants,
        "peaks": models.peaks,
        "codebook": models.codebook,
    }
    if models.tones:
        tensors["tone_rivals"] = models.tones.rivals.astype(np.int32)
        tensors["tone_contours"] = models.tones.contours
    if lexicon.text_model:
        tensors["text_model"] = np.frombuffer(lexicon.text_model.data, np.uint8)
        settings["lexicon"] = {
            "language": lexicon.language,
            "spellings": {entry: list(own) for entry, own in lexicon.spellings.items()},
            "pronunciations": {entry: list(own) for entry, own in lexicon.pronunciations.items()},
        }
    if statistics:
        recorded = [statistics.recorded.get(entry) for entry in entries]
        sums = [each.sums for each in recorded if each]
        tensors["takes"] = np.array([each.takes if each else 0 for each in recorded], np.int32)
        tensors["speakers"] = np.array(
            [each.speakers if each else 0 for each in recorded], np.int32
        )
        tensors["sums"] = np.concatenate([np.empty((0, encoder.width), np.float32), *sums])
        moments = [each.contours.sums for each in recorded if each]
        tensors["contour_sums"] = np.array(moments, np.float32).reshape(-1, MOMENTS)
        tensors["scatter"] = statistics.scatter
        settings["statistics"] = {
            "frames": statistics.frames,
            "counter_vectors": statistics.counter_vectors,
        }
    return Stored(NAME, entries, settings, tensors)


def unpack(stored: Stored) -> Parts:
    """The inverse of `pack`, for a file of any format. It refuses parts that do not fit."""
    if stored.format < 3:
        stored = _from_format_2(stored)
    if stored.format < 4:
        stored = _from_format_3(stored)
    encoder, count = Encoder(stored.tensors["encoder"].tobytes()), len(stored.entries)
    variants = _counts(stored, "variants", count, least=1)
    lengths = _counts(stored, "lengths", int(variants.sum()), least=1)
    states = int(lengths.sum())
    models = WordModels(
        variants,
        lengths,
        _counts(stored, "model_takes", len(lengths), least=0),
        stored.weights("costs", count),
        stored.weights("discriminants", states, encoder.width),
        stored.weights("peaks", states).clip(1e-9),
        stored.weights("codebook", max(1, len(stored.tensors["codebook"])), encoder.width),
        Tuning(**stored.settings["tuning"]),
        _tones(stored) if "tone_rivals" in stored.tensors else None,
    )
    confidence = _confidence(stored.settings["confidence"])
    numbers = [models.costs, models.discriminants, models.codebook]
    numbers.append(np.array(astuple(models.tuning)))
    if not all((np.abs(each) < MAX_VALUE).all() for each in numbers):
        raise ModelError("its word models hold numbers that are out of range")
    lexicon = _lexicon(stored, encoder.width) if "lexicon" in stored.settings else Lexicon()
    statistics = _statistics(stored, models) if "statistics" in stored.settings else None
    if statistics and {*statistics.recorded, *lexicon.spellings} != set(stored.entries):
        raise ModelError("it has an entry with neither takes nor a spelling")
    return Parts(encoder, models, confidence, lexicon, statistics)


def _counts(stored: Stored, name: str, size: int, *, least: int) -> Indices:
    counts = stored.tensors[name].astype(np.intp, casting="safe")
    if counts.shape != (size,) or counts.min() < least or counts.max() > MAX_VALUE:
        raise ModelError(f'its tensor "{name}" does not fit its entries')
    return counts


def _tones(stored: Stored) -> Tones:
    rivals = stored.tensors["tone_rivals"].astype(np.intp, casting="safe")
    contours = stored.weights("tone_contours", len(stored.entries), POINTS)
    is_pairs = rivals.shape[1:] == (2,) and ((rivals >= 0) & (rivals < len(contours))).all()
    if not (is_pairs and (np.abs(contours) < MAX_VALUE).all()):
        raise ModelError("its tones do not fit its entries")
    return Tones(rivals, contours)


def _confidence(factors: Any) -> ConfidenceModel:
    def is_weights(own: Any) -> bool:
        return isinstance(own, dict) and all(
            term in TERMS and type(weight) in (int, float) and abs(weight) < MAX_VALUE
            for term, weight in own.items()
        )

    if not (isinstance(factors, dict) and factors and all(map(is_weights, factors.values()))):
        raise ModelError("its confidence is not weights of known features")
    return ConfidenceModel(factors)


def _lexicon(stored: Stored, width: int) -> Lexicon:
    settings = stored.settings["lexicon"]
    language = settings["language"]
    spellings, pronunciations = (_texts(settings[key]) for key in ("spellings", "pronunciations"))
    is_paired = spellings.keys() == pronunciations.keys() <= set(stored.entries)
    if not is_paired or not isinstance(language, str | None):
        raise ModelError("its lexicon does not fit its entries")
    text_model = TextModel(stored.tensors["text_model"].tobytes())
    if text_model.width != width:
        raise ModelError("its text model does not fit its encoder")
    return Lexicon(language, spellings, pronunciations, text_model)


def _texts(by_entry: Any) -> dict[str, tuple[str, ...]]:
    def is_texts(own: Any) -> bool:
        return isinstance(own, list) and {type(text) for text in own} == {str}

    if not isinstance(by_entry, dict) or not all(map(is_texts, by_entry.values())):
        raise ModelError("its lexicon is not lists of text")
    return {entry: tuple(own) for entry, own in by_entry.items()}


def _statistics(stored: Stored, models: WordModels) -> Statistics:
    takes, width = _counts(stored, "takes", len(stored.entries), least=0), models.codebook.shape[1]
    speakers = _counts(stored, "speakers", len(takes), least=0)
    numbers = np.flatnonzero(takes * speakers)
    lengths = models.lengths[models.first_models[numbers]]  # the takes' variant comes first
    sums, scatter = (
        stored.weights("sums", int(lengths.sum()), width),
        stored.weights("scatter", width, width),
    )
    moments = np.zeros((len(numbers), MOMENTS), np.float32)
    if "contour_sums" in stored.tensors:
        moments = stored.weights("contour_sums", *moments.shape)
    recorded = {
        stored.entries[n]: EntryStatistics(own, int(takes[n]), int(speakers[n]), Moments(row))
        for n, own, row in zip(numbers, np.split(sums, lengths.cumsum())[:-1], moments, strict=True)
    }
    frames, counter_vectors = (
        stored.settings["statistics"][key] for key in ("frames", "counter_vectors")
    )
    if not (
        type(frames) is type(counter_vectors) is int
        and 0 <= frames < MAX_SUM
        and 0 <= counter_vectors < len(models.codebook)
        and all((np.abs(each) < MAX_SUM).all() for each in (sums, scatter, moments))
    ):
        raise ModelError("its statistics hold numbers that are out of range")
    return Statistics(recorded, scatter, frames, counter_vectors)


def _from_format_2(stored: Stored) -> Stored:
    """Formats 1 and 2 have other names, and one word model for each entry."""
    old, old_tuning = stored.tensors, stored.settings["tuning"]
    names = {field.name: OLD_TUNING_NAMES.get(field.name, field.name) for field in fields(Tuning)}
    tuning = {new: old_tuning[name] for new, name in names.items() if name in old_tuning}
    tensors = old | {
        "variants": np.ones(len(stored.entries), np.int32),
        "typed": np.zeros(len(stored.entries), np.float32),
        "costs": old["rarity"],
        "codebook": old["general_units"],
    }
    return replace(stored, settings={"tuning": tuning}, tensors=tensors)


def _from_format_3(stored: Stored) -> Stored:
    """Its confidence weighs features that are gone, so it gets a later one for its encoder."""
    is_recorded = stored.tensors["typed"] == 0
    takes = UNKNOWN_TAKES * is_recorded
    if "takes" in stored.tensors:
        takes = stored.tensors["takes"].repeat(stored.tensors["variants"]) * is_recorded
    settings = stored.settings | {"confidence": bundle.confidence(FIRST_CONFIDENCE).factors}
    # The states' means were not kept. A discriminant's length is its peak, or a little more.
    peaks = np.linalg.norm(stored.tensors["discriminants"], axis=1)
    tensors = stored.tensors | {"model_takes": takes, "peaks": peaks}
    return replace(stored, settings=settings, tensors=tensors)
