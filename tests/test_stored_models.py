"""Models that earlier releases saved, from the demo's synthetic digits. Never regenerate them."""

import json
from pathlib import Path

import pytest

import fewwords

MODELS = Path(__file__).parent / "models"


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.fw")), ids=lambda path: path.stem)
def test_a_stored_model_gives_the_result_that_it_always_has(path):
    (expected,) = json.loads(path.with_suffix(".json").read_bytes())["words"]
    model = fewwords.load(path)
    (found,) = model.recognize(MODELS / "synthetic-take.flac").to_dict()["words"]
    assert found == pytest.approx(expected, abs=0.03)
    assert model.describe()
