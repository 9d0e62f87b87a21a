"""From a list of labelled files to takes in memory."""

from __future__ import annotations

import hashlib
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fewwords import audio
from fewwords.audio import Audio
from fewwords.errors import AudioError, CorpusError, FewwordsWarning
from fewwords.progress import Progress, track
from fewwords.takes import Segment, Take

END_TOLERANCE_SECONDS = 0.1
"""Times are rounded, and lossy codecs change a file's length a little."""


@dataclass(frozen=True)
class Listing:
    """A take that a folder or manifest names, not yet read."""

    path: Path
    entries: tuple[str, ...]
    speaker: str | None = None
    span: tuple[float, float | None] | None = None
    """Start and end in seconds. An end of None is the end of the file."""

    @property
    def name(self) -> str:
        return str(self.path) if self.span is None else f"{self.path} at {self.span[0]:g} s"


def read_takes(listings: Sequence[Listing], channel: int | None, progress: Progress) -> list[Take]:
    """Read each file once. The takes keep the order of `listings`."""
    listings = _settle_case(listings)
    by_path = defaultdict(list)
    for index, listing in enumerate(listings):
        by_path[listing.path].append(index)
    takes: dict[int, Take] = {}
    faults: dict[int, str] = {}
    for path in track(list(by_path), "Reading takes", progress):
        try:
            recording = audio.read(path, channel=channel)
            _check_not_silent(recording, path)
        except AudioError as error:
            faults |= dict.fromkeys(by_path[path], str(error))
        else:
            takes |= {index: _take(listings[index], recording) for index in by_path[path]}
    usable = {entry for take in takes.values() for entry in take.entries}
    for index, fault in faults.items():
        if lost := set(listings[index].entries) - usable:
            raise CorpusError(f'{fault} That leaves "{min(lost)}" with no usable take.')
    for fault in dict.fromkeys(faults.values()):
        warnings.warn(f"{fault} It is left out.", FewwordsWarning, stacklevel=3)
    ordered = [takes[index] for index in sorted(takes)]
    _name_duplicates(take for take in ordered if take.segment.span is None)
    return ordered


def _settle_case(listings: Sequence[Listing]) -> list[Listing]:
    """Speakers "Asha" and "asha" are one person. Entries may differ by case, as SAMPA's do."""
    entries: dict[str, str] = {}
    for entry in dict.fromkeys(entry for listing in listings for entry in listing.entries):
        if (first := entries.setdefault(entry.casefold(), entry)) != entry:
            message = f'"{first}" and "{entry}" are two entries. If they are one, spell them alike.'
            warnings.warn(message, FewwordsWarning, stacklevel=4)
    speakers: dict[str, str] = {}
    return [
        replace(each, speaker=speakers.setdefault(each.speaker.casefold(), each.speaker))
        if each.speaker
        else each
        for each in listings
    ]


def _check_not_silent(recording: Audio, path: Path) -> None:
    if not np.ptp(recording.samples):
        raise AudioError(f"{path} is silent. Record it again or remove it.")


def _take(listing: Listing, recording: Audio) -> Take:
    span = None
    if listing.span is not None:
        start, end = listing.span[0], listing.span[1] or recording.seconds
        if start >= recording.seconds or end > recording.seconds + END_TOLERANCE_SECONDS:
            raise CorpusError(
                f"{listing.path} lasts {recording.seconds:.2f} s, but a take in it runs from "
                f"{start:g} to {end:g}. Give times in seconds."
            )
        span = (start, min(end, recording.seconds))
    return Take(listing.entries, Segment(recording, span), listing.speaker, listing.name)


def _name_duplicates(takes: Iterable[Take]) -> None:
    originals: dict[bytes, Take] = {}
    for take in takes:
        digest = hashlib.sha256(take.segment.audio.samples.tobytes()).digest()
        if (original := originals.setdefault(digest, take)) is not take:
            clash = "" if take.entries == original.entries else ", but has another label"
            message = f"{take.name} is the same recording as {original.name}{clash}. Remove one."
            warnings.warn(message, FewwordsWarning, stacklevel=4)
