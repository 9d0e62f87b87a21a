"""Finds a dropped file's entries and speaker from its path. What is ambiguous is refused."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from fewwords.corpus.spelling import normalise
from fewwords.errors import AudioError

Entries = tuple[str, ...]

# Browsers replace some of these with "_" when they save a file.
_SEPARATORS = re.compile(r'[-_ .,()/\\:*?"<>|~]+')
_DOWNLOAD = re.compile(r"(?P<text>.+)_take(_by_(?P<speaker>.+?))?( ?\(\d+\))?")
"""The name of a take that the page offers for download, which a browser may number."""


class DroppedFile:
    """A file's path, read against a vocabulary.

    Args:
        file: Its path, from the folder that was dropped.
        folders: The name of each folder in that path, or else the text of its label file.
        vocabulary: The entries that a path may name.
    """

    def __init__(self, file: str, folders: Sequence[str], vocabulary: Sequence[str]) -> None:
        self._file = file
        self._folders = [tuple(filter(None, map(normalise, f.splitlines()))) for f in folders]
        self._vocabulary = set(vocabulary)
        self._by_words = defaultdict(list)
        for entry in vocabulary:
            self._by_words[_words(entry.casefold())].append(entry)

    def labels(self, row: Entries, speakers: Collection[str]) -> tuple[Entries, str | None]:
        """The entries, and the speaker if the path names one.

        Args:
            row: The entries of the row that it was dropped on, if any.
            speakers: Those who already have takes.
        """
        names = [" ".join(folder) for folder in self._folders]
        known = {speaker.casefold() for speaker in speakers}
        speaker = next((name for name in names if name.casefold() in known), None)
        said = [self._in_folder_name(folder) for folder in self._folders]
        if said[1:] and said[0] and said[1] and names[1] != speaker and not names[1].isdigit():
            # In "lights/lights on/", the first may be only the name of a project.
            raise self._refusal(f'could be "{names[0]}" or "{names[1]}". Rename the outer folder.')
        for entries, inner in zip(said, [*names[1:], None], strict=False):
            if entries:
                return entries, inner or speaker
        if row and not names:
            return row, None
        entries, named = self._in_file_name()
        if entries:
            return entries, named or speaker
        if not row:
            raise self._refusal("is not named after an entry. Add its entry, or drop it on a row.")
        if others := [name for name in names if name != speaker][1:]:
            raise self._refusal(
                f'is in "{others[0]}", which could be an entry or a speaker. Add that entry, or '
                f'put the speakers\' folders in one named "{" ".join(row)}".'
            )
        return row, speaker

    def _in_folder_name(self, labels: Entries) -> Entries:
        entries = tuple(
            label if label in self._vocabulary else self._entry(_words(label)) for label in labels
        )
        return entries if all(entries) else ()

    def _in_file_name(self) -> tuple[Entries, str | None]:
        stem = normalise(PurePosixPath(self._file).stem)
        if download := _DOWNLOAD.fullmatch(stem):
            entries, rest = self._leading_entries(download["text"])
            return () if rest else entries, download["speaker"]
        if self._folders and stem.isdigit():  # in a folder, 1.wav is the number of a take
            return (), None
        entries, _ = self._leading_entries(stem)
        numbers = [entry.isdigit() for entry in entries[1:]]
        if numbers == [True]:  # as in yes_1.wav, when "1" is an entry too
            return entries[:1], None
        if any(numbers):
            raise self._refusal("could be a string or a numbered take. Drop it on its row.")
        return entries, None

    def _leading_entries(self, text: str) -> tuple[Entries, Entries]:
        """The entries with which `text` starts, the longest first, and the words left over."""
        words, entries = _words(text), []
        while starts := [n for n in range(len(words), 0, -1) if self._matches(words[:n])]:
            entries.append(self._entry(words[: starts[0]]))
            words = words[starts[0] :]
        return tuple(entries), words

    def _matches(self, words: Entries) -> list[str]:
        return self._by_words.get(tuple(word.casefold() for word in words), [])

    def _entry(self, words: Entries) -> str:
        """The entry that has these words, preferring the same capitals. It is empty if none has."""
        matches = self._matches(words) if words else []
        matches = [entry for entry in matches if _words(entry) == words] or matches
        if matches[1:]:
            raise self._refusal(f'could be "{matches[0]}" or "{matches[1]}". Drop it on its row.')
        return matches[0] if matches else ""

    def _refusal(self, fault: str) -> AudioError:
        return AudioError(f"{self._file} {fault}")


def _words(text: str) -> Entries:
    return tuple(filter(None, _SEPARATORS.split(text)))
