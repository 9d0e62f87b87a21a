"""How each source of transcribed speech keeps its text."""

import csv
import gzip
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from recipes.encoder.qt_resources import read_resources

HELD_OUT_LANGUAGES = ("gu", "lt")
"""Gujarati and Lithuanian, so that the benchmark has languages that no bundled model heard."""


@dataclass(frozen=True)
class Transcribed:
    path: Path
    text: str
    language: str
    speaker: str


def find_transcribed(data: Path, source: str) -> list[Transcribed]:
    """The recordings of `source` that may be trained on, in a fixed order."""
    root = data / source
    if not root.is_dir():
        raise SystemExit(f"{root} is missing. README.md says where to get it.")
    allowed = (
        each
        for each in SOURCES[source](root)
        if re.split("[-_@]", each.language)[0] not in HELD_OUT_LANGUAGES and each.path.is_file()
    )
    return sorted(allowed, key=lambda each: each.path)


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def _rows(path: Path) -> Iterator[dict[str, str]]:
    return csv.DictReader(_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE)


def _common_voice(root: Path, tables: str = "validated.tsv") -> Iterator[Transcribed]:
    for table in root.rglob(tables):
        for row in _rows(table):
            language = "en-us" if row["locale"] == "en" else row["locale"]
            path = table.parent / "clips" / row["path"]
            yield Transcribed(path, row["sentence"], language, row["client_id"][:16])


def _librispeech(root: Path) -> Iterator[Transcribed]:
    for table in root.glob("LibriSpeech/train-clean-5/*/*/*.trans.txt"):
        for name, text in (line.split(" ", 1) for line in _lines(table)):
            path = table.with_name(f"{name}.flac")
            yield Transcribed(path, text.lower(), "en-us", name.split("-")[0])


def _speechocean(root: Path) -> Iterator[Transcribed]:
    for table in root.glob("*/text"):
        paths = dict(line.split() for line in _lines(table.with_name("wav.scp")))
        for name, text in (line.split(maxsplit=1) for line in _lines(table)):
            path = root / paths[name]
            yield Transcribed(path, text.lower(), "en-us", path.parent.name)


def _malayalam_speech_corpus(root: Path) -> Iterator[Transcribed]:
    for row in _rows(root / "metadata.tsv"):
        if row["category"] != "proverb":  # ten of the proverbs are the phrases of a test set
            yield Transcribed(root / row["speechpath"], row["transcript"], "ml", row["speaker_id"])


def _malayalam_subtitles(root: Path) -> Iterator[Transcribed]:
    folder = root / "Further development files/AM"
    names, texts = (_lines(folder / f"etc/ml_train.{end}") for end in ("fileids", "transcription"))
    for name, line in zip(names, texts, strict=True):
        text = line.removeprefix("<s>").partition("</s>")[0].strip()
        yield Transcribed(folder / f"wav/{name.strip()}.wav", text, "ml", name.split("/")[0])


def _asterisk(root: Path, language: str) -> Iterator[Transcribed]:
    (voice,) = root.glob("usr/share/asterisk/sounds/*_*")
    (table,) = root.with_name(root.name.removesuffix("-wav")).rglob("core-sounds-*.txt.gz")
    for line in gzip.decompress(table.read_bytes()).decode().splitlines():
        # Brackets hold notes and describe tones. Neither is spoken.
        if match := re.fullmatch(r"([\w/-]+): ([^\[(<]+)", line):
            yield Transcribed(voice / f"{match[1]}.wav", match[2], language, voice.name)


def _tux_paint(root: Path) -> Iterator[Transcribed]:
    for path in root.rglob("*_desc_*.ogg"):
        stamp, language = path.stem.split("_desc_")
        if (table := path.with_name(f"{stamp}.txt")).is_file():
            texts = dict(line.split(".utf8=", 1) for line in _lines(table) if ".utf8=" in line)
            if language in texts:
                yield Transcribed(path, texts[language], language, language)


def _festvox(root: Path) -> Iterator[Transcribed]:
    (table,) = root.rglob("txt.done.data")
    for name, text in re.findall(r'\( (\S+) "(.*)" \)', table.read_text(encoding="utf-8")):
        yield Transcribed(table.parent.parent / f"wav/{name}.wav", text.replace("+", ""), "ru", "")


def _fish_fillets(root: Path, language: str) -> Iterator[Transcribed]:
    game = "usr/share/games/fillets-ng"
    dialogue = r'dialogId\("([^"]+)", "(\w*)".*\s+dialogStr\("(.*)"\)'
    for script in root.with_name("fillets-ng-data").glob(f"{game}/script/*/dialogs_{language}.lua"):
        for name, font, text in re.findall(dialogue, script.read_text(encoding="utf-8")):
            path = root / game / "sound" / script.parent.name / language / f"{name}.ogg"
            yield Transcribed(path, text, language, font)  # each character has a font


def _gcompris(root: Path) -> Iterator[Transcribed]:
    archive = root.with_name("gcompris-qt-data") / "usr/share/gcompris-qt/rcc/lang.rcc"
    for table, content in read_resources(archive.read_bytes()):
        if match := re.fullmatch(r"content-(\w+)\.json", table):
            locale = match[1]
            for name, text in json.loads(content).items():
                yield Transcribed(root / locale / "words" / name, text, locale, locale)


def _mandarin_words(root: Path) -> Iterator[Transcribed]:
    # Its syllables, in another folder, are a test set.
    for path in root.glob("64k/hsk/cmn-*.mp3"):
        yield Transcribed(path, path.stem.removeprefix("cmn-"), "cmn", "")


def _japanese_words(root: Path) -> Iterator[Transcribed]:
    for path in root.glob("lib/mp3/*.mp3"):
        if reading := re.search("【(.*)】", path.stem):
            yield Transcribed(path, reading[1], "ja", "")


def _rhasspy(root: Path, language: str, pattern: str) -> Iterator[Transcribed]:
    for name, text in (line.split("|", 1) for line in _lines(root / "metadata.csv")):
        yield Transcribed(root / pattern.format(name), text, language, "")


ASTERISK_LANGUAGES = {"en": "en-us", "es": "es-419", "fr": "fr", "it": "it", "ru": "ru"}
SOURCES: dict[str, Callable[[Path], Iterator[Transcribed]]] = {
    "rsample-100-cv-corpus-6.1-2020-12-11": _common_voice,
    "Voice-Age": _librispeech,
    "speechocean762": _speechocean,
    "msc-reviewed-speech": _malayalam_speech_corpus,
    "ml-am-lm-cmusphinx": _malayalam_subtitles,
    **{
        f"asterisk-core-sounds-{name}-wav": partial(_asterisk, language=language)
        for name, language in ASTERISK_LANGUAGES.items()
    },
    "tuxpaint-stamps-default": _tux_paint,
    "GCompris-voices": _gcompris,
    "whisper": _common_voice,
    "audio-cmn": _mandarin_words,
    "japanese-vocabulary-pronunciation-audio": _japanese_words,
    "festvox-ru": _festvox,
    "fillets-ng-data-cs": partial(_fish_fillets, language="cs"),
    "fillets-ng-data-nl": partial(_fish_fillets, language="nl"),
    "SR": partial(_common_voice, tables="other.tsv"),
    "dataset-voice-kerstin": partial(_rhasspy, language="de", pattern="verified/{}.flac"),
    "dataset-voice-flemishguy": partial(_rhasspy, language="nl", pattern="wavs/{}.wav"),
}
"""Each repository or Debian package, by the name of the folder that it is unpacked in."""
