import base64
import json
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sounds import DEMO, doubtful, say, text, write

import fewwords
from fewwords import (
    UNKNOWN,
    Audio,
    Folds,
    Model,
    PaperSplit,
    Reason,
    Result,
    Segment,
    Take,
    Word,
    evaluate,
)
from fewwords.engines.embedding.encoder.network import Encoder
from fewwords.engines.embedding.training.engine import EmbeddingEngine
from fewwords.evaluation import splits
from fewwords.evaluation.alignment import align
from fewwords.evaluation.intervals import estimate
from fewwords.results import joint_confidence

PITCHES = {"low": 300, "mid": 900, "high": 2100, "ഒൻപത്": 2700, "<b>خمسة</b>": 3300}
SAMPLES = 2_400


@pytest.fixture
def make():
    """Makes takes whose entries are tones, no two of them alike."""
    rng = np.random.default_rng(0)

    def take(label, speaker=None, *, sounds=None):
        swell = np.hanning(SAMPLES) / 2
        tones = [
            swell * np.sin(2 * np.pi * PITCHES[entry] * np.arange(SAMPLES) / 8000)
            for entry in (sounds or label).split()
        ]
        samples = np.concatenate(tones) + rng.normal(0, 0.01, SAMPLES * len(tones))
        clip = Audio(samples.astype(np.float32), 8000)
        return Take(tuple(label.split()), Segment(clip), speaker, f"{label}-{speaker}.wav")

    return take


@pytest.fixture
def corpus(make):
    return [make(entry, speaker) for speaker in "abcdef" for entry in ("low", "mid", "high")]


def pitch(samples):
    return np.abs(np.fft.rfft(samples, 8000)).argmax()


@dataclass
class ByPitch:
    entries: tuple

    def classify(self, segments):
        return np.array([self.shares(segment.audio.samples) for segment in segments])

    def shares(self, samples):
        closeness = np.exp(-np.abs([PITCHES[e] - pitch(samples) for e in self.entries]) / 100)
        return closeness / closeness.sum()


class PitchTranscriber(ByPitch):
    """Hears one entry in each 0.3 s. Its confidence falls by 0.1 for each 100 Hz of mismatch."""

    def listen(self, rate, network, threshold, timers):
        self.threshold, self.heard = threshold, np.empty(0)
        return self

    def push(self, samples, *, last=False):
        self.heard = np.append(self.heard, samples)
        if not last:
            return []
        words = []
        for part in self.heard.reshape(-1, SAMPLES):
            entry = self.entries[self.shares(part).argmax()]
            confidence = max(0, 1 - abs(PITCHES[entry] - pitch(part)) / 1000)
            words.append(Word(entry, 0, 0, round(confidence, 3)))
        best = max(words, key=lambda word: word.confidence)
        if best.confidence < self.threshold:
            return [Result(reason=Reason.NO_MATCH, nearest=best.word, confidence=best.confidence)]
        shown = [
            w if w.confidence >= self.threshold else Word(UNKNOWN, 0, 0, 1 - w.confidence)
            for w in words
        ]
        return [Result(tuple(shown), confidence=joint_confidence(shown))]


@dataclass
class PitchEngine:
    kind: type = ByPitch
    name: str = "pitch"
    training_sets: list = field(default_factory=list)

    def train(self, takes, *, seed, progress):
        self.training_sets.append(takes)
        return self.kind(tuple(sorted({entry for take in takes for entry in take.entries})))


def model_of(*entries, kind=ByPitch):
    return Model(kind(entries), "pitch", {"threshold": 0.5})


def counts(evaluation):
    return evaluation.to_dict()["counts"]


def test_independent_trials_get_the_exact_binomial_interval():
    rate = estimate([1] * 45 + [0] * 5, [1] * 50, range(50), 50)
    assert (rate.low, rate.high) == pytest.approx(
        stats.binomtest(45, 50).proportion_ci(), abs=0.003
    )
    assert estimate([1] * 20, [1] * 20, range(20), 20).low == pytest.approx(0.025 ** (1 / 20))


