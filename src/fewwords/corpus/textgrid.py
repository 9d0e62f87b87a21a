"""Praat's TextGrid files, in the long and the short text form."""

import re
from collections.abc import Iterator
from pathlib import Path

from fewwords.corpus.label_files import Interval
from fewwords.corpus.spelling import normalise
from fewwords.errors import CorpusError, file_errors
from fewwords.storage.files import read_text

WORD_TIERS = ("words", "word")
_BINARY = b"ooBinaryFile"
# Like Praat, read only strings and free-standing numbers. The two forms have the same tokens.
_TOKEN = re.compile(r'"((?:[^"]|"")*)"|!.*|(?<![^\s=])([-+]?\.?\d[\d.eE+-]*)(?!\S)')


def read(path: Path) -> list[Interval]:
    """The labelled intervals of the only tier that has any, or else of the one called "words"."""
    with file_errors(CorpusError, path, "read"), path.open("rb") as file:
        if file.read(len(_BINARY)) == _BINARY:
            raise CorpusError(f'{path} is a binary TextGrid. In Praat, use "Save as text file".')
    try:
        tiers = [tier for tier in _parse_tiers(read_text(path, CorpusError)) if tier[1]]
    except ValueError as error:
        raise CorpusError(f"{path} is not a valid TextGrid: {error}.") from error
    chosen = tiers if len(tiers) < 2 else [t for t in tiers if t[0].casefold() in WORD_TIERS]
    if tiers and len(chosen) != 1:
        names = ", ".join(f'"{name}"' for name, _ in tiers)
        raise CorpusError(
            f'{path} has several labelled tiers: {names}. Call the one to learn, alone, "words".'
        )
    return chosen[0][1] if chosen else []


def _parse_tiers(text: str) -> Iterator[tuple[str, list[Interval]]]:
    """Each tier's name and labelled intervals. A tier of points has none."""
    tokens = (match for match in _TOKEN.finditer(text) if match.lastindex)

    def string() -> str:
        return normalise(_next(tokens, 1, "text in quotes").replace('""', '"'))

    def number() -> float:
        return float(_next(tokens, 2, "a number"))

    if not string().startswith("ooTextFile") or string() != "TextGrid":
        raise ValueError('it lacks the header. In Praat, use "Save as text file"')
    number(), number()  # the start and end of the grid
    for _ in range(_count(number()) if "<exists>" in text else 0):
        kind, name, _start, _end, size = string(), string(), number(), number(), _count(number())
        intervals = []
        for _ in range(size):
            times = [number(), number()] if kind == "IntervalTier" else [number()]
            if (label := string()) and kind == "IntervalTier":
                intervals.append(Interval(times[0], times[1], label))
        yield name, intervals


def _next(tokens: Iterator[re.Match[str]], group: int, expected: str) -> str:
    if (token := next(tokens, None)) is None:
        raise ValueError("it ends too soon")
    if token.lastindex != group:
        line = token.string.count("\n", 0, token.start()) + 1
        raise ValueError(f"line {line} should have {expected}")
    return token[group]


def _count(number: float) -> int:
    if not number.is_integer() or number < 0:
        raise ValueError(f"{number:g} is not a number of tiers or intervals")
    return int(number)
