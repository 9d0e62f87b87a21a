"""Decodes files and arrays into blocks of float samples, shape (channels, samples), with a rate."""

import io
import itertools
import os
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from operator import attrgetter
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import NDArray

from fewwords.audio import truncation
from fewwords.audio.converting import converted
from fewwords.audio.interrupts import keeping_interrupts
from fewwords.audio.samples import Floats, check_rate
from fewwords.errors import AudioError, file_errors

MAX_CHANNELS = 64
BLOCK_SECONDS = 10
"""Long audio is handled in blocks of this length, which keeps memory flat."""

_LINEAR_RATES = (12_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000, 192_000)
HEADERLESS = {
    **dict.fromkeys((".ul", ".ulaw", ".mu", ".ulw"), ("mulaw", 8_000)),
    **dict.fromkeys((".al", ".alaw", ".alw"), ("alaw", 8_000)),
    ".sln": ("s16le", 8_000),
    **{f".sln{rate // 1000}": ("s16le", rate) for rate in _LINEAR_RATES},
    ".gsm": ("gsm", 8_000),
    ".g722": ("g722", 16_000),
}
"""The format and rate that Asterisk means by each extension. Nothing in the file gives them."""
_HEADER = re.compile(rb"RIFF|RF64|FORM|NIST|OggS|fLaC|ID3[\2-\4]|\.snd|\x1aE\xdf\xa3|\0\0\0.ftyp")


def array_blocks(array: NDArray[Any], rate: int, name: str) -> Iterator[tuple[Floats, int]]:
    check_rate(rate, name)
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or not 1 <= array.shape[1] <= MAX_CHANNELS or array.dtype.kind not in "iuf":
        raise AudioError(
            f"{name} is a {array.dtype} array of shape {array.shape}. "
            "Give real numbers, as (samples,) or (samples, channels)."
        )
    size = BLOCK_SECONDS * int(rate)
    for start in range(0, max(len(array), 1), size):
        yield _to_float(array[start : start + size].T), int(rate)


def _to_float(array: NDArray[Any]) -> Floats:
    samples = array.astype(np.float32, copy=False)
    if array.dtype.kind == "f":
        return samples
    # A wider type often holds 16-bit samples, which its own full scale would turn into silence.
    # If they do fill it, they only come out loud, and gain has no effect.
    full_scale = np.float32(2**7 if array.dtype.itemsize == 1 else 2**15)
    return samples / full_scale - np.float32(array.dtype.kind == "u")


def file_blocks(source: str | os.PathLike[str] | bytes, name: str) -> Iterator[tuple[Floats, int]]:
    """The extension of `name` matters only if the file has no header."""
    with file_errors(AudioError, name, "read"), _open(source) as file:
        if not (head := file.peek(8)):
            raise AudioError(f"{name} is empty.")
        if head.startswith(b"RIFX"):  # FFmpeg reads some of these in the wrong byte order, as noise
            raise AudioError(f"{name} is a big-endian WAV file. Convert it with SoX.")
        if truncation.ends_early(file):
            raise _incomplete(name)
        extension = "" if _HEADER.match(head) else os.path.splitext(name)[1].lower()
        with closing(_decode(file, name, HEADERLESS.get(extension))) as blocks:
            while block := _next_block(blocks, name):
                yield block


def _next_block(blocks: Iterator[tuple[Floats, int]], name: str) -> tuple[Floats, int] | None:
    try:
        with keeping_interrupts():
            return next(blocks, None)
    except av.FFmpegError as error:
        raise AudioError(f"{name} cannot be decoded as audio: {error.strerror}.") from error


def _open(source: str | os.PathLike[str] | bytes) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(source))


def _incomplete(name: str) -> AudioError:
    return AudioError(
        f"{name} is cut short or damaged: it holds less audio than it states. Copy it again, or "
        "convert it with FFmpeg to keep what is left."
    )


def _decode(
    file: BinaryIO, name: str, raw: tuple[str, int] | None
) -> Generator[tuple[Floats, int]]:
    # With no protocol allowed, a playlist cannot make FFmpeg open other files or addresses.
    # Probing a WAV file's packets for a hidden codec would take longer than recognising it.
    options = {"protocol_whitelist": "none", "max_probe_packets": "1"}
    if raw:
        options["sample_rate"] = str(raw[1])
    with av.open(file, "r", raw[0] if raw else None, options) as container:
        if not container.streams.audio:
            raise AudioError(f"{name} has no audio stream.")
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise AudioError(f"{name} uses a codec that FFmpeg lacks. Convert it to WAV or FLAC.")
        pending: list[NDArray[Any]] = []
        count = total = rate = 0
        for frame in _in_one_format(container.decode(stream), name):
            rate = frame.sample_rate
            if count >= BLOCK_SECONDS * rate:
                yield np.hstack(pending), rate
                pending, count = [], 0
            pending.append(frame.to_ndarray())
            count += frame.samples
            total += frame.samples
        if not pending:
            raise AudioError(f"{name} holds no samples.")
        if truncation.lacks_samples(stream, total / rate, frame):
            raise _incomplete(name)
        yield np.hstack(pending), rate


def _in_one_format(frames: Iterable[av.AudioFrame], name: str) -> Iterator[av.AudioFrame]:
    """Planar floats, at the first frame's rate and layout, which can change in a joined file."""
    first = None
    kind_of = attrgetter("format.name", "layout.name", "sample_rate")
    for (_, layout, rate), run in itertools.groupby(frames, kind_of):
        check_rate(rate, name)
        first = first or (layout, rate)
        yield from converted(run, *first)


def to_mono(channels: Floats, channel: int | None, name: str) -> Floats:
    """Pick or mix the rows of `channels`, shape (channels, samples)."""
    if channel is not None:
        if not 1 <= channel <= len(channels):
            raise AudioError(f"{name} has no channel {channel}; it has {len(channels)}.")
        channels = channels[channel - 1 : channel]
    if len(channels) == 1 or not channels.size:
        return np.asarray(channels[0])
    # A plain mean would cancel a channel that is wired with the opposite polarity.
    covariance = np.cov(channels, bias=True)
    loudest = covariance.diagonal().argmax()
    opposed = covariance[loudest] < -0.5 * np.sqrt(
        covariance[loudest, loudest] * covariance.diagonal()
    )
    weights = np.where(opposed, -1, 1) / len(channels)
    return np.asarray(weights.astype(np.float32) @ channels)
