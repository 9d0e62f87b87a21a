"""The three protocols, each through its real client, on the demo's synthetic speech."""

import asyncio
import io
import json
import select
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import ANY
from urllib.parse import urlencode

import av
import numpy as np
import openai
import pytest
from inputs import BAD, SAME
from sounds import DEMO, RATE, doubtful, encode, pause, pcm, say, text, write
from test_web import TOKEN, connect, raw_socket, refusal, running
from websockets.exceptions import ConnectionClosedError, ConnectionClosedOK
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.error import Error
from wyoming.info import Describe, Info
from wyoming.wake import Detect, Detection, NotDetected

import fewwords
from fewwords import UNKNOWN, Audio, Grammar
from fewwords.server.app import create_app
from fewwords.server.service import Prompt, Service
from fewwords.server.subtitles import cues_of, to_vtt
from fewwords.web.access import Access
from fewwords.web.running import listen, url_of

SPEECH = say(4, 0, 7, 1)
SAID = text(4, 0, 7, 1)
ROOT = Path(__file__).parents[1]
GRAMMARS = {"pin": Grammar.load(ROOT / "examples/malayalam-pin.jsgf")}
AT_RATE = f"?sample_rate={RATE}"
TRANSCRIPTIONS = "/v1/audio/transcriptions"


@contextmanager
def serving(model, access=None, max_calls=100, idle_seconds=60, grammars=GRAMMARS, **prompt):
    """An HTTP client for a new server, which also knows that server's Wyoming port."""
    options = fewwords.RecognitionOptions.pop_from(prompt)
    service = Service(
        model, Prompt(options=options, **prompt), grammars, max_calls=max_calls, language="ml"
    )
    listener = listen("127.0.0.1", 0)
    with running(create_app(service, listener, idle_seconds), access) as http:
        http.wyoming = url_of(listener, "tcp")
        yield http


@pytest.fixture(scope="module")
def server(demo_model):
    with serving(demo_model) as http:
        yield http


@pytest.fixture(scope="module")
def pin_server(demo_model):
    texts = {"no_match_text": "no-match", "no_input_text": "no-input"}
    with serving(demo_model, grammar=GRAMMARS["pin"], **texts) as http:
        yield http


def openai_client(http, key="unused"):
    url = str(http.base_url.join("/v1"))
    http_client = openai.DefaultHttpxClient(trust_env=False, verify=False)
    return openai.OpenAI(base_url=url, api_key=key, max_retries=0, http_client=http_client)


def transcribe(http, data, name="call.wav", key="unused", response_format="json", **fields):
    with openai_client(http, key) as client:
        return client.audio.transcriptions.create(
            model="whisper-1", file=(name, data), response_format=response_format, extra_body=fields
        )


def exchange(websocket, message):
    websocket.send(json.dumps(message) if isinstance(message, dict) else message)
    return json.loads(websocket.recv(timeout=30))


def replies(websocket, data, size=6_400):
    return [exchange(websocket, data[start : start + size]) for start in range(0, len(data), size)]


def finals(websocket, samples, size=6_400):
    return [reply for reply in replies(websocket, pcm(samples), size) if "text" in reply]


def spans(words):
    """Without confidences, whose last digit can depend on the size of a matrix product."""
    return [(word["word"], word["start"], word["end"]) for word in words]


def ask_wyoming(http, *requests):
    """The reply to each list of events, all on one connection."""

    async def talk():
        answers = []
        async with asyncio.timeout(30), AsyncTcpClient.from_uri(http.wyoming) as client:
            for events in requests:
                for event in events:
                    await client.write_event(event.event())
                answers.append(await client.read_event())
        return answers

    return asyncio.run(talk())


def utterance(data, rate=RATE, width=2, channels=1, size=2_049, **choices):
    """What Home Assistant sends, but in chunks that end mid-sample."""
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    return [
        Transcribe(language="ml", **choices),
        AudioStart(rate, width, channels),
        *(AudioChunk(rate, width, channels, chunk) for chunk in chunks),
        AudioStop(),
    ]


def transcripts(http, *utterances):
    return [Transcript.from_event(event).text for event in ask_wyoming(http, *utterances)]


def wait_for_calls(http, count):
    for _ in range(3_000):
        if http.get("/health").json()["calls"] == count:
            return
        time.sleep(0.01)
    pytest.fail(f"the server never came to have {count} calls")


