"""Which takes each system gets wrong, after one take of each word by one or five speakers."""

import hashlib
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from joblib import Memory
from numpy.typing import NDArray

import fewwords
from benchmarks import corpora
from benchmarks.corpora import Sample
from benchmarks.peers.efficient_word_net import EfficientWordNet
from benchmarks.peers.local_wake import LocalWake
from benchmarks.peers.mfcc_hmm import MfccHmm
from benchmarks.peers.sphinx import OneWordSphinx
from benchmarks.peers.whisper import Whisper
from fewwords.engines.embedding.training.engine import EmbeddingEngine
from fewwords.engines.protocol import Engine

PRODUCT = "fewwords"
LEARNERS: dict[str, Engine] = {
    peer.name: peer for peer in (MfccHmm(), EfficientWordNet(), LocalWake(), LocalWake(tuned=True))
}
PRETRAINED: dict[str, Callable[[Sequence[str]], OneWordSphinx | Whisper]] = {
    "PocketSphinx": OneWordSphinx,
    "PocketSphinx, running mean": partial(OneWordSphinx, own_mean=False),
    "Whisper-base": Whisper,
}
"""They know English, and learn nothing from the takes."""
CONDITIONS = ("1 speaker", "5 speakers", "Noisy call")
SAMPLED_TAKES = 300
"""Whisper is too slow for whole corpora."""

Outcomes = NDArray[np.int64]
"""Shape (2, conditions, takes): how often each take was wrong, and how often it was tested."""


def outcomes(root: Path, corpus: str, system: str, draws: int) -> Outcomes:
    """A peer's are kept in `.cache/` until the code that they depend on changes."""
    if system == PRODUCT:
        return _measure(root, corpus, system, draws)
    here = Path(__file__).parent
    sources = [Path(__file__), here / "corpora.py", *sorted(here.glob("peers/*.py"))]
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    cached = Memory(here.parent / ".cache" / version, verbose=0).cache(_measure)
    return np.asarray(cached(root, corpus, system, draws))


def mistakes(model: fewwords.Model, tests: Sequence[Sample]) -> NDArray[np.bool_]:
    return np.array(
        [model.recognize(t.audio, words=1, reject=False).text != t.label for t in tests]
    )


def _measure(root: Path, corpus: str, system: str, draws: int) -> Outcomes:
    warnings.simplefilter("ignore", fewwords.FewwordsWarning)  # one take an entry is the point
    samples, calls = _load(root, corpus)
    product = EmbeddingEngine().with_cache()  # the same results, without encoding in every draw
    wrong, tested = counts = np.zeros((2, len(CONDITIONS), len(samples)), np.int64)
    for seed in range(draws):
        for voices, conditions in ((1, {0: samples}), (5, {1: samples, 2: calls})):
            train, test = corpora.draw_speakers(samples, voices, seed)
            tested[np.ix_(list(conditions), test)] += 1
            if system not in PRETRAINED:
                takes = [samples[index].as_take() for index in train]
                model = fewwords.train(takes, engine=LEARNERS.get(system, product))
                find = mistakes if system == PRODUCT else _peer_mistakes
                for condition, heard in conditions.items():
                    wrong[condition, test] += find(model, [heard[index] for index in test])
    if system in PRETRAINED:
        chosen = np.sort(np.random.default_rng(0).permutation(len(samples))[:SAMPLED_TAKES])
        tested *= np.isin(np.arange(len(samples)), chosen)
        for rows, heard in ((slice(0, 2), samples), (slice(2, 3), calls)):
            is_wrong = _english_mistakes(system, [heard[index] for index in chosen])
            wrong[rows, chosen] = tested[rows, chosen] * is_wrong
    return counts


def _peer_mistakes(model: fewwords.Model, tests: Sequence[Sample]) -> NDArray[np.bool_]:
    """Unlike `recognize`, this passes on the clips themselves, whose features a peer has kept."""
    shares = model.classifier.classify([fewwords.Segment(test.audio) for test in tests])
    return np.asarray(np.array(model.entries)[shares.argmax(axis=1)] != [t.label for t in tests])


def _english_mistakes(system: str, tests: Sequence[Sample]) -> NDArray[np.bool_]:
    words = [corpora.DIGITS[int(t.label)] if t.label.isdigit() else t.label for t in tests]
    peer = PRETRAINED[system](sorted(set(words)))
    return np.not_equal([peer.recognize(test.audio) for test in tests], words)


@lru_cache(maxsize=1)
def _load(root: Path, corpus: str) -> tuple[list[Sample], list[Sample]]:
    samples = corpora.load_isolated(root, corpus)
    return samples, corpora.as_noisy_calls(samples, corpora.load_noises(root))
