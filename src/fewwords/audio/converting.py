"""Converts decoded frames to planar floats, at a given rate and channel layout."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import av.filter


def converted(frames: Iterable[av.AudioFrame], layout: str, rate: int) -> Iterator[av.AudioFrame]:
    """`frames` must share one format, layout and rate.

    PyAV's resampler builds the same graph, but starts a thread for each core. For a short clip
    that takes longer than the work, and far longer when the cores are busy.
    """
    graph = av.filter.Graph()
    graph.threads = 1
    for frame in frames:
        if not graph.configured:
            source = graph.add_abuffer(
                sample_rate=frame.sample_rate,
                format=frame.format.name,
                layout=frame.layout.name,
                time_base=frame.time_base or Fraction(1, frame.sample_rate),
            )
            wanted = graph.add(
                "aformat", sample_fmts="fltp", channel_layouts=layout, sample_rates=str(rate)
            )
            graph.link_nodes(source, wanted, graph.add("abuffersink")).configure()
        yield from _push(graph, frame)
    yield from _push(graph, None)


def _push(graph: av.filter.Graph, frame: av.AudioFrame | None) -> Iterator[av.AudioFrame]:
    graph.push(frame)
    while True:
        try:
            output = graph.pull()
        except av.BlockingIOError, av.EOFError:
            return
        assert isinstance(output, av.AudioFrame)
        yield output
