"""What commands print. Results go to standard output, and all else to standard error."""

import csv
import io
import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fewwords.errors import FewwordsError
from fewwords.progress import Progress
from fewwords.results import Reason, Result

LOG_INTERVAL_SECONDS = 2

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n|\Z)")
_FORMULA_STARTS = (*"=+-@＝＋－＠", "'")
"""A cell that starts with an apostrophe gets another, so a reader can always strip the first."""
_EXPLANATIONS = {
    Reason.NO_SPEECH: "no speech",
    Reason.NO_MATCH: "no match",
    Reason.EXTRA_SPEECH: "more was said than is allowed",
    Reason.TOO_LONG: "too long for one utterance",
}


class _PlainText(io.TextIOWrapper):
    """Shows control characters as text, because a terminal would obey those in a file's name."""

    def write(self, text: str) -> int:
        try:
            return super().write(_escape(text))
        except BrokenPipeError:
            raise  # a reader such as `head` has had enough, and Click then ends quietly
        except OSError as error:
            # Python would try again at exit, and print a second error.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            raise FewwordsError(f"The output cannot be written: {error.strerror}.") from error


def prepare_streams() -> None:
    """Entries may be in any script, and a Windows pipe or the C locale is not UTF-8 by default."""
    sys.stdin = sys.stdin or io.TextIOWrapper(io.FileIO(os.devnull))  # a closed stream is None
    if isinstance(sys.__stderr__, io.TextIOWrapper):
        sys.__stderr__.reconfigure(encoding="utf-8", errors="backslashreplace")
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or isinstance(stream, io.TextIOWrapper):
            buffer = stream.buffer if stream else io.FileIO(os.devnull, "w")
            setattr(sys, name, _PlainText(buffer, "utf-8", "backslashreplace", line_buffering=True))


def _escape(text: str) -> str:
    """The escapes are those of JSON, which therefore keeps its meaning."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def show_error(error: Exception | str) -> None:
    for line in str(error).splitlines():
        print(f"error: {line}", file=sys.stderr)


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(_escape(f"warning: {message}"), file=sys.stderr)  # a progress bar bypasses `_PlainText`


def to_json(fields: object) -> str:
    return json.dumps(fields, ensure_ascii=False)


def show_json(fields: dict[str, Any]) -> None:
    print(to_json(fields))


def show_csv(cells: Iterable[str | float | None]) -> None:
    """One row. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerow(
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
        for cell in cells
    )


def summarise(result: Result) -> str:
    """A line for `result`, and an indented one for each alternative."""
    others = (f"  {each.confidence:.3f}  {_line(each)}" for each in result.alternatives)
    return "\n".join([_line(result), *others])


def _line(result: Result) -> str:
    """Its words and what they stand for, or why there are none."""
    if result.reason is not None:
        nearest = f"; nearest: {result.nearest}" if result.nearest else ""
        return f"({_EXPLANATIONS[result.reason]}{nearest})"
    if result.slots:
        return f"{result.text}\t{result.intent} {to_json(result.slots)}"
    return result.text if result.value is None else f"{result.text}\t{result.value}"


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A progress bar on a terminal. In a log, a line now and then."""
    if not sys.stderr.isatty():
        yield _ProgressLog()
        return
    import rich.console
    import rich.progress

    console = rich.console.Console(file=sys.__stderr__)  # the bar needs its escape codes
    with rich.progress.Progress(
        console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


class _ProgressLog:
    def __init__(self) -> None:
        self._last_line = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() - self._last_line >= LOG_INTERVAL_SECONDS:
            self._last_line = time.monotonic()
            print(f"{stage}: {done:,} of {total:,}", file=sys.stderr)
