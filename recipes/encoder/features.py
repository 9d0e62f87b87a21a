"""The student's input: log-mel bands relative to the recent level, so that gain cannot matter."""

import torch
from torch.nn import functional

from recipes.encoder.store import RATE

WINDOW = 400  # 25 ms
HOP = 160  # 10 ms
HOPS_PER_STEP = 4  # the network takes one step every 40 ms
BANDS = 48
STEP_FEATURES = HOPS_PER_STEP * BANDS + 1
LEVEL_STEPS = 40  # the level is the loudest moment of the last 1.6 s
FLOOR = 1e-6  # 60 dB below the level
SILENCE = 1e-20  # the level of digital zeros
MAX_RISE = 4.0
LOG_CENTRE = -7.0
LOG_SPREAD = 3.0

BIN_HERTZ = torch.fft.rfftfreq(WINDOW, 1 / RATE)


def power_spectrogram(samples: torch.Tensor) -> torch.Tensor:
    """Map (rows, samples) to (rows, hops, bins), as the product's `Spectrogram` does."""
    slopes = functional.pad(samples.diff(), (WINDOW - HOP + 1, 0))
    window = torch.hann_window(WINDOW, device=samples.device)
    spectrum = torch.fft.rfft(slopes.unfold(1, WINDOW, HOP) * window)
    return torch.addcmul(spectrum.real.square(), spectrum.imag, spectrum.imag)


def filterbank(warp: float = 1.0) -> torch.Tensor:
    """Weights (bins, BANDS + 1): the mel bands, then the band that sets the level.

    `warp` above 1 makes the formants appear lower, as from a longer vocal tract.
    """
    low, high = torch.log1p(torch.tensor([60.0, 7_600.0]) / 700).tolist()
    edges = 700 * torch.linspace(low, high, BANDS + 2).expm1()
    edges = edges * warp ** (1 - (edges / 8_000) ** 4)  # the top edge stays inside the spectrum
    hertz = BIN_HERTZ[:, None]
    rising = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - hertz) / (edges[2:] - edges[1:-1])
    # The telephone band sets the level, so that 8 kHz and wide-band audio get the same one.
    level_band = ((hertz >= 300) & (hertz <= 3_400)).float()
    weights = torch.cat([torch.minimum(rising, falling).clamp(min=0), level_band], dim=1)
    # Differencing tilts the spectrum. Undo that below 1 kHz, and keep it above as pre-emphasis.
    return weights / torch.sin(torch.pi * hertz.clamp(60, 1_000) / RATE).square()


def step_features(bands: torch.Tensor) -> torch.Tensor:
    """Map filterbank outputs (rows, hops, BANDS + 1) to (rows, steps, STEP_FEATURES)."""
    bands = torch.unflatten(bands, 1, (-1, HOPS_PER_STEP))
    loudest = functional.pad(bands[..., -1].amax(2), (LEVEL_STEPS, 0))
    levels = functional.max_pool1d(loudest, LEVEL_STEPS, stride=1)[..., None] + SILENCE
    previous, level = levels[:, :-1], levels[:, 1:]
    log_mel = (bands[..., :-1].flatten(2) / level + FLOOR).log()
    # Dividing by the level hides onsets, so its change is a feature too.
    rise = (level.log() - previous.log()).clamp(-MAX_RISE, MAX_RISE)
    return torch.cat([(log_mel - LOG_CENTRE) / LOG_SPREAD, rise], dim=2)
