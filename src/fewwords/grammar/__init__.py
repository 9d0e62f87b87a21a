"""Grammars: what an utterance may be, and what it stands for."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from fewwords.corpus.takes import TypedEntry
from fewwords.errors import CorpusError, GrammarError
from fewwords.grammar.automaton import compile_rules
from fewwords.grammar.jsgf import parse
from fewwords.grammar.meaning import Meaning, interpret
from fewwords.grammar.network import Network, over_entries
from fewwords.grammar.vocabulary import find_misspelling, missing_words
from fewwords.storage.files import read_text

__all__ = ["Grammar"]

MAX_CHARACTERS = 20_000_000
MAX_NEW_WORDS = 20_000
CACHED_SENTENCES = 32
"""A result's sentence is compared with each of its rivals, and then interpreted for the caller."""


class Grammar:
    """A JSGF grammar. It belongs to no model, and suits any that has or can read its words."""

    def __init__(self, jsgf: str, *, name: str = "The grammar") -> None:
        """Parse the text `jsgf`. Errors call it `name`."""
        self.jsgf = jsgf
        self.name = name
        self._networks: dict[tuple[str, ...], Network] = {}
        with self._named_errors():
            if len(jsgf) > MAX_CHARACTERS:
                raise GrammarError(f"it is longer than {MAX_CHARACTERS:,} characters.")
            self._rules = parse(jsgf)
            self._automaton = compile_rules(self._rules.public, len(jsgf))
        self._interpret = lru_cache(CACHED_SENTENCES)(partial(interpret, self._rules))

    def __reduce__(self) -> tuple[Any, ...]:
        """Rules that refer to one another are nested too deeply for pickle."""
        return partial(type(self), name=self.name), (self.jsgf,)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Grammar:
        return cls(read_text(Path(path), GrammarError), name=os.fspath(path))

    def value(self, text: str) -> str | None:
        """The joined tags for `text`. None if the grammar has no tags or does not allow `text`."""
        return meaning.value if (meaning := self.meaning(text)) else None

    def meaning(self, text: str) -> Meaning | None:
        """The value, intent and slots of `text`. None if the grammar does not allow it."""
        meaning = self._interpret(tuple(text.split()))
        return meaning._replace(slots=dict(meaning.slots)) if meaning else None  # not the cache's

    def network(self, entries: tuple[str, ...]) -> Network:
        """The grammar in terms of a model's `entries`."""
        if entries not in self._networks:
            with self._named_errors():
                network = over_entries(self._automaton, entries)
            meaning_of = (
                partial(_meaning_of, self._interpret, entries) if self._rules.kinds else None
            )
            self._networks[entries] = replace(network, meaning_of=meaning_of)
        return self._networks[entries]

    def typed_entries(self, known: Iterable[str] = ()) -> list[TypedEntry]:
        """The words that must join the `known` entries before every sentence can be said."""
        words = missing_words(self._automaton, known)
        lines = self._rules.word_lines
        return [TypedEntry(word, word, f"{self.name}, line {lines[word]}") for word in words]

    def new_words(self, entries: Sequence[str], recorded: Iterable[str]) -> list[TypedEntry]:
        """`typed_entries`, for a trained model. Its `entries` that have takes are `recorded`."""
        try:
            words = {word.entry: word for word in self.typed_entries(entries)}
        except CorpusError as error:
            raise GrammarError(str(error)) from error
        if len(words) > MAX_NEW_WORDS:
            raise GrammarError(
                f"{self.name}: it has {len(words):,} new words, and the limit is {MAX_NEW_WORDS:,}."
            )
        if words and (found := find_misspelling(self._automaton, words, recorded)):
            word, entry = found
            raise GrammarError(
                f'{words[word].name}: the model has no entry "{word}". The nearest is "{entry}", '
                "which has takes. Correct it or, if it is another word, train the model with it."
            )
        return list(words.values())

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except GrammarError as error:
            raise GrammarError(f"{self.name}: {error}") from error
        except RecursionError as error:
            raise GrammarError(
                f"{self.name}: its rules or brackets are nested too deeply."
            ) from error


def _meaning_of(
    of_words: Callable[[tuple[str, ...]], Meaning | None],
    entries: Sequence[str],
    sentence: Sequence[int],
) -> Meaning | None:
    """Not a method, because a network that held its grammar would keep it from being freed."""
    return of_words(tuple(word for entry in sentence for word in entries[entry].split()))
