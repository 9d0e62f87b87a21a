"""The studio's only store: a folder that `train` and `evaluate` read. See docs/studio.md."""

import hashlib
import itertools
import os
import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from fewwords.corpus.folder import FileListing, find_audio, list_by_subfolder
from fewwords.corpus.segments import find_labels
from fewwords.corpus.spelling import normalise
from fewwords.errors import AudioError, CorpusError, OptionError, file_errors
from fewwords.storage.files import read_text, write_atomically
from fewwords.studio.own_files import OWN_FOLDER, read_json, write_json
from fewwords.studio.subfolders import make_subfolder, prune
from fewwords.studio.vocabulary import Vocabulary
from fewwords.web.errors import RequestError


class Move(NamedTuple):
    """Where the take called `id` belongs."""

    id: str
    entries: Sequence[str]
    speaker: str | None
    is_removed: bool = False


@dataclass(frozen=True)
class Snapshot:
    """The folder at one moment. Takes are listed by their ids."""

    vocabulary: Vocabulary
    takes: dict[str, FileListing]
    removed: dict[str, FileListing]
    unfiled: int
    """How many recordings are in no entry's subfolder, and so are not takes."""

    @cached_property
    def times(self) -> dict[str, float]:
        """When each take's file was written. One that has just been moved away has the time 0."""
        takes = self.takes | self.removed
        times = dict.fromkeys(takes, 0.0)
        for take_id, take in takes.items():
            with suppress(OSError):
                times[take_id] = take.path.stat().st_mtime
        return times

    @cached_property
    def signature(self) -> str:
        """A hash of all that a model is learnt from."""
        takes = sorted((i, t.entries, t.speaker, self.times[i]) for i, t in self.takes.items())
        vocabulary = self.vocabulary
        inputs = takes, sorted(vocabulary.spellings.items()), vocabulary.language, vocabulary.jsgf
        return digest(ascii(inputs).encode())

    def find(self, take_id: str) -> FileListing:
        if take := self.takes.get(take_id) or self.removed.get(take_id):
            return take
        raise RequestError("That take has been moved or removed.", HTTPStatus.NOT_FOUND)


