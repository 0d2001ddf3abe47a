"""Explains a goal that the relaxation cannot reach because some number never gets far enough."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from math import inf

from prodsys.errors import Position
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.printing import GroundPrinter
from prodsys.language.printing import Printer, described
from prodsys.planning.analysis.blocking_chain import Blocker, BlockingChain


def shortfall(grounding: Grounding, reachable: Sequence[int]) -> BlockingChain | None:
    """The shortest chain to a comparison that alone keeps a step from applying; None if there is no such step."""
    task = grounding.task
    assert task.numbers
    terms, achievers = task.numbers.terms, task.results.inverted(2 * task.atom_count)
    ways: dict[int, tuple[int, int]] = {}  # to each literal: the one that it is needed for, and by which rule
    pending = deque(literal for literal in task.goal if not reachable[literal])
    ways.update(dict.fromkeys(pending, (-1, -1)))
    found = next((literal for literal in pending if terms[literal >> 1] >= 0 and not achievers.row(literal)), -1)
    nearest = -1  # that some step could bring about, were any such step ever possible
    while pending and found < 0:
        wanted = pending.popleft()
        for rule in achievers.row(wanted):
            owner = task.owner[rule]
            conditions = task.conditions.row(rule) + (task.conditions.row(owner) if 0 <= owner != rule else [])
            lacking = [literal for literal in conditions if not reachable[literal]]
            is_near = all(terms[literal >> 1] >= 0 for literal in lacking)
            for literal in lacking:
                if is_near and found < 0 and not achievers.row(literal):
                    found, ways[literal] = literal, (wanted, rule)
                elif literal not in ways:
                    ways[literal] = wanted, rule
                    pending.append(literal)
                    nearest = literal if is_near else nearest
    if found < 0 <= nearest:
        chain = _chain(grounding, ways, nearest)
        return chain._replace(ending=_ending(grounding, nearest, "no step that would change that can ever be taken"))
    return None if found < 0 else _chain(grounding, ways, found)


def _chain(grounding: Grounding, ways: dict[int, tuple[int, int]], last: int) -> BlockingChain:
    printer, blockers, literal = GroundPrinter(grounding), list[Blocker](), last
    while literal >= 0:
        wanted, rule = ways[literal]
        blockers.append(Blocker(printer.literal(literal), *_needer(grounding, rule)))
        literal = wanted
    opening = f"the goal `{blockers[-1].condition}` cannot be reached"
    return BlockingChain(tuple(reversed(blockers)), _ending(grounding, last), opening)


def _needer(grounding: Grounding, rule: int) -> tuple[str, Position]:
    program, task = grounding.program, grounding.task
    if rule < 0 or task.owner[rule] < 0:
        return "the goal" if rule < 0 else "one of its cases", program.goals[0].position
    name, arguments = grounding.step(task.steps[task.owner[rule]])
    operator = next(each for each in program.operators if each.name == name)
    return described(Printer(program).fact(name, arguments), operator.description), operator.position


def _ending(grounding: Grounding, literal: int, cause: str = "") -> str:
    influence, numbers, printer = grounding.influence, grounding.task.numbers, GroundPrinter(grounding)
    assert influence and numbers
    if literal not in influence.thresholds:
        return f"that does not hold at the start, and {cause or 'no step can make it hold'}"
    variable, _, is_least = influence.thresholds[literal]
    start, bound = numbers.initial[variable], influence.bounds[variable][is_least]
    if not cause and abs(bound) < inf:
        cause = f"never {'more' if is_least else 'less'} than {printer.terms.number(variable, bound)}"
    name, first = printer.terms.variable(variable), printer.terms.number(variable, start)
    return f"`{name}` is {first} at the start, and {cause or 'no step brings it that far'}"
