"""Wake words, in synthetic speech. The digit 0 is the wake word, and 4 and 7 make the commands."""

import itertools
import json

import numpy as np
import pytest
from sounds import DIGITS, RATE, digit, lowered, over_talk, pause, pcm, play, say, talk, text

import fewwords
from fewwords import Audio, Grammar, OptionError, Reason, Timers
from fewwords.engines.embedding.confidence.model import ConfidenceModel
from fewwords.engines.embedding.wake.spotter import WINDOW_FRAMES
from recipes.mixing import trimmed

WAKE = DIGITS[0]
COMMANDS = f"public <command> = ({text(4)} {{4}} | {text(7)} {{7}})+;"
GRAMMAR = Grammar(COMMANDS)


def heard(model, samples, **options):
    stream = model.stream(RATE, wake=WAKE, **options)
    return stream.feed(samples) + stream.finish()


def answers(model, samples, grammar=GRAMMAR, **options):
    return [r.value or r.reason for r in heard(model, samples, grammar=grammar, **options)]


def test_with_no_grammar_each_wake_word_is_a_result_at_its_own_time(demo_model):
    samples = np.concatenate([talk(2), say(0, 0), talk(2, seed=1), say(4, 7, 1.0, 0)])
    results, seconds = heard(demo_model, samples), len(digit(0)) / RATE
    assert [(result.text, result.wake) for result in results] == [
        (WAKE, result.words[0]) for result in results
    ]
    starts = np.array([2, 2 + seconds + 0.06, len(samples) / RATE - seconds - 0.06])
    assert [result.wake.start for result in results] == pytest.approx(starts, abs=0.1)
    assert [result.wake.end for result in results] == pytest.approx(starts + seconds, abs=0.15)


def test_a_wake_word_is_doubted_less_for_each_pause_beside_it(demo_model, monkeypatch):
    # The fit changes with the neighbours too, so here it only has to pass a sharp threshold.
    factors = {"fits": {"fit": 1_000, "bias": -700}, "is alone": {"talk": -4, "bias": 3}}
    monkeypatch.setattr(demo_model.classifier, "confidence", ConfidenceModel(factors))
    before, word, after = (trimmed(Audio(digit(n), RATE), 20).samples for n in (1, 0, 5))

    def confidence(*parts):
        (result,) = heard(demo_model, np.concatenate(parts), threshold=0.05)
        return result.confidence

    alone = confidence(before, pause(0.4), word, pause(0.4), after)
    amid = confidence(before, word, after)
    assert amid < confidence(before, pause(0.4), word, after) < alone
    assert amid < confidence(before, word, pause(0.4), after) < alone
    assert confidence(lowered(before, 30), word, lowered(after, 30)) == alone


def test_a_wake_word_is_reported_within_half_a_second(demo_model):
    ((result, fed),) = play(demo_model.stream(RATE, wake=WAKE), np.append(say(1.0, 0), talk(2)))
    assert fed - result.wake.end < 0.5


def test_a_wake_word_is_found_where_the_search_starts_afresh(demo_model):
    for before in (0.1, 0.3, 0.6, 0.7):
        start = WINDOW_FRAMES / 50 - before
        (result,) = heard(demo_model, say(start, 0, 1.0))
        assert result.wake.start == pytest.approx(start, abs=0.1)


