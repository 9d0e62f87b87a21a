"""`fewwords recognize`."""

from typing import Annotated

import typer

import fewwords
from fewwords.cli import terminal
from fewwords.cli.arguments import Channel, GrammarPath, Json, ModelPath, NoReject, Threshold, Words
from fewwords.cli.inputs import expand_folders, source_of
from fewwords.errors import AudioError


def recognize(
    model_path: ModelPath,
    audio: Annotated[
        list[str],
        typer.Argument(metavar="AUDIO...", help="Files, folders, or - for standard input."),
    ],
    as_json: Json = False,
    words: Words = None,
    grammar_path: GrammarPath = None,
    no_reject: NoReject = False,
    threshold: Threshold = None,
    channel: Channel = None,
) -> None:
    """Recognise recordings of any length.

    \b
    Examples:
      fewwords recognize digits.fw call.wav
      fewwords recognize digits.fw calls/ --words 4 --json
      fewwords recognize digits.fw call.wav --grammar pin.jsgf
      fewwords recognize digits.fw clip.wav --words 1 --no-reject
    """
    model = fewwords.load(model_path)
    grammar = fewwords.Grammar.load(grammar_path) if grammar_path else None
    paths = expand_folders(audio)
    failed = False
    for path in paths:
        try:
            result = model.recognize(
                source_of(path),
                channel=channel,
                words=words,
                grammar=grammar,
                reject=not no_reject,
                threshold=threshold,
            )
        except AudioError as error:
            failed = True
            terminal.show_error(error)
            if as_json:
                terminal.show_json({"path": path, "error": str(error)})
            continue
        if as_json:
            terminal.show_json({"path": path, **result.to_dict()})
        elif paths == audio and len(paths) == 1:
            print(terminal.summarise(result))
        else:
            print(f"{path}\t{terminal.summarise(result)}")
    raise typer.Exit(int(failed))
