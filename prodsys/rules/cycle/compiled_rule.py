"""What the cycle needs to know of a rule, worked out once for every engine of its program."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from prodsys.language import nodes
from prodsys.language.analysis import binds, called, reads, variables
from prodsys.language.nodes import Conditions, Pattern, Variable
from prodsys.language.program import Program, Rule
from prodsys.language.transform import walk
from prodsys.language.values import Row, Value
from prodsys.matching.compiler.scopes import with_plain_arguments
from prodsys.matching.context import Origin

if TYPE_CHECKING:
    from prodsys.database.words import Symbols
    from prodsys.matching.delta_probes import Probe
    from prodsys.matching.machine.expressions import Frame
    from prodsys.rules.cycle.former_rules import Former


class CompiledRule:
    """`number` is its place in written order.

    Its `conditions` are matched, and its `deferred` ones, which only compute values for the effects, once a match is
    next to fire. The `volatile` ones read the database without being patterns, and so can fail while the facts stay.
    """

    # Where a match has each pattern's block, and each variable; for one that names a fact, with its width.
    blocks: tuple[int, ...]
    registers: dict[str, tuple[int, int]]
    former: Former | None = None  # if it only stands for an earlier text, in the firings of a saved case

    def __init__(self, program: Program, rule: Rule, number: int) -> None:
        self.rule = rule
        self.number = number
        self.origin = Origin(f"rule {rule.name}", rule.position)
        conditions = with_plain_arguments(rule.conditions)
        self.patterns = [each for each in conditions if type(each) is Pattern]
        others = [each for each in conditions if type(each) is not Pattern]
        self.volatile = tuple([each for each in others if reads(each, program.functions)])
        bound, matched = binds(conditions), binds(self.patterns)
        self.free = tuple([name for name in bound if name not in matched])  # with the facts, they tell matches apart
        self.names = tuple([name for name in dict.fromkeys(self.free) | bound if name.startswith("?")])
        self.deferred = _deferred(conditions, self.volatile, program) if self.free else ()
        self.conditions = (
            tuple(each for each in conditions if each not in self.deferred) if self.deferred else conditions
        )
        self.tested = _tested_fields(self.patterns, conditions)
        self.probes: list[Probe] = []
        if self.volatile:
            from prodsys.matching.delta_probes import probes_of

            self.probes = probes_of((*self.patterns, *self.volatile), (), program.functions)
        self.is_ordered_by_ages = _is_ordered_by_ages(conditions, self.free)

    def bindings(self, match: Frame, symbols: Symbols) -> dict[str, Value]:
        """The values of the rule's own variables. One that `as` binds has its fact's row."""
        return {name: match.value(symbols, *self.registers[name]) for name in self.names}

    def facts(self, match: Frame, symbols: Symbols) -> list[tuple[str, Row, int]]:
        """The relation, the row and the age of each of a match's facts."""
        return [
            (pattern.relation, match.value(symbols, block, len(pattern.arguments)), match.value(symbols, block, -1))
            for pattern, block in zip(self.patterns, self.blocks, strict=True)
        ]


def _deferred(conditions: Conditions, volatile: Conditions, program: Program) -> tuple[nodes.Bind, ...]:
    """The `=`s whose variables no other condition needs, and that cannot fail, as an aggregate of nothing does."""
    uses = Counter(name for condition in conditions for name in variables(condition))
    found: list[nodes.Bind] = []
    for each in reversed(conditions):
        if type(each) is nodes.Bind and uses[each.variable.name] == 1 and each not in volatile:
            bodies = tuple(function.body for function in called(each, program.functions))
            if not any(type(node) is nodes.Aggregate for node in walk((each, bodies))):
                found.append(each)
                uses.subtract(variables(each).keys())
    return tuple(reversed(found))


def _is_ordered_by_ages(conditions: Conditions, free: tuple[str, ...]) -> bool:
    """Whether no `in` or `or` has a say in which of two matches comes first."""
    matched: dict[str, None] = {}
    for each in conditions:
        if type(each) is Pattern:
            matched |= binds((each,))
        elif type(each) is nodes.Member and type(each.element) is Variable:
            is_fixed = type(each.collection) is not nodes.ListOf or all(
                type(item) in (nodes.Literal, nodes.Constant) for item in each.collection.items
            )
            if each.element.name not in matched or not is_fixed:
                return False
        elif type(each) is nodes.Or and not binds((each,)).keys().isdisjoint(free):
            return False
    return True


def _tested_fields(patterns: list[Pattern], conditions: Conditions) -> list[list[int]]:
    """For each pattern, the columns that conditions test or bind."""
    named: dict[str, set[int]] = {each.alias.name: set() for each in patterns if each.alias}
    widths = {each.alias.name: len(each.arguments) for each in patterns if each.alias}
    for node in walk(conditions) if named else ():
        if type(node) is nodes.FieldOf and node.fact.name in named:
            named[node.fact.name].update(range(widths[node.fact.name]) if node.column is None else (node.column,))
        elif type(node) is Pattern and node.alias and node.alias.name in named:
            is_nested = not any(node is each for each in patterns)  # it looks the whole row up
            named[node.alias.name].update([n for n, term in enumerate(node.arguments) if is_nested or term is not None])
    return [
        sorted(named[each.alias.name])
        if each.alias
        else [n for n, term in enumerate(each.arguments) if term is not None]
        for each in patterns
    ]
