"""The `prove` command."""

from __future__ import annotations

from argparse import ArgumentParser
from copy import copy
from functools import partial
from typing import TYPE_CHECKING

from prodsys.commands.answers import asker
from prodsys.commands.arguments import rule_options
from prodsys.commands.context import Context
from prodsys.commands.explanations import check_subjects, explanation_options, explanations
from prodsys.commands.report_options import picture_options, pictured
from prodsys.errors import LimitReached
from prodsys.files import composed
from prodsys.language.program import Compiled, Program
from prodsys.limits import Budget
from prodsys.report.proofs import proof_data, proof_text
from prodsys.report.report import ANSWER, GAVE_UP, NONE_EXISTS, Report
from prodsys.rules.engine import Engine, Internals
from prodsys.rules.proofs import ProofResult
from prodsys.rules.proving import own_goal

if TYPE_CHECKING:
    from prodsys.pictures.page import Picture
    from prodsys.rules.explain.results import Why, WhyNot

_EXIT_CODES = {"proved": ANSWER, "refuted": NONE_EXISTS, "open": GAVE_UP}
_MOST_EXPLAINED = 20


def prove_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    add = parser.add_argument
    add("--goal", type=composed, metavar="CONDITIONS", help="what to prove (default: the program's goal)")
    add("--all", action="store_true", help="find every answer, and not only the first")
    add("--explain", action="store_true", help="show the proof, or why there is none")
    explanation_options(parser, has_goal=True)
    picture_options(parser, "the proof")


@pictured
def prove(context: Context) -> Report:
    with context.watched() as budget:
        return _report(context.read_program(budget), context, budget)


def _report(program: Program, context: Context, budget: Budget) -> Report:
    options = copy(context.options)
    options.explain, options.why = options.explain or "" in options.why, list(filter(None, options.why))
    context.output = []
    # The rules run with no regard to the goal.
    engine = Engine(
        program.replace(goals=(), compiled=Compiled()),
        ask=asker(options.answers, context.line),
        seed=options.seed,
        on_print=context.output.append if context.as_json else context.show,
        budget=budget,
    )
    context.keep(engine)
    parts = Internals(engine)
    goal = own_goal(program) if options.goal is None else parts.goal(options.goal)  # a mistake should cost no answers
    check_subjects(options, program)
    ran = engine.run()
    if ran.status == "gave_up":
        raise LimitReached(ran.reason)
    result = parts.prover().prove(goal, options.all, {})
    budget.lift()

    data = proof_data(result)
    found = explanations(engine, options, data)
    own = _own_explanations(engine, result) if options.explain or context.wants_picture else []
    if options.explain:
        data["explanation"] = [each.to_dict() for each in own]
    context.depict(partial(_picture, result, [*own, *found], ran.output))
    data["stats"] = {"questions": len(result.asked), "firings": ran.firings, "seconds": round(budget.elapsed, 3)}
    texts = [proof_text(result), *map(str, [*own, *found] if options.explain else found)]
    if options.explain and len(result.facts) > _MOST_EXPLAINED:
        texts.append(f"and {len(result.facts) - _MOST_EXPLAINED:,} more facts, not explained")
    return Report(_EXIT_CODES[result.status], data, "\n".join(texts))


def _own_explanations(engine: Engine, result: ProofResult) -> list[Why | WhyNot]:
    if result.status == "proved":
        return [engine.why(fact) for fact in result.facts[:_MOST_EXPLAINED]]
    return [engine.why_not(result.goal)]


def _picture(result: ProofResult, found: list[Why | WhyNot], output: list[str]) -> Picture:
    from prodsys.pictures.proofs import ProofPicture

    return ProofPicture(result, found, output)
