"""The fuzzy engine on real speech."""

import csv

import numpy as np
import pytest

import fewwords
from benchmarks.fuzzy_paper.data import in_noise
from fewwords.audio import Audio, read
from fewwords.corpus.takes import Segment, Take
from fewwords.engines.fuzzy import FuzzyEngine
from fewwords.engines.fuzzy.examples import Examples

UNSEEN = ("faem0", "maeb0", "ftlg0", "madd0")


@pytest.fixture(scope="module")
def phones(corpora):
    """Examples to train on, and examples from other speakers."""
    takes = fewwords.load_takes(corpora / "timit", fold_phones=True)
    examples = Examples.of([take for take in takes if not take.speaker.endswith(UNSEEN)])
    return examples, examples.like([take for take in takes if take.speaker.endswith(UNSEEN)])


@pytest.mark.parametrize(
    ("options", "lowest", "highest"),
    [
        ({}, 0.6, 1),
        ({"tell_answer": True}, 0.57, 1),
        ({"inherit": False}, 0.35, 0.6),
        ({"learning": False}, 0, 0.3),
        ({"trainer": "ga"}, 0.2, 0.4),
    ],
)
def test_phones_of_unseen_speakers(phones, options, lowest, highest):
    examples, held_out = phones
    classifier = FuzzyEngine(budget=100_000, **options).train_on(
        examples, seed=0, held_out=held_out
    )
    assert lowest < classifier.learning_curve[-1]["held_out_accuracy"] < highest


def test_phones_in_noise_after_clean_training(corpora, phones):
    takes = fewwords.load_takes(corpora / "timit", fold_phones=True)
    unseen = [take for take in takes if take.speaker.endswith(UNSEEN)]
    hiss = np.random.default_rng(0).standard_normal(200_000, np.float32)
    examples, noisy = phones[0], phones[0].like(in_noise(unseen, [hiss], snr_db=10))
    classifier = FuzzyEngine(budget=30_000).train_on(examples, seed=0, held_out=noisy)
    assert classifier.learning_curve[-1]["held_out_accuracy"] > 0.42


def test_words_as_recorded_and_untrimmed_at_another_rate(corpora):
    paths = sorted((corpora / "fsdd").rglob("*.wav"))[::5]
    takes = [Take((path.name[0],), Segment(read(path))) for path in paths]
    model = fewwords.train(takes[::2], engine="fuzzy", budget=60_000)
    rng = np.random.default_rng(0)

    def untrimmed(audio):
        samples = np.pad(audio.at_rate(22050).samples, 11025)
        hiss = rng.normal(0, samples.max() / 1000, len(samples)).astype(np.float32)
        return Audio(samples + hiss, 22050)

    tests = takes[1::2]
    for change in (lambda audio: audio, untrimmed):
        posteriors = model.classifier.classify([Segment(change(t.segment.audio)) for t in tests])
        assert np.mean(posteriors.argmax(axis=1) == [int(take.text) for take in tests]) > 0.85


def test_commands(cli, corpora, tmp_path):
    speaker = corpora / "timit/dr1-fvmh0"
    model, curve, image = tmp_path / "m.fw", tmp_path / "curve.csv", tmp_path / "s.png"
    options = ["--engine", "fuzzy", "--fold-phones", "--budget", 32000, "--curve", curve]
    assert "32,000" in cli("train", speaker, "-o", model, *options).stderr
    rows = list(csv.DictReader(curve.read_text().splitlines()))
    assert float(rows[-1]["training_accuracy"]) > 0.6 > float(rows[0]["training_accuracy"])
    assert "sil: bands 1" in cli("info", model).stdout
    cli("plot", speaker / "sa1.wav", "-o", image, "--model", model, "--start", 0.49, "--end", 0.6)
    assert image.read_bytes().startswith(b"\x89PNG")