def test_health(server):
    wait_for_calls(server, 0)
    assert server.get("/health").json() == {
        "status": "ok",
        "engine": "embedding",
        "entries": 10,
        "grammars": ["pin"],
        "calls": 0,
        "max_calls": 100,
    }


# OpenAI's endpoint


def test_each_response_format(server, demo_model):
    data = encode(SPEECH)
    assert transcribe(server, data).text == SAID
    assert transcribe(server, data, response_format="text") == SAID + "\n"
    verbose = transcribe(server, data, response_format="verbose_json")
    assert (verbose.language, verbose.duration) == ("ml", round(len(SPEECH) / RATE, 3))
    assert verbose.to_dict()["words"] == demo_model.recognize(data).to_dict()["words"]


@pytest.mark.parametrize(("kind", "demuxer"), [("srt", "srt"), ("vtt", "webvtt")])
def test_subtitles_have_a_cue_between_pauses_that_a_player_reads(server, kind, demuxer):
    data = encode(say(4, 0, 61.0, 7))
    verbose = transcribe(server, data, response_format="verbose_json")
    four, zero, seven = verbose.words
    expected = [(four.start, zero.end, text(4, 0)), (seven.start, seven.end, text(7))]
    assert [(each.start, each.end, each.text) for each in verbose.segments] == expected
    subtitles = transcribe(server, data, response_format=kind)
    with av.open(io.BytesIO(subtitles.encode()), format=demuxer) as file:
        cues = [(p.pts, p.pts + p.duration, bytes(p)) for p in file.demux() if p.size]
    assert [(start / 1000, end / 1000, said.decode()) for start, end, said in cues] == expected


def test_a_cue_is_one_line_of_plain_text():
    words = [fewwords.Word("<b> --> R&D", 3599 + n, 3600 + n, 1) for n in range(4)]
    shown = "&lt;b&gt; --&gt; R&amp;D"
    assert to_vtt(cues_of(words)) == (
        f"WEBVTT\n\n00:59:59.000 --> 01:00:02.000\n{shown} {shown} {shown}\n\n"
        f"01:00:02.000 --> 01:00:03.000\n{shown}\n\n"
    )


def test_the_models_are_the_default_and_the_named_grammars(server):
    with openai_client(server) as client:
        names = [model.id for model in client.models.list()]
        assert names == ["fewwords", client.models.retrieve("pin").id]
        with pytest.raises(openai.NotFoundError):
            client.models.retrieve("whisper-1")
    assert [transcribe(server, encode(SPEECH), model=name).text for name in names] == [SAID, "4071"]


def test_a_field_that_has_no_effect_is_named(server):
    usual = {"language": "ml-IN", "temperature": 0, "timestamp_granularities": ["word", "segment"]}
    assert "warnings" not in transcribe(server, encode(SPEECH), prompt="", **usual).to_dict()
    reply = transcribe(server, encode(SPEECH), language="fr", prompt="digits", keywords=["a", "b"])
    assert reply.text == SAID
    assert [warning.split('"')[1] for warning in reply.warnings] == [
        "keywords",
        "prompt",
        "language",
    ]
    form = {"prompt": "digits", "response_format": "text"}
    reply = server.post(TRANSCRIPTIONS, files={"file": encode(SPEECH)}, data=form)
    assert json.loads(reply.headers["fewwords-warnings"]) == ['"prompt" has no effect here.']


@pytest.mark.parametrize(
    ("extension", "form", "rate"),
    [
        ("sln", "s16le", 8_000),
        ("sln16", "s16le", 16_000),
        ("ul", "mulaw", 8_000),
        ("ULAW", "mulaw", 8_000),
        ("alaw", "alaw", 8_000),
        ("g722", "g722", 16_000),
    ],
)
def test_the_name_of_a_headerless_upload_gives_its_format(server, extension, form, rate):
    data = encode(SPEECH, form, form if form == "g722" else f"pcm_{form}", rate)
    reply = transcribe(server, data, f"call.{extension}", response_format="verbose_json")
    assert (reply.text, reply.duration) == (SAID, pytest.approx(len(SPEECH) / RATE, abs=0.01))


def test_a_request_chooses_a_grammar_or_a_word_count(server, pin_server):
    assert transcribe(server, encode(SPEECH), grammar="pin").text == "4071"
    assert transcribe(server, encode(SPEECH), words=2).text == ""
    assert transcribe(pin_server, encode(say(4, 0)), words="1-2").text == text(4, 0)
    assert transcribe(pin_server, encode(SPEECH)).text == "4071"
    assert transcribe(pin_server, encode(SPEECH), default_grammar=False).text == SAID


