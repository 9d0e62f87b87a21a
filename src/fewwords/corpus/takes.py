"""Takes, segments and typed entries, which engines learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

from fewwords.audio import Audio, read
from fewwords.corpus.spelling import RESERVED, holds_unknown_word, normalise
from fewwords.errors import CorpusError


@dataclass(frozen=True, eq=False)
class Segment:
    """A part of a recording. An engine may also use the audio around it."""

    recording: Audio
    span: tuple[float, float] | None = None
    """Start and end in seconds, or None for the whole recording."""

    def __post_init__(self) -> None:
        # A program may give any array, and engines would take its bytes for mono float32.
        if not self.recording.is_mono_float32:
            object.__setattr__(self, "recording", read(self.recording))

    @property
    def audio(self) -> Audio:
        """The audio inside the span."""
        return self.recording if self.span is None else self.recording.cut(*self.span)


@dataclass(frozen=True, eq=False)
class Take:
    """One recording of an entry, or of several entries in a row."""

    entries: tuple[str, ...]
    """A string alone is one entry."""
    segment: Segment
    speaker: str | None = None
    name: str = "A take"
    """What messages call the take: usually its path."""

    def __post_init__(self) -> None:
        given = [self.entries] if isinstance(self.entries, str) else self.entries
        object.__setattr__(self, "entries", tuple(normalise(str(entry)) for entry in given))
        _require_unicode(self.text, self.name)
        if holds_unknown_word(self.text):
            raise CorpusError(
                f'{self.name} is labelled "{self.text}". {RESERVED} Give what was said, or leave '
                "the take out."
            )

    @property
    def text(self) -> str:
        return " ".join(self.entries)


@dataclass(frozen=True)
class TypedEntry:
    """An entry that is learnt from text. Several with the same `entry` are its variants."""

    entry: str
    spelling: str
    """How it sounds: text in the model's language, or /IPA/."""
    name: str = "A typed entry"
    """What messages call it, such as "words.txt, line 3"."""

    def __post_init__(self) -> None:
        _require_unicode(self.entry, self.name)
        if holds_unknown_word(self.entry):
            raise CorpusError(f'{self.name} is "{self.entry}". {RESERVED} Leave it out.')


def isolated_entries(takes: Sequence[Take], engine: str) -> tuple[str, ...]:
    """The sorted vocabulary of `takes`, for an engine that cannot learn from transcripts."""
    if transcript := next((take for take in takes if len(take.entries) != 1), None):
        raise CorpusError(
            f"{transcript.name} holds several entries, and the {engine} engine learns from one "
            "entry a take. Give each entry's start and end, or use the embedding engine."
        )
    return tuple(sorted({take.text for take in takes}))


def _require_unicode(label: str, name: str) -> None:
    """Python gives a file name's undecodable bytes as surrogates, which no output can hold."""
    try:
        label.encode()
    except UnicodeEncodeError as error:
        raise CorpusError(
            f"{name} has a label that is not UTF-8: {label!a}. Type its name again."
        ) from error
