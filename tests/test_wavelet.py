import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import pywt
import sounds
from scipy.signal import lfilter

import fewwords
from fewwords import Audio, Segment, Take
from fewwords.engines.protocol import Drawable, Storable, Traced
from fewwords.engines.wavelet import Backpropagation, Bands, WaveletEngine, waveform
from fewwords.engines.wavelet.classifier import restore
from fewwords.engines.wavelet.matching import match_takes
from fewwords.engines.wavelet.packets import PacketTree


def fsdd(corpora, speakers, numbers, digits=range(10)):
    return [
        Take((str(digit),), Segment(fewwords.audio.read(path)), speaker, str(path))
        for speaker in speakers
        for digit in digits
        for number in numbers
        for path in [corpora / f"fsdd/recordings/{digit}_{speaker}_{number}.wav"]
    ]


def tone(hertz, seconds=0.3, seed=0):
    times = np.arange(round(8000 * seconds)) / 8000
    noise = np.random.default_rng(seed).normal(0, 0.01, len(times))
    return Audio((0.5 * np.sin(2 * np.pi * hertz * times) + noise).astype(np.float32), 8000)


def tones(frequencies, count=6, seconds=0.3):
    return [
        Take((str(hertz),), Segment(tone(hertz, seconds, seed)))
        for hertz in frequencies
        for seed in range(count)
    ]


def accuracy(model, takes):
    probabilities = model.classifier.classify([take.segment for take in takes])
    return np.mean(
        np.array(model.entries)[probabilities.argmax(axis=1)] == [take.text for take in takes]
    )


@pytest.fixture(scope="module")
def digits(corpora):
    takes = fsdd(corpora, ["jackson", "theo", "lucas"], range(3))
    return fewwords.train(takes, engine="wavelet", copies=3)


@pytest.fixture(scope="module")
def small():
    return fewwords.train(tones([400, 1200]), engine="wavelet", copies=1, layers=[16])


def test_the_tree_is_that_of_pywavelets():
    samples = np.random.default_rng(0).normal(size=2048).astype(np.float32)
    reference = pywt.WaveletPacket(samples, "db4", "periodization", maxlevel=8)
    levels = PacketTree().decompose(samples)
    for level in (1, 6, 8):
        expected = [node.data for node in reference.get_level(level, "freq")]
        np.testing.assert_allclose(levels[level], expected, atol=1e-5)


@pytest.mark.parametrize("hertz", [210, 1090, 3300])
def test_a_tone_lands_in_the_leaf_of_its_frequency(hertz):
    leaves = PacketTree().decompose(tone(hertz, 1).samples)[-1]
    assert (leaves**2).sum(axis=1).argmax() == hertz * 256 // 4000


def test_every_leaf_shows_a_click_at_its_true_time():
    click = np.eye(1, 8192, 4000, np.float32)[0]
    (energy,) = PacketTree().energies(click, (8,), hop=64)
    centres = energy @ (np.arange(128) + 0.5) * 64 / energy.sum(axis=1)
    assert np.abs(centres - 4000).mean() < 64


def test_speed_changes_length_and_pitch_together():
    fast = waveform.at_speed(tone(1000, 1).samples, 1.1)
    assert len(fast) == pytest.approx(8000 / 1.1, rel=0.005)
    assert np.abs(np.fft.rfft(fast, 8000)).argmax() == pytest.approx(1100, abs=5)


def test_band_features_are_those_of_the_pre_emphasised_signal():
    word = Audio(sounds.digit(5), sounds.RATE).at_rate(8000).samples
    emphasised = lfilter([1, -0.97], 1, word).astype(np.float32)
    expected = Bands(pre_emphasis=0)(emphasised, PacketTree())
    np.testing.assert_allclose(Bands()(word, PacketTree()), expected, atol=0.01)


def test_band_features_remove_much_of_a_microphones_colour():
    hiss = np.random.default_rng(0).normal(0, 0.1, 24_000).astype(np.float32)
    muffled = lfilter([1], [1, -0.7], hiss).astype(np.float32)

    def change(bands):
        return np.linalg.norm(bands(hiss, PacketTree()) - bands(muffled, PacketTree()))

    assert change(Bands()) < 0.8 * change(Bands(colour_removed=0))


def test_each_copy_of_a_take_is_perturbed_differently():
    seen = []

    def spy(samples, tree):
        seen.append(samples.tobytes())
        return Bands()(samples, tree)

    fewwords.train(tones([400], 1), engine=WaveletEngine(features=spy, copies=3, validation=0))
    assert len(seen) == len(set(seen)) == 4


def test_it_learns_real_digits(corpora, digits):
    assert accuracy(digits, fsdd(corpora, ["jackson", "theo", "lucas"], [10, 11])) >= 0.93


