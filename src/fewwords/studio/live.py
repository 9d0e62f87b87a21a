"""The Test step: recognises the microphone's audio with the engine's own endpointing."""

import base64
from contextlib import suppress
from typing import Any

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from fewwords.audio import Audio, Floats
from fewwords.errors import FewwordsError, OptionError
from fewwords.model import Model
from fewwords.options import Timers
from fewwords.results import Reason, Result
from fewwords.stream import Stream
from fewwords.studio import sound
from fewwords.studio.background import BackgroundTraining

KEPT_SECONDS = Timers().max_length + Timers().incomplete


async def converse(training: BackgroundTraining, socket: WebSocket) -> None:
    """Each message is float32 samples, and an empty one is the last."""
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            query = socket.query_params
            if not query.get("rate", "").isdecimal():
                raise OptionError("Give the audio's rate.")
            test = LiveTest(int(query["rate"]), grammar=query.get("grammar") != "false")
            is_open = True
            while is_open:
                is_open = bool(data := await socket.receive_bytes())
                for reply in await run_in_threadpool(test.feed, training.require_model(), data):
                    await socket.send_json(reply)
        except FewwordsError as error:
            await socket.send_json({"error": str(error)})
        await socket.close()


class LiveTest:
    def __init__(self, rate: int, *, grammar: bool) -> None:
        self._rate = rate
        self._grammar = grammar
        self._model: Model | None = None
        self._stream: Stream
        self._unanswered: Floats = np.empty(0, np.float32)
        """The audio since the last result."""
        self._partial = ""

    def feed(self, model: Model, data: bytes) -> list[dict[str, Any]]:
        """The messages for the page: each final result, or else a partial one that has changed."""
        samples = np.frombuffer(data, "<f4", len(data) // 4)
        kept = self._unanswered[-round(KEPT_SECONDS * self._rate) :]
        self._unanswered = np.concatenate([kept, samples])
        if model is not self._model:  # a new model hears the utterance from its start
            self._stream = model.stream(self._rate, default_grammar=self._grammar)
            self._model, samples = model, self._unanswered
        if results := self._stream.feed(samples) + ([] if data else self._stream.finish()):
            clip = sound.trimmed(Audio(self._unanswered, self._rate))
            self._unanswered, self._partial = samples[:0], ""
            return [describe(each, clip) for each in results if each.reason is not Reason.NO_SPEECH]
        if not data or (partial := self._stream.partial.text) == self._partial:
            return []
        self._partial = partial
        return [{"partial": partial}]


def describe(result: Result, clip: Audio) -> dict[str, Any]:
    """A result with its own audio, which the page may play or save as a take."""
    wav = base64.b64encode(clip.to_wav()).decode()
    return result.to_dict() | {"wav": wav, "waveform": sound.thumbnail(clip)["waveform"]}
