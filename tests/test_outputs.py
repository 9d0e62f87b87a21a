"""What commands write and print, and how they stop."""

import json
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from sounds import DEMO, RATE, digit, encode, say, text, write

import fewwords
from fewwords import ModelError, OptionError, audio
from fewwords.audio import reading
from fewwords.cli import outputs

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's files")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("train {demo} -o", "notes.fw"),
        ("train {demo} --engine wavelet -o {tmp}/m.fw --curve", "sales.csv"),
        ("evaluate {demo} --report", "index.html"),
        ("plot {demo} -o", "photo.png"),
    ],
)
def test_another_programs_file_is_not_replaced(cli, tmp_path, command, name):
    (tmp_path / name).write_text("year,sales\n2026,1\n")
    arguments = [part.format(demo=DEMO / "train.csv", tmp=tmp_path) for part in command.split()]
    assert "give --force" in cli(*arguments, tmp_path / name, status=1).stderr
    assert (tmp_path / name).read_text() == "year,sales\n2026,1\n"


@pytest.mark.parametrize("name", ["take.png", "take.svg", "take.pdf"])
def test_force_replaces_a_file_and_a_plot_is_then_known_as_our_own(cli, tmp_path, name):
    (tmp_path / name).write_text("a photo of fewwords")
    cli("plot", DEMO / "synthetic/1_m1.opus", "-o", tmp_path / name, "--force")
    outputs.check(tmp_path / name, outputs.IMAGE, force=False)


def test_reports_and_models_of_every_format_are_known_as_our_own(demo_model, tmp_path):
    takes = fewwords.make_takes([digit(1)], demo_model.entries[:1], RATE)
    fewwords.evaluate(takes, model=demo_model).save_report(tmp_path / "report.html")
    outputs.check(tmp_path / "report.html", outputs.REPORT, force=False)
    demo_model.save(tmp_path / "model")
    for path in (tmp_path / "model", *(Path(__file__).parent / "models").glob("*.fw")):
        outputs.check(path, outputs.MODEL, force=False)


def test_a_read_only_file_is_never_replaced(demo_model, tmp_path):
    (path := tmp_path / "m.fw").write_text("old")
    path.chmod(0o444)
    with pytest.raises(OptionError, match="it is read-only"):
        outputs.check(path, outputs.MODEL, force=True)
    with pytest.raises(ModelError, match="it is read-only"):
        demo_model.save(path)
    assert path.read_text() == "old"


@on_linux
def test_a_killed_save_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "m.fw").write_text("old")
    program = f"""
import os, pathlib
from fewwords.storage.files import write_atomically
os.fsync = lambda _: os.kill(os.getpid(), 9)
write_atomically(pathlib.Path({str(path)!r}), b"new")
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -9
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@on_linux
def test_a_replaced_file_keeps_its_permissions(demo_model, tmp_path):
    (path := tmp_path / "m.fw").touch()
    path.chmod(0o660)
    demo_model.save(path)
    assert path.stat().st_mode & 0o777 == 0o660


@on_linux
def test_escape_codes_in_names_do_not_reach_the_terminal(cli, demo_model_path, tmp_path):
    good = write(tmp_path / "a\x1b[2J\x9b\r.wav", say(1))
    (tmp_path / "b\x1b]0;title\a.wav").touch()
    done = cli("recognize", demo_model_path, tmp_path, status=1)
    assert "a\\u001b[2J" in done.stdout
    assert not set("\x1b\x9b\a\r") & set(done.stdout + done.stderr)
    assert json.loads(cli("recognize", demo_model_path, good, "--json").stdout)["path"] == str(good)


@on_linux
def test_a_full_disk_on_standard_output_gets_one_line(demo_model_path):
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "fewwords", "info", demo_model_path]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 1
    assert done.stderr == b"error: The output cannot be written: No space left on device.\n"


def test_ctrl_c_stops_decoding_even_if_the_decoder_drops_it(monkeypatch):
    def dropping(frames, _):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return frames

    monkeypatch.setattr(reading, "_in_one_format", dropping)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        audio.read(encode(say(1)))
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_the_fuzzy_engine_runs_with_nowhere_to_cache(monkeypatch):
    from numba.core.caching import CacheImpl

    from fewwords.engines.fuzzy.compiling import compiled

    def double(number):
        return 2 * number

    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    assert compiled()(double)(21) == 42


def test_align_names_a_word_that_was_not_said(cli, demo_model_path, tmp_path):
    path = write(tmp_path / "call.wav", say(4, 0, 7))
    assert not cli("align", demo_model_path, path, text(4, 0, 7)).stderr
    assert f'like "{text(5)}" at' in cli("align", demo_model_path, path, text(4, 5, 7)).stderr
