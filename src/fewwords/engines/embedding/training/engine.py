"""From takes, text and earlier models to a trained classifier."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from fewwords.audio import Audio, Floats
from fewwords.corpus.takes import Take
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.classifier import EmbeddingClassifier
from fewwords.engines.embedding.encoder.cache import FrameCache
from fewwords.engines.embedding.knowledge import Lexicon, Statistics
from fewwords.engines.embedding.stored_form import NAME
from fewwords.engines.embedding.text.model import Prediction
from fewwords.engines.embedding.tone import contrasts
from fewwords.engines.embedding.training import growing, spelling
from fewwords.engines.embedding.training.agreement import reconcile
from fewwords.engines.embedding.training.assembly import assemble
from fewwords.engines.embedding.training.codebook import learn_codebook
from fewwords.engines.embedding.training.discriminants import scatter_of
from fewwords.engines.embedding.training.examples import directions, prepare, summarise
from fewwords.engines.embedding.training.fitting import fit
from fewwords.engines.embedding.training.growing import Foundation
from fewwords.engines.embedding.training.homophones import warn_of_homophones
from fewwords.engines.embedding.training.screening import with_speech
from fewwords.engines.embedding.tuning import Tuning
from fewwords.engines.protocol import TrainingSet
from fewwords.progress import Progress, track


@dataclass(frozen=True, kw_only=True)
class EmbeddingEngine:
    name: ClassVar[str] = NAME

    counter_examples: Sequence[Audio] = ()
    """Recordings of words and sounds that must be rejected."""
    tuning: Tuning = field(default_factory=Tuning)
    _cache: FrameCache | None = field(default=None, repr=False, compare=False)

    def with_cache(self) -> EmbeddingEngine:
        return replace(self, _cache=self._cache or FrameCache())

    def usable(self, takes: Sequence[Take], progress: Progress) -> list[Take]:
        encoded = bundle.encoder(self._cache).encode_segments(take.segment for take in takes)
        return [take for take, _ in with_speech(takes, encoded, progress)]

    def train(self, takes: Sequence[Take], *, seed: int, progress: Progress) -> EmbeddingClassifier:
        return self.learn(TrainingSet(takes=takes), seed=seed, progress=progress)

    def learn(self, data: TrainingSet, *, seed: int, progress: Progress) -> EmbeddingClassifier:
        if data.earlier:
            base = growing.from_models(data.earlier, self._cache)
        else:
            base = growing.from_bundle(self.tuning, self._cache)
        names = {entry for take in data.takes for entry in take.entries}
        names |= {typed.entry for typed in data.typed}
        entries = tuple(sorted(names.union(*(each.entries for each in data.earlier.values()))))

        lexicon = spelling.read(data, base)
        grammar = data.grammar.network(entries) if data.grammar else None
        variants = spelling.predict(lexicon, entries, grammar, seed)
        statistics, priors = _learn_from_takes(data.takes, lexicon, variants, base, seed, progress)
        # Where an entry's takes and its spelling disagree, the takes are trusted.
        doubted = statistics.recorded.keys() - priors.keys()
        variants = {entry: own for entry, own in variants.items() if entry not in doubted}
        lexicon = lexicon.only(list(variants))
        places = defaultdict(set)
        for arc in grammar.arcs if grammar else ():
            places[entries[arc.entry]].add(arc.source)
        tones = contrasts.find(entries, statistics.recorded, lexicon)
        tonal = {(entries[one], entries[other]) for one, other in tones.rivals} if tones else set()
        warn_of_homophones(lexicon, variants, places, tonal)

        models = assemble(entries, statistics, variants, priors, base.codebook, base.tuning)
        counter_vectors = self._counter_vectors(base, seed, progress)
        codebook = np.concatenate([base.codebook, counter_vectors])
        models = replace(models, codebook=codebook, tones=tones)
        statistics = replace(statistics, counter_vectors=len(counter_vectors))
        return EmbeddingClassifier(
            entries, base.encoder, models, base.confidence, lexicon, statistics
        )

    def _counter_vectors(self, base: Foundation, seed: int, progress: Progress) -> Floats:
        """The sounds of counter-examples. They join the filler, which a word must beat."""
        if not self.counter_examples:
            return base.counter_vectors
        recordings = track(self.counter_examples, "Encoding counter-examples", progress)
        frames = np.concatenate([base.encoder.encode(recording) for recording in recordings])
        return np.concatenate([base.counter_vectors, learn_codebook(frames, base.tuning, seed)])


def _learn_from_takes(
    takes: Sequence[Take],
    lexicon: Lexicon,
    variants: Mapping[str, Sequence[Prediction]],
    base: Foundation,
    seed: int,
    progress: Progress,
) -> tuple[Statistics, dict[str, Prediction]]:
    """The statistics of new and earlier takes, and the variant that each entry's takes say."""
    codebook, tuning, earlier = base.codebook, base.tuning, base.statistics.values()
    names = {entry for take in takes for entry in take.entries}
    entries = sorted(names.union(*(each.recorded for each in earlier)))
    examples = prepare(takes, entries, base.encoder, codebook, tuning, seed, progress)
    examples += [
        summarise(f'"{entry}" in {name}', number, statistics.recorded[entry], codebook)
        for name, statistics in base.statistics.items()
        for number, entry in enumerate(entries)
        if entry in statistics.recorded
    ]
    unchanged = lexicon.spellings.keys() - names
    settled = {entry for entry in unchanged if base.has_believed(entry, lexicon.spellings[entry])}
    examples, priors = reconcile(examples, entries, variants, settled, codebook, tuning)
    recorded = fit(examples, codebook, tuning, progress) if examples else []
    means = [directions(each.sums) for each in recorded]
    new = [example for example in examples if not example.summary]
    scatter, frames = scatter_of(new, means, base.encoder.width)
    for each in earlier:
        scatter, frames = scatter + each.scatter, frames + each.frames
    used = {example.take for example in new}
    left_out = frozenset(index for index, take in enumerate(takes) if take not in used)
    by_entry = dict(zip(entries, recorded, strict=True))
    return Statistics(by_entry, scatter, frames, left_out=left_out), priors
