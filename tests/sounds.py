"""Test inputs, made in code or from the demo's synthetic speech."""

import io
from functools import cache
from importlib.resources import files
from pathlib import Path

import av
import numpy as np

from fewwords import Audio, Segment, Take, audio

DEMO = Path(str(files("fewwords") / "demo"))
DIGITS = ("പൂജ്യം", "ഒന്ന്", "രണ്ട്", "മൂന്ന്", "നാല്", "അഞ്ച്", "ആറ്", "ഏഴ്", "എട്ട്", "ഒമ്പത്")
RATE = 16_000


@cache
def digit(number, voice="m7"):
    samples = audio.read(DEMO / f"synthetic/{number}_{voice}.opus").at_rate(RATE).samples
    loud = np.flatnonzero(np.abs(samples) > 0.003)
    return samples[loud[0] : loud[-1]]


def pause(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def say(*parts, voice="m7"):
    """Each int is that digit and a short gap, and each float is a pause of so many seconds."""
    return np.concatenate(
        [
            pause(p) if isinstance(p, float) else np.append(digit(p, voice), pause(0.06))
            for p in parts
        ]
    )


def lowered(samples, decibels):
    return samples * np.float32(10 ** (-decibels / 20))


def talk(seconds, depth_db=0, seed=0):
    """Another voice, which says digits backwards, with no pause."""
    numbers = (
        np.random.default_rng(seed).choice([0, 1, 2, 3, 5, 9], 4 * round(seconds + 1)).tolist()
    )
    return lowered(say(*numbers, voice="f5")[::-1][: round(seconds * RATE)], depth_db)


def over_talk(samples, depth_db, seed=0):
    return samples + talk(len(samples) / RATE, depth_db, seed)


def english(corpora, *numbers, take=0):
    """Digits said by one real speaker, for typed entries, which are not made for synthetic ones."""
    paths = (corpora / f"fsdd/recordings/{number}_jackson_{take}.wav" for number in numbers)
    clips = (audio.read(path).at_rate(RATE).samples for path in paths)
    return np.concatenate([np.append(clip, pause(0.2)) for clip in clips])


def doubtful():
    """The digit 4 in hiss, which the demo's model names rightly, but not with certainty."""
    samples = say(0.3, 4, 0.3)
    return samples + np.random.default_rng(0).normal(0, 0.02, len(samples)).astype(np.float32)


def text(*numbers):
    return " ".join(DIGITS[number] for number in numbers)


def take(label, samples, name="A take"):
    return Take(tuple(label.split("+")), Segment(Audio(samples, RATE)), name=name)


def play(stream, samples, chunk_seconds=0.02):
    """Each result, with the seconds of audio that had been fed when it came."""
    size, timed = round(chunk_seconds * RATE), []
    for start in range(0, len(samples), size):
        timed += [(r, (start + size) / RATE) for r in stream.feed(samples[start : start + size])]
    return timed + [(result, np.inf) for result in stream.finish()]


def pcm(samples):
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()


def encode(samples, container="wav", codec="pcm_s16le", rate=RATE, **options):
    """A file's bytes, from samples at RATE of shape (samples,) or (2, samples)."""
    channels = np.atleast_2d(samples).astype(np.float32)
    layout = "mono" if len(channels) == 1 else "stereo"
    frame = av.AudioFrame.from_ndarray(channels, "fltp", layout)
    frame.sample_rate = RATE
    file = io.BytesIO()
    with av.open(file, "w", container, options) as output:
        stream = output.add_stream(codec, rate, layout=layout)
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(samples))
    return path
