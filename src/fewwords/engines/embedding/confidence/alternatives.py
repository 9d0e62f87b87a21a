"""The best distinct results of an utterance, each judged as the best one is."""

from dataclasses import replace
from itertools import islice

from fewwords.engines.embedding.confidence.decision import DecisionRule
from fewwords.engines.embedding.search.hypothesis import Hypothesis
from fewwords.engines.embedding.search.utterance import Utterance
from fewwords.results import Result


def find(
    result: Result, best: Hypothesis, utterance: Utterance, rule: DecisionRule
) -> tuple[Result, ...]:
    """`result.alternatives`. `rule` gave `result` for the `best` path of `utterance`."""
    lenient = replace(rule, threshold=0)
    is_whole = not utterance.graph.network.is_free
    if not is_whole and not best.words:  # the filler took everything
        utterance = Utterance(rule.nearest_graph, rule.models, utterance.start, utterance.frames)
        utterance = utterance.with_tone()
        best = utterance.complete()
    hypotheses = islice((each for each in utterance.n_best(best) if each.words), rule.alternatives)
    if is_whole:
        free = rule.free_graph.search(best.scores)
        judged = [lenient.as_a_whole(hypothesis, free) for hypothesis in hypotheses]
    else:
        judged = [lenient.word_by_word(hypothesis) for hypothesis in hypotheses]
    if not judged:
        return ()
    # An accepted result may differ from the best path, by showing a doubtful word as unknown.
    ranked = [result if result.words else judged[0]]
    others = [each for each in judged if each.text != ranked[0].text]
    # They are judged one by one, but at most one can be right.
    left = 1 - ranked[0].confidence
    for each in sorted(others, key=lambda each: -each.confidence)[: rule.alternatives - 1]:
        ranked.append(replace(each, confidence=round(min(each.confidence, left), 3)))
        left = max(0, left - each.confidence)
    return tuple(ranked)
