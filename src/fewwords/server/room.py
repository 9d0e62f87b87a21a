"""The memory that uploads share."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus

from starlette.requests import Request
from starlette.types import Message, Receive

from fewwords.web.errors import FullError, RequestError


@dataclass(eq=False)
class _Upload:
    size: int = 0
    is_dropped: bool = False


class UploadRoom:
    """Counts the bytes that uploads have sent. Only the event loop uses it, so it has no lock.

    When it is full, the upload that has been silent longest gives way to one that is arriving, so
    stalled clients cannot keep others out.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._used = 0
        self._silent: dict[_Upload, asyncio.Timeout] = {}
        """The uploads that the server is waiting for, with the longest wait first."""

    @contextmanager
    def admit(self, request: Request) -> Iterator[Request]:
        """`request`, with a body that takes room as it is read and keeps it to the block's end."""
        upload = _Upload()
        try:
            yield Request(request.scope, partial(self._receive, upload, request.receive))
        finally:
            self._release(upload)

    async def _receive(self, upload: _Upload, receive: Receive) -> Message:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._silent[upload]:
                    message = await receive()
        finally:
            self._silent.pop(upload, None)
        if upload.is_dropped:
            raise RequestError(
                "The upload stalled while others needed its room.", HTTPStatus.REQUEST_TIMEOUT
            )
        self._make_room(size := len(message.get("body", b"")))
        upload.size += size
        self._used += size
        return message

    def _make_room(self, size: int) -> None:
        while self._used + size > self._max_bytes:
            if not (upload := next((each for each in self._silent if each.size), None)):
                raise FullError(f"{self._max_bytes / 1e6:g} MB of uploads")
            upload.is_dropped = True
            self._release(upload)
            self._silent.pop(upload).reschedule(0)  # ends its wait at once

    def _release(self, upload: _Upload) -> None:
        self._used -= upload.size
        upload.size = 0
