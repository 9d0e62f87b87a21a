"""Learn a small spoken vocabulary, in any language, from a few recordings.

>>> model = fewwords.train("recordings/")
>>> model.save("digits.fw")
>>> print(fewwords.load("digits.fw").recognize("call.wav").text)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fewwords.audio import Audio
from fewwords.corpus import load_takes
from fewwords.errors import (
    AudioError,
    CorpusError,
    FewwordsError,
    FewwordsWarning,
    GrammarError,
    ModelError,
    OptionError,
)
from fewwords.grammar import Grammar
from fewwords.model import Model, load
from fewwords.options import Timers
from fewwords.results import Reason, Result, Word
from fewwords.stream import Stream
from fewwords.takes import Segment, Take
from fewwords.training import train

if TYPE_CHECKING:
    from fewwords.evaluation import Evaluation, Folds, PaperSplit, evaluate
else:

    def __getattr__(name: str) -> object:
        """Evaluation is imported on first use, so that recognition starts sooner."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("fewwords.evaluation"), name)


__all__ = [
    "Audio",
    "AudioError",
    "CorpusError",
    "Evaluation",
    "FewwordsError",
    "FewwordsWarning",
    "Folds",
    "Grammar",
    "GrammarError",
    "Model",
    "ModelError",
    "OptionError",
    "PaperSplit",
    "Reason",
    "Result",
    "Segment",
    "Stream",
    "Take",
    "Timers",
    "Word",
    "evaluate",
    "load",
    "load_takes",
    "train",
]
