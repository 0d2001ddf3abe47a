"""What may be typed at a place. It goes by the tokens before the cursor, so the statement need not parse."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from prodsys.authoring.layout.words import CLAUSES
from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.documents import Document, Json, Place
from prodsys.authoring.lsp.hover import builtin_forms, heading
from prodsys.authoring.lsp.index import Statement
from prodsys.authoring.lsp.names import Names, type_of
from prodsys.authoring.lsp.occurrences import WITH_STEPS
from prodsys.authoring.lsp.scanning import RESERVED, Token, scan
from prodsys.authoring.lsp.workspace import Workspace
from prodsys.language.nodes import AGGREGATES, BUILTINS
from prodsys.language.program import BUILTIN_TYPES, STRATEGIES
from prodsys.language.resolve.symbols import COMMANDS
from prodsys.language.syntax.lexer import STATEMENTS
from prodsys.language.syntax.resource_lists import OPERATOR_OPTIONS

_MOST_ITEMS = 300
_WORDS = ("name", "variable", "keyword", "statement")
_WITH_RESOURCES = ("operator", "capacity")
_COMPARISONS = ("==", "!=", "=")
_CLOSED = re.compile(r"""(?:[fF]?(["'])(?:\\.|(?!\1).)*+\1)""")
_OPTIONS = {"rule": ("priority", "group"), "operator": OPERATOR_OPTIONS, "relation": ("key",), "test": CLAUSES[2:]}
_OPTIONS |= {"load": ("from", "sheet")}
# The protocol's CompletionItemKind.
_ITEM_KINDS = {kinds.RELATION: 22, kinds.FUNCTION: 3, kinds.BUILTIN: 3, kinds.CONSTANT: 21, kinds.TYPE: 13}
_ITEM_KINDS |= {kinds.FIELD: 5, kinds.VARIABLE: 6, kinds.DECISION: 6, kinds.VALUE: 20, kinds.KEYWORD: 14}
_ITEM_KINDS |= {kinds.OPERATOR: 2, kinds.TASK: 2, kinds.GROUP: 9, kinds.BUILTIN_TYPE: 25}


def completions(workspace: Workspace, document: Document, place: Place) -> Json:
    if not document.passages:
        return {"isIncomplete": False, "items": []}
    number, offset = document.passage_at(place)
    passage = document.passages[number]
    statement = passage.statement_at(offset) or Statement("", 0, 0, [])
    tokens = list(scan(passage.text, statement.start, offset))
    last = tokens[-1] if tokens else Token("", "", 0, -1)
    is_touching = last.end == offset
    if is_touching and (last.kind in ("comment", "number") or (last.kind == "string" and not _is_closed(last))):
        return {"isIncomplete": False, "items": []}
    typed = tokens.pop() if is_touching and last.kind in _WORDS else Token("", "", offset, offset)
    tokens = [token for token in tokens if token.kind != "comment"]
    offer = _Offer(Names.around(workspace, document), statement, typed)
    if passage.text[typed.start - 1 : typed.start] in ("", "\n") and not (tokens and tokens[-1].depth):
        offer.words(kinds.KEYWORD, sorted(STATEMENTS))
    elif tokens:
        offer.after(tokens)
    return offer.listed(document.range_in(number, typed.start, offset))


def _is_closed(string: Token) -> bool:
    return bool(_CLOSED.fullmatch(string.text)) or (string.text[0] in "}:" and string.text[-1] in "\"'")


def _lists_resources(keyword: str, tokens: Sequence[Token]) -> bool:
    if keyword == "capacity":
        return len(tokens) == 1
    options = [each.text.lower() for each in tokens[2:] if each.depth == 0 and each.text.lower() in OPERATOR_OPTIONS]
    return keyword == "operator" and options[-1:] == ["uses"]


class _Offer:
    """The likeliest come first."""

    def __init__(self, names: Names, statement: Statement, typed: Token) -> None:
        self._names = names
        self._statement = statement
        self._typed = typed
        self._made = names.made()
        self._found: dict[tuple[str, str], tuple[str, str]] = {}  # by kind and label: the detail, and what to insert

    def words(self, kind: str, labels: Iterable[str], detail: str = "") -> None:
        for label in labels:
            self._found.setdefault((kind, label), (detail, label))

    def declared(self, *wanted: str) -> None:
        # What is being typed after `then` would offer itself.
        own = [each for each in self._statement.occurrences if each.start == self._typed.start]
        for kind in wanted:
            found = [key[1] for key, site in self._made.items() if key[0] == kind and site.occurrence not in own]
            hidden = kinds.FUNCTION if kind == kinds.RELATION else ""  # a rule calls it as it would assert a fact
            self.words(kind, [name for name in found if hidden not in self._names.declared[name]])

    def after(self, tokens: Sequence[Token]) -> None:
        before, keyword = tokens[-1], self._statement.keyword
        earlier = tokens[-2] if len(tokens) > 1 else before
        clause = next((each.text for each in reversed(tokens) if each.depth == 0 and each.text in CLAUSES), "")
        if self._typed.kind == "variable":
            self._variables()
        elif before.text == ".":
            self._fields(self._relation_of(earlier.text), "")
        elif before.kind == "statement" and keyword == "strategy":
            self.words(kinds.KEYWORD, STRATEGIES)
        elif before.kind == "statement" and keyword == "load":
            self.words(kinds.RELATION, [name for kind, name in self._made if self._is_declared(kind, name)])
        elif (before.text == "group" and keyword == "rule" and not clause) or before.callee.lower() == "focus":
            self.declared(kinds.GROUP)
        elif before.text == "in" or (before.text == ":" and before.callee and not clause):
            self.declared(kinds.TYPE, kinds.CONSTANT)
            self.words(kinds.BUILTIN_TYPE, BUILTIN_TYPES if before.text == ":" else ["bool"])
        elif keyword == "relation" and before.depth == 0:
            self.words(kinds.KEYWORD, _OPTIONS[keyword])
            self._fields(tokens[1].text if len(tokens) > 1 else "", "")
        elif before.callee and before.callee not in AGGREGATES:
            self._argument(tokens)
        elif before.kind == "sign" and before.text not in (",", "(", ")", "]", ":"):
            self._operand(earlier.text if before.text in _COMPARISONS else "")
        else:
            if not (clause or before.depth) and _lists_resources(keyword, tokens):
                self._resources()
            if not (clause or before.depth) and len(tokens) > 1:
                self.words(kinds.KEYWORD, _OPTIONS.get(keyword, ()))
            if keyword in WITH_STEPS and clause != "if":
                self.declared(kinds.TASK, kinds.OPERATOR)
            self.declared(kinds.RELATION)
            self.words(kinds.BUILTIN, COMMANDS if clause == "then" and keyword == "rule" else ())
            self.words(kinds.KEYWORD, [*sorted(RESERVED - {"_"}), *(["expect"] if clause == "given" else ())])
            self._values()

    def _is_declared(self, kind: str, name: str) -> bool:
        return kind == kinds.RELATION == self._made[kind, name].occurrence.role

    def _relation_of(self, name: str) -> str:
        source = self._names.source_of(name, self._statement) if name.startswith("?") else None
        return source.detail if source and source.owner == "as" else name

    def _argument(self, tokens: Sequence[Token]) -> None:
        before = tokens[-1]
        relation = self._relation_of(before.callee)
        field = self._names.field(relation, before.slot)
        starts_argument = before.text in ("(", ",")
        opener = next((at for at in range(len(tokens) - 1, -1, -1) if tokens[at].depth < before.depth), 0)
        arguments = [each for each in tokens[opener + 1 :] if each.depth == before.depth]
        named = {each.slot for each in arguments if each.text == "="}
        needs_name = starts_argument and bool(before.callee.startswith("?") or (named and self._names.fields(relation)))
        if field and not needs_name:
            self._members(type_of(field))
        if starts_argument:
            filled = sum(each.text == "," for each in arguments) - len(named)
            self._fields(relation, "=", {*named, *(each.name for each in list(self._names.fields(relation))[:filled])})
        if not needs_name:
            if not field or type_of(field) in ("", "any", "string"):
                self._seen(relation, {before.slot, *((field.slot, field.name) if field else ())})
            self._values()

    def _operand(self, variable: str) -> None:
        source = self._names.source_of(variable, self._statement) if variable.startswith("?") else None
        if source and type_of(source):
            self._members(type_of(source))
        self._values()
        if not (source and type_of(source)):
            self.declared(kinds.VALUE)

    def _members(self, type_name: str) -> None:
        self.words(kinds.VALUE, ["true", "false"] if type_name == "bool" else self._names.members(type_name), type_name)

    def _seen(self, relation: str, slots: set[int | str]) -> None:
        """The names that the program writes in the same place."""
        for passage in {site.passage: None for site in self._names.spelt(relation)}:
            for statement in passage.statements:
                found = [each for each in statement.occurrences if each.owner == relation and each.slot in slots]
                names = [each.name for each in found if self._names.kind(each) == kinds.VALUE]
                self.words(
                    kinds.VALUE, [name for name in names if name != self._typed.text and name.lower() not in RESERVED]
                )

    def _resources(self) -> None:
        passages = (each for document in self._names.documents for each in document.passages)
        statements = (each for passage in passages for each in passage.statements if each.keyword in _WITH_RESOURCES)
        found = (each for statement in statements for each in statement.occurrences if each.owner == kinds.RESOURCE)
        names = [each.name for each in found if self._names.kind(each) == kinds.VALUE]
        self.words(kinds.VALUE, [name for name in names if name != self._typed.text], "resource")

    def _fields(self, relation: str, suffix: str, given: Iterable[object] = ()) -> None:
        for field in self._names.fields(relation):
            if field.name not in given:
                self._found[kinds.FIELD, field.name] = " ".join(field.detail.split()), field.name + suffix

    def _variables(self) -> None:
        found = [each for each in self._statement.occurrences if each.role == kinds.VARIABLE]
        self.words(kinds.VARIABLE, [each.name for each in found if each.start != self._typed.start])

    def _values(self) -> None:
        self._variables()
        self.declared(kinds.CONSTANT, kinds.DECISION, kinds.FUNCTION)
        self.words(kinds.BUILTIN, sorted({*BUILTINS, *AGGREGATES} - self._names.declared.keys()))

    def listed(self, replaced: Json) -> Json:
        """The client filters them. Of very many, it gets those that fit best, and asks again after the next letter."""
        keys, typed = list(self._found), self._typed.text.casefold()
        is_cut = len(keys) > _MOST_ITEMS
        if is_cut:
            keys.sort(key=lambda key: (not key[1].casefold().startswith(typed), typed not in key[1].casefold()))
        items = []
        for place, (kind, label) in enumerate(keys[:_MOST_ITEMS]):
            detail, inserted = self._found[kind, label]
            item = {"label": label, "kind": _ITEM_KINDS[kind], "sortText": f"{place:03}"}
            if kind in (kinds.RELATION, kinds.FUNCTION, kinds.OPERATOR, kinds.TASK):
                site = self._made[kind, label]
                detail = heading(site)
                item |= {"documentation": site.statement.description} if site.statement.description else {}
            elif kind == kinds.BUILTIN:
                detail = builtin_forms(label)[0]
            items.append({**item, "detail": detail or kind, "textEdit": {"range": replaced, "newText": inserted}})
        return {"isIncomplete": is_cut, "items": items}
