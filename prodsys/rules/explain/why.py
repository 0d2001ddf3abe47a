"""Why provenance: traces a fact back to the given facts, through firings and derivations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from heapq import heappop, heappush
from itertools import count
from operator import or_
from typing import TYPE_CHECKING, NamedTuple

from prodsys.database.tables import Table
from prodsys.errors import InputError, Position, RunError
from prodsys.language import nodes
from prodsys.language.analysis import reads, simple_effects
from prodsys.language.askables import is_guard
from prodsys.language.nodes import Conditions
from prodsys.language.printing import Printer
from prodsys.language.program import Derivation, Stratum
from prodsys.language.transform import Tree
from prodsys.language.values import Row, written
from prodsys.matching.context import Origin, named
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.failing_condition import Bindings, equality, giving
from prodsys.rules.cycle.compiled_rule import CompiledRule
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.matches import Match
from prodsys.rules.cycle.provenance.lookups import hidden_parts
from prodsys.rules.explain.history import History
from prodsys.rules.explain.results import Why
from prodsys.rules.explain.revised import Revised
from prodsys.rules.explain.support import Case, OmissionCounter, Queries, Support
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import Fact, stored_fact

if TYPE_CHECKING:
    from prodsys.matching.datalog.aggregated.reasons import Reason
    from prodsys.rules.explain.well_founded import WellFoundedSupport

MAX_SEARCHES = 2_000  # steps that must match conditions again; the others only read what a firing recorded
MAX_PASSES = 5  # each breaks the circles that the last has met
_SEARCHES_FOR_A_COPY = 100
NOT_LOOKED_UP = "and any other facts that it read, which are beyond the limits of an explanation"

Supports = dict[tuple[str, Row], list[Fact]]  # for some derived facts, the premises that they have now


class Circles(NamedTuple):
    """Derived facts in one explanation."""

    open: list[tuple[str, Row]]  # among their own premises, as a rule used them to change what they rest on
    broken: list[tuple[str, Row]]  # explained as they first held


class Absent(InputError):
    """The fact that was to be explained does not hold."""


@contextmanager
def _noting_omissions(why: Why, support: Support) -> Iterator[None]:
    try:
        yield
    except RunError as error:  # looking for evidence evaluates more than the run did
        why.omitted.append(f"and any other facts that it read, as looking for them raised an error: {error.message}")
    else:
        why.omitted += support.omitted


class WhyTracer:
    """Takes the latest open question first, so that the past is rewound only once.

    The derived facts in `from_birth` are explained as they first held.
    """

    def __init__(self, interpreter: Interpreter, relations: FactViews, from_birth: Supports) -> None:
        self._interpreter, self._from_birth = interpreter, from_birth
        self._unbroken: set[Why] = set()  # derived facts that have held from the time in question until now
        self._program = interpreter.rule_set.program
        self._memory = interpreter.memory
        self._present = interpreter.database
        self._relations = relations
        self._history = History(interpreter)
        self._revised = Revised(interpreter.rule_set, self._memory.revisions)
        self._known: dict[object, Why] = {}
        self._open: list[tuple[int, int, Why, Match | None]] = []
        self._serial = count()
        self._searches = self._copies = 0
        self._omissions = OmissionCounter()
        self._queries: Queries = {}
        self._reads: dict[CompiledRule, dict[str, None] | None] = {}  # None if a match has all the premises
        self._given: dict[tuple[str, Row], int] | None = None
        self._every_branch = False  # of an `or` that holds
        self._giving: dict[int, Conditions] = {}  # for each derivation, its conditions with its head compared

    def trace(self, name: str, row: Row) -> Why:
        root = self._node(name, row, self._present.table(name).age_of(row), self._present.clock)
        self._finish()
        return root

    def _finish(self) -> None:
        self._follow()
        for why in self._unbroken:
            premises = [stored_fact(premise.fact) for premise in why.premises]
            why.upheld_by = [
                fact for fact in self._from_birth.get(stored_fact(why.fact), ()) if stored_fact(fact) not in premises
            ]
        changed = [why for why in self._known.values() if why.how == "changed" and why.holds]
        if changed:
            now = WhyTracer(self._interpreter, self._relations, {}).supports({stored_fact(why.fact) for why in changed})
            for why in changed:
                why.upheld_by = now[stored_fact(why.fact)]

    def _follow(self) -> None:
        while self._open:
            negated_time, _, why, cause = heappop(self._open)
            if cause is not None:
                self._fired(why, cause)
            elif self._may_search():
                self._derived(why, -negated_time)

    def _may_search(self) -> bool:
        return self._searches + _SEARCHES_FOR_A_COPY * max(self._history.copies - 1, 0) < MAX_SEARCHES

    def supports(self, facts: Iterable[tuple[str, Row]]) -> Supports:
        """The present premises of derived facts that hold."""
        found: Supports = {}
        for name, row in facts:
            why = Why(self._relations.fact(name, row), True)
            self._derived(why, self._present.clock)
            found[name, row] = [premise.fact for premise in why.premises]
        return found

    def circles(self, roots: Sequence[Why]) -> list[Circles]:
        """Of each root that has been traced."""
        places: dict[tuple[str, Row], int] = {}
        below: dict[Why, int] = {}  # a bit for each unbroken fact
        circular: dict[Why, int] = {}
        for why in Why.bottom_up(roots):
            below[why] = reduce(or_, (below[premise] for premise in why.premises), 0)
            circular[why] = reduce(or_, (circular[premise] for premise in why.premises), 0)
            if why in self._unbroken:
                bit = 1 << places.setdefault(stored_fact(why.fact), len(places))
                circular[why] |= below[why] & bit
                below[why] |= bit
        facts = list(places)
        born = sum(1 << place for fact, place in places.items() if fact in self._from_birth)
        is_remembered = (self._present.table(name).age_of(row) >= self._history.horizon(name) for name, row in facts)
        remembered = sum(holds << place for place, holds in enumerate(is_remembered))

        def listed(bits: int) -> list[tuple[str, Row]]:
            return [facts[digit.start()] for digit in re.finditer("1", f"{bits:b}"[::-1])]

        return [Circles(listed(circular[root] & remembered), listed(below[root] & born)) for root in roots]

    def _node(self, name: str, row: Row, age: int, time: int) -> Why:
        """The fact as a premise at some time."""
        is_derived = name in self._history.strata
        table = self._present.table(name)
        present = table.age_of(row) or None
        is_unbroken = is_derived and present is not None and present <= time
        if present and is_unbroken and (name, row) in self._from_birth:
            time = present
        key = (name, row, time) if is_derived else age
        if key in self._known:
            return self._known[key]
        why = self._known[key] = Why(self._relations.fact(name, row), present is not None)
        if is_unbroken:
            self._unbroken.add(why)
        if is_derived:
            heappush(self._open, (-time, next(self._serial), why, None))
        else:
            self._asserted(why, table, self._history.row_of(name, row, age), age)
        return why

    def _asserted(self, why: Why, table: Table, number: int, age: int) -> None:
        """`number` is that of its row, or -1 if that is forgotten."""
        if cause := self._memory.maker(table, number):
            heappush(self._open, (-cause.time, next(self._serial), why, cause))
        elif age <= len(self._memory.initial) or age in self._memory.given_later:
            why.how, why.position = "given", self._given_at(why.fact, age)
        else:
            why.how = "added" if number >= 0 else "forgotten"

    def _given_at(self, fact: Fact, age: int) -> Position | None:
        program = self._program
        if not program.fact_positions:
            return None
        if self._memory.initial is program.facts and age <= len(program.facts):
            return program.fact_positions[age - 1]
        if self._given is None:
            self._given = {each: place for place, each in enumerate(program.facts)}
        place = self._given.get(stored_fact(fact))
        return None if place is None else program.fact_positions[place]

    def _add_premises(self, why: Why, facts: Iterable[tuple[str, Row]], time: int) -> None:
        for name, row in facts:
            why.premises.append(self._node(name, row, self._history.database.table(name).age_of(row), time))
        why.premises = list(dict.fromkeys(why.premises))

    def _add_conditions(self, why: Why, conditions: Conditions, bindings: Bindings) -> None:
        printer = Printer(self._program, bindings)
        for condition in conditions:
            if isinstance(condition, nodes.Bind):
                name = condition.variable.name
                sides = name, printer.expression(condition.value), printer.value(bindings[name])
                why.conditions.append(" = ".join(dict.fromkeys(sides)))
            elif not (isinstance(condition, nodes.Pattern) or is_guard(condition)):
                why.conditions.append(printer.condition(condition))

    def _fired(self, why: Why, cause: Match) -> None:
        compiled, time = cause.rule, cause.time
        rule, bindings = compiled.rule, compiled.bindings(cause, self._present.symbols)
        why.how, why.rule, why.cycle, why.position = "fired", rule.name, cause.cycle, rule.position
        why.description = rule.description
        why.premises = [
            self._node(name, row, age, time) for name, row, age in compiled.facts(cause, self._present.symbols)
        ]
        self._add_conditions(why, rule.conditions, bindings)
        if former := compiled.former:
            why.conditions += former.conditions
            if not former.has_conditions:
                why.conditions += (f"{name} = {written(value)}" for name, value in bindings.items())
            why.omitted += former.omitted
        if compiled not in self._reads:
            parts = hidden_parts(rule, self._program)
            self._reads[compiled] = reads((*parts, *compiled.patterns), self._program.functions) if parts else None
        if (relations := self._reads[compiled]) is None:
            return
        if not (self._may_search() and self._history.go_back(time, relations)):
            why.omitted.append(NOT_LOOKED_UP)
            return
        self._searches += 1
        support = self._support(compiled.origin)
        with _noting_omissions(why, support):
            conditions = tuple(each for each in rule.conditions if self._reads_as_then(each, why, time))
            self._add_premises(why, support.nested(conditions, bindings), time)
            for scope, effect in simple_effects(rule.effects):
                name, row = stored_fact(why.fact)
                matching = giving(effect, self._program.relations[name], dict(enumerate(row)))
                if matching is None or not self._reads_as_then((scope, effect), why, time):
                    continue
                if found := next(support.matches(scope + matching, bindings), None):
                    case, facts = found
                    why.how = "answered" if isinstance(effect, nodes.Ask) else "fired"
                    self._add_conditions(why, scope, case)
                    self._add_premises(
                        why, [*facts, *support.nested(scope, case), *support.in_values(effect, case)], time
                    )
                    break

    def _reads_as_then(self, part: Tree, why: Why, time: int) -> bool:
        """Whether a part of a rule may be evaluated again for a firing. If not, the step says so."""
        if isinstance(part, nodes.Not):
            return True  # no facts are behind it
        change = self._revised.change_to(part.arguments if isinstance(part, nodes.Pattern) else part, time)
        if change and (line := f"and any other facts that it read, as {change}") not in why.omitted:
            why.omitted.append(line)
        return not change

    def _support(self, origin: Origin) -> Support:
        if self._copies != self._history.copies:  # the queries would keep each earlier copy alive
            self._copies, self._queries = self._history.copies, {}
        return Support(self._history.matcher, origin, self._omissions, self._queries, self._every_branch)

    def _derived(self, why: Why, time: int) -> None:
        derivations, change = self._revised.derivations(why.fact._relation, time)
        why.how = "forgotten"
        if derivations:
            self._derived_by_any(derivations, why, time)
        else:
            self._searches += 1  # for what supports it now
        if change and why.how == "forgotten":
            why.how = "changed"
            why.omitted.append(f"and how is not known, as {change}")
            self._unbroken.discard(why)

    def _derived_by_any(self, derivations: list[Derivation], why: Why, time: int) -> None:
        history, (name, row) = self._history, stored_fact(why.fact)
        if not history.go_back(time, [name]):
            return
        self._searches += 1
        database, stratum = history.database, history.strata[name]
        table, usual = database.table(name), database.rank_limit
        if (number := table.number_of(row)) < 0:
            return
        # Of a stratum that has changed, only the derivations are left that do not read it.
        if stratum.relations in history.matcher.evaluators and not self._revised.has_changed(name, time):
            self._derived_through_aggregates(stratum, derivations, why, time)
            return
        try:
            database.rank_limit = table.rank(number)  # so that no derivation goes round in a circle
            for derivation in derivations:
                if self._is_derived_by(derivation, why, time):
                    return
        finally:
            database.rank_limit = usual

    def _derived_through_aggregates(self, stratum: Stratum, derivations: list[Derivation], why: Why, time: int) -> None:
        """There ranks mean nothing, and the evaluator knows a reason that goes round no circle."""
        from prodsys.matching.datalog.aggregated.evaluator import evaluator_in

        reason = evaluator_in(self._history.matcher, stratum).reason(*stored_fact(why.fact))
        if reason is not None and reason.derivation in derivations:
            _, cases = self._cases(reason.derivation, why.fact)
            support = self._well_founded(reason.derivation, reason)
            self._derived_by(reason.derivation, next(filter(support.is_the_reason, cases)), support, why, time)

    def _well_founded(self, derivation: Derivation, reason: Reason | None) -> WellFoundedSupport:
        from prodsys.rules.explain.well_founded import WellFoundedSupport

        origin = origin_of(derivation)
        support = WellFoundedSupport(self._history.matcher, origin, self._omissions, self._queries, self._every_branch)
        support.keep_to(self._history.strata[derivation.relation], reason)
        return support

    def _is_derived_by(self, derivation: Derivation, why: Why, time: int) -> bool:
        support, cases = self._cases(derivation, why.fact)
        found = next(cases, None)
        if found:
            self._derived_by(derivation, found, support, why, time)
        return found is not None

    def _cases(self, derivation: Derivation, fact: Fact) -> tuple[Support, Iterator[Case]]:
        """The matches by which a derivation gives a fact."""
        stratum, (_, row) = self._history.strata[derivation.relation], stored_fact(fact)
        head = named(f"head {column}" for column in range(len(row)))
        if id(derivation) not in self._giving:
            pairs = zip(derivation.arguments, head, strict=True)
            compared = (equality(term, value, derivation.position) for term, value in pairs)
            self._giving[id(derivation)] = (*derivation.conditions, *compared)
        origin = origin_of(derivation)._replace(guarded=frozenset(stratum.relations if stratum.recursive else ()))
        support = self._support(origin)
        given = {variable.name: value for variable, value in zip(head, row, strict=True)}
        return support, support.matches(self._giving[id(derivation)], given)

    def _derived_by(self, derivation: Derivation, case: Case, support: Support, why: Why, time: int) -> None:
        bindings, facts = case
        why.how, why.position, why.description = "derived", derivation.position, derivation.description
        self._add_conditions(why, derivation.conditions, bindings)
        self._add_premises(why, facts, time)
        with _noting_omissions(why, support):
            nested = support.nested(derivation.conditions, bindings)
            self._add_premises(why, [*nested, *support.in_values(derivation.arguments, bindings)], time)
