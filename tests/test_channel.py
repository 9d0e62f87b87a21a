"""What cheap microphones, rooms, telephone lines and recorders do to words."""

import numpy as np
import pytest
from scipy import signal
from sounds import RATE, encode, pause, say, text

from fewwords import AudioError, audio

SPEECH = np.concatenate([pause(0.4), say(4, 0.2, 0, 0.2, 7, 0.2, 2), pause(0.4)])
SPEECH *= 0.5 / np.abs(SPEECH).max()
SAID = text(4, 0, 7, 2)


def tones(seconds, *hertz):
    time = np.arange(round(seconds * RATE)) / RATE
    return np.sin(2 * np.pi * np.outer(hertz, time)).mean(axis=0).astype(np.float32)


def noise(samples, seed=0):
    return np.random.default_rng(seed).standard_normal(len(samples), np.float32)


def envelope(samples, seconds):
    window = np.hanning(round(seconds * RATE))
    return np.sqrt(signal.fftconvolve(samples**2, window / window.sum(), "same").clip(0))


def filtered(samples, hertz, kind):
    return signal.sosfilt(signal.butter(4, hertz, kind, fs=RATE, output="sos"), samples)


def room(samples):
    tail = noise(pause(0.4)) * 1e-3 ** np.linspace(0, 1, round(0.4 * RATE))
    return samples + signal.fftconvolve(samples, 0.5 * tail / np.linalg.norm(tail))[: len(samples)]


def through(container, codec, rate):
    return lambda x: audio.read(encode(x, container, codec, rate)).at_rate(RATE).samples


CHANNELS = {
    "mains hum": lambda x: x + 0.1 * tones(len(x) / RATE, 50, 100, 150, 250),
    "hiss": lambda x: x + 0.005 * noise(x),
    "wind or handling rumble": lambda x: x + 2 * filtered(noise(x), 60, "lowpass"),
    "a tinny microphone": lambda x: filtered(x, 500, "highpass"),
    "a muffled microphone": lambda x: filtered(x, 2_500, "lowpass"),
    "an overdriven amplifier": lambda x: np.tanh(8 * x),
    "automatic gain": lambda x: 0.1 * x / (envelope(x, 0.5) + 0.01),
    "a noise gate": lambda x: x * (envelope(x, 0.02) > 0.006),
    "a slow sample clock": lambda x: signal.resample_poly(x, 25, 24),
    "a drifting offset": lambda x: x + 0.4 * np.exp(-np.arange(len(x)) / RATE),
    "a pop on starting": lambda x: np.concatenate([[1, -1, 0.7], x]),
    "a door slamming first": lambda x: np.append(
        noise(pause(0.1)) * np.linspace(1, 0, 1600), x / 9
    ),
    "a room": room,
    "line echo": lambda x: x + 0.08 * np.roll(x, round(0.15 * RATE)),
    "the telephone band": lambda x: filtered(x, (300, 3_400), "bandpass"),
    "lost packets": lambda x: x * (np.arange(len(x)) // (RATE // 50) % 17 != 0),
    "a beep before": lambda x: np.append(0.5 * tones(0.3, 1_000), x),
    "a key press after": lambda x: np.append(x, 0.5 * tones(0.15, 941, 1_477)),
    "G.722": through("wav", "g722", 16_000),
    "G.726": through("wav", "g726", 8_000),
}
SIGNALS = {
    "dial tone": tones(3, 350, 440),
    "ringing": np.tile(np.append(tones(0.4, 400, 450), pause(0.2)), 4),
    "busy": np.tile(np.append(tones(0.5, 480, 620), pause(0.5)), 3),
    "key presses": np.concatenate(
        [np.append(tones(0.2, low, 1_336), pause(0.1)) for low in (697, 770, 852, 941)]
    ),
    "fax": tones(3, 2_100),
    "hum": tones(3, 60, 120, 180, 300),
    "clicks": np.tile(signal.unit_impulse(RATE // 3, "mid"), 9),
}


@pytest.mark.parametrize("name", CHANNELS)
def test_the_words_survive(demo_model, name):
    assert demo_model.recognize(CHANNELS[name](SPEECH), RATE).text == SAID


@pytest.mark.parametrize("name", SIGNALS)
def test_a_signal_on_the_line_is_no_word(demo_model, name):
    assert demo_model.recognize(SIGNALS[name], RATE).text == ""


@pytest.mark.parametrize(
    ("container", "codec", "rate"), [("mp3", "libmp3lame", 44_100), ("webm", "libopus", 48_000)]
)
def test_a_recording_whose_last_bytes_were_never_written(demo_model, container, codec, rate):
    tail = 0.002 * noise(pause(3))
    data = encode(np.append(SPEECH, tail), container, codec, rate)
    assert demo_model.recognize(data[:-1001]).text == SAID


def test_joined_files_whose_rate_and_channels_differ(demo_model):
    first = encode(say(0.3, 4, 0, 0.5), "mp3", "libmp3lame", 16_000, write_xing="0")
    stereo = np.stack([say(0.3, 7, 2, 0.5)] * 2)
    second = encode(stereo, "mp3", "libmp3lame", 48_000, write_xing="0", id3v2_version="0")
    assert demo_model.recognize(first + second).text == SAID


def test_a_sphere_file(demo_model):
    fields = f"channel_count -i 1\nsample_rate -i {RATE}\nsample_n_bytes -i 2\n"
    header = f"NIST_1A\n   1024\n{fields}sample_byte_format -s2 10\nend_head\n".ljust(1024)
    samples = (SPEECH * 32767).astype(">i2")
    assert demo_model.recognize(header.encode() + samples.tobytes()).text == SAID


def test_samples_with_no_header_are_refused():
    with pytest.raises(AudioError, match="cannot be decoded"):
        audio.read((SPEECH * 32767).astype("<i2").tobytes())
