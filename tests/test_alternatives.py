"""The N best distinct hypotheses, through each interface."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sounds import DIGITS, RATE, doubtful, play, say, text, write

import fewwords
from fewwords import UNKNOWN, Grammar, OptionError, Reason
from recipes import mixing

MODELS = Path(__file__).parent / "models"
ENGLISH = ["zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def texts(result):
    return [each.text for each in result.alternatives]


@pytest.mark.parametrize("options", [{}, {"words": 3}, {"words": "2-4"}, {"reject": False}])
def test_alternatives_are_distinct_and_in_order_and_change_no_result(demo_model, options):
    sound = say(0.3, 4, 0, 7, 0.3)
    result = demo_model.recognize(sound, RATE, alternatives=8, **options)
    assert result.alternatives[0] == demo_model.recognize(sound, RATE, **options)
    assert len(set(texts(result))) == 8
    confidences = [each.confidence for each in result.alternatives]
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) <= 1.001
    for each in result.alternatives:
        times = [time for word in each.words for time in (word.start, word.end)]
        assert times == sorted(times)


def test_there_are_none_unless_they_are_asked_for(demo_model):
    assert "alternatives" not in demo_model.recognize(say(4), RATE).to_dict()
    assert not demo_model.recognize(say(1.0), RATE, alternatives=3).alternatives


def test_single_words_come_in_the_order_of_their_scores(demo_model):
    result = demo_model.recognize(doubtful(), RATE, words=1, reject=False, alternatives=100)
    assert sorted(texts(result)) == sorted(DIGITS)
    (shares,) = demo_model.classifier.classify([fewwords.Segment(fewwords.Audio(doubtful(), RATE))])
    assert texts(result)[:2] == [demo_model.entries[entry] for entry in np.argsort(-shares)[:2]]


def test_a_rejection_has_them_too(demo_model):
    for options in ({}, {"words": 1}):
        result = demo_model.recognize(doubtful(), RATE, threshold=1, alternatives=3, **options)
        assert result.reason is Reason.NO_MATCH
        first = result.alternatives[0]
        assert (first.text, first.confidence) == (text(4), result.confidence)
        assert len(result.alternatives) == 3


def test_speech_that_is_like_no_entry_has_the_nearest_ones(four_digit_model_path):
    model = fewwords.load(four_digit_model_path)
    result = model.recognize(say(0.3, 3, 0.3)[::-1], RATE, alternatives=2)
    assert not result.words
    assert len(result.alternatives) == 2
    assert result.alternatives[0].confidence < 0.1


def test_an_unknown_word_is_spelt_out_in_the_others(four_digit_model_path):
    result = fewwords.load(four_digit_model_path).recognize(say(4, 2, 7), RATE, alternatives=3)
    assert texts(result)[0] == f"{text(4)} {UNKNOWN} {text(7)}"
    assert len(result.alternatives) == 3
    assert not any(UNKNOWN in each for each in texts(result)[1:])


def test_sentences_with_one_meaning_are_one_alternative(demo_model):
    choice = " | ".join(f"{DIGITS[n]} {{{n}}}" for n in (0, 4, 7))
    grammar = Grammar(f"public <pick> = ({' | '.join(DIGITS)}) ({choice}) {{slot:n}};")
    result = demo_model.recognize(say(1, 4), RATE, grammar=grammar, alternatives=10)
    found = [(each.value, each.intent, each.slots["n"]) for each in result.alternatives]
    assert found[0] == ("4", "pick", "4")
    assert sorted(found) == [(n, "pick", n) for n in "047"]


def test_a_recording_of_several_utterances_has_whole_alternatives(demo_model):
    sound = np.concatenate([say(0.3, 7, 1.5), doubtful(), say(1.5, 0)])
    result = demo_model.recognize(sound, RATE, threshold=0.05, alternatives=4)
    assert texts(result)[0] == text(7, 4, 0)
    assert len(set(texts(result))) == 4
    first, *doubted, last = texts(result)[1].split()
    assert (first, last) == (DIGITS[7], DIGITS[0])
    assert doubted != [DIGITS[4]]


def test_a_stream_gives_those_of_the_file(demo_model):
    sound = say(0.3, 4, 0, 2.0)
    ((live, _),) = play(demo_model.stream(RATE, words=2, alternatives=4), sound)
    assert texts(live) == texts(demo_model.recognize(sound, RATE, words=2, alternatives=4))


def test_an_engine_that_only_classifies_ranks_its_entries():
    model = fewwords.load(MODELS / "format-1-wavelet.fw")
    result = model.recognize(MODELS / "synthetic-take.flac", alternatives=100)
    assert texts(result)[0] == result.text
    assert sorted(texts(result)) == sorted(model.entries)


@pytest.mark.parametrize("count", [-1, 101, 2.5, "3"])
def test_a_bad_number_is_refused(demo_model, count):
    with pytest.raises(OptionError, match="from 0 to 100"):
        demo_model.recognize(say(4), RATE, alternatives=count)


def test_the_command_shows_them_in_each_format(cli, demo_model_path, tmp_path):
    command = "recognize", demo_model_path, write(tmp_path / "a.wav", say(4)), "--alternatives", 2
    listed = json.loads(cli(*command, "--json").stdout)["alternatives"]
    assert len(listed) == 2
    lines = [f"  {each['confidence']:.3f}  {each['text']}" for each in listed]
    assert cli(*command).stdout.splitlines() == [text(4), *lines]
    (row,) = csv.DictReader(cli(*command, "--format", "csv").stdout.splitlines())
    assert json.loads(row["alternatives"]) == listed


def test_the_true_string_is_mostly_among_them_when_the_best_is_wrong(corpora):
    model = fewwords.train([fewwords.TypedEntry(word, word) for word in ENGLISH], language="en")
    cafe = fewwords.audio.read(corpora / "noise/coffee-shop.ogg").at_rate(8_000).samples
    rng, ranks = np.random.default_rng(0), []
    for take in fewwords.load_takes(corpora / "an4-digits/manifest.csv")[:120]:
        call = mixing.as_call(take.segment.audio, cafe, 10, rng)
        found = texts(model.recognize(call, words=len(take.entries), alternatives=10))
        ranks.append([*found, take.text].index(take.text))
    missed = [rank for rank in ranks if rank]
    assert len(missed) >= 10
    assert sum(rank < 10 for rank in missed) >= 0.6 * len(missed)