def test_no_match_and_no_input_are_told_apart(pin_server):
    assert transcribe(pin_server, encode(say(4, 0))).text == "no-match"
    assert transcribe(pin_server, encode(pause(1))).text == "no-input"
    short, silent = utterance(pcm(say(4, 0))), utterance(pcm(pause(1)))
    assert transcripts(pin_server, short, silent, utterance(b"")) == ["no-match", *["no-input"] * 2]


@pytest.mark.parametrize("kind", SAME)
def test_every_kind_of_file_gives_the_same_words(server, kind):
    assert transcribe(server, SAME[kind](SPEECH), "misnamed.MP3").text == SAID


def test_a_channel_can_be_picked(server):
    call = encode(np.stack([say(1, 3.0)[: 2 * RATE], say(0.2, 9, 3.0)[: 2 * RATE]]))
    assert [transcribe(server, call, channel=n).text for n in (1, 2)] == [text(1), text(9)]


@pytest.mark.parametrize(
    "samples",
    [pause(2), SPEECH[3000:3080], np.random.default_rng(0).normal(0, 0.1, 3 * RATE)],
    ids=["zeros", "5 ms", "hiss"],
)
def test_no_word_is_invented(server, samples):
    reply = transcribe(server, encode(samples))
    assert (reply.text, reply.reason) == ("", "no-speech")
    with connect(server, AT_RATE) as websocket:
        assert all(reply == {"partial": ""} for reply in replies(websocket, pcm(samples)))
        assert exchange(websocket, {"eof": 1})["reason"] == "no-speech"
    assert transcripts(server, utterance(pcm(samples))) == [""]


@pytest.mark.parametrize(("data", "cause"), BAD.values(), ids=BAD)
def test_errors_name_the_file_and_the_cause(server, data, cause):
    with pytest.raises(openai.BadRequestError, match=f"<b>ഒന്ന്.wav {cause}"):
        transcribe(server, data, "<b>ഒന്ന്.wav")


@pytest.mark.parametrize(
    "playlist",
    [
        b"ffconcat version 1.0\nfile other.wav\n",
        b"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nother.wav\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_nothing_else(server, tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(write(tmp_path / "other.wav", SPEECH).parent)
    with pytest.raises(openai.BadRequestError, match="cannot be decoded"):
        transcribe(server, playlist, "list.m3u8")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"grammar": "examples/malayalam-pin.jsgf"}, "no grammar .* The server has pin"),
        ({"grammar": "pin", "words": "4"}, "not both"),
        ({"words": "101"}, "from 1 to 100"),
        ({"channel": "left"}, "Give a number"),
        ({"treshold": "0.9"}, 'has "treshold". It may have .* threshold'),
        ({"no_input": "5"}, 'has "no_input"'),
        ({"words": [4, 5]}, 'two values of "words"'),
        ({"model": "pin", "grammar": "other"}, 'two values of "grammar"'),
        ({"threshold": "nan"}, "from 0 to 1"),
        ({"threshold": "0.9", "reject": False}, "Give one or the other"),
        ({"alternatives": 21}, "may ask for 20"),
        ({"reject": "perhaps"}, "true or false"),
        ({"channel": "2"}, "has no channel 2"),
        ({"response_format": "diarized_json"}, "Give one of json, text, verbose_json"),
        ({"stream": "true"}, "use the WebSocket"),
    ],
)
def test_a_bad_field_is_explained(server, fields, message):
    with pytest.raises(openai.BadRequestError, match=message):
        transcribe(server, encode(SPEECH), **fields)


def test_a_form_without_a_file_is_explained(server):
    reply = server.post(TRANSCRIPTIONS, files={"audio": encode(SPEECH)})
    assert reply.json()["error"]["message"] == 'The form needs one audio file. Send it as "file".'


def test_uploads_past_a_limit_are_refused(server):
    with pytest.raises(openai.APIStatusError, match=r"413 .* larger than 25 MB"):
        transcribe(server, bytes(25_000_001))
    small_but_long = encode(pause(610), "flac", "flac")
    assert len(small_but_long) < 1_000_000
    with pytest.raises(openai.APIStatusError, match=r"413 .* longer than 600 s"):
        transcribe(server, small_but_long)