@pytest.mark.parametrize("speakers", [2, 3, 40, 2_000])
@pytest.mark.parametrize("takes_each", [1, 7, 200])
@pytest.mark.parametrize("accuracy", [0.02, 0.5, 0.9, 0.9999])
def test_intervals_are_those_that_scipy_gives(speakers, takes_each, accuracy):
    rng, total = np.random.default_rng(0), speakers * takes_each
    hits = rng.binomial(takes_each, rng.beta(5 * accuracy, 5 * (1 - accuracy), speakers))
    p, variance = hits.sum() / total, np.var(hits / takes_each, ddof=1) / speakers
    size = min(total, p * (1 - p) / variance) if np.ptp(hits) else total
    size *= (stats.t.ppf(0.975, total - 1) / stats.t.ppf(0.975, speakers - 1)) ** 2
    low = stats.beta.ppf(0.025, p * size, (1 - p) * size + 1) if p > 0 else 0
    high = stats.beta.ppf(0.975, p * size + 1, (1 - p) * size) if p < 1 else 1
    rate = estimate(hits, [takes_each] * speakers, range(speakers), total)
    assert (rate.low, rate.high) == pytest.approx((low, high), abs=1e-9)


def test_testing_the_same_takes_again_does_not_narrow_the_interval():
    once = estimate([1] * 8 + [0] * 2, [1] * 10, range(10), 10)
    again = estimate(([1] * 8 + [0] * 2) * 5, [1] * 50, [*range(10)] * 5, 10)
    assert (again.low, again.high) == pytest.approx((once.low, once.high))


def test_intervals_cover_the_truth_when_speakers_differ():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        right = rng.random((6, 50)) < rng.beta(8, 2, (6, 1))
        rate = estimate(right.ravel(), np.ones(300), np.repeat(range(6), 50), 300)
        covered += rate.low <= 0.8 <= rate.high
    assert 0.93 <= covered / 400 <= 0.99


def test_word_error_can_pass_one():
    rate = estimate([5, 3], [2, 2], [0, 1], 4)
    assert rate.low < rate.value == rate.high == 2


def distance(a, b):
    if not a or not b:
        return len(a) + len(b)
    both = distance(a[1:], b[1:]) + (a[0] != b[0])
    return min(both, distance(a[1:], b) + 1, distance(a, b[1:]) + 1)


@given(st.text("abc", max_size=6), st.text("abc", max_size=6))
def test_alignment_keeps_both_strings_with_the_fewest_errors(said, heard):
    pairs = align(list(said), list(heard))
    assert ["".join(pair[side] or "" for pair in pairs) for side in (0, 1)] == [said, heard]
    assert sum(a != b for a, b in pairs) == distance(said, heard)


def test_folds_keep_speakers_apart_and_test_each_take_once(corpus):
    engine = PitchEngine()
    evaluation = evaluate(corpus, engine=engine, split=Folds(3))
    assert evaluation.speaker_disjoint
    assert evaluation.accuracy == 1
    assert sorted(id(t.take) for t in evaluation.scores[0].trials) == sorted(map(id, corpus))
    assert [(len(x), len({take.speaker for take in x})) for x in engine.training_sets] == [
        (12, 4)
    ] * 3


@pytest.mark.parametrize(
    ("speakers", "reason"),
    [([None] * 3, "not known"), ("aaa", "only one speaker"), (["a", "b", None], "no speaker")],
)
def test_it_says_when_folds_are_not_speaker_disjoint(make, speakers, reason):
    takes = [make(entry, speaker) for speaker in speakers for entry in ("low", "mid")]
    evaluation = evaluate(takes, engine=PitchEngine())
    assert evaluation.speaker_disjoint is False
    assert reason in evaluation.method
    assert evaluation.accuracy == 1


