"""Wyoming, Home Assistant's protocol: a speech-to-text service, and one for a wake word."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from typing import cast

from wyoming.audio import AudioStart
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import AsrModel, AsrProgram, Attribution, Info, WakeModel, WakeProgram

from fewwords.errors import FewwordsError, OptionError
from fewwords.server.service import DEFAULT_NAME, Service
from fewwords.server.wyoming_audio import Clip, Command, WakeWords, check_size

LINGER_SECONDS = 1
_NOT_AN_EVENT = "That is not a Wyoming event."
_NO_AUDIO = AudioStart(rate=16_000, width=2, channels=1).event()
"""Stands for the start of a request that is stopped before it has one."""

type _Request = Clip | Command | WakeWords


@asynccontextmanager
async def serving(
    service: Service, listener: socket.socket, idle_seconds: float
) -> AsyncIterator[None]:
    """Answer on `listener` until the block ends."""
    tasks: set[asyncio.Task[None]] = set()

    def start(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(_Connection(service, reader, writer, idle_seconds).run())
        tasks.add(task)
        task.add_done_callback(tasks.discard)

    with closing(await asyncio.start_server(start, sock=listener)):
        yield
        for task in tasks:
            task.cancel()


@dataclass
class _Connection:
    _service: Service
    _reader: asyncio.StreamReader
    _writer: asyncio.StreamWriter
    _idle_seconds: float

    def __post_init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._prompt = self._service.default
        self._kind: type[_Request] = Command if self._service.can_stream else Clip
        self._request: _Request | None = None

    async def run(self) -> None:
        try:
            with suppress(OSError, EOFError):  # the client has gone, or has been idle too long
                await self._converse()
        finally:
            self._writer.transport.abort()  # close would wait on a client that does not read

    async def _converse(self) -> None:
        try:
            with self._service.calls.reserve():
                while event := await self._read():
                    for reply in await self._replies_to(event):
                        await self._write(reply)
        except FewwordsError as error:
            await self._write(Error(str(error).encode(errors="replace").decode()).event())
            # Closing with audio unread would reset the connection, and the error could be lost.
            async with asyncio.timeout(LINGER_SECONDS):
                self._writer.write_eof()
                while await self._reader.read(1 << 16):
                    pass

    async def _replies_to(self, event: Event) -> list[Event]:
        service = self._service
        match event.type:
            case "describe":
                return [_info(service).event()]
            case "transcribe":
                name = event.data.get("name")
                self._reset()
                self._prompt = service.choose(
                    {"grammar": None if name in ("", DEFAULT_NAME) else name}
                )
            case "detect":
                _check_wake_words(event.data.get("names"), service.default.wake)
                self._reset()
                self._kind = WakeWords
            case "audio-start":
                self._request = self._kind(service, self._prompt, event)
            case "audio-chunk":
                self._request = self._request or self._kind(service, self._prompt, event)
                return await self._request.hear(event)
            case "audio-stop":
                request = self._request or self._kind(service, self._prompt, _NO_AUDIO)
                self._reset()
                return await request.stop()
        return []

    async def _read(self) -> Event | None:
        reader = cast("asyncio.StreamReader", _BoundedReader(self._reader))
        try:
            event = await asyncio.wait_for(async_read_event(reader), self._idle_seconds)
        except (AttributeError, KeyError, RecursionError) as error:
            raise OptionError(_NOT_AN_EVENT) from error
        if event is None:  # `wyoming` gives this at the end, and also for what it cannot parse
            if self._reader.at_eof():
                return None
            raise OptionError(_NOT_AN_EVENT)
        if not isinstance(data := event.data or {}, dict):
            raise OptionError("The event's data is not a JSON object.")
        return Event(event.type, data, event.payload)

    async def _write(self, event: Event) -> None:
        await asyncio.wait_for(async_write_event(event, self._writer), self._idle_seconds)


class _BoundedReader:
    """Limits each read, because `wyoming` would read as many bytes as an event's header claims."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self.readline = reader.readline

    async def readexactly(self, size: int) -> bytes:
        check_size(size)
        return await self._reader.readexactly(size)


def _check_wake_words(names: object, wake: str | None) -> None:
    if wake is None:
        raise OptionError("The server has no wake word. Start it with --wake ENTRY.")
    if names and not (isinstance(names, list) and wake in names):
        raise OptionError(f'The server\'s only wake word is "{wake}".')


def _info(service: Service) -> Info:
    languages = [service.language] if service.language else []
    descriptions = {DEFAULT_NAME: f"{len(service.model.entries)} entries"}
    descriptions |= {name: f"The grammar {name}" for name in service.grammars}
    models = [AsrModel(*_artifact(*each), languages) for each in descriptions.items()]
    # Home Assistant's own detector misses the end of a short command, and then waits for 15 s.
    needs_vad = not service.can_stream
    info = Info(asr=[AsrProgram(*_artifact(DEFAULT_NAME), models, requires_external_vad=needs_vad)])
    if wake := service.default.wake:
        model = WakeModel(*_artifact(wake), languages, phrase=wake)
        info.wake = [WakeProgram(*_artifact(DEFAULT_NAME), [model])]
    return info


def _artifact(
    name: str, description: str | None = None
) -> tuple[str, Attribution, bool, str | None, None]:
    """The fields that programs and models begin with. Each is installed, and has no version."""
    return name, Attribution(name="fewwords", url=""), True, description, None
