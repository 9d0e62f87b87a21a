"""How well a model or an engine does. See docs/evaluation.md.

takes → splits → a trial for each tested take → scores → tables → text, JSON or an HTML report
"""

from fewwords.evaluation.intervals import Rate
from fewwords.evaluation.outcome import Evaluation
from fewwords.evaluation.running import evaluate
from fewwords.evaluation.scores import Scores
from fewwords.evaluation.splits import Folds, PaperSplit

__all__ = ["Evaluation", "Folds", "PaperSplit", "Rate", "Scores", "evaluate"]
