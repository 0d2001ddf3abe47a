"""Infers the types in one statement, and finds the comparisons and joins whose sides can never be equal."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable
from functools import reduce
from typing import TypeAlias, assert_never

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import binds, variables
from prodsys.language.node_base import Frozen, frozen
from prodsys.language.nodes import COMPARISONS, Conditions, Expression, Literal, Variable
from prodsys.language.program import Program
from prodsys.language.typecheck import types
from prodsys.language.typecheck.types import ANY, BOOL, INT, NEVER, NUMBER, STRING, Signatures, Type, common, union
from prodsys.language.values import Value, constructed_types

# A function is analysed once for each list of argument types. These bound the lists, and the depth of the analysis.
_MOST_EXACT_CALLS = 32
_MOST_CALLS = 128
_MAX_DEPTH = 80
_RESULTS = {
    **dict.fromkeys("abs round sqrt log exp sin cos tan atan atan2 pi sum product mean".split(), NUMBER),
    **dict.fromkeys("floor ceil int len count".split(), INT),
    **dict.fromkeys("str lower upper join".split(), STRING),
    **dict.fromkeys("contains starts_with ends_with all_different has_type".split(), BOOL),
    "float": types.FLOAT,
    **{name: types.FIELD_TYPES[name] for name in constructed_types()},
}
_SELECTORS = ("min", "max", "the")  # their result is one of the values that they are given

# Where a type came from: a relation and a column, the condition that binds a variable, or words that say it.
Origin: TypeAlias = tuple[str, int] | nodes.Bind | nodes.Member | str
Binder: TypeAlias = nodes.Bind | nodes.Member | nodes.Or
Site: TypeAlias = tuple[int, int]  # the identity of a node, and a place within it


class Typed:
    """`type` is what all the conditions on a variable allow, and `loosest` what some condition does.

    A negation is checked against the loosest, as the guard in `on(?x, ?y), ?y != table, block(?y)` is no mistake.
    """

    __slots__ = ("loosest", "origin", "type")

    def __init__(self, type_: Type, origin: Origin, loosest: Type = NEVER) -> None:
        self.type = type_
        self.origin = origin
        self.loosest = loosest  # NEVER if only one condition gives a type

    def narrowed(self, other: Type, origin: Origin) -> Typed:
        if other == ANY or other == self.type:
            return self
        both = common(self.type, other)
        loosest = NEVER if self.type == ANY or not both else union(self.loosest or self.type, other)
        return Typed(both, self.origin if both == self.type else origin, loosest)

    def loosened(self) -> Typed:
        return Typed(self.loosest, self.origin) if self.loosest else self


Variables: TypeAlias = dict[str, Typed]
UNKNOWN = Typed(ANY, "")


class Side:
    __slots__ = ("origin", "subject", "type")
    __match_args__ = ("subject", "type", "origin")

    def __init__(self, subject: Expression | None, type_: Type, origin: Origin) -> None:
        self.subject = subject  # None if it is just what the origin says, such as a field
        self.type = type_
        self.origin = origin


@frozen
class Mismatch(Frozen):
    left: Side
    right: Side
    is_ordering: bool
    position: Position
    is_alternative: bool  # it stands in a choice, or beside `or` or `and`, where a function may tell types apart


class Findings:
    """Of some statements, or of a function's body for one list of argument types."""

    def __init__(self, function: str = "") -> None:
        self.function = function
        self.result = ANY
        self.mismatches: dict[Site, Mismatch] = {}
        self.calls: dict[Findings, Position] = {}
        # Constants, and variables in alternatives, with the literals that they are tested for.
        self.switches: dict[str, list[Value]] = {}