class Store:
    """Every file is written or moved by one rename, so a kill at any moment leaves it whole."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.own = root / OWN_FOLDER
        self._bin = self.own / "removed"
        self._vocabulary_path = self.own / "vocabulary.json"
        self._lock = threading.RLock()
        if os.path.isfile(root):
            raise CorpusError(f"{root} is a file. Name a folder, which may be new.")
        if os.path.isdir(root) and find_labels(root, find_audio(root)):
            raise CorpusError(
                f"{root} holds recordings with segment labels, which takes cannot be added to. "
                "Name another folder."
            )
        with self.changing():
            self._bin.mkdir(parents=True, exist_ok=True)
        if not (id_path := self.own / "id.json").exists():
            write_json(id_path, secrets.token_hex(8))
        # A copy of a folder has the same number, and containers give many folders the same path.
        self.id = digest(ascii([read_json(id_path), str(root.resolve())]).encode())
        self.rescan()

    def rescan(self) -> None:
        """List the folder afresh, because other programs may change it too."""
        with self._lock:
            paths, removed = (find_audio(f) if f.exists() else [] for f in (self.root, self._bin))
            takes = self._list(self.root, paths)
            recorded = (entry for take in takes.values() for entry in take.entries)
            vocabulary = self._read_vocabulary().including(recorded)
            unfiled = len(paths) - len(takes)
            self.now = Snapshot(vocabulary, takes, self._list(self._bin, removed), unfiled)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Keep other changes out, from reading `now` until the change is made."""
        with file_errors(CorpusError, self.root, "written"), self._lock:
            yield

    def id_of(self, path: Path) -> str:
        """A take's name in the API. Quoting keeps a file name that is not Unicode intact."""
        return quote(os.fsencode(path.relative_to(self.root).as_posix()))

    def add(
        self, wav: bytes, name: str, entries: tuple[str, ...], speaker: str
    ) -> tuple[str, bool]:
        """Save a take. Return its id, and whether it is new: sending it again is safe.

        Args:
            name: What messages call the take.
        """
        ending = f"-{digest(wav)}.wav"
        with self.changing():
            takes = self.now.takes
            for take_id, take in takes.items():
                if take_id.endswith(ending) and take.path.exists():
                    if take.entries != entries:
                        text = " ".join(take.entries)
                        raise AudioError(f'{name} is already a take of "{text}". Move that one.')
                    return take_id, False
            voice = next((t.speaker for t in takes.values() if is_spoken_by(t, speaker)), speaker)
            stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
            path = _unused(_subfolder_for(self.root, entries, voice) / f"{stamp}{ending}")
            write_atomically(path, wav, CorpusError)
            # Listing the folder again for each of many dropped files would be slow.
            self.now = replace(
                self.now,
                vocabulary=self.now.vocabulary.including(entries),
                takes=takes | {self.id_of(path): FileListing(path, entries, voice)},
            )
        return self.id_of(path), True

    def change(self, vocabulary: Vocabulary, moves: Sequence[Move]) -> list[Move]:
        """Set the vocabulary and move takes. Return the moves that would put them back."""
        with self.changing():
            before = self.now
            for move in moves:  # a fault is found before anything has changed
                self._require_movable(before.find(move.id).path)
            try:
                write_json(self._vocabulary_path, asdict(vocabulary))
                return self._move(moves, before)
            finally:
                self.rescan()

    def _move(self, moves: Sequence[Move], before: Snapshot) -> list[Move]:
        subfolder_for, inverse, emptied = cache(_subfolder_for), [], []
        for move in moves:
            take, was_removed = before.find(move.id), move.id in before.removed
            source, target = (self._bin if r else self.root for r in (was_removed, move.is_removed))
            subfolder = subfolder_for(target, tuple(move.entries), move.speaker)
            path = subfolder.joinpath(*take.path.relative_to(source).parts[2:] or [take.path.name])
            if path != take.path:
                path.parent.mkdir(parents=True, exist_ok=True)
                path = take.path.rename(_unused(path))
                inverse.append(Move(self.id_of(path), take.entries, take.speaker, was_removed))
                emptied.append((take.path.parent, source))
        for subfolder, source in emptied:
            prune(subfolder, source)
        return inverse

    def _require_movable(self, path: Path) -> None:
        if path.resolve() != self.root.resolve() / path.relative_to(self.root):
            raise OptionError(f"{path} is behind a link. Change it where it really is.")

    def _list(self, folder: Path, paths: Sequence[Path]) -> dict[str, FileListing]:
        return {self.id_of(take.path): take for take in list_by_subfolder(folder, paths)}

    def _read_vocabulary(self) -> Vocabulary:
        if (path := self._vocabulary_path).exists():
            match read_json(path):
                case {"spellings": dict(spellings), "language": language, "jsgf": str(jsgf)}:
                    return Vocabulary(spellings, language, jsgf)
            raise CorpusError(f"{path} is damaged: a key is missing. Repair it or remove it.")
        earlier = self.own / "vocabulary.txt"  # from releases 0.2.0 and 0.3.0
        lines = read_text(earlier, CorpusError).splitlines() if earlier.exists() else []
        return Vocabulary().including(filter(None, map(normalise, lines)))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def is_spoken_by(take: FileListing, speaker: str) -> bool:
    return take.speaker is not None and take.speaker.casefold() == normalise(speaker).casefold()


def _subfolder_for(folder: Path, entries: tuple[str, ...], speaker: str | None) -> Path:
    folder.mkdir(exist_ok=True)
    subfolder = make_subfolder(folder, entries)
    return make_subfolder(subfolder, (speaker,)) if speaker else subfolder


def _unused(path: Path) -> Path:
    """`path`, numbered if need be so that nothing is overwritten."""
    numbered = (path.with_stem(f"{number}-{path.stem}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))
