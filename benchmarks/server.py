"""`fewwords serve` on loopback: real-time calls, memory over thousands, and its limit.

The server is its own process, with default options. Its memory and CPU are read from Linux's /proc,
and leave out the processes that compile requests' grammars.
"""

import asyncio
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus

import fewwords
from benchmarks import corpora
from benchmarks.corpora import CALL_RATE, Sample
from benchmarks.strings import folds
from benchmarks.tables import percent, show

type Span = tuple[str, float, float]
"""A word, its start and its end."""

LINES = 50
LINE_SECONDS = 15
TARGET_SECONDS = 0.1
BYTES_A_SECOND = 2 * CALL_RATE
ASTERISK_FRAME_BYTES = 3_200
RTP_FRAME_BYTES = 320
TAIL_SECONDS = 1
OWN_NUMBERS, LARGE_NUMBERS = 100, 10_000
ROUNDS, CALLS_A_ROUND = 4, 1_000
MAX_CALLS, EXTRA_CALLS = 100, 50


@dataclass(frozen=True)
class Recording:
    query: str
    pcm: bytes
    offline: list[Span]


@dataclass(frozen=True)
class Server:
    url: str
    pid: int

    def call(self, recording: Recording) -> connect:
        return connect(f"{self.url}/{recording.query}", proxy=None, compression=None)

    @property
    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    @property
    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def run(root: Path, draws: int) -> None:
    samples = corpora.load_strings(root, "AN4")
    lessons, unseen = next(folds(samples))
    model = fewwords.train([sample.as_take() for sample in lessons])
    tests = [samples[i] for i in unseen]
    free = [_record(model, each) for each in tests]
    counted = [_record(model, each, words=len(each.label.split())) for each in tests]
    own = [
        _record(model, each, grammar=_numbers(model, OWN_NUMBERS, seed, each.label))
        for seed, each in enumerate(tests)
    ]
    # These have a server of their own, so that the grammars that it keeps do not count as memory.
    with _serving(model) as server:
        row = asyncio.run(_real_time(server, own, ASTERISK_FRAME_BYTES))
        beside = _beside_large_grammars(server, free, _numbers(model, LARGE_NUMBERS, seed=0))
        with_grammars = [[f"Its own {OWN_NUMBERS} numbers", *row], asyncio.run(beside)]
    with _serving(model) as server:
        loads = (
            ("None", free, ASTERISK_FRAME_BYTES),
            ("Word count", counted, ASTERISK_FRAME_BYTES),
            ("None", free, RTP_FRAME_BYTES),
        )
        rows = [
            [name, *asyncio.run(_real_time(server, calls, size))] for name, calls, size in loads
        ]
        header = ["Constraint", "Frame ms", "Calls", "Equal to offline", "Replies"]
        header += ["Median ms", "95% ms", "Worst ms", "% within 100 ms", "% of a core"]
        show(f"{LINES} real-time calls at once", header, rows + with_grammars)
        header = ["Calls open", "New calls", "Refused", "Open calls equal to offline"]
        show("Past the limit", header, [asyncio.run(_past_the_limit(server, free))])
        header = ["Calls so far", "Of them dropped", "Server MB"]
        show("Memory", header, asyncio.run(_churn(server, free + counted)))


def _record(
    model: fewwords.Model, sample: Sample, words: int | None = None, grammar: str | None = None
) -> Recording:
    speech = np.pad(sample.audio.at_rate(CALL_RATE).samples, (0, TAIL_SECONDS * CALL_RATE))
    pcm = (speech.clip(-1, 1) * 32767).astype("<i2")
    parsed = fewwords.Grammar(grammar) if grammar else None
    result = model.recognize(pcm, CALL_RATE, words=words, grammar=parsed)
    query = urlencode({"words": words} if words else {"grammar": grammar} if grammar else {})
    return Recording(f"?{query}", pcm.tobytes(), [(w.word, w.start, w.end) for w in result.words])


def _numbers(model: fewwords.Model, count: int, seed: int, *also: str) -> str:
    """A grammar of `count` ten-digit numbers, of which all but `also` are random."""
    digits = np.random.default_rng(seed).choice(model.entries, (count - len(also), 10))
    return f"public <number> = {' | '.join([*also, *map(' '.join, digits)])};"


