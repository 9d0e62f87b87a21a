"""Default settings in real rooms: faint talk, noise, strings, phrases and pauses.

Unless a case says otherwise, three FSDD speakers teach the digits with three takes each, and are
tested on two other takes. Talk is TIMIT sentences.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fewwords
from benchmarks import corpora
from benchmarks.corpora import CALL_RATE, DIGITS, cut_into_words
from benchmarks.tables import show
from fewwords import Audio, Grammar, Model, Result, Segment, Take, audio
from fewwords.results import UNKNOWN
from recipes import mixing

VOICES = ("george", "jackson", "lucas", "nicolas", "theo", "yweweler")
TRAINING_TAKES, TEST_TAKES = range(3), range(3, 5)
PHRASES = ("one two three", "four five", "six seven eight nine", "zero four two", "nine one")
LONG_PHRASE = ("three", "zero", "seven", "four")
ACCOUNTS = 300


class Count(NamedTuple):
    hits: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[object]) -> Count:
        values = [bool(outcome) for outcome in outcomes]
        return cls(sum(values), len(values))

    def __str__(self) -> str:
        return f"{self.hits} of {self.total}"


class Room:
    """Each public method is a case. Each starts from the same seed."""

    def __init__(self, root: Path, voices: Sequence[str] = VOICES[:3]) -> None:
        self._root = root
        self._voices = voices
        self._tests = [(w, v, n) for v in voices for w in DIGITS for n in TEST_TAKES]

    def clean(self) -> Count:
        return self._right(self._model)

    def takes_over_talk(self, depth_db: float) -> Count:
        rng = np.random.default_rng(0)
        return self._right(self._train(lambda clip: self._over_talk(clip, depth_db, rng)))

    def takes_in_a_cafe(self) -> Count:
        rng = np.random.default_rng(0)
        return self._right(
            self._train(
                lambda c: mixing.with_noise(mixing.padded(c, 1.5, 1.5), self._cafe, 20, rng)
            )
        )

    def takes_beside_other_words(self) -> Count:
        """One take in three starts with half a second of talk, as loud as the word."""
        rng = np.random.default_rng(0)

        def change(clip: Audio) -> Audio:
            talk = mixing.scaled(self._talk(rng).cut(0, 0.5), clip, 0)
            return mixing.joined([talk, clip], 0.1) if rng.random() < 1 / 3 else clip

        return self._right(self._train(change))

    def words_over_talk(self, depth_db: float, **options: Any) -> Count:
        rng = np.random.default_rng(0)
        return self._right(self._model, lambda c: self._over_talk(c, depth_db, rng), **options)

    def words_against_talk(self, depth_db: float) -> Count:
        """The word is found, with nothing else but unknown speech."""
        rng, found = np.random.default_rng(0), []
        for word, voice, take in self._tests:
            clip = self._digit(word, voice, take)
            before, after = (mixing.scaled(self._talk(rng), clip, -depth_db) for _ in range(2))
            result = self._model.recognize(mixing.joined([before, clip, after]))
            found.append(_known(result) == [word])
        return Count.of(found)

    def live_delays(self, depth_db: float | None, **options: Any) -> list[float]:
        """For ten words in five seconds each: how long after its end each was reported rightly."""
        rng, voice = np.random.default_rng(0), self._voices[0]
        clips = [self._digit(word, voice, TEST_TAKES[0]) for word in DIGITS]
        slots = [mixing.padded(clip, 3 - clip.seconds, 2) for clip in clips]
        sound = mixing.joined([mixing.scaled(slot, slots[0], 0) for slot in slots])
        if depth_db is not None:
            talk = mixing.joined([mixing.scaled(self._talk(rng), sound, 0) for _ in range(25)])
            sound = mixing.with_talk(sound, talk, depth_db, rng)
        heard = {result.text: when for when, result in self._listen(self._model, sound, **options)}
        return [heard.get(word, np.inf) - (5 * n + 3) for n, word in enumerate(DIGITS)]

    def strings_from_isolated_digits(self) -> dict[str, Count]:
        """Five speakers give one take of each digit. The tests are AN4's strings of those."""
        model = fewwords.train(
            [Take((w,), Segment(self._digit(w, v, 0)), v) for v in VOICES[:5] for w in DIGITS]
        )
        strings = corpora.load_strings(self._root, "AN4")
        pairs = [
            (string.label.split(), model.recognize(string.audio).text.split())
            for string in strings
            if set(string.label.split()) <= set(DIGITS)
        ]
        return {
            "right": Count.of(said == heard for said, heard in pairs),
            "shorter with no sign": Count.of(
                0 < len(heard) < len(said) and UNKNOWN not in heard for said, heard in pairs
            ),
        }

    def account_numbers(self) -> dict[str, Count]:
        def say(words: Sequence[str], number: int) -> tuple[Model, Audio]:
            return self._model, self._string(words, self._voices[number % 3], TEST_TAKES[0], 0.05)

        return self._accounts(DIGITS, say)

    def malayalam_account_numbers(self) -> dict[str, Count]:
        """Digits cut from one speaker's strings, and a model from the other three's strings."""
        strings, rng = corpora.load_strings(self._root, "Malayalam"), np.random.default_rng(0)
        digits = cut_into_words(strings)
        speakers = sorted({string.speaker for string in strings})
        models = [
            fewwords.train([s.as_take() for s in strings if s.speaker != v]) for v in speakers
        ]

        def say(words: Sequence[str], number: int) -> tuple[Model, Audio]:
            own = [digit for digit in digits if digit.speaker == speakers[number % len(speakers)]]
            takes = ([digit.audio for digit in own if digit.label == word] for word in words)
            clips = [each[rng.integers(len(each))] for each in takes]
            return models[number % len(speakers)], mixing.joined(clips, 0.05)

        return self._accounts(sorted({digit.label for digit in digits}), say)

    def phrases_with_a_wrong_part(self) -> dict[str, Count]:
        """An entry of five digits, tested with each last digit, and with none."""
        right: list[object] = []
        wrong: list[object] = []
        short: list[object] = []
        for last in ("one", "five"):
            model = self._train_phrases([" ".join([*LONG_PHRASE, last]), PHRASES[2]])
            for word, voice, take in self._tests:
                result = model.recognize(self._string([*LONG_PHRASE, word], voice, take))
                (right if word == last else wrong).append(result.words)
                short.append(model.recognize(self._string(LONG_PHRASE, voice, take)).words)
        counts = {"right": right, "wrong last word accepted": wrong, "cut accepted": short[::10]}
        return {name: Count.of(outcomes) for name, outcomes in counts.items()}

    def first_word_of_a_phrase(self) -> dict[str, Count]:
        """ "Oily rag" and "greasy wash", cut from TIMIT and taught by three of its speakers."""
        speakers = sorted(path.parent for path in self._root.glob("timit/*/sa2.wav"))
        phrases = {"oily rag": "sa2", "greasy wash": "sa1"}
        model = fewwords.train(
            [
                Take((phrase,), Segment(_timit_words(speaker / sentence, phrase)))
                for speaker in speakers[:3]
                for phrase, sentence in phrases.items()
            ]
        )
        tests = [
            (s / sentence, phrase) for s in speakers[3:] for phrase, sentence in phrases.items()
        ]
        return {
            "right": Count.of(model.recognize(_timit_words(*t)).text == t[1] for t in tests),
            "first word accepted": Count.of(
                model.recognize(_timit_words(path, phrase.split()[0])).words
                for path, phrase in tests
            ),
        }

    def cut_proverbs(self) -> dict[str, Count]:
        """Malayalam phrases by unseen speakers, whole and cut at 70% of their speech."""
        takes = fewwords.load_takes(self._root / "malayalam-phrases/manifest.csv")
        teachers = sorted({str(take.speaker) for take in takes})[::3]
        model = fewwords.train([take for take in takes if take.speaker in teachers])
        right, cut = [], []
        for take in (take for take in takes if take.speaker not in teachers):
            clip = take.segment.audio
            right.append(model.recognize(clip).text == take.text)
            (word,) = model.align(clip, take.text).words
            cut.append(model.recognize(clip.cut(0, 0.3 * word.start + 0.7 * word.end)).words)
        return {"right": Count.of(right), "cut accepted": Count.of(cut)}

    def phrases_with_pauses(self, seconds: float) -> Count:
        model = self._train_phrases(PHRASES)
        return Count.of(
            model.recognize(self._string(phrase.split(), voice, take, seconds)).text == phrase
            for phrase in PHRASES
            for voice in self._voices
            for take in range(3, 6)
        )

    def live_counts(self, digits: int, gap: float) -> Count:
        """How many strings of so many `digits` a stream accepts, when it is asked for four."""
        rng, accepted = np.random.default_rng(0), []
        for number in range(30):
            voice = self._voices[number % len(self._voices)]
            sound = mixing.padded(self._string(rng.choice(DIGITS, digits), voice, 3, gap), 0, 1)
            accepted.append(any(r.words for _, r in self._listen(self._model, sound, words=4)))
        return Count.of(accepted)

    def new_voices(self, cafe_db: float | None) -> Count:
        """Each speaker in turn teaches, and the other five are tested."""
        rng, right = np.random.default_rng(0), []
        for teacher in VOICES:
            model = self._train(voices=[teacher])
            for voice, word in ((v, w) for v in VOICES if v != teacher for w in DIGITS):
                clip = self._digit(word, voice, TEST_TAKES[0])
                if cafe_db is not None:
                    clip = mixing.with_noise(
                        mixing.padded(clip, 0.3, 0.3), self._cafe, cafe_db, rng
                    )
                right.append(model.recognize(clip).text == word)
        return Count.of(right)

    @cached_property
    def _model(self) -> Model:
        return self._train()

    @cached_property
    def _cafe(self) -> audio.Floats:
        return audio.read(self._root / "noise/coffee-shop.ogg").at_rate(CALL_RATE).samples

    def _accounts(
        self, digits: Sequence[str], say: Callable[[Sequence[str], int], tuple[Model, Audio]]
    ) -> dict[str, Count]:
        """Ten digits on a call with café noise at 10 dB, under a grammar that lists 300."""
        rng = np.random.default_rng(0)
        listed = rng.choice(digits, (ACCOUNTS, 10)).tolist()
        grammar = Grammar(f"public <account> = {' | '.join(map(' '.join, listed))};")

        def call(words: Sequence[str], number: int) -> str:
            model, clip = say(words, number)
            return model.recognize(mixing.as_call(clip, self._cafe, 10, rng), grammar=grammar).text

        tested, unlisted = list(enumerate(listed[:36])), rng.choice(digits, (12, 10)).tolist()
        return {
            "right": Count.of(call(said, n) == " ".join(said) for n, said in tested),
            "one digit away accepted": Count.of(
                call(_one_away(said, digits, rng), n) for n, said in tested
            ),
            "unlisted accepted": Count.of(call(said, n) for n, said in enumerate(unlisted)),
        }

    def _train(
        self, change: Callable[[Audio], Audio] = lambda clip: clip, voices: Sequence[str] = ()
    ) -> Model:
        return fewwords.train(
            [
                Take((word,), Segment(change(self._digit(word, voice, take))), voice)
                for voice in voices or self._voices
                for word in DIGITS
                for take in TRAINING_TAKES
            ]
        )

    def _train_phrases(self, phrases: Sequence[str]) -> Model:
        return fewwords.train(
            [
                Take((phrase,), Segment(self._string(phrase.split(), voice, take)), voice)
                for phrase in phrases
                for voice in self._voices
                for take in TRAINING_TAKES
            ]
        )

    def _right(
        self, model: Model, change: Callable[[Audio], Audio] = lambda clip: clip, **options: Any
    ) -> Count:
        return Count.of(
            model.recognize(change(self._digit(*test)), **options).text == test[0]
            for test in self._tests
        )

    def _digit(self, word: str, voice: str, take: int) -> Audio:
        return _read(self._root / f"fsdd/recordings/{DIGITS.index(word)}_{voice}_{take}.wav")

    def _string(self, words: Iterable[str], voice: str, take: int, gap: float = 0) -> Audio:
        return mixing.joined([mixing.trimmed(self._digit(w, voice, take), 40) for w in words], gap)

    def _talk(self, rng: np.random.Generator) -> Audio:
        paths = sorted(self._root.glob("timit/*/s[ix]*.wav"))
        return mixing.trimmed(_read(paths[rng.integers(len(paths))]))

    def _over_talk(self, clip: Audio, depth_db: float, rng: np.random.Generator) -> Audio:
        return mixing.with_talk(mixing.padded(clip, 1, 1), self._talk(rng), depth_db, rng)

    @staticmethod
    def _listen(model: Model, sound: Audio, **options: Any) -> Iterator[tuple[float, Result]]:
        """Each result, and how many seconds had been fed when it came."""
        stream, size = model.stream(sound.rate, **options), sound.rate // 25
        for start in range(0, len(sound.samples), size):
            for result in stream.feed(sound.samples[start : start + size]):
                yield (start + size) / sound.rate, result
        yield from ((sound.seconds, result) for result in stream.finish())


