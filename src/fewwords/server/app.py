"""The routes."""

import socket
from functools import partial

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route, WebSocketRoute

from fewwords.server import transcriptions, vosk, wyoming
from fewwords.server.service import Service
from fewwords.web.errors import ERROR_HANDLERS


def create_app(
    service: Service, wyoming_listener: socket.socket | None, idle_seconds: float
) -> Starlette:
    """The app for a `web.running.Server`. While it runs, it answers on `wyoming_listener` too."""
    transcribe = partial(transcriptions.transcribe, service)
    return Starlette(
        routes=[
            Route("/v1/audio/transcriptions", transcribe, methods=["POST"]),
            Route("/v1/models", partial(transcriptions.list_models, service)),
            Route("/v1/models/{name}", partial(transcriptions.get_model, service)),
            *(Route(path, partial(_health, service)) for path in ("/health", "/")),
            WebSocketRoute("/", partial(vosk.answer, service)),
        ],
        exception_handlers=ERROR_HANDLERS,
        lifespan=(
            (lambda _: wyoming.serving(service, wyoming_listener, idle_seconds))
            if wyoming_listener
            else None
        ),
    )


async def _health(service: Service, _: Request) -> JSONResponse:
    return JSONResponse(
        {
            "status": "ok",
            "engine": service.model.engine,
            "entries": len(service.model.entries),
            "grammars": list(service.grammars),
            "calls": service.calls.used,
            "max_calls": service.calls.limit,
        }
    )
