"""Compiles effects, and gathers what one firing or step would change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from prodsys.database.tables import Database
from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.program import Program
from prodsys.language.values import Row, Value, written, written_fact
from prodsys.matching.code import Body, Code
from prodsys.matching.conditions import ConditionWriter
from prodsys.matching.expressions import Names

Fact = tuple[str, Row]


class Changes:
    """What the effects ask for. They all read the database as it was, so nothing is applied until the end."""

    def __init__(self, program: Program, owner: str) -> None:
        self.retracted: dict[Fact, None] = {}
        # In written order. A modified fact stands as its old row.
        self.asserted: list[tuple[nodes.Effect, Fact]] = []
        self._modified: dict[Fact, dict[int, Value]] = {}
        self._program = program
        self._owner = owner

    def add(self, effect: nodes.Assert, row: Row) -> None:
        self.asserted.append((effect, (effect.relation, row)))

    def retract(self, relation: str, rows: Iterable[Row]) -> None:
        for row in rows:
            self.retracted[relation, row] = None

    def modify(self, effect: nodes.Modify, row: Row, values: Row) -> None:
        fact = effect.relation, row
        if fact not in self._modified:
            self.asserted.append((effect, fact))
        fields = self._modified.setdefault(fact, {})
        for (column, _), value in zip(effect.changes, values, strict=True):
            if fields.setdefault(column, value) != value:
                name = self._program.relations[effect.relation].fields[column].name
                both = f"{written(fields[column])} and {written(value)}"
                message = f"{self._owner} gives field {name} of {written_fact(*fact)} two values, {both}"
                raise RunError(message, effect.position, "change each field of a fact once")

    def net(self, database: Database) -> tuple[list[Fact], list[Fact]]:
        """The facts that go, and those that come in written order. An assertion beats a retraction."""
        added: dict[Fact, None] = {}
        for effect, fact in self.asserted:
            if isinstance(effect, nodes.Modify):
                if fact in self.retracted:
                    message = f"{self._owner} both modifies and retracts {written_fact(*fact)}"
                    raise RunError(message, effect.position, "keep one of the two effects")
                fields = self._modified[fact]
                added[fact[0], tuple(fields.get(column, old) for column, old in enumerate(fact[1]))] = None
            else:
                added[fact] = None
        table = database.table
        gone = [f for f in (*self.retracted, *self._modified) if f not in added and f[1] in table(f[0]).rows]
        return gone, [fact for fact in added if fact[1] not in table(fact[0]).rows]


# Called with a `Changes` and then the value of each given variable.
CompiledEffects = Callable[..., Any]


def effects_code(
    program: Program, owner: str, given: Sequence[str], effects: nodes.Effects, database: Database | None = None
) -> Code:
    writer = _EffectWriter(program, owner, database)
    names = {name: writer.module.fresh() for name in given}
    body = writer.module.body(["changes", *names.values()])
    body.write("pass")
    writer.effects(effects, body, names)
    writer.write_functions()
    return writer.module.finish(body.name)


class _EffectWriter(ConditionWriter):
    def effects(self, effects: nodes.Effects, body: Body, names: Names) -> None:
        constant = self.module.constant
        for effect in effects:

            def row(values: Sequence[nodes.Expression], effect: nodes.Effect = effect) -> str:
                return self.computed(self.row(values, names), tuple(values), effect.position, body, names)

            match effect:
                case nodes.Assert(arguments=arguments):
                    body.write(f"changes.add({constant(effect)}, {row(arguments)})")
                case nodes.Retract(nodes.Pattern(relation, arguments) as pattern):
                    given = [argument for argument in arguments if argument is not None]
                    if len(given) == len(arguments):
                        rows = f"({row(given)},)"
                    else:
                        rows = self.computed(
                            self._candidates(pattern, names)[0], arguments, effect.position, body, names
                        )
                    body.write(f"changes.retract({constant(relation)}, {rows})")
                case nodes.RetractFact(fact, relation):
                    body.write(f"changes.retract({constant(relation)}, ({names[fact.name]},))")
                case nodes.Modify(fact, _, changes):
                    values = row([value for _, value in changes])
                    body.write(f"changes.modify({constant(effect)}, {names[fact.name]}, {values})")
                case nodes.ForEach():
                    body.write(self._for_each(effect, names))

    def _for_each(self, effect: nodes.ForEach, names: Names) -> str:
        body, inner = self.start(("changes", *effect.outer), {"changes": "changes", **names})
        del inner["changes"]
        body = self.match(effect.conditions, body, inner)
        body.write("pass")
        self.effects(effect.effects, body, inner)
        return body.call
