"""The engine's use of text: variants, and spellings beside takes. The speech is synthetic."""

import pickle
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sounds import DIGITS, RATE, say, text

import fewwords
from fewwords import Audio, FewwordsWarning, Grammar, Segment, Take, TypedEntry, engines
from fewwords.engines.embedding.training import spelling
from fewwords.errors import ModelError
from fewwords.grammar.sampling import MAX_ENTRIES, sample_sentences

pytestmark = pytest.mark.filterwarnings("error::fewwords.FewwordsWarning")


def typed(*words):
    return [TypedEntry(word, word) for word in words]


def take(label, *parts, voice="f4", name="A take"):
    return Take((label,), Segment(Audio(say(0.2, *parts, 0.2, voice=voice), RATE)), voice, name)


def takes(*numbers, voice="f4"):
    return [take(DIGITS[number], number, voice=voice) for number in numbers]


def heard(model, *numbers):
    return " ".join(model.recognize(say(0.2, n, 0.2), RATE, reject=False).text for n in numbers)


def first_chain(model, entry):
    models = model.classifier.models
    return models.chain(models.first_models[model.entries.index(entry)])


@cache
def typed_digits():
    return fewwords.train(typed(*DIGITS), language="ml")


def test_typed_entries_are_recognised_alone_and_in_a_row():
    assert heard(typed_digits(), *range(10)) == text(*range(10))
    assert typed_digits().recognize(say(2, 7, 1, 8), RATE, reject=False).text == text(2, 7, 1, 8)


def test_each_spelling_of_an_entry_is_recognised_as_that_entry():
    variants = [TypedEntry("either", DIGITS[number]) for number in (2, 5, 5)]
    model = fewwords.train([*variants, *typed(DIGITS[1], DIGITS[4])], language="ml")
    assert len(model.pronunciations["either"]) == 2
    assert heard(model, 2, 5, 4) == f"either either {DIGITS[4]}"


@pytest.mark.parametrize("options", [{}, {"words": 1}])
def test_a_variant_is_no_rival_of_its_own_entry(options):
    def confidence(*spellings):
        data = [*(TypedEntry("four", each) for each in spellings), *typed(DIGITS[0])]
        model = fewwords.train(data, language="ml")
        return model.recognize(say(0.2, 4, 0.2), RATE, reject=False, **options).confidence

    (phones,) = typed_digits().pronunciations[DIGITS[4]]
    twin = f"/{phones.replace('ˈ', 'ˌ')}/"
    assert confidence(DIGITS[4], twin) > confidence(DIGITS[4]) - 0.03


def test_a_grammar_changes_the_variant_in_context_but_not_the_one_said_alone():
    words = typed("a", "coffee", "want")
    plain = fewwords.train(words, language="en").classifier.models
    model = fewwords.train([*words, Grammar("public <s> = want a coffee;")], language="en")
    np.testing.assert_allclose(model.classifier.models.chain(0), plain.chain(0), rtol=0.1)
    assert not np.allclose(model.classifier.models.chain(1)[0], plain.chain(1)[0], atol=0.02)


def test_sampled_sentences_are_the_grammars_and_cover_it():
    entries = ("a", "b", "c", "d")
    network = Grammar("public <s> = (a | b) c [d];").network(entries)
    sentences = {"".join(entries[e] for e in each) for each in sample_sentences(network, 100, 0)}
    assert sentences == {"ac", "bc", "acd", "bcd"}
    long = Grammar(f"public <s> = {'a ' * 50};").network(entries)
    assert sample_sentences(long, 1, 0) == [[0] * MAX_ENTRIES]


def test_a_large_vocabulary_has_one_word_model_for_each_entry(monkeypatch):
    monkeypatch.setattr(spelling, "MANY_ENTRIES", 5)
    model = fewwords.train(typed(*DIGITS), language="ml")
    assert (
        len(model.classifier.models.lengths) == 10 < len(typed_digits().classifier.models.lengths)
    )
    assert heard(model, *range(10)) == text(*range(10))


def test_typed_and_recorded_entries_keep_their_own_matches():
    ipa = [TypedEntry(word, f"/{typed_digits().pronunciations[word][0]}/") for word in DIGITS[::2]]
    model = fewwords.train([*ipa, *takes(1, 3, 5, 7, 9)])
    assert model.pronunciations.keys() == set(DIGITS[::2])
    assert heard(model, *range(10)) == text(*range(10))


def test_takes_outweigh_text_as_speakers_add_up():
    def distance_from_takes_alone(*voices):
        data = [each for voice in voices for each in takes(2, 4, voice=voice)]
        alone, both = (fewwords.train(data, language=language) for language in (None, "ml"))
        return np.abs(first_chain(alone, DIGITS[4]) - first_chain(both, DIGITS[4])).mean()

    assert distance_from_takes_alone("m1") > 4 * distance_from_takes_alone("m1", "f2", "m3", "f4")


