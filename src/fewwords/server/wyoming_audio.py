"""What answers the audio of a Wyoming client, from `audio-start` to `audio-stop`."""

from dataclasses import replace

import numpy as np
from wyoming.asr import Transcript
from wyoming.event import Event
from wyoming.wake import Detection, NotDetected

from fewwords.audio.reading import MAX_CHANNELS
from fewwords.audio.samples import check_rate, wav_of
from fewwords.errors import AudioError
from fewwords.results import Result, join
from fewwords.server.service import Prompt, Service

MAX_AUDIO_BYTES = 4_000_000
"""Two minutes, as Home Assistant sends it."""
MIN_BLOCK_SECONDS, MAX_BLOCK_SECONDS = 0.04, 1
"""Each block has a fixed cost, and between blocks other calls get a turn."""
NO_INPUT_SECONDS = 10
"""Unless that timer is set. Home Assistant would wait for speech without end."""


class _Pcm:
    """Interleaved samples that wait to be recognised."""

    def __init__(self, first: Event) -> None:
        self.format = self.rate, self._width, self._channels = _format_of(first)
        self._data = bytearray()

    def add(self, chunk: Event) -> None:
        if _format_of(chunk) != self.format:
            raise AudioError("The audio changes its format. Send audio-start again first.")
        self._data += chunk.payload or b""
        check_size(len(self._data))

    @property
    def seconds(self) -> float:
        return len(self._data) // (self._width * self._channels) / self.rate

    def take(self, seconds: float) -> bytes:
        """Remove and return up to so many `seconds`, in whole samples."""
        size = round(min(seconds, self.seconds) * self.rate) * self._width * self._channels
        taken = bytes(self._data[:size])
        del self._data[:size]
        return taken


class Clip:
    """For an engine that cannot stream: the client ends the utterance, and it is one recording."""

    def __init__(self, service: Service, prompt: Prompt, first: Event) -> None:
        self._service = service
        self._prompt = prompt
        self._pcm = _Pcm(first)

    async def hear(self, chunk: Event) -> list[Event]:
        self._pcm.add(chunk)
        return []

    async def stop(self) -> list[Event]:
        service, result = self._service, join([])
        if data := self._pcm.take(self._pcm.seconds):
            wav = wav_of(data, *self._pcm.format)
            result, _ = await service.uploads.run(service.recognize, wav, "The audio", self._prompt)
        return [_transcript(service, self._prompt, result)]


class Command:
    """Answers as soon as the first utterance ends, and ignores the audio after it."""

    def __init__(self, service: Service, prompt: Prompt, first: Event) -> None:
        timers = replace(prompt.timers, no_input=prompt.timers.no_input or NO_INPUT_SECONDS)
        self._service = service
        self._prompt = prompt
        self._live = _Live(service, replace(prompt, timers=timers, wake=None), first)
        self._is_answered = False

    async def hear(self, chunk: Event) -> list[Event]:
        return [] if self._is_answered else self._answer(await self._live.hear(chunk))

    async def stop(self) -> list[Event]:
        return [] if self._is_answered else self._answer(await self._live.stop() or [join([])])

    def _answer(self, results: list[Result]) -> list[Event]:
        self._is_answered = bool(results)
        return [_transcript(self._service, self._prompt, result) for result in results[:1]]


class WakeWords:
    """Reports each wake word. The command after it is another request, to any recogniser."""

    def __init__(self, service: Service, prompt: Prompt, first: Event) -> None:
        options = replace(prompt.options, grammar=None, words=None, default_grammar=False)
        self._live = _Live(service, replace(prompt, options=options), first)
        self._timestamp: object = None
        self._has_detected = False

    async def hear(self, chunk: Event) -> list[Event]:
        self._timestamp = chunk.data.get("timestamp")
        return self._report(await self._live.hear(chunk))

    async def stop(self) -> list[Event]:
        events = self._report(await self._live.stop())
        return events if self._has_detected else [NotDetected().event()]

    def _report(self, results: list[Result]) -> list[Event]:
        self._has_detected |= bool(results)
        timestamp = self._timestamp if isinstance(self._timestamp, int) else None
        return [Detection(result.text, timestamp).event() for result in results]


class _Live:
    """A stream that takes Wyoming's chunks, and does its work off the event loop."""

    def __init__(self, service: Service, prompt: Prompt, first: Event) -> None:
        self._run = service.calls.run
        self._pcm = _Pcm(first)
        self._stream = service.stream(self._pcm.rate, prompt)

    async def hear(self, chunk: Event) -> list[Result]:
        self._pcm.add(chunk)
        results = []
        while self._pcm.seconds >= MIN_BLOCK_SECONDS:
            results += await self._run(self._feed_block)
        return results

    async def stop(self) -> list[Result]:
        return await self._run(lambda: self._feed_block() + self._stream.finish())

    def _feed_block(self) -> list[Result]:
        _, width, channels = self._pcm.format
        data = np.frombuffer(self._pcm.take(MAX_BLOCK_SECONDS), np.uint8)
        # A sample's two highest bytes are a 16-bit one. As in WAV files, a single byte is unsigned.
        highest = data.reshape(-1, channels, width)[..., -2:].copy()
        return self._stream.feed(highest.view("u1" if width == 1 else "<i2")[..., 0])


def _transcript(service: Service, prompt: Prompt, result: Result) -> Event:
    return Transcript(prompt.text_of(result), language=service.language).event()


def check_size(size: int) -> None:
    if size > MAX_AUDIO_BYTES:
        raise AudioError(f"The audio is larger than {MAX_AUDIO_BYTES / 1e6:g} MB. Send less.")


def _format_of(event: Event) -> tuple[int, int, int]:
    match event.data:
        case {"rate": int(rate), "width": int(width), "channels": int(channels)} if (
            1 <= width <= 4 and 1 <= channels <= MAX_CHANNELS
        ):
            check_rate(rate, "The audio")
            return rate, width, channels
    raise AudioError("The audio needs a rate, a width of 1 to 4 bytes and a number of channels.")
