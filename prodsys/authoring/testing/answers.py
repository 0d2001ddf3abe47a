"""Who answers questions in a test: its `given`, and the answers that all tests share. Never a person."""

from __future__ import annotations

from collections.abc import Mapping

from prodsys.language.analysis import simple_effects
from prodsys.language.nodes import Retract
from prodsys.language.values import Value
from prodsys.loading.rule_tests import RuleTest
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import known_values
from prodsys.matching.queries import Matcher
from prodsys.rules.asking import UNKNOWN, Unanswered
from prodsys.rules.explain.support import Support
from prodsys.rules.questions import Question


class Unsettled(Unanswered):
    """Nothing in the test answers a question."""


class Respondent:
    """A fact that `given` retracts is answered no. A proof is left to do without what nothing answers."""

    def __init__(self, answers: Mapping[str, object]) -> None:
        self._answers = {" ".join(str(prompt).split()): answer for prompt, answer in answers.items()}
        self.clear()

    def clear(self) -> None:
        self.denied: dict[str, list[Mapping[int, Value]]] = {}  # by relation, the values of some columns
        self.passed_over: list[Question] = []

    @property
    def has_answers(self) -> bool:
        return bool(self._answers or self.denied)

    def note_denials(self, test: RuleTest, matcher: Matcher) -> None:
        """Before `given` is applied, as its conditions see the facts that were."""
        origin = Origin(f"test {test.name}", test.position)
        for scope, effect in simple_effects(test.given):
            if isinstance(effect, Retract):
                for bindings, _ in Support(matcher, origin).matches(scope, {}) if scope else [({}, [])]:
                    values = known_values(matcher, origin, effect.pattern, bindings)
                    self.denied.setdefault(effect.pattern.relation, []).append(values)

    def __call__(self, question: Question) -> object:
        subject = question.subject
        for values in self.denied.get(subject.relation, ()) if subject.column < 0 else ():
            if all(subject.row[column] == value for column, value in values.items()):
                return False
        if (prompt := " ".join(question.split())) in self._answers:
            return self._answers[prompt]
        if question.match is None and question.stored(UNKNOWN) is UNKNOWN:  # it may be a member of the type
            self.passed_over.append(question)
            return UNKNOWN
        asker = f"rule {question.match.rule}" if question.match else "the proof"
        no = ", or `not` and the fact for a no" if subject.column < 0 else ""
        hint = f"put a fact of {subject.relation} in `given`{no}; or give --answers FILE"
        raise Unsettled(f'{asker} asks "{question}", and the test has no answer', question.position, hint)