@contextmanager
def _serving(model: fewwords.Model) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "digits.fw"))
        command = [sys.executable, "-m", "fewwords", "serve", str(path), "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            try:
                if not (match := re.search(r"http(://\S+)", line := process.stderr.readline())):
                    raise SystemExit(line)
                yield Server(f"ws{match[1]}", process.pid)
            finally:
                process.terminate()
                sys.stderr.write(process.stderr.read())


async def _real_time(server: Server, recordings: Sequence[Recording], size: int) -> list[object]:
    """Each line places one call after another, and sends each frame when it is due."""
    delays: list[float] = []
    equal: list[bool] = []
    frame_seconds = size / BYTES_A_SECOND
    started, cpu_before = time.monotonic(), server.cpu_seconds

    async def line(number: int) -> None:
        await asyncio.sleep(number / LINES)
        for turn in itertools.count(number):
            if time.monotonic() - started > LINE_SECONDS:
                return
            recording, heard = recordings[turn % len(recordings)], []
            async with server.call(recording) as call:
                due = time.monotonic()
                for start in range(0, len(recording.pcm), size):
                    due += frame_seconds
                    await asyncio.sleep(due - time.monotonic())
                    heard += await _send(call, recording.pcm[start : start + size])
                    # From when it was due, so that one slow reply counts against those behind it.
                    delays.append(time.monotonic() - due)
                equal.append(heard + await _hang_up(call) == recording.offline)

    lines = asyncio.gather(*map(line, range(LINES)))
    await asyncio.sleep(LINE_SECONDS)
    load = (server.cpu_seconds - cpu_before) / (time.monotonic() - started)
    await lines
    return [
        round(1000 * frame_seconds),
        len(equal),
        sum(equal),
        f"{len(delays):,}",
        *(f"{1000 * delay:.1f}" for delay in np.percentile(delays, [50, 95, 100])),
        percent(np.mean(np.array(delays) <= TARGET_SECONDS)),
        percent(load),
    ]


async def _beside_large_grammars(
    server: Server, recordings: Sequence[Recording], grammar: str
) -> list[object]:
    """`_real_time`, while one more client sends a new grammar as soon as its last is compiled."""
    load = asyncio.create_task(_real_time(server, recordings, ASTERISK_FRAME_BYTES))
    sent = 0
    async with server.call(recordings[0]) as call:
        while not load.done():
            await call.send(json.dumps({"config": {"grammar": f"{grammar} // {sent}"}}))
            await _send(call, b"")
            sent += 1
    return [f"None, beside {sent} lists of {LARGE_NUMBERS:,}", *load.result()]


async def _past_the_limit(server: Server, recordings: Sequence[Recording]) -> list[object]:
    """New calls come while as many as are allowed are in mid-speech."""
    playing = list(itertools.islice(itertools.cycle(recordings), MAX_CALLS))
    refused = equal = 0
    async with AsyncExitStack() as stack:
        calls = [(await stack.enter_async_context(server.call(r)), r) for r in playing]
        heard = [await _send(call, each.pcm[:BYTES_A_SECOND]) for call, each in calls]
        for _ in range(EXTRA_CALLS):
            try:
                await stack.enter_async_context(server.call(recordings[0]))
            except InvalidStatus as error:
                refused += error.response.status_code == 503
        for (call, each), words in zip(calls, heard, strict=True):
            words += await _send(call, each.pcm[BYTES_A_SECOND:]) + await _hang_up(call)
            equal += words == each.offline
    return [MAX_CALLS, EXTRA_CALLS, refused, equal]


async def _churn(server: Server, recordings: Sequence[Recording]) -> list[list[object]]:
    """Calls as fast as they are served. Every second one is dropped in mid-speech."""

    async def line(numbers: Iterator[int]) -> None:
        for number in numbers:
            recording = recordings[number // 2 % len(recordings)]
            async with server.call(recording) as call:
                await _send(call, recording.pcm[:BYTES_A_SECOND])
                if number % 2:
                    await call.send(recording.pcm[BYTES_A_SECOND : 2 * BYTES_A_SECOND])
                    call.transport.abort()
                else:
                    await _send(call, recording.pcm[BYTES_A_SECOND:])
                    await _hang_up(call)

    rows: list[list[object]] = []
    for done in range(CALLS_A_ROUND, ROUNDS * CALLS_A_ROUND + 1, CALLS_A_ROUND):
        numbers = iter(range(CALLS_A_ROUND))
        await asyncio.gather(*(line(numbers) for _ in range(LINES // 2)))
        rows.append([f"{done:,}", f"{done // 2:,}", f"{server.megabytes:.1f}"])
    return rows


async def _send(call: ClientConnection, frame: bytes | str) -> list[Span]:
    await call.send(frame)
    words = json.loads(await call.recv()).get("result", [])
    return [(word["word"], word["start"], word["end"]) for word in words]


async def _hang_up(call: ClientConnection) -> list[Span]:
    return await _send(call, '{"eof" : 1}')
