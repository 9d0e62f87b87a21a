import csv
import io
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
from inputs import BAD, SAME
from sounds import DEMO, DIGITS, RATE, digit, doubtful, encode, pause, pcm, say, text, write

import fewwords
from fewwords import UNKNOWN
from fewwords.options import DEFAULT_THRESHOLD
from fewwords.storage import modelfile

MODELS = Path(__file__).parent / "models"


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_demo_recognises_voices_that_it_did_not_hear(cli):
    output = cli("demo").stdout
    assert all(word in output for word in (*DIGITS, "synthetic", "fewwords train"))
    assert int(output.split("Score: ")[1].split()[0]) >= 29
    assert int(output.split("it names ")[1].split()[0]) >= 28
    assert sum(path.stat().st_size for path in DEMO.rglob("*")) < 500_000


def test_train_info_and_recognize(cli, tmp_path):
    for number, label in ((1, "007"), (2, "lights <b>on")):
        for voice in ("m1", "f2", "m3"):
            write(tmp_path / "takes" / label / f"{voice}.wav", digit(number, voice))
    write(tmp_path / "other/a.wav", digit(6))
    model = tmp_path / "m.fw"
    done = cli("train", tmp_path / "takes", "-o", model, "--counter-examples", tmp_path / "other")
    assert done.stdout == ""
    assert "2 entries from 6 takes" in done.stderr
    assert "007 (3 takes)" in cli("info", model).stdout
    assert json_lines(cli("info", model, "--json"))[0]["entries"] == ["007", "lights <b>on"]
    assert (
        cli("recognize", model, write(tmp_path / "a.wav", say(2, 1))).stdout == "lights <b>on 007\n"
    )


def test_a_model_keeps_its_threshold_when_the_default_changes(demo_model_path, monkeypatch):
    monkeypatch.setattr("fewwords.model.DEFAULT_THRESHOLD", 0.01)
    model = fewwords.load(demo_model_path)
    assert model.threshold_for(fewwords.RecognitionOptions()) == DEFAULT_THRESHOLD


def test_info_shows_the_threshold_of_a_model_that_can_reject(cli, strict_model_path):
    assert "Threshold: 1\n" in cli("info", strict_model_path).stdout
    old, wavelet = (MODELS / f"format-1-{engine}.fw" for engine in ("embedding", "wavelet"))
    assert json_lines(cli("info", old, "--json"))[0]["threshold"] == DEFAULT_THRESHOLD
    assert "Threshold" not in cli("info", wavelet).stdout


@pytest.mark.parametrize("threshold", [1.5, -0.1, float("nan"), "0.5", True, None])
def test_a_file_with_a_bad_threshold_is_refused(demo_model, tmp_path, threshold):
    training = demo_model.training | {"threshold": threshold}
    modelfile.write(tmp_path / "m.fw", demo_model.classifier.store(), training)
    with pytest.raises(fewwords.ModelError, match=r"m\.fw .* threshold is not a number from 0 to"):
        fewwords.load(tmp_path / "m.fw")


@pytest.mark.parametrize("command", [("recognize", "-"), ("listen", "--stdin", "--rate", RATE)])
def test_the_models_threshold_holds_unless_an_option_overrides_it(cli, strict_model_path, command):
    name, *arguments = command
    data = encode(doubtful()) if name == "recognize" else pcm(doubtful())
    refused, *accepted = (
        json_lines(cli(name, strict_model_path, *arguments, "--json", *options, stdin=data))[0]
        for options in ([], ["--threshold", 0.05], ["--no-reject"])
    )
    assert (refused["text"], refused["nearest"]) == ("", text(4))
    assert [result["text"] for result in accepted] == [text(4)] * 2
    assert refused["confidence"] == accepted[0]["confidence"] > 0


def test_refused_speech_shows_in_every_format(cli, four_digit_model_path, tmp_path):
    def shown(kind):
        return cli("recognize", four_digit_model_path, path, "--format", kind).stdout

    path = write(tmp_path / "call.wav", say(4, 1.0, 2, 2, 2, 1.0, 7))
    words = [text(4), UNKNOWN, text(7)]
    result, (row,) = json.loads(shown("json")), csv.DictReader(io.StringIO(shown("csv")))
    assert shown("text").strip() == result["text"] == row["text"] == " ".join(words)
    whole = math.prod(word["confidence"] for word in result["words"])
    assert float(row["confidence"]) == result["confidence"] == pytest.approx(whole, abs=0.001)
    labels = shown("audacity")
    assert labels.split()[2::3] == words
    path.with_suffix(".txt").write_text(labels, encoding="utf-8")
    assert [take.text for take in fewwords.load_takes(tmp_path)] == [text(4), text(7)]


def test_listen_shows_refused_speech_and_so_do_its_partials(cli, four_digit_model_path):
    options = ("--stdin", "--rate", RATE, "--json", "--partial", "--end-of-speech", 5)
    data = pcm(say(4, 1.0, 2, 2, 2, 1.0, 7, 4.0))
    *partials, final = json_lines(cli("listen", four_digit_model_path, *options, stdin=data))
    assert partials[-1]["text"] == final["text"] == f"{text(4)} {UNKNOWN} {text(7)}"
    assert partials[-1]["confidence"] == pytest.approx(final["confidence"], abs=0.05)


