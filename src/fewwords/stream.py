"""Live recognition: chunks of audio in, results out."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats, Source
from fewwords.engines.protocol import Listener
from fewwords.errors import OptionError
from fewwords.grammar import Grammar
from fewwords.parallel import one_blas_thread
from fewwords.results import Result, joint_confidence

MIN_BLOCK_SECONDS = 0.04
"""Smaller chunks wait for more, because each call to the encoder has a fixed cost."""


class Stream:
    """One live input, made by `Model.stream`. Any chunking gives the same words and times."""

    def __init__(self, listener: Listener, rate: int, grammar: Grammar | None) -> None:
        self._listener = listener
        self._rate = rate
        self._grammar = grammar
        self._odd_byte = b""
        self._waiting: Floats = np.empty(0, np.float32)
        self._is_finished = False

    def feed(self, chunk: bytes | bytearray | memoryview | NDArray[Any]) -> list[Result]:
        """Take audio, and return the final result of each utterance that it ends.

        Args:
            chunk: An array of samples, or mono 16-bit little-endian PCM, which may end mid-sample.
        """
        if self._is_finished:
            raise OptionError("This stream is finished. Start another with Model.stream.")
        if not isinstance(chunk, np.ndarray):
            data = self._odd_byte + bytes(chunk)
            chunk = np.frombuffer(data, "<i2", len(data) // 2)
            self._odd_byte = data[chunk.nbytes :]
        results = []
        for block in Source(chunk, self._rate).blocks():
            self._waiting = np.concatenate([self._waiting, block.samples])
            if len(self._waiting) >= MIN_BLOCK_SECONDS * self._rate:
                results += self._push(last=False)
        return results

    def finish(self) -> list[Result]:
        """End the input, and return the results that remain."""
        was_finished, self._is_finished = self._is_finished, True
        return [] if was_finished else self._push(last=True)

    @property
    def partial(self) -> Result:
        """The words accepted so far in the current utterance. They may yet change."""
        with one_blas_thread():
            so_far = self._listener.partial()
        return replace(so_far, confidence=joint_confidence(so_far.words))

    def _push(self, *, last: bool) -> list[Result]:
        samples, self._waiting = self._waiting, self._waiting[:0]
        with one_blas_thread():
            results = self._listener.push(samples, last=last)
        return [with_meaning(result, self._grammar) for result in results]


def with_meaning(result: Result, grammar: Grammar | None) -> Result:
    """`result`, with the value, intent and slots that the grammar gives its words."""
    if grammar is None:
        return result
    others = tuple(with_meaning(each, grammar) for each in result.alternatives)
    meaning = grammar.meaning(result.text) if result.words else None
    return replace(result, alternatives=others, **(meaning._asdict() if meaning else {}))
