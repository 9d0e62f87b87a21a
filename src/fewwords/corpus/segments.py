"""Folders of recordings with segment labels beside them. See docs/segment-labels.md."""

import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from fewwords.corpus import label_files, textgrid
from fewwords.corpus.label_files import Interval
from fewwords.corpus.listing import Listing
from fewwords.corpus.pattern import by_subfolder
from fewwords.corpus.spelling import holds_unknown_word, normalise, quote_some
from fewwords.errors import CorpusError, FewwordsWarning

_TABLES = (".txt", ".tsv", ".csv", ".lab")
"""These are labels only if they hold times, in the order that Audacity gives them."""
_SUFFIXES = (".phn", ".textgrid", *_TABLES)
"""In order of preference, where a recording has several label files."""


def find_labels(folder: Path, recordings: Sequence[Path]) -> dict[Path, Path | None]:
    """Each recording's label file. It is empty if `folder` is not a segment-labelled corpus."""
    siblings = {
        (file.parent, normalise(file.name).casefold()): file
        for parent in {recording.parent for recording in recordings}
        for file in parent.iterdir()
    }
    found = {}
    for recording in recordings:
        names = (normalise(recording.stem).casefold() + suffix for suffix in _SUFFIXES)
        files = filter(None, (siblings.get((recording.parent, name)) for name in names))
        found[recording] = next(filter(_holds_labels, files), None)
    files_found = [file for file in found.values() if file]
    if not files_found:
        return {}
    # A few label files left among ENTRY/take.wav must not make its folders read as speakers.
    could_be_entry_takes = [r for r, file in found.items() if not file and r.parent != folder]
    if len(could_be_entry_takes) > len(files_found):
        _refuse_partly_labelled(folder, found)
        message = (
            f"{files_found[0]} holds segment labels, but most recordings have none. "
            "Label files are ignored, and each subfolder is taken for an entry."
        )
        warnings.warn(message, FewwordsWarning, stacklevel=3)
        return {}
    return found


def list_segments(
    folder: Path, labels: dict[Path, Path | None], *, fold_phones: bool
) -> list[Listing]:
    """One take for each labelled interval. The speaker is the recording's subfolder."""
    intervals = {
        recording: _read_intervals(file, recording, fold_phones) if file else []
        for recording, file in labels.items()
    }
    _refuse_leftovers(folder, intervals)
    listings = []
    for recording, own in intervals.items():
        if not own:
            message = f"{recording} has no segment labels beside it. It is left out."
            warnings.warn(message, FewwordsWarning, stacklevel=3)
        names = [normalise(name) for name in recording.relative_to(folder).parts[:-1]]
        if names and {interval.label for interval in own} == {names[0]}:
            del names[0]  # the labels mark the takes in an entry's folder
        listings += [
            Listing(recording, (each.label,), "/".join(names) or None, (each.start, each.end))
            for each in own
            if not holds_unknown_word(each.label)  # as `recognize --labels` may write
        ]
    if not listings:
        raise CorpusError(f"The label files in {folder} hold no interval labelled with an entry.")
    return listings


def _refuse_leftovers(folder: Path, intervals: dict[Path, list[Interval]]) -> None:
    """Labels that only mark or number sounds may have been left in the folders of entries."""
    subfolders = _subfolders(folder, intervals)
    files = [[interval.label for interval in own] for own in intervals.values() if own]
    distinct = {label for labels in files for label in labels}
    only_marks = len(subfolders) > 1 and len(distinct) == 1 and max(map(len, files)) == 1
    if only_marks or (subfolders and files and all(map(_counts_up, files))):
        raise _two_readings(folder, list(intervals), distinct)


def _refuse_partly_labelled(folder: Path, files: dict[Path, Path | None]) -> None:
    """A file that names several words may be the start of labelling the folders of speakers."""
    subfolders = _subfolders(folder, files)
    for recording, file in files.items():
        labels = []
        with suppress(CorpusError):  # a faulty leftover does no harm
            labels = (
                [each.label for each in _read_intervals(file, recording, False)] if file else []
            )
        if len(set(labels) - subfolders) > 1 and not _counts_up(labels):
            raise _two_readings(folder, list(files), labels)


def _two_readings(folder: Path, recordings: list[Path], labels: Iterable[str]) -> CorpusError:
    subfolders = _subfolders(folder, recordings)
    pattern = by_subfolder(max(len(each.relative_to(folder).parts) for each in recordings))
    return CorpusError(
        f"{folder} can be read in two ways: its subfolders give the entries "
        f"{quote_some(subfolders)}, and its label files give {quote_some(labels)}. For the "
        f"subfolders, move the label files away or give --pattern '{pattern}'. For the labels, "
        "put the labelled recordings, with their label files, directly in a folder of their own."
    )


def _subfolders(folder: Path, recordings: Iterable[Path]) -> set[str]:
    return {each.relative_to(folder).parts[0] for each in recordings if each.parent != folder}


def _counts_up(labels: list[str]) -> bool:
    """Whether they are "Sound 1", "Sound 2" and so on, as Audacity writes in any language."""
    numbered = [re.fullmatch(r"(\D+)(\d{1,6})", label) for label in labels]
    parts = [(match[1], int(match[2])) for match in numbered if match]
    return bool(parts) and parts == [(parts[0][0], n + 1) for n in range(len(labels))]


def _holds_labels(file: Path) -> bool:
    return file.suffix.lower() not in _TABLES or label_files.is_audacity(file)


def _read_intervals(file: Path, recording: Path, fold_phones: bool) -> list[Interval]:
    if file.suffix.lower() == ".phn":
        intervals = label_files.read_phn(file, recording)
        return label_files.fold(intervals) if fold_phones else intervals
    if fold_phones:
        raise CorpusError(f"{file} is not a TIMIT .phn file, so its labels cannot be folded.")
    is_table = file.suffix.lower() in _TABLES
    return label_files.read_audacity(file) if is_table else textgrid.read(file)
