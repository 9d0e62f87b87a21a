"""Makes the demo's synthetic Malayalam digits with espeak-ng: `python -m recipes.demo`."""

import csv
import subprocess
from pathlib import Path

import av

from fewwords import audio

DIGITS = ("പൂജ്യം", "ഒന്ന്", "രണ്ട്", "മൂന്ന്", "നാല്", "അഞ്ച്", "ആറ്", "ഏഴ്", "എട്ട്", "ഒമ്പത്")
# An espeak-ng voice variant, its words a minute, and its pitch.
VOICES = {
    "train": (
        ("m1", 150, 40),
        ("f2", 135, 55),
        ("m3", 170, 50),
        ("f4", 160, 60),
        ("klatt", 140, 45),
    ),
    "test": (("m7", 145, 35), ("f5", 165, 65), ("klatt3", 155, 55)),
}
FOLDER = Path(__file__).parent.parent / "src/fewwords/demo"
RATE = 16_000
BITS_PER_SECOND = 24_000


def main() -> None:
    (FOLDER / "synthetic").mkdir(parents=True, exist_ok=True)
    for part, voices in VOICES.items():
        rows = [("path", "label", "speaker")]
        for voice, speed, pitch in voices:
            for digit, word in enumerate(DIGITS):
                name = f"synthetic/{digit}_{voice}.opus"
                command = [
                    "espeak-ng",
                    f"-vml+{voice}",
                    f"-s{speed}",
                    f"-p{pitch}",
                    "--stdout",
                    word,
                ]
                wav = subprocess.run(command, capture_output=True, check=True).stdout
                _write_opus(audio.read(wav).at_rate(RATE), FOLDER / name)
                rows.append((name, word, voice))
        with (FOLDER / f"{part}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


def _write_opus(speech: audio.Audio, path: Path) -> None:
    frame = av.AudioFrame.from_ndarray(speech.samples[None], "flt", "mono")
    frame.sample_rate = speech.rate
    with av.open(str(path), "w", options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream(
            "libopus", speech.rate, layout="mono", bit_rate=BITS_PER_SECOND
        )
        container.mux([*stream.encode(frame), *stream.encode(None)])


if __name__ == "__main__":
    main()
