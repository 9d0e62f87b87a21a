"""`fewwords align`."""

from pathlib import Path

import click

import fewwords
from fewwords.audio import read
from fewwords.cli import arguments, terminal
from fewwords.corpus.spelling import list_some
from fewwords.storage import timelines


@click.command()
@arguments.model
@click.argument("audio")
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["audacity", "textgrid", "json"], case_sensitive=False),
    default="audacity",
    show_default=True,
    help="What to print.",
)
@arguments.channel
def align(
    model_path: Path, audio: str, text: tuple[str, ...], output_format: str, channel: int | None
) -> None:
    """Find when each entry of a known transcript is said.

    \b
    Examples:
      fewwords align digits.fw call.wav "four zero seven one" > call.txt
      fewwords align digits.fw call.wav "four zero seven one" --format textgrid > call.TextGrid
    """
    model = fewwords.load(model_path)
    recording = read(arguments.source_of(audio), channel=channel)
    result = model.align(recording, " ".join(text))
    threshold = model.threshold_for(fewwords.RecognitionOptions())
    doubts = [f'"{w.word}" at {w.start:.2f} s' for w in result.words if w.confidence < threshold]
    if doubts:  # a label file has no place for a confidence
        terminal.show_warning(f"{audio} does not sound like {list_some(doubts)}. Check the text.")
    if output_format == "json":
        terminal.show_json({"path": audio, **result.to_dict()})
    elif output_format == "textgrid":
        print(timelines.to_textgrid(result.words, recording.seconds), end="")
    else:
        print(timelines.to_audacity(result.words), end="")
