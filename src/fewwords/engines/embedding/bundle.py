"""The files that ship with the engine. A model keeps its own copies of them."""

import json
from importlib.resources import files

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.confidence.model import ConfidenceModel
from fewwords.engines.embedding.encoder.cache import FrameCache
from fewwords.engines.embedding.encoder.network import Encoder

FOLDER = files("fewwords.engines.embedding") / "bundled"


def encoder_graph() -> bytes:
    return (FOLDER / "encoder.onnx").read_bytes()


def encoder(cache: FrameCache | None = None) -> Encoder:
    return Encoder(encoder_graph(), cache)


def filler_codebook() -> Floats:
    with (FOLDER / "filler_codebook.npy").open("rb") as file:
        return np.asarray(np.load(file), np.float32)


def confidence(name: str = "confidence.json") -> ConfidenceModel:
    return ConfidenceModel(json.loads((FOLDER / name).read_bytes()))
