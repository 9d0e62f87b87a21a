"""The fuzzy engine's parts, on worked examples and synthetic tones."""

import re
from dataclasses import replace

import numpy as np
import pytest

import fewwords
from fewwords.audio import Audio
from fewwords.corpus.takes import Segment, Take
from fewwords.engines.fuzzy import (
    ArtificialLife,
    FuzzyEngine,
    MaxMin,
    MelBands,
    mean_truths,
    mutate,
)
from fewwords.engines.fuzzy.classifier import restore
from fewwords.engines.fuzzy.examples import Examples
from fewwords.engines.fuzzy.genetic import GeneticAlgorithm
from fewwords.engines.fuzzy.genome import Genome
from fewwords.engines.fuzzy.noise import NoiseSuppressor
from fewwords.engines.fuzzy.quantisation import MISSING, QuantisedFeatures
from fewwords.engines.fuzzy.training_loop import TrainingTask
from fewwords.engines.fuzzy.variation import Variation
from fewwords.engines.fuzzy.word import WordFinder
from fewwords.errors import CorpusError, FewwordsError, ModelError, OptionError

PITCHES = {"high": 3000, "low": 300, "middle": 1200}
STILL = Variation(warp=0, gain=0, tilt=0, timing=0)


def tone(hertz, seconds=0.15, rate=16000, silence=0.1, seed=0):
    samples = np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)
    samples = np.pad(samples, round(silence * rate))
    noise = np.random.default_rng(seed).normal(0, 1e-3, len(samples))
    return Audio((0.5 * samples + noise).astype(np.float32), rate)


TAKES = [
    Take((entry,), Segment(tone(hertz * factor, seed=seed)))
    for entry, hertz in PITCHES.items()
    for seed, factor in enumerate((0.95, 1.05))
]


def train(takes=TAKES, **options):
    return fewwords.train(takes, engine="fuzzy", **{"budget": 8000} | options)


def recognised(model):
    return [model.recognize(tone(hertz, seed=9)).text for hertz in PITCHES.values()]


@pytest.fixture(scope="module")
def model():
    return train()


def test_a_band_is_the_mean_of_its_loudest_tenth():
    samples = np.random.default_rng(0).normal(size=1600).astype(np.float32)
    levels = MelBands()(Audio(samples, 16000))
    assert levels.shape == (10, 25)
    frame = samples[800 - 160 : 800 + 160]
    amplitudes = np.abs(np.fft.rfft((frame - frame.mean()) * np.hanning(320), 512))
    mels = np.linspace(*(2595 * np.log10(1 + np.array([60, 8000]) / 700)), 26)
    low, high = np.round(700 * (10 ** (mels[-2:] / 2595) - 1) / 31.25).astype(int)
    assert high - low == 26
    loudest = np.sort(amplitudes[low:high])[-3:]
    assert levels[5, -1] == pytest.approx(20 * np.log10(loudest.mean()), abs=1e-3)


def test_bands_above_the_recording_are_missing():
    levels = MelBands()(tone(1200, rate=8000))
    assert np.isnan(levels).all(axis=0).tolist() == [False] * 18 + [True] * 7
    assert np.nanargmax(levels[17]) == MelBands()(tone(1200, rate=44100))[17].argmax()


def test_word_is_found_past_a_click_and_a_hum():
    samples = tone(1200, seconds=0.3, silence=1).samples
    samples += 0.2 * np.sin(2 * np.pi * 100 * np.arange(len(samples)) / 16000)
    samples[3200] = 1
    assert WordFinder()(MelBands()(Audio(samples, 16000))) == pytest.approx((1, 1.3), abs=0.021)


def test_a_trimmed_word_keeps_its_weak_sounds():
    levels = np.repeat(np.float32([-15] * 10 + [0] * 20)[:, None], 25, axis=1)
    assert WordFinder()(levels) == (0, 0.3)
    assert WordFinder(silence_seconds=0)(levels) == (0.1, 0.3)


