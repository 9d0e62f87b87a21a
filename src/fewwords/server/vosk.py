"""Vosk's WebSocket protocol: each frame of audio gets exactly one reply."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from fewwords.errors import FewwordsError, OptionError
from fewwords.server.call import URL_FIELDS, Call, choices_in
from fewwords.server.fields import collect
from fewwords.server.service import Service


async def answer(service: Service, socket: WebSocket) -> None:
    # An error before `accept` refuses the handshake, which Asterisk reports to the dial plan.
    with service.calls.reserve(), suppress(WebSocketDisconnect):
        call = await _start(service, collect(socket.query_params.multi_items(), URL_FIELDS))
        await socket.accept()
        try:
            await _converse(socket, call, service)
        except FewwordsError as error:
            await socket.send_text(json.dumps({"error": str(error)}))
            await socket.close(WS_1008_POLICY_VIOLATION)


async def _start(service: Service, fields: Mapping[str, str]) -> Call:
    prompt = await service.prepare(fields)
    return await service.threads_for(prompt).run(Call, service, prompt, fields.get("sample_rate"))


async def _converse(socket: WebSocket, call: Call, service: Service) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        threads = service.threads_for(call.prompt)
        if (pcm := message.get("bytes")) is not None:
            call.receive(pcm)
            while call.has_block:
                await threads.run(call.feed_block)
            await socket.send_json(call.reply())
            continue
        match _parse(message["text"]):
            case {"config": dict(config)}:
                prompt = await service.prepare(choices_in(config), call.prompt)
                await service.threads_for(prompt).run(call.configure, prompt, config)
            case {"reset": _}:
                await socket.send_json(await threads.run(call.finish))
            case {"eof": _}:
                await socket.send_json(await threads.run(call.finish))
                await socket.close()
                return
            case _:
                raise OptionError('A text frame is {"config": {...}}, {"reset": 1} or {"eof": 1}.')


def _parse(text: str) -> Any:
    try:
        frame = json.loads(text)
        json.dumps(frame, ensure_ascii=False).encode()  # an escape can be half of a character
    except ValueError, RecursionError:
        raise OptionError("A text frame is not JSON. Send audio in binary frames.") from None
    return frame
