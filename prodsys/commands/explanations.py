"""The options `--why`, `--why-all` and `--why-not`. Without them, nothing of the explanations is imported."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from prodsys.files import composed
from prodsys.language.program import Program
from prodsys.report.report import JsonObject
from prodsys.rules.engine import Engine

if TYPE_CHECKING:
    from prodsys.rules.explain.results import Why, WhyNot


def explanation_options(parser: ArgumentParser) -> None:
    for option, subject, about in (
        ("--why", "FACT", "explain how a fact came to hold"),
        ("--why-all", "FACT", "give every reason for a fact"),
        ("--why-not", "FACT_OR_RULE", "explain a missing fact or an idle rule"),
    ):
        parser.add_argument(option, type=composed, action="append", default=[], metavar=subject, help=about)


def is_questioned(options: Namespace) -> bool:
    return bool(options.why or options.why_all or options.why_not)


def check_subjects(options: Namespace, program: Program) -> None:
    """A misspelling should not cost a whole run."""
    if is_questioned(options):
        from prodsys.rules.explain.subjects import fact_in_question, rule_or_conditions

        for subject in options.why + options.why_all:
            fact_in_question(subject, program)
        for subject in options.why_not:
            rule_or_conditions(subject, program)


def explanations(engine: Engine, options: Namespace, data: JsonObject) -> list[Why | WhyNot]:
    """Those that the options ask for. They go into `data` too."""
    if not is_questioned(options):
        return []
    from prodsys.report.explanations import why_data, why_not_data
    from prodsys.rules.explain.why import Absent

    whys, absent = [], []
    for place, subject in enumerate(options.why + options.why_all):
        try:
            whys.append(engine.why(subject, all=place >= len(options.why)))
        except Absent:
            absent.append(subject)
    why_nots = [engine.why_not(subject) for subject in absent + options.why_not]
    data["why"], data["why_not"] = list(map(why_data, whys)), list(map(why_not_data, why_nots))
    return [*whys, *why_nots]
