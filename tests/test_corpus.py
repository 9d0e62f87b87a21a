import os
import pickle
import shutil
import sys
import unicodedata

import numpy as np
import pytest
from sounds import RATE, digit, pause, say, take, write

from fewwords import CorpusError, FewwordsWarning, Take, load_takes, make_takes
from fewwords.corpus.pattern import by_subfolder
from fewwords.corpus.spelling import normalise, split_entries

pytestmark = pytest.mark.filterwarnings("error::fewwords.FewwordsWarning")


def make(folder, *names):
    for number, name in enumerate(names):
        write(folder / name, digit(number))
    return folder


def summary(takes):
    return [(take.entries, take.speaker, take.segment.span) for take in takes]


def test_folders_give_entries_and_speakers_and_litter_is_ignored(tmp_path):
    make(tmp_path, "lights on/1.wav", "007/asha/1.WAV", "007/ravi/take")
    for litter in (".DS_Store", "007/._1.wav", "__MACOSX/007/1.wav", "007/Thumbs.db", "007/README"):
        (tmp_path / litter).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / litter).write_text("litter")
    (tmp_path / "007/loop").symlink_to(tmp_path)
    assert summary(load_takes(tmp_path)) == [
        (("007",), "asha", None),
        (("007",), "ravi", None),
        (("lights on",), None, None),
    ]


def test_spellings_that_look_alike_are_one_entry(tmp_path):
    names = ("ačiū/1.wav", "പോകൂ/1.wav", "ഒൻപത്/1.wav", "ഒന്\u200dപത്/2.wav")
    make(tmp_path, *names, *(unicodedata.normalize("NFD", n.replace("1", "2")) for n in names[:2]))
    assert sorted(take.text for take in load_takes(tmp_path)) == sorted(["ačiū", "പോകൂ", "ഒൻപത്"] * 2)


@pytest.mark.parametrize("rows", [None, "text\n{},one [unk] two", "label\n{},lights [unk]"])
def test_the_unknown_word_is_not_an_entry(tmp_path, rows):
    data = make(tmp_path, "[unk]/1.wav")
    if rows:
        (data := tmp_path / "takes.csv").write_text("path," + rows.format("[unk]/1.wav"))
    with pytest.raises(CorpusError, match=r"1\.wav is labelled .* stands for refused speech"):
        load_takes(data)


def test_text_is_split_at_white_space_only():
    assert normalise(" \ufeffരണ്ട്\u00a0 മൂന്ന്\t") == "രണ്ട് മൂന്ന്"
    assert normalise("\x1b[32myes\x1b[0m\x9b") == "yes"
    assert split_entries("turn on turn l'eau", ["turn on"]) == ("turn on", "turn", "l'eau")


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("7_jackson_12.wav", "{label}_{speaker}_*"),
        ("deep/7_jackson_12.wav", "{label}_{speaker}_{take}.wav"),
        ("jackson/7/a.wav", "{speaker}/{label}/*"),
        ("jackson-7.wav", "{speaker}-{label}"),
    ],
)
def test_patterns_read_file_names(tmp_path, name, pattern):
    assert summary(load_takes(make(tmp_path, name), pattern=pattern)) == [(("7",), "jackson", None)]


def test_no_take_is_dropped_in_silence(tmp_path):
    make(tmp_path, "yes/1.wav", "stray.wav")
    write(tmp_path / "yes/silent.wav", pause(1))
    (tmp_path / "yes/corrupt.wav").write_text("not audio")
    (tmp_path / "maybe").mkdir()
    shutil.copytree(
        tmp_path / "yes", tmp_path / "no", ignore=lambda *_: ["silent.wav", "corrupt.wav"]
    )
    with pytest.warns(FewwordsWarning) as caught:
        assert [take.text for take in load_takes(tmp_path)] == ["no", "yes"]
    messages = "\n".join(str(warning.message) for warning in caught)
    for named in (
        "stray.wav is not in",
        "silent.wav is silent",
        "corrupt.wav cannot",
        "maybe holds",
    ):
        assert named in messages
    assert "but has another label" in messages


def test_an_entry_is_never_lost_to_a_bad_take(tmp_path):
    write(make(tmp_path, "yes/1.wav") / "no/1.wav", pause(1))
    with pytest.raises(CorpusError, match=r'1\.wav is silent.*leaves "no" with no usable take'):
        load_takes(tmp_path)


