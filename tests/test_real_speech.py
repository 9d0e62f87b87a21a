"""Floors for accuracy on unseen speakers. They catch regressions; benchmarks/ measures."""

import numpy as np
import pytest

import fewwords
from fewwords.engines.embedding.training import discriminants
from fewwords.evaluation.alignment import align


def share_right(model, takes, **options):
    return np.mean([model.recognize(t.segment.audio, **options).text == t.text for t in takes])


@pytest.fixture(scope="module")
def fsdd(corpora):
    """One take of each digit by five speakers, and all takes by the sixth."""
    takes = fewwords.load_takes(corpora / "fsdd", pattern="{label}_{speaker}_*")
    lessons = [t for t in takes if t.speaker != "theo" and t.name.endswith("_0.wav")]
    return lessons, [t for t in takes if t.speaker == "theo"]


def test_english_digits(fsdd):
    lessons, tests = fsdd
    model = fewwords.train(lessons)
    assert share_right(model, tests, words=1, reject=False) > 0.96
    assert share_right(model, tests) > 0.88


def test_impostors_sentences_and_noise_are_rejected(fsdd, corpora):
    lessons, tests = fsdd
    model = fewwords.train([take for take in lessons if take.text in "03567"])
    impostors = [take.segment.audio for take in tests if take.text not in model.entries]
    assert np.mean([bool(model.recognize(clip).words) for clip in impostors]) < 0.05
    assert sum(len(model.recognize(path).words) for path in corpora.glob("timit/*/si*.wav")) <= 2
    assert [model.recognize(path).text for path in corpora.glob("noise/*.ogg")] == [""] * 6


def test_digit_strings_from_untimed_transcripts(corpora):
    takes = fewwords.load_takes(corpora / "an4-digits/manifest.csv")
    unseen = sorted({take.speaker for take in takes})[::4]
    model = fewwords.train([take for take in takes if take.speaker not in unseen])
    pairs = [
        pair
        for take in takes
        if take.speaker in unseen
        for pair in align(take.entries, model.recognize(take.segment.audio).text.split())
    ]
    assert np.mean([said != heard for said, heard in pairs]) < 0.05


def test_malayalam_phrases_from_browsers_work_on_telephone_calls(corpora):
    takes = fewwords.load_takes(corpora / "malayalam-phrases/manifest.csv")
    unseen = sorted({take.speaker for take in takes})[::2]
    model = fewwords.train([take for take in takes if take.speaker not in unseen])
    tests = [take for take in takes if take.speaker in unseen]
    assert share_right(model, tests) > 0.9
    calls = [model.recognize(take.segment.audio.at_rate(8_000)).text for take in tests]
    assert np.mean([heard == take.text for heard, take in zip(calls, tests, strict=True)]) > 0.9


def test_timit_phones_and_what_whitening_gains(corpora, monkeypatch):
    takes = fewwords.load_takes(corpora / "timit", fold_phones=True)
    takes = [take for take in takes if "/sa" not in take.name.removeprefix(str(corpora))]
    unseen = sorted({take.speaker for take in takes})[::4]
    tests = [take for take in takes if take.speaker in unseen]

    def accuracy():
        model = fewwords.train([take for take in takes if take.speaker not in unseen])
        best = model.classifier.classify([take.segment for take in tests]).argmax(axis=1)
        return np.mean([model.entries[i] == t.text for i, t in zip(best, tests, strict=True)])

    whitened = accuracy()
    monkeypatch.setattr(discriminants, "whitened", lambda means, *_: means)
    assert whitened > max(0.71, accuracy() + 0.007)


def test_discounting_weakens_the_states_that_lie_close_to_common_sounds(fsdd, monkeypatch):
    discounted = fewwords.train(fsdd[0]).classifier.models
    monkeypatch.setattr(discriminants, "discounted", lambda vectors, _: vectors)
    plain = fewwords.train(fsdd[0]).classifier.models
    after, before = (np.linalg.norm(m.discriminants, axis=1) for m in (discounted, plain))
    commonness = (plain.discriminants @ plain.codebook.T).max(axis=1)
    assert np.corrcoef(commonness, after / before)[0, 1] < -0.5