def test_match_equals_its_formula():
    rng = np.random.default_rng(0)
    genome = mutate(Genome.random(1, 4, 7, rng), 1, 0.3, rng)
    levels = rng.integers(256, size=(60, 4), dtype=np.uint8)
    levels[0] = [0, 254, MISSING, MISSING]
    bounds = np.array([[[0, 1], [1, 50], [49, 60]]])
    quantised = QuantisedFeatures(levels, bounds, np.array([100], np.uint8))
    truths = [genome.level_terms[levels[first:end]] for first, end in bounds[0]]
    fits = [
        np.minimum(truth[..., None], allowed).max(axis=2).mean(axis=0).sum(axis=0)
        for truth, allowed in zip(truths, genome.levels, strict=True)
    ]
    length = np.minimum(genome.length_terms[100, :, None], genome.lengths).max(axis=0)
    assert MaxMin()(genome, quantised)[0] == pytest.approx((sum(fits) + 6 * length) / 18, abs=1e-5)
    expected = np.array([truth.mean(axis=0) for truth in truths])
    assert mean_truths(genome, quantised)[0] == pytest.approx(expected, abs=1e-5)


def test_no_variation_changes_nothing(model):
    quantised, genome = Examples.of(TAKES).quantised, model.classifier.genome
    varied = STILL(quantised, np.random.default_rng(0))
    assert np.array_equal(MaxMin()(genome, varied), MaxMin()(genome, quantised))


def test_a_trainer_draws_a_new_variation_of_a_segment_each_time():
    task = TrainingTask(Examples.of(TAKES[:1]), MaxMin(), 100, Variation())
    rng = np.random.default_rng(0)
    assert len({task.draw(1, rng)[0].levels.tobytes() for _ in range(3)}) == 3


def test_half_of_a_microphones_tilt_is_removed():
    def tilted(audio):
        return MelBands()(audio) + np.linspace(0, -10, 25, dtype=np.float32)

    burst = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)
    hiss = Audio(np.pad(burst, (0, 8000)), 16000)  # with no pause, it would count as noise
    quantiser, segments = Examples.of(TAKES).quantiser, [Segment(hiss, (0.1, 0.4))]
    before, after = (quantiser(segments, each).levels.mean(axis=0) for each in (MelBands(), tilted))
    change_db = (after - before) * quantiser.range_db / 254
    assert change_db[-1] - change_db[0] == pytest.approx(-5, abs=0.5)


def test_each_bands_noise_becomes_silence_and_loud_sounds_stay():
    noise, sound = [-30, -50, -200, np.nan], [0, -10, -20, np.nan]
    levels = NoiseSuppressor()(np.float32([noise] * 5 + [sound] * 5))
    assert levels[0] == pytest.approx([-65, -65, -65, np.nan], nan_ok=True)
    assert levels[-1] == pytest.approx(sound, abs=0.5, nan_ok=True)


@pytest.mark.parametrize("floor", [-200, -70, -40, -5])
def test_noise_suppression_keeps_the_order_of_levels(floor):
    levels = NoiseSuppressor()(np.linspace(floor, 0, 500, dtype=np.float32)[:, None])[:, 0]
    assert np.diff(levels).min() >= 0
    assert levels[-1] > -3


def test_the_genetic_algorithm_keeps_the_fittest(model):
    rng = np.random.default_rng(0)
    founders = [*(Genome.random(3, 25, 3, rng) for _ in range(3)), model.classifier.genome]
    task = TrainingTask(Examples.of(TAKES), MaxMin(), 1000, STILL)
    survivors = next(GeneticAlgorithm(parents=2).evolve(founders, task, rng))
    assert survivors[0] is model.classifier.genome


def test_children_inherit_what_their_parents_learnt():
    def distance_from_founders(inherit):
        """That of the last agent to be scored for the first time, before it has learnt."""
        rng, newborn = np.random.default_rng(0), {}

        def spy(genome, quantised):
            newborn.setdefault(genome, genome.levels.copy())
            return MaxMin()(genome, quantised)

        founder = Genome.random(3, 25, 3, rng)
        task = TrainingTask(Examples.of(TAKES), spy, 10**6, STILL)
        days = ArtificialLife(inherit=inherit, mutation_share=0).evolve([founder] * 2, task, rng)
        while len(newborn) <= 2:
            next(days)
        return np.abs([*newborn.values()][-1] - founder.levels).max()

    assert distance_from_founders(inherit=False) < 1e-6 < distance_from_founders(inherit=True)


