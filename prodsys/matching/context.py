"""What every plan is made in: a program, a database, and the statement that it comes from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from prodsys.errors import Position
from prodsys.language.nodes import NumberForm, Variable
from prodsys.language.values import Row
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from prodsys.database.tables import Database, Table
    from prodsys.language.nodes import Aggregate, Condition, Conditions, Exists, Expression, Pattern
    from prodsys.language.program import Program
    from prodsys.matching.machine.tallies import Profiler

# Lazy: the database must not change until the results are used up or dropped.
Query = Callable[[Iterable[Row]], Iterator[Row]]
ONCE: tuple[Row, ...] = ((),)  # the input of a query that is given nothing
# In which order matches come: as the quickest join gives them; in one that the sizes of tables do not affect;
# or condition by condition, oldest fact first.
Order = Literal["any", "fixed", "written"]


class Origin(NamedTuple):
    """The statement that a plan comes from, for its error messages.

    Its patterns over the `guarded` relations see only the rows whose rank is below the database's limit.
    """

    owner: str
    position: Position
    guarded: frozenset[str] = frozenset()
    # How much a profile counts of it. A probe's results are no matches, and the look-ups of an index not even rows.
    counts: Literal["matches", "rows", "time"] = "matches"


def named(names: Iterable[str]) -> tuple[Variable, ...]:
    """Variables that keep a value in the form in which it comes."""
    return tuple([Variable(name, NumberForm.COMPUTED) for name in names])


class Context(Protocol):
    """The `Matcher`, as the parts that it is made of see it."""

    program: Program
    database: Database
    recursive: frozenset[str]  # the relations that are
    evaluators: dict[tuple[str, ...], object]  # of the strata that recurse through aggregates, by their relations
    expensive: int  # the work past which an evaluation may be worth an index or a summary
    patience: int  # how many times over it must have cost what making one would
    due: int  # and the work that pays for looking into it at all
    profiler: Profiler | None  # if there is one, plans are made with its steps among their own

    def query(
        self,
        origin: Origin,
        given: Sequence[Expression | None] | Pattern,
        conditions: Conditions,
        results: Sequence[Expression],
        every_fact: bool = False,
        in_order: bool = False,
        tables: Mapping[str, Table] | None = None,
    ) -> Query: ...

    def summary(self, origin: Origin, subquery: Aggregate | Exists) -> object: ...

    def inputs(self, origin: Origin, subquery: Aggregate | Exists) -> list[str] | None: ...

    def narrowing(
        self,
        origin: Origin,
        pattern: Pattern,
        keyed: tuple[int, ...],
        tests: Sequence[tuple[int, Condition]],
        inputs: tuple[str, ...],
    ) -> object: ...
