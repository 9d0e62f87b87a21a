"""Words among other sound, in synthetic speech. The model knows 0, 1, 4 and 7, and no other."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sounds import DIGITS, RATE, digit, lowered, over_talk, pause, play, say, take, talk, text

import fewwords
from fewwords import Reason, Timers
from fewwords.results import UNKNOWN

TAUGHT = (0, 1, 4, 7)
TEACHERS = ("m1", "f2", "m3", "f4", "klatt")
STRANGER = 2


@pytest.fixture(scope="module")
def model(four_digit_model_path):
    return fewwords.load(four_digit_model_path)


def shown(*numbers):
    return " ".join(DIGITS[number] if number in TAUGHT else UNKNOWN for number in numbers)


def trained(change):
    """`change` gets the samples of a take, and the number of its voice."""
    voices = list(enumerate(TEACHERS))
    return fewwords.train(
        [take(DIGITS[n], change(digit(n, voice), index)) for n in TAUGHT for index, voice in voices]
    )


def timing(result):
    return [(word.word, word.start, word.end) for word in result.words], result.reason


@pytest.mark.parametrize("gap", [0.1, 1.5], ids=["in one utterance", "across utterances"])
@pytest.mark.parametrize("said", [(0, STRANGER, 4), (STRANGER, 0, 4), (0, 4, STRANGER)], ids=str)
def test_refused_speech_shows_as_unknown_where_it_was_said(model, said, gap):
    parts = [part for number in said for part in (gap, number)]
    result = model.recognize(say(*parts), RATE)
    assert result.text == shown(*said)
    place = said.index(STRANGER)
    start, unknown = len(say(*parts[: 2 * place + 1])) / RATE, result.words[place]
    assert start - 0.05 < unknown.start < unknown.end < start + len(digit(STRANGER)) / RATE + 0.05
    assert result.confidence == pytest.approx(np.prod([w.confidence for w in result.words]), 0.01)


@pytest.mark.parametrize("gap", [0.1, 1.5], ids=["in one utterance", "across utterances"])
def test_a_stretch_of_refused_speech_is_one_unknown(model, gap):
    result = model.recognize(say(0, gap, STRANGER, gap, STRANGER, gap, 4), RATE)
    assert result.text == shown(0, STRANGER, 4)
    assert result.words[1].end - result.words[1].start > gap + len(digit(STRANGER)) / RATE


def test_refused_speech_alone_is_a_rejection(model):
    result = model.recognize(say(STRANGER, 1.5, STRANGER), RATE)
    assert (result.words, result.reason) == ((), Reason.NO_MATCH)


@pytest.mark.parametrize("gap", [0.1, 1.5], ids=["in one utterance", "across utterances"])
def test_a_soft_word_is_not_dropped_but_faint_talk_is(model, gap):
    def heard(depth_db):
        middle = lowered(say(STRANGER), depth_db)
        return model.recognize(np.concatenate([say(0, gap), middle, say(gap, 4)]), RATE).text

    assert heard(12) == shown(0, STRANGER, 4)
    assert heard(35) == shown(0, 4)


@pytest.mark.parametrize("words", [None, 2])
def test_faint_talk_all_around_is_ignored(model, words):
    assert model.recognize(over_talk(say(2.0, 0, 4, 2.0), 35), RATE, words=words).text == text(0, 4)


def test_a_faint_entry_does_not_take_the_place_of_the_main_voice(model):
    samples = np.concatenate([lowered(say(7, 0.3, voice="m1"), 35), say(4)])
    assert model.recognize(samples, RATE, words=1).text == text(4)


@pytest.mark.parametrize("words", [None, 1])
def test_faint_talk_does_not_delay_a_live_result(model, words):
    def delays(samples):
        return [fed for r, fed in play(model.stream(RATE, words=words), samples) if r.words]

    samples = say(0.3, 4, 4.0)
    assert delays(over_talk(samples, 35)) == [pytest.approx(*delays(samples), abs=0.35)]


def test_a_nearer_voice_restarts_a_constrained_utterance(model):
    """Otherwise the talk would use up the time, and the answer would be too long."""
    samples = np.concatenate([talk(2.4, 35), say(0, 4, 7, 1.5)])
    stream = model.stream(RATE, words=3, timers=Timers(max_length=3))
    assert [(r.text, r.reason) for r, _ in play(stream, samples)] == [(text(0, 4, 7), None)]


def test_a_nearer_voice_ends_an_overrun(model):
    samples = np.concatenate([talk(4, 35), say(0, 4, 7, 1.5)])
    stream = model.stream(RATE, words=3, timers=Timers(max_length=3))
    results = [(result.text, result.reason) for result, _ in play(stream, samples)]
    assert results == [("", Reason.TOO_LONG), (text(0, 4, 7), None)]


def test_an_overrun_that_a_nearer_voice_ended_does_not_hide_the_next_answer(model):
    """The first answer stops short, so it ends sooner than the pause that would end an overrun."""
    samples = np.concatenate([talk(4, 35), say(0, 0.8, 0, 4, 7, 2.0)])
    timers = Timers(max_length=3, incomplete=0.4, end_of_speech=1.5)
    results = [
        (r.text, r.reason) for r, _ in play(model.stream(RATE, words=3, timers=timers), samples)
    ]
    assert results == [("", Reason.TOO_LONG), ("", Reason.NO_MATCH), (text(0, 4, 7), None)]


@settings(max_examples=12)
@given(
    words=st.sampled_from([None, 2]),
    depth_db=st.sampled_from([18, 35]),
    sizes=st.lists(st.integers(300, 30_000), min_size=1, max_size=4),
)
def test_any_chunking_gives_the_same_results_over_talk_and_with_pauses(
    model, words, depth_db, sizes
):
    halting = np.insert(digit(0), len(digit(0)) // 2, pause(0.4))
    speech = [pause(1), lowered(say(7, 0.2), 14), halting, say(1.3, 4, 0.45, 1, 1.2, STRANGER, 4)]
    samples = over_talk(np.concatenate(speech), depth_db)
    ends = itertools.accumulate(itertools.cycle(sizes))
    chunks = np.split(samples, list(itertools.takewhile(lambda end: end < len(samples), ends)))

    def results(chunks):
        stream = model.stream(RATE, words=words, timers=Timers(max_length=4))
        return [result for chunk in chunks for result in stream.feed(chunk)] + stream.finish()

    found, expected = results(chunks), results([samples])
    assert expected
    assert list(map(timing, found)) == list(map(timing, expected))
    for one, other in zip(found, expected, strict=True):
        assert one.confidence == pytest.approx(other.confidence, abs=0.002)


@pytest.mark.parametrize("words", [None, 3])
@pytest.mark.parametrize("decibels", [-10, 50])
def test_overall_gain_changes_no_result(model, words, decibels):
    samples = over_talk(say(1.0, 0, 1.0, STRANGER, 0.2, 4, 1.0), 30)
    expected = model.recognize(samples, RATE, words=words, reject=not words)
    found = model.recognize(lowered(samples, decibels), RATE, words=words, reject=not words)
    assert len(expected.words) == 3
    assert timing(found) == timing(expected)
    for one, other in zip(found.words, expected.words, strict=True):
        assert one.confidence == pytest.approx(other.confidence, abs=0.02)


def test_the_gain_of_each_take_changes_no_model():
    def models(step_db):
        def change(samples, index):
            return lowered(over_talk(np.pad(samples, RATE // 2), 30, index), step_db * index)

        return trained(change).classifier.models

    expected, found = models(0), models(12)
    assert found.lengths.tolist() == expected.lengths.tolist()
    assert found.discriminants == pytest.approx(expected.discriminants, abs=0.03)


TAKES = {
    "over faint talk": lambda samples, index: over_talk(np.pad(samples, RATE), 30, index),
    "a knock well before the word": lambda samples, _: np.concatenate(
        [digit(6)[1_600:2_900], pause(0.6), samples]
    ),
    "two of five after loud talk": lambda samples, index: np.append(
        talk(1.0 * (index < 2), seed=index), samples
    ),
    "each after another syllable": lambda samples, index: np.append(
        digit((2, 5, 6, 8, 9)[index], TEACHERS[index])[-3_500:], samples
    ),
}


@pytest.mark.parametrize("name", TAKES)
def test_only_the_word_is_learnt_from_takes_with_other_sound(model, name):
    found = trained(TAKES[name])
    lengths = found.classifier.models.lengths
    assert np.abs(lengths - model.classifier.models.lengths).max() <= 4
    assert found.recognize(say(*TAUGHT), RATE).text == text(*TAUGHT)
