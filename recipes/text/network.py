"""The text model as PyTorch trains it. `fewwords.engines.embedding.text.model` runs it."""

import csv
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from fewwords.engines.embedding.text import inputs, ipa
from fewwords.engines.embedding.text.model import STATES_PER_PHONE

WIDTH, HIDDEN, BLOCKS = 256, 320, 4
LETTER_DROPOUT = 0.3
"""A letter must then be known by its articulatory features, as one that was never heard is."""
DROPOUT, DROPOUT_MASKS = 0.3, 128
OUTPUT_SCALE = 0.05


def articulatory_features(table: Path, tags: Sequence[str]) -> torch.Tensor:
    """Each tag's features from PanPhon's `ipa_bases.csv`. Only letters have any."""
    with table.open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    values = {"+": 1.0, "0": 0.0, "-": -1.0}
    known = {unicodedata.normalize("NFC", row[0]): [values[v] for v in row[1:]] for row in rows}
    letters, none = set(ipa.LETTERS), [0.0] * (len(names) - 1)
    return torch.tensor([known[tag] if tag in letters else none for tag in tags])


class Block(nn.Module):
    """A residual block that sees each phone with its two neighbours."""

    def __init__(self) -> None:
        super().__init__()
        self.expand = nn.Linear(3 * WIDTH, HIDDEN)
        self.contract = nn.Linear(HIDDEN, WIDTH, bias=False)

    def forward(self, phones: torch.Tensor, joined: torch.Tensor) -> torch.Tensor:
        normed = functional.layer_norm(phones, (WIDTH,)).to(joined.dtype)
        before = functional.pad(normed[:-1] * joined, (0, 0, 1, 0))
        after = functional.pad(normed[1:] * joined, (0, 0, 0, 1))
        hidden = self.expand(torch.cat([before, normed, after], dim=1)).relu()
        if self.training:
            # Drawing a mask for each phone would take as long as the layer itself.
            masks = functional.dropout(hidden.new_ones(DROPOUT_MASKS, HIDDEN), DROPOUT)
            hidden = hidden * masks[torch.randint(DROPOUT_MASKS, (len(hidden),))]
        return torch.add(phones, self.contract(hidden))


class Network(nn.Module):
    features: torch.Tensor

    def __init__(self, features: torch.Tensor, vector_width: int) -> None:
        super().__init__()
        self.register_buffer("features", features)
        # These start at zero, so that a tag that is never seen changes nothing.
        self.tags = nn.Parameter(torch.zeros(len(features), WIDTH))
        self.articulation = nn.Linear(features.shape[1], WIDTH, bias=False)
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.means = nn.Linear(WIDTH, STATES_PER_PHONE * vector_width)
        self.log_durations = nn.Linear(WIDTH, STATES_PER_PHONE)

    def forward(self, rows: torch.Tensor, joined: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Map tags (phones, COLUMNS) to means (states, width) and log durations (states,).

        Args:
            joined: (phones - 1,): whether each phone can see the next.
        """
        tags = self.features.new_zeros(len(rows), len(self.tags)).scatter_(1, rows, 1.0)
        tags[:, 0] = 0  # the number of no tag
        articulation = self.articulation(tags @ self.features)
        if self.training:
            dropped = torch.rand(len(rows), device=rows.device) < LETTER_DROPOUT
            tags[dropped, rows[dropped, inputs.LETTER]] = 0
        phones = tags @ self.tags + articulation
        for block in self.blocks:
            phones = block(phones, joined[:, None].to(phones.dtype))
        normed = functional.layer_norm(phones, (WIDTH,))
        means = OUTPUT_SCALE * self.means(normed).float().reshape(STATES_PER_PHONE * len(rows), -1)
        return means, self.log_durations(normed).float().ravel()
