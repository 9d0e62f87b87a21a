"""Requests that bring their own grammar or list, on the demo's synthetic speech."""

import asyncio
import json
import multiprocessing
import weakref
from urllib.parse import urlencode

import openai
import pytest
from sounds import DIGITS, encode, pcm, say, text
from test_server import AT_RATE, SPEECH, TRANSCRIPTIONS, exchange, finals, serving, transcribe
from test_web import connect

import fewwords
from fewwords.server.compiler import Compiler
from fewwords.server.own_grammars import Brought
from fewwords.web.errors import RequestError

PAIR = f"public <pair> = ({DIGITS[4]} | {DIGITS[9]}) {{slot:first}} {DIGITS[0]} {{slot:second}};"
ACCOUNTS = [f"4071 = {text(4, 0, 7, 1)}", f"4771 = {text(4, 7, 7, 1)}", text(9, 9)]


@pytest.fixture(scope="module")
def typed_model():
    """It has a language, and lacks the digits 0, 1, 4 and 7."""
    return fewwords.train(fewwords.make_word_list(text(2, 3, 5, 6, 8, 9).split()), language="ml")


@pytest.fixture(scope="module")
def server(demo_model):
    with serving(demo_model) as http:
        yield http


@pytest.fixture(scope="module")
def typed_server(typed_model):
    with serving(typed_model, grammars={}) as http:
        yield http


def by_config(http, samples, **config):
    """The first reply's warnings, and the final result."""
    with connect(http, AT_RATE) as websocket:
        websocket.send(json.dumps({"config": config}))
        warnings = exchange(websocket, b"").get("warnings")
        exchange(websocket, pcm(samples))
        return warnings, exchange(websocket, {"eof": 1})


@pytest.mark.parametrize("model", ["demo_model", "typed_model"])
def test_a_grammar_gives_what_it_gives_offline_however_it_comes(request, model):
    http = request.getfixturevalue("server" if model == "demo_model" else "typed_server")
    samples = say(0.3, 4, 0, 0.3)
    offline = request.getfixturevalue(model).recognize(
        encode(samples), grammar=fewwords.Grammar(PAIR)
    )
    assert offline.slots == {"first": DIGITS[4], "second": DIGITS[0]}
    files = {"file": encode(samples), "grammar": ("pair.jsgf", PAIR.encode("utf-16"))}
    assert http.post(TRANSCRIPTIONS, files=files).json() == offline.to_dict()
    assert transcribe(http, encode(samples), grammar=PAIR).to_dict() == offline.to_dict()
    with connect(http, f"{AT_RATE}&{urlencode({'grammar': PAIR})}") as websocket:
        (by_url,) = finals(websocket, say(0.3, 4, 0, 1.5))
    for reply in (by_url, by_config(http, samples, grammar=PAIR)[1]):
        assert (reply["intent"], reply["slots"]) == ("pair", offline.slots)


def test_a_list_allows_one_of_its_lines(server):
    lines = "\r\n".join(ACCOUNTS)
    assert transcribe(server, encode(SPEECH), list=ACCOUNTS).text == "4071"
    assert transcribe(server, encode(say(9, 9)), list=lines).text == text(9, 9)
    assert transcribe(server, encode(say(1, 2, 3, 4)), list=lines).text == ""
    assert by_config(server, SPEECH, list=ACCOUNTS)[1]["text"] == "4071"


@pytest.mark.parametrize("entry", ['"<b> {x} ""y"" \\"', "slot:x", "007"])
def test_a_lists_entry_stays_text(server, entry):
    (typed,) = fewwords.make_word_list(line := f"{entry} = {text(4)}")
    assert transcribe(server, encode(say(4)), list=line).text == typed.entry


def test_a_phrase_list_has_new_words_if_they_can_be_read(typed_server):
    warnings, reply = by_config(typed_server, say(4, 9), phrase_list=[text(4, 9)])
    assert (warnings, reply["text"]) == (None, text(4, 9))
    warnings, reply = by_config(typed_server, say(9), phrase_list=[text(9), "七"])
    assert (warnings[0].split('"')[1], reply["text"]) == ("七", text(9))