def _one_away(said: Sequence[str], words: Sequence[str], rng: np.random.Generator) -> list[str]:
    changed, place = list(said), int(rng.integers(len(said)))
    changed[place] = str(rng.choice([word for word in words if word != said[place]]))
    return changed


def run(root: Path, draws: int) -> None:
    first, second = (dict(cases(Room(root, voices))) for voices in (VOICES[:3], VOICES[3:]))
    show(
        "Real rooms, at default settings",
        ["Case", "First three voices", "Other three"],
        ([name, figure, second[name]] for name, figure in first.items()),
    )


def cases(room: Room) -> Iterator[tuple[str, object]]:
    yield "Clean", room.clean()
    for depth in (30, 15):
        yield f"Takes over talk {depth} dB down", room.takes_over_talk(depth)
    yield "Takes in café noise 20 dB down", room.takes_in_a_cafe()
    yield "A third of the takes start with other talk", room.takes_beside_other_words()
    for depth in (40, 30, 15):
        yield f"`--words 1` over talk {depth} dB down", room.words_over_talk(depth, words=1)
    yield "No constraint, over talk 30 dB down", room.words_over_talk(30)
    for depth in (0, 10):
        yield f"A word right against talk {depth} dB down", room.words_against_talk(depth)
    for name, talk in (("in quiet", None), ("over talk 30 dB down", 30)):
        delays = room.live_delays(talk)
        figure = f"{Count.of(d < 3 for d in delays)}, median {np.median(delays):.2f} s"
        yield f"`listen` {name}: right within 3 s", figure
    for gap in (0, 0.2, 0.4, 0.6):
        yield f"Phrases with pauses of {gap} s", room.phrases_with_pauses(gap)
    for digits, gap in ((4, 0.3), (3, 0.3), (5, 0.3), (5, 0.5)):
        yield (
            f"`listen --words 4` accepts {digits} digits, {gap} s apart",
            room.live_counts(digits, gap),
        )
    for title, counts in (
        ("Account numbers", room.account_numbers()),
        ("Malayalam account numbers", room.malayalam_account_numbers()),
        ("Five-digit phrases", room.phrases_with_a_wrong_part()),
        ("TIMIT phrases", room.first_word_of_a_phrase()),
        ("Malayalam proverbs", room.cut_proverbs()),
        ("AN4 strings from isolated digits", room.strings_from_isolated_digits()),
    ):
        yield from ((f"{title}: {name}", count) for name, count in counts.items())
    yield "One speaker's model, other voices", room.new_voices(None)
    yield "The same in café noise at 10 dB", room.new_voices(10)


def _known(result: Result) -> list[str]:
    return [word.word for word in result.words if word.word != UNKNOWN]


@cache
def _read(path: Path) -> Audio:
    return audio.read(path).at_rate(CALL_RATE)


def _timit_words(stem: Path, phrase: str) -> Audio:
    rows = [line.split() for line in stem.with_suffix(".wrd").read_text().splitlines()]
    times = [int(time) for *span, word in rows if word in phrase.split() for time in span]
    clip = audio.read(stem.with_suffix(".wav"))
    return mixing.padded(clip.cut(min(times) / clip.rate, max(times) / clip.rate), 0.2, 0.2)
