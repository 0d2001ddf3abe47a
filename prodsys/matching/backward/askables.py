"""The facts of an askable relation that fit a call, and the questions that could give more."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import product

from prodsys.database.types import field_checker
from prodsys.language.analysis import variables
from prodsys.language.decimals import Decimal
from prodsys.language.nodes import Variable
from prodsys.language.program import Askable
from prodsys.language.values import FALSE, TRUE, Row, Value, WrongType, text_of
from prodsys.matching.answers import NO, Subject
from prodsys.matching.backward.closed import ClosedConditions
from prodsys.matching.backward.doubts import OPEN, Doubt, Need
from prodsys.matching.backward.steps import Outline, plain
from prodsys.matching.context import Context, Origin
from prodsys.matching.forms import as_key

_CALLS_KEPT = 10_000


class Askables:
    def __init__(self, outline: Outline, context: Context, closed: ClosedConditions) -> None:
        self._outline, self._database, self._closed = outline, context.database, closed
        self._checker = cache(self._new_checker)
        # Each answer has the goal evaluated again, and so the same calls made.
        self._fitting_whole = lru_cache(_CALLS_KEPT)(lambda relation, call: tuple(self.fitting(relation, call)))

    def answers(self, relation: str, call: Row) -> Iterator[tuple[Row, Doubt | None]]:
        table = self._database.table(relation)
        columns = tuple(column for column, value in enumerate(call) if value is not OPEN)
        key = tuple(as_key(self._outline.program, relation, column, call[column]) for column in columns)
        for row in table.having(columns, key) if columns else table.rows():
            yield row, None
        for need in self.fitting(relation, call) if OPEN in call else self._fitting_whole(relation, call):
            if doubt := self._doubt(need):
                yield need.subject.filled(call[need.subject.column] if call else None), doubt

    def fitting(self, relation: str, call: Row) -> Iterator[Need]:
        """The questions that could give such a fact, answered or not."""
        seen: set[Subject] = set()
        for askable in self._outline.askables.get(relation, ()):
            for subject in self._subjects(askable, call):
                self._database.spend(5)
                wider = (subject._replace(column=at) for at in range(len(call)) if seen and subject.column < 0)
                if subject not in seen and seen.isdisjoint(each._replace(row=each.filled(None)) for each in wider):
                    seen.add(subject)
                    yield Need(askable, subject)

    def prompt(self, askable: Askable, subject: Subject) -> str:
        question = askable.question
        terms = zip(map(plain, question.arguments), subject.row, strict=True)
        bindings = {term.name: value for term, value in terms if type(term) is Variable}
        return text_of(self._closed.values((question.prompt,), bindings, _origin(askable))[0])

    def listed(self) -> Iterator[Need]:
        """The questions that need no value from a proof: their fields are fixed, or are of declared types."""
        for relation in self._outline.askables:
            call = (OPEN,) * len(self._outline.program.relations[relation].fields)
            yield from (need for need in self.fitting(relation, call) if OPEN not in need.subject.row)

    def _doubt(self, need: Need) -> Doubt | None:
        """None if it is settled."""
        subject = need.subject
        program = self._outline.program
        if OPEN in subject.row:
            key = program.relations[subject.relation].key
            is_keyed = key and subject.column not in key and OPEN not in [subject.row[column] for column in key]
            return None if is_keyed and subject.rivals(self._database, program) else Doubt(None, need)
        if subject.rivals(self._database, program) or (reply := subject.reply(self._database)) == NO:
            return None
        return Doubt(None, need, True) if reply else Doubt(need)

    def _subjects(self, askable: Askable, call: Row) -> Iterator[Subject]:
        question, relation = askable.question, askable.question.relation
        try:
            wanted = [value if value is OPEN else self._checker(relation, at)(value) for at, value in enumerate(call)]
        except (WrongType, OverflowError):  # no answer could give such a fact
            return
        terms = {column: term for column, term in enumerate(question.arguments) if term is not None}
        choices: dict[str, Iterable[Value]] = {}
        for column, term in terms.items():
            for name in variables(term):
                if wanted[column] is not OPEN:
                    choices[name] = (wanted[column],)
                elif name not in choices:
                    choices[name] = self._members(relation, column)
        asked = question.arguments.index(None) if None in question.arguments else -1
        for values in product(*choices.values()):
            bindings = dict(zip(choices, values, strict=True))
            row = dict(zip(terms, self._closed.values([*terms.values()], bindings, _origin(askable)), strict=True))
            if all(wanted[column] is OPEN or wanted[column] == value for column, value in row.items()):
                yield Subject(relation, tuple(map(row.get, range(len(call)))), asked)

    def _members(self, relation: str, column: int) -> Iterable[Value]:
        program = self._outline.program
        field = program.relations[relation].fields[column]
        return program.types[field.type] if field.has_members else (FALSE, TRUE) if field.type == "bool" else (OPEN,)

    def _new_checker(self, relation: str, column: int) -> Callable[[Value], Value]:
        """Gives a value the field's form. A decimal that an untyped field cannot hold is `OPEN`, and not asked."""
        program = self._outline.program
        check = field_checker(program.relations[relation], column, program.types)
        field = program.relations[relation].fields[column]

        def formed(value: Value) -> Value:
            value = as_key(program, relation, column, value)
            return OPEN if type(value) is Decimal and field.type == "any" and not field.is_decimal else check(value)

        return formed


def _origin(askable: Askable) -> Origin:
    return Origin(f"askable {askable.question.relation}", askable.position)
