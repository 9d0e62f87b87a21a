"""The encoder recipe's steps, on a toy language whose letters are pure tones."""

import shutil

import numpy as np
import pytest

from fewwords.engines.embedding.text import ipa

torch = pytest.importorskip("torch", reason="the recipe needs PyTorch")

from recipes.encoder import batches, degrade, phones, student, targets, train  # noqa: E402
from recipes.encoder.features import BANDS  # noqa: E402
from recipes.encoder.store import FRAME, RATE, ClipStore, Cut, Labels, write_shard  # noqa: E402
from recipes.encoder.student import DIMENSIONS  # noqa: E402

LETTERS = "aimsk"
NUMBERS = np.array([*(ipa.LETTERS.index(letter) + 1 for letter in LETTERS), 0])
HERTZ = np.array([500, 900, 1_400, 2_000, 2_700, 0])
PAUSE, WIDTH, VOICES = 5, 200, 8


def store(folder, pieces, pronunciations=None):
    """`pieces` are the samples of each clip."""
    cuts = []
    for number, piece in enumerate(pieces):
        frames = (piece.reshape(-1, FRAME) * 20_000).astype(np.int16)
        labels = Labels(number, "toy", "", "es", pronunciations[number] if pronunciations else "")
        cuts.append(Cut(frames, frames.any(axis=1), labels))
    folder.mkdir()
    for start in range(0, len(cuts), 150):
        write_shard(folder / f"{start:03}.opus", cuts[start : start + 150], 32_000)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """The work folder after the step `targets`, and the letter and voice of each frame."""
    work, rng = tmp_path_factory.mktemp("work"), np.random.default_rng(0)
    words = [rng.permutation(5)[:3] for _ in range(200)]
    said = [np.r_[[PAUSE] * 4, word.repeat(rng.integers(4, 10, 3)), [PAUSE] * 4] for word in words]
    tones = [np.sin(2 * np.pi * HERTZ[each, None] * np.arange(FRAME) / RATE) for each in said]
    texts = ["".join(LETTERS[letter] for letter in word) for word in words]
    store(work / "speech", [tone.ravel() for tone in tones], texts)
    store(work / "noise", [rng.uniform(-1, 1, 12 * RATE)])
    store(work / "rooms", [np.r_[1, rng.uniform(-0.1, 0.1, 5 * FRAME - 1)]])
    letters = np.concatenate(said)
    voices = (np.arange(len(said)) % VOICES).repeat(list(map(len, said)))
    # The teacher's frames say more about the voice than about the letter.
    frames = np.eye(WIDTH)[letters] + 2 * np.eye(WIDTH)[10 + voices]
    frames = (frames + rng.normal(0, 0.02, frames.shape)).astype(np.float16)
    labels = phones.label_phones(ClipStore(work / "speech"), frames, seed=0)
    np.save(work / "phones.npy", labels)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(targets, "STEPS", 40)
        patch.setattr(targets, "BATCH_FRAMES", 128)
        np.save(work / "targets.npy", targets.make_targets(frames, labels, 0, "cpu"))
    return work, letters, voices


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(degrade, "ROOM_COUNT", 10)
    monkeypatch.setattr(batches, "GROUP_FRAMES", 64)


def test_a_store_gives_back_each_frame_in_its_place(toy):
    work, letters, _ = toy
    speech = ClipStore(work / "speech")
    assert (speech.is_speech == (letters != PAUSE)).all()
    hertz = np.abs(np.fft.rfft(speech.pcm)).argmax(axis=1) * RATE / FRAME
    assert (hertz == HERTZ[letters])[speech.is_speech].all()


def test_frames_get_their_phones_and_neighbours_from_the_transcripts(toy):
    work, letters, _ = toy
    labels = np.load(work / "phones.npy")
    is_labelled = labels[:, phones.LETTER] > 0
    assert is_labelled.sum() > 0.9 * (letters != PAUSE).sum()
    assert (labels[is_labelled, phones.LETTER] == NUMBERS[letters[is_labelled]]).all()
    after = 1 + np.flatnonzero(np.diff(labels[:, phones.LETTER]))
    for here, there, column in (
        (after, after - 1, phones.BEFORE),
        (after - 1, after, phones.AFTER),
    ):
        expected = labels[there, phones.LETTER] * is_labelled[here]
        assert (labels[here, column] == expected).all()


def test_targets_keep_the_letter_and_lose_the_voice(toy):
    work, letters, voices = toy
    vectors = np.load(work / "targets.npy").astype(np.float32)

    def mean(letter, voice):
        total = vectors[(letters == letter) & (voices == voice)].sum(axis=0)
        return total / np.linalg.norm(total)

    assert mean(0, 0) @ mean(0, 1) > 0.3 + mean(0, 0) @ mean(1, 0)


def test_degraded_speech_stays_in_step_with_its_labels(toy, monkeypatch):
    monkeypatch.setattr(batches, "ROOM_SHARE", 0.5)
    monkeypatch.setattr(degrade, "CODEC_SHARE", 0.5)
    source, agreement = batches.Batches(toy[0], 4, 0, "cpu"), {-3: [], 0: [], 3: []}
    for batch in (source.mix(source.layouts[step], step) for step in range(8)):
        assert batch.targets.shape == (len(batch.is_speech), DIMENSIONS)
        loudest = batch.features[:, :-1].reshape(-1, 2, BANDS)[:, 1].argmax(1).numpy()
        hertz = 700 * np.expm1(np.linspace(*np.log1p([60 / 700, 7_600 / 700]), BANDS + 2))[1:-1]
        heard = NUMBERS[np.abs(np.log(hertz[loudest, None] / HERTZ[:PAUSE])).argmin(1)]
        for shift, found in agreement.items():
            found.extend(heard[batch.labelled + shift] == batch.phones[..., phones.LETTER].numpy())
    early, in_step, late = map(np.mean, agreement.values())
    assert in_step > max(early, late) + 0.15


def test_a_run_that_is_resumed_ends_with_the_same_weights(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(torch, "compile", lambda function, **_: function)
    monkeypatch.setattr(train, "CHECKPOINT_STEPS", 2)
    monkeypatch.setattr(student, "WIDTH", 32)
    monkeypatch.setattr(student, "HIDDEN", 32)
    whole, resumed = (shutil.copytree(toy[0], tmp_path / name) for name in ("whole", "resumed"))
    save = train._save

    def copy_the_first(state, path):
        save(state, path)
        if not (resumed / path.name).exists():
            shutil.copy(path, resumed)

    monkeypatch.setattr(train, "_save", copy_the_first)
    train.train(whole, 5, 2, 0, "cpu")
    midway = torch.load(resumed / "student.pt")
    train.train(resumed, 5, 2, 0, "cpu")
    first, second = (torch.load(work / "student.pt") for work in (whole, resumed))
    assert all(torch.equal(first[name], second[name]) for name in first)
    assert not any(torch.equal(first[name], midway[name]) for name in first)
