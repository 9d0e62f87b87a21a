"""What a manifest's header means, in the names and units that people and other tools give it."""

import math
import re
import unicodedata
from dataclasses import dataclass

from fewwords.corpus.spelling import normalise

PROSE = ("sentence", "transcription", "transcript")
"""Names for `text` that is written with punctuation."""
TIMES = ("start", "end", "duration")
# A role goes to the first of its names that the header has. "offset" is an end beside an onset.
_NAMES = {
    "path": ("path", "file name", "audio filepath"),
    "label": ("label",),
    "text": ("text", *PROSE),
    "speaker": ("speaker", "speaker id", "speaker name", "client id"),
    "start": ("start", "begin", "onset", "tmin", "xmin", "offset"),
    "end": ("end", "stop", "finish", "tmax", "xmax", "offset"),
    "duration": ("duration", "dur", "length"),
}
_SECONDS_PER_UNIT = {
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 0.001),
}
_OTHER_UNITS = ("sample", "samples", "frame", "frames", "min", "minutes", "us", "ns")
_UNIT = "|".join([*filter(None, _SECONDS_PER_UNIT), *_OTHER_UNITS])
_QUALIFIED = re.compile(rf"(?:time |t )?(.+?)(?: ?time)?(?: (?:in )?({_UNIT}))?")


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    """In lower case, with spaces for punctuation, and without its unit."""
    unit: str

    @property
    def is_in_seconds(self) -> bool:
        return _SECONDS_PER_UNIT.get(self.unit) == 1

    def seconds(self, cell: str) -> float | None:
        """The time in one of this column's cells, or None if it is empty."""
        if not cell:
            return None
        try:
            number = float(unicodedata.normalize("NFKC", cell).replace(",", "."))
        except ValueError:
            number = math.nan
        if not 0 <= number < math.inf:
            raise ValueError(f'its {self.name}, "{cell}", is not a time in seconds, such as 1.25.')
        return number * _SECONDS_PER_UNIT[self.unit]


def find_columns(header: list[str]) -> dict[str, Column]:
    """The column of each role that `header` has: path, label, text, speaker and the `TIMES`."""
    columns = [_column(index, cell) for index, cell in enumerate(header)]
    found: dict[str, Column] = {}
    for role, names in _NAMES.items():
        free = (c for name in names for c in columns if c.name == name and c not in found.values())
        if column := next((each for each in free if role in TIMES or not each.unit), None):
            found[role] = column
    if "label" in found and "text" in found and found["text"].name in PROSE:
        del found["text"]  # it is a note on the label
    if "start" not in found:
        found.pop("duration", None)  # it is the whole file's
    return found


def check_columns(header: list[str]) -> None:
    """Raise ValueError if a role has two columns, or a time has a unit that cannot be read."""
    columns = [_column(index, cell) for index, cell in enumerate(header)]
    for column in find_columns(header).values():
        if sum((each.name, each.unit) == (column.name, column.unit) for each in columns) > 1:
            raise ValueError(f'two "{column.name}" columns. Remove one.')
        if column.unit not in _SECONDS_PER_UNIT:
            raise ValueError(f'the column "{header[column.index]}". Give times in seconds.')


def _column(index: int, cell: str) -> Column:
    words = re.sub(r"[\W_]+", " ", normalise(cell).lower()).strip()
    match = _QUALIFIED.fullmatch(words)
    return Column(index, match[1], match[2] or "") if match else Column(index, "", "")
