"""Models that earlier releases saved, from the demo's synthetic digits. Never regenerate them.

Beside each is its result for one take. A model of the default engine also has a `.cases.json`, with
what its release gave for each clip that `clip` makes.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sounds import RATE, say

import fewwords
from fewwords import Audio, Reason, Segment
from fewwords.options import DEFAULT_THRESHOLD
from fewwords.storage import modelfile

MODELS = Path(__file__).parent / "models"
OLD = [MODELS / f"format-{number}-embedding.fw" for number in (1, 2)]
FORMAT_3 = MODELS / "format-3-embedding.fw"
"""These three keep their word models, but are judged by the confidence of release 0.5.0."""


def stored(paths):
    return pytest.mark.parametrize("path", sorted(paths), ids=lambda path: path.stem)


def cases(path):
    return json.loads(path.with_suffix(".cases.json").read_bytes())


def clip(said, voice, hiss=0, backwards=False):
    samples = say(0.3, *said, 0.3, voice=voice)[:: -1 if backwards else 1]
    # Unlike the newer generators, RandomState gives the same numbers in every release of NumPy.
    noise = np.random.RandomState(0).normal(0, hiss, len(samples))
    return Audio((samples + noise).astype(np.float32), RATE)


def timing(words):
    return [{key: word[key] for key in ("word", "start", "end")} for word in words]


def about(words, tolerance):
    return [pytest.approx(word, abs=tolerance) for word in words]


@stored(MODELS.glob("*.fw"))
def test_a_stored_model_gives_the_result_that_it_always_has(path):
    expected = json.loads(path.with_suffix(".json").read_bytes())["words"]
    model = fewwords.load(path)
    found = model.recognize(MODELS / "synthetic-take.flac").to_dict()["words"]
    if path in (*OLD, FORMAT_3):
        found, expected = timing(found), timing(expected)
    assert found == about(expected, 0.03)
    assert model.describe()


@stored(OLD)
def test_an_old_model_ranks_its_entries_as_it_did(path):
    classifier = fewwords.load(path).classifier
    for case in cases(path):
        (shares,) = classifier.classify([Segment(clip(**case["clip"]))])
        behind, expected = np.log(shares.max() / shares), np.array(case["behind"])
        assert behind == pytest.approx(expected, abs=0.75), case["clip"]
        if case["words"]:
            assert behind.argmin() == expected.argmin(), case["clip"]


@stored(OLD)
def test_an_old_model_accepts_and_rejects_what_it_was_sure_of(path):
    model = fewwords.load(path)
    for case in cases(path):
        result = model.recognize(clip(**case["clip"]))
        assert timing(result.to_dict()["words"]) == about(case["words"], 0.03), case["clip"]
        assert result.reason is (None if case["words"] else Reason.NO_MATCH), case["clip"]


@stored(OLD)
def test_an_old_model_doubts_a_word_in_noise(path):
    model = fewwords.load(path)
    clean, noisy = (model.recognize(clip([4], "m7", hiss), threshold=0.01) for hiss in (0, 0.15))
    assert noisy.text == clean.text
    assert 1 - noisy.confidence > 4 * (1 - clean.confidence)


@stored(OLD)
def test_an_old_model_keeps_its_own_tuning_and_costs(path, tmp_path):
    old, training = modelfile.read(path)
    tuning = old.settings["tuning"] | {"quiet_weight": 5, "doubt": 8, "filler_handicap": 0.25}
    costs = np.linspace(0, 1, len(old.entries), dtype=np.float32)
    changed = replace(old, settings={"tuning": tuning}, tensors=old.tensors | {"rarity": costs})
    modelfile.write(tmp_path / "changed.fw", changed, training)
    models = fewwords.load(tmp_path / "changed.fw").classifier.models
    kept = models.tuning.silence_weight, models.tuning.shrinkage, models.tuning.filler_penalty
    assert (kept, models.costs.tolist()) == ((5, 8, 0.25), costs.tolist())


def test_format_3_finds_the_same_words_and_keeps_the_decisions_that_it_was_sure_of():
    model = fewwords.load(FORMAT_3)
    for case in cases(FORMAT_3):
        expected, result = case["result"], model.recognize(clip(**case["clip"]), **case["options"])
        if not case["options"].get("reject", True) or not 0.1 < expected["confidence"] < 0.9:
            found = timing(result.to_dict()["words"])
            assert found == about(timing(expected["words"]), 0.025), case


def test_format_3_knows_the_takes_of_each_word_model():
    takes = fewwords.load(FORMAT_3).classifier.models.takes
    assert takes.tolist() == [0, 0, 0, 0, 5, 0, 5, 0, 5, 0, 0, 0]


@pytest.mark.parametrize(("old", "new"), [(0.5, DEFAULT_THRESHOLD), (0.8, 0.8)])
def test_format_3_gets_the_new_default_threshold_and_keeps_a_chosen_one(old, new, tmp_path):
    parts, training = modelfile.read(FORMAT_3)
    modelfile.write(tmp_path / "old.fw", parts, training | {"threshold": old})
    assert fewwords.load(tmp_path / "old.fw").threshold_for(fewwords.RecognitionOptions()) == new


@stored([*OLD, FORMAT_3])
def test_an_old_model_keeps_one_confidence_whatever_the_bundled_one_becomes(path):
    factors = fewwords.load(path).classifier.confidence.factors
    assert (factors["is an entry"]["fit"], factors["beats its rivals"]["margin"]) == (12.944, 5.334)


@stored([*OLD, FORMAT_3])
def test_an_old_model_can_be_saved_again(path, tmp_path):
    model, sound = fewwords.load(path), clip([4, 2, 5], "m7")
    model.save(tmp_path / "again.fw")
    assert fewwords.load(tmp_path / "again.fw").recognize(sound) == model.recognize(sound)


@stored({*MODELS.glob("*embedding*.fw")} - {*OLD, FORMAT_3})
def test_a_model_with_its_own_confidence_gives_exactly_its_results(path):
    model = fewwords.load(path)
    for case in cases(path):
        found = model.recognize(clip(**case["clip"]), **case["options"]).to_dict()
        # The tolerance is for the encoder's arithmetic, which differs between processors.
        assert found.pop("words") == about(case["result"].pop("words"), 0.025), case
        assert found == pytest.approx(case["result"], abs=0.025), case
