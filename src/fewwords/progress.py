"""How long work reports its progress, with no knowledge of who displays it."""

from collections.abc import Callable, Iterator, Sequence

type Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the work done in it, and its total."""


def quiet(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def track[Item](items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    """Yield `items`, reporting each one when the caller has finished with it."""
    for done, item in enumerate(items, start=1):
        yield item
        progress(stage, done, len(items))
