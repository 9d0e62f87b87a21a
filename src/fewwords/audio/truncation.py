"""Notices files that are cut short or have lost a stretch, which FFmpeg decodes with no error."""

import os
import re
from typing import BinaryIO

import av

TOLERANCE_SECONDS = 0.15
"""Codecs count their padding differently, and a shorter stretch holds no word."""
PLACEHOLDER_BYTES = 10**9
"""A program that writes to a pipe cannot know the length, and gives a huge one instead."""
_HEADER_SLACK_BYTES = 128
"""Some recorders count their header as data."""
_MAX_OGG_PAGE_BYTES = 65_307
_MAX_WAV_CHUNKS = 100
_STATES_ITS_LENGTH = {"aiff", "au", "flac", "ogg", "wv"}
_MAY_HAVE_GAPS = {"matroska", "mov"}
"""Their time stamps jump where a recorder was paused, so only their end can be checked."""


def ends_early(file: BinaryIO) -> bool:
    """Whether a WAV, SPHERE or Ogg file has fewer bytes than its headers promise."""
    if not file.seekable():
        return False
    size = file.seek(0, os.SEEK_END)
    head = _read_at(file, 0, 1024)
    if head.startswith(b"OggS"):
        is_short = _ends_inside_page(_read_at(file, max(0, size - _MAX_OGG_PAGE_BYTES)))
    else:
        promised = _sphere_size(head) if head.startswith(b"NIST_1A") else _wav_size(file, head)
        is_short = size + _HEADER_SLACK_BYTES < promised < PLACEHOLDER_BYTES
    file.seek(0)
    return is_short


def lacks_samples(stream: av.AudioStream, decoded: float, last: av.AudioFrame) -> bool:
    """Whether `stream` states a longer length than the seconds `decoded`, up to frame `last`."""
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
    kind, tick = container.format.name.partition(",")[0], float(stream.time_base or 0)
    stated = (stream.duration or 0) * tick
    if kind in _MAY_HAVE_GAPS and last.time is not None:
        decoded = last.time + last.samples / last.sample_rate
        if not stated and len(container.streams) == 1:
            stated = (container.duration or 0) / av.time_base
    # An MP3 file that states its length also states its start. FFmpeg only guesses another's.
    elif kind not in _STATES_ITS_LENGTH and not (kind == "mp3" and stream.start_time):
        return False
    is_placeholder = stated * last.sample_rate * 4 >= PLACEHOLDER_BYTES  # as 16-bit stereo
    return decoded + TOLERANCE_SECONDS < stated and not is_placeholder


def _wav_size(file: BinaryIO, head: bytes) -> int:
    """Where the samples of a WAV file should end, or 0 for any other file."""
    if head[8:12] != b"WAVE":
        return 0
    position = 12
    for _ in range(_MAX_WAV_CHUNKS):
        chunk = _read_at(file, position, 8)
        length = int.from_bytes(chunk[4:], "little")
        if chunk.startswith(b"data"):
            is_rf64 = head[12:16] == b"ds64"
            return position + 8 + (int.from_bytes(head[28:36], "little") if is_rf64 else length)
        position += 8 + length + length % 2
    return 0


def _sphere_size(head: bytes) -> int:
    if b"shorten" in head:  # compressed, so the samples take fewer bytes
        return 0
    fields = {name: int(value) for name, value in re.findall(rb"(\w+) -i (\d+)", head)}
    return len(head) + fields.get(b"sample_count", 0) * fields.get(b"sample_n_bytes", 1)


def _ends_inside_page(tail: bytes) -> bool:
    """An Ogg page is 26 bytes, a count of segments, a byte for the length of each, and the data."""
    page = tail[max(0, tail.rfind(b"OggS\0")) :]
    count = int.from_bytes(page[26:27])
    return page.startswith(b"OggS") and len(page) < 27 + count + sum(page[27 : 27 + count])


def _read_at(file: BinaryIO, position: int, length: int = -1) -> bytes:
    file.seek(position)
    return file.read(length)
