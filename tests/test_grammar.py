import itertools
import math
import pickle
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewwords import Grammar, GrammarError

EXAMPLES = Path(__file__).parent.parent / "examples"
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def sentences(jsgf, entries, longest=4):
    network = Grammar(jsgf).network(tuple(entries))
    found, frontier = set(), {(0, ())}
    for _ in range(longest + 1):
        found |= {" ".join(said) for node, said in frontier if node in network.finals}
        frontier = {
            (arc.target, (*said, entries[arc.entry]))
            for node, said in frontier
            for arc in network.arcs
            if arc.source == node
        }
    return found


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("public <s> = a b | c;", {"a b", "c"}),
        ("public <s> = a [b] (a | c);", {"a a", "a c", "a b a", "a b c"}),
        ("public <s> = (a b)+;", {"a b", "a b a b"}),
        ("public <s> = a b* c;", {"a c", "a b c", "a b b c"}),
        ("public <s> = <t> <t>; <t> = a | b;", {"a a", "a b", "b a", "b b"}),
        ("public <s> = a; public <t> = b; <u> = c;", {"a", "b"}),
        ("public <s> = c | a b <s>;", {"c", "a b c"}),
        ("public <s> = a <NULL> | b <VOID>;", {"a"}),
        ("public <s> = /5/ a | /0/ b | /.5/ c;", {"a", "c"}),
        ("public <s> = /3.14e3/ a | /0E0/ b | / 8f / c;", {"a", "c"}),
        ("grammar x.g; public <s> = <g.t> | <x.g.t> b; <t> = a;", {"a", "a b"}),
        ("public <s> = a; // b\rpublic <t> = c;", {"a", "c"}),
        ("public <s> = a | b <t>; <t> = c <t>;", {"a"}),
        ("public /* c */ <s> = a\n  b+ | public <VOID>;", {"a b", "a b b", "a b b b"}),
        ('public <s> = "a b" | “c”;', {"a b", "c"}),
        ("\ufeff#JSGF V1.0 UTF-8 en;\r\ngrammar x.y;\r\n/* c */ public <s> = a; // b", {"a"}),
    ],
)
def test_rules_allow_exactly_their_sentences(rules, expected):
    assert sentences(rules, "abc") == expected


def _combine(parts):
    pairs = st.tuples(parts, parts)
    return st.one_of(
        pairs.map(lambda p: (f"({p[0][0]} {p[1][0]})", f"({p[0][1]}{p[1][1]})")),
        pairs.map(lambda p: (f"({p[0][0]} | {p[1][0]})", f"({p[0][1]}|{p[1][1]})")),
        parts.map(lambda p: (f"[{p[0]}]", f"({p[1]}?)")),
        parts.map(lambda p: (f"({p[0]}*)", f"({p[1]}*)")),
        parts.map(lambda p: (f"({p[0]}+ {{x}})", f"({p[1]}+)")),
    )


@given(st.recursive(st.sampled_from([("a", "a"), ("b", "b")]), _combine, max_leaves=6))
def test_any_rule_agrees_with_its_regular_expression(pair):
    rule, regex = pair
    candidates = (said for n in range(5) for said in itertools.product("ab", repeat=n))
    expected = {" ".join(said) for said in candidates if re.fullmatch(regex, "".join(said))}
    assert sentences(f"public <s> = {rule};", "ab") == expected


def test_phrases_are_matched_across_brackets_and_rules():
    rules = "public <s> = turn (on | <o>) [now]; <o> = off;"
    expected = {"turn on", "turn off", "turn on now", "turn off now"}
    assert sentences(rules, ["turn on", "turn off", "turn up", "now"]) == expected


def test_any_spelling_of_an_entry_will_do():
    spelt_out = unicodedata.normalize("NFD", "ഒന്\u200dപത് | പോകൂ | ačiū")
    assert sentences(f"public <അക്കം> = {spelt_out};", ["ഒൻപത്", "പോകൂ", "ačiū"]) == {
        "ഒൻപത്",
        "പോകൂ",
        "ačiū",
    }


def test_tags_make_the_value():
    grammar = Grammar('public <s> = [call {"tel "}] <d>+; <d> = (അഞ്ച് | five) { 5 } | zero {0};')
    assert grammar.value("zero അഞ്ച് five") == "055"
    assert grammar.value("call five") == "tel 5"
    assert grammar.value("call") is None
    assert Grammar("public <s> = a;").value("a") is None


def test_an_ambiguous_sentence_gets_the_tags_of_its_first_alternative():
    assert Grammar("public <s> = a b {first} | a {second} b;").value("a b") == "first"
    assert Grammar("public <s> = <x> | <y>; <y> = a {y}; <x> = a {x};").value("a") == "x"


@pytest.mark.parametrize(
    ("tag", "value"),
    [(r"\{", "{"), ('"a{b"', "a{b"), (r"{nasty \\looking\\ tag\}", r"{nasty \looking\ tag}")],
)
def test_a_tag_may_hold_braces(tag, value):
    assert Grammar(f"public <s> = a {{ {tag} }};").value("a") == value


