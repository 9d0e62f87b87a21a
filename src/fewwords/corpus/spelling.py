"""The spelling of entries: text that looks the same is the same entry."""

import difflib
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence

from fewwords.errors import FewwordsWarning
from fewwords.results import UNKNOWN

RESERVED = f'"{UNKNOWN}" stands for refused speech, so it cannot be an entry or a part of one.'
MAX_LISTED = 10

# A Malayalam chillu is one code point, or a consonant, a virama and a zero-width joiner. No
# Unicode normal form joins the two.
_CHILLUS = dict(zip("ണനരലളകമയഴ", "ൺൻർൽൾൿൔൕൖ", strict=True))
_SPELT_OUT_CHILLU = re.compile(f"([{''.join(_CHILLUS)}])\u0d4d\u200d")
# Colour codes, control characters, direction marks and zero-width spaces come with pasted text.
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]"
)


def normalise(label: str) -> str:
    """The canonical spelling of `label`: composed, with single spaces between its words."""
    composed = unicodedata.normalize("NFC", _INVISIBLE.sub("", label))
    return " ".join(_SPELT_OUT_CHILLU.sub(lambda match: _CHILLUS[match[1]], composed).split())


def holds_unknown_word(label: str) -> bool:
    return UNKNOWN in label.split()


def split_entries(text: str, entries: Sequence[str]) -> tuple[str, ...]:
    """Split `text` at white space, but keep together the longest phrases that are in `entries`."""
    words = normalise(text).split()
    phrases = {entry for entry in entries if " " in entry}
    longest = max((len(phrase.split()) for phrase in phrases), default=1)
    found = []
    while words:
        size = next((n for n in range(longest, 1, -1) if " ".join(words[:n]) in phrases), 1)
        found.append(" ".join(words[:size]))
        words = words[size:]
    return tuple(found)


def warn_of_case_clashes(entries: Iterable[str], others: Iterable[str] = ()) -> None:
    """Name each of `entries` that differs only in case from another, or from one of `others`."""
    firsts = {other.casefold(): other for other in others}
    for entry in dict.fromkeys(entries):
        if (first := firsts.setdefault(entry.casefold(), entry)) != entry:
            message = f'"{first}" and "{entry}" are two entries. If they are one, spell them alike.'
            warnings.warn(message, FewwordsWarning, stacklevel=5)


def list_some(items: Sequence[str]) -> str:
    """The first few `items`, for a message that must stay short when there are thousands."""
    rest = len(items) - MAX_LISTED
    return ", ".join(items[:MAX_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def quote_some(labels: Iterable[str]) -> str:
    """The first few distinct labels, in order and in quotes."""
    return list_some([f'"{label}"' for label in sorted(set(labels))])


def describe_unknown(word: str, entries: Sequence[str]) -> str:
    """An error message for a word outside the vocabulary, which suggests the nearest entry."""
    (nearest,) = difflib.get_close_matches(word, entries, n=1, cutoff=0)
    return f'the model has no entry "{word}". The nearest is "{nearest}".'