@pytest.mark.parametrize("newcomer", [None, "b"])
@pytest.mark.parametrize("said", [["low"], ["low", "mid"]])
def test_a_speaker_with_a_few_entries_is_no_fold_to_train_on(make, newcomer, said):
    takes = [make(entry, "a") for entry in PITCHES for _ in range(3)]
    engine = PitchEngine()
    evaluation = evaluate(takes + [make(entry, newcomer) for entry in said], engine=engine)
    assert (evaluation.accuracy, evaluation.speaker_disjoint) == (1, False)
    assert min(map(len, engine.training_sets)) >= 12


def test_one_speakers_own_entry_is_tested_and_the_rest_stay_apart(corpus, make):
    engine = PitchEngine()
    evaluation = evaluate([*corpus, make("ഒൻപത്", "a"), make("ഒൻപത്", "a")], engine=engine)
    assert (evaluation.accuracy, evaluation.speaker_disjoint) == (1, False)
    assert 'only one speaker says "ഒൻപത്"' in evaluation.method
    for takes in engine.training_sets:
        assert set(Counter(take.speaker for take in takes if take in corpus).values()) == {3}


@pytest.mark.parametrize("split", [Folds(4), PaperSplit(10)])
def test_duplicates_and_segments_of_a_recording_stay_together(make, split):
    families = []
    for _ in range(4):
        recording = make("low mid").segment.recording
        quieter_copy = Audio(recording.samples[:SAMPLES] / 4, 8000)
        families.append(
            [
                Take(("low",), Segment(recording, (0, 0.3))),
                Take(("mid",), Segment(recording, (0.3, 0.6))),
                Take(("low",), Segment(quieter_copy)),
            ]
        )
    engine = PitchEngine()
    evaluate([take for family in families for take in family], engine=engine, split=split)
    for takes in engine.training_sets:
        assert sorted(len(set(family) & set(takes)) for family in families) == [0, 3, 3, 3]


@pytest.mark.parametrize("span", [(0.3, 0.35), (0.4, 0.6)])
def test_short_or_silent_segments_that_are_equal_do_not_join_recordings(make, span):
    ending = np.append(make("mid").segment.audio.samples[:400], np.zeros(2000, np.float32))
    calls = [Audio(np.append(make("low").segment.audio.samples, ending), 8000) for _ in range(3)]
    takes = [Take(("low",), Segment(call, (0, 0.3))) for call in calls]
    takes += [Take(("mid",), Segment(call, span)) for call in calls]
    assert len(Folds().plan(takes, np.random.default_rng(0)).tests) == 3


def test_the_seed_decides_the_folds(corpus):
    engines = [PitchEngine() for _ in range(3)]
    for engine, seed in zip(engines, (0, 0, 1), strict=True):
        evaluate(corpus, engine=engine, split=Folds(2), seed=seed)
    assert engines[0].training_sets == engines[1].training_sets != engines[2].training_sets


def test_a_trained_models_test_sets_end_between_recordings(make, monkeypatch):
    monkeypatch.setattr(splits, "TAKES_PER_TEST_SET", 3)
    calls = [make("low mid").segment.recording for _ in range(3)]
    takes = [Take(("low",), Segment(c, span)) for c in calls for span in [(0, 0.3), (0.3, 0.6)]]
    tests = splits.for_trained_model(takes, "").tests
    assert [list(tested) for tested in tests] == [[0, 1, 2, 3], [4, 5]]


def test_intervals_count_speakers_and_distinct_takes(corpus, make):
    (by_speaker,) = evaluate(corpus, engine=PitchEngine()).scores
    assert by_speaker.rates()["accuracy"] == estimate([3] * 6, [3] * 6, range(6), 18)
    takes = [make("low") for _ in range(7)]
    (repeated,) = evaluate(takes, engine=PitchEngine(), split=PaperSplit(20)).scores
    distinct = len({trial.take for trial in repeated.trials})
    assert repeated.rates()["accuracy"].low == pytest.approx(0.025 ** (1 / distinct))


