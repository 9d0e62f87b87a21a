"""`fewwords listen`."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import fewwords
from fewwords.audio.microphone import Microphone
from fewwords.cli import arguments, terminal
from fewwords.errors import OptionError
from fewwords.results import Result, Word

NOTHING: tuple[Word | None, str] = (None, "")


@click.command()
@arguments.model
@click.option(
    "--stdin", is_flag=True, help="Read mono 16-bit little-endian PCM from standard input."
)
@click.option("--rate", type=int, metavar="HZ", help="The rate of the input.")
@click.option("--device", help="The microphone's number, or part of its name.")
@arguments.as_json
@click.option("--partial", is_flag=True, help="Also print the words so far, as they change.")
@arguments.recognition
@arguments.alternatives
@arguments.timers
@arguments.wake
def listen(
    model_path: Path,
    stdin: bool,
    rate: int | None,
    device: str | None,
    as_json: bool,
    partial: bool,
    **options: Any,
) -> None:
    """Recognise live audio, and print a line for each utterance.

    \b
    Examples:
      fewwords listen digits.fw
      fewwords listen digits.fw --words 4 --no-input 5 --json
      fewwords listen home.fw --wake computer --grammar commands.jsgf
      arecord -q -t raw -f S16_LE -r 16000 | fewwords listen digits.fw --stdin --rate 16000
    """
    if stdin and (rate is None or device is not None):
        raise OptionError("--stdin needs the audio's rate, as in --rate 16000, and no --device.")
    model = fewwords.load(model_path)
    timers = arguments.pop_as(fewwords.Timers, options)
    microphone = None if stdin else Microphone(device, rate)
    stream = model.stream(microphone.rate if microphone else rate or 0, timers=timers, **options)
    if microphone:
        print(f"Listening to {microphone.name}. Press Ctrl-C to stop.", file=sys.stderr)
    shown = NOTHING
    with suppress(KeyboardInterrupt):
        for chunk in microphone.chunks() if microphone else _standard_input():
            for result in stream.feed(chunk):
                _show(result, as_json)
                shown = NOTHING
            if partial and _progress(so_far := stream.partial) not in (NOTHING, shown):
                _show(so_far, as_json)
                shown = _progress(so_far)
    for result in stream.finish():
        _show(result, as_json)


def _standard_input() -> Iterator[bytes]:
    # Unlike a buffered read, this returns whatever has arrived, and so adds no delay.
    while chunk := os.read(sys.stdin.fileno(), 1 << 16):
        yield chunk


def _progress(so_far: Result) -> tuple[Word | None, str]:
    return so_far.wake, so_far.text


def _show(result: Result, as_json: bool) -> None:
    if as_json:
        terminal.show_json(result.to_dict())
    else:
        # A command's first partial result has no words yet, and shows the wake word instead.
        line = terminal.summarise(result) or (result.wake.word if result.wake else "")
        print(line + ("" if result.final else " …"))
