"""Recognises many recordings, on every core or on a cluster.

A worker's task is a *batch* of recordings, large enough to be worth sending. Batches go out in
*waves*, which bounds the recordings and results that are in memory at once.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from fewwords.audio import Audio, AudioSource, Source, sources_of
from fewwords.errors import AudioError, GrammarError, ModelError, OptionError
from fewwords.model import Model
from fewwords.options import RecognitionOptions
from fewwords.parallel import Cluster, Pool, Workers
from fewwords.results import Result

type Outcome = Result | AudioError
type Batch = list[Source | AudioError]
"""An error stands for a recording that could not be sent."""

# Work is measured in bytes of audio, which are known without decoding any.
OVERHEAD_BYTES = 50_000
"""The fixed cost of a recording, as the bytes that would take as long."""
BATCH_BYTES = 3_000_000
WORTHWHILE_BYTES = 200_000_000
"""About 2,400 one-second clips. With fewer, starting workers takes more time than it saves."""
BATCHES_PER_WORKER = 32
MAX_SENT_BYTES = 500_000_000
"""The largest file that is read whole for a worker. A wave also ends once it holds this much."""


def recognize_many(
    model: Model,
    recordings: Iterable[AudioSource],
    rate: int | None = None,
    *,
    jobs: int | None = None,
    cluster: Cluster | None = None,
    channel: int | None = None,
    **options: Any,
) -> Iterator[Result | AudioError]:
    """Yield the result of each recording, in order, as soon as it is known.

    A recording that cannot be recognised yields its `AudioError`, and the others go on. The options
    that are not listed here are those of `Model.recognize`.

    Args:
        recordings: Paths, the bytes of audio files, or arrays. An iterator is read a little ahead.
        rate: The rate of the arrays, in hertz.
        jobs: How many processes to use. By default, one for each core if there is enough work.
        cluster: The address of a Dask scheduler, or a Dask client, to use instead.
    """
    sources = sources_of(recordings, rate, channel)
    return _outcomes(model, RecognitionOptions.of(**options), sources, Workers(jobs, cluster))


def _outcomes(
    model: Model, options: RecognitionOptions, sources: Iterator[Source], workers: Workers
) -> Iterator[Outcome]:
    is_worthwhile = False
    if workers.may_start_for(model.classifier):
        first = _read_ahead(sources, _cost, WORTHWHILE_BYTES)
        first += islice(sources, 1)  # one recording, however long, can use only one core
        is_worthwhile = len(first) > 1 and sum(map(_cost, first)) >= WORTHWHILE_BYTES
        sources = chain(iter(first), sources)
        del first  # so that its arrays are freed once they are done
    work = partial(_recognize_batch, model, options)
    with workers.open(work, by_default=is_worthwhile) as pool:
        if pool is None:
            yield from (_recognize(model, options, source) for source in sources)
            return
        sendable = (_for_worker(source, sees_files=pool.sees_files) for source in sources)
        batches = iter(lambda: _read_ahead(sendable, _cost, BATCH_BYTES), [])
        while wave := _next_wave(batches, BATCHES_PER_WORKER * pool.size):
            yield from _recognize_wave(pool, wave)


def _recognize_wave(pool: Pool[Batch, list[Outcome]], wave: list[Batch]) -> Iterator[Outcome]:
    def retry_singly(batch: Batch) -> list[Outcome]:
        """Find which recording of a batch kills its worker."""
        if len(batch) > 1:
            return list(_recognize_wave(pool, [[source] for source in batch]))
        fault = "stops every worker that reads it. It may be damaged, or need more memory."
        return [AudioError(f"{batch[0]} {fault}")]

    return chain.from_iterable(pool.map(wave, retry_singly))


def _recognize_batch(model: Model, options: RecognitionOptions, batch: Batch) -> list[Outcome]:
    return [_recognize(model, options, source) for source in batch]


def _recognize(model: Model, options: RecognitionOptions, source: Source | AudioError) -> Outcome:
    try:
        return model.recognize_source(source, options) if isinstance(source, Source) else source
    except AudioError as error:
        return AudioError(*error.args)  # without the traceback, which holds the samples
    except OptionError, GrammarError, ModelError:
        raise  # every other recording would fail too
    except Exception as error:  # an unexpected fault must not lose the other results
        return AudioError(f"{source} cannot be recognised: {type(error).__name__}: {error}")


def _for_worker(source: Source, *, sees_files: bool) -> Source | AudioError:
    """A file's full path if the worker can open it, and otherwise its bytes, as for a pipe."""
    if not isinstance(source.data, str | os.PathLike):
        return source
    try:
        if sees_files and os.path.isfile(path := os.path.realpath(source.data)):
            return replace(source, data=path)
        if os.path.getsize(source.data) > MAX_SENT_BYTES:
            return AudioError(
                f"{source} is larger than the {MAX_SENT_BYTES // 10**6} MB that can be sent to a "
                "cluster. Recognise it on this machine, or compress it."
            )
        with open(source.data, "rb") as file:
            return replace(source, data=file.read())
    except (OSError, ValueError) as error:
        return AudioError(f"{source} cannot be read: {getattr(error, 'strerror', error)}.")


def _next_wave(batches: Iterator[Batch], most: int) -> list[Batch]:
    return _read_ahead(islice(batches, most), lambda b: sum(map(_memory, b)), MAX_SENT_BYTES)


def _read_ahead[Item](
    items: Iterator[Item], size_of: Callable[[Item], int], enough: int
) -> list[Item]:
    """The next items, up to the one that brings their total size to `enough`."""
    taken, total = [], 0
    for item in items:
        taken.append(item)
        if (total := total + size_of(item)) >= enough:
            break
    return taken


def _cost(source: Source | AudioError) -> int:
    if isinstance(source, Source) and isinstance(source.data, str | os.PathLike):
        with suppress(OSError, ValueError):  # reported when the file is read
            return OVERHEAD_BYTES + os.path.getsize(source.data)
    return OVERHEAD_BYTES + _memory(source)


def _memory(source: Source | AudioError) -> int:
    """The bytes of audio that `source` keeps in memory."""
    data = source.data if isinstance(source, Source) else None
    data = data.samples if isinstance(data, Audio) else data
    if isinstance(data, np.ndarray):
        return data.nbytes
    return len(data) if isinstance(data, bytes) else 0
