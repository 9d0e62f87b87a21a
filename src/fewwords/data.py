"""DATA: the things that a model is learnt from, told apart and read."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from fewwords.corpus.folder import AUDIO_EXTENSIONS
from fewwords.corpus.layout import list_takes
from fewwords.corpus.listing import Listing, read_takes
from fewwords.corpus.manifest import header_of
from fewwords.corpus.spelling import normalise, split_entries, warn_of_case_clashes
from fewwords.corpus.takes import Take, TypedEntry
from fewwords.corpus.word_list import parse_word_list
from fewwords.errors import CorpusError, OptionError
from fewwords.folder_check import check_folders
from fewwords.grammar import Grammar
from fewwords.model import Model, load
from fewwords.progress import Progress
from fewwords.storage import modelfile
from fewwords.storage.files import read_text

type Part = str | os.PathLike[str] | Take | TypedEntry | Grammar | Model
type Data = Part | Iterable[Data]
"""One part or a list of them. A path is a folder, a manifest, a word list, a grammar or a model."""


@dataclass
class Contents:
    """What DATA holds, by kind."""

    takes: list[Take] = field(default_factory=list)
    typed: list[TypedEntry] = field(default_factory=list)
    grammars: list[Grammar] = field(default_factory=list)
    models: dict[str, Model] = field(default_factory=dict)
    """Each under the name that messages call it."""

    @property
    def has_only_takes(self) -> bool:
        return not (self.typed or self.grammars or self.models)

    @property
    def lone_model(self) -> Model | None:
        """The one model, if there is nothing else but takes."""
        is_alone = len(self.models) == 1 and not (self.typed or self.grammars)
        return next(iter(self.models.values())) if is_alone else None

    @property
    def entries(self) -> list[str]:
        """The entries that are recorded, typed or already learnt. A grammar may need more."""
        recorded = {entry for take in self.takes for entry in take.entries}
        learnt = {entry for model in self.models.values() for entry in model.entries}
        return sorted(recorded | learnt | {each.entry for each in self.typed})

    @property
    def all_grammars(self) -> list[Grammar]:
        """The distinct grammars that were given or, failing those, the models' own."""
        inherited = (model.grammar for model in self.models.values())
        return list({each.jsgf: each for each in self.grammars or inherited if each}.values())

    @property
    def grammar(self) -> Grammar | None:
        """The grammar of a model that is learnt from this, which has none if there are several."""
        return self.all_grammars[0] if len(self.all_grammars) == 1 else None


def read_data(
    data: Data,
    *,
    pattern: str | None,
    channel: int | None,
    fold_phones: bool,
    progress: Progress,
    to_train: bool = False,
) -> Contents:
    """Read every part of `data`. Audio is read last, so that a fault in text is reported soon."""
    contents, recordings = Contents(), []
    for part in _parts(data):
        match _open(Path(part)) if isinstance(part, str | os.PathLike) else part:
            case Path() as path:
                recordings.append(path)
            case Take() as take:
                contents.takes.append(take)
            case TypedEntry() as typed:
                contents.typed.append(_normalised(typed))
            case list() as word_list:
                contents.typed += word_list
            case Grammar() as grammar:
                contents.grammars.append(grammar)
            case Model() as model:
                name = f"Model {len(contents.models) + 1}" if part is model else str(part)
                contents.models[name] = model
    if recordings:
        found = _list(recordings, pattern, fold_phones)
        if pattern is None:
            check_folders(found, channel, to_train=to_train)
        # All are read at once, so that a copy of a take in another folder is noticed.
        contents.takes += read_takes(list(chain(*found.values())), channel, progress)
    elif pattern is not None or channel is not None or fold_phones:
        raise OptionError(
            "A pattern, channel or folding applies to files of takes, not to takes in memory, "
            "text or models."
        )
    if contents.has_only_takes and not contents.takes:
        raise CorpusError("There are no takes, and no text.")
    # A word processor gives each line a capital, which the takes' labels may lack.
    warn_of_case_clashes(
        (each.entry for each in contents.typed), replace(contents, typed=[]).entries
    )
    if contents.typed or contents.models:
        phrases = [entry for entry in contents.entries if " " in entry]
        contents.takes = [with_phrases(take, phrases) for take in contents.takes]
    return contents


def with_phrases(take: Take, entries: Iterable[str]) -> Take:
    """Split a transcript into `entries`, some of which may be several words."""
    if len(take.entries) == 1:
        return take
    return replace(take, entries=split_entries(take.text, list(entries)))


def _parts(data: Data) -> Iterator[Part]:
    if isinstance(data, str | os.PathLike | Take | TypedEntry | Grammar | Model):
        yield data
    elif isinstance(data, Iterable) and not isinstance(data, bytes | dict):
        for each in data:
            yield from _parts(each)
    else:
        raise CorpusError(
            f"The data holds something of the type {type(data).__name__}. Give paths, takes from "
            "make_takes, typed entries from make_word_list, a Grammar or a Model."
        )


def _open(path: Path) -> Model | Grammar | list[TypedEntry] | Path:
    """What a file holds. A folder or manifest stays a path, and is read with the others."""
    if not os.path.exists(path):
        is_word = not path.suffix and len(path.parts) == 1
        advice = " Typed words go in a .txt file, or in make_word_list." if is_word else ""
        raise CorpusError(f"{path} does not exist.{advice}")
    if path.is_dir():
        return path
    suffix = path.suffix.lower()
    if suffix == ".fw" or modelfile.has_signature(path):
        return load(path)
    if suffix == ".jsgf":
        return Grammar.load(path)
    if suffix == ".txt" and not header_of(text := read_text(path, CorpusError)):
        return parse_word_list(text, str(path))
    if suffix[1:] in AUDIO_EXTENSIONS:
        raise CorpusError(
            f"{path} is one recording. Put it in a folder named after its entry, as in "
            "takes/yes/1.wav, and give takes/."
        )
    return path


def _normalised(typed: TypedEntry) -> TypedEntry:
    if not (entry := normalise(typed.entry)):
        raise CorpusError(f'{typed.name} has the spelling "{typed.spelling}", but a blank entry.')
    return replace(typed, entry=entry)


def _list(paths: list[Path], pattern: str | None, fold_phones: bool) -> dict[Path, list[Listing]]:
    has_folder = any(path.is_dir() for path in paths)
    found = {}
    for path in dict.fromkeys(paths):
        if has_folder and not path.is_dir():  # the options are meant for the folder beside it
            found[path] = list_takes(path, None, fold_phones=False)
        else:
            found[path] = list_takes(path, pattern, fold_phones=fold_phones)
    return found
