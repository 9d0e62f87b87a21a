"""examples/phone-menu, with real speech played back through stand-ins for Asterisk."""

import configparser
import csv
import json
import os
import re
import shlex
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from functools import partial
from urllib.parse import urlsplit

import numpy as np
import pytest
from sounds import DIGITS, RATE, encode, pcm, say
from test_server import ROOT, serving
from test_server_command import started
from test_web import TOKEN, raw_socket
from websockets.frames import Opcode
from websockets.protocol import Protocol, Side

import fewwords
from fewwords import Audio, Grammar, Segment, Take, audio
from fewwords.web.access import Access

MENU = ROOT / "examples/phone-menu"
PHONE_RATE = 8_000
NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
NUMBER = (9, 4, 4, 1.5, 7, 0, 2, 2.0, 8, 6, 3, 1)
"""Digits, and the caller's pauses in seconds."""
CORRECTED = (5, 1, 2, 3, 4, 1.0, 5, 6, 7, 8, 9)


@pytest.fixture(scope="module")
def recordings(corpora):
    """A model, and takes that it has not heard. Two Malayalam proverbs stand for yes and no."""
    paths = {
        name: [corpora / f"fsdd/recordings/{digit}_theo_{take}.wav" for take in range(10)]
        for digit, name in enumerate(NAMES)
    }
    folder = corpora / "malayalam-phrases"
    rows = list(csv.DictReader((folder / "manifest.csv").read_text("utf-8").splitlines()))
    for entry, start in (("yes", "ഐക്യ"), ("no", "പുര")):
        paths[entry] = [folder / row["path"] for row in rows if row["label"].startswith(start)][:10]
    clips = {e: [audio.read(path).at_rate(PHONE_RATE) for path in paths[e]] for e in paths}
    lessons = [Take((entry,), Segment(clip)) for entry in clips for clip in clips[entry][:6]]
    return fewwords.train(lessons), {entry: clips[entry][6:] for entry in clips}


@pytest.fixture(scope="module")
def caller(recordings):
    """Makes a line's audio: an int is a digit, a string is an entry, and a float is a pause."""
    model, unheard = recordings

    def confidence(entry, clip):
        words = model.recognize(clip, words=1).words
        return sum(word.confidence for word in words if word.word == entry)

    # The clearest take of each, because this tests the menu and not the model.
    clips = {e: max(unheard[e], key=partial(confidence, e)).samples for e in unheard}

    def speak(*parts):
        pieces = [
            np.zeros(round(part * PHONE_RATE))
            if isinstance(part, float)
            else np.pad(clips[NAMES[part] if isinstance(part, int) else part], (0, 1_200))
            for part in (0.5, *parts, 10.0)
        ]
        line = Audio(np.concatenate(pieces).astype(np.float32), PHONE_RATE).at_rate(RATE)
        return pcm(audio.read(encode(line.samples, "wav", "pcm_mulaw", PHONE_RATE)).samples)

    return speak


@pytest.fixture(scope="module")
def menu(recordings, tmp_path_factory):
    """The server as the example's own script starts it."""
    folder = tmp_path_factory.mktemp("menu")
    recordings[0].save(folder / "menu.fw")
    command = folder / "fewwords"
    command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m fewwords "$@"\n')
    command.chmod(0o700)
    path = f"{folder}{os.pathsep}{os.environ['PATH']}"
    with started(MENU / "serve.sh", folder / "menu.fw", PATH=path) as http:
        yield http


