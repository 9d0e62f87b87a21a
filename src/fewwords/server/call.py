"""One call in Vosk's protocol: its settings, its stream and its replies. No I/O happens here."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from fewwords.corpus.spelling import quote_some
from fewwords.errors import OptionError
from fewwords.results import UNKNOWN, Reason, Result, Word, join, joint_confidence
from fewwords.server.fields import whole_number
from fewwords.server.service import CHOICES, CHOSEN_TIMERS, MAX_CHOSEN_ALTERNATIVES, Prompt, Service

type Json = dict[str, Any]

DEFAULT_RATE = 8_000
SAMPLE_BYTES = 2
MIN_BLOCK_SECONDS = 0.1
"""Shorter frames are gathered into one block, because each block has a fixed cost."""
MAX_BLOCK_SECONDS = 1
"""A longer frame is split into blocks, so that other calls get a turn between them."""
SETTLING_SECONDS = 1.25
"""A word's confidence is final after this: a second of context, plus the encoder's delay."""
PARTIAL_SECONDS = 0.35
"""Between updates of the partial result. Each judges all the words so far, which is costly.
A wake word is not kept waiting, because a client may chime at it."""
MAX_WARNINGS = 20
"""A client that sends config after config would pile them up."""
URL_FIELDS = (*CHOICES, *CHOSEN_TIMERS, "sample_rate", "token")
MEANING_KEYS = ("value", "intent", "slots")
CONFIG_KEYS = (
    *CHOICES,
    *CHOSEN_TIMERS,
    "sample_rate",
    "word_count",
    "phrase_list",
    "max_alternatives",
)


def choices_in(config: Mapping[str, Any]) -> Mapping[str, object]:
    """A config frame's choices, under the names that `Service.prepare` knows."""
    if "model" in config:
        raise OptionError("A client cannot choose a model. Choose a grammar instead.")
    if config.get("words", True) not in (True, False):
        raise OptionError('In a config, "words" is true or false. Give "word_count" instead.')
    choices = {**config, "words": config.get("word_count")}
    if (most := config.get("max_alternatives")) is not None:
        count = whole_number(most, "max_alternatives")
        choices["alternatives"] = min(count, MAX_CHOSEN_ALTERNATIVES)  # Vosk has no limit
    return choices


