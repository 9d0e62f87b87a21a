"""Whisper-base, told that the speech is English, and held to the vocabulary."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from benchmarks.corpora import DIGITS
from benchmarks.peers.word import RATE
from fewwords.audio import Audio

MODEL = "openai/whisper-base"
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


class Whisper:
    """Chooses the word with the likeliest first token, in any case or as a numeral.

    Homophones are left out, and clips are padded: otherwise it takes many short words for "to".
    """

    def __init__(self, words: Sequence[str]) -> None:
        torch.set_num_threads(1)
        self._words = words
        self._model = WhisperForConditionalGeneration.from_pretrained(MODEL)
        self._processor = WhisperProcessor.from_pretrained(MODEL)
        self._prompt = torch.tensor([self._processor.tokenizer.convert_tokens_to_ids(PROMPT)])
        self._tokens = [self._tokens_of(word) for word in words]

    @torch.no_grad()
    def recognize(self, clip: Audio) -> str:
        samples = clip.at_rate(RATE).samples
        samples = np.pad(0.5 * samples / max(np.abs(samples).max(), 1e-9), RATE // 2)
        inputs = self._processor(samples, sampling_rate=RATE, return_tensors="pt")
        output = self._model(inputs.input_features, decoder_input_ids=self._prompt)
        logits = output.logits[0, -1]
        scores = torch.stack([logits[tokens].logsumexp(0) for tokens in self._tokens])
        return self._words[int(scores.argmax())]

    def _tokens_of(self, word: str) -> list[int]:
        numeral = [str(DIGITS.index(word))] if word in DIGITS else []
        encoded = (
            self._processor.tokenizer.encode(space + case(spelling), add_special_tokens=False)
            for spelling in (word, *numeral)
            for case in (str.lower, str.title, str.upper)
            for space in (" ", "")
        )
        return sorted({tokens[0] for tokens in encoded if len(tokens) == 1})
