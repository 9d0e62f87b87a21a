"""`fewwords train`."""

import sys
import time
from pathlib import Path
from typing import Any

import click

import fewwords
from fewwords import engines
from fewwords.cli import arguments, outputs, terminal
from fewwords.cli.arguments import engine_options
from fewwords.engines.protocol import Traced
from fewwords.errors import OptionError
from fewwords.options import DEFAULT_THRESHOLD


@click.command()
@arguments.output("MODEL", "The file to write.")
@arguments.force
@click.option(
    "--engine",
    default=engines.DEFAULT,
    metavar="|".join(engines.NAMES),
    show_default=True,
    help="How to learn.",
)
@arguments.training_data
@arguments.threshold(
    "embedding: The lowest confidence that the model accepts, unless a command gives another. "
    f"[default: {DEFAULT_THRESHOLD:g}]"
)
@arguments.no_grammar("Learn a grammar's words, but store no default grammar.")
@arguments.path_option("--curve", "FILE.csv", "wavelet, fuzzy: Also write the learning curve.")
@engine_options
def train(
    data: tuple[Path, ...],
    output: Path,
    force: bool,
    engine: str,
    curve: Path | None,
    **options: Any,
) -> None:
    """Learn a vocabulary from text, recordings or both.

    \b
    DATA is any of these, and several are merged:
      a .txt word list, with "entry", "entry = spelling" or "entry = /IPA/" on each line
      a .jsgf grammar, which also becomes the model's default
      a folder with a subfolder of takes for each entry, or a CSV or TSV manifest
      a Common Voice, Hugging Face or Kaldi folder
      a folder of audio with TIMIT, Praat or Audacity labels
      a model, to add to what it has learnt

    \b
    Examples:
      fewwords train digits.txt --language ml -o digits.fw
      fewwords train recordings/ -o digits.fw
      fewwords train digits.fw more/ new.txt -o digits.fw
      fewwords train manifest.csv -o digits.fw --threshold 0.8
      fewwords train fsdd/ --pattern '{label}_{speaker}_*' -o digits.fw
      fewwords train recordings/ -o digits.fw --engine wavelet --layers 64
      fewwords train timit/ --fold-phones -o phones.fw --engine fuzzy --curve curve.csv
    """
    outputs.check(output, outputs.MODEL, force=force)
    if curve:
        if engine == engines.DEFAULT:
            raise OptionError(f"The {engine} engine keeps no learning curve. Leave out --curve.")
        outputs.check(curve, outputs.CURVE, force=force)
        if curve.resolve() == output.resolve():
            raise OptionError(f"The model and the curve are both named {curve}. Rename one.")
    started = time.monotonic()
    with terminal.progress_display() as progress:
        model = fewwords.train(data, engine=engine, progress=progress, **options)
    model.save(output)
    entries = terminal.count(len(model.entries), "entry", "entries")
    sources, seconds = _sources(model), time.monotonic() - started
    print(f"Learnt {entries} from {sources} in {seconds:.1f} s. Saved {output}.", file=sys.stderr)
    if (scored := getattr(model.classifier, "segments_scored", None)) is not None:
        print(f"Training scored {terminal.count(scored, 'segment')}.", file=sys.stderr)
    if curve and isinstance(model.classifier, Traced):
        outputs.write_curve(curve, model.classifier.learning_curve)


def _sources(model: fewwords.Model) -> str:
    """What the model has learnt from, such as "text and 30 takes"."""
    sources = ["text"] if model.pronunciations else []
    if takes := sum(model.training["takes"].values()):
        sources.append(terminal.count(takes, "take"))
    return " and ".join(sources)