class VoskModule:
    """The bytes that Asterisk's res_speech_vosk sends, and what it makes of the replies."""

    FRAME_BYTES = 3_200

    def __init__(self, http):
        settings = configparser.ConfigParser()
        settings.read(MENU / "res_speech_vosk.conf")
        self._socket = raw_socket(http.base_url)
        self._socket.sendall(
            f"GET /?{urlsplit(settings['general']['url']).query} HTTP/1.1\r\n"
            "Sec-WebSocket-Version: 13\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            f"Host: {http.base_url.netloc.decode()}\r\nSec-WebSocket-Protocol: ws\r\n"
            "Sec-WebSocket-Key: AAECAwQFBgcICQoLDA0ODw==\r\n\r\n".encode()
        )
        head = self._socket.recv(4_096).lower()
        assert head.startswith(b"http/1.1 101")
        assert b"sec-websocket-extensions" not in head
        self._protocol = Protocol(Side.CLIENT)
        self.last_result = None

    def speech_background(self, data):
        """The text that ends the prompt, or None if the audio runs out first."""
        for start in range(0, len(data) - self.FRAME_BYTES + 1, self.FRAME_BYTES):
            self._protocol.send_binary(data[start : start + self.FRAME_BYTES])
            self._flush()
            while not (frames := self._protocol.events_received()):
                self._protocol.receive_data(self._socket.recv(65_536) or pytest.fail("hung up"))
            (frame,) = frames
            assert frame.opcode is Opcode.TEXT  # a ping would block the module's read
            reply = json.loads(frame.data)
            self.last_result = reply.get("partial") or reply.get("text") or self.last_result
            if reply.get("text"):
                return self.last_result
        return None

    def close(self):
        """The module waits for no reply."""
        self._protocol.send_text(b'{"eof" : 1}')
        self._protocol.send_close(1000)
        self._flush()
        self._socket.close()

    def _flush(self):
        self._socket.sendall(b"".join(self._protocol.data_to_send()))


def ask_by_vosk(http, data):
    with closing(VoskModule(http)) as module:
        return module.speech_background(data)


def ask_by_eagi(*arguments, **options):
    variables = run_eagi(*arguments, **options)
    return variables["FEWWORDS_STATUS"], variables["FEWWORDS_VALUE"]


def run_eagi(http, grammar, data, echo=b"", keys=None, **environment):
    """Runs the script as Asterisk would, and returns the variables that it sets.

    `echo` comes during the prompt, and `data` after it. `keys` maps a command to its key.
    """
    reading, writing = os.pipe()

    def play():
        with suppress(BrokenPipeError):
            for start in range(0, len(data), 320):
                os.write(writing, data[start : start + 320])

    # The shell only moves the pipe to descriptor 3.
    command = ["sh", "-c", f'exec "$@" 3</dev/fd/{reading}', "sh", sys.executable]
    variables, player = {}, threading.Thread(target=play)
    with subprocess.Popen(
        [*command, MENU / "listen.py"],
        env=os.environ | {"FEWWORDS_URL": f"ws://{http.base_url.netloc.decode()}"} | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=[reading],
        encoding="utf-8",
    ) as script:
        head = f"agi_callerid: \nagi_arg_1: {grammar}\nagi_arg_2: custom/ask\n"
        print(head, file=script.stdin, flush=True)
        for line in script.stdout:
            result = 1
            match shlex.split(line):
                case ["STREAM", "FILE", "custom/ask", "0123456789*#"]:
                    os.write(writing, echo)
                    result = ord((keys or {}).get("STREAM", "\0"))
                case ["WAIT", "FOR", "DIGIT", milliseconds]:
                    if player.ident is None:
                        player.start()
                    time.sleep(int(milliseconds) / 1000)
                    result = ord((keys or {}).get("WAIT", "\0"))
                case ["SET", "VARIABLE", name, value]:
                    variables[name] = value
                case words:
                    assert (words[0], len(words)) == ("VERBOSE", 3)
            print(f"200 result={result}", file=script.stdin, flush=True)
    os.close(reading)
    if player.ident is not None:
        player.join()
    os.close(writing)
    assert script.returncode == 0
    return variables


def test_a_call_through_the_eagi_script(menu, caller):
    call = [
        ("number", (), ("no-input", "")),
        ("number", NUMBER[:-1], ("no-match", "")),
        ("number", (*NUMBER, 0.2, 5), ("no-match", "")),
        ("number", NUMBER, ("match", "9447028631")),
        ("confirm", (5,), ("no-match", "")),
        ("confirm", ("no",), ("match", "no")),
        ("number", CORRECTED, ("match", "5123456789")),
        ("confirm", ("yes",), ("match", "yes")),
    ]
    heard = [ask_by_eagi(menu, grammar, caller(*said)) for grammar, said, _ in call]
    assert heard == [expected for *_, expected in call]


