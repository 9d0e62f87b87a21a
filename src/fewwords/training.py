"""Training: data and an engine in, a model out."""

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fewwords import audio, engines
from fewwords.corpus.folder import find_audio
from fewwords.corpus.spelling import quote_some
from fewwords.corpus.takes import TypedEntry
from fewwords.data import Contents, Data, read_data
from fewwords.engines.protocol import (
    Classifier,
    Engine,
    Selective,
    TextEngine,
    TrainingSet,
    Transcriber,
)
from fewwords.errors import CorpusError, FewwordsWarning, OptionError
from fewwords.grammar import Grammar
from fewwords.model import Model
from fewwords.options import DEFAULT_THRESHOLD, RecognitionOptions, check_threshold
from fewwords.progress import Progress, quiet

MAX_ENTRIES = 2_000
"""That have takes. Typed entries cost far less to learn."""
MAX_WITH_TYPED = 20_000
MAX_SEED = 2**32 - 1


def train(
    data: Data,
    *,
    language: str | None = None,
    engine: str | Engine = engines.DEFAULT,
    threshold: float | None = None,
    default_grammar: bool = True,
    seed: int = 0,
    pattern: str | None = None,
    channel: int | None = None,
    fold_phones: bool = False,
    progress: Progress = quiet,
    **engine_options: Any,
) -> Model:
    """Learn the vocabulary of `data`. The same data and seed give the same model.

    Args:
        data: One of these, or a list of them to merge: the path of a folder, a manifest, a .txt
            word list, a .jsgf grammar or a model; takes; typed entries; a `Grammar`; a `Model`.
        language: The code of the language in which text and the takes' labels are read, such as
            "ml" or "en-US". By default it is that of a model in `data`.
        engine: The name of a built-in engine, or any object that follows the `Engine` protocol.
        threshold: The lowest confidence that the model accepts, unless a caller gives another.
        default_grammar: Whether the model keeps the grammar in `data` as its default.
        pattern: Takes label and speaker from a folder's file names, as "{label}_{speaker}_*".
        channel: The one channel to use, counted from 1. By default all are mixed.
        fold_phones: Whether to fold the 61 phones of TIMIT's .phn files to the usual 39.
        progress: Called with a stage's name, the work done in it, and its total.
        engine_options: The options of a built-in engine. `counter_examples` may be a folder.
    """
    check_seed(seed)
    check_threshold(threshold)
    if isinstance(engine, str):
        engine = create_engine(engine, engine_options, channel)
    elif engine_options:
        raise OptionError(f'Give "{min(engine_options)}" to the engine object itself.')
    if engine.name in engines.NAMES and engine.name != engines.DEFAULT:
        _refuse_threshold(threshold, engine)  # now, because these can train for minutes
    contents = read_data(
        data,
        pattern=pattern,
        channel=channel,
        fold_phones=fold_phones,
        progress=progress,
        to_train=True,
    )
    return train_on(
        contents,
        engine,
        language=language,
        threshold=threshold,
        default_grammar=default_grammar,
        seed=seed,
        progress=progress,
    )


def train_on(
    contents: Contents,
    engine: Engine,
    *,
    language: str | None,
    threshold: float | None = None,
    default_grammar: bool = True,
    seed: int,
    progress: Progress,
) -> Model:
    """`train`, for a caller that has read its data and made its engine."""
    check_engine(engine, contents, language)
    for given in contents.grammars:
        contents = replace(contents, typed=contents.typed + given.typed_entries(contents.entries))
    if (count := len({entry for take in contents.takes for entry in take.entries})) > MAX_ENTRIES:
        raise CorpusError(f"The takes have {count:,} entries, and the limit is {MAX_ENTRIES:,}.")
    if (count := len(contents.entries)) > MAX_WITH_TYPED:
        raise CorpusError(f"There are {count:,} entries, and the limit is {MAX_WITH_TYPED:,}.")
    if threshold is None:
        threshold = _inherited_threshold(contents)
    classifier = _learn(engine, contents, language, seed, progress)
    if isinstance(classifier, Selective):
        left_out = classifier.left_out
        used = [take for index, take in enumerate(contents.takes) if index not in left_out]
        contents = replace(contents, takes=used)
    training = {"seed": seed, **_record_of_takes(contents, classifier.entries)}
    if not isinstance(classifier, Transcriber):
        _refuse_threshold(threshold, engine)
        return Model(classifier, engine.name, training)
    # Even the default is stored, so that a later release does not change the model's results.
    training["threshold"] = DEFAULT_THRESHOLD if threshold is None else float(threshold)
    if default_grammar and (grammar := _default_grammar(contents, classifier.entries)):
        training["grammar"] = grammar.jsgf
    return Model(classifier, engine.name, training)


