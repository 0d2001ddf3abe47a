"""Evaluates conditions top-down, to the matches that are true or open. It asks nothing, and changes nothing.

Of the relations that may be open, it reads only what is askable, and derives the rest for itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import binds, counterexample
from prodsys.language.nodes import Conditions, Expression, NumberForm, Pattern, Variable
from prodsys.language.program import Derivation
from prodsys.language.resolve.stratification import is_aggregated
from prodsys.language.values import Row
from prodsys.matching.backward.askables import Askables
from prodsys.matching.backward.closed import Bindings, Case, ClosedConditions, Setting
from prodsys.matching.backward.doubts import OPEN, Answers, Doubt, both, either, neither, standing
from prodsys.matching.backward.expressions import OpenExpressions, defined
from prodsys.matching.backward.steps import Outline, Step, plain
from prodsys.matching.backward.tabling import TabledCall, Tables, Work
from prodsys.matching.context import Context
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.forms import converted_variables, in_form

Result = TypeVar("Result")
_DEEPEST = 200_000  # subgoals; past that, a recursion that counts away from its base case gives no more values


class Evaluator:
    def __init__(self, outline: Outline, context: Context) -> None:
        self.outline = outline
        self.closed = ClosedConditions(context)
        self.askables = Askables(outline, context, self.closed)
        self._database = context.database
        self._expressions = OpenExpressions(self)
        self._prepared: dict[tuple[object, ...], tuple[object, Any]] = {}
        self._tables = Tables(self._attempt)
        self._in_order = False

    def run(self, work: Work[Result], in_order: bool = False) -> Result:
        """With new tables. `in_order` also derives closed facts backward, where that decides which comes first."""
        self._in_order = in_order
        try:
            return self._tables.run(work)
        finally:
            self._tables = Tables(self._attempt)

    def prepared(self, node: object, purpose: object, make: Callable[[], Result]) -> Result:
        """What is made once for a node."""
        found = self._prepared.get((id(node), purpose))
        if found is None:
            found = self._prepared[id(node), purpose] = node, make()
        result: Result = found[1]
        return result

    def each(self, conditions: Conditions, case: Case, setting: Setting, take: Callable[[Case], object]) -> Work[None]:
        """Give each match to `take`, until that returns something true."""
        how = setting.in_order, setting.is_recursive
        steps = self.prepared(conditions, (*how, *case[0]), lambda: self.outline.steps(conditions, case[0], *how))
        loops = [iter((case,))]
        while loops:
            found = next(loops[-1], None)
            self._database.spend(5)
            if found is None:
                loops.pop()
            elif len(loops) <= len(steps):
                loops.append((yield from self._step(steps[len(loops) - 1], found, setting)))
            elif take(found):
                return

    def doubts(self, conditions: Conditions, bindings: Bindings, setting: Setting) -> Work[list[Doubt] | None]:
        """None if the conditions are true; or else the doubts of their matches, which are none if they are false."""
        found: list[Doubt | None] = []

        def take(case: Case) -> bool:
            found.append(case[1])
            return case[1] is None

        yield from self.each(conditions, (bindings, None), setting, take)
        return None if None in found[-1:] else [doubt for doubt in found if doubt]

    def _step(self, step: Step, case: Case, setting: Setting) -> Work[Iterator[Case]]:
        if step.is_closed:
            return self.closed.cases(step.conditions, case, setting)
        (condition,), (bindings, doubt) = step.conditions, case
        if isinstance(condition, Pattern):
            return (yield from self._pattern(condition, case, setting))
        inner = setting._replace(is_doubtful=setting.is_doubtful or doubt is not None)
        if isinstance(condition, nodes.Or):
            return (yield from self._branches(condition, case, inner))
        if not isinstance(condition, nodes.Not | nodes.Exists | nodes.Forall):
            return (yield from self._expressions.condition(condition, case, inner._replace(in_order=False)))
        conditions = condition.conditions
        if isinstance(condition, nodes.Forall):
            conditions = self.prepared(condition, "refuted", lambda: counterexample(condition))
        shared = {name: bindings[name] for name in condition.outer}
        doubts = yield from self.doubts(conditions, shared, inner._replace(in_order=False))
        is_negated = not isinstance(condition, nodes.Exists)
        if doubts:
            return iter(((bindings, both(doubt, neither(doubts) if is_negated else either(doubts))),))
        if OPEN in shared.values():  # another value may give another verdict
            return iter((case,) if is_negated or doubts is None else ())
        return iter((case,) if (doubts is None) != is_negated else ())

    def _branches(self, condition: nodes.Or, case: Case, setting: Setting) -> Work[Iterator[Case]]:
        bindings = case[0]
        shared = {name: bindings[name] for name in condition.outer if name in bindings}
        new, answers = [name for name in condition.outer if name not in bindings], Answers()

        def take(found: Case) -> bool:
            answers.add(tuple(found[0][name] for name in new), found[1])
            return not new and found[1] is None

        for branch in condition.branches:
            if new or answers.entries != [((), None)]:
                yield from self.each(branch, (shared, None), setting, take)
        return _extended(case, new, ((dict(zip(new, row, strict=True)), own) for row, own in answers.entries))

    def _pattern(self, pattern: Pattern, case: Case, setting: Setting) -> Work[Iterator[Case]]:
        bindings, doubt = case
        call = tuple([self._argument(term, bindings, setting) for term in pattern.arguments])
        if pattern.alias and bindings.get(pattern.alias.name, OPEN) is not OPEN:
            row = bindings[pattern.alias.name]
            if any(value is not OPEN and value != own for value, own in zip(call, row, strict=True)):
                return iter(())
            call = row
        entries: Iterable[tuple[Row, Doubt | None]]
        if pattern.relation in self.outline.askables:
            entries = self.askables.answers(pattern.relation, call)
        elif self._tables.depth > _DEEPEST:
            entries = (yield pattern.relation, (OPEN,) * len(call)).entries
        else:
            entries = (yield pattern.relation, call).entries
        unified = ((self._unified(pattern, call, row, bindings), own) for row, own in entries)
        matches = ((new, own) for new, own in unified if new is not None)
        names = self.prepared(pattern, "binds", lambda: binds((pattern,)))
        if not any(bindings.get(name) is OPEN for name in names) and not names.keys() <= bindings.keys():
            return _extended(case, [name for name in names if name not in bindings], matches)
        # It only tests; or it joins on an open value, and to try each fact for that would multiply the cases.
        doubts, extended = [], dict.fromkeys(names, OPEN) | bindings
        for _, own in matches:
            if own is None:
                return iter(((extended, doubt),))
            doubts.append(own)
        return iter(((extended, both(doubt, either(doubts))),) if doubts else ())

    def _unified(self, pattern: Pattern, call: Row, row: Row, bindings: Bindings) -> Bindings | None:
        """The pattern's new bindings for a row; None if the row does not fit."""
        new: Bindings = {}
        for term, wanted, value in zip(pattern.arguments, call, row, strict=True):
            if OPEN not in (wanted, value) and wanted != value:
                return None
            if type(term) is Variable and term.name not in bindings:
                if new.get(term.name, OPEN) is OPEN:
                    new[term.name] = value
                elif value is not OPEN and value != new[term.name]:
                    return None
        program = self.outline.program
        for term in self.prepared(pattern, "converted", lambda: converted_variables(program, pattern)).values():
            if term.name in new:
                new[term.name] = in_form(program, term.form, new[term.name])
        if pattern.alias and pattern.alias.name not in bindings:
            new[pattern.alias.name] = OPEN if OPEN in row else row
        return new

    def _argument(self, term: Expression | None, bindings: Bindings, setting: Setting) -> object:
        if term is None or type(term) is Variable:
            return OPEN if term is None else bindings.get(term.name, OPEN)
        return self.closed.values((term,), bindings, setting.origin)[0]

    def _attempt(self, subgoal: TabledCall) -> Work[None]:
        relation, call = subgoal.call
        stratum, functions = self.outline.strata[relation], self.outline.program.functions
        # Through an aggregate, an earlier round's answers may be partial results, so each round starts afresh.
        is_afresh = self.prepared(stratum, "afresh", lambda: is_aggregated(stratum, functions))
        if stratum.recursive and not (is_afresh or subgoal.answers.entries):
            subgoal.answers = Answers(in_place=True)
        answers = Answers(in_place=True) if is_afresh else subgoal.answers
        for derivation in self._derivations(relation, call):
            if OPEN not in call and answers.entries == [(call, None)]:
                break
            subgoal.has_changed |= yield from self._derive(derivation, call, stratum.recursive, answers)
        if is_afresh:
            before, now = ({row: standing(doubt) for row, doubt in each.entries} for each in (subgoal.answers, answers))
            subgoal.answers, subgoal.has_changed = answers, before != now

    def _derivations(self, relation: str, call: Row) -> list[Derivation]:
        """In written order; but for those whose first literal rules them out, as a rule base has thousands."""
        derivations = self.outline.derivations[relation]
        column, by_value, others = self.prepared(derivations, "index", lambda: _indexed(derivations))
        if not by_value or call[column] is OPEN:
            return derivations
        return [derivations[place] for place in sorted(by_value.get(call[column], []) + others)]

    def _derive(self, derivation: Derivation, call: Row, is_recursive: bool, answers: Answers) -> Work[bool]:
        """Returns whether it gave anything new."""
        conditions, head = self.prepared(derivation, "head", lambda: _with_plain_head(derivation))
        bindings: Bindings = {}
        for term, value in zip(map(plain, head), call, strict=True):
            if value is not OPEN and type(term) is nodes.Literal and term.value != value:
                return False
            if value is not OPEN and type(term) is Variable and term.form not in _COMPUTED:
                if bindings.setdefault(term.name, in_form(self.outline.program, term.form, value)) != value:
                    return False
        setting, has_changed = Setting(origin_of(derivation), False, self._in_order, is_recursive), False

        def take(case: Case) -> bool:
            nonlocal has_changed
            try:
                row = self.closed.values(head, case[0], setting.origin)
            except RunError:  # its field refuses a value
                return False
            if any(OPEN not in (own, value) and own != value for own, value in zip(row, call, strict=True)):
                return False
            row = tuple([value if own is OPEN else own for own, value in zip(row, call, strict=True)])
            has_changed |= answers.add(row, case[1] and case[1].within(derivation, row))
            return case[1] is None and OPEN not in call

        yield from self.each(conditions, (bindings, None), setting, take)
        return has_changed


