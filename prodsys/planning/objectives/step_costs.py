"""An objective as the operators' costs, where each step can only make it worse, by an amount that is fixed.

That is a weighted sum of registers that steps add to, and of facts that are only asserted or only retracted.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from prodsys.errors import RunError
from prodsys.grounding.normal_form.expressions import Inliner
from prodsys.grounding.normal_form.quantifiers import either, none
from prodsys.grounding.normal_form.substitution import Names, same
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations, reads, shared, variables
from prodsys.language.linear import as_multiple, summands
from prodsys.language.nodes import Condition, Conditions, Expression, Literal, Pattern, Variable
from prodsys.language.program import Compiled, Operator, Program, ValueStatement
from prodsys.language.transform import SomeTree, Tree, walk
from prodsys.planning.objectives.checks import objective_value
from prodsys.planning.objectives.registers import Register, register_of
from prodsys.planning.objectives.signs import POSITIVE, NotFixed, SignAnalysis
from prodsys.planning.objectives.unification import Terms, are_same, equalities, plain, unifier, visible
from prodsys.simulator import Simulator

_MOST_CHOICES = 4  # facts of one step that may be there already; each doubles its ground operators
_ZERO, _ONE = Literal(0), Literal(1)


class _Term(NamedTuple):
    """For each match of the pattern and the static conditions, the weight, times the field in `column` if any."""

    weight: Expression
    conditions: Conditions = ()
    pattern: Pattern | None = None
    column: int | None = None


def with_step_costs(instance: Instance, objective: ValueStatement) -> Program | None:
    """The program whose cheapest plans are those with the best objective; None if the objective is of another kind."""
    simulator = Simulator(instance)
    try:
        if objective_value(simulator, objective) is None:
            return None
        return _StepCosts(instance, simulator, objective).program()
    except (NotFixed, RunError):  # an error counts only in a last state
        return None


class _StepCosts:
    def __init__(self, instance: Instance, simulator: Simulator, objective: ValueStatement) -> None:
        self._program = instance.program
        self._analysis = SignAnalysis(simulator)
        self._names = Names(instance.program.operators)
        self._register = cache(lambda relation: register_of(relation, instance))
        self._form: nodes.Form = nodes.NumberForm.UNTYPED if objective.places is None else nodes.DecimalForm(0)
        sign = Literal(1 if objective.keyword == "minimize" else -1)
        self._terms = list(self._summed(self._inlined(objective.value, ()), _Term(sign), {}))

    def program(self) -> Program:
        operators = [self._priced(number, operator) for number, operator in enumerate(self._program.operators)]
        program = self._program.replace(operators=tuple(operators), objective=None, compiled=Compiled())
        for relation in dict.fromkeys(term.pattern.relation for term in self._terms if term.pattern):
            if register := self._register(relation):
                program = _without_totals(program, relation, register)
        return program

    def _is_fluent(self, tree: Tree) -> bool:
        return not self._analysis.fluents.isdisjoint(reads(tree, self._program.functions))

    def _inlined(self, tree: SomeTree, kept: Iterable[str]) -> SomeTree:
        """All its variables but the `kept` are new."""
        return self._names.copied(Inliner(self._program, self._names).simplified(tree), same(kept))

    def _summed(self, node: Expression, term: _Term, numbers: dict[str, int] | None) -> Iterator[_Term]:
        """The terms of the node times `term`. `numbers` has the column of each variable that a register gives;
        it is None where the pattern's facts come and go."""

        def varies(part: Expression) -> bool:
            return self._is_fluent(part) or not variables(part).keys().isdisjoint(numbers or ())

        if not varies(node):
            yield from [term._replace(weight=_times(term.weight, node))] if numbers is None else ()
        elif isinstance(node, Variable) and numbers:
            yield term._replace(column=numbers[node.name])
        elif isinstance(node, nodes.Call) and node.function == nodes.FORMED:
            yield from self._summed(node.arguments[0], term, numbers)
        elif parts := summands(node):
            for sign, part in parts:
                yield from self._summed(part, term._replace(weight=nodes.Unary(sign, term.weight)), numbers)
        elif multiple := as_multiple(node, varies):
            yield from self._summed(multiple.operand, term._replace(weight=multiple.coefficient(term.weight)), numbers)
        elif term.pattern is None and isinstance(node, nodes.Aggregate) and node.function in ("sum", "count", "the"):
            yield from self._aggregated(node, term)
        elif term.pattern is None and isinstance(node, nodes.Conditional):
            match node.test.conditions:
                case (Pattern(_, terms, _, None) as pattern,) if None not in terms and not self._is_fluent(terms):
                    if variables(terms).keys() <= set(node.test.outer) and self._is_fluent(pattern):
                        difference = nodes.OperatorChain(("-",), (node.chosen, node.otherwise))
                        if not varies(difference):
                            yield _Term(_times(term.weight, difference), term.conditions, pattern)
                            return
            raise NotFixed
        else:
            raise NotFixed

    def _aggregated(self, node: nodes.Aggregate, term: _Term) -> Iterator[_Term]:
        static = tuple(each for each in node.conditions if not self._is_fluent(each))
        term = term._replace(conditions=term.conditions + static)
        element = _ONE if node.function == "count" else node.element
        match [each for each in node.conditions if self._is_fluent(each)]:
            case [] if node.function != "the":
                yield from self._summed(element, term, {})
            case [Pattern(relation, terms, _, None) as pattern] if not self._is_fluent(terms):
                register = self._register(relation)
                is_one = register and not static and register.key_of(pattern, set(node.outer)) is not None
                if node.function == "the" and not is_one:
                    raise NotFixed
                numbers = None
                if register:
                    key = tuple(terms[column] for column in register.key)
                    values = {column: each for column in register.changing if (each := terms[column])}
                    numbers = {each.name: column for column, each in values.items() if isinstance(each, Variable)}
                    tied = {*node.outer, *variables((key, static))}
                    if len(numbers) < len(values) or not tied.isdisjoint(numbers):
                        raise NotFixed
                yield from self._summed(element, term._replace(pattern=pattern), numbers)
            case _:
                raise NotFixed

    def _priced(self, number: int, operator: Operator) -> Operator:
        amounts: list[Expression] = []
        choices: list[Condition] = []
        for term in self._terms:
            assert term.pattern
            if term.column is None:
                for pattern, asserts in self._flips(operator, term.pattern.relation):
                    if weight := self._weight(term, pattern.arguments, operator):
                        paid = Variable(self._names.fresh("?paid"), self._form)
                        amount = self._checked(weight if asserts else nodes.Unary("-", weight), operator)
                        choices.append(_paying(paid, amount, pattern, asserts, operator))
                        amounts.append(paid)
            elif register := self._register(term.pattern.relation):
                for update in register.updates[number]:
                    key = [old if column in register.key else None for column, old in enumerate(update.old)]
                    change = self._change(update.old[term.column], update.new[term.column], operator)
                    if change and (weight := self._weight(term, key, operator)):
                        amounts.append(self._checked(_times(weight, change), operator))
        if sum(isinstance(choice, nodes.Or) for choice in choices) > _MOST_CHOICES:
            raise NotFixed
        return operator.replace(conditions=(*operator.conditions, *choices), cost=_sum(amounts) or _ZERO)

    def _flips(self, operator: Operator, relation: str) -> list[tuple[Pattern, bool]]:
        """The different facts of the relation that each step sets, with whether it asserts them."""
        flips: list[tuple[Pattern, bool]] = []
        for effect in operator.effects:
            if isinstance(effect, nodes.Assert) and effect.relation == relation:
                terms = tuple(plain(term, operator.conditions) for term in effect.arguments)
                flips.append((Pattern(relation, terms, effect.position), True))
            elif isinstance(effect, nodes.Retract) and effect.pattern.relation == relation:
                flips.append((effect.pattern, False))
            elif relation in changed_relations((effect,)):
                raise NotFixed
        rows = [pattern.arguments for pattern, _ in flips]
        may_meet = any(equalities(*pair, operator.position) is not None for pair in combinations(rows, 2))
        if may_meet or relation in self._program.derived() or any(None in row or self._is_fluent(row) for row in rows):
            raise NotFixed
        return flips

    def _weight(self, term: _Term, row: Terms, operator: Operator) -> Expression | None:
        """Of the fact with these terms; None if it has no part in the term."""
        assert term.pattern
        found = unifier(term.pattern, row, visible((*term.conditions, term.pattern)), self._names)
        if found is None:
            return None
        weight, conditions = self._names.substituted((term.weight, found.tests + term.conditions), found.terms)
        outer = shared((weight, conditions), visible(operator.conditions, operator.parameters))
        return nodes.Aggregate("sum", weight, conditions, outer) if conditions else weight

    def _change(self, old: Expression | None, new: Expression | None, operator: Operator) -> Expression | None:
        if new is None or are_same(old, new):
            return None
        for condition in operator.conditions:
            if isinstance(condition, nodes.Bind) and are_same(condition.variable, new):
                new = plain(condition.value, operator.conditions)
        parts = list(_addends(self._inlined(new, variables(new)), "+"))
        own = next((part for part in parts if part.operator == "+" and are_same(part.operand, old)), None)
        if own is None:
            raise NotFixed
        parts.remove(own)
        return _sum(parts)

    def _checked(self, amount: Expression, operator: Operator) -> Expression:
        own = visible(operator.conditions, operator.parameters)
        opened, conditions = self._inlined((amount, operator.conditions), own)
        if self._is_fluent(amount) or not self._analysis.signs(opened, conditions) <= POSITIVE:
            raise NotFixed
        return amount


