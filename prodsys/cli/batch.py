"""The `batch` command."""

from __future__ import annotations

import logging
import select
import sys
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager, nullcontext, suppress
from types import ModuleType
from typing import TYPE_CHECKING

from prodsys.batch.scheduler import JOBS_ON_AN_EXECUTOR, run_batch
from prodsys.commands.arguments import count, pass_on_the_rest, seconds
from prodsys.commands.context import Context
from prodsys.commands.file_options import add_input
from prodsys.commands.progress_line import columns_of
from prodsys.errors import InputError
from prodsys.report.report import ANSWER, INTERRUPTED, Report, json_text
from prodsys.text import counted

_BAR_WIDTH = 20
_SECONDS_TO_CONNECT = 10
_ABOUT = """
The command's own files and options pass through. In them, {file} stands for each file,
{path} for that without its extension, and {name} for that without its folder too.
Each result is one line of JSON."""


def batch_options(parser: ArgumentParser) -> None:
    parser.usage = "prodsys batch COMMAND [FILE ...] [its options] --each FILE [FILE ...] [options]"
    parser.description = f"{parser.description}\n{_ABOUT}"
    pass_on_the_rest(parser)
    add = parser.add_argument
    add_input(parser, "--each", nargs="+", action="extend", required=True, help="one job for each of these")
    add("--into", metavar="RELATION", help="each file is data, to be loaded into this relation")
    add("--jobs", type=count, metavar="N", help="how many run at once (default: one for each core)")
    add("--dask", metavar="ADDRESS", help="run them on the Dask cluster that has this scheduler")
    add("--ordered", action="store_true", help="print the results in the order of the files")
    add("--kill-after", type=seconds, metavar="SECONDS", help="end a job by force after this long")


def batch(context: Context) -> Report:
    options, line = context.options, context.line
    statuses: Counter[str] = Counter()
    total, exit_code, started = len(options.each), ANSWER, time.monotonic()
    has_terminal = columns_of(sys.stderr) > 0

    def progress(done: int) -> None:
        _require_a_reader()
        if has_terminal:
            bar = "#" * (_BAR_WIDTH * done // total)
            line.show(f"[{bar:{_BAR_WIDTH}}] {done:,}/{total:,}, {time.monotonic() - started:.0f} s{_tally(statuses)}")

    try:
        with _cluster(options.dask) if options.dask else nullcontext((None, None)) as (executor, at_once):
            results = run_batch(
                options.rest,
                options.each,
                into=options.into,
                executor=executor,
                jobs=at_once if options.jobs is None else options.jobs,
                ordered=options.ordered,
                kill_after=options.kill_after,
                progress=progress,
            )
            with closing(results):
                for result in results:
                    if sys.stdout.isatty():
                        line.erase()
                    statuses[result["status"]] += 1
                    sys.stdout.write(json_text(result) + "\n")
                    sys.stdout.flush()
                    exit_code = max(exit_code, result["exit_code"])
    except KeyboardInterrupt:
        return Report(INTERRUPTED, {}, "", (f"Interrupted after {statuses.total():,} of {total:,}{_tally(statuses)}.",))
    finally:
        line.erase()
    return Report(exit_code, {}, "", (f"{counted(total, 'file')}{_tally(statuses)}.",))


def _tally(statuses: Counter[str]) -> str:
    counts = ", ".join(f"{number:,} {status}" for status, number in sorted(statuses.items()))
    return counts and f": {counts}"


def _require_a_reader() -> None:
    """Notices a closed pipe now, as the next line to write may be hours away."""
    with suppress(AttributeError, ValueError):  # Windows has no poll, and a stream in memory no number
        poll = select.poll()
        poll.register(sys.stdout, select.POLLERR)
        if any(events & select.POLLERR for _, events in poll.poll(0)):
            raise BrokenPipeError


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask's tracebacks add nothing to the jobs' lines."""
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many jobs keep it busy."""
    try:
        if TYPE_CHECKING:  # to follow Dask's types, mypy would read all of NumPy's
            distributed: ModuleType
        else:
            import distributed
    except ImportError:
        raise InputError("--dask needs the package distributed", hint="pip install 'prodsys[dask]'") from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        hint = "give the scheduler's address, as in tcp://HOST:8786"
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}", hint=hint) from None
    with _without_logs(), client:
        threads = sum(client.nthreads().values())
        if not threads:
            print("prodsys: note: the cluster has no workers yet; waiting for one", file=sys.stderr, flush=True)
        yield client.get_executor(pure=False), max(JOBS_ON_AN_EXECUTOR, 2 * threads)