@pytest.mark.parametrize(
    ("names", "pattern", "message"),
    [
        ((), None, "holds no recordings"),
        (("a.wav",), None, "a.wav is not in an entry's subfolder"),
        (("a.wav",), "{label}_*", "does not fit the pattern"),
        (("lights_on_asha_1.wav",), "{label}_{speaker}_*", 'be "lights" or "lights_on"'),
        (("on_asha_k_1.wav",), "{label}_{speaker}_1", "in two ways"),
        (("recordings/yes/1.wav", "recordings/no/1.wav"), None, "You probably mean .*recordings"),
        (("data/yes/1.wav", "data/no/1.wav", "calls/1.wav"), None, "You probably mean .*data"),
        (("Audio/7_asha.wav",), None, "You probably mean .*Audio"),
        (("train/1.wav", "test/1.wav"), None, "is not in an entry's subfolder"),
        (("a.wav",), "{word}", "needs {label} once"),
    ],
)
def test_a_folder_with_no_takes_is_explained(tmp_path, names, pattern, message):
    with pytest.raises(CorpusError, match=message):
        load_takes(make(tmp_path, *names), pattern=pattern)


CLEAN = "path,label,speaker,start,end\nin/a.wav,007,NA,0.25,0.5\nin/b.wav,=1+1,,,\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("0.", "0,").encode(),
        CLEAN.replace("0.25", '"0,25"').encode(),
        CLEAN.replace(",", " , ").replace("path", "Path").replace("label", "LABEL").encode(),
        ("My takes,,,,\n\n" + CLEAN.replace("\n", "\n,,,,\n\n")).encode(),
        CLEAN.replace("/", "\\").encode(),
        CLEAN.replace(",end", ",stop").encode(),
        CLEAN.replace("start,end", "Start (s),End (s)").encode(),
        CLEAN.replace("start,end", "start_time,endTime").encode(),
        CLEAN.replace("start,end", "onset,offset").encode(),
        CLEAN.replace(",end", ",duration").replace("0.5", "0.25").encode(),
        CLEAN.replace("start,end", "offset,duration").replace("0.5", "0.25").encode(),
        CLEAN.replace("start,end", "start_ms,end [ms]").replace("0.25,0.5", "250,500").encode(),
        CLEAN.replace("end", "end,notes").replace("0.5", '0.5,"quiet,\nbut fine"').encode(),
        b'{"file_name": "in/a.wav", "label": "007", "speaker_id": "NA", "start": 0.25, "end": 0.5}'
        b'\n\n{"file_name": "in/b.wav", "label": "=1+1", "start": null}\n',
        CLEAN.replace("0.25", "０．２５").replace("007", "007\0").encode(),
    ],
)
def test_manifests_as_people_save_them(tmp_path, data):
    (make(tmp_path, "in/a.wav", "in/b.wav") / "takes.csv").write_bytes(data)
    assert summary(load_takes(tmp_path / "takes.csv")) == [
        (("007",), "NA", (0.25, 0.5)),
        (("=1+1",), None, None),
    ]


def test_case_joins_speakers_but_not_entries(tmp_path):
    with pytest.warns(FewwordsWarning, match='"Yes" and "yes" are two entries'):
        takes = load_takes(make(tmp_path, "Yes/Asha/1.wav", "yes/asha/2.wav"))
    assert summary(takes) == [(("Yes",), "Asha", None), (("yes",), "Asha", None)]


def test_text_is_a_sequence_of_entries(tmp_path):
    path = write(make(tmp_path, "a.wav") / "b.wav", say(1, 2))
    (tmp_path / "takes.csv").write_text(f"path,label,text\na.wav,go on,\n{path},,null go on  <b>\n")
    takes = load_takes(tmp_path / "takes.csv")
    assert [take.entries for take in takes] == [("go on",), ("null", "go on", "<b>")]