@pytest.mark.parametrize(
    "change",
    [
        lambda clip: Audio(clip.samples / 31, clip.rate),
        lambda clip: Audio(clip.samples + 0.2, clip.rate),
        lambda clip: Audio(np.pad(clip.samples, 16_000), clip.rate),
        lambda clip: Audio(clip.at_rate(44_100).samples + 0.2, 44_100),
    ],
    ids=["gain", "offset", "zeros", "rate"],
)
def test_results_do_not_depend_on(corpora, digits, change):
    segments = [take.segment for take in fsdd(corpora, ["theo"], [12])]
    changed = [Segment(change(segment.audio)) for segment in segments]
    classify = digits.classifier.classify
    np.testing.assert_allclose(classify(changed), classify(segments), atol=0.05)


def test_one_take_an_entry_trains_and_says_what_it_lacks(corpora):
    with pytest.warns(fewwords.FewwordsWarning, match="too few takes to hold any out"):
        model = fewwords.train(fsdd(corpora, ["theo"], [0], range(5)), engine="wavelet")
    assert accuracy(model, fsdd(corpora, ["theo"], range(1, 5), range(5))) >= 0.85


def test_a_single_entry_trains():
    model = fewwords.train(tones([400]), engine="wavelet", copies=0, layers=[4])
    assert model.classifier.classify([Segment(tone(900))]).tolist() == [[1.0]]


def test_it_classifies_segments_as_short_as_a_phone():
    model = fewwords.train(tones([400, 1200, 2800], seconds=0.03), engine="wavelet", copies=2)
    recording = Audio(np.concatenate([tone(hertz, 0.03, 9).samples for hertz in (2800, 400)]), 8000)
    spans = [(0, 0.03), (0.03, 0.06), (0.01, 0.0102), (0.02, 0.02)]
    probabilities = model.classifier.classify([Segment(recording, span) for span in spans])
    assert [model.entries[index] for index in probabilities.argmax(axis=1)[:2]] == ["2800", "400"]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


def test_training_stops_on_validation_and_keeps_the_best_epoch():
    seen = []

    def misled(training, validation, rng, progress):
        """With the validation labels swapped, the more it learns the worse it seems."""
        seen.extend([training, replace(validation, labels=1 - validation.labels)])
        return Backpropagation()(*seen, rng, progress)

    engine = WaveletEngine(learner=misled, copies=0)
    classifier = fewwords.train(tones([400, 1200], 17), engine=engine).classifier
    assert [len(examples.labels) for examples in seen] == [28, 6]  # 70 to 15
    losses = [row["validation_loss"] for row in classifier.learning_curve]
    assert len(losses) == 4
    probabilities = match_takes(classifier.matcher, seen[1].features)
    assert -np.log(probabilities[range(6), seen[1].labels]).mean() == pytest.approx(losses[0])


def test_with_no_validation_training_stops_when_the_loss_levels_off():
    engine = WaveletEngine(validation=0)
    curve = fewwords.train(tones([400, 1200, 2800], 2), engine=engine).classifier.learning_curve
    losses = np.array([row["training_loss"] for row in curve])
    gains = losses[:-3] - losses[3:]
    assert len(gains) > 1
    assert gains[-1] < Backpropagation.least_gain <= gains[:-1].min()


def test_the_seed_decides_the_model(small):
    def weights(seed):
        model = fewwords.train(
            tones([400, 1200]), engine="wavelet", copies=1, layers=[16], seed=seed
        )
        return model.classifier.matcher.weights[0]

    assert np.array_equal(weights(0), small.classifier.matcher.weights[0])
    assert not np.array_equal(weights(1), small.classifier.matcher.weights[0])


@pytest.mark.parametrize(
    "options",
    [
        {"wavelet": "sym5", "depth": 5, "layers": [8, 6]},
        {"pooling": False, "layers": [4]},
        {"features": Bands(bands=12, windows=3, slice_edges_ms=(20, 90)), "layers": [4]},
    ],
)
def test_a_saved_model_gives_the_same_scores(tmp_path, options):
    model = fewwords.train(tones([400, 1200]), engine="wavelet", copies=0, **options)
    model.save(tmp_path / "m.fw")
    loaded = fewwords.load(tmp_path / "m.fw")
    segments = [Segment(tone(700))]
    assert np.array_equal(loaded.classifier.classify(segments), model.classifier.classify(segments))
    assert loaded.describe() == model.describe()
    assert all(isinstance(loaded.classifier, kind) for kind in (Storable, Drawable, Traced))


