"""Errors as HTTP replies, in the shape that OpenAI's clients read: {"error": {"message": ...}}."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse

from fewwords.errors import FewwordsError

WARNINGS_HEADER = "fewwords-warnings"
"""Holds the warnings of a reply that is not JSON, as a JSON list."""


class RequestError(FewwordsError):
    """A request that is refused, and the HTTP status that says why."""

    def __init__(self, message: str, status: int = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(message)
        self.status = status


class FullError(RequestError):
    def __init__(self, limit: str) -> None:
        message = f"The server is at its limit of {limit}. Try again later."
        super().__init__(message, HTTPStatus.SERVICE_UNAVAILABLE)


async def error_response(_: HTTPConnection, error: FewwordsError | HTTPException) -> JSONResponse:
    headers: Mapping[str, str] | None = None
    if isinstance(error, HTTPException):
        message, status, headers = error.detail, error.status_code, error.headers
    else:
        message = str(error)
        status = error.status if isinstance(error, RequestError) else HTTPStatus.BAD_REQUEST
    # A message may quote the client's JSON, which can hold characters that UTF-8 cannot encode.
    message = message.encode(errors="replace").decode()
    kind = HTTPStatus(status).name.lower()
    return JSONResponse({"error": {"message": message, "type": kind}}, status, headers)


ERROR_HANDLERS: Mapping[Any, Any] = {FewwordsError: error_response, HTTPException: error_response}
"""For `Starlette(exception_handlers=...)`. A WebSocket must catch its own errors once accepted."""
