"""The parts that an engine is made of. It gets new ones whenever it moves to another case or program."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from prodsys.database.tables import Database
from prodsys.language.program import Program
from prodsys.matching.queries import Matcher
from prodsys.rules.asking import Asker
from prodsys.rules.cycle.actions import Actions
from prodsys.rules.cycle.conflict_resolution import Strategy
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.rule_set import RuleSet
from prodsys.rules.fact_views import FactViews
from prodsys.rules.listeners import Listeners
from prodsys.rules.results import RunResult

if TYPE_CHECKING:
    from prodsys.matching.machine.tallies import Profiler
    from prodsys.matching.operators import Operators
    from prodsys.rules.proving import Prover
    from prodsys.rules.queries import Queries

Result = TypeVar("Result")


class Assembly:
    _chosen_strategy: str | None
    _profiler: Profiler | None = None
    _proofs_under_way = 0  # they go on with the present parts

    def _assemble(
        self,
        program: Program,
        database: Database,
        strategy: Strategy,
        ask: Asker | None,
        on_print: Callable[[str], object] | None,
    ) -> None:
        self.functions = dict(database.functions)
        self._database, self._matcher = database, Matcher(program, database)
        self._matcher.profiler = self._profiler
        self._relations = relations = FactViews(program, self._database)
        self._actions = Actions(ask, on_print, relations.activation)
        self._core = self._actions.interpreter = Interpreter(
            RuleSet.of(program), self._matcher, strategy, self._actions.perform
        )
        self._listeners = Listeners(self._core, relations, self._actions)
        self._run_began = 0
        self._result: RunResult | None = None
        self._queries: Queries | None = None
        self._operators: Operators | None = None
        self._prover: Prover | None = None

    @property
    def program(self) -> Program:
        """With the rules that it has now."""
        return self._core.rule_set.written

    def _reading(self, work: Callable[[], Result]) -> Result:
        result: Result = self._core.reading(work)
        return result

    def _texts(self) -> Queries:
        if self._queries is None:
            from prodsys.rules.queries import Queries

            self._queries = Queries(self._relations, self._matcher)
        return self._queries

    def _proofs(self) -> Prover:
        if self._prover is None:
            from prodsys.rules.proving import Prover

            self._prover = Prover(self._actions, self._relations)
        return self._prover
