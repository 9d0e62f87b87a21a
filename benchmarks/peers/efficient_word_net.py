"""EfficientWord-Net's ResNet-50: one vector for a word, compared by cosine."""

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import onnxruntime
from eff_word_net.audio_processing import Resnet50_Arc_loss
from scipy.special import softmax

from benchmarks.peers.word import isolate
from fewwords.audio import Audio, Floats
from fewwords.corpus.takes import Segment, Take
from fewwords.engines.embedding.acoustic.observations import unit_length
from fewwords.progress import Progress

_embeddings: WeakKeyDictionary[Audio, Floats] = WeakKeyDictionary()


class EfficientWordNet:
    name: ClassVar[str] = "EfficientWord-Net"

    def train(self, takes: Sequence[Take], *, seed: int, progress: Progress) -> References:
        return References(takes)


class References:
    """Each entry is the mean of its takes, which beat the package's own rule of the nearest."""

    def __init__(self, takes: Sequence[Take]) -> None:
        self.entries = tuple(sorted({take.text for take in takes}))
        members = np.array(self.entries)[:, None] == [take.text for take in takes]
        self._means = unit_length(members @ np.stack([_embed(t.segment.audio) for t in takes]))

    def classify(self, segments: Sequence[Segment]) -> Floats:
        cosines = np.stack([_embed(segment.audio) for segment in segments]) @ self._means.T
        return np.asarray(softmax(20 * cosines, axis=1), np.float32)


def _embed(clip: Audio) -> Floats:
    """The word is centred in the network's window, where the package would place it at random."""
    if clip not in _embeddings:
        size, word = _network().window_frames, isolate(clip)
        window = np.pad(word, size // 2)[len(word) // 2 :][:size]
        _embeddings[clip] = _network().audioToVector(window)[0]
    return _embeddings[clip]


@cache
def _network() -> Any:
    network, options = Resnet50_Arc_loss(), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # as for every system here; the package has no such setting
    network.onnx_sess = onnxruntime.InferenceSession(network.onnx_sess._model_path, options)
    return network
