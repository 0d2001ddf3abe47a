"""Loads the program that a command line names."""

from __future__ import annotations

from argparse import Namespace

from prodsys.errors import InputError, Source
from prodsys.language.program import Program
from prodsys.language.values import Value
from prodsys.limits import Budget
from prodsys.loading.load import load
from prodsys.report.report import Report, diagnostics_data


def program_of(options: Namespace, budget: Budget) -> Program:
    constants = {name: _setting(text) for name, text in options.set}
    return load(*options.files, constants=constants, data=options.load, budget=budget)


def _setting(text: str) -> Value:
    """A value as a program would write it; anything else is the string itself, as the shell took its quotes."""
    from prodsys.loading.literals import read_literal

    try:
        return read_literal(Source("--set", text))
    except InputError:
        return text


def with_warnings(report: Report, program: Program) -> Report:
    data = {**report.data, "warnings": diagnostics_data(program.warnings, "warning")}
    return report._replace(data=data, messages=program.warnings + report.messages)
