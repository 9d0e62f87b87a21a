"""Intents and slots, from the grammar to each interface. The speech is synthetic."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from sounds import DIGITS, RATE, pcm, play, say, text, write

from fewwords import Grammar, GrammarError, RecognitionOptions
from fewwords.server.call import Call
from fewwords.server.service import Prompt, Service

HOME = Path(__file__).parents[1] / "examples/home"
DIAL = f"""
public <dial> = {DIGITS[7]} {{slot:line}} ({DIGITS[4]} {{4}} | {DIGITS[0]} {{0}})+ {{slot:number}};
public <stop> = {DIGITS[1]};
"""
SLOTS = {"line": DIGITS[7], "number": "40"}


@pytest.mark.parametrize(
    ("rule", "said", "value", "slots"),
    [
        ("(a | b c) {slot:x} d", "b c d", None, {"x": "b c"}),
        ("a b {slot:x}", "a b", None, {"x": "b"}),
        ("a {0} (b {1} c d {2}) { Slot : x }", "a b c d", "012", {"x": "12"}),
        ("a {A} {slot:x}", "a", "A", {"x": "A"}),
        ("a [b] {slot:x}", "a", None, {}),
        ("a (b | <NULL> {none}) {slot:x}", "a", "none", {"x": "none"}),
        ("((a | b) {slot:x})+", "b a", None, {"x": "b a"}),
        ("(a b {slot:inner}) {slot:outer}", "a b", None, {"inner": "b", "outer": "a b"}),
        ('a {"slot:x"}', "a", "slot:x", {}),
        ("a {slot:x} b | a {slot:y} c", "a c", None, {"y": "a"}),
    ],
)
def test_a_slot_holds_the_tags_inside_it_or_else_its_words(rule, said, value, slots):
    assert Grammar(f"public <s> = {rule};").meaning(said) == (value, "s", slots)


def test_the_intent_is_the_first_outermost_public_rule_that_matches():
    grammar = Grammar("public <one> = a; public <two> = <one> b; public <late> = a | c;")
    assert [grammar.meaning(said).intent for said in ("a", "a b", "c")] == ["one", "two", "late"]
    assert grammar.meaning("b") is None


def test_a_slot_needs_a_name():
    with pytest.raises(GrammarError, match="line 1, column 16 has a slot with no name"):
        Grammar("public <s> = a {slot: };")


@pytest.mark.parametrize(
    ("rules", "differs"),
    [
        ("public <s> = (a | b) c;", True),
        ("public <s> = (a | b) c {slot:x};", False),
        ("public <s> = (a | b) {slot:x} c {1};", True),
        ("public <s> = a c {1}; public <t> = b c {1};", True),
        ("public <s> = (a {1} | b {2}) c {slot:x};", True),
    ],
)
def test_sentences_are_one_result_if_value_intent_and_slots_agree(rules, differs):
    assert Grammar(rules).network(("a", "b", "c")).differs([0, 2], [1, 2]) == differs


def test_files_streams_and_calls_give_the_intent_and_slots(demo_model):
    grammar, samples = Grammar(DIAL), say(0.3, 7, 4, 0, 0.3)
    ((live, _),) = play(demo_model.stream(RATE, grammar=grammar), samples)
    for result in (demo_model.recognize(samples, RATE, grammar=grammar), live):
        assert (result.intent, result.slots) == ("dial", SLOTS)
    prompt = Prompt(options=RecognitionOptions(grammar=grammar))
    call = Call(Service(demo_model, prompt, {}, max_calls=1), prompt, RATE)
    call.receive(pcm(samples))
    while call.has_block:
        call.feed_block()
    reply = call.finish()
    assert (reply["text"], reply["intent"], reply["slots"]) == (text(7, 4, 0), "dial", SLOTS)


def test_the_command_prints_the_intent_and_slots(cli, demo_model_path, tmp_path):
    (tmp_path / "dial.jsgf").write_text(DIAL, "utf-8")
    said = {"dial": (7, 4, 0), "stop": (1,), "other": (2, 9)}
    paths = [write(tmp_path / f"{name}.wav", say(0.3, *said[name], 0.3)) for name in said]
    command = "recognize", demo_model_path, *paths, "--grammar", tmp_path / "dial.jsgf"
    rows = csv.DictReader(cli(*command, "--format", "csv").stdout.splitlines())
    slots = json.dumps(SLOTS, ensure_ascii=False)
    expected = [("dial", slots), ("stop", "{}"), ("", "")]
    assert [(row["intent"], row["slots"]) for row in rows] == expected
    assert f"\t{text(7, 4, 0)}\tdial {slots}\n" in cli(*command).stdout


def test_the_home_example_does_what_its_page_says():
    grammar, lines = Grammar.load(HOME / "home.jsgf"), ['{"reason": "no-match"}']
    table = re.findall(r"^\| ([a-z ]+) \| `(.*)` \| `(.*)`", (HOME / "README.md").read_text(), re.M)
    for said, intent, slots in table:
        assert grammar.meaning(said)[1:] == (intent, json.loads(slots))
        lines.append(json.dumps(grammar.meaning(said)._asdict()))
    command = [sys.executable, HOME / "home.py"]
    assert subprocess.check_output(command, input="\n".join(lines), text=True).splitlines() == [
        "Lights on in the kitchen.",
        "Lights off in the living room.",
        "Lights at 40% in the bedroom.",
        "Timer set for 5100 seconds.",
        "Timer cancelled.",
    ]
