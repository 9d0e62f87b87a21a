"""Wake words: misses and false alarms beside three peers, and commands among other talk."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol

import joblib
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from benchmarks import coffee, corpora, wake_audio
from benchmarks.tables import percent, show
from benchmarks.wake_audio import HOURS, RATE, WakeWord
from fewwords import Audio, Grammar, Model, Result, Segment, Take, TypedEntry, train
from fewwords.options import DEFAULT_THRESHOLD
from recipes import mixing

LOW_THRESHOLD = 0.05
"""One run at this threshold gives the confidences from which any higher one is scored."""
COMMANDS = 40
TALK_DEPTH_DB = 15


class Scorer(Protocol):
    def score(self, pcm: bytes) -> float:
        """Hear the next clip of a stream, and give the highest score in it."""


class Scores(NamedTuple):
    """One for each clip."""

    background: NDArray[np.float64]
    clean: NDArray[np.float64]
    noisy: NDArray[np.float64]


class Product:
    def __init__(self, model: Model, word: str) -> None:
        self._stream = model.stream(RATE, wake=word, threshold=LOW_THRESHOLD)

    def score(self, pcm: bytes) -> float:
        return max((result.confidence for result in self._stream.feed(pcm)), default=0)


@threadpool_limits.wrap(1)  # type: ignore[untyped-decorator]
def run(root: Path, draws: int) -> None:
    header = ["Commands", "Taught by", "Alone, no wake word", "Quiet", "Just after talk"]
    header += [
        f"Over talk {TALK_DEPTH_DB} dB down",
        "Wrong, in all three",
        f"Accepted in {HOURS} hours of talk",
    ]
    show(f"Wake word and command: right, of {COMMANDS}", header, _command_rows(root))
    header = ["Word", "System", f"At one false alarm in {HOURS} hours", "By default"]
    rows = (row for wake in wake_audio.WORDS for row in _word_rows(root, wake))
    show("Misses in percent, clean / in noise", [*header, "False alarms an hour, by default"], rows)


def models(
    wake: WakeWord, clips: Sequence[Audio], *commands: Grammar, takes: Sequence[Take] = ()
) -> Iterator[tuple[str, Model]]:
    """From text alone, and then with `clips` of the wake word and any `takes` of the commands."""
    typed: list[TypedEntry | Grammar] = [TypedEntry(wake.word, wake.word), *commands]
    yield "typed", train(typed, language="en-US")
    recorded = [Take((wake.word,), Segment(clip)) for clip in clips]
    yield "typed, 5 takes", train([*typed, *recorded, *takes], language="en-US")


def row(wake: WakeWord, system: str, scores: Scores, threshold: float) -> list[str]:
    """A clip of the background counts as one false alarm at most."""
    takes = scores.clean, scores.noisy
    # A system whose strictest setting gives more false alarms is scored there, with their number.
    strictest = np.concatenate(scores).max()
    lowest = min(np.nextafter(np.sort(scores.background)[-2], np.inf), strictest)
    alarms = (scores.background >= lowest).sum()
    return [
        f"{wake.word} ({wake.source})",
        system,
        _misses(takes, lowest) + (f", with {alarms} false alarms" if alarms > 1 else ""),
        _misses(takes, threshold),
        f"{(scores.background >= threshold).sum() / HOURS:.1f}",
    ]


def _misses(conditions: Sequence[NDArray[np.float64]], threshold: float) -> str:
    return " / ".join(percent((scores < threshold).mean()) for scores in conditions)


def _word_rows(root: Path, wake: WakeWord) -> Iterator[list[str]]:
    from benchmarks.peers.wake_words import PEERS  # the rest of this module does without them

    for name, model in models(wake, wake_audio.takes(root, wake)[0]):
        scores = _scores(root, wake, Product(model, wake.word))
        yield row(wake, f"fewwords, {name}", scores, DEFAULT_THRESHOLD)
    here = Path(__file__).parent
    version = joblib.hash(
        [(here / name).read_bytes() for name in ("wake_audio.py", "peers/wake_words.py")]
    )
    cached = joblib.Memory(here.parent / ".cache" / version, verbose=0).cache(_peer_scores)
    for peer in PEERS:
        if wake.word in peer.words:
            yield row(wake, peer.name, cached(root, wake, peer), peer.threshold)


def _peer_scores(root: Path, wake: WakeWord, peer: Callable[[str], Scorer]) -> Scores:
    return _scores(root, wake, peer(wake.word))


def _scores(root: Path, wake: WakeWord, scorer: Scorer) -> Scores:
    conditions = wake_audio.conditions(root, wake_audio.takes(root, wake)[1])
    takes = [np.array([scorer.score(clip.to_pcm()) for clip in each]) for each in conditions]
    talk = [(name, scorer.score(pcm)) for name, pcm in wake_audio.background(root).items()]
    return Scores(np.array([score for name, score in talk if name not in wake.spoken_in]), *takes)


type Command = tuple[Audio, Callable[[Result], bool]]
"""A recording, and the test of whether a result is right for it."""


def _command_rows(root: Path) -> Iterator[list[object]]:
    wake = wake_audio.WORDS[0]
    teaching, takes = wake_audio.takes(root, wake)
    sentences = itertools.islice(wake_audio.sentences(root), 5 * COMMANDS)
    talk = [mixing.trimmed(clip, 25) for _, clip in sentences]
    for title, load in (("Digit", _digits), ("Coffee order", _orders)):
        grammar, command_takes, commands = load(root)
        for name, model in models(wake, teaching, grammar, takes=command_takes):
            right, wrong, rng = np.zeros(3, int), 0, np.random.default_rng(0)
            for number, (clip, is_right) in enumerate(commands):
                scenes = _scenes(takes[number], clip, talk[number::COMMANDS], rng)
                for column, scene in enumerate(scenes):
                    stream = model.stream(RATE, wake=wake.word)
                    results = stream.feed(scene.samples) + stream.finish()
                    verdicts = [is_right(result) for result in results if result.words]
                    right[column] += verdicts == [True]
                    wrong += verdicts.count(False)
            alone = sum(is_right(model.recognize(clip)) for clip, is_right in commands)
            yield [title, name, alone, *right, wrong, _false_commands(root, model, wake.word)]


def _false_commands(root: Path, model: Model, word: str) -> int:
    stream = model.stream(RATE, wake=word)
    talk = wake_audio.background(root).values()
    return sum(bool(result.words) for pcm in talk for result in stream.feed(pcm))


def _digits(root: Path) -> tuple[Grammar, list[Take], list[Command]]:
    def command(sample: corpora.Sample) -> Command:
        return sample.audio, lambda result: result.text == sample.label

    samples = corpora.load_isolated(root, "FSDD")
    samples = [replace(sample, label=corpora.DIGITS[int(sample.label)]) for sample in samples]
    taught = corpora.draw_speakers(samples, wake_audio.TEACHING_TAKES, seed=0)[0]
    tested = np.random.default_rng(0).permutation(np.setdiff1d(range(len(samples)), taught))
    return (
        Grammar(f"public <digit> = {' | '.join(corpora.DIGITS)};"),
        [samples[index].as_take() for index in taught],
        [command(samples[index]) for index in tested[:COMMANDS]],
    )


def _orders(root: Path) -> tuple[Grammar, list[Take], list[Command]]:
    def command(order: coffee.Order) -> Command:
        return order.audio, lambda result: order.is_understood(result.slots)

    return Grammar(coffee.jsgf(root)), [], [*map(command, coffee.load_orders(root)[-COMMANDS:])]


def _scenes(
    wake: Audio, command: Audio, talk: Sequence[Audio], rng: np.random.Generator
) -> tuple[Audio, ...]:
    """The wake word and the command: in quiet, just after talk as loud, and over fainter talk."""
    wake = mixing.trimmed(wake)
    command = mixing.scaled(mixing.trimmed(command), wake, rng.uniform(-3, 3))
    both = mixing.joined([wake, command], rng.uniform(0, 1))
    talk = [mixing.scaled(sentence, both, 0) for sentence in talk]
    quiet, after = mixing.padded(both, 2, 4), mixing.joined([talk[0], both], rng.uniform(0.1, 0.5))
    over = mixing.with_talk(quiet, mixing.joined(talk, 0.1), TALK_DEPTH_DB, rng)
    return quiet, mixing.padded(after, 0.5, 4), over
