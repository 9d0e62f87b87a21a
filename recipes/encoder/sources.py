"""Which recordings the encoder learns from, and which it must never hear."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from recipes.encoder.transcripts import HELD_OUT_LANGUAGES, SOURCES, find_transcribed

AUDIO_SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3"}


@dataclass(frozen=True)
class Source:
    """A repository or Debian package, unpacked in a folder of its own name."""

    name: str
    include: str | None = None
    """A regular expression that a recording's path must hold, or None for just those that have
    transcripts. Where there is no transcript, its group `speaker` names the voice."""


SPEECH = (
    Source("arabic-speech-commands-dataset", r"^dataset/[^/]+/(?P<speaker>\d+)_"),
    Source("rsample-100-cv-corpus-6.1-2020-12-11"),
    Source("whisper"),
    Source("SR"),
    Source("Voice-Age"),
    Source("dataset-voice-kerstin"),
    Source("dataset-voice-flemishguy"),
    Source("audio-cmn"),
    Source("japanese-vocabulary-pronunciation-audio"),
    Source("GCompris-voices", r"^(?P<speaker>[^/]+)/.*\.ogg$"),
    Source("speechocean762", r"^WAVE/"),
    Source("msc-reviewed-speech", r"^audio/"),
    Source("ml-am-lm-cmusphinx", r"/(AM|TEST)/"),
    *(
        Source(f"asterisk-core-sounds-{language}-wav", r"^(?!.*(silence/|beep|tone|monkeys))")
        for language in ("en", "es", "fr", "it", "ru")
    ),
    Source("klettres-data", r"/(?P<speaker>[^/]+)/(alpha|syllab)/"),
    Source("ktuberling-data", r"/sounds/(?!sr@)"),
    Source("tuxpaint-stamps-default", r"_desc_?(?P<speaker>[^.]*)"),
    Source("festvox-ru", r"/wav/"),
    Source("fillets-ng-data-cs", r"/(?P<speaker>cs)/"),
    Source("fillets-ng-data-nl", r"/(?P<speaker>nl)/"),
    Source("asterisk-prompt-it-menardi-wav", r"^(?!.*(silence/|beep|tone|monkeys))"),
)
NOISE = (
    Source("blanket", r"(birds|boat|coffee-shop|fireplace|summer-night|wind)\.ogg$"),
    Source("wids_tutorial", r"_background_noise_/(?!dude)"),
    Source("tuxpaint-stamps-default", r"/(animals|hobbies|household|town|vehicles)/(?!.*_desc)"),
    Source("ovos-ww-community-dataset", r"^not-wake-words/noises/(bg_noise|noises-20190814)"),
    Source("asterisk-moh-opsound-wav", r"/moh/"),
)


ROOMS = (
    Source(
        "IR-Library",
        r"^Rooms/(Residential|Commercial/(Shops|Hotels/(Guest|Bath)))"
        r"|/Automobiles/|^Speakers/(Computers|Phones)",
    ),
)


@dataclass(frozen=True)
class Recording:
    path: Path
    speaker: str
    language: str = ""
    text: str = ""


def is_held_out(relative_path: str) -> bool:
    """Whether a folder name or a `_desc_xx` suffix marks a held-out language."""
    languages = "|".join(HELD_OUT_LANGUAGES)
    return bool(re.search(rf"(^|/|_desc_)({languages})([_@-]\w+)?[/.]", relative_path))


def find_recordings(data: Path, source: Source) -> list[Recording]:
    """The recordings of `source` that may be trained on, in a fixed order."""
    root = data / source.name
    if not root.is_dir():
        raise SystemExit(f"{root} is missing. README.md says where to get it.")
    transcribed = find_transcribed(data, source.name) if source.name in SOURCES else []
    recordings = {
        each.path: Recording(each.path, each.speaker, each.language, each.text)
        for each in transcribed
        if re.search(source.include or "", each.path.relative_to(root).as_posix())
    }
    if source.include is None:
        return list(recordings.values())
    barred = _proverbs(root) if source.name == "msc-reviewed-speech" else set()
    for path in sorted(root.rglob("*")):
        relative = path.relative_to(root).as_posix()
        match = re.search(source.include, relative)
        is_audio = path.suffix.lower() in AUDIO_SUFFIXES and not path.is_symlink()
        if match and is_audio and not is_held_out(relative) and relative not in barred:
            speaker = match.groupdict().get("speaker", path.parent.name)
            recordings.setdefault(path, Recording(path, speaker))
    return list(recordings.values())


def _proverbs(root: Path) -> set[str]:
    """The Malayalam Speech Corpus's proverbs, ten of which are the phrases of a test set."""
    with (root / "metadata.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {row["speechpath"] for row in rows if row["category"] == "proverb"}
