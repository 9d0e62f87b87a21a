"""The default engine on TIMIT's labelled segments, beside the MFCC HMM."""

from pathlib import Path

import numpy as np

import fewwords
from benchmarks.fuzzy_paper.data import timit
from benchmarks.peers.mfcc_hmm import FOR_PHONES
from benchmarks.tables import percent, show


def run(root: Path, draws: int) -> None:
    train, test = timit(root)
    rows = []
    for model in (fewwords.train(train), fewwords.train(train, engine=FOR_PHONES)):
        shares = model.classifier.classify([take.segment for take in test])
        said = np.array([model.entries.index(take.text) for take in test])
        is_said = np.argsort(-shares, axis=1) == said[:, None]
        rows.append(
            [model.engine, *(percent(is_said[:, :top].any(axis=1).mean()) for top in (1, 3, 6))]
        )
    show("TIMIT phones, unseen speakers", ["Engine", "Top-1 %", "Top-3 %", "Top-6 %"], rows)
