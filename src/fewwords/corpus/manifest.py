"""Manifests: CSV and TSV as people and spreadsheets save them, and JSON lines."""

import csv
import io
import itertools
import json
import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fewwords.corpus.columns import PROSE, TIMES, Column, check_columns, find_columns
from fewwords.corpus.listing import Listing
from fewwords.corpus.spelling import normalise, split_entries
from fewwords.errors import CorpusError
from fewwords.storage.files import read_text

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 20
MAX_LINES = 500_000
_PUNCTUATION = '.,;:!?…"“”„«»()¿¡।॥؟،。、，！？'
_UNCLOSED_QUOTE = "a cell runs over several lines. Check for an unclosed quote mark."

Rows = Iterator[tuple[int, list[str]]]
"""Each row's number, as a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class _Table:
    header: list[str]
    rows: Rows
    delimiter: str | None = None

    @cached_property
    def columns(self) -> dict[str, Column]:
        return find_columns(self.header)

    @property
    def is_manifest(self) -> bool:
        return "path" in self.columns and ("label" in self.columns or "text" in self.columns)

    @property
    def is_common_voice(self) -> bool:
        return {"client_id", "sentence"} <= set(self.header)

    def cell(self, cells: Sequence[str], role: str) -> str:
        column = self.columns.get(role)
        return cells[column.index].strip() if column and column.index < len(cells) else ""


def list_manifest(path: Path) -> list[Listing]:
    """The takes that a manifest names. One error reports every faulty row."""
    table, rows = _read_rows(path)
    has_clips = table.is_common_voice and (path.parent / "clips").is_dir()
    folders = [path.parent / "clips", path.parent] if has_clips else [path.parent]
    labels = (normalise(table.cell(cells, "label")) for _, cells in rows)
    phrases = sorted({label for label in labels if " " in label})
    listings, faults = {}, []
    if _swallows_rows(table, table.header, folders):
        faults.append(f"{path}, header: {_UNCLOSED_QUOTE}")
    for number, cells in rows:
        try:
            listings[number] = _parse_row(table, cells, folders, phrases)
        except ValueError as error:
            faults.append(f"{path}, row {number}: {error}")
    if faults:
        raise CorpusError("\n".join(faults))
    if not listings:
        raise CorpusError(f"{path} has a header, but no rows.")
    _refuse_missing_times(path, listings)
    return list(listings.values())


def header_of(text: str) -> list[str]:
    """The header row of `text`, which is empty unless it starts as a manifest does."""
    try:
        return _find_table(text).header
    except ValueError:
        return []


def find_file(folders: Sequence[Path], name: str) -> Path:
    """The recording called `name` in the first of `folders` that has it, or else ValueError."""
    if not name:
        raise ValueError("it has no path.")
    # Windows writes backslashes, and macOS decomposes the accents in file names.
    posix = name.replace("\\", "/")
    spellings = (name, posix, *(unicodedata.normalize(form, posix) for form in ("NFC", "NFD")))
    for folder, spelling in itertools.product(folders, spellings):
        if os.path.isfile(folder / spelling):
            return folder / spelling
    raise ValueError(f"{folders[0] / posix} does not exist.")


def _read_rows(path: Path) -> tuple[_Table, list[tuple[int, list[str]]]]:
    text = read_text(path, CorpusError)
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise CorpusError(f"{path} has more than {MAX_LINES:,} lines. Train on a part of it.")
    try:
        table = _find_table(text)
        check_columns(table.header)
        header = [normalise(cell).lower() for cell in table.header]
        return table, [
            (number, cells)
            for number, cells in table.rows
            # Manifests that were joined end to end repeat the header.
            if any(map(str.strip, cells)) and [normalise(cell).lower() for cell in cells] != header
        ]
    except ValueError as error:
        raise CorpusError(f"{path} has {error}") from error


def _find_table(text: str) -> _Table:
    tables = [_json_table(text)] if text.lstrip().startswith('{"') else _csv_tables(text)
    table = next((each for each in tables if each.is_manifest), None)
    if table is None:
        raise ValueError(
            'no header row with "path" and either "label" or "text". If it is a word list or a '
            "grammar, give it a name that ends in .txt or .jsgf."
        )
    return table


def _csv_tables(text: str) -> Iterator[_Table]:
    """Every way in which the first rows could hold a header."""
    # Common Voice never quotes a cell, and its sentences may have unpaired quote marks.
    is_literal = text.startswith("client_id\t")
    for delimiter in DELIMITERS:
        rows = _csv_rows(text, "\t" if is_literal else delimiter, is_literal=is_literal)
        for _, cells in itertools.islice(rows, MAX_TITLE_ROWS + 1):
            yield _Table(cells, rows, delimiter)


def _csv_rows(text: str, delimiter: str, *, is_literal: bool) -> Rows:
    stream, number = io.StringIO(text, newline=""), 0
    quote = None if is_literal else '"'
    reader = csv.reader(stream, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    try:
        for number, cells in enumerate(reader, start=1):
            yield number, cells
    except csv.Error as error:
        raise ValueError(
            f"a cell of great length in row {number + 1}. Check for an unclosed quote mark."
        ) from error


def _json_table(text: str) -> _Table:
    objects = {}
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        try:
            if line.strip():  # numbers stay as they are written, because a label is text
                objects[number] = {**json.loads(line, parse_int=str, parse_float=str)}
        except (ValueError, TypeError, RecursionError) as error:
            raise ValueError(f"something other than one JSON object on line {number}.") from error
    header = list(dict.fromkeys(key for each in objects.values() for key in each))
    rows = (
        (number, [value if isinstance(value := each.get(key), str) else "" for key in header])
        for number, each in objects.items()
    )
    return _Table(header, rows)


def _parse_row(table: _Table, cells: list[str], folders: list[Path], phrases: list[str]) -> Listing:
    if _swallows_rows(table, cells, folders):
        raise ValueError(_UNCLOSED_QUOTE)
    if any(cell.strip() for cell in cells[len(table.header) :]):
        raise ValueError("it has more cells than the header. Quote any cell with a comma in it.")
    label, text = normalise(table.cell(cells, "label")), normalise(table.cell(cells, "text"))
    if text and table.columns["text"].name in PROSE:
        text = normalise(" ".join(word.strip(_PUNCTUATION) for word in text.split()))
    if label and text and label != text:
        raise ValueError(f'it has both the label "{label}" and the text "{text}". Keep one.')
    if not label and not text:
        raise ValueError("it has no label or text.")
    span = _span(table, cells)
    return Listing(
        find_file(folders, table.cell(cells, "path")),
        (label,) if label else split_entries(text, phrases),
        normalise(table.cell(cells, "speaker")) or None,
        span,
    )


def _span(table: _Table, cells: list[str]) -> tuple[float, float | None] | None:
    start, end, duration = (
        table.columns[role].seconds(table.cell(cells, role)) if role in table.columns else None
        for role in TIMES
    )
    if end is None and start is not None and duration is not None:
        end = start + duration
    if end is not None and end <= (start or 0):
        raise ValueError(f"its end, {end:g}, is not after its start, {start or 0:g}.")
    return None if start is None and end is None else (start or 0, end)


def _swallows_rows(table: _Table, cells: list[str], folders: list[Path]) -> bool:
    """Whether a quote mark has joined rows. A note may have several lines, if none is a row."""
    if table.delimiter is None:
        return False
    if any(set("\r\n") & set(table.cell(cells, role)) for role in table.columns):
        return True
    lines = (line for cell in cells if set("\r\n") & set(cell) for line in cell.splitlines())
    for row in (line.split(table.delimiter) for line in lines if table.delimiter in line):
        for cell in row:
            with suppress(ValueError):
                return bool(find_file(folders, cell.strip('" ')))
    return False


def _refuse_missing_times(path: Path, listings: dict[int, Listing]) -> None:
    """Rows that share a recording and have no end mean that its times are in unknown columns."""
    firsts: dict[object, int] = {}
    for number, listing in listings.items():
        if listing.span is None or listing.span[1] is None:
            first = listings[earlier := firsts.setdefault(listing.path, number)]
            if (first.entries, first.span) != (listing.entries, listing.span):
                raise CorpusError(
                    f"{path}, rows {earlier} and {number}: both run to the end of {listing.path}. "
                    'Give each take\'s times in columns called "start" and "end", or remove a row.'
                )