def stalled_upload(http, sent):
    """A connection that promises the largest upload, and sends only so many bytes of it."""
    connection = raw_socket(http.base_url)
    connection.sendall(
        f"POST {TRANSCRIPTIONS} HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\nContent-Length: 25000000\r\n\r\n".encode()
    )
    assert b"100 Continue" in connection.recv(1000)
    head = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    connection.sendall(head.ljust(sent)[:sent])
    http.get("/health")  # by its reply, the server has read what was sent
    return connection


def test_stalled_uploads_keep_nobody_out(server):
    with ExitStack() as stack:
        for _ in range(30):
            stack.enter_context(stalled_upload(server, 100))
        assert transcribe(server, encode(SPEECH)).text == SAID


def test_in_a_full_room_the_upload_that_stalled_first_gives_way(demo_model, monkeypatch):
    data = encode(SPEECH)
    monkeypatch.setattr("fewwords.server.service.MAX_HELD_BYTES", len(data) + 15_000)
    with (
        serving(demo_model) as http,
        stalled_upload(http, 0) as empty,
        stalled_upload(http, 10_000) as first,
        stalled_upload(http, 10_000) as second,
    ):
        assert [transcribe(http, data).text for _ in range(2)] == [SAID] * 2
        assert first.recv(1000).split()[1] == b"408"
        assert select.select([empty, second], [], [], 0)[0] == []
        with pytest.raises(openai.InternalServerError, match=r"503 .* MB of uploads"):
            transcribe(http, 2 * data)
        assert transcribe(http, data).text == SAID


def test_the_api_key_is_the_token(demo_model):
    with serving(demo_model, Access(token=TOKEN)) as http:
        assert transcribe(http, encode(SPEECH), key=TOKEN).text == SAID
        with pytest.raises(openai.AuthenticationError):
            transcribe(http, encode(SPEECH))
        with connect(http, f"?token={TOKEN}") as websocket:
            assert exchange(websocket, b"") == {"partial": ""}


# Vosk's WebSocket


@pytest.mark.parametrize("size", [333, 3_200, 10**6])
def test_any_chunking_gives_the_offline_words_and_times(server, demo_model, size):
    samples = Audio(say(4, 0, 1.5, 7, 1), RATE).at_rate(8_000).samples
    with connect(server) as websocket:
        heard = [*finals(websocket, samples, size), exchange(websocket, '{"eof" : 1}')]
        with pytest.raises(ConnectionClosedOK):
            websocket.recv(timeout=30)
    assert [reply["text"] for reply in heard] == [text(4, 0), text(7, 1)]
    offline = demo_model.recognize(np.frombuffer(pcm(samples), "<i2"), 8_000)
    assert spans(w for reply in heard for w in reply["result"]) == spans(offline.to_dict()["words"])


def test_utterances_that_end_in_one_frame_share_its_reply(pin_server):
    with connect(pin_server, AT_RATE) as websocket:
        reply = exchange(websocket, pcm(say(4, 0, 7, 1, 1.0, 1, 2, 3, 4, 1.0)))
        assert reply["text"] == "4071 1234"
        parts = [(each["text"], each["intent"]) for each in reply["utterances"]]
        assert parts == [("4071", "pin"), ("1234", "pin")]
        assert exchange(websocket, pcm(pause(0.2))) == {"partial": ""}


def test_a_refused_utterance_keeps_its_place_in_a_shared_reply(pin_server):
    samples, query = say(4, 0, 7, 1, 1.5, 4, 0, 1.5, 1, 2, 3, 4, 1.5), AT_RATE + "&incomplete=0.5"
    with connect(pin_server, query) as in_frames, connect(pin_server, query) as at_once:
        first, refused, last = finals(in_frames, samples)
        reply = exchange(at_once, pcm(samples))
    assert reply["text"] == f"4071 {UNKNOWN} 1234"
    assert [word["word"] for word in reply["result"]].index(UNKNOWN) == 4
    whole = first["confidence"] * (1 - refused["confidence"]) * last["confidence"]
    assert reply["confidence"] == pytest.approx(whole, abs=0.01)