class Call:
    def __init__(self, service: Service, prompt: Prompt, rate: object) -> None:
        self._service = service
        self._rate = DEFAULT_RATE
        self._shows_words = True
        self._seconds = 0.0  # times count from the start of the call, through every restart
        self._unsent: list[Result] = []
        self._partial: Json
        self._partial_due: float
        self._warnings: deque[str] = deque(maxlen=MAX_WARNINGS)
        self.configure(prompt, {"sample_rate": rate} if rate else {})

    def configure(self, prompt: Prompt, config: Mapping[str, Any]) -> None:
        """Apply a config frame, which chose `prompt`, and forget any utterance in progress."""
        self.prompt = prompt
        if unknown := config.keys() - CONFIG_KEYS:  # Vosk's clients expect the call to go on
            self._warnings.append(f"In a config, {quote_some(unknown)} has no effect here.")
        self._warnings.extend(prompt.own.warnings if prompt.own else ())
        self._rate = whole_number(config.get("sample_rate", self._rate), "sample_rate")
        self._shows_words = config.get("words", self._shows_words)
        self._restart()

    def receive(self, pcm: bytes) -> None:
        self._waiting += pcm

    @property
    def has_block(self) -> bool:
        return len(self._waiting) >= self._bytes_in(MIN_BLOCK_SECONDS)

    def feed_block(self) -> None:
        block = self._waiting[: self._bytes_in(MAX_BLOCK_SECONDS)]
        del self._waiting[: len(block)]
        self._seconds += len(block) / self._bytes_in(1)
        self._unsent += (results := self._stream.feed(block))
        if not results and self.prompt.wake is None and self._seconds < self._partial_due:
            return
        self._partial_due = self._seconds + PARTIAL_SECONDS
        self._partial = {"partial": self._settled_text()}
        if self.prompt.wake is not None:
            self._partial |= self._wake(self._stream.partial)

    def reply(self) -> Json:
        """The one reply to a frame of audio."""
        return self._with_warnings(self._final() if self._unsent else self._partial)

    def finish(self) -> Json:
        """End any utterance in progress, and be ready for another."""
        self.feed_block()
        self._unsent += self._stream.finish()
        reply = self._final()
        self._restart()
        return self._with_warnings(reply)

    def _settled_text(self) -> str:
        # Asterisk can take the last partial for the answer. Under a constraint, an utterance is
        # accepted whole or not at all, so no word is safe to show before it ends.
        if self.prompt.options.is_constrained:
            return ""
        settled = self._seconds - self._stream_start - SETTLING_SECONDS
        words = [word.word for word in self._stream.partial.words if word.end < settled]
        return "" if words == [UNKNOWN] else " ".join(words)

    def _with_warnings(self, reply: Json) -> Json:
        """A config gets no reply, so its warnings go with the next."""
        warnings = list(dict.fromkeys(self._warnings))
        self._warnings.clear()
        return reply | {"warnings": warnings} if warnings else reply

    def _restart(self) -> None:
        self._stream = self._service.stream(self._rate, self.prompt)
        self._stream_start = self._seconds
        self._waiting = bytearray()
        self._partial = {"partial": ""}
        self._partial_due = 0.0

    def _bytes_in(self, seconds: float) -> int:
        return SAMPLE_BYTES * int(seconds * self._rate)

    def _final(self) -> Json:
        """A long frame can end several utterances. They share a reply, so that none comes late."""
        results, self._unsent = self._unsent, []
        reply = self._reply_to(results)
        if len(results) > 1:  # a shared reply has no one intent, slots or alternatives
            reply["utterances"] = [self._reply_to([result]) for result in results]
        return reply

    def _reply_to(self, results: Sequence[Result]) -> Json:
        result = _join_whole(results) if self.prompt.options.is_constrained else join(results)
        if self.prompt.own and not self.prompt.own.grammar and result.reason != Reason.NO_SPEECH:
            result = Result(reason=Reason.NO_MATCH)
        reply = self._describe(result)
        if not results:  # no timer ran out, so the no-input text does not apply
            reply["text"] = ""
        if count := self.prompt.options.alternatives:
            # Vosk's clients take the first for the answer, so it is the reply, even a rejection.
            others = result.alternatives[1:] if result.words else result.alternatives
            reply["alternatives"] = [dict(reply), *map(self._describe, others[: count - 1])]
        return reply

    def _describe(self, result: Result) -> Json:
        reply: Json = {"text": self.prompt.text_of(result), "confidence": result.confidence}
        reply |= {key: value for key, value in result.to_dict().items() if key in MEANING_KEYS}
        reply |= self._wake(result)
        if not result.words:
            reply |= {"reason": result.reason, "nearest": result.nearest}
        elif self._shows_words:
            reply["result"] = [self._describe_word(word) for word in result.words]
        return reply

    def _wake(self, result: Result) -> Json:
        return {"wake": self._describe_word(result.wake)} if result.wake else {}

    def _describe_word(self, word: Word) -> Json:
        return {
            "word": word.word,
            "start": round(self._stream_start + word.start, 3),
            "end": round(self._stream_start + word.end, 3),
            "conf": word.confidence,
        }


def _join_whole(results: Sequence[Result]) -> Result:
    """`join`, for utterances that were each accepted or refused whole, and may have values."""
    accepted = [result for result in results if result.words]
    if not accepted or len(results) == 1:
        return join(results)
    parts, time = [], accepted[0].words[0].start
    for result in results:
        if result.words:
            parts.append(result)
            time = result.words[-1].end
        elif result.reason is not Reason.NO_SPEECH:
            # Such a refusal has no times, so its unknown word marks only its place in the order.
            unknown = Word(UNKNOWN, time, time, round(1 - result.confidence, 3))
            parts.append(Result((unknown,), confidence=unknown.confidence))
    return Result(
        tuple(word for part in parts for word in part.words),
        value=" ".join(part.value or part.text for part in parts),
        confidence=joint_confidence(parts),
    )
