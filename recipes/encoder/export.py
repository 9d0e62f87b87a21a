"""Step 4: quantise the student, and write it with the front-end parameters that it expects."""

from __future__ import annotations

import json
from pathlib import Path

import onnx
import torch
from torch import nn

from recipes.encoder import features, graph
from recipes.encoder.batches import Batches
from recipes.encoder.clips import FRAME, RATE
from recipes.encoder.student import DELAY_FRAMES, LOOK_AHEAD, TAPS, Student

CALIBRATION_BATCHES = 4
CLIPPED_SHARE = 1e-5


def export(work: Path, output: Path, seed: int) -> None:
    student = Student()
    student.load_state_dict(torch.load(work / "student.pt", map_location="cpu"))
    batches = Batches(work, seed)
    examples = torch.cat([batches[step].features for step in range(CALIBRATION_BATCHES)])
    output.write_bytes(to_onnx(student, examples))


def to_onnx(student: Student, examples: torch.Tensor) -> bytes:
    """The encoder file, with its int8 scales fitted to the features in `examples`."""
    model = graph.build(student, _input_ranges(student, examples))
    front_end = {
        "rate": RATE,
        "window": features.WINDOW,
        "hop": features.HOP,
        "step": features.HOP * features.HOPS_PER_STEP,
        "frame": FRAME,
        "delay_frames": DELAY_FRAMES,
        "memory_steps": 2 + len(LOOK_AHEAD) * (TAPS - 1),
    }
    onnx.helper.set_model_props(model, {"front_end": json.dumps(front_end)})
    return bytes(model.SerializeToString())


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
