"""From a list of labelled recordings to takes in memory."""

import hashlib
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fewwords.audio import Audio, AudioSource, Source, sources_of
from fewwords.audio.samples import compact
from fewwords.corpus.spelling import normalise, warn_of_case_clashes
from fewwords.corpus.takes import Segment, Take
from fewwords.errors import AudioError, CorpusError, FewwordsWarning
from fewwords.progress import Progress, quiet, track

END_TOLERANCE_SECONDS = 0.1
"""Times are rounded, and lossy codecs change a file's length a little."""


@dataclass(frozen=True)
class Listing:
    """A take that a folder, a manifest or a program names, not yet read."""

    path: Path | Source
    entries: tuple[str, ...]
    speaker: str | None = None
    span: tuple[float, float | None] | None = None
    """Start and end in seconds. An end of None is the end of the file."""

    @property
    def name(self) -> str:
        return str(self.path) if self.span is None else f"{self.path} at {self.span[0]:g} s"


def make_takes(
    recordings: Iterable[AudioSource],
    labels: Iterable[object],
    rate: int | None = None,
    *,
    speakers: Iterable[object] | None = None,
    channel: int | None = None,
    progress: Progress = quiet,
) -> list[Take]:
    """Takes for `train` and `evaluate`, from paths, the bytes of audio files, or arrays.

    Args:
        labels: The entry of each recording, which is taken as text.
        rate: The rate of the arrays, in hertz.
        speakers: Who says each recording, or None where that is not known.
        channel: The one channel to use, counted from 1. By default all are mixed.

    A take that is unreadable or silent is left out, with a `FewwordsWarning` that names it.
    """
    sources = list(sources_of(recordings, rate, channel))
    entries = _as_texts(sources, labels, "labels")
    names = _as_texts(sources, [None] * len(sources) if speakers is None else speakers, "speakers")
    listings = []
    for source, entry, speaker in zip(sources, entries, names, strict=True):
        if entry is None:
            raise CorpusError(f"{source} has no label. Give it one, or leave it out.")
        listings.append(Listing(source, (entry,), speaker))
    return read_takes(listings, channel, progress)


def read_takes(listings: Sequence[Listing], channel: int | None, progress: Progress) -> list[Take]:
    """Read each file once. The takes keep the order of `listings`."""
    listings = _unify_case(listings)
    by_path = defaultdict(list)
    for index, listing in enumerate(listings):
        by_path[listing.path].append(index)
    takes: dict[int, Take] = {}
    faults: dict[int, str] = {}
    for path in track(list(by_path), "Reading takes", progress):
        try:
            recording = (path if isinstance(path, Source) else Source(path, None, channel)).read()
            if not recording.samples.size or not np.ptp(recording.samples):
                raise AudioError(f"{path} is silent. Record it again or remove it.")
        except AudioError as error:
            faults |= dict.fromkeys(by_path[path], str(error))
        else:
            # Each cut would expand the whole of a compact recording.
            if all(listings[index].span is None for index in by_path[path]):
                recording = compact(recording)
            takes |= {index: _take(listings[index], recording) for index in by_path[path]}
    usable = {entry for take in takes.values() for entry in take.entries}
    for index, fault in faults.items():
        if lost := set(listings[index].entries) - usable:
            raise CorpusError(f'{fault} That leaves "{min(lost)}" with no usable take.')
    for fault in dict.fromkeys(faults.values()):
        warnings.warn(f"{fault} It is left out.", FewwordsWarning, stacklevel=3)
    ordered = [takes[index] for index in sorted(takes)]
    _warn_of_duplicates(take for take in ordered if take.segment.span is None)
    return ordered


def fingerprint(clip: Audio) -> bytes:
    """A hash of where the samples rise, so that a copy at another gain or offset has the same."""
    return hashlib.sha256(np.packbits(np.diff(clip.samples) > 0).tobytes()).digest()


def _as_texts(sources: Sequence[Source], values: Iterable[object], what: str) -> list[str | None]:
    """`values` as text, or None where one is missing: None, blank, or a data frame's NaN."""
    given = [values] if isinstance(values, str) else list(values)
    if len(given) != len(sources):
        raise CorpusError(
            f"The recordings number {len(sources):,}, and the {what} {len(given):,}. "
            "Give one for each recording."
        )
    return [
        None
        if value is None or (isinstance(value, float) and np.isnan(value))
        else normalise(str(value)) or None
        for value in given
    ]


def _unify_case(listings: Sequence[Listing]) -> list[Listing]:
    """Merge speakers that differ only in case. Such entries stay apart, as SAMPA needs."""
    warn_of_case_clashes(entry for listing in listings for entry in listing.entries)
    speakers: dict[str, str] = {}
    return [
        replace(each, speaker=speakers.setdefault(each.speaker.casefold(), each.speaker))
        if each.speaker
        else each
        for each in listings
    ]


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


def _warn_of_duplicates(takes: Iterable[Take]) -> None:
    originals: dict[bytes, Take] = {}
    for take in takes:
        if (original := originals.setdefault(fingerprint(take.segment.audio), take)) is not take:
            clash = "" if take.entries == original.entries else ", but has another label"
            message = f"{take.name} is the same recording as {original.name}{clash}. Remove one."
            warnings.warn(message, FewwordsWarning, stacklevel=4)
