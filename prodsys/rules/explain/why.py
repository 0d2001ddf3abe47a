"""Why provenance: traces a fact back to the given facts, through firings and derivations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from heapq import heappop, heappush
from itertools import count
from operator import or_

from prodsys.errors import InputError, RunError
from prodsys.language import nodes
from prodsys.language.analysis import reads, simple_effects
from prodsys.language.nodes import Conditions
from prodsys.language.printing import Printer
from prodsys.language.program import Derivation
from prodsys.language.values import Row
from prodsys.matching.context import Origin, named
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.failing_condition import Bindings, equality, giving
from prodsys.rules.cycle.compiled_rule import CompiledRule
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.matches import Match
from prodsys.rules.explain.history import History
from prodsys.rules.explain.results import Why
from prodsys.rules.explain.subjects import fact_in_question
from prodsys.rules.explain.support import OmissionCounter, Queries, Support
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import Fact, stored_fact

MAX_SEARCHES = 2_000  # steps that must match conditions again; the others only read what a firing recorded
_MAX_PASSES = 5
NOT_LOOKED_UP = "and any other facts that it read, which are beyond the limits of an explanation"

Supports = dict[tuple[str, Row], list[Fact]]  # for some derived facts, the premises that they have now


def explain(interpreter: Interpreter, relations: FactViews, subject: Fact | str) -> Why:
    program = interpreter.rule_set.program
    conditions = (fact_in_question(subject, program),)
    support = Support(interpreter.matcher, Origin("the question", conditions[0].position))
    matches, more = support.first(conditions, {}, 1)
    if not matches:
        raise Absent(f"{subject} does not hold", hint="ask why not")
    from_birth: Supports = {}
    for _ in range(_MAX_PASSES):
        tracer = WhyTracer(interpreter, relations, from_birth)
        root = tracer.trace(*matches[0][1][0])
        circular = tracer.circular(root)
        if not circular:
            break
        from_birth |= WhyTracer(interpreter, relations, {}).supports(circular)
    if more:
        root.omitted.append(f"{more} of {str(subject).strip()}, not explained")
    return root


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
        self._from_birth = from_birth
        self._unbroken: set[Why] = set()  # derived facts that have held from the time in question until now
        self._program = interpreter.rule_set.program
        self._memory = interpreter.memory
        self._present = interpreter.database
        self._relations = relations
        self._history = History(interpreter)
        self._known: dict[object, Why] = {}
        self._open: list[tuple[int, int, Why, Match | None]] = []
        self._serial = count()
        self._searches = 0
        self._omissions = OmissionCounter()
        self._queries: Queries = {}
        self._giving: dict[int, Conditions] = {}  # for each derivation, its conditions with its head compared

    def trace(self, name: str, row: Row) -> Why:
        root = self._node(name, row, self._present.table(name).age_of(row), self._present.clock)
        while self._open and self._searches < MAX_SEARCHES:
            negated_time, _, why, cause = heappop(self._open)
            if cause is None:
                self._derived(why, -negated_time)
            else:
                self._fired(why, cause)
        for why in self._unbroken:
            premises = [stored_fact(premise.fact) for premise in why.premises]
            why.upheld_by = [
                fact for fact in self._from_birth.get(stored_fact(why.fact), ()) if stored_fact(fact) not in premises
            ]
        return root

    def supports(self, facts: Iterable[tuple[str, Row]]) -> Supports:
        """The present premises of derived facts that hold."""
        found: Supports = {}
        for name, row in facts:
            why = Why(self._relations.fact(name, row), True)
            self._derived(why, self._present.clock)
            found[name, row] = [premise.fact for premise in why.premises]
        return found

    def circular(self, root: Why) -> list[tuple[str, Row]]:
        """The derived facts that stand among their own premises, as a rule used them to change what they rest on."""
        bits: dict[tuple[str, Row], int] = {}
        below: dict[Why, int] = {}
        found: dict[tuple[str, Row], None] = {}
        for why in root.heights():
            below[why] = reduce(or_, (below[premise] for premise in why.premises), 0)
            if why in self._unbroken:
                bit = bits.setdefault(stored_fact(why.fact), 1 << len(bits))
                if below[why] & bit:
                    found[stored_fact(why.fact)] = None
                below[why] |= bit
        horizon = self._history.horizon
        return [(name, row) for name, row in found if self._present.table(name).age_of(row) >= horizon]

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
        retired = None if is_derived or present == age else self._history.retired(age)
        cause = self._memory.maker(table, table.number_of(row)) if present == age else retired and retired.maker
        if is_derived:
            heappush(self._open, (-time, next(self._serial), why, None))
        elif cause:
            heappush(self._open, (-cause.time, next(self._serial), why, cause))
        elif age <= len(self._memory.initial):
            why.how = "given"
            if self._memory.initial is self._program.facts and self._program.fact_positions:
                why.position = self._program.fact_positions[age - 1]
        else:
            why.how = "added" if present == age or retired else "forgotten"
        return why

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
            elif not isinstance(condition, nodes.Pattern):
                why.conditions.append(printer.condition(condition))

    def _fired(self, why: Why, cause: Match) -> None:
        compiled, time = cause.rule, cause.time
        rule, bindings = compiled.rule, compiled.bindings(cause, self._present.symbols)
        why.how, why.rule, why.cycle, why.position = "fired", rule.name, cause.cycle, rule.position
        why.premises = [
            self._node(name, row, age, time) for name, row, age in compiled.facts(cause, self._present.symbols)
        ]
        self._add_conditions(why, rule.conditions, bindings)
        if not self._has_hidden_premises(compiled):
            return
        if time < self._history.horizon:
            why.omitted.append(NOT_LOOKED_UP)
            return
        self._searches += 1
        self._history.go_back(time, reads(rule, self._program.functions))
        support = Support(self._history.matcher, compiled.origin, self._omissions, self._queries)
        with _noting_omissions(why, support):
            self._add_premises(why, support.nested(rule.conditions, bindings), time)
            for scope, effect in simple_effects(rule.effects):
                name, row = stored_fact(why.fact)
                matching = giving(effect, self._program.relations[name], dict(enumerate(row)))
                found = None if matching is None else next(support.matches(scope + matching, bindings), None)
                if found:
                    case, facts = found
                    why.how = "answered" if isinstance(effect, nodes.Ask) else "fired"
                    self._add_conditions(why, scope, case)
                    self._add_premises(
                        why, [*facts, *support.nested(scope, case), *support.in_values(effect, case)], time
                    )
                    break

    def _has_hidden_premises(self, compiled: CompiledRule) -> bool:
        """Whether a firing rests on more than the facts of its match."""
        return bool(compiled.volatile) or any(
            scope or isinstance(effect, nodes.Ask) or reads(effect, self._program.functions)
            for scope, effect in simple_effects(compiled.rule.effects)
            if isinstance(effect, nodes.Assert | nodes.Modify | nodes.Ask)
        )

    def _derived(self, why: Why, time: int) -> None:
        history, (name, row) = self._history, stored_fact(why.fact)
        why.how = "forgotten"
        if time < history.horizon:
            return
        self._searches += 1
        history.go_back(time, [name])
        database, stratum = history.database, history.strata[name]
        table, usual = database.table(name), database.rank_limit
        if (number := table.number_of(row)) < 0:
            return
        try:
            database.rank_limit = table.rank(number)  # so that no derivation goes round in a circle
            for derivation in stratum.derivations:
                if derivation.relation == name and self._is_derived_by(derivation, why, time):
                    return
        finally:
            database.rank_limit = usual

    def _is_derived_by(self, derivation: Derivation, why: Why, time: int) -> bool:
        stratum, (_, row) = self._history.strata[derivation.relation], stored_fact(why.fact)
        head = named(f"head {column}" for column in range(len(row)))
        if id(derivation) not in self._giving:
            pairs = zip(derivation.arguments, head, strict=True)
            compared = (equality(term, value, derivation.position) for term, value in pairs)
            self._giving[id(derivation)] = (*derivation.conditions, *compared)
        origin = origin_of(derivation)._replace(guarded=frozenset(stratum.relations if stratum.recursive else ()))
        support = Support(self._history.matcher, origin, self._omissions, self._queries)
        given = {variable.name: value for variable, value in zip(head, row, strict=True)}
        found = next(support.matches(self._giving[id(derivation)], given), None)
        if found:
            bindings, facts = found
            why.how, why.position = "derived", derivation.position
            self._add_conditions(why, derivation.conditions, bindings)
            self._add_premises(why, facts, time)
            with _noting_omissions(why, support):
                nested = support.nested(derivation.conditions, bindings)
                self._add_premises(why, [*nested, *support.in_values(derivation.arguments, bindings)], time)
        return found is not None
