"""The table of commands. Each is imported only when it is used, so that the others do not pay for its engine."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from prodsys.commands.arguments import parser_for
from prodsys.commands.context import Context
from prodsys.commands.execute import reported
from prodsys.commands.file_options import guard_for
from prodsys.errors import InputError
from prodsys.files import guarded_by
from prodsys.report.report import Report
from prodsys.text import suggest
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    # What adds a command's options to a parser, and its handler.
    Implementation = tuple[Callable[[ArgumentParser], None], Callable[[Context], Report]]


class CliCommand(NamedTuple):
    summary: str
    example: str
    load: Callable[[], Implementation]


def _check() -> Implementation:
    from prodsys.commands.authoring.check import check, check_options

    return check_options, check


def _test() -> Implementation:
    from prodsys.commands.authoring.test import run_tests, testing_options

    return testing_options, run_tests


def _run() -> Implementation:
    from prodsys.commands.run import run, run_options

    return run_options, run


def _prove() -> Implementation:
    from prodsys.commands.prove import prove, prove_options

    return prove_options, prove


def _planning(context: Context) -> Report:
    """Imported apart from their options, which a batch reads without planning."""
    from prodsys.commands.plan import HANDLERS

    return HANDLERS[context.command](context)


def _plan() -> Implementation:
    from prodsys.commands.plan_options import plan_options

    return plan_options, _planning


def _validate() -> Implementation:
    from prodsys.commands.plan_options import validate_options

    return validate_options, _planning


def _repair() -> Implementation:
    from prodsys.commands.plan_options import repair_options

    return repair_options, _planning


def _audit() -> Implementation:
    from prodsys.commands.plan_options import audit_options

    return audit_options, _planning


def _compare() -> Implementation:
    from prodsys.commands.plan_options import compare_options

    return compare_options, _planning


def _solve() -> Implementation:
    from prodsys.commands.solve import solve, solve_options

    return solve_options, solve


def _play() -> Implementation:
    from prodsys.commands.games.play import play, play_options

    return play_options, play


def _export() -> Implementation:
    from prodsys.commands.export import export, export_options

    return export_options, export


def _examples() -> Implementation:
    from prodsys.commands.examples import examples, examples_options

    return examples_options, examples


COMMANDS = {
    "check": CliCommand("report every error and warning, without running", "blocks.pddl-lite", _check),
    "test": CliCommand("run the program's tests", "triage/test_triage.pddl-lite --coverage", _test),
    "run": CliCommand(
        "forward chaining: fire the rules until none is ready", "triage/triage.pddl-lite --why 'fever(Omar)'", _run
    ),
    "prove": CliCommand(
        "backward chaining: prove a goal, and ask what that needs",
        "houseplant/houseplant.pddl-lite --answers houseplant/answers.yaml",
        _prove,
    ),
    "plan": CliCommand(
        "find a plan", "greenhouse/domain.pddl greenhouse/problem.pddl --optimal --plan-file best.plan", _plan
    ),
    "validate": CliCommand(
        "plan validation: replay a plan, and name what fails", "blocks.pddl-lite --plan my.plan", _validate
    ),
    "repair": CliCommand("plan repair: fix an almost correct plan", "blocks.pddl-lite --plan my.plan", _repair),
    "audit": CliCommand(
        "judge a heuristic on the whole space", "route.pddl-lite --heuristic file --against max", _audit
    ),
    "compare": CliCommand("tabulate several methods", "jugs.pddl-lite --method astar --method beam", _compare),
    "solve": CliCommand(
        "constraint satisfaction (CSP): solve the constraint model", "queens.pddl-lite --set n=12 --count", _solve
    ),
    "play": CliCommand("play a game, or analyse its position", "tictactoe.pddl-lite --best --exact", _play),
    "export": CliCommand("write a planning program as PDDL", "blocks.pddl-lite --to pddl/", _export),
    "examples": CliCommand("list the example programs, or copy them", "blocks --copy .", _examples),
}


def parse_arguments(name: str, arguments: Sequence[str], commands: Mapping[str, CliCommand] = COMMANDS) -> Namespace:
    if name not in commands:
        raise InputError(f"there is no command {name}", hint=suggest(name, commands, "see `prodsys --help`"))
    summary, example, load = commands[name]
    parser, (add_options, _) = parser_for(name, summary, f"{name} {example}"), load()
    add_options(parser)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    return parser.parse_command_line(arguments)


def execute(arguments: Sequence[str], held: list[object], commands: Mapping[str, CliCommand] = COMMANDS) -> Report:
    """Run the command that the arguments start with."""
    name, *words = (word for word in arguments if word != "--json")
    options = parse_arguments(name, words, commands)
    _, handler = commands[name].load()
    context = Context(name, options, arguments, held)
    with guarded_by(guard_for(options)):
        return context.completed(reported(lambda: handler(context), held))


def report_of(arguments: Sequence[str], held: list[object]) -> Report:
    """As `execute`, with a report also of a wrong command line. `held` is given what is slow to free."""
    return reported(lambda: execute(arguments, held), held)