def test_partials_show_words_only_where_they_cannot_be_rejected_as_a_whole(server, pin_server):
    three_digits = pcm(say(4, 0, 7, 4.0))
    with connect(server, AT_RATE) as websocket:
        shown = {r.get("partial") for r in replies(websocket, pcm(say(4, 0, 7, 1, 2, 3, 1.0)))}
        assert text(4, 0) in shown
        assert text(4, 0, 7, 1, 2, 3) not in shown  # what follows a word can still reject it
    with connect(pin_server, AT_RATE) as websocket:
        shown = [r.get("partial", r.get("text")) for r in replies(websocket, three_digits)]
        assert [each for each in shown if each] == ["no-match"]


def test_the_url_sets_the_timers(pin_server):
    with connect(pin_server, AT_RATE + "&no_input=1&incomplete=0.3") as websocket:
        heard = finals(websocket, say(1.5, 4, 0, 0.8))
        assert [reply["text"] for reply in heard] == ["no-input", "no-match"]
        assert exchange(websocket, {"eof": 1})["text"] == ""


def test_reset_leaves_no_stale_digits_and_times_go_on(pin_server):
    with connect(pin_server, AT_RATE) as websocket:
        replies(websocket, pcm(stale := say(9, 9)))
        assert exchange(websocket, '{"reset" : 1}')["text"] == "no-match"
        (reply,) = finals(websocket, say(4, 0, 7, 1, 1.0))
    assert reply["text"] == "4071"
    assert reply["result"][0]["start"] == pytest.approx(len(stale) / RATE, abs=0.15)


def test_a_config_gets_no_reply_and_changes_what_follows(server):
    def heard(samples, **config):
        websocket.send(json.dumps({"config": config}))
        replies(websocket, pcm(samples))
        return exchange(websocket, {"reset": 1})

    with connect(server) as websocket:
        replies(websocket, pcm(say(9)))
        reply = heard(SPEECH, sample_rate=16000.0, grammar="pin", words=False)
        assert reply == {
            "text": "4071",
            "confidence": ANY,
            "value": "4071",
            "intent": "pin",
            "slots": {},
        }
        assert heard(say(4, 0), word_count=2) == {"text": text(4, 0), "confidence": ANY}
        assert heard(say(7, 4, 7), phrase_list=[text(4, 7), UNKNOWN])["text"] == text(7, 4, 7)
        assert heard(say(7, 9, 4))["text"] == ""  # refused whole, and not cut to the listed words
        assert heard(say(9))["text"] == ""
        reply = heard(say(4), words=True)
        assert reply["text"] == reply["result"][0]["word"] == text(4)


def test_alternatives_are_the_offline_ones_and_vosks_first_is_the_answer(pin_server, demo_model):
    def ranked(alternatives):
        return [(each["text"], each["intent"], each["confidence"]) for each in alternatives]

    samples = np.frombuffer(pcm(SPEECH), "<i2")
    offline = demo_model.recognize(samples, RATE, grammar=GRAMMARS["pin"], alternatives=3)
    expected = [
        (r.value, "pin", pytest.approx(r.confidence, abs=0.01)) for r in offline.alternatives
    ]
    assert len({value for value, *_ in expected}) == 3
    assert ranked(transcribe(pin_server, encode(SPEECH), alternatives=3).alternatives) == expected
    with connect(pin_server, AT_RATE) as websocket:

        def heard(samples, **config):
            websocket.send(json.dumps({"config": config}))
            exchange(websocket, pcm(samples))
            return exchange(websocket, {"reset": 1})

        assert ranked(heard(SPEECH, max_alternatives=3)["alternatives"]) == expected
        reply = heard(doubtful(), word_count=1, threshold=1)
        refusal, nearest, _ = reply.pop("alternatives")
        assert (refusal, refusal["text"], nearest["text"]) == (reply, "no-match", text(4))
        assert len(heard(SPEECH, word_count=4, max_alternatives=500)["alternatives"]) == 20
        assert "alternatives" not in heard(say(4), max_alternatives=0)


