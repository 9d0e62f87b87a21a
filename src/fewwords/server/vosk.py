"""Vosk's WebSocket protocol: each frame of audio gets exactly one reply."""

import json
from contextlib import suppress
from typing import Any

from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from fewwords.errors import FewwordsError, OptionError
from fewwords.server.call import Call
from fewwords.server.service import Capacity, Service

MAX_COMMAND_CHARACTERS = 20_000
"""This bounds a phrase list, which is the only grammar that a client can send."""


async def answer(service: Service, socket: WebSocket) -> None:
    # An error before `accept` refuses the handshake, which Asterisk reports to the dial plan.
    with service.calls.reserve(), suppress(WebSocketDisconnect):
        call = await service.calls.run(Call, service, socket.query_params.multi_items())
        await socket.accept()
        try:
            await _converse(socket, call, service.calls)
        except FewwordsError as error:
            await socket.send_text(json.dumps({"error": str(error)}))
            await socket.close(WS_1008_POLICY_VIOLATION)


async def _converse(socket: WebSocket, call: Call, calls: Capacity) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        if (pcm := message.get("bytes")) is not None:
            call.receive(pcm)
            while call.has_block:
                await calls.run(call.feed_block)
            await socket.send_json(call.reply())
            continue
        match _parse(message["text"]):
            case {"config": dict(config)}:
                await calls.run(call.configure, config)
            case {"reset": _}:
                await socket.send_json(await calls.run(call.finish))
            case {"eof": _}:
                await socket.send_json(await calls.run(call.finish))
                await socket.close()
                return
            case _:
                raise OptionError('A text frame is {"config": {...}}, {"reset": 1} or {"eof": 1}.')


def _parse(text: str) -> Any:
    if len(text) > MAX_COMMAND_CHARACTERS:
        raise OptionError(f"A text frame may have {MAX_COMMAND_CHARACTERS:,} characters.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise OptionError("A text frame is not JSON. Send audio in binary frames.") from None
