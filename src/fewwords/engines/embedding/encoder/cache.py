"""Keeps the frames of clips, so that repeated training encodes each take once."""

import hashlib
from collections.abc import Callable

from fewwords.audio import Floats

MAX_BYTES = 350_000_000
"""Over two hours of audio. A full cache takes no more: each fold reads the takes in the same
order, so evicting the oldest would evict the very clip that is needed next."""


class FrameCache:
    def __init__(self) -> None:
        self._frames: dict[tuple[bytes, int], Floats] = {}
        self._bytes = 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy starts empty. Dask copies an engine between workers while it is in use."""
        return FrameCache, ()

    def get(self, samples: Floats, rate: int, encode: Callable[[], Floats]) -> Floats:
        """The frames of `samples`, from `encode` if they are not kept."""
        key = hashlib.sha256(samples.tobytes()).digest(), rate
        if (frames := self._frames.get(key)) is None:
            frames = encode()
            if self._bytes < MAX_BYTES:
                self._frames[key] = frames.copy()  # a view would keep its larger array alive
                self._bytes += frames.nbytes
        return frames
