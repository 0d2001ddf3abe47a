"""The parser of a command's arguments, and the options that commands share."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from prodsys.commands.file_options import add_input
from prodsys.errors import InputError
from prodsys.files import composed
from prodsys.text import suggest

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", re.IGNORECASE)


class CommandParser(argparse.ArgumentParser):
    def parse_command_line(self, arguments: Sequence[str]) -> argparse.Namespace:
        if self.get_default("rest") is not None:
            options, rest = self.parse_known_args(arguments)
            options.rest = rest
            return options
        if not any(word.startswith(("-h", "--help")) for word in arguments):
            self.usage = self.prog  # else argparse would lay the usage out on every run, in case of an error
        options, unknown = self.parse_known_intermixed_args(arguments)
        if unknown:
            words = " ".join(unknown)
            flag = re.search(r"--[\w-]+", words)
            self.error(
                f"unrecognized arguments: {words}", suggest(flag[0], self._option_string_actions) if flag else ""
            )
        return options

    def print_help(self, file: SupportsWrite[str] | None = None) -> None:
        vars(self)["color"] = False  # Python 3.14's escapes would be shown, as all are
        print(self.format_help(), end="", file=file)  # argparse's own would hide a failure to write

    def error(self, message: str, hint: str = "") -> NoReturn:
        raise InputError(message, hint=hint or f"see `{self.prog} --help`")


def pass_on_the_rest(parser: argparse.ArgumentParser) -> None:
    """The words that the parser does not know are no error, and are kept in order as `rest`."""
    parser.set_defaults(rest=[])


def _formatter(prog: str) -> argparse.HelpFormatter:
    # A fixed width: asking for the terminal's would import shutil on every run.
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=28, width=100)


def seconds(text: str) -> float:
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
    return composed(name.strip()), value  # as programs are read; but the value may be a path


def _setting(text: str) -> tuple[str, str]:
    name, value = _pair(text)
    return name, composed(value)


def program_options(parser: argparse.ArgumentParser, needs_files: bool = True) -> None:
    add = parser.add_argument
    add_input(
        parser,
        "files",
        nargs="+" if needs_files else "*",
        default=[],
        help="pddl-lite files, or a PDDL domain and problem",
    )
    add("--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="override a constant")
    add_input(
        parser, "--load", "RELATION=FILE", type=_pair, action="append", default=[], help="add facts from a data file"
    )
    add("--time-limit", type=seconds, metavar="SECONDS", help="give up after this long")
    add("--memory-limit", type=_size, metavar="SIZE", help="give up above this, as in 2G (default: half the machine's)")


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not a whole number, 0 or more")
    return int(text)


def rule_options(parser: argparse.ArgumentParser, needs_files: bool = True) -> None:
    program_options(parser, needs_files)
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="for choices that are drawn at random (default: 0)")
    add_input(parser, "--answers", help="a YAML map of prompt to answer, in place of the terminal")


def parser_for(command: str, summary: str, example: str) -> CommandParser:
    origin = "" if command == "examples" else "\n\nTo get the example programs: prodsys examples --copy ."
    return CommandParser(
        prog=f"prodsys {command}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  prodsys {example}{origin}",
        formatter_class=_formatter,
        allow_abbrev=False,
    )
