"""Single steps of training. The steps back each other up, so a result can hide the loss of one."""

from dataclasses import replace

import numpy as np
import pytest
from sounds import DIGITS, RATE, digit, pause, take

import fewwords
from fewwords import Audio
from fewwords.engines.embedding.acoustic.observations import Observations, to_vectors
from fewwords.engines.embedding.training import augment, locating
from fewwords.engines.embedding.training.examples import Example
from fewwords.engines.embedding.training.fitting import fit, rarity_costs
from fewwords.engines.embedding.tuning import Tuning
from fewwords.progress import quiet

SOUNDS = "abcdefghijklmnopqrstuvwxyz "
"""Each letter stands for a sound that is unlike all the others, and the space for silence."""


def example(sounds):
    """A take in which each sound lasts two frames, and so one state. Capitals are 30 dB down."""
    frames = np.repeat(list(sounds), 2)
    vectors = np.eye(len(SOUNDS), dtype=np.float32)[[SOUNDS.index(f.lower()) for f in frames]]
    is_faint, is_speech = np.char.isupper(frames), frames != " "
    levels = np.where(is_speech, -30.0 * is_faint, -90)
    observed = Observations(vectors, 0.6 * is_speech, np.where(is_speech, 5, -5), levels)
    return Example("A take", (0,), False, observed, 1.0 * (levels < 0), vectors[None])


def spelt(vectors):
    return "".join(SOUNDS[index] for index in vectors.argmax(axis=1))


def learnt(*takes):
    (statistics,) = fit(list(map(example, takes)), np.eye(len(SOUNDS)), Tuning(), quiet)
    return spelt(statistics.sums)


@pytest.mark.parametrize(
    "sounds",
    ["   abcdefgh   ", "z        abcdefgh", "STUVWXYZSTUVWXYZabcdefghSTUVWXYZSTUVWXYZ"],
    ids=["silence", "a knock", "faint talk"],
)
def test_the_first_alignment_leaves_out_other_sound(sounds):
    whole = example(sounds)
    (found,) = locating.flat_start(whole)
    assert spelt(whole.observed.vectors[found.frames[::2]]) == "abcdefgh"


def test_ends_that_the_takes_do_not_share_are_trimmed():
    assert learnt("ijabcdefghk", "lmabcdefghn", "opabcdefghq") == "abcdefgh"


def test_the_short_takes_decide_what_an_entry_is():
    assert learnt("abcdef", "abcdef", "ijklmnabcdef", "opqrstabcdef", "abcdefuvwxyz") == "abcdef"


def test_only_a_rare_entry_pays_for_its_rarity():
    common, rare, typed = rarity_costs(np.array([100, 1, 0]))
    assert common == typed == 0 < rare < 1


def faster(samples):
    return Audio(samples, round(1.1 * RATE))


def slower(samples):
    return Audio(samples, round(0.9 * RATE))


def on_a_noisy_call(samples):
    hiss = np.random.default_rng(0).normal(0, 0.7 * samples.std(), len(samples))
    return Audio(samples + hiss.astype(np.float32), RATE).at_rate(8_000)


@pytest.mark.parametrize(
    ("change", "setting", "without"),
    [(faster, "SPEEDS", (0.9,)), (slower, "SPEEDS", (1.1,)), (on_a_noisy_call, "NOISY_WEIGHT", 0)],
)
def test_each_copy_of_a_take_prepares_the_model_for_its_like(monkeypatch, change, setting, without):
    def mean_fit():
        """Of each state, with its best frame in the changed takes."""
        classifier = fewwords.train([take(DIGITS[n], digit(n)) for n in range(10)]).classifier
        frames = np.concatenate([classifier.encoder.encode(change(digit(n))) for n in range(10)])
        models = classifier.models
        fits = to_vectors(frames, models.tuning) @ models.discriminants.T / models.peaks
        return fits.max(axis=0).mean()

    augmented = mean_fit()
    monkeypatch.setattr(augment, setting, without)
    assert augmented > mean_fit() + 0.01


def test_a_take_with_no_speech_is_not_counted():
    voices = ("m1", "f2")
    takes = [replace(take(str(n), digit(n, v)), speaker=v) for n in (1, 4) for v in voices]
    hiss = np.random.default_rng(0).normal(0, 0.01, RATE).astype(np.float32)
    takes.insert(1, replace(take("1", hiss, "hiss.wav"), speaker="nobody"))
    with pytest.warns(fewwords.FewwordsWarning, match="hiss.wav has no speech"):
        training, evaluation = fewwords.train(takes).training, fewwords.evaluate(takes, jobs=1)
    assert (training["takes"], training["speakers"]) == ({"1": 2, "4": 2}, 2)
    assert (evaluation.to_dict()["takes"], evaluation.accuracy) == (4, 1)
    assert "hiss.wav has no speech" in evaluation.warnings[0]


@pytest.mark.parametrize(
    ("sound", "fault"), [("whistle", "no clear speech"), ("claps", "no speech")]
)
def test_an_entry_that_at_most_just_passes_for_speech_is_refused(sound, fault):
    rng, time = np.random.default_rng(0), np.arange(RATE // 2) / RATE

    def make():
        if sound == "whistle":
            wave = np.sin(2 * np.pi * rng.uniform(420, 500) * time) * np.hanning(len(time)) ** 0.3
        else:
            wave = rng.normal(size=len(time)) * np.exp(-(time % 0.25) / 0.04)
        samples = np.concatenate([pause(0.4), 0.3 * wave, pause(0.4)])
        return (samples + rng.normal(0, 0.001, len(samples))).astype(np.float32)

    with pytest.raises(fewwords.CorpusError, match=rf'{fault}.* leaves "x" with no usable'):
        fewwords.train([take("1", digit(1)), *(take("x", make()) for _ in range(8))])
