"""Random numbers for the rows of a batch, drawn where the batch is so that a GPU never waits."""

import numpy as np
import torch


class Dice:
    """Each draw is a column, with one value for each row unless it is given a width."""

    def __init__(self, rows: int, device: torch.device, *seeds: int) -> None:
        self.rows, self._device = rows, device
        seed = int(np.random.SeedSequence(seeds).generate_state(1)[0])
        self._generator = torch.Generator(device).manual_seed(seed)

    def uniform(self, low: float, high: float, width: int = 1) -> torch.Tensor:
        values = torch.empty(self.rows, width, device=self._device)
        return values.uniform_(low, high, generator=self._generator)

    def normal(self, spread: float, width: int = 1) -> torch.Tensor:
        values = torch.empty(self.rows, width, device=self._device)
        return values.normal_(0, spread, generator=self._generator)

    def chance(self, share: float) -> torch.Tensor:
        return self.uniform(0, 1) < share

    def indices(self, count: int) -> torch.Tensor:
        """Shape (rows,): whole numbers below `count`."""
        return torch.randint(count, (self.rows,), generator=self._generator, device=self._device)

    def some_rows(self, share: float) -> torch.Tensor:
        """The numbers of that share of the rows, for work that is too slow to do on all."""
        return self.uniform(0, 1)[:, 0].argsort()[: max(1, round(share * self.rows))]

    def pieces(self, samples: torch.Tensor, length: int) -> torch.Tensor:
        """Shape (rows, length): stretches from anywhere in `samples`."""
        return samples.unfold(0, length, 1)[self.indices(len(samples) - length)].float()
