"""The `run` command."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from prodsys.commands.answers import asker
from prodsys.commands.arguments import count, rule_options
from prodsys.commands.context import Context
from prodsys.commands.explanations import check_subjects, explanation_options, explanations, is_questioned
from prodsys.commands.report_options import picture_options, pictured
from prodsys.commands.watchdog import Checkpoints
from prodsys.errors import Error, InputError, LimitReached
from prodsys.files import composed
from prodsys.language.program import STRATEGIES, Program
from prodsys.limits import Budget
from prodsys.report import runs
from prodsys.report.report import (
    ANSWER,
    BAD_INPUT,
    GAVE_UP,
    INTERRUPTED,
    RAISED,
    JsonObject,
    Report,
    error_report,
    gave_up_report,
)
from prodsys.rules.engine import Engine
from prodsys.rules.results import Firing, Update

if TYPE_CHECKING:
    from prodsys.pictures.page import Picture
    from prodsys.rules.explain.profiles import Profile
    from prodsys.rules.explain.results import Why, WhyNot

_ONLY_PROVE_ASKS = "The questions of `askable` statements are put by `prodsys prove`."


def strategy_option(parser: ArgumentParser) -> None:
    about = f"conflict resolution, or which ready match fires: {', '.join(STRATEGIES)} (default: the program's)"
    parser.add_argument("--strategy", choices=STRATEGIES, metavar="S", help=about)


def run_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    strategy_option(parser)
    add = parser.add_argument
    add("--limit", type=count, metavar="N", help="give up after this many firings")
    add("--trace", action="store_true", help="show what fires, what it changes, and what it beat")
    add("--profile", action="store_true", help="give each rule's and derive's time, matches and firings")
    add(
        "--show",
        type=composed,
        action="append",
        default=[],
        metavar="RELATION",
        help="print the final working memory: this relation's facts",
    )
    explanation_options(parser)
    picture_options(parser, "the derivations")


@pictured
def run(context: Context) -> Report:
    with context.watched() as budget:
        program = context.read_program(budget)
        try:
            return _report(program, context, budget)
        except (Error, KeyboardInterrupt) as error:
            if "profile" not in vars(error):
                raise
            budget.lift()
            return _unstarted(error)


def _unstarted(error: Error | KeyboardInterrupt) -> Report:
    """Of a profiled engine that was stopped as it derived its first facts."""
    if isinstance(error, KeyboardInterrupt):
        report = gave_up_report(INTERRUPTED, "interrupted")
    elif isinstance(error, LimitReached):
        report = gave_up_report(GAVE_UP, error.message)
    else:
        report = _failure(error)
    text = _profile(vars(error)["profile"], report.data)
    return report._replace(text=f"{text}\n{report.text}".rstrip())


def _failure(error: Error) -> Report:
    return error_report(BAD_INPUT if isinstance(error, InputError) else RAISED, error.diagnostics)


def _report(program: Program, context: Context, budget: Budget) -> Report:
    options = context.options

    def show(text: str) -> None:
        context.line.erase()
        print(text, flush=sys.stdout.isatty())

    def trace(event: Firing | Update) -> None:
        if isinstance(event, Firing) and context.as_json:
            data["trace"].append(runs.firing_data(event))
        elif isinstance(event, Firing):
            show(runs.firing_text(event))

    data: JsonObject = {}
    ask, checkpoints = asker(options.answers, context.line), Checkpoints(budget)
    engine = Engine(
        program,
        strategy=options.strategy,
        ask=checkpoints.released(ask) if callable(ask) else ask,
        seed=options.seed,
        on_print=None if context.as_json or options.trace else show,
        budget=budget,
        profile=options.profile,
    )
    context.keep(engine)
    shown = [name.strip() for names in options.show for name in names.split(",") if name.strip()]
    for name in shown:  # a misspelling should not cost a whole run
        if name not in program.relations:
            engine.facts(name)
    check_subjects(options, program)
    if options.trace:
        data["trace"] = []
        engine.listen(trace, trace=True)
    recording = None
    if context.wants_picture:
        from prodsys.pictures.runs import Recording

        recording = Recording(engine)

    def picture(asked: Sequence[Why | WhyNot], error: str = "") -> Picture:
        from prodsys.pictures.runs import RunPicture

        assert recording is not None
        return RunPicture(recording, shown, asked, error, engine.profile() if options.profile else None)

    try:
        with checkpoints.holding():
            result = engine.run(options.limit, budget=checkpoints)
        exit_code = GAVE_UP if result.status == "gave_up" else ANSWER
    except KeyboardInterrupt:
        result, exit_code = engine.stopped(), INTERRUPTED
    except Error as error:
        so_far = engine.stopped()
        context.depict(partial(picture, (), str(error.diagnostics[0])))
        report = _failure(error)
        data |= {"firings": so_far.firings, "output": so_far.output}
        text = _profile(engine.profile(), data) if options.profile else ""
        return report._replace(data=report.data | data, text=text)
    budget.lift()

    has_other_results = result.output or options.trace or options.profile or is_questioned(options)
    everything = () if (has_other_results or exit_code != ANSWER) and not context.as_json else program.relations
    facts = {name: runs.sorted_facts(engine.facts(name)) for name in shown or everything}
    texts = [] if context.as_json else [runs.facts_text({name: rows for name, rows in facts.items() if rows or shown})]
    data = {**runs.run_data(result), "facts": facts, **data}
    answers = explanations(engine, options, data)
    texts += (entry["text"] for key in ("why", "why_not") for entry in data.get(key, ()))
    if options.profile:
        texts.append(_profile(engine.profile(), data))
    context.depict(partial(picture, answers))
    data["stats"] = {"firings": result.firings, "facts": len(engine), "seconds": round(budget.elapsed, 3)}
    notes = [_ONLY_PROVE_ASKS] if program.askables and not result.firings else []
    return Report(exit_code, data, "\n".join(filter(None, texts)), (runs.ending(result), *notes))


def _profile(profile: Profile, data: JsonObject) -> str:
    """Its text. It goes into `data` too."""
    from prodsys.report.profiles import profile_data, profile_text

    data.update(profile_data(profile))
    return profile_text(profile)
