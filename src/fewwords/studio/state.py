"""All that the page shows. The page keeps no copy of its own, and asks again as this changes."""

from dataclasses import asdict
from typing import Any

from fewwords.engines.protocol import Transcriber
from fewwords.studio.background import BackgroundTraining
from fewwords.studio.estimate import needs
from fewwords.studio.label_check import Marks
from fewwords.studio.store import Snapshot, is_spoken_by


def describe_folder(now: Snapshot, marks: Marks, speaker: str) -> dict[str, Any]:
    vocabulary = now.vocabulary

    def describe_take(take_id: str) -> dict[str, Any]:
        take = now.find(take_id)
        return {
            "id": take_id,
            "entries": take.entries,
            "speaker": take.speaker,
            "own": is_spoken_by(take, speaker),
            "time": now.times[take_id],
            "sounds_like": marks.text_of(take_id, vocabulary.readings),
        }

    return {
        "speaker": speaker,
        "language": vocabulary.language,
        "grammar": vocabulary.jsgf,
        "entries": [
            {"name": entry, "spellings": vocabulary.spellings.get(entry, []), **reading._asdict()}
            for entry, reading in vocabulary.readings.items()
        ],
        "takes": [describe_take(each) for each in sorted(now.takes, key=now.times.__getitem__)],
        "removed": [describe_take(each) for each in now.removed],
        "unfiled": now.unfiled,
    }


def describe_training(now: Snapshot, training: BackgroundTraining) -> dict[str, Any]:
    model, results, run = training.model, training.results, training.run
    # A failure is past once the folder has changed.
    is_past = run and run.state == "failed" and run.signature != now.signature
    return {
        "model": model
        and {
            "engine": model.engine,
            "entries": len(model.entries),
            "can_stream": isinstance(model.classifier, Transcriber),
            "has_grammar": model.grammar is not None,
            "is_current": results.signature == now.signature,
            **asdict(results),
        },
        "is_busy": training.is_busy,
        "run": asdict(run) if run and not is_past else None,
        "needs": needs(now, results.estimate),
    }