def test_the_halves_of_the_wake_word_do_not_join_across_a_long_pause(demo_model):
    assert heard(demo_model, np.insert(digit(0), len(digit(0)) // 2, pause(2))) == []


@pytest.mark.parametrize("gap", [0.0, 0.5, 3.0])
def test_only_the_command_after_the_wake_word_counts(demo_model, gap):
    samples = np.concatenate([say(7, 1.5), talk(2), say(0, gap, 4, 7, 1.5, 4, 1.5)])
    (result,) = heard(demo_model, samples, grammar=GRAMMAR)
    assert (result.text, result.value, result.wake.word) == (text(4, 7), "47", WAKE)
    assert result.words[0].start - result.wake.end == pytest.approx(gap + 0.06, abs=0.15)


def test_talk_18_db_down_neither_joins_the_command_nor_delays_it(demo_model):
    others = lowered(say(*[7, 4] * 9, voice="m3"), 18)
    samples = say(2.0, 0, 0.8, 4, 4.0)
    stream = demo_model.stream(RATE, wake=WAKE, grammar=GRAMMAR)
    ((result, fed),) = play(stream, samples + np.resize(others, len(samples)))
    assert result.value == "4"
    assert fed - result.words[-1].end < 1.6


@pytest.mark.parametrize("before", [(1.0,), (3, 5, 0.2)], ids=["silence", "the speaker's own talk"])
def test_with_nobody_else_talking_the_command_may_be_much_softer(demo_model, before):
    samples = np.append(say(*before, 0, 0.5), lowered(say(4, 7, 1.5), 15))
    assert answers(demo_model, samples) == ["47"]


def test_a_wrong_or_missing_command_is_reported_and_then_it_sleeps(demo_model):
    assert answers(demo_model, say(0, 0.3, 2, 4.0, 4, 1.0)) == [Reason.NO_MATCH]
    assert answers(demo_model, say(0, 6.0, 4, 6.0)) == [Reason.NO_SPEECH]
    assert answers(demo_model, say(0, 6.0, 4, 9.0), timers=Timers(no_input=8)) == ["4"]


def test_saying_the_wake_word_again_starts_afresh_unless_a_command_holds_it(demo_model):
    assert answers(demo_model, say(0, 4, 0.2, 0, 7, 1.5)) == ["7"]
    (result,) = heard(demo_model, say(0, 4, 0.2, 0, 7, 1.5), words=3)
    assert result.text == text(4, 0, 7)


def test_a_partial_result_shows_that_it_is_awake(demo_model):
    stream, states = demo_model.stream(RATE, wake=WAKE, grammar=GRAMMAR), []
    for chunk in np.array_split(say(4, 1.0, 0, 1.0, 7, 2.0), 100):
        stream.feed(chunk)
        states.append((bool(stream.partial.wake), stream.partial.text))
    changes = [state for state, _ in itertools.groupby(states)]
    assert changes == [(False, ""), (True, ""), (True, text(7)), (False, "")]


@pytest.mark.parametrize("grammar", [None, GRAMMAR], ids=["alone", "with a command"])
@pytest.mark.parametrize("sizes", [(641, 3_001, 1_500), (50_000, 7, 9_999)], ids=str)
def test_any_chunking_gives_the_same_words_and_times(demo_model, grammar, sizes):
    """The fourth wake word is said as the spotter's first window ends."""
    samples = over_talk(say(1.0, 0, 4, 0, 0.3, 7, 4, 2.0, 0, 12.8, 0, 4, 1.2, 0, 7), 30)
    ends = itertools.accumulate(itertools.cycle(sizes))
    chunks = np.split(samples, list(itertools.takewhile(lambda end: end < len(samples), ends)))
    stream = demo_model.stream(RATE, wake=WAKE, grammar=grammar)
    found = [result for chunk in chunks for result in stream.feed(chunk)] + stream.finish()

    def timing(results):
        return [[(w.word, w.start, w.end) for w in (r.wake, *r.words)] for r in results]

    assert len(found) == (4 if grammar else 5)
    assert timing(found) == timing(heard(demo_model, samples, grammar=grammar))


def test_another_entry_that_sounds_like_the_wake_word_does_not_wake(demo_model):
    stream = demo_model.stream(RATE, wake=DIGITS[9], threshold=0.1)
    ((result, _),) = play(stream, say(1, 7, 1, 1.0, 9), chunk_seconds=1)
    assert result.wake.start == pytest.approx(len(say(1, 7, 1, 1.0)) / RATE, abs=0.1)


def test_a_doubtful_wake_word_counts_only_if_a_command_follows(demo_model):
    def after_wake(*parts):
        return np.append(over_talk(say(1.0, 0), 6), say(0.3, *parts, 6.0))

    (alone,) = heard(demo_model, after_wake(), threshold=0.05)
    higher = alone.confidence + 0.02
    assert heard(demo_model, after_wake(4), threshold=higher) == []
    assert answers(demo_model, after_wake(4), threshold=higher) == ["4"]
    assert answers(demo_model, after_wake(2), threshold=higher) == []
    assert answers(demo_model, after_wake(2), threshold=alone.confidence) == [Reason.NO_MATCH]


def test_misuse_is_explained(demo_model):
    with pytest.raises(OptionError, match='wake word, the model has no entry "computer"'):
        demo_model.stream(RATE, wake="computer")
    with pytest.raises(OptionError, match="threshold above 0"):
        demo_model.stream(RATE, wake=WAKE, reject=False)


def test_listen_prints_the_wake_word_and_then_the_command(cli, demo_model_path, tmp_path):
    (grammar := tmp_path / "commands.jsgf").write_text(COMMANDS, encoding="utf-8")
    command = ("listen", demo_model_path, "--stdin", "--rate", RATE, "--wake", WAKE, "--partial")
    audio = pcm(say(7, 1.0, 0, 3.0, 4, 2.0))
    lines = cli(*command, "--grammar", grammar, stdin=audio).stdout.splitlines()
    assert (lines[0], lines[-1]) == (f"{WAKE} …", f"{text(4)}\t4")
    detection = json.loads(cli(*command, "--json", stdin=audio).stdout)
    assert (detection["text"], [detection["wake"]]) == (WAKE, detection["words"])


def test_a_typed_wake_word_finds_real_speakers_and_no_other_talk(corpora):
    """Each TIMIT speaker says "greasy wash water" in one of ten sentences."""
    model = fewwords.train([fewwords.TypedEntry(*["greasy wash water"] * 2)], language="en")
    found = {True: [], False: []}
    for path in sorted(corpora.glob("timit/*/*.wav")):
        clip = fewwords.audio.read(path)
        stream = model.stream(clip.rate, wake="greasy wash water")
        found[path.stem == "sa1"].append(len(stream.feed(clip.samples) + stream.finish()))
    assert found[True].count(1) >= 14
    assert set(found[False]) == {0}
