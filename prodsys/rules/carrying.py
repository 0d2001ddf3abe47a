"""Carries an engine's case over: into a document, and from one into new parts, which may be for another program."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from prodsys.database.tables import Database
from prodsys.errors import Error, InputError, RunError
from prodsys.language.program import Program
from prodsys.limits import Budget, collector_paused
from prodsys.rules.asking import Asker
from prodsys.rules.assembly import Assembly
from prodsys.rules.cycle.conflict_resolution import Strategy
from prodsys.rules.cycle.interrupts import complete

if TYPE_CHECKING:
    from prodsys.rules.cases.capture import Document
    from prodsys.rules.cases.migration import Migrate


class CaseCarrier(Assembly):
    def _document(self) -> Document:
        from prodsys.rules.cases.capture import document_of

        self._core.require_settled()
        meter = self._database.meter
        usual, meter.budget = meter.budget, Budget()  # one that is spent is no reason to lose a case
        try:
            with collector_paused():
                document = self._reading(lambda: document_of(self._core))
            if self._actions.has_asked:
                from prodsys.rules.cases.questions import saved_questions

                document["questions"] = saved_questions(self._actions.consultation, self._database, self.program)
            return document
        finally:
            meter.budget = usual

    def _rebuild(self, program: Program) -> None:
        """For a program that has widened fields or other strata, as its guards make one too."""
        from prodsys.rules.cases.model import Unfit
        from prodsys.rules.widening import widened_for

        self._core.require_idle()
        while True:
            try:
                self._take_up(program, self._document(), None, "saved")
                return
            except Unfit as fault:
                raise InputError(str(fault).replace("the saved ", "the ", 1), hint="retract it first") from None
            except Error as error:
                if (wider := widened_for(program, error)) is None:
                    raise
            program = wider

    def _take_up(self, program: Program, document: Document, migrate: Migrate | None, reference: str | None) -> None:
        """The case is made ready in another engine, whose parts this one then takes."""
        if self._proofs_under_way:
            raise RunError("the engine is asking a question: until the proof is over, only its facts can be changed")
        other, actions = CaseCarrier(), self._actions
        other._chosen_strategy, other._profiler = self._chosen_strategy, self._profiler
        database = Database(self._database.meter, self._database.functions)
        self._reading(
            lambda: other._resume(program, database, actions.ask, actions.on_print, document, migrate, reference)
        )
        other._listeners = self._listeners
        self._take_parts(vars(other))

    def _take_parts(self, parts: Mapping[str, Any]) -> None:
        def take() -> None:
            vars(self).update(parts)
            self._listeners.follow(self._core, self._relations, self._actions)

        complete(take)

    def _resume(
        self,
        program: Program,
        database: Database,
        ask: Asker | None,
        on_print: Callable[[str], object] | None,
        document: Document,
        migrate: Migrate | None,
        reference: str | None,
    ) -> None:
        from prodsys.rules.cases.checking import checked_case
        from prodsys.rules.cases.migration import Migration
        from prodsys.rules.cases.restoring import Restorer
        from prodsys.rules.widening import widened_as_saved

        with collector_paused():
            questions, case = document.get("questions", []), checked_case(document)
            strategy = Strategy(self._chosen_strategy or case.strategy or program.strategy, case.seed)
            self._assemble(widened_as_saved(program, case), database, strategy, ask, on_print)
            migration = Migration(case, self._relations, migrate, reference)
            if questions != []:  # before the derived facts, which may rest on a no
                from prodsys.rules.cases.questions import QuestionRestorer

                QuestionRestorer(self._actions.consultation, database, self._relations, migration).restore(
                    questions, case.clock
                )
            Restorer(self._core, case, migration).restore()
        self._run_began = self._core.firings
