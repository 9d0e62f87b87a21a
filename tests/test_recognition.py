from pathlib import Path

import numpy as np
import pytest
from sounds import DIGITS, RATE, digit, encode, pause, say, take, text

import fewwords
from fewwords import (
    Audio,
    AudioError,
    CorpusError,
    FewwordsWarning,
    Grammar,
    OptionError,
    Reason,
)

PIN = Path(__file__).parent.parent / "examples/malayalam-pin.jsgf"
VOICES = ("m1", "f2", "m3", "f4", "klatt")


def lessons(numbers, voices=VOICES):
    return [take(DIGITS[n], digit(n, voice)) for n in numbers for voice in voices]


def test_words_come_with_their_times(demo_model):
    result = demo_model.recognize(say(1.0, 5, 5, 40.0, 2), RATE)
    assert result.text == text(5, 5, 2)
    starts = [1.0, len(say(1.0, 5)) / RATE, len(say(1.0, 5, 5, 40.0)) / RATE]
    for word, start, number in zip(result.words, starts, (5, 5, 2), strict=True):
        assert word.start == pytest.approx(start, abs=0.1)
        assert word.end == pytest.approx(start + len(digit(number)) / RATE, abs=0.15)
        assert 0.5 <= word.confidence <= 1


def test_a_pin_comes_back_whole_or_not_at_all(demo_model):
    assert demo_model.recognize(say(4, 0, 7, 1), RATE, grammar=PIN).value == "4071"
    assert demo_model.recognize(say(4, 0, 9.0, 7, 1), RATE, words="3-4").text == text(4, 0, 7, 1)
    for said, reason in (((4, 0, 7), Reason.NO_MATCH), ((4, 0, 7, 1, 2), Reason.EXTRA_SPEECH)):
        for constraint in ({"grammar": PIN}, {"words": 4}):
            result = demo_model.recognize(say(*said), RATE, **constraint)
            assert (result.text, result.value, result.reason) == ("", None, reason)


def test_a_word_is_not_split_to_make_up_a_count(demo_model):
    assert [n for n in range(10) if demo_model.recognize(say(n, 2), RATE, words=3).words] == []


def test_a_doubtful_word_sinks_an_utterance_only_if_it_changes_the_value():
    """Two entries have the same takes, so nothing can tell which was said."""
    twins = [take(name, digit(4, voice)) for name in ("four", "for") for voice in VOICES]
    model = fewwords.train(twins + lessons([0, 7]))

    def order(four, other):
        grammar = Grammar(f"public <s> = {text(0)} (four {four} | for {other}) {text(7)};")
        return model.recognize(say(0, 4, 7), RATE, grammar=grammar, threshold=0.7)

    assert order("{4}", "{4}").value == "4"
    for result in (order("{4}", "{5}"), order("", "")):
        assert (result.value, result.reason) == (None, Reason.NO_MATCH)


def test_one_slurred_word_does_not_sink_a_long_sentence(demo_model):
    slurred = Audio(digit(2), 28_000).at_rate(RATE).samples
    samples = np.concatenate([say(0, 4, 7), slurred, say(0.05, 3, 9, 0)])
    grammar = Grammar(f"public <s> = {text(0, 4, 7, 2, 3, 9)} ({text(0)} | {text(1)});")
    result = demo_model.recognize(samples, RATE, grammar=grammar)
    assert result.text == text(0, 4, 7, 2, 3, 9, 0)
    assert demo_model.recognize(slurred, RATE).text == ""


def test_an_untaught_word_is_rejected_and_the_nearest_entry_named():
    model = fewwords.train(lessons([0, 1, 2]))
    result = model.recognize(say(6), RATE)
    assert (result.text, result.reason) == ("", Reason.NO_MATCH)
    assert result.nearest in model.entries
    assert model.recognize(say(6), RATE, words=1, reject=False).text in model.entries
    assert model.recognize(say(0, 0.2, 6, 0.2, 2), RATE).text == f"{text(0)} [unk] {text(2)}"
    assert model.recognize(say(0, 0.2, 6, 0.2, 2), RATE, words=3).text == ""
    assert model.recognize(say(2), RATE, threshold=1).nearest == text(2)


def test_counter_examples_reject_a_word_that_sounds_alike():
    def confidence(model, number):
        return model.recognize(say(number), RATE, words=1, reject=False).words[0].confidence

    onnu, moonnu = 1, 3
    plain = fewwords.train(lessons([onnu]))
    others = [lesson.segment.audio for lesson in lessons([moonnu])]
    wary = fewwords.train(lessons([onnu]), counter_examples=others)
    assert confidence(wary, moonnu) < min(0.5, confidence(plain, moonnu) / 2)
    assert confidence(wary, onnu) > 0.5


