"""`fewwords train`."""

import sys
import time
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import fewwords
from fewwords import engines
from fewwords.cli import outputs, terminal
from fewwords.cli.arguments import Channel, DataPath, Pattern, Seed
from fewwords.cli.engine_options import FoldPhones, with_engine_options
from fewwords.engines.protocol import Traced
from fewwords.errors import OptionError


@with_engine_options
def train(
    data: DataPath,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    engine: Annotated[str, Option(metavar="|".join(engines.NAMES))] = engines.DEFAULT,
    seed: Seed = 0,
    pattern: Pattern = None,
    channel: Channel = None,
    fold_phones: FoldPhones = False,
    curve: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="wavelet, fuzzy: Also write the learning curve."),
    ] = None,
    **options: Any,
) -> None:
    """Learn a vocabulary from recordings.

    \b
    Examples:
      fewwords train recordings/ -o digits.fw
      fewwords train manifest.csv -o digits.fw
      fewwords train fsdd/ --pattern '{label}_{speaker}_*' -o digits.fw
      fewwords train recordings/ -o digits.fw --engine wavelet --layers 64
      fewwords train timit/ --fold-phones -o phones.fw --engine fuzzy --curve curve.csv
    """
    outputs.check_model_output(output)
    if curve:
        outputs.check_curve_output(curve)
        if curve.resolve() == output.resolve():
            raise OptionError(f"The model and the curve are both named {curve}. Rename one.")
    started = time.monotonic()
    with terminal.progress_display() as progress:
        model = fewwords.train(
            data,
            engine=engine,
            seed=seed,
            pattern=pattern,
            channel=channel,
            fold_phones=fold_phones,
            progress=progress,
            **options,
        )
    model.save(output)
    entries = terminal.count(len(model.entries), "entry", "entries")
    takes = terminal.count(sum(model.training["takes"].values()), "take")
    seconds = time.monotonic() - started
    print(f"Learnt {entries} from {takes} in {seconds:.1f} s. Saved {output}.", file=sys.stderr)
    if (scored := getattr(model.classifier, "segments_scored", None)) is not None:
        print(f"Training scored {terminal.count(scored, 'segment')}.", file=sys.stderr)
    if curve:
        if not isinstance(model.classifier, Traced) or not model.classifier.learning_curve:
            raise OptionError(f"The {engine} engine kept no learning curve to write to {curve}.")
        outputs.write_curve(curve, model.classifier.learning_curve)