_COMPUTED = (NumberForm.COMPUTED, NumberForm.DEFINITION)


def _extended(case: Case, names: list[str], matches: Iterable[Case]) -> Iterator[Case]:
    """The case with each match's bindings of the names.

    One that is open already gets a single case for all the open matches, or a score of many parts would have one for
    each combination. They are told apart once the earlier question has its answer.
    """
    bindings, doubt = case
    if doubt is None:
        return ((bindings | new, own) for new, own in matches)
    found = list(matches)
    doubts = [own for _, own in found if own]
    if len(doubts) > 1:
        found = [each for each in found if not each[1]] + [(dict.fromkeys(names, OPEN), either(doubts))]
    return ((bindings | new, both(doubt, own)) for new, own in found)


def _with_plain_head(derivation: Derivation) -> tuple[Conditions, tuple[Expression, ...]]:
    """Each value that the head computes becomes a variable, and an `=` after the conditions."""
    conditions, head = list(derivation.conditions), list(derivation.arguments)
    for column, term in enumerate(head):
        value = term.value if isinstance(term, nodes.Coercion) else term
        if not isinstance(value, Variable | nodes.Literal):
            conditions.append(defined(f"head {column}", value, derivation.position))
            variable = Variable(f"head {column}", NumberForm.COMPUTED)
            head[column] = term.replace(value=variable) if isinstance(term, nodes.Coercion) else variable
    return tuple(conditions), tuple(head)


def _indexed(derivations: list[Derivation]) -> tuple[int, dict[object, list[int]], list[int]]:
    """The first column in which a head has a literal; and the places of those with each there, and with none."""
    heads = [list(map(plain, derivation.arguments)) for derivation in derivations]
    column = min((at for head in heads for at, term in enumerate(head) if type(term) is nodes.Literal), default=-1)
    by_value: dict[object, list[int]] = {}
    others: list[int] = []
    for place, head in enumerate(heads if column >= 0 else ()):
        term = head[column]
        (by_value.setdefault(term.value, []) if type(term) is nodes.Literal else others).append(place)
    return column, by_value, others
