"""What training starts from: the bundled files, or the models that it adds to."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fewwords.audio import Floats
from fewwords.corpus.takes import TypedEntry
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.classifier import EmbeddingClassifier
from fewwords.engines.embedding.confidence.model import ConfidenceModel
from fewwords.engines.embedding.encoder.cache import FrameCache
from fewwords.engines.embedding.encoder.network import Encoder
from fewwords.engines.embedding.knowledge import Lexicon, Statistics
from fewwords.engines.embedding.text.model import TextModel
from fewwords.engines.embedding.tuning import Tuning
from fewwords.engines.protocol import Classifier
from fewwords.errors import ModelError


@dataclass(frozen=True, eq=False)
class Foundation:
    encoder: Encoder
    confidence: ConfidenceModel
    tuning: Tuning
    codebook: Floats
    """Of speech in general."""
    counter_vectors: Floats
    """What earlier counter-examples added to the codebook."""
    statistics: Mapping[str, Statistics] = field(default_factory=dict)
    """By the name of the earlier model, as are `lexicons`."""
    lexicons: Mapping[str, Lexicon] = field(default_factory=dict)

    def typed(self) -> Iterator[TypedEntry]:
        """The spellings that the earlier models believed."""
        for name, lexicon in self.lexicons.items():
            for entry, spellings in lexicon.spellings.items():
                yield from (TypedEntry(entry, spelling, name) for spelling in spellings)

    def has_believed(self, entry: str, spellings: Sequence[str]) -> bool:
        """Whether these very spellings were checked against all the entry's earlier takes."""
        return all(
            self.lexicons[name].spellings.get(entry) == spellings
            for name, statistics in self.statistics.items()
            if entry in statistics.recorded
        )

    def text_model(self) -> TextModel:
        """A text model predicts the vectors of one encoder, so an earlier model's comes first."""
        for lexicon in self.lexicons.values():
            if lexicon.text_model:
                return lexicon.text_model
        if self.lexicons and self.encoder.graph != bundle.encoder_graph():
            raise ModelError(
                f"{min(self.lexicons)} has another release's encoder and no text model for it, so "
                "it can learn from takes only. To use text, train it again from its takes."
            )
        return TextModel.bundled()


def from_bundle(tuning: Tuning, cache: FrameCache | None) -> Foundation:
    codebook = bundle.filler_codebook()
    return Foundation(bundle.encoder(cache), bundle.confidence(), tuning, codebook, codebook[:0])


def from_models(earlier: Mapping[str, Classifier], cache: FrameCache | None) -> Foundation:
    """The first model gives the parts that belong with its encoder, which all must share."""
    checked = {name: _growable(name, classifier) for name, classifier in earlier.items()}
    first_name, (first, first_statistics) = next(iter(checked.items()))
    counter_vectors = []
    for name, (classifier, statistics) in checked.items():
        if classifier.encoder.graph != first.encoder.graph:
            raise ModelError(
                f"{first_name} and {name} have different encoders, so they cannot be merged. Add "
                "the takes or the word list of one to the other."
            )
        counter_vectors.append(split_codebook(classifier, statistics)[1])
    # A cache is shared with models that are trained afresh, so it suits only the bundled encoder.
    is_cached = cache and first.encoder.graph == bundle.encoder_graph()
    return Foundation(
        Encoder(first.encoder.graph, cache) if is_cached else first.encoder,
        first.confidence,
        first.models.tuning,
        split_codebook(first, first_statistics)[0],
        np.unique(np.concatenate(counter_vectors), axis=0),
        {name: statistics for name, (_, statistics) in checked.items()},
        {name: classifier.lexicon for name, (classifier, _) in checked.items()},
    )


def _growable(name: str, classifier: Classifier) -> tuple[EmbeddingClassifier, Statistics]:
    if not isinstance(classifier, EmbeddingClassifier):
        raise ModelError(
            f"{name} was not trained by the embedding engine, so it cannot grow. Train again from "
            "all the takes."
        )
    if classifier.statistics is None:
        raise ModelError(
            f"{name} cannot grow: it was trained in model format 1 or 2, which kept no statistics "
            "of the takes. Train it once more from its takes, and the new model can."
        )
    return classifier, classifier.statistics


def split_codebook(classifier: EmbeddingClassifier, statistics: Statistics) -> Sequence[Floats]:
    codebook = classifier.models.codebook
    return np.split(codebook, [len(codebook) - statistics.counter_vectors])
