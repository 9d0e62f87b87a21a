"""Listens to a few takes, to tell which level of a folder tree names the entries.

Names cannot show it: asha/yes/1.wav has the same shape as yes/asha/1.wav. But the takes of one
entry sound alike, and those of one speaker do not.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TypeGuard

import numpy as np

from fewwords.audio import Audio, Source
from fewwords.corpus.folder import LABEL_FILE, FileListing, is_hidden
from fewwords.corpus.listing import Listing
from fewwords.corpus.pattern import by_subfolder
from fewwords.corpus.spelling import quote_some
from fewwords.errors import AudioError, CorpusError

MAX_NAMES = 5
"""A take is heard for each pair of names from two levels, so this bounds the work."""
# These are mean cosines, from `mean_vectors`. In Arabic, Mandarin and Serbian, the takes of one
# word fall below UNLIKE about once in a hundred, and those of different words pass ALIKE about once
# in ten.
ALIKE = 0.4
UNLIKE = 0.35
UNLIKE_PAIR = 0.25
"""Two takes alone can differ more by chance than the average of several."""
CLEAR_LEAD = 0.2
SLIGHT_LEAD = 0.1

type _Takes = Mapping[tuple[str, str], Path]
"""A take for each entry and *rival*, which is the name at the level that may be meant instead."""


@dataclass(frozen=True)
class _Likeness:
    """How alike the takes sound that share a name. It is NaN if no two do."""

    by_entry: float
    by_rival: float


def check_folders(
    found: Mapping[Path, Sequence[Listing]], channel: int | None, *, to_train: bool
) -> None:
    """Refuse folders whose entries are more likely to be speakers, or a whole corpus.

    Args:
        found: The takes of each path that was given with no pattern.
        to_train: A test set may hold a single folder of assorted words, but a model may not.
    """
    folders = {
        folder: [each for each in listings if _is_named_by_folder(each, folder)]
        for folder, listings in found.items()
    }
    for folder, listings in folders.items():
        takes = {(each.entries[0], each.speaker): each.path for each in listings if each.speaker}
        if len({each.entries for each in found[folder]}) > 1:
            _refuse_speakers_first(folder, takes, channel)
        elif to_train:
            _refuse_parent(folder, takes, channel)
    for parent in {folder.parent for folder in folders}:
        siblings = {each: own for each, own in folders.items() if own and each.parent == parent}
        if len(siblings) > 1:
            _refuse_entry_folders(parent, siblings, channel)


def _is_named_by_folder(listing: Listing, folder: Path) -> TypeGuard[FileListing]:
    """A label file says what is meant, so it is not doubted."""
    if not isinstance(listing, FileListing):
        return False
    return not (folder / listing.path.relative_to(folder).parts[0] / LABEL_FILE).exists()


def _refuse_speakers_first(folder: Path, takes: _Takes, channel: int | None) -> None:
    likeness = _listen(takes, channel)
    if likeness.by_entry < np.minimum(ALIKE, likeness.by_rival - CLEAR_LEAD):
        entries, speakers = zip(*takes, strict=True)
        raise CorpusError(
            f"{folder} would give the entries {quote_some(entries)}, but by their sound the takes "
            f"belong to {quote_some(speakers)}. If speakers come first, give --pattern "
            "'{speaker}/{label}/*', and otherwise '{label}/{speaker}/*'."
        )


def _refuse_parent(folder: Path, takes: _Takes, channel: int | None) -> None:
    if _listen(takes, channel).by_entry < (UNLIKE if len(takes) > 2 else UNLIKE_PAIR):
        (entry, _), path = next(iter(takes.items()))
        raise CorpusError(
            f'{folder} would give the one entry "{entry}", but its subfolders hold different '
            f"words. You probably mean {folder / path.relative_to(folder).parts[0]}. If they are "
            "speakers, give --pattern '{label}/{speaker}/*'."
        )


def _refuse_entry_folders(
    parent: Path, folders: Mapping[Path, Sequence[FileListing]], channel: int | None
) -> None:
    """Refuse the folders of entries, which recordings/* gives, in the place of whole corpora."""
    takes = {(t.entries[0], folder.name): t.path for folder, own in folders.items() for t in own}
    likeness = _listen(takes, channel)
    if set(folders) >= {each for each in parent.glob("*/") if not is_hidden(each.name)}:
        # All of the parent's folders were given, so only a sign to the contrary lets them pass.
        is_doubtful = likeness.by_rival > np.fmax(ALIKE, likeness.by_entry - SLIGHT_LEAD)
    else:
        is_doubtful = likeness.by_entry < likeness.by_rival - CLEAR_LEAD
    if is_doubtful:
        entries, names = zip(*takes, strict=True)
        depth = max(
            len(t.path.relative_to(folder).parts) for folder in folders for t in folders[folder]
        )
        raise CorpusError(
            "Each folder is read as a whole corpus, which gives the entries "
            f"{quote_some(entries)}. If the entries are {quote_some(names)}, give {parent} alone. "
            f"Otherwise, add --pattern '{by_subfolder(depth)}'."
        )


def _listen(takes: _Takes, channel: int | None) -> _Likeness:
    if len(takes) < 2:
        return _Likeness(np.nan, np.nan)
    from fewwords.engines.embedding.similarity import mean_vectors  # engines are slow to import

    clips = dict(_sample(takes, channel))
    vectors = zip(clips, mean_vectors(clips.values()), strict=True)
    pairs = list(combinations([(key, each) for key, each in vectors if each is not None], 2))

    def mean_cosine(level: int) -> float:
        cosines = [one @ other for (a, one), (b, other) in pairs if a[level] == b[level]]
        return float(np.mean(cosines)) if cosines else np.nan

    return _Likeness(mean_cosine(0), mean_cosine(1))


def _sample(takes: _Takes, channel: int | None) -> Iterator[tuple[tuple[str, str], Audio]]:
    """The start of the takes whose names are the most common at both levels."""
    entries, rivals = (
        dict(Counter(names).most_common(MAX_NAMES)) for names in zip(*takes, strict=True)
    )
    for (entry, rival), path in takes.items():
        if entry in entries and rival in rivals:
            with suppress(AudioError):  # it is reported when the takes are read
                yield (entry, rival), next(Source(path, None, channel).blocks())
