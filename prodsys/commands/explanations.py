"""The options `--why`, `--why-all` and `--why-not`. Without them, nothing of the explanations is imported."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING

from prodsys.files import composed
from prodsys.language.program import Program
from prodsys.report.report import JsonObject
from prodsys.rules.engine import Engine

if TYPE_CHECKING:
    from prodsys.rules.explain.results import Why, WhyNot


def explanation_options(parser: ArgumentParser, has_goal: bool = False) -> None:
    """If the command `has_goal`, `--why` may stand alone, which leaves an empty subject."""
    add = partial(parser.add_argument, type=composed, action="append", default=[], metavar="FACT")
    if has_goal:
        add("--why", nargs="?", const="", help="explain how a fact came to hold; alone, it is --explain")
    else:
        add("--why", help="explain how a fact came to hold")
    add("--why-all", help="give every reason for a fact")
    add("--why-not", metavar="FACT_OR_RULE", help="explain a missing fact or an idle rule")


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
