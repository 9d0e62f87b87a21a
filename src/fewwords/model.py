"""A trained model: what users save, load and recognise with."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fewwords import engines
from fewwords.audio import AudioSource, Source, check_rate
from fewwords.corpus.spelling import describe_unknown, normalise, split_entries
from fewwords.corpus.takes import Segment
from fewwords.engines.protocol import (
    Classifier,
    Listener,
    Pronouncing,
    Ranking,
    Storable,
    Transcriber,
    Wakeable,
)
from fewwords.errors import AudioError, FewwordsError, MissingExtraError, ModelError, OptionError
from fewwords.grammar import Grammar, network
from fewwords.grammar.network import Network
from fewwords.options import DEFAULT_THRESHOLD, RecognitionOptions, Timers, parse_word_count
from fewwords.parallel import one_blas_thread
from fewwords.results import Reason, Result, Word, join
from fewwords.storage import modelfile
from fewwords.stream import Stream, with_meaning

MIN_CLIP_SECONDS = 0.03


class Model:
    """Made by `train` or `load`. It never changes, so threads can share it."""

    def __init__(self, classifier: Classifier, engine: str, training: Mapping[str, Any]) -> None:
        self.classifier = classifier
        self.engine = engine
        self.training = dict(training)
        """The seed, the speakers, each entry's number of takes, and any threshold or grammar."""
        self._transcriber = classifier if isinstance(classifier, Transcriber) else None
        self._extended: WeakKeyDictionary[Grammar, Transcriber] = WeakKeyDictionary()
        """With the new words of each grammar, for as long as a caller keeps that grammar."""

    def __reduce__(self) -> tuple[Any, ...]:
        """The caches cannot be pickled."""
        return type(self), (self.classifier, self.engine, self.training)

    def __repr__(self) -> str:
        return f"<fewwords.Model: {self.engine} engine, {len(self.entries)} entries>"

    @property
    def entries(self) -> tuple[str, ...]:
        return self.classifier.entries

    @property
    def language(self) -> str | None:
        """The code of the language in which spellings were read, if one was given."""
        return self.classifier.language if isinstance(self.classifier, Pronouncing) else None

    @property
    def pronunciations(self) -> Mapping[str, tuple[str, ...]]:
        """The phones of each entry that was learnt from its spelling: IPA, one for each variant."""
        return self.classifier.pronunciations if isinstance(self.classifier, Pronouncing) else {}

    @cached_property
    def grammar(self) -> Grammar | None:
        """The default grammar. It is parsed on first use, because the parser is slow to import."""
        jsgf = self.training.get("grammar")
        return None if jsgf is None else Grammar(jsgf, name="The model's default grammar")

    def options_in_force(self, options: RecognitionOptions) -> RecognitionOptions:
        """`options` with the default grammar, unless they replace it or turn it off."""
        if options.wants_default_grammar and self.grammar:
            return replace(options, grammar=self.grammar)
        return options

    def threshold_for(self, options: RecognitionOptions) -> float:
        """The lowest confidence that `options` accept, which is 0 when rejection is off."""
        if options.threshold is not None:
            return options.threshold
        return float(self.training.get("threshold", DEFAULT_THRESHOLD)) if options.reject else 0.0

    def recognize(
        self,
        source: AudioSource,
        rate: int | None = None,
        *,
        channel: int | None = None,
        **options: Any,
    ) -> Result:
        """Recognise a recording of any length.

        Args:
            source: A path, the bytes of an audio file, or an array of samples.
            rate: The rate of an array, in hertz.
            channel: The one channel to use, counted from 1. By default all are mixed.
            options: The fields of `RecognitionOptions`, such as `words` or `grammar`.
        """
        return self.recognize_source(
            Source(source, rate, channel), RecognitionOptions.of(**options)
        )

    def recognize_source(self, source: Source, options: RecognitionOptions) -> Result:
        """`recognize`, for a caller that has prepared its arguments."""
        options = self.options_in_force(options)
        if self._transcriber is None and not options.needs_transcriber:
            return self._classify(source, options.alternatives)
        if options.words is not None and options.threshold is None:
            self._require_transcriber("recognise several entries in a row")
        self._require_transcriber("use a grammar or a threshold")
        result = self._transcribe(source, *self._prepare(options), self.threshold_for(options))
        return with_meaning(result, options.grammar)

    def stream(
        self, rate: int, *, timers: Timers | None = None, wake: str | None = None, **options: Any
    ) -> Stream:
        """Start recognising live audio at `rate` hertz. The options are those of `recognize`.

        Args:
            wake: An entry that must be said before each command. With no grammar or word count,
                it is all that is listened for.
        """
        self._require_transcriber("recognise live audio")
        check_rate(rate, "The stream")
        chosen = self.options_in_force(RecognitionOptions.of(**options))
        transcriber, allowed = self._prepare(chosen)
        threshold = self.threshold_for(chosen)
        listen = transcriber.listen if wake is None else _listen_after(transcriber, wake, threshold)
        return Stream(listen(rate, allowed, threshold, timers or Timers()), rate, chosen.grammar)

    def align(
        self, source: AudioSource, text: str, rate: int | None = None, *, channel: int | None = None
    ) -> Result:
        """Find when each entry of `text` is said. A low confidence marks a doubtful one."""
        transcriber = self._require_transcriber("align a transcript")
        said = split_entries(text, self.entries)
        if not said:
            raise OptionError("The transcript is empty.")
        if unknown := [entry for entry in said if entry not in self.entries]:
            raise OptionError(f"In the transcript, {describe_unknown(unknown[0], self.entries)}")
        recording = Source(source, rate, channel)
        allowed = network.exactly(tuple(map(self.entries.index, said)))
        result = self._transcribe(recording, transcriber, allowed, threshold=0)
        if result.reason is Reason.TOO_LONG:
            raise AudioError(f"{recording} is too long to align. Split it into parts.")
        if not result.words:
            raise AudioError(f"{recording} has too little speech for the transcript.")
        return result

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained file. If that fails, an old file at `path` is intact."""
        if not isinstance(self.classifier, Storable):
            raise ModelError(f"The {self.engine} engine's classifier has no store method.")
        modelfile.write(Path(path), self.classifier.store(), self.training)

    def describe(self) -> list[str]:
        """What the engine has learnt, as lines of text."""
        return self.classifier.describe() if isinstance(self.classifier, Storable) else []

    def transcriber_for(self, grammar: Grammar) -> Transcriber:
        """The classifier, with any new words of `grammar`. It is kept while `grammar` lives."""
        if grammar not in self._extended:
            own = self._require_transcriber("use a grammar")
            with one_blas_thread():
                self.adopt(grammar, self._add_words(own, grammar))
        return self._extended[grammar]

    def adopt(self, grammar: Grammar, transcriber: Transcriber) -> None:
        """Keep what `transcriber_for` gave, perhaps in a copy of this model in another process."""
        self._extended[grammar] = transcriber

    def _require_transcriber(self, purpose: str) -> Transcriber:
        if self._transcriber is None:
            raise OptionError(
                f"The {self.engine} engine classifies one entry a clip, and cannot {purpose}. "
                f"Train with the {engines.DEFAULT} engine for that."
            )
        return self._transcriber

    def _prepare(self, options: RecognitionOptions) -> tuple[Transcriber, Network | None]:
        """A transcriber that has all the words of `options`, and the sequences that they allow."""
        assert self._transcriber is not None
        transcriber, allowed = self._transcriber, None
        if options.words is not None:
            allowed = network.counted(len(self.entries), *parse_word_count(options.words))
        elif grammar := options.grammar:
            transcriber = self.transcriber_for(grammar)
            allowed = grammar.network(transcriber.entries)
        if not options.alternatives:
            return transcriber, allowed
        if not isinstance(transcriber, Ranking):
            raise OptionError(f"The {self.engine} engine cannot give alternatives.")
        return transcriber.with_alternatives(options.alternatives), allowed

    def _add_words(self, transcriber: Transcriber, grammar: Grammar) -> Transcriber:
        if self.engine != engines.DEFAULT or not self.language:
            return transcriber
        recorded = (entry for entry, takes in self.training.get("takes", {}).items() if takes)
        words = grammar.new_words(self.entries, recorded)
        return engines.add_words(transcriber, words) if words else transcriber

    def _transcribe(
        self, source: Source, transcriber: Transcriber, allowed: Network | None, threshold: float
    ) -> Result:
        """Feed a recording to a listener. Under a network, it is one utterance."""
        blocks = source.blocks()
        block = next(blocks)
        timers = None if allowed else Timers()
        listener = transcriber.listen(block.rate, allowed, threshold, timers)
        results = []
        with one_blas_thread():
            for following in blocks:
                results += listener.push(block.samples)
                block = following
                if allowed and len(results) > 1:
                    break
            results += listener.push(block.samples, last=True)
        return Result(reason=Reason.TOO_LONG) if allowed and len(results) > 1 else join(results)

    def _classify(self, source: Source, alternatives: int) -> Result:
        clip = source.read()
        if clip.seconds < MIN_CLIP_SECONDS or not np.ptp(clip.samples):
            return Result(reason=Reason.NO_SPEECH)
        try:
            with one_blas_thread():
                (shares,) = self.classifier.classify([Segment(clip)])
        except AudioError as error:  # an engine knows nothing of files, so it cannot name this one
            raise AudioError(str(error).replace(Source.name, source.name, 1)) from error
        ranked = []
        for entry in np.argsort(-shares, kind="stable")[: max(1, alternatives)]:
            confidence = round(float(shares[entry]), 3)
            word = Word(self.entries[entry], 0.0, round(clip.seconds, 3), confidence)
            ranked.append(Result((word,), confidence=confidence))
        return replace(ranked[0], alternatives=tuple(ranked[:alternatives]))


def _listen_after(transcriber: Transcriber, wake: str, threshold: float) -> Callable[..., Listener]:
    """What stands in for `transcriber.listen` when there is a wake word."""
    if not isinstance(transcriber, Wakeable):
        raise OptionError("This model's engine cannot listen for a wake word.")
    if (entry := normalise(wake)) not in transcriber.entries:
        raise OptionError(f"For the wake word, {describe_unknown(entry, transcriber.entries)}")
    if not threshold:
        raise OptionError("Any sound would pass for the wake word. Give a threshold above 0.")
    return partial(transcriber.listen_after, transcriber.entries.index(entry))


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model file. This runs no code from it, and opens no other file."""
    stored, training = modelfile.read(Path(path))
    try:
        return Model(engines.restore(stored), stored.engine, training)
    except MissingExtraError:
        raise
    except (FewwordsError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"{os.fspath(path)} is not a usable model: {error}") from error
