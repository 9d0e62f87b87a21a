import re

import numpy as np
import pytest
from sounds import RATE, pause, say

from fewwords import Audio
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.encoder.network import LEVEL, Encoder, FrameStream
from fewwords.engines.embedding.encoder.spectrogram import Spectrogram
from recipes.encoder import sources

SPEECH = say(0.2, 3, 8, 0.5)[: 2 * RATE - 7_040]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch", reason="the recipe needs PyTorch")


@pytest.mark.parametrize(
    ("path", "held_out"),
    [
        ("lt/words/apple.ogg", True),
        ("usr/share/klettres/lt/alpha/a.ogg", True),
        ("usr/share/ktuberling/sounds/gu_IN/nose.ogg", True),
        ("stamps/animals/cat_desc_lt.ogg", True),
        ("stamps/animals/cat_desc_gu.ogg", True),
        ("stamps/animals/gull_desc_fr.ogg", False),
        ("en/words/salt.ogg", False),
        ("mlt/guitar.ogg", False),
    ],
)
def test_the_benchmark_languages_are_held_out(tmp_path, path, held_out):
    (tmp_path / "source" / path).parent.mkdir(parents=True)
    (tmp_path / "source" / path).touch()
    assert len(sources.find_recordings(tmp_path, sources.Source("source", ""))) == (not held_out)


def test_the_malayalam_test_phrases_are_held_out(tmp_path):
    root = tmp_path / "msc-reviewed-speech"
    (root / "audio").mkdir(parents=True)
    (root / "audio/a.wav").touch()
    (root / "audio/b.wav").touch()
    (root / "metadata.tsv").write_text(
        "speechpath\tcategory\ttranscript\tspeaker_id\n"
        "audio/a.wav\tproverb\tx\t1\naudio/b.wav\tstory\ty\t1\n"
    )
    (kept,) = sources.find_recordings(tmp_path, sources.Source(root.name, ""))
    assert (kept.path.name, kept.text) == ("b.wav", "y")


def test_no_source_is_a_benchmark_of_the_default_engine():
    from benchmarks import corpora

    folders = {folder.split("/")[0] for folder, _ in corpora.ISOLATED.values()}
    folders |= {"speech-to-intent-benchmark", "wake-word-benchmark", "ovos-ww-community-dataset"}
    assert not folders & {source.name for source in sources.SPEECH}
    for source in (*sources.SPEECH, *sources.NOISE):
        for name, _, path in (noise.partition("/") for noise in corpora.NOISES):
            assert name != source.name or not re.search(source.include, path)


def test_the_recipe_and_the_product_have_the_same_spectra(torch):
    from recipes.encoder.features import power_spectrogram

    expected = power_spectrogram(torch.from_numpy(SPEECH)[None])[0].numpy()
    found = Spectrogram(bundle.encoder().front_end, RATE).push(SPEECH)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-7 * expected.max())


def test_the_exported_graph_agrees_with_the_student(torch):
    from recipes.encoder import export, features, student

    torch.manual_seed(0)
    network = student.Student()
    for block in network.blocks:
        block.contract.reset_parameters()
    lead_in = pause(2)  # the product starts from silence
    samples = torch.from_numpy(np.concatenate([lead_in, SPEECH, pause(0.24)]))[None]
    inputs = features.step_features(features.power_spectrogram(samples) @ features.filterbank())[0]
    found = Encoder(export.to_onnx(network, inputs)).encode(Audio(SPEECH, RATE))[:, :LEVEL]
    first = 100 + student.DELAY_FRAMES - student.FRAMES_PER_STEP * student.MEMORY_STEPS
    expected = network(inputs)[first:][: len(found)].detach().numpy()
    assert (
        np.linalg.norm(found - expected, axis=1).max()
        < 0.06 * np.linalg.norm(expected, axis=1).min()
    )


def test_the_bundled_encoder_is_small_and_looks_ahead_briefly():
    encoder = bundle.encoder()
    assert len(encoder.graph) <= 6_000_000
    ready = FrameStream(encoder, RATE).push(SPEECH[:RATE])
    assert 1 - len(ready) * encoder.front_end.frame_seconds <= 0.3


@pytest.mark.parametrize("rate", [22_050, 44_100, 96_000])
def test_rate_changes_no_frame_and_gain_changes_only_its_level(rate):
    encoder = bundle.encoder()
    expected = encoder.encode(Audio(SPEECH, RATE))
    found = encoder.encode(Audio(SPEECH / 1000, RATE).at_rate(rate))[: len(expected)]
    is_loud = expected[:, LEVEL] > expected[:, LEVEL].max() - 30
    np.testing.assert_allclose(found[is_loud, LEVEL], expected[is_loud, LEVEL] - 60, atol=1)
    found, expected = found[:, :LEVEL], expected[:, :LEVEL]
    assert np.vdot(found, expected) > 0.97 * np.linalg.norm(found) * np.linalg.norm(expected)


def test_a_frame_has_the_level_of_its_own_moment():
    tone = np.sin(2 * np.pi * 1_000 * np.arange(RATE // 5) / RATE).astype(np.float32)
    encoder = bundle.encoder()
    levels = encoder.encode(Audio(np.concatenate([pause(1), tone, pause(1)]), RATE))[:, LEVEL]
    loud = np.flatnonzero(levels > levels.max() - 6) * encoder.front_end.frame_seconds
    assert (loud[0], loud[-1]) == pytest.approx((1, 1.2), abs=0.025)


def test_frames_are_the_same_to_the_bit_in_any_chunking():
    encoder = bundle.encoder()
    speech = SPEECH + np.random.default_rng(0).normal(0, 0.01, len(SPEECH)).astype(np.float32)
    for chunks in (3, 17, 200):
        stream, parts = FrameStream(encoder, RATE), np.array_split(speech, chunks)
        found = np.concatenate([stream.push(part, last=part is parts[-1]) for part in parts])
        np.testing.assert_array_equal(found, encoder.encode(Audio(speech, RATE)))
