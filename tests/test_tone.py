"""Entries that differ only in tone. The speech is a synthetic digit, given a new pitch."""

import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sounds import DIGITS, RATE, digit, pause, play

import fewwords
from fewwords import Audio, Grammar, ModelError, Segment, Take
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.classifier import EmbeddingClassifier
from fewwords.engines.embedding.text.phonemizer import Phonemizer
from fewwords.engines.embedding.tone import pitch

SEMITONES = {"level": (0, 0), "rise": (-3, -2, 4), "dip": (0, -5, 0), "fall": (4, -4)}
LETTERS = {"level": "˥˥", "rise": "˧˥", "dip": "˧˩˧", "fall": "˥˩"}
HERTZ = {"m1": 110, "m3": 130, "m7": 200}


@cache
def toned(tone, voice="m7", number=4):
    """Harmonics at the tone's pitch, which follow the digit's spectral envelope."""
    samples, size, hop = digit(number, voice), 512, 16
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, size // 2), size)[::hop]
    cepstra = np.fft.irfft(np.log(np.abs(np.fft.rfft(windows * np.hanning(size))) + 1e-4))
    cepstra[:, 40:-39] = 0
    envelopes, times = np.exp(np.fft.rfft(cepstra).real), np.arange(len(samples))
    knots = np.linspace(0, len(samples), len(SEMITONES[tone]))
    hertz = HERTZ[voice] * 2 ** (np.interp(times, knots, SEMITONES[tone]) / 12)
    phase = 2 * np.pi * hertz.cumsum() / RATE
    voiced = sum(
        envelopes[times // hop, (n * hertz * size / RATE).astype(int)] * np.sin(n * phase)
        for n in range(1, int(7_000 / hertz.max()))
    )
    return np.concatenate([pause(0.2), 0.3 * voiced / voiced.max(), pause(0.2)], dtype=np.float32)


def takes(tones, voices=("m1",), number=4):
    return [Take((t,), Segment(Audio(toned(t, v, number), RATE))) for t in tones for v in voices]


def typed(*tones):
    return [fewwords.TypedEntry(tone, f"/naːlə{LETTERS[tone]}/", "list") for tone in tones]


def answers(model, tones=SEMITONES):
    return [model.recognize(toned(t), RATE, words=1, reject=False).text for t in tones]


@pytest.fixture(scope="module")
def model():
    return fewwords.train(takes(SEMITONES, ("m1", "m3")))


@pytest.mark.parametrize("rate", [8_000, 44_100])
@pytest.mark.parametrize("voice", ["m1", "m7"])
def test_pitch_is_tracked_at_any_rate(rate, voice):
    frames = bundle.encoder().encode(
        Audio(toned("fall", voice), RATE).at_rate(rate), pitch.PitchStream
    )
    semitones, _ = pitch.track(frames[12:-13, : len(pitch.SEMITONES)])
    expected = np.linspace(4, -4, len(frames) - 20)[2:-3]
    expected += 12 * np.log2(HERTZ[voice] / pitch.LOWEST_HERTZ)
    assert semitones == pytest.approx(expected, abs=1)


def test_one_take_of_each_tone_teaches_it_for_another_voice():
    assert answers(fewwords.train(takes(SEMITONES))) == list(SEMITONES)


def test_a_string_of_tones_is_the_same_in_any_chunks(model):
    said = ["fall", "rise", "level", "dip"]
    samples = np.concatenate([toned(tone)[1_600:-1_600] for tone in said])
    whole = model.recognize(samples, RATE)
    assert whole.text.split() == said
    for size in (101, 3_000):
        stream, chunks = model.stream(RATE), np.split(samples, range(size, len(samples), size))
        results = [result for chunk in chunks for result in stream.feed(chunk)]
        assert stream.partial.text.startswith("fall rise level")
        assert [result.words for result in results + stream.finish()] == [whole.words]


def test_a_grammar_does_not_force_a_wrong_tone(model):
    grammar = Grammar("public <s> = rise;")
    assert model.recognize(toned("rise"), RATE, grammar=grammar).text == "rise"
    assert model.recognize(toned("fall"), RATE, grammar=grammar).text == ""


def test_a_tone_between_two_entries_gets_little_confidence():
    model = fewwords.train(takes(["rise", "fall"], ("m1", "m3")))
    assert model.recognize(toned("fall"), RATE).confidence > 0.9
    assert model.recognize(toned("level"), RATE).confidence < 0.75


def test_a_wake_word_needs_its_tone(model):
    heard = [play(model.stream(RATE, wake="fall"), toned(tone)) for tone in SEMITONES]
    assert list(map(len, heard)) == [0, 0, 0, 1]


def test_classifying_hears_tone(model):
    shares = model.classifier.classify([take.segment for take in takes(SEMITONES, ("m7",))])
    assert [model.entries[best] for best in shares.argmax(axis=1)] == list(SEMITONES)


def test_a_stored_model_keeps_its_tones_and_grows_new_ones(tmp_path):
    fewwords.train(takes(["rise"])).save(tmp_path / "one.fw")
    fewwords.train([tmp_path / "one.fw", *takes(["level", "dip", "fall"])]).save(tmp_path / "4.fw")
    assert answers(fewwords.load(tmp_path / "4.fw")) == list(SEMITONES)


def test_tones_that_name_no_entry_are_refused(model):
    stored = model.classifier.store()
    tensors = stored.tensors | {"tone_rivals": np.array([[0, 4]], np.int32)}
    with pytest.raises(ModelError, match="tones do not fit"):
        EmbeddingClassifier.restore(replace(stored, tensors=tensors))


def test_pitch_is_ignored_where_it_may_be_chance(demo_model):
    unlike = [*takes(["level"], number=0), *takes(["rise"], number=1), *takes(["fall"], number=7)]
    by_turns = [
        replace(take, entries=(entry,))
        for entry, tones in {"a": ("rise", "rise", "fall"), "b": ("fall", "fall", "rise")}.items()
        for take in takes(tones)
    ]
    for data in (takes(["rise", "fall"]), unlike, by_turns):
        assert fewwords.train(data).classifier.models.tones is None
    assert demo_model.classifier.models.tones is None
    assert demo_model.recognize(toned("rise"), RATE).text == DIGITS[4]


def test_tone_letters_tell_typed_entries_apart_with_no_warning():
    with warnings.catch_warnings(action="error"):
        assert answers(fewwords.train(typed(*SEMITONES))) == list(SEMITONES)


def test_a_grammars_new_word_becomes_a_rival_in_tone():
    model = fewwords.train(fewwords.make_word_list(["na1"]), language="cmn")
    options = {"grammar": Grammar("public <s> = na1 | na2 | na4;"), "reject": False}
    heard = [model.recognize(toned(t), RATE, **options).text for t in ("level", "rise", "fall")]
    assert heard == ["na1", "na2", "na4"]


@pytest.mark.parametrize(
    ("language", "spelling", "tones"),
    [
        ("cmn", "骂", "51"),
        ("cmn", "mǎ", "313"),
        ("cmn", "北京", "21 55"),
        ("cmn", "ni3 hao3", "35 313"),
        ("en", "25", ""),
        (None, "/pei˥˩.tɕiŋ˨˩˦/", "51 214"),
    ],
)
def test_tones_are_read_from_a_spelling(language, spelling, tones):
    assert Phonemizer(language).tones(spelling) == tones.split()


def test_english_words_that_one_speaker_always_intones_differently_get_no_tone(corpora):
    paths = (corpora / f"fsdd/recordings/{digit}_theo_{n}.wav" for digit in "14" for n in range(3))
    takes = [
        fewwords.Take(path.name[0], fewwords.Segment(fewwords.audio.read(path))) for path in paths
    ]
    assert fewwords.train(takes).classifier.models.tones is None


def test_only_the_first_takes_of_each_entry_have_their_pitch_tracked(monkeypatch):
    monkeypatch.setattr("fewwords.engines.embedding.training.examples.PITCHED_TAKES", 2)
    model = fewwords.train(takes(SEMITONES, HERTZ))
    recorded = model.classifier.statistics.recorded.values()
    assert {(each.takes, each.contours.count) for each in recorded} == {(3, 2)}
    assert answers(model) == list(SEMITONES)
