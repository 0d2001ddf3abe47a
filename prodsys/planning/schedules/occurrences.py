"""Each place where a statement reads a relation that changes, with the conditions under which that matters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from itertools import count
from typing import TypeVar

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import counterexample, reads
from prodsys.language.node_base import Node
from prodsys.language.nodes import Condition, Conditions, Effects, Pattern
from prodsys.language.program import Function
from prodsys.language.transform import Tree, children, rewrite
from prodsys.tuples import NamedTuple

CALL = "call "  # a call of a function is written as a pattern of a relation with this before its name

_Scope = TypeVar("_Scope", bound=nodes.Scoped)


class Occurrence(NamedTuple):
    """An instance of the pattern makes a difference only in states where the context holds for it."""

    pattern: Pattern
    context: Conditions


class Occurrences:
    """Contexts join conditions of several scopes, so local variables get names of their own.

    `numbers` are the relations of PDDL's functions. A pattern that has no variable for the value does not read one.
    """

    def __init__(
        self, fluents: Set[str], numbers: Set[str], functions: Mapping[str, Function], position: Position
    ) -> None:
        self._fluents = fluents
        self._functions = functions
        self._position = position
        self._numbers = numbers
        self._scopes = count()

    def in_conditions(self, conditions: Conditions, context: Conditions, counts: bool = False) -> Iterator[Occurrence]:
        """Where the matches are counted, a branch of an `or` matters even if another holds."""
        for place, condition in enumerate(conditions):
            if not self._is_fixed(condition):
                yield from self.in_condition(condition, context + conditions[:place] + conditions[place + 1 :], counts)

    def in_condition(self, condition: Condition, context: Conditions, counts: bool = False) -> Iterator[Occurrence]:
        if self._is_fixed(condition):
            return
        match condition:
            case Pattern(relation, arguments):
                if relation in self._fluents and not (relation in self._numbers and arguments[-1] is None):
                    yield Occurrence(condition, context)
                yield from self.in_values(arguments, context)
            case nodes.Not() | nodes.Exists():
                opened = self._opened(condition)
                has_wildcard = any(type(each) is Pattern and None in each.arguments for each in opened.conditions)
                # One instance that always holds leaves the others nothing to decide.
                if has_wildcard or opened != condition:
                    context += (nodes.Not(condition.conditions, condition.outer, condition.position),)
                yield from self.in_conditions(opened.conditions, context)
            case nodes.Forall(outer=outer, position=position):
                yield from self.in_condition(nodes.Not(counterexample(condition), outer, position), context)
            case nodes.Or(_, outer, position):
                branches = self._opened(condition).branches
                denials = () if counts else tuple(nodes.Not(each, outer, position) for each in condition.branches)
                for place, branch in enumerate(branches):
                    yield from self.in_conditions(branch, context + denials[:place] + denials[place + 1 :], counts)
            case _:
                yield from self.in_values(tuple(children(condition)), context)

    def in_values(self, tree: Tree, context: Conditions) -> Iterator[Occurrence]:
        if self._is_fixed(tree):
            return
        match tree:
            case nodes.Exists():
                yield from self.in_condition(tree, context)
            case nodes.Aggregate():
                inner = self._opened(tree)
                yield from self.in_conditions(inner.conditions, context, counts=True)
                yield from self.in_values((inner.element, inner.separator), context + inner.conditions)
            case nodes.Conditional(test, chosen, otherwise):
                yield from self.in_condition(test, context)
                yield from self.in_values(chosen, (*context, test))
                yield from self.in_values(otherwise, (*context, nodes.Not(test.conditions, test.outer, test.position)))
            case _:
                if isinstance(tree, nodes.Call) and not tree.builtin and not self._is_fixed(tree.replace(arguments=())):
                    yield Occurrence(Pattern(CALL + tree.function, tree.arguments, self._position), context)
                for part in children(tree):
                    yield from self.in_values(part, context)

    def in_effects(self, effects: Effects, context: Conditions) -> Iterator[Occurrence]:
        """A retraction with a wildcard looks at what there is."""
        for effect in effects:
            match effect:
                case nodes.ForEach():
                    if not self._is_fixed(effect):
                        inner = self._opened(effect)
                        yield from self.in_conditions(inner.conditions, context)
                        yield from self.in_effects(inner.effects, context + inner.conditions)
                case nodes.Retract(pattern):
                    if None in pattern.arguments:
                        yield from self.in_condition(pattern, context)
                    else:
                        yield from self.in_values(pattern.arguments, context)
                case _:
                    yield from self.in_values(tuple(children(effect)), context)

    def _is_fixed(self, tree: Tree) -> bool:
        return self._fluents.isdisjoint(reads(tree, self._functions))

    def _opened(self, scope: _Scope) -> _Scope:
        suffix, outer = f" ~{next(self._scopes)}", scope.outer

        def renamed(name: str) -> str:
            return name if name in outer else name + suffix

        def change(node: Node) -> Node:
            if isinstance(node, nodes.Variable):
                return node if node.name in outer else node.replace(name=node.name + suffix)
            return node.replace(outer=tuple(map(renamed, node.outer))) if isinstance(node, nodes.Scoped) else node

        return rewrite(scope, change)
