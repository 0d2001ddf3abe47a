"""The results of tests, as text and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from textwrap import indent

from prodsys.language.printing import described
from prodsys.report.explanations import why_data, why_not_data, why_not_text, why_text
from prodsys.report.report import JsonObject, diagnostics_data
from prodsys.rules.explain.verdicts import Coverage, SuiteResult, Uncovered, Unmet, Verdict
from prodsys.text import counted

OUTCOMES = {"passed": "passed", "failed": "failed", "gave_up": "gave up", "error": "raised an error"}
_LINES_SHOWN = 20
_LINES_KEPT = 1_000


def suite_text(result: SuiteResult) -> str:
    failures = [verdict_text(each) for each in result.tests if each.status != "passed"]
    coverage = coverage_lines(result.coverage) if result.coverage else ()
    return "\n\n".join([*failures, "\n".join([*coverage, summary(result)])])


def summary(result: SuiteResult) -> str:
    counts = Counter[str](each.status for each in result.tests)
    parts = [f"{counts[status]:,} {words}" for status, words in OUTCOMES.items() if counts[status]]
    parts += [f"{result.not_run:,} not run"] if result.not_run else []
    text = f"{counted(len(result.tests) + result.not_run, 'test')}: {', '.join(parts)}."
    return f"{text} Gave up: {result.reason}." if result.reason else text


def verdict_text(verdict: Verdict) -> str:
    name = described(verdict.name, verdict.description)
    heading = f"test {name} {OUTCOMES[verdict.status]} ({verdict.position.place})"
    return "\n".join([heading, *(indent(part, "  ") for part in _details(verdict))])


def _details(verdict: Verdict) -> Iterator[str]:
    if verdict.status == "gave_up":
        yield verdict.reason
    yield from map(str, verdict.errors)
    for unmet in verdict.unmet:
        yield f"expected {unmet.conditions} ({unmet.position.place}), but:"
        if unmet.why_not:
            yield indent(why_not_text(unmet.why_not), "  ")
        if unmet.why_not and unmet.why:
            yield "  the value comes from:"
        margin = "    " if unmet.why_not else "  "
        yield from (indent(each, margin) for each in (*map(why_text, unmet.why), unmet.omitted) if each)
    if verdict.output and verdict.status != "passed":
        is_cut = len(verdict.output) > _LINES_SHOWN
        yield f"the last {_LINES_SHOWN} of the {len(verdict.output):,} lines it printed:" if is_cut else "it printed:"
        yield from (indent(line, "  ") for line in verdict.output[-_LINES_SHOWN:])


def coverage_lines(coverage: Coverage) -> Iterator[str]:
    for missed, total, noun, did, never in (
        (coverage.unfired, coverage.rules, "rule", "fired", "never fired"),
        (coverage.underived, coverage.derivations, "derive", "held", "never held"),
    ):
        if total:
            yield f"{total - len(missed):,} of {counted(total, noun)} {did}."
            yield from (f"  {noun} {each.head or each.name} {never} ({each.position.place})" for each in missed)


def suite_data(result: SuiteResult) -> JsonObject:
    data: JsonObject = {
        "status": result.status,
        "passed": result.passed,
        "failed": result.failed,
        "gave_up": sum(each.status == "gave_up" for each in result.tests),
        "not_run": result.not_run,
        "tests": list(map(verdict_data, result.tests)),
    }
    if result.reason:
        data["reason"] = result.reason
    if result.coverage:
        data["unfired"] = [each.name for each in result.coverage.unfired]
        data["underived"] = list(map(_uncovered_data, result.coverage.underived))
    return data


def verdict_data(verdict: Verdict) -> JsonObject:
    return {
        "name": verdict.name,
        "description": verdict.description,
        "file": verdict.position.file,
        "line": verdict.position.line,
        "status": verdict.status,
        "firings": verdict.firings,
        "output": verdict.output[-_LINES_KEPT:],
        "lines_printed": len(verdict.output),
        "unmet": list(map(_unmet_data, verdict.unmet)),
        "reason": verdict.reason,
        "errors": diagnostics_data(verdict.errors, "error"),
    }


def _unmet_data(unmet: Unmet) -> JsonObject:
    return {
        "conditions": unmet.conditions,
        "line": unmet.position.line,
        "why_not": unmet.why_not and why_not_data(unmet.why_not),
        "why": list(map(why_data, unmet.why)),
        "omitted": unmet.omitted,
    }


def _uncovered_data(statement: Uncovered) -> JsonObject:
    return {"name": statement.name, "file": statement.position.file, "line": statement.position.line}
