# cython: wraparound=True, boundscheck=True
"""Infers the types in one statement, and finds the comparisons and joins whose sides can never be equal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias, assert_never

from prodsys.errors import Position, Source
from prodsys.language.analysis import binds, variables
from prodsys.language.node_base import Frozen, frozen
from prodsys.language.nodes import (
    COMPARISONS,
    FORMED,
    GLOBAL_CONSTRAINTS,
    Aggregate,
    Ask,
    Assert,
    Bind,
    Call,
    Coercion,
    Command,
    Condition,
    Conditional,
    Conditions,
    Constant,
    Decision,
    Effect,
    Exists,
    Expression,
    FieldOf,
    Forall,
    ForEach,
    Format,
    ListOf,
    Literal,
    Member,
    Modify,
    Not,
    OperatorChain,
    Or,
    Pattern,
    Range,
    Retract,
    RetractFact,
    Test,
    TypeSet,
    Unary,
    ValueSet,
    Variable,
)
from prodsys.language.program import Program
from prodsys.language.typecheck import types
from prodsys.language.typecheck.types import ANY, BOOL, INT, NEVER, NUMBER, STRING, Signatures, Type, common, union
from prodsys.language.values import Value, constructed_types

# A function is analysed once for each list of argument types. These bound the lists, and the depth of the analysis.
_MOST_EXACT_CALLS = 32
_MOST_CALLS = 128
_MAX_DEPTH = 80
_NOWHERE = Position(Source("", ""), 0)
_RESULTS = {
    **dict.fromkeys("abs round sqrt log exp sin cos tan atan atan2 pi sum product mean certainty".split(), NUMBER),
    **dict.fromkeys("floor ceil int len count year month day weekday hour minute years_between".split(), INT),
    **dict.fromkeys("str lower upper join".split(), STRING),
    **dict.fromkeys("contains starts_with ends_with all_different has_type".split(), BOOL),
    **dict.fromkeys(GLOBAL_CONSTRAINTS, BOOL),
    "float": types.FLOAT,
    **{name: types.FIELD_TYPES[name] for name in constructed_types()},
}
_TIMES = union(types.FIELD_TYPES["date"], types.FIELD_TYPES["datetime"])
_SELECTORS = ("min", "max", "the")  # their result is one of the values that they are given

# Where a type came from: a relation and a column, the condition that binds a variable, or words that say it.
Origin: TypeAlias = tuple[str, int] | Bind | Member | str
Binder: TypeAlias = Bind | Member | Or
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
        if other is ANY or other is self.type or other in (ANY, self.type):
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
        self.position = _NOWHERE  # of what is being analysed
        self.in_model = False  # in a constraint or an objective, a truth may stand for a 0/1 variable
        self._program = program
        self._signatures = signatures
        self._declared: dict[tuple[str, int], Type] = {}  # NEVER for a field that has no declared type
        self._derived = signatures.derived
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
        tests: list[Condition] = []
        for place, condition in enumerate(conditions):
            if type(condition) is Pattern:
                self.position, relation = condition.position, condition.relation
                for column, argument in enumerate(condition.arguments):
                    if type(argument) is Variable:
                        name, field = argument.name, self._field_type(relation, column)
                        first.setdefault(name, place)
                        if field is not ANY or name not in known:
                            self._join((id(condition), column), argument, Typed(field, (relation, column)), known)
                if condition.alias:
                    known.setdefault(condition.alias.name, UNKNOWN)
                tests.append(condition)
            elif type(condition) is Member and type(condition.element) is not Variable:
                tests.append(condition)
            elif type(condition) is Bind or type(condition) is Member or type(condition) is Or:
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

    def effects(self, effects: Iterable[Effect], known: Variables) -> None:
        for effect in effects:
            self.position = effect.position
            values: Iterable[Expression | None] = ()
            if type(effect) is Assert or type(effect) is Command:
                values = effect.arguments
            elif type(effect) is Modify:
                values = [value for _, value in effect.changes]
            elif type(effect) is Retract:
                self.conditions((effect.pattern,), _shared(variables(effect.pattern), known))
            elif type(effect) is ForEach:
                self.effects(effect.effects, self.conditions(effect.conditions, _shared(effect.outer, known)))
            elif type(effect) is Ask:
                values = (*effect.arguments, effect.prompt)
            elif type(effect) is not RetractFact:
                assert_never(effect)
            for value in values:
                inner = value.value if type(value) is Coercion else value
                if value is not None and type(inner) is not Literal and type(inner) is not Variable:
                    self.value(value, known)

    def value(self, node: Expression, known: Variables) -> Type:
        if type(node) is Variable:
            return known.get(node.name, UNKNOWN).type
        if type(node) is Literal:
            return types.type_of(node.value)
        self._depth += 1
        result = self._computed(node, known)
        self._depth -= 1
        may_be_decided = self.in_model and result is BOOL and not isinstance(node, (FieldOf, Constant))
        return union(BOOL, NUMBER) if may_be_decided else result

    def members(self, collection: ValueSet, known: Variables) -> Type:
        if isinstance(collection, TypeSet):
            return self._signatures.types.get(collection.name, ANY)
        if isinstance(collection, ListOf):
            return self._either(collection.items, known)
        if isinstance(collection, Range):
            self._either((collection.low, collection.high), known)
            return INT
        assert_never(collection)

    def _field_type(self, relation: str, column: int) -> Type:
        key = relation, column
        declared = self._declared.get(key)
        if declared is None:
            field = self._program.relations[relation].fields[column]
            declared = (
                types.FIELD_TYPES[field.type] if field.value_type else self._signatures.types.get(field.type, NEVER)
            )
            default = field.default
            if declared and default is not None and not (isinstance(default, Literal) and default.value is not None):
                declared = union(declared, types.NONE)
            self._declared[key] = declared
        derived = self._derived.get(relation)
        return declared or (derived[column] if derived else ANY)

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
        if type(node) is OperatorChain:
            return self._chain(node, known)
        if type(node) is Coercion:
            return self.value(node.value, known)
        if type(node) is Constant:
            return self._signatures.constants.get(node.name, ANY)
        if type(node) is FieldOf:
            return STRING if node.column is None else self._field_type(node.relation, node.column)
        if type(node) is Call:
            if not node.builtin:
                return self._call(node.function, tuple([self._argument(each, known) for each in node.arguments]))
            if node.function == FORMED or node.function == "add_months":
                self._either(node.arguments[1:], known)
                first = self.value(node.arguments[0], known)
                return first if node.function == FORMED else common(types.widened(first), _TIMES)
            given = self._either(node.arguments, known)
            return given if node.function in _SELECTORS else _RESULTS.get(node.function, ANY)
        if type(node) is Aggregate:
            element = self.value(node.element, self.conditions(node.conditions, _shared(node.outer, known)))
            if node.separator is not None:
                self.value(node.separator, known)
            return element if node.function in (*_SELECTORS, "type") else _RESULTS.get(node.function, ANY)
        if type(node) is Unary:
            self.value(node.operand, known)
            return BOOL if node.operator == "not" else NUMBER
        if type(node) is Exists:
            self.conditions(node.conditions, _shared(node.outer, known))
            return BOOL
        if type(node) is Conditional:
            self._alternatives += 1
            self.value(node.test, known)
            result = self._either((node.chosen, node.otherwise), known)
            self._alternatives -= 1
            return result
        if type(node) is Format:
            self._either([part for piece in node.pieces for part in piece], known)
            return STRING
        if type(node) is Decision:
            self._either(node.indexes, known)
            return self._decision(node.name)
        if type(node) is Literal or type(node) is Variable:
            return self.value(node, known)
        assert_never(node)

    def _either(self, expressions: Iterable[Expression], known: Variables) -> Type:
        return _union_of([self.value(expression, known) for expression in expressions])

    def _chain(self, node: OperatorChain, known: Variables) -> Type:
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
        if type(node) is Variable:
            typed = known.get(node.name, UNKNOWN)
            return Side(node, (typed.loosened() if is_negated else typed).type, typed.origin)
        if type(node) is Call and node.function == FORMED:
            return self._side(node.arguments[0], known, is_negated)
        if type(node) is FieldOf and node.column is not None:
            return Side(node, self._field_type(node.relation, node.column), (node.relation, node.column))
        return Side(node, self.value(node, known), "")

    def _compare(self, site: Site, left: Side, right: Side, is_ordering: bool = False) -> None:
        if not is_ordering:
            self._note_switch(left.subject, right.subject)
            self._note_switch(right.subject, left.subject)
        if _is_telling(left.type) and _is_telling(right.type):
            if not (types.can_order if is_ordering else common)(left.type, right.type):
                mismatch = Mismatch(left, right, is_ordering, self.position, self._alternatives > 0)
                self.findings.mismatches[site] = mismatch

    def _note_switch(self, subject: Expression | None, other: Expression | None) -> None:
        if type(other) is Literal:
            if type(subject) is Constant or (type(subject) is Variable and self._alternatives):
                self.findings.switches.setdefault(subject.name, []).append(other.value)

    def _join(self, site: Site, variable: Variable, new: Typed, known: Variables, by: Expression | None = None) -> None:
        old = known.setdefault(variable.name, new)
        if old is not new:
            both = known[variable.name] = old.narrowed(new.type, new.origin)
            if by is not None or not both.type:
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
        ready = [entry for entry in binders if not lacking[entry[0]]]
        for place, binder in ready:  # which grows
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
        if isinstance(binder, Bind):
            self._join(site, binder.variable, Typed(self.value(binder.value, known), binder), known, binder.value)
        elif isinstance(binder, Or):
            given = _shared(binder.outer, known) | dict.fromkeys(picked_later, UNKNOWN)
            self._alternatives += 1
            branches = [self.conditions(branch, _shared(variables(branch), given)) for branch in binder.branches]
            self._alternatives -= 1
            for place, name in enumerate(binds((binder,))):
                either = _union_of([branch.get(name, UNKNOWN).type for branch in branches])
                self._join((id(binder), place), Variable(name), Typed(either, "the branches of the `or`"), known)
        elif isinstance(binder.element, Variable):
            name, collection = binder.element.name, binder.collection
            if name in known and isinstance(collection, Range):  # a test of order, which a fraction may pass
                self._test(binder, known)
            elif name in known and isinstance(collection, ListOf) and not picked_later:
                typed = known[name]
                known[name] = typed.narrowed(self._test_list(binder, collection, known), binder)
            else:
                self._join(site, binder.element, Typed(self.members(collection, known), binder), known)

    def _test(self, node: Condition, known: Variables) -> None:
        self.position = node.position
        if type(node) is Pattern:
            for column, argument in enumerate(node.arguments):
                if argument is not None and type(argument) is not Variable:
                    field = self._field_type(node.relation, column)
                    if field is not ANY or type(argument) is not Literal:
                        side = Side(None, field, (node.relation, column))
                        self._compare((id(node), column), self._side(argument, known), side)
        elif type(node) is Test:
            self.value(node.expression, known)
        elif type(node) is Not:
            self.conditions(node.conditions, {name: known[name].loosened() for name in node.outer if name in known})
        elif type(node) is Exists:
            self.conditions(node.conditions, _shared(node.outer, known))
        elif type(node) is Forall:
            self.conditions(node.consequences, self.conditions(node.conditions, _shared(node.outer, known)))
        elif type(node) is Member:
            self._test_member(node, known)
        elif not isinstance(node, (Bind, Or)):  # `_bind` checks these
            assert_never(node)

    def _test_member(self, node: Member, known: Variables) -> None:
        collection = node.collection
        if type(collection) is ListOf:
            self._test_list(node, collection, known)
        elif type(collection) is Range:
            element = self._side(node.element, known)
            for end in collection.low, collection.high:  # one site, so one message
                self._compare((id(node), 0), element, self._side(end, known), is_ordering=True)
            if types.kinds(element.type) == {"bool"} and not self.in_model:  # it has an order, but is no number
                self._compare((id(node), 0), element, Side(None, NUMBER, node))
        else:
            members = Side(None, self.members(collection, known), node)
            self._compare((id(node), 0), self._side(node.element, known), members)

    def _test_list(self, node: Member, collection: ListOf, known: Variables) -> Type:
        """Compares the element with each item, and returns the type of the items."""
        element = self._side(node.element, known)
        items = [self._side(item, known) for item in collection.items]
        either = _union_of([item.type for item in items])
        if isinstance(node.element, Literal):  # as in `none in [?a, ?b]`, which asks whether any of them is
            self._compare((id(node), 0), element, Side(None, either, node))
            for constant in collection.items:
                if isinstance(constant, Constant):
                    self.findings.switches.setdefault(constant.name, []).append(node.element.value)
            return either
        self._alternatives += len(items) > 1
        for place, item in enumerate(items):
            self._compare((id(node), place), element, item)
        self._alternatives -= len(items) > 1
        return either


def _is_telling(type_: Type) -> bool:
    """Whether a comparison can be at odds with it."""
    return type_ is not ANY and len(type_) > 0 and type_ != ANY


def _union_of(alternatives: list[Type]) -> Type:
    found = NEVER
    for type_ in alternatives:
        found = union(found, type_)
    return found


def _shared(names: Iterable[str], known: Variables) -> Variables:
    return {name: known[name] for name in names if name in known}
