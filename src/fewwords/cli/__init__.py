"""The command line: a thin shell over the Python API, with one module for each command."""

from __future__ import annotations

import sys
import warnings

import typer

from fewwords.cli import align, demo, evaluate, info, listen, plot, recognize, terminal, train
from fewwords.errors import FewwordsError, FewwordsWarning

app = typer.Typer(
    help="""Learn a small spoken vocabulary from a few recordings, and recognise it offline.

    \b
    Examples:
      fewwords demo
      fewwords train recordings/ -o digits.fw
      fewwords recognize digits.fw call.wav
    """,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    train.train,
    recognize.recognize,
    listen.listen,
    align.align,
    evaluate.evaluate,
    info.info,
    plot.plot,
):
    app.command()(command)


def main() -> None:
    terminal.use_utf8()
    warnings.simplefilter("always", FewwordsWarning)
    warnings.showwarning = terminal.show_warning
    try:
        app(prog_name="fewwords")
    except FewwordsError as error:
        terminal.show_error(error)
        sys.exit(1)
