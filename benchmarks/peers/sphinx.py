"""PocketSphinx, with its own English model and a grammar of the vocabulary."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pocketsphinx import Decoder

from benchmarks.peers.word import RATE, isolate
from fewwords.audio import Audio, Floats


class Sphinx:
    """Any sequence of the words, at the decoder's defaults but for `settings`."""

    repeat = "+"

    def __init__(self, words: Iterable[str], **settings: Any) -> None:
        self._decoder = Decoder(lm=None, samprate=RATE, loglevel="FATAL", **settings)
        rule = f"({' | '.join(words)}){self.repeat}"
        self._decoder.add_jsgf_string("words", f"#JSGF V1.0; grammar words; public <a> = {rule};")
        self._decoder.activate_search("words")

    def recognize(self, clip: Audio) -> str:
        return self._decode(clip.at_rate(RATE).samples, own_mean=True)

    def _decode(self, samples: Floats, *, own_mean: bool) -> str:
        self._decoder.start_utt()
        pcm = (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()
        self._decoder.process_raw(pcm, full_utt=own_mean)
        self._decoder.end_utt()
        hypothesis = self._decoder.hyp()
        return str(hypothesis.hypstr) if hypothesis else ""


class OneWordSphinx(Sphinx):
    """Exactly one word. Wide beams, a cut to the word and dithered padding each help it."""

    repeat = ""

    def __init__(self, words: Iterable[str], *, own_mean: bool = True) -> None:
        """Without `own_mean`, the cepstral mean runs on from one clip to the next."""
        super().__init__(words, beam=1e-80, wbeam=1e-60, pbeam=1e-80, bestpath=False)
        self._own_mean = own_mean
        self._rng = np.random.default_rng(0)

    def recognize(self, clip: Audio) -> str:
        padded = np.pad(0.5 * isolate(clip), RATE // 10)
        dither = 2.5e-4 * self._rng.standard_normal(len(padded), np.float32)
        return self._decode(padded + dither, own_mean=self._own_mean)