@pytest.mark.parametrize("command", ["STREAM", "WAIT"])
def test_a_key_answers_during_the_prompt_or_after_it(menu, command):
    assert ask_by_eagi(menu, "number", b"", keys={command: "#"}) == ("key", "#")


def test_what_is_said_during_the_prompt_is_dropped(menu, caller):
    echo = caller("no")[: 2 * 3 * PHONE_RATE]
    assert ask_by_eagi(menu, "confirm", caller("yes"), echo) == ("match", "yes")


def test_the_script_gives_the_intent_and_the_slots(demo_model):
    grammars = {"a": Grammar(f"public <floor> = {DIGITS[4]} {{slot:name}};")}
    data = pcm(Audio(say(4, 1.5), RATE).at_rate(PHONE_RATE).samples)
    with serving(demo_model, grammars=grammars) as http:
        variables = run_eagi(http, "a", data)
    assert variables["FEWWORDS_INTENT"] == "floor"
    assert json.loads(variables["FEWWORDS_SLOTS"]) == {"name": DIGITS[4]}


@pytest.mark.parametrize("connections", ["one for each prompt", "one for the call"])
def test_a_call_through_the_vosk_module(menu, caller, connections):
    call = [
        ((), "no-input"),
        (NUMBER[:-1], "no-match"),
        ((*NUMBER, 0.2, 5), "no-match"),
        (NUMBER, "9447028631"),
        ((), "no-input"),
        (("no",), "no"),
        (CORRECTED, "5123456789"),
        (("yes",), "yes"),
    ]
    if connections == "one for each prompt":
        heard = [ask_by_vosk(menu, caller(*said)) for said, _ in call]
    else:
        with closing(VoskModule(menu)) as module:
            heard = [module.speech_background(caller(*said)) for said, _ in call]
    assert heard == [expected for _, expected in call]


def test_a_prompt_that_is_cut_short_leaves_no_digits(menu, caller):
    with closing(VoskModule(menu)) as module:
        assert module.speech_background(caller(9, 4, 4, 7)[: -2 * 9 * PHONE_RATE]) is None
        assert module.last_result is None
    assert ask_by_vosk(menu, caller(0, 2, 8, 6, 3, 1)) == "no-match"


def test_the_dial_plan_names_only_what_exists():
    plan = (MENU / "extensions.conf").read_text()
    asked = set(re.findall(r"Gosub\(ask,s,1\([^,]+,(\w+)\)", plan))
    assert asked | {"either"} == {path.stem for path in (MENU / "grammars").iterdir()}
    assert asked == set(re.findall(r"exten => (\w\w+),1", plan))  # each can be keyed
    (script,) = re.findall(r"EAGI\(([^,]+)", plan)
    assert os.access(MENU / script, os.X_OK)
    assert set(re.findall(r"\?(\w+)\)$", plan, re.MULTILINE)) == set(
        re.findall(r"n\((\w+)\),", plan)
    )


def test_the_script_keeps_a_value_as_text_and_survives_a_silent_phone_and_a_refusal(demo_model):
    value = 'a "b" \\\nHANGUP ${c}'
    tag = value.replace("\\", "\\\\").replace("}", "\\}")
    grammars = {"a & b": Grammar(f"public <a> = {DIGITS[4]} {{{tag}}};")}
    data = pcm(Audio(say(4, 0.1), RATE).at_rate(PHONE_RATE).samples)  # and then no audio at all
    with serving(demo_model, Access(token=TOKEN), grammars=grammars) as http:
        heard = ask_by_eagi(http, "a & b", data, FEWWORDS_TOKEN=TOKEN)
        assert heard == ("match", value.replace("\n", " "))
        assert ask_by_eagi(http, "a & b", data, FEWWORDS_TOKEN="wrong") == ("error", "")
