"""Operators that assert a new value of a state, and leave the old one there.

Nothing declares a state but a key. Any other is inferred: from the initial facts, from what the other operators do, and
from no statement treating it as a set.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prodsys.authoring.lint.findings import Finding, quote, span_of, title
from prodsys.authoring.lint.multiplicity import Multiplicity, Terms, agreeing, fact_terms, negated_patterns
from prodsys.authoring.lint.subject import Subject
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.program import DurativeAction, Operator

_MOST_INVERSES = 20


class _Move(NamedTuple):
    """From a fact of one relation to one of another, or of the same. `shared` pairs the columns that agree."""

    old: str
    new: str
    shared: tuple[tuple[int, int], ...]

    def reversed(self) -> _Move:
        return _Move(self.new, self.old, tuple(sorted((new, old) for old, new in self.shared)))


def _move(old: nodes.Pattern, new: nodes.Assert | nodes.Pattern) -> _Move:
    before, after = fact_terms(old), fact_terms(new)
    if old.relation == new.relation:
        return _Move(old.relation, new.relation, tuple((column, column) for column in agreeing(before, after)))
    pairs = ((i, j) for i, a in enumerate(before) for j, b in enumerate(after) if a == b and a is not None)
    return _Move(old.relation, new.relation, tuple(pairs))


def _covers(removal: Terms, terms: Terms, columns: Sequence[int]) -> bool:
    return not removal or all(removal[at] in (None, terms[at]) for at in columns)


class _Step:
    """An operator, or both ends of a durative action."""

    def __init__(self, statement: Operator | DurativeAction) -> None:
        self.statement = statement
        halves = (statement,) if isinstance(statement, Operator) else (statement.start, statement.end)
        self.conditions = tuple(each for half in halves for each in half.conditions) + getattr(
            statement, "invariant", ()
        )
        effects = [each for half in halves for each in half.effects]
        self.needs = [each for each in self.conditions if isinstance(each, nodes.Pattern)]
        self.adds = [each for each in effects if isinstance(each, nodes.Assert)]
        self.removals: dict[str, list[Terms]] = {}
        for within, effect in simple_effects(tuple(effects)):
            if isinstance(effect, nodes.Retract):
                terms = (None,) * len(effect.pattern.arguments) if within else fact_terms(effect.pattern)
                self.removals.setdefault(effect.pattern.relation, []).append(terms)
            elif isinstance(effect, nodes.RetractFact | nodes.Modify):
                holders = [
                    fact_terms(each) for each in self.needs if each.alias and each.alias.name == effect.fact.name
                ]
                self.removals.setdefault(effect.relation, []).append(holders[0] if holders else ())

    def replaces(self, new: nodes.Assert, columns: Sequence[int]) -> bool:
        """To retract the very fact that it asserts does nothing."""
        terms = fact_terms(new)
        return any(_covers(each, terms, columns) for each in self.removals.get(new.relation, ()) if each != terms)

    def undoes(self, other: _Step) -> bool:
        """Whether it takes what the other adds, and gives only what the other needs or takes."""
        restorable = {*(each.relation for each in other.needs), *other.removals}
        takes_all = all(each.relation in self.removals for each in other.adds)
        return takes_all and all(each.relation in restorable for each in self.adds)

    def consumes(self, need: nodes.Pattern) -> bool:
        terms = fact_terms(need)
        return any(_covers(each, terms, range(len(terms))) for each in self.removals.get(need.relation, ()))


class States:
    def __init__(self, subject: Subject) -> None:
        program = subject.program
        self._subject = subject
        self._steps = [*map(_Step, program.operators), *map(_Step, program.durative_actions)]
        self._careful: dict[_Move, list[_Step]] = {}  # those that retract the old fact
        self._adders: Counter[str] = Counter()
        self._taken = {relation for step in self._steps for relation in step.removals}
        self._multiplicity = Multiplicity(subject)

    def findings(self) -> Iterator[Finding]:
        for step in self._steps:
            self._subject.budget.check()
            for move in {_move(old, new) for old in filter(step.consumes, step.needs) for new in step.adds}:
                self._careful.setdefault(move, []).append(step)
            self._adders.update({each.relation for each in step.adds})
        suspects = [(step, *pair) for step in self._steps for pair in self._left_behind(step)]
        forgetful = Counter(move for _, move in {(id(step), _move(old, new)) for step, old, new in suspects})
        reported = set(self._subject.dead)
        for step, old, new in suspects:
            move = _move(old, new)
            if id(step.statement) not in reported and self._is_state(move, forgetful[move]):
                reported.add(id(step.statement))
                message = f"{title(step.statement)} asserts {quote(new)}, and does not retract {quote(old)}"
                hint = "retract the old fact"
                if old.relation == new.relation and not self._subject.program.relations[new.relation].key:
                    hint += "; or if such facts are meant to gather, require that the new one is absent"
                yield Finding("missing-retraction", message, span_of(new), hint)

    def _left_behind(self, step: _Step) -> Iterator[tuple[nodes.Pattern, nodes.Assert]]:
        self._subject.budget.check()
        relations = self._subject.program.relations
        for old in (each for each in step.needs if each.relation in self._adders and not step.consumes(each)):
            for new in step.adds:
                if new.relation != old.relation:
                    inverses = self._careful.get(_move(old, new).reversed(), [])[:_MOST_INVERSES]
                    if old.relation not in step.removals and any(each.undoes(step) for each in inverses):
                        yield old, new
                    continue
                same, key = agreeing(fact_terms(old), fact_terms(new)), relations[new.relation].key
                differs = any(term is not None for at, term in enumerate(fact_terms(old)) if at not in same)
                if differs and set(key) <= set(same) and not step.replaces(new, key or same):
                    if key or not _requires_absence(step, new):
                        yield old, new

    def _is_state(self, move: _Move, forgetful: int) -> bool:
        if move.old != move.new:
            return self._are_exclusive(move)
        if self._subject.program.relations[move.new].key:
            return True
        careful, columns = len(self._careful.get(move, ())), tuple(column for column, _ in move.shared)
        # Facts about the thing in their first field, which other operators take away without asserting the next.
        is_taken = forgetful == 1 and 0 in columns and move.new in self._taken
        is_usual = careful >= forgetful or self._adders[move.new] == 1 or is_taken
        is_started = move.new in self._subject.rows or (bool(careful or columns) and move.new in self._subject.writers)
        return is_usual and is_started and self._multiplicity.is_single(move.new, columns)

    def _are_exclusive(self, move: _Move) -> bool:
        """Whether the two facts never stand side by side: at the start, in a condition, or among effects."""
        rows = self._subject.rows
        olds = {tuple(row[old] for old, _ in move.shared) for row in rows.get(move.old, ())}
        if any(tuple(row[new] for _, new in move.shared) in olds for row in rows.get(move.new, ())):
            return False
        for facts in self._multiplicity.together.get(move.old, ()):
            for old in (each for each in facts if each.relation == move.old):
                for new in (each for each in facts if each.relation == move.new):
                    if all(fact_terms(old)[i] == fact_terms(new)[j] for i, j in move.shared):
                        return False
        return bool(move.shared) or not self._subject.program.relations[move.old].fields


def _requires_absence(step: _Step, new: nodes.Assert) -> bool:
    """That marks a set, such as the places that are visited."""
    negated = negated_patterns(step.conditions)
    return any((each.relation, fact_terms(each)) == (new.relation, fact_terms(new)) for each in negated)
