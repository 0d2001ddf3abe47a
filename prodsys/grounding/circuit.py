"""Ground conditions as a graph of shared AND gates over literals, and its lowering to axioms.

A gate is numbered like an atom, so a literal can stand for any formula; an OR is a negated AND.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from prodsys.grounding.task import FALSE, TRUE, Ungroundable

_MAX_THRESHOLD_GATES = 200_000

Axiom = tuple[Sequence[int], int]  # the literals of its body, and that of its head


class Circuit:
    def __init__(self, atom_count: int) -> None:
        self.atom_count = atom_count
        self._inputs: dict[int, tuple[int, ...]] = {}  # by the gate's positive literal
        self._gates: dict[tuple[int, ...], int] = {}
        self._lowered: set[int] = set()
        self._unlowered: list[int] = []
        # The literals that `at_least` made, each with its bound and its terms, for whoever can count directly.
        self.thresholds: dict[int, tuple[int, list[tuple[int, int]]]] = {}

    def new_atom(self) -> int:
        self.atom_count += 1
        return 2 * (self.atom_count - 1)

    def all_of(self, literals: Iterable[int]) -> int:
        distinct = set(literals)
        distinct.discard(TRUE)
        if len(distinct) < 2:
            return distinct.pop() if distinct else TRUE
        if FALSE in distinct:
            return FALSE
        inputs = tuple(sorted(distinct))
        gate = self._gates.get(inputs)
        if gate is None:
            gate = self._gates[inputs] = self.new_atom()
            self._inputs[gate] = inputs
        return gate

    def any_of(self, literals: Iterable[int]) -> int:
        return self.all_of([literal ^ 1 for literal in literals]) ^ 1

    def at_least(self, bound: int, terms: Sequence[tuple[int, int]]) -> int:
        """Whether the weights of the true literals, given as (weight, literal), add up to `bound` or more."""
        bound -= sum(weight for weight, _ in terms if weight < 0)
        positive = [(abs(weight), literal ^ (weight < 0)) for weight, literal in terms]
        # A BDD of the pseudo-Boolean constraint. Forwards, each term's layer: the bounds that can remain to be
        # reached there. Backwards, a formula for each of those nodes.
        available = sum(weight for weight, _ in positive)
        if not 0 < bound <= available:
            return TRUE if bound <= 0 else FALSE
        layers = [{bound}]
        gates = 0
        for weight, _ in positive:
            available -= weight
            layers.append(
                {left for before in layers[-1] for left in (before, before - weight) if 0 < left <= available}
            )
            gates += len(layers[-1])
            if gates > _MAX_THRESHOLD_GATES:
                raise Ungroundable("a sum over facts that change can take too many values")
        formulas: dict[int, int] = {}
        first_new = 2 * self.atom_count
        for (weight, literal), bounds in zip(reversed(positive), reversed(layers[:-1]), strict=True):
            later, formulas = formulas, {}
            for left in sorted(bounds):
                with_it = TRUE if left <= weight else later.get(left - weight, FALSE)
                formulas[left] = self.any_of((later.get(left, FALSE), self.all_of((literal, with_it))))
        if formulas[bound] >= first_new:
            self.thresholds[formulas[bound]] = bound, positive
        return formulas[bound]

    def conjuncts(self, literals: Iterable[int]) -> list[int]:
        """Literals of atoms that hold exactly when all the given ones do.

        AND gates are opened up. A negated gate becomes a derived atom of the gate's number, which
        `axioms` goes on to define.
        """
        found = []
        pending = list(literals)
        opened = set()
        while pending:
            literal = pending.pop()
            if literal & ~1 not in self._inputs:
                found.append(literal)
            elif literal & 1:
                found.append(literal ^ 1)
                if literal not in self._lowered:
                    self._lowered.add(literal)
                    self._unlowered.append(literal ^ 1)
            elif literal not in opened:
                opened.add(literal)
                pending += self._inputs[literal]
        return found

    def as_atom(self, literal: int) -> int:
        """One literal of an atom that holds exactly when the given one does."""
        if literal & ~1 not in self._inputs:
            return literal
        return self.conjuncts((literal | 1,))[0] ^ (not literal & 1)

    def inputs(self, atom: int) -> tuple[int, ...]:
        """The literals whose conjunction a gate is; none for an atom that is no gate."""
        return self._inputs.get(2 * atom, ())

    def axioms(self) -> Iterator[Axiom]:
        """The axioms of the derived atoms that `conjuncts` has made since the last call, inputs first."""
        bodies = {}
        while self._unlowered:
            gate = self._unlowered.pop()
            bodies[gate] = [self.conjuncts((literal ^ 1,)) for literal in self._inputs[gate]]
        return ((body, gate) for gate in sorted(bodies) for body in bodies[gate])

    def possible(self, reachable: Sequence[int]) -> list[bool]:
        """For each literal, gates included, whether it could hold, given which literals of atoms can."""
        found = [bool(flag) for flag in reachable]
        for gate, inputs in self._inputs.items():
            found[gate] = all(found[literal] for literal in inputs)
            found[gate ^ 1] = any(found[literal ^ 1] for literal in inputs)
        return found
