"""Spelling to pronunciation, for a word alone or inside a sentence."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from fewwords.corpus.spelling import normalise
from fewwords.engines.embedding.text import espeak, ipa
from fewwords.engines.embedding.text.ipa import SpellingError
from fewwords.engines.embedding.text.languages import Language, find_language, script_of

MAX_CHARACTERS = 300
CACHED_TEXTS = 2**15
MANDARIN = "cmn"
GENERIC_NEIGHBOUR = "2"
"""A numeral, because eSpeak NG can read one in nearly any language."""

# Where eSpeak NG has no IPA for a phoneme, it gives its own ASCII name.
_ASCII_NAMES = {
    **{"r.": "ɽ", "s.": "ʂ", "z.": "ʐ", "t.": "ʈ", "d.": "ɖ", "n.": "ɳ", "l.": "ɭ"},
    **{"i.": "ɨ", "a.": "ɑ", 'u"': "ʉ", "n^": "ɲ", "l^": "ʎ", "k^": "c"},
    **{"S": "ʃ", "Z": "ʒ", "X": "χ", "N": "ŋ", "A": "ɑ", "?": "ʔ", "`": "ʼ"},
    **{"#": "\u0325", "[": "\u032a"},
}
_ASCII_NAME = re.compile("|".join(map(re.escape, _ASCII_NAMES)))
# It writes the third tone as the vowel that its ASCII names call "3".
_THIRD_TONE = re.compile(f"(?<=[^\\s{espeak.SEPARATOR}{ipa.STRESS_MARKS}])ɜ")
# Inside one phoneme "h" is aspiration, and at the start of a word "ʲ" is a glide.
_ASPIRATION = re.compile(f"(?<=[{ipa.CONSONANTS}])h")
_GLIDE = re.compile(f"(?<![^\\s{espeak.SEPARATOR}])ʲ")


class Phonemizer:
    """Reads the text of one language. Any number may be used at once, from any thread.

    Args:
        language: A code such as `ml` or `en-US`. With none, only /IPA/ can be read.

    Raises:
        OptionError: If the code is unknown.
    """

    def __init__(self, language: str | None) -> None:
        self.language = None if language is None else find_language(language)

    def pronounce(self, spelling: str) -> str:
        """The pronunciation of a word or phrase said alone. `spelling` is text, or /IPA/.

        Raises:
            SpellingError: If it gives no phones, or is in a script that the language does not use.
        """
        spelling = normalise(spelling)
        if len(spelling) > MAX_CHARACTERS:
            raise SpellingError(
                f'"{spelling[:20]}…" has over {MAX_CHARACTERS} characters. Split it into entries.'
            )
        if _is_ipa(spelling):
            if len(spelling) < 2 or not spelling.startswith("/") or not spelling.endswith("/"):
                raise SpellingError(
                    f'"{spelling}" lacks a slash. IPA has one at each end: /ˈsɛvən/.'
                )
            pronunciation = ipa.normalise(spelling[1:-1])
        else:
            pronunciation = _read(spelling, self._language_for(spelling))
        if not pronunciation:
            raise SpellingError(
                f'"{spelling}" gives no phones. Spell it as it is said, or in /IPA/.'
            )
        return pronunciation

    def tones(self, spelling: str) -> list[str]:
        """The tone of each syllable in Chao's numerals, if `spelling` is /IPA/ or Mandarin."""
        if _is_ipa(spelling := normalise(spelling)):
            return ipa.tones(spelling)
        if not self.language or not self.language.code.startswith(MANDARIN):
            return []
        # eSpeak NG's IPA keeps only a tone's first numeral, and its ASCII names keep them all.
        names = espeak.transcribe(_readable(spelling), self.language.voice, espeak.ASCII_OUTPUT)
        tones = " ".join(re.findall("[1-5]{2,}", names))
        # A third tone rises before another, stays low before the rest, and dips only at the end.
        tones = re.sub("214(?= 214)", "35", tones).replace("214 ", "21 ")
        return tones.replace("214", "313").split()

    def pronounce_sentence(self, spellings: Sequence[str]) -> list[str]:
        """The pronunciation of each word or phrase, when they are said one after another.

        Neighbours matter: English "a" alone is the letter, and French "deux" gains a /z/ in
        "deux amis". /IPA/ stays as it is written.
        """
        spellings = [normalise(spelling) for spelling in spellings]
        return self._in_context(spellings, [self.pronounce(spelling) for spelling in spellings])

    def pronounce_connected(self, spelling: str) -> str:
        """The pronunciation of a word or phrase in the middle of some sentence."""
        alone = self.pronounce(spelling)
        if not self.language or not (neighbour := _read(GENERIC_NEIGHBOUR, self.language)):
            return alone
        sentence = [GENERIC_NEIGHBOUR, normalise(spelling), GENERIC_NEIGHBOUR]
        return self._in_context(sentence, [neighbour, alone, neighbour])[1]

    def _in_context(self, spellings: Sequence[str], alone: Sequence[str]) -> list[str]:
        pronunciations = list(alone)
        for run in _runs(spellings):
            if self.language and len(spellings[run]) > 1:
                together = _read(" ".join(spellings[run]), self.language)
                pronunciations[run] = _divide(together, alone[run])
        return pronunciations

    def _language_for(self, spelling: str) -> Language:
        language = self.language
        if language is None:
            raise SpellingError(f'"{spelling}" cannot be read with no language. Name its language.')
        # eSpeak NG would read such a letter by another language's rules, or say its name.
        if letter := language.foreign_letter(spelling):
            scripts = " or ".join(script.title() for script in language.scripts)
            raise SpellingError(
                f'"{spelling}" has the {script_of(letter).title()} letter "{letter}", but '
                f"{language.name} is read from {scripts} letters. Respell it, write it in /IPA/, "
                "or check the language."
            )
        if re.search(r"\d", spelling) and not _read(GENERIC_NEIGHBOUR, language):
            raise SpellingError(
                f'"{spelling}" has a numeral, but {language.name} has no rules for it. Spell it.'
            )
        if any(len(word.encode()) > espeak.MAX_WORD_BYTES for word in _readable(spelling).split()):
            raise SpellingError(f'"{spelling}" has a word that is too long. Put spaces in it.')
        return language


