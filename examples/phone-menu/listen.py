#!/usr/bin/env python3
"""An Asterisk EAGI script that plays a prompt and hears one answer: EAGI(listen.py,GRAMMAR,PROMPT).

It passes the caller's audio to `fewwords serve`, and sets these channel variables:

    FEWWORDS_STATUS   match, key, no-match, no-input or error
    FEWWORDS_VALUE    the grammar's value for a match, or the key that the caller pressed
    FEWWORDS_INTENT   the rule that matched
    FEWWORDS_SLOTS    its slots, as a JSON object

A key ends the prompt or the wait at once, and the dial plan reads any more. PROMPT is optional.
FEWWORDS_URL and FEWWORDS_TOKEN, in Asterisk's environment, name a server that is elsewhere.
It needs only the `websockets` package, version 15 or later.
"""

import json
import os
import re
import select
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from urllib.parse import urlencode

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

AUDIO_DESCRIPTOR = 3
"""Where Asterisk writes the caller's audio, as 16-bit samples at 8 kHz."""
BYTES_A_SECOND = 2 * 8_000
STALL_SECONDS = 0.5
SERVER_SECONDS = 5
MAX_SECONDS = 60
"""The longest wait for an answer, in case the server has no no-input timer."""
KEYS = "0123456789*#"
KEY_WAIT_MILLISECONDS = 100
"""AGI takes one command at a time, so a spoken answer is noticed between waits for a key."""


class Answer(NamedTuple):
    status: str
    value: str = ""
    intent: str = ""
    slots: str = "{}"


def main() -> None:
    call = dict(line.partition(": ")[::2] for line in iter(input, ""))
    try:
        answer = ask(call["agi_arg_1"], call.get("agi_arg_2"))
    except (OSError, WebSocketException) as error:
        answer = Answer("error")
        command("VERBOSE", f"fewwords: {error}", "1")
    for name, value in answer._asdict().items():
        command("SET VARIABLE", f"FEWWORDS_{name.upper()}", value)


def ask(grammar: str, prompt: str | None) -> Answer:
    """The caller's first key, or first utterance after the prompt."""
    key = None
    if prompt:
        key = command("STREAM FILE", prompt, KEYS)
        # The line may echo the prompt, so what came during it is dropped.
        while select.select([AUDIO_DESCRIPTOR], [], [], 0)[0] and os.read(AUDIO_DESCRIPTOR, 2**16):
            pass
    # Asterisk drops a key that no command is waiting for, so this thread does nothing but wait.
    spoken = ThreadPoolExecutor(1).submit(hear, grammar)
    while not key and not spoken.done():
        key = command("WAIT FOR DIGIT", str(KEY_WAIT_MILLISECONDS))
    return Answer("key", chr(key)) if key else spoken.result()


def hear(grammar: str) -> Answer:
    url = os.environ.get("FEWWORDS_URL", "ws://127.0.0.1:2700")
    token = os.environ.get("FEWWORDS_TOKEN")
    with connect(
        f"{url.rstrip('/')}/?{urlencode({'grammar': grammar})}",
        additional_headers={"Authorization": f"Bearer {token}"} if token else None,
        proxy=None,
        open_timeout=SERVER_SECONDS,
        close_timeout=SERVER_SECONDS,
    ) as server:
        for chunk in callers_audio():
            server.send(chunk)
            match json.loads(server.recv(SERVER_SECONDS)):
                case {"error": message}:
                    raise ConnectionError(message)
                case {"reason": "no-speech"}:
                    break
                case {"reason": _}:
                    return Answer("no-match")
                case {"text": value, "intent": intent, "slots": slots}:
                    return Answer("match", value, intent, json.dumps(slots, ensure_ascii=False))
    return Answer("no-input")


def callers_audio() -> Iterator[bytes]:
    """Chunks until the caller hangs up, or for `MAX_SECONDS`."""
    seconds = 0.0
    while seconds < MAX_SECONDS:
        if select.select([AUDIO_DESCRIPTOR], [], [], STALL_SECONDS)[0]:
            chunk = os.read(AUDIO_DESCRIPTOR, BYTES_A_SECOND // 5)
        else:  # some phones send nothing in a pause, but the server's timers count audio
            chunk = bytes(round(STALL_SECONDS * BYTES_A_SECOND))
        if not chunk:
            return
        yield chunk
        seconds += len(chunk) / BYTES_A_SECOND


def command(name: str, *arguments: str) -> int:
    """Run an AGI command, and return its result. Each argument stays one, whatever it holds."""
    escaped = (re.sub(r'["\\]', r"\\\g<0>", re.sub(r"[\0-\x1f]", " ", each)) for each in arguments)
    print(name, *(f'"{each}"' for each in escaped), flush=True)
    if not (reply := re.match(r"200 result=(\d+)", sys.stdin.readline())):
        os._exit(0)  # the caller has hung up
    return int(reply[1])


if __name__ == "__main__":
    sys.stdin.reconfigure(encoding="utf-8", errors="replace")  # a caller's name can be any bytes
    sys.stdout.reconfigure(encoding="utf-8")
    main()
    # Keys are lost until the script has gone, so it does not wait for the thread that hears.
    os._exit(0)
