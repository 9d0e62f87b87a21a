"""Kaldi data directories: wav.scp and text, with utt2spk and segments if they exist."""

import math
from contextlib import suppress
from pathlib import Path

from fewwords.corpus.listing import Listing
from fewwords.corpus.manifest import find_file
from fewwords.corpus.spelling import normalise
from fewwords.errors import CorpusError
from fewwords.storage.files import read_text

FILES = ("wav.scp", "text", "utt2spk", "segments")
_TO_THE_END = -1


def list_kaldi(folder: Path) -> list[Listing]:
    """A take for each line of `text`. One error reports every faulty utterance."""
    recordings, texts = _read_table(folder / "wav.scp"), _read_table(folder / "text")
    speakers, segments = (
        _read_table(folder / name) if (folder / name).exists() else {} for name in FILES[2:]
    )
    # Kaldi's paths start at the recipe's folder, which is somewhere above the data directory.
    roots = [folder, *folder.absolute().parents, Path()]
    listings, faults = [], []
    for utterance, text in texts.items():
        try:
            recording, span = (
                _segment(segments.get(utterance, "")) if segments else (utterance, None)
            )
            if not (words := tuple(normalise(text).split())):
                raise ValueError("it has no words.")
            if not (name := recordings.get(recording)):
                raise ValueError(f'wav.scp has no recording "{recording}".')
            if name.endswith("|"):
                raise ValueError("wav.scp gives a command, which is never run. Give a file's path.")
            speaker = speakers.get(utterance, utterance)  # Kaldi's way to say that it is unknown
            known = None if speaker == utterance else normalise(speaker)
            listings.append(Listing(find_file(roots, name), words, known, span))
        except ValueError as error:
            faults.append(f'{folder}, utterance "{utterance}": {error}')
    if faults or not listings:
        raise CorpusError("\n".join(faults) or f"{folder / 'text'} has no utterances.")
    return listings


def _read_table(path: Path) -> dict[str, str]:
    """Each line's first word, and the rest of it."""
    table = {}
    for number, line in enumerate(read_text(path, CorpusError).splitlines(), start=1):
        if words := line.split(maxsplit=1):
            if words[0] in table:
                raise CorpusError(f'{path}, line {number}: "{words[0]}" is repeated. Remove one.')
            table[words[0]] = "".join(words[1:]).strip()
    return table


def _segment(line: str) -> tuple[str, tuple[float, float | None]]:
    with suppress(ValueError):
        recording, *times = line.split()
        start, end = map(float, times)
        if 0 <= start < (math.inf if end == _TO_THE_END else end):
            return recording, (start, None if end == _TO_THE_END else end)
    raise ValueError("segments must give its recording, its start and a later end.")
