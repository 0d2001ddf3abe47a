"""The statements that define each relation, in a saved case: enough to tell which a newer program has changed."""

from __future__ import annotations

from collections.abc import Collection
from itertools import repeat

from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.program import Program
from prodsys.rules.cases.model import SavedCase, Statement, fields_of
from prodsys.rules.cases.outlines import digest
from prodsys.rules.cycle.provenance.revisions import FACTS, FUNCTION, NO_REVISIONS, STATEMENTS, Revision, Revisions


def statements_of(program: Program, revisions: Revisions) -> dict[str, list[Statement]]:
    """For each relation, its `derive` statements; or its `askable` ones, which decide what `not` means for it."""
    found: dict[str, list[Statement]] = {name: [] for name in program.relations}
    for stratum in program.strata:
        times = {name: iter(revisions.statements.get(name) or repeat(0)) for name in stratum.relations}
        for each in stratum.derivations:
            types = nodes.Literal(repr(sorted(fields_of(program.relations[each.relation]).items())))
            tree = types, nodes.Assert(each.relation, each.arguments, each.position), each.conditions
            found[each.relation].append(Statement(digest(tree, program), each.description, next(times[each.relation])))
    for question in (each.question for each in program.askables):
        numbered = {name: nodes.Variable(f"?{place}") for place, name in enumerate(variables(question.arguments))}
        terms = (term.value if isinstance(term, nodes.Coercion) else term for term in question.arguments)
        shape = tuple(numbered[term.name] if isinstance(term, nodes.Variable) else term for term in terms)
        pattern = nodes.Pattern(question.relation, shape, question.position)
        found[question.relation].append(Statement(digest(pattern, program), "", 0))
    return found


def revised(case: SavedCase, program: Program, migrated: Collection[str], diverged: Collection[str]) -> Revisions:
    """The case's own, and those of loading it. The `diverged` relations call a function that may be another."""
    relations, times, derived = {}, {}, program.derived()
    for name, statements in statements_of(program, NO_REVISIONS).items():
        saved = case.relations.get(name)
        earlier = saved.statements if saved else []
        if saved is None or {each.digest for each in earlier} != {each.digest for each in statements}:
            relations[name] = Revision(case.clock, STATEMENTS)
        elif name in diverged or (name in migrated and name not in derived):
            relations[name] = Revision(case.clock, FUNCTION if name in diverged else FACTS)
        elif saved.revision.time:
            relations[name] = saved.revision
        came = {each[:2]: each.since for each in earlier if name not in diverged}
        if name in derived and any(since := [came.get(each[:2], case.clock) for each in statements]):
            times[name] = since
    return Revisions(relations, times)
