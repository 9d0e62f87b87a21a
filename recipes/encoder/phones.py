"""Step 3: give each frame of transcribed speech its phone, by aligning the teacher's frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from fewwords.audio import Floats
from fewwords.engines.embedding.text import ipa
from fewwords.engines.embedding.text.model import STATES_PER_PHONE
from recipes.encoder.projection import Projection, discriminants
from recipes.encoder.store import ClipStore
from recipes.text.alignment import Alignment, align
from recipes.text.examples import MAX_FRAMES_PER_PHONE, MIN_FRAMES_PER_PHONE

LETTER, PART, BEFORE, AFTER, LANGUAGE = range(5)
"""The columns of a frame's label: its phone's letter, which part of the phone it is, the letters
on each side, and its language."""
LETTERS = len(ipa.LETTERS) + 1
"""Letters count from 1. A frame with no phone has 0, and so has the neighbour beside a pause."""
STATES = STATES_PER_PHONE * LETTERS
ROUNDS, SAMPLE, DIMENSIONS = 7, 5_000, 64
PRIOR_FRAMES = 30
"""The weight of a state's mean over all languages, in its mean for one."""
BACKGROUND_SCORES = (-0.3, 0.5)
"""For a frame that its energy marks as speech, and as a pause."""
WORST_SHARE = 0.08
"""The utterances that fit worst get no labels. Most have a wrong transcript or wrong phones."""


@dataclass(frozen=True, eq=False)
class _Utterance:
    span: slice
    language: int
    letters: NDArray[np.intp]
    ends_word: NDArray[np.bool_]
    """For each state."""

    @property
    def states(self) -> NDArray[np.intp]:
        return (STATES_PER_PHONE * self.letters[:, None] + np.arange(STATES_PER_PHONE)).ravel()


def label_phones(store: ClipStore, frames: NDArray[np.float16], seed: int) -> NDArray[np.int16]:
    """The label of each of the teacher's `frames`, shape (frames, 5)."""
    utterances = list(_pronounced(store))
    order = np.random.default_rng(seed).permutation(len(utterances))
    sample = [utterances[index] for index in np.sort(order[:SAMPLE])]
    languages = 1 + max(each.language for each in utterances)
    projection, means = _flat_start(sample, store, frames, languages)
    labels = np.zeros((len(frames), LANGUAGE + 1), np.int16)
    vectors, fits = _project(torch.from_numpy(frames), projection), []
    for each in utterances:
        alignment = _align(each, vectors[each.span], store, means)
        labels[each.span] = _labels(each, alignment)
        total = np.vdot(alignment.sums, means[each.language, each.states])
        fits.append(total / max(1, alignment.frames.sum()))
    for index in np.argsort(fits)[: round(WORST_SHARE * len(fits))]:
        labels[utterances[index].span] = 0
    return labels


def _pronounced(store: ClipStore) -> Iterator[_Utterance]:
    """Each recording that has a pronunciation about as long as its speech."""
    languages: dict[str, int] = {}
    for labels, span in store.transcribed():
        words = [ipa.phones(word) for word in labels.pronunciation.split()]
        letters = np.array([ipa.LETTERS.index(ipa.letter_of(p)) + 1 for w in words for p in w])
        if (
            MIN_FRAMES_PER_PHONE
            <= store.is_speech[span].sum() / len(letters)
            <= MAX_FRAMES_PER_PHONE
        ):
            ends_word = np.zeros(STATES_PER_PHONE * len(letters), np.bool_)
            ends_word[STATES_PER_PHONE * np.cumsum([len(word) for word in words]) - 1] = True
            language = languages.setdefault(labels.language, len(languages))
            yield _Utterance(span, language, letters, ends_word)


def _flat_start(
    sample: Sequence[_Utterance], store: ClipStore, frames: NDArray[np.float16], languages: int
) -> tuple[Projection, Floats]:
    """Share each utterance's speech evenly among its states, and then fit and realign in turn."""
    rows = torch.from_numpy(np.concatenate([frames[each.span] for each in sample]))
    sizes = [each.span.stop - each.span.start for each in sample]
    language = torch.tensor(np.repeat([each.language for each in sample], sizes))
    paths = []
    for each in sample:
        is_speech = store.is_speech[each.span]
        position = (is_speech.cumsum() - 1) * len(each.states) // is_speech.sum()
        paths.append(np.where(is_speech, position, -1))
    for number in range(ROUNDS):
        pairs = zip(sample, paths, strict=True)
        states = torch.tensor(
            np.concatenate([each.states[path] * (path >= 0) for each, path in pairs])
        )
        if number % 2 == 0:
            heard = states.nonzero()[::2, 0]
            projection = discriminants(rows[heard], states[heard], DIMENSIONS)
            vectors = _project(rows, projection)
        sums = torch.zeros(languages * STATES, DIMENSIONS)
        sums = sums.index_add(0, language * STATES + states, vectors).view(languages, STATES, -1)
        prior = PRIOR_FRAMES * functional.normalize(sums.sum(0))
        means = functional.normalize(sums + prior, dim=2).numpy()
        parts = zip(sample, torch.split(vectors, sizes), strict=True)
        paths = [_align(each, part, store, means).path for each, part in parts]
    return projection, means


def _project(frames: torch.Tensor, projection: Projection) -> torch.Tensor:
    return torch.cat([projection.apply(part) for part in torch.split(frames, 10_000)])


def _align(
    utterance: _Utterance, vectors: torch.Tensor, store: ClipStore, means: Floats
) -> Alignment:
    # The aligner takes the last axis as the score of background.
    background = np.where(store.is_speech[utterance.span], *BACKGROUND_SCORES).astype(np.float32)
    guide = np.pad(means[utterance.language, utterance.states], ((0, 0), (0, 1)))
    alignment = align(np.column_stack([vectors.numpy(), background]), guide, utterance.ends_word)
    return alignment._replace(sums=alignment.sums[:, :-1])


def _labels(utterance: _Utterance, alignment: Alignment) -> NDArray[np.intp]:
    letters, path = utterance.letters, alignment.path
    is_joined = ~alignment.pauses[STATES_PER_PHONE - 1 : -1 : STATES_PER_PHONE]
    before, after = np.r_[0, letters[:-1] * is_joined], np.r_[letters[1:] * is_joined, 0]
    phone, part = np.divmod(path, STATES_PER_PHONE)
    language = np.full_like(phone, utterance.language)
    columns = letters[phone], part, before[phone], after[phone], language
    return np.asarray(np.stack(columns, axis=1) * (path >= 0)[:, None])