def test_what_a_config_cannot_use_is_named_once_and_the_call_goes_on(server):
    with connect(server, AT_RATE) as websocket:
        config = {"phrase_list": [f"{text(4)} oh", text(7)], "nlsml": False}
        websocket.send(json.dumps({"config": config}))
        first, *later = replies(websocket, pcm(say(7, 4, 1.5, 9, 3.5)))
    assert [warning.split('"')[1] for warning in first["warnings"]] == ["nlsml", "oh"]
    assert [reply["text"] for reply in later if "text" in reply] == [text(7, 4), ""]
    assert not any("warnings" in reply for reply in later)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"config": {"model": "other.fw"}}, "cannot choose a model"),
        ({"config": {"sample_rate": 16}}, "rate of 16 Hz"),
        ({"config": {"sample_rate": float("nan")}}, "whole number"),
        ({"config": {"sample_rate": [8000]}}, "Give a number"),
        ({"config": {"words": 4}}, "word_count"),
        ({"config": {"grammar": "\ud800"}}, "not JSON"),
        ({"config": {"phrase_list": "one"}}, "not a list"),
        ({"config": {"phrase_list": ["one"], "word_count": 2}}, "not both"),
        ({"config": {"list": ["x" * 1_000_001]}}, "may have 1,000,000 characters"),
        ({"config": {"grammar": "public <a> = (;"}}, "line 1"),
        ({"config": 1}, "A text frame is"),
        ("hello", "not JSON"),
        ("[" * 19_000, "not JSON"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_bad_frame_ends_only_its_own_call(server, frame, message):
    with connect(server, AT_RATE) as good, connect(server) as bad:
        replies(good, pcm(say(4)))
        assert message in exchange(bad, frame)["error"]
        with pytest.raises(ConnectionClosedError, match="1008"):
            bad.recv(timeout=30)
        assert exchange(good, {"eof": 1})["text"] == text(4)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("?grammar=nope", "The server has pin"),
        ("?word=4", "It may have grammar, list, words"),
        ("?max_length=600", "It may have"),
        ("?no_input=0", "from 0.05 to 600"),
        ("?sample_rate=0", "rate of 0 Hz"),
    ],
)
def test_a_bad_url_is_refused(server, query, message):
    status, body = refusal(server, query)
    assert status == 400
    assert message in body


def test_past_the_limit_new_calls_are_refused_and_dropped_calls_make_room(demo_model):
    with serving(demo_model, max_calls=2) as http, connect(http, AT_RATE) as kept:
        with connect(http, AT_RATE) as dropped:
            replies(dropped, pcm(say(9)))
            status, body = refusal(http)
            assert (status, "limit of 2 calls" in body) == (503, True)
            assert Error.is_type(ask_wyoming(http, [Describe()])[0].type)
            assert transcribe(http, encode(SPEECH)).text == SAID
            dropped.close_socket()
        wait_for_calls(http, 1)
        with connect(http, AT_RATE) as new:
            for websocket in (kept, new):
                assert [reply["text"] for reply in finals(websocket, say(4, 1.5))] == [text(4)]


# Wyoming


def test_info_gives_the_language_and_the_grammars(server):
    (program,) = Info.from_event(*ask_wyoming(server, [Describe()])).asr
    assert program.installed
    models = [(model.name, model.languages, model.installed) for model in program.models]
    assert models == [("fewwords", ["ml"], True), ("pin", ["ml"], True)]


def test_a_grammar_is_chosen_for_one_utterance(server):
    data = pcm(SPEECH)
    assert transcripts(server, utterance(data, name="pin"), utterance(data)) == ["4071", SAID]


def test_a_command_is_answered_once_and_without_waiting_for_audio_stop(pin_server):
    (program,) = Info.from_event(*ask_wyoming(pin_server, [Describe()])).asr
    assert not program.requires_external_vad
    *first, stop = utterance(pcm(np.concatenate([SPEECH, say(1.2, 1, 1, 1, 1, 1.2)])))
    silence = utterance(pcm(say(10.5)))[:-1]
    assert transcripts(pin_server, first, [stop, *silence], [stop, stop]) == [
        "4071",
        "no-input",
        "no-input",
    ]


def test_vosk_is_told_of_the_wake_word_before_the_command_ends(demo_model):
    with (
        serving(demo_model, grammar=GRAMMARS["pin"], wake=text(9)) as http,
        connect(http, AT_RATE) as websocket,
    ):
        heard = replies(websocket, pcm(say(1.0, 9, 1.5, 4, 0, 7, 1, 2.0)))
    *partials, final = [reply for reply in heard if "wake" in reply]
    assert (partials[0]["partial"], final["text"]) == ("", "4071")
    assert partials[0]["wake"]["word"] == final["wake"]["word"] == text(9)
    assert final["wake"]["start"] == pytest.approx(1.0, abs=0.2)


