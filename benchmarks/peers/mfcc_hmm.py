"""The classical baseline: MFCCs, and one left-to-right Gaussian HMM an entry, by hmmlearn."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import librosa
import numba
import numpy as np
from hmmlearn.hmm import GaussianHMM
from librosa.effects import preemphasis
from numpy.typing import NDArray
from scipy.special import softmax

from fewwords.audio import Audio, Floats
from fewwords.corpus.takes import Segment, Take
from fewwords.progress import Progress, track

# With priors, the likelihood alone may dip at convergence, and hmmlearn warns of each dip.
logging.getLogger("hmmlearn").setLevel(logging.ERROR)

Doubles = NDArray[np.float64]

FRAMES_A_SECOND = 100
WINDOW_SECONDS = 0.025
CEPSTRA = 13
WORD_MEAN_SHARE = 0.8
"""One word's mean cepstrum describes the channel, but also the word, so not all is removed."""


@dataclass(frozen=True, kw_only=True)
class MfccHmm:
    """The defaults suit isolated words. `FOR_PHONES` has the usual settings for TIMIT."""

    name = "MFCC HMM"
    states: int = 12
    priors: bool = False
    """Whether to favour the entries that have more takes."""
    rate: int = 8_000
    """All audio is heard at this rate, so that a telephone call matches wide-band training."""
    variance_prior: float = 10
    """Each state's variance is drawn towards the global one, as if by this many frames."""
    range_db: float = 40
    """Whatever is further below the recording's peak is raised to this floor."""
    _analysed: WeakKeyDictionary[Audio, tuple[Doubles, Doubles]] = field(
        default_factory=WeakKeyDictionary, init=False, repr=False, compare=False
    )

    def train(self, takes: Sequence[Take], *, seed: int, progress: Progress) -> HmmClassifier:
        sequences = self.features([take.segment for take in takes])
        variance = np.vstack(sequences).var(axis=0) + 1e-6
        by_entry: dict[str, list[Doubles]] = {}
        for take, sequence in zip(takes, sequences, strict=True):
            by_entry.setdefault(take.text, []).append(sequence)
        entries = tuple(sorted(by_entry))
        hmms = [self._fit(by_entry[e], variance) for e in track(entries, "Training", progress)]
        counts = [len(by_entry[entry]) if self.priors else 1 for entry in entries]
        return HmmClassifier(self, entries, hmms, np.log(counts))

    def features(self, segments: Sequence[Segment]) -> list[Doubles]:
        """13 MFCCs and two orders of deltas, (frames, 39), with at least a frame for each state."""
        sequences = []
        for segment in segments:
            if segment.recording not in self._analysed:
                self._analysed[segment.recording] = self._mfcc(segment.recording)
            frames, decibels = self._analysed[segment.recording]
            if segment.span is None:
                first, end = _find_word(decibels)
                frames = frames.copy()
                frames[:, 1:CEPSTRA] -= WORD_MEAN_SHARE * frames[first:end, 1:CEPSTRA].mean(axis=0)
            else:
                first, end = (round(time * FRAMES_A_SECOND) for time in segment.span)
                frames = (frames - frames.mean(axis=0)) / (frames.std(axis=0) + 1e-6)
            chosen = np.linspace(first, max(first, end - 1), max(end - first, self.states))
            sequences.append(frames[chosen.round().astype(int).clip(max=len(frames) - 1)])
        return sequences

    def _mfcc(self, recording: Audio) -> tuple[Doubles, Doubles]:
        """The features and the level of each frame, both relative to the recording's peak."""
        samples = np.pad(recording.at_rate(self.rate).samples, (0, 2))
        window = round(WINDOW_SECONDS * self.rate)
        power = librosa.feature.melspectrogram(
            y=preemphasis(samples),
            sr=self.rate,
            n_fft=2 ** window.bit_length(),
            win_length=window,
            hop_length=self.rate // FRAMES_A_SECOND,
            n_mels=26,
            fmin=60,
            htk=True,
        )
        bands = librosa.power_to_db(power, ref=np.max, amin=1e-20, top_db=self.range_db)
        mfcc = librosa.feature.mfcc(S=np.asarray(bands), n_mfcc=CEPSTRA)
        delta = librosa.feature.delta(mfcc, width=5, mode="nearest")
        acceleration = librosa.feature.delta(delta, width=5, mode="nearest")
        level = librosa.power_to_db(power.sum(axis=0), ref=np.max, amin=1e-20, top_db=self.range_db)
        return np.vstack([mfcc, delta, acceleration]).T.astype(np.float64), np.asarray(level)

    def _fit(self, sequences: list[Doubles], variance: Doubles) -> Any:
        """Baum-Welch, from an even division of each take among the states."""
        shares = zip(*(np.array_split(s, self.states) for s in sequences), strict=True)
        by_state = [np.vstack(frames) for frames in shares]
        means = np.array([frames.mean(axis=0) for frames in by_state])
        hmm = _EndingHmm(
            self.states,
            params="tmc",
            init_params="",
            n_iter=8,
            implementation="log",
            transmat_prior=2,
            means_prior=means,
            means_weight=1e-3,
            covars_prior=self.variance_prior * variance,
            covars_weight=self.variance_prior + 1,
        )
        steps = np.eye(self.states) + np.eye(self.states, k=1)
        hmm.startprob_ = np.eye(self.states)[0]
        hmm.transmat_ = steps / steps.sum(axis=1, keepdims=True)
        hmm.means_, hmm.covars_ = means, np.tile(variance, (self.states, 1))
        return hmm.fit(np.vstack(sequences), [len(sequence) for sequence in sequences])