@pytest.mark.parametrize("phrase", ["[unk]", 'a" | <b'])
def test_a_phrase_list_with_no_usable_word_refuses_all_speech(server, phrase):
    _, reply = by_config(server, say(4), phrase_list=[phrase])
    assert (reply["text"], reply["reason"]) == ("", "no-match")


def test_a_long_chain_of_rules_is_not_too_deep(server):
    rules = [f"<r{n}> = {DIGITS[4]} [<r{n + 1}>];" for n in range(100)]
    grammar = "public " + "\n".join(rules) + "<r100> = <NULL>;"
    assert transcribe(server, encode(say(4, 4)), grammar=grammar).text == text(4, 4)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"grammar": "public <a> = nine;"}, 'no entry "nine"'),
        ({"grammar": "public <a> = <b>;"}, "<b> is not defined"),
        ({"list": ""}, "has no entries"),
        ({"list": "9 = /nain/"}, "line 1: a request cannot bring IPA"),
        ({"list": text(4), "grammar": "pin"}, "not both"),
    ],
)
def test_a_bad_grammar_is_explained(server, fields, message):
    reply = server.post(TRANSCRIPTIONS, files={"file": encode(SPEECH)}, data=fields)
    assert reply.status_code == 400
    assert message in reply.json()["error"]["message"]


def test_grammars_past_a_limit_are_refused(typed_server):
    with pytest.raises(openai.BadRequestError, match="1,001 new words, of 12,012 letters"):
        transcribe(typed_server, encode(SPEECH), list=[f"w{n:011}" for n in range(1_001)])
    multiplying = f"<d> = {' | '.join(DIGITS)}; public <a> = {'<d> ' * 12_000};"
    with pytest.raises(openai.BadRequestError, match="too large for a request"):
        transcribe(typed_server, encode(SPEECH), grammar=multiplying)


def test_many_new_words_shorten_a_calls_longest_utterance(typed_server, monkeypatch):
    monkeypatch.setattr("fewwords.server.own_grammars.MAX_LETTER_SECONDS", 2 * len(DIGITS[4]))
    for digit, reason in ((4, "too-long"), (9, None)):
        query = urlencode({"grammar": f"public <a> = {DIGITS[digit]}+;"})
        with connect(typed_server, f"{AT_RATE}&{query}") as websocket:
            assert finals(websocket, say(*[digit] * 8, 1.5))[0].get("reason") == reason


def only(number):
    return Brought("grammar", f"public <a> = {DIGITS[number]};")


def test_grammars_in_use_are_shared_and_bounded_and_the_rest_make_room(demo_model, monkeypatch):
    async def check(compiler):
        first = await compiler.compile(only(1))
        assert await compiler.compile(only(1)) is first
        monkeypatch.setattr("fewwords.server.compiler.MAX_HELD_BYTES", 2.5 * first.size)
        second = await compiler.compile(only(2))
        with pytest.raises(RequestError, match="MB of requests' grammars"):
            await compiler.compile(only(3))
        del second
        for number in range(3, 10):
            await compiler.compile(only(number))
        kept = weakref.ref((await compiler.compile(only(9))).grammar)
        assert kept()
        monkeypatch.setattr("fewwords.server.compiler.RECENT_BYTES", 0)
        await compiler.compile(only(0))
        assert not kept()

    # The server's own process compiles nothing, so its calls never wait for that.
    monkeypatch.setattr("fewwords.grammar.parse", None)
    # A second thread could still hold its last result, for a moment, after it had been let go.
    monkeypatch.setattr("fewwords.server.capacity.THREADS", 1)
    asyncio.run(check(Compiler(demo_model, 10)))


def test_a_worker_that_takes_too_long_is_replaced(demo_model, monkeypatch):
    compiler, others = Compiler(demo_model, 10), set(multiprocessing.active_children())
    with monkeypatch.context() as patch:
        patch.setattr("fewwords.server.worker.MAX_SECONDS", 0)
        with pytest.raises(RequestError, match="could not be compiled"):
            asyncio.run(compiler.compile(Brought("list", f"{text(4, 0, 7, 1)}\n" * 9_000)))
    assert set(multiprocessing.active_children()) <= others
    assert asyncio.run(compiler.compile(only(4))).grammar.meaning(DIGITS[4]).intent == "a"
