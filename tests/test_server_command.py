"""`fewwords serve`, run as a user would."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

import httpx
import pytest
from sounds import encode, pcm, say
from test_server import AT_RATE, ROOT, SPEECH, replies, transcribe, transcripts, utterance
from test_web import TOKEN, connect, raw_socket
from websockets.exceptions import ConnectionClosed

import fewwords
from fewwords.cli import commands


@contextmanager
def started(*command, **environment):
    """Gives an HTTP client, then presses Ctrl-C and checks that the server left quietly."""
    with subprocess.Popen(
        [*map(str, command), "--port", "0"],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            greeting = process.stdout.readline()
            urls = re.findall(r"\w+://127\.0\.0\.1:\d+", greeting)
            assert urls, greeting
            assert TOKEN not in greeting
            with httpx.Client(base_url=urls[0], trust_env=False) as http:
                http.wyoming = urls[-1]
                http.interrupt = cache(lambda: process.send_signal(signal.SIGINT))  # only once
                yield http
            http.interrupt()
            assert (process.wait(30), process.stdout.read()) == (0, "")
        finally:
            process.kill()


def test_every_protocol_from_one_command(demo_model_path):
    command = [sys.executable, "-m", "fewwords", "serve", demo_model_path]
    command += ["--grammar", ROOT / "examples/malayalam-pin.jsgf"]
    command += ["--wyoming-port", 0, "--language", "ml"]
    with started(*command, FEWWORDS_TOKEN=TOKEN) as http:
        assert http.get("/health").status_code == 401
        assert transcribe(http, encode(SPEECH), key=TOKEN).text == "4071"
        assert transcripts(http, utterance(pcm(SPEECH))) == ["4071"]
        # Ctrl-C comes in the middle of a call, and with a Wyoming client still connected.
        with (
            connect(http, f"{AT_RATE}&token={TOKEN}") as websocket,
            raw_socket(http.wyoming) as idle,
        ):
            replies(websocket, pcm(say(4, 0)))
            http.interrupt()
            with pytest.raises(ConnectionClosed, match="1012"):
                websocket.recv(timeout=30)
            assert idle.recv(1) == b""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--host 0.0.0.0", "needs a token"),
        ("--wyoming-port 0", "--language en"),
        ("--wyoming-port 0 --language ml --wyoming-host 0.0.0.0 --token abc", "--open-wyoming"),
        ("--open-wyoming", "Wyoming is off"),
        ("--wake computer", 'no entry "computer"'),
        ("--allow-origin *", "is not an origin"),
        ("--key key.pem", "needs its certificate"),
        ("--words 0", "from 1 to 100"),
        ("--no-input 0", "from 0.05 to 600"),
        ("--grammars nowhere", "not a folder that holds .jsgf files"),
        ("--grammars examples", "phone-number.jsgf: the model has no entry"),
    ],
)
def test_bad_options_are_refused_before_it_serves(demo_model_path, monkeypatch, options, message):
    monkeypatch.chdir(ROOT)
    monkeypatch.delenv("FEWWORDS_TOKEN", raising=False)
    monkeypatch.setattr(
        "fewwords.web.running.Server", lambda *_, **__: pytest.fail("it went on to serve")
    )
    with pytest.raises(fewwords.FewwordsError, match=message):
        commands(["serve", str(demo_model_path), *options.split()], standalone_mode=False)
