"""Parses JSGF, by recursive descent. A parser generator is ten times too slow for a long list."""

import math
import re
from collections.abc import Iterator
from typing import NoReturn

from fewwords.corpus.spelling import normalise
from fewwords.errors import GrammarError
from fewwords.grammar.rules import Choice, Items, Kind, Mark, Rules

# A word is whatever is not white space or punctuation of JSGF's own, so any script will do. The
# words that stand together on a line are one token, which saves most of the work in a list.
_TOKEN = re.compile(
    r"""
    (?: \s+ | //[^\n]* | /\*.*?\*/ )*+
    (?: (?P<words> [^\n;=|*+<>()\[\]{}/"“”]+ )
      | (?P<name> <[^<>\n]+> )
      | (?P<quoted> "(?:\\.|[^"\\\n])*+" | “[^”\n]*” )
      | (?P<tag> \{(?:\\.|[^}\\])*+\} )
      | (?P<weight> /\s*+(?:\d++\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?[fFdD]?\s*/ )
      | (?P<symbol> .? )
    )""",
    re.VERBOSE | re.DOTALL,
)
_HEADER = re.compile(r"#\s*JSGF", re.IGNORECASE)
_CLOSING = {"(": ")", "[": "]"}


def parse(text: str) -> Rules:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))  # a comment ends with its line
    return _Parser(text).read()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._line, self._start, self._end = 1, 0, 0  # of the next token
        self._advance()
        self._rules = {"<NULL>": Choice([()]), "<VOID>": Choice()}
        self._prefixes: tuple[str, ...] = ()
        self._found = Rules(Choice(), set(), {})

    def read(self) -> Rules:
        if _HEADER.match(self._token):
            self._advance()
            self._accept(";")
        if self._token.split()[:1] == ["grammar"]:
            self._grammar_name()
        while self._token:
            self._rule()
        if not self._found.public.options:
            raise GrammarError('no rule is public. Put "public" before the rule that callers say.')
        return self._found

    def _grammar_name(self) -> None:
        """A rule's name may be qualified by the grammar's, whole or only its last part."""
        match [word for tokens in self._run_of_words() for word in tokens.split()]:
            case [_, name] if self._accept(";"):
                self._prefixes = f"<{name}.", f"<{name.rpartition('.')[2]}."
            case _:
                self._fail()

    def _run_of_words(self) -> Iterator[str]:
        while self._kind == "words":
            yield normalise(self._take("words"))

    def _rule(self) -> None:
        if self._accept("import"):
            raise GrammarError("imports are not supported. Copy the rules into this file.")
        is_public = self._accept("public")
        rule = self._named(self._take("name"))
        if rule.is_defined:
            raise GrammarError(f"the rule {rule.name or 'of that name'} is defined twice.")
        self._expect("=")
        body = self._choice(";")
        rule.options, rule.weights, rule.is_defined = body.options, body.weights, True
        if is_public:
            self._found.public.options.append((Mark(Kind.INTENT, rule.name[1:-1].strip()), rule))

    def _named(self, token: str) -> Choice:
        if token not in self._rules:
            name = normalise(token)
            if prefix := next(filter(name.startswith, self._prefixes), None):
                name = "<" + name.removeprefix(prefix)
            self._rules[token] = self._rules.setdefault(name, Choice(name=name, is_defined=False))
        return self._rules[token]

    def _choice(self, closing: str) -> Choice:
        options, weights = [], []
        while True:
            weight = self._weight() if self._kind == "weight" else 1.0
            option = self._sequence()
            if weight:
                options.append(option)
                weights.append(weight)
            if not self._accept("|"):
                self._expect(closing)
                return Choice(options, weights if len(set(weights)) > 1 else [])

    def _weight(self) -> float:
        if math.isinf(weight := float(self._token[1:-1].strip().rstrip("fFdD"))):
            self._fail("has a weight that is too large.")
        self._advance()
        return weight

    def _sequence(self) -> Items:
        items: list[str | Mark | Choice] = []
        last = None  # where the item begins that a tag or a repeat would apply to
        while True:
            kind, token = self._kind, self._token
            if kind == "words":
                items += (words := self._words(token))
                last = len(items) - 1 if words else last
            elif kind == "quoted":
                last = len(items)
                items += self._words(_unquote(token))
            elif kind == "name":
                last = len(items)
                items.append(self._named(token))
            elif token in _CLOSING:
                last = len(items)
                self._advance()
                group = self._choice(_CLOSING[token])
                items.append(Choice([(group,), ()]) if token == "[" else group)
                continue
            elif last is None:
                self._fail()
            elif kind == "tag":
                items.append(mark := self._mark())
                if mark.kind is Kind.SLOT_END:
                    items.insert(last, Mark(Kind.SLOT_START, mark.text))
            elif token in ("*", "+"):
                once, more = Choice([tuple(items[last:])]), Choice()
                more.options = [(once, more), ()]
                items[last:] = [once, more] if token == "+" else [more]
            else:
                return tuple(items)
            self._advance()

    def _words(self, text: str) -> list[str]:
        words, lines = normalise(text).split(), self._found.word_lines
        for word in words:
            lines.setdefault(word, self._line)
        return words

    def _mark(self) -> Mark:
        tag = self._token[1:-1].strip()
        if not _is_quoted(tag) and tag.count("{") > tag.count("\\{") + tag.count("\\}"):
            self._fail("has a tag with no closing brace. Inside a tag, write \\{ for a brace.")
        if not (slot := re.fullmatch(r"(?is)slot\s*:(.*)", tag)):
            mark = Mark(Kind.TAG, _unquote(tag))
        elif name := normalise(_unquote(slot[1].strip())):
            mark = Mark(Kind.SLOT_END, name)
        else:
            self._fail("has a slot with no name. Write it as {slot:size}.")
        self._found.kinds.add(mark.kind)
        return mark

    def _advance(self) -> None:
        match = _TOKEN.match(self._text, self._end)
        assert match  # a symbol is any character, or the end
        self._kind = str(match.lastgroup)
        self._token = match[self._kind].rstrip()
        start, self._end = match.span(self._kind)
        self._line += self._text.count("\n", self._start, start)
        self._start = start

    def _accept(self, token: str) -> bool:
        if is_next := self._token == token:
            self._advance()
        return is_next

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            self._fail()

    def _take(self, kind: str) -> str:
        if self._kind != kind:
            self._fail()
        token = self._token
        self._advance()
        return token

    def _fail(self, fault: str = "") -> NoReturn:
        usual = "is not valid JSGF. Check the brackets, and that each rule ends with a semicolon."
        column = self._start - self._text.rfind("\n", 0, self._start)
        raise GrammarError(f"line {self._line}, column {column} {fault or usual}")


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] + text[-1] in ('""', "“”")


def _unquote(text: str) -> str:
    text = text[1:-1] if _is_quoted(text) else text
    return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text
