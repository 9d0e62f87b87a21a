"""Who may use a web app: not other machines' users, nor other pages in this machine's browser."""

import hashlib
import hmac
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from ipaddress import ip_address
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fewwords.errors import OptionError
from fewwords.web.errors import WARNINGS_HEADER, RequestError, error_response

_ISOLATING_HEADERS = {
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    port: int = 0
    """0 takes any free port."""
    token: str | None = field(default=None, repr=False)
    """The secret that every request must carry. Only loopback may go without one."""
    certificate: Path | None = None
    """A PEM certificate chain, which turns on TLS."""
    key: Path | None = None
    """The certificate's private key, unless that is in the same file."""
    origins: Sequence[str] = ()
    """The other web sites whose pages may send requests, such as https://app.example."""

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise OptionError(
                f'Other machines can reach "{self.host}", so it needs a token. '
                "Set FEWWORDS_TOKEN to a long random secret, or give --token."
            )
        if self.token is not None and not re.fullmatch(r"[\w.~-]+", self.token, re.ASCII):
            raise OptionError(
                "The token must fit in a URL. Use letters, digits and - . _ ~, "
                "as `openssl rand -hex 16` gives."
            )
        if self.key and not self.certificate:
            raise OptionError(f"The key {self.key} needs its certificate. Give --certificate.")
        object.__setattr__(self, "origins", tuple(map(_as_browsers_send, self.origins)))


def _as_browsers_send(origin: str) -> str:
    match = re.fullmatch(r"([a-z][a-z\d+.-]*)://([a-z\d_.:\[\]-]+)/?", origin.lower())
    if not match:
        raise OptionError(
            f'"{origin}" is not an origin. Name each site by its scheme, host and any port, '
            "as in https://app.example or http://localhost:5173."
        )
    scheme, host = match.groups()
    default_port = {"http": ":80", "https": ":443"}.get(scheme, "")
    return f"{scheme}://{host.removesuffix(default_port)}"


def is_loopback(host: str) -> bool:
    """Whether `host` is this machine, whatever DNS says."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def protect(app: ASGIApp, access: Access) -> ASGIApp:
    """`app`, behind checks of the Host, the Origin and the token, for HTTP and WebSocket.

    The token comes as `Authorization: Bearer` or as `?token=`. A browser that visits with the
    second gets a cookie, which stands in for the token from then on.
    """

    async def guarded_app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await app(scope, receive, send)
            return
        request, respond, cookie = HTTPConnection(scope), app, None
        try:
            if request.headers.get("origin") not in access.origins:
                _check_origin(request.headers)
            if access.token is None:
                _check_host(request.headers)
            else:
                cookie = _check_token(request, access.token)
        except RequestError as error:
            respond = await error_response(request, error)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _ISOLATING_HEADERS.items():
                    headers.setdefault(name, value)
                if cookie:
                    headers.append("set-cookie", cookie)
            await send(message)

        await respond(scope, receive, send_with_headers)

    if not access.origins:
        return guarded_app
    # CORS goes outside, because a browser's preflight has no token, and a page must read errors.
    return CORSMiddleware(
        guarded_app,
        access.origins,
        allow_methods=("GET", "POST"),
        allow_headers=("*",),
        expose_headers=(WARNINGS_HEADER,),
    )


def _check_host(headers: Headers) -> None:
    """Stop DNS rebinding, in which a page points its own name at this machine.

    This check is not needed with a token, because such a page has neither it nor the cookie.
    """
    match = re.fullmatch(r"(?:\[([^\]]+)\]|([^:]+))(?::\d+)?", headers.get("host", ""))
    if not match or not is_loopback(match[1] or match[2]):
        raise RequestError(
            "The Host header is not this machine. Use localhost, or start with a token.",
            HTTPStatus.FORBIDDEN,
        )


def _check_origin(headers: Headers) -> None:
    """Refuse requests from another web page, unless the user followed a link on it."""
    if (origin := headers.get("origin")) is not None:
        # The scheme is left out, because a proxy may have added TLS.
        is_foreign = origin.partition("://")[2].lower() != headers.get("host", "?").lower()
    else:  # as for an <audio> or <script> element
        is_foreign = (
            headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and headers.get("sec-fetch-dest") != "document"
        )
    if is_foreign:
        raise RequestError("Requests from other web pages are refused.", HTTPStatus.FORBIDDEN)


def _check_token(request: HTTPConnection, token: str) -> str | None:
    """Refuse a request without the token. Return the cookie to set, if it was in the URL."""
    # Browsers send a cookie to all ports of a host, so it names its port and holds only a hash.
    _, port = request.scope.get("server") or ("", "")
    name, value = f"fewwords-{port}", hashlib.sha256(token.encode()).hexdigest()
    if _equal(request.query_params.get("token", ""), token):
        secure = "; Secure" if request.scope["scheme"] == "https" else ""
        return f"{name}={value}; Path=/; HttpOnly; SameSite=Strict{secure}"
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and _equal(bearer.strip(), token):
        return None
    if _equal(request.cookies.get(name, ""), value):
        return None
    raise RequestError(
        "The token is missing or wrong. Send it as Authorization: Bearer TOKEN, or ?token=TOKEN.",
        HTTPStatus.UNAUTHORIZED,
    )


def _equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
