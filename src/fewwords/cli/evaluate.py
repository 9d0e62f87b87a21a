"""`fewwords evaluate`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import fewwords
from fewwords import engines
from fewwords.cli import outputs, terminal
from fewwords.cli.arguments import (
    Channel,
    DataPath,
    GrammarPath,
    NoReject,
    Pattern,
    Seed,
    Threshold,
    Words,
)
from fewwords.cli.engine_options import FoldPhones, with_engine_options
from fewwords.errors import OptionError
from fewwords.evaluation import Evaluation, Folds, PaperSplit, tables

MAX_ROWS = 12


class Split(StrEnum):
    FOLDS = "folds"
    PAPER = "paper"


@with_engine_options
def evaluate(
    data: DataPath,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Score this model, and train nothing.")
    ] = None,
    engine: Annotated[
        list[str] | None,
        Option(metavar="|".join(engines.NAMES), help="Cross-validate this. Repeat it to compare."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[
        Path | None,
        Option(metavar="FILE.html", help="Also write a page on which wrong takes can be played."),
    ] = None,
    split: Annotated[
        Split | None,
        Option(help="Speaker-disjoint folds, or random 70/15/15 splits. [default: folds]"),
    ] = None,
    folds: Annotated[int | None, Option(metavar="N", help="How many folds. [default: 5]")] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", help="How many 70/15/15 splits. [default: 5]")
    ] = None,
    impostors: Annotated[
        bool, Option("--impostors", help="Measure false accepts by teaching half of the entries.")
    ] = False,
    seed: Seed = 0,
    pattern: Pattern = None,
    channel: Channel = None,
    fold_phones: FoldPhones = False,
    words: Words = None,
    grammar_path: GrammarPath = None,
    no_reject: NoReject = False,
    threshold: Threshold = None,
    **options: Any,
) -> None:
    """Measure a model, or cross-validate engines.

    \b
    Examples:
      fewwords evaluate recordings/ --report report.html
      fewwords evaluate recordings/ --impostors --threshold 0.7
      fewwords evaluate recordings/ --engine embedding --engine wavelet --engine fuzzy
      fewwords evaluate recordings/ --engine wavelet --split paper --repeats 10
      fewwords evaluate calls.csv --model digits.fw --words 4 --json
    """
    if report:
        outputs.check_output(report, [".html", ".htm"], data, model, grammar_path)
    with terminal.progress_display() as progress:
        evaluation = fewwords.evaluate(
            data,
            model=model,
            engine=engine or None,
            split=_choose_split(split, folds, repeats),
            impostors=impostors,
            seed=seed,
            pattern=pattern,
            channel=channel,
            fold_phones=fold_phones,
            words=words,
            grammar=grammar_path,
            reject=not no_reject,
            threshold=threshold,
            progress=progress,
            **options,
        )
    if as_json:
        terminal.show_json(evaluation.to_dict())
    else:
        _show(evaluation)
    if report:
        evaluation.save_report(report)
        print(f"Saved {report}.", file=sys.stderr)


def _choose_split(
    split: Split | None, folds: int | None, repeats: int | None
) -> Folds | PaperSplit | None:
    if split is Split.PAPER:
        if folds is not None:
            raise OptionError("--split paper has no folds. Give --repeats.")
        return PaperSplit() if repeats is None else PaperSplit(repeats)
    if repeats is not None:
        raise OptionError("--repeats applies to --split paper.")
    if folds is not None:
        return Folds(folds)
    return Folds() if split else None


def _show(evaluation: Evaluation) -> None:
    print(tables.scope(evaluation))
    for note in evaluation.notes:
        print(note)
    _show_table(tables.summary(evaluation.scores))
    for scores in evaluation.scores:
        for table in tables.breakdown(scores):
            _show_table(table, f" ({scores.name})" if len(evaluation.scores) > 1 else "")
    _show_table(tables.suspects(evaluation))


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
