"""Evidence: the facts that a constraint was made from, and those that kept a term or a value out of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from prodsys.constraints.flatten.conditions import SYMBOLIC, Bindings, Splitter
from prodsys.constraints.flatten.terms import Symbolic
from prodsys.errors import InputError, RunError
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, variables
from prodsys.language.nodes import Condition, Conditions
from prodsys.language.printing import Printer
from prodsys.language.transform import Tree, children
from prodsys.language.values import Fact, Value
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import giving, known_values, with_named_facts
from prodsys.matching.queries import Matcher

MOST_FACTS = 50
_MOST_MATCHES = 2_000
_DEEPEST = 6  # of derivations that are followed to why a fact is absent


class Clue(NamedTuple):
    """A fact; or as text, a pattern that none matches."""

    subject: Fact | str
    excludes: bool


class _Enough(Exception):
    """There are more facts than anyone would read."""


class Evidence:
    """It goes through conditions as flattening does, and notes what the matcher reads on the way."""

    def __init__(self, matcher: Matcher, splitter: Splitter, origin: Origin) -> None:
        self._matcher, self._program, self._splitter, self._origin = matcher, matcher.program, splitter, origin
        self._derived = self._program.derived()
        self._variants: dict[tuple[int, object], tuple[Conditions, Conditions]] = {}
        self._givers: dict[object, list[Conditions]] = {}
        self._clues: dict[Clue, None] = {}
        self._followed: set[object] = set()
        self._excludes, self._is_whole, self._depth = False, True, 0

    def gathered(
        self, context: Sequence[Conditions], node: Tree, bindings: Bindings, members: Sequence[Bindings] = ()
    ) -> tuple[list[Clue], bool]:
        """Those of a node in its context, and whether they are all. `members` narrow a global constraint."""
        self._clues, self._followed, self._excludes, self._is_whole, self._depth = {}, set(), False, True, 0
        try:
            for conditions in context:
                bindings = self._enter(conditions, bindings)
            if members and isinstance(node, nodes.Test) and isinstance(whole := node.expression, nodes.Aggregate):
                self._read(whole.separator, bindings)
                for member in members:
                    self._scope(whole.conditions, {**_shared(whole, bindings), **member}, whole.element)
            else:
                self._read(node, bindings)
        except _Enough:
            self._is_whole = False
        return sorted(self._clues, key=lambda clue: not clue.excludes), self._is_whole

    def behind_absence(self, fact: Fact) -> list[Clue]:
        """For a fact that is derived from the absence of another derived one: what keeps that away."""
        self._clues, self._followed, self._excludes, self._depth = {}, set(), False, 0
        with suppress(_Enough):
            for conditions in self._giving(fact[0], dict(enumerate(fact[1]))):
                absences = [each for each in conditions if isinstance(each, nodes.Not)]
                for case, _ in islice(self._matches(conditions, {}), 1) if absences else ():
                    for each in absences:
                        self._exclusions(each.conditions, _shared(each, case))
        return list(self._clues)

    def _note(self, subject: Fact | str) -> None:
        if (clue := Clue(subject, self._excludes)) not in self._clues and len(self._clues) == MOST_FACTS:
            raise _Enough
        self._clues[clue] = None

    def _variant(self, conditions: Conditions, key: object, made: Conditions) -> Conditions:
        """The splitter knows conditions by their identity, so each variant is kept."""
        return self._variants.setdefault((id(conditions), key), (conditions, made))[1]

    def _matches(self, conditions: Conditions, bindings: Bindings) -> Iterator[tuple[Bindings, dict[int, Fact]]]:
        """Each with the fact of each pattern, by its place."""
        named = self._variant(conditions, None, with_named_facts(conditions))
        patterns = {
            at: (c.relation, c.alias.name) for at, c in enumerate(named) if type(c) is nodes.Pattern and c.alias
        }
        try:
            for number, (case, split) in enumerate(self._splitter.cases(named, bindings, self._origin)):
                if number == _MOST_MATCHES:
                    self._is_whole = False
                    return
                self._matcher.database.meter.spend(200)
                own = {name: term for name, term in case.items() if name.startswith("?") or name in bindings}
                own |= {each.variable.name: SYMBOLIC for each in split.definitions}
                yield own, {at: (relation, case[alias]) for at, (relation, alias) in patterns.items()}
        except (RunError, InputError):  # this evaluates more than flattening did, and without some guards
            self._is_whole = False

    def _enter(self, conditions: Conditions, bindings: Bindings) -> Bindings:
        """Notes why there is such a case, and gives the bindings with the variables that stand for decisions."""
        given = {name: bindings[name] for name in variables(conditions) if name in bindings}
        for case, facts in islice(self._matches(conditions, given), 1):
            for fact in facts.values():
                self._note(fact)
            for each in conditions:
                is_guard = self._splitter.is_symbolic(each, case) and not isinstance(each, nodes.Bind)
                if not is_guard:
                    self._beside(each, case, with_absences=True)
            return {**{name: term for name, term in case.items() if term is SYMBOLIC}, **bindings}
        return bindings

    def _beside(self, condition: Condition, case: Bindings, with_absences: bool = False) -> None:
        """What a condition of a match reads, other than a pattern's own fact."""
        if isinstance(condition, nodes.Pattern):
            self._read(condition.arguments, case)
        elif self._splitter.is_symbolic(condition, case):
            self._read(condition, case)
        elif isinstance(condition, nodes.Or):
            shared = _shared(condition, case)
            for branch in condition.branches:
                if next(self._matches(branch, shared), None):
                    self._scope(branch, shared)
                    break
        elif with_absences or not isinstance(condition, nodes.Not):
            self._read(condition, case)

    def _scope(self, conditions: Conditions, bindings: Bindings, within: Tree = None) -> None:
        """`within` is read for each match."""
        self._exclusions(conditions, bindings)
        is_empty = True
        for case, facts in self._matches(conditions, bindings):
            is_empty = False
            for fact in facts.values():
                self._note(fact)
            for each in conditions:
                self._beside(each, case)
            self._read(within, case)
        for each in conditions if is_empty and not self._excludes else ():
            if not isinstance(each, nodes.Pattern):
                if variables(each).keys() <= bindings.keys():
                    self._read(each, bindings)
            elif all(
                variables(term).keys() <= bindings.keys() or type(term) is nodes.Variable for term in each.arguments
            ):
                if not next(self._matches(self._variant(conditions, id(each), (each,)), bindings), None):
                    self._note(self._written(each, bindings))

    def _written(self, pattern: nodes.Pattern, bindings: Bindings) -> str:
        known = self._known(pattern, bindings)
        arguments = (nodes.Literal(known[at]) if at in known else None for at in range(len(pattern.arguments)))
        return Printer(self._program).condition(pattern.replace(arguments=tuple(arguments)))

    def _known(self, pattern: nodes.Pattern, bindings: Bindings) -> dict[int, Value]:
        fixed = (each and (None if self._splitter.is_symbolic(each, bindings) else each) for each in pattern.arguments)
        plain = {name: term for name, term in bindings.items() if not isinstance(term, Symbolic)}
        return known_values(self._matcher, self._origin, pattern.replace(arguments=tuple(fixed)), plain)

    def _read(self, node: Tree, bindings: Bindings) -> None:
        match node:
            case nodes.Pattern():
                self._scope(self._variants.setdefault((id(node), "alone"), ((node,), (node,)))[1], bindings)
            case nodes.Not(inner) | nodes.Exists(inner):
                self._scope(inner, _shared(node, bindings))
            case nodes.Or(branches):
                for branch in branches:
                    self._scope(branch, _shared(node, bindings))
            case nodes.Forall(left, right):
                visible = tuple({*node.outer, *binds(left)} & variables(right).keys())
                self._scope(left, _shared(node, bindings), nodes.Exists(right, visible, node.position))
            case nodes.Aggregate():
                self._read(node.separator, bindings)
                self._scope(node.conditions, _shared(node, bindings), node.element)
            case nodes.TypeSet(name) if name not in self._followed:
                self._followed.add(name)
                for part in self._program.type_parts.get(name, ()):
                    if isinstance(part, nodes.Aggregate):
                        self._exclusions(part.conditions, {})
                    else:
                        self._read(part, {})
            case nodes.Call(name, arguments, False) if body := self._program.functions[name].body:
                self._read(arguments, bindings)
                with suppress(RunError, KeyError):
                    values = [
                        self._splitter.kind(each, bindings) or self._splitter.value(each, bindings, self._origin)
                        for each in arguments
                    ]
                    if reads(body, self._program.functions) and (call := (name, *values)) not in self._followed:
                        self._followed.add(call)
                        self._read(body, dict(zip(self._program.functions[name].parameters, values, strict=True)))
            case _:
                for child in children(node):
                    self._read(child, bindings)

    def _exclusions(self, conditions: Conditions, bindings: Bindings) -> None:
        """The facts but for which the conditions would have more matches."""
        if self._excludes or self._depth == _DEEPEST:
            return
        symbolic = {name for name, term in bindings.items() if isinstance(term, Symbolic)}
        self._splitter.definitions(conditions, bindings.keys(), symbolic)
        kinds = dict.fromkeys(symbolic, SYMBOLIC)
        fixed = [each for each in conditions if not self._splitter.is_symbolic(each, kinds)]
        filters = list(filter(_is_filter, fixed))
        others = tuple(each for each in fixed if not _is_filter(each))
        for each in filters:
            refuted = nodes.Not((each,), tuple(variables(each)), each.position)
            feeding = [
                at for at, other in enumerate(others) if variables(other).keys() & refuted.outer - bindings.keys()
            ]
            for case, facts in self._matches(self._variant(conditions, (id(each), 0), (*others, refuted)), bindings):
                self._excludes = True
                for at in feeding if isinstance(each, nodes.Test) else ():
                    if at in facts:
                        self._note(facts[at])
                self._read(each, case)
                self._excludes = False
        for each in conditions:
            if isinstance(each, nodes.Pattern) and each.relation in self._derived:
                rest = tuple(other for other in others if other is not each)
                if each in fixed and variables(each).keys() <= {*binds(rest), *bindings}:
                    lacking = (*rest, nodes.Not((each,), tuple(variables(each)), each.position))
                    cases = [
                        case for case, _ in self._matches(self._variant(conditions, (id(each), 0), lacking), bindings)
                    ]
                else:
                    cases = [{**bindings, **kinds}]
                for case in cases:
                    self._why_no_more(each.relation, self._known(each, case))
            elif isinstance(each, nodes.Member) and isinstance(each.collection, nodes.TypeSet):
                self._read(each.collection, bindings)

    def _why_no_more(self, relation: str, known: dict[int, Value]) -> None:
        if (key := (relation, tuple(known.items()))) not in self._followed:
            self._followed.add(key)
            self._depth += 1
            for conditions in self._giving(relation, known):
                self._exclusions(conditions, {})
            self._depth -= 1

    def _giving(self, relation: str, known: dict[int, Value]) -> list[Conditions]:
        """For each derivation, the conditions under which it gives a fact with these values."""
        if (key := (relation, *known.items())) not in self._givers:
            wanted = self._program.relations[relation]
            found = ((each.conditions, giving(each, wanted, known)) for each in self._derived[relation].derivations)
            self._givers[key] = [(*own, *heads) for own, heads in found if heads is not None]
        return self._givers[key]


def _shared(node: Tree, bindings: Bindings) -> Bindings:
    return {name: bindings[name] for name in variables(node) if name in bindings}


def _is_filter(condition: Condition) -> bool:
    """An equation only joins, and what it leaves out has nothing to do with the case."""
    if isinstance(condition, nodes.Test):
        return not (isinstance(test := condition.expression, nodes.OperatorChain) and test.operators == ("==",))
    return isinstance(condition, nodes.Not)
