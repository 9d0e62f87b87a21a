"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A model file made by train.")]
DataPath = Annotated[
    Path,
    Argument(metavar="DATA", help="A subfolder for each entry, a manifest, or labelled audio."),
]
Pattern = Annotated[
    str | None,
    Option(help="Take labels and speakers from file names, as in '{label}_{speaker}_*'."),
]
Channel = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Use only this channel, counted from 1. [default: mix all]"),
]
Seed = Annotated[int, Option(metavar="N", help="The same data and seed give the same result.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Words = Annotated[
    str | None, Option(metavar="N|MIN-MAX", help="Accept only this many entries, or nothing.")
]
GrammarPath = Annotated[
    Path | None, Option("--grammar", metavar="FILE", help="Accept only what this JSGF file allows.")
]
NoReject = Annotated[bool, Option("--no-reject", help="Give the best match, however poor.")]
Threshold = Annotated[
    float | None,
    Option(
        metavar="0..1",
        help="The lowest confidence to accept. Higher gives fewer false accepts and more misses. "
        "[default: 0.5]",
    ),
]
