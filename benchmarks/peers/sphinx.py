"""PocketSphinx, with its own English model and a digit-loop grammar."""

from collections.abc import Iterable

from pocketsphinx import Decoder

from fewwords.audio import Audio

RATE = 16_000


class Sphinx:
    def __init__(self, words: Iterable[str], insertion_penalty: float) -> None:
        self._decoder = Decoder(lm=None, samprate=RATE, wip=insertion_penalty, loglevel="FATAL")
        grammar = f"#JSGF V1.0; grammar digits; public <digits> = ({' | '.join(words)})+;"
        self._decoder.add_jsgf_string("digits", grammar)
        self._decoder.activate_search("digits")

    def recognize(self, clip: Audio) -> str:
        pcm = (clip.at_rate(RATE).samples.clip(-1, 1) * 32767).astype("<i2").tobytes()
        self._decoder.start_utt()
        self._decoder.process_raw(pcm, full_utt=True)
        self._decoder.end_utt()
        hypothesis = self._decoder.hyp()
        return str(hypothesis.hypstr) if hypothesis else ""
