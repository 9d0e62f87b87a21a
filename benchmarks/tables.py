"""Results as Markdown, ready for docs/benchmarks.md."""

from collections.abc import Iterable, Sequence
from typing import SupportsFloat


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def percent(share: SupportsFloat) -> str:
    return f"{100 * float(share):.1f}"
