"""Runs a command, prints its report, and turns every failure into one."""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence
from contextlib import suppress

from prodsys.errors import Diagnostic, Error, InputError, LimitReached
from prodsys.report.report import (
    ANSWER,
    BAD_INPUT,
    GAVE_UP,
    INTERRUPTED,
    RAISED,
    Report,
    error_report,
    gave_up_report,
    json_text,
)
from prodsys.version import VERSION

_CLOSED_PIPE = 141  # what a shell reports for a command that SIGPIPE ended


def prepare_process() -> None:
    """Settings for a process that is all ours."""
    # Engines make millions of tuples and next to no cycles; collecting often would cost a third of the time.
    gc.set_threshold(1_000_000, 100, 100)
    sys.set_int_max_str_digits(0)  # the language has its own limit


def main(arguments: Sequence[str], held: list[object] | None = None) -> int:
    """Run a command line, and return its exit code. `held` is given what is slow to free."""
    try:
        report = report_of(arguments, [] if held is None else held)
        if "--json" in arguments and report.data:  # without data, the command has printed for itself
            print(json_text(report.data))
        elif report.text:
            print(report.text)
        sys.stdout.flush()
        with suppress(OSError):  # the result is out, and its exit code stands
            for message in report.messages:
                print(message, file=sys.stderr, flush=True)
    except BrokenPipeError:
        return _CLOSED_PIPE
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        with suppress(OSError):
            print(Diagnostic(f"cannot write the result: {error.strerror}"), file=sys.stderr, flush=True)
        return BAD_INPUT
    return report.exit_code


def report_of(arguments: Sequence[str], held: list[object]) -> Report:
    """Run a command line. Only a failure to print is raised."""
    try:
        return _dispatch(arguments, held)
    except KeyboardInterrupt as error:
        held.append(error)
        return gave_up_report(INTERRUPTED, getattr(error, "__notes__", ["interrupted"])[0])
    except LimitReached as error:
        held.append(error)
        return gave_up_report(GAVE_UP, error.message)
    except SystemExit:  # argparse has printed a command's help
        return Report(ANSWER, {}, "")
    except MemoryError:
        return gave_up_report(GAVE_UP, "the machine ran out of memory")
    except Error as error:
        return error_report(BAD_INPUT if isinstance(error, InputError) else RAISED, error.diagnostics)
    except OSError:  # every file has its own handler, so this is standard output
        raise
    except Exception as error:  # Python's own exit code, 1, would claim that there is no answer
        if sys.flags.dev_mode:
            raise
        hint = "this is a fault in prodsys; PYTHONDEVMODE=1 shows where"
        return error_report(RAISED, (Diagnostic(f"internal error: {type(error).__name__}: {error}", hint=hint),))


def _dispatch(arguments: Sequence[str], held: list[object]) -> Report:
    from prodsys.commands.table import execute, overview, parse_arguments

    words = [word for word in arguments if word != "--json"]
    if not words:
        raise InputError("no command was given", hint="see `prodsys --help`")
    if words[0] in ("-h", "--help", "help"):
        return Report(ANSWER, {"status": "ok", "help": overview(), "stats": {}}, overview())
    if words[0] == "--version":
        return _version()
    options = parse_arguments(words[0], words[1:])
    options.json = len(words) < len(arguments)
    held.append(options)
    return execute(words[0], options)


def _version() -> Report:
    from prodsys import kernels

    kernels.require_fresh()
    compiled = kernels.compiled()
    data = {"status": "ok", "version": VERSION, "compiled": compiled, "stats": {}}
    return Report(ANSWER, data, f"prodsys {VERSION} ({'compiled' if compiled else 'uncompiled'})")
