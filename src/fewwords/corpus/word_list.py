"""Word lists, as people, word processors and spreadsheets save them.

A line is `entry`, `entry = spelling` or `entry = /IPA/`. What could mean two things is refused.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from fewwords.corpus.folder import AUDIO_EXTENSIONS
from fewwords.corpus.spelling import RESERVED, holds_unknown_word, normalise
from fewwords.corpus.takes import TypedEntry
from fewwords.errors import CorpusError

MAX_LINES = 50_000
MAX_LINE_CHARACTERS = 1_000
MAX_FAULTS_SHOWN = 10
MIN_NUMBERED_LINES = 3

# A comma, a slash or a hash inside quotes or /IPA/ has no special meaning.
_QUOTED = r'"(?:[^"]|"")*"|“[^“”]*”|„[^“”]*[“”]|«[^«»]*»'
_LITERAL = re.compile(rf"{_QUOTED}|(?<![^\s=])/[^/=]+/")
# "# = hash" is no comment: it names a telephone key.
_COMMENT = re.compile(r"^\s*(#(?!\s*=\s*[^\s=])|//).*|(?<=\s)(#|//)\s*[^\s=].*")
_QUOTED_COMMENT = re.compile(r'"(#|//) +[^\s=].*"')
"""A spreadsheet quotes a comment that has a comma in it."""
_BULLETS = "•◦▪‣·●○■\uf0b7"
_MARKER = re.compile(
    rf"""^( [{_BULLETS}]\s*          # •yes
          | ([-–—*+]|\(?\d+[.)])\s+  # - yes, 1. yes, (1) yes
          | \d+[.)](?=[^\W\d])       # 1.yes, but not 1.5
         )(?=[^\s=])                 # in "* = star", it is the entry""",
    re.VERBOSE,
)
_BLANK = re.compile(f'(""|[{_BULLETS}]|[-–—=_*~]{{3,}})?')
"""Nothing, an empty cell, a bullet alone, or a rule such as "-----"."""
_CELL_ENDS = ",;\t|，、；،"
_EMPTY_CELLS = re.compile(f'^(""[{_CELL_ENDS}])+|([{_CELL_ENDS}]"")+$')
_SEPARATOR = re.compile(rf"[{_CELL_ENDS}]|/|[:：](?!\d)|\s[-–—]\s|->|→|^>")
_OTHER_FORMATS = {
    r"\x00": "is not UTF-8 text. Save it as UTF-8.",
    r"\x1b\[": "has a terminal's colour codes in it. Save it as plain text.",
    r"\A\{\\rtf": "is rich text (RTF). Save it as plain text.",
    r"(?m)^(#JSGF|public *<)": "is a grammar. Give it a name that ends in .jsgf.",
}
_HEADING = re.compile(
    r"(my )?(words?|word list|entry|entries|labels?|phrases?|commands|vocabulary)", re.IGNORECASE
)
_RECORDING = re.compile(rf"\S\.({'|'.join(AUDIO_EXTENSIONS)})\b", re.IGNORECASE)


def make_word_list(lines: str | Iterable[object]) -> list[TypedEntry]:
    """Typed entries for `train` and `evaluate`, from a word list's text or from its lines.

    >>> model = fewwords.train(make_word_list(["yes", "no", "0 = zero", "0 = oh"]), language="en")
    """
    text = lines if isinstance(lines, str) else "\n".join(map(str, lines))
    return parse_word_list(text, "The word list")


def parse_word_list(text: str, name: str) -> list[TypedEntry]:
    """The typed entries of a word list, in order. One error reports the faulty lines.

    Args:
        name: What messages call the list: usually its path.
    """
    for pattern, fault in _OTHER_FORMATS.items():
        if re.search(pattern, text):
            raise CorpusError(f"{name} {fault}")
    lines = text.splitlines()
    if sum(1 for line in lines if line.strip(f" {_CELL_ENDS}")) > MAX_LINES:
        raise CorpusError(f"{name} has more than {MAX_LINES:,} lines. Train on a part of it.")
    _refuse_bare_numbering(lines, name)
    typed: list[TypedEntry] = []
    faults = []
    for number, line in enumerate(lines, start=1):
        place = f"{name}, line {number}"
        try:
            if parsed := _parse_line(line):
                if not typed and _HEADING.fullmatch(_bare(line)):
                    raise ValueError("it looks like a heading. Remove it, or put it in quotes.")
                typed.append(TypedEntry(*parsed, place))
        except ValueError as error:
            faults.append(f"{place}: {error}")
    if len(faults) > MAX_FAULTS_SHOWN:
        faults[MAX_FAULTS_SHOWN:] = [f"{len(faults):,} lines have faults in all."]
    if faults:
        raise CorpusError("\n".join(faults))
    if not typed:
        raise CorpusError(f"{name} has no entries. Type one word or phrase on each line.")
    return typed


