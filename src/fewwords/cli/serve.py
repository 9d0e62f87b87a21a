"""`fewwords serve`."""

import gc
import socket
import sys
from pathlib import Path
from typing import Any

import click

import fewwords
from fewwords import extras
from fewwords.cli import arguments
from fewwords.errors import OptionError
from fewwords.parallel import one_blas_thread

VOSK_PORT = 2700
"""Where Vosk's clients look by default."""


@click.command()
@arguments.model
@arguments.access(VOSK_PORT)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="ORIGIN",
    help="Serve the web pages of this site, such as https://app.example. May be repeated.",
)
@click.option(
    "--max-calls",
    type=click.IntRange(min=1),
    default=100,
    metavar="N",
    help="Refuse live calls past this many. [default: 100]",
)
@click.option(
    "--idle",
    type=click.FloatRange(0.05, 86_400),
    default=300,
    metavar="SECONDS",
    help="Close a call that sends nothing for this long. [default: 300]",
)
@click.option(
    "--wyoming-port",
    type=click.IntRange(0, 65_535),
    metavar="N",
    help="Also speak Wyoming, for Home Assistant. Its usual port is 10300.",
)
@click.option(
    "--wyoming-host",
    metavar="ADDRESS",
    help="Where Wyoming listens, whatever --host is. [default: 127.0.0.1]",
)
@click.option(
    "--open-wyoming", is_flag=True, help="Let Wyoming, which has no token, listen beyond loopback."
)
@click.option(
    "--language",
    metavar="CODE",
    help="The language to tell clients, such as ml or en. [default: the model's]",
)
@arguments.recognition
@arguments.alternatives
@arguments.timers
@arguments.wake
@arguments.path_option("--grammars", "FOLDER", "JSGF files that a request may choose by name.")
@click.option("--no-match-text", default="", help="The text for speech that is rejected.")
@click.option("--no-input-text", default="", help="The text for no speech.")
def serve(
    model_path: Path,
    max_calls: int,
    idle: float,
    wyoming_port: int | None,
    wyoming_host: str | None,
    open_wyoming: bool,
    language: str | None,
    grammars: Path | None,
    **options: Any,
) -> None:
    """Serve a model to phone systems and apps.

    One port has OpenAI's POST /v1/audio/transcriptions, Vosk's WebSocket protocol and GET /health.

    \b
    Examples:
      fewwords serve digits.fw
      fewwords serve digits.fw --grammars menu/ --no-input 6
      fewwords serve lights.fw --grammar lights.jsgf --wyoming-port 10300 --language en
    """
    extras.require("server", "This command")
    from fewwords.server.app import create_app
    from fewwords.server.service import Prompt, Service, load_grammars
    from fewwords.web.access import Access
    from fewwords.web.running import Server, url_of

    access = arguments.pop_as(Access, options)
    model = fewwords.load(model_path)
    language = language or model.language
    wyoming = _wyoming_listener(wyoming_port, wyoming_host, open_wyoming, language)
    prompt = Prompt(
        options=fewwords.RecognitionOptions.pop_from(options),
        timers=arguments.pop_as(fewwords.Timers, options),
        **options,
    )
    named = load_grammars(grammars) if grammars else {}
    service = Service(model, prompt, named, max_calls=max_calls, language=language)

    def announce(url: str) -> None:
        also = f", and Wyoming at {url_of(wyoming, 'tcp')}" if wyoming else ""
        print(f"Serving {model_path} at {url}{also} (Ctrl-C stops it)", file=sys.stderr)

    gc.freeze()  # or each full collection would pause the calls to scan the named grammars
    with one_blas_thread():  # once for all the threads, or one that ends would lift it for others
        Server(create_app(service, wyoming, idle), access, announce, idle_seconds=idle).run()


def _wyoming_listener(
    port: int | None, host: str | None, is_open: bool, language: str | None
) -> socket.socket | None:
    from fewwords.web.access import is_loopback
    from fewwords.web.running import listen

    if port is None:
        if host is not None or is_open:
            raise OptionError("Wyoming is off. Give --wyoming-port 10300 to turn it on.")
        return None
    if not language:
        raise OptionError(
            "Home Assistant offers a service only for its language. Give it, as in --language en."
        )
    if host is not None and not is_loopback(host) and not is_open:
        raise OptionError(
            f'Wyoming has no token, so anyone who can reach "{host}" could use it. '
            "Give --open-wyoming if that network is trusted."
        )
    return listen("127.0.0.1" if host is None else host, port)
