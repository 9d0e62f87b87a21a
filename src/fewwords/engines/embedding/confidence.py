"""How likely it is that a stretch of frames really is the entry that the decoder chose."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustics import WordModels
from fewwords.engines.embedding.graph import FILLER, Stretch


@dataclass(frozen=True, eq=False)
class Judge:
    models: WordModels

    def confidence(self, stretch: Stretch, vectors: Floats, scores: Floats) -> float:
        rows = scores[stretch.start : stretch.end]
        lead = rows[np.arange(len(rows)), stretch.units] - rows[:, FILLER]
        return float(0.5 + 0.5 * np.tanh(10 * (lead.mean() - 0.15)))
