"""What a request may bring in place of a named grammar: JSGF, a list, or Vosk's phrase list."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from fewwords.corpus.spelling import quote_some, split_entries
from fewwords.corpus.word_list import parse_word_list
from fewwords.errors import FewwordsError, GrammarError, OptionError
from fewwords.grammar import Grammar
from fewwords.model import Model
from fewwords.results import UNKNOWN

MAX_CHARACTERS = 1_000_000
MAX_NEW_LETTERS = 12_000
"""In all of a request's new words. That is about 1,500 names."""
MAX_LETTER_SECONDS = 100_000
"""A live search holds about 2 kB a second for each new letter, so this is 200 MB."""


class Brought(NamedTuple):
    field: str
    text: str


def find_brought(choices: Mapping[str, object], names: Container[str]) -> Brought | None:
    """What a request's `choices` bring, if anything. The server's own grammars have `names`."""
    # As in Vosk, an empty phrase list is none. An empty list is an error, not a free search.
    given = [name for name in ("grammar", "list", "words") if choices.get(name) is not None]
    given += ["phrase_list"] if choices.get("phrase_list") else []
    if len(given) > 1:
        raise OptionError(f"Give {given[0]} or {given[1]}, not both.")
    match given, choices.get(given[0]) if given else None:
        case ["grammar"], str(text) if "=" in text and text not in names:  # every rule has an =
            return _checked("grammar", text)
        case ["list"], str(text):
            return _checked("list", text)
        case ["list" | "phrase_list" as field], lines:
            if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
                raise OptionError(f"{field} is not a list of strings.")
            return _checked(field, "\n".join(lines))
    return None


def _checked(field: str, text: str) -> Brought:
    if len(text) > MAX_CHARACTERS:
        raise OptionError(f"A request's {field} may have {MAX_CHARACTERS:,} characters.")
    return Brought(field, text)


def compile_brought(model: Model, brought: Brought) -> tuple[Grammar | None, list[str]]:
    """A grammar that is ready for `model`, and warnings. With None, nothing may be said."""
    match brought.field:
        case "grammar":
            return _ready(model, Grammar(brought.text)), []
        case "list":
            return _ready(model, _one_line_of(brought.text)), []
    return _from_phrase_list(model, brought.text.splitlines())


def longest_utterance(model: Model, grammar: Grammar) -> float:
    """In seconds, for a call that has brought `grammar`."""
    new_words = model.transcriber_for(grammar).entries[len(model.entries) :]
    return MAX_LETTER_SECONDS / max(1, sum(map(len, new_words)))


def _ready(model: Model, grammar: Grammar) -> Grammar:
    new_words = grammar.typed_entries(model.entries) if model.language else []
    if (letters := sum(len(word.entry) for word in new_words)) > MAX_NEW_LETTERS:
        raise GrammarError(
            f"{grammar.name} has {len(new_words):,} new words, of {letters:,} letters. A request "
            f"may bring {MAX_NEW_LETTERS:,} letters. Serve it with --grammars."
        )
    grammar.network(model.transcriber_for(grammar).entries)
    return grammar


def _one_line_of(word_list: str) -> Grammar:
    """Each line's entry is its value, so that `4071 = four oh seven one` gives the number."""
    options = []
    for typed in parse_word_list(word_list, "The list"):
        if typed.spelling.startswith("/"):
            raise GrammarError(f"{typed.name}: a request cannot bring IPA. Spell how it sounds.")
        options.append(f"{_quoted(typed.spelling)} {{{_quoted(typed.entry)}}}")
    return Grammar("public <list> = " + " |\n".join(options) + ";", name="The list")


def _from_phrase_list(model: Model, phrases: Iterable[str]) -> tuple[Grammar | None, list[str]]:
    """As in Vosk, any sequence of the entries mentioned, less those that cannot be used."""
    # With the unknown word, a client asks Vosk to reject other speech, which fewwords does anyway.
    said = {entry for each in phrases for entry in split_entries(each, model.entries)} - {UNKNOWN}
    try:
        return _any_sequence_of(model, said), []
    except FewwordsError as error:
        known = said.intersection(model.entries)
        return _any_sequence_of(model, known), [f"Skipped {quote_some(said - known)}. {error}"]


def _any_sequence_of(model: Model, entries: set[str]) -> Grammar | None:
    jsgf = f"public <phrases> = ({' | '.join(map(_quoted, sorted(entries)))})+;"
    return _ready(model, Grammar(jsgf, name="The phrase list")) if entries else None


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\}]', r"\\\g<0>", text) + '"'
