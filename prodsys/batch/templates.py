"""The command line of a batch: checked once, and filled in for each file."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections.abc import Iterator, Sequence

import prodsys
from prodsys.batch.jobs import Job, Outcome
from prodsys.batch.parcels import Parcel
from prodsys.cli.commands import COMMANDS, parse_arguments
from prodsys.errors import InputError, suggest
from prodsys.files import identity, read_source, write_atomically
from prodsys.planning.options import METHODS
from prodsys.report.reports import BAD_INPUT, diagnostics_data

_NOT_FOR_FILES = ("batch", "examples", "shell")
# The options that name files, beside the programs and --load.
READ = ("answers", "plan", "book", "table", "from_games")
WRITTEN = ("plan_file", "report", "graph", "to", "record", "build_book", "build_table")
_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".yaml", ".yml")
_PLACEHOLDER = re.compile(r"\{(file|path|name)\}")
_SECONDS_TO_REPORT = 10


class Template:
    """Raises an `InputError` for whatever would be wrong with every job."""

    def __init__(self, words: Sequence[str], each: Sequence[str], into: str | None, kill_after: float | None) -> None:
        usable = [name for name in COMMANDS if name not in _NOT_FOR_FILES]
        if not words or words[0] not in usable:
            message = f"a batch cannot run {words[0]}" if words else "the batch has no command"
            raise InputError(message, hint=suggest("".join(words[:1]), usable, f"start with: {', '.join(usable)}"))
        if "--help" in words or "-h" in words:
            raise InputError("a batch cannot show help", hint=f"see `prodsys {words[0]} --help`")
        self._command, *self._words = words
        self._appends = into is None and not any("{file}" in word for word in words)
        if into is not None:
            self._words.append(f"--load={into}={{file}}")
        elif self._appends and (data := next((file for file in each if file.lower().endswith(_DATA)), None)):
            raise InputError(f"{data} is a data file, and has no relation", hint="name one with --into RELATION")
        unfilled = self._parsed([*self._words, "{file}"] if self._appends else self._words)
        self._kill_after = _patience(self._command, unfilled) if kill_after is None else kill_after
        self._shared = _shared_parcel(unfilled)
        self._given = {identity(file) for file in each}
        self._written: set[str] = set()
        for option in WRITTEN:
            _require_own_outputs(option, getattr(unfilled, option, None), each)

    def job(self, file: str) -> Job:
        words = self._filled(file)
        options, parcel = self._parsed(words), Parcel(self._shared)
        for path in options.files:
            parcel.add_program(path)
        for path in _other_inputs(options):
            parcel.add(path)
        parcel.inputs = {packed.identity for packed in parcel.files.values()}
        for path, header in _exports(options).items():  # `saved` judges what may be replaced, not a worker's disk
            parcel.stand_in_for(path, header)
        return Job(prodsys.__version__, [self._command, "--json", *words], parcel, self._kill_after)

    def saved(self, job: Job, outcome: Outcome) -> Outcome:
        """Write the files that came back. One that cannot be written makes the outcome an error."""
        if not outcome.written:
            return outcome
        inputs, options = job.parcel.inputs, self._parsed(job.arguments[1:])
        plan = getattr(options, "plan", None)
        mended = identity(plan) if plan and plan not in self._shared.files else None
        try:
            for path, header in _exports(options).items():  # a user's own files often have the same names
                if os.path.isfile(path) and not read_source(path).text.startswith(header):
                    raise InputError(f"{path} exists, and is not an earlier export", hint="choose another folder")
            for path, content in outcome.written.items():
                target = identity(path)
                if target in self._written or (target != mended and (target in inputs or target in self._given)):
                    raise InputError(f"{path} is another file of this batch", hint="choose another name to write to")
                self._written.add(target)
                write_atomically(path, content, make_folder=True)
        except InputError as error:
            errors = diagnostics_data(error.diagnostics, "error")
            return Outcome(BAD_INPUT, {**outcome.data, "status": "error", "errors": errors}, {})
        return outcome

    def _filled(self, file: str) -> list[str]:
        file = os.path.join(os.curdir, file) if file.startswith("-") else file
        return [*(_filled(word, file) for word in self._words), *[file] * self._appends]

    def _parsed(self, words: Sequence[str]) -> Namespace:
        return parse_arguments(self._command, words)


def _filled(word: str, file: str) -> str:
    path = os.path.splitext(file)[0]
    values = {"file": file, "path": path, "name": os.path.basename(path)}
    return _PLACEHOLDER.sub(lambda found: values[found[1]], word)


def _other_inputs(options: Namespace) -> Iterator[str]:
    yield from (path for _, path in getattr(options, "load", ()))
    yield from filter(None, (getattr(options, option, None) for option in READ))


def _exports(options: Namespace) -> dict[str, str]:
    """The files that `export` writes, and how each starts."""
    folder = getattr(options, "to", None)
    if folder is None:
        return {}
    from prodsys.ecosystem.pddl.exporting import HEADER

    return {os.path.join(folder, name): HEADER for name in ("domain.pddl", "problem.pddl")}


def _shared_parcel(options: Namespace) -> Parcel:
    """The files that are the same for all jobs, which are read once."""
    parcel, is_in_order = Parcel(), True
    for path in (*options.files, *_other_inputs(options)):
        if _PLACEHOLDER.search(path):
            is_in_order = False  # a job's own file may reach an include first, by another path
            continue
        if is_in_order and path in options.files:
            parcel.add_program(path)
        else:
            parcel.add(path)
        parcel.read(path, None)
    return parcel


def _require_own_outputs(option: str, pattern: str | None, each: Sequence[str]) -> None:
    writers: dict[str, str] = {}
    for file in each if pattern else ():
        target = _filled(str(pattern), file)
        if identity(target) in writers:
            flag = "--" + option.replace("_", "-")
            hint = f"put {{name}} or {{path}} in {flag}, as in {flag} '{{path}}{os.path.splitext(target)[1]}'"
            raise InputError(f"{writers[identity(target)]} and {file} would both write {target}", hint=hint)
        writers[identity(target)] = file


def _patience(command: str, options: Namespace) -> float:
    """When a job that has not heeded its time limit is ended by force."""
    limit: float | None = getattr(options, "time_limit", None)
    if limit is None:
        return float("inf")
    turns = 1 + (len(options.method) or len(METHODS)) if command == "compare" else 1
    return 2 * turns * limit + _SECONDS_TO_REPORT
