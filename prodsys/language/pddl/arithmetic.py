"""Translates PDDL's numeric expressions. `(f ?a)` is the relation `f(?a, ?value)`, and a pattern reads it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from prodsys.errors import InputError
from prodsys.language import nodes
from prodsys.language.nodes import Condition, Conditions, Expression, Literal, NumberForm, Variable
from prodsys.language.pddl.reader import SExpression, bracketed, check_depth, is_number, made_up, number
from prodsys.language.pddl.vocabulary import unsupported
from prodsys.language.printing import PDDL_VALUE, pddl_value_read_by
from prodsys.language.program import DURATION
from prodsys.tuples import NamedTuple

# A variable as written, to its node. One that hides another gets a prime, so each name has one meaning.
Scope = Mapping[str, Variable]

OPERATORS = ("+", "-", "*", "/")
# In a durative action's scope. Any other variable of that name stands for an object.
DURATION_VARIABLE = Variable(DURATION, NumberForm.COMPUTED)


class Term(NamedTuple):
    """A function with its arguments."""

    function: str
    relation: str
    arguments: tuple[Expression, ...]
    ranges: tuple[Mapping[str, None], ...]  # the objects that each argument may be
    changes: bool
    is_total: bool  # whether it has a value for all of those from the start
    form: SExpression

    @property
    def words(self) -> tuple[str, ...]:
        named = (each for each in self.arguments if isinstance(each, Variable | Literal))
        return tuple(each.name if isinstance(each, Variable) else each.value for each in named)

    @property
    def value(self) -> Variable:
        """Named after the term, so that two reads in one list of conditions share it. No written name has brackets."""
        form = NumberForm.FLOAT if self.changes else NumberForm.UNTYPED
        return Variable(f"{PDDL_VALUE}{' '.join((self.function, *self.words))})", form, span=self.form.span)

    @property
    def read(self) -> nodes.Pattern:
        return nodes.Pattern(self.relation, (*self.arguments, self.value), self.form.position, span=self.form.span)


class Quantity(NamedTuple):
    """An expression, and the conditions that read its terms and test its divisors. They fail where it is undefined."""

    expression: Expression
    needs: Conditions
    terms: tuple[Term, ...]

    @property
    def may_be_undefined(self) -> bool:
        return not all(term.is_total for term in self.terms) or any(type(c) is nodes.Test for c in self.needs)


def joined(*lists: Iterable[Condition]) -> Conditions:
    """The conditions in order, with each term read only once."""
    found: list[Condition] = []
    values: set[str] = set()
    for conditions in lists:
        for condition in conditions:
            if value := pddl_value_read_by(condition):
                if value in values:
                    continue
                values.add(value)
            found.append(condition)
    return tuple(found)


def chain(first: Expression, rest: Iterable[tuple[str, Expression]]) -> Expression:
    pairs = list(rest)
    if not pairs:
        return first
    return nodes.OperatorChain(tuple(sign for sign, _ in pairs), (first, *(operand for _, operand in pairs)))


def quantity(
    form: SExpression, index: int, term_of: Callable[[SExpression], Term], has_duration: bool = False
) -> Quantity:
    """The expression that is an item of a form."""
    needs: list[Condition] = []
    terms: list[Term] = []

    def translated(form: SExpression, index: int, depth: int) -> Expression:
        item = form[index]
        if isinstance(item, str):
            if item == "#t":
                raise unsupported("continuous effects", form)
            if item == DURATION and has_duration:
                return DURATION_VARIABLE.replace(span=form.word_span(index))
            if item.startswith("?"):
                hint = f"a variable stands for an object; give it a number with a function, as in (size {item})"
                raise InputError(f"{item} is not a number", form.place(index), hint)
            if item in OPERATORS:
                raise InputError(f"expected ( before {item}", form.place(index), f"write ({item} a b)")
            if not item[0].isalpha():
                return Literal(number(form, index), span=form.word_span(index))
        inner = bracketed(form, index)
        check_depth(inner, depth)
        if len(inner) == 1 and (is_number(inner.head) or inner.head in (DURATION, "#t")):
            return translated(inner, 0, depth)
        if inner.head[:1] in ("*", "/", "+") and is_number(inner.head[1:]):  # as in (*2 (size ?x))
            inner = made_up([inner.head[0], inner.head[1:], *inner[1:]], inner)
        if inner.head not in OPERATORS:
            terms.append(term_of(inner))
            needs.append(terms[-1].read)
            return terms[-1].value
        if inner.head == "-" and len(inner) == 2:
            return nodes.Unary("-", translated(inner, 1, depth + 1), span=inner.span)
        if len(inner) < (3 if inner.head == "/" else 2):
            raise InputError(f"{inner.head} takes two numbers", inner.position, f"the form is ({inner.head} a b)")
        operands: list[Expression] = []
        for owner, place in _operands(inner):
            operand = translated(owner, place, depth + 1)
            if inner.head == "/" and operands and not (isinstance(operand, Literal) and operand.value):
                needs.append(is_nonzero(operand, inner))
            operands.append(operand)
        if len(operands) == 1:
            return operands[0]
        return nodes.OperatorChain((inner.head,) * (len(operands) - 1), tuple(operands), span=inner.span)

    return Quantity(translated(form, index, 0), joined(needs), tuple(terms))


def is_nonzero(divisor: Expression, form: SExpression) -> nodes.Test:
    return nodes.Test(nodes.OperatorChain(("!=",), (divisor, Literal(0))), form.position)


def _operands(form: SExpression) -> list[tuple[SExpression, int]]:
    """Generators nest long sums. Those are opened up however deep, in an order that rounds as they do."""
    head = form.head

    def is_alike(item: str | SExpression) -> bool:
        return isinstance(item, SExpression) and item.head == head and len(item) > 2

    last: list[tuple[SExpression, int]] = []
    while True:
        places = list(range(1, len(form)))
        if head in ("+", "*") and len(form) == 3 and is_alike(form[2]) and not is_alike(form[1]):
            places.reverse()
        if not is_alike(form[places[0]]):
            return [(form, place) for place in places] + last[::-1]
        last += [(form, place) for place in reversed(places[1:])]
        form = bracketed(form, places[0])