def _addends(node: Expression, sign: str) -> Iterator[nodes.Unary]:
    for own, part in summands(node):
        yield from _addends(part, "+" if own == sign else "-")
    if not summands(node):
        yield nodes.Unary(sign, node)


def _sum(parts: Sequence[Expression]) -> Expression | None:
    return nodes.OperatorChain(("+",) * (len(parts) - 1), tuple(parts)) if parts[1:] else next(iter(parts), None)


def _times(left: Expression, right: Expression) -> Expression:
    return nodes.OperatorChain(("*",), (left, right))


def _paying(paid: Variable, amount: Expression, fact: Pattern, asserts: bool, operator: Operator) -> Condition:
    """Binds `paid` to the amount, or to 0 if the step leaves the fact as it is."""
    at, bound = fact.position, visible(operator.conditions, operator.parameters)
    pays = nodes.Bind(paid, amount, at)
    for condition in operator.conditions:
        inner = condition.conditions if isinstance(condition, nodes.Not) else (condition,)
        if len(inner) == 1 and isinstance(known := inner[0], Pattern) and known.relation == fact.relation:
            if all(map(are_same, known.arguments, fact.arguments)) and asserts == (known is not condition):
                return pays
    absent = none((fact,), bound, at)
    kept, flipped = (fact, absent) if asserts else (absent, fact)
    return either([(kept, nodes.Bind(paid, _ZERO, at)), (flipped, pays)], {*bound, paid.name}, at)


def _without_totals(program: Program, relation: str, register: Register) -> Program:
    """A register that only its own updates read would just make more states, so it is left as it is at the start."""
    operators = []
    for operator, own in zip(program.operators, register.updates, strict=True):
        effects = tuple(each for each in operator.effects if not any(each in update.effects for update in own))
        others = tuple(each for each in operator.conditions if not any(each is update.pattern for update in own))
        rest = others, effects, operator.cost, tuple(map(Variable, operator.parameters))
        if relation in reads(rest, program.functions):
            return program
        patterns = tuple(update.pattern for update in own)
        uses = [node.name for node in walk((rest, patterns)) if isinstance(node, Variable)]
        for update in own:
            values = (update.pattern.arguments[column] for column in register.changing)
            for term in filter(None, [update.pattern.alias, *values]):
                if not isinstance(term, Variable) or uses.count(term.name) > 1:
                    return program
        operators.append(operator.replace(effects=effects))
    readers = program.goals, program.strata, program.constraints, program.heuristic, program.methods, program.tasks
    if relation in reads(readers, program.functions):
        return program
    return program.replace(operators=tuple(operators))
