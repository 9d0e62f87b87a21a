"""File-name patterns, such as "{label}_{speaker}_*"."""

import re
from pathlib import PurePath

from fewwords.corpus.spelling import normalise
from fewwords.errors import CorpusError

_GROUPS = {"{label}": "(?P<label>[^/]+{})", "{speaker}": "(?P<speaker>[^/]+{})"}
_STAR = "[^/]*{}"


class Pattern:
    """It matches the end of a path, from a slash on, with or without the extension."""

    def __init__(self, text: str) -> None:
        self._text = text
        parts = re.split(r"(\{[^{}]*\}|\*)", normalise(text).replace("\\", "/"))
        if parts.count("{label}") != 1 or parts.count("{speaker}") > 1:
            raise CorpusError(
                f'The pattern "{text}" needs {{label}} once, and may have {{speaker}} once, '
                'as in "{label}_{speaker}_*".'
            )
        self._shortest, self._longest = _compile(parts, "?"), _compile(parts, "")

    def match(self, path: PurePath) -> tuple[str, str | None] | None:
        """The label and the speaker in `path`. A name that splits in two ways is an error."""
        for name in (normalise(each.as_posix()) for each in (path.with_suffix(""), path)):
            shortest, longest = self._shortest.search(name), self._longest.search(name)
            if not shortest or not longest or not normalise(shortest["label"]):
                continue
            for part, value in shortest.groupdict().items():
                if value != longest[part]:
                    raise CorpusError(
                        f'{path} fits "{self._text}" in two ways: its {part} could be "{value}" or '
                        f'"{longest[part]}". Give the pattern a * for each other part of the name, '
                        "or use a manifest."
                    )
            return normalise(shortest["label"]), shortest.groupdict().get("speaker")
        return None


def by_subfolder(depth: int) -> str:
    """The pattern that reads a folder as usual, if its takes' paths have `depth` parts."""
    return "/".join(["{label}", *["{speaker}"] * (depth > 2), *["*"] * max(1, depth - 2)])


def _compile(parts: list[str], laziness: str) -> re.Pattern[str]:
    # Any other placeholder, such as {take}, matches like a star.
    regex = "".join(
        _GROUPS.get(part, _STAR).format(laziness) if index % 2 else re.escape(part)
        for index, part in enumerate(parts)
    )
    return re.compile(rf"(^|/){regex}$", re.IGNORECASE)
