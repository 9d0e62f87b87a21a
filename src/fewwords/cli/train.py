"""`fewwords train`."""

import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Option

import fewwords
from fewwords import engines, modelfile
from fewwords.cli import terminal
from fewwords.cli.arguments import Channel, DataPath, Pattern, Seed
from fewwords.errors import ModelError


def train(
    data: DataPath,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    engine: Annotated[str, Option(metavar="|".join(engines.NAMES))] = engines.DEFAULT,
    seed: Seed = 0,
    pattern: Pattern = None,
    channel: Channel = None,
    counter_examples: Annotated[
        Path | None, Option(metavar="FOLDER", help="Recordings of words and sounds to reject.")
    ] = None,
) -> None:
    """Learn a vocabulary from recordings.

    \b
    Examples:
      fewwords train recordings/ -o digits.fw
      fewwords train manifest.csv -o digits.fw
      fewwords train fsdd/ --pattern '{label}_{speaker}_*' -o digits.fw
    """
    _check_output(output)
    started = time.monotonic()
    with terminal.progress_display() as progress:
        model = fewwords.train(
            data,
            engine=engine,
            seed=seed,
            pattern=pattern,
            channel=channel,
            progress=progress,
            counter_examples=counter_examples,
        )
    model.save(output)
    entries = terminal.count(len(model.entries), "entry", "entries")
    takes = terminal.count(sum(model.training["takes"].values()), "take")
    seconds = time.monotonic() - started
    print(f"Learnt {entries} from {takes} in {seconds:.1f} s. Saved {output}.", file=sys.stderr)


def _check_output(output: Path) -> None:
    """Fail before the work, not after it, and never let a slip replace a manifest or a take."""
    if not output.parent.is_dir():
        raise ModelError(f"{output} cannot be written: there is no folder {output.parent}.")
    if output.is_dir():
        raise ModelError(f"{output} is a folder. Name a file, such as {output / 'model.fw'}.")
    if output.exists() and output.suffix != ".fw" and not _is_model_or_empty(output):
        raise ModelError(f"{output} exists and is not a model. Choose another name.")


def _is_model_or_empty(path: Path) -> bool:
    try:
        return path.is_file() and (not path.stat().st_size or bool(modelfile.read(path)))
    except ModelError:
        return False
