"""`fewwords recognize`."""

import sys
from pathlib import Path
from typing import Any

import click

import fewwords
from fewwords.cli import arguments, terminal
from fewwords.cli.inputs import expand_folders, source_of
from fewwords.errors import AudioError


@click.command()
@arguments.model
@click.argument("audio", nargs=-1, required=True)
@arguments.as_json
@arguments.recognition
@arguments.channel
def recognize(
    model_path: Path, audio: tuple[str, ...], as_json: bool, grammar: Path | None, **options: Any
) -> None:
    """Recognise recordings of any length.

    AUDIO is files, folders, or - for standard input.

    \b
    Examples:
      fewwords recognize digits.fw call.wav
      fewwords recognize digits.fw calls/ --words 4 --json
      fewwords recognize digits.fw call.wav --grammar pin.jsgf
      fewwords recognize digits.fw clip.wav --words 1 --no-reject
    """
    model = fewwords.load(model_path)
    parsed = fewwords.Grammar.load(grammar) if grammar else None
    paths = expand_folders(audio)
    failed = False
    for path in paths:
        try:
            result = model.recognize(source_of(path), grammar=parsed, **options)
        except AudioError as error:
            failed = True
            terminal.show_error(error)
            if as_json:
                terminal.show_json({"path": path, "error": str(error)})
            continue
        if as_json:
            terminal.show_json({"path": path, **result.to_dict()})
        elif paths == [audio[0]]:
            print(terminal.summarise(result))
        else:
            print(f"{path}\t{terminal.summarise(result)}")
    sys.exit(int(failed))
