"""The headline: half of a corpus's words are taught, and the other half are impostors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

import fewwords
from benchmarks import corpora
from benchmarks.corpora import Sample
from benchmarks.peers.local_wake import Templates
from benchmarks.tables import percent, show
from fewwords import UNKNOWN, Audio, Model, audio
from fewwords.engines.embedding.training.engine import EmbeddingEngine

SPEAKERS = 5
RUNNING_SPEECH = "speech-to-intent-benchmark/data/speech/clean"
CROWD = "ovos-ww-community-dataset/wake-words/en"
CROWD_WORDS = ("amelia", "athena", "computer", "hey_chatterbox", "hey_floyd", "hey_k9")
CROWD_TAKES = 45
ALARM_DRAWS = 2
CONDITIONS = ("1 speaker", "5 speakers", "Noisy call")
PRODUCT, COUNTERED = "fewwords", "fewwords, with counter-examples"
PEERS = {"local-wake, plain": False, "local-wake, tuned": True}
BINS = 5
CLOSED_SET: dict[str, Any] = {"words": 1, "reject": False}


class Trial(NamedTuple):
    is_taught: bool
    is_right: bool
    """Whether the result, or else the nearest entry, is the label and nothing more."""
    score: float
    is_accepted: bool = False


Trials = dict[tuple[str, str], NDArray[np.float64]]
"""By system and condition, with a row for each `Trial`."""


def run(root: Path, draws: int) -> None:
    by_corpus = Parallel(-1)(delayed(_trials)(root, name, draws) for name in corpora.ISOLATED)
    show(
        "Taught words accepted and right / impostors accepted, in percent",
        ["Condition", "System", *corpora.ISOLATED, "Mean"],
        (
            [condition, system, *_cells(by_corpus, system, condition)]
            for condition in CONDITIONS
            for system in (PRODUCT, COUNTERED, *PEERS)
            if (system, condition) in by_corpus[0]
        ),
    )
    show("Reliability", ["Confidence", "Trials", "Right %"], _reliability(by_corpus))
    show("Crowd recordings", ["Ranks first %", "Accepted and right %"], [_crowd(root)])
    samples = {name: corpora.load_isolated(root, name) for name in ("Gujarati", "Lithuanian")}
    sources = {
        "English sentences": [audio.read(p) for p in sorted((root / RUNNING_SPEECH).glob("*.wav"))],
        "Noise alone": [audio.read(root / path) for path in corpora.NOISES],
    }
    show(
        "False alarms with ten words taught",
        ["Audio", "Words", "Hours", "Alarms", "An hour"],
        (
            [source, name, *_false_alarms(samples[name], recordings)]
            for source, recordings in sources.items()
            for name in samples
        ),
    )


def teach_some(
    samples: list[Sample], speakers: int, seed: int, share: float = 0.5
) -> tuple[list[Sample], list[Sample], list[Sample]]:
    """The takes of the taught words, the same speakers' other takes, and the tests."""
    labels = sorted({sample.label for sample in samples})
    count = int(share * len(labels))
    taught = np.random.default_rng([seed, 1]).choice(labels, count, replace=False)
    train, test = corpora.draw_speakers(samples, speakers, seed)
    training = [samples[index] for index in train if samples[index].label in taught]
    others = [samples[index] for index in train if samples[index].label not in taught]
    return training, others, [samples[index] for index in test]


def _trials(root: Path, corpus: str, draws: int) -> Trials:
    samples = corpora.load_isolated(root, corpus)
    trials: dict[tuple[str, str], list[Trial]] = defaultdict(list)
    noisy = corpora.as_noisy_calls(samples, corpora.load_noises(root))
    calls = dict(zip(samples, noisy, strict=True))
    engine = EmbeddingEngine().with_cache()  # the same results, without encoding in every draw
    for seed in range(draws):
        for speakers in (1, SPEAKERS):
            taught, others, tests = teach_some(samples, speakers, seed)
            takes = [sample.as_take() for sample in taught]
            conditions = {CONDITIONS[0]: tests}
            if speakers > 1:
                conditions = {CONDITIONS[1]: tests, CONDITIONS[2]: [calls[test] for test in tests]}
                countered = replace(engine, counter_examples=[other.audio for other in others])
                model = fewwords.train(takes, engine=countered)
                trials[COUNTERED, CONDITIONS[1]] += _recognize(model, tests)
            model = fewwords.train(takes, engine=engine)
            for condition, heard in conditions.items():
                trials[PRODUCT, condition] += _recognize(model, heard)
                for name, is_tuned in PEERS.items():
                    trials[name, condition] += _match(Templates(takes, is_tuned), heard)
    return {key: np.array(rows) for key, rows in trials.items()}


