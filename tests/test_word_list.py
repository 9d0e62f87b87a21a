"""Word lists as people save them: the same entries, or a message that names the line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewwords
from fewwords import CorpusError
from fewwords.corpus import word_list
from fewwords.data import read_data
from fewwords.progress import quiet

LINES = ["yes", "lights on", "0 = zero", "0 = oh", "seven = /ˈsɛvən/", "ačiū", "ഒൻപത്"]
PAIRS = [(line.split(" = ")[0], line.split(" = ")[-1]) for line in LINES]
TEXT = "\n".join(LINES)


def read(path, data):
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_data(path, pattern=None, channel=None, fold_phones=False, progress=quiet)


def pairs(typed):
    return [(each.entry, each.spelling) for each in typed]


def each_line(form):
    return "\n".join(form.format(line, n=n) for n, line in enumerate(LINES, start=1))


SAME = {
    "plain": TEXT,
    "BOM": TEXT.encode("utf-8-sig"),
    "joined files, each with a BOM": each_line("\ufeff{}"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16, big-endian": f"\ufeff{TEXT}".encode("utf-16-be"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "blank lines and rules": f"\n \n-----\n{TEXT}\n\n,,\n•\n=====\n",
    "spaces": each_line("  {}  "),
    "no-break spaces": TEXT.replace(" ", "\u00a0"),
    "no spaces at the sign": TEXT.replace(" = ", "="),
    "tabs at the sign": TEXT.replace(" = ", "\t=\t"),
    "decomposed": TEXT.replace("č", "c\u030c").replace("ൻ", "ന്\u200d"),
    "comments": f'# entry = spelling, "or" IPA\n// yes, no\n#\n# =====\n{TEXT}\n#end',
    "a quoted comment": f'"# Yes, a comment",,\n{TEXT}',
    "comments after entries": each_line("{}  # number {n}, = so"),
    **{form: each_line(form) for form in ("- {}", "* {}", "•\t{}", "•{}", "– {}", "\uf0b7\t{}")},
    **{form: each_line(form) for form in ("{n}. {}", "{n})\t{}", "({n}) {}")},
    **{form: each_line(form) for form in ('"{}"', "“{}”", "{},", "{};;", "{}\t\t", ',"{}",,')},
    "quoted empty cells": each_line('"{}","",""'),
    "quoted sides": "\n".join(f'"{entry}" = "{spelling}"' for entry, spelling in PAIRS),
}


@pytest.mark.parametrize("form", SAME)
def test_every_way_to_save_a_list_gives_the_same_entries(form, tmp_path):
    assert pairs(read(tmp_path / "WORDS.TXT", SAME[form]).typed) == PAIRS


@pytest.mark.parametrize(
    ("line", "entry", "spelling"),
    [
        *((same, same, same) for same in ("007", "null", "3.5", "10:30", "don't", "7 up", "C#")),
        *((same, same, same) for same in ("press #", "check-in", "-5", "/ˌæ,b/", "*", "1.")),
        ('"yes, please"', "yes, please", "yes, please"),
        ('"say ""no"""', 'say "no"', 'say "no"'),
        ('"press # now"', "press # now", "press # now"),
        ("# = hash", "#", "hash"),
        ("* = star", "*", "star"),
        ("1. = first", "1.", "first"),
        ("1.yes", "yes", "yes"),
        ("=1+1 = two", "=1+1", "two"),
        ("on/off = toggle", "on/off", "toggle"),
        ("a = /a b/  # IPA", "a", "/a b/"),
    ],
)
def test_marks_that_belong_to_an_entry_stay(line, entry, spelling):
    assert pairs(fewwords.make_word_list([line])) == [(entry, spelling)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("yes, no, stop", 'it has ","'),
        ('"yes","no"', 'it has ","'),
        ("yes;haan", 'it has ";"'),
        ("是，不", 'it has "，"'),
        ("7\tseven", "it has a tab"),
        ("0 = zero, oh", 'it has ","'),
        ("yes, no = haan", 'it has ","'),
        ("yes | no", r'it has "\|"'),
        ("on/off", 'it has "/"'),
        ("Digits:", 'it has ":"'),
        ("yes - haan", 'it has "-"'),
        ("yes -> haan", 'it has "->"'),
        ("yes => haan", 'it has ">"'),
        ("0 = zero = oh", "several equals signs"),
        ("yes =", "lacks its entry or its spelling"),
        ("= yes", "lacks its entry or its spelling"),
        ('"yes', "quote mark"),
        ("seven /ˈsɛvən/", "between two slashes"),
        ("seven = /ˈsɛvən", "between two slashes"),
        ("seven = [ˈsɛvən]", "between two slashes"),
        ("[unk]", "refused speech"),
        ("takes/1.wav yes", "manifest needs the header"),
        ("yes " * 300, "over 1,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_an_ambiguous_line_is_named_with_its_cause(line, cause, tmp_path):
    with pytest.raises(CorpusError, match=rf"words\.txt, line 3: .*{cause}"):
        read(tmp_path / "words.txt", f"go\r\n\r\n{line}\r\nback\r\n")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "has no entries"),
        ("# nothing\n\n", "has no entries"),
        ("go\n1 yes\n2 no\n3 stop", "line 2: it starts with a number"),
        ("café".encode("cp1252"), "not UTF-8"),
        ("yes".encode("utf-16-le"), "not UTF-8"),
        ("{\\rtf1\\ansi yes}", "rich text"),
        ("\x1b[32myes\x1b[0m", "colour codes"),
        ("public <a> = yes | no;", r"ends in \.jsgf"),
        ("yes\n" * (word_list.MAX_LINES + 1), "more than 50,000 lines"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_no_word_list_is_named_with_its_cause(data, cause, tmp_path):
    with pytest.raises(CorpusError, match=rf"words\.txt.*{cause}"):
        read(tmp_path / "words.txt", data)


def test_faults_come_together_but_do_not_fill_the_screen():
    with pytest.raises(CorpusError) as caught:
        fewwords.make_word_list(["a, b"] * 500)
    *shown, last = str(caught.value).splitlines()
    assert (len(shown), last) == (word_list.MAX_FAULTS_SHOWN, "500 lines have faults in all.")


def test_numbers_and_whole_text_make_a_list_too():
    assert pairs(fewwords.make_word_list(range(2))) == [("0", "0"), ("1", "1")]
    assert pairs(fewwords.make_word_list(TEXT)) == PAIRS


@given(st.text('ab1 .=/"#,\t-•\n\u00a0'))
def test_any_text_gives_tidy_entries_or_a_clear_error(text):
    try:
        typed = fewwords.make_word_list(text)
    except CorpusError as error:
        assert str(error).startswith("The word list")  # noqa: PT017
    else:
        assert all(each.entry == " ".join(each.entry.split()) != "" for each in typed)


def test_a_heading_is_not_learnt():
    with pytest.raises(CorpusError, match="line 2: it looks like a heading"):
        word_list.make_word_list("\nWords,,\nyes\n")
    assert [each.entry for each in word_list.make_word_list('"word"\nlabel')] == ["word", "label"]
