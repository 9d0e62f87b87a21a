"""Real connected speech: sentences whose words are typed, in a list or in a made-up grammar."""

from collections.abc import Sequence

import numpy as np

from fewwords import Grammar, TypedEntry
from recipes.confidence.scenes import NOISY_SHARE, Lesson, Scene, maybe_noisy
from recipes.confidence.sources import Sentence, Sources

COMMANDS = 8
SLOT_LETTERS = 5
"""A word this long fills a slot. A shorter one is like "an", and does not change the value."""
CHOICES = 4
UNLISTED_SHARE = 0.15
"""Of commands, those in which the grammar does not allow one of the words that was said."""


def under_a_grammar(sources: Sources, language: str, rng: np.random.Generator) -> Lesson:
    """A grammar for a few sentences. Each is heard clean and in noise, and as many others once."""
    chosen = _some(sources.commands[language], 2 * COMMANDS, rng)
    words = _words(chosen[:COMMANDS])
    rules = (_rule(sentence.words, words, rng) for sentence in chosen[:COMMANDS])
    grammar = Grammar(f"public <command> = {' | '.join(rules)};")
    scenes = [
        Scene(
            "command" if number < COMMANDS else "talk",
            maybe_noisy(sentence.audio, sources, rng, share),
            [word for word in sentence.words if _is_slot(word)],
            {"grammar": grammar},
        )
        for number, sentence in enumerate(chosen)
        for share in ((0, 1) if number < COMMANDS else (NOISY_SHARE,))
    ]
    return Lesson([grammar], scenes, language)


def word_by_word(sources: Sources, language: str, rng: np.random.Generator) -> Lesson:
    """The words of two sentences. They run together as a string of digits does."""
    chosen, scenes = _some(sources.commands[language], 2, rng), []
    for clip, said in chosen:
        heard = maybe_noisy(clip, sources, rng, NOISY_SHARE)
        asked = len(said) + int(rng.choice([0, 0, 0, 0, -1, 1]))
        scenes += [Scene("sentence", heard, said, options) for options in ({}, {"words": asked})]
    return Lesson([TypedEntry(word, word) for word in _words(chosen)], scenes, language)


def _some(sentences: Sequence[Sentence], count: int, rng: np.random.Generator) -> list[Sentence]:
    return [sentences[index] for index in rng.permutation(len(sentences))[:count]]


def _words(sentences: Sequence[Sentence]) -> list[str]:
    return sorted({word for sentence in sentences for word in sentence.words})


def _rule(said: Sequence[str], words: Sequence[str], rng: np.random.Generator) -> str:
    slots = [place for place, word in enumerate(said) if _is_slot(word)]
    unlisted = int(rng.choice(slots)) if slots and rng.random() < UNLISTED_SHARE else None
    parts = []
    for place, word in enumerate(said):
        alike = [other for other in words if _is_slot(other) == _is_slot(word) and other != word]
        choices = rng.permutation(alike)[: CHOICES - 1].tolist() + [word] * (place != unlisted)
        tagged = (f"{each} {{{each}+}}" if _is_slot(each) else each for each in choices)
        parts.append(f"({' | '.join(tagged)})")
    return " ".join(parts)


def _is_slot(word: str) -> bool:
    return len(word) >= SLOT_LETTERS
