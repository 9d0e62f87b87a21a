"""The studio as an ASGI app: the page's files, and the routes of its API."""

import json
import mimetypes
from collections.abc import Callable
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from fewwords.studio import live
from fewwords.studio.api import Api, Content
from fewwords.studio.edits import EDITS
from fewwords.web.errors import ERROR_HANDLERS
from fewwords.web.uploads import read_body

MAX_AUDIO_BYTES = 50_000_000
MAX_FORM_BYTES = 10_000_000

_PAGE_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; media-src blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "cache-control": "no-cache",  # or an upgrade could mix old modules with new
}


def create_app(folder: Path, *, channel: int | None = None) -> Starlette:
    """The studio for `folder`, which is made if need be. Serve it with a `web.running.Server`.

    Args:
        channel: The one channel of dropped files to keep, counted from 1. By default all are mixed.
    """
    # The Windows registry can map scripts to text/plain, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    api = Api(folder, channel)
    route = partial(_route, api)
    routes = [
        route("GET", "/state", api.state),
        route("GET", "/languages", api.languages),
        route("GET", "/take/thumbnail", api.thumbnail),
        route("GET", "/take/wav", api.wav),
        route("GET", "/model", api.model_file),
        route("POST", "/take", api.add_take, has_audio=True),
        route("POST", "/recognize", api.recognize, has_audio=True),
        *(route("POST", f"/{path}", partial(api.edit, edit)) for path, edit in EDITS.items()),
        route("POST", "/split", api.split),
        route("POST", "/undo", api.undo),
        route("POST", "/training/start", api.start_training),
        route("POST", "/training/stop", api.stop_training),
        WebSocketRoute("/listen", partial(live.converse, api.training)),
    ]
    page = _Page(packages=[("fewwords.studio", "static")], html=True)
    return Starlette(
        routes=[Mount("/api", routes=routes), Mount("/", page)], exception_handlers=ERROR_HANDLERS
    )


def _route(
    api: Api, method: str, path: str, answer: Callable[..., Content], *, has_audio: bool = False
) -> Route:
    """`answer` gets the fields, from the query or from a posted form, and then any audio."""

    async def endpoint(request: Request) -> Response:
        fields, audio = request.query_params, []
        if has_audio:
            audio = [await read_body(request, MAX_AUDIO_BYTES)]
        elif method == "POST":
            fields = QueryParams(await read_body(request, MAX_FORM_BYTES))
        if method == "POST":
            api.require_folder(fields.get("folder"))
        reply = await run_in_threadpool(answer, fields, *audio)
        if not isinstance(reply, Response):
            # Unlike Starlette's, this JSON is ASCII, so it can carry a name that is not Unicode.
            reply = Response(json.dumps(reply), media_type="application/json")
        reply.headers["cache-control"] = "no-store"
        return reply

    return Route(path, endpoint, methods=[method])


class _Page(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_PAGE_HEADERS)
        return response
