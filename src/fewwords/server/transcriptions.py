"""OpenAI's `POST /v1/audio/transcriptions`: one file in, one result out."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from fewwords.errors import OptionError
from fewwords.results import Result
from fewwords.server.fields import collect, switch, whole_number
from fewwords.server.service import CHOICES, DEFAULT_NAME, Prompt, Service
from fewwords.server.subtitles import cues_of, to_srt, to_vtt
from fewwords.storage.files import decode_text
from fewwords.web.errors import WARNINGS_HEADER, RequestError
from fewwords.web.uploads import read_form

MAX_UPLOAD_BYTES = 25_000_000
FORMATS = ("json", "text", "verbose_json", "srt", "vtt")
FIELDS = (*CHOICES, "channel", "model", "language", "response_format", "stream", "token")
NEEDLESS = ("temperature", "timestamp_granularities")
"""OpenAI's fields that change nothing: the search is not random, and all times are always given."""
UNSUPPORTED = (
    "chunking_strategy",
    "include",
    "keywords",
    "known_speaker_names",
    "known_speaker_references",
    "languages",
    "prompt",
)
"""OpenAI's other fields. Apps send some of them unasked, so each gets a warning, not an error."""


async def transcribe(service: Service, request: Request) -> Response:
    with service.room.admit(request) as request:
        name, data, pairs = await _read(request)
        fields = collect((pair for pair in pairs if pair[0] not in NEEDLESS + UNSUPPORTED), FIELDS)
        response_format = _response_format(fields)
        channel = whole_number(fields["channel"], "channel") if "channel" in fields else None
        if (model := fields.get("model")) in service.grammars:
            fields = collect([*fields.items(), ("grammar", model)], FIELDS)
        prompt = await service.prepare(fields)
        result, seconds = await service.uploads.run(service.recognize, data, name, prompt, channel)
    reply = _describe(result, prompt)
    if warnings := _warnings(service, dict(pairs)) + (prompt.own.warnings if prompt.own else []):
        reply["warnings"] = warnings
    if response_format == "verbose_json":
        reply |= _details(service, result, seconds)
    return _response(response_format, result, reply)


async def list_models(service: Service, _: Request) -> Response:
    models = [_model(name) for name in dict.fromkeys([DEFAULT_NAME, *service.grammars])]
    return JSONResponse({"object": "list", "data": models})


async def get_model(service: Service, request: Request) -> Response:
    if (name := request.path_params["name"]) not in (DEFAULT_NAME, *service.grammars):
        raise RequestError(f'There is no model "{name}". See /v1/models.', HTTPStatus.NOT_FOUND)
    return JSONResponse(_model(name))


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": DEFAULT_NAME}


async def _read(request: Request) -> tuple[str, bytes, list[tuple[str, str]]]:
    """The audio file's name and bytes, and the other fields of the URL and the form."""
    form = await read_form(request, MAX_UPLOAD_BYTES)
    try:
        files = form.getlist("file")
        if len(files) != 1 or not isinstance(file := files[0], UploadFile):
            raise OptionError('The form needs one audio file. Send it as "file".')
        pairs = request.query_params.multi_items()
        pairs += [(k, await _text_of(v, k)) for k, v in form.multi_items() if k != "file"]
        # OpenAI's clients write a list as a field name[] for each item, and an object as name[key].
        if lines := [value for name, value in pairs if name == "list[]"]:
            pairs = [*(pair for pair in pairs if pair[0] != "list[]"), ("list", "\n".join(lines))]
        pairs = [(name.partition("[")[0], value) for name, value in pairs]
        return file.filename or "The upload", await file.read(), pairs
    finally:
        await form.close()


async def _text_of(value: UploadFile | str, name: str) -> str:
    """A field may come as a file, as from `curl -F grammar=@pin.jsgf`."""
    return value if isinstance(value, str) else decode_text(await value.read(), name, OptionError)


def _response_format(fields: Mapping[str, str]) -> str:
    if switch(fields.get("stream", False), "stream"):
        raise OptionError("A reply cannot be streamed. For live audio, use the WebSocket.")
    if (name := fields.get("response_format", "json")) not in FORMATS:
        raise OptionError(f'The response format is "{name}". Give one of {", ".join(FORMATS)}.')
    return name


def _warnings(service: Service, fields: Mapping[str, str]) -> list[str]:
    warnings = [f'"{name}" has no effect here.' for name in UNSUPPORTED if fields.get(name)]
    asked, served = (
        (code or "").lower().partition("-")[0]
        for code in (fields.get("language"), service.language)
    )
    if asked and asked != served:
        warnings.append('"language" has no effect here. The model has one vocabulary.')
    return warnings


def _describe(result: Result, prompt: Prompt) -> dict[str, Any]:
    reply = result.to_dict() | {"text": prompt.text_of(result)}
    if result.alternatives:
        reply["alternatives"] = [_describe(each, prompt) for each in result.alternatives]
    return reply


def _details(service: Service, result: Result, seconds: float) -> dict[str, Any]:
    return {
        "task": "transcribe",
        "language": service.language or "und",  # ISO 639's code for an undetermined language
        "duration": round(seconds, 3),
        "segments": [{"id": n, **cue._asdict()} for n, cue in enumerate(cues_of(result.words))],
    }


def _response(response_format: str, result: Result, reply: Mapping[str, Any]) -> Response:
    headers = {WARNINGS_HEADER: json.dumps(reply["warnings"])} if "warnings" in reply else None
    match response_format:
        case "text":
            return PlainTextResponse(reply["text"] + "\n", headers=headers)
        case "srt":
            return PlainTextResponse(to_srt(cues_of(result.words)), headers=headers)
        case "vtt":
            return Response(to_vtt(cues_of(result.words)), headers=headers, media_type="text/vtt")
    return JSONResponse(reply)
