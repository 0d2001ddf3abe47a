"""Delta rules: for each relation that a stratum reads, the joins that lead from its changed rows to derived facts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Conditions, Expression, Pattern, Variable
from prodsys.language.program import Derivation, Program, Stratum
from prodsys.matching.compiler.scopes import with_plain_arguments
from prodsys.matching.context import Origin
from prodsys.matching.datalog.divergence import DivergenceCheck
from prodsys.matching.delta_probes import Probe, probes_of, seed_of
from prodsys.tuples import NamedTuple


class DeltaRule(NamedTuple):
    """A changed row is the `seed` of a derivation's other `conditions`, or else it sets off a `probe`."""

    derivation: Derivation
    seed: Pattern
    conditions: Conditions
    probe: Probe | None = None
    is_needed: bool = False  # no match does without a row here


class StratumRules:
    """Engines share them. Errors name an engine's own derivations by the relations `written` at their places."""

    def __init__(self, program: Program, stratum: Stratum, written: Mapping[Position, str] | None = None) -> None:
        self._program, self._written = program, written or {}
        self.stratum = stratum
        self.divergence = DivergenceCheck(stratum.replace(derivations=tuple(map(self._named, stratum.derivations))))
        self._rules: dict[str, list[DeltaRule]] = {}

    def origin(self, derivation: Derivation) -> Origin:
        guarded = frozenset(self.stratum.relations if self.stratum.recursive else ())
        return origin_of(self._named(derivation))._replace(
            guarded=guarded, counts="rows" if self._written else "matches"
        )

    def _named(self, derivation: Derivation) -> Derivation:
        return derivation.replace(relation=self._written[derivation.position]) if self._written else derivation

    def starters(self) -> list[Derivation]:
        """Those to start from while the stratum is empty. One that needs its facts would only add an index."""
        return [
            derivation
            for derivation in self.stratum.derivations
            if not any(isinstance(c, Pattern) and c.relation in self.stratum.relations for c in derivation.conditions)
        ]

    def of(self, relation: str) -> list[DeltaRule]:
        if relation not in self._rules:
            found = [rule for derivation in self.stratum.derivations for rule in self._of(derivation, relation)]
            self._rules.setdefault(relation, found)  # of two threads, the first wins
        return self._rules[relation]

    def _of(self, derivation: Derivation, relation: str) -> Iterator[DeltaRule]:
        conditions = derivation.conditions
        for index, condition in enumerate(conditions):
            for seed, rest in _seeded_at(conditions, index, relation):
                yield DeltaRule(derivation, seed, rest, None, isinstance(condition, Pattern))
        probes = probes_of(conditions, derivation.arguments, self._program.functions)
        unheard = [probe.witness for probe in probes if probe.plain]  # those changes come by a seed
        for probe in probes:
            if probe.seed.relation == relation and not probe.plain:
                is_witnessed = probe.witness not in unheard and not self.stratum.recursive
                yield DeltaRule(
                    derivation, probe.seed, conditions, probe if is_witnessed else probe._replace(witness=None)
                )


def origin_of(derivation: Derivation) -> Origin:
    return Origin(f"derive {derivation.relation}", derivation.position)


def positive_patterns(conditions: Conditions) -> Iterator[Pattern]:
    for condition in conditions:
        match condition:
            case Pattern():
                yield condition
            case nodes.Exists(inner) | nodes.Forall(_, inner):
                yield from positive_patterns(inner)
            case nodes.Or(branches):
                for branch in branches:
                    yield from positive_patterns(branch)


def seeded(conditions: Conditions, relation: str) -> Iterator[tuple[Pattern, Conditions]]:
    """For each positive use of a relation: a pattern for a new row there, and what else must hold."""
    for index in range(len(conditions)):
        yield from _seeded_at(conditions, index, relation)


def _seeded_at(conditions: Conditions, index: int, relation: str) -> Iterator[tuple[Pattern, Conditions]]:
    condition = conditions[index]
    if not any(pattern.relation == relation for pattern in positive_patterns((condition,))):
        return
    before, after = conditions[:index], conditions[index + 1 :]
    match condition:
        case Pattern():
            *computed, seed = with_plain_arguments((condition,))
            assert isinstance(seed, Pattern)
            yield seed, (*before, *computed, *after)
        case nodes.Forall(_, consequences, outer):
            for pattern in positive_patterns(consequences):
                if pattern.relation == relation:
                    yield seed_of(pattern, outer), conditions
        case nodes.Exists() | nodes.Or():
            for branch in condition.branches if isinstance(condition, nodes.Or) else (condition.conditions,):
                for seed, rest in seeded(branch, relation):
                    yield seed, before + rest + after


def head_terms(arguments: tuple[Expression, ...]) -> tuple[Expression | None, ...]:
    """What a head's values can be matched with; None where one is computed. A field may convert a variable's."""
    found: list[Expression | None] = []
    for column, argument in enumerate(arguments):
        if isinstance(argument, nodes.Coercion) and isinstance(argument.value, Variable):
            is_alone = argument.value.name not in variables(arguments[:column] + arguments[column + 1 :])
            found.append(argument.value if is_alone else None)
        else:
            found.append(argument if isinstance(argument, Variable | nodes.Literal | nodes.Constant) else None)
    return tuple(found)
