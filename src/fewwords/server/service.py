"""What every protocol serves: a model, its grammars, and the options that a request may choose."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from pathlib import Path
from typing import Any

import numpy as np

from fewwords.audio.sources import Source, TooLongError
from fewwords.engines.protocol import Transcriber
from fewwords.errors import GrammarError, OptionError
from fewwords.grammar import Grammar
from fewwords.model import Model
from fewwords.options import MAX_UTTERANCE_SECONDS, RecognitionOptions, Timers
from fewwords.results import Reason, Result
from fewwords.server.capacity import Capacity, Threads
from fewwords.server.compiler import Compiler
from fewwords.server.fields import number, switch, whole_number
from fewwords.server.own_grammars import find_brought, longest_utterance
from fewwords.server.room import UploadRoom
from fewwords.server.worker import Compiled
from fewwords.stream import Stream
from fewwords.web.errors import RequestError

MAX_HELD_BYTES = 500_000_000
"""The total size of the uploads that are arriving or waiting."""
MAX_CLIP_SECONDS = 30
"""For an engine that classifies one entry a clip, and holds all of it in memory."""
CHOSEN_TIMERS = ("no_input", "end_of_speech", "incomplete")
"""The timers that a client may set. `max_length` is not one, because it bounds a call's memory."""
CHOICES = ("grammar", "list", "words", "default_grammar", "threshold", "reject", "alternatives")
"""What any request may choose. Live audio may also choose `CHOSEN_TIMERS`."""
MAX_CHOSEN_ALTERNATIVES = 20
"""Each takes some milliseconds, during which other calls are slowed."""
DEFAULT_NAME = "fewwords"
"""Some clients can choose only a "model": this one for the default, or a grammar's name."""


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """What to listen for, and the text to return after silence or a rejection."""

    options: RecognitionOptions = field(default_factory=RecognitionOptions)
    timers: Timers = field(default_factory=Timers)
    wake: str | None = None
    """The entry that must come before each command in live audio."""
    no_match_text: str = ""
    no_input_text: str = ""
    own: Compiled | None = None
    """The request's own grammar, whose memory is counted for as long as this holds it."""

    def text_of(self, result: Result) -> str:
        """The whole answer as one string, because many clients read only `text`."""
        if result.reason is None:
            # With slots, the value is only their tags run together.
            return result.text if result.slots else result.value or result.text
        return self.no_input_text if result.reason is Reason.NO_SPEECH else self.no_match_text


