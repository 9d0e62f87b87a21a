"""The AUDIO arguments of commands."""

import os
import sys
from pathlib import Path

from fewwords.corpus.folder import find_audio
from fewwords.errors import AudioError


def expand_folders(arguments: list[str]) -> list[str]:
    """Replace each folder with its recordings. An empty one stays, to be reported as unreadable."""
    paths = []
    for argument in arguments:
        found = find_audio(Path(argument)) if os.path.isdir(argument) else []
        paths += map(str, found or [argument])
    return paths


def source_of(argument: str) -> str | bytes:
    """Standard input is read whole, because an M4A file can have its index at the end."""
    if os.path.isdir(argument):
        raise AudioError(f"{argument} is a folder that holds no recordings.")
    return sys.stdin.buffer.read() if argument == "-" else argument
