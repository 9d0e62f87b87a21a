"""The options of the built-in engines, declared once for every command that trains."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import BadParameter, Option

Command = TypeVar("Command", bound=Callable[..., None])

FoldPhones = Annotated[
    bool, Option("--fold-phones", help="Fold the 61 phones of TIMIT's .phn files to the usual 39.")
]


def _parse_layers(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(units) for units in text.split(","))
    except ValueError:
        raise BadParameter("Give whole numbers with commas between, as in 192,128.") from None


# Each name is that of an engine's field.
_OPTIONS: dict[str, Any] = {
    "counter_examples": Annotated[
        Path | None,
        Option(metavar="FOLDER", help="embedding: Recordings of words and sounds to reject."),
    ],
    "wavelet": Annotated[
        str | None, Option(metavar="NAME", help="wavelet: Any discrete wavelet. [default: db4]")
    ],
    "depth": Annotated[
        int | None, Option(metavar="N", help="wavelet: The packet tree's last level. [default: 8]")
    ],
    "pooling": Annotated[
        bool | None,
        Option(
            "--pooling/--no-pooling",
            help="wavelet: Pool energies into bands, or use the raw coefficients. [default: pool]",
        ),
    ],
    "layers": Annotated[
        Any,
        Option(
            parser=_parse_layers,
            metavar="N,N...",
            help="wavelet: The sizes of the hidden layers. [default: 192,128]",
        ),
    ],
    "copies": Annotated[
        int | None,
        Option(metavar="N", help="wavelet: Perturbed copies of each take. [default: up to 40]"),
    ],
    "trainer": Annotated[
        str | None,
        Option(
            metavar="alife|ga",
            help="fuzzy: Artificial life, or a genetic algorithm. [default: alife]",
        ),
    ],
    "budget": Annotated[
        int | None, Option(metavar="N", help="fuzzy: The most segments that training may score.")
    ],
    "parts": Annotated[
        int | None, Option(metavar="N", help="fuzzy: The consecutive parts of a definition.")
    ],
    "tell_answer": Annotated[
        bool | None,
        Option(
            "--tell-answer/--no-tell-answer", help="fuzzy: Tell agents the answer after a miss."
        ),
    ],
    "learning": Annotated[
        bool | None, Option("--learning/--no-learning", help="fuzzy: Let agents learn in life.")
    ],
    "inherit": Annotated[
        bool | None,
        Option("--inherit/--no-inherit", help="fuzzy: Let children inherit what was learnt."),
    ],
}


def with_engine_options(command: Command) -> Command:
    """Show Typer the options above in place of `command`'s `**options`. One not given is None."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]
    vars(command)["__signature__"] = inspect.Signature(own + shared)
    return command
