"""Builds generated functions.

The source holds only fixed words and numbered names; every value and name of the user's is passed in as
an argument. So a program's text can never become code, and statements of one shape are compiled once.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from prodsys.database.tables import Database
from prodsys.matching.runtime import NAMESPACE


class Code(NamedTuple):
    """A generated function that is not yet tied to a database."""

    source: str
    constants: tuple[object, ...]

    def bind(self, database: Database) -> Any:
        return _factory(self.source)(database, database.meter, self.constants)


@lru_cache(maxsize=4096)
def _factory(source: str) -> Callable[..., Any]:
    scope: dict[str, Any] = {}
    exec(compile(source, "<prodsys>", "exec"), NAMESPACE, scope)
    factory: Callable[..., Any] = scope["bind"]
    return factory


class Body:
    """The lines of one generated function."""

    def __init__(self, name: str, parameters: list[str]) -> None:
        self.name = name
        self.parameters = ", ".join(parameters)
        self.lines = [f" def {name}({self.parameters}):"]
        self.loops = 0

    @property
    def call(self) -> str:
        return f"{self.name}({self.parameters})"

    @property
    def skip(self) -> str:
        """The statement that abandons the present bindings."""
        return "continue" if self.loops else "return"

    def write(self, *lines: str) -> None:
        indent = " " * (self.loops + 2)
        self.lines += [indent + line for line in lines]

    def skip_if(self, tests: list[str]) -> None:
        if tests:
            self.write(f"if {' or '.join(tests)}: {self.skip}")

    def open_loop(self, target: str, source: str) -> None:
        self.write(f"for {target} in {source}:")
        self.loops += 1


class Module:
    """Generated functions that share constants, and the tables that they look up once when bound."""

    def __init__(self) -> None:
        self._constants: list[object] = []
        self._preamble: dict[object, tuple[str, str]] = {}
        self._bodies: list[Body] = []
        self._names = 0

    def fresh(self, prefix: str = "v") -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def constant(self, value: object) -> str:
        self._constants.append(value)
        return f"k{len(self._constants)}"

    def once(self, key: object, template: str, *values: object) -> str:
        """A name for something that is worked out when the code is bound; `{}` stands for each value."""
        if key not in self._preamble:
            self._preamble[key] = self.fresh("t"), template.format(*map(self.constant, values))
        return self._preamble[key][0]

    def table(self, relation: str) -> str:
        return self.once(("table", relation), "database.table({})", relation)

    def rows(self, relation: str) -> str:
        return self.once(("rows", relation), "database.table({}).rows", relation)

    def index(self, relation: str, columns: tuple[int, ...]) -> str:
        return self.once(("index", relation, columns), "database.table({}).index({})", relation, columns)

    def body(self, parameters: list[str]) -> Body:
        self._bodies.append(Body(self.fresh("f"), parameters))
        return self._bodies[-1]

    def finish(self, result: str) -> Code:
        lines = [
            "def bind(database, meter, constants):",
            f" {tuple_of([f'k{n + 1}' for n in range(len(self._constants))])} = constants",
            *(f" {name} = {value}" for name, value in self._preamble.values()),
            *(line for body in self._bodies for line in body.lines),
            f" return {result}",
        ]
        return Code("\n".join(lines), tuple(self._constants))


def tuple_of(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
