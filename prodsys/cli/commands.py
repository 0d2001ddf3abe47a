"""The table of commands. Each is imported only when it is used, so that the others do not pay for its engine."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

from prodsys.cli.arguments import parser_for
from prodsys.cli.file_options import guard_for
from prodsys.cli.watch import ProgressLine
from prodsys.errors import InputError, suggest
from prodsys.files import guarded_by
from prodsys.report.reports import Report


class Command(NamedTuple):
    summary: str
    example: str
    handler: str  # as `module.function` in this package
    options: str  # likewise: adds the command's options to a parser


COMMANDS = {
    "check": Command(
        "report every error and warning, without running",
        "blocks.pddl-lite",
        "checking.check",
        "arguments.program_options",
    ),
    "run": Command(
        "fire the rules until none is ready",
        "triage/triage.pddl-lite --why 'fever(Omar)'",
        "running.run",
        "running.run_options",
    ),
    "plan": Command(
        "find a plan",
        "greenhouse/domain.pddl greenhouse/problem.pddl --optimal --plan-file best.plan",
        "planning.plan",
        "plan_options.plan_options",
    ),
    "validate": Command(
        "replay a plan, and name what fails",
        "blocks.pddl-lite --plan my.plan",
        "planning.validate",
        "plan_options.validate_options",
    ),
    "repair": Command(
        "mend an almost correct plan",
        "blocks.pddl-lite --plan my.plan",
        "planning.repair",
        "plan_options.repair_options",
    ),
    "audit": Command(
        "judge a heuristic on the whole space",
        "route.pddl-lite --heuristic file --against max",
        "planning.audit",
        "plan_options.audit_options",
    ),
    "compare": Command(
        "tabulate several methods",
        "jugs.pddl-lite --method astar --method beam",
        "planning.compare",
        "plan_options.compare_options",
    ),
    "solve": Command(
        "solve the constraint model", "queens.pddl-lite --set n=12 --count", "solving.solve", "solving.solve_options"
    ),
    "play": Command(
        "play a game, or analyse its position",
        "tictactoe.pddl-lite --best --exact",
        "playing.play",
        "playing.play_options",
    ),
    "shell": Command(
        "work with a live engine at a prompt", "triage/triage.pddl-lite", "shell.shell", "shell.shell_options"
    ),
    "batch": Command(
        "run a command once for each of many files",
        "plan --each blocks.pddl-lite jugs.pddl-lite maze.pddl-lite --optimal",
        "batching.batch",
        "batching.batch_options",
    ),
    "export": Command(
        "write a planning program as PDDL",
        "blocks.pddl-lite --to pddl/",
        "exporting.export",
        "exporting.export_options",
    ),
    "examples": Command(
        "list the example programs, or copy them", "blocks --copy .", "examples.examples", "examples.examples_options"
    ),
}


def overview() -> str:
    commands = "\n".join(f"  {name:10}{command.summary}" for name, command in COMMANDS.items())
    return (
        "usage: prodsys COMMAND [FILE ...] [options]\n\nA declarative production system and planner.\n\n"
        f"commands:\n{commands}\n\n"
        "`prodsys COMMAND --help` gives a command's options, and `prodsys --version` the version.\n\n"
        "example:\n  prodsys examples blocks --copy .\n  prodsys plan blocks.pddl-lite"
    )


def parse_arguments(name: str, arguments: Sequence[str]) -> Namespace:
    if name not in COMMANDS:
        raise InputError(f"there is no command {name}", hint=suggest(name, COMMANDS, "see `prodsys --help`"))
    command = COMMANDS[name]
    parser = parser_for(name, command.summary, f"{name} {command.example}")
    _function(command.options)(parser)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    return parser.parse_intermixed_args(arguments, Namespace(time_limit=None, memory_limit=None))


def execute(name: str, options: Namespace) -> Report:
    with guarded_by(guard_for(options)):
        report: Report = _function(COMMANDS[name].handler)(options, ProgressLine())
    return report


def _function(path: str) -> Any:
    module, _, name = path.partition(".")
    return getattr(import_module(f"prodsys.cli.{module}"), name)
