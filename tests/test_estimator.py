"""Takes from paths, bytes and arrays, and the scikit-learn classifier over them."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sounds import DEMO, RATE, digit, encode, pause, write

import fewwords
from fewwords import SpeechClassifier, make_takes
from fewwords.engines.wavelet import WaveletEngine

VOICES = ("m1", "f2", "m3", "f4")
NUMBERS = [number for _ in VOICES for number in (0, 2, 7)]
SPEAKERS = [voice for voice in VOICES for _ in range(3)]
PATHS = [DEMO / f"synthetic/{n}_{voice}.opus" for n, voice in zip(NUMBERS, SPEAKERS, strict=True)]


def test_training_takes_paths_bytes_and_arrays(tmp_path):
    recordings = [write(tmp_path / "a.wav", digit(0, "m1")), encode(digit(0, "f2"))]
    recordings += [digit(7, "m1"), fewwords.Audio(digit(7, "f2"), RATE)]
    labels = ["ac\u030ciu\u0304", "ačiū", 7, "7"]
    takes = make_takes(recordings, labels, RATE, speakers=["Asha", "asha", 2, None])
    assert [take.speaker for take in takes] == ["Asha", "Asha", "2", None]
    model = fewwords.train(takes)
    assert model.entries == ("7", "ačiū")
    assert model.recognize(digit(7, "m1"), RATE).text == "7"


@pytest.mark.parametrize(
    "convert",
    [
        lambda samples: samples.astype(np.float64),
        lambda samples: (samples * 2**15).astype(np.int16),
        lambda samples: np.column_stack([samples, samples]),
    ],
    ids=["float64", "int16", "stereo"],
)
def test_a_take_made_directly_may_hold_any_array(convert):
    def trained(convert):
        clips = {str(n): fewwords.Audio(convert(narrow(n)), 8_000) for n in (0, 2, 7)}
        return fewwords.train([fewwords.Take(n, fewwords.Segment(c)) for n, c in clips.items()])

    def narrow(number):
        samples = fewwords.Audio(digit(number, "m1"), RATE).at_rate(8_000).samples
        return np.round(samples * 2**14) / 2**15

    result, expected = (
        trained(each).recognize(digit(7, "m1"), RATE) for each in (convert, np.copy)
    )
    assert result.text == "7"
    assert result.confidence == expected.confidence


def test_audio_of_doubles_is_resampled_as_audio_of_floats():
    floats, doubles = (fewwords.Audio(digit(1).astype(kind), RATE) for kind in ("f4", "f8"))
    assert np.array_equal(doubles.at_rate(8_000).samples, floats.at_rate(8_000).samples)


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (b"", "Recording 2 is empty. It is left out"),
        (pause(1), "Recording 2 is silent"),
        (pause(0), "Recording 2 is silent"),
        (digit(1) / 4, "Recording 2 is the same recording as Recording 1"),
    ],
    ids=["empty", "silent", "no samples", "quieter copy"],
)
def test_a_faulty_take_is_named(faulty, message):
    with pytest.warns(fewwords.FewwordsWarning, match=message):
        make_takes([digit(1), faulty], ["one", "one"], RATE)


@pytest.mark.parametrize(
    ("recordings", "labels", "message"),
    [
        (PATHS[:2], ["a"], "one for each recording"),
        (PATHS[:2], "ab", "one for each recording"),
        (PATHS[:2], ["a", np.nan], "has no label"),
        (str(PATHS[0]), ["a"], "Give a list"),
        ([digit(1)], ["a"], "needs its rate"),
    ],
)
def test_unusable_takes_are_refused(recordings, labels, message):
    with pytest.raises(fewwords.FewwordsError, match=message):
        make_takes(recordings, labels)


def test_it_follows_the_estimator_conventions():
    classifier = SpeechClassifier(WaveletEngine(copies=2), rate=RATE, seed=3)
    assert is_classifier(classifier)
    assert clone(classifier).get_params() == classifier.get_params()
    with pytest.raises(NotFittedError):
        classifier.predict(PATHS)


@pytest.mark.parametrize(
    "names", [{0: 10, 2: 9, 7: -1}, {0: "007", 2: " NA", 7: "=1+1"}, {0: 1.0, 2: 2.0, 7: 10.0}]
)
def test_labels_come_back_as_they_were_given(names):
    labels = np.array([names[number] for number in NUMBERS])
    classifier = SpeechClassifier().fit(PATHS, labels)
    assert classifier.classes_.tolist() == sorted(names.values())
    shares = classifier.predict_proba(PATHS)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(classifier.classes_[shares.argmax(axis=1)], labels, strict=True)
    copy = pickle.loads(pickle.dumps(classifier))
    np.testing.assert_array_equal(copy.predict(np.array(PATHS)[:, None]), labels, strict=True)


def test_two_spellings_of_an_entry_cannot_be_two_classes():
    with pytest.raises(fewwords.CorpusError, match="Spell them alike"):
        SpeechClassifier().fit(PATHS[:2], ["yes", "yes "])


def test_cross_validation_by_speaker_is_the_same_on_workers():
    here, there = (
        cross_val_score(
            SpeechClassifier(), PATHS, NUMBERS, groups=SPEAKERS, cv=GroupKFold(4), n_jobs=jobs
        )
        for jobs in (1, 2)
    )
    assert here.tolist() == there.tolist()
    assert here.mean() > 0.8


@pytest.mark.filterwarnings("ignore:There are too few takes")
def test_a_search_over_engines_takes_a_row_of_samples_for_each_recording():
    rows = np.stack(
        [np.append(digit(*each), pause(1))[:RATE] for each in zip(NUMBERS, SPEAKERS, strict=True)]
    )
    grid = [
        {"engine": [WaveletEngine(copies=2)]},
        {"engine": ["fuzzy"], "engine_options": [{"budget": 3_000}]},
    ]
    search = GridSearchCV(SpeechClassifier(rate=RATE), grid, cv=GroupKFold(2), error_score="raise")
    search.fit(rows, NUMBERS, groups=SPEAKERS)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.score(rows, NUMBERS) > 0.6
