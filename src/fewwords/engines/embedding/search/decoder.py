"""The one decoder: frame-synchronous Viterbi search over a `StateGraph`.

With `e[t, u]` the score of frame `t` under unit `u`, the best score of a path that ends in a cell
at frame `t` is

    state[t, s]    = e[t, unit[s]] + max(cell[t-1, s], cell[t-1, s-1], cell[t-1, s-2] - skip cost)
    node[t, n]     = max over the last states s of the chains to n of state[t, s]
    entrance[t, c] = node[t, source[c]] - cost[c]

A speaker may also pause anywhere, so at a frame whose `e[t, pause]` is finite, a state may instead
keep `state[t - 1, s] + e[t, pause]`. That does the work of an optional silence after every state,
without doubling their number.

A large graph is searched in *stages* of a few frames, each over the chains that histogram pruning
keeps. A small one is a single stage over all its chains, so its search is exact.
"""

import math
import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.search.states import IMPOSSIBLE, ActiveSet, Indices, StateGraph

MAX_CELLS = 250_000_000
"""The most cells times frames that callers should put in one search, which then holds 1 GB."""
STAGE_FRAMES = 8


@dataclass(frozen=True)
class Path:
    states: list[int]
    """The state at each frame."""
    pauses: list[int]
    """The frames at which the path waited in its state."""
    entrances: list[int]
    """The frames at which the path has just passed through a node."""


class _Stage(NamedTuple):
    active: ActiveSet
    rows: list[Floats]
    """Before its first frame, and after each. Back-pointers would need an argmax at every frame."""


class Decoder:
    """Searches one utterance. Frames can be given in any chunks, with the same result.

    States and nodes go in and out under the graph's numbers for their cells.
    """

    def __init__(self, graph: StateGraph) -> None:
        self._graph = graph
        self._stage_frames = STAGE_FRAMES if graph.is_pruned else sys.maxsize
        self._stages = [_Stage(graph.at_start, [graph.at_start.start_row()])]
        self._pause_scores: list[float] = []

    @property
    def frames(self) -> int:
        return len(self._pause_scores)

    @property
    def node_scores(self) -> Floats:
        """The best score of each node, after the frames so far."""
        active, rows = self._stages[-1]
        scores = np.full(self._graph.nodes, IMPOSSIBLE)
        scores[active.nodes] = rows[-1][active.first_node :]
        return scores

    def best_state(self, margin: int = 0) -> tuple[int, float]:
        """The best state that has `margin` others on each side in its chain, and its score."""
        active, rows = self._stages[-1]
        scores = np.where(active.depths >= margin, rows[-1][: active.first_node], IMPOSSIBLE)
        best = scores.argmax()
        return active.cells.item(best), scores.item(best)

    def exit_scores(self, node: int, frame: int) -> tuple[Indices, Floats]:
        """The active states that exit to `node`, and their scores after `frame`."""
        stage, offset = divmod(frame, self._stage_frames)
        active, rows = self._stages[stage]
        exits = active.exits_to(node)
        return active.cells[exits], rows[offset + 1][exits]

    def rewind(self, frames: int) -> None:
        """Forget all but the first `frames` frames."""
        stage = max(frames - 1, 0) // self._stage_frames
        del self._stages[stage + 1 :], self._pause_scores[frames:]
        del self._stages[stage].rows[frames - stage * self._stage_frames + 1 :]

    def advance(self, frame_scores: Floats) -> None:
        """Consume frames, given as their scores under each unit: shape (frames, units)."""
        while len(frame_scores):
            earlier, rows = self._stages[-1]
            if room := self._stage_frames + 1 - len(rows):
                self._advance_stage(frame_scores[:room])
                frame_scores = frame_scores[room:]
            else:
                active = self._graph.pruned(earlier, rows[-1])
                self._stages.append(_Stage(active, [active.carry(earlier, rows[-1])]))

    def _advance_stage(self, frame_scores: Floats) -> None:
        active, rows = self._stages[-1]
        skips, exits, starts = active.skips, active.exits, active.exit_starts
        entrances, sources, costs = active.entrances, active.sources, active.costs
        end = active.first_node
        block = frame_scores.take(active.units, axis=1, mode="wrap")  # the quickest mode
        pauses = frame_scores[:, self._graph.pause_unit].tolist()
        self._pause_scores += pauses
        best = np.empty_like(skips)
        maximum, best_of, add, previous = np.maximum, np.maximum.reduceat, np.add, rows[-1]
        two_back, one_back, same = slice(end - 2), slice(1, end - 1), previous[2:end]
        # A small graph's cost is mostly the overhead of NumPy calls, hence so few, and in place.
        steps = zip(block, block[:, 2:end], block[:, end:], pauses, strict=True)
        for row, states, nodes, pause in steps:
            add(previous[two_back], skips, best)
            maximum(best, previous[one_back], out=best)
            maximum(best, same, out=best)
            add(best, states, states)
            if pause > -math.inf:
                add(same, pause, best)
                maximum(states, best, out=states)
            best_of(row[exits], starts, 0, None, nodes)
            row[entrances] = nodes[sources] - costs
            rows.append(row)
            previous, same = row, states

    def best_path(self, end: int, frames: int | None = None) -> Path:
        """The best path to `end`, a state or a node, over the first `frames` or all."""
        path = Path([], [], [])
        frames = self.frames if frames is None else frames
        while frames:
            stage = (frames - 1) // self._stage_frames
            first = stage * self._stage_frames
            end, frames = self._trace(self._stages[stage], end, first, frames - first, path), first
        return Path(path.states[::-1], path.pauses[::-1], path.entrances[::-1])

    def _trace(self, stage: _Stage, end: int, first: int, frames: int, path: Path) -> int:
        """Add `frames` of a stage to `path`, backwards from `end`. Return where they begin."""
        active, rows = stage
        cell_of, skip_of = active.cells.item, active.skips.item
        here = int(active.cells.searchsorted(end))
        for offset in range(frames - 1, -1, -1):
            before, after, frame = rows[offset], rows[offset + 1], first + offset
            if here >= active.first_node:
                exits = active.exits_to(active.nodes.item(here - active.first_node))
                here = exits.item(after[exits].argmax())
            path.states.append(cell_of(here))
            pause = self._pause_scores[frame]
            if pause > -math.inf and before[here] + pause == after[here]:
                path.pauses.append(frame)
                continue
            skipping, moving, staying = before[here - 2 : here + 1].tolist()
            skipping += skip_of(here - 2)
            if staying < moving or staying < skipping:
                here -= 1 if moving >= skipping else 2
                if active.depths.item(here) < 0:
                    source = active.sources.item(active.entrances.searchsorted(here))
                    here = active.first_node + source
                    path.entrances.append(frame)
        return int(active.cells[here])