def test_phones_are_classified_but_not_recognised(corpus):
    phones = [replace(take, segment=Segment(take.segment.audio, (0.1, 0.2))) for take in corpus]
    found = counts(evaluate(phones, model=model_of(*PITCHES, kind=PitchTranscriber)))
    assert set(found) == {"accuracy", "top_3", "top_6"}


def test_wrong_takes_are_listed_most_confident_first(make):
    model = model_of("low", "mid", "ഒൻപത്", "<b>خمسة</b>", kind=PitchTranscriber)
    takes = [make("low low", sounds=f"low {other}") for other in ("high", "mid")]
    (scores,) = evaluate(takes, model=model, threshold=0.1).scores
    assert [trial.confidence for trial in scores.wrong()] == pytest.approx([1, 0.4], abs=0.01)


def test_a_transcript_is_split_into_the_models_phrases(make, monkeypatch):
    monkeypatch.setitem(PITCHES, "low mid", PITCHES["low"])
    take = make("low mid high", sounds="low high")
    evaluation = evaluate([take], model=model_of("low mid", "high", kind=PitchTranscriber))
    assert counts(evaluation)["word_error"] == [0, 2]


def test_speakers_who_share_every_recording_cannot_be_kept_apart(make):
    calls = [make("low mid").segment.recording for _ in range(3)]
    takes = [Take(("low",), Segment(call, (0, 0.3)), "agent") for call in calls]
    takes += [Take(("mid",), Segment(call, (0.3, 0.6)), "caller") for call in calls]
    assert "speakers share recordings" in evaluate(takes, engine=PitchEngine()).method
    with pytest.raises(fewwords.CorpusError, match="one recording"):
        evaluate(takes[::3], engine=PitchEngine())


def test_the_papers_split_tests_15_percent_of_each_entry(make):
    takes = [make(entry) for entry in ("low", "mid") for _ in range(40)]
    engine = PitchEngine()
    (scores,) = evaluate(takes, engine=engine, split=PaperSplit(2)).scores
    assert [(tally.name, tally.total) for tally in scores.by_entry()] == [("low", 12), ("mid", 12)]
    assert [len(each) for each in engine.training_sets] == [68, 68]
    assert engine.training_sets[0] != engine.training_sets[1]


def test_an_entry_missing_from_training_counts_as_wrong_and_is_named(corpus, make):
    evaluation = evaluate([*corpus, make("ഒൻപത്", "a")], engine=PitchEngine())
    assert counts(evaluation)["accuracy"] == counts(evaluation)["top_6"] == [18, 19]
    assert "ഒൻപത്" in evaluation.notes[0]
    assert evaluation.suspects == []
    with pytest.raises(fewwords.CorpusError, match="both to train on and to test"):
        evaluate([make("low"), make("mid")], engine=PitchEngine())


def test_errors_are_traced_to_entries_speakers_and_labels(corpus, make):
    takes = [*corpus, make("low", "b", sounds="<b>خمسة</b>"), make("mid", "b", sounds="high")]
    found = evaluate(takes, model=model_of("low", "mid", "high", "ഒൻപത്")).to_dict()
    assert found["counts"] == {"accuracy": [18, 20], "top_3": [19, 20], "top_6": [20, 20]}
    assert found["by_speaker"][0] == {"name": "b", "errors": 2, "total": 5}
    assert found["by_entry"][0] == {"name": "low", "errors": 1, "total": 7}
    assert {"said": "mid", "heard": "high", "count": 1} in found["confusions"]
    assert [(each["take"], each["fault"]) for each in found["suspects"]] == [
        ("low-b.wav", "mislabelled"),
        ("mid-b.wav", "mislabelled"),
    ]