def test_every_kind_of_file_gives_its_words_or_its_error(cli, demo_model_path, tmp_path):
    write(tmp_path / "other.wav", say(3))  # which the playlist names
    files = [*(make(say(4, 0)) for make in SAME.values()), *(data for data, _ in BAD.values())]
    paths = [tmp_path / f"{number}.MP3" for number in range(len(files))]
    for path, data in zip(paths, files, strict=True):
        path.write_bytes(data)
    results = json_lines(cli("recognize", demo_model_path, *paths, "--json", status=1))
    assert [result["text"] for result in results[: len(SAME)]] == [text(4, 0)] * len(SAME)
    for result, (_, cause) in zip(results[len(SAME) :], BAD.values(), strict=True):
        assert result["error"].startswith(f"{result['path']} {cause}")


def test_a_folder_as_users_copy_it_trains_with_every_fault_named(cli, tmp_path):
    takes = tmp_path / "takes"
    for number, spellings in enumerate([("ačiū", "ac\u030ciu\u0304"), ("ഒൻപത്", "ഒന്\u200dപത്")]):
        for name, voice in zip(spellings, ("m1", "f2"), strict=True):
            write(takes / name / f"{voice}.wav", digit(number, voice))
    write(takes / "=1+1/1.wav", digit(5))
    write(takes / "ačiū/copy.wav", digit(0, "m1"))
    write(takes / "ačiū/silent.wav", pause(1))
    for name in ("corrupt.wav", ".DS_Store", "._m1.wav", "Thumbs.db", "README"):
        (takes / "ačiū" / name).write_bytes(b"not audio")
    warned = cli("train", takes, "-o", tmp_path / "m.fw").stderr
    assert all(name in warned for name in ("copy.wav", "silent.wav", "corrupt.wav"))
    assert not any(name in warned for name in ("DS_Store", "._m1", "Thumbs", "README"))
    (info,) = json_lines(cli("info", tmp_path / "m.fw", "--json"))
    assert info["takes"] == {"=1+1": 1, "ačiū": 3, "ഒൻപത്": 2}


def test_a_bad_file_does_not_stop_the_others(cli, demo_model_path, tmp_path):
    paths = [
        write(tmp_path / "b.wav", say(3)),
        tmp_path / "no.wav",
        write(tmp_path / "a.wav", pause(1)),
    ]
    good, bad, silent = json_lines(cli("recognize", demo_model_path, *paths, "--json", status=1))
    assert (good["path"], good["text"]) == (str(paths[0]), text(3))
    assert list(good["words"][0]) == ["word", "start", "end", "confidence"]
    assert bad == {
        "path": str(paths[1]),
        "error": f"{paths[1]} cannot be read: No such file or directory.",
    }
    assert silent == {
        "path": str(paths[2]),
        "text": "",
        "words": [],
        "confidence": 0,
        "reason": "no-speech",
        "nearest": None,
    }


def test_m4a_with_its_index_at_the_end_on_standard_input(cli, demo_model_path):
    m4a = encode(say(8, 6), "ipod", "aac")
    assert m4a.index(b"moov") > m4a.index(b"mdat")
    assert cli("recognize", demo_model_path, "-", stdin=m4a).stdout == text(8, 6) + "\n"


def test_a_pipe_can_be_named_as_a_file(cli, demo_model_path):
    done = cli("recognize", demo_model_path, "/dev/stdin", stdin=encode(say(8, 6)))
    assert done.stdout == text(8, 6) + "\n"


def test_listen_prints_a_line_for_each_utterance(cli, demo_model_path):
    options = ("--stdin", "--rate", RATE, "--json", "--words", 2)
    done = cli("listen", demo_model_path, *options, stdin=pcm(say(1, 1.0, 2, 1.0, 3, 4)))
    assert [line["text"] for line in json_lines(done)] == [text(1, 2), text(3, 4)]


@pytest.mark.parametrize(("kind", "suffix"), [("audacity", ".txt"), ("textgrid", ".TextGrid")])
def test_aligned_labels_can_be_trained_on(cli, demo_model_path, tmp_path, kind, suffix):
    path = write(tmp_path / "call.wav", say(0.5, 4, 0.5, 9))
    labels = cli("align", demo_model_path, path, text(4, 9), "--format", kind).stdout
    path.with_suffix(suffix).write_text(labels, encoding="utf-8")
    first, second = fewwords.load_takes(tmp_path)
    assert (first.text, second.text) == (text(4), text(9))
    assert first.segment.span[0] == pytest.approx(0.5, abs=0.1)


