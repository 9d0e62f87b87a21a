"""Corpora in the layouts of other tools."""

import json

import pytest
from sounds import digit, write

from fewwords import CorpusError, load_takes

pytestmark = pytest.mark.filterwarnings("error::fewwords.FewwordsWarning")

ROWS = [("a.wav", "yes", "asha"), ("b.wav", "7", "ravi")]
EXPECTED = [(("yes",), "asha"), (("7",), "ravi")]


def make(folder, recordings, **files):
    for number, name in enumerate(("a.wav", "b.wav")):
        write(folder / recordings / name, digit(number))
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read(path):
    return [(take.entries, take.speaker) for take in load_takes(path)]


@pytest.mark.parametrize("index", ["validated.tsv", "train.tsv"])
def test_common_voice(tmp_path, index):
    rows = 'client_id\tpath\tsentence\tup_votes\nasha\ta.wav\t"yes.\t2\nravi\tb.wav\t7\t3\n'
    make(tmp_path / "ml", "clips", **{index: rows, "invalidated.tsv": rows.replace("7", "8")})
    assert read(tmp_path / "ml") == read(tmp_path / "ml" / index) == EXPECTED
    with pytest.raises(CorpusError, match=r"lists the takes of a dataset. Give .*ml"):
        read(tmp_path)


@pytest.mark.parametrize("split", ["", "train", "data/train"])
@pytest.mark.parametrize("column", ["label", "transcription"])
@pytest.mark.parametrize("index", ["metadata.csv", "metadata.jsonl"])
def test_hugging_face(tmp_path, split, column, index):
    header = ("file_name", column, "speaker_id")
    lines = map(",".join, [header, *ROWS])
    if index.endswith("jsonl"):
        lines = (
            json.dumps(dict(zip(header, row, strict=True))).replace('"7"', "7") for row in ROWS
        )
    make(tmp_path / split, "", **{index: "\n".join(lines)})
    assert read(tmp_path) == read(tmp_path / split / index) == EXPECTED


def test_splits_with_a_folder_for_each_entry(tmp_path):
    write(tmp_path / "test/yes/asha/a.wav", digit(0))
    write(tmp_path / "train/7/ravi/b.wav", digit(1))
    assert read(tmp_path) == EXPECTED


KALDI = {
    "data/train/wav.scp": "u1 wav/a.wav\nu2\twav/b.wav\n",
    "data/train/text": "u1 yes\nu2 7\n",
    "data/train/utt2spk": "u1 asha\nu2 ravi\n",
}


@pytest.mark.parametrize("given", ["", "data", "data/train", *KALDI])
def test_kaldi(tmp_path, given):
    make(tmp_path, "wav", **KALDI)
    assert read(tmp_path / given) == EXPECTED


def test_kaldi_segments(tmp_path):
    segments = "u1 call 0 0.1\nu2 call 0.1 -1\n"
    files = {"data/train/wav.scp": "call wav/a.wav", "data/train/segments": segments}
    make(tmp_path, "wav", **KALDI | files)
    spans = [take.segment.span for take in load_takes(tmp_path)]
    assert spans == [(0, 0.1), (0.1, len(digit(0)) / 16_000)]


def test_a_command_in_kaldi_data_is_never_run(tmp_path):
    make(tmp_path, "wav", **KALDI | {"data/train/wav.scp": f"u1 touch {tmp_path}/ran |\n"})
    with pytest.raises(CorpusError, match=r'"u1": .* never run.*\n.*no recording "u2"'):
        read(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_folder_whose_manifest_has_other_labels_is_refused(tmp_path):
    make(tmp_path, "monday", **{"takes.csv": "path,label\nmonday/a.wav,yes\nmonday/b.wav,no\n"})
    with pytest.raises(CorpusError, match=r'entries "monday", but takes.csv labels'):
        read(tmp_path)
    (tmp_path / "takes.csv").write_text("path,label\nmonday/a.wav,monday\n")
    assert read(tmp_path) == [(("monday",), None)] * 2
