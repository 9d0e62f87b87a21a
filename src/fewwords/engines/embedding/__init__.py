"""The default engine: word HMMs on the frames of a bundled encoder. See docs/architecture.md."""

from fewwords.engines.embedding.classifier import EmbeddingClassifier
from fewwords.engines.embedding.engine import EmbeddingEngine

__all__ = ["ENGINE", "EmbeddingClassifier", "EmbeddingEngine", "restore"]

ENGINE = EmbeddingEngine
restore = EmbeddingClassifier.restore
