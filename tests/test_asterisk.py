"""examples/phone-menu in a real Asterisk, called by AudioSocket on loopback."""

import os
import queue
import re
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from uuid import uuid4

import pytest
from sounds import encode, pause
from test_phone_menu import CORRECTED, MENU, NUMBER, PHONE_RATE, caller, menu, recordings  # noqa: F401

ASTERISK = os.environ.get("FEWWORDS_ASTERISK")
pytestmark = pytest.mark.skipif(not ASTERISK, reason="FEWWORDS_ASTERISK does not name its program")

PROMPTS = ("say-your-number", "is-that-right", "no-match", "no-input", "error")
PROMPT_SECONDS = 1.0
EVENT = re.compile(
    r"""(?:Playing '|SpeechBackground.*")custom/([\w-]+)|^The caller confirmed (\S+)"""
)
AUDIO = 0x10
"""The kind of an AudioSocket packet that holds samples."""


@pytest.fixture(params=["eagi", "vosk"])
def way(request):
    return request.param


@contextmanager
def asterisk(folder, http, way):
    """Runs the example. Gives a sender of AMI actions, and a queue of prompts and outcomes."""
    url = f"ws://{http.base_url.netloc.decode()}"
    places = ("etc", "varlib", "db", "key", "data", "agi", "spool", "run", "log")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port, secret = unused.getsockname()[1], uuid4().hex
    files = {
        "manager.conf": f"[general]\nenabled=yes\nbindaddr=127.0.0.1\nport={port}\n"
        f"[test]\nsecret={secret}\nwrite=call,originate\n",
        "asterisk.conf": "[directories]\n" + "".join(f"ast{p}dir={folder}\n" for p in places),
        "modules.conf": "[modules]\nautoload=yes\n",
        "logger.conf": "[logfiles]\nconsole=error,verbose\n",
        "stasis.conf": "",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    for name, old, new in (
        ("extensions.conf", "LISTEN=listen-by-eagi", f"LISTEN=listen-by-{way}"),
        ("res_speech_vosk.conf", "ws://127.0.0.1:2700", url),
        ("listen.py", "/usr/bin/env python3", sys.executable),
    ):
        (folder / name).write_text((MENU / name).read_text().replace(old, new))
    (folder / "listen.py").chmod(0o700)
    sounds = {f"custom/{name}": PROMPT_SECONDS for name in PROMPTS} | {"vm-goodbye": 0.1}
    for name, seconds in (sounds | {f"digits/{n}": 0.1 for n in range(10)}).items():
        (path := folder / f"sounds/en/{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(pause(seconds), rate=PHONE_RATE))

    events = queue.Queue()

    def act(**fields):
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        manager.sendall(f"{lines}\r\n".encode())

    def watch():
        for line in process.stdout:
            print(line, end="")
            if "Asterisk Ready" in line:
                events.put("ready")
            elif match := EVENT.search(line):
                events.put(match[1] or match[2])

    with subprocess.Popen(
        [ASTERISK, "-C", folder / "asterisk.conf", "-fnvvv"],
        env=os.environ | {"FEWWORDS_URL": url},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        (watcher := threading.Thread(target=watch)).start()
        try:
            assert events.get(timeout=60) == "ready"
            with socket.create_connection(("127.0.0.1", port)) as manager:
                act(Action="Login", Username="test", Secret=secret, Events="off")
                yield act, events
        finally:
            process.kill()  # an orderly shutdown can wait for ever on a call
            watcher.join()


class Phone:
    """Sends audio in real time. AudioSocket carries no keys to Asterisk, so they go by AMI."""

    def __init__(self, line, act, packet_seconds, is_silent_in_pauses):
        self._line = line
        self._act = act
        self._seconds = packet_seconds
        self._is_silent_in_pauses = is_silent_in_pauses
        self._due = time.monotonic()

    def speak(self, pcm):
        size = 2 * round(self._seconds * PHONE_RATE)
        for start in range(0, len(pcm), size):
            packet = pcm[start : start + size].ljust(size, b"\0")
            if any(packet) or not self._is_silent_in_pauses:
                self._send(packet)
            self._due += self._seconds
            time.sleep(max(0, self._due - time.monotonic()))

    def wait(self, seconds):
        self.speak(bytes(2 * round(seconds * PHONE_RATE)))

    def press(self, keys):
        """Five keys a second, as a phone sends a stored number."""
        for key in keys:
            self._act(Action="PlayDTMF", Channel="call", Digit=key, Duration=100, Receive=1)
            self.wait(0.2)

    def _send(self, payload):
        with suppress(ConnectionError, BlockingIOError):  # Asterisk has hung up, or says nothing
            self._line.sendall(struct.pack("!BH", AUDIO, len(payload)) + payload)
            self._line.recv(2**16, socket.MSG_DONTWAIT)


@pytest.fixture
def call(menu, caller, tmp_path_factory):  # noqa: F811
    def place(way, *turns, packet_seconds=0.02, is_silent_in_pauses=False):
        """Each turn is an answer, and what must follow it within 5 s.

        An answer is a tuple to say, or keys, which start during the prompt if they start with ^.
        """
        with (
            ExitStack() as lines,
            asterisk(tmp_path_factory.mktemp("pbx"), menu, way) as (act, events),
            socket.create_server(("127.0.0.1", 0)) as listener,
        ):
            listener.settimeout(30)
            channel = f"AudioSocket/127.0.0.1:{listener.getsockname()[1]}/{uuid4()}/c(slin)"
            start = {"Context": "phone-menu", "Exten": "s", "Priority": 1}
            act(Action="Originate", Channel=channel, ChannelId="call", Async="yes", **start)
            line = lines.enter_context(listener.accept()[0])
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            phone = Phone(line, act, packet_seconds, is_silent_in_pauses)

            def next_event():
                for _ in range(50):
                    if not events.empty():
                        return events.get()
                    phone.wait(0.1)
                return "dead air"

            assert next_event() == "say-your-number"
            for answer, *expected in turns:
                phone.wait(0.3 if answer[0] == "^" else PROMPT_SECONDS + 0.3)
                if isinstance(answer, str):
                    phone.press(answer.removeprefix("^"))
                else:
                    phone.speak(caller(*answer)[: -2 * 10 * PHONE_RATE])  # less its last pause
                assert [next_event() for _ in expected] == expected, answer

    return place


def test_a_caller_speaks(call, way):
    call(
        way,
        ((4.0,), "no-input", "say-your-number"),
        (NUMBER[:-1], "no-match", "say-your-number"),
        (NUMBER, "is-that-right"),
        (("no",), "say-your-number"),
        (CORRECTED, "is-that-right"),
        (("yes",), "5123456789"),
    )


def test_a_caller_keys(call, way):
    again = ("no-match", "say-your-number")
    call(
        way,
        ("94470*8631#", *again),
        ("#", *again),
        ("^9447028631#", "is-that-right"),
        ("2", "say-your-number"),
        ("5", *again),
        ("51234567890", *again),
        ("0123456789", "is-that-right"),
        ("#", "no-match", "is-that-right"),
        ("^1", "0123456789"),
    )


def test_eagi_takes_long_packets_from_a_phone_that_is_silent_in_pauses(call):
    turns = (NUMBER, "is-that-right"), ("1", "9447028631")
    call("eagi", *turns, packet_seconds=0.03, is_silent_in_pauses=True)
