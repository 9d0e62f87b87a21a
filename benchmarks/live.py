"""A stream fed in 20 ms chunks: how late its results come, and what it costs."""

import time
from pathlib import Path

import numpy as np

import fewwords
from benchmarks import corpora
from benchmarks.strings import folds
from benchmarks.tables import percent, show
from fewwords import Audio

CHUNK_SECONDS = 0.02
TAIL_SECONDS = 3.5


def run(root: Path, draws: int) -> None:
    rows = []
    for name in ("Malayalam", "AN4"):
        samples = corpora.load_strings(root, name)
        models = [
            (fewwords.train([s.as_take() for s in train]), test) for train, test in folds(samples)
        ]
        for title, is_counted in (("Word count given", True), ("No grammar", False)):
            delays, busy, fed = [], 0.0, 0.0
            for model, sample in ((model, samples[i]) for model, test in models for i in test):
                said = sample.label.split()
                speech_end = model.align(sample.audio, sample.label).words[-1].end
                stream = model.stream(sample.audio.rate, words=len(said) if is_counted else None)
                started = time.process_time()
                answered, seconds = _last_answer(stream, sample.audio)
                busy, fed = busy + time.process_time() - started, fed + seconds
                delays += [1000 * (answered - speech_end)] if answered else []
            figures = (f"{delay:.0f}" for delay in np.percentile(delays, [50, 95, 100]))
            rows.append([name, title, str(len(delays)), *figures, percent(busy / fed)])
    header = ["Corpus", "Constraint", "Accepted", "Median ms", "95% ms", "Worst ms", "% of a core"]
    show("Audio between the end of speech and the final result", header, rows)


def _last_answer(stream: fewwords.Stream, speech: Audio) -> tuple[float | None, float]:
    """How much audio had been fed when the last words were accepted, and how much in all."""
    samples = np.pad(speech.samples, (0, round(TAIL_SECONDS * speech.rate)))
    pcm, size = Audio(samples, speech.rate).to_pcm(), 2 * round(CHUNK_SECONDS * speech.rate)
    answered = None
    for start in range(0, len(pcm), size):
        if any(result.words for result in stream.feed(pcm[start : start + size])):
            answered = (start + size) / 2 / speech.rate
    return answered, len(samples) / speech.rate
