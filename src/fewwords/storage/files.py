"""Reads users' text files, and writes files atomically."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fewwords.errors import FewwordsError, OptionError, file_errors

MAX_TEXT_BYTES = 100_000_000


def read_text(path: Path, error_type: type[FewwordsError]) -> str:
    with file_errors(error_type, path, "read"), path.open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise error_type(f"{path} is larger than {MAX_TEXT_BYTES // 10**6} MB.")
    return decode_text(data, path, error_type)


def decode_text(data: bytes, name: object, error_type: type[FewwordsError]) -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark, as Excel and Praat save it."""
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError as error:
        raise error_type(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def write_atomically(
    path: Path, data: bytes, error_type: type[FewwordsError] = OptionError
) -> None:
    """Write `data` to `path`. If that fails or is killed, the old file is intact."""
    target = path.resolve()  # replace a link's target, not the link
    partial = target.parent / f".{os.urandom(8).hex()}.partial"
    try:
        with file_errors(error_type, path, "written"):
            check_replaceable(target)
            mode = target.stat().st_mode & 0o777 if target.exists() else 0o666
            with _new_file(partial, mode) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                partial.chmod(mode)  # the umask may have narrowed it
            partial.replace(target)
    finally:
        with suppress(OSError):
            partial.unlink()


def check_replaceable(path: Path) -> None:
    """Raise OSError for what a rename would replace, but a plain write could not."""
    if path.exists() and not path.is_file():
        raise OSError("it is not a plain file")
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError("it is read-only")


@contextmanager
def _new_file(path: Path, mode: int) -> Iterator[BinaryIO]:
    """On Linux, the file has no name until it is whole, so a kill leaves nothing behind."""
    descriptor = None
    if sys.platform == "linux" and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):  # not every file system can do it
            descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, mode)
    named_or_not = path if descriptor is None else descriptor
    with open(named_or_not, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        yield file
        if descriptor is not None:  # with src_dir_fd, the link in /proc is followed
            os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
