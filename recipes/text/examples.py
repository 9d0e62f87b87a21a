"""Tag the phones of each utterance, and find a first alignment with no network (a flat start)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.embedding.text import inputs
from fewwords.engines.embedding.text.inputs import COMMON_TAGS, Phrase, Tagger, language_tag
from fewwords.engines.embedding.text.model import STATES_PER_PHONE
from recipes.text.alignment import Alignment, align
from recipes.text.frames import Utterance

MAX_CAREFUL_WORDS = 3
MIN_FRAMES_PER_PHONE, MAX_FRAMES_PER_PHONE = 2, 20
FLAT_START_ROUNDS = 6
FLAT_START_EXAMPLES = 3_000
WORST_SHARE = 0.05
"""The utterances that fit worst are left out. Most have a wrong transcript or wrong phones."""
ACCENTED_SOURCES = {"speechocean762": "en-learner"}
"""A tag of its own keeps a strong accent from becoming the language's usual sound."""
MAX_QUIET = 0.5


@dataclass(eq=False)
class Example:
    utterance: Utterance
    language: str
    rows: NDArray[np.int16]
    """(phones, COLUMNS): the tags. Those for pauses follow the latest alignment."""

    @property
    def vectors(self) -> Floats:
        # PyTorch widens half floats many times faster than NumPy does.
        return torch.tensor(self.utterance.vectors).float().numpy()

    def align(self, means: Floats) -> Alignment:
        """Align with `means`, shape (states, width), and tag the words beside the pauses found."""
        ends_word = self.rows[:, inputs.END] > 0
        last_states = np.zeros((len(self.rows), STATES_PER_PHONE), np.bool_)
        last_states[:, -1] = ends_word
        alignment = align(self.vectors, means, last_states.ravel())
        pauses = np.r_[True, alignment.pauses[last_states.ravel()][:-1], True]
        word = ends_word.cumsum() - ends_word
        self.rows[:, inputs.PAUSE_BEFORE] = pauses[word] * COMMON_TAGS.index(inputs.AFTER_PAUSE)
        self.rows[:, inputs.PAUSE_AFTER] = pauses[word + 1] * COMMON_TAGS.index(inputs.BEFORE_PAUSE)
        return alignment

    @property
    def letter_states(self) -> NDArray[np.intp]:
        """Each state's number among the states of all letters, which ignore their context."""
        letters = self.rows[:, inputs.LETTER, None].astype(np.intp)
        return (STATES_PER_PHONE * letters + np.arange(STATES_PER_PHONE)).ravel()


@dataclass(frozen=True, eq=False)
class TrainingSet:
    examples: list[Example]
    tags: list[str]
    letter_means: Floats
    """The flat start's state means, indexed by `Example.letter_states`."""


def prepare(utterances: Iterable[Utterance], seed: int) -> TrainingSet:
    read = [(u, ACCENTED_SOURCES.get(u.labels.source, u.labels.language)) for u in utterances]
    tags = [*COMMON_TAGS, *sorted({language_tag(language) for _, language in read})]
    tagger, examples = Tagger(tags), []
    for utterance, language in read:
        pronunciation = utterance.labels.pronunciation
        careful = len(pronunciation.split()) <= MAX_CAREFUL_WORDS
        rows = tagger.rows(Phrase(pronunciation, True, True, careful), language)
        speech_frames = np.count_nonzero(utterance.vectors[:, -1] < MAX_QUIET)
        if MIN_FRAMES_PER_PHONE <= speech_frames / len(rows) <= MAX_FRAMES_PER_PHONE:
            examples.append(Example(utterance, language, rows))

    sample = np.random.default_rng(seed).permutation(len(examples))[:FLAT_START_EXAMPLES]
    means = _flat_start([examples[index] for index in sample])
    fits = np.array([_fit(example, means) for example in examples])
    kept = [examples[index] for index in np.flatnonzero(fits >= np.quantile(fits, WORST_SHARE))]
    _report(kept)
    return TrainingSet(kept, tags, means)


def _flat_start(examples: Sequence[Example]) -> Floats:
    """Share each utterance's speech evenly among its states, and then realign."""
    shape = (STATES_PER_PHONE * len(COMMON_TAGS), examples[0].vectors.shape[1])
    means = np.zeros(shape, np.float32)
    for example in examples:
        vectors, states = example.vectors, example.letter_states
        speech = vectors[vectors[:, -1] < MAX_QUIET]
        np.add.at(means, states[np.arange(len(speech)) * len(states) // len(speech)], speech)
    for _ in range(FLAT_START_ROUNDS):
        # A letter that is too rare to be in the sample starts as speech in general.
        sums = np.zeros(shape, np.float32) + means.mean(axis=0) * 1e-6
        for example in examples:
            np.add.at(sums, example.letter_states, example.align(means[example.letter_states]).sums)
        means = sums
    return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


def _fit(example: Example, letter_means: Floats) -> float:
    """The mean cosine of the states with their frames."""
    means = letter_means[example.letter_states]
    sums = example.align(means).sums
    return float(np.vdot(sums, means) / np.linalg.norm(sums, axis=1).sum())


def _report(examples: Sequence[Example]) -> None:
    frames: Counter[str] = Counter()
    for example in examples:
        frames[example.utterance.labels.source] += len(example.utterance.vectors)
    for source, count in frames.most_common():
        print(f"{source}: {count / 180_000:.2f} h")
    print("Languages:", *sorted({example.language for example in examples}))
