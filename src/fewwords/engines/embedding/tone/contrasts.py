"""Finds the entries that only tone tells apart. Pitch is ignored for all the others.

Any two takes differ in pitch, if only because one was said like a question. So a difference counts
only between entries that sound alike, and only if it cannot well be chance: their spellings have
different tones, or their takes repeat it, or three of them all differ, two in opposite ways.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.observations import unit_length
from fewwords.engines.embedding.knowledge import EntryStatistics, Lexicon
from fewwords.engines.embedding.text import ipa
from fewwords.engines.embedding.text.phonemizer import Phonemizer
from fewwords.engines.embedding.tone import contours
from fewwords.engines.embedding.tone.contours import POINTS, Tones, distance

MIN_DISTANCE = 0.25
REPEATED_DISTANCE = 0.6
"""Consonants alone can bend the pitch by less than this in every take."""
OPPOSITE_DISTANCE = 2
"""As between a rise and a fall."""
MIN_SEPARATION = 2
"""Two contours must be this many times as far apart as the takes are from their own."""
MAX_CANDIDATES = 8
"""An entry is compared in full with only this many, whose mean vectors are nearest."""
WORST_STATES, MIN_WORST_COSINE = 3, 0.5
"""Entries that sound alike must be so even in their least alike part, however long they are."""
SAME_COSINE, MEMBER_COSINE = 0.7, 0.6
"""How alike on the whole entries must be to show tone, and others must be to join them."""
MAX_SHIFT = 0.25
"""How far a state may be from its match, as a share of the entry's length."""

_NO_STRESS = str.maketrans("", "", f"{ipa.STRESS_MARKS} ")


def find(
    entries: Sequence[str], recorded: Mapping[str, EntryStatistics], lexicon: Lexicon
) -> Tones | None:
    phones = {
        entry: own[0].translate(_NO_STRESS)
        for entry, own in lexicon.pronunciations.items()
        if len(own) == 1
    }
    # One contour cannot stand for several pronunciations.
    several = lexicon.pronunciations.keys() - phones.keys()
    heard = {e: own for e, own in recorded.items() if own.contours.count and e not in several}
    pairs = {
        (one, other)
        for one, other in _heard_pairs(heard)
        if one not in phones or other not in phones or phones[one] == phones[other]
    }
    shapes = {entry: own.contours.mean for entry, own in heard.items()}
    for written in _written_homophones(phones, lexicon):
        for one, other in permutations(written, 2):
            if distance(written[one], written[other]) > MIN_DISTANCE:
                pairs.add((one, other))
        for entry, contour in written.items():  # the spelling counts as one take
            count = heard[entry].contours.count if entry in heard else 0
            shapes[entry] = np.asarray((count * shapes.get(entry, contour) + contour) / (count + 1))
    if not pairs:
        return None
    numbers = {entry: number for number, entry in enumerate(entries)}
    rivals = np.array(sorted((numbers[one], numbers[other]) for one, other in pairs), np.intp)
    level = np.zeros(POINTS, np.float32)
    return Tones(rivals, np.array([shapes.get(entry, level) for entry in entries], np.float32))


def _written_homophones(phones: Mapping[str, str], lexicon: Lexicon) -> Iterator[dict[str, Floats]]:
    """For each set of entries with the same phones, the contours of those that spell a tone."""
    phonemizer, by_phones = Phonemizer(lexicon.language), defaultdict(list)
    for entry, own in phones.items():
        by_phones[own].append(entry)
    for same in (each for each in by_phones.values() if len(each) > 1):
        tones = {entry: phonemizer.tones(lexicon.spellings[entry][0]) for entry in same}
        yield {entry: contours.written(own) for entry, own in tones.items() if own}


def _heard_pairs(heard: Mapping[str, EntryStatistics]) -> Iterator[tuple[str, str]]:
    names = list(heard)
    outlines = np.array([unit_length(own.sums.sum(axis=0)) for own in heard.values()])
    compare = cache(lambda one, other: _compare(heard[one], heard[other]))
    for entry, outline in zip(names, outlines, strict=True):
        nearest = [names[index] for index in np.argsort(-(outlines @ outline))[:MAX_CANDIDATES]]
        alike = [
            other
            for other in nearest
            if (found := compare(entry, other)).distance and found.worst_cosine > MIN_WORST_COSINE
        ]
        for other in alike:
            is_repeated = min(heard[entry].contours.count, heard[other].contours.count) > 1
            found = compare(entry, other)
            is_same = found.mean_cosine > SAME_COSINE
            if is_repeated and is_same and found.distance > REPEATED_DISTANCE:
                yield from ((entry, other), (other, entry))
        trios = (combinations((entry, *others), 2) for others in combinations(alike, 2))
        if any(_is_tonal_trio([compare(*pair) for pair in trio]) for trio in trios):
            members = [each for each in nearest if compare(entry, each).mean_cosine > MEMBER_COSINE]
            yield from (p for p in permutations([entry, *members], 2) if compare(*p).distance)


class _Comparison(NamedTuple):
    distance: float
    """Between the mean contours. It is 0 if that is slight, and so is all the rest."""
    mean_cosine: float = 0
    worst_cosine: float = 0
    """Of each state with its best match in the other entry: over all, and over the worst few."""


def _compare(one: EntryStatistics, other: EntryStatistics) -> _Comparison:
    first, second = one.contours, other.contours
    variance = (first.scatter + second.scatter) / max(1, first.count + second.count - 2)
    apart = float(distance(first.mean, second.mean))
    if apart <= max(MIN_DISTANCE, MIN_SEPARATION * variance):
        return _Comparison(0)
    rows, columns = ((np.arange(len(each.sums)) + 0.5) / len(each.sums) for each in (one, other))
    is_near = np.abs(np.subtract.outer(rows, columns)) <= MAX_SHIFT
    cosines = np.where(is_near, unit_length(one.sums) @ unit_length(other.sums).T, -1)
    matches = [np.sort(cosines.max(axis)) for axis in (0, 1)]
    worst = min(each[:WORST_STATES].mean() for each in matches)
    return _Comparison(apart, min(each.mean() for each in matches), worst)


def _is_tonal_trio(sides: Sequence[_Comparison]) -> bool:
    are_alike = all(side.mean_cosine > SAME_COSINE for side in sides)
    return are_alike and max(side.distance for side in sides) > OPPOSITE_DISTANCE
