"""Names typed entries that sound the same or nearly so, which recognition would confuse."""

import warnings
from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np

from fewwords.audio import Floats
from fewwords.corpus.spelling import list_some
from fewwords.engines.embedding.acoustic.observations import unit_length
from fewwords.engines.embedding.knowledge import Lexicon
from fewwords.engines.embedding.text.model import Prediction
from fewwords.errors import FewwordsWarning

OUTLINE_STATES = 4
BLOCK_ROWS = 512
MIN_OUTLINE_COSINE = 0.85
"""Comparing every pair in full would be slow, so a coarse outline of each picks the candidates."""
MAX_CANDIDATES = 5
"""For each pronunciation. In a list of similar phrases, nearly all outlines are alike."""
MIN_STATE_COSINE = 0.78
"""Two entries are nearly the same if no moment of them differs more than this."""


def warn_of_homophones(
    lexicon: Lexicon,
    predicted: Mapping[str, Sequence[Prediction]],
    places: Mapping[str, set[int]],
    tonal: Container[tuple[str, str]],
) -> None:
    """`predicted` is from `spelling.predict`. Only the variants that are said alone count.

    Args:
        places: The nodes of a grammar that each entry leaves. With none in common, two entries
            never compete, as "to" and "two" seldom do.
        tonal: The pairs that tone tells apart.
    """
    owners = [entry for entry, own in lexicon.spellings.items() for _ in own]
    variants = [
        variant
        for entry, own in lexicon.spellings.items()
        for variant in predicted[entry][: len(own)]
    ]
    if not variants:
        return
    same, near = [], []
    for one, other in _close_pairs(variants, owners):
        own, others = places.get(owners[one]), places.get(owners[other])
        if (own and others and own.isdisjoint(others)) or (owners[one], owners[other]) in tonal:
            continue
        first, second = variants[one].pronunciation, variants[other].pronunciation
        if first == second:
            same.append(f'"{owners[one]}" and "{owners[other]}" /{first}/')
        else:
            near.append(f'"{owners[one]}" /{first}/ and "{owners[other]}" /{second}/')
    for pairs, fault in ((same, "the same"), (near, "nearly the same")):
        if pairs:
            message = f"These entries sound {fault}: {list_some(pairs)}. Reword one of each pair."
            warnings.warn(message, FewwordsWarning, stacklevel=2)


def _close_pairs(
    variants: Sequence[Prediction], owners: Sequence[str]
) -> Iterator[tuple[int, int]]:
    outlines = np.array([unit_length(each.resampled(OUTLINE_STATES)).ravel() for each in variants])
    for one, cosines in enumerate(_with_later_rows(outlines)):
        later = np.flatnonzero(cosines > MIN_OUTLINE_COSINE)
        for other in (one + 1 + later[np.argsort(-cosines[later])[:MAX_CANDIDATES]]).tolist():
            is_rival = owners[one] != owners[other]
            if is_rival and _worst_cosine(variants[one], variants[other]) > MIN_STATE_COSINE:
                yield one, other


def _with_later_rows(outlines: Floats) -> Iterator[Floats]:
    """Each outline's cosine with those after it. The whole table could take gigabytes."""
    for start in range(0, len(outlines), BLOCK_ROWS):
        block = outlines[start : start + BLOCK_ROWS] @ outlines[start:].T / OUTLINE_STATES
        yield from (row[number + 1 :] for number, row in enumerate(block))


def _worst_cosine(one: Prediction, other: Prediction) -> float:
    """The least by which a state of either resembles the other at about the same moment."""
    states = max(len(one.means), len(other.means))
    first, second = (unit_length(each.resampled(states)) for each in (one, other))
    is_near = np.abs(np.subtract.outer(np.arange(states), np.arange(states))) <= 1
    cosines = np.where(is_near, first @ second.T, -1)
    return float(min(cosines.max(axis=0).min(), cosines.max(axis=1).min()))
