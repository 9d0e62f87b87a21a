"""The studio's one figure, the share of takes accepted and right, and the advice based on it."""

import difflib
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from fewwords.errors import CorpusError
from fewwords.evaluation import Evaluation
from fewwords.evaluation.scores import Scores
from fewwords.results import UNKNOWN
from fewwords.studio.store import Snapshot
from fewwords.studio.vocabulary import Vocabulary

ENOUGH_TAKES = 3
TOLERABLE_ERROR = 0.1
MAX_CONFUSIONS = 12
MIN_LIKENESS = 0.65
"""Two pronunciations are alike if they share this much of their symbols, as "on" and "off" do."""
MAX_COMPARED = 200
"""Every pair of entries is compared, which would be slow for more."""


def summarise(evaluation: Evaluation) -> dict[str, Any]:
    """A refused take counts as wrong. One whose model had not learnt its entry does not count."""
    (scores,) = evaluation.scores
    if not scores.rejection_trials and len({take.entries for take in evaluation.takes}) < 2:
        raise CorpusError("This engine rejects nothing, so with one entry it cannot be wrong.")
    tested = scores.rejection_trials or scores.trials
    counted = Scores(scores.name, scores.transcripts, trials=[t for t in tested if not t.untaught])
    if not counted.trials:
        raise CorpusError("Record each entry at least twice.")
    confusions: Counter[tuple[str | None, str | None]] = Counter()
    for (said, heard), count in counted.confusions():
        confusions[said, None if said and heard == UNKNOWN else heard] += count
    return {
        "rate": asdict(counted.rates()["accuracy"]),
        "uncounted": len(tested) - len(counted.trials),
        "method": evaluation.method,
        "errors": {name: [wrong, total] for name, wrong, total in counted.by_entry() if wrong},
        "confusions": [
            {"said": said, "heard": heard, "count": count}
            for (said, heard), count in confusions.most_common(MAX_CONFUSIONS)
        ],
    }


def needs(now: Snapshot, estimate: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    """The entries that takes would help, the neediest first."""
    counts = Counter(entry for take in now.takes.values() for entry in take.entries)
    errors, alike = estimate["errors"] if estimate else {}, _alike(now.vocabulary)
    ranked = []
    for entry, reading in now.vocabulary.readings.items():
        wrong, total = errors.get(entry, (0, 1))
        error = wrong / total if wrong > TOLERABLE_ERROR * total else 0
        if error or counts[entry] < ENOUGH_TAKES:
            is_learnt = bool(counts[entry] or reading.phones)
            need = {
                "entry": entry,
                "takes": counts[entry],
                "errors": wrong,
                "like": alike.get(entry),
            }
            ranked.append(((is_learnt, -error, counts[entry], entry not in alike), need))
    return [need for _, need in sorted(ranked, key=lambda pair: pair[0])]


def _alike(vocabulary: Vocabulary) -> dict[str, str]:
    """For each entry whose pronunciation is near another's, that other entry."""
    phones = {entry: own.phones[0] for entry, own in vocabulary.readings.items() if own.phones}
    alike = {}
    for entry, own in phones.items() if len(phones) <= MAX_COMPARED else ():
        others = {theirs: other for other, theirs in phones.items() if other != entry}
        for nearest in difflib.get_close_matches(own, others, n=1, cutoff=MIN_LIKENESS):
            alike[entry] = others[nearest]
    return alike
