"""Step 6: quantise the student, and cluster its frames into general units of speech."""

import json
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from fewwords.audio import Audio, Floats
from fewwords.engines.embedding.encoder.network import Encoder
from fewwords.engines.embedding.training.codebook import learn_codebook
from fewwords.engines.embedding.tuning import Tuning
from recipes.encoder import features, graph
from recipes.encoder.batches import Batches
from recipes.encoder.store import FRAME, RATE, ClipStore
from recipes.encoder.student import DELAY_FRAMES, MEMORY_STEPS, Student

CALIBRATION_ROWS = 128
CLIPPED_SHARE = 1e-5
UNIT_CLIPS = 1_500


def export(work: Path, output: Path, seed: int, *, quantise: bool) -> None:
    student = Student()
    student.load_state_dict(torch.load(work / "student.pt", map_location="cpu"))
    batches = Batches(work, CALIBRATION_ROWS, seed, "cpu")
    examples = batches.mix(batches.layouts[0], 0).features
    del batches  # it holds all the speech, which the codebook reads again
    encoder = to_onnx(student, examples if quantise else None)
    (output / "encoder.onnx").write_bytes(encoder)
    units = _filler_codebook(Encoder(encoder), ClipStore(work / "speech"), seed)
    np.save(output / "filler_codebook.npy", units.astype(np.float16))


def to_onnx(student: Student, examples: torch.Tensor | None) -> bytes:
    """The encoder file: int8, with scales fitted to the features in `examples`, or else float32."""
    model = graph.build(student, {} if examples is None else _input_ranges(student, examples))
    front_end = {
        "rate": RATE,
        "window": features.WINDOW,
        "hop": features.HOP,
        "step": features.HOP * features.HOPS_PER_STEP,
        "frame": FRAME,
        "delay_frames": DELAY_FRAMES,
        "memory_steps": 1 + MEMORY_STEPS,
    }
    onnx.helper.set_model_props(model, {"front_end": json.dumps(front_end)})
    return bytes(model.SerializeToString())


def _filler_codebook(encoder: Encoder, speech: ClipStore, seed: int) -> Floats:
    """The sounds of speech in many languages."""
    rng = np.random.default_rng(seed)
    clips = (speech.clips[index] for index in rng.choice(len(speech.clips), UNIT_CLIPS))
    frames = np.concatenate([encoder.encode(Audio(speech.samples(c.span), RATE)) for c in clips])
    return learn_codebook(frames, Tuning(), seed)


@torch.no_grad()
def _input_ranges(student: Student, examples: torch.Tensor) -> graph.Ranges:
    ranges = {}

    def record(layer: nn.Linear, inputs: tuple[torch.Tensor, ...]) -> None:
        values = inputs[0].flatten()
        count = 1 + int(CLIPPED_SHARE * len(values))
        lowest, highest = -(-values).topk(count).values[-1], values.topk(count).values[-1]
        ranges[layer] = (min(float(lowest), 0), float(highest))

    layers = [module for module in student.modules() if isinstance(module, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    student(examples)
    for hook in hooks:
        hook.remove()
    return ranges
