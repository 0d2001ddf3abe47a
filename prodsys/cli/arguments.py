"""The command line's grammar."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from typing import NoReturn

from prodsys.errors import InputError, suggest
from prodsys.language.program import STRATEGIES
from prodsys.planning.options import HEURISTICS

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", re.IGNORECASE)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = f"see `{self.prog} --help`"
        if unknown := re.match(r"unrecognized arguments: .*?(--[\w-]+)", message):
            hint = suggest(unknown[1], self._option_string_actions, hint)
        raise InputError(message, hint=hint)


def _formatter(prog: str) -> argparse.HelpFormatter:
    # A fixed width: asking for the terminal's would import shutil on every run.
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=28, width=100)


def _seconds(text: str) -> float:
    try:
        if float(text.removesuffix("s")) >= 0:
            return float(text.removesuffix("s"))
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a number of seconds, such as 10 or 0.5")


def _size(text: str) -> float:
    match = _SIZE.fullmatch(text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text} is not a size, such as 500M or 2G")
    unit = match[2].lower() or ("" if text[-1] in "bB" else "m")
    return float(match[1]) * 1024.0 ** ("kmgt".index(unit) + 1 if unit else 0)


def _pair(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign or not name.strip():
        raise argparse.ArgumentTypeError(f"{text} is not of the form NAME=VALUE")
    return name.strip(), value


def _program_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="pddl-lite files, or a PDDL domain and problem")
    add("--set", type=_pair, action="append", default=[], metavar="NAME=VALUE", help="override a constant")
    add("--load", type=_pair, action="append", default=[], metavar="RELATION=FILE", help="add facts from a data file")
    add("--time-limit", type=_seconds, metavar="SECONDS", help="give up after this long")
    add("--memory-limit", type=_size, metavar="SIZE", help="give up above this, as in 2G (default: half the machine's)")
    add("--seed", type=int, default=0, metavar="N", help="for choices that are drawn at random (default: 0)")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a whole number, 0 or more")
    return int(text)


def _rule_options(parser: argparse.ArgumentParser) -> None:
    _program_options(parser)
    parser.add_argument("--answers", metavar="FILE", help="a YAML map of prompt to answer, in place of the terminal")


def _run_options(parser: argparse.ArgumentParser) -> None:
    _rule_options(parser)
    add = parser.add_argument
    add("--strategy", choices=STRATEGIES, metavar="S", help=f"{', '.join(STRATEGIES)} (default: the program's)")
    add("--limit", type=_count, metavar="N", help="give up after this many firings")
    add("--trace", action="store_true", help="show what fires, what it changes, and what it beat")
    add("--show", action="append", default=[], metavar="RELATION", help="print this relation's facts at the end")
    add("--why", action="append", default=[], metavar="FACT", help="explain how a fact came to hold")
    add("--why-not", action="append", default=[], metavar="FACT_OR_RULE", help="explain a missing fact or an idle rule")


def _plan_options(parser: argparse.ArgumentParser) -> None:
    _rule_options(parser)
    add = parser.add_argument
    add("--optimal", action="store_true", help="find a cheapest plan, and prove it")
    add("--method", choices=("auto",), default="auto", help="greedy search, or A* with --optimal")
    add("--heuristic", choices=HEURISTICS, metavar="H", help=f"{', '.join(HEURISTICS)} (default: ff, or lmcut)")
    add("--lifted", action="store_true", help="search without grounding")
    add("--plan-file", metavar="FILE", help="also write the plan there, in the competition format")


def _validate_options(parser: argparse.ArgumentParser) -> None:
    _rule_options(parser)
    parser.add_argument("--plan", required=True, metavar="FILE", help="the plan, as written or printed by `plan`")


def _examples_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="the examples to list or copy (default: all)")
    parser.add_argument("--copy", metavar="FOLDER", help="copy them into this folder")


# For each command: what it does, an example, and its options.
COMMANDS: dict[str, tuple[str, str, Callable[[argparse.ArgumentParser], None]]] = {
    "check": ("report every error and warning, without running", "check blocks.pddl-lite", _program_options),
    "run": ("fire the rules until none is ready", "run triage.pddl-lite --why 'fever(Omar)'", _run_options),
    "plan": ("find a plan", "plan domain.pddl problem.pddl --optimal --plan-file best.plan", _plan_options),
    "validate": ("replay a plan, and name what fails", "validate blocks.pddl-lite --plan my.plan", _validate_options),
    "examples": ("list the example programs, or copy them", "examples blocks --copy .", _examples_options),
}


def overview() -> str:
    commands = "\n".join(f"  {name:10}{summary}" for name, (summary, _, _) in COMMANDS.items())
    return (
        "usage: prodsys COMMAND [FILE ...] [options]\n\nA declarative production system and planner.\n\n"
        f"commands:\n{commands}\n\n"
        "`prodsys COMMAND --help` gives a command's options, and `prodsys --version` the version.\n\n"
        "example:\n  prodsys examples blocks --copy .\n  prodsys plan blocks.pddl-lite"
    )


def parse_arguments(command: str, arguments: Sequence[str]) -> argparse.Namespace:
    if command not in COMMANDS:
        raise InputError(f"there is no command {command}", hint=suggest(command, COMMANDS, "see `prodsys --help`"))
    summary, example, add_options = COMMANDS[command]
    parser = _Parser(
        prog=f"prodsys {command}",
        description=f"{summary.capitalize()}.",
        epilog=f"example:\n  prodsys {example}",
        formatter_class=_formatter,
        allow_abbrev=False,
    )
    add_options(parser)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    return parser.parse_intermixed_args(arguments, argparse.Namespace(time_limit=None, memory_limit=None))
