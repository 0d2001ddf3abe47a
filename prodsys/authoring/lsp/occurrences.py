"""The names in a statement, each with its role: from its tree, or guessed from its tokens if it does not parse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prodsys.authoring.layout.words import CLAUSES, keywords_among_names
from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.scanning import Token
from prodsys.files import composed
from prodsys.language.decimals import ROUNDING_MODES
from prodsys.language.resolve.symbols import COMMANDS
from prodsys.language.syntax.tree import ParseNode

USES, MAKES, DECLARES = 0, 1, 2  # to make is to assert a relation, or to bind a variable
WITH_STEPS = ("tasks", "method")  # the statements whose last list has tasks
_WITH_VALUES = ("players", "board", "capacity")  # and those whose lists have values
_ASSERTING = ("facts", "rule", "operator")
_FIRST_NAMES = {"const": kinds.CONSTANT, "load": kinds.RELATION, "strategy": kinds.KEYWORD}
_NAMED = ("const", "type", "relation", "function", "load", "strategy", "rule", "operator", "method", "test")
_ASSERTED = "an assertion"  # a place, like the roles PATTERN, TERM, TRUTH, SET, MEMBER and STEP
_LISTS = frozenset({"items", "group", "conjunction"})
_LOGIC = frozenset({"conjunction", "disjunction", "not"})


class Occurrence(NamedTuple):
    name: str  # in NFC
    role: str
    start: int  # within quotes, if it has them
    end: int
    weight: int = USES
    owner: str = ""  # a field's relation, a member's type, or what an argument is given to
    slot: int | str = -1  # an argument's place or label, and the place of a declared field
    detail: str = ""  # the declaration of a field or a parameter, or the relation of a fact's variable


def in_tree(statement: ParseNode, text: str) -> list[Occurrence]:
    return _with_fields(sorted(_Walk(statement, text).found, key=lambda each: each.start))


def _with_fields(found: list[Occurrence]) -> list[Occurrence]:
    """In `?f.age` and `modify ?f(age=1)`, the owner is the relation of the fact."""
    facts = {each.name: each.detail for each in found if each.role == kinds.VARIABLE and each.owner == "as"}
    if not facts:
        return found
    return [each._replace(owner=facts[each.owner]) if each.owner in facts else each for each in found]


class _Walk:
    def __init__(self, statement: ParseNode, text: str) -> None:
        self.found: list[Occurrence] = []
        self._text = text
        self._keyword = keyword = statement.kind
        self._name = ""
        self._aliases = 0
        parts = list(statement.children)
        for word in keywords_among_names(statement):
            self._add(word, kinds.KEYWORD)
        if keyword == "include":
            self.found.append(Occurrence(parts[0].text, kinds.FILE, parts[0].offset, parts[0].end))
        elif keyword in _NAMED:
            name = parts.pop(0)
            self._name = composed(name.text)
            self._add(name, _FIRST_NAMES.get(keyword, keyword), USES if keyword in ("load", "strategy") else DECLARES)
        if keyword not in ("include", "load"):
            for index, part in enumerate(parts):
                self._part(part, index, is_last=part is parts[-1])

    def _add(
        self, word: ParseNode, role: str, weight: int = USES, owner: str = "", slot: int | str = -1, detail: str = ""
    ) -> None:
        start, end = word.offset, word.end
        if word.kind == "STRING":
            start, end = start + 1, end - 1
            if not composed(word.text).isidentifier():
                return
        self.found.append(Occurrence(composed(word.text), role, start, end, weight, owner, slot, detail))

    def _part(self, node: ParseNode, index: int, is_last: bool) -> None:
        """Of the statement itself."""
        kind, parts, keyword = node.kind, node.children, self._keyword
        if kind == "field":
            self._add(parts[0], kinds.FIELD, DECLARES, self._name, index, self._text[node.offset : node.end])
            self._all(parts[1:], kinds.TERM)
        elif kind == "key":
            for label in parts[1:]:
                self._add(label, kinds.FIELD, owner=self._name)
        elif kind == "decision":
            self._add(parts[0], kinds.DECISION, DECLARES)
            self._all(parts[1:], kinds.SET)
        elif kind == "head":
            self._add(parts[0], kinds.STEP, DECLARES)
            self._all(parts[1:], kinds.TERM)
        elif keyword == "var":
            self._visit(node, kinds.SET)
        elif keyword in ("derive", "askable") and index == 0:
            self._visit(node, _ASSERTED)
        elif kind == "items" and keyword in ("type", "players"):
            self._visit(node, kinds.MEMBER)
        elif kind == "items" and keyword not in _WITH_VALUES:
            is_asserted = keyword in _ASSERTING or (keyword == "test" and not is_last)
            self._visit(node, kinds.STEP if keyword in WITH_STEPS else _ASSERTED if is_asserted else kinds.PATTERN)
        elif kind == "items" and keyword == "capacity":
            self._visit(parts[0], kinds.TERM, kinds.RESOURCE)
            self._all(parts[1:], kinds.TERM)
        elif kind in CLAUSES:
            self._all(parts, _ASSERTED if kind == "given" else kinds.PATTERN)
        else:
            self._visit(node, kinds.TERM)

    def _all(self, nodes: Sequence[ParseNode], place: str) -> None:
        for node in nodes:
            self._visit(node, place)

    def _visit(self, node: ParseNode, place: str, owner: str = "", slot: int | str = -1, binds: bool = False) -> None:
        """One variable may name facts of different relations in two scopes, so the innermost `as` counts."""
        first, aliases = len(self.found), self._aliases
        self._node(node, place, owner, slot, binds)
        if self._aliases > aliases:
            self.found[first:] = _with_fields(self.found[first:])

    def _node(self, node: ParseNode, place: str, owner: str, slot: int | str, binds: bool) -> None:
        kind, parts = node.kind, node.children
        if kind == "VARIABLE":
            self._add(node, kinds.VARIABLE, MAKES if binds else USES, owner, slot)
        elif kind in ("NAME", "STRING") and place == kinds.MEMBER:
            role = place if kind == "NAME" and self._name else kinds.TERM if kind == "NAME" else kinds.VALUE
            self._add(node, role, DECLARES, self._name)
        elif kind == "NAME" and place == _ASSERTED:
            self._add(node, kinds.CALL, self._weight_of_assertion(node))
        elif kind in ("NAME", "STRING"):
            self._add(node, place if kind == "NAME" else kinds.VALUE, USES, owner, slot)
        elif kind == "call":
            self._call(node, place)
        elif kind == "group" and len(parts) == 1:
            self._visit(parts[0], kinds.TERM if place == kinds.MEMBER else place, owner, slot, binds)
        elif kind in _LISTS and place not in (kinds.TERM, kinds.TRUTH):
            self._all(parts, place)
        elif kind in _LOGIC:
            self._all(parts, kinds.TRUTH if place in (kinds.TERM, kinds.TRUTH) else kinds.PATTERN)
        elif kind == "list" and place == kinds.MEMBER:
            for part in parts:
                self._visit(part, kinds.TERM, self._name)
        elif parts:
            self._compound(node, place)

    def _compound(self, node: ParseNode, place: str) -> None:
        kind, parts = node.kind, node.children
        if kind == "comparison":
            signs = ["", *(sign.kind for sign in parts[1::2]), ""]
            for part, before, after in zip(parts[::2], signs, signs[1:], strict=False):
                self._visit(part, kinds.SET if before in ("in", "not_in") else kinds.TERM, binds=after in ("=", "in"))
        elif kind in ("conditions", "group", "exists"):
            self._all(parts, kinds.PATTERN)
        elif kind == "forall":
            self._visit(parts[0], kinds.PATTERN)
            self._visit(parts[1], place if place in (_ASSERTED, kinds.STEP) else kinds.PATTERN)
        elif kind in ("generator", "choice"):
            self._visit(parts[0], kinds.TERM)
            self._visit(parts[1], kinds.PATTERN)
            self._all(parts[2:], kinds.TERM)
        elif kind == "alias":
            relation = parts[0].children[0] if parts[0].children else parts[0]
            self._visit(parts[0], kinds.PATTERN)
            self._add(parts[1], kinds.VARIABLE, MAKES, "as", detail=composed(relation.text))
            self._aliases += 1
        elif kind == "field_of":
            self._add(parts[0], kinds.VARIABLE)
            self._add(parts[1], kinds.FIELD, owner=composed(parts[0].text))
        elif kind == "modify":
            self._add(parts[0], kinds.VARIABLE)
            self._arguments(composed(parts[0].text), parts[1:], False)
        elif kind == "indexed":
            self._add(parts[0], kinds.DECISION)
            self._all(parts[1].children, kinds.TERM)
        elif kind == "ask":
            self._visit(parts[0], _ASSERTED)
            self._all(parts[1:], kinds.TERM)
        elif kind in ("parameter", "term") and parts[0].kind == "VARIABLE":
            self._add(parts[0], kinds.VARIABLE, DECLARES, detail=self._text[node.offset : node.end])
            self._all(parts[1:], kinds.TERM)
        elif kind == "annotation":
            is_decimal = parts[0].kind == "call" and parts[0].children[0].text == "decimal"
            self._visit(parts[0].children[0] if is_decimal else parts[0], kinds.SET)
        elif kind == "option" and parts[0].text.lower() == "group" and parts[1].kind in ("NAME", "STRING"):
            self._add(parts[1], kinds.GROUP, DECLARES)
        elif kind == "option" and parts[0].text.lower() == "uses":
            for part in parts[1:]:
                self._visit(part, kinds.TERM, kinds.RESOURCE)
        elif kind != "description":
            self._all(parts[1:] if kind == "option" else parts, kinds.TERM)

    def _weight_of_assertion(self, name: ParseNode) -> int:
        return USES if name.text.lower() in COMMANDS and self._keyword in ("rule", "operator") else MAKES

    def _call(self, node: ParseNode, place: str) -> None:
        head, *arguments = node.children
        name = composed(head.text)
        if arguments and arguments[-1].kind == "generator":
            self._add(head, kinds.BUILTIN)
            self._all(arguments, kinds.TERM)
            return
        weight = self._weight_of_assertion(head) if place == _ASSERTED else USES
        self._add(head, kinds.STEP if place == kinds.STEP else kinds.CALL, weight)
        last = arguments[-1] if arguments else node
        if name.lower() == "focus" and place == _ASSERTED and not weight and last.kind in ("NAME", "STRING"):
            self._add(arguments.pop(), kinds.FOCUS if last.kind == "NAME" else kinds.GROUP)
        elif name == "round" and len(arguments) == 3 and last.text in ROUNDING_MODES:
            self._add(arguments.pop(), kinds.MODE if last.kind == "NAME" else kinds.KEYWORD)
        elif name == "count" and place not in (_ASSERTED, kinds.PATTERN, kinds.STEP):
            self._all(arguments, kinds.TRUTH)
            return
        self._arguments(name, arguments, place in (kinds.PATTERN, kinds.TRUTH) or self._keyword == "askable")

    def _arguments(self, owner: str, arguments: Sequence[ParseNode], binds: bool) -> None:
        for index, argument in enumerate(arguments):
            if argument.kind == "named":
                label, value = argument.children
                self._add(label, kinds.FIELD, owner=owner)
                self._visit(value, kinds.TERM, owner, composed(label.text), binds)
            else:
                self._visit(argument, kinds.TERM, owner, index, binds)


def in_tokens(tokens: Sequence[Token], text: str) -> list[Occurrence]:
    """Of one statement that does not parse."""
    return _with_fields(list(_guesses(tokens, text)))


def _guesses(tokens: Sequence[Token], text: str) -> Iterator[Occurrence]:
    keyword = tokens[0].text if tokens[0].kind == "statement" else ""
    nothing = Token("", "", len(text), len(text))
    padded = [nothing, nothing, *tokens, nothing]
    has_effects, pattern = keyword in ("facts", "derive", "askable", "tasks"), ""
    for index, token in enumerate(tokens):
        earlier, before, _, after = padded[index : index + 4]
        role, weight, owner, slot, detail = kinds.TERM, USES, token.callee, token.slot, ""
        if token.depth == 0 and token.text in CLAUSES:
            has_effects = token.text in ("then", "given")
        if token.kind == "variable" and token.text != "?":
            role, weight = kinds.VARIABLE, USES if has_effects else MAKES
            if before.text == "as":
                owner, detail = "as", pattern
        elif token.kind != "name" or (token.depth == 0 and token.text in CLAUSES):
            continue
        elif index == 1 and keyword in _NAMED:
            role, weight = _FIRST_NAMES.get(keyword, keyword), USES if keyword in ("load", "strategy") else DECLARES
        elif before.text == "." and earlier.kind == "variable":
            role, owner = kinds.FIELD, earlier.text
        elif keyword == "relation" and token.depth == 1 and before.text in ("(", ","):
            end = padded[index + 4].end if after.text == ":" and index + 2 < len(tokens) else token.end
            role, weight, detail = kinds.FIELD, DECLARES, text[token.start : end]
        elif after.text == "=" and token.callee:
            role = kinds.FIELD
        elif after.text == "[" or (keyword == "var" and token.depth == 0 and before.text in ("var", ",")):
            role, weight = kinds.DECISION, DECLARES if keyword == "var" else USES
        elif after.text not in ("..", "(") and (before.text == "in" or (before.text == ":" and token.callee)):
            role = kinds.SET
        elif before.text == "group" and keyword == "rule":
            role, weight = kinds.GROUP, DECLARES
        elif keyword == "type" and token.depth == 0 and after.text != "(":
            role, weight, owner = kinds.MEMBER, DECLARES, tokens[1].text
        elif keyword in WITH_STEPS and token.depth == 0 and (has_effects or before.text == "for"):
            role, weight = kinds.STEP, USES if has_effects else DECLARES
        elif after.callee == token.text and after.text == "(":
            role, pattern = kinds.CALL, token.text if token.depth == 0 else pattern
            is_asserted = has_effects and token.depth == 0 and before.text != "not"
            weight = MAKES if is_asserted and token.text.lower() not in COMMANDS else USES
        elif token.depth == 0 and (before.kind != "sign" or before.text in (",", ")")):
            role = kinds.TRUTH
        yield Occurrence(token.text, role, token.start, token.end, weight, owner, slot, detail)
