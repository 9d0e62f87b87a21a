"""How alike clips sound, before there is any model to match them with."""

from collections.abc import Iterable, Iterator

from fewwords.audio import Audio, Floats
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.acoustic import voice
from fewwords.engines.embedding.acoustic.observations import (
    MIN_SPEECH_FRAMES,
    observe,
    unit_length,
)
from fewwords.engines.embedding.tuning import Tuning


def mean_vectors(clips: Iterable[Audio]) -> Iterator[Floats | None]:
    """The direction of each clip's main voice, or None if it has no speech.

    The cosine of two is typically 0.6 to 0.8 for one word from two speakers, and 0.1 to 0.2 for
    two words from one speaker.
    """
    encoder, codebook, tuning = bundle.encoder(), bundle.filler_codebook(), Tuning()
    for clip in clips:
        observed = observe(encoder.encode(clip), codebook, tuning)
        is_voice = (observed.speech > 0) & (voice.depths(observed) < voice.VOICE_RANGE_DB)
        has_speech = is_voice.sum() >= MIN_SPEECH_FRAMES
        yield unit_length(observed.vectors[is_voice].sum(axis=0)) if has_speech else None
