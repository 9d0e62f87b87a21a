"""Word lists, grammars and models as DATA, through the API, the commands and the server."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import DEMO, DIGITS, RATE, digit, encode, pcm, say, text, write
from test_server import AT_RATE, replies, transcribe, transcripts, utterance
from test_server_command import started
from test_web import connect

import fewwords
from fewwords import CorpusError, FewwordsWarning, Grammar, OptionError, TypedEntry, make_word_list
from fewwords.storage import modelfile

EXAMPLES = Path(__file__).parents[1] / "examples"
WORDS, PIN = EXAMPLES / "malayalam-digits.txt", EXAMPLES / "malayalam-pin.jsgf"
MODELS = Path(__file__).parent / "models"
FOUR_DIGITS, TWO_DIGITS = say(0.3, 4, 0, 7, 1, 0.3), say(0.3, 4, 7, 0.3)
LOW_THRESHOLD = 0.1
"""Typed entries are predicted for human voices, and these are synthetic."""


def record(folder, numbers, voices=("m1", "f2"), labels=DIGITS):
    for number in numbers:
        for voice in voices:
            write(folder / labels[number] / voice / "1.wav", digit(number, voice))
    return folder


def heard(model, *numbers):
    return [model.recognize(say(n), RATE, words=1, reject=False).text for n in numbers]


@pytest.fixture(scope="module")
def pin_path(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "pin.fw"
    cli("train", PIN, "--language", "ml", "--threshold", LOW_THRESHOLD, "-o", path)
    return path


def test_a_word_list_is_enough(cli, tmp_path):
    model = tmp_path / "m.fw"
    assert "10 entries from text in" in cli("train", WORDS, "--language", "ml", "-o", model).stderr
    done = cli("recognize", model, "-", "--no-reject", stdin=encode(FOUR_DIGITS))
    assert done.stdout.strip() == text(4, 0, 7, 1)
    facts, shown = json.loads(cli("info", model, "--json").stdout), cli("info", model).stdout
    assert (facts["language"], facts["grammar"], facts["speakers"]) == ("ml", None, 0)
    assert facts["takes"] == dict.fromkeys(DIGITS, 0)
    first, second = facts["pronunciations"][DIGITS[9]]
    assert f"  {DIGITS[9]} (typed) /{first}/ /{second}/\n" in shown
    assert "Language: ml\nSpeakers: none\n" in shown


def test_text_needs_a_language_unless_it_is_ipa_or_a_model_has_one(cli, tmp_path):
    error = cli("train", WORDS, "-o", tmp_path / "m.fw", status=1).stderr
    assert "malayalam-digits.txt, line 2" in error
    assert "--language en" in error
    ipa = fewwords.train(make_word_list(["4 = /naːlɨ/", "7 = /eːɻɨ/"]))
    assert (ipa.language, heard(ipa, 4, 7)) == (None, ["4", "7"])
    with pytest.raises(OptionError, match="without its language"):
        fewwords.train([ipa, make_word_list([DIGITS[0]])])
    first = fewwords.train(make_word_list([DIGITS[1]]), language="ml")
    assert heard(fewwords.train([first, make_word_list(["0"])]), 0, 1) == ["0", DIGITS[1]]


def test_a_spelling_that_cannot_be_read_is_named_with_its_line():
    with pytest.raises(CorpusError, match=r"line 2: .*Latin"):
        fewwords.train(make_word_list([DIGITS[0], "yes"]), language="ml")
    with pytest.raises(fewwords.FewwordsError, match=r"line 3: .*Latin"):
        fewwords.train(Grammar(f"// yes\npublic <a> = {DIGITS[0]}\n| yes;"), language="ml")


def test_a_manifest_may_be_named_txt_and_a_model_anything(demo_model_path, tmp_path):
    write(tmp_path / "a.wav", digit(4))
    (tmp_path / "list.txt").write_text("My takes\n\nPath\tLabel\na.wav\tfour\n", "utf-16")
    shutil.copy(demo_model_path, tmp_path / "model.txt")
    assert fewwords.train(tmp_path / "list.txt").training["takes"] == {"four": 1}
    assert set(fewwords.train(tmp_path / "model.txt").entries) == set(DIGITS)


def test_several_folders_and_manifests_are_merged(tmp_path):
    write(tmp_path / "flat/4_asha.wav", digit(4, "f2"))
    write(tmp_path / "a.wav", digit(7, "m1"))
    write(tmp_path / "b.wav", digit(4, "f2"))
    (tmp_path / "m.csv").write_text("path,label,speaker\na.wav,7,ravi\nb.wav,4,ASHA\n")
    with pytest.warns(FewwordsWarning, match=r"b\.wav is the same recording as .*4_asha"):
        model = fewwords.train([tmp_path / "flat", tmp_path / "m.csv"], pattern="{label}_{speaker}")
    assert (model.training["takes"], model.training["speakers"]) == ({"4": 2, "7": 1}, 2)


def test_a_typed_phrase_stays_whole_in_a_transcript():
    take = fewwords.Take(
        tuple(text(4, 7, 1).split()), fewwords.Segment(fewwords.Audio(say(4, 7, 1), RATE))
    )
    model = fewwords.train([take, make_word_list([text(4, 7)])], language="ml")
    assert model.training["takes"] == {text(4, 7): 1, text(1): 1}


def test_a_capital_that_makes_a_second_entry_is_pointed_out(tmp_path):
    write(tmp_path / "four/1.wav", digit(4))
    with pytest.warns(FewwordsWarning, match='"four" and "Four" are two entries'):
        fewwords.train([tmp_path, TypedEntry("Four", "/fɔː/")])


def test_a_typed_entry_is_spelt_as_a_label_is():
    model = fewwords.train(TypedEntry(" ac\u030ciū  tau", "/atʃu/"))
    assert model.entries == ("ačiū tau",)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (["yes", "no"], {"language": "en"}, "yes does not exist.*make_word_list"),
        ({"7": "seven"}, {}, "type dict"),
        ([], {}, "no takes"),
        (DEMO / "synthetic/4_m7.opus", {}, "is one recording"),
        (TypedEntry(" ", "/a/"), {}, "blank entry"),
        (WORDS, {"pattern": "{label}"}, "applies to files of takes"),
        ([TypedEntry(str(n), "/a/") for n in range(20_001)], {}, "20,001 entries"),
        (WORDS, {"engine": "wavelet"}, "wavelet engine learns from takes alone"),
        (PIN, {"engine": "fuzzy"}, "fuzzy engine learns from takes alone"),
        (DEMO / "train.csv", {"engine": "wavelet", "language": "ml"}, "from takes alone"),
        (MODELS / "format-1-wavelet.fw", {}, r"wavelet\.fw is a wavelet model"),
    ],
)
def test_data_that_cannot_be_learnt_is_refused(data, options, cause):
    with pytest.raises(fewwords.FewwordsError, match=cause):
        fewwords.train(data, **options)


def test_a_model_grows_in_place_and_its_record_stays_true(cli, tmp_path):
    model, old = tmp_path / "m.fw", record(tmp_path / "old", [0, 1])
    cli("train", old, "--language", "ml", "--threshold", 0.4, "-o", model)
    shutil.rmtree(old)
    more = record(tmp_path / "more", [1, 4], voices=("m1", "m3"))
    (new := tmp_path / "new.txt").write_text("7, 8")
    before = model.read_bytes()
    cli("train", model, more, new, "-o", model, status=1)
    assert model.read_bytes() == before
    new.write_text("7")
    assert "4 entries from text and 8 takes" in cli("train", model, more, new, "-o", model).stderr
    grown = fewwords.load(model)
    assert heard(grown, 0, 1, 4, 7) == [*text(0, 1, 4).split(), "7"]
    assert grown.training["takes"] == {DIGITS[0]: 2, DIGITS[1]: 4, DIGITS[4]: 2, "7": 0}
    assert (grown.training["speakers"], grown.training["threshold"]) == (2, 0.4)
    assert fewwords.train(grown, threshold=0.9).training["threshold"] == 0.9


def test_merged_models_must_agree_on_a_threshold():
    four, seven = (
        fewwords.train(make_word_list([n]), language="ml", threshold=n / 10) for n in (4, 7)
    )
    with pytest.raises(OptionError, match=r"from 0\.4 to 0\.7"):
        fewwords.train([four, seven])
    assert heard(fewwords.train([four, seven], threshold=0.5), 4, 7) == ["4", "7"]


@pytest.mark.parametrize(
    ("rule", "known", "missing"),
    [
        ("[please] turn (on | off)+", [], "off on please turn"),
        ("turn (on | off)", ["turn on", "turn off"], ""),
        ("turn (on | off)", ["turn on"], "off turn"),
        ("lights (on | off)", ["lights", "lights on"], "off"),
        ("turn [on]", ["turn on"], "turn"),
        ("turn on | on", ["turn on"], "on"),
        ("yes | /0/ no | maybe <VOID>", [], "yes"),
    ],
)
def test_a_grammar_adds_only_the_words_that_are_missing(rule, known, missing):
    typed = Grammar(f"public <a> = {rule};").typed_entries(known)
    assert [each.entry for each in typed] == missing.split()


PHRASES = st.lists(
    st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(" ".join), max_size=4
)


@given(PHRASES.filter(bool), PHRASES, st.sampled_from(["", "+"]))
def test_a_grammar_fits_any_vocabulary_once_its_words_are_added(sentences, known, repeat):
    grammar = Grammar(f"public <a> = ({' | '.join(sentences)}){repeat};")
    added = [each.entry for each in grammar.typed_entries(known)]
    assert not set(added) & set(known)
    assert grammar.network((*known, *added)).arcs


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_grammars_comment_ends_with_its_line(ending):
    typed = Grammar(ending.join(["public <a> = yes; // no", "public <b> = stop;"])).typed_entries()
    assert [(each.entry, each.name[-6:]) for each in typed] == [
        ("stop", "line 2"),
        ("yes", "line 1"),
    ]


def test_a_grammar_that_the_takes_cover_needs_no_language(demo_model):
    for data in (DEMO / "train.csv", demo_model):
        model = fewwords.train([data, PIN])
        assert (model.pronunciations, model.recognize(FOUR_DIGITS, RATE).value) == ({}, "4071")


def test_a_word_list_respells_a_grammars_word():
    grammar = Grammar(f"public <a> = four | {DIGITS[7]};")
    model = fewwords.train([grammar, make_word_list([f"four = {DIGITS[4]}"])], language="ml")
    assert heard(model, 4, 7) == ["four", DIGITS[7]]


@pytest.mark.parametrize("command", [("recognize", "-"), ("listen", "--stdin", "--rate", RATE)])
def test_the_default_grammar_holds_unless_it_is_replaced(cli, pin_path, command, tmp_path):
    def result(samples, *options):
        data = encode(samples) if command[0] == "recognize" else pcm(samples)
        done = cli(command[0], pin_path, *command[1:], "--json", *options, stdin=data)
        return json.loads(done.stdout)

    (other := tmp_path / "two.jsgf").write_text(f"public <a> = {text(4, 7)} {{two}};", "utf-8")
    assert result(FOUR_DIGITS)["value"] == "4071"
    assert result(TWO_DIGITS)["text"] == ""
    assert result(TWO_DIGITS, "--grammar", other)["value"] == "two"
    for options in (["--no-grammar"], ["--words", 2]):
        assert result(TWO_DIGITS, *options)["text"] == text(4, 7)


def test_info_shows_the_default_grammar(cli, pin_path):
    assert json.loads(cli("info", pin_path, "--json").stdout)["grammar"] == PIN.read_text("utf-8")
    assert "Default grammar:\n  #JSGF" in cli("info", pin_path).stdout


def test_a_grown_model_keeps_replaces_or_drops_its_grammar(pin_path):
    extra, other = TypedEntry("stop", "/stɒp/"), Grammar(f"public <a> = {DIGITS[4]};")
    with pytest.warns(FewwordsWarning, match='no place for "stop"'):
        assert fewwords.train([pin_path, extra]).grammar.jsgf == PIN.read_text("utf-8")
    with pytest.warns(FewwordsWarning, match="no place for"):
        assert fewwords.train([pin_path, other]).grammar.jsgf == other.jsgf
    assert fewwords.train([pin_path, extra], default_grammar=False).grammar is None
    with pytest.warns(FewwordsWarning, match="several grammars"):
        model = fewwords.train([other, PIN], language="ml")
    assert (model.grammar, set(model.entries)) == (None, set(DIGITS))


def test_a_file_with_a_bad_grammar_is_refused(demo_model, tmp_path):
    training = demo_model.training | {"grammar": 7}
    modelfile.write(tmp_path / "m.fw", demo_model.classifier.store(), training)
    with pytest.raises(fewwords.ModelError, match="grammar"):
        fewwords.load(tmp_path / "m.fw")


def test_the_server_takes_its_grammar_and_language_from_the_model(pin_path):
    with started(sys.executable, "-m", "fewwords", "serve", pin_path, "--wyoming-port", 0) as http:
        reply = transcribe(http, encode(FOUR_DIGITS), response_format="verbose_json")
        assert (reply.text, reply.language) == ("4071", "ml")
        assert transcribe(http, encode(TWO_DIGITS), words=2).text == text(4, 7)
        assert transcripts(http, utterance(pcm(FOUR_DIGITS))) == ["4071"]
        # Asterisk may take a partial for the answer, so a grammar allows none.
        with connect(http, AT_RATE) as websocket:
            assert not any(each.get("partial") for each in replies(websocket, pcm(FOUR_DIGITS)))


def test_evaluate_tests_a_word_list_on_every_take(cli, tmp_path):
    takes = record(tmp_path / "takes", [0, 4, 7], voices=("m7", "f2"), labels="0123456789")
    (right := tmp_path / "right.txt").write_text("4\n7")
    (swapped := tmp_path / "swapped.txt").write_text("4 = 7\n7 = 4")
    good, bad = (
        json.loads(cli("evaluate", words, takes, "--language", "ml", "--json").stdout)
        for words in (right, swapped)
    )
    assert (good["accuracy"], bad["accuracy"]) == (1, 0)  # so the takes taught it nothing
    assert good["counts"]["false_accepts"][1] == 2
    assert "text alone" in good["method"]


def test_evaluate_cross_validates_with_text(tmp_path):
    # Each voice says other digits, so only the text can teach a fold's test entries.
    record(tmp_path, [0, 1], voices=["m7"])
    record(tmp_path, [4, 7], voices=["m1"])
    with pytest.raises(CorpusError, match="No entry has takes both"):
        fewwords.evaluate(tmp_path)
    both = fewwords.evaluate([WORDS, tmp_path], language="ml", split=fewwords.Folds())
    assert (both.accuracy, both.speaker_disjoint) == (1, True)
    assert "takes and the word list" in both.method


def test_evaluate_gives_each_fold_the_language():
    class Spy:
        name, languages = "spy", []

        def train(self, takes, **options):
            raise AssertionError("the language was lost")

        def learn(self, data, **options):
            self.languages.append(data.language)
            return fewwords.engines.create("embedding").learn(data, **options)

    evaluation = fewwords.evaluate(DEMO / "test.csv", language="ml", engine=Spy(), reject=False)
    assert Spy.languages == ["ml"] * 3
    assert 'spelling of the labels in "ml"' in evaluation.method


def test_evaluate_tests_a_model_in_the_data_as_it_is():
    old, takes = MODELS / "format-1-wavelet.fw", DEMO / "test.csv"
    assert (
        fewwords.evaluate([old, takes]).to_dict() == fewwords.evaluate(takes, model=old).to_dict()
    )


def test_evaluate_withholds_typed_entries_from_the_impostors_model():
    data, split = [WORDS, DEMO / "test.csv"], fewwords.Folds()
    figures = fewwords.evaluate(data, language="ml", split=split, impostors=True).to_dict()
    assert figures["counts"]["false_accepts"][1] == 15


def test_evaluate_uses_the_default_grammar(pin_path, tmp_path):
    write(tmp_path / text(4, 0, 7, 1) / "1.wav", FOUR_DIGITS)
    write(tmp_path / text(4, 7) / "1.wav", TWO_DIGITS)
    for evaluation in (
        fewwords.evaluate(tmp_path, model=pin_path),
        fewwords.evaluate([pin_path, tmp_path]),
        fewwords.evaluate([PIN, tmp_path], language="ml", threshold=LOW_THRESHOLD),
    ):
        assert evaluation.accuracy == 0.5
        assert "default grammar is in force" in evaluation.notes[0]
    options = {"default_grammar": False, "threshold": LOW_THRESHOLD}
    assert fewwords.evaluate(tmp_path, model=pin_path, **options).accuracy == 1
    assert fewwords.evaluate([PIN, tmp_path], language="ml", **options).accuracy == 1


@pytest.mark.filterwarnings("ignore:The default grammar has no place")
def test_a_grammar_is_in_force_in_cross_validation():
    data = [Grammar(f"public <a> = {DIGITS[4]};"), DEMO / "test.csv"]
    figures = fewwords.evaluate(data, split=fewwords.Folds()).to_dict()
    assert figures["accepted_and_right"] <= 0.1
    assert "default grammar is in force" in figures["notes"][0]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (WORDS, {"language": "ml"}, "no takes to test on"),
        ([WORDS, DEMO / "test.csv"], {"language": "ml", "impostors": True}, "withheld only"),
        ([WORDS, DEMO / "test.csv"], {"engine": ["embedding", "fuzzy"]}, "Choose one"),
        ([PIN, DEMO / "test.csv"], {"model": MODELS / "format-2-embedding.fw"}, "--grammar"),
        ([MODELS / "format-1-fuzzy.fw", DEMO / "test.csv"], {"engine": "fuzzy"}, "takes alone"),
        (DEMO / "test.csv", {"model": "m.fw", "language": "ml"}, "already trained"),
        (DEMO / "test.csv", {"engine": "wavelet", "language": "ml"}, "from takes alone"),
    ],
)
def test_evaluate_refuses_what_makes_no_sense(data, options, cause):
    with pytest.raises(fewwords.FewwordsError, match=cause):
        fewwords.evaluate(data, **options)


def test_the_estimator_reads_its_labels_in_a_language():
    classifier = fewwords.SpeechClassifier(language="ml", rate=RATE)
    assert set(classifier.fit([digit(4), digit(7)], [4, 7]).model_.pronunciations) == {"4", "7"}


def test_all_but_reading_a_spelling_works_without_espeak(pin_path, tmp_path):
    def run(*arguments):
        program = "import sys; sys.modules['espeakng_loader'] = None; import fewwords.__main__"
        command = [sys.executable, "-c", program, *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    assert "4071" in run("recognize", pin_path, write(tmp_path / "a.wav", FOUR_DIGITS))
    assert "Language: ml" in run("info", pin_path)
    assert "Learnt 1 entry" in run(
        "train", record(tmp_path / "takes", [4]), "-o", tmp_path / "m.fw"
    )
    assert "espeakng-loader" in run("train", WORDS, "--language", "ml", "-o", tmp_path / "m.fw")


def test_recognition_imports_nothing_that_only_training_needs(tmp_path):
    fewwords.train(WORDS, language="ml").save(tmp_path / "m.fw")
    program = "import fewwords, sys; fewwords.load(sys.argv[1]).recognize(sys.argv[2])"
    program += "; print(*sys.modules)"
    command = [sys.executable, "-c", program, tmp_path / "m.fw", DEMO / "synthetic/4_m7.opus"]
    imported = set(subprocess.check_output(command, text=True).split())
    assert "fewwords.model" in imported
    assert not imported & {"espeakng_loader", "fewwords.data", "fewwords.corpus.word_list"}


@pytest.mark.filterwarnings("ignore:.*does not fit the pattern")
def test_real_digits_are_recognised_from_their_spelling(corpora):
    data = [make_word_list(range(10)), corpora / "fsdd/recordings"]
    evaluation = fewwords.evaluate(data, language="en", pattern="{label}_{speaker}_0", reject=False)
    assert evaluation.accuracy >= 0.9
