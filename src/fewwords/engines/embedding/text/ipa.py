"""Pronunciations, written in the International Phonetic Alphabet (IPA).

A *phone* is one letter with its diacritics, after a stress mark if it has one: `ˈaː`, `tʰ`. A
diphthong or an affricate is two phones. A *pronunciation* is a string of phones with a space
between words, in the one form that `normalise` gives, whether eSpeak NG or a person wrote it.
"""

import re
import unicodedata

from fewwords.errors import FewwordsError

VOWELS = "iyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒ"
CONSONANTS = "pbtdʈɖcɟkɡqɢʔmɱnɳɲŋɴʙrʀɾɽɺɸβfvθðszʃʒʂʐɕʑçʝxɣχʁħʕhɦɧɬɮʋɹɻjɰlɫɭʎʟʍwɥɓɗʄɠʛʘǀǃǂǁ"
LETTERS = VOWELS + CONSONANTS
STRESS_MARKS = "ˈˌ"
LONG, SYLLABIC = "ː", "\u0329"
DIACRITICS = (
    "ːˑʰʲʷˠˤʼ˞"
    "\u0303\u0306\u0308\u031a\u031c\u031d\u031e\u031f\u0320\u0324\u0325\u0329\u032a\u032c"
    "\u032f\u0330\u0318\u0319\u0339\u033a\u033b\u033d"
)

# Ligatures, older symbols, and what an ordinary keyboard offers in place of a symbol.
_EQUIVALENTS = {
    **{"ʧ": "tʃ", "ʤ": "dʒ", "ʦ": "ts", "ʣ": "dz", "ʨ": "tɕ", "ʥ": "dʑ", "ɚ": "ə˞", "ɝ": "ɜ˞"},
    **{"g": "ɡ", "ε": "ɛ", "ǝ": "ə", "α": "ɑ", "γ": "ɣ", "φ": "ɸ", "ɩ": "ɪ", "ı": "ɪ", "ɷ": "ʊ"},
    **{"ᵻ": "ɨ", "ᵿ": "ʉ", "ł": "ɫ", "ʜ": "ħ", "ʢ": "ʕ", "ʡ": "ʔ", "ⱱ": "ʋ", "ȵ": "ɲ"},
    **{"ᵐ": "m", "ⁿ": "n", "ᵑ": "ŋ", "ˡ": "l", "ᵊ": "ə", "ˀ": "ʔ", "ʳ": "ɹ", "ʴ": "˞"},
    **{":": "ː", "'": "ˈ", "’": "ˈ", ",": "ˌ", "ʱ": "ʰ", "ˁ": "ˤ", "ᵝ": "ʷ"},
    **{"\u030a": "\u0325", "\u030d": "\u0329", "\u0311": "\u032f", "\u0334": "ˠ"},
}
# Tones are no part of a phone, so they are dropped, like the marks that only group sounds.
_TONE_LETTERS = "˩˨˧˦˥"
_TONES = f"{_TONE_LETTERS}ꜛꜜ↗↘0123456789⁰¹²³⁴⁵\u0300\u0301\u0302\u0304\u030b\u030c\u030f"
_GROUPING = ".·-‿|‖()⁽⁾\u0348\u0349\u035c\u0361"
_TRANSLATION = str.maketrans({**_EQUIVALENTS, **dict.fromkeys(_TONES + _GROUPING, "")})

_PHONE = re.compile(f"[{STRESS_MARKS}]?[{LETTERS}][{DIACRITICS}]*")
_FOREIGN = re.compile(f"[^{LETTERS}{DIACRITICS}{STRESS_MARKS}\\s]")
_STRESSED_ONSET = re.compile(
    f"([{STRESS_MARKS}])([{CONSONANTS}{DIACRITICS}]+?)(?=[{VOWELS}]|[{CONSONANTS}]{SYLLABIC})"
)
_DOUBLED_CONSONANT = re.compile(f"([{CONSONANTS}])([\u032aʲ]?)\\1+\\2(?!{SYLLABIC})")


class SpellingError(FewwordsError):
    """Text that cannot be turned into phones. A file and line can be put before the message."""


def normalise(transcription: str, *, strict: bool = True) -> str:
    """The pronunciation that `transcription` stands for, which is empty if it has no phones.

    Args:
        strict: Whether a character that is not IPA is an error. Otherwise it is dropped.
    """
    text = unicodedata.normalize("NFD", transcription).replace("c\u0327", "ç")
    text = text.translate(_TRANSLATION)
    if strict and (foreign := _FOREIGN.search(text)):
        raise SpellingError(
            f'/{transcription}/ has "{foreign[0]}" (U+{ord(foreign[0]):04X}), which is not an IPA '
            "symbol. Write IPA in small letters, as in /ˈsɛvən/."
        )
    # Dictionaries mark stress at the start of a syllable, and eSpeak NG at its vowel.
    text = _STRESSED_ONSET.sub(r"\2\1", _FOREIGN.sub("", text))
    words = ("".join(phones(word)) for word in text.split())
    joined = " ".join(word for word in words if word)
    return re.sub(f"{LONG}+", LONG, _DOUBLED_CONSONANT.sub(rf"\1\2{LONG}", joined))


def phones(pronunciation: str) -> list[str]:
    return _PHONE.findall(pronunciation)


def tones(transcription: str) -> list[str]:
    """Each run of tone letters, in Chao's numerals: ˧˥ is "35"."""
    numerals = str.maketrans(_TONE_LETTERS, "12345")
    return [run.translate(numerals) for run in re.findall(f"[{_TONE_LETTERS}]+", transcription)]


def letter_of(phone: str) -> str:
    return phone.lstrip(STRESS_MARKS)[0]
