"""A temporal PDDL program without its changing numbers and its derived facts. Every plan stays a plan."""

from __future__ import annotations

from collections.abc import Iterator, Set

from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, variables
from prodsys.language.nodes import Conditions, Effects
from prodsys.language.program import DURATION, Compiled, DurativeAction, FrozenDict, Operator, Program, Relation
from prodsys.language.transform import Tree

_PERHAPS = "may be so"  # stands for a condition of an effect that is left out; no name in a program has a space


def without_numbers(program: Program) -> Program:
    """Whatever reads one, or a step's duration, is left out. So a duration that depends on the state may be any."""
    hidden = {name for name, relation in program.relations.items() if relation.declared} | set(program.derived())

    def is_plain(tree: Tree, unknown: Set[str]) -> bool:
        return hidden.isdisjoint(reads(tree, {})) and unknown.isdisjoint(variables(tree))

    def kept(conditions: Conditions, unknown: Set[str]) -> tuple[Conditions, Set[str]]:
        """And the variables that then have no value."""
        while True:
            plain = tuple(each for each in conditions if is_plain(each, unknown))
            if (lost := binds(conditions).keys() - binds(plain).keys() - typed) <= unknown:
                return plain, unknown
            unknown = unknown | lost

    def changes(effects: Effects, unknown: Set[str]) -> Iterator[nodes.Effect]:
        for effect in effects:
            if isinstance(effect, nodes.ForEach):
                conditions, inner = kept(effect.conditions, unknown)
                if own := tuple(changes(effect.effects, inner)):
                    if conditions != effect.conditions:  # were it certain, an add would prevail over a delete
                        conditions += (nodes.Pattern(_PERHAPS, (), effect.position),)
                    outer = tuple(name for name in effect.outer if name not in unknown)
                    yield effect.replace(conditions=conditions, effects=own, outer=outer)
            elif (effect.pattern if isinstance(effect, nodes.Retract) else effect).relation not in hidden:  # type: ignore[union-attr]
                yield effect

    def operator(written: Operator) -> Operator:
        conditions, unknown = kept(written.conditions, {DURATION})
        return written.replace(conditions=conditions, effects=tuple(changes(written.effects, unknown)), cost=one)

    def action(written: DurativeAction) -> DurativeAction:
        return written.replace(
            bounds=tuple(each for each in written.bounds if is_plain(each, set())),
            start=operator(written.start),
            invariant=kept(written.invariant, {DURATION})[0],
            end=operator(written.end),
        )

    actions = list[Operator | DurativeAction]((*program.operators, *program.durative_actions))
    typed = {name for each in actions for name in each.parameters}
    timed = (each.replace(effects=tuple(changes(each.effects, set()))) for each in program.timed_effects)
    at, one = (actions or program.timed_effects)[0].position, nodes.Literal(1)
    chance = Operator(_PERHAPS, (), (), (nodes.Assert(_PERHAPS, (), at),), one, one, at)
    return program.replace(
        relations=FrozenDict({**program.relations, _PERHAPS: Relation(_PERHAPS, (), False, at)}),
        operators=(*map(operator, program.operators), chance),
        durative_actions=tuple(map(action, program.durative_actions)),
        timed_effects=tuple(each for each in timed if each.effects),
        goals=tuple(each.replace(conditions=kept(each.conditions, set())[0]) for each in program.goals),
        strata=(),
        objective=None,
        compiled=Compiled(),
    )
