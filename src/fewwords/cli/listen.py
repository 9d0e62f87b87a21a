"""`fewwords listen`."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from typer import Option

import fewwords
from fewwords.cli import terminal
from fewwords.cli.arguments import GrammarPath, Json, ModelPath, NoReject, Threshold, Words
from fewwords.errors import OptionError
from fewwords.microphone import Microphone
from fewwords.options import Timers
from fewwords.results import Result

_SECONDS = "SECONDS"


def listen(
    model_path: ModelPath,
    stdin: Annotated[
        bool, Option("--stdin", help="Read mono 16-bit little-endian PCM, not the microphone.")
    ] = False,
    rate: Annotated[int | None, Option(metavar="HZ", help="The rate of the input.")] = None,
    device: Annotated[
        str | None, Option(help="The microphone's number, or part of its name.")
    ] = None,
    as_json: Json = False,
    partial: Annotated[
        bool, Option("--partial", help="Also print the words so far, as they change.")
    ] = False,
    words: Words = None,
    grammar_path: GrammarPath = None,
    no_reject: NoReject = False,
    threshold: Threshold = None,
    no_input: Annotated[
        float | None, Option(metavar=_SECONDS, help="Report each wait this long with no speech.")
    ] = Timers.no_input,
    end_of_speech: Annotated[
        float | None,
        Option(
            metavar=_SECONDS,
            help="The pause that ends an utterance. [default: 0.5, or 0.16 if nothing may follow]",
        ),
    ] = Timers.end_of_speech,
    incomplete: Annotated[
        float, Option(metavar=_SECONDS, help="The pause allowed while the grammar needs more.")
    ] = Timers.incomplete,
    max_length: Annotated[
        float, Option(metavar=_SECONDS, help="The longest utterance.")
    ] = Timers.max_length,
) -> None:
    """Recognise live audio, and print a line for each utterance.

    \b
    Examples:
      fewwords listen digits.fw
      fewwords listen digits.fw --words 4 --no-input 5 --json
      arecord -q -t raw -f S16_LE -r 16000 | fewwords listen digits.fw --stdin --rate 16000
    """
    if stdin and (rate is None or device is not None):
        raise OptionError("--stdin needs the audio's rate, as in --rate 16000, and no --device.")
    model = fewwords.load(model_path)
    timers = Timers(
        no_input=no_input, end_of_speech=end_of_speech, incomplete=incomplete, max_length=max_length
    )
    microphone = None if stdin else Microphone(device, rate)
    stream = model.stream(
        microphone.rate if microphone else rate or 0,
        words=words,
        grammar=grammar_path,
        reject=not no_reject,
        threshold=threshold,
        timers=timers,
    )
    if microphone:
        print(f"Listening to {microphone.name}. Press Ctrl-C to stop.", file=sys.stderr)
    shown = ""
    with suppress(KeyboardInterrupt):
        for chunk in microphone.chunks() if microphone else _standard_input():
            for result in stream.feed(chunk):
                _show(result, as_json)
                shown = ""
            if partial and (so_far := stream.partial).text not in ("", shown):
                _show(so_far, as_json)
                shown = so_far.text
    for result in stream.finish():
        _show(result, as_json)


def _standard_input() -> Iterator[bytes]:
    # Unlike a buffered read, this returns whatever has arrived, and so adds no delay.
    while chunk := os.read(sys.stdin.fileno(), 1 << 16):
        yield chunk


def _show(result: Result, as_json: bool) -> None:
    if as_json:
        terminal.show_json(result.to_dict())
    else:
        print(terminal.summarise(result) + ("" if result.final else " …"))
