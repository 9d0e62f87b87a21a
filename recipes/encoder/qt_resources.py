"""Reads a Qt resource file (.rcc), which is where GCompris keeps the text of its words."""

import struct
import zlib
from collections.abc import Iterator

HEADER = struct.Struct(">8xIII")
NODE = struct.Struct(">IH4xI8x")
COMPRESSED, DIRECTORY = 1, 2


def read_resources(archive: bytes) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file, whatever its folder. The tree ends the archive."""
    tree, data, names = HEADER.unpack_from(archive)
    for name_offset, flags, data_offset in NODE.iter_unpack(archive[tree:]):
        if not flags & DIRECTORY:
            (letters,) = struct.unpack_from(">H", archive, names + name_offset)
            (name,) = struct.unpack_from(f"6x{2 * letters}s", archive, names + name_offset)
            (size,) = struct.unpack_from(">I", archive, data + data_offset)
            (content,) = struct.unpack_from(f"4x{size}s", archive, data + data_offset)
            unpacked = zlib.decompress(content[4:]) if flags & COMPRESSED else content
            yield name.decode("utf-16-be"), unpacked
