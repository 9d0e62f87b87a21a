import struct
import zlib

import numpy as np
import pytest

from fewwords.engines.embedding.text import inputs, ipa
from fewwords.engines.embedding.text.inputs import Phrase, Tagger
from fewwords.engines.embedding.text.model import TextModel
from recipes.encoder.qt_resources import read_resources
from recipes.encoder.store import Labels
from recipes.encoder.transcripts import SOURCES, find_transcribed
from recipes.text.alignment import align
from recipes.text.frames import Utterance

COMMON_VOICE = "rsample-100-cv-corpus-6.1-2020-12-11"


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch", reason="the recipe needs PyTorch")


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def qt_archive(files):
    """An .rcc file with a root folder and `files`, of which every other one is compressed."""
    data, names, tree = b"", b"", struct.pack(">IHII8x", 0, 2, len(files), 1)
    for number, (name, content) in enumerate(files.items()):
        stored = struct.pack(">I", len(content)) + zlib.compress(content) if number % 2 else content
        tree += struct.pack(">IH4xI8x", len(names), number % 2, len(data))
        names += struct.pack(">H4x", len(name)) + name.encode("utf-16-be")
        data += struct.pack(">I", len(stored)) + stored
    header = struct.pack(">4s5I", b"qres", 3, 24 + len(data + names), 24, 24 + len(data), 0)
    return header + data + names + tree


def test_qt_resources_are_read():
    files = {"a.json": b"plain", "b.json": b"compressed"}
    assert dict(read_resources(qt_archive(files))) == files


@pytest.mark.parametrize("source", [COMMON_VOICE, "tuxpaint-stamps-default", "GCompris-voices"])
def test_the_benchmark_languages_are_held_out(tmp_path, source):
    locales = ("de", "gu", "gu_IN", "lt", "ltg")
    tables = {f"content-{locale}.json": b'{"cat.ogg": "cat"}' for locale in locales}
    files = {
        "gcompris-qt-data/usr/share/gcompris-qt/rcc/lang.rcc": qt_archive(tables),
        "tuxpaint-stamps-default/cat.txt": "".join(f"{locale}.utf8=cat\n" for locale in locales),
    }
    for locale in locales:
        table = f"client_id\tpath\tsentence\tlocale\nsomeone\tcat.mp3\tcat\t{locale}\n"
        files[f"{COMMON_VOICE}/{locale}/validated.tsv"] = table
        files[f"{COMMON_VOICE}/{locale}/clips/cat.mp3"] = ""
        files[f"tuxpaint-stamps-default/cat_desc_{locale}.ogg"] = ""
        files[f"GCompris-voices/{locale}/words/cat.ogg"] = ""
    write(tmp_path, files)
    found = [(each.language, each.text) for each in find_transcribed(tmp_path, source)]
    assert found == [("de", "cat"), ("ltg", "cat")]


def test_the_test_sets_inside_a_source_are_held_out(tmp_path):
    table = (
        "speechpath\tcategory\ttranscript\tspeaker_id\na.wav\tproverb\tx\t1\nb.wav\tstory\ty\t1\n"
    )
    write(tmp_path / "msc-reviewed-speech", {"metadata.tsv": table, "a.wav": "", "b.wav": ""})
    write(tmp_path / "audio-cmn", {"64k/hsk/cmn-人.mp3": "", "64k/syllabs/cmn-na2.mp3": ""})
    assert [each.text for each in find_transcribed(tmp_path, "msc-reviewed-speech")] == ["y"]
    assert [each.text for each in find_transcribed(tmp_path, "audio-cmn")] == ["人"]


def test_the_bundled_model_knows_no_held_out_language():
    known = TextModel.bundled()._tagger.number_of
    assert inputs.language_tag("ml") in known
    assert not {inputs.language_tag("gu"), inputs.language_tag("lt")} & known.keys()


def test_no_source_is_a_benchmark():
    from benchmarks import corpora

    folders = {folder.split("/")[0] for folder, _ in (*corpora.ISOLATED.values(), corpora.ARABIC)}
    folders |= {"an4-digits", "Malayalam-ASR-for-digits", "malayalam-phrases", "timit"}
    assert not (folders | {"speech-to-intent-benchmark", "wake-word-benchmark"}) & SOURCES.keys()


def test_alignment_skips_a_state_and_pauses_only_between_words():
    axes = np.eye(7, dtype=np.float32)  # six states, then the background
    ends_word = np.array([0, 0, 1, 0, 0, 1], bool)
    said = [-1, 0, 0, 2, -1, -1, 3, 4, 4, 4, 5, -1]
    found = align(axes[said], axes[:6], ends_word)
    assert found.path.tolist() == said
    assert found.frames.tolist() == found.sums.diagonal().tolist() == [2, 0, 1, 1, 3, 1]
    assert found.pauses.tolist() == ends_word.tolist()
    assert -1 not in align(axes[[0, 1, -1, -1, 2, 3, 4, 5]], axes[:6], ends_word).path


@pytest.fixture(scope="module")
def toy_set(torch):
    """Words of five letters. Each letter sounds like one axis, and vowels last twice as long."""
    from recipes.text.examples import prepare

    rng, utterances = np.random.default_rng(0), []
    for _ in range(120):
        letters = rng.permutation(5)[: rng.integers(3, 6)]
        axes = np.r_[[5] * 3, np.repeat(letters, np.where(letters < 2, 8, 4)), [5] * 3]
        vectors = np.diag([0.4] * 5 + [1])[axes] + rng.normal(0, 0.02, (len(axes), 6))
        labels = Labels(0, "toy", "", "es", "".join("aimsk"[letter] for letter in letters))
        utterances.append(Utterance(labels, vectors.astype(np.float16)))
    return prepare(utterances, seed=0)


def train_toy(torch, toy_set, steps):
    from recipes.text import network, train

    features = torch.from_numpy(np.random.default_rng(0).normal(size=(len(toy_set.tags), 8)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(network, "HIDDEN", 32)
        patch.setattr(train, "BATCH_PHONES", 64)
        patch.setattr(train, "WARM_UP_STEPS", 2)
        return train.train(toy_set, features.float(), train.Settings(steps=steps))


def test_training_learns_sounds_and_durations_and_the_export_keeps_them(torch, toy_set):
    from recipes.text.export import export

    network = train_toy(torch, toy_set, steps=30)
    phrase = Phrase("masik", True, True, True)
    (found,) = TextModel(export(network, toy_set.tags)).predict([phrase], "es")
    sums = (found.means * found.durations[:, None]).reshape(len(ipa.phones("masik")), 2, -1)
    assert sums.sum(axis=1).argmax(axis=1).tolist() == [2, 0, 3, 1, 4]
    durations = found.durations.reshape(-1, 2).sum(axis=1)
    np.testing.assert_allclose(durations, [4, 8, 4, 8, 4], rtol=0.35)

    rows = torch.from_numpy(Tagger(toy_set.tags).rows(phrase, "es")).long()
    with torch.no_grad():
        means, log_durations = network(rows, torch.ones(len(rows) - 1, dtype=torch.bool))
    np.testing.assert_allclose(found.means, means, atol=0.02)
    np.testing.assert_allclose(found.durations, log_durations.exp(), rtol=0.05)


def test_a_seed_gives_one_network(torch, toy_set):
    first, second = (train_toy(torch, toy_set, steps=2).state_dict() for _ in range(2))
    assert all(torch.equal(first[name], second[name]) for name in first)