def test_a_spelling_finds_its_word_beside_other_speech():
    data = [*takes(1, 2, 3), take(DIGITS[4], 0, 4, 9, voice="m1", name="noisy.wav")]
    with pytest.warns(FewwordsWarning, match="noisy.wav has other sound"):
        model = fewwords.train(data, language="ml")
    clean = fewwords.train(takes(1, 2, 3, 4), language="ml")
    assert len(first_chain(model, DIGITS[4])) <= len(first_chain(clean, DIGITS[4])) + 3
    assert heard(model, 4) == text(4)


def test_a_label_that_spells_only_part_of_its_takes_is_not_believed():
    phrases = [take(DIGITS[4], 0, 4, 9, voice=voice) for voice in ("m1", "f2")]
    with pytest.warns(FewwordsWarning, match="do not sound like the spelling"):
        model = fewwords.train([*takes(1, 2, 3), *phrases], language="ml")
    assert model.recognize(say(0, 4, 9), RATE, reject=False).text == text(4)


def test_a_bad_take_is_named_and_left_out():
    good = [*takes(2, 4), *takes(2, 4, voice="f2")]
    with pytest.warns(FewwordsWarning, match="oops.wav does not sound like") as caught:
        model = fewwords.train([*good, take(DIGITS[4], 0, name="oops.wav")], language="ml")
    assert len(caught) == 1
    clean = fewwords.train(good, language="ml")
    np.testing.assert_array_equal(first_chain(model, DIGITS[4]), first_chain(clean, DIGITS[4]))


def test_takes_are_trusted_over_a_wrong_spelling():
    with pytest.warns(FewwordsWarning, match=f'spelling of "{DIGITS[4]}" /[^/]*/, so the takes'):
        model = fewwords.train(
            [*takes(0, 1, 2, 4), TypedEntry(DIGITS[4], DIGITS[0])], language="ml"
        )
    assert DIGITS[4] not in model.pronunciations
    assert heard(model, 4, 0) == text(4, 0)


def test_a_label_that_cannot_be_read_is_only_noted():
    with pytest.warns(FewwordsWarning, match='takes alone are used for "yes"'):
        model = fewwords.train([*takes(1, 2), take("yes", 4)], language="ml")
    assert heard(model, 4, 2) == f"yes {DIGITS[2]}"


def test_spellings_help_to_split_a_transcript():
    said = [(2, 7, 1), (1, 2, 7)]
    data = [Take(tuple(text(*s).split()), Segment(Audio(say(*s, voice="m1"), RATE))) for s in said]
    model = fewwords.train(data, language="ml")
    assert len(model.pronunciations) == 3
    assert heard(model, 1, 2, 7) == text(1, 2, 7)


def test_entries_that_sound_alike_are_named():
    with pytest.warns(FewwordsWarning) as caught:
        fewwords.train(typed("two", "too", "cap", "cat", "lights on", "lights off"), language="en")
    same, near = (str(each.message) for each in caught)
    assert 'the same: "too" and "two" /tˈuː/.' in same
    assert 'nearly the same: "cap" /kˈæp/ and "cat" /kˈæt/.' in near


@pytest.mark.parametrize("language", ["en", "ml", "gu", "fr", "hi"])
def test_digits_do_not_sound_alike(language):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fewwords.train(typed(*"0123456789"), language=language)
    assert not caught


def test_a_model_with_a_language_carries_its_text_model(demo_model, tmp_path):
    fewwords.train(takes(1, 2), language="ml").save(tmp_path / "m.fw")
    model = pickle.loads(pickle.dumps(fewwords.load(tmp_path / "m.fw")))
    assert (
        model.classifier.lexicon.text_model.data
        == typed_digits().classifier.lexicon.text_model.data
    )
    assert (model.language, heard(model, 2)) == ("ml", text(2))
    assert "text_model" not in demo_model.classifier.store().tensors


@cache
def stored():
    return fewwords.train([*takes(1, 2), *typed(DIGITS[3])], language="ml").classifier.store()


@pytest.mark.parametrize(
    "name", ["variants", "model_takes", "takes", "speakers", "sums", "text_model"]
)
def test_a_tensor_that_does_not_fit_is_refused(name):
    tensors = stored().tensors | {name: stored().tensors[name][:2]}
    with pytest.raises(ModelError):
        engines.restore(replace(stored(), tensors=tensors))


@pytest.mark.parametrize(
    ("group", "key", "value"),
    [
        ("lexicon", "language", 7),
        ("lexicon", "spellings", {"stranger": ["a"]}),
        ("lexicon", "pronunciations", dict.fromkeys(DIGITS[1:4], "text")),
        ("statistics", "frames", -1),
        ("statistics", "counter_vectors", 10**6),
    ],
)
def test_a_setting_that_does_not_fit_is_refused(group, key, value):
    settings = stored().settings | {group: stored().settings[group] | {key: value}}
    with pytest.raises(ModelError):
        engines.restore(replace(stored(), settings=settings))


def test_words_that_sound_the_same_are_named_only_if_a_grammar_lets_them_compete():
    assert fewwords.train(Grammar("public <s> = go to two;"), language="en").entries
    with pytest.warns(FewwordsWarning, match='"to" .*and "two"'):
        fewwords.train(Grammar("public <s> = go (to | two);"), language="en")
