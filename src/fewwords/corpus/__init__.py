"""Training data in: folders, manifests and file-name patterns become takes."""

from __future__ import annotations

import os
from pathlib import Path

from fewwords.corpus.folder import list_folder
from fewwords.corpus.listing import read_takes
from fewwords.corpus.manifest import list_manifest
from fewwords.errors import CorpusError
from fewwords.progress import Progress, quiet
from fewwords.takes import Take

__all__ = ["load_takes"]


def load_takes(
    data: str | os.PathLike[str],
    *,
    pattern: str | None = None,
    channel: int | None = None,
    progress: Progress = quiet,
) -> list[Take]:
    """Read the takes of a folder or a CSV or TSV manifest. docs/data.md gives the layouts.

    Args:
        pattern: Takes label and speaker from a folder's file names, as "{label}_{speaker}_*".
        channel: The one channel to use, counted from 1. By default all are mixed.

    A take that is unreadable or silent is left out, with a `FewwordsWarning` that names it.
    """
    path = Path(data)
    if path.is_dir():
        listings = list_folder(path, pattern)
    elif not path.exists():
        raise CorpusError(f"{path} does not exist.")
    elif pattern is not None:
        raise CorpusError(f"{path} is not a folder, so a pattern does not apply to it.")
    else:
        listings = list_manifest(path)
    return read_takes(listings, channel, progress)