class Service:
    def __init__(
        self,
        model: Model,
        default: Prompt,
        grammars: Mapping[str, Grammar],
        *,
        max_calls: int,
        language: str | None = None,
    ) -> None:
        """Serve `model`. A request gets `default`, unless it chooses otherwise."""
        self.model = model
        self.default = replace(default, options=model.options_in_force(default.options))
        self.grammars = dict(grammars)
        self.language = language
        self.calls = Capacity(max_calls, "calls")
        self._own_grammar_calls = Threads()
        self.uploads = Threads()
        self._compiler = Compiler(model, max_calls)
        self.room = UploadRoom(MAX_HELD_BYTES)
        self.can_stream = isinstance(model.classifier, Transcriber)
        self._max_seconds = MAX_UTTERANCE_SECONDS if self.can_stream else MAX_CLIP_SECONDS
        # Compile each grammar now, so that a bad one fails at start-up and no caller has to wait.
        tone = np.sin(np.arange(4_000))
        for prompt in (self.default, *(self.choose({"grammar": name}) for name in grammars)):
            model.recognize_source(Source(tone, 8_000), prompt.options)
        if default.wake is not None:
            self.stream(8_000, self.default)

    async def prepare(self, choices: Mapping[str, object], prompt: Prompt | None = None) -> Prompt:
        """`choose`, for a client that may bring its own grammar or list."""
        if brought := find_brought(choices, self.grammars):
            return self.choose(choices, prompt, await self._compiler.compile(brought))
        return self.choose(choices, prompt)

    def choose(
        self,
        choices: Mapping[str, object],
        prompt: Prompt | None = None,
        own: Compiled | None = None,
    ) -> Prompt:
        """Apply a client's `CHOICES` and `CHOSEN_TIMERS` to `prompt`, or to the default prompt."""
        prompt = prompt or self.default
        chosen = {name: value for name, value in choices.items() if value is not None}
        if constraint := self._constraint(chosen, own):
            prompt = replace(prompt, own=own)
        timers = {name: number(chosen[name], name) for name in CHOSEN_TIMERS if name in chosen}
        options = replace(prompt.options, **constraint, **_rejection(chosen))
        if "alternatives" in chosen:
            count = whole_number(chosen["alternatives"], "alternatives")
            if count > MAX_CHOSEN_ALTERNATIVES:
                raise OptionError(f"A request may ask for {MAX_CHOSEN_ALTERNATIVES} alternatives.")
            options = replace(options, alternatives=count)
        return replace(prompt, options=options, timers=replace(prompt.timers, **timers))

    def threads_for(self, prompt: Prompt) -> Threads:
        """A call's own grammar may be slow to search, and must not queue ahead of other calls."""
        return self._own_grammar_calls if prompt.own else self.calls

    def stream(self, rate: int, prompt: Prompt) -> Stream:
        timers = prompt.timers
        if prompt.own and prompt.own.grammar:
            longest = longest_utterance(self.model, prompt.own.grammar)
            timers = replace(timers, max_length=min(timers.max_length, longest))
        return self.model.stream(rate, timers=timers, wake=prompt.wake, **vars(prompt.options))

    def recognize(
        self, data: bytes, name: str, prompt: Prompt, channel: int | None = None
    ) -> tuple[Result, float]:
        """The result for a file's bytes, and its length in seconds. Errors call it `name`."""
        source = Source(data, None, channel, name, self._max_seconds)
        try:
            return self.model.recognize_source(source, prompt.options), source.seconds
        except TooLongError as error:
            raise RequestError(str(error), HTTPStatus.REQUEST_ENTITY_TOO_LARGE) from error

    def _constraint(self, chosen: Mapping[str, Any], own: Compiled | None) -> dict[str, Any]:
        """The options that say what may be said. One choice among them replaces them all."""
        if own:  # where nothing may be said, a count stands in, and `Call` refuses what it gives
            return {"grammar": own.grammar, "words": None if own.grammar else 1}
        if "grammar" in chosen or "words" in chosen:
            grammar = self._grammar(str(chosen["grammar"])) if "grammar" in chosen else None
            return {"grammar": grammar, "words": chosen.get("words")}
        if "default_grammar" not in chosen:
            return {}
        is_default = switch(chosen["default_grammar"], "default_grammar")
        options = self.default.options if is_default else RecognitionOptions(default_grammar=False)
        return {name: getattr(options, name) for name in ("grammar", "words", "default_grammar")}

    def _grammar(self, name: str) -> Grammar:
        if name not in self.grammars:
            known = ", ".join(self.grammars) or "none; start it with --grammars FOLDER"
            raise OptionError(f'There is no grammar "{name}". The server has {known}.')
        return self.grammars[name]


def _rejection(chosen: Mapping[str, object]) -> dict[str, Any]:
    """The options that say what to accept. Each replaces the default of the other."""
    rejection: dict[str, Any] = {}
    if "reject" in chosen:
        rejection["reject"] = switch(chosen["reject"], "reject")
    if "threshold" in chosen:
        return {"reject": True, "threshold": number(chosen["threshold"], "threshold")} | rejection
    return rejection if rejection.get("reject", True) else rejection | {"threshold": None}


def load_grammars(folder: Path) -> dict[str, Grammar]:
    """Each JSGF file in `folder`, under its name without the extension."""
    paths = sorted(folder.glob("[!.]*.[jJ][sS][gG][fF]"))
    if not paths:
        raise GrammarError(f"{folder} is not a folder that holds .jsgf files.")
    return {path.stem: Grammar.load(path) for path in paths}
