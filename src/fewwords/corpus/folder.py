"""Folders of takes: ENTRY/take.wav, ENTRY/SPEAKER/take.wav, or any layout that a pattern fits."""

import itertools
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath

from fewwords.corpus.listing import Listing
from fewwords.corpus.pattern import Pattern
from fewwords.corpus.spelling import normalise
from fewwords.errors import CorpusError, FewwordsWarning
from fewwords.storage.files import read_text

LABEL_FILE = "fewwords-label.txt"
"""Its text replaces its folder's name. Several lines mean several entries in a row."""

# This lists what is not audio. FFmpeg tries every other file, so that no take is silently skipped
# for having an unusual extension.
_NOT_AUDIO = re.compile(
    r"(readme|licen[cs]e|copying|icon\r)$|.*(~|\.(txt|md|rst|rtf|pdf|docx?|odt|html?|csv|tsv|xlsx?"
    r"|ods|jsonl?|ya?ml|xml|ini|db|log|lab|phn|wrd|textgrid|png|jpe?g|gif|svg|py|sh|zip|fw|jsgf|gram"
    r"|aup3?|pkf?|asd|reapeaks|lnk))$",
    re.IGNORECASE,
)
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
AUDIO_EXTENSIONS = ("wav", "flac", "mp3", "ogg", "opus", "m4a", "webm", "sph")
"""The common ones, which serve only to explain a mistake. Audio is read by its content."""


@dataclass(frozen=True)
class FileListing(Listing):
    path: Path


def find_audio(folder: Path) -> list[Path]:
    """The files under `folder` that may be audio, sorted. Hidden files are passed over."""
    found = []
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        ancestors = {path.resolve() for path in (Path(parent), *Path(parent).parents)}
        folders[:] = [
            name
            for name in folders
            if not is_hidden(name) and Path(parent, name).resolve() not in ancestors
        ]
        found += [Path(parent, name) for name in files if may_be_audio(PurePath(name))]
    return sorted(found, key=lambda path: normalise(path.as_posix()))


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is passed over, with all that it holds."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def may_be_audio(relative: PurePath) -> bool:
    """Whether `find_audio` would list a file at this path inside its folder."""
    return not any(map(is_hidden, relative.parts)) and not _NOT_AUDIO.match(relative.name)


def labels_of(subfolder: Path) -> tuple[str, ...]:
    """The entries or the speaker that a subfolder stands for. A blank name gives none."""
    file = subfolder / LABEL_FILE
    lines = read_text(file, CorpusError).splitlines() if file.is_file() else [subfolder.name]
    return tuple(filter(None, map(normalise, lines)))


def list_by_subfolder(folder: Path, paths: Sequence[Path]) -> list[FileListing]:
    """Those of `paths` that are in an entry's subfolder."""
    labels, listings = cache(labels_of), []
    for path in paths:
        names = path.relative_to(folder).parts[:-1]
        if names and (entries := labels(folder / names[0])):
            speaker = " ".join(labels(folder / names[0] / names[1])) if names[1:] else ""
            listings.append(FileListing(path, entries, speaker or None))
    return listings


def list_folder(folder: Path, paths: Sequence[Path], pattern: str | None) -> list[FileListing]:
    """The takes among `paths`, which `find_audio` found in `folder`. The rest are named."""
    _warn_of_hidden_takes(folder)
    if not paths:
        raise CorpusError(f"{folder} holds no recordings. Put each entry's takes in a subfolder.")
    listings = (
        _list_by_pattern(folder, paths, pattern) if pattern else list_by_subfolder(folder, paths)
    )
    labelled = {listing.path for listing in listings}
    unlabelled = [path for path in paths if path not in labelled]
    fault = f'does not fit the pattern "{pattern}"' if pattern else "is not in an entry's subfolder"
    if not listings:
        raise CorpusError(
            f"{unlabelled[0]} {fault}, nor does any other file have a label. Give the folder that "
            "has a subfolder for each entry, as in recordings/ and not recordings/*, a manifest, "
            'or a pattern such as "{label}_{speaker}_*".'
        )
    if unlabelled:
        others = f", with {len(unlabelled) - 1:,} more like it" if len(unlabelled) > 1 else ""
        message = f"{unlabelled[0]} {fault}. It is left out{others}."
        warnings.warn(message, FewwordsWarning, stacklevel=3)
    if not pattern:
        _warn_of_empty_entries(folder, paths)
    return listings


def _list_by_pattern(folder: Path, paths: Sequence[Path], pattern: str) -> list[FileListing]:
    layout = Pattern(pattern)
    matches = ((path, layout.match(path.relative_to(folder))) for path in paths)
    return [FileListing(path, (match[0],), match[1]) for path, match in matches if match]


def _warn_of_hidden_takes(folder: Path) -> None:
    """An entry such as ".5" hides its folder. The studio's removed takes lie deeper than these."""
    for hidden in sorted([*folder.glob(".[!_]*"), *folder.glob("[!._]*/.[!_]*")]):
        files = itertools.chain([hidden], hidden.glob("[!.]*"), hidden.glob("*/[!.]*"))
        if any(file.suffix[1:].lower() in AUDIO_EXTENSIONS for file in files):
            message = (
                f"{hidden} is hidden by its dot, so it is left out. To learn it, rename it. A "
                f"folder's {LABEL_FILE} or a manifest can give any label."
            )
            warnings.warn(message, FewwordsWarning, stacklevel=4)


def _warn_of_empty_entries(folder: Path, paths: Sequence[Path]) -> None:
    used = {path.relative_to(folder).parts[0] for path in paths}
    for child in sorted(folder.iterdir()):
        if child.is_dir() and child.name not in used and not is_hidden(child.name):
            message = f"{child} holds no recordings, so it is not an entry."
            warnings.warn(message, FewwordsWarning, stacklevel=4)


def _refuse(error: OSError) -> None:
    raise CorpusError(f"{error.filename} cannot be read: {error.strerror}.") from error