class Inference:
    """Reads a program's declarations and `signatures`, never its facts. What it finds goes to `findings`."""

    def __init__(self, program: Program, signatures: Signatures) -> None:
        self.findings = Findings()
        self.position: Position  # of what is being analysed
        self.in_model = False  # in a constraint or an objective, a truth may stand for a 0/1 variable
        self._program = program
        self._signatures = signatures
        self._declared: dict[tuple[str, int], Type | None] = {}
        self._decisions: dict[str, Type] = {}
        self._calls: dict[tuple[str, tuple[Type, ...], bool], Findings] = {}
        self._call_counts: Counter[str] = Counter()
        self._alternatives = 0
        self._depth = 0

    def conditions(self, conditions: Conditions, known: Variables) -> Variables:
        """Narrows `known` to the matches of the conditions, and returns it."""
        around = self.position
        self._depth += 1
        first = dict.fromkeys(known, -1)  # the place of the condition that first matches each variable
        binders: list[tuple[int, Binder]] = []
        tests: list[nodes.Condition] = []
        for place, condition in enumerate(conditions):
            if isinstance(condition, nodes.Pattern):
                self.position = condition.position
                for column, argument in enumerate(condition.arguments):
                    if isinstance(argument, Variable):
                        first.setdefault(argument.name, place)
                        self._join((id(condition), column), argument, self.field(condition.relation, column), known)
                if condition.alias:
                    known.setdefault(condition.alias.name, UNKNOWN)
                tests.append(condition)
            elif isinstance(condition, nodes.Member) and not isinstance(condition.element, Variable):
                tests.append(condition)
            elif isinstance(condition, Binder):
                binders.append((place, condition))
            else:
                tests.append(condition)
        if binders:
            self._bind_all(binders, first, known)
        for condition in tests:
            self._test(condition, known)
        self._depth -= 1
        self.position = around
        return known

    def effects(self, effects: Iterable[nodes.Effect], known: Variables) -> None:
        for effect in effects:
            self.position = effect.position
            values: Iterable[Expression | None] = ()
            match effect:
                case nodes.Assert() | nodes.Command():
                    values = effect.arguments
                case nodes.Retract():
                    self.conditions((effect.pattern,), _shared(variables(effect.pattern), known))
                case nodes.Modify():
                    values = (value for _, value in effect.changes)
                case nodes.ForEach():
                    self.effects(effect.effects, self.conditions(effect.conditions, _shared(effect.outer, known)))
                case nodes.Ask():
                    values = (*effect.arguments, effect.prompt)
                case nodes.RetractFact():
                    pass
                case _:
                    assert_never(effect)
            for value in values:
                if value is not None and not isinstance(value, (Literal, Variable)):
                    self.value(value, known)

    def value(self, node: Expression, known: Variables) -> Type:
        if isinstance(node, Variable):
            return known.get(node.name, UNKNOWN).type
        if isinstance(node, Literal):
            return types.type_of(node.value)
        self._depth += 1
        result = self._computed(node, known)
        self._depth -= 1
        may_be_decided = self.in_model and result is BOOL and not isinstance(node, nodes.FieldOf | nodes.Constant)
        return union(BOOL, NUMBER) if may_be_decided else result

    def members(self, collection: nodes.ValueSet, known: Variables) -> Type:
        if isinstance(collection, nodes.TypeSet):
            return self._signatures.types.get(collection.name, ANY)
        if isinstance(collection, nodes.ListOf):
            return self._either(collection.items, known)
        if isinstance(collection, nodes.Range):
            self._either((collection.low, collection.high), known)
            return INT
        assert_never(collection)

    def field(self, relation: str, column: int) -> Typed:
        return Typed(self._field_type(relation, column), (relation, column))

    def _field_type(self, relation: str, column: int) -> Type:
        key = relation, column
        if key not in self._declared:
            field = self._program.relations[relation].fields[column]
            declared = types.FIELD_TYPES.get(field.type) or self._signatures.types.get(field.type)
            default = field.default
            if declared and default is not None and not (isinstance(default, Literal) and default.value is not None):
                declared = union(declared, types.NONE)
            self._declared[key] = declared
        derived = self._signatures.derived.get(relation)
        return self._declared[key] or (derived[column] if derived else ANY)

    def body(self, name: str, arguments: tuple[Type, ...]) -> Findings:
        """What a function gives, and what is wrong in it, for arguments of these types."""
        key = name, arguments, self.in_model
        if key not in self._calls:
            function = self._program.functions[name]
            found = self._calls[key] = Findings(name)
            self._call_counts[name] += 1
            if function.body is not None:
                around = self.findings, self.position, self._alternatives
                self.findings, self.position, self._alternatives = found, function.position, 0
                given = zip(function.parameters, arguments, strict=True)
                known = {parameter: Typed(type_, "the argument") for parameter, type_ in given}
                found.result = self.value(function.body, known)
                self.findings, self.position, self._alternatives = around
        return self._calls[key]

    def _computed(self, node: Expression, known: Variables) -> Type:
        match node:
            case nodes.Coercion():
                return self.value(node.value, known)
            case nodes.OperatorChain():
                return self._chain(node, known)
            case nodes.Constant():
                return self._signatures.constants.get(node.name, ANY)
            case nodes.FieldOf():
                return STRING if node.column is None else self._field_type(node.relation, node.column)
            case nodes.Call(builtin=True):
                given = self._either(node.arguments, known)
                return given if node.function in _SELECTORS else _RESULTS.get(node.function, ANY)
            case nodes.Call():
                return self._call(node.function, tuple([self._argument(each, known) for each in node.arguments]))
            case nodes.Aggregate():
                element = self.value(node.element, self.conditions(node.conditions, _shared(node.outer, known)))
                if node.separator is not None:
                    self.value(node.separator, known)
                return element if node.function in (*_SELECTORS, "type") else _RESULTS.get(node.function, ANY)
            case nodes.Unary():
                self.value(node.operand, known)
                return BOOL if node.operator == "not" else NUMBER
            case nodes.Exists():
                self.conditions(node.conditions, _shared(node.outer, known))
                return BOOL
            case nodes.Conditional():
                self._alternatives += 1
                self.value(node.test, known)
                result = self._either((node.chosen, node.otherwise), known)
                self._alternatives -= 1
                return result
            case nodes.Format():
                self._either([part for piece in node.pieces for part in piece], known)
                return STRING
            case nodes.Decision():
                self._either(node.indexes, known)
                return self._decision(node.name)
            case Literal() | Variable():
                return self.value(node, known)
            case _:
                assert_never(node)

    def _either(self, expressions: Iterable[Expression], known: Variables) -> Type:
        return reduce(union, [self.value(expression, known) for expression in expressions], NEVER)

    def _chain(self, node: nodes.OperatorChain, known: Variables) -> Type:
        if node.operators[0] in COMPARISONS:
            sides = [self._side(operand, known, "!=" in node.operators) for operand in node.operands]
            for place, sign in enumerate(node.operators):
                self._compare((id(node), place), sides[place], sides[place + 1], sign not in ("==", "!="))
            return BOOL
        if node.operators[0] in ("and", "or"):
            self._alternatives += 1
            result = self._either(node.operands, known)
            self._alternatives -= 1
            return result
        result = self.value(node.operands[0], known)
        for sign, operand in zip(node.operators, node.operands[1:], strict=True):
            result = types.arithmetic(result, sign, self.value(operand, known))
        return result

    def _argument(self, node: Expression, known: Variables) -> Type:
        """A function that has tested a variable for a literal may pass it on only where it is something else."""
        found = self.value(node, known)
        is_tested = isinstance(node, Variable) and node.name in self.findings.switches
        return ANY if is_tested and self._alternatives and self.findings.function else found

    def _call(self, name: str, arguments: tuple[Type, ...]) -> Type:
        if self._depth > _MAX_DEPTH:
            return ANY
        if (name, arguments, self.in_model) not in self._calls and self._call_counts[name] >= _MOST_EXACT_CALLS:
            arguments = tuple(map(types.without_literals, arguments))
            if (name, arguments, self.in_model) not in self._calls and self._call_counts[name] >= _MOST_CALLS:
                arguments = (ANY,) * len(arguments)
        found = self.body(name, arguments)
        self.findings.calls.setdefault(found, self.position)
        return found.result

    def _decision(self, name: str) -> Type:
        if name not in self._decisions:
            self._decisions[name] = ANY  # if its domain mentions it
            domain = self.members(self._program.decisions[name].domain, {})
            # A bool variable compares with 0 and 1 too.
            self._decisions[name] = union(domain, NUMBER) if types.kinds(domain) == {"bool"} else domain
        return self._decisions[name]

    def _side(self, node: Expression, known: Variables, is_negated: bool = False) -> Side:
        if isinstance(node, Variable):
            typed = known.get(node.name, UNKNOWN)
            return Side(node, (typed.loosened() if is_negated else typed).type, typed.origin)
        if isinstance(node, nodes.FieldOf) and node.column is not None:
            return Side(node, self._field_type(node.relation, node.column), (node.relation, node.column))
        return Side(node, self.value(node, known), "")

    def _compare(self, site: Site, left: Side, right: Side, is_ordering: bool = False) -> None:
        if not is_ordering:
            for subject, other in (left.subject, right.subject), (right.subject, left.subject):
                if isinstance(other, Literal) and isinstance(subject, (nodes.Constant, Variable)):
                    if self._alternatives or isinstance(subject, nodes.Constant):
                        self.findings.switches.setdefault(subject.name, []).append(other.value)
        if left.type and right.type and ANY not in (left.type, right.type):
            if not (types.can_order if is_ordering else common)(left.type, right.type):
                mismatch = Mismatch(left, right, is_ordering, self.position, self._alternatives > 0)
                self.findings.mismatches[site] = mismatch

    def _join(self, site: Site, variable: Variable, new: Typed, known: Variables, by: Expression | None = None) -> None:
        old = known.setdefault(variable.name, new)
        if old is not new:
            known[variable.name] = old.narrowed(new.type, new.origin)
            if by is not None or not known[variable.name].type:
                self._compare(site, Side(variable, old.type, old.origin), Side(by, new.type, "" if by else new.origin))

    def _bind_all(self, binders: list[tuple[int, Binder]], first: dict[str, int], known: Variables) -> None:
        """Takes each after those that bind what it reads."""
        outputs = {place: binds((binder,)) for place, binder in binders}
        lacking: dict[int, int] = {}
        waiting: dict[str, list[tuple[int, Binder]]] = {}
        for place, binder in binders:
            inputs = [name for name in variables(binder) if name not in known and name not in outputs[place]]
            lacking[place] = len(inputs)
            for name in inputs:
                waiting.setdefault(name, []).append((place, binder))
        ready = deque(entry for entry in binders if not lacking[entry[0]])
        while ready:
            place, binder = ready.popleft()
            self.position = binder.position
            # What a list or an `or` is the first to bind may have several types, of which a later pattern picks one.
            self._bind(binder, {name for name in outputs[place] if first.get(name, -1) > place}, known)
            for name in outputs[place]:
                for entry in waiting.pop(name, ()):
                    lacking[entry[0]] -= 1
                    if not lacking[entry[0]]:
                        ready.append(entry)

    def _bind(self, binder: Binder, picked_later: set[str], known: Variables) -> None:
        site = id(binder), -1
        if isinstance(binder, nodes.Bind):
            self._join(site, binder.variable, Typed(self.value(binder.value, known), binder), known, binder.value)
        elif isinstance(binder, nodes.Or):
            given = _shared(binder.outer, known) | dict.fromkeys(picked_later, UNKNOWN)
            self._alternatives += 1
            branches = [self.conditions(branch, _shared(variables(branch), given)) for branch in binder.branches]
            self._alternatives -= 1
            for place, name in enumerate(binds((binder,))):
                either = reduce(union, [branch.get(name, UNKNOWN).type for branch in branches], NEVER)
                self._join((id(binder), place), Variable(name), Typed(either, "the branches of the `or`"), known)
        elif isinstance(binder.element, Variable):
            name, collection = binder.element.name, binder.collection
            if name in known and isinstance(collection, nodes.Range):  # a test of order, which a fraction may pass
                self._test(binder, known)
            elif name in known and isinstance(collection, nodes.ListOf) and not picked_later:
                known[name] = known[name].narrowed(self._test_list(binder, collection, known), binder)
            else:
                self._join(site, binder.element, Typed(self.members(collection, known), binder), known)

    def _test(self, node: nodes.Condition, known: Variables) -> None:
        self.position = node.position
        match node:
            case nodes.Pattern():
                for column, argument in enumerate(node.arguments):
                    if argument is not None and not isinstance(argument, Variable):
                        field = self._field_type(node.relation, column)
                        if field is not ANY or type(argument) is not Literal:
                            side = Side(None, field, (node.relation, column))
                            self._compare((id(node), column), self._side(argument, known), side)
            case nodes.Test():
                self.value(node.expression, known)
            case nodes.Not():
                self.conditions(node.conditions, {name: known[name].loosened() for name in node.outer if name in known})
            case nodes.Exists():
                self.conditions(node.conditions, _shared(node.outer, known))
            case nodes.Forall():
                self.conditions(node.consequences, self.conditions(node.conditions, _shared(node.outer, known)))
            case nodes.Member(collection=nodes.ListOf() as items):
                self._test_list(node, items, known)
            case nodes.Member(collection=nodes.Range(low, high)):
                element = self._side(node.element, known)
                for end in low, high:  # one site, so one message
                    self._compare((id(node), 0), element, self._side(end, known), is_ordering=True)
                if types.kinds(element.type) == {"bool"} and not self.in_model:  # it has an order, but is no number
                    self._compare((id(node), 0), element, Side(None, types.NUMBER, node))
            case nodes.Member():
                members = Side(None, self.members(node.collection, known), node)
                self._compare((id(node), 0), self._side(node.element, known), members)
            case nodes.Bind() | nodes.Or():  # `_bind` checks these
                pass
            case _:
                assert_never(node)

    def _test_list(self, node: nodes.Member, collection: nodes.ListOf, known: Variables) -> Type:
        """Compares the element with each item, and returns the type of the items."""
        element = self._side(node.element, known)
        items = [self._side(item, known) for item in collection.items]
        either = reduce(union, [item.type for item in items], NEVER)
        if isinstance(node.element, Literal):  # as in `none in [?a, ?b]`, which asks whether any of them is
            self._compare((id(node), 0), element, Side(None, either, node))
            for constant in collection.items:
                if isinstance(constant, nodes.Constant):
                    self.findings.switches.setdefault(constant.name, []).append(node.element.value)
            return either
        self._alternatives += len(items) > 1
        for place, item in enumerate(items):
            self._compare((id(node), place), element, item)
        self._alternatives -= len(items) > 1
        return either


def _shared(names: Iterable[str], known: Variables) -> Variables:
    return {name: known[name] for name in names if name in known}