def test_transcripts_alone_teach_the_words():
    rng = np.random.default_rng(0)
    said = [(rng.permutation(10)[:5].tolist(), voice) for voice in VOICES * 3]
    model = fewwords.train([take(text(*n).replace(" ", "+"), say(*n, voice=v)) for n, v in said])
    assert model.recognize(say(*range(10)), RATE).text == text(*range(10))


def test_a_phrase_with_a_pause_is_one_entry():
    phrases = [take("one two", say(1, 0.25, 2, voice=voice)) for voice in VOICES]
    model = fewwords.train(phrases + lessons([3]))
    words = model.recognize(say(1, 0.3, 2, 3), RATE).words
    assert [word.word for word in words] == ["one two", text(3)]
    assert model.recognize(say(1, 1.5, 2), RATE).text == "one two"
    assert model.align(say(1, 0.3, 2, 3), f"one two {text(3)}", RATE).words[0].word == "one two"


def test_alignment_follows_the_transcript(demo_model):
    right, wrong = demo_model.align(encode(say(0.5, 8, 2)), text(8, 5)).words
    assert (right.word, wrong.word) == (text(8), text(5))
    assert right.start == pytest.approx(0.5, abs=0.1)
    assert wrong.confidence < 0.5 < right.confidence
    with pytest.raises(OptionError, match='no entry "nine"'):
        demo_model.align(say(9), "nine", RATE)
    with pytest.raises(AudioError, match="too little speech"):
        demo_model.align(say(9), text(*range(10)) + " " + text(*range(10)), RATE)


@pytest.mark.filterwarnings("error")
def test_one_take_is_enough():
    model = fewwords.train(lessons([7], ["m1"]))
    assert model.recognize(say(7), RATE).text == text(7)
    assert model.recognize(say(0), RATE).text == ""


def test_a_rare_entry_is_not_drowned_by_a_common_one():
    model = fewwords.train(lessons([1], VOICES * 20) + lessons([3], VOICES[:2]))
    assert model.recognize(say(3, 1, 3), RATE).text == text(3, 1, 3)


def test_faulty_takes_are_named_and_leave_the_model_finite():
    hiss = np.random.default_rng(0).normal(0, 0.01, RATE).astype(np.float32)
    long_word = [take("long", say(1, 2, 3, 4, 5, voice=voice)) for voice in VOICES]
    faulty = [take("long", hiss, "hiss.wav"), take("long", digit(6)[:3200], "clipped.wav")]
    with pytest.warns(FewwordsWarning) as caught:
        model = fewwords.train(long_word + faulty)
    messages = " ".join(str(warning.message) for warning in caught)
    assert "hiss.wav has no speech" in messages
    assert "clipped.wav is too short" in messages
    assert all(np.isfinite(tensor).all() for tensor in model.classifier.store().tensors.values())
    with pytest.raises(CorpusError, match=r'hiss\.wav has no speech.*leaves "other"'):
        fewwords.train([*long_word, take("other", hiss, "hiss.wav")])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"words": 0}, "from 1 to 100"),
        ({"words": "5-3"}, "N or MIN-MAX"),
        ({"words": "four"}, "N or MIN-MAX"),
        ({"words": 4, "grammar": PIN}, "not both"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"threshold": 0.5, "reject": False}, "no effect"),
    ],
)
def test_bad_options_are_explained(demo_model, options, message):
    with pytest.raises(OptionError, match=message):
        demo_model.recognize(pause(1), RATE, **options)


def test_weights_settle_a_tie_but_do_not_overrule_clear_speech():
    words = [f"one = {text(4)}", f"other = {text(4)}", text(7)]
    with pytest.warns(fewwords.FewwordsWarning, match="sound the same"):
        model = fewwords.train(fewwords.make_word_list(words), language="ml")

    def heard(rule, number):
        grammar = Grammar(f"public <s> = {rule};")
        return model.recognize(say(0.3, number, 0.3), RATE, grammar=grammar, reject=False)

    assert heard("/9/ one | /1/ other", 4).text == "one"
    assert heard("/1/ one | /9/ other", 4).text == "other"
    assert heard("/9/ one | /1/ other", 4).confidence > heard("one | other", 4).confidence
    assert heard(f"/1000/ one | /1/ {text(7)}", 7).text == text(7)


def test_a_file_that_is_too_long_is_refused_before_it_is_searched(demo_model, monkeypatch):
    monkeypatch.setattr("fewwords.engines.embedding.listener.MAX_CELLS", 20_000_000)
    monkeypatch.delattr("fewwords.engines.embedding.search.decoder.Decoder.advance")
    samples = np.tile(say(4, 0, 7, 1), 25)
    assert demo_model.recognize(samples, RATE, words="1-100").reason == "too-long"
