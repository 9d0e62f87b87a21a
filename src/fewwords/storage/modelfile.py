"""The model file: safetensors, with JSON metadata and a checksum. See docs/model-format.md."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from fewwords.errors import ModelError, file_errors
from fewwords.storage.files import write_atomically

FORMAT = 4
_FORMAT_3_THRESHOLD = 0.5
_METADATA_KEY = "fewwords"


@dataclass(frozen=True)
class Stored:
    """Everything that a trained classifier's results depend on."""

    engine: str
    entries: tuple[str, ...]
    settings: dict[str, Any]
    """Anything that JSON can hold."""
    tensors: dict[str, NDArray[Any]]
    format: int = FORMAT
    """The format of the file that this was read from. Each engine upgrades older ones."""

    def weights(self, name: str, *shape: int) -> NDArray[np.float32]:
        """The tensor called `name`, which must be finite float32 numbers of `shape`."""
        tensor = self.tensors.get(name, np.empty(0))
        if tensor.shape != shape or tensor.dtype != np.float32 or not np.isfinite(tensor).all():
            raise ModelError(f'its tensor "{name}" is not finite float32 of shape {shape}.')
        return tensor


def write(path: Path, stored: Stored, training: dict[str, Any]) -> None:
    """Save `stored`, with the facts about its `training` that `info` shows."""
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in stored.tensors.items()}
    header = {
        "format": stored.format,
        "engine": stored.engine,
        "entries": stored.entries,
        "settings": stored.settings,
        "training": training,
    }
    metadata = json.dumps(header | {"checksum": _checksum(header, tensors)})
    write_atomically(path, safetensors.numpy.save(tensors, {_METADATA_KEY: metadata}), ModelError)


def read(path: Path) -> tuple[Stored, dict[str, Any]]:
    """The inverse of `write`."""
    try:
        # Python opens it too, because its errors for a missing file or a folder are clearer.
        with file_errors(ModelError, path, "read"), path.open(), safe_open(path, "numpy") as file:
            header = _parse_header(path, file.metadata() or {})
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header.pop("checksum") != _checksum(header, tensors):
            raise ModelError(f"{path} is damaged: its checksum is wrong. Copy or train it again.")
        entries = tuple(header["entries"])
        _check_vocabulary(entries, header["training"])
        _check_threshold(header["training"].get("threshold", 0))
        if header["format"] == 3 and header["training"].get("threshold") == _FORMAT_3_THRESHOLD:
            # That was the default for its own confidence, which loading replaces.
            del header["training"]["threshold"]
        stored = Stored(header["engine"], entries, header["settings"], tensors, header["format"])
        return stored, header["training"]
    except (SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise ModelError(
            f"{path} is not a fewwords model, or is truncated or damaged ({error})."
        ) from error


def has_signature(path: Path) -> bool:
    """Whether a file starts as a model does: with its header's 64-bit length, and then JSON."""
    if not path.is_file():  # a pipe could not be read a second time
        return False
    with file_errors(ModelError, path, "read"), path.open("rb") as file:
        return file.read(9)[4:] == b"\0\0\0\0{"


def _parse_header(path: Path, metadata: dict[str, str]) -> dict[str, Any]:
    if _METADATA_KEY not in metadata:
        raise ModelError(f"{path} is a safetensors file, but not a fewwords model.")
    header: dict[str, Any] = json.loads(metadata[_METADATA_KEY])
    if header["format"] > FORMAT:
        raise ModelError(
            f"{path} has format {header['format']}, and this release reads up to {FORMAT}. "
            "Upgrade fewwords."
        )
    return header


def _check_vocabulary(entries: tuple[str, ...], training: dict[str, Any]) -> None:
    if not entries or not all(isinstance(entry, str) and entry.strip() for entry in entries):
        raise ValueError("an entry is not text")
    counts = (training["seed"], training["speakers"], *(training["takes"][e] for e in entries))
    if not all(isinstance(count, int) and count >= 0 for count in counts):
        raise ValueError("its record of training is not whole numbers")
    if not isinstance(training.get("grammar", ""), str):
        raise ValueError("its grammar is not text")


def _check_threshold(threshold: Any) -> None:
    if type(threshold) not in (int, float) or not 0 <= threshold <= 1:
        raise ValueError("its threshold is not a number from 0 to 1")


def _checksum(header: dict[str, Any], tensors: dict[str, NDArray[Any]]) -> int:
    checksum = zlib.crc32(json.dumps(header).encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].tobytes(), checksum)
    return checksum