def _recognize(model: Model, tests: Sequence[Sample]) -> Iterator[Trial]:
    for test in tests:
        result = model.recognize(test.audio)
        is_right = (result.text or result.nearest) == test.label
        yield Trial(test.label in model.entries, is_right, result.confidence, bool(result.words))


def _match(peer: Templates, tests: Sequence[Sample]) -> Iterator[Trial]:
    for test in tests:
        distances = peer.distances(test.audio)
        is_right = peer.entries[np.argmin(distances)] == test.label
        yield Trial(test.label in peer.entries, is_right, -min(distances))


def _cells(by_corpus: Sequence[Trials], system: str, condition: str) -> list[str]:
    """A peer's threshold is set in hindsight, to accept as many impostors as fewwords does."""
    rates = []
    for trials in by_corpus:
        taught, _, _, accepted = trials[PRODUCT, condition].T > 0
        rows = trials[system, condition]
        if system in PEERS:
            accepted = rows[:, 2] > np.quantile(rows[~taught, 2], 1 - accepted[~taught].mean())
        else:
            accepted = rows[:, 3] > 0
        rates.append(((accepted * rows[:, 1])[taught].mean(), accepted[~taught].mean()))
    with_mean = np.vstack([rates, np.mean(rates, 0)])
    return [f"{percent(right)} / {percent(false)}" for right, false in with_mean]


def _reliability(by_corpus: Sequence[Trials]) -> Iterator[list[object]]:
    rows = np.concatenate([trials[PRODUCT, each] for trials in by_corpus for each in CONDITIONS])
    bins = (BINS * rows[:, 2]).astype(int).clip(max=BINS - 1)
    for number in range(BINS):
        right = rows[bins == number, 1]
        yield [f"{number / BINS} to {(number + 1) / BINS}", len(right), percent(right.mean())]


def _crowd(root: Path) -> list[str]:
    """Three times, five takes of each wake word teach. Thirty others of each are tested."""
    rng, clips = np.random.default_rng(0), {}
    for word in CROWD_WORDS:
        paths = sorted((root / CROWD / word).glob("*.wav"))
        clips[word] = [audio.read(paths[i]) for i in rng.permutation(len(paths))[:CROWD_TAKES]]
    right = []
    for start in range(0, 15, 5):
        takes = [Sample(w, "", clip).as_take() for w in clips for clip in clips[w][start:][:5]]
        model = fewwords.train(takes)
        right += [
            [model.recognize(clip, **options).text == word for options in (CLOSED_SET, {})]
            for word in clips
            for clip in clips[word][15:]
        ]
    return [percent(share) for share in np.mean(right, axis=0)]


def _false_alarms(samples: list[Sample], recordings: Sequence[Audio]) -> list[str]:
    shortest = sorted({sample.label for sample in samples}, key=lambda w: (len(w), w))[:10]
    alarms = 0
    for seed in range(ALARM_DRAWS):
        train, _ = corpora.draw_speakers(samples, SPEAKERS, seed)
        model = fewwords.train(
            [samples[i].as_take() for i in train if samples[i].label in shortest]
        )
        words = (word for recording in recordings for word in model.recognize(recording).words)
        alarms += sum(word.word != UNKNOWN for word in words)
    hours = ALARM_DRAWS * sum(recording.seconds for recording in recordings) / 3600
    return [f"{hours:.2f}", str(alarms), f"{alarms / hours:.1f}"]
