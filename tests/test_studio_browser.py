"""The studio's command and page, in real Chromium with a fake microphone.

The microphone repeats one sound for as long as it is open, and every step waits for what the page
shows. So a slow machine can delay a take, but cannot give it the wrong words.
"""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import sys

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from sounds import digit, encode, english, pause, say, text, write

import fewwords
from fewwords.studio.store import Store

PATIENCE_MS = 120_000
ENGLISH = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Studio:
    def __init__(self, folder):
        self.folder, self.url, self._process = folder, None, None

    def start(self, *options):
        """After a kill, it comes back at the same address."""
        port = self.url.rpartition(":")[2] if self.url else "0"
        command = [sys.executable, "-m", "fewwords", "studio", self.folder, "--port", port]
        self._process = subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True)
        self.url = re.search(r"https?://[\d.:]+", self._process.stderr.readline())[0]
        return self.url

    def kill(self, how=signal.SIGKILL):
        if self._process.returncode is None:
            self._process.send_signal(how)
            assert "Traceback" not in self._process.communicate()[1]
        return self._process.returncode

    def send(self, how):
        self._process.send_signal(how)

    def labels(self):
        takes = Store(self.folder).now.takes.values()
        return sorted((" ".join(take.entries), take.speaker) for take in takes)


@pytest.fixture
def studio(tmp_path):
    studio = Studio(tmp_path / "takes")
    yield studio
    studio.kill()


@pytest.fixture(scope="module")
def microphone_file(tmp_path_factory):
    return tmp_path_factory.mktemp("microphone") / "sound.wav"


@pytest.fixture(scope="module")
def speak(microphone_file):
    """Sets what the microphone hears from when it is next opened, in a quiet room."""
    rng = np.random.default_rng(0)

    def set_sound(samples, noise=0.001):
        sound = np.concatenate([pause(0.7), samples, pause(1.2)])
        sound += rng.normal(0, noise, len(sound))
        microphone_file.write_bytes(encode(sound))

    return set_sound


@pytest.fixture(scope="module")
def browser(microphone_file):
    names = (os.environ.get("FEWWORDS_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (executable := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed, and FEWWORDS_CHROMIUM does not name it")
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone_file}",
        "--deny-permission-prompts",
    ]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=flags)


@pytest.fixture
def page(browser):
    """A page that may use the microphone. An uncaught error or a breach of its CSP fails."""
    context = browser.new_context(permissions=["microphone"], ignore_https_errors=True)
    context.set_default_timeout(PATIENCE_MS)
    messages, errors = [], []
    context.on("console", lambda message: messages.append(message.text))
    context.on("weberror", lambda error: errors.append(error.error.message))
    yield context.new_page()
    context.close()
    assert not [message for message in messages if "Content Security Policy" in message]
    assert not [error for error in errors if "does not answer" not in error]


def open_tab(page, url):
    tab = page.context.new_page()
    tab.goto(url)
    return tab


def go(page, step):
    page.locator("nav").get_by_role("link", name=step).click()
    expect(page.locator(f"#{step.lower()}-view")).to_be_visible()


def add_words(page, words, language=None):
    page.get_by_label("Words or phrases").fill(words)
    if language:
        page.get_by_label("Language").select_option(language)
    button(page, "Add").click()
    expect(page.get_by_label("Words or phrases")).to_be_empty()


def plan(page, url, words, rounds=3, strings=0):
    page.goto(url)
    add_words(page, words)
    go(page, "Record")
    page.get_by_label("Takes of each").fill(str(rounds))
    page.get_by_label("Strings of four").fill(str(strings))
    page.locator("#speaker").fill("Asha")
    page.keyboard.press("Enter")
    expect(button(page, "Start")).to_be_focused()


def fill_folder(folder, *entries):
    for number, entry in enumerate(entries):
        for voice in ("m1", "m3", "m7"):
            write(folder / entry / voice / "1.wav", digit(number, voice))


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def row(page, entry):
    return page.locator(".entry:visible").filter(
        has=page.get_by_role("heading", name=entry, exact=True)
    )


def record(page, entry):
    row(page, entry).get_by_role("button", name="Record").click()