def check_engine(engine: Engine, contents: Contents, language: str | None) -> None:
    """Refuse what `engine` cannot learn from."""
    if not isinstance(engine, TextEngine) and (language is not None or not contents.has_only_takes):
        raise OptionError(
            f"The {engine.name} engine learns from takes alone, so it cannot use a language, a "
            f"word list, a grammar or a model. Use the {engines.DEFAULT} engine for those."
        )
    for name, model in contents.models.items():
        if model.engine != engine.name:
            raise OptionError(
                f"{name} is a {model.engine} model, and the {engine.name} engine can grow only its "
                "own. Train again from the takes."
            )


def _learn(
    engine: Engine, contents: Contents, language: str | None, seed: int, progress: Progress
) -> Classifier:
    if not isinstance(engine, TextEngine) or (contents.has_only_takes and language is None):
        return engine.train(contents.takes, seed=seed, progress=progress)
    if language is None and not any(model.language for model in contents.models.values()):
        _require_ipa(contents.typed)
    training_set = TrainingSet(
        takes=contents.takes,
        typed=contents.typed,
        language=language,
        grammar=contents.grammar,
        earlier={name: model.classifier for name, model in contents.models.items()},
    )
    return engine.learn(training_set, seed=seed, progress=progress)


def _require_ipa(typed: Sequence[TypedEntry]) -> None:
    if text := next((each for each in typed if not each.spelling.startswith("/")), None):
        raise OptionError(
            f'{text.name}: "{text.spelling}" cannot be read without its language. Give the code, '
            'as in --language en or language="ml", or write each entry as "entry = /IPA/".'
        )


def _record_of_takes(contents: Contents, entries: Sequence[str]) -> dict[str, Any]:
    """How many takes and speakers there have been, with those of the models that are grown."""
    counts = Counter(entry for take in contents.takes for entry in take.entries)
    speakers = len({take.speaker for take in contents.takes} - {None})
    for model in contents.models.values():
        counts.update(model.training["takes"])
        # A model keeps no names, so it cannot tell a new speaker from one who has come back.
        speakers = max(speakers, model.training["speakers"])
    return {
        "speakers": speakers,
        "takes": {entry: counts[entry] for entry in sorted({*counts, *entries})},
    }


def _inherited_threshold(contents: Contents) -> float | None:
    thresholds = {model.threshold_for(RecognitionOptions()) for model in contents.models.values()}
    if len(thresholds) > 1:
        raise OptionError(
            f"The models have thresholds from {min(thresholds):g} to {max(thresholds):g}. "
            "Give the new model's, as in --threshold 0.7."
        )
    return next(iter(thresholds), None)


def _default_grammar(contents: Contents, entries: tuple[str, ...]) -> Grammar | None:
    """The grammar to store, with a warning if it is not all that the user may expect."""
    if (grammar := contents.grammar) is None:
        if len(contents.all_grammars) > 1:
            _warn("There are several grammars, so none is the default. Choose one with --grammar.")
        return None
    reachable = {entries[arc.entry] for arc in grammar.network(entries).arcs}
    if unused := set(entries) - reachable:
        _warn(
            f"The default grammar has no place for {quote_some(unused)}. That suits a wake word. "
            "To recognise any other, train with a grammar that has it, or give --no-grammar."
        )
    return grammar


def _warn(message: str) -> None:
    warnings.warn(message, FewwordsWarning, stacklevel=5)


def _refuse_threshold(threshold: float | None, engine: Engine) -> None:
    if threshold is not None:
        raise OptionError(f"The {engine.name} engine rejects nothing. Leave out the threshold.")


def create_engine(name: str, options: dict[str, Any], channel: int | None) -> Engine:
    """The built-in engine called `name`. A folder of counter-examples is read from `channel`."""
    if isinstance(folder := options.get("counter_examples"), str | os.PathLike):
        if not (paths := find_audio(Path(folder))):
            raise CorpusError(f"{os.fspath(folder)} holds no recordings.")
        options = options | {"counter_examples": [audio.read(p, channel=channel) for p in paths]}
    return engines.create(name, **options)


def check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise OptionError(f"The seed is {seed}. Give a whole number from 0 to {MAX_SEED}.")
