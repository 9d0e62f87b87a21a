"""The text model's input: for each phone, the tags that describe it and its place."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewwords.engines.embedding.text import ipa

NO_TAG = ""
WORD_START, WORD_END = "word start", "word end"
AFTER_PAUSE, BEFORE_PAUSE = "after a pause", "before a pause"
CAREFUL = "careful"
"""Speech in an utterance of a few words, which is slower and clearer than a sentence."""
COMMON_TAGS = (
    NO_TAG,
    *ipa.LETTERS,
    *ipa.DIACRITICS,
    *ipa.STRESS_MARKS,
    *(WORD_START, WORD_END, AFTER_PAUSE, BEFORE_PAUSE, CAREFUL),
)

# The columns of a phone's row of tags.
LETTER, STRESS, START, END, PAUSE_BEFORE, PAUSE_AFTER, STYLE, LANGUAGE, DIACRITIC = range(9)
MAX_DIACRITICS = 3
COLUMNS = DIACRITIC + MAX_DIACRITICS


class Phrase(NamedTuple):
    """Words with no pause between them. At an end with no pause, any speech may follow."""

    pronunciation: str
    after_pause: bool
    before_pause: bool
    careful: bool


class Tagger:
    def __init__(self, tags: Sequence[str]) -> None:
        self.number_of = {tag: number for number, tag in enumerate(tags)}

    def rows(self, phrase: Phrase, language: str | None) -> NDArray[np.int16]:
        """The numbers of each phone's tags: shape (phones, COLUMNS). Unknown tags become 0."""
        words, rows = phrase.pronunciation.split(), []
        for number, word in enumerate(words):
            phones = ipa.phones(word)
            for place, phone in enumerate(phones):
                letter = ipa.letter_of(phone)
                stress, _, diacritics = phone.partition(letter)
                tags = (
                    letter,
                    stress,
                    WORD_START * (place == 0),
                    WORD_END * (place == len(phones) - 1),
                    AFTER_PAUSE * (phrase.after_pause and number == 0),
                    BEFORE_PAUSE * (phrase.before_pause and number == len(words) - 1),
                    CAREFUL * phrase.careful,
                    language_tag(language),
                    *diacritics[:MAX_DIACRITICS].ljust(MAX_DIACRITICS),
                )
                rows.append([self.number_of.get(tag, 0) for tag in tags])
        return np.array(rows, np.int16).reshape(-1, COLUMNS)


def language_tag(language: str | None) -> str:
    return f"language {language}" if language else NO_TAG
