import wave
from collections import Counter

import numpy as np
import pytest

from fewwords import load_takes
from fewwords.errors import CorpusError, FewwordsWarning
from fewwords.results import Word
from fewwords.storage.timelines import to_audacity, to_textgrid

pytestmark = pytest.mark.filterwarnings("error::fewwords.errors.FewwordsWarning")

WORDS = [Word("ഒന്ന്", 0.1, 0.4, 1), Word('say "2" = [3]!', 0.5, 0.9, 1)]
EXPECTED = [(word.word, (word.start, word.end)) for word in WORDS]


def record(path, rate=8000):
    """One second of noise, different for each path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.random.default_rng(list(path.name.encode())).integers(-999, 999, rate, np.int16)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())


def labelled(folder, suffix, text, encoding="utf-8", **options):
    record(folder / "a.wav")
    (folder / f"a{suffix}").write_bytes(text.encode(encoding))
    return [(take.text, take.segment.span) for take in load_takes(folder, **options)]


def short_textgrid(*tiers):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, 1, "<exists>"]
    lines.append(len(tiers))
    for name, label in tiers:
        if name == "tones":
            lines += ['"TextTier"', '"tones"', 0, 1, 1, 0.5, f'"{label}"']
        else:
            lines += ['"IntervalTier"', f'"{name}"', 0, 1, 2, 0, "2e-1", '""', 0.2, 1, f'"{label}"']
    return "\r\n".join(map(str, lines))


def test_timit(corpora):
    takes = load_takes(corpora / "timit")
    assert len({take.speaker for take in takes}) == 16
    second = takes[1]
    assert (second.text, second.speaker) == ("sh", "dr1-fvmh0")
    assert second.segment.span == (7812 / 16000, 9507 / 16000)
    phones = Counter(take.text for take in takes)
    classes = Counter(take.text for take in load_takes(corpora / "timit", fold_phones=True))
    assert len(classes) == 39
    assert classes["ih"] == phones["ih"] + phones["ix"]
    assert classes.total() == phones.total() - phones["q"] == 6044


def test_phn_counts_samples_at_the_rate_of_the_audio(tmp_path):
    (tmp_path / "a.txt").write_text("0 8000 A transcript.\n")
    takes = labelled(tmp_path, ".PHN", "0 2000 h#\n2000 4000 q\n4000 8000 ix\n", fold_phones=True)
    assert takes == [("sil", (0, 0.25)), ("ih", (0.5, 1))]


def test_refused_speech_is_left_out(tmp_path):
    words = [WORDS[0], Word("[unk]", 0.4, 0.5, 1), WORDS[1], Word("one [unk]", 0.9, 1, 1)]
    assert labelled(tmp_path, ".txt", to_audacity(words)) == EXPECTED
    assert labelled(tmp_path, ".TextGrid", to_textgrid(words, 1)) == EXPECTED
    with pytest.raises(CorpusError, match="no interval labelled with an entry"):
        labelled(tmp_path, ".TextGrid", to_textgrid(words[1::2], 1))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_long_textgrid(tmp_path, encoding):
    assert labelled(tmp_path, ".TextGrid", to_textgrid(WORDS, 1), encoding) == EXPECTED


@pytest.mark.parametrize(
    "tiers",
    [
        [("Mary", "yes")],
        [("tones", "H*"), ("notes", " "), ("Mary", "yes")],
        [("phones", "j"), ("Words", "yes")],
    ],
)
def test_tier_is_the_only_labelled_one_or_words(tmp_path, tiers):
    assert labelled(tmp_path, ".TextGrid", short_textgrid(*tiers)) == [("yes", (0.2, 1))]


def test_audacity(tmp_path):
    assert labelled(tmp_path, ".txt", to_audacity(WORDS)) == EXPECTED
    spectral = "0,100000\t0,400000\tturn  on\r\n\\\t100,0\t900,0\r\n\r\n"
    assert labelled(tmp_path, ".txt", spectral) == [("turn on", (0.1, 0.4))]


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".phn", "0 100 a\n0.1 0.2 b\n", "a.phn, line 2: it should have a first sample"),
        (".phn", "0 16000 a\n", "lasts 1.00 s"),
        (".txt", "0.5\t0.5\tyes\n", 'line 1: "yes" runs from 0.5 to 0.5'),
        (".txt", "0\t0.5\tyes\n0.5\t1\t\n", "line 2: it has no label"),
        (".TextGrid", short_textgrid(("Mary", "a"), ("John", "b")), 'tiers: "Mary", "John"'),
        (".TextGrid", short_textgrid(("words", "a"))[:-6], "ends too soon"),
        (".TextGrid", short_textgrid(("words", "a")).replace("0.2", '"x"'), "should have a number"),
        (".TextGrid", "ooBinaryFile\x08TextGrid", "is a binary TextGrid"),
        (".txt", "label\tstart\tend\nyes\t0.1\t0.5\n", "line 2: it should have a start"),
        (".txt", "start,duration,label\n0.1,0.5,yes\n", "line 1: it should have a start"),
        (".txt", "start (ms),end (ms),label\n0,1,yes\n", "line 1: it should have a start"),
        (".txt", "0.1,0.5,yes,asha\n", "line 1: it should have a start"),
        (".txt", "n/a\t0.4\tyes\n0.5\t1\tno\n", "line 1: it should have a start"),
        (".txt", "0:00.1\t0:00.5\tyes\n", "line 1: it should have a start"),
    ],
)
def test_faulty_labels(tmp_path, suffix, text, message):
    with pytest.raises(CorpusError, match=message):
        labelled(tmp_path, suffix, text)


def test_labels_in_another_encoding_are_not_taken_for_notes(tmp_path):
    with pytest.raises(CorpusError, match="not UTF-8"):
        labelled(tmp_path, ".txt", "0\t1\tarrêt\n", "latin-1")


def test_only_phn_files_can_be_folded(tmp_path):
    with pytest.raises(CorpusError, match="cannot be folded"):
        labelled(tmp_path, ".txt", "0\t1\tix\n", fold_phones=True)


def test_recording_without_labels_is_named(tmp_path):
    record(tmp_path / "b.wav")
    with pytest.warns(FewwordsWarning, match="b.wav has no segment labels"):
        assert labelled(tmp_path, ".txt", "0\t1\tyes\n") == [("yes", (0, 1))]


def test_entry_folders_survive_notes_and_a_stray_label_file(tmp_path):
    for name in ("no/1", "yes/2", "yes/3"):
        record(tmp_path / f"{name}.wav")
        (tmp_path / f"{name}.txt").write_bytes("1 2 un peu trop tôt\n".encode("latin-1"))
    assert [take.text for take in load_takes(tmp_path)] == ["no", "yes", "yes"]
    (tmp_path / "no/1.txt").write_text("0\t1\tclick\n")
    with pytest.warns(FewwordsWarning, match="Label files are ignored"):
        assert [take.text for take in load_takes(tmp_path)] == ["no", "yes", "yes"]
    (tmp_path / "no/1.txt").write_text("0\t0.5\tleft\n0.5\t1\tright\n")
    with pytest.raises(CorpusError, match='its label files give "left", "right"'):
        load_takes(tmp_path)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".txt", "Start\tEnd\tLabel\n0.1\t0.4\tturn on\n0.5\t1\t7\n"),
        (".txt", "Session 2\n\nstart,end,label\n0.1,0.4,turn on\n,,\n0.5,1,7\n"),
        (".txt", "0,1;0,4;turn on;\n0,5;1;7;\n"),
        (".txt", '"0.1"\t"0.4"\t"turn on"\n0.5\t1\t"7"\n'),
        (".txt", "0.1  0.4 turn on\n0.5 1 7\n"),
        (".csv", '"0,1","0,4","turn on"\n"0,5",1,7\n'),
    ],
)
def test_audacity_labels_as_a_spreadsheet_saves_them(tmp_path, suffix, text):
    labelled(tmp_path / "asha", suffix, text)
    takes = [(take.text, take.speaker, take.segment.span) for take in load_takes(tmp_path)]
    assert takes == [("turn on", "asha", (0.1, 0.4)), ("7", "asha", (0.5, 1))]


@pytest.mark.parametrize("text", ["0\t1\tgood\n", "0\t0.5\tSound 1\n0.5\t1\tSound 2\n"])
def test_labels_left_in_entry_folders_are_ambiguous(tmp_path, text):
    for entry in ("yes", "no"):
        record(tmp_path / entry / f"{entry}.wav")
        (tmp_path / entry / f"{entry}.txt").write_text(text)
    with pytest.raises(CorpusError, match=r'entries "no", "yes", and its label files give "[gS]'):
        load_takes(tmp_path)
    assert [take.text for take in load_takes(tmp_path, pattern="{label}/*")] == ["no", "yes"]


def test_a_folder_named_as_its_labels_is_not_a_speaker(tmp_path):
    labelled(tmp_path / "yes/asha", ".txt", "0\t1\tyes\n")
    assert [(take.text, take.speaker) for take in load_takes(tmp_path)] == [("yes", "asha")]


@pytest.mark.parametrize("line", ["0,1,7", "0,1.0,7", "0 1.0 7", "0.0 1 7"])
def test_a_first_label_with_whole_seconds_is_not_a_title(tmp_path, line):
    assert labelled(tmp_path, ".txt", line + "\n") == [("7", (0, 1))]
