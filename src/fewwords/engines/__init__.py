"""The built-in engines. Each is imported only when asked for, because some are slow to import."""

import dataclasses
import pkgutil
from collections.abc import Sequence
from typing import Any

from fewwords.corpus.takes import TypedEntry
from fewwords.engines.protocol import Engine, Storable, Transcriber
from fewwords.errors import OptionError
from fewwords.storage.modelfile import Stored

DEFAULT = "embedding"
_PARTS = {
    DEFAULT: ("training.engine:EmbeddingEngine", "classifier:EmbeddingClassifier.restore"),
    "wavelet": ("engine:WaveletEngine", "classifier:restore"),
    "fuzzy": ("engine:FuzzyEngine", "classifier:restore"),
}
"""Where each engine's package keeps the class that trains, and the function that loads a model."""
NAMES = tuple(_PARTS)


def create(name: str, **options: Any) -> Engine:
    """The engine called `name`. An option of None keeps the engine's default."""
    engine_type = _import(name, 0)
    given = {option: value for option, value in options.items() if value is not None}
    if unknown := given.keys() - {field.name for field in dataclasses.fields(engine_type)}:
        raise OptionError(f'The {name} engine has no option "{min(unknown)}".')
    engine: Engine = engine_type(**given)
    return engine


def restore(stored: Stored) -> Storable:
    """The classifier whose `store` method gave `stored`."""
    classifier: Storable = _import(stored.engine, 1)(stored)
    return classifier


def add_words(transcriber: Transcriber, words: Sequence[TypedEntry]) -> Transcriber:
    """A `transcriber` of the default engine, which has a language, with further entries."""
    add = pkgutil.resolve_name(f"{__name__}.{DEFAULT}.training.new_words:add_words")
    extended: Transcriber = add(transcriber, words)
    return extended


def _import(name: str, which: int) -> Any:
    if name not in NAMES:
        raise OptionError(f'There is no engine "{name}". Choose from {", ".join(NAMES)}.')
    return pkgutil.resolve_name(f"{__name__}.{name}.{_PARTS[name][which]}")
