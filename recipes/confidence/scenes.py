"""Vocabularies, and what people might say to them: entries, impostors, strings and other talk."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fewwords import Audio, Grammar, Segment, Take, TypedEntry
from fewwords.engines.embedding.training.augment import TELEPHONE_RATE
from recipes import mixing
from recipes.confidence.sources import RATE, Sources, Words

MAX_ENTRIES = 12
NOISY_SHARE = 0.3
SNR_DB = (5, 20)
LOUD_TALK_DB = 8
FAINT_TALK_DB = (12, 35)
LIST_SENTENCES = 200


class Scene(NamedTuple):
    kind: str
    audio: Audio
    said: Sequence[str]
    """What is not an entry is here too, so that a result which leaves it out is wrong. Under a
    grammar with tags, these are the tags."""
    options: dict[str, Any]


class Lesson(NamedTuple):
    """What a model is trained on, and what it then hears."""

    data: Sequence[Take | TypedEntry | Grammar]
    scenes: Sequence[Scene]
    language: str | None = None


@dataclass
class Draw:
    """One vocabulary of half a corpus's words, with the speakers who teach it and who test it."""

    sources: Sources
    words: Words
    speakers: int
    rng: np.random.Generator
    repeats: int = 1
    """How many takes of each word a training speaker gives."""
    is_personal: bool = False
    """Whether the test speakers are the training speakers, who give other takes."""
    taught: list[str] = field(init=False)

    def __post_init__(self) -> None:
        voices = self.rng.permutation(sorted(self.words)).tolist()
        if self.is_personal:
            voices = [v for v in voices if min(map(len, self.words[v].values())) > self.repeats]
        self._teachers = voices[: self.speakers]
        self._testers = self._teachers if self.is_personal else voices[self.speakers :]
        self._rate = self._any([RATE, RATE, TELEPHONE_RATE])
        labels = self.rng.permutation(sorted(self.words[voices[0]])).tolist()
        count = min(len(labels) // 2, int(self.rng.integers(4, MAX_ENTRIES + 1)))
        self.taught, self._untaught = labels[:count], labels[count:]

    def word_takes(self) -> list[Take]:
        return [
            Take((word,), Segment(clip.at_rate(self._rate)), speaker)
            for speaker in self._teachers
            for word in self.taught
            for clip in self.words[speaker][word][: self.repeats]
        ]

    def single_words(self, count: int) -> Iterator[Scene]:
        """Half are impostors. Some are over talk, some have talk against them, and some halt."""
        for number in range(count):
            word = self._any(self.taught if number % 2 else self._untaught)
            clip = self._say(self._any(self._testers), word)
            if (chance := self.rng.random()) < 0.1:
                clip = self._over_talk(clip)
            elif chance < 0.2:
                depth = self.rng.uniform(0, 15)
                sides = [mixing.scaled(self._talk(), clip, -depth) for _ in range(2)]
                clip = mixing.joined([sides[0], mixing.trimmed(clip), sides[1]])
                yield Scene("word in talk", clip, [word], {})
                if depth < LOUD_TALK_DB:  # then it is more than a count of one allows
                    yield Scene("word in talk", clip, [word, ""], {"words": 1})
                continue
            elif chance < 0.28:
                clip = mixing.halting(clip, self.rng)
            clip = self._maybe_noisy(clip)
            yield Scene("word", clip, [word], {})
            yield Scene("word", clip, [word], {"words": 1})
            if chance > 0.85:  # asked for two, the search may split the word
                yield Scene("word", clip, [word], {"words": 2})

    def strings(self, count: int) -> Iterator[Scene]:
        """Entries in a row, at times with an impostor among them, or with the wrong count."""
        for number in range(count):
            said = [self._any(self.taught) for _ in range(self.rng.integers(2, 9))]
            asked, place = len(said), int(self.rng.integers(len(said)))
            match number % 8:
                case 1:
                    asked += self._any([-1, 1, 1])
                case 3:
                    said[place] = self._any(self._untaught)
                case 5:
                    said.insert(place, said[place])
                case 7:
                    said.insert(place + self._any([0, 1]), self._any(self._untaught))
            clip = self._sentence(self._any(self._testers), said)
            clip = self._over_talk(clip) if self.rng.random() < 0.1 else self._maybe_noisy(clip)
            yield Scene("string", clip, said, {})
            yield Scene("string", clip, said, {"words": asked})

    def other_words(self, count: int) -> Iterator[Scene]:
        """Impostors in a row, which must not vouch for each other."""
        for _ in range(count):
            said = [self._any(self._untaught) for _ in range(self.rng.integers(2, 6))]
            clip = self._maybe_noisy(self._sentence(self._any(self._testers), said))
            yield Scene("other words", clip, said, {})
            yield Scene("other words", clip, said, {"words": len(said)})

    def listed_strings(self, count: int) -> Iterator[Scene]:
        """A grammar lists numbers. Half of those said are not listed, most by a single word."""
        length = int(self.rng.integers(4, 11))
        listed = self.rng.choice(self.taught, (LIST_SENTENCES, length)).tolist()
        sentences = (" ".join(f'"{word}"' for word in sentence) for sentence in listed)
        grammar = Grammar(f"public <listed> = {' | '.join(sentences)};")
        for _ in range(count):
            said = list(self._any(listed))
            place = int(self.rng.integers(length))
            match self.rng.integers(10):
                case 1 | 3:
                    said[place] = self._any([word for word in self.taught if word != said[place]])
                case 5:
                    said.insert(place, said[place])
                case 7:
                    del said[place]
                case 9:
                    said = self.rng.choice(self.taught, length).tolist()
            clip = self._maybe_noisy(self._sentence(self._any(self._testers), said), share=0.5)
            yield Scene("listed string", clip, said, {"grammar": grammar})

    def other_talk(self, count: int) -> Iterator[Scene]:
        for _ in range(count):
            clip = self._maybe_noisy(self._any(self.sources.sentences))
            yield Scene("talk", clip, [""], {})
            yield Scene("talk", clip, [""], {"words": "1-6"})

    def phrases(self, count: int) -> Lesson:
        """Entries of several words. Half of the tests change one word, or stop short."""
        entries = [self.rng.choice(self.taught, size).tolist() for size in (2, 3, 4, 5)]
        takes = [
            Take(("+".join(entry),), Segment(self._phrase(speaker, entry, is_take=True)), speaker)
            for speaker in self._teachers
            for entry in entries
        ]
        scenes = []
        for number in range(count):
            said = list(self._any(entries))
            if number % 4 == 1:
                said[self.rng.integers(len(said))] = self._any(self._untaught)
            elif number % 4 == 3:
                said.pop(self._any([0, -1]))
            clip = self._maybe_noisy(self._phrase(self._any(self._testers), said))
            scenes += [Scene("phrase", clip, ["+".join(said)], each) for each in ({}, {"words": 1})]
        return Lesson(takes, scenes)

    def _say(self, speaker: str, word: str) -> Audio:
        takes = self.words[speaker][word]
        return self._any(takes[self.repeats :] if self.is_personal else takes)

    def _sentence(self, speaker: str, said: Sequence[str]) -> Audio:
        """Words in a sentence are shorter and faster than words said alone."""
        clip = self._join([self._say(speaker, word) for word in said], self.rng.uniform(10, 25))
        return Audio(clip.samples, 100 * round(clip.rate * self.rng.uniform(0.9, 1.2) / 100))

    def _phrase(self, speaker: str, said: Sequence[str], *, is_take: bool = False) -> Audio:
        """A phrase is said in the same manner when it is taught and when it is used."""
        takes = self.words[speaker]
        return self._join([takes[w][0] if is_take else self._say(speaker, w) for w in said], 25)

    def _join(self, clips: Sequence[Audio], depth_db: float) -> Audio:
        gap = max(0, self.rng.uniform(-0.3, 0.35))
        level = [mixing.scaled(clip, clips[0], self.rng.normal(0, 3)) for clip in clips]
        parts = [mixing.trimmed(clip, depth_db) for clip in level]
        return mixing.padded(mixing.joined(parts, gap), 0.2, 0.2)

    def _over_talk(self, clip: Audio) -> Audio:
        depth = self.rng.uniform(*FAINT_TALK_DB)
        return mixing.with_talk(mixing.padded(clip, 1, 1), self._talk(), depth, self.rng)

    def _talk(self) -> Audio:
        return mixing.trimmed(self._any(self.sources.sentences), 20)

    def _maybe_noisy(self, clip: Audio, share: float = NOISY_SHARE) -> Audio:
        return maybe_noisy(clip, self.sources, self.rng, share)

    def _any[Item](self, items: Sequence[Item]) -> Item:
        return items[int(self.rng.integers(len(items)))]


def maybe_noisy(clip: Audio, sources: Sources, rng: np.random.Generator, share: float) -> Audio:
    """`clip`, or in `share` of cases, `clip` as a noisy telephone call."""
    if rng.random() >= share:
        return clip
    noise = sources.noises[rng.integers(len(sources.noises))]
    return mixing.as_call(clip, noise, rng.uniform(*SNR_DB), rng)
