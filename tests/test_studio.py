"""The studio's API and folder, with the demo's synthetic speech. No browser is needed."""

import base64
import errno
import json
import os
import shutil
import threading
import time
import unicodedata
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inputs import BAD, SAME
from sounds import DEMO, RATE, digit, doubtful, encode, english, pause, say, write
from starlette.testclient import TestClient

import fewwords
from fewwords import UNKNOWN, AudioError, CorpusError, audio
from fewwords.corpus.folder import LABEL_FILE
from fewwords.corpus.spelling import normalise
from fewwords.engines.embedding.encoder.network import Encoder
from fewwords.studio import training_data
from fewwords.studio.app import create_app
from fewwords.studio.dropped import DroppedFile
from fewwords.studio.store import Move, Store
from fewwords.studio.vocabulary import checked_entries
from fewwords.training import MAX_ENTRIES
from fewwords.web.access import Access, protect

VOICES = ("m1", "m3", "m7")
NOISE = np.random.default_rng(0).normal(0, 0.01, RATE).astype(np.float32)


MODELS = Path(__file__).parent / "models"


class Studio:
    """Asks what the page asks. Only a request for the state starts automatic training."""

    def __init__(self, folder, **options):
        self.folder = folder
        app = protect(create_app(folder, **options), Access())
        self.client, self.id = TestClient(app, "http://127.0.0.1"), Store(folder).id

    def get(self, path, status=200, **query):
        return self._content(self.client.get(f"/api/{path}", params=query), status)

    def post(self, path, status=200, **fields):
        body = urlencode({"folder": self.id} | fields, doseq=True)
        return self._content(self.client.post(f"/api/{path}", content=body), status)

    def add(self, sound, entry=(), status=200, path="take", **query):
        body = sound if isinstance(sound, bytes) else encode(sound)
        query = {"folder": self.id, "speaker": "me", "entry": entry} | query
        return self._content(self.client.post(f"/api/{path}", params=query, content=body), status)

    def teach(self, *entries):
        for number, entry in enumerate(entries):
            for voice in VOICES:
                self.add(digit(number, voice), entry, speaker=voice)

    def entries(self):
        return Store(self.folder).now.vocabulary.entries

    def settled(self):
        return self.wait_for(lambda state: not state["is_busy"])

    def train(self, engine):
        self.post("training/start", engine=engine)
        return self.settled()

    def wait_for(self, condition):
        while not condition(state := self.get("state")):
            assert state["is_busy"], state
            time.sleep(0.05)
        return state

    def hear(self, samples, **query):
        """The final results of the Test step."""
        url = f"ws://127.0.0.1/api/listen?{urlencode({'rate': RATE} | query)}"
        with self.client.websocket_connect(url) as socket:
            for start in [*range(0, len(samples), RATE // 10), len(samples)]:
                socket.send_bytes(samples[start : start + RATE // 10].astype("<f4").tobytes())
            messages = iter(lambda: socket.receive().get("text"), None)
            return [each for each in map(json.loads, messages) if "partial" not in each]

    def _content(self, reply, status):
        assert reply.status_code == status, reply.text
        return reply.json() if status == 200 else reply.json()["error"]["message"]


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path / "takes")


def labels(folder):
    found = [(take.entries, take.speaker) for take in fewwords.load_takes(folder)]
    return sorted(found, key=lambda label: (label[0], label[1] or ""))


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if ".fewwords-studio" not in path.parts
    }


# Names

NAMES = [
    *("007", "no", "null", "NA", "<b>", "=1+1", "lights on", "രണ്ട്", "نعم", "50%25", "README"),
    *("a/b", "a\\b", "..", ".", "../../out", "/out", "C:", ".hidden", "__MACOSX", "end."),
    *("CON", "nul.txt", "com1", "Yes", "yes", "YES", "a_b", LABEL_FILE, "ക" * 200),
]


@pytest.mark.filterwarnings("ignore:.*are two entries")
def test_any_name_stays_that_text_and_inside_the_folder(studio, tmp_path):
    studio.post("entries/add", text="\n".join(f'"{name}" = "{name}"' for name in NAMES))
    for number, name in enumerate(NAMES):
        studio.add(np.append(digit(1), pause(number / 100)), name, speaker=name)
    assert studio.entries() == NAMES
    speakers = {"yes": "Yes", "YES": "Yes"}
    assert labels(studio.folder) == sorted(((name,), speakers.get(name, name)) for name in NAMES)
    assert os.listdir(tmp_path) == ["takes"]
    made = os.listdir(studio.folder)
    assert len({name.casefold() for name in made}) == len(made)
    assert {"007", "=1+1", "lights on", "രണ്ട്", "نعم"} < set(made)
    assert not {"CON", "nul.txt", "com1", "end.", "C:", "<b>", "a\\b"} & set(made)


@settings(max_examples=15)
@given(
    st.lists(st.text(max_size=30).filter(normalise), min_size=1, max_size=3),
    st.text(min_size=1).filter(normalise),
)
def test_labels_survive_saving_removing_and_restoring(tmp_path_factory, entries, speaker):
    store, entries = Store(tmp_path_factory.mktemp("takes")), checked_entries(entries)
    store.add(b"sound", "The take", entries, normalise(speaker))
    before = store.now
    ((take_id, take),) = before.takes.items()
    assert (take.entries, take.speaker) == (entries, normalise(speaker))
    inverse = store.change(before.vocabulary, [Move(take_id, entries, take.speaker, True)])
    assert not store.now.takes
    assert [(t.entries, t.speaker) for t in store.now.removed.values()] == [
        (entries, normalise(speaker))
    ]
    store.change(before.vocabulary, inverse)
    assert Store(store.root).now == before


def test_spellings_that_look_alike_share_a_folder(studio):
    decomposed = unicodedata.normalize("NFD", "ačiū")
    write(studio.folder / decomposed / "1.wav", digit(0))
    for number, entry in enumerate(["ačiū", "ഒൻപത്", "ഒന്\u200dപത്"], start=1):
        studio.add(digit(number), entry)
    assert studio.entries() == ["ačiū", "ഒൻപത്"]
    assert {path.split("/")[0] for path in files(studio.folder)} == {decomposed, "ഒൻപത്"}


def test_entries_are_not_mistaken_for_the_splits_of_a_data_set(studio):
    studio.add(digit(1), "train")
    studio.add(digit(2), "test")
    assert labels(studio.folder) == [(("test",), "me"), (("train",), "me")]


def test_folders_merge_by_copying(tmp_path):
    for number, speaker in enumerate(["asha", "ravi"]):
        studio = Studio(tmp_path / speaker)
        studio.add(digit(number), "a/b", speaker=speaker)
        studio.add(say(number, 2), ["a/b", "go on"], speaker=speaker)
        shutil.copytree(studio.folder, tmp_path / "all", dirs_exist_ok=True)
    assert labels(tmp_path / "all") == [
        (entries, speaker)
        for entries in [("a/b",), ("a/b", "go on")]
        for speaker in ["asha", "ravi"]
    ]


@pytest.mark.parametrize("model", ["format-2-embedding", "format-3-embedding", "format-1-wavelet"])
def test_a_folder_from_release_0_2_or_0_3_opens_whole(tmp_path, model):
    write(tmp_path / "yes/asha/20270102-120000-0123456789ab.wav", digit(0))
    write(tmp_path / "1_2 no~89abcdef/CON~01234567/take.wav", digit(1))
    (tmp_path / "1_2 no~89abcdef/fewwords-label.txt").write_text("1/2\nno\n")
    (tmp_path / "1_2 no~89abcdef/CON~01234567/fewwords-label.txt").write_text("CON\n")
    write(tmp_path / "a%2Fb~01234567/take.wav", digit(2))
    write(tmp_path / ".fewwords-studio/removed/yes/gone.wav", digit(3))
    (tmp_path / ".fewwords-studio/vocabulary.txt").write_text("yes\nlater, a = b\n# c\n")
    shutil.copy(MODELS / f"{model}.fw", tmp_path / ".fewwords-studio/model.fw")
    before = files(tmp_path)
    assert labels(tmp_path) == [
        (("1/2", "no"), "CON"),
        (("a%2Fb~01234567",), None),
        (("yes",), "asha"),
    ]
    studio = Studio(tmp_path)
    assert studio.client.get("/api/model").content == (MODELS / f"{model}.fw").read_bytes()
    state = studio.settled()
    entries = ["yes", "later, a = b", "# c", "1/2", "no", "a%2Fb~01234567"]
    assert [entry["name"] for entry in state["entries"]] == entries
    assert (len(state["takes"]), files(tmp_path)) == (3, before)
    assert state["model"]["engine"] in model
    assert state["model"]["is_current"] == ("embedding" in model)
    studio.post("takes/move", id=[take["id"] for take in state["removed"]])
    assert (tmp_path / "yes/gone.wav").exists()
    assert studio.entries() == entries


def test_the_stored_vocabulary_stays_readable(tmp_path):
    (tmp_path / ".fewwords-studio").mkdir()
    (path := tmp_path / ".fewwords-studio/vocabulary.json").write_text(
        '{"spellings": {"0": ["oh", "/nɪl/"], "go": []}, "language": "en-us",'
        ' "jsgf": "public <a> = go (0 | home);"}',
        encoding="utf-8",
    )
    readings = Store(tmp_path).now.vocabulary.readings
    assert {e: len(each.phones) for e, each in readings.items()} == {"0": 2, "go": 1, "home": 1}
    for damaged in ("{", "{}"):
        path.write_text(damaged)
        with pytest.raises(CorpusError, match=r"vocabulary\.json is damaged"):
            Store(tmp_path)


# Edits


def test_takes_follow_their_entry_and_every_edit_is_undone_after_a_restart(studio):
    studio.post("entries/add", text="sevn, go, unsaid")
    studio.add(digit(7), "sevn", speaker="asha")
    studio.add(say(1, 7), ["go", "sevn"], speaker="asha")
    doubtful_id = studio.add(digit(1), "go", speaker="asha")["id"]
    studio.post("takes/remove", id=studio.add(digit(7, "m1"), "sevn")["id"])
    history = []

    def edit(path, **fields):
        before = files(studio.folder), Store(studio.folder).now
        history.append((studio.post(path, **fields)["undo"], before))
        return studio.entries(), labels(studio.folder)

    edit("takes/move", id=doubtful_id, text="unsaid", speaker="ravi")
    assert edit("entry/change", entry="sevn", name="seven") == (
        ["seven", "go", "unsaid"],
        [(("go", "seven"), "asha"), (("seven",), "asha"), (("unsaid",), "ravi")],
    )
    assert [take.entries for take in Store(studio.folder).now.removed.values()] == [("seven",)]
    assert edit("entry/change", entry="unsaid", name="go")[0] == ["seven", "go"]
    assert edit("entry/remove", entry="seven") == (["go"], [(("go",), "ravi")])
    edit("language", language="en")
    edit("grammar", jsgf="public <a> = go home;")
    restarted = Studio(studio.folder)
    for change, before in reversed(history):
        restarted.post("undo", change=change)
        assert (files(studio.folder), Store(studio.folder).now) == before
    assert "any more" in restarted.post("undo", change=history[0][0], status=404)


def test_a_request_that_is_repeated_or_out_of_date_changes_nothing_else(studio, tmp_path):
    first = studio.post("entries/add", text="yes")["undo"]
    studio.post("entries/add", text="no")
    assert "changed since" in studio.post("undo", change=first, status=400)
    take, _ = studio.add(digit(1), "yes"), studio.add(digit(2), "yes")
    studio.post("takes/remove", id=take["id"])
    studio.post("takes/remove", id=take["id"], status=404)
    assert "no entry" in studio.post("entry/change", entry="gone", name="no", status=400)
    studio.post("grammar", jsgf="public <a> = yes | no;")
    assert "elsewhere" in studio.post("grammar", jsgf="public <a> = yes;", was="", status=409)
    assert "grammar needs" in studio.post("entry/remove", entry="yes", status=400)
    assert (studio.entries(), labels(studio.folder)) == (["yes", "no"], [(("yes",), "me")])

    copy = Studio(shutil.copytree(studio.folder, tmp_path / "copy"))
    assert "another folder" in copy.add(digit(3), "yes", folder=studio.id, status=409)
    shutil.rmtree(studio.folder)
    Studio(studio.folder).post("entries/add", text="a", folder=studio.id, status=409)


def test_a_redo_replaces_only_the_speakers_own_take_and_is_undone_whole(studio):
    old = studio.add(digit(1), "yes", speaker="asha")["id"]
    assert studio.add(digit(2), "yes", speaker="ravi", replaces=old)["undo"] is None
    before = files(studio.folder)
    redo = studio.add(digit(3), "yes", speaker="Asha", replaces=old)
    assert files(studio.folder).keys() == before.keys() - {old} | {redo["id"]}
    studio.post("undo", change=redo["undo"])
    assert files(studio.folder) == before
    assert "no speaker" in studio.add(digit(4), "yes", speaker=" ", status=422)


# The user's files


def test_removal_can_be_undone_after_a_restart_and_overwrites_nothing(studio):
    for name in ("yes/1.wav", "yes/asha/day 1/50%.wav", os.fsdecode(b"no/\xe9.wav")):
        write(studio.folder / name, digit(len(name) % 10))
    (studio.folder / "yes/notes.txt").write_text("mine")
    before = files(studio.folder)
    studio = Studio(studio.folder)
    studio.post("takes/remove", id=list(Store(studio.folder).now.takes))
    assert files(studio.folder) == {"yes/notes.txt": b"mine"}
    assert studio.entries() == ["no", "yes"]

    newcomer = write(studio.folder / "yes/1.wav", digit(7)).read_bytes()
    restarted = Studio(studio.folder)
    for take_id in Store(studio.folder).now.removed:
        assert restarted.get("take/thumbnail", id=take_id)["waveform"]
        restarted.post("takes/move", id=take_id)
    moved_over = {"yes/1.wav": newcomer, "yes/2-1.wav": before["yes/1.wav"]}
    assert files(studio.folder) == before | moved_over


@pytest.mark.parametrize(
    "method_and_path", ["get take/wav", "post takes/remove", "post takes/move"]
)
def test_only_takes_can_be_read_or_moved(studio, tmp_path, method_and_path):
    outside = write(tmp_path / "other/1.wav", digit(1))
    notes = write(studio.folder / "yes/notes.txt", digit(2))
    method, path = method_and_path.split()
    for name in (outside, "../other/1.wav", "%2E%2E/other/1.wav", "yes/notes.txt", "yes", "", "\0"):
        getattr(Studio(studio.folder), method)(path, id=str(name), status=404)
    assert outside.exists()
    assert notes.exists()


def test_a_link_out_of_the_folder_is_read_but_never_changed(studio, tmp_path):
    before = files(write(tmp_path / "other/1.wav", digit(1)).parent)
    (studio.folder / "yes").symlink_to(tmp_path / "other")
    studio.add(digit(2), "yes")
    assert "behind a link" in Studio(studio.folder).post("entry/remove", entry="yes", status=400)
    assert files(tmp_path / "other") == before
    assert labels(studio.folder) == [(("yes",), None), (("yes",), "me")]


def test_a_full_disk_leaves_no_broken_take_and_may_be_retried(studio, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        for entry in ("yes", "a/b"):
            assert "No space left" in studio.add(digit(1), entry, status=400)
    assert files(studio.folder) == {}
    studio.add(digit(1), "a/b")
    assert [take.entries for take in Store(studio.folder).now.takes.values()] == [("a/b",)]


def test_other_kinds_of_data_are_refused_untouched(tmp_path):
    recording = write(tmp_path / "a.wav", digit(1))
    (tmp_path / "a.txt").write_text("0.1\t0.3\tone\n")
    with pytest.raises(CorpusError, match="segment labels"):
        create_app(tmp_path)
    with pytest.raises(CorpusError, match="is a file"):
        create_app(recording)
    assert sorted(os.listdir(tmp_path)) == ["a.txt", "a.wav"]


# Dropped files

WORD = say(0.1, 4)


@pytest.mark.parametrize("kind", SAME)
def test_a_dropped_file_of_any_kind_keeps_its_word(studio, demo_model, kind):
    take = studio.add(SAME[kind](say(4, 0.5)), "four", file="misnamed.MP3")
    played = studio.client.get("/api/take/wav", params={"id": take["id"]}).content
    assert [played] == list(files(studio.folder).values())
    assert demo_model.recognize(played).text == demo_model.recognize(WORD, RATE).text != ""


def test_an_option_picks_the_channel_of_dropped_files(tmp_path):
    studio, call = Studio(tmp_path, channel=2), np.stack([WORD[::-1], WORD])
    take = studio.add(call, "four", file="call.wav")
    assert np.allclose(audio.read(tmp_path / take["id"]).samples, WORD, atol=1e-4)
    assert studio.add(digit(1), "one")["outcome"] == "saved"


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (encode(pause(1)), "is silent"),
        (encode(NOISE), "has no speech"),
        (encode(digit(4)[2000:2050]), "has no speech"),
        *BAD.values(),
        (encode(say(4, 61.0), "flac", "flac"), "is longer than 60 s"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_not_saved(studio, tmp_path, monkeypatch, data, fault):
    monkeypatch.chdir(write(tmp_path / "other.wav", WORD).parent)
    assert studio.add(data, "four", file="bad.wav", status=422).startswith(f"bad.wav {fault}")
    assert os.listdir(studio.folder) == [".fewwords-studio"]


def test_only_hidden_files_are_passed_over_in_silence(studio):
    for name in (".DS_Store", "yes/._1.wav", "__MACOSX/yes/1.wav"):
        assert studio.add(b"litter", "yes", file=name) == {"outcome": "ignored"}
    for name in ("notes.txt", "a.pdf", "yes/a.png", "takes.zip"):
        assert f"{name} is not a recording" in studio.add(b"other", "yes", file=name, status=422)


def dropped(path, row=()):
    """In `path`, a bar separates the lines of a folder's label file."""
    vocabulary = ["1", "2", "one", "two", "lights", "lights on", "ačiū", "a/b", "No", "no", "രണ്ട്"]
    folders = path.replace("|", "\n").split("/")[:-1]
    entries, speaker = DroppedFile(path, folders, [*vocabulary, "3", "-3"]).labels(row, ["Asha"])
    return "+".join(entries), speaker


@pytest.mark.parametrize(
    ("path", "row", "labels"),
    [
        ("1_theo_0.wav", (), ("1", None)),
        ("1_2.wav", (), ("1", None)),
        ("lights.wav", (), ("lights", None)),
        ("lights_on_1.wav", (), ("lights on", None)),
        ("Lights-On 7.m4a", (), ("lights on", None)),
        ("One_2.wav", (), ("one", None)),
        ("No_7.wav", (), ("No", None)),
        ("രണ്ട്_7.wav", (), ("രണ്ട്", None)),
        ("one_two_7.wav", (), ("one+two", None)),
        ("one lights on two_take.wav", (), ("one+lights on+two", None)),
        ("2 1 a_b_take_by_Ravi K (1).wav", (), ("2+1+a/b", "Ravi K")),
        ("all/lights/ravi/1.wav", (), ("lights", "ravi")),
        ("all/lights_on/Two/1.wav", (), ("lights on", "Two")),
        ("1/2/a.wav", (), ("1", "2")),
        ("asha/One/1.wav", (), ("one", "asha")),
        ("old/two|lights on|/CON|/1.wav", (), ("two+lights on", "CON")),
        (unicodedata.normalize("NFD", "ačiū/1.wav"), (), ("ačiū", None)),
        ("2.wav", ("one",), ("one", None)),
        ("monday/2.wav", ("one",), ("one", None)),
        ("one/ravi/1.wav", ("one",), ("one", "ravi")),
        ("mine/asha/1.wav", ("one",), ("one", "asha")),
        ("all/two/1.wav", ("one",), ("two", None)),
        ("all/two_7.wav", ("one",), ("two", None)),
    ],
)
def test_a_path_names_the_entries_and_the_speaker(path, row, labels):
    assert dropped(path, row) == labels


@pytest.mark.parametrize(
    ("path", "row", "fault"),
    [
        ("12.wav", (), "not named after an entry"),
        ("maybe/1.wav", (), "not named after an entry"),
        ("one maybe_take.wav", (), "not named after an entry"),
        ("1 2 1.wav", (), "a string or a numbered take"),
        ("NO_7.wav", (), 'could be "No" or "no"'),
        ("-3_a.wav", (), 'could be "3" or "-3"'),
        ("lights/lights_on/1.wav", (), "Rename the outer folder"),
        ("all/maybe/1.wav", ("one",), "an entry or a speaker"),
        ("all/maybe/asha/1.wav", ("one",), "an entry or a speaker"),
    ],
)
def test_a_path_that_could_mean_two_things_is_refused(path, row, fault):
    with pytest.raises(AudioError, match=fault):
        dropped(path, row)


def test_a_duplicate_is_saved_once(studio):
    first = studio.add(WORD, "four")
    again = studio.add(encode(WORD, "flac", "flac"), "four", file="copy.flac")
    assert (again["outcome"], again["id"]) == ("duplicate", first["id"])
    assert 'already a take of "four"' in studio.add(WORD, "five", status=422)
    assert len(files(studio.folder)) == 1


def test_limits_are_refused(studio):
    many = "\n".join(f"word{number}" for number in range(MAX_ENTRIES + 1))
    assert f"{MAX_ENTRIES:,}" in studio.post("entries/add", text=many, status=400)
    assert "1 to 200" in studio.post("entries/add", text="a" * 201, status=400)
    assert "1 to 200" in studio.add(WORD, " ", status=422)
    assert "1 to 100 entries" in studio.add(WORD, ["a"] * 101, status=422)
    assert "larger than 50 MB" in studio.add(bytes(50_000_001), "a", status=413)
    assert studio.entries() == []


# Typed entries


def test_typed_words_are_recognised_with_no_take_and_can_be_respelt(studio, corpora):
    assert studio.hear(WORD[:0]) == [{"error": "There is no model yet."}]
    studio.post("entries/add", text="four\n9 = nine\nരണ്ട്")
    state = studio.settled()
    assert (state["model"], state["run"]) == (None, None)
    studio.post("language", language="en")
    state = studio.settled()
    _, nine, two = state["entries"]
    assert nine["phones"] == ["nˈaɪn"]
    assert "Malayalam letter" in two["fault"]
    assert state["needs"][0]["entry"] == "രണ്ട്"
    assert studio.hear(english(corpora, 4, 9))[0]["text"] == "four 9"

    change = partial(studio.post, "entry/change", entry="രണ്ട്", name="രണ്ട്")
    assert "lacks a slash" in change(spellings="/tu", status=400)
    change(spellings="/tˈuː/")
    assert studio.settled()["model"]["entries"] == 3
    assert studio.hear(english(corpora, 2, take=1))[0]["text"] == "രണ്ട്"


def test_a_grammar_gives_its_intent_and_slots(studio, corpora):
    assert "line 1" in studio.post("grammar", jsgf="public <a> = (;", status=400)
    studio.post("grammar", jsgf="public <dial> = zero (four | nine) {slot:line};")
    studio.add(english(corpora, 0, take=1), "zero")
    assert "The grammar is off" in studio.settled()["model"]["notes"][0]
    studio.post("language", language="en")
    assert studio.settled()["model"]["has_grammar"]
    (result,) = studio.hear(english(corpora, 0, 9))
    assert (result["intent"], result["slots"]) == ("dial", {"line": "nine"})
    assert studio.hear(english(corpora, 4))[0]["text"] == ""
    assert studio.hear(english(corpora, 4), grammar="false")[0]["text"] == "four"


def test_entries_that_sound_alike_are_asked_for_first(studio):
    studio.post("language", language="en")
    studio.post("entries/add", text="window, lights on, lights off")
    assert [(need["entry"], need["like"]) for need in studio.settled()["needs"]] == [
        ("lights on", "lights off"),
        ("lights off", "lights on"),
        ("window", None),
    ]


# Checks, training and testing


def marks(state):
    return {take["id"]: take["sounds_like"] for take in state["takes"] if take["sounds_like"]}


def test_doubtful_takes_stay_marked_until_they_are_put_right(studio):
    clipped = studio.add((digit(9) * 50).clip(-1, 1), "nine")["id"]
    assert studio.get("take/thumbnail", id=clipped)["fault"] == "clipped"
    studio.teach("zero", "one")
    assert marks(studio.settled()) == {}
    wrong = studio.add(say(0.1, 0), "naught")["id"]
    assert marks(studio.settled()) == marks(Studio(studio.folder).settled()) == {wrong: "zero"}
    studio.post("takes/move", id=wrong, text="zero")
    assert marks(studio.settled()) == {}


def test_the_model_follows_the_folder_and_its_results_outlive_the_studio(studio, tmp_path):
    studio.teach("007", "<b>", "=1+1")
    assert studio.settled()["model"]["estimate"]["rate"]["total"] == 9
    studio.add(say(0, 2, 1), ["007", "=1+1", "<b>"], speaker="m7")
    studio.add(digit(9), "once", speaker="m7")
    studio.post("entries/add", text="unsaid")
    state = studio.settled()
    estimate = state["model"]["estimate"]
    assert (estimate["rate"]["total"], estimate["uncounted"]) == (10, 1)
    assert "speaker-disjoint folds of 3 speakers" in estimate["method"]
    assert state["needs"][0] == {"entry": "unsaid", "takes": 0, "errors": 0, "like": None}
    assert studio.get("state", seen=state["version"]) == {"version": state["version"]}

    restarted = Studio(studio.folder)
    again = restarted.get("state")
    assert (again["model"], again["is_busy"]) == (state["model"], False)
    assert restarted.hear(say(2, 1))[0]["text"] == "=1+1 <b>"
    assert restarted.hear(pause(1)) == []
    fewwords.train(studio.folder).save(tmp_path / "direct.fw")
    assert restarted.client.get("/api/model").content == (tmp_path / "direct.fw").read_bytes()

    shutil.rmtree(studio.folder / "once")
    restarted = Studio(studio.folder)
    assert restarted.settled()["model"]["entries"] == 3


def test_the_engine_ends_utterances_and_each_result_has_its_own_audio(studio):
    for voice in VOICES:
        studio.add(say(4, 7, voice=voice), "the phrase", speaker=voice)
        studio.add(digit(0, voice), "zero", speaker=voice)
    studio.settled()
    results = studio.hear(say(3.0, 4, 0.9, 7, 2.0, 0, 1.0))
    assert [result["text"] for result in results] == ["the phrase", "zero"]
    model = fewwords.load(studio.folder / ".fewwords-studio/model.fw")
    for result in results:
        clip = audio.read(base64.b64decode(result["wav"]))
        assert model.recognize(clip).text == result["text"]
        assert clip.seconds < 3


def test_the_test_step_uses_the_models_threshold(studio, strict_model_path):
    shutil.copy(strict_model_path, studio.folder / ".fewwords-studio/model.fw")
    (result,) = Studio(studio.folder).hear(doubtful())
    assert result["reason"] == "no-match"
    assert 0 < result["confidence"] < 1


def test_the_unknown_word_is_never_saved_or_dropped(studio):
    studio.post("entries/add", text="yes")
    assert "refused speech" in studio.post("entries/add", text="no\n[unk]", status=400)
    assert "refused speech" in studio.post("entry/change", entry="yes", name=UNKNOWN, status=400)
    for entries in ([UNKNOWN], ["yes", UNKNOWN], [f"yes {UNKNOWN}"]):
        assert "refused speech" in studio.add(WORD, entries, status=422)
    assert "Type entries" in studio.post("split", text="yes [unk]", status=400)
    assert (studio.entries(), files(studio.folder)) == (["yes"], {})


def test_a_folder_with_takes_of_the_unknown_word_opens_and_names_them(tmp_path):
    write(tmp_path / "[unk]/1.wav", digit(2))
    studio = Studio(tmp_path)
    assert studio.settled()["run"]["error"].startswith('[unk]/1.wav is labelled "[unk]"')
    studio.post("entry/change", entry=UNKNOWN, name="other")
    assert studio.settled()["model"]["is_current"]


def test_a_typed_correction_is_split_into_entries(studio):
    studio.post("entries/add", text="lights on, രണ്ട്")
    assert studio.post("split", text="രണ്ട്  lights on")["entries"] == ["രണ്ട്", "lights on"]
    assert "Type entries" in studio.post("split", text="lights", status=400)


def test_the_advice_counts_confused_and_refused_takes(studio):
    studio.teach("zero", "one")
    for number, voice in enumerate(VOICES):
        studio.add(say(0.1, 1, voice=voice), "won", speaker=voice)
        studio.add(digit(4 + number, voice), "erratic", speaker=voice)
    state = studio.settled()
    estimate = state["model"]["estimate"]
    counts = {(each["said"], each["heard"]): each["count"] for each in estimate["confusions"]}
    assert counts["erratic", None] >= 2
    wrong = estimate["rate"]["total"] - estimate["rate"]["count"]
    assert sum(need["errors"] for need in state["needs"]) == wrong
    needs = {need["entry"] for need in state["needs"]}
    assert "erratic" in needs
    assert needs & {"one", "won"}  # they sound the same, so either may lose


def test_one_take_trains_and_bad_files_in_the_folder_are_named(studio):
    write(studio.folder / "yes/1.wav", digit(1))
    shutil.copy(studio.folder / "yes/1.wav", studio.folder / "yes/copy.wav")
    write(studio.folder / "yes/silent.wav", pause(1))
    (studio.folder / "yes/corrupt.wav").write_text("not audio")
    write(studio.folder / "loose.wav", digit(2))
    model = studio.settled()["model"]
    assert studio.get("state")["unfiled"] == 1
    assert studio.get("take/thumbnail", id="yes/silent.wav")["fault"] == "silent"
    assert "cannot be decoded" in studio.get("take/thumbnail", id="yes/corrupt.wav", status=400)
    assert (model["is_current"], model["estimate"]) == (True, None)
    for start in ("There is no est", "yes/silent.wav is", "yes/corrupt.wav cannot", "yes/copy.wav"):
        assert any(note.startswith(start) for note in model["notes"]), start


def test_the_wavelet_engine_trains_on_request_and_marks_no_take(studio):
    studio.teach("zero")
    assert studio.train("wavelet")["model"]["estimate"] is None
    studio.teach("zero", "one")
    studio.add(say(0, 1), ["zero", "one"], speaker="m7")
    studio.add(say(0.1, 0, voice="m1"), "one", speaker="m1")
    assert Studio(studio.folder).settled()["model"]["is_current"] is False
    state = studio.train("wavelet")
    assert (state["model"]["estimate"]["rate"]["total"], marks(state)) == (7, {})
    assert "only from takes of one entry" in state["model"]["notes"][0]
    assert studio.add(digit(1), path="recognize")["text"] == "one"


@pytest.mark.parametrize(("stage", "in_use"), [("train", "embedding"), ("evaluate", "fuzzy")])
def test_stopping_names_its_run_and_the_model_in_use(studio, monkeypatch, stage, in_use):
    studio.teach("zero", "one")
    earlier = studio.settled()["run"]["id"]
    assert "no engine" in studio.post("training/start", engine="other", status=400)
    has_begun, stop_was_asked = threading.Event(), threading.Event()
    monkeypatch.setattr(training_data, "train", partial(fewwords.train, budget=2_000))
    work = getattr(training_data, stage)

    def wait_and_work(*arguments, **options):
        has_begun.set()
        stop_was_asked.wait()
        return work(*arguments, **options)

    monkeypatch.setattr(training_data, stage, wait_and_work)
    studio.post("training/start", engine="fuzzy")
    try:
        assert has_begun.wait(120)
        assert "under way" in studio.post("training/start", engine="fuzzy", status=409)
        studio.post("training/stop", run=earlier)
        run = studio.get("state")["run"]
        assert not run["must_stop"]
        studio.post("training/stop", run=run["id"])
    finally:
        stop_was_asked.set()
    state = studio.settled()
    assert (state["run"]["state"], state["model"]["engine"]) == ("stopped", in_use)
    assert (state["model"]["estimate"] is None) == (in_use == "fuzzy")
    assert Studio(studio.folder).settled()["model"] == state["model"]


def test_a_new_take_does_not_have_the_others_encoded_again(studio, monkeypatch):
    runs, run = [], Encoder.run
    monkeypatch.setattr(Encoder, "run", lambda *given: runs.append(1) or run(*given))
    studio.teach("zero", "one", "two", "three")
    runs.clear()
    studio.settled()
    at_first = len(runs)
    studio.add(digit(4), "four")
    runs.clear()
    assert studio.settled()["model"]["entries"] == 5
    assert len(runs) < at_first / 3


def test_watching_the_population_does_not_change_the_model():
    takes, censuses = fewwords.load_takes(DEMO / "test.csv"), []
    plain, watched = (
        fewwords.train(takes, engine="fuzzy", budget=5_000, watch=watch).classifier
        for watch in (None, censuses.append)
    )
    assert np.array_equal(plain.genome.levels, watched.genome.levels)
    assert [len(census.accuracies) for census in censuses] == [
        row["population"] for row in plain.learning_curve
    ]


# The command


def test_the_command_refuses_other_machines_without_a_token(cli, tmp_path):
    done = cli("studio", tmp_path / "new", "--host", "0.0.0.0", status=1)
    assert "needs a token" in done.stderr
    assert not (tmp_path / "new").exists()
