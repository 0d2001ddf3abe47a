"""What a database knows of a question. A yes or a value is a fact; a no or an unknown is a row of a hidden table."""

from __future__ import annotations

from typing import NamedTuple

from prodsys.database.tables import Database
from prodsys.language.printing import applied
from prodsys.language.program import Program
from prodsys.language.values import Row, Value, written

NO, NOT_KNOWN = "no", "unknown"


def replies_to(relation: str) -> str:
    """The name of the hidden table."""
    return f"replies to {relation}"


class Subject(NamedTuple):
    """What a question is about. The row has None in the `column` that is asked for; that is -1 for yes or no."""

    relation: str
    row: Row
    column: int

    def facts(self, database: Database) -> list[Row]:
        """Those that answer it."""
        table = database.table(self.relation)
        if self.column < 0:
            return [self.row] if self.row in table else []
        columns = tuple(column for column in range(len(self.row)) if column != self.column)
        return table.having(columns, tuple(self.row[column] for column in columns)) if columns else table.rows()

    def rivals(self, database: Database, program: Program) -> list[Row]:
        """The facts that settle it: those that answer it, or that have its key."""
        key = program.relations[self.relation].key
        if not key or self.column in key:
            return self.facts(database)
        return database.table(self.relation).having(key, tuple(self.row[column] for column in key))

    def reply(self, database: Database) -> str:
        """`NO`, `NOT_KNOWN`, or empty if it has had neither."""
        table = database.table(replies_to(self.relation))
        return next((reply for reply in (NO, NOT_KNOWN) if self.reply_row(reply) in table), "")

    def reply_row(self, reply: str) -> Row:
        return (*self.row, self.column, reply)

    def filled(self, answer: Value) -> Row:
        return tuple(answer if column == self.column else value for column, value in enumerate(self.row))

    def __str__(self) -> str:
        terms = ["_" if column == self.column else written(value) for column, value in enumerate(self.row)]
        return applied(self.relation, terms)
