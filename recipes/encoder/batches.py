"""Training batches: rows of clips and pauses, degraded, beside the targets of the clean clips."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch.nn import functional

from recipes.encoder import degrade, features
from recipes.encoder.dice import Dice
from recipes.encoder.layout import PAUSE, ROW_FRAMES, Layout, Layouts
from recipes.encoder.noises import Noises
from recipes.encoder.phones import LETTER
from recipes.encoder.store import FRAME, ClipStore
from recipes.encoder.student import DELAY_FRAMES

ROW_SAMPLES = ROW_FRAMES * FRAME
GROUP_ROWS, GROUP_FRAMES = 32, 2_048
"""The contrastive losses compare so many frames within each group of about so many rows."""
NOISY_SHARE, NOISY_SNR_DB, QUIET_SNR_DB = 0.6, (3, 20), (20, 60)
TALK_DEPTH_DB = (12, 25)
ROOM_SHARE, BANG_SHARE, CLIPPED_SHARE = 0.2, 0.15, 0.08
LEVEL_FRAMES = 10  # a sound's level is that of its loudest 200 ms
BLOCK_FRAMES = 100_000


class Batch(NamedTuple):
    """The rows, end to end. The last `DELAY_FRAMES` have features but no targets."""

    features: torch.Tensor  # (steps, STEP_FEATURES)
    targets: torch.Tensor  # (frames, DIMENSIONS), zero away from speech
    is_speech: torch.Tensor  # (frames,)
    is_known: torch.Tensor  # (frames,): whether the audio so far shows what the target should be
    spoken: torch.Tensor  # (groups, GROUP_FRAMES): some frames of speech
    labelled: torch.Tensor  # (groups, GROUP_FRAMES): some frames that have a phone
    phones: torch.Tensor  # the labels of those


class Batches:
    """Holds all the audio and targets on `device`, and mixes a whole batch at once there."""

    def __init__(self, work: Path, rows: int, seed: int, device: str) -> None:
        self._rows, self._seed = rows, seed
        speech = ClipStore(work / "speech")
        degrade.transmit_some(speech, seed)
        self._pcm, self._targets, self._phones, self._is_speech, self._has_target = (
            torch.from_numpy(array).to(device)
            for array in (
                speech.pcm,
                np.load(work / "targets.npy"),
                np.load(work / "phones.npy"),
                speech.is_speech,
                # The energy detector misses faint consonants at the edges of words.
                ndimage.maximum_filter1d(speech.is_speech, 5),
            )
        )
        levels = torch.cat(
            [_levels(part[None])[0] for part in torch.split(self._pcm, BLOCK_FRAMES)]
        )
        self.layouts = Layouts(speech, levels.cpu().numpy(), rows, seed)
        self._noises = Noises(ClipStore(work / "noise"), self._pcm.flatten(), rows, seed)
        self._rooms = degrade.Rooms(ClipStore(work / "rooms"), seed, device)
        self._channels = degrade.Channels(device)

    def mix(self, layout: Layout, step: int) -> Batch:
        """The batch depends only on the seed and `step`, so a resumed run sees the same data."""
        layout = Layout(*(each.to(self._pcm.device, non_blocking=True) for each in layout))
        dice = Dice(self._rows, self._pcm.device, self._seed, step)
        power = features.power_spectrogram(self._samples(layout, dice, step))
        origins = layout.origins.flatten()[:-DELAY_FRAMES]
        is_clip = origins != PAUSE
        is_speech = is_clip & self._is_speech[origins]
        groups = max(1, self._rows // GROUP_ROWS)
        labelled = _spread(is_speech & (self._phones[origins, LETTER] > 0), groups)
        return Batch(
            features.step_features(power @ self._channels.filterbanks(dice)).flatten(0, 1),
            self._targets[origins] * (is_clip & self._has_target[origins])[:, None],
            is_speech.float(),
            layout.is_known.flatten()[:-DELAY_FRAMES].float(),
            _spread(is_speech, groups),
            labelled,
            self._phones[origins[labelled]].long(),
        )

    def _samples(self, layout: Layout, dice: Dice, step: int) -> torch.Tensor:
        clean = (self._pcm[layout.sources] * layout.gains[..., None]).flatten(1)
        samples = degrade.change_speed(clean, layout.speeds, ROW_SAMPLES)
        talk = dice.pieces(self._pcm.flatten(), ROW_SAMPLES)
        level = _levels(talk.view(dice.rows, -1, FRAME)).amax(1, keepdim=True)
        samples.addcmul_(talk, layout.has_talk * 10 ** (-dice.uniform(*TALK_DEPTH_DB) / 20) / level)
        self._rooms.reverberate_some(samples, ROOM_SHARE, dice)
        snr_db = dice.uniform(*NOISY_SNR_DB).where(
            dice.chance(NOISY_SHARE), dice.uniform(*QUIET_SNR_DB)
        )
        samples.addcmul_(self._noises.draw(ROW_SAMPLES, dice, step), 10 ** (-snr_db / 20))
        # A bang sets the level, and the speech after it must still count.
        bang_gains = dice.chance(BANG_SHARE) * 10 ** dice.uniform(0.3, 1.6)
        samples.addcmul_(self._noises.bangs(ROW_SAMPLES, dice), bang_gains)
        overload = dice.uniform(1, 5).where(dice.chance(CLIPPED_SHARE), 1)
        samples *= overload / (samples.abs().amax(1, keepdim=True) + 1e-9)
        return (
            samples.clip_(-1, 1).view(dice.rows, -1, FRAME) * layout.is_live[..., None]
        ).flatten(1)


def _spread(is_wanted: torch.Tensor, groups: int) -> torch.Tensor:
    """An even sample of the wanted frames. Its size is fixed, so that the losses compile once."""
    counts, size = is_wanted.cumsum(0), groups * GROUP_FRAMES
    ranks = torch.arange(size, device=counts.device) * counts[-1] // size
    return torch.searchsorted(counts, ranks + counts[-1].clamp(max=1)).view(groups, -1)


def _levels(frames: torch.Tensor) -> torch.Tensor:
    """Map (rows, frames, FRAME) to the root mean square of the 200 ms around each frame."""
    power = frames.float().square().mean(2)
    smooth = functional.avg_pool1d(power, LEVEL_FRAMES, 1, LEVEL_FRAMES // 2)[:, :-1]
    return torch.sqrt(smooth + 1)
