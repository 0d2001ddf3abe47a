"""The options of the commands that plan."""

from __future__ import annotations

from argparse import ArgumentParser

from prodsys.commands.arguments import count, rule_options
from prodsys.commands.file_options import add_input, add_output
from prodsys.commands.report_options import picture_options
from prodsys.planning.options import HEURISTICS, METHODS
from prodsys.search.options import GOAL_ORDERS, SearchSettings

_PLAN = "the plan, as written or printed by `plan`"
_PLAN_FILE = "also write the plan there, in the competition format"
_TASKS = 'the tasks to do, in place of the program\'s own, as in "deliver(p1), deliver(p2)"'
_LINKS = "the causal links"
_NON_LINEAR = "partial-order is non-linear planning"
_RELAX = "partial-order plan: show which steps of the plan can run in parallel"
_CRITICAL_PATH = "with durations: show each step's slack, and why it starts no sooner"


def _heuristics(text: str) -> list[str]:
    return text.split(",")


def _method_options(parser: ArgumentParser) -> None:
    choices = ", ".join(HEURISTICS)
    parser.add_argument("--heuristic", type=_heuristics, action="extend", default=[], metavar="H", help=choices)
    add, usual = parser.add_argument_group("settings of single methods").add_argument, SearchSettings()
    add("--weight", type=float, metavar="W", help=f"weighted-astar: of the heuristic (default: {usual.weight:g})")
    add(
        "--climb", choices=("steepest", "simple"), default="steepest", help="hill-climbing: the best move, or the first"
    )
    add("--goal-order", choices=GOAL_ORDERS, help="goal-stack: choose which goal comes first, or take them as written")
    for name, meaning in {
        "width": "beam: states kept at each depth",
        "tries": "generate-and-test: candidates",
        "sideways": "hill-climbing: sideways moves in a row",
        "backtracks": "hill-climbing: steps back in each climb",
        "jumps": "hill-climbing: random jumps in each climb",
        "restarts": "hill-climbing: further climbs",
    }.items():
        add(f"--{name}", type=count, metavar="N", help=f"{meaning} (default: {getattr(usual, name):,})")


def plan_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    add = parser.add_argument
    add("--optimal", action="store_true", help="find a best plan, by its cost, makespan or objective, and prove it")
    add("--tasks", metavar="TASKS", help=_TASKS)
    add("--method", default="auto", metavar="M", help=f"{', '.join(METHODS)}; {_NON_LINEAR}")
    add("--trace", action="store_true", help="show the method's reasoning")
    add("--trace-all", action="store_true", default=None, help="partial-order: trace the whole search")
    add("--relax", action="store_true", help=_RELAX)
    add("--critical-path", action="store_true", help=_CRITICAL_PATH)
    add("--anytime", action="store_true", help="go on to ever better plans, until a limit, Ctrl-C or a proof")
    add("--jobs", type=count, default=1, metavar="N", help="search in this many processes (default: 1)")
    add("--stats", action="store_true", help="show where the time went")
    add("--lifted", action="store_true", help="search without grounding")
    add_output(parser, "--plan-file", _PLAN_FILE)
    picture_options(parser, f"{_LINKS}, or the tree of tasks")
    _method_options(parser)


def validate_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    add_input(parser, "--plan", required=True, help=_PLAN)
    parser.add_argument("--tasks", metavar="TASKS", help=_TASKS)
    parser.add_argument("--relax", action="store_true", help=_RELAX)
    parser.add_argument("--critical-path", action="store_true", help=_CRITICAL_PATH)
    picture_options(parser, _LINKS)


def repair_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    add_input(parser, "--plan", required=True, help=_PLAN)
    add_output(parser, "--plan-file", _PLAN_FILE)
    picture_options(parser, _LINKS)


def audit_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    add = parser.add_argument
    add("--heuristic", metavar="H", help=f"{', '.join(HEURISTICS)} (default: file)")
    add("--against", metavar="H", help="also ask whether it is more informed than this one")
    add("--limit", type=count, metavar="N", help="give up after this many states")
    picture_options(parser, "the counter-examples")


def compare_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    text = "a method, or M:H with its heuristic (default: all); each gets the time limit, or 5 s"
    parser.add_argument("--method", action="append", default=[], metavar="M", help=text)
    picture_options(parser, "the methods' plans")
    _method_options(parser)