def test_silent_and_clipped_takes_are_named(corpus):
    samples = corpus[0].segment.audio.samples
    hiss = np.random.default_rng(0).normal(0, 0.02, SAMPLES).astype(np.float32)
    faulty = [
        replace(corpus[0], segment=Segment(Audio(changed, 8000)))
        for changed in (samples / 5000, hiss, np.clip(samples * 3, -1, 1))
    ]
    suspects = evaluate(corpus + faulty, model=model_of("low", "mid", "high")).suspects
    assert [each.take for each in suspects] == faulty
    assert [each.fault for each in suspects] == ["silent", "silent", "clipped"]


def test_labels_that_a_model_lacks_are_impostors(corpus):
    model = model_of("low", "ഒൻപത്", "high", kind=PitchTranscriber)  # "mid" is 600 Hz from "low"
    strict, lax = (counts(evaluate(corpus, model=model, threshold=t)) for t in (0.5, 0.3))
    assert strict["accuracy"] == strict["accepted_and_right"] == [12, 12]
    assert (strict["false_accepts"], lax["false_accepts"]) == ([0, 6], [6, 6])
    assert "false_accepts" not in counts(evaluate(corpus, model=model, reject=False))
    assert evaluate(corpus[1::3], model=model).to_dict()["accuracy"] is None
    with pytest.raises(fewwords.CorpusError, match="none of the labels"):
        evaluate(corpus[1::3], model=model_of("low"))


def test_withheld_entries_are_impostors_in_cross_validation(corpus):
    engines = [PitchEngine(PitchTranscriber), PitchEngine()]
    found = evaluate(
        corpus, engine=engines, split=Folds(2), impostors=True, threshold=0.5
    ).to_dict()
    assert [each["engine"] for each in found["engines"]] == ["pitch", "pitch 2"]
    assert found["counts"]["accuracy"] == [18, 18]
    assert found["counts"]["false_accepts"] == found["counts"]["misses"] == [0, 9]
    assert "misses" not in found["engines"][1]
    assert engines[0].training_sets[::2] == engines[1].training_sets


@pytest.fixture
def mixed(make):
    """A model, and takes of which all but the first have a confidence of 0.4."""
    takes = [make("mid", "a"), make("mid", "b", sounds="low"), make("high", "c", sounds="ഒൻപത്")]
    takes += [make("mid", "d", sounds="ഒൻപത്"), make("low", "e")]
    return takes, model_of("mid", "high", kind=PitchTranscriber)


def test_refused_takes_are_listed_with_what_they_were_nearest_to(mixed):
    takes, model = mixed
    refused = evaluate(takes, model=model).to_dict()["refused"]
    assert [list(each.values()) for each in refused] == [
        ["mid-b.wav", "mid", "mid", "no-match", 0.4],
        ["high-c.wav", "high", "high", "no-match", 0.4],
        ["mid-d.wav", "mid", "high", "no-match", 0.4],
    ]


@pytest.mark.parametrize("in_force", [0.25, 0.5])
def test_the_table_by_threshold_comes_from_either_side_of_the_one_in_force(mixed, in_force):
    takes, model = mixed
    rows = evaluate(takes, model=model, threshold=in_force).to_dict()["by_threshold"]
    assert [row["threshold"] for row in rows if row.pop("in_force")] == [in_force]
    found = {row.pop("threshold"): row for row in rows}
    names = ("accepted_and_right", "misses", "wrong_accepts", "false_accepts")
    assert found[0.1] == found[0.4] == dict(zip(names, (0.75, 0, 0.25, 1), strict=True))
    assert found[0.5] == found[0.9] == dict(zip(names, (0.25, 0.75, 0, 0), strict=True))
    assert "false_accepts" not in evaluate(takes[:4], model=model).to_dict()["by_threshold"][0]


