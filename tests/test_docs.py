"""Runs the examples of the README and the manual, in order, on the bundled synthetic speech."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import sounds
from sounds import RATE, pause, pcm, write

import fewwords
from fewwords.cli import commands

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^ *```(sh|python)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
PIN = {"four": 4, "zero": 0, "seven": 7, "one": 1}
HOME = {"computer": 7, "lights on": 4, "lights off": 0}
"""Spoken digits stand in for these entries."""
VOICES = {"anna": ("f2", "f4", "f5"), "ben": ("m1", "m3", "m7"), "chris": ("klatt", "klatt3")}
"""Each synthetic voice says a digit once, so similar voices stand in for one speaker's takes."""
PHONES = ("iy", "sh", "ao", "q", "h#")
"""Equal parts of a digit stand in for these."""
NOT_RUN = re.compile(
    r"pip |-m benchmarks|export |openssl|serve\.sh|--host|--wyoming|listen (?!.*--stdin)"
)
"""These install, take minutes, leave loopback, or need a device. Only their options are checked."""
PRELUDE = "import fewwords, numpy\nsamples = numpy.ones(800, 'f')\ncall = [bytes(320)] * 9\n"
PROGRAMS = {
    "fewwords": f'exec "{sys.executable}" -m fewwords "$@"',
    "python3": f'exec "{sys.executable}" "$@"',
    "arecord": "cat microphone.raw",
    "pinctrl": 'echo "$@" >> pins.txt',
}


def digit(number, voice="m7"):
    return np.pad(sounds.digit(number, voice), RATE // 10)


def write_timit_sentence(path, samples):
    edges = np.linspace(0, len(samples), len(PHONES) + 1, dtype=int)
    lines = [f"{edges[n]} {edges[n + 1]} {phone}\n" for n, phone in enumerate(PHONES)]
    write(path, samples).with_suffix(".phn").write_text("".join(lines))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The files that the examples use without making them."""
    folder = tmp_path_factory.mktemp("manual")
    for speaker, voices in VOICES.items():
        for take, voice in enumerate(voices):
            for word, number in PIN.items():
                write(folder / f"recordings/{word}/{speaker}/{take}.wav", digit(number, voice))
                write(folder / f"fsdd/{number}_{speaker}_{take}.wav", digit(number, voice))
            for entry, number in HOME.items():
                write(folder / f"home/{entry}/{speaker}/{take}.wav", digit(number, voice))
    for name in ("new.wav", "take.wav", "clip.wav", "calls/asha/one/1.wav", "corpus/anna/1.wav"):
        write(folder / name, digit(1))
    for name in ("call.wav", "calls/1.wav"):
        write(folder / name, np.concatenate([digit(number) for number in PIN.values()]))
    for speaker, voice in (("dr1-fvmh0", "f2"), ("dr1-mcpm0", "m1")):
        for number in (1, 2):
            write_timit_sentence(folder / f"timit/{speaker}/sa{number}.wav", digit(number, voice))
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "corpus/anna/1.txt").write_text("0.1\t0.5\tone\n")
    (folder / "calls.csv").write_text(f"path,text\ncall.wav,{' '.join(PIN)}\n")
    (folder / "words.txt").write_text("\n".join(PIN))
    (folder / "pin.jsgf").write_text(f"public <pin> = ({' | '.join(PIN)})+;")
    # "Lights off" alone, other talk, "computer, lights on", and then a word that is no command.
    spoken = [digit(0), sounds.talk(2), digit(7), pause(1), digit(4), pause(2), digit(6), pause(1)]
    (folder / "microphone.raw").write_bytes(pcm(np.concatenate(spoken)))
    fewwords.train(folder / "recordings").save(folder / "digits.fw")
    (folder / "bin").mkdir()
    for name, script in PROGRAMS.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / "bin" / name).chmod(0o755)
    return folder


def check_options(line):
    words = shlex.split(line, comments=True)
    if words[0] == "fewwords":
        commands.get_command(None, words[1]).make_context(words[1], words[2:])


def run(command, **where):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **where)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def start(line, stack, **where):
    """Start a server on a free port, and return its address."""
    command = [*shlex.split(line, comments=True), "--port", "0"]
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, **where))
    stack.callback(process.terminate)
    return re.search(r"127\.0\.0\.1:\d+", process.stderr.readline().decode())[0]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_the_examples_run(page, files, tmp_path):
    folder = shutil.copytree(files, tmp_path / "files")
    path = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    where = {"cwd": folder, "env": os.environ | {"PATH": path}}
    examples = EXAMPLE.findall(page.read_text(encoding="utf-8"))
    shell = "".join(code for kind, code in examples if kind == "sh").replace("\\\n", "")
    python = "".join(code for kind, code in examples if kind == "python")
    address = "no-server.invalid"
    with ExitStack() as servers:
        for line in filter(None, map(str.strip, shell.splitlines())):
            if NOT_RUN.search(line):
                check_options(line)
            elif line.startswith(("fewwords serve", "fewwords studio")):
                address = start(line, servers, **where)
            else:
                run(
                    ["bash", "-o", "pipefail", "-c", line.replace("127.0.0.1:2700", address)],
                    **where,
                )
        if python:
            run(
                [sys.executable, "-c", PRELUDE + python.replace("127.0.0.1:2700", address)], **where
            )
    if page.name == "raspberry-pi.md":
        assert (folder / "pins.txt").read_text() == "set 17 op dh\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
