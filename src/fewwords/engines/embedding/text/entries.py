"""The states of typed entries, said alone and inside sentences."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from fewwords.engines.embedding.text import ipa
from fewwords.engines.embedding.text.inputs import Phrase
from fewwords.engines.embedding.text.model import (
    STATES_PER_PHONE,
    Prediction,
    TextModel,
    average,
)
from fewwords.engines.embedding.text.phonemizer import Phonemizer

MIN_VARIANT_SHARE = 0.2
"""A pronunciation that fewer of an entry's sentences have is left out."""


class Predictor:
    """Turns spellings, which are text or /IPA/, into states.

    Each method raises SpellingError for a spelling that cannot be read.
    """

    def __init__(self, model: TextModel, phonemizer: Phonemizer) -> None:
        self._model = model
        self._phonemizer = phonemizer
        self._language = phonemizer.language.code if phonemizer.language else None

    def alone(self, spellings: Sequence[str]) -> list[Prediction]:
        """Each spelling said by itself, between silences."""
        pronunciations = map(self._phonemizer.pronounce, spellings)
        phrases = [Phrase(each, True, True, careful=True) for each in pronunciations]
        return self._model.predict(phrases, self._language)

    def connected(self, spellings: Sequence[str]) -> list[Prediction]:
        """Each spelling in running speech, averaged over all that may come before and after it."""
        pronunciations = map(self._phonemizer.pronounce_connected, spellings)
        phrases = [Phrase(each, False, False, careful=False) for each in pronunciations]
        return self._model.predict(phrases, self._language)

    def in_sentences(
        self, spellings: Sequence[str], sentences: Iterable[Sequence[int]]
    ) -> list[list[Prediction]]:
        """Each spelling averaged over its places in `sentences`, or `connected` if it has none.

        Args:
            sentences: Samples of a grammar, each as indices into `spellings`.

        Returns:
            For each spelling, one prediction for each common pronunciation, commonest first.
        """
        sentences = [sentence for sentence in sentences if len(sentence)]
        pronounced = [
            self._phonemizer.pronounce_sentence([spellings[index] for index in sentence])
            for sentence in sentences
        ]
        phrases = [Phrase(" ".join(each), True, True, careful=False) for each in pronounced]
        predicted = self._model.predict(phrases, self._language)
        occurrences: dict[int, list[Prediction]] = defaultdict(list)
        for sentence, parts, whole in zip(sentences, pronounced, predicted, strict=True):
            for index, part in zip(sentence, _split(whole, parts), strict=True):
                occurrences[index].append(part)
        absent = [index for index in range(len(spellings)) if index not in occurrences]
        for index, each in zip(absent, self.connected([spellings[i] for i in absent]), strict=True):
            occurrences[index].append(each)
        return [_variants(occurrences[index]) for index in range(len(spellings))]


def _split(whole: Prediction, pronunciations: Sequence[str]) -> list[Prediction]:
    parts, start = [], 0
    for pronunciation in pronunciations:
        span = slice(start, start + STATES_PER_PHONE * len(ipa.phones(pronunciation)))
        parts.append(Prediction(pronunciation, whole.means[span], whole.durations[span]))
        start = span.stop
    return parts


def _variants(occurrences: Sequence[Prediction]) -> list[Prediction]:
    """The average of each common pronunciation. Stress and diacritics make no new one."""
    by_letters = defaultdict(list)
    for each in occurrences:
        by_letters[tuple(map(ipa.letter_of, ipa.phones(each.pronunciation)))].append(each)
    commonest, *others = sorted(by_letters.values(), key=len, reverse=True)
    common = [group for group in others if len(group) >= MIN_VARIANT_SHARE * len(occurrences)]
    return [average(group) for group in (commonest, *common)]