def test_all_faulty_rows_are_reported_at_once(tmp_path):
    rows = [
        "a.wav,x,,",
        "gone.wav,x,,",
        "a.wav,x,2,1",
        "a.wav,,,",
        "a.wav,x,1:30,",
        "a.wav,x,0,5,1,5",
    ]
    (make(tmp_path, "a.wav") / "takes.csv").write_text("\n".join(["path,label,start,end", *rows]))
    with pytest.raises(CorpusError) as caught:
        load_takes(tmp_path / "takes.csv")
    causes = ["does not exist", "not after its start", "no label", "not a time", "more cells"]
    for number, (line, cause) in enumerate(
        zip(str(caught.value).splitlines(), causes, strict=True)
    ):
        assert f"row {number + 3}: " in line
        assert cause in line


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"file,word\na.wav,x\n", "no header row"),
        (b"path,label\n", "no rows"),
        (b"path,label,label\na.wav,x,y\n", 'two "label" columns'),
        ("path,label\na.wav,olé\n".encode("cp1252"), "not UTF-8"),
        (b'path,label\na.wav,"x\na.wav,y\n', "unclosed quote"),
        (b'path,label,notes\na.wav,x,"too quiet\na.wav,y,\n', "row 2: .*unclosed quote"),
        (b'notes,path,label\n"loud,a.wav,x\n5",a.wav,y\n', "row 2: .*unclosed quote"),
        (b'path,label,"notes\na.wav,x,5"\na.wav,y,\n', "header: .*unclosed quote"),
        (b'path,label,notes\na.wav,x,"\n' + b"a.wav,y,\n" * 20_000, "row 2.*unclosed quote"),
        (b"path,label,from,to\na.wav,x,0,1\na.wav,y,1,2\n", 'rows 2 and 3: .*"start" and "end"'),
        (b"path,label,start,until\na.wav,x,0,1\na.wav,x,1,2\n", "both run to the end"),
        (b"path,label,start (samples)\na.wav,x,0\n", "Give times in seconds"),
        (b'{"path": "a.wav", "label": "x"}\n[1]\n', "JSON object on line 2"),
        (b"path,label,start,end\na.wav,x,250,500\n", "Give times in seconds"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_an_ambiguous_manifest_is_refused_with_the_cause(tmp_path, data, message):
    (make(tmp_path, "a.wav") / "takes.csv").write_bytes(data)
    with pytest.raises(CorpusError, match=message):
        load_takes(tmp_path / "takes.csv")


def test_an_endless_manifest_is_refused_before_its_rows_are_checked(tmp_path):
    (tmp_path / "takes.csv").write_text("path,label\n" + "missing.wav,a\n" * 500_000)
    with pytest.raises(CorpusError, match="more than 500,000 lines"):
        load_takes(tmp_path / "takes.csv")


def test_a_pattern_keeps_the_dot_in_a_label(tmp_path):
    assert summary(load_takes(make(tmp_path, "0.5.wav"), pattern="{label}"))[0][0] == ("0.5",)


def test_a_usual_name_for_a_corpus_can_still_be_an_entry(tmp_path):
    make(tmp_path, "audio/asha/1.wav", "audio/ravi/1.wav", "video/asha/1.wav")
    assert [take.text for take in load_takes(tmp_path)] == ["audio", "audio", "video"]
    shutil.rmtree(tmp_path / "video")
    (tmp_path / "audio/fewwords-label.txt").write_text("audio")
    assert [take.text for take in load_takes(tmp_path)] == ["audio", "audio"]


def test_a_hidden_entry_is_named(tmp_path):
    make(tmp_path, ".5/1.wav", "1/1.wav", ".fewwords-studio/removed/1/1.wav")
    with pytest.warns(FewwordsWarning, match=r"\.5 is hidden") as caught:
        assert [take.text for take in load_takes(tmp_path)] == ["1"]
    assert len(caught) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_folder_name_that_is_not_utf8_is_refused(tmp_path):
    with pytest.raises(CorpusError, match=r"1\.wav has a label that is not UTF-8"):
        load_takes(make(tmp_path, os.fsdecode(b"arr\xeat/1.wav")))


@pytest.mark.parametrize("entries", ["ačiū", ["ačiū"], (unicodedata.normalize("NFD", "ačiū"),)])
def test_a_take_made_in_code_has_whole_entries(entries):
    assert Take(entries, take("", digit(1)).segment).entries == ("ačiū",)


@pytest.mark.parametrize("name", ["yes/1.wav", "yes/asha/1.wav", "yes/asha/monday/1.wav"])
def test_the_pattern_that_errors_suggest_reads_a_folder_as_usual(tmp_path, name):
    pattern = by_subfolder(name.count("/") + 1)
    assert summary(load_takes(make(tmp_path, name), pattern=pattern)) == summary(
        load_takes(tmp_path)
    )


def test_sixteen_bit_takes_keep_their_samples_in_half_the_memory():
    exact = np.tile(np.int16([-(2**15), -1, 0, 2**15 - 1]), RATE) / np.float32(2**15)
    finer = exact[::-1] + np.float32(2**-20)
    takes = make_takes([exact, finer], ["a", "b"], RATE)
    for each, samples, share in zip(takes, (exact, finer), (0.5, 1), strict=True):
        clip = pickle.loads(kept := pickle.dumps(each.segment.audio))
        assert clip.samples.dtype == np.float32
        assert clip.seconds == 4
        np.testing.assert_array_equal(clip.samples, samples)
        assert len(kept) == pytest.approx(share * samples.nbytes, rel=0.01)
