"""Runs a program's conditions and effects on the fast matcher."""

import prodsys
from prodsys.database.changes import Changes
from prodsys.database.rows import python_row
from prodsys.database.tables import Database
from prodsys.limits import Budget, Meter
from prodsys.matching.context import ONCE, Origin, named
from prodsys.matching.datalog.views import DerivedRelations
from prodsys.matching.queries import Matcher


class Engine:
    def __init__(self, program, functions=None):
        self.program = program
        self.database = Database(Meter(Budget()), functions)
        self.database.add_facts(program.facts)
        self.matcher = Matcher(program, self.database)
        self.derived = DerivedRelations(self.matcher)

    def facts(self):
        return {(name, row) for name, table in self.database.tables.items() for row in table}

    def query(self, rule, names, given=(), every_fact=False):
        origin = Origin(f"rule {rule.name}", rule.position)
        return self.matcher.query(origin, named(given), rule.conditions, named(names), every_fact)

    def changes(self, rule, bindings):
        changes = Changes(self.program, self.database, f"rule {rule.name}")
        effects = self.matcher.effects(Origin(changes.owner, rule.position), list(bindings), rule.effects)
        effects(changes, tuple(bindings.values()))
        return changes.net()

    def apply(self, gone, added):
        for relation, row in gone:
            self.database.table(relation).remove(row)
        self.database.add_facts(added)
        self.derived.refresh(relation for relation, _ in (*gone, *added))


def answers(conditions, statements="", names=("?x",), functions=None):
    """The set of values of some variables, bare if there is one, over the matches of the conditions."""
    program = prodsys.parse(f"{statements}\nrule r if {conditions} then halt")
    rows = Engine(program, functions).query(program.rules[0], names)(ONCE)
    return {row[0] if len(names) == 1 else row for row in map(python_row, rows)}


def value(expression, statements=""):
    (found,) = answers(f"?x = ({expression})", statements)
    return found
