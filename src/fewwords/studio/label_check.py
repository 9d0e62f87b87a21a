"""Marks the takes that sound like another entry. Only the default engine is trusted with that."""

import threading
from collections.abc import Collection
from contextlib import suppress

from fewwords import engines
from fewwords.audio import Audio
from fewwords.errors import CorpusError
from fewwords.model import Model
from fewwords.options import DEFAULT_THRESHOLD
from fewwords.studio.own_files import read_json, write_json
from fewwords.studio.store import Store

THRESHOLD = (DEFAULT_THRESHOLD + 1) / 2
"""Above the default, so that a new entry's first take is not mistaken for a known entry."""


def sounds_like(model: Model | None, clip: Audio, entries: tuple[str, ...]) -> tuple[str, ...]:
    """What a model that has not learnt `clip` hears in it, if that is not its `entries`."""
    if model is None or model.engine != engines.DEFAULT:
        return ()
    if entries[1:] and not set(entries) <= set(model.entries):
        return ()
    result = model.recognize(clip, words=len(entries), threshold=THRESHOLD)
    heard = tuple(word.word for word in result.words)
    return () if heard == entries else heard


class Marks:
    """What each marked take sounds like, by its id. A take that is moved loses its mark."""

    def __init__(self, store: Store) -> None:
        self._path = store.own / "marks.json"
        self._lock = threading.Lock()
        self._heard: dict[str, Collection[str]] = {}
        with suppress(CorpusError):  # the next estimate makes them again
            self._heard = read_json(self._path)

    def text_of(self, take_id: str, vocabulary: Collection[str]) -> str | None:
        """None if the take has no mark, or if an entry that it sounded like is gone."""
        heard = self._heard.get(take_id, ())
        return " ".join(heard) if heard and all(entry in vocabulary for entry in heard) else None

    def update(self, heard: dict[str, tuple[str, ...]]) -> None:
        """No entries clear a take's mark."""
        with self._lock, suppress(CorpusError):  # a full disk must not fail a take that is saved
            marks = {take_id: each for take_id, each in (self._heard | heard).items() if each}
            if marks != self._heard:
                self._heard = marks
                write_json(self._path, marks)
