"""Tells what kind of corpus a path is, and refuses one that would give senseless entries."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fewwords.corpus.datasets import SPLITS, find_indexes, list_index
from fewwords.corpus.folder import LABEL_FILE, FileListing, find_audio, list_folder
from fewwords.corpus.listing import Listing
from fewwords.corpus.manifest import list_manifest
from fewwords.corpus.segments import find_labels, list_segments
from fewwords.corpus.spelling import quote_some
from fewwords.errors import CorpusError

_CONTAINERS = {
    *("recordings", "takes", "clips", "samples", "audio", "wav", "wavs"),
    *("data", "dataset", "corpus"),
}
"""Usual names for a folder that holds a whole corpus."""


def list_takes(path: Path, pattern: str | None, *, fold_phones: bool) -> list[Listing]:
    """The takes that a folder or manifest names, not yet read."""
    if not path.exists():
        raise CorpusError(f"{path} does not exist.")
    if pattern is not None and not path.is_dir():
        raise CorpusError(f"{path} is not a folder, so a pattern does not apply to it.")
    indexes = [path] if not path.is_dir() else [] if pattern else find_indexes(path)
    recordings = [] if indexes else find_audio(path)
    if pattern is None and (labels := find_labels(path, recordings)):
        return list_segments(path, labels, fold_phones=fold_phones)
    if fold_phones:
        raise CorpusError(f"The labels of {path} are not from .phn files, so cannot be folded.")
    if indexes:
        return [listing for index in indexes for listing in list_index(index)]
    if pattern is not None:
        return list(list_folder(path, recordings, pattern))
    if splits := _find_splits(path, recordings):
        return [each for split in splits for each in list_takes(split, None, fold_phones=False)]
    listings = list_folder(path, recordings, None)
    _refuse_overlooked_manifest(path, listings)
    _refuse_container(path, listings)
    return list(listings)


def _find_splits(folder: Path, recordings: Sequence[Path]) -> list[Path]:
    """The subfolders, if they are train/ and other splits, each with a folder for each entry."""
    places = {each.relative_to(folder).parts[:-1] for each in recordings} - {()}
    names = {place[0] for place in places}
    splits = [folder / name for name in sorted(names) if not (folder / name / LABEL_FILE).exists()]
    return splits if "train" in names <= set(SPLITS) and len(splits) == len(names) else []


def _refuse_overlooked_manifest(folder: Path, listings: Sequence[FileListing]) -> None:
    paths = {listing.path for listing in listings}
    named = {" ".join(listing.entries) for listing in listings}
    for file in sorted(path for end in ("csv", "tsv", "jsonl") for path in folder.glob(f"*.{end}")):
        rows = []
        with suppress(CorpusError):  # any other table is passed over, like other documents
            rows = [row for row in list_manifest(file) if row.path in paths]
        if 2 * sum(" ".join(row.entries) not in named for row in rows) > len(rows):
            raise CorpusError(
                f"The subfolders of {folder} give the entries {quote_some(named)}, but {file.name} "
                f"labels the same recordings otherwise. Give {file}, or move it away."
            )


def _refuse_container(folder: Path, listings: Sequence[FileListing]) -> None:
    """Refuse a subfolder such as recordings/, unless it has the speakers that other entries do."""
    speakers = defaultdict(set)
    for listing in listings:
        speakers[listing.path.relative_to(folder).parts[0]].add(listing.speaker)
    for name, own in speakers.items():
        others = [each for other, each in speakers.items() if other != name]
        stands_apart = not others or (len(own) > 1 and own.isdisjoint(set().union(*others)))
        is_named_so = name.casefold() in _CONTAINERS and not (folder / name / LABEL_FILE).exists()
        if is_named_so and stands_apart:
            raise CorpusError(
                f'{folder} would give the entry "{name}". You probably mean {folder / name}. If '
                f'"{name}" is what is said, write it in {folder / name / LABEL_FILE}.'
            )
