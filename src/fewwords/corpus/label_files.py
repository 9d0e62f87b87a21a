"""Label files with one interval a line: TIMIT's .phn and Audacity's .txt."""

import csv
import itertools
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from fewwords.audio import Source
from fewwords.corpus.columns import find_columns
from fewwords.corpus.spelling import normalise
from fewwords.errors import AudioError, CorpusError
from fewwords.storage.files import read_text

TIMIT_RATE = 16_000
MAX_HEAD_CHARACTERS = 2_000
_EXPECTED = "it should have a start and an end in seconds, and then a label"
_PHN_LINE = re.compile(r"\s*(\d+)\s+(\d+)\s+(\S+)\s*")
# Audacity writes the decimal mark of the user's locale, and a spreadsheet may change the tabs.
_TIME = re.compile(r"\d+([.,]\d+)?([eE][-+]?\d+)?")
_DELIMITERS = "\t;,|"
_SHOWS_TIMES = re.compile(
    r"""^[\s"]* \d[\d.,:]* [" ]* [\t;|] [" ]* \d                 # 1;2
      | ^[\s"]* \d[\d.:]* [" ]* , [" ]* \d[\d.:]* [" ]* ,        # 1,2.5,
      | ^\s* ( \d+ \ + \d+[.,]\d+ | \d+[.,]\d+ \ + \d+ ) \s      # 1 2.5
      | (^|[\t;,|]) [" ]* \d+[.,]\d+ [\t;,|" ]+ \d+[.,]\d+       # 1.5 2.5, in any column
    """,
    re.VERBOSE,
)
"""Whole numbers parted by spaces do not count: a TIMIT transcript starts with those."""

# The usual folding of TIMIT's 61 phones to 39 classes (Lee and Hon, 1989).
_GLOTTAL_STOP = "q"
_MEMBERS = {
    "aa": "ao",
    "ah": "ax ax-h",
    "er": "axr",
    "hh": "hv",
    "ih": "ix",
    "l": "el",
    "m": "em",
    "n": "en nx",
    "ng": "eng",
    "sh": "zh",
    "sil": "bcl dcl gcl kcl pcl tcl epi pau h#",
    "uw": "ux",
}
_CLASSES = {phone: name for name, phones in _MEMBERS.items() for phone in phones.split()}


@dataclass(frozen=True)
class Interval:
    """A labelled part of a recording, in seconds. A faulty one raises ValueError."""

    start: float
    end: float
    label: str

    def __post_init__(self) -> None:
        if not self.label:
            raise ValueError("it has no label")
        if not 0 <= self.start < self.end < math.inf:
            raise ValueError(
                f'"{self.label}" runs from {self.start:g} to {self.end:g} s. '
                "Mark a stretch of the recording, with its end after its start"
            )


def read_phn(path: Path, recording: Path) -> list[Interval]:
    """The times in a .phn file count the samples of `recording`."""
    try:
        rate = next(Source(recording).blocks()).rate
    except AudioError:
        rate = TIMIT_RATE  # the fault is reported when the takes are read

    def parse(line: str) -> Interval:
        if not (match := _PHN_LINE.fullmatch(line)):
            raise ValueError("it should have a first sample, a last sample and a phone")
        return Interval(float(match[1]) / rate, float(match[2]) / rate, normalise(match[3]))

    return _parse_lines(path, enumerate(read_text(path, CorpusError).splitlines(), start=1), parse)


def fold(phones: list[Interval]) -> list[Interval]:
    """Rename each phone to its class, and drop glottal stops. Neighbours are not joined."""
    return [
        replace(phone, label=_CLASSES.get(phone.label, phone.label))
        for phone in phones
        if phone.label != _GLOTTAL_STOP
    ]


def read_audacity(path: Path) -> list[Interval]:
    """Labels as Audacity exports them, or as a spreadsheet saves them again."""
    lines = list(enumerate(read_text(path, CorpusError).splitlines(), start=1))
    titles = list(itertools.takewhile(lambda each: _is_title(each[1]), lines))
    for number, line in titles:
        if any(_names_other_times(line, delimiter) for delimiter in _DELIMITERS):
            raise CorpusError(f"{path}, line {number}: {_EXPECTED}.")
    # After a backslash, Audacity gives the frequency range of the label above.
    labels = (each for each in lines[len(titles) :] if not each[1].lstrip('"').startswith("\\"))
    return _parse_lines(path, labels, _parse_audacity)


def is_audacity(path: Path) -> bool:
    """Whether a text file starts like exported labels, rather than like notes or a transcript."""
    try:
        text = read_text(path, CorpusError)
    except CorpusError as error:
        if not isinstance(error.__cause__, UnicodeError):
            raise
        # Notes may be in any encoding. If these are labels, reading them reports the encoding.
        text = path.read_text("ascii", "replace")
    return any(map(_SHOWS_TIMES.search, text.lstrip()[:MAX_HEAD_CHARACTERS].splitlines()[:5]))


def _is_title(line: str) -> bool:
    """A line that starts with a number, or has a fraction for a cell, is a label or a fault."""
    has_time = re.search(r'^[\s".-]*\d|[\t;,|]"?\d+[.,]\d', line)
    return not has_time and not _SHOWS_TIMES.search(line)


def _names_other_times(line: str, delimiter: str) -> bool:
    """Whether a header row shows a duration in the place of the end, or another unit."""
    header = find_columns(_cells(line[:MAX_HEAD_CHARACTERS], delimiter))
    is_duration = "duration" in header and header["duration"].index == 1
    return is_duration or ("start" in header and not header["start"].is_in_seconds)


def _parse_audacity(line: str) -> Interval:
    for delimiter in _DELIMITERS + " ":
        start, end, *rest = [*_cells(line, delimiter), "", ""]
        labels = list(filter(None, rest))
        is_phrase = delimiter in "\t "  # otherwise, a further cell is another column
        if _TIME.fullmatch(start) and _TIME.fullmatch(end) and (is_phrase or len(labels) < 2):
            times = (float(time.replace(",", ".")) for time in (start, end))
            return Interval(next(times), next(times), " ".join(labels))
    raise ValueError(_EXPECTED)


def _cells(line: str, delimiter: str) -> list[str]:
    (cells,) = csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != " ")
    return [normalise(cell) for cell in cells if cell or delimiter != " "]


def _parse_lines(
    path: Path, lines: Iterable[tuple[int, str]], parse: Callable[[str], Interval]
) -> list[Interval]:
    intervals = []
    for number, line in lines:
        try:
            if normalise(line).strip(f'{_DELIMITERS}" '):
                intervals.append(parse(line))
        except (ValueError, csv.Error) as error:
            raise CorpusError(f"{path}, line {number}: {error}.") from error
    return intervals
