"""Subfolders for entries and speakers, named so that they are safe on every system."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from fewwords.corpus.folder import LABEL_FILE, is_hidden, labels_of
from fewwords.corpus.spelling import normalise
from fewwords.errors import CorpusError
from fewwords.storage.files import write_atomically

MAX_NAME_BYTES = 100
"""Most systems allow 255, and macOS may lengthen a name by decomposing its accents."""
MAX_HINT_CHARACTERS = 20

# Windows forbids all of these but the tilde, which is reserved for the names made here.
_UNSAFE = re.compile(r'[<>:"/\\|?*~]|\.$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)


def make_subfolder(parent: Path, labels: tuple[str, ...]) -> Path:
    """The subfolder of `parent` that stands for `labels`, which is made if there is none."""
    children = sorted(parent.iterdir())
    for child in children:
        # A link could lead out of the folder.
        is_usable = child.is_dir() and not child.is_symlink() and not is_hidden(child.name)
        if is_usable and labels_of(child) == labels:
            return child
    # Names that differ only in case are one name on macOS and Windows.
    taken = {normalise(child.name).casefold() for child in children} | {LABEL_FILE}
    if len(labels) == 1 and _is_portable(labels[0]) and labels[0].casefold() not in taken:
        (subfolder := parent / labels[0]).mkdir()
        return subfolder
    text = "".join(f"{label}\n" for label in labels).encode(errors="replace")
    hint = re.sub(rf"{_UNSAFE.pattern}|\.", "_", " ".join(labels)[:MAX_HINT_CHARACTERS])
    # The same labels give the same name, so that folders still merge by copying.
    subfolder = parent / f"{hint}~{hashlib.sha256(text).hexdigest()[:8]}"
    while subfolder.is_symlink() or (subfolder.exists() and any(subfolder.iterdir())):
        subfolder = subfolder.with_name(f"{subfolder.name}~")  # the user has relabelled that one
    subfolder.mkdir(exist_ok=True)
    write_atomically(subfolder / LABEL_FILE, text, CorpusError)
    return subfolder


def prune(subfolder: Path, root: Path) -> None:
    """Remove `subfolder` and its parents below `root`, as far as they hold nothing."""
    with suppress(OSError):  # rmdir fails at the first folder that is not empty
        while subfolder != root:
            if [child.name for child in subfolder.iterdir()] == [LABEL_FILE]:
                (subfolder / LABEL_FILE).unlink()
            subfolder.rmdir()
            subfolder = subfolder.parent


def _is_portable(name: str) -> bool:
    is_special = is_hidden(name) or _UNSAFE.search(name) or _DEVICE.match(name)
    is_split = name == "train"  # beside "test", it would be read as a part of a data set
    return not (is_special or is_split) and len(os.fsencode(name)) <= MAX_NAME_BYTES
