"""What is shown of the name under the cursor, and of the call that is being typed."""

from __future__ import annotations

import os
import re
from itertools import takewhile

from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.documents import Document, Json, Place, units
from prodsys.authoring.lsp.names import Names, Site, site_at
from prodsys.authoring.lsp.occurrences import DECLARES, Occurrence
from prodsys.authoring.lsp.scanning import scan
from prodsys.authoring.lsp.workspace import Workspace
from prodsys.language.nodes import AGGREGATES, BUILTINS, GLOBAL_CONSTRAINTS, MANY

_MOST_LINES = 12
_MOST_CHARACTERS = 1200
_MOST_DEFINITIONS = 5
_FORMS = {
    "count": "conditions",
    "join": "separator, value for conditions",
    "print": "value, ...",
    "focus": "group",
    **{name: f"{', '.join(parts)} for conditions" for name, parts in GLOBAL_CONSTRAINTS.items()},
}
# The form and the meaning of each statement and option.
KEYWORDS = {
    "include": ('include "file"', "Reads another file, once. The path is relative to this file."),
    "const": ("const name = value", "Names a value. `--set` replaces it."),
    "type": ("type name = a, b, 1..3", "A finite set."),
    "relation": ("relation name(field: type = default) key field", "Names and types a relation's fields."),
    "key": ("key field, ...", "The relation has at most one fact for any values of these fields."),
    "function": ("function name(?a, ?b) = value", "Names an expression. Without one, Python supplies it."),
    "facts": ("facts a, b(1)", "Asserts initial facts, in this order."),
    "load": ('load relation from "file" sheet "name"', "Reads initial facts from a data file."),
    "derive": ("derive head if conditions", "The head holds just while its conditions do."),
    "askable": ('askable fact(?x, _) "prompt"', "Such facts may be asked for. Until then they are open, not false."),
    "rule": ("rule name priority N group G if conditions then effects", "Fires once for each match."),
    "priority": ("priority number", "Of the ready rules of a group, the higher fires first. It is 0 by default."),
    "group": ("group name", "The rule fires only while this group has the focus."),
    "strategy": ("strategy name", "Chooses among ready matches of one priority."),
    "test": ("test name given effects expect conditions", "A test of the rules, for `prodsys test`."),
    "given": ("given effects", "Changes the initial facts, before the rules run."),
    "expect": ("expect conditions", "These must have a match once the rules have run."),
    "operator": ("operator name(?p: type) if conditions then effects", "An action of a plan, or a move of a game."),
    "cost": ("cost value", "What a step adds to a plan's cost. It is 1 by default."),
    "weight": ("weight value", "How likely a move of chance is, beside the others."),
    "duration": ("duration value", "How long a step takes. Without it, a step takes no time."),
    "uses": ("uses resource, ...", "What a step holds while it runs. One that is listed twice takes two units."),
    "capacity": ("capacity resource, units if conditions", "How many units a resource has. Any other has 1."),
    "tasks": ("tasks a(1), b", "What a plan must do, in order."),
    "method": ("method name for task(?x) if conditions then subtasks", "One way to do a compound task."),
    "goal": ("goal conditions", "What a plan must reach, what `prove` proves, and what ends a run."),
    "heuristic": ("heuristic value", "An estimate of the cost from a state to the goal."),
    "var": ("var x, y[type] in type", "Decision variables."),
    "constraint": ("constraint conditions", "Holds in a solution; with no decision variable, in each state of a plan."),
    "minimize": ("minimize value", "The objective of a solution, or of a plan's last state."),
    "maximize": ("maximize value", "The objective of a solution, or of a plan's last state."),
    "players": ("players a, b", "Makes the program a game, whose moves are the operators."),
    "utility": ("utility value if conditions", "The outcome of a game that has ended."),
    "evaluate": ("evaluate value", "An estimate of a position's utility."),
    "unsettled": ("unsettled conditions", "Positions in which a game's search goes on past its depth."),
    "board": ("board row, column, text if conditions", "How a game's position is shown."),
}


def hover(workspace: Workspace, document: Document, place: Place) -> Json | None:
    site = site_at(document, place)
    site = site or _keyword_at(document, place)
    parts = _parts(Names.around(workspace, document), site) if site else []
    if not site or not parts:
        return None
    return {"contents": {"kind": "markdown", "value": "\n\n".join(parts)}, "range": site.range}


def _keyword_at(document: Document, place: Place) -> Site | None:
    """A statement's own, which the index leaves out."""
    if not document.passages:
        return None
    number, offset = document.passage_at(place)
    statement = document.passages[number].statement_at(offset)
    if statement is None or offset > (end := statement.start + len(statement.keyword)):
        return None
    return Site(document, number, Occurrence(statement.keyword, kinds.KEYWORD, statement.start, end))


