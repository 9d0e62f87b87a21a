"""Parses JSGF, and expands its rules into an `Automaton`."""

import re

from lark import Lark, Token, Tree, UnexpectedInput

from fewwords.corpus.spelling import normalise
from fewwords.errors import GrammarError
from fewwords.grammar.automaton import END, START, Automaton
from fewwords.grammar.meaning import Kind, Mark

# A word is whatever is not white space or punctuation of JSGF's own, so any script will do.
_SYNTAX = r"""
start: _HEADER? ("grammar" WORD ";")? (imported | rule)*
imported: "import" NAME ";"
rule: [PUBLIC] NAME "=" choice ";"
choice: option ("|" option)*
option: [WEIGHT] sequence
sequence: _item+
_item: word | reference | optional | "(" choice ")" | any_times | repeated | tagged
word: WORD | QUOTED
reference: NAME
optional: "[" choice "]"
any_times: _item "*"
repeated: _item "+"
tagged: _item TAG

PUBLIC: "public"
_HEADER.2: /#\s*JSGF[^;\n]*;?/i
NAME: /<[^<>\n]+>/
WORD: /[^\s;=|*+<>()\[\]{}\/"“”]+/
QUOTED: /"(\\.|[^"\\\n])*"/ | /“[^”\n]*”/
TAG: /\{(\\.|[^}\\])*\}/
WEIGHT: /\/\s*(\d+\.?\d*|\.\d+)\s*\//
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*[\s\S]*?\*\//
"""
_PARSER = Lark(_SYNTAX, parser="lalr")


def parse(text: str) -> Automaton:
    """The automaton of any one of the grammar's public rules."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))  # a comment ends with its line
    try:
        tree = _PARSER.parse(text)
    except UnexpectedInput as error:
        raise GrammarError(
            f"line {error.line}, column {error.column} is not valid JSGF. "
            "Check the brackets, and that each rule ends with a semicolon."
        ) from error
    rules: dict[str, Tree[Token]] = {}
    public = []
    for statement in (child for child in tree.children if isinstance(child, Tree)):
        if statement.data == "imported":
            raise GrammarError("imports are not supported. Copy the rules into this file.")
        is_public, token, body = statement.children
        assert isinstance(body, Tree)
        if (name := normalise(str(token))) in rules:
            raise GrammarError(f"the rule {name} is defined twice.")
        rules[name] = body
        if is_public:
            public.append(name)
    if not public:
        raise GrammarError('no rule is public. Put "public" before the rule that callers say.')
    expander = _Expander(rules)
    try:
        for name in public:
            start = expander.automaton.link(START, mark=Mark(Kind.INTENT, name[1:-1].strip()))
            expander.expand_rule(name, start, END)
    except RecursionError as error:
        raise GrammarError("its rules or brackets are nested too deeply.") from error
    return expander.automaton


class _Expander:
    """Thompson's construction. No expansion adds a move into `source` or out of `target`."""

    def __init__(self, rules: dict[str, Tree[Token]]) -> None:
        self.automaton = Automaton()
        self._rules = rules
        self._open_rules: dict[str, tuple[int, int]] = {}

    def expand_rule(self, name: str, source: int, target: int) -> None:
        if name == "<NULL>":
            self.automaton.link(source, target)
        elif name in self._open_rules:
            start, end = self._open_rules[name]
            if target != end:
                raise GrammarError(f"the rule {name} may refer to itself only at its very end.")
            self.automaton.link(source, start)
        elif name in self._rules:
            start = self.automaton.link(source)
            self._open_rules[name] = (start, target)
            self._expand(self._rules[name], start, target)
            del self._open_rules[name]
        elif name != "<VOID>":
            raise GrammarError(f"the rule {name} is not defined.")

    def _expand(self, node: Tree[Token] | Token, source: int, target: int) -> None:
        assert isinstance(node, Tree)
        automaton, parts = self.automaton, node.children
        match node.data:
            case "choice":
                for option in parts:
                    self._expand(option, source, target)
            case "option":
                weight, sequence = parts
                if weight is None or float(str(weight).strip("/")):
                    self._expand(sequence, source, target)
            case "sequence":
                for part in parts[:-1]:
                    self._expand(part, source, after := automaton.add_state())
                    source = after
                self._expand(parts[-1], source, target)
            case "word":
                token = parts[0]
                assert isinstance(token, Token)
                for word in normalise(_unquote(token)).split():
                    automaton.word_lines.setdefault(word, token.line)
                    source = automaton.link(source, word=word)
                automaton.link(source, target)
            case "reference":
                self.expand_rule(normalise(str(parts[0])), source, target)
            case "optional":
                self._expand(parts[0], source, target)
                automaton.link(source, target)
            case "any_times" | "repeated":
                start, end = automaton.link(source), automaton.add_state()
                self._expand(parts[0], start, end)
                automaton.link(end, start)
                automaton.link(end, target)
                if node.data == "any_times":
                    automaton.link(source, target)
            case "tagged":
                mark = _mark(str(parts[1])[1:-1].strip())
                if mark.kind is Kind.SLOT_END:
                    source = automaton.link(source, mark=mark._replace(kind=Kind.SLOT_START))
                self._expand(parts[0], source, end := automaton.add_state())
                automaton.link(end, target, mark=mark)


def _mark(tag: str) -> Mark:
    if not (slot := re.fullmatch(r"slot\s*:(.*)", tag, re.IGNORECASE | re.DOTALL)):
        return Mark(Kind.TAG, _unquote(tag))
    if not (name := normalise(_unquote(slot[1].strip()))):
        raise GrammarError("a slot has no name. Write it as {slot:size}.")
    return Mark(Kind.SLOT_END, name)


def _unquote(text: str) -> str:
    if len(text) > 1 and text[0] + text[-1] in ('""', "“”"):
        text = text[1:-1]
    return re.sub(r"\\(.)", r"\1", text)
