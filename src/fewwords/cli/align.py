"""`fewwords align`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

import fewwords
from fewwords import timelines
from fewwords.audio import read
from fewwords.cli import terminal
from fewwords.cli.arguments import Channel, ModelPath
from fewwords.cli.inputs import source_of


class Format(StrEnum):
    AUDACITY = "audacity"
    TEXTGRID = "textgrid"
    JSON = "json"


def align(
    model_path: ModelPath,
    audio: Annotated[str, Argument(metavar="AUDIO", help="A file, or - for standard input.")],
    text: Annotated[list[str], Argument(metavar="TEXT...", help="The entries that it holds.")],
    output_format: Annotated[Format, Option("--format", case_sensitive=False)] = Format.AUDACITY,
    channel: Channel = None,
) -> None:
    """Find when each entry of a known transcript is said.

    \b
    Examples:
      fewwords align digits.fw call.wav "four zero seven one" > call.txt
      fewwords align digits.fw call.wav "four zero seven one" --format textgrid > call.TextGrid
    """
    model = fewwords.load(model_path)
    recording = read(source_of(audio), channel=channel)
    result = model.align(recording, " ".join(text))
    if output_format is Format.JSON:
        terminal.show_json({"path": audio, **result.to_dict()})
    elif output_format is Format.TEXTGRID:
        print(timelines.to_textgrid(result.words, recording.seconds), end="")
    else:
        print(timelines.to_audacity(result.words), end="")
