"""The normal form: a program rewritten so that how it is spelt makes no difference to grounding.

In every state that can be reached, the same steps apply, with the same outcomes. It may raise an error where the
program would not, which only ends grounding: whatever is run state by state is the program as it is written.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from prodsys.database.tables import Database
    from prodsys.language.program import Program


def normalised(program: Program, database: Database) -> Program:
    """`database` holds the initial facts, and is only read. PDDL is translated straight into this form."""
    if program.from_pddl:
        return program
    from prodsys.grounding.normal_form.statements import rewritten_program

    return rewritten_program(program, lambda relation: list(database.table(relation)))