def _parse_line(line: str) -> tuple[str, str] | None:
    """The entry and its spelling, or None for a blank line or a comment."""
    if len(line) > MAX_LINE_CHARACTERS:
        raise ValueError(f"it has over {MAX_LINE_CHARACTERS:,} characters. Give one entry a line.")
    # `normalise` would turn a tab between two cells into a space.
    line = _bare("\t".join(map(normalise, line.split("\t"))))
    if _BLANK.fullmatch(line) or _QUOTED_COMMENT.fullmatch(line):
        return None
    if re.fullmatch(_QUOTED, line) and "=" in line:
        line = _unquote(line)  # a spreadsheet quotes the whole cell
    sides = _sides(line)
    entry, spelling = (normalise(_unquote(side)) for side in (sides[0], sides[-1]))
    if not entry or not spelling:
        raise ValueError(f'"{line}" lacks its entry or its spelling. Write "entry = spelling".')
    if holds_unknown_word(entry):
        raise ValueError(f"{RESERVED} Remove it: other speech is refused anyway.")
    if _RECORDING.search(line):
        raise ValueError('it names a recording. A manifest needs the header row "path,label".')
    _refuse_separators(sides)
    return entry, spelling


def _bare(line: str) -> str:
    """`line` without its comment, its bullet or number, and the empty cells around it."""
    line = _EMPTY_CELLS.sub("", line).strip(f" {_CELL_ENDS}")
    if comment := _COMMENT.search(_masked(line)):
        line = line[: comment.start()].rstrip(f" {_CELL_ENDS}")
    return _MARKER.sub("", line)


def _sides(line: str) -> list[str]:
    """The text on each side of the equals sign, or the whole line if it has none."""
    masked = _masked(line)
    signs = list(re.finditer(r"\s=\s", masked)) or list(re.finditer("=", masked))
    if len(signs) > 1:
        raise ValueError(f'"{line}" has several equals signs. Give each spelling its own line.')
    sides = [line[: signs[0].start()], line[signs[0].end() :]] if signs else [line]
    return [side.strip() for side in sides]


def _refuse_separators(sides: Sequence[str]) -> None:
    """Refuse what could be several entries, or an entry and its spelling, as well as one phrase."""
    *entry, spelling = map(_masked, sides)
    if any('"' in side for side in (*entry, spelling)):
        raise ValueError("it has a quote mark with no partner.")
    if spelling.startswith(("/", "[")) or re.search(r"\s/.+/$", sides[-1]):
        raise ValueError('IPA stands alone between two slashes. Write "entry = /IPA/".')
    in_entry = re.search(f"[{_CELL_ENDS}]", entry[0]) if entry else None
    if found := in_entry or _SEPARATOR.search(spelling):
        mark = "a tab" if found[0] == "\t" else f'"{found[0].strip()}"'
        raise ValueError(
            f"it has {mark}, so it could mean several things. Give each entry or variant its own "
            'line, write "entry = spelling", or put a whole phrase in double quotes.'
        )


def _refuse_bare_numbering(lines: Sequence[str], name: str) -> None:
    """In "1 yes", "2 no", "3 stop", the numbers may be numbering, entries or words to be said."""
    found = {n: re.match(r"\s*(\d{1,5}) +[^\s=#]", line) for n, line in enumerate(lines, start=1)}
    numbers = {n: int(match[1]) for n, match in found.items() if match}
    counts_up = all(b == a + 1 for a, b in pairwise(numbers.values()))
    if counts_up and len(numbers) >= MIN_NUMBERED_LINES:
        raise CorpusError(
            f"{name}, line {min(numbers)}: it starts with a number, and so do the next. Write "
            '"1. yes" for numbering or "1 = yes" for the entry 1. If the number is said, put the '
            "phrase in double quotes."
        )


def _masked(line: str) -> str:
    """`line` with placeholders of the same length for what is in quotes or /IPA/."""
    return _LITERAL.sub(lambda literal: "x" * len(literal[0]), line)


def _unquote(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text
