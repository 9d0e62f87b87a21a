"""What the user has typed: the entries, how they sound, their language and a grammar."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

from fewwords.corpus.spelling import RESERVED, holds_unknown_word, normalise, split_entries
from fewwords.corpus.takes import TypedEntry
from fewwords.corpus.word_list import parse_word_list
from fewwords.engines.embedding.text.ipa import SpellingError
from fewwords.engines.embedding.text.languages import find_language
from fewwords.engines.embedding.text.phonemizer import Phonemizer
from fewwords.errors import OptionError
from fewwords.grammar import Grammar
from fewwords.options import MAX_WORDS
from fewwords.training import MAX_ENTRIES

MAX_NAME_CHARACTERS = 200

_parse = lru_cache(maxsize=2)(Grammar)


class Reading(NamedTuple):
    """An entry's pronunciations in IPA or, if its spelling cannot be read, the reason."""

    phones: Sequence[str] = ()
    fault: str | None = None


@dataclass(frozen=True)
class Vocabulary:
    """Each edit returns a new vocabulary, so that the old one can be kept for undoing it."""

    spellings: dict[str, list[str]] = field(default_factory=dict)
    """How each entry sounds, as text or /IPA/. With none, it sounds as it is written."""
    language: str | None = None
    jsgf: str = ""

    @property
    def grammar(self) -> Grammar | None:
        return _parse(self.jsgf) if self.jsgf else None

    @cached_property
    def entries(self) -> list[str]:
        """Those that were typed or recorded, in that order, then the grammar's other words."""
        others = self.grammar.typed_entries(self.spellings) if self.grammar else []
        return [*self.spellings, *(each.entry for each in others)]

    @cached_property
    def readings(self) -> dict[str, Reading]:
        phonemizer = Phonemizer(self.language)
        return {entry: self._read(entry, phonemizer) for entry in self.entries}

    def typed_entries(self) -> list[TypedEntry]:
        """The spellings that a model can learn from."""
        return [
            TypedEntry(entry, spelling, f'"{entry}"')
            for entry, reading in self.readings.items()
            if reading.phones
            for spelling in self.spellings.get(entry) or [entry]
        ]

    def split(self, text: str) -> tuple[str, ...]:
        """The entries that `text` says, one after another."""
        entries = split_entries(text, self.entries)
        if not entries or not set(entries) <= set(self.entries):
            raise OptionError("Type entries of the vocabulary, with spaces between them.")
        return entries

    def including(self, entries: Iterable[str]) -> Self:
        missing: dict[str, list[str]] = {e: [] for e in entries if e not in self.spellings}
        return replace(self, spellings=self.spellings | missing) if missing else self

    def adding(self, text: str) -> Self:
        """Add a word list, or one line of entries with commas between them."""
        if not re.search(r'[\n\r="“]', text.strip()):
            text = re.sub("[,;\t،、，]", "\n", text)
        spellings = dict(self.spellings)
        for each in parse_word_list(text, "The list"):
            known = spellings.get(checked_entry(each.entry), [])
            spellings[each.entry] = [*known, each.spelling]
        return self._edited(spellings)

    def changing(self, entry: str, name: str, spellings: Sequence[str]) -> Self:
        """Give `entry` a name and spellings. If the name is taken, `entry` merges into that one."""
        self._require(entry)
        if name != entry and name in self.entries:
            return self.without(entry)
        before = self.including([entry]).spellings
        renamed = {name if each == entry else each: own for each, own in before.items()}
        changed = self._edited(renamed | {name: list(spellings)})
        if spellings and (fault := changed.readings[name].fault):
            raise OptionError(fault)
        return changed if name == entry else changed._lacking(entry)

    def without(self, entry: str) -> Self:
        self._require(entry)
        others = {each: own for each, own in self.spellings.items() if each != entry}
        return self._edited(others)._lacking(entry)

    def in_language(self, code: str) -> Self:
        return replace(self, language=find_language(code).code if code else None)

    def with_grammar(self, jsgf: str) -> Self:
        return replace(self, jsgf=jsgf.strip())._edited(self.spellings)

    def _edited(self, spellings: dict[str, list[str]]) -> Self:
        distinct = {entry: list(dict.fromkeys(own)) for entry, own in spellings.items()}
        # An entry that sounds as it is written keeps no spelling, which would outlive a new name.
        edited = replace(self, spellings={e: [] if s == [e] else s for e, s in distinct.items()})
        if (count := len(edited.entries)) > MAX_ENTRIES:
            raise OptionError(f"There are {count:,} entries; the limit is {MAX_ENTRIES:,}.")
        return edited

    def _require(self, entry: str) -> None:
        if entry not in self.entries:
            raise OptionError(f'There is no entry "{entry}" any more.')

    def _lacking(self, entry: str) -> Self:
        if entry in self.entries:
            raise OptionError(f'The grammar needs "{entry}". Change it there first.')
        return self

    def _read(self, entry: str, phonemizer: Phonemizer) -> Reading:
        spellings = self.spellings.get(entry) or ([entry] if self.language else [])
        try:
            return Reading([phonemizer.pronounce(spelling) for spelling in spellings])
        except SpellingError as error:
            return Reading(fault=str(error))


def checked_entries(labels: Sequence[str]) -> tuple[str, ...]:
    """The label of a take."""
    if not 1 <= len(labels) <= MAX_WORDS:
        raise OptionError(f"A take has from 1 to {MAX_WORDS} entries.")
    return tuple(map(checked_entry, labels))


def checked_entry(label: str) -> str:
    if holds_unknown_word(entry := checked_name(label)):
        raise OptionError(f"{RESERVED} Give what was said.")
    return entry


def checked_name(label: str) -> str:
    """The canonical spelling of an entry or a speaker."""
    label = normalise(label)
    if not 1 <= len(label) <= MAX_NAME_CHARACTERS:
        raise OptionError(
            f'The name "{label[:30]}" has {len(label):,} characters. '
            f"Use from 1 to {MAX_NAME_CHARACTERS}."
        )
    return label
