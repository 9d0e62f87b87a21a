"""The student as a streaming ONNX graph with int8 matrices.

The graph is written node by node because a traced one has neither explicit state nor the few,
fused operators that make short clips fast.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from recipes.encoder import features
from recipes.encoder.student import DIMENSIONS, TAPS, WIDTH, Block, Stem, Student, patches

Ranges = Mapping[nn.Linear, tuple[float, float]]
"""The lowest and highest input of each layer. Fixed scales make chunking irrelevant.
With no ranges, the matrices stay float32."""

WEIGHT_LIMIT = 63
"""Seven bits: x86 processors without VNNI overflow on eight."""
END = 2**31


class _Builder:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.states: dict[str, tuple[int, int]] = {}

    def op(self, kind: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node. Inputs that are not names become constants."""
        output = output or f"n{len(self.nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def with_history(self, steps: str, count: int, width: int) -> str:
        """Put the previous call's last `count` steps before `steps`, as explicit state."""
        state = f"state{len(self.states)}"
        self.states[state] = (count, width)
        joined = self.op("Concat", state, steps, axis=0)
        self.op("Slice", joined, [-count], [END], output=f"next_{state}")
        return joined

    def normalise(self, steps: str) -> str:
        return self.op("LayerNormalization", steps, np.ones(WIDTH, np.float32))

    def quantise(self, steps: str, layer: nn.Linear) -> str:
        return (
            self.op("QuantizeLinear", steps, *self._input_scale(layer)) if self._ranges else steps
        )

    def linear(
        self,
        quantised: str,
        layer: nn.Linear,
        feeds: nn.Linear | None = None,
        parameters: tuple[torch.Tensor, torch.Tensor] | None = None,
    ) -> str:
        """Apply `layer`. Output that `feeds` another is quantised for it, which is its ReLU.

        Args:
            parameters: A weight and a bias to use in place of the layer's own.
        """
        weight, bias = (each.detach().numpy() for each in parameters or (layer.weight, layer.bias))
        if not self._ranges:
            output = self.op("Gemm", quantised, weight.T, bias)
            return self.op("Relu", output) if feeds else output
        scale, zero = self._input_scale(layer)
        weight_scale = np.abs(weight).max(axis=1).clip(1e-6) / WEIGHT_LIMIT
        return self.op(
            "QGemm",
            *(quantised, scale, zero),
            np.round(weight.T / weight_scale).astype(np.int8),
            *(weight_scale, np.zeros(len(weight), np.int8)),
            np.round(bias / (scale * weight_scale)).astype(np.int32),
            *(self._input_scale(feeds) if feeds else ()),
            domain="com.microsoft",
        )

    def _input_scale(self, layer: nn.Linear) -> tuple[np.float32, np.uint8]:
        low, high = self._ranges[layer]
        scale = (high - low) / 255
        return np.float32(scale), np.uint8(round(-low / scale))

    def _constant(self, value: Any) -> str:
        array = np.asarray(value.detach() if isinstance(value, torch.Tensor) else value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name


def build(student: Student, ranges: Ranges) -> onnx.ModelProto:
    """The graph from `power` (hops, bins) to `frames` (frames, DIMENSIONS + 1)."""
    graph = _Builder(ranges)
    steps = _stem(graph, _step_features(graph), student.stem)
    for block in student.blocks:
        assert isinstance(block, Block)
        steps = _block(graph, steps, block)
    output = graph.linear(graph.quantise(graph.normalise(steps), student.head), student.head)
    graph.op("Reshape", output, [-1, DIMENSIONS + 1], output="frames")

    def declare(shapes: Mapping[str, tuple[int | str, int]]) -> list[onnx.ValueInfoProto]:
        return [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]

    next_states = {f"next_{name}": shape for name, shape in graph.states.items()}
    inputs = declare({"power": ("hops", len(features.BIN_HERTZ)), **graph.states})
    outputs = declare({"frames": ("frames", DIMENSIONS + 1), **next_states})
    return helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )


def _step_features(graph: _Builder) -> str:
    """The counterpart of `features.step_features`, with the filterbank before it."""
    op, bands = graph.op, features.BANDS
    energies = op("MatMul", "power", features.filterbank())
    mel = op("Slice", energies, [0], [bands], [1])
    mel = op("Reshape", mel, [-1, features.HOPS_PER_STEP * bands])
    loudness = op(
        "Reshape", op("Slice", energies, [bands], [END], [1]), [-1, features.HOPS_PER_STEP]
    )
    loudest = graph.with_history(op("ReduceMax", loudness, axes=[1]), features.LEVEL_STEPS, 1)
    levels = op("MaxPool", op("Reshape", loudest, [1, 1, -1]), kernel_shape=[features.LEVEL_STEPS])
    levels = op("Add", op("Reshape", levels, [-1, 1]), features.SILENCE)
    previous, level = op("Slice", levels, [0], [-1]), op("Slice", levels, [1], [END])
    log_mel = op("Log", op("Add", op("Div", mel, level), features.FLOOR))
    log_mel = op("Div", op("Sub", log_mel, features.LOG_CENTRE), features.LOG_SPREAD)
    rise = op("Sub", op("Log", level), op("Log", previous))
    return op("Concat", log_mel, op("Clip", rise, -features.MAX_RISE, features.MAX_RISE), axis=1)


def _stem(graph: _Builder, steps: str, stem: Stem) -> str:
    op, size = graph.op, features.STEP_FEATURES
    joined = graph.with_history(steps, 1, size)
    pairs = op("Concat", op("Slice", joined, [0], [-1]), op("Slice", joined, [1], [END]), axis=1)
    # One matrix that is mostly zeros is three times as fast as cutting out the patches.
    units = patches(torch.eye(2 * size).view(-1, 2, size))
    weight = (units @ stem.filters.weight.T).flatten(1).T
    sliding = weight, stem.filters.bias.repeat(units.shape[1])
    found = graph.linear(graph.quantise(pairs, stem.filters), stem.filters, stem.filtered, sliding)
    filtered = graph.linear(found, stem.filtered)
    return op("Add", filtered, graph.linear(graph.quantise(pairs, stem.whole), stem.whole))


def _block(graph: _Builder, steps: str, block: Block) -> str:
    op = graph.op
    joined = graph.with_history(steps, TAPS - 1, WIDTH)
    # Only as a two-dimensional, channels-last convolution does this get a fast kernel.
    image = op("Transpose", op("Reshape", joined, [1, 1, -1, WIDTH]), perm=[0, 3, 1, 2])
    image = op("Conv", image, block.taps.T[:, None, None], group=WIDTH)
    mixed = op("Reshape", op("Transpose", image, perm=[0, 2, 3, 1]), [-1, WIDTH])
    quantised = graph.quantise(graph.normalise(mixed), block.expand)
    update = graph.linear(
        graph.linear(quantised, block.expand, feeds=block.contract), block.contract
    )
    residual = op("Slice", joined, [block.centre], [block.centre - (TAPS - 1) or END])
    return op("Add", residual, update)
