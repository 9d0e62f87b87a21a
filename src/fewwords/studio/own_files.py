"""The JSON files in the studio's hidden subfolder. docs/studio.md lists them."""

import json
from pathlib import Path
from typing import Any

from fewwords.errors import CorpusError, file_errors
from fewwords.storage.files import read_text, write_atomically

OWN_FOLDER = ".fewwords-studio"


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path, CorpusError))
    except ValueError as error:
        raise CorpusError(f"{path} is damaged: {error}. Repair it or remove it.") from error


def write_json(path: Path, content: object) -> None:
    with file_errors(CorpusError, path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
    # A name that is not Unicode becomes an escape, which JSON reads back as it was.
    text = json.dumps(content, ensure_ascii=False, indent=1).encode(errors="backslashreplace")
    write_atomically(path, text, CorpusError)
