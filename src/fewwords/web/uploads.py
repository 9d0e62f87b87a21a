"""Request bodies, read into memory within a size and a time. Nothing is written to disk."""

import asyncio
import logging
import sys
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from http import HTTPStatus

from starlette.datastructures import FormData
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from fewwords.web.errors import RequestError

UPLOAD_SECONDS = 60
MAX_FILES = 100
MAX_FIELDS = 2_000
"""OpenAI's clients send each item of a list as a field."""

# A malformed form is reported to the client, so it is not logged as well.
logging.getLogger("python_multipart").addHandler(logging.NullHandler())


async def read_body(request: Request, max_bytes: int) -> bytes:
    """The whole body. One that is larger or slower than allowed raises `RequestError`."""
    async with _limited(request, max_bytes) as chunks:
        return b"".join([chunk async for chunk in chunks])


async def read_form(request: Request, max_bytes: int) -> FormData:
    """A multipart form, with the limits of `read_body`. Close it to free its files."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise RequestError("The body is not a form. Send multipart/form-data, as curl -F does.")
    async with _limited(request, max_bytes) as chunks:
        try:
            parser = _InMemoryParser(
                request.headers, chunks, max_files=MAX_FILES, max_fields=MAX_FIELDS
            )
            return await parser.parse()
        except (MultiPartException, ValueError) as error:  # python-multipart raises the second
            raise RequestError(f"The form cannot be read: {error}") from error


class _InMemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize


@asynccontextmanager
async def _limited(request: Request, max_bytes: int) -> AsyncIterator[AsyncGenerator[bytes]]:
    def check_size(size: int) -> None:
        if size > max_bytes:
            raise RequestError(
                f"The upload is larger than {max_bytes / 1e6:g} MB. Compress it or split it.",
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            )

    async def counted() -> AsyncGenerator[bytes]:
        size = 0
        async for chunk in request.stream():
            check_size(size := size + len(chunk))
            yield chunk

    check_size(int(request.headers.get("content-length", 0)))
    try:
        async with asyncio.timeout(UPLOAD_SECONDS), aclosing(counted()) as chunks:
            yield chunks
    except TimeoutError:
        message = f"The upload took more than {UPLOAD_SECONDS:g} s."
        raise RequestError(message, HTTPStatus.REQUEST_TIMEOUT) from None
    except ClientDisconnect:
        raise RequestError("The upload was cut off.") from None
