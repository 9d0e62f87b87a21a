"""Checks `fewwords serve` against the real Home Assistant, which runs in this process.

It needs Home Assistant's own Python, so pytest does not collect it. docs/development.md says how to
run it. Nothing is discovered, and nothing listens beyond loopback.
"""

import asyncio
import os
import re
import statistics
import subprocess
import sys
import tempfile
import wave
from contextlib import contextmanager
from pathlib import Path

import audioop
from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components import assist_pipeline as assist
from homeassistant.components import stt
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.setup import async_setup_component
from homeassistant.util import language

RECORDINGS = Path(os.environ["FEWWORDS_CORPORA"]) / "fsdd/recordings"
SPEAKERS = ("george", "jackson", "lucas", "nicolas", "theo", "yweweler")
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
WAKE = "zero six"
SECOND, CHUNK = 32_000, 320
"""In bytes, as Home Assistant streams them."""
MAX_DELAY_SECONDS = 5
"""Above the server's longest pause, and far below the 15 s that Home Assistant would wait."""
METADATA = stt.SpeechMetadata("en", "wav", "pcm", 16, 16_000, 1)


def say(speaker, *parts):
    """Each int is that digit, and each float is a pause of so many seconds."""
    pcm = b""
    for part in parts:
        if isinstance(part, float):
            pcm += bytes(2 * round(part * SECOND / 2))
            continue
        with wave.open(str(RECORDINGS / f"{part}_{speaker}_0.wav")) as file:
            samples = file.readframes(file.getnframes())
            pcm += audioop.ratecv(samples, 2, 1, file.getframerate(), SECOND // 2, None)[0]
    return pcm


@contextmanager
def server(fewwords, folder):
    """Serve a typed model in which each digit turns on its own lamp, and give its Wyoming port."""
    commands = " | ".join(f"{digit} {{turn on lamp {digit}}}" for digit in DIGITS)
    (folder / "lamps.jsgf").write_text(f"public <command> = {commands};")
    (folder / "wake.txt").write_text(WAKE)
    train = [fewwords, "train", "lamps.jsgf", "wake.txt", "--language", "en", "-o", "lamps.fw"]
    subprocess.run(train, cwd=folder, check=True)
    serve = [fewwords, "serve", "lamps.fw", "--wake", WAKE, "--port", "0", "--wyoming-port", "0"]
    with subprocess.Popen(serve, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"tcp://127\.0\.0\.1:(\d+)", process.stderr.readline())[1])
        finally:
            process.terminate()


async def set_up(hass, port):
    """Do what a user does: add the Wyoming integration, and choose it for the assistant."""
    lamps = {digit: {"name": f"lamp {digit}"} for digit in DIGITS}
    config = {"http": {"server_host": ["127.0.0.1"]}, "input_boolean": lamps}
    config["ffmpeg"] = {"ffmpeg_bin": "true"}  # it is only asked for its version
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    for component in ("homeassistant", "input_boolean", "assist_pipeline"):
        assert await async_setup_component(hass, component, config), component
    for lamp in lamps:
        async_expose_entity(hass, "conversation", f"input_boolean.{lamp}", True)
    address = {"host": "127.0.0.1", "port": port}
    await hass.config_entries.flow.async_init("wyoming", context={"source": "user"}, data=address)
    await hass.async_block_till_done()
    offered = stt.async_get_speech_to_text_engine(hass, "stt.fewwords").supported_languages
    await assist.async_update_pipeline(
        hass,
        assist.async_get_pipeline(hass),
        stt_engine="stt.fewwords",
        stt_language=language.matches("en", offered)[0],
        wake_word_entity="wake_word.fewwords",
        wake_word_id=WAKE,
    )


async def ask(hass, pcm, start_stage="stt"):
    """Play `pcm` and then silence in real time. Give the transcript, and the silence it took."""
    events, sent = {}, 0

    async def microphone():
        nonlocal sent
        while sent < len(pcm) + 20 * SECOND:
            chunk = pcm[sent : sent + CHUNK].ljust(CHUNK, b"\0")
            sent += CHUNK
            yield chunk
            await asyncio.sleep(CHUNK / SECOND)

    await assist.async_pipeline_from_audio_stream(
        hass,
        context=core.Context(),
        event_callback=lambda event: events.update({event.type: event.data}),
        stt_metadata=METADATA,
        stt_stream=microphone(),
        start_stage=assist.PipelineStage(start_stage),
        end_stage=assist.PipelineStage.INTENT,
    )
    assert "error" not in events or events["error"]["code"] == "stt-no-text-recognized", events
    text = events["stt-end"]["stt_output"]["text"] if "stt-end" in events else ""
    return text, (sent - len(pcm)) / SECOND


async def check(hass):
    text, _ = await ask(hass, say("lucas", 3, 0.2, 0, 6, 0.8, 9), "wake_word")
    lit = [
        state.object_id for state in hass.states.async_all("input_boolean") if state.state == "on"
    ]
    print(f'After the wake word, "{text}" turned on {lit}')
    assert lit == ["nine"]

    right, delays = 0, []
    for number, digit in enumerate(DIGITS):
        answers = await asyncio.gather(*(ask(hass, say(each, 0.3, number)) for each in SPEAKERS))
        right += sum(text == f"turn on lamp {digit}" for text, _ in answers)
        delays += [delay for _, delay in answers]
    print(f"{right} of {len(delays)} one-word commands were right")
    print(f"Delays: {statistics.median(delays):.1f} s at the median, {max(delays):.1f} s at most")
    assert right >= 0.75 * len(delays)
    assert max(delays) < MAX_DELAY_SECONDS

    text, delay = await ask(hass, b"")
    print(f"Silence ended after {delay:.1f} s")
    assert (text, delay < 15) == ("", True)


async def main(fewwords):
    with tempfile.TemporaryDirectory() as folder, server(fewwords, Path(folder)) as port:
        hass = core.HomeAssistant(folder)
        try:
            await set_up(hass, port)
            await check(hass)
        finally:
            await hass.async_stop(force=True)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]).absolute()))
