"""Why a temporal PDDL task has no plan even with no regard to time, in terms of its own actions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from prodsys.containers import BatchedMeter
from prodsys.errors import RunError
from prodsys.grounding.choice import planning_grounding
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.relevance import Pruner
from prodsys.grounding.temporal.grounder import DatabaseOf
from prodsys.grounding.temporal.snaps import Snaps, unlinked
from prodsys.language import nodes
from prodsys.language.analysis import binds, variables
from prodsys.language.printing import Printer, pddl_value_read_by
from prodsys.language.program import Operator
from prodsys.language.values import Fact
from prodsys.matching.context import ONCE, Origin, named
from prodsys.planning.analysis.blocking_chain import Blocker
from prodsys.planning.analysis.unsolvability import explain
from prodsys.planning.results import PlanResult

_MOST_CASES, _SHOWN = 20_000, 3
_PHASES = {"start": "the start of", "over-all": "the middle of", "end": "the end of"}


def with_phases_in_words(result: PlanResult) -> PlanResult:
    """For a result about the relaxed snap actions. Its chain of blockers is all in their terms, and is left out."""
    lines = result.reason.split("\n")[: 1 if result.blockers else None]
    phase = rf"([^\s`(:]+):({'|'.join(_PHASES)})(?::\d+)?"
    reason = re.sub(phase, lambda match: f"{_PHASES[match[2]]} {match[1]}", "\n".join(lines))
    return result._replace(reason=reason, blockers=())


def blamed(relaxed: Snaps, facts: Sequence[Fact], database_of: DatabaseOf, meter: BatchedMeter) -> PlanResult | None:
    """None unless the goal is out of reach even if nothing is ever undone."""
    grounding = planning_grounding(unlinked(relaxed), facts, database_of, False)
    reachable = Pruner(grounding.task, meter).reachable
    if all(reachable[literal] for literal in grounding.task.goal) or not (
        chain := explain(grounding, reachable, facts)
    ):
        return None
    gaps: list[tuple[int, str, Blocker]] = []
    for operator in grounding.program.operators:
        with suppress(RunError):
            gaps += _undefined(grounding, operator, chain.blockers)
    by_term: dict[str, tuple[str, Blocker]] = {}
    for _, line, blocker in sorted(gaps, key=lambda gap: gap[0]):
        by_term.setdefault(blocker.condition, (line, blocker))
    first = list(by_term.values())[:_SHOWN]
    reason = "\n  ".join([str(chain), *(line for line, _ in first)])
    return PlanResult("unsolvable", reason=reason, blockers=(*chain.blockers, *(blocker for _, blocker in first)))


def _undefined(
    grounding: Grounding, operator: Operator, blockers: Sequence[Blocker]
) -> Iterator[tuple[int, str, Blocker]]:
    """Steps that have their facts and would give a blocker, by its place, but for a function that has no value.

    The explanation has cut the database down to the facts that could be true.
    """
    program, origin = grounding.program, Origin("the explanation", operator.position)
    facts = [
        each
        for each in operator.conditions
        if type(each) in (nodes.Pattern, nodes.Member) and not pddl_value_read_by(each)
    ]
    names = tuple(binds(facts))
    given = [
        nodes.Pattern(each.relation, each.arguments, each.position)
        for each in operator.effects
        if isinstance(each, nodes.Assert) and variables(each).keys() <= set(names)
    ]
    wanted = [re.compile(re.sub(r"\\\?[^,)]+?(?=,|\\\))", "[^,]+", re.escape(each.condition))) for each in blockers]
    for term in operator.conditions:
        if (
            not (isinstance(term, nodes.Pattern) and pddl_value_read_by(term))
            or program.relations[term.relation].declared
        ):
            continue
        arguments = term.arguments[:-1]
        if not variables(arguments).keys() <= set(names):
            continue
        absent = nodes.Not((term.replace(arguments=(*arguments, None)),), tuple(variables(arguments)), term.position)
        for row in islice(grounding.matcher.query(origin, (), (*facts, absent), named(names))(ONCE), _MOST_CASES):
            printer = Printer(program, dict(zip(names, row, strict=True)))
            for fact in map(printer.condition, given):
                if (place := next((n for n, each in enumerate(wanted) if each.fullmatch(fact)), None)) is not None:
                    step = printer.condition(nodes.Pattern(operator.name, named(operator.parameters), term.position))
                    lacking = printer.condition(term.replace(arguments=arguments, relation=term.relation.rstrip("=")))
                    line = f"{step} would give `{fact}`, but `{lacking}` has no value"
                    yield place, line, Blocker(lacking, step, term.position)
