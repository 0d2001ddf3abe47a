"""The table of commands. Each is imported only when it is used, so that the others do not pay for its engine."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

from prodsys.commands.arguments import parser_for
from prodsys.commands.file_options import guard_for
from prodsys.commands.watchdog import ProgressLine
from prodsys.errors import InputError
from prodsys.files import guarded_by
from prodsys.report.report import Report
from prodsys.text import suggest


class CliCommand(NamedTuple):
    summary: str
    example: str
    handler: str  # as `module.function` in this package
    options: str  # likewise: adds the command's options to a parser


COMMANDS = {
    "check": CliCommand(
        "report every error and warning, without running",
        "blocks.pddl-lite",
        "commands.check.check",
        "commands.arguments.program_options",
    ),
    "run": CliCommand(
        "fire the rules until none is ready",
        "triage/triage.pddl-lite --why 'fever(Omar)'",
        "commands.run.run",
        "commands.run.run_options",
    ),
    "plan": CliCommand(
        "find a plan",
        "greenhouse/domain.pddl greenhouse/problem.pddl --optimal --plan-file best.plan",
        "commands.plan.plan",
        "commands.plan_options.plan_options",
    ),
    "validate": CliCommand(
        "replay a plan, and name what fails",
        "blocks.pddl-lite --plan my.plan",
        "commands.plan.validate",
        "commands.plan_options.validate_options",
    ),
    "repair": CliCommand(
        "mend an almost correct plan",
        "blocks.pddl-lite --plan my.plan",
        "commands.plan.repair",
        "commands.plan_options.repair_options",
    ),
    "audit": CliCommand(
        "judge a heuristic on the whole space",
        "route.pddl-lite --heuristic file --against max",
        "commands.plan.audit",
        "commands.plan_options.audit_options",
    ),
    "compare": CliCommand(
        "tabulate several methods",
        "jugs.pddl-lite --method astar --method beam",
        "commands.plan.compare",
        "commands.plan_options.compare_options",
    ),
    "solve": CliCommand(
        "solve the constraint model",
        "queens.pddl-lite --set n=12 --count",
        "commands.solve.solve",
        "commands.solve.solve_options",
    ),
    "play": CliCommand(
        "play a game, or analyse its position",
        "tictactoe.pddl-lite --best --exact",
        "commands.play.play",
        "commands.play.play_options",
    ),
    "shell": CliCommand(
        "work with a live engine at a prompt", "triage/triage.pddl-lite", "cli.shell.shell", "cli.shell.shell_options"
    ),
    "batch": CliCommand(
        "run a command once for each of many files",
        "plan --each blocks.pddl-lite jugs.pddl-lite maze.pddl-lite --optimal",
        "cli.batch.batch",
        "cli.batch.batch_options",
    ),
    "export": CliCommand(
        "write a planning program as PDDL",
        "blocks.pddl-lite --to pddl/",
        "commands.export.export",
        "commands.export.export_options",
    ),
    "examples": CliCommand(
        "list the example programs, or copy them",
        "blocks --copy .",
        "commands.examples.examples",
        "commands.examples.examples_options",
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
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"prodsys.{module}"), name)