def drop(target, *paths):
    """Drop files or folders as the desktop would."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    session = target.page.context.new_cdp_session(target.page)
    for kind in ("dragEnter", "dragOver", "drop"):
        event = {"type": kind, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
        session.send("Input.dispatchDragEvent", event)


def test_from_typed_words_to_a_model_of_real_speech(page, studio, speak, corpora, cli, tmp_path):
    def path(number, take):
        return corpora / f"fsdd/recordings/{number}_jackson_{take}.wav"

    page.goto(studio.start())
    add_words(page, ", ".join(ENGLISH), "en-us")
    expect(row(page, "seven")).to_contain_text("/sˈɛvən/")
    page.get_by_role("link", name="Try it").click()
    speak(english(corpora, 7, take=1))
    button(page, "Start").click()
    expect(page.locator(".words").first).to_have_text(re.compile(r"seven\d+%"))
    assert studio.labels() == []

    go(page, "Record")
    button(page, "Start").click()
    expect(page.locator("#speaker")).to_be_focused()
    page.keyboard.type("Asha")
    record(page, "seven")
    expect(page.locator("#plan-count")).to_have_text("1 of 30")
    (old := tmp_path / "old").mkdir()
    for number, take in itertools.product(range(10), (0, 2, 3)):
        shutil.copy(path(number, take), old / f"{ENGLISH[number]}_{take}.wav")
    drop(page.locator(".brand"), old)
    expect(page.locator("#prompt")).to_have_text("All done")
    page.get_by_role("link", name="See the results").click()
    expect(page.locator("#method")).to_have_text(re.compile(r"^\d+ of 31 takes"))
    assert int(page.locator("#figure").inner_text().rstrip("%")) >= 80

    go(page, "Test")
    button(page, "Clear").click()
    speak(english(corpora, 4, 0, 7, 1, take=4))
    button(page, "Start").click()
    page.locator("#live.is-tentative", has_text="four").wait_for()
    expect(page.locator(".words").first).to_have_text(re.compile(r"four\d+%zero\d+%seven\d+%one"))
    button(page, "Stop").click()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download the model").click()
    assert download.value.suggested_filename == "takes.fw"
    model = fewwords.load(download.value.path())
    heard = [model.recognize(path(n, 9), words=1, reject=False).text for n in range(10)]
    assert sum(map(str.__eq__, heard, ENGLISH, strict=True)) >= 9
    assert studio.labels() == sorted((entry, "Asha") for entry in (*ENGLISH * 3, "seven"))
    report = json.loads(cli("evaluate", studio.folder, "--folds", 2, "--json").stdout)
    assert [speaker["name"] for speaker in report["by_speaker"]] == ["Asha"]


def test_a_grammar_is_tried_and_a_correction_is_saved_as_heard(page, studio, speak, corpora):
    page.goto(studio.start())
    page.get_by_label("Language").select_option("en-us")
    page.get_by_text("Grammar", exact=True).click()
    jsgf = "public <dial> = zero (four | nine) {slot:line};"
    page.get_by_role("textbox", name="Grammar").fill(jsgf)
    button(page, "Save the grammar").click()
    page.get_by_role("link", name="Try it").click()
    speak(english(corpora, 0, 9))
    button(page, "Start").click()
    expect(page.locator(".meaning").first).to_have_text("intent: dialline: nine")
    first = page.locator(".utterance").first.element_handle()
    place = first.bounding_box()
    button(page, "Stop").click()
    speak(say(5, 5, 5, 3.0))  # an unfinished sentence ends only at a long pause
    button(page, "Start").click()
    expect(page.locator(".utterance").last).to_contain_text("Rejected")
    assert first.bounding_box() == place

    button(page, "Save as a take").first.click()
    page.get_by_label("What was said?").fill("zero nine")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Who said it?")).to_be_focused()
    page.keyboard.type("Ravi\n")
    expect(page.locator("#toast")).to_contain_text("Saved as a take")
    assert studio.labels() == [("zero nine", "Ravi")]
    (take,) = fewwords.load_takes(studio.folder)
    model = fewwords.train(fewwords.make_word_list(ENGLISH), language="en")
    assert model.recognize(take.segment.audio, words=2, reject=False).text == "zero nine"
    button(page.locator("#toast"), "Undo").click()
    expect(page.locator("#folder-size")).to_contain_text("0 takes")


def test_refused_speech_shows_among_the_words(page, studio, speak, four_digit_model_path):
    shutil.copy(four_digit_model_path, Store(studio.folder).own / "model.fw")
    page.goto(f"{studio.start()}#test")
    speak(say(4, 0.2, 2, 2, 2, 0.2, 7))
    button(page, "Start").click()
    shown = rf"{text(4)}\d+%\[unk\]refused{text(7)}\d+%\d+% as a whole"
    expect(page.locator(".words").first).to_have_text(re.compile(shown))


def test_prompts_follow_speech_and_keys_do_the_rest(page, studio, speak):
    speak(digit(4))
    plan(page, studio.start(), "<b>\nنعم", rounds=2)
    for prompt in ("<b>", "نعم", "<b>", "نعم"):
        expect(page.locator("#prompt")).to_have_text(prompt)
        button(page, "Skip").click()
    expect(page.locator("#prompt")).to_have_text("4 takes skipped")
    page.reload()
    page.get_by_label("Takes of each").fill("1")
    page.get_by_label("Strings of four").fill("1")
    button(page, "Skip").click()
    page.keyboard.press("Space")
    expect(page.locator("#prompt")).to_have_text("1 take skipped")
    speak(digit(5))  # the microphone starts afresh, and the same samples would be refused as a copy
    page.keyboard.press("Space")
    expect(page.locator("#prompt")).to_have_text("All done")
    assert sorted(len(label.split()) for label, _ in studio.labels()) == [1, 1, 4]

    page.reload()
    take = row(page, "<b>").locator(".take")
    first_id = take.get_attribute("data-id")
    with page.expect_response(re.compile("take/wav")) as played:
        page.keyboard.press("p")
    assert played.value.ok
    speak(digit(7))
    page.keyboard.press("r")
    expect(page.locator("#toast")).to_contain_text("Replaced")
    assert take.get_attribute("data-id") != first_id
    page.keyboard.press("u")
    expect(take).to_have_attribute("data-id", first_id)
    page.keyboard.press("x")
    expect(take).to_have_count(0)
    page.get_by_text("2 removed takes").click()
    with page.expect_response(re.compile("take/wav")) as played:
        page.locator("#bin").get_by_role("button", name="Play").first.click()
    assert played.value.ok
    button(page.locator("#toast"), "Undo").click()
    expect(take).to_have_attribute("data-id", first_id)


def test_two_tabs_edit_one_folder(page, studio, speak):
    fill_folder(studio.folder, "sevn", "go")
    page.goto(url := studio.start())
    other = open_tab(page, url)
    other.get_by_label("Words or phrases").fill("later")
    add_words(page, "newer")
    button(other, "Add").click()
    for tab in (page, other):
        expect(tab.locator("#word-list h3")).to_have_text(["go", "sevn", "newer", "later"])

    go(other, "Record")
    row(page, "sevn").get_by_role("button", name="Change").click()
    page.get_by_label("Name", exact=True).fill("seven")
    page.keyboard.press("Enter")
    takes = row(other, "seven").locator(".take")
    expect(takes).to_have_count(3)
    row(page, "go").get_by_role("button", name="Remove").dblclick()
    expect(other.locator("#entry-list h3")).to_have_text(["seven", "newer", "later"])
    takes.first.get_by_role("button", name="Remove").dblclick()
    expect(takes).to_have_count(2)
    page.reload()
    button(page.locator("header"), "Undo").click()
    expect(row(other, "go").locator(".take")).to_have_count(3)
    expect(takes).to_have_count(2)

    row(other, "go").locator(".take", has_text="m7").get_by_role("button", name="Move or").click()
    expect(button(other.locator("dialog[open]"), "Redo")).to_be_hidden()
    other.get_by_label("Who said it?").fill("Ravi")
    other.get_by_label("The same for all 2 takes").check()
    button(other, "Save").click()
    expect(takes.filter(has_text="Ravi")).to_have_count(1)
    speak(digit(5))
    other.locator("#speaker").fill("Asha")
    other.locator("#speaker").fill("Meera")
    record(other, "newer")
    expect(row(page, "newer")).to_contain_text("1 take")
    assert [label for label in studio.labels() if label[1] not in ("m1", "m3")] == [
        ("go", "Ravi"),
        ("newer", "Meera"),
        ("seven", "Ravi"),
    ]


def test_every_step_survives_a_second_tab_a_reload_and_a_restart(
    page, studio, speak, tmp_path, monkeypatch
):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # so that the kill comes during fuzzy training
    fill_folder(studio.folder, "zero", "one")
    page.goto(studio.start())
    add_words(page, "naught")
    expect(page.locator("#words-model")).to_have_text("In use: the embedding model of 2 entries.")
    drop(page.locator(".brand"), write(tmp_path / "naught/m7/1.wav", say(0.1, 0)).parents[1])
    expect(page.locator("#toast")).to_contain_text("Added 1 take")
    go(page, "Train")
    expect(page.locator("#method")).to_have_text(re.compile(r"^\d+ of 6 takes.*Not counted: 1"))
    shown = {
        "words": ("#words-model", "In use: the embedding model of 3 entries."),
        "test": ("#test-model", "In use: the embedding model of 3 entries."),
        "record": ("#entry-list", "sounds like"),
        "train": ("#method", page.locator("#method").inner_text()),
    }
    tabs = {step: open_tab(page, f"{studio.url}#{step}") for step in shown}

    def check():
        for step, (selector, words) in shown.items():
            expect(tabs[step].locator("#trouble")).to_be_hidden()
            expect(tabs[step].locator(selector)).to_contain_text(words)

    check()
    speak(digit(1))
    button(tabs["test"], "Start").click()
    expect(tabs["test"].locator(".words").first).to_contain_text("one")
    page.get_by_role("radio", name="Fuzzy").check()
    button(page, "Train the fuzzy engine").dblclick()
    expect(open_tab(page, f"{studio.url}#test").locator("#test-model")).to_have_text(
        "In use: the embedding model of 3 entries. Training the fuzzy engine."
    )
    studio.kill()
    expect(tabs["test"].locator("#test-status")).to_contain_text(
        "connection to the studio was lost"
    )
    for tab in tabs.values():
        expect(tab.locator("#trouble")).to_contain_text("does not answer")
    studio.start()
    expect(page.locator("#train-stop")).to_be_hidden()
    expect(page.get_by_role("radio", name="Embedding")).to_be_checked()
    check()
    for tab in tabs.values():
        tab.reload()
    check()


def test_waiting_takes_outlive_their_tab_and_go_only_to_their_folder(page, studio, speak, tmp_path):
    plan(page, studio.start(), "yes, no", rounds=1)
    speak(digit(1))
    record(page, "yes")
    expect(page.locator("#latest")).to_contain_text("yes")
    studio.send(signal.SIGSTOP)
    speak(digit(2))
    button(page, "Start").click()
    expect(page.locator("#prompt")).to_have_text("1 take waiting")
    expect(page.locator("#trouble")).to_contain_text("Not saved yet: 1 take")
    page.close()  # with no warning, as a browser discards a tab
    studio.kill()

    own, studio.folder = studio.folder, tmp_path / "other"
    page = open_tab(page, studio.start())
    expect(page.locator("#trouble")).to_contain_text("1 take for another folder")
    with page.expect_download() as download:
        page.locator("#unsaved a").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    add_words(page, "no")
    assert studio.labels() == []
    drop(page.locator(".brand"), file)
    expect(page.locator("#toast")).to_contain_text("Added 1 take")
    assert studio.labels() == [("no", "Asha")]

    studio.kill()
    button(page.locator("header"), "Undo").click()
    expect(page.locator("#toast")).to_contain_text("does not answer")
    studio.folder = own
    studio.start()
    expect(page.locator("#folder-size")).to_contain_text("2 takes")
    expect(page.locator("#trouble")).to_be_hidden()
    expect(button(page.locator("header"), "Undo")).to_be_disabled()
    assert studio.labels() == [("no", "Asha"), ("yes", "Asha")]


def test_dropped_folders_keep_their_labels_and_faults_are_explained(page, studio, speak, tmp_path):
    page.set_viewport_size({"width": 390, "height": 700})
    plan(page, studio.start(), "yes, no")
    other = Store(tmp_path / "other")
    other.add(encode(digit(1)), "", ("no",), "CON")
    other.add(encode(say(1, 2)), "", ("yes", "no"), "Ravi")
    (other.root / "notes.pdf").write_text("notes")
    (other.root / "no/<i>.wav").write_text("text")
    write(other.root / "maybe/1.wav", digit(3))
    drop(row(page, "yes"), other.root)
    expect(page.locator("#toast")).to_contain_text("Added 2 takes")
    assert studio.labels() == [("no", "CON"), ("yes no", "Ravi")]
    for fault in ("<i>.wav cannot", "notes.pdf is not a recording", "an entry or a speaker"):
        expect(page.locator("#refusal-list li", has_text=fault)).to_be_in_viewport()

    speak((digit(4) / digit(4).max() * 4).clip(-1, 1))
    record(page, "yes")
    expect(page.locator("#latest")).to_contain_text("clipped")
    status = page.locator("#record-status")
    speak(pause(1), noise=0)
    button(page, "Start").click()
    expect(status).to_contain_text("The microphone is silent")
    button(page, "Pause").click()
    page.context.clear_permissions()
    button(page, "Start").click()
    expect(status).to_contain_text("The microphone is blocked")
    page.evaluate(
        """() => {
          navigator.mediaDevices.getUserMedia = () =>
            Promise.reject(new DOMException("", "NotFoundError"));
        }"""
    )
    button(page, "Start").click()
    expect(status).to_contain_text("No microphone was found")
    assert len(studio.labels()) == 3


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_phone_records_over_https_with_a_token(page, studio, speak, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=studio"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    url = studio.start("--certificate", certificate, "--key", key, "--token", "secret")
    assert url.startswith("https:")
    assert page.goto(url).status == 401
    page.set_viewport_size({"width": 320, "height": 640})
    entry = "തിരുവനന്തപുരത്തേക്കുള്ളതാണ്"
    plan(page, f"{url}/?token=secret", entry, rounds=1)
    assert "secret" not in page.url
    speak(digit(4))
    button(page, "Start").click()
    expect(page.locator("#prompt")).to_have_text("All done")
    for each in row(page, entry).get_by_role("button").all():
        assert min(each.bounding_box()[side] for side in ("width", "height")) >= 44
    go(page, "Test")
    button(page, "Start").click()
    expect(page.locator(".words").first).to_contain_text(entry)
    go(page, "Train")
    expect(page.locator("#needs")).to_contain_text(f"{entry}1 take")
    page.get_by_role("radio", name="Fuzzy").check()
    button(page, "Train the fuzzy engine").click()
    expect(page.locator("#population .living circle").first).to_be_visible()
    for step in ("Words", "Record", "Train", "Test"):
        go(page, step)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 320
    assert studio.labels() == [(entry, "Asha")]


def test_ctrl_c_ends_training_cleanly(studio):
    for number in range(40):
        write(studio.folder / f"{number}/1.wav", say(number % 10, number / 100))
    assert httpx.get(f"{studio.start()}/api/state", trust_env=False, timeout=None).json()["is_busy"]
    assert studio.kill(signal.SIGINT) == 0


def test_other_pages_cannot_read_record_or_delete(studio):
    with httpx.Client(base_url=studio.start(), trust_env=False, timeout=None) as client:
        assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
        query = {"entry": "yes", "speaker": "Asha", "folder": Store(studio.folder).id}
        take = client.post("/api/take", params=query, content=encode(digit(1))).json()
        query["id"] = take["id"]
        for headers in ({"origin": "http://other.invalid"}, {"host": "other.invalid"}):
            with_take = {"params": query, "headers": headers}
            replies = [
                client.get("/api/take/wav", **with_take),
                client.post("/api/take", content=encode(digit(2)), **with_take),
                client.post("/api/takes/remove", data=query, headers=headers),
            ]
            assert [reply.status_code for reply in replies] == [403] * 3
    assert studio.labels() == [("yes", "Asha")]