@pytest.mark.parametrize(
    "damage",
    [
        lambda s: replace(s, entries=("only",)),
        lambda s: replace(s, tensors={}),
        lambda s: replace(s, tensors=s.tensors | {"biases.0": np.full(16, np.nan, np.float32)}),
        lambda s: replace(s, tensors=s.tensors | {"weights.0": np.zeros((3, 16), np.float32)}),
        lambda s: replace(s, settings=s.settings | {"rate": 16_000}),
        lambda s: replace(s, settings=s.settings | {"speeds": [0]}),
        lambda s: replace(s, settings=s.settings | {"tree": {"wavelet": "db4", "depth": 40}}),
        lambda s: replace(
            s, settings=s.settings | {"features": {"name": "bands", "options": {"windows": 10**9}}}
        ),
    ],
)
def test_a_damaged_model_is_refused(small, damage):
    with pytest.raises(fewwords.FewwordsError):
        restore(damage(small.classifier.store()))


def test_features_and_learner_can_be_replaced(tmp_path):
    from sklearn.neighbors import KNeighborsClassifier

    def leaf_energies(samples, tree):
        return np.log((tree.decompose(samples)[-1] ** 2).mean(axis=1) + 1e-9)[None]

    def neighbours(training, validation, rng, progress):
        return KNeighborsClassifier(3).fit(*training.as_rows()).predict_proba

    engine = WaveletEngine(features=leaf_energies, learner=neighbours, copies=0)
    model = fewwords.train(tones([400, 1200]), engine=engine)
    assert model.recognize(tone(1200, seed=9)).text == "1200"
    with pytest.raises(fewwords.ModelError, match="holds no code"):
        model.save(tmp_path / "m.fw")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wavelet": "morl"}, "no discrete wavelet"),
        ({"depth": 30}, "depth is 30"),
        ({"layers": [0]}, "hidden layers"),
        ({"features": "mfcc"}, "as a function"),
        ({"copies": -1}, "copies"),
        ({"trainer": "ga"}, "no option"),
    ],
)
def test_bad_options_fail_before_any_reading(options, message):
    with pytest.raises(fewwords.OptionError, match=message):
        fewwords.train("no such folder", engine="wavelet", **options)


def test_transcripts_and_long_recordings_are_refused(small):
    string = Take(("one", "two"), Segment(tone(400)), name="call.wav")
    with pytest.raises(fewwords.CorpusError, match=r"call\.wav holds several entries"):
        fewwords.train([string], engine="wavelet")
    with pytest.raises(fewwords.AudioError, match="lasts 61 s"):
        small.recognize(tone(400, 61))


def test_recognition_imports_nothing_heavy(small, tmp_path):
    small.save(tmp_path / "m.fw")
    script = """
import sys, numpy, fewwords.cli
heavy = {"scipy", "sklearn", "matplotlib", "numba", "rich", "jinja2"}
assert not (heavy | {"pywt"}) & sys.modules.keys()
print(fewwords.load(sys.argv[1]).recognize(numpy.sin(numpy.arange(2400) * 0.314), 8000).text)
assert not heavy & sys.modules.keys()
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "m.fw"]).split() == [
        b"400"
    ]


def test_train_and_plot_from_the_command_line(cli, corpora, tmp_path):
    takes = fsdd(corpora, ["theo"], range(6), [0, 9])
    manifest, model, curve = tmp_path / "takes.csv", tmp_path / "m.fw", tmp_path / "curve.csv"
    listing = "path,label\n" + "".join(f"{take.name},${take.text}^\n" for take in takes)
    manifest.write_text(listing)
    train = ["train", manifest, "-o", model, "--engine", "wavelet", "--copies", 1]

    assert "not a learning curve" in cli(*train, "--curve", manifest, status=1).stderr
    assert manifest.read_text() == listing
    curve.write_text("epoch,training_loss\r\n1,0.5\r\n", newline="")
    cli(*train, "--layers", "24,12", "--depth", 7, "--curve", curve)
    assert curve.read_text().startswith("epoch,training_loss,validation_loss,validation_accuracy")
    assert fewwords.load(model).describe()[::2] == [
        "Packet tree: db4 to level 7, at 8000 Hz",
        "Network: 126 → 24 → 12 → 2",
    ]

    cli("plot", takes[0].name, "-o", tmp_path / "a.svg", "--model", model, "--entry", "$9^")
    assert "Level-7 coefficients" in (tmp_path / "a.svg").read_text()
    cli("plot", takes[0].name, "-o", tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_never_replaces_a_recording(cli, tmp_path):
    recording = tmp_path / "take.wav"
    recording.write_bytes(b"RIFF")
    assert "ends in .png" in cli("plot", recording, "-o", recording, status=1).stderr
    assert recording.read_bytes() == b"RIFF"


def test_features_whose_shape_changes_are_refused():
    shapes = iter([(2, 3), (1, 3)])
    engine = WaveletEngine(features=lambda *_: np.ones(next(shapes)), copies=0, validation=0)
    takes = fewwords.load_takes(sounds.DEMO / "train.csv")
    two = [takes[0], next(each for each in takes if each.text != takes[0].text)]
    with pytest.raises(fewwords.OptionError, match="same shape for every take"):
        fewwords.train(two, engine=engine)
