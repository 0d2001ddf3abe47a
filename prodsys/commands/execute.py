"""Runs a command, and turns every failure into a report."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable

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
)


def prepare_process() -> None:
    """Settings for a process that is all ours."""
    # Engines make millions of tuples and next to no cycles; collecting often would cost a third of the time.
    gc.set_threshold(1_000_000, 100, 100)
    sys.set_int_max_str_digits(0)  # the language has its own limit


def reported(work: Callable[[], Report], held: list[object]) -> Report:
    """What `work` returns, or the report of its failure. Only a failure to print is raised."""
    try:
        return work()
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
