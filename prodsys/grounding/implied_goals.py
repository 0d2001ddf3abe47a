"""Goals by exclusion. "No parcel is anywhere but at its destination" tells a relaxation nothing, as leaving is enough.

A set of facts of which one holds at first, and which no step leaves without entering again, always has one that holds.
If the goal rules out all but one of them, it implies that one.
"""

from __future__ import annotations

from array import array

from prodsys.containers import JaggedArray
from prodsys.grounding.formulas import Literals
from prodsys.grounding.task import Task
from prodsys.language.values import Row
from prodsys.limits import Meter


def direct_goal(task: Task, literals: Literals, meter: Meter) -> array[int]:
    """The task's goal with what it implies. Where no two of the set can hold, that replaces the exclusions."""
    goal = dict.fromkeys(task.goal)
    excluded = {literal ^ 1 for literal in task.goal if literal & 1 and literal >> 1 < task.basic_count}
    rows = {literal: row for facts in reversed(literals.values()) for row, literal in facts.items()}
    writers = task.results.inverted(2 * task.atom_count)
    seen: set[int] = set()
    for start in (2 * atom for atom in task.initial):
        if start in excluded and start not in seen:
            members, allowed = _closure(start, excluded, task, rows, writers)
            seen |= members
            meter.spend(len(members))
            if len(allowed) == 1:
                goal[allowed[0]] = None
                for member in members if _are_exclusive(members, task, writers) else ():
                    goal.pop(member ^ 1, None)
    return array("i", goal)


def _are_exclusive(members: set[int], task: Task, writers: JaggedArray) -> bool:
    """Whether one holds at first, and a step enters the set only by one fact, for one that it needs and retracts."""
    for rule in {rule for member in members for rule in writers.row(member)}:
        results = set(task.results.row(rule))
        leaves = any(each in members and each ^ 1 in results for each in task.conditions.row(rule))
        if rule >= task.operator_count or len(results & members) > 1 or not leaves:
            return False
    return len(members.intersection([2 * atom for atom in task.initial])) == 1


def _closure(
    start: int, excluded: set[int], task: Task, rows: dict[int, Row], writers: JaggedArray
) -> tuple[set[int], list[int]]:
    """The set, and those of its members that the goal allows; none of those if no such set is found."""
    members, pending, allowed = {start}, [start], []
    while pending:
        member = pending.pop()
        for rule in writers.row(member ^ 1):
            results = {*task.results.row(rule), *task.results.row(task.owner[rule])}
            added = sorted(literal for literal in results if not literal & 1 and literal >> 1 < task.basic_count)
            if members.isdisjoint(added):
                if not added:
                    return members, []
                successor = max(added, key=lambda each: (len({*rows[each]} & {*rows[member]}), each in excluded))
                members.add(successor)
                pending.append(successor)
                allowed += [] if successor in excluded else [successor]
                if len(allowed) > 1:
                    return members, []
    return members, allowed