def _parts(names: Names, site: Site) -> list[str]:
    occurrence = site.occurrence
    kind, name = names.kind(occurrence), occurrence.name
    if kind == kinds.VARIABLE:
        source = names.source_of(name, site.statement)
        if source and source.role == kinds.FIELD:
            return [_code(name), f"Field {_inline(source.detail)} of {_inline(source.owner)}."]
        if source and source.owner == "as":
            return [_code(name), f"A fact of {_inline(signature(names, source.detail) or source.detail)}."]
        return [_code(source.detail if source else name)]
    if kind == kinds.BUILTIN:
        return [_code("\n".join(builtin_forms(name))), "Built in."]
    if kind == kinds.KEYWORD:
        form, meaning = KEYWORDS.get(name.lower(), ("", ""))
        return [_code(form), meaning] if form else []
    found = names.definitions(site)
    if occurrence.owner == kinds.RESOURCE and kind == kinds.VALUE:
        listed = (each for each in names.same_as(site) if each.occurrence.owner == kinds.RESOURCE)
        capacities = [each for each in listed if each.statement.keyword == "capacity"]
        found += (each._replace(occurrence=each.occurrence._replace(weight=DECLARES)) for each in capacities)
    if kind == kinds.FIELD:
        return [_code(f"{each.occurrence.owner}.{each.occurrence.detail}") for each in found]
    if kind == kinds.RELATION:  # what its `derive` statements say of it counts too
        heads = [each for each in names.same_as(site) if each.occurrence.weight]
        found = list(dict.fromkeys([*found, *(each for each in heads if each.statement.keyword == "derive")]))
    parts = [part for each in found[:_MOST_DEFINITIONS] for part in _definition(each)]
    if len(found) > _MOST_DEFINITIONS:
        parts.append(f"And {len(found) - _MOST_DEFINITIONS:,} more.")
    if kind == kinds.VALUE and (field := names.field(occurrence.owner, occurrence.slot)):
        parts.append(f"In field {_inline(field.detail)} of {_inline(field.owner)}.")
    return parts


def _definition(site: Site) -> list[str]:
    """The statement, its description, and the comments above it and beside it."""
    statement, document = site.statement, site.document
    if site.occurrence.weight != DECLARES and statement.keyword not in ("derive", "askable"):
        line = document.place_in(site.number, site.occurrence.start)[0] + 1
        where = _inline(f"{os.path.basename(document.path)}:{line}")
        return [_code(_undeclared(site)), f"Not declared, and first asserted at {where}."]
    end = site.passage.text.find("\n", statement.end)
    whole = site.passage.text[statement.start : end if end >= 0 else None]
    shown = "\n".join(whole[:_MOST_CHARACTERS].split("\n")[:_MOST_LINES])
    first = document.place_in(site.number, statement.start)[0]
    above = takewhile(lambda line: line.startswith("#"), reversed(document.lines[max(0, first - _MOST_LINES) : first]))
    comment = " ".join(line.lstrip("#").strip() for line in reversed(list(above)))
    return [_code(shown + " ..." * (shown != whole)), *map(_plain, filter(None, (statement.description, comment)))]


def _undeclared(site: Site) -> str:
    """The relation, with a _ for each field."""
    tokens = scan(site.passage.text, site.occurrence.start, site.statement.end)
    next(tokens)
    within = list(takewhile(lambda token: token.depth > 0, tokens))
    if len(within) < 2 or within[0].callee != site.occurrence.name:
        return site.occurrence.name
    commas = sum(token.text == "," and token.depth == 1 for token in within[:-1])
    return f"{site.occurrence.name}({', '.join('_' * (commas + 1))})"


def builtin_forms(name: str) -> list[str]:
    forms = []
    if name in BUILTINS:
        least, most = BUILTINS[name]
        more = ["..."] if most == MANY else [f"[{letter}]" for letter in "abc"[least:most]]
        forms.append(", ".join([*"abc"[:least], *more]))
    if name in AGGREGATES or name.lower() in _FORMS:
        forms.append(_FORMS.get(name.lower(), "value for conditions"))
    return [f"{name}({form})" for form in forms]


def parameters(site: Site) -> list[str]:
    """The fields or the parameters of what a statement declares."""
    found = site.statement.occurrences
    return [" ".join(each.detail.split()) for each in found if each.weight == DECLARES and each.detail]


def heading(site: Site) -> str:
    if site.occurrence.weight != DECLARES:
        return _undeclared(site)
    listed = parameters(site)
    return f"{site.occurrence.name}({', '.join(listed)})" if listed else site.occurrence.name


def signature(names: Names, name: str) -> str:
    site = _callable(names, name)
    return heading(site) if site else ""


def _callable(names: Names, name: str) -> Site | None:
    sites = (names.first(kind, name) for kind in (kinds.FUNCTION, kinds.RELATION, kinds.OPERATOR, kinds.TASK))
    return next(filter(None, sites), None)


def signature_help(workspace: Workspace, document: Document, place: Place) -> Json | None:
    if not document.passages:
        return None
    number, offset = document.passage_at(place)
    passage = document.passages[number]
    statement = passage.statement_at(offset)
    tokens = list(scan(passage.text, statement.start, offset)) if statement else []
    if not tokens or not tokens[-1].callee:
        return None
    names, name, slot = Names.around(workspace, document), tokens[-1].callee, tokens[-1].slot
    site = _callable(names, name)
    if site is None:
        return {"signatures": [{"label": form} for form in builtin_forms(name)]} if builtin_forms(name) else None
    spans, at = [], units(f"{name}(", document.encoding)
    for each in parameters(site) if site.occurrence.weight == DECLARES else ():
        spans.append({"label": [at, at + units(each, document.encoding)]})
        at += units(f"{each}, ", document.encoding)
    field = names.field(name, slot)
    active = field.slot if field else slot if isinstance(slot, int) else len(spans)
    return {"signatures": [{"label": heading(site), "parameters": spans}], "activeParameter": active}


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    return f"{_fence(text, 3)}pddl-lite\n{text}\n{_fence(text, 3)}"


def _inline(text: str) -> str:
    padding = " " * ("`" in text)
    return _fence(text, 1) + padding + " ".join(text.split()) + padding + _fence(text, 1)


def _plain(text: str) -> str:
    """An author's words are no Markdown."""
    return re.sub(r"[\\`*\[\]<>&|~]|(?<![^\W_])_|_(?![^\W_])|^[#+-]", r"\\\g<0>", " ".join(text.split()))
