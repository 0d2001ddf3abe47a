"""The collector and the items of the pytest plug-in, `pytest_prodsys`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from prodsys.authoring.testing.running import Runner, Settings
from prodsys.authoring.testing.suites import Case, cases_of
from prodsys.errors import Error
from prodsys.loading.load import load
from prodsys.loading.rule_tests import misspelt_values
from prodsys.report.verdicts import verdict_text
from prodsys.text import suggest, visible


class RuleFile(pytest.File):
    def collect(self) -> Iterator[RuleItem]:
        """Those of an included file are collected with that file."""
        options = dict(self.ihook.pytest_prodsys_options(path=self.path) or {})
        loading = {name: options.pop(name) for name in ("constants", "data") if name in options}
        for name in options.keys() - Settings._fields:
            hint = suggest(name, ("constants", "data", *Settings._fields))
            raise self.CollectError(f"pytest_prodsys_options gave {name}, which is no option. {hint}".strip())
        path = os.fspath(self.path.relative_to(Path.cwd()) if self.path.is_relative_to(Path.cwd()) else self.path)
        try:
            program = load(path, **loading)
            cases, runner = cases_of(program, path), Runner(Settings(**options))
        except Error as error:
            raise self.CollectError(visible(str(error))) from None
        for found in (*program.warnings, *misspelt_values(program, [case.test for case in cases])):
            file, line = (found.position.file, found.position.line) if found.position else (path, 1)
            message = f"{found.message}; {found.hint}" if found.hint else found.message
            warnings.warn_explicit(visible(message), pytest.PytestWarning, file, line)
        for case in cases:
            yield RuleItem.from_parent(self, name=visible(case.test.name), case=case, runner=runner)


class RuleItem(pytest.Item):
    def __init__(self, *, case: Case, runner: Runner, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._case, self._runner = case, runner

    def runtest(self) -> None:
        verdict = self._runner.run(self._case)
        if verdict.status != "passed":
            raise _Failure(visible(verdict_text(verdict)))
        self.add_report_section("call", "stdout", "".join(f"{visible(line)}\n" for line in verdict.output))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, _Failure) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._case.test.position.line - 1, f"test {self.name}"


class _Failure(Exception):
    """Its text is the verdict's."""
