"""Default settings on real speech in real rooms: the cases of benchmarks/rooms.py.

Each floor is two or three below what was measured.
"""

from functools import partial

import numpy as np
import pytest

import fewwords
from benchmarks.rooms import VOICES, Room
from fewwords import Segment, Take, audio
from fewwords.results import UNKNOWN
from recipes import mixing


@pytest.fixture(scope="module")
def room(corpora):
    return Room(corpora)


def test_clean_words(room):
    assert room.clean().hits >= 57


@pytest.mark.parametrize(("depth_db", "floor"), [(30, 55), (15, 54)])
def test_takes_with_wide_margins_over_talk(room, depth_db, floor):
    assert room.takes_over_talk(depth_db).hits >= floor


def test_takes_with_wide_margins_in_a_cafe(room):
    assert room.takes_in_a_cafe().hits >= 55


def test_takes_that_start_with_other_words(room):
    assert room.takes_beside_other_words().hits >= 55


@pytest.mark.parametrize(
    ("depth_db", "words", "floor"), [(40, 1, 55), (30, 1, 54), (15, 1, 52), (30, None, 53)]
)
def test_words_over_talk(room, depth_db, words, floor):
    assert room.words_over_talk(depth_db, words=words).hits >= floor


def test_words_with_talk_right_against_them(room):
    assert room.words_against_talk(0).hits >= 40


@pytest.mark.parametrize("words", [None, 1])
def test_live_results_come_as_soon_over_talk_as_in_quiet(room, words):
    quiet, over_talk = (room.live_delays(depth_db, words=words) for depth_db in (None, 30))
    assert sum(delay < 1.5 for delay in over_talk) >= 9  # one weak digit may be refused
    assert np.median(over_talk) < np.median(quiet) + 0.1


def test_strings_from_isolated_digits_hardly_ever_lose_one_without_a_sign(room):
    counts = room.strings_from_isolated_digits()
    assert counts["shorter with no sign"].hits <= 3
    assert counts["right"].hits >= 130


def test_a_string_of_weak_digits_keeps_its_length(corpora):
    clips = {
        (digit, voice): audio.read(corpora / f"fsdd/recordings/{digit}_{voice}_0.wav")
        for digit in "0123456789"
        for voice in VOICES[:5]
    }
    model = fewwords.train([Take((d,), Segment(clip), v) for (d, v), clip in clips.items()])
    heard = model.recognize(corpora / "an4-digits/audio/cen6-fclc-b.flac").text.split()
    assert len(heard) == 5
    assert all(word in (said, UNKNOWN) for said, word in zip("15217", heard, strict=True))
    assert heard.count(UNKNOWN) <= 1


def test_account_numbers_on_a_noisy_call(room):
    counts = room.account_numbers()
    assert counts["right"].hits >= 31
    assert counts["one digit away accepted"].hits <= 4
    assert counts["unlisted accepted"].hits == 0


def test_a_long_entry_does_not_hide_a_wrong_word(room):
    counts = room.phrases_with_a_wrong_part()
    assert counts["right"].hits >= 10
    assert counts["wrong last word accepted"].hits <= 5
    assert counts["cut accepted"].hits <= 1


def test_the_first_word_does_not_pass_for_a_phrase(room):
    counts = room.first_word_of_a_phrase()
    assert counts["right"].hits >= 24
    assert counts["first word accepted"].hits <= 2


def test_most_of_a_proverb_does_not_pass_for_the_whole(room):
    counts = room.cut_proverbs()
    assert counts["right"].hits >= 97
    assert counts["cut accepted"].hits <= 3


@pytest.mark.parametrize("seconds", [0.2, 0.4, 0.6])
def test_a_pause_does_not_split_a_phrase(room, seconds):
    assert room.phrases_with_pauses(seconds).hits >= 42


def test_halting_speech(room):
    rng = np.random.default_rng(0)

    halting = partial(mixing.halting, rng=rng)
    assert room._right(room._model, halting, words=1, reject=False).hits >= 53
    assert room._right(room._model, halting).hits >= 15


def test_a_live_count_accepts_the_right_number_of_digits(room):
    assert room.live_counts(4, 0.3).hits >= 27


@pytest.mark.parametrize("gap", [0.3, 0.5])
def test_a_live_count_never_takes_the_first_four_of_five_digits(room, gap):
    assert room.live_counts(5, gap).hits == 0


def test_a_live_count_never_makes_four_of_three_digits(room):
    assert room.live_counts(3, 0.3).hits == 0


@pytest.mark.parametrize(("cafe_db", "floor"), [(None, 197), (10, 173)])
def test_the_model_of_one_speaker_accepts_others(room, cafe_db, floor):
    assert room.new_voices(cafe_db).hits >= floor


def test_many_takes_do_not_lower_the_confidence(corpora):
    takes = fewwords.load_takes(corpora / "fsdd/recordings", pattern="{label}_{speaker}_*")
    odd = [take for take in takes if take.text in "135"]
    many = [take for take in odd if take.speaker in VOICES[1:]][::2]
    tests = [take.segment.audio for take in odd if take.speaker == VOICES[0]][::5]
    with_few, with_many = (
        np.mean([model.recognize(clip).confidence for clip in tests])
        for model in map(fewwords.train, (many[::12], many))
    )
    assert with_many > with_few - 0.03
