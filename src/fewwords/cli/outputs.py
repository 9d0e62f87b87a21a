"""Checks output paths before the work starts, so that a typo cannot overwrite users' data."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fewwords.errors import OptionError, file_errors
from fewwords.storage.files import check_replaceable, write_atomically

CREATOR = "fewwords plot"
"""Written into an image's metadata."""
MAX_SEARCHED_BYTES = 20_000_000
"""A PDF file has its metadata at its end."""


@dataclass(frozen=True)
class Kind:
    """A kind of file that a command writes."""

    noun: str
    suffixes: tuple[str, ...]
    signature: bytes
    """A regular expression that is found only in the files that fewwords writes."""
    needs_suffix: bool = True


MODEL = Kind("a model", (".fw",), rb'\A.{8}\{"__metadata__":\{"fewwords"', needs_suffix=False)
CURVE = Kind(
    "a learning curve",
    (".csv",),
    rb"\A(epoch,training_loss(,validation_loss,validation_accuracy)?\r|segments_scored,cpu_sec)",
)
REPORT = Kind("a report", (".html", ".htm"), rb"\A.{0,1000}<title>fewwords evaluation")
IMAGE = Kind("a plot", (".png", ".svg", ".pdf"), rb"(\0|<dc:title>|\()" + CREATOR.encode())


def check(path: Path, kind: Kind, *, force: bool) -> None:
    """Refuse `path` unless it is new, or an earlier output of `kind`, or the user insists."""
    with file_errors(OptionError, path, "written"):
        if not path.parent.is_dir():
            raise OptionError(f"{path} cannot be written: there is no folder {path.parent}.")
        if path.is_dir():
            example = path / f"output{kind.suffixes[0]}"
            raise OptionError(f"{path} is a folder. Name a file, such as {example}.")
        if kind.needs_suffix and path.resolve().suffix.lower() not in kind.suffixes:
            endings = " or ".join(kind.suffixes)
            raise OptionError(f"{path} must be a file whose name ends in {endings}.")
        check_replaceable(path)
        if path.exists() and not force and not _is_empty_or(kind, path):
            raise OptionError(
                f"{path} exists and is not {kind.noun} from fewwords. Choose another name, or give "
                "--force to replace it."
            )


def write_curve(path: Path, curve: Sequence[Mapping[str, float]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(curve[0]))
    writer.writeheader()
    writer.writerows(curve)
    write_atomically(path, text.getvalue().encode())


def _is_empty_or(kind: Kind, path: Path) -> bool:
    with path.open("rb") as file:
        data = file.read(MAX_SEARCHED_BYTES)
    return not data or bool(re.search(kind.signature, data, re.DOTALL))
