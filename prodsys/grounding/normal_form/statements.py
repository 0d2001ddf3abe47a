"""Brings each statement that the grounder reads to normal form."""

from __future__ import annotations

from contextlib import suppress
from typing import TypeVar

from prodsys.grounding.normal_form.expressions import Inliner
from prodsys.grounding.normal_form.keys import InitialRows, Keys
from prodsys.grounding.normal_form.scopes import Context, ScopeRewriter
from prodsys.grounding.normal_form.substitution import Names
from prodsys.grounding.normal_form.views import Views
from prodsys.grounding.relaxation import DeleteRelaxation
from prodsys.language import nodes
from prodsys.language.analysis import called, reads
from prodsys.language.node_base import Node
from prodsys.language.program import (
    ConditionStatement,
    Derivation,
    FrozenDict,
    Operator,
    Program,
    Stratum,
    ValueStatement,
)
from prodsys.language.resolve.stratification import is_aggregated
from prodsys.language.transform import Tree, walk

Statement = TypeVar("Statement", Operator, Derivation, ConditionStatement, ValueStatement)
_MOST_WORK = 100_000  # nodes visited, for one statement
_REWRITTEN = {nodes.Call, nodes.Aggregate, nodes.Exists, nodes.Test, nodes.Bind, nodes.Or, nodes.Forall}


class _TooLarge(Exception):
    pass


def rewritten_program(program: Program, initial: InitialRows) -> Program:
    keys = Keys(program, initial)
    while True:
        changed = _ProgramRewriter(program, keys).rewritten()
        operators = keys.proved(changed.operators)
        if operators is not None:
            return changed.replace(operators=operators)


class _ProgramRewriter:
    def __init__(self, program: Program, keys: Keys) -> None:
        self._program = program
        self._keys = keys
        self._relaxation = DeleteRelaxation(program)
        self._views = Views(program, keys, self._relaxation.is_fluent)
        self._derived = program.derived()
        self._work = 0

    def rewritten(self) -> Program:
        program, normal = self._program, self._statement
        strata = tuple(map(self._stratum, program.strata))
        program = program.replace(
            operators=tuple(map(normal, program.operators)),
            goals=tuple(map(normal, program.goals)),
            constraints=program.constraints if program.decisions else tuple(map(normal, program.constraints)),
            utilities=tuple(map(normal, program.utilities)),
            unsettled=tuple(map(normal, program.unsettled)),
            heuristic=program.heuristic and normal(program.heuristic),
            evaluation=program.evaluation and normal(program.evaluation),
            objective=program.objective if program.decisions else program.objective and normal(program.objective),
            compiled=None,
        )
        program = program.replace(strata=self._needed(strata, program))
        left = called(program.replace(functions={}).statements(), program.functions)
        return program.replace(functions=FrozenDict({function.name: function for function in left}))

    def _stratum(self, stratum: Stratum) -> Stratum:
        if stratum.relations[0] not in self._relaxation.fluents or is_aggregated(stratum, self._program.functions):
            return stratum
        derivations = tuple(map(self._statement, stratum.derivations))
        if not stratum.recursive:
            self._views.offer(derivations)
        # It keeps what it read before, so that the same relations are fluent.
        return stratum.replace(
            derivations=derivations, reads=stratum.reads | set(reads(derivations, self._program.functions))
        )

    def _needed(self, strata: tuple[Stratum, ...], program: Program) -> tuple[Stratum, ...]:
        """A view that was unfolded wherever it is read has no derivation left."""
        users = program.replace(strata=(), rules=(), board=(), functions={}).statements()
        read, kept = {"turn", *reads(users, program.functions)}, []
        for stratum in reversed(strata):
            is_unfolded = stratum.relations[0] in self._views and stratum.relations[0] not in read
            kept.append(stratum.replace(derivations=()) if is_unfolded else stratum)
            read.update(reads(kept[-1].derivations, program.functions))
        return tuple(reversed(kept))

    def _statement(self, statement: Statement) -> Statement:
        """One that would grow too much stays as it is."""
        if all(map(self._is_plain, walk(statement))):
            return statement
        self._work = 0
        with suppress(_TooLarge):
            names = Names(statement)
            inliner = Inliner(self._program, names)
            context = Context(names, inliner, self._keys, self._views, self._relaxation.is_fluent, self._spend)
            return _rewritten(inliner.simplified(statement), context)
        return statement

    def _is_plain(self, node: Node) -> bool:
        if isinstance(node, nodes.Pattern):
            return node.relation not in self._derived
        return type(node) not in _REWRITTEN

    def _spend(self, tree: Tree) -> None:
        self._work += sum(1 for _ in walk(tree))
        if self._work > _MOST_WORK:
            raise _TooLarge


def _rewritten(statement: Statement, context: Context) -> Statement:
    scope = ScopeRewriter(
        context, statement.position, (), statement.parameters if isinstance(statement, Operator) else ()
    )
    if isinstance(statement, Operator):
        conditions, (effects, cost) = scope.with_values(statement.conditions, (statement.effects, statement.cost))
        return statement.replace(conditions=conditions, effects=effects, cost=cost, weight=nodes.Literal(1))
    if isinstance(statement, Derivation):
        conditions, arguments = scope.with_values(statement.conditions, statement.arguments)
        return statement.replace(conditions=conditions, arguments=arguments)
    if isinstance(statement, ValueStatement):
        conditions, value = scope.rewritten(statement.conditions, statement.value)
        return statement.replace(conditions=conditions, value=scope.nested(value))
    return statement.replace(conditions=scope.conditions(statement.conditions))
