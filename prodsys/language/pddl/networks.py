"""Reads the subtasks of an HDDL task network, and their order."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

from prodsys.errors import InputError, Position, Source
from prodsys.language.nodes import Literal
from prodsys.language.pddl.reader import SExpression, read_forms, subform
from prodsys.language.program import Method, Orderings, Program, Subtask
from prodsys.text import counted, suggest


class Entry(NamedTuple):
    label: str  # empty if it has none
    task: SExpression


def conjuncts(form: SExpression) -> list[SExpression]:
    """The items of a list that may be empty, be one item alone, or stand in brackets with or without `and`."""
    found, pending = [], [form]
    while pending:
        part = pending.pop()
        if part.head in ("and", ""):
            pending += (subform(part, index) for index in range(len(part) - 1, 0 if part.head else -1, -1))
        else:
            found.append(part)
    return found


def labelled(form: SExpression) -> list[Entry]:
    entries = []
    for item in conjuncts(form):
        task = item[1] if len(item) == 2 else None
        if isinstance(task, SExpression) and not task.head:
            raise InputError("expected a task's name after (", task.position, "write it as in (t1 (deliver ?p))")
        entries.append(Entry(item.head, task) if isinstance(task, SExpression) else Entry("", item))
    return entries


def in_order(entries: Sequence[Entry], ordering: SExpression, is_ordered: bool) -> tuple[list[int], Orderings | None]:
    """The allowed order that is nearest to the written one; and, unless it is the only one, what it must keep."""
    pairs = _pairs(entries, ordering)
    if is_ordered and not pairs:
        return list(range(len(entries))), None
    pairs.update(pairwise(range(len(entries) if is_ordered else 0)))
    later: list[list[int]] = [[] for _ in entries]
    lacking = [0] * len(entries)
    for before, after in pairs:
        later[before].append(after)
        lacking[after] += 1
    ready = [index for index, number in enumerate(lacking) if not number]
    order: list[int] = []
    is_total = True
    while ready:
        is_total &= len(ready) == 1
        order.append(heappop(ready))
        for after in later[order[-1]]:
            lacking[after] -= 1
            if not lacking[after]:
                heappush(ready, after)
    if len(order) < len(entries):
        raise InputError("this ordering has a cycle, so no subtask of it can come first", ordering.position)
    place = {index: at for at, index in enumerate(order)}
    return order, None if is_total else tuple(sorted((place[before], place[after]) for before, after in pairs))


def listed_tasks(program: Program, source: Source) -> Method:
    """A text of tasks without variables, to be done in that order, for a finished program."""
    widths = {name: [width] for name, width in program.compound_tasks.items()}
    for operator in program.operators:
        widths.setdefault(str(operator.name), []).append(len(operator.parameters))
    objects, subtasks = program.types["object"], []
    for _, form in labelled(read_forms(source)):
        name, *words = map(str, form)
        if name not in widths:
            raise InputError(f"there is no task or action {name}", form.place(0), suggest(name, widths))
        if len(words) not in widths[name]:
            raise InputError(f"{name} takes {counted(widths[name][0], 'argument')}, not {len(words)}", form.position)
        for place, word in enumerate(words, 1):
            if word not in objects:
                raise InputError(f"there is no object {word}", form.place(place), suggest(word, objects))
        subtasks.append(Subtask(name, tuple(map(Literal, words)), form.position, span=form.span))
    return Method("", "", (), (), tuple(subtasks), Position(source, 0))


def _pairs(entries: Sequence[Entry], ordering: SExpression) -> set[tuple[int, int]]:
    indexes: dict[str, int] = {}
    repeated = {
        each.label for at, each in enumerate(entries) if each.label and indexes.setdefault(each.label, at) != at
    }
    pairs: set[tuple[int, int]] = set()
    for form in conjuncts(ordering):
        is_prefix = form.head in ("<", ">")
        signs = {form.head} if is_prefix else set(map(str, form[1::2]))
        places = range(1, len(form)) if is_prefix else range(0, len(form), 2)
        if signs not in ({"<"}, {">"}) or len(places) < 2 or places[-1] != len(form) - 1:
            raise InputError("expected an ordering of two subtasks", form.position, "write it as in (< t1 t2)")
        chain = []
        for place in places:
            label = str(form[place])
            if label in repeated:
                raise InputError(f"two subtasks have the label {label}", form.place(place), "rename one")
            if label not in indexes:
                hint = suggest(label, indexes, f"label a subtask, as in ({label} (deliver ?p))")
                raise InputError(f"no subtask has the label {label}", form.place(place), hint)
            chain.append(indexes[label])
        pairs.update(pairwise(chain if signs == {"<"} else chain[::-1]))
    return pairs