def test_csv_keeps_text_as_text_and_holds_no_formula(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = ["007", "NA", "<b>", "=1+1", "'tis"]
    lessons = [digit(number, voice) for voice in ("m7", "m1") for number in range(5)]
    fewwords.train(fewwords.make_takes(lessons, labels * 2, RATE)).save("m.fw")
    names = ['a,"b".wav', "two\nlines.wav", os.fsdecode(b"\xe9.wav"), "@x.wav", " =y.wav"]
    for number, name in enumerate(names):
        write(tmp_path / name, say(number))
    write(tmp_path / "quiet.wav", pause(1))
    options = ("--format", "csv", "--words", 1, "--no-reject")
    done = cli("recognize", "m.fw", *names, "quiet.wav", "+no.wav", *options, status=1)
    *rows, quiet, missing = csv.DictReader(io.StringIO(done.stdout))
    assert [row["text"] for row in rows] == ["007", "NA", "<b>", "'=1+1", "''tis"]
    assert [row["path"] for row in rows] == [*names[:2], "\\udce9.wav", "'@x.wav", "' =y.wav"]
    assert all(0 <= float(row["confidence"]) <= 1 for row in rows)
    assert (quiet["text"], quiet["confidence"], quiet["reason"]) == ("", "0.0", "no-speech")
    assert missing["error"].startswith("'+no.wav cannot be read")


def test_each_recording_gets_a_label_file_of_its_own(cli, demo_model_path, tmp_path):
    names = ["a.wav", "a.flac", "a.wav.mp3", "x/b.wav", "y/b.wav"]
    for number, name in enumerate(names):
        write(tmp_path / "calls" / name, say(number))
    (tmp_path / "calls/bad.wav").touch()
    out = tmp_path / "labels"
    cli("recognize", demo_model_path, tmp_path / "calls", "--labels", out, status=1)
    written = {
        file.relative_to(out).as_posix(): file.read_text("utf-8").split()[2]
        for file in out.rglob("*.txt")
    }
    files = ["a.wav.txt", "a.flac.txt", "a.wav (2).txt", "x/b.txt", "y/b.txt"]
    assert written == dict(zip(files, DIGITS, strict=False))


def test_labels_can_be_trained_on_and_are_never_replaced(cli, demo_model_path, tmp_path):
    path = write(tmp_path / "call.wav", say(0.5, 4, 0.5, 9))
    done = cli("recognize", demo_model_path, path, "--format", "audacity", "--labels", tmp_path)
    assert "will learn from these labels" in done.stderr
    assert (tmp_path / "call.txt").read_text("utf-8") == done.stdout
    assert [take.text for take in fewwords.load_takes(tmp_path)] == [text(4), text(9)]

    (tmp_path / "call.txt").write_text("corrected")
    write(tmp_path / "another.wav", say(1))
    done = cli("recognize", demo_model_path, tmp_path, "--labels", tmp_path, status=1)
    assert "call.txt exists" in done.stderr
    assert [file.read_text() for file in tmp_path.glob("*.txt")] == ["corrected"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train {empty} -o {tmp}/m.fw", "holds no recordings"),
        ("train {demo} -o {audio}", "exists and is not a model"),
        ("train {demo} -o {tmp}/m.fw --engine best", 'no engine "best"'),
        ("train {demo} -o {tmp}/m.fw --budget 5", 'no option "budget"'),
        ("train {demo} -o {tmp}/m.fw --threshold 70", "Give a confidence from 0 to 1"),
        ("train {demo} -o {tmp}/m.fw --threshold nan", "Give a confidence from 0 to 1"),
        ("train {empty} -o {tmp}/m.fw --engine fuzzy --threshold 0.5", "rejects nothing"),
        ("recognize {audio} {audio}", "not a fewwords model"),
        ("recognize {model} {demo}", "cannot be decoded as audio"),
        ("recognize {model} {empty}", "holds no recordings"),
        ("recognize {model} {audio} --grammar {demo}", "not valid JSGF"),
        ("recognize {model} {audio} --json --format csv", "not both"),
        ("recognize {model} {audio} {audio} --format audacity", "--labels FOLDER"),
        ("recognize {model} {audio} --labels {audio}", "not a folder"),
        ("listen {model} --stdin", "needs the audio's rate"),
    ],
)
def test_bad_input_gets_one_line(cli, demo_model_path, tmp_path, command, cause):
    (tmp_path / "empty").mkdir()
    names = {"tmp": tmp_path, "empty": tmp_path / "empty", "demo": DEMO / "train.csv"}
    names |= {"model": demo_model_path, "audio": write(tmp_path / "a.wav", say(1))}
    done = cli(*(part.format(**names) for part in command.split()), status=1)
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: ")
    assert cause in line


def test_recognition_loads_no_heavy_library_and_sends_no_telemetry(demo_model_path):
    program = f"""
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
import fewwords.cli
sys.argv[1:] = "recognize", {str(demo_model_path)!r}, {str(DEMO / "synthetic")!r}
try:
    fewwords.cli.main()
finally:
    print(os.environ["ORT_DISABLE_TELEMETRY"], *sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", program])
    setting, *modules = output.decode().splitlines()[-1].split()
    assert setting == "1"
    assert not {"torch", "sklearn", "scipy", "numba", "matplotlib", "onnx"} & set(modules)
    assert not {"joblib", "cloudpickle", "dask", "distributed"} & set(modules)
