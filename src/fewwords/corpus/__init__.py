"""Reads takes from folders, manifests, file-name patterns and segment labels, and word lists."""

import os
from pathlib import Path

from fewwords.corpus.layout import list_takes
from fewwords.corpus.listing import read_takes
from fewwords.corpus.takes import Take
from fewwords.progress import Progress, quiet


def load_takes(
    data: str | os.PathLike[str],
    *,
    pattern: str | None = None,
    channel: int | None = None,
    fold_phones: bool = False,
    progress: Progress = quiet,
) -> list[Take]:
    """Read the takes of a folder or a manifest. docs/data.md gives the layouts.

    Args:
        pattern: Takes label and speaker from a folder's file names, as "{label}_{speaker}_*".
        channel: The one channel to use, counted from 1. By default all are mixed.
        fold_phones: Whether to fold the 61 phones of TIMIT's .phn files to the usual 39.

    A take that is unreadable or silent is left out, with a `FewwordsWarning` that names it.
    """
    return read_takes(list_takes(Path(data), pattern, fold_phones=fold_phones), channel, progress)
