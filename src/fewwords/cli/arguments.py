"""The arguments and options that several commands share. Each is named as in the Python API."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from fewwords.corpus.folder import find_audio
from fewwords.corpus.spelling import normalise
from fewwords.options import DEFAULT_THRESHOLD, Timers

type Command = Callable[..., Any]
type Decorator = Callable[[Command], Command]

PATH = click.Path(readable=False, path_type=Path)
"""Click does not check these paths, because the API gives better errors."""


def combine(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def path_option(name: str, metavar: str, text: str) -> Decorator:
    return click.option(name, type=PATH, metavar=metavar, help=text)


def output(metavar: str, text: str) -> Decorator:
    return click.option("-o", "--output", type=PATH, required=True, metavar=metavar, help=text)


model: Decorator = click.argument("model_path", metavar="MODEL", type=PATH)
as_json: Decorator = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON, one object a line."
)
force: Decorator = click.option(
    "--force", is_flag=True, help="Replace an output file even if fewwords did not write it."
)
channel: Decorator = click.option(
    "--channel",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use only this channel, counted from 1. [default: mix all]",
)
training_data = combine(
    click.argument("data", type=PATH, nargs=-1, required=True),
    click.option(
        "--language",
        metavar="CODE",
        help="The language of the text and the labels, such as ml, gu or en-US.",
    ),
    click.option(
        "--pattern", help="Take labels and speakers from file names: '{label}_{speaker}_*'."
    ),
    channel,
    click.option("--fold-phones", is_flag=True, help="Fold TIMIT's 61 phones to the usual 39."),
    click.option("--seed", default=0, metavar="N", help="The same seed gives the same result."),
)
workers = combine(
    click.option(
        "--jobs", type=int, metavar="N", help="How many processes to use. [default: all cores]"
    ),
    click.option("--cluster", metavar="ADDRESS", help="Use the workers of this Dask scheduler."),
)


def threshold(text: str) -> Decorator:
    return click.option("--threshold", type=float, metavar="0..1", help=text)


def no_grammar(text: str) -> Decorator:
    return click.option(
        "--no-grammar", "default_grammar", flag_value=False, default=True, help=text
    )


recognition = combine(
    click.option("--words", metavar="N|MIN-MAX", help="Accept only this many entries, or nothing."),
    path_option("--grammar", "FILE", "Accept only what this JSGF allows."),
    no_grammar("Ignore the model's default grammar."),
    click.option(
        "--reject/--no-reject", default=True, help="Refuse poor matches, or give the best."
    ),
    threshold(
        "The lowest confidence to accept. Higher gives fewer false accepts and more misses. "
        f"[default: the model's, which is {DEFAULT_THRESHOLD:g} unless it was trained with another]"
    ),
)
alternatives = click.option(
    "--alternatives", default=0, metavar="N", help="Also list the N best distinct hypotheses."
)


def _parse_layers(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(units) for units in text.split(","))
    except ValueError:
        raise ValueError("Give whole numbers with commas between, as in 192,128.") from None


def _number(name: str, text: str) -> Decorator:
    return click.option(f"--{name}", type=int, metavar="N", help=text)


def _switch(name: str, text: str) -> Decorator:
    return click.option(f"--{name}/--no-{name}", default=None, help=text)


# Each is a field of a built-in engine, and None if not given.
engine_options = combine(
    path_option("--counter-examples", "FOLDER", "embedding: Recordings of words to reject."),
    click.option("--wavelet", metavar="NAME", help="wavelet: Any discrete wavelet. [default: db4]"),
    _number("depth", "wavelet: The packet tree's last level. [default: 8]"),
    _switch(
        "pooling", "wavelet: Pool energies into bands, or use raw coefficients. [default: pool]"
    ),
    click.option(
        "--layers",
        type=_parse_layers,
        metavar="N,N...",
        help="wavelet: The sizes of the hidden layers. [default: 192,128]",
    ),
    _number("copies", "wavelet: Perturbed copies of each take. [default: up to 16]"),
    click.option(
        "--trainer",
        metavar="alife|ga",
        help="fuzzy: Artificial life, or a genetic algorithm. [default: alife]",
    ),
    _number("budget", "fuzzy: The most segments that training may score."),
    _number("parts", "fuzzy: The consecutive parts of a definition."),
    _switch("tell-answer", "fuzzy: Tell agents the answer after a miss."),
    _switch("learning", "fuzzy: Let agents learn in life."),
    _switch("inherit", "fuzzy: Let children inherit what was learnt."),
)


def _timer(name: str, default: float | None, text: str) -> Decorator:
    return click.option(
        f"--{name}", type=float, default=default, show_default=True, metavar="SECONDS", help=text
    )


timers = combine(
    _timer("no-input", Timers.no_input, "Report each wait this long with no speech."),
    _timer(
        "end-of-speech",
        Timers.end_of_speech,
        "The pause that ends an utterance. [default: 0.5, or 0.8 under a grammar or word count, "
        "or after the start of a longer entry]",
    ),
    _timer(
        "incomplete",
        Timers.incomplete,
        "The pause allowed inside an entry, or while the grammar needs more.",
    ),
    _timer("max-length", Timers.max_length, "The longest utterance."),
)


wake = click.option(
    "--wake",
    metavar="ENTRY",
    type=normalise,
    help="Ignore live audio until this entry is said, and then take one command. With no grammar "
    "or word count, report the entry itself.",
)


def access(default_port: int) -> Decorator:
    """The options of `web.access.Access` that the server and the studio share."""
    return combine(
        click.option(
            "--host",
            default="127.0.0.1",
            show_default=True,
            metavar="ADDRESS",
            help="Where to listen. Any address but loopback needs a token.",
        ),
        click.option(
            "--port",
            type=click.IntRange(0, 65_535),
            default=default_port,
            metavar="N",
            help=f"0 takes any free port. [default: {default_port}]",
        ),
        click.option(
            "--token",
            envvar="FEWWORDS_TOKEN",
            metavar="SECRET",
            help="What every client must send. Set FEWWORDS_TOKEN instead to keep it out of the "
            "list of processes.",
        ),
        path_option("--certificate", "FILE", "Use TLS with this PEM file."),
        path_option("--key", "FILE", "Its private key."),
    )


def pop_as[Group](kind: type[Group], options: dict[str, Any]) -> Group:
    """Move the options that are fields of the dataclass `kind` into an instance of it."""
    names = inspect.signature(kind).parameters.keys() & options.keys()
    return kind(**{name: options.pop(name) for name in names})


def expand_folders(arguments: Iterable[str]) -> list[str]:
    """Replace each folder with its recordings. An empty one stays, to be reported as unreadable."""
    paths: list[str] = []
    for argument in arguments:
        found = find_audio(Path(argument)) if os.path.isdir(argument) else []
        paths += [str(path) for path in found] or [argument]
    return paths


def source_of(argument: str) -> str | bytes:
    """Standard input is read whole, because an M4A file can have its index at the end."""
    return sys.stdin.buffer.read() if argument == "-" else argument
