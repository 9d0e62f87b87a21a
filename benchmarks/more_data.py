"""How the error moves with more speakers, and with noise."""

from pathlib import Path

import numpy as np

import fewwords
from benchmarks import corpora
from benchmarks.corpora import Sample
from benchmarks.outcomes import mistakes
from benchmarks.tables import percent, show

SPEAKERS = (1, 2, 3, 5, 10, 15)
SNRS_DB = (5, 10, 20)


def run(root: Path, draws: int) -> None:
    samples, noises = corpora.load_isolated(root, "Gujarati"), corpora.load_noises(root)
    curve = [_error(samples, samples, speakers, draws) for speakers in SPEAKERS]
    show("Gujarati error in percent", ["Training speakers", *map(str, SPEAKERS)], [["", *curve]])
    calls = (corpora.as_noisy_calls(samples, noises, snr_db) for snr_db in SNRS_DB)
    noisy = [_error(samples, heard, 5, draws) for heard in calls]
    show("Gujarati noisy calls", ["SNR in dB", *map(str, SNRS_DB)], [["", *noisy]])


def _error(samples: list[Sample], heard: list[Sample], speakers: int, draws: int) -> str:
    wrong = []
    for seed in range(draws):
        train, test = corpora.draw_speakers(samples, speakers, seed)
        model = fewwords.train([samples[index].as_take() for index in train])
        wrong += list(mistakes(model, [heard[index] for index in test]))
    return percent(np.mean(wrong))