@pytest.mark.parametrize(
    ("rule", "said", "odds"),
    [
        ("/10/ a | /1/ b", "a", 1),
        ("/10/ a | /1/ b", "b", 0.1),
        ("/3e2/ a b | /3/ a c", "a c", 0.01),
        ("/1/ a | /4/ a b", "a", 0.25),
        ("/1/ a | /2/ a | /4/ b", "a", 0.5),
        ("(/1/ a | /2/ b)+ c", "a b a c", 0.25),
        ("(/1/ a | /99/ b)* a | (/99/ a | /1/ b)* c", "b a a c", 1 / 99),
        ("c (/5/ a | /1/ <NULL>)", "c", 0.2),
    ],
)
def test_weights_give_a_sentence_its_odds_against_the_likeliest(rule, said, odds):
    network, node, total = Grammar(f"public <s> = {rule};").network(tuple("abc")), 0, 0
    for entry in map("abc".index, said.split()):
        ((node, cost),) = (
            (arc.target, arc.cost)
            for arc in network.arcs
            if (arc.source, arc.entry) == (node, entry)
        )
        total += cost
    total += network.final_costs[network.finals.index(node)]
    assert math.exp(-total) == pytest.approx(odds, rel=0.1)


def test_rules_that_end_in_one_another_are_not_copied():
    """Sixteen digits whose sum ends in zero, by 161 rules."""
    rules = ["public <s> = <16 0>; <0 0> = <NULL>;", *(f"<0 {n}> = <VOID>;" for n in range(1, 10))]
    for left, total in itertools.product(range(1, 17), range(10)):
        options = (f"{w} {{{d}}} <{left - 1} {(total + d) % 10}>" for d, w in enumerate(DIGITS))
        rules.append(f"<{left} {total}> = {' | '.join(options)};")
    grammar = pickle.loads(pickle.dumps(Grammar("\n".join(rules))))
    assert grammar.network(DIGITS).nodes == 152
    assert grammar.value("one " * 15 + "five") == "1" * 15 + "5"
    assert grammar.value("one " * 16) is None


def test_a_sentence_with_countless_readings_is_matched_at_once():
    rules = "".join(f"<{n}> = <{n + 1}> {{x}} | <{n + 1}> {{y}};" for n in range(50))
    assert Grammar(f"public <s> = <0> b | <0> c; {rules} <50> = a;").value("a c") == "x" * 50


def test_the_phone_number_example_takes_exactly_ten_digits():
    grammar = Grammar.load(EXAMPLES / "phone-number.jsgf")
    network = grammar.network((*DIGITS, "double"))
    assert not {arc.source for arc in network.arcs} & set(network.finals)
    assert grammar.value("nine eight double five one two double zero double seven") == "9855120077"
    assert grammar.value(" ".join(DIGITS)) == "0123456789"
    assert grammar.value(" ".join(DIGITS[:9])) is None
    assert grammar.value(" ".join(DIGITS[:9]) + " double one") is None


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("public <s> = one | fiev;", 'no entry "fiev". The nearest is "five"'),
        ("public <s> = one | turn;", 'no entry "turn". The nearest is "turn on"'),
        ("public <s> = one\npublic <t> = five;", "line 2"),
        ("public <s> = (one;", "line 1, column 18"),
        ("public <s> = one {1} |\n five {5 | one one {11};", "line 2, column 7 has a tag with no"),
        ("public <s> = one {1;", "line 1, column 18"),
        ("public <s> = one | | five;", "line 1, column 20"),
        ("public <s> = /1e999/ one;", "a weight that is too large"),
        ("grammar g; public <s> = <other.t>; <t> = one;", "<other.t> is not defined"),
        ("public <s> = [one] <s> {x} | five;", "only at its very end"),
        ("<s> = one;", "no rule is public"),
        ("", "no rule is public"),
        ("public <s> = <t>;", "<t> is not defined"),
        ("public <s> = one; <s> = five;", "<s> is defined twice"),
        ("public <s> = <s> one | five;", "only at its very end"),
        ("public <s> = <VOID>;", "allows no words"),
        ("import <a.b>; public <s> = one;", "imports are not supported"),
        ("public <s> = " + "(" * 2000 + "one" + ")" * 2000 + ";", "nested too deeply"),
        (" " * 20_000_001, "longer than 20,000,000 characters"),
        (
            "public <0> = <1> <1>;"
            + "".join(f"<{n}> = <{n + 1}> <{n + 1}>;" for n in range(1, 40))
            + "<40> = one;",
            "expands to more than",
        ),
        ("public <s> = <d>* one" + " <d>" * 30 + "; <d> = one | five;", "overlapping"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named(rules, message):
    with pytest.raises(GrammarError, match=f"^menu: .*{re.escape(message)}"):
        Grammar(rules, name="menu").network(("one", "five", "turn on"))


def test_a_list_of_phrases_costs_no_more_than_its_pattern():
    slots = (["on", "off"], ["hall", "attic", "porch"], ["now", "later"])
    listed = " | ".join(map(" ".join, itertools.product(*slots)))
    network = Grammar(f"public <a> = {listed};").network(tuple(itertools.chain(*slots)))
    assert (network.nodes, len(network.arcs), network.finals) == (4, 7, (3,))
