"""Random sentences of a network, which show the contexts in which its entries are said."""

import random
from collections import defaultdict

from fewwords.grammar.network import Network

STOP_PROBABILITY = 0.3
"""At a node where a sentence may either end or go on."""
MAX_ENTRIES = 30
"""A longer sentence is cut off, as a walk through nested loops can take very long to end."""


def sample_sentences(network: Network, count: int, seed: int) -> list[list[int]]:
    """The entries of `count` random walks, in which all the arcs from a node are equally likely."""
    rng, finals = random.Random(seed), set(network.finals)
    leaving = defaultdict(list)
    for arc in network.arcs:
        leaving[arc.source].append(arc)

    def walk() -> list[int]:
        node, sentence = 0, list[int]()
        while leaving[node] and len(sentence) < MAX_ENTRIES:
            _, node, entry, _ = rng.choice(leaving[node])
            sentence.append(entry)
            if node in finals and rng.random() < STOP_PROBABILITY:
                break
        return sentence

    return [walk() for _ in range(count)]
