"""`fewwords recognize`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

import fewwords
from fewwords import Result
from fewwords.cli import arguments, terminal
from fewwords.errors import AudioError, FewwordsError, OptionError

CSV_COLUMNS = (
    "path",
    "text",
    "value",
    "confidence",
    "reason",
    "nearest",
    "error",
    "intent",
    "slots",
    "alternatives",
)


@click.command()
@arguments.model
@click.argument("audio", nargs=-1, required=True)
@arguments.as_json
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "csv", "audacity"], case_sensitive=False),
    help="What to print. [default: text]",
)
@arguments.path_option(
    "--labels", "FOLDER", "Also write Audacity labels here, in a new file for each recording."
)
@arguments.recognition
@arguments.alternatives
@arguments.channel
@arguments.workers
def recognize(
    model_path: Path,
    audio: tuple[str, ...],
    as_json: bool,
    output_format: str | None,
    labels: Path | None,
    **options: Any,
) -> None:
    """Recognise recordings of any length.

    AUDIO is files, folders, or - for standard input.

    \b
    Examples:
      fewwords recognize digits.fw call.wav
      fewwords recognize digits.fw calls/ --words 4 --json
      fewwords recognize digits.fw calls/ --format csv --labels labels/ > calls.csv
      fewwords recognize digits.fw call.wav --grammar pin.jsgf
      fewwords recognize digits.fw clip.wav --words 1 --no-reject
    """
    if as_json and output_format not in (None, "json"):
        raise OptionError(f"Give --json or --format {output_format}, not both.")
    output_format = "json" if as_json else output_format or "text"
    model = fewwords.load(model_path)
    paths = arguments.expand_folders(audio)
    if output_format == "audacity" and len(paths) > 1:
        raise OptionError("Audacity labels are for one recording. For more, give --labels FOLDER.")
    if labels:
        from fewwords.cli import label_folder  # imported late, for a faster start

        label_files = label_folder.plan(labels, audio, paths)
    failed = False
    outcomes = fewwords.recognize_many(model, map(arguments.source_of, paths), **options)
    for number, (path, outcome) in enumerate(zip(paths, outcomes, strict=True)):
        if isinstance(outcome, AudioError) and os.path.isdir(path):
            outcome = AudioError(f"{path} is a folder that holds no recordings.")
        if output_format == "csv" and not number:  # not before, in case an option is refused
            terminal.show_csv(CSV_COLUMNS)
        _show(path, outcome, output_format, is_alone=paths == [audio[0]])
        try:
            if isinstance(outcome, AudioError):
                raise outcome
            if labels:
                label_folder.write(label_files[number], outcome.words)
        except FewwordsError as error:
            failed = True
            terminal.show_error(error)
    sys.exit(int(failed))


def _show(path: str, outcome: Result | AudioError, output_format: str, *, is_alone: bool) -> None:
    fields: dict[str, Any] = {"path": path}
    fields |= outcome.to_dict() if isinstance(outcome, Result) else {"error": str(outcome)}
    if output_format == "json":
        terminal.show_json(fields)
    elif output_format == "csv":
        for nested in fields.keys() & {"slots", "alternatives"}:
            fields[nested] = terminal.to_json(fields[nested])
        terminal.show_csv(fields.get(column) for column in CSV_COLUMNS)
    elif isinstance(outcome, Result):
        if output_format == "audacity":
            from fewwords.storage.timelines import to_audacity

            print(to_audacity(outcome.words), end="")
        else:
            print(("" if is_alone else f"{path}\t") + terminal.summarise(outcome))
