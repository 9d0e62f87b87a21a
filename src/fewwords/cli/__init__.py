"""The command line: a thin shell over the Python API, with one module for each command."""

import sys
import warnings
from importlib import import_module

import click

from fewwords.cli import terminal
from fewwords.errors import FewwordsError, FewwordsWarning

COMMANDS = (
    *("demo", "studio", "train", "recognize", "listen", "serve"),
    *("align", "evaluate", "info", "plot"),
)


class _LazyGroup(click.Group):
    """Imports only the command that is run, because start-up is most of a short run's time."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="fewwords")
def commands() -> None:
    """Learn a small spoken vocabulary from text or recordings, and recognise it offline.

    \b
    Examples:
      fewwords demo
      fewwords train digits.txt --language ml -o digits.fw
      fewwords train recordings/ -o digits.fw
      fewwords recognize digits.fw call.wav
    """


def main() -> None:
    terminal.prepare_streams()
    warnings.simplefilter("always", FewwordsWarning)
    warnings.showwarning = terminal.show_warning
    try:
        commands(prog_name="fewwords")
    except (FewwordsError, OSError) as error:
        terminal.show_error(error)
        sys.exit(1)
    except MemoryError:
        terminal.show_error("Memory ran out. Use fewer or shorter recordings.")
        sys.exit(1)
