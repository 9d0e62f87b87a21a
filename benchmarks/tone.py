"""The four tones of a Mandarin syllable, from another speaker's takes or from text alone."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import fewwords
from benchmarks import corpora
from benchmarks.corpora import Sample
from benchmarks.tables import percent, show
from fewwords import Model, TypedEntry, audio
from fewwords.engines.embedding.classifier import EmbeddingClassifier
from fewwords.engines.embedding.training.engine import EmbeddingEngine

SYLLABLES = {
    **{"ba": "ㄅㄚ", "bi": "ㄅㄧ", "pao": "ㄆㄠ", "ma": "ㄇㄚ", "mi": "ㄇㄧ", "fan": "ㄈㄢ"},
    **{"fu": "ㄈㄨ", "da": "ㄉㄚ", "du": "ㄉㄨ", "tang": "ㄊㄤ", "ti": "ㄊㄧ", "liu": "ㄌㄧㄡ"},
    **{"ge": "ㄍㄜ", "guo": "ㄍㄨㄛ", "hui": "ㄏㄨㄟ", "jie": "ㄐㄧㄝ", "qing": "ㄑㄧㄥ"},
    **{"xian": "ㄒㄧㄢ", "zhu": "ㄓㄨ", "cheng": "ㄔㄥ", "shi": "ㄕ", "zao": "ㄗㄠ"},
    **{"cai": "ㄘㄞ", "yi": "ㄧ", "wen": "ㄨㄣ", "yuan": "ㄩㄢ"},
}
"""In pinyin, and in the zhuyin that names gcin-voice's folders."""
SPEAKERS = {
    "audio-cmn": "audio-cmn/64k/syllabs/cmn-{pinyin}.mp3",
    "pinyin-sound": "mp3-chinese-pinyin-sound/mp3/{pinyin}.mp3",
    "gcin 3": "gcin-voice/ogg/{zhuyin}/3.ogg",
    "gcin 5": "gcin-voice/ogg/{zhuyin}/5.ogg",
}
MAINLAND = {"audio-cmn", "pinyin-sound"}
DEVELOPMENT = "gcin 5"
"""Constants were set on this speaker, who is only in the row of all four."""
TONES = "1234"
SURE = 0.9
TONELESS = ("FSDD", "Gujarati", "Lithuanian")


def run(root: Path, draws: int) -> None:
    engine, noises = EmbeddingEngine().with_cache(), corpora.load_noises(root)
    rows: dict[str, list[tuple[bool, ...]]] = defaultdict(list)
    for syllable in SYLLABLES:
        said = {speaker: list(_load(root, speaker, syllable)) for speaker in SPEAKERS}
        models = {
            speaker: fewwords.train([each.as_take() for each in own], engine=engine)
            for speaker, own in said.items()
        }
        spelt = {
            speaker: fewwords.train(
                [each.as_take() for each in said[speaker]], language="cmn", engine=engine
            )
            for speaker in SPEAKERS.keys() - {DEVELOPMENT}
        }
        for teacher, speaker in itertools.permutations(SPEAKERS, 2):
            outcomes = _outcomes(models[teacher], said[speaker])
            if DEVELOPMENT not in (teacher, speaker):
                accents = "mainland" if {teacher, speaker} == MAINLAND else "across accents"
                rows[f"Takes, {accents}"] += outcomes
                rows[f"Takes and text, {accents}"] += _outcomes(spelt[teacher], said[speaker])
            if {teacher, speaker} == MAINLAND:
                calls = corpora.as_noisy_calls(said[speaker], noises)
                rows["Takes, mainland, noisy call"] += _outcomes(models[teacher], calls)
            rows["Takes, all four speakers"] += outcomes
        typed = [TypedEntry(syllable + tone, syllable + tone, "tones") for tone in TONES]
        model = fewwords.train(typed, language="cmn", engine=engine)
        for speaker in SPEAKERS.keys() - {DEVELOPMENT}:
            accent = "mainland" if speaker in MAINLAND else "Taiwan"
            rows[f"Text, {accent}"] += _outcomes(model, said[speaker])
    show(
        "Four tones across speakers, in percent",
        [
            "Taught by",
            "Tests",
            "Right",
            "Accepted and right",
            "Accepted and wrong",
            f"Wrong above {SURE}",
        ],
        (
            [name, len(own), *map(percent, np.mean(own, axis=0))]
            for name, own in sorted(rows.items())
        ),
    )
    show(
        "Languages without tone: one speaker's models that weigh pitch",
        ["Corpus", "One take of each", "Up to three"],
        (
            [name, *(_tonal_models(samples, takes, engine) for takes in (1, 3))]
            for name in TONELESS
            for samples in [corpora.load_isolated(root, name)]
        ),
    )


def _load(root: Path, speaker: str, syllable: str) -> Iterator[Sample]:
    for tone in TONES:
        names = {"pinyin": syllable + tone, "zhuyin": SYLLABLES[syllable] + tone.strip("1")}
        yield Sample(syllable + tone, speaker, audio.read(root / SPEAKERS[speaker].format(**names)))


def _outcomes(model: Model, tests: Sequence[Sample]) -> list[tuple[bool, ...]]:
    outcomes: list[tuple[bool, ...]] = []
    for test in tests:
        forced, result = (
            model.recognize(test.audio, words=1, reject=False),
            model.recognize(test.audio),
        )
        is_wrong = result.text not in ("", test.label)
        is_right = forced.text == test.label, result.text == test.label
        outcomes.append((*is_right, is_wrong, is_wrong and result.confidence > SURE))
    return outcomes


def _tonal_models(samples: Sequence[Sample], takes: int, engine: EmbeddingEngine) -> str:
    by_speaker: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        by_speaker[sample.speaker][sample.label].append(sample)
    count = 0
    for own in by_speaker.values():
        chosen = [each.as_take() for said in own.values() for each in said[:takes]]
        classifier = fewwords.train(chosen, engine=engine).classifier
        assert isinstance(classifier, EmbeddingClassifier)
        count += classifier.models.tones is not None
    return f"{count} of {len(by_speaker)}"
