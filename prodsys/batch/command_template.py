"""The command line of a batch: checked once, and filled in for each file."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from prodsys.batch.file_bundle import FileBundle, Inventory
from prodsys.batch.jobs import Job, JobOutcome
from prodsys.commands.file_options import inputs_of, outputs_of
from prodsys.commands.table import COMMANDS, parse_arguments
from prodsys.errors import InputError
from prodsys.files import identity, write_atomically
from prodsys.overwriting import Guard, Output
from prodsys.planning.options import METHODS
from prodsys.report.report import BAD_INPUT, diagnostics_data
from prodsys.text import suggest
from prodsys.version import VERSION

_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".yaml", ".yml")
_PLACEHOLDER = re.compile(r"\{(file|path|name)\}")
_SECONDS_TO_REPORT = 10


class CommandTemplate:
    """Raises an `InputError` for whatever would be wrong with every job."""

    def __init__(self, words: Sequence[str], each: Sequence[str], into: str | None, kill_after: float | None) -> None:
        usable = [name for name in COMMANDS if name != "examples"]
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
        self._kill_after = _kill_timeout(self._command, unfilled) if kill_after is None else kill_after
        self._shared = _shared_bundle(unfilled)
        self._guard = Guard()
        self._unlisted = each  # the files of the jobs whose inputs the guard has not been told
        for output in outputs_of(unfilled):
            _require_own_output(output, each)

    def job(self, file: str) -> Job:
        """Raises an `InputError` if the job would write over an input of any job, or over another's output."""
        words = self._filled(file)
        options = self._parsed(words)
        for output in outputs_of(options):
            if os.path.exists(identity(output.path)):  # a new file is nobody's input
                self._list_inputs()
            self._guard.add_output(output)
        bundle = _packed(options, FileBundle(self._shared))
        return Job(VERSION, [self._command, "--json", *words], bundle, self._kill_after)

    def _list_inputs(self) -> None:
        """Those of later jobs too, which would otherwise be gone by their turn."""
        files, self._unlisted = self._unlisted, ()
        paths: set[str] = set()
        for file in files:
            with suppress(InputError):  # that job will say so
                paths.update(_packed(self._parsed(self._filled(file)), Inventory(self._shared)).files)
        for path in sorted(paths.union(files)):
            self._guard.add_input(path)

    def saved(self, outcome: JobOutcome) -> JobOutcome:
        """Write the files that came back. One that cannot be written makes the outcome an error."""
        try:
            for path in outcome.written:
                self._guard.writing(path)
            for path, content in outcome.written.items():
                write_atomically(path, content, make_folder=True)
        except InputError as error:
            errors = diagnostics_data(error.diagnostics, "error")
            return JobOutcome(BAD_INPUT, {**outcome.data, "status": "error", "errors": errors}, {})
        return outcome

    def _filled(self, file: str) -> list[str]:
        file = os.path.join(os.curdir, file) if file.startswith("-") else file
        words = [_filled(word, file) for word in self._words]
        return [*words, file] if self._appends else words

    def _parsed(self, words: Sequence[str]) -> Namespace:
        return parse_arguments(self._command, words)


def _filled(word: str, file: str) -> str:
    path = os.path.splitext(file)[0]
    values = {"file": file, "path": path, "name": os.path.basename(path)}
    return _PLACEHOLDER.sub(lambda found: values[found[1]], word)


def _packed(options: Namespace, bundle: FileBundle) -> FileBundle:
    for path in options.files:
        bundle.add_program(path)
    for path in inputs_of(options):
        bundle.add_data(path)
    return bundle


def _shared_bundle(options: Namespace) -> FileBundle:
    """The files that are the same for all jobs, which are read once."""
    bundle, is_in_order = FileBundle(), True
    for path in inputs_of(options):
        if _PLACEHOLDER.search(path):
            is_in_order = False  # a job's own file may reach an include first, by another path
            continue
        if is_in_order and path in options.files:
            bundle.add_program(path)
        else:
            bundle.add(path)
        bundle.read(path, None)
    return bundle


def _require_own_output(pattern: Output, each: Sequence[str]) -> None:
    writers: dict[str, str] = {}
    for file in each:
        target = _filled(pattern.path, file)
        if identity(target) in writers:
            hint = f"put {{name}} or {{path}} in {pattern.option}, to give each job its own"
            raise InputError(f"{writers[identity(target)]} and {file} would both write {target}", hint=hint)
        writers[identity(target)] = file


def _kill_timeout(command: str, options: Namespace) -> float:
    """When a job that has not heeded its time limit is ended by force."""
    limit: float | None = getattr(options, "time_limit", None)
    if limit is None:
        return float("inf")
    turns = 1 + (len(options.method) or len(METHODS)) if command == "compare" else 1
    return 2 * turns * limit + _SECONDS_TO_REPORT
