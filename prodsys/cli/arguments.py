"""The command line's grammar."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from typing import NoReturn

from prodsys.errors import InputError, suggest
from prodsys.language.program import STRATEGIES
from prodsys.planning.options import HEURISTICS, METHODS
from prodsys.search.options import Settings

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", re.IGNORECASE)
_PLAN = "the plan, as written or printed by `plan`"
_PLAN_FILE = "also write the plan there, in the competition format"
_RELAX = "show which steps of the plan can run in parallel"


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


def _heuristics(text: str) -> list[str]:
    return text.split(",")


def _method_options(parser: argparse.ArgumentParser) -> None:
    choices = ", ".join(HEURISTICS)
    parser.add_argument("--heuristic", type=_heuristics, action="extend", default=[], metavar="H", help=choices)
    add, usual = parser.add_argument_group("settings of single methods").add_argument, Settings()
    add("--weight", type=float, metavar="W", help=f"weighted-astar: of the heuristic (default: {usual.weight:g})")
    add(
        "--climb", choices=("steepest", "simple"), default="steepest", help="hill-climbing: the best move, or the first"
    )
    for name, meaning in {
        "width": "beam: states kept at each depth",
        "tries": "generate-and-test: candidates",
        "sideways": "hill-climbing: sideways moves in a row",
        "backtracks": "hill-climbing: steps back in each climb",
        "jumps": "hill-climbing: random jumps in each climb",
        "restarts": "hill-climbing: further climbs",
    }.items():
        add(f"--{name}", type=_count, metavar="N", help=f"{meaning} (default: {getattr(usual, name):,})")


def _plan_options(parser: argparse.ArgumentParser) -> None:
    _rule_options(parser)
    add = parser.add_argument
    add("--optimal", action="store_true", help="find a cheapest plan, and prove it")
    add("--method", default="auto", metavar="M", help=", ".join(METHODS))
    add("--trace", action="store_true", help="show the method's reasoning")
    add("--relax", action="store_true", help=_RELAX)
    add("--lifted", action="store_true", help="search without grounding")
    add("--plan-file", metavar="FILE", help=_PLAN_FILE)
    _method_options(parser)


def _validate_options(parser: argparse.ArgumentParser) -> None:
    _rule_options(parser)
    parser.add_argument("--plan", required=True, metavar="FILE", help=_PLAN)
    parser.add_argument("--relax", action="store_true", help=_RELAX)


def _repair_options(parser: argparse.ArgumentParser) -> None:
    _rule_options(parser)
    parser.add_argument("--plan", required=True, metavar="FILE", help=_PLAN)
    parser.add_argument("--plan-file", metavar="FILE", help=_PLAN_FILE)


def _audit_options(parser: argparse.ArgumentParser) -> None:
    _rule_options(parser)
    add = parser.add_argument
    add("--heuristic", metavar="H", help=f"{', '.join(HEURISTICS)} (default: file)")
    add("--against", metavar="H", help="also ask whether it is more informed than this one")
    add("--limit", type=_count, metavar="N", help="give up after this many states")


def _compare_options(parser: argparse.ArgumentParser) -> None:
    _rule_options(parser)
    text = "a method, or M:H with its heuristic (default: all); each gets the time limit, or 5 s"
    parser.add_argument("--method", action="append", default=[], metavar="M", help=text)
    _method_options(parser)


def _examples_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="the examples to list or copy (default: all)")
    parser.add_argument("--copy", metavar="FOLDER", help="copy them into this folder")


# For each command: what it does, an example, and its options.
COMMANDS: dict[str, tuple[str, str, Callable[[argparse.ArgumentParser], None]]] = {
    "check": ("report every error and warning, without running", "check blocks.pddl-lite", _program_options),
    "run": ("fire the rules until none is ready", "run triage.pddl-lite --why 'fever(Omar)'", _run_options),
    "plan": ("find a plan", "plan domain.pddl problem.pddl --optimal --plan-file best.plan", _plan_options),
    "validate": ("replay a plan, and name what fails", "validate blocks.pddl-lite --plan my.plan", _validate_options),
    "repair": ("mend an almost correct plan", "repair blocks.pddl-lite --plan old.plan", _repair_options),
    "audit": (
        "judge a heuristic on the whole space",
        "audit route.pddl-lite --heuristic file --against max",
        _audit_options,
    ),
    "compare": ("tabulate several methods", "compare jugs.pddl-lite --method astar --method beam", _compare_options),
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
