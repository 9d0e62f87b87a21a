"""The numbers that results depend on. A model keeps its own copy, so these can change."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Scores and costs are in units of cosine similarity, summed over frames."""

    quiet_weight: float = 4.0
    """How far a frame with no speech points along the background axis."""
    doubt: float = 4.0
    """The encoder's frames are short when it is unsure. Those shorter than this count for less."""
    skip_cost: float = 0.2
    word_cost: float = 1.0
    filler_cost: float = 1.0
    filler_handicap: float = 0.25
    """Taken from the filler's score at each frame, because it may pick any unit at any time."""
    extra_speech_frames: int = 8
    """This much unexplained speech rejects an utterance under a grammar or word count."""