def _is_ipa(spelling: str) -> bool:
    return spelling.startswith("/") or spelling.endswith("/")


def _readable(text: str) -> str:
    """`text` with plain letters, and no control characters, which eSpeak NG takes for commands."""
    text = unicodedata.normalize("NFKC", text) if re.search("[ﬀ-\uffef]", text) else text
    return re.sub("[_\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)


@lru_cache(maxsize=CACHED_TEXTS)
def _read(text: str, language: Language) -> str:
    output = espeak.transcribe(_readable(text), language.voice)
    output = _ASCII_NAME.sub(lambda name: _ASCII_NAMES[name[0]], output)
    output = _GLIDE.sub("j", _ASPIRATION.sub("ʰ", _THIRD_TONE.sub("", output)))
    return ipa.normalise(output, strict=False)


def _runs(spellings: Sequence[str]) -> Iterator[slice]:
    """The stretches of a sentence that eSpeak NG may read at once."""
    start = 0
    for end in range(1, len(spellings)):
        before, after = spellings[end - 1], spellings[end]
        # French reads "2 100" as one number.
        if _is_ipa(before) or _is_ipa(after) or (before[-1] + after[0]).isdigit():
            yield slice(start, end)
            start = end
    yield slice(start, len(spellings))


def _divide(together: str, alone: Sequence[str]) -> list[str]:
    """Share out a sentence's pronunciation among its entries, guided by how each is alone."""
    words = together.split()
    counts = [len(each.split()) for each in alone]
    if sum(counts) == len(words):
        remaining = iter(words)
        return [" ".join(next(remaining) for _ in range(count)) for count in counts]
    # eSpeak NG has joined some words, as it does "of the".
    heard = [symbol for word in words for symbol in (*ipa.phones(word), " ")]
    expected = [
        (entry, symbol)
        for entry, each in enumerate(alone)
        for word in each.split()
        for symbol in (*ipa.phones(word), " ")
    ]
    shares = [""] * len(alone)
    for symbol, match in zip(heard, _align(heard, [s for _, s in expected]), strict=True):
        shares[expected[match][0]] += symbol
    return [share.strip() or each for share, each in zip(shares, alone, strict=True)]


def _align(heard: Sequence[str], expected: Sequence[str]) -> list[int]:
    """For each symbol of `heard`, its place in `expected` by edit distance.

    An inserted symbol, such as a linking consonant, takes the place of the one before it.
    """
    costs = [[float(column) for column in range(len(expected) + 1)]]
    for symbol in heard:
        above = costs[-1]
        row = [above[0] + 1]
        for column, other in enumerate(expected):
            swap = above[column] + _difference(symbol, other)
            row.append(min(swap, above[column + 1] + 1, row[column] + 1))
        costs.append(row)
    places, column = [], len(expected)
    for number in range(len(heard), 0, -1):
        row = costs[number]
        while column and row[column] == row[column - 1] + 1:
            column -= 1
        places.append(max(column - 1, 0))
        if column and row[column] != costs[number - 1][column] + 1:
            column -= 1
    return places[::-1]


@lru_cache(maxsize=CACHED_TEXTS)
def _difference(one: str, other: str) -> float:
    if " " in (one, other):
        return 0 if one == other else 3
    one, other = ipa.letter_of(one), ipa.letter_of(other)
    return 0 if one == other else 0.75 if (one in ipa.VOWELS) == (other in ipa.VOWELS) else 1.5