def test_a_take_is_missed_only_above_the_threshold_of_its_surest_word(mixed, make):
    _, model = mixed
    run = partial(evaluate, [make("mid", sounds="mid low")], model=model)
    row = run(threshold=0.1).to_dict()["by_threshold"][-1]
    assert (row["threshold"], row["misses"], row["wrong_accepts"]) == (0.9, 0, 1)
    assert run(threshold=0.9).to_dict()["misses"] == 0


def test_there_is_no_table_by_threshold_where_one_recognition_cannot_tell(mixed, make):
    takes, model = mixed
    assert evaluate(takes, model=model, threshold=0).to_dict()["by_threshold"] == []
    assert evaluate([make("mid high")], model=model).to_dict()["by_threshold"] == []
    assert evaluate([make("mid high")], model=model, words=2).to_dict()["by_threshold"]


@pytest.mark.parametrize(("words", "tolerance"), [(1, 0), (None, 0.03)])
def test_a_row_by_threshold_is_what_a_run_at_that_threshold_gives(corpora, words, tolerance):
    def takes(digits, speakers):
        said = [(digit, speaker, n) for digit in digits for speaker in speakers for n in range(3)]
        paths = [corpora / "fsdd/recordings/{}_{}_{}.wav".format(*each) for each in said]
        return fewwords.make_takes(paths, [digit for digit, *_ in said])

    model = fewwords.train(takes(range(6), ["jackson"]))
    run = partial(
        evaluate, takes(range(10), ["theo", "lucas", "nicolas"]), model=model, words=words
    )
    rows = {row["threshold"]: row for row in run().to_dict()["by_threshold"]}
    assert rows[0.1]["misses"] < rows[0.9]["misses"]
    for threshold in (0.1, 0.9):
        row, real = rows[threshold], run(threshold=threshold).to_dict()
        assert (row["misses"], row["false_accepts"]) == (real["misses"], real["false_accepts"])
        assert row["accepted_and_right"] == pytest.approx(real["accepted_and_right"], abs=tolerance)


def test_a_models_own_threshold_is_in_force_unless_another_is_given(strict_model_path):
    takes = fewwords.make_takes([doubtful()], [text(4)], 16_000)
    own, given = (evaluate(takes, model=strict_model_path, threshold=t) for t in (None, 0.05))
    assert [own.to_dict()[key] for key in ("threshold", "misses")] == [1, 1]
    assert [given.to_dict()[key] for key in ("threshold", "misses")] == [0.05, 0]
    assert "at a threshold of 1." in own.notes[-1]


def test_an_engine_of_ones_own_takes_a_threshold_only_if_it_can_reject(corpus):
    model = fewwords.train(corpus, engine=PitchEngine(PitchTranscriber), threshold=0.9)
    assert model.training["threshold"] == 0.9
    with pytest.raises(fewwords.OptionError, match="pitch engine rejects nothing"):
        fewwords.train(corpus, engine=PitchEngine(), threshold=0.9)


def test_the_unknown_word_is_an_error_and_never_an_answer(make, monkeypatch):
    model = model_of("low", "mid", kind=PitchTranscriber)
    far = "<b>خمسة</b>"
    takes = [make("low mid", sounds=f"low {far}"), make("low", sounds=f"low {far}")]
    evaluation = evaluate([*takes, *(make("low mid") for _ in range(8))], model=model)
    assert {pair for pair, _ in evaluation.scores[0].confusions()} == {
        ("mid", UNKNOWN),
        (None, UNKNOWN),
    }
    assert counts(evaluation)["word_error"] == [2, 19]
    assert counts(evaluation)["accepted_and_right"] == [8, 10]
    assert evaluation.suspects == []

    only_unknown = Result((Word(UNKNOWN, 0, 0, 1),))
    monkeypatch.setattr(PitchTranscriber, "push", lambda *_, **__: [only_unknown])
    found = counts(evaluate([make("low"), make("high")], model=model))
    assert (found["misses"], found["false_accepts"]) == ([1, 1], [0, 1])


