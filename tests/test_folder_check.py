"""Folders whose shape cannot show which level names the entries."""

import pytest
from sounds import digit, write

import fewwords
from fewwords import CorpusError

WORDS, VOICES = {"one": 1, "four": 4, "zero": 0}, ("m1", "m3", "f2")
ENTRIES = ("four", "one", "zero")


def record(folder, layout, words=WORDS):
    for word in words:
        for voice in VOICES:
            write(folder / layout.format(word=word, voice=voice), digit(WORDS[word], voice))
    return folder


def test_speaker_folders_are_not_learnt_as_entries(tmp_path):
    record(tmp_path, "{voice}/{word}/1.wav")
    with pytest.raises(CorpusError, match=r'entries "f2", "m1", "m3", but .* belong to "four"'):
        fewwords.train(tmp_path)
    assert fewwords.train(tmp_path, pattern="{speaker}/{label}/*").entries == ENTRIES
    assert fewwords.train(list(tmp_path.iterdir())).entries == ENTRIES


@pytest.mark.parametrize("given", [2, 3])
def test_entry_folders_are_not_learnt_as_whole_corpora(tmp_path, given):
    folders = sorted(record(tmp_path, "{word}/{voice}/1.wav").iterdir())
    with pytest.raises(
        CorpusError, match=f'entries are "four", "one".* give .*{tmp_path.name} alone'
    ):
        fewwords.train(folders[:given])
    assert fewwords.train(tmp_path).entries == ENTRIES


@pytest.mark.parametrize("layout", ["{word}/{voice}.wav", "{word}/{word} by {voice}/1.wav"])
def test_entry_folders_with_no_speaker_in_common_are_refused_too(tmp_path, layout):
    with pytest.raises(CorpusError, match=r"not recordings/\*|alone"):
        fewwords.train(list(record(tmp_path, layout).iterdir()))


def test_the_parent_of_a_corpus_is_refused_whatever_its_name(tmp_path):
    record(tmp_path / "grabaciones", "{word}/{voice}.wav")
    with pytest.raises(CorpusError, match=r"You probably mean .*grabaciones"):
        fewwords.train(tmp_path)


def test_one_entry_by_several_speakers_trains(tmp_path):
    assert fewwords.train(record(tmp_path, "{word}/{voice}/1.wav", ["four"])).entries == ("four",)


def test_a_folder_of_other_words_can_be_an_entry(tmp_path):
    record(tmp_path, "other/{word}/{voice}.wav")
    write(tmp_path / "two/1.wav", digit(2))
    assert fewwords.train(tmp_path).entries == ("other", "two")
