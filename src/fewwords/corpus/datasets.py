"""Folders that carry their own labels: Common Voice, Hugging Face audio folders and Kaldi."""

import os
from pathlib import Path

from fewwords.corpus import kaldi
from fewwords.corpus.listing import Listing
from fewwords.corpus.manifest import list_manifest
from fewwords.errors import CorpusError, file_errors

SPLITS = ("train", "dev", "val", "valid", "validation", "test", "eval")
_COMMON_VOICE_SPLITS = ("train.tsv", "dev.tsv", "test.tsv")


def find_indexes(folder: Path) -> list[Path]:
    """The files that list the takes of `folder`, or of its splits. A plain folder has none."""
    if indexes := _indexes_in(folder):
        return indexes
    splits = (parent / name for parent in (folder, folder / "data") for name in SPLITS)
    if indexes := [index for split in (folder / "data", *splits) for index in _indexes_in(split)]:
        return indexes
    for child in sorted(folder.glob("[!.]*/")):
        if indexes := _indexes_in(child):
            raise CorpusError(f"{indexes[0]} lists the takes of a dataset. Give {child}.")
    return []


def list_index(path: Path) -> list[Listing]:
    """The takes of a manifest, or of the Kaldi directory that `path` is a file of."""
    is_kaldi = path.name in kaldi.FILES and (path.parent / "wav.scp").is_file()
    return kaldi.list_kaldi(path.parent) if is_kaldi else list_manifest(path)


def _indexes_in(folder: Path) -> list[Path]:
    def present(*names: str) -> list[Path]:
        return [folder / name for name in names if os.path.isfile(folder / name)]

    if present("metadata.parquet"):
        raise CorpusError(f"{folder} has its labels in Parquet. Save them as metadata.csv.")
    metadata = (path for path in present("metadata.csv", "metadata.jsonl") if _has_file_names(path))
    common_voice = present("validated.tsv") or present(*_COMMON_VOICE_SPLITS)
    has_clips = os.path.isdir(folder / "clips")
    return present("wav.scp") or list(metadata)[:1] or (common_voice if has_clips else [])


def _has_file_names(path: Path) -> bool:
    """Whether it has Hugging Face's column. Other metadata may be notes on an ordinary folder."""
    with file_errors(CorpusError, path, "read"), path.open("rb") as file:
        return b"file_name" in file.read(4096).replace(b"\0", b"").lower()
