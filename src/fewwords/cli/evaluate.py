"""`fewwords evaluate`."""

import sys
from pathlib import Path
from typing import Any

import click

import fewwords
from fewwords import engines
from fewwords.cli import arguments, outputs, terminal
from fewwords.errors import OptionError
from fewwords.evaluation import Evaluation, Folds, PaperSplit, tables

MAX_ROWS = 12


@click.command()
@arguments.path_option("--model", "MODEL", "Score this model, and train nothing.")
@click.option(
    "--engine",
    multiple=True,
    metavar="|".join(engines.NAMES),
    help="Cross-validate this. Repeat it to compare.",
)
@arguments.as_json
@arguments.path_option(
    "--report", "FILE.html", "Also write a page on which wrong and refused takes can be played."
)
@arguments.force
@click.option(
    "--split",
    type=click.Choice(["folds", "paper"]),
    help="Speaker-disjoint folds, or random 70/15/15 splits. [default: folds]",
)
@click.option("--folds", type=int, metavar="N", help="How many folds. [default: 5]")
@click.option("--repeats", type=int, metavar="N", help="How many 70/15/15 splits. [default: 5]")
@click.option(
    "--impostors", is_flag=True, help="Measure false accepts by teaching half of the entries."
)
@arguments.training_data
@arguments.recognition
@arguments.workers
@arguments.engine_options
def evaluate(
    data: tuple[Path, ...],
    engine: tuple[str, ...],
    as_json: bool,
    report: Path | None,
    force: bool,
    split: str | None,
    folds: int | None,
    repeats: int | None,
    **options: Any,
) -> None:
    """Measure a model or a word list, or cross-validate engines.

    DATA is as for train. Takes alone are cross-validated. A word list, grammar or model is tested
    on every take, unless --folds or --split adds it to the training takes of each fold.

    \b
    Examples:
      fewwords evaluate recordings/ --report report.html
      fewwords evaluate words.txt recordings/ --language ml
      fewwords evaluate recordings/ --impostors --threshold 0.7
      fewwords evaluate recordings/ --engine embedding --engine wavelet --engine fuzzy
      fewwords evaluate recordings/ --engine wavelet --split paper --repeats 10
      fewwords evaluate calls.csv --model digits.fw --words 4 --json
    """
    if report:
        outputs.check(report, outputs.REPORT, force=force)
    with terminal.progress_display() as progress:
        evaluation = fewwords.evaluate(
            data,
            engine=engine or None,
            split=_choose_split(split, folds, repeats),
            progress=progress,
            **options,
        )
    if report:  # first, because a reader such as `head` may close the pipe below
        evaluation.save_report(report)
        print(f"Saved {report}.", file=sys.stderr)
    if as_json:
        terminal.show_json(evaluation.to_dict())
    else:
        _show(evaluation)


def _choose_split(
    split: str | None, folds: int | None, repeats: int | None
) -> Folds | PaperSplit | None:
    if split == "paper":
        if folds is not None:
            raise OptionError("--split paper has no folds. Give --repeats.")
        return PaperSplit() if repeats is None else PaperSplit(repeats)
    if repeats is not None:
        raise OptionError("--repeats applies to --split paper.")
    if folds is not None:
        return Folds(folds)
    return Folds() if split else None


def _show(evaluation: Evaluation) -> None:
    print(evaluation.scope)
    for note in evaluation.notes:
        print(note)
    _show_table(tables.summary(evaluation.scores))
    for scores in evaluation.scores:
        for table in (
            tables.by_threshold(scores),
            tables.refused(scores),
            *tables.breakdown(scores),
        ):
            _show_table(table, f" ({scores.name})" if len(evaluation.scores) > 1 else "")
    _show_table(tables.suspects(evaluation.suspects))


def _show_table(table: tables.Table, subtitle: str = "") -> None:
    from rich.cells import cell_len  # vowel signs take no column, and Chinese characters take two

    if not table.rows:
        return
    print(f"\n{table.title}{subtitle}")
    rows = [table.columns, *table.rows[:MAX_ROWS]]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        line = ""
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (width - cell_len(cell))
            line += f"  {cell}{gap}" if index < table.text_columns else f"  {gap}{cell}"
        print(line.rstrip())
    if len(table.rows) > MAX_ROWS:
        print(f"  and {len(table.rows) - MAX_ROWS:,} more, in --report and --json")
