"""Solutions as one table: a column for each index and for each variable, and a row for each combination of indexes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence

from prodsys.constraints.results import Solution
from prodsys.constraints.views.shapes import shapes_of
from prodsys.database.rows import plain_row
from prodsys.datafiles.csv_writer import csv_bytes, distinct
from prodsys.errors import InputError
from prodsys.files import write_atomically
from prodsys.language.values import Row, Value


def require_table_name(path: str) -> None:
    """A name with no ending may be that of a device."""
    if (ending := os.path.splitext(path)[1]).lower() not in ("", ".csv"):
        raise InputError(f"a solution is written as CSV, not as {ending}", hint="give a name that ends in .csv")


def write_solutions(path: str | os.PathLike[str], solutions: Solution | Iterable[Solution]) -> None:
    """Write a solution as CSV; or several, with a first column that numbers them."""
    require_table_name(os.fspath(path))
    if isinstance(solutions, Solution):
        return write_table(path, [solutions], False)
    listed = list(solutions)
    if not listed or not all(isinstance(each, Solution) and each.keys() == listed[0].keys() for each in listed):
        raise InputError("a table needs one solution, or several with the same variables", hint="give result.solutions")
    return write_table(path, listed, True)


def write_table(path: str | os.PathLike[str], solutions: Sequence[Solution], is_numbered: bool) -> None:
    """Variables whose indexes have the same names share their rows."""
    shapes = shapes_of(solutions[0])
    numbering, *variables = distinct(["solution", *shapes])
    if not is_numbered:
        variables = distinct(shapes)
    columns = {}
    for name, (indexes, *_) in shapes.items():
        nouns = (noun or (f"index{at}" if indexes[1:] else "index") for at, noun in enumerate(indexes, 1))
        columns[name] = distinct(nouns, [*variables, *[numbering] * is_numbered])
    keys = list(dict.fromkeys(column for own in columns.values() for column in own))
    places = {name: [keys.index(column) for column in own] for name, own in columns.items()}

    def rows() -> Iterator[list[Value]]:
        for number, solution in enumerate(solutions, 1):
            found: dict[tuple[frozenset[int], Row], list[Value]] = {}
            for at, name in enumerate(shapes):
                shape = frozenset(places[name])
                for *index, value in map(plain_row, solution.rows(name)):
                    given = dict(zip(places[name], index, strict=True))
                    key = tuple(map(given.get, range(len(keys))))
                    found.setdefault((shape, key), [None] * len(shapes))[at] = value
            yield from ([*[number] * is_numbered, *key, *values] for (_, key), values in found.items())

    write_atomically(path, csv_bytes([*[numbering] * is_numbered, *distinct(keys), *variables], rows()))
