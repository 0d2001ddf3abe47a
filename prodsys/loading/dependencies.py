"""The dependency graph of a draft's constants, types and initial facts, and its topological order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from prodsys.graphs import components, is_cycle
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations
from prodsys.language.node_base import Node
from prodsys.language.resolve.draft import Draft, Load
from prodsys.language.transform import Tree, walk

# ("constant" | "type" | "function" | "relation", name), or ("item", its index among the initial facts).
Job: TypeAlias = tuple[str, str | int]


def is_plain_fact(item: nodes.Effect | Load) -> bool:
    return type(item) is nodes.Assert and all(type(argument) is nodes.Literal for argument in item.arguments)


def definitions_of(draft: Draft, items: Iterable[nodes.Effect | Load]) -> tuple[tuple[str, Node], ...]:
    """What is evaluated once, with the given initial items. Only constants and closed types' parts have names."""
    program = draft.program
    defaults = [field.default for relation in program.relations.values() for field in relation.fields]
    values = (*defaults, *(rule.priority for rule in program.rules))
    return (
        *draft.constants.items(),
        *(("" if name in draft.open_types else name, part) for name, parts in draft.types.items() for part in parts),
        *(("", item) for item in items),
        *(("", value) for value in values if value is not None and type(value) is not nodes.Literal),
    )


def mentioned(root: Tree) -> list[Job]:
    found: list[Job] = []
    for node in walk(root):
        match node:
            case nodes.Constant(name):
                found.append(("constant", name))
            case nodes.TypeSet(name):
                found.append(("type", name))
            case nodes.Call(name, _, False):
                found.append(("function", name))
            case nodes.Pattern(name):
                found.append(("relation", name))
    return found


class Dependencies:
    """`needs` are hard dependencies. `soft_needs` are dropped where they would close a cycle: facts may be made from
    their own relation, and a type from a relation that is declared with it."""

    def __init__(self, draft: Draft) -> None:
        program = draft.program
        self.needs: dict[Job, list[Job]] = {("relation", name): [] for name in program.relations}
        self.soft_needs: dict[Job, list[Job]] = {}
        self.derived = program.derived()
        for name, definition in draft.constants.items():
            self.needs["constant", name] = mentioned(definition)
        for name, parts in draft.types.items():
            self.needs["type", name] = mentioned(tuple(parts))
        for name, function in program.functions.items():
            self.needs["function", name] = mentioned(function)
        for stratum in program.strata:  # its first relation stands for it
            first, *others = own = [("relation", name) for name in stratum.relations]
            inputs = dict.fromkeys(mentioned(stratum.derivations)).keys() - own
            fields = (field for name in stratum.relations for field in program.relations[name].fields)
            self.needs[first] = sorted(inputs) + [("type", field.type) for field in fields]
            self.needs.update((job, [first]) for job in others)
        self.wanted: list[Job] = [job for job in self.needs if job[0] in ("constant", "type")]
        for index, item in enumerate(draft.initial):
            if not is_plain_fact(item):
                self._add_item(("item", index), item, draft)

    def order(self, roots: list[Job]) -> Iterator[list[Job]]:
        """Groups of jobs, each after what it needs. A group of several, or one that needs itself, is a cycle."""
        everything = {job: needs + self.soft_needs.get(job, []) for job, needs in self.needs.items()}
        for component in components(everything, roots):
            in_written_order = sorted(component, key=lambda job: job[1] if isinstance(job[1], int) else -1)
            yield from components({job: self.needs[job] for job in in_written_order})

    def is_cycle(self, group: list[Job]) -> bool:
        return is_cycle(group, self.needs)

    def _add_item(self, job: Job, item: nodes.Effect | Load, draft: Draft) -> None:
        self.wanted.append(job)
        if isinstance(item, Load):
            fields = draft.program.relations[item.relation].fields
            self.needs[job] = mentioned(fields)
            self.soft_needs[job] = [("type", field.type) for field in fields]
            written = {item.relation}
        else:
            self.soft_needs[job] = mentioned(item)
            self.needs[job] = [
                each for each in self.soft_needs[job] if each[0] != "relation" or each[1] in self.derived
            ]
            written = set(changed_relations((item,)))
        for relation in written:
            self.needs["relation", relation].append(job)
