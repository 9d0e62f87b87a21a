"""The encoder: audio to one vector every 20 ms, which says what was spoken but not by whom.

A *frame* is a row of the network's embedding, then its log-odds of speech, then the frame's level.
The network hears each moment relative to the last 1.6 s, so only the level tells faint from loud.
"""

import itertools
import json
import os
from collections.abc import Iterable, Iterator
from operator import attrgetter

import numpy as np

from fewwords.audio import Audio, Floats
from fewwords.audio.reading import BLOCK_SECONDS
from fewwords.corpus.takes import Segment
from fewwords.engines.embedding.encoder.cache import FrameCache
from fewwords.engines.embedding.encoder.external_data import has_external_data
from fewwords.engines.embedding.encoder.spectrogram import FrontEnd, Spectrogram
from fewwords.errors import ModelError

# ONNX Runtime reports usage over the network unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

type State = list[Floats]

MIN_FRAMES = 2
SPEECH, LEVEL = -2, -1
"""The last two columns of a frame."""


class Encoder:
    """An ONNX graph with explicit state, so one encoder serves any number of streams."""

    def __init__(self, graph: bytes, cache: FrameCache | None = None) -> None:
        self.graph = graph
        onnxruntime.disable_telemetry_events()  # for a program that imported it before us
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the matrices are too small to gain from more
        options.log_severity_level = 4  # faults are raised; do not print them as well
        options.add_session_config_entry("session.load_model_format", "ONNX")
        try:
            if has_external_data(graph):
                raise ValueError("it refers to other files")
            self._session = onnxruntime.InferenceSession(
                graph, options, ["CPUExecutionProvider"], enable_fallback=False
            )
            metadata = self._session.get_modelmeta().custom_metadata_map
            self.front_end = front_end = FrontEnd(**json.loads(metadata["front_end"]))
            inputs = self._session.get_inputs()
            self._inputs = [each.name for each in inputs]
            self._outputs = [each.name for each in self._session.get_outputs()]
            hops = front_end.memory_steps * front_end.step // front_end.hop
            silence = np.zeros((hops, front_end.bins), np.float32)
            zeros = [np.zeros(each.shape, np.float32) for each in inputs[1:]]
            frames, self.state_after_silence = self.run(silence, zeros)
        except Exception as error:  # ONNX Runtime's errors have no narrower common type
            raise ModelError(f"its encoder does not run: {str(error).splitlines()[0]}") from error
        self.width: int = frames.shape[1]
        """The size of the network's output, which is a frame without its level."""
        self.cache = cache

    def __reduce__(self) -> tuple[type[Encoder], tuple[bytes]]:
        """An ONNX Runtime session cannot be pickled, so the copy starts its own."""
        return type(self), (self.graph,)

    def run(self, power: Floats, state: State) -> tuple[Floats, State]:
        """Map spectra (hops, bins) to outputs (frames, width), and `state` to the next one."""
        feed = dict(zip(self._inputs, (power, *state), strict=True))
        frames, *next_state = self._session.run(self._outputs, feed)
        return frames, next_state

    def encode(self, audio: Audio, kind: type[FrameStream] | None = None) -> Floats:
        """All the frames of `audio`, shape (frames, width + 1), or those of a `kind` of stream."""
        stream, size = (kind or FrameStream)(self, audio.rate), BLOCK_SECONDS * audio.rate
        samples = audio.samples
        blocks = np.split(samples, range(size, len(samples), size))
        return np.concatenate([stream.push(block, last=block is blocks[-1]) for block in blocks])

    def encode_segments(
        self, segments: Iterable[Segment], kind: type[FrameStream] | None = None
    ) -> Iterator[Floats]:
        """The frames of each segment, at least two, computed with the audio around it."""
        for recording, group in itertools.groupby(segments, key=attrgetter("recording")):
            frames = self.encode(recording, kind)
            if len(frames) < MIN_FRAMES:
                silence = np.zeros(MIN_FRAMES * self.front_end.frame, np.float32)
                frames = self.encode(Audio(silence, self.front_end.rate), kind)
            for segment in group:
                span = segment.span or (0, len(frames) * self.front_end.frame_seconds)
                start, end = (time / self.front_end.frame_seconds for time in span)
                margin = max(0, MIN_FRAMES - (end - start)) / 2
                first = min(max(0, round(start - margin)), len(frames) - MIN_FRAMES)
                yield frames[first : max(round(end + margin), first + MIN_FRAMES)]


class FrameStream:
    """Encodes one stream, as if silence came before and after it."""

    def __init__(self, encoder: Encoder, rate: int) -> None:
        self._encoder = encoder
        self._spectrogram = Spectrogram(encoder.front_end, rate)
        self._state = encoder.state_after_silence
        self._next_frame = -encoder.front_end.delay_frames
        self._rate = rate
        self._samples = 0
        # The network's output lags its input, so each level waits here for its frame.
        self._levels: Floats = np.zeros(encoder.front_end.delay_frames, np.float32)
        self.width = encoder.width + 1

    @property
    def seconds(self) -> float:
        """The length of the audio so far."""
        return self._samples / self._rate

    def push(self, samples: Floats, *, last: bool = False) -> Floats:
        """The frames that are ready, shape (frames, width + 1); with `last`, all that remain."""
        is_whole_clip = last and not self._samples
        self._samples += len(samples)
        if is_whole_clip and (cache := self._encoder.cache):
            return cache.get(samples, self._rate, lambda: self._encode(samples, last=True))
        return self._encode(samples, last=last)

    def _encode(self, samples: Floats, *, last: bool) -> Floats:
        power = self._spectrogram.push(samples, last=last)
        if not len(power):
            return np.empty((0, self._encoder.width + 1), np.float32)
        outputs, self._state = self._encoder.run(power, self._state)
        levels = np.concatenate([self._levels, self._encoder.front_end.levels(power)])
        frames = np.concatenate([outputs, levels[: len(outputs), None]], axis=1)
        self._levels = levels[len(outputs) :]
        first = self._next_frame
        self._next_frame += len(frames)
        return frames[max(0, -first) : self._spectrogram.frames - first]
