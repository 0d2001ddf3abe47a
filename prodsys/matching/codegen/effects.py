"""Compiles effects into functions that say what they ask for to a `Changes`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import assert_never

from prodsys.database.tables import Database
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.dataflow import is_computed
from prodsys.language.program import Program
from prodsys.matching.codegen.builder import Body, Code, tuple_of
from prodsys.matching.codegen.expressions import Names
from prodsys.matching.codegen.ordered_conditions import OrderedWriter

# Called with a `Changes`, and a row with the value of each given variable.
CompiledEffects = Callable[..., None]


def effects_code(
    program: Program,
    owner: str,
    given: Sequence[str],
    effects: nodes.Effects,
    database: Database | None = None,
    in_order: bool = True,
) -> Code:
    """`in_order` makes a `forall` go through its matches in the contract's order. A planner has no use for that."""
    writer = _EffectWriter(program, owner, database)
    writer.in_order = in_order
    targets = [writer.module.fresh() for _ in given]
    body = writer.module.body(["changes", "values"])
    body.write(f"{tuple_of(targets)} = values")
    writer.effects(effects, body, dict(zip(given, targets, strict=True)))
    return writer.finish(body)


class _EffectWriter(OrderedWriter):
    in_order = True
    _around: nodes.Conditions = ()  # of the `forall`s that the present effect is in

    def effects(self, effects: nodes.Effects, body: Body, names: Names) -> None:
        for effect in effects:
            body.write(self._effect(effect, body, names))

    def _effect(self, effect: nodes.Effect, body: Body, names: Names) -> str:
        constant, table = self.module.constant, self.module.table

        def row(values: Sequence[nodes.Expression]) -> str:
            return self.computed(self.row(values, names), tuple(values), effect.position, body, names)

        match effect:
            case nodes.Assert(relation, arguments):
                return f"changes.add({constant(effect)}, {table(relation)}, {row(arguments)})"
            case nodes.Retract(pattern):
                relation, terms = pattern.relation, pattern.arguments
                given = [term for term in terms if term is not None]
                if len(given) == len(terms):
                    stored = self.computed(self.stored_row(relation, given, names), terms, effect.position, body, names)
                    return f"changes.retract({table(relation)}, ({stored},))"
                rows = self.computed(self._candidates(pattern, names)[0], terms, effect.position, body, names)
                return f"changes.retract({table(relation)}, {rows})"
            case nodes.RetractFact(fact, relation):
                return f"changes.retract({table(relation)}, ({names[fact.name]},))"
            case nodes.Modify(fact, relation, changes):
                old, columns = names[fact.name], tuple(column for column, _ in changes)
                new = [f"{old}[{column}]" for column in range(len(self.program.relations[relation].fields))]
                for column, value in changes:  # in written order, which decides whose error is raised
                    new[column] = self.computed(self.expression(value, names), (value,), effect.position, body, names)
                target = f"{table(relation)}, {old}, {constant(columns)}"
                computed = tuple(column for column, value in changes if is_computed(value, self._around, self.program))
                return f"changes.modify({constant(effect)}, {target}, {tuple_of(new)}, {constant(computed)})"
            case nodes.ForEach():
                return self._for_each(effect, names)
            case nodes.Ask(_, terms, prompt):
                known = [term or nodes.Literal(None) for term in terms]
                return f"changes.ask({constant(effect)}, {row([prompt, *known])})"
            case nodes.Command("call", (nodes.Call(function, arguments),)) if not self.program.functions[function].body:
                return f"changes.command({constant(effect)}, {row(arguments)})"
            case nodes.Command("call", arguments):
                return row(arguments)
            case nodes.Command(_, arguments):
                return f"changes.command({constant(effect)}, {row(arguments)})"
            case _:
                assert_never(effect)

    def _for_each(self, effect: nodes.ForEach, names: Names) -> str:
        body, inner = self.start(("changes", *effect.outer), {"changes": "changes", **names})
        del inner["changes"]
        if self.in_order:
            body = self.match_in_order(effect.conditions, body, inner)
        else:  # two matches that modify one fact may clash, however alike they are
            every_fact = any(isinstance(each, nodes.Modify) for _, each in simple_effects(effect.effects))
            body = self.match(effect.conditions, body, inner, every_fact)
        body.write("pass")
        outside, self._around = self._around, self._around + effect.conditions
        self.effects(effect.effects, body, inner)
        self._around = outside
        return body.call
