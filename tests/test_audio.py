import warnings

import numpy as np
import pytest
from inputs import BAD, SAME
from scipy.io import wavfile
from sounds import RATE, encode, pause, say, text, write

from fewwords import AudioError, Reason, audio

SPEECH = say(4, 0, 7, 1)
SAID = text(4, 0, 7, 1)


@pytest.mark.parametrize("kind", SAME)
def test_every_kind_of_file_gives_the_same_words(demo_model, tmp_path, kind):
    path = tmp_path / "misnamed.MP3"
    path.write_bytes(SAME[kind](SPEECH))
    assert demo_model.recognize(path).text == SAID
    assert demo_model.recognize(path.read_bytes()).text == SAID


@pytest.mark.parametrize("kind", ["length 0", "length 0xFFFFFFFF", "RF64"])
def test_a_wav_with_no_length_in_its_header_is_read_to_its_end(kind):
    assert len(audio.read(SAME[kind](SPEECH)).samples) == len(SPEECH)


@pytest.mark.parametrize(
    "kind", ["8-bit", "mu-law", "ADPCM", "RF64", "SPHERE", "FLAC", "MP3", "Ogg", "WebM"]
)
def test_a_file_that_is_cut_short_is_refused(kind):
    data = SAME[kind](SPEECH)
    with pytest.raises(AudioError, match=r"is cut short|cannot be decoded"):
        audio.read(data[: len(data) * 6 // 10])


@pytest.mark.parametrize("kind", ["FLAC", "Ogg", "WebM"])
def test_a_file_with_a_zeroed_stretch_is_refused(kind):
    data = np.frombuffer(SAME[kind](np.tile(SPEECH, 2)), np.uint8).copy()
    data[len(data) * 45 // 100 : len(data) * 65 // 100] = 0
    with pytest.raises(AudioError, match="is cut short or damaged"):
        audio.read(data.tobytes())


def test_an_mp3_file_whose_length_can_only_be_guessed_is_read():
    data = encode(say(2.0, 4, 0, 7, 1), "mp3", "libmp3lame", write_xing="0")
    assert audio.read(data).seconds == pytest.approx(2 + len(SPEECH) / RATE, abs=0.2)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("call.ul", ("mulaw", "pcm_mulaw", 8_000)),
        ("call.ULAW", ("mulaw", "pcm_mulaw", 8_000)),
        ("call.al", ("alaw", "pcm_alaw", 8_000)),
        ("call.alaw", ("alaw", "pcm_alaw", 8_000)),
        ("call.sln", ("s16le", "pcm_s16le", 8_000)),
        ("call.sln16", ("s16le", "pcm_s16le", 16_000)),
        ("call.sln44", ("s16le", "pcm_s16le", 44_100)),
        ("call.g722", ("g722", "g722", 16_000)),
        ("a WAV file.ulaw", ("wav", "pcm_s16le", 22_050)),
    ],
)
def test_a_telephone_file_is_read_by_its_name(demo_model, tmp_path, name, form):
    (tmp_path / name).write_bytes(data := encode(SPEECH, *form))
    assert demo_model.recognize(tmp_path / name).text == SAID
    upload = audio.Source(data, name=name).read()
    assert upload.rate == form[2]
    assert demo_model.recognize(upload).text == SAID


def test_a_gsm_file_is_read_by_its_name():
    frame = b"\xd8\x20\xa2\xe1\x5a" + b"\x50\x00\x49\x24\x92\x49\x24" * 4  # 20 ms of silence
    upload = audio.Source(frame * 5, name="call.gsm").read()
    assert (upload.rate, upload.seconds) == (8_000, 0.1)


@pytest.mark.parametrize(("dtype", "bits"), [("i8", 16), ("i4", 16), ("i4", 24), ("i4", 32)])
def test_a_wide_integer_array_gives_the_words(demo_model, dtype, bits):
    samples = (SPEECH / np.abs(SPEECH).max() * 2.0 ** (bits - 2)).astype(dtype)
    assert demo_model.recognize(samples, RATE).text == SAID


def test_tags_that_are_not_utf8_do_no_harm():
    data = encode(SPEECH)
    assert b"Lavf" in data
    assert len(audio.read(data.replace(b"Lavf", b"Ol\xe9!")).samples) == len(SPEECH)


def test_a_channel_can_be_picked(demo_model):
    call = np.stack([say(1, 3.0)[: 2 * RATE], say(0.2, 9, 3.0)[: 2 * RATE]])
    assert demo_model.recognize(encode(call), channel=1).text == text(1)
    assert demo_model.recognize(call.T, RATE, channel=2).text == text(9)
    with pytest.raises(AudioError, match="no channel 3; it has 2"):
        demo_model.recognize(encode(call), channel=3)


@pytest.mark.parametrize("options", [{}, {"words": 4}, {"words": 1, "reject": False}])
@pytest.mark.parametrize(
    "samples",
    [pause(2), pause(0), SPEECH[3000:3080], np.random.default_rng(0).normal(0, 0.1, 3 * RATE)],
    ids=["zeros", "nothing", "5 ms", "hiss"],
)
def test_no_word_is_invented(demo_model, samples, options):
    result = demo_model.recognize(samples, RATE, **options)
    assert (result.text, result.reason) == ("", Reason.NO_SPEECH)


def test_channels_are_averaged():
    stereo = np.column_stack([SPEECH, 0.5 * SPEECH])
    assert audio.read(stereo, rate=RATE).samples == pytest.approx(0.75 * SPEECH, abs=1e-6)


def test_integer_arrays_are_scaled():
    assert audio.read(np.array([-32768, 16384], np.int16), rate=RATE).samples.tolist() == [-1, 0.5]
    assert audio.read(np.array([0, 128], np.uint8), rate=RATE).samples.tolist() == [-1, 0]


@pytest.mark.parametrize(("data", "cause"), BAD.values(), ids=BAD)
def test_errors_name_the_file_and_the_cause(tmp_path, data, cause):
    (tmp_path / "take.wav").write_bytes(data)
    with pytest.raises(AudioError, match=f"take.wav .*{cause}"):
        audio.read(tmp_path / "take.wav")


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nother.wav\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.wav", "list.m3u8"])
def test_a_playlist_opens_nothing_else(tmp_path, monkeypatch, playlist, name):
    monkeypatch.chdir(write(tmp_path / "other.wav", SPEECH).parent)
    (tmp_path / name).write_text(playlist)
    with pytest.raises(AudioError, match="cannot be decoded"):
        audio.read(name)


@pytest.mark.parametrize(
    ("source", "rate", "message"),
    [
        (SPEECH, None, "needs its rate"),
        (SPEECH, 16, "rate of 16 Hz"),
        (np.stack([SPEECH, SPEECH]), RATE, r"\(samples, channels\)"),
        (encode(SPEECH), RATE, "carries its own rate"),
        ([0.0, 0.1], RATE, "is a list"),
    ],
    ids=["no rate", "kilohertz", "channels first", "file with rate", "list"],
)
def test_misuse_of_arrays_is_explained(source, rate, message):
    with pytest.raises(AudioError, match=message):
        audio.read(source, rate=rate)


def test_wav_fixtures_decode_as_scipy_reads_them_or_are_refused(corpora):
    compared = 0
    for path in (corpora / "wav-formats").glob("*.wav"):
        try:
            with warnings.catch_warnings(action="ignore"):
                rate, expected = wavfile.read(path)
            found = audio.read(path, channel=1)
        except ValueError, AudioError:
            continue
        reference = expected.reshape(len(expected), -1)[:, 0].astype(float)
        if expected.dtype.kind != "f":
            reference = reference / 2.0 ** (8 * expected.itemsize - 1) - (expected.dtype == "u1")
        assert found.rate == rate
        np.testing.assert_allclose(found.samples, reference, atol=1e-6, err_msg=path.name)
        compared += 1
    assert compared >= 8
