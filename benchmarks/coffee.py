"""Coffee orders in kitchen noise, from their typed grammar alone, beside Rhino."""

import csv
import json
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from benchmarks.tables import percent, show
from fewwords import Audio, Grammar, Model, audio, train
from fewwords.audio import Floats

CORPUS = "speech-to-intent-benchmark/data"
RHINO_CONTEXT = "coffee_maker_ecd481a.rhn"
COMMON_VOICE = "whisper/dataset"
SNRS_DB = range(6, 25, 3)
LEVEL_SAMPLES = 2_048
UNRELATED_SENTENCES = 1_000

type System = Callable[[Audio], Mapping[str, str]]
"""Gives the slots of an order, and none for speech that it refuses."""


class Order(NamedTuple):
    audio: Audio
    slots: Mapping[str, str]

    def is_understood(self, heard: Mapping[str, str]) -> bool:
        return all(heard.get(name) == said.strip() for name, said in self.slots.items())


def run(root: Path, draws: int) -> None:
    from benchmarks.peers.rhino import understand  # the rest of this module does without it

    model, orders = train_model(root), load_orders(root)
    systems: dict[str, System] = {
        "fewwords": lambda clip: model.recognize(clip).slots,
        "fewwords, `--no-reject`": lambda clip: model.recognize(clip, reject=False).slots,
        "Rhino 1.6": partial(understand, root / RHINO_CONTEXT),
    }
    header = ["System", "Orders", "Clean", *(f"{snr} dB" for snr in SNRS_DB), "Mean in noise"]
    header += ["Unrelated accepted", "CPU ms a second"]
    rows = (row for each in systems.items() for row in _rows(root, orders, *each))
    show("Coffee orders understood, %", header, rows)


def train_model(root: Path) -> Model:
    return train(Grammar(jsgf(root)), language="en-US")


def jsgf(root: Path) -> str:
    """Rhino's grammar, in which `[a, b]` is a choice and `$type:name` a slot."""
    context = yaml.safe_load((root / CORPUS / "rhino/coffee_maker.yaml").read_text())["context"]
    rules = [f"<{name}> = {' | '.join(each)};" for name, each in context["slots"].items()]
    for intent, expressions in context["expressions"].items():
        choice = "\n| ".join(expressions).replace(",", " |").replace("[", "(").replace("]", ")")
        choice = re.sub(r"\$(\w+):(\w+)", r"<\1> {slot:\2}", choice)
        rules.append(f"public <{intent}> = {choice};")
    return "\n".join(rules)


def load_orders(root: Path) -> list[Order]:
    """In order of name. Only the first third may guide development."""
    labels = json.loads((root / CORPUS / "label/label.json").read_text())
    paths = sorted((root / CORPUS).glob("speech/clean/*.wav"))
    return [Order(audio.read(path), labels[path.name]["slots"]) for path in paths]


def in_kitchen(root: Path, orders: Sequence[Order], snr_db: int) -> Iterator[Order]:
    """Mixed as the corpus's own script does: by the loudest frames, and to half of full scale."""
    noise, rng = (
        audio.read(root / CORPUS / "noise/kitchen.wav").samples,
        np.random.default_rng(snr_db),
    )
    for clip, slots in orders:
        start = rng.integers(len(noise) - len(clip.samples))
        piece = noise[start : start + len(clip.samples)]
        mixed = clip.samples + piece * (_level(clip.samples) / _level(piece) / 10 ** (snr_db / 20))
        yield Order(Audio(mixed / (2 * np.abs(mixed).max()), clip.rate), slots)


def unrelated(root: Path) -> Iterator[Audio]:
    """Common Voice sentences. The validated ones are left out, as the recipes may train on them."""
    with (root / COMMON_VOICE / "validated.tsv").open(encoding="utf-8") as file:
        validated = {Path(row["path"]).stem for row in csv.DictReader(file, delimiter="\t")}
    paths = sorted(p for p in (root / COMMON_VOICE / "clips").iterdir() if p.stem not in validated)
    for path in paths[:: len(paths) // UNRELATED_SENTENCES][:UNRELATED_SENTENCES]:
        yield audio.read(path).at_rate(16_000)


def _rows(root: Path, orders: Sequence[Order], name: str, system: System) -> Iterator[list[str]]:
    started = time.process_time()
    right = [[order.is_understood(system(order.audio)) for order in orders]]
    speed = 1000 * (time.process_time() - started) / sum(order.audio.seconds for order in orders)
    noisy = (in_kitchen(root, orders, snr) for snr in SNRS_DB)
    right += [[order.is_understood(system(order.audio)) for order in each] for each in noisy]
    accepted = np.mean([bool(system(clip)) for clip in unrelated(root)])
    parts = np.split(np.array(right), [len(orders) // 3], axis=1)
    for label, part in zip(("First third", "The rest"), parts, strict=True):
        shares = *part.mean(axis=1), part[1:].mean(), accepted
        yield [name, label, *map(percent, shares), f"{speed:.2f}"]


def _level(samples: Floats) -> float:
    frames = samples[: len(samples) // LEVEL_SAMPLES * LEVEL_SAMPLES].reshape(-1, LEVEL_SAMPLES)
    return float(np.linalg.norm(frames, axis=1).max())