def test_a_take_that_ranks_first_but_is_accepted_with_more_is_wrong(make):
    take = make("low", sounds="low low")
    found = evaluate([take], model=model_of("low", "mid", kind=PitchTranscriber)).to_dict()
    assert (found["accuracy"], [each["heard"] for each in found["wrong"]]) == (1, ["low low"])


def test_the_report_leads_with_accepted_and_right_and_plays_the_refused(mixed, tmp_path):
    takes, model = mixed
    evaluate(takes, model=model).save_report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert re.findall(r"<strong>(.*)</strong>\s*(.*)", page) == [
        ("25.0%", "1 of 4 takes accepted and right"),
        ("0.0%", "0 of 1 impostors accepted"),
    ]
    assert re.findall(r'class="bar" style="width: (.*)"', page) == ["25.0%", "0.0%"]
    assert "0.5 (in force)" in page
    assert page.split("Refused takes")[1].split("</table>")[0].count("<audio") == 3


def test_the_terminal_leads_with_accepted_and_right(cli, strict_model_path, tmp_path):
    path = write(tmp_path / text(4) / "1.wav", doubtful())
    shown = cli("evaluate", tmp_path, "--model", strict_model_path).stdout
    assert re.search(r"embedding\n +Accepted and right +0\.0%", shown)
    assert re.search(r"1 \(in force\) +0\.0% +100\.0% +0\.0%", shown)
    assert re.search(rf"{re.escape(str(path))} +{text(4)} +{text(4)} +no-match +0\.\d+", shown)


def test_transcripts_get_word_and_string_error(make):
    takes = [
        make("low low mid"),
        make("low mid high", sounds="low high"),
        make("mid mid", sounds="mid low mid"),
        make("high low", sounds="high mid"),
    ]
    evaluation = evaluate(takes, model=model_of("low", "mid", "high", kind=PitchTranscriber))
    assert counts(evaluation)["word_error"] == [3, 10]
    assert counts(evaluation)["string_error"] == [3, 4]
    assert evaluation.accuracy == 0.25
    swapped = make("low mid", sounds="high high")
    more = [*takes, swapped, *(make("low mid") for _ in range(12))]
    suspects = evaluate(more, model=model_of(*PITCHES, kind=PitchTranscriber)).suspects
    assert [suspect.take.segment for suspect in suspects] == [swapped.segment]
    confused = {pair for pair, _ in evaluation.scores[0].confusions()}
    assert confused == {("mid", None), (None, "low"), ("low", "mid")}
    with pytest.raises(fewwords.OptionError, match="cannot be tested on transcripts"):
        evaluate(takes, model=model_of("low"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": model_of("low"), "engine": "wavelet"}, "already trained"),
        ({"model": model_of("low"), "threshold": 0.9}, "rejects nothing"),
        ({"model": model_of("low"), "words": "many"}, "word count"),
        ({"engine": PitchEngine(), "impostors": True}, "rejects nothing"),
        ({"engine": ["wavelet", "embedding"], "budget": 5}, '"budget"'),
        ({"engine": "hmm"}, "no engine"),
        ({"engine": PitchEngine(), "seed": -1}, "seed is -1"),
    ],
)
def test_an_option_that_cannot_apply_is_an_error(corpus, options, message):
    with pytest.raises(fewwords.OptionError, match=message):
        evaluate(corpus, **options)


@pytest.fixture(scope="module")
def spoken():
    return [t for t in fewwords.load_takes(DEMO / "train.csv") if t.text in text(1, 2).split()]


