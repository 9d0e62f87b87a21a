import io
import struct
import warnings

import av
import numpy as np
import pytest
from scipy.io import wavfile
from sounds import RATE, encode, pause, say, text, write

from fewwords import AudioError, Reason, audio

SPEECH = say(4, 0, 7, 1)
SAID = text(4, 0, 7, 1)


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [
        ("wav", "pcm_u8", 11_025),
        ("wav", "pcm_s16le", 8_000),
        ("wav", "pcm_s16le", 22_050),
        ("wav", "pcm_s16le", 12_347),
        ("wav", "pcm_s24le", 96_000),
        ("wav", "pcm_s32le", 44_100),
        ("wav", "pcm_f32le", 48_000),
        ("wav", "pcm_mulaw", 8_000),
        ("wav", "pcm_alaw", 8_000),
        ("wav", "adpcm_ima_wav", 8_000),
        ("wav", "adpcm_ms", 16_000),
        ("flac", "flac", 44_100),
        ("mp3", "libmp3lame", 44_100),
        ("ogg", "libopus", 48_000),
        ("webm", "libopus", 48_000),
        ("ipod", "aac", 44_100),
    ],
)
def test_every_format_gives_the_same_words(demo_model, tmp_path, container, codec, rate):
    path = tmp_path / "misnamed.MP3"
    path.write_bytes(encode(SPEECH, container, codec, rate))
    assert demo_model.recognize(path).text == SAID
    assert demo_model.recognize(path.read_bytes()).text == SAID


@pytest.mark.parametrize("length", [0, 0xFFFFFFFF])
def test_a_piped_wav_is_read_to_its_end(length):
    data = bytearray(encode(SPEECH))
    for position in (4, data.index(b"data") + 4):
        struct.pack_into("<I", data, position, length)
    assert len(audio.read(bytes(data)).samples) == len(SPEECH)


def test_tags_that_are_not_utf8_do_no_harm():
    data = encode(SPEECH)
    assert b"Lavf" in data
    assert len(audio.read(data.replace(b"Lavf", b"Ol\xe9!")).samples) == len(SPEECH)


def test_rf64_is_read():
    assert len(audio.read(encode(SPEECH, rf64="always")).samples) == len(SPEECH)


@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(np.stack([SPEECH, 0 * SPEECH]), id="dead right channel"),
        pytest.param(np.stack([0 * SPEECH, SPEECH]), id="dead left channel"),
        pytest.param(np.stack([SPEECH, -SPEECH]), id="opposite polarity"),
        pytest.param(SPEECH / 32, id="30 dB quieter"),
        pytest.param(SPEECH / 4 + 0.4, id="DC offset"),
        pytest.param((SPEECH / SPEECH.max() * 2).clip(-1, 1), id="clipped"),
        pytest.param(SPEECH * 30_000, id="floats beyond 1"),
        pytest.param(SPEECH * 2**31, id="floats far beyond 1"),
        pytest.param(np.concatenate([pause(5.013), SPEECH, pause(12)]), id="digital zeros"),
    ],
)
def test_faults_of_the_recording_do_not_change_the_words(demo_model, samples):
    assert demo_model.recognize(encode(samples, codec="pcm_f32le")).text == SAID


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


def test_integer_arrays_are_scaled():
    assert audio.read(np.array([-32768, 16384], np.int16), rate=RATE).samples.tolist() == [-1, 0.5]
    assert audio.read(np.array([0, 128], np.uint8), rate=RATE).samples.tolist() == [-1, 0]


def _silent_film():
    file = io.BytesIO()
    with av.open(file, "w", "avi") as output:
        stream = output.add_stream("mpeg4", 1, width=16, height=16)
        output.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode(None)])
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"Dear diary, " * 50, "cannot be decoded as audio"),
        (encode(np.full(800, np.nan), codec="pcm_f32le"), "NaN"),
        (_silent_film(), "no audio stream"),
        (encode(SPEECH)[:20] + b"\x34\x12" + encode(SPEECH)[22:], "codec that FFmpeg lacks"),
    ],
    ids=["empty", "text", "NaN", "video", "unknown codec"],
)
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
        except (ValueError, AudioError):
            continue
        reference = audio.read(
            expected.astype(expected.dtype.newbyteorder("=")), rate=rate, channel=1
        )
        np.testing.assert_allclose(found.samples, reference.samples, atol=1e-6, err_msg=path.name)
        compared += 1
    assert compared >= 8
