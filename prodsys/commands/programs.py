"""Loads the program that a command line names."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.errors import InputError, Source
from prodsys.language.program import Program
from prodsys.language.values import Value
from prodsys.limits import Budget
from prodsys.loading.load import load


class ProgramInputs:
    """Files, with the pairs of `--set` and `--load`."""

    def __init__(
        self, files: Sequence[str], constants: Sequence[tuple[str, str]] = (), data: Sequence[tuple[str, str]] = ()
    ) -> None:
        self.files, self._constants, self._data = files, constants, data

    def read(self, budget: Budget) -> Program:
        constants = {name: _setting(text) for name, text in self._constants}
        return load(*self.files, constants=constants, data=self._data, budget=budget)


def _setting(text: str) -> Value:
    """A value as a program would write it; anything else is the string itself, as the shell took its quotes."""
    from prodsys.loading.literals import read_literal

    try:
        return read_literal(Source("--set", text))
    except InputError:
        return text
