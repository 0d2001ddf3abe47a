"""Recursion through aggregates, in rounds until nothing changes: each derives all afresh, and aggregates the last's."""

from contextlib import suppress
from fractions import Fraction
from functools import reduce

from prodsys.language import nodes
from tests.twins.matcher import NoValue, World

MOST_ROUNDS = 16


class Unsettled(Exception):
    """The facts change for ever."""


def mycin(factors):
    positive = reduce(lambda a, b: a + b - a * b, [each for each in factors if each > 0], 0)
    negative = reduce(lambda a, b: a + b + a * b, [each for each in factors if each < 0], 0)
    doubt = 1 - min(positive, -negative)
    return (positive + negative) / doubt if doubt else 0


class IteratedWorld(World):
    """It raises only what the last round does."""

    def apply(self, gone, added):
        self.facts = dict.fromkeys((self.stored(*fact) for fact in added), 1)
        for derivations in self._strata():
            below = self.facts
            for _ in range(MOST_ROUNDS):
                self.last, self.facts = self.facts, below
                for _ in range(MOST_ROUNDS):  # a series may not end while its aggregates are out of date
                    if not (fresh := set(self._all_that_can_be(derivations)) - self.facts.keys()):
                        break
                    self.facts = self.facts | dict.fromkeys(sorted(fresh, key=repr), 1)
                if self.facts == self.last:
                    break
            else:
                raise Unsettled
            list(self._consequences(derivations))

    def _all_that_can_be(self, derivations):
        for derivation in derivations:
            for match in self.matches(derivation.conditions):
                with suppress(NoValue, ZeroDivisionError, ValueError):
                    yield self.stored(derivation.relation, self.row(derivation.arguments, match.bindings))

    def _value(self, node, bindings):
        present = self.facts
        if isinstance(node, nodes.Aggregate | nodes.Conditional):
            self.facts = self.last
        try:
            if not (isinstance(node, nodes.Aggregate) and node.function == "certainty"):
                return super()._value(node, bindings)
            matches = self.matches(node.conditions, bindings)
            return float(mycin([Fraction(repr(self.value(node.element, match.bindings))) for match in matches]))
        finally:
            self.facts = present