@pytest.mark.filterwarnings("ignore::fewwords.FewwordsWarning")
def test_a_take_is_encoded_once_for_all_folds(spoken, monkeypatch):
    def encodings_and_trials():
        spectra.clear()
        (scores,) = evaluate(spoken, split=Folds(3), jobs=1).scores
        trials = [(t.heard, t.confidence) for t in scores.trials + scores.rejection_trials]
        return Counter(spectrum for spectrum in spectra if any(spectrum)), trials

    spectra, run = [], Encoder.run
    monkeypatch.setattr(
        Encoder, "run", lambda self, x, state: spectra.append(x.tobytes()) or run(self, x, state)
    )
    cached, trials = encodings_and_trials()
    monkeypatch.setattr(EmbeddingEngine, "with_cache", lambda self: self)
    uncached, same_trials = encodings_and_trials()
    assert max(cached.values()) == 1
    assert uncached.total() >= cached.total() + 3 * len(spoken)
    assert trials == same_trials


@pytest.mark.filterwarnings("ignore::fewwords.FewwordsWarning")
@pytest.mark.parametrize("use", [fewwords.train, partial(evaluate, jobs=1)])
def test_counter_examples_are_read_from_the_chosen_channel(use, tmp_path, monkeypatch):
    for speaker, gap in [("a", 0.1), ("b", 0.2)]:
        for number in (1, 2):
            said = say(number, gap)
            write(tmp_path / f"takes/{number}/{speaker}.wav", np.stack([said, said]))
    write(tmp_path / "others/nine.wav", np.stack([0 * say(9), say(9)]))
    given, train = [], EmbeddingEngine.train

    def spy(engine, *arguments, **options):
        given.extend(engine.counter_examples)
        return train(engine, *arguments, **options)

    monkeypatch.setattr(EmbeddingEngine, "train", spy)
    use(tmp_path / "takes", counter_examples=tmp_path / "others", channel=2)
    np.testing.assert_allclose(given[0].samples, say(9), atol=1e-4)


def test_the_report_is_self_contained_and_keeps_text_as_text(corpus, make, tmp_path):
    wrong = replace(make("<b>خمسة</b>", '"><script>', sounds="ഒൻപത്"), name="<img src=x>")
    evaluate([*corpus, wrong], model=model_of(*PITCHES)).save_report(tmp_path / "r.html")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert {"<b>خمسة</b>", "ഒൻപത്", '"><script>', "<img src=x>"} <= set(texts)
    assert not {"b", "img", "script", "link"} & {tag for tag, _ in tags}
    (source,) = {attributes["src"] for _, attributes in tags if "src" in attributes}
    played = fewwords.audio.read(base64.b64decode(source.removeprefix("data:audio/wav;base64,")))
    np.testing.assert_allclose(played.samples, wrong.segment.audio.samples, atol=1e-4)


def test_the_command_compares_engines_on_real_speech(cli, corpora, tmp_path):
    rows = [
        f"{corpora}/fsdd/recordings/{digit}_{speaker}_{number}.wav,{digit},{speaker}\n"
        for digit in (0, 1, 6)
        for speaker in ("jackson", "theo", "lucas", "george")
        for number in range(2)
    ]
    manifest, report = tmp_path / "takes.csv", tmp_path / "report.html"
    manifest.write_text("path,label,speaker\n" + "".join(rows))
    engines = ["--engine", "embedding", "--engine", "wavelet", "--copies", 20, "--folds", 2]
    done = cli("evaluate", manifest, *engines, "--json", "--report", report)
    found = json.loads(done.stdout)
    assert found["speaker_disjoint"]
    assert found["accuracy"] == found["engines"][0]["accuracy"] >= 0.9
    assert found["engines"][1]["accuracy"] >= 0.7
    assert done.stderr.count("too few takes to hold any out") == 1
    assert report.read_text(encoding="utf-8").count("Confusion matrix") == 2

    fewwords.train(manifest).save(tmp_path / "m.fw")
    shown = cli("evaluate", manifest, "--model", tmp_path / "m.fw").stdout
    assert re.search(r"Accuracy +100\.0%", shown)
    assert "cross-validate instead" in shown
    assert "ends in .html" in cli("evaluate", manifest, "--report", manifest, status=1).stderr
