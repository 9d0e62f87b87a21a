"""`fewwords studio`."""

import os
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

import click

from fewwords import extras
from fewwords.cli import arguments, terminal

DEFAULT_PORT = 8471


@click.command()
@click.argument("folder", type=arguments.PATH)
@arguments.access(DEFAULT_PORT)
@click.option(
    "--browser/--no-browser",
    default=True,
    help="Open the page, if run on a desktop with no token. [default: open]",
)
@arguments.channel
def studio(folder: Path, browser: bool, channel: int | None, **options: Any) -> None:
    """Type words, test them and record takes, in the browser.

    Takes are saved in FOLDER, which may be new, and which `train` and `evaluate` read. --channel
    applies to files that are dropped on the page.

    \b
    Examples:
      fewwords studio recordings/
      FEWWORDS_TOKEN=... fewwords studio recordings/ --host 0.0.0.0 --certificate c.pem --key k.pem
    """
    extras.require("server", "This command")
    from fewwords.studio.app import create_app
    from fewwords.web.access import Access, is_loopback
    from fewwords.web.running import Server

    access = arguments.pop_as(Access, options)

    def announce(url: str) -> None:
        address = f"{url}/?token=TOKEN, with your token" if access.token else url
        print(f"Open {address}\nTakes go to {folder}. Press Ctrl-C to stop.", file=sys.stderr)
        if not access.certificate and not is_loopback(access.host):
            terminal.show_warning(
                "Other devices allow the microphone only over HTTPS. Give --certificate and --key."
            )
        if browser and not access.token and _has_desktop():
            # On a thread, because some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    Server(create_app(folder, channel=channel), access, announce).run()


def _has_desktop() -> bool:
    """Without one, Linux would start a text browser, which cannot record, in this terminal."""
    is_headless = sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    return sys.stderr.isatty() and not is_headless
