import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewwords import Grammar, GrammarError
from fewwords.engines.embedding.acoustic.models import (
    BACKGROUND,
    FILLER,
    FIRST_WORD_UNIT,
    PAUSE,
    WordModels,
)
from fewwords.engines.embedding.search import states
from fewwords.engines.embedding.search.decoder import Decoder
from fewwords.engines.embedding.search.graph import NO_ENTRY, PRIOR_WEIGHT, expand
from fewwords.engines.embedding.search.states import IMPOSSIBLE
from fewwords.engines.embedding.tuning import Tuning
from fewwords.grammar.network import Arc, Network, any_sequence, counted, exactly

TUNING = Tuning(skip_cost=0.3, word_cost=0.4, filler_cost=0.2)


def every_path(network, lengths, scores, filler):
    """Yields (score, entries, units) for every path, from the definition of the models alone.

    `lengths` has the number of states of each variant of each entry.
    """
    new_units = itertools.count(FIRST_WORD_UNIT)
    chains = [[list(itertools.islice(new_units, size)) for size in own] for own in lengths]

    def from_node(node, score, entries, units):
        if len(units) == len(scores):
            if node in network.finals:
                yield score - PRIOR_WEIGHT * network.final_costs[0], entries, units
            return
        yield from in_chain([BACKGROUND], node, -1, score, entries, units)
        if filler:
            yield from in_chain([FILLER], node, -1, score - TUNING.filler_cost, entries, units)
        for arc in network.arcs:
            for chain in chains[arc.entry] if arc.source == node else ():
                said, cost = (*entries, arc.entry), TUNING.word_cost + PRIOR_WEIGHT * arc.cost
                yield from in_chain(chain, arc.target, -1, score - cost, said, units)

    def in_chain(chain, target, state, score, entries, units):
        if state == len(chain) - 1:
            yield from from_node(target, score, entries, units)
        if len(units) == len(scores):
            return
        if state >= 0 and scores[len(units), PAUSE] > IMPOSSIBLE:
            yield from in_chain(chain, target, state, score, entries, (*units, PAUSE))
        for step in (0, 1, 2):
            if 0 <= (following := state + step) < len(chain):
                moved, unit = score - TUNING.skip_cost * (step == 2), chain[following]
                yield from in_chain(chain, target, following, moved, entries, (*units, unit))

    for score, entries, units in from_node(0, 0.0, (), ()):
        yield score + scores[np.arange(len(scores)), units].sum(), entries, units


def graph_of(network, lengths, filler=False):
    chains = [[np.zeros((size, 1)) for size in own] for own in lengths]
    models = WordModels.of(chains, np.zeros(len(lengths)), None, TUNING)
    return expand(network, models, filler=filler)


def best_of(graph, decoder):
    if not (segments := graph.best_segments(decoder)):
        return None
    entries = tuple(segment.entry for segment in segments if segment.entry != NO_ENTRY)
    units = tuple(np.concatenate([segment.units for segment in segments]))
    return graph.scores_at_finals(decoder).max(), entries, units


def decode(network, lengths, chunks):
    graph = graph_of(network, lengths)
    decoder = Decoder(graph.states)
    for chunk in chunks:
        decoder.advance(chunk)
    return best_of(graph, decoder)


def random_scores(frames, lengths, rng):
    """A pause is possible at about half of the frames, and is then often best."""
    scores = rng.normal(size=(frames, FIRST_WORD_UNIT + sum(map(sum, lengths))))
    scores[:, PAUSE] += np.where(rng.random(frames) < 0.5, 1, IMPOSSIBLE)
    return scores.astype(np.float32)


def certain_scores(units):
    scores = np.eye(max(units) + 1, dtype=np.float32)[list(units)]
    scores[scores[:, PAUSE] == 0, PAUSE] = IMPOSSIBLE
    return scores


@pytest.mark.parametrize("seed", range(100))
def test_the_search_finds_what_brute_force_finds_even_after_a_rewind(seed):
    rng = np.random.default_rng(seed)
    nodes, filler = int(rng.integers(1, 4)), bool(seed % 2)
    lengths = [rng.integers(1, 5, variants).tolist() for variants in rng.permutation([1, 2])]
    arcs = {Arc(*map(int, rng.integers(nodes, size=2)), int(rng.integers(2))) for _ in range(4)}
    arcs = tuple(arc._replace(cost=3 * rng.random()) for arc in sorted(arcs))
    network = Network(nodes, arcs, (int(rng.integers(nodes)),), final_costs=(rng.random(),))
    scores = random_scores(rng.integers(1, 5 + (nodes > 1)), lengths, rng)
    expected = max(every_path(network, lengths, scores, filler), default=None)
    if expected is not None:
        expected = (pytest.approx(expected[0], abs=1e-4), *expected[1:])

    graph, kept = graph_of(network, lengths, filler), rng.integers(len(scores) + 1)
    direct, rewound = Decoder(graph.states), Decoder(graph.states)
    direct.advance(scores)
    rewound.advance(np.concatenate([scores[:kept], random_scores(3, lengths, rng)]))
    rewound.rewind(kept)
    rewound.advance(scores[kept:])

    assert best_of(graph, direct) == expected
    assert best_of(graph, rewound) == expected


