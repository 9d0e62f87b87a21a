"""A grammar's words that its model lacks. The speech is synthetic."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from sounds import DEMO, DIGITS, RATE, play, say, text

import fewwords
from fewwords import Grammar, GrammarError
from fewwords.engines.embedding.classifier import EmbeddingClassifier
from fewwords.engines.embedding.search.graph import SearchGraph
from fewwords.engines.embedding.text import espeak


@pytest.fixture(scope="module")
def model():
    """The digits 0 and 1 have takes, and 4 is typed."""
    takes = [t for t in fewwords.load_takes(DEMO / "train.csv") if t.text in DIGITS[:2]]
    return fewwords.train([*takes, *fewwords.make_word_list([DIGITS[4]])], language="ml")


def any_of(*numbers):
    return Grammar(f"public <s> = ({' | '.join(DIGITS[n] for n in numbers)})+ {{slot:said}};")


def test_new_words_are_heard_among_the_models_own_which_does_not_change(model):
    grammar, samples = any_of(0, 1, 2, 4, 5, 7), say(0.3, 7, 0, 5, 4, 0.3)
    result = model.recognize(samples, RATE, grammar=grammar)
    assert result.slots == {"said": text(7, 0, 5, 4)}
    assert play(model.stream(RATE, grammar=grammar), samples)[0][0].words == result.words
    assert len(model.entries) == 3
    assert DIGITS[7] not in model.recognize(samples, RATE, reject=False).text
    assert pickle.loads(pickle.dumps(model)).recognize(samples, RATE, grammar=grammar) == result


def test_a_new_word_is_as_good_as_one_that_the_model_was_grown_with(model):
    grown = fewwords.train([model, *fewwords.make_word_list([DIGITS[2]])])
    options = {"grammar": any_of(0, 1, 2), "reject": False}
    new, trained = (each.recognize(say(0.3, 2, 0.3), RATE, **options) for each in (model, grown))
    assert (new.text, new.confidence) == (text(2), pytest.approx(trained.confidence, abs=0.05))


def test_threads_can_each_bring_a_grammar(model):
    def hear(number):
        grammar = any_of(0, number)
        return model.recognize(say(0.3, number, 0.3), RATE, grammar=grammar, reject=False).text

    numbers = [2, 5, 7, 8] * 2
    with ThreadPoolExecutor(4) as pool:
        assert " ".join(pool.map(hear, numbers)) == text(*numbers)


@pytest.mark.parametrize("numbers", [(0, 1), (0, 7)], ids=["own words", "a new word"])
def test_all_that_was_made_for_a_grammar_goes_with_it(model, numbers):
    def compiled():
        return sum(type(each) in (SearchGraph, EmbeddingClassifier) for each in gc.get_objects())

    model.recognize(say(0), RATE)
    gc.collect()
    before, grammar = compiled(), any_of(*numbers)
    model.recognize(say(0), RATE, grammar=grammar)
    assert compiled() > before
    alive = weakref.ref(grammar)
    del grammar
    assert (alive(), compiled()) == (None, before)


def test_only_a_new_word_needs_espeak(model, monkeypatch):
    def fail(*_):
        raise fewwords.FewwordsError("eSpeak NG does not run.")

    monkeypatch.setattr(espeak, "transcribe", fail)
    assert model.recognize(say(4), RATE, grammar=any_of(0, 4), reject=False).text == text(4)
    with pytest.raises(GrammarError, match=r'line 1: "കടുവാക്കുട്ടി" is no entry\. eSpeak NG does'):
        model.stream(RATE, grammar=Grammar("public <s> = കടുവാക്കുട്ടി;"))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (f"{DIGITS[1]} |\n പൂജ്യo", f'line 2: .* The nearest is "{DIGITS[0]}", which has takes'),
        (f"{DIGITS[1]} | seven", '"seven" is no entry.*Latin letter'),
        ('"[unk]"', "stands for refused speech"),
        (" | ".join(map(str, range(20_001))), "20,001 new words, and the limit is 20,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_word_that_cannot_be_new_is_named(model, rule, message):
    with pytest.raises(GrammarError, match=message):
        model.stream(RATE, grammar=Grammar(f"public <s> = {rule};"))


@pytest.mark.parametrize(
    ("rule", "meant"),
    [
        ("two | fiev | cancel", "five"),
        ("tow", "two"),
        ("Two | Five | Seven", "two"),
        ("lights (onn | off)", "lights on"),
        ("two | five | fine", None),
        ("two (Sven | Priya)", None),
        ("two | cancel", None),
    ],
)
def test_a_misspelt_recorded_entry_is_no_new_word(rule, meant):
    grammar = Grammar(f"public <s> = {rule};")
    entries = ["two", "five", "seven", "lights on", "lights off"]
    assert grammar.new_words(entries, recorded=[])
    if meant:
        with pytest.raises(GrammarError, match=f'The nearest is "{meant}"'):
            grammar.new_words(entries, entries)
    else:
        assert grammar.new_words(entries, entries)
