"""Recordings as users give them: paths, the bytes of audio files, or arrays."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewwords.audio.reading import array_blocks, file_blocks, to_mono
from fewwords.audio.samples import Audio, Floats
from fewwords.errors import AudioError

type AudioSource = str | os.PathLike[str] | bytes | NDArray[Any] | Audio

MAX_SAMPLE = 2.0**32
"""Leaves room for 32-bit integers that were saved as floats with no scaling."""
MAX_WHOLE_SECONDS = 3_600
"""The most audio that `Source.read` holds in memory at once."""
CODEC_PADDING_SECONDS = 0.5
"""Lossy codecs lengthen a recording a little, which must not push it past a limit."""


class TooLongError(AudioError):
    """A recording that passed its limit. Decoding stops there: a small file can hold hours."""


@dataclass(eq=False)
class Source:
    """One recording that has not been read yet, and how to read it."""

    data: AudioSource
    """An array has the shape (samples,) or (samples, channels)."""
    rate: int | None = None
    """The rate of an array, in hertz. Files carry their own."""
    channel: int | None = None
    """The one channel to use, counted from 1. By default all are mixed."""
    name: str = "The audio"
    """What messages call the recording. A path is its own name. An extension such as .ulaw gives
    the format of a file or bytes with no header."""
    max_seconds: float = math.inf
    seconds: float = field(default=0, init=False)
    """How much has been decoded so far."""

    def __post_init__(self) -> None:
        if self.name == Source.name and isinstance(self.data, str | os.PathLike):
            self.name = os.fspath(self.data)

    def __str__(self) -> str:
        return self.name

    def read(self) -> Audio:
        """The whole recording, at its own rate."""
        blocks = list(self.blocks(MAX_WHOLE_SECONDS))
        return Audio(np.concatenate([block.samples for block in blocks]), blocks[0].rate)

    def blocks(self, max_seconds: float = math.inf) -> Iterator[Audio]:
        """The recording as one or more consecutive blocks, all at the same rate."""
        limit = min(max_seconds, self.max_seconds)
        self.seconds = 0
        for channels, rate in self._decode():
            if not np.abs(channels).max(initial=0) <= MAX_SAMPLE:
                raise AudioError(f"{self} has NaN or impossibly large samples. Export it again.")
            self.seconds += channels.shape[1] / rate
            if self.seconds > limit + CODEC_PADDING_SECONDS:
                raise TooLongError(f"{self} is longer than {limit:,g} s. Split it into parts.")
            yield Audio(to_mono(channels, self.channel, self.name), rate)

    def _decode(self) -> Iterator[tuple[Floats, int]]:
        data = self.data
        if isinstance(data, np.ndarray):
            if self.rate is None:
                raise AudioError("An array of samples needs its rate, as in rate=16000.")
            return array_blocks(data, self.rate, self.name)
        if not isinstance(data, str | os.PathLike | bytes | Audio):
            raise AudioError(f"{self} is a {type(data).__name__}. Give a path, bytes or an array.")
        if self.rate is not None:
            raise AudioError(f"{self} carries its own rate. Give rate= only with an array.")
        if isinstance(data, Audio):
            return array_blocks(data.samples, data.rate, self.name)
        return file_blocks(data, self.name)


def read(source: AudioSource, *, rate: int | None = None, channel: int | None = None) -> Audio:
    """Read all of `source`. The arguments are those of `Source`."""
    return Source(source, rate, channel).read()


def sources_of(
    recordings: Iterable[AudioSource], rate: int | None, channel: int | None
) -> Iterator[Source]:
    """A source for each recording. `rate` is for the arrays. One with no path gets a number."""
    is_array = isinstance(recordings, np.ndarray) and recordings.ndim == 1
    is_samples = is_array and np.asarray(recordings).dtype.kind in "iuf"
    # Iterating over a single recording would take each letter, byte or sample for a recording.
    if is_samples or isinstance(recordings, str | os.PathLike | bytes | Audio):
        raise AudioError("Several recordings were expected. Give a list of paths, bytes or arrays.")

    def source_of(number: int, data: AudioSource) -> Source:
        name = os.fspath(data) if isinstance(data, str | os.PathLike) else f"Recording {number}"
        return Source(data, rate if isinstance(data, np.ndarray) else None, channel, name)

    return (source_of(number, data) for number, data in enumerate(recordings, start=1))