def test_a_wake_word_is_served_to_vosk_and_as_a_service_of_its_own(demo_model):
    wake, pin = text(9), pcm(np.concatenate([say(1, 1, 1, 1, 1.2, 9, 0.3), SPEECH, say(1.5)]))
    with serving(demo_model, grammar=GRAMMARS["pin"], wake=wake) as http:
        with connect(http, AT_RATE) as websocket:
            assert [r["text"] for r in replies(websocket, pin) if "text" in r] == ["4071"]

        (program,) = Info.from_event(*ask_wyoming(http, [Describe()])).wake
        assert [(model.name, model.phrase) for model in program.models] == [(wake, wake)]
        chunks = [
            AudioChunk(RATE, 2, 1, pin[n : n + 320], n // 32) for n in range(0, len(pin), 320)
        ]
        found, nothing, command = ask_wyoming(
            http,
            [Detect([wake]), *chunks],
            [AudioStop(), Detect(), *utterance(pcm(SPEECH))[1:]],
            utterance(pcm(SPEECH)),
        )
        detection, end = Detection.from_event(found), len(say(1, 1, 1, 1, 1.2, 9)) / 16
        assert detection.name == wake
        assert end < detection.timestamp < end + 500
        assert NotDetected.is_type(nothing.type)
        assert Transcript.from_event(command).text == "4071"
        assert "only wake word" in Error.from_event(*ask_wyoming(http, [Detect(["alexa"])])).text


def test_other_widths_and_layouts_give_the_same_words(server):
    stereo = (np.stack([SPEECH, -SPEECH]).T * 2**30).astype("<i4").tobytes()
    unsigned = (SPEECH * 127 + 128.5).astype("u1").tobytes()
    utterances = utterance(stereo + b"\0", width=4, channels=2), utterance(unsigned, width=1)
    assert transcripts(server, *utterances) == [SAID, SAID]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        (lambda: utterance(pcm(SPEECH), name="nope"), "no grammar"),
        (lambda: utterance(b"ab", rate=0), "rate of 0 Hz"),
        (lambda: utterance(b"ab", width=9), "width of 1 to 4"),
        (lambda: [AudioStart(RATE, 2, 1), AudioChunk(8_000, 2, 1, b"ab")], "changes its format"),
        (lambda: utterance(bytes(4_100_000), size=4_100_000), "larger than 4 MB"),
        (lambda: [Detect()], "Start it with --wake"),
    ],
    ids=["grammar", "rate", "width", "change", "size", "wake word"],
)
def test_a_bad_event_gets_an_error(server, events, message):
    assert message in Error.from_event(*ask_wyoming(server, events())).text


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        (b'{"type": "audio-chunk", "payload_length": 1000000000000}', b"larger than 4 MB"),
        (b'{"type": "audio-chunk", "payload_length": "x"}', b"not a Wyoming event"),
        (b'{"type": "transcribe", "data": 1}', b"not a JSON object"),
        (b"[]", b"not a Wyoming event"),
        (b'POST / HTTP/1.1\r\n\r\n{"type": "describe"}', b"not a Wyoming event"),  # from a web page
    ],
)
def test_what_is_not_wyoming_is_turned_away(server, line, answer):
    with raw_socket(server.wyoming) as connection, connection.makefile("rb") as file:
        connection.sendall(line + b"\n")
        reply = file.read()
    assert answer in reply
    assert b"asr" not in reply


def test_an_idle_wyoming_connection_is_closed(demo_model):
    with serving(demo_model, idle_seconds=0.05) as http, raw_socket(http.wyoming) as connection:
        assert connection.recv(1) == b""


# Models


def test_refused_speech_shows_in_every_protocol(four_digit_model_path):
    model, samples = fewwords.load(four_digit_model_path), say(4, 1.0, 2, 2, 2, 1.0, 7, 1.5)
    said = f"{text(4)} {UNKNOWN} {text(7)}"
    with serving(model, grammars={}) as http, connect(http, AT_RATE) as websocket:
        upload, live = transcribe(http, encode(samples)), exchange(websocket, pcm(samples))
        command = utterance(pcm(say(4, 0.2, 2, 2, 2, 0.2, 7)))  # a longer pause would end it
        assert [upload.text, live["text"], *transcripts(http, command)] == [said] * 3
        assert [word["word"] for word in live["result"]] == said.split()
    assert upload.confidence == model.recognize(encode(samples)).confidence > 0
    offline = model.recognize(np.frombuffer(pcm(samples), "<i2"), RATE)
    assert live["confidence"] == pytest.approx(offline.confidence, abs=0.005)


