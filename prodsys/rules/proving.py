"""Proofs by backward chaining. The goal is evaluated, its first question is put, and so on until it is settled."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

from prodsys.database.changes import Changes
from prodsys.errors import InputError, Position, RunError, Source
from prodsys.language.analysis import binds
from prodsys.language.nodes import Condition, Conditions
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Row, Value, to_python, written
from prodsys.matching.answers import NO, Subject
from prodsys.matching.backward.closed import Case, Setting
from prodsys.matching.backward.conditions import Evaluator
from prodsys.matching.backward.doubts import OPEN, Answers, Doubt, Need, either
from prodsys.matching.backward.steps import Outline, beside_patterns
from prodsys.matching.context import Origin
from prodsys.rules.asking import UNKNOWN, Paused
from prodsys.rules.consultation import record_of
from prodsys.rules.cycle.actions import Actions
from prodsys.rules.cycle.rule_set import joined_goals
from prodsys.rules.explain.results import Why
from prodsys.rules.explain.support import Support
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import Fact, stored_fact
from prodsys.rules.proofs import Answer, ProofResult, ProofStatus
from prodsys.rules.queries import Goal
from prodsys.rules.questions import Question, Subgoal, answer_text


def own_goal(program: Program) -> Goal:
    if not program.goals:
        hint = 'add a `goal` statement, or say what to prove, as in --goal "diagnosis(?d)"'
        raise InputError("the program has no goal", Position(Source((*program.files, "")[0], ""), 0), hint)
    text = ", ".join(Printer(program).conditions(goal.conditions) for goal in program.goals)
    return Goal(text, joined_goals(program), {})


class Prover:
    def __init__(self, actions: Actions, relations: FactViews) -> None:
        self._actions, self._relations, self._core = actions, relations, actions.interpreter
        self._outline = Outline(relations.program)
        self._evaluator = Evaluator(self._outline, self._core.matcher)

    def prove(self, goal: Goal, wants_all: bool) -> ProofResult:
        self._core.require_idle()
        consultation = self._actions.consultation
        try:
            while True:
                proofs, doubt = self._core.reading(lambda: self._evaluate(goal, wants_all))
                if doubt is None or doubt.need is None:
                    break
                self._put(doubt.need, goal.text)
        except Paused as pause:
            return ProofResult("asking", goal.text, [], *self._exchanges(), [], question=pause.args[0])
        except BaseException:
            consultation.of_proof = {}
            raise
        (asked, answers), consultation.of_proof = self._exchanges(), {}
        status: ProofStatus = "proved" if proofs else "open" if doubt else "refuted"
        bindings = [self._relations.public(each, goal.conditions) for each in proofs]
        facts = self._core.reading(lambda: self._facts(goal, proofs))
        reason = self._reason(doubt) if wants_all or not proofs else ""
        return ProofResult(status, goal.text, bindings, asked, answers, facts, reason)

    def holding(self, goal: Goal) -> list[dict[str, Value]] | None:
        """The bindings under which a goal is true, with nothing asked; None if the matcher alone finds just those."""
        if not self._outline.may_be_open(beside_patterns(goal.conditions)):
            return None
        names, answers = self._answers(goal, False, lambda _: False)
        proofs = (dict(zip(names, row, strict=True)) for row, doubt in answers.entries if doubt is None)
        return [self._relations.public(each, goal.conditions) for each in proofs]

    def doubt(self, conditions: Conditions, given: Mapping[str, Value]) -> str:
        """What conditions are open on; empty if they are true or false."""
        setting = Setting(Origin("the question", conditions[0].position))
        doubts = self._evaluator.run(self._evaluator.doubts(conditions, dict(given), setting))
        return self._reason(either(doubts)) if doubts else ""

    def unguarded(self, condition: Condition) -> Condition:
        """A condition of a rule or a `derive` as it was written; for a guard, what it guards."""
        guards = self._core.rule_set.guards
        return guards.guarded.unguarded(condition) if guards else condition

    def standing(self, relation: str, values: Mapping[int, Value]) -> str:
        """What has become of the question for a missing fact with these values; empty if there is none."""
        call = tuple(
            values.get(column, OPEN) for column in range(len(self._relations.program.relations[relation].fields))
        )
        need = next(self._evaluator.questions.fitting(relation, call), None)
        if need is None or OPEN in need.subject.row:
            return ""
        prompt, answer = self._prompt(need), self._answer_to(need.subject)
        return f'"{prompt}" was answered {answer_text(answer[0])}' if answer else f'nobody has answered "{prompt}"'

    def name_answers(self, root: Why) -> None:
        """To the engine, a fact that a proof asked for came from outside."""
        prompts = self._actions.consultation.prompts
        for why in (step for step in root.walk() if step.how == "added"):
            relation, row = stored_fact(why.fact)
            blanked = (Subject(relation, Subject(relation, row, at).filled(None), at) for at in range(-1, len(row)))
            if subject := next((each for each in blanked if each in prompts), None):
                why.how, why.description, why.position = "answered", prompts[subject], self._position(subject)

    def answer(self, question: str, value: object) -> None:
        self._core.require_idle()
        consultation, subject = self._actions.consultation, self._subject(question)
        prompt = consultation.prompts.get(subject, str(question))
        answer = Question.of(prompt, subject, self._position(subject), self._relations.program).stored(value)
        if subject == consultation.pending and consultation.is_for_rule:
            consultation.unused[subject] = answer
        else:
            self._record(subject, answer)
        consultation.prompts[subject] = prompt

    def forget(self, question: str) -> None:
        self._core.require_idle()
        consultation, subject = self._actions.consultation, self._subject(question)
        changes = Changes(self._relations.program, self._core.database, "the answer")
        if not consultation.withdraw(subject, changes) and subject not in consultation.unused:
            raise InputError(f'"{question}" has no answer to forget')
        self._core.commit(changes)
        consultation.unused.pop(subject, None)
        consultation.of_proof.pop(subject, None)

    def _subject(self, question: str) -> Subject:
        def listed() -> dict[Subject, str]:
            questions = self._evaluator.questions
            return {need.subject: questions.prompt(need.askable, need.subject) for need in questions.listed()}

        consultation = self._actions.consultation
        if isinstance(question, Question) and consultation.prompts.get(question.subject) == question:
            return question.subject
        return consultation.subject_of(question, listed)

    def _evaluate(self, goal: Goal, wants_all: bool) -> tuple[list[dict[str, Value]], Doubt | None]:
        """The proofs that there are, or the first; and the doubt of what may yet come before it, or beside them."""
        names, answers = self._answers(goal, True, lambda case: case[1] is None and not wants_all)
        proofs = {row: None for row, doubt in answers.entries if doubt is None}
        doubts = [doubt for row, doubt in answers.entries if doubt and not (wants_all and row in proofs)]
        if proofs:  # it is no use to tell what is false from what is open
            doubts = [each._replace(need=None) if each.is_stuck else each for each in doubts]
        return [dict(zip(names, row, strict=True)) for row in proofs], either(doubts) if doubts else None

    def _answers(self, goal: Goal, in_order: bool, is_enough: Callable[[Case], bool]) -> tuple[list[str], Answers]:
        names, answers = list(dict.fromkeys(goal.given) | binds(goal.conditions)), Answers()

        def take(case: Case) -> bool:
            answers.add(tuple([case[0][name] for name in names]), case[1])
            return is_enough(case)

        setting = Setting(Origin("the goal", goal.conditions[0].position), True, in_order)
        self._evaluator.run(self._evaluator.each(goal.conditions, (dict(goal.given), None), setting, take), in_order)
        return names, answers

    def _facts(self, goal: Goal, proofs: list[dict[str, Value]]) -> list[Fact]:
        support = Support(self._core.matcher, Origin("the goal", goal.conditions[0].position))
        cases = [case for bindings in proofs for case in islice(support.matches(goal.conditions, bindings), 1)]
        return [self._relations.fact(*fact) for fact in dict.fromkeys(support.facts_of(goal.conditions, cases))]

    def _put(self, need: Need, goal: str) -> None:
        consultation, subject = self._actions.consultation, need.subject
        consultation.of_proof[subject] = subgoals = tuple(
            Subgoal(_text(derivation.relation, row), derivation.position, derivation.description)
            for derivation, row, _ in reversed(list(need.steps()))
        )
        if subject not in consultation.unused:
            question = Question.of(self._prompt(need), subject, need.askable.position, self._relations.program)
            question.goal, question.subgoals = goal, subgoals
            consultation.obtain(question, self._actions.ask, "the proof", _called)
        try:
            self._record(subject, consultation.unused[subject])
        except RunError:  # it would fail again
            consultation.used(subject)
            raise

    def _record(self, subject: Subject, answer: Value) -> None:
        """In place of any earlier answer."""
        consultation, database = self._actions.consultation, self._core.database
        changes = Changes(self._relations.program, database, "the answer")
        consultation.withdraw(subject, changes)
        relation, row = record_of(subject, answer)
        changes.assert_row(database.table(relation), row)
        self._core.commit(changes)
        consultation.used(subject)

    def _exchanges(self) -> tuple[list[str], list[Answer]]:
        prompts, put = self._actions.consultation.prompts, self._actions.consultation.of_proof
        answers = [Answer(prompts[each], answer, put[each]) for each in put for answer in self._answer_to(each)]
        return [prompts[subject] for subject in put], answers

    def _answer_to(self, subject: Subject) -> list[Value]:
        """Its answer, if it has one."""
        if rows := subject.facts(self._core.database):
            return [to_python(rows[-1][subject.column]) if subject.column >= 0 else True]
        reply = subject.reply(self._core.database)
        return [False if reply == NO else UNKNOWN] if reply else []

    def _position(self, subject: Subject) -> Position:
        need = next(self._evaluator.questions.fitting(subject.relation, subject.filled(OPEN)), None)
        return need.askable.position if need else self._relations.program.relations[subject.relation].position

    def _prompt(self, need: Need) -> str:
        prompt: str = self._core.reading(lambda: self._evaluator.questions.prompt(need.askable, need.subject))
        return prompt

    def _reason(self, doubt: Doubt | None) -> str:
        need = doubt and (doubt.need or doubt.obstacle)
        if need is None:
            return ""
        if OPEN in need.subject.row:
            subject = _text(need.subject.relation, need.subject.filled(OPEN))
            return f"{subject} cannot be asked, as nothing says about which values"
        prompt = self._prompt(need)
        return f'nobody has answered "{prompt}"' if doubt and doubt.need else f'"{prompt}" was answered unknown'


def _called(function: Callable[[], Any]) -> Any:
    return function()


def _text(relation: str, row: Row) -> str:
    terms = ", ".join("_" if value is OPEN else written(value) for value in row)
    return f"{relation}({terms})" if terms else relation
