"""A plain install, imitated by hiding the extras' modules. .ci/installs tries real ones."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from sounds import DEMO, DIGITS

from fewwords import extras

ROOT = Path(__file__).parents[1]
HIDDEN = sorted({"scipy"}.union(*extras.MODULES.values()))
FILES = {
    "TAKES": DEMO / "train.csv",
    "TAKE": DEMO / "synthetic/5_m7.opus",
    "WAVELET": ROOT / "tests/models/format-1-wavelet.fw",
    "FUZZY": ROOT / "tests/models/format-1-fuzzy.fw",
}


@pytest.fixture
def plain(tmp_path, demo_model_path):
    """Runs a program with the extras hidden. The names in FILES, and MODEL, stand for paths."""

    def run(program, line="", hidden=HIDDEN):
        files = FILES | {"MODEL": demo_model_path}
        arguments = [str(files.get(word, word)) for word in line.split()]
        program = f"import sys; sys.modules.update(dict.fromkeys({hidden}))\n{program}"
        command = [sys.executable, "-c", program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)

    return run


def advice(extra):
    return f'In your clone of fewwords, run: {sys.executable} -m pip install ".[{extra}]"\n'


MAIN = "from fewwords.cli import main; main()"


@pytest.mark.parametrize(
    ("line", "expected"), [("--help", "Serve a model"), ("recognize MODEL TAKE", DIGITS[5])]
)
def test_the_default_engine_needs_no_extra(plain, line, expected):
    done = plain(f"from fewwords import *\n{MAIN}", line)
    assert expected in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("line", "extra"),
    [
        ("train TAKES -o new.fw --engine wavelet", "wavelet"),
        ("evaluate TAKES --engine fuzzy", "fuzzy"),
        ("recognize WAVELET TAKE", "wavelet"),
        ("info FUZZY", "fuzzy"),
        ("plot TAKE -o take.png", "plot"),
        ("listen MODEL", "microphone"),
        ("serve MODEL", "server"),
        ("studio takes", "server"),
        ("recognize MODEL TAKE --cluster tcp://127.0.0.1:0", "cluster"),
    ],
)
def test_a_command_names_its_missing_extra_in_one_line(plain, line, extra):
    done = plain(MAIN, line)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert done.stderr.endswith(advice(extra))
    assert "not a usable model" not in done.stderr


@pytest.mark.parametrize(
    ("statement", "extra"),
    [
        ("fewwords.SpeechClassifier", "sklearn"),
        ("from fewwords.engines.wavelet import WaveletEngine", "wavelet"),
        ("from fewwords.engines.fuzzy import FuzzyEngine", "fuzzy"),
    ],
)
def test_the_api_names_its_missing_extra(plain, statement, extra):
    done = plain(f"import fewwords\ntry: {statement}\nexcept ImportError as error: print(error)")
    assert done.stdout.endswith(advice(extra))


def test_the_studio_names_an_engines_missing_extra(plain):
    program = """
import pathlib, fewwords.studio.app, starlette.testclient
client = starlette.testclient.TestClient(fewwords.studio.app.create_app(pathlib.Path("takes")))
folder = client.get("/api/state").json()["folder"]["id"]
response = client.post("/api/training/start", data={"engine": "fuzzy", "folder": folder})
print(response.status_code, response.json()["error"]["message"])
"""
    done = plain(program, hidden=["numba"])
    assert done.stdout == f"400 The fuzzy engine needs the fuzzy extra. {advice('fuzzy')}"


def test_all_holds_every_extra_that_the_code_asks_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = project["optional-dependencies"]
    named = re.fullmatch(r"fewwords\[(.*)\]", *declared["all"])[1].split(",")
    assert set(named) == extras.MODULES.keys() <= declared.keys()
