"""Audio in memory: mono float32 samples, with full scale at ±1."""

import io
import wave
from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray

from fewwords.audio.converting import converted
from fewwords.audio.interrupts import keeping_interrupts
from fewwords.errors import AudioError

type Floats = NDArray[np.float32]

MIN_RATE = 4_000
MAX_RATE = 384_000


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono samples, shape (samples,), and their rate in hertz."""

    samples: Floats
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def is_mono_float32(self) -> bool:
        return self.samples.ndim == 1 and self.samples.dtype == np.float32

    def at_rate(self, rate: int) -> Audio:
        """The same sound at another rate."""
        if rate == self.rate or not len(self.samples):
            return Audio(self.samples, rate)
        samples = np.ascontiguousarray(self.samples, np.float32)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = self.rate
        with keeping_interrupts():
            frames = list(converted([frame], "mono", rate))
        return Audio(np.hstack([samples[:0], *(f.to_ndarray()[0] for f in frames)]), rate)

    def cut(self, start: float, end: float) -> Audio:
        """The part between two times, in seconds."""
        first, last = (max(0, round(time * self.rate)) for time in (start, end))
        return Audio(self.samples[first:last], self.rate)

    def to_pcm(self) -> bytes:
        """16-bit little-endian samples. A sound beyond full scale is scaled down, not clipped."""
        samples = self.samples / np.abs(self.samples).max(initial=1)
        return bytes(np.round(samples * 2**15).clip(max=2**15 - 1).astype("<i2").tobytes())

    def to_wav(self) -> bytes:
        """The same as a WAV file, which every browser plays."""
        return wav_of(self.to_pcm(), self.rate)


class _Pcm16(Audio):
    _pcm: NDArray[np.int16]

    def __init__(self, pcm: NDArray[np.int16], rate: int) -> None:
        vars(self).update(_pcm=pcm, rate=rate)

    @property
    def samples(self) -> Floats:
        return self._pcm * np.float32(2**-15)

    @property
    def seconds(self) -> float:
        return len(self._pcm) / self.rate


def compact(audio: Audio) -> Audio:
    """The same samples, kept in half the memory if 16 bits hold them exactly."""
    pcm = (audio.samples.clip(-1, 1 - 2**-15) * 2**15).astype(np.int16)
    packed = _Pcm16(pcm, audio.rate)
    return packed if np.array_equal(packed.samples, audio.samples) else audio


def wav_of(pcm: bytes | bytearray, rate: int, width: int = 2, channels: int = 1) -> bytes:
    """A WAV file of interleaved samples, each of `width` bytes."""
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((channels, width, rate, 0, "NONE", ""))
        file.writeframes(pcm)
    return buffer.getvalue()


def check_rate(rate: int, name: str) -> None:
    """Refuse a rate that no recording of speech has."""
    if not MIN_RATE <= rate <= MAX_RATE or rate != int(rate):
        raise AudioError(
            f"{name} has a rate of {rate} Hz. Use a whole number from {MIN_RATE} to {MAX_RATE}."
        )
