"""Write the bundled file."""

import json
from collections.abc import Sequence

import numpy as np
import safetensors.numpy
import torch

from recipes.text.network import OUTPUT_SCALE, Network


@torch.no_grad()
def export(network: Network, tags: Sequence[str]) -> bytes:
    """The file that `TextModel` reads. Matrices are int8, with a scale for each row."""
    # The features are folded into each letter's embedding, so running needs no PanPhon.
    embeddings = network.tags + network.articulation(network.features)
    embeddings[0] = 0  # the number of no tag
    weights = {
        "tags.weight": embeddings,
        **network.blocks.state_dict(prefix="blocks."),
        "means.weight": OUTPUT_SCALE * network.means.weight,
        "means.bias": OUTPUT_SCALE * network.means.bias,
        **network.log_durations.state_dict(prefix="log_durations."),
    }
    arrays = {}
    for name, tensor in weights.items():
        array = tensor.numpy()
        if array.ndim == 2:
            scale = np.abs(array).max(axis=1, keepdims=True).clip(1e-9) / 127
            arrays[name.replace("weight", "scale")] = scale
            array = (array / scale).round().astype(np.int8)
        arrays[name] = array
    return safetensors.numpy.save(arrays, {"tags": json.dumps(tags, ensure_ascii=False)})
