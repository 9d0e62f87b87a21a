"""The built-in engines. Each is a package with an `ENGINE` class and a `restore` function.

They are imported only when asked for, so that the default one never pays for the others' libraries.
"""

from __future__ import annotations

import dataclasses
from importlib import import_module
from types import ModuleType
from typing import Any

from fewwords.engines.protocol import Classifier, Engine, Storable
from fewwords.errors import OptionError
from fewwords.modelfile import Stored

__all__ = ["DEFAULT", "NAMES", "Classifier", "Engine", "Storable", "create", "restore"]

DEFAULT = "embedding"
NAMES = (DEFAULT, "wavelet", "fuzzy")


def create(name: str, **options: Any) -> Engine:
    """The engine called `name`. An option of None keeps the engine's default."""
    engine_type = _package(name).ENGINE
    given = {option: value for option, value in options.items() if value is not None}
    if unknown := given.keys() - {field.name for field in dataclasses.fields(engine_type)}:
        raise OptionError(f'The {name} engine has no option "{min(unknown)}".')
    engine: Engine = engine_type(**given)
    return engine


def restore(stored: Stored) -> Storable:
    """The classifier whose `store` method gave `stored`."""
    classifier: Storable = _package(stored.engine).restore(stored)
    return classifier


def _package(name: str) -> ModuleType:
    if name not in NAMES:
        raise OptionError(f'There is no engine "{name}". Choose from {", ".join(NAMES)}.')
    return import_module(f"{__name__}.{name}")