def test_a_partial_shows_refused_speech_only_beside_a_word(four_digit_model_path):
    with (
        serving(fewwords.load(four_digit_model_path), grammars={}) as http,
        connect(http, AT_RATE + "&end_of_speech=5") as websocket,
    ):
        shown = {reply["partial"] for reply in replies(websocket, pcm(say(2, 2, 2, 1.0, 7, 2.0)))}
    assert shown == {"", f"{UNKNOWN} {text(7)}"}


@pytest.mark.parametrize(
    ("options", "heard"), [({}, ""), ({"threshold": 0.05}, text(4)), ({"reject": False}, text(4))]
)
def test_the_models_threshold_holds_unless_overridden(strict_model_path, options, heard):
    with (
        serving(fewwords.load(strict_model_path), **options) as http,
        connect(http, AT_RATE) as websocket,
    ):
        (live,) = finals(websocket, np.append(doubtful(), pause(1.5)))
        assert transcribe(http, encode(doubtful())).text == live["text"] == heard
        assert live["confidence"] > 0  # for a rejection, that of the nearest


@pytest.mark.parametrize(
    ("options", "choice", "heard"),
    [
        ({}, {"threshold": 0.05}, text(4)),
        ({"threshold": 1}, {"reject": "false"}, text(4)),
        ({"reject": False}, {"threshold": 1}, ""),
        ({"reject": False}, {"reject": "true"}, ""),
    ],
)
def test_a_request_chooses_what_to_accept(strict_model_path, options, choice, heard):
    samples = np.append(doubtful(), pause(1.5))
    with (
        serving(fewwords.load(strict_model_path), **options) as http,
        connect(http, f"{AT_RATE}&{urlencode(choice)}") as by_url,
        connect(http, AT_RATE) as by_config,
    ):
        by_config.send(json.dumps({"config": choice}))
        live = [reply["text"] for each in (by_url, by_config) for reply in finals(each, samples)]
        assert [transcribe(http, encode(samples), **choice).text, *live] == [heard] * 3
        assert transcribe(http, encode(samples)).text != heard


def test_real_digit_strings_give_the_offline_words_through_every_protocol(corpora):
    takes = fewwords.load_takes(corpora / "an4-digits/manifest.csv")
    unseen = sorted({take.speaker for take in takes})[::12]
    model = fewwords.train([take for take in takes if take.speaker not in unseen][::3])
    tests = [take for take in takes if take.speaker in unseen]
    right = 0
    with serving(model, grammars={}) as http:
        for take in tests:
            samples = take.segment.audio.at_rate(RATE).samples
            offline = model.recognize(np.frombuffer(pcm(samples), "<i2"), RATE)
            assert (
                transcribe(http, encode(np.frombuffer(pcm(samples), "<i2") / 2**15)).text
                == offline.text
            )
            assert transcripts(http, utterance(pcm(samples))) == [offline.text]
            with connect(http, AT_RATE) as websocket:
                heard = [*finals(websocket, samples), exchange(websocket, {"eof": 1})]
            words = [word for reply in heard for word in reply.get("result", [])]
            assert spans(words) == spans(offline.to_dict()["words"])
            right += offline.text == take.text
    assert right > len(tests) / 2


@pytest.mark.parametrize("engine", ["wavelet", "fuzzy"])
def test_the_papers_engines_classify_a_clip_and_refuse_a_stream(engine):
    model = fewwords.load(ROOT / f"tests/models/format-1-{engine}.fw")
    clip = fewwords.audio.read(DEMO / "synthetic/4_m1.opus").at_rate(RATE).samples
    expected = model.recognize(np.frombuffer(pcm(clip), "<i2"), RATE).text
    assert expected in model.entries
    with serving(model, grammars={}) as http:
        assert transcribe(http, encode(clip)).text == expected
        assert transcripts(http, utterance(pcm(clip))) == [expected]
        with pytest.raises(openai.BadRequestError, match="classifies one entry a clip"):
            transcribe(http, encode(clip), words=4)
        with pytest.raises(openai.APIStatusError, match="longer than 30 s"):
            transcribe(http, encode(pause(31)))
        status, body = refusal(http)
        assert (status, "cannot recognise live audio" in body) == (400, True)
    with pytest.raises(fewwords.OptionError, match="cannot use a grammar"):
        Service(model, Prompt(), GRAMMARS, max_calls=1)
