"""The languages that eSpeak NG reads, the codes that name them, and their scripts."""

import difflib
import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from fewwords.engines.embedding.text import espeak
from fewwords.errors import OptionError

DEFAULT_PRIORITY = 5
"""Of the voices that claim a code, eSpeak NG takes the one with the lowest number."""
ALIASES = {
    # The text model heard far more American English than British.
    "en": "en-us",
    **{"en-ca": "en-us", "en-uk": "en-gb", "en-au": "en-gb", "en-nz": "en-gb", "en-in": "en-gb"},
    **{"en-ie": "en-gb", "en-za": "en-gb", "es-es": "es", "zh-hk": "yue", "zh-mo": "yue"},
    **{f"es-{region}": "es-419" for region in ("ar", "bo", "cl", "co", "ec", "pe", "us", "ve")},
    **{"nn": "nb", "iw": "he", "kmr": "ku", "chr": "chr-us-qaaa-x-west"},
}
# Scripts are named as `script_of` names them. A language that is not listed is in Latin.
_WRITTEN_IN = {
    "ARABIC": "ar fa sd ug ur",
    "ARMENIAN": "hy hyw",
    "BENGALI": "as bn bpy",
    "CHEROKEE": "chr",
    "CHINESE": "cmn yue",
    "CYRILLIC": "ba be bg bs cv kk ky mk nog ru sr tt uk uz",
    "DEVANAGARI": "hi kok mr ne",
    "ETHIOPIC": "am ti",
    "GEORGIAN": "ka",
    "GREEK": "el grc",
    "GUJARATI": "gu",
    "GURMUKHI": "pa",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KANNADA": "kn",
    "KATAKANA": "ja",
    "LATIN": "bs chr cmn fa-latn sr ug uz yue",
    "MALAYALAM": "ml",
    "MYANMAR": "my shn",
    "ORIYA": "or",
    "SHAVIAN": "en-shaw",
    "SINHALA": "si",
    "TAMIL": "ta",
    "TELUGU": "te",
    "THAI": "th",
}


@dataclass(frozen=True)
class Language:
    code: str
    """eSpeak NG's own code, in small letters."""
    name: str
    voice: str
    """The name of eSpeak NG's file for it."""

    @cached_property
    def scripts(self) -> list[str]:
        own = {self.code, self.code.partition("-")[0]}
        return [name for name, codes in _WRITTEN_IN.items() if own & {*codes.split()}] or ["LATIN"]

    def foreign_letter(self, text: str) -> str | None:
        """The first letter of `text` in another script, if there is one."""
        scripts = self.scripts
        letters = (char for char in text if unicodedata.category(char) in ("Lu", "Ll", "Lo"))
        return next((char for char in letters if script_of(char) not in scripts), None)


def script_of(letter: str) -> str:
    """The first word of the letter's Unicode name."""
    plain = unicodedata.normalize("NFKC", letter)[0]
    return unicodedata.name(plain, "UNKNOWN").split()[0].replace("CJK", "CHINESE")


def find_language(code: str) -> Language:
    """The language of a code such as `ml`, `en-US` or `pt_BR`. An unknown region is ignored."""
    known = languages()
    subtags = code.strip().lower().replace("_", "-").split("-")
    # A script may stand between the language and the region, as in zh-Hant-HK.
    for candidate in ("-".join(subtags), f"{subtags[0]}-{subtags[-1]}", subtags[0]):
        if language := known.get(ALIASES.get(candidate, candidate)):
            return language
    # People also give a language's name, or its three-letter code, which is often near the name.
    shortest_last = sorted(known, key=len, reverse=True)
    meant = {known[key].name.split(" (")[0].lower(): key for key in shortest_last}
    meant |= {key: key for key in known}
    (closest,) = difflib.get_close_matches(subtags[0], meant, n=1, cutoff=0)
    raise OptionError(
        f'There are no spelling rules for the language "{code}". The nearest code is '
        f'"{meant[closest]}", {find_language(meant[closest]).name}. For a language that is '
        "missing, write each entry as /IPA/, or spell it as a neighbouring language would and "
        "give that language's code."
    )


@cache
def languages() -> dict[str, Language]:
    """Every language, under each code that it claims."""
    _, data = map(Path, espeak.paths())
    claims = []
    for path in sorted(path for path in (data / "lang").rglob("*") if path.is_file()):
        text = path.read_text(encoding="utf-8", errors="replace")
        lines = [line.partition("//")[0].split() for line in text.splitlines()]
        settings = {line[0]: line[1:] for line in lines if line}
        codes = [line[1:] for line in lines if line[:1] == ["language"]]
        language = Language(codes[0][0].lower(), " ".join(settings["name"]), path.name)
        # The wheel has voices without their dictionaries, which eSpeak NG would crash on.
        dictionary = settings.get("dictionary", language.code.split("-"))[0]
        if (data / f"{dictionary}_dict").is_file():
            claims += [
                (int(priority[0]) if priority else DEFAULT_PRIORITY, code.lower(), language)
                for code, *priority in codes
            ]
    claims.sort(key=lambda claim: (claim[0], len(claim[2].voice)), reverse=True)
    return {code: language for _, code, language in claims}