def test_a_repeated_word_is_two_words():
    first, second = FIRST_WORD_UNIT, FIRST_WORD_UNIT + 1
    units = (BACKGROUND, first, first, second, first, second, second, BACKGROUND)
    found = decode(any_sequence(1), [[2]], [certain_scores(units)])
    assert found == (pytest.approx(8 - 0.8), (0, 0), units)


def test_a_word_goes_on_from_where_it_paused():
    first, second, third = range(FIRST_WORD_UNIT, FIRST_WORD_UNIT + 3)
    units = (first, PAUSE, PAUSE, first, second, PAUSE, third)
    found = decode(any_sequence(1), [[3]], [certain_scores(units)])
    assert found == (pytest.approx(7 - 0.4), (0,), units)


@given(st.lists(st.integers(0, 30), max_size=6))
def test_chunks_do_not_change_the_path(cuts):
    network, lengths = any_sequence(3), [[2], [3, 2], [4]]
    scores = random_scores(30, lengths, np.random.default_rng(0))
    bounds = itertools.pairwise([0, *sorted(cuts), 30])
    chunks = [scores[start:end] for start, end in bounds]
    assert decode(network, lengths, chunks) == decode(network, lengths, [scores])


@pytest.mark.parametrize("seed", range(8))
def test_a_pruned_search_finds_what_the_exact_one_does_in_any_chunks(seed, monkeypatch):
    rng, entries = np.random.default_rng(seed), tuple("abcde")
    lengths = [[3], [12], [9, 10], [6], [14]]
    listed = rng.integers(len(entries), size=(300, 6)).tolist()
    rule = " | ".join(" ".join(entries[entry] for entry in each) for each in listed)
    network = Grammar(f"public <s> = {rule};").network(entries)
    firsts = FIRST_WORD_UNIT + np.cumsum([0, *map(sum, lengths)])
    units = np.concatenate([firsts[e] + np.arange(lengths[e][0]) for e in listed[0]]).repeat(2)
    scores = 0.2 * random_scores(len(units), lengths, rng)
    scores[np.arange(len(units)), units] += 1
    exact = decode(network, lengths, [scores])
    assert exact[1] == tuple(listed[0])

    monkeypatch.setattr(states, "ACTIVE_CELLS", 1_000)
    graph = graph_of(network, lengths)
    assert graph.states.width < len(graph.entries) / 4
    assert decode(network, lengths, [scores]) == exact
    decoder = Decoder(graph.states)
    for chunk in np.split(scores, np.sort(rng.integers(len(scores), size=20))):
        kept = decoder.frames
        decoder.advance(random_scores(11, lengths, rng))
        decoder.rewind(kept)
        decoder.advance(chunk)
    assert best_of(graph, decoder) == exact
    assert np.isfinite(decoder.node_scores).sum() < network.nodes / 2


def test_pruning_keeps_a_path_that_can_finish(monkeypatch):
    """The words are lost in the background, so the best paths have too few."""
    monkeypatch.setattr(states, "ACTIVE_CELLS", 1_000)
    rng, lengths = np.random.default_rng(0), [[4]] * 6
    rule = " | ".join(map(" ".join, rng.choice(list("abcdef"), (500, 8))))
    network = Grammar(f"public <s> = {rule};").network(tuple("abcdef"))
    scores = 0.1 * random_scores(120, lengths, rng)
    scores[:, PAUSE] = IMPOSSIBLE
    scores[:, BACKGROUND] += 0.3
    assert len(decode(network, lengths, [scores])[1]) == 8


def test_too_few_frames_give_no_path():
    scores = np.zeros((5, FIRST_WORD_UNIT + 6), np.float32)
    assert decode(exactly((0, 0)), [[6]], [scores]) is None


def test_a_huge_graph_is_refused():
    with pytest.raises(GrammarError, match="the limit is 10,000,000"):
        graph_of(counted(500, 1, 100), [[250]] * 500, filler=True)
    with pytest.raises(GrammarError, match="With 10,000 entries, a word count may be at most 10"):
        counted(10_000, 1, 11)