class _EndingHmm(GaussianHMM):  # type: ignore[misc]
    """hmmlearn lets a path end in any state, which leaves the last states poorly trained."""

    def _compute_log_likelihood(self, frames: Doubles) -> Doubles:
        emissions: Doubles = super()._compute_log_likelihood(frames)
        emissions[-1, :-1] = -np.inf
        return emissions


FOR_PHONES = MfccHmm(states=3, priors=True, rate=16_000, variance_prior=3, range_db=80)


class HmmClassifier:
    """Scores all entries at once, which is much faster than hmmlearn's `score` for each."""

    def __init__(
        self, engine: MfccHmm, entries: tuple[str, ...], hmms: list[Any], log_priors: Doubles
    ) -> None:
        self.entries = entries
        self._engine, self._log_priors = engine, log_priors
        means = np.vstack([hmm.means_ for hmm in hmms])
        variances = np.vstack([hmm.covars_.diagonal(axis1=1, axis2=2) for hmm in hmms])
        # A log density is linear in a frame's squares and values.
        self._slopes = np.hstack([-0.5 / variances, means / variances]).T
        self._offsets = -0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
        self._stay = np.log([hmm.transmat_.diagonal() for hmm in hmms])
        self._advance = np.log([hmm.transmat_.diagonal(1) for hmm in hmms])

    def classify(self, segments: Sequence[Segment]) -> Floats:
        scores = []
        for frames in self._engine.features(segments):
            emissions = np.hstack([frames**2, frames]) @ self._slopes + self._offsets
            scores.append(
                _forward(emissions.reshape(-1, *self._stay.shape), self._stay, self._advance)
            )
        return np.asarray(softmax(scores + self._log_priors, axis=1), np.float32)


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _forward(emissions: Doubles, stay: Doubles, advance: Doubles) -> Doubles:
    """Each entry's log likelihood, over the paths from its first state to its last."""
    alpha = emissions[0].copy()
    alpha[:, 1:] = -np.inf
    for emission in emissions[1:]:
        advanced = alpha[:, :-1] + advance
        alpha += stay
        alpha[:, 1:] = np.logaddexp(alpha[:, 1:], advanced)
        alpha += emission
    return np.ascontiguousarray(alpha[:, -1])


def _find_word(decibels: Doubles) -> tuple[int, int]:
    """The first and end frames of the run of sound that has the most energy."""
    background = np.percentile(decibels, 10)
    loud = np.flatnonzero(decibels >= background + 0.36 * (decibels.max() - background))
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > 0.2 * FRAMES_A_SECOND) + 1)
    word = max(runs, key=lambda run: np.sum(10 ** (decibels[run] / 20)))
    return max(0, word[0] - 3), min(len(decibels), word[-1] + 4)