def test_rules_name_the_band_of_each_tone(model):
    assert recognised(model) == list(PITCHES)
    for entry, hertz in PITCHES.items():
        band = MelBands()(tone(hertz))[17].argmax() + 1
        (rule,) = [line for line in model.describe() if line.startswith(f"{entry}:")]
        runs = re.findall(r"bands (\d+)–(\d+) (?:moderate|loud|very loud)", rule)
        assert any(int(low) <= band <= int(high) for low, high in runs), rule


@pytest.mark.parametrize(("gain", "offset"), [(0.03, 0), (100, 0), (1, 0.3)])
def test_gain_and_offset_do_not_matter(model, gain, offset):
    between = tone(650)
    changed = Audio(between.samples * gain + offset, between.rate)
    before, after = model.classifier.classify([Segment(between), Segment(changed)])
    assert after == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("samples", [np.zeros(800), np.ones(1), np.arange(3)])
def test_posteriors_are_finite_for_next_to_nothing(model, samples):
    audio = Audio(samples.astype(np.float32), 8000)
    posteriors = model.classifier.classify([Segment(audio), Segment(audio, (0, 1e-4))])
    assert posteriors.sum(axis=1) == pytest.approx([1, 1])


def test_wide_band_model_hears_a_call(model):
    calls = [tone(hertz).at_rate(8000) for hertz in PITCHES.values()]
    assert [model.recognize(call).text for call in calls] == list(PITCHES)


def test_a_single_take_trains():
    assert train(TAKES[:1], budget=2000).recognize(tone(3000)).text == "high"


@pytest.mark.parametrize("trainer", ["alife", "ga"])
def test_budget_counts_every_segment_scored(trainer):
    sizes, reports = [], []

    def counting(genome, quantised):
        sizes.append(len(quantised))
        return MaxMin()(genome, quantised)

    trained = train(trainer=trainer, matcher=counting, progress=lambda *r: reports.append(r))
    classifier = trained.classifier
    curve_segments = len(classifier.learning_curve) * len(TAKES)
    assert 8000 - 48 < classifier.segments_scored == sum(sizes) - curve_segments <= 8000
    assert classifier.learning_curve[-1]["segments_scored"] == classifier.segments_scored
    assert reports[-1] == ("Training", 8000, 8000)


@pytest.mark.parametrize(
    ("options", "stops"),
    [
        ({}, True),
        ({"learning": False}, False),
        ({"trainer": ArtificialLife(least_gain=None)}, False),
    ],
)
def test_life_ends_when_learning_has_stopped(options, stops):
    trained = train(budget=48_000, **options)
    assert (trained.classifier.segments_scored < 48_000) == stops
    assert not stops or recognised(trained) == list(PITCHES)


def test_both_trainers_start_from_the_same_genomes():
    def first_scored(trainer):
        seen = []

        def spy(genome, quantised):
            seen.append(genome.levels.copy())
            return MaxMin()(genome, quantised)

        train(trainer=trainer, matcher=spy, budget=1000)
        return seen[:16]

    assert np.array_equal(first_scored("alife"), first_scored("ga"))


def test_agents_are_born_and_die_and_food_limits_them():
    examples, rng = Examples.of(TAKES), np.random.default_rng(0)
    founders = [Genome.random(3, 25, 3, rng) for _ in range(4)]
    task = TrainingTask(examples, MaxMin(), 10**6, STILL)
    days = ArtificialLife(food=400).evolve(founders, task, rng)
    populations = [set(next(days)) for _ in range(80)]
    assert not populations[0] & populations[-1]
    assert 4 < np.mean([len(agents) for agents in populations]) <= 400 / 32


