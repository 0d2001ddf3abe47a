"""Runs the strict checks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from prodsys.authoring.lint.contradictions import contradictions
from prodsys.authoring.lint.findings import Finding
from prodsys.authoring.lint.loops import Loops
from prodsys.authoring.lint.reachability import Reachability
from prodsys.authoring.lint.silencing import Silences
from prodsys.authoring.lint.states import States
from prodsys.authoring.lint.subject import Subject
from prodsys.authoring.lint.subsumption import duplicate_steps, redundant_rules
from prodsys.authoring.lint.usage import Usage, unfocused_groups, unreached_tasks
from prodsys.errors import Diagnostic
from prodsys.instance import FactSource, program_of
from prodsys.language.node_base import Span
from prodsys.language.program import Program
from prodsys.language.resolve.draft import Draft
from prodsys.limits import Budget, collector_paused
from prodsys.loading.dependencies import definitions_of
from prodsys.rules.argument_checks import checked_budget

GENERAL = "general"


def check(source: Program | FactSource, *, budget: Budget | None = None) -> list[Diagnostic]:
    """The warnings of `check --strict`, each with its `code`, in reading order. Those of loading are among them."""
    program = program_of(source)
    if program.tests:
        from prodsys.loading.rule_tests import misspelt_values, read_tests

        tests = read_tests(program)
        program = program.replace(
            definitions=(*program.definitions, *(("", each) for each in tests)),
            warnings=(*program.warnings, *misspelt_values(program, tests)),
        )
    subject = Subject(program, Budget() if budget is None else checked_budget(budget))
    placeless = [each._replace(code=GENERAL) for each in program.warnings if each.position is None]
    general = [
        Finding(GENERAL, each.message, Span(at.source, at.offset, at.offset), each.hint, each.severity)
        for each in program.warnings
        if (at := each.position)
    ]
    found = _reported(program, [*general, *_in_text(subject), *_with_facts(subject)])
    return [*placeless, *(each.diagnostic() for each in found)]


def findings(program: Program) -> list[Finding]:
    """Those that need no data, and run no rule."""
    with collector_paused():
        return _reported(program, _in_text(Subject(program, Budget())))


def findings_in_draft(draft: Draft) -> list[Finding]:
    """As `findings`. A draft with errors has holes, and so gets none."""
    if draft.failed:
        return []
    definitions = *definitions_of(draft, draft.initial), *(("", each) for each in draft.tests)
    return findings(draft.program.replace(definitions=definitions))


def _in_text(subject: Subject) -> Iterator[Finding]:
    subject.budget.activity = lambda: "checking the statements"
    yield from Usage(subject.program).findings()
    yield from unfocused_groups(subject)
    yield from contradictions(subject)
    yield from unreached_tasks(subject)
    yield from redundant_rules(subject)
    yield from duplicate_steps(subject)
    yield from Loops(subject).findings()


def _with_facts(subject: Subject) -> Iterator[Finding]:
    yield from Reachability(subject).findings()
    yield from States(subject).findings()
    if any(relation.key for relation in subject.program.relations.values()):
        from prodsys.authoring.lint.keys.clashes import key_clashes

        yield from key_clashes(subject)


def _reported(program: Program, found: Iterable[Finding]) -> list[Finding]:
    silences = Silences(program)
    rank = {path: number for number, path in enumerate(program.files)}
    kept = silences.applied(dict.fromkeys([*found, *silences.faults]))
    return sorted(kept, key=lambda each: (rank.get(each.span.source.path, len(rank)), each.span.start))
