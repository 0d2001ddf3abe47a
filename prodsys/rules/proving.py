"""Proofs by backward chaining. The goal is evaluated, its first question is put, and so on until it is settled."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import islice

from prodsys.errors import InputError, Position, Source
from prodsys.language.analysis import binds, reads, simple_effects
from prodsys.language.nodes import Assert, Condition, Conditions
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Value
from prodsys.matching.answers import Subject
from prodsys.matching.backward.closed import Case, Setting
from prodsys.matching.backward.conditions import Evaluator
from prodsys.matching.backward.doubts import Answers, Doubt, Need, either
from prodsys.matching.backward.steps import Outline, beside_patterns
from prodsys.matching.context import Origin
from prodsys.rules.asking import Paused
from prodsys.rules.cycle.actions import Actions
from prodsys.rules.cycle.rule_set import joined_goals
from prodsys.rules.explain.support import Support
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import Fact
from prodsys.rules.interview import Interview, open_fact_text
from prodsys.rules.proofs import Answer, ProofResult, ProofStatus
from prodsys.rules.queries import Goal
from prodsys.rules.questions import Subgoal


def own_goal(program: Program) -> Goal:
    if not program.goals:
        hint = 'add a `goal` statement, or say what to prove, as in --goal "diagnosis(?d)"'
        raise InputError("the program has no goal", Position(Source((*program.files, "")[0], ""), 0), hint)
    text = ", ".join(Printer(program).conditions(goal.conditions) for goal in program.goals)
    return Goal(text, joined_goals(program), {})


class Prover:
    def __init__(self, actions: Actions, relations: FactViews) -> None:
        self._consultation, self._relations, self._core = actions.consultation, relations, actions.interpreter
        self._outline = Outline(relations.program)
        self._evaluator = Evaluator(self._outline, self._core.matcher)
        self.interview = Interview(actions, relations, self._evaluator.askables)

    def prove(self, goal: Goal, wants_all: bool, put: dict[Subject, tuple[Subgoal, ...]]) -> ProofResult:
        """`put` gathers its questions, each with the subgoals that it is for."""
        self._core.require_idle()
        consultation = self._consultation
        if consultation.proof == goal.name:
            put.update(consultation.of_proof)
            consultation.proof, consultation.of_proof = "", {}
        try:
            while True:
                proofs, doubt = self._core.reading(lambda: self._evaluate(goal, wants_all))
                if doubt is None or doubt.need is None:
                    break
                put[doubt.need.subject] = subgoals = _subgoals(doubt.need)
                self.interview.put(doubt.need, goal.text, subgoals)
        except Paused as pause:
            consultation.proof, consultation.of_proof = goal.name, put
            return ProofResult("asking", goal.text, [], *self._exchanges(put), [], question=pause.args[0])
        status: ProofStatus = "proved" if proofs else "open" if doubt else "refuted"
        bindings = [self._relations.public(each, goal.conditions) for each in proofs]
        facts = self._core.reading(lambda: self._facts(goal, proofs))
        reason = self.interview.reason(doubt) if wants_all or not proofs else ""
        if status == "refuted":
            reason = self._core.reading(lambda: self._waiting_rule(goal))
        return ProofResult(status, goal.text, bindings, *self._exchanges(put), facts, reason)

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
        return self.interview.reason(either(doubts)) if doubts else ""

    def unguarded(self, condition: Condition) -> Condition:
        """A condition of a rule or a `derive` as it was written; for a guard, what it guards."""
        guards = self._core.rule_set.guards
        return guards.guarded.unguarded(condition) if guards else condition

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

    def _exchanges(self, put: Mapping[Subject, tuple[Subgoal, ...]]) -> tuple[list[str], list[Answer]]:
        prompts, answer_to = self._consultation.prompts, self.interview.answer_to
        answers = [Answer(prompts[each], answer, put[each]) for each in put for answer in answer_to(each)]
        return [prompts[subject] for subject in put], answers

    def _waiting_rule(self, goal: Goal) -> str:
        """A goal that rules assert is false until they have, which is a surprise to one who meant `derive`."""
        program = self._relations.program
        wanted = set(reads(goal.conditions, program.functions))
        for stratum in reversed(program.strata):
            wanted |= set() if wanted.isdisjoint(stratum.relations) else stratum.reads
        for rule in program.rules if program.askables else ():
            names = [
                e.relation for _, e in simple_effects(rule.effects) if isinstance(e, Assert) and e.relation in wanted
            ]
            if names and (doubt := self.doubt(rule.conditions, {})):
                waiting = f"rule {rule.name} may yet assert {names[0]}, but {doubt}"
                return f"{waiting}, and a proof works back only through `derive`"
        return ""


def _subgoals(need: Need) -> tuple[Subgoal, ...]:
    return tuple(
        Subgoal(open_fact_text(derivation.relation, row), derivation.position, derivation.description)
        for derivation, row, _ in reversed(list(need.steps()))
    )