def test_an_unrewarded_agent_learns_nothing_of_the_answer():
    def learnt(answer, **options):
        rng = np.random.default_rng(0)
        founders = [Genome.random(3, 25, 3, rng) for _ in range(2)]

        def stubborn(genome, quantised):
            return np.tile(np.float32([0.5, 0.4, 0.4]), (len(quantised), 1))

        examples = replace(Examples.of(TAKES), labels=np.full(6, answer))
        task = TrainingTask(examples, stubborn, 1000, STILL)
        return next(
            ArtificialLife(guesses=1, exploration=0, **options).evolve(founders, task, rng)
        )[0].levels

    assert np.array_equal(learnt(1), learnt(2))
    assert not np.array_equal(learnt(1, tell_answer=True), learnt(2, tell_answer=True))


def test_own_features_matcher_and_trainer(tmp_path):
    def spectrum(audio):
        return MelBands(bands=10)(audio)[:, ::-1]

    def product(genome, quantised):
        return np.einsum("spbt,pbte->se", mean_truths(genome, quantised), genome.levels) / 50

    class HillClimber:
        def evolve(self, founders, task, rng):
            best = founders[0]
            while True:
                quantised, labels = task.draw(30, rng)
                rivals = [mutate(best, 0.1, 0.3, rng), best]
                best = max(rivals, key=lambda g: sum(task.score(g, quantised).argmax(1) == labels))
                yield [best]

    engine = FuzzyEngine(features=spectrum, matcher=product, trainer=HillClimber(), budget=30_000)
    own = fewwords.train(TAKES, engine=engine)
    assert recognised(own) == list(PITCHES)
    with pytest.raises(ModelError, match="holds no code"):
        own.save(tmp_path / "own.fw")


def test_same_seed_gives_the_same_file_and_it_loads(model, tmp_path):
    model.save(tmp_path / "a.fw")
    train().save(tmp_path / "b.fw")
    assert (tmp_path / "a.fw").read_bytes() == (tmp_path / "b.fw").read_bytes()
    loaded, between = fewwords.load(tmp_path / "a.fw"), [Segment(tone(650))]
    assert np.array_equal(loaded.classifier.classify(between), model.classifier.classify(between))
    assert loaded.describe() == model.describe()


def test_a_model_from_before_noise_suppression_keeps_its_front_end(model):
    stored = model.classifier.store()
    del stored.settings["sketcher"]["noise_suppressor"]
    del stored.settings["sketcher"]["word_finder"]["silence_seconds"]
    quantiser = restore(restore(stored).store()).quantiser
    assert (quantiser.noise_suppressor, quantiser.word_finder.silence_seconds) == (None, 0)


@pytest.mark.parametrize(
    "damage",
    [
        lambda s: s.tensors.update(levels=s.tensors["levels"][:, :, :2]),
        lambda s: s.tensors.update(level_centres=np.linspace(0, 1, 9, dtype=np.float32)),
        lambda s: s.tensors.update(lengths=s.tensors["lengths"] * np.nan),
        lambda s: s.settings["sketcher"].update(parts=4),
        lambda s: s.settings["sketcher"].update(context_seconds=-5),
        lambda s: s.settings["sketcher"]["word_finder"].update(threshold=2),
        lambda s: s.settings["sketcher"]["noise_suppressor"].update(percentile=101),
        lambda s: s.settings["sketcher"]["noise_suppressor"].update(fade_db=0),
        lambda s: s.settings["features"].update(bands=30),
        lambda s: s.settings["features"].update(low_hertz=7900),
        lambda s: s.settings.update(constants={}),
    ],
)
def test_restore_refuses_what_does_not_fit(model, damage):
    stored = model.classifier.store()
    damage(stored)
    with pytest.raises(FewwordsError):
        restore(stored)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trainer": "sgd"}, "Choose from alife, ga"),
        ({"trainer": "ga", "tell_answer": True}, 'Only the trainer "alife"'),
        ({"learning": False, "tell_answer": True}, "do not learn"),
        ({"budget": 0}, "positive"),
        ({"budget": 10}, "too small"),
        ({"parts": 0}, "from 1 to 32"),
        ({"features": "bands"}, "no features"),
        ({"features": lambda audio: audio.samples}, r"Give \(frames, bands\)"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(OptionError, match=message):
        train(**options)


def test_transcripts_are_refused():
    with pytest.raises(CorpusError, match="one entry a take"):
        train([replace(TAKES[0], entries=("high", "low"))])
