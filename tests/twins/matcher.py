"""A naive interpreter of conditions, derived relations and effects.

It has no indexes, keeps nothing between calls, and ignores the nodes' `outer` and the order of the strata.
A list of conditions starts by marking the variables that it binds as UNBOUND, so that what is nested in it
can tell them from its own. Conditions are then tried in written order, and one that lacks a value waits.
Whatever binds a variable gives it the variable's form; a computed one waits for its definition.
"""

import math
import operator
from decimal import Decimal as StandardDecimal
from functools import partial
from typing import NamedTuple

from prodsys.language import nodes
from prodsys.language.dataflow import is_computed
from prodsys.language.decimals import Decimal, parse_decimal
from prodsys.language.values import Date, Truth, truth_of

UNBOUND = object()


class NotYet(Exception):
    """A condition needs a variable that another one has still to bind."""


class NoValue(Exception):
    """There is no min, max, mean or `the` of nothing."""


class Conflict(Exception):
    """Effects give a field two values, both modify and retract a fact, or make two facts one."""


class Match(NamedTuple):
    bindings: dict
    facts: tuple  # the (relation, row) of each top-level pattern, in written order
    places: tuple  # for each condition: a pattern's fact's age, a member's place in its set, else 0


def text(value):
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def decimal(value, places=0):
    """A number as a decimal that shows at least so many places."""
    return (Decimal(0, 0, 0) + value).showing(places) if isinstance(value, int | float | Decimal) else value


def whole(value):
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value) if value == float(value) else value.showing(0)
    return int(value) if isinstance(value, float) and value == int(value) else value


def rounded(value, *options):
    """With a mode, it must be a decimal."""
    if len(options) < 2:
        return round(value, *options)
    digits, mode = options
    exact = value.standard().quantize(StandardDecimal(1).scaleb(-digits), f"ROUND_{mode.upper()}")
    return parse_decimal(f"{exact:f}")


def formed(value, places=None):
    return decimal(value, places) if places is not None else whole(value) if isinstance(value, Decimal) else value


def in_form(value, form):
    if isinstance(form, nodes.DecimalForm):
        return decimal(value, form.places)
    if form is nodes.NumberForm.FLOAT and isinstance(value, int | Decimal):
        return float(value)
    return whole(value) if form is nodes.NumberForm.UNTYPED else value


def tidy(value):
    """A result of Python's as a value of the language."""
    return truth_of(value) if isinstance(value, bool) else 0.0 if value == 0 and isinstance(value, float) else value


def integers_first(values):
    """But for decimals, of which those with more places come first."""
    return sorted(values, key=lambda value: (value, -1 - getattr(value, "least", -1), isinstance(value, float)))


def chosen(choose, *values):
    places = [value.least for value in values if isinstance(value, Decimal)]
    return decimal(choose(values), max(places)) if places else choose(values)


def total(values):
    if any(isinstance(value, Decimal) for value in values):
        return sum(values, decimal(0))
    return math.fsum(values) if any(isinstance(value, float) for value in values) else sum(values)


def the(values):
    (_,) = set(values)
    return integers_first(values)[0]


OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
OPERATORS |= {"//": operator.floordiv, "%": operator.mod, "**": operator.pow}
COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
COMPARISONS |= {">": operator.gt, ">=": operator.ge}
SIGNS = {"-": operator.neg, "+": operator.pos, "not": operator.not_}
BUILTINS = {f.__name__: f for f in (abs, min, max, round, int, float, len, math.floor, math.ceil, math.sqrt, math.log)}
BUILTINS |= {f.__name__: f for f in (math.exp, math.sin, math.cos, math.tan, math.atan, math.atan2)}
BUILTINS |= {"min": partial(chosen, min), "max": partial(chosen, max)}
BUILTINS |= {"decimal": lambda value: Decimal(0, 0, 0) + value, nodes.FORMED: formed, "round": rounded}
BUILTINS |= {"pi": lambda: math.pi}
BUILTINS |= {"str": text, "lower": str.lower, "upper": str.upper, "date": Date.fromisoformat}
BUILTINS |= {"contains": operator.contains, "starts_with": str.startswith, "ends_with": str.endswith}
AGGREGATES = {"count": len, "sum": total, "product": math.prod, "the": the}
AGGREGATES |= {"min": lambda values: min(integers_first(values)), "max": lambda values: max(integers_first(values))}
AGGREGATES |= {"mean": lambda values: total(values) / len(values)}
AGGREGATES |= {"all_different": lambda values: truth_of(len(set(values)) == len(values))}


def find(kind, node):
    """Every node of a kind within a node, at any depth."""
    if type(node) is kind:
        yield node
    for part in node if isinstance(node, tuple) else [getattr(node, name) for name in node.field_names]:
        if isinstance(part, tuple | nodes.Node):
            yield from find(kind, part)


def binds(conditions):
    """The variables that a list of conditions gives values to."""
    names = set()
    for condition in conditions:
        match condition:
            case nodes.Pattern(_, arguments, _, alias):
                names |= {term.name for term in (*arguments, alias) if isinstance(term, nodes.Variable)}
            case nodes.Bind(nodes.Variable(name)) | nodes.Member(nodes.Variable(name), dense=False):
                names.add(name)
            case nodes.Or(branches) if branches:
                names |= set.intersection(*map(binds, branches))
    return names


def lacking(node, bindings):
    return {variable.name for variable in find(nodes.Variable, node) if bindings.get(variable.name) is UNBOUND}


def unified(bindings, pairs):
    """A list of the bindings with each (variable, value) added; empty if one is bound to something else."""
    bindings = dict(bindings)
    for variable, value in pairs:
        name = variable.name
        if bindings[name] is UNBOUND:
            if variable.form is nodes.NumberForm.COMPUTED:
                raise NotYet
            bindings[name] = in_form(value, variable.form)
        elif bindings[name] != value:
            return []
    return [bindings]


def conditions_around(modify, effects):
    around = [each for each in find(nodes.ForEach, effects) if any(m is modify for m in find(nodes.Modify, each))]
    return tuple(condition for each in around for condition in each.conditions)


class World:
    """A program's database. `facts` maps each (relation, row) to its age, oldest first, derived facts included."""

    def __init__(self, program, facts=None):
        self.program = program
        self.facts = {}
        self.clock = 0
        self.derivations = [derivation for stratum in program.strata for derivation in stratum.derivations]
        self.derived = {derivation.relation for derivation in self.derivations}
        self.apply([], program.facts if facts is None else facts)

    def asserted(self):
        return [fact for fact in self.facts if fact[0] not in self.derived]

    def apply(self, gone, added):
        """Change facts, and derive everything afresh. A derived fact that survives keeps its age."""
        before = self.facts
        self.facts = {fact: before[fact] for fact in self.asserted() if fact not in gone}
        for fact in added:
            self._add(self.stored(*fact))
        for derivations in self._strata():
            while fresh := [fact for fact in self._consequences(derivations) if fact not in self.facts]:
                for fact in fresh:
                    self._add(fact, before.get(fact))
        self.facts = dict(sorted(self.facts.items(), key=lambda entry: entry[1]))

    def _add(self, fact, age=None):
        if fact not in self.facts:
            self.clock += 1
            self.facts[fact] = age or self.clock

    def _consequences(self, derivations):
        for derivation in derivations:
            for match in self.matches(derivation.conditions):
                yield self.stored(derivation.relation, self.row(derivation.arguments, match.bindings))

    def _strata(self):
        """Relations that depend on each other rest on the same names, and on more than those below them do."""
        uses = {name: function.body or () for name, function in self.program.functions.items()}
        uses |= {name: tuple(d for d in self.derivations if d.relation == name) for name in self.derived}
        for name, body in uses.items():
            uses[name] = {name, *(p.relation for p in find(nodes.Pattern, body))}
            uses[name] |= {call.function for call in find(nodes.Call, body)}
        for _ in uses:
            uses = {name: set().union(*(uses.get(other, ()) for other in used)) for name, used in uses.items()}
        strata = {}
        for derivation in self.derivations:
            strata.setdefault(frozenset(uses[derivation.relation]), []).append(derivation)
        return [strata[names] for names in sorted(strata, key=len)]

    def matches(self, conditions, given=()):
        """Each distinct combination of facts and bindings: condition by condition, oldest fact first."""
        bindings = dict.fromkeys(binds(conditions), UNBOUND) | dict(given)
        found = []
        for solved, chosen in self._solve(list(enumerate(conditions)), bindings, {}):
            choices = [chosen[rank] for rank in range(len(conditions))]
            facts = tuple(fact for _, fact in choices if fact)
            found.append(Match(solved, facts, tuple(place for place, _ in choices)))
        return sorted(found, key=lambda match: match.places)

    def _solve(self, pending, bindings, chosen):
        if not pending:
            yield bindings, chosen
            return
        for index, (rank, condition) in enumerate(pending):
            try:
                ways = list(self._ways(condition, bindings))
            except NotYet:
                continue
            except NoValue:
                return
            for extended, choice, checks in ways:
                rest = [*pending[:index], *((None, check) for check in checks), *pending[index + 1 :]]
                yield from self._solve(rest, extended, chosen | {rank: choice})
            return
        raise NotYet

    def _ways(self, condition, bindings):
        """For each way that a condition holds: the bindings, its (place, fact), and what is left to check."""
        match condition:
            case nodes.Pattern(relation, arguments, position, alias):
                for (name, row), age in self.facts.items():
                    if name == relation:
                        pairs, checks = [], []
                        for term, value in zip((*arguments, alias), (*row, row), strict=True):
                            if isinstance(term, nodes.Variable):
                                pairs.append((term, value))
                            elif term is not None:
                                checks.append(
                                    nodes.Test(nodes.OperatorChain(("==",), (term, nodes.Literal(value))), position)
                                )
                        for extended in unified(bindings, pairs):
                            yield extended, (age, (name, row)), checks
            case nodes.Bind(variable, value):
                for extended in unified(bindings, [(variable, self.value(value, bindings))]):
                    yield extended, (0, None), ()
            case nodes.Member(nodes.Variable() as variable, collection, dense=False):
                for place, member in enumerate(self._members(collection, bindings)):
                    for extended in unified(bindings, [(variable, member)]):
                        yield extended, (place, None), ()
            case nodes.Or(branches):
                names = sorted(lacking(condition, bindings))
                if not set(names) <= binds([condition]):
                    raise NotYet
                found = [match.bindings for branch in branches for match in self.matches(branch, bindings)]
                for values in dict.fromkeys(tuple(each[name] for name in names) for each in found):
                    yield bindings | dict(zip(names, values, strict=True)), (0, None), ()
            case _:
                if self._holds(condition, bindings):
                    yield bindings, (0, None), ()

    def _holds(self, condition, bindings):
        if lacking(condition, bindings):
            raise NotYet
        match condition:
            case nodes.Not(conditions):
                return not self.matches(conditions, bindings)
            case nodes.Exists(conditions):
                return bool(self.matches(conditions, bindings))
            case nodes.Forall(left, right):
                return all(self.matches(right, match.bindings) for match in self.matches(left, bindings))
            case nodes.Member(element, nodes.Range(low, high), dense=True):
                value, low, high = self.row((element, low, high), bindings)
                return isinstance(value, int | float | Decimal) and low <= value <= high
            case nodes.Member(element, collection):
                return self.value(element, bindings) in self._members(collection, bindings)
        value = self.value(condition.expression, bindings)
        if not isinstance(value, Truth):
            raise TypeError(f"{value!r} is neither true nor false")
        return bool(value)

    def _members(self, collection, bindings):
        match collection:
            case nodes.TypeSet(name):
                return list(self.program.types[name])
            case nodes.Range(low, high):
                return range(whole(self.value(low, bindings)), whole(self.value(high, bindings)) + 1)
        return list(dict.fromkeys(self.row(collection.items, bindings)))

    def row(self, expressions, bindings):
        return tuple(self.value(expression, bindings) for expression in expressions)

    def value(self, node, bindings):
        if lacking(node, bindings):
            raise NotYet
        return tidy(self._value(node, bindings))

    def stored(self, relation, row):
        def held(field, value):
            if field.is_decimal:
                return decimal(value, field.places or 0)
            return float(value) if field.type == "float" and value is not None else whole(value)

        return relation, tuple(held(*pair) for pair in zip(self.program.relations[relation].fields, row, strict=True))

    def _value(self, node, bindings):
        match node:
            case nodes.Literal(value):
                return value
            case nodes.Variable(name):
                return bindings[name]
            case nodes.Constant(name):
                return self.program.constants[name]
            case nodes.FieldOf(fact, _, int(column)):
                return bindings[fact.name][column]
            case nodes.Unary(sign, operand):
                return SIGNS[sign](self.value(operand, bindings))
            case nodes.OperatorChain(signs, operands):
                return self._chain(signs, operands, bindings)
            case nodes.Call(name, arguments, True):
                return BUILTINS[name](*self.row(arguments, bindings))
            case nodes.Call(name, arguments):
                function = self.program.functions[name]
                return self.value(
                    function.body, dict(zip(function.parameters, self.row(arguments, bindings), strict=True))
                )
            case nodes.Exists():
                return self._holds(node, bindings)
            case nodes.Conditional(test, chosen, otherwise):
                return self.value(chosen if self._holds(test, bindings) else otherwise, bindings)
            case nodes.Format(pieces):
                values = [self.row(piece, bindings) for piece in pieces]
                return "".join(format(value, form) if form else text(value) for value, form in values)
            case nodes.Coercion(inner):
                return self.value(inner, bindings)
            case nodes.Aggregate(name, element, conditions, _, separator):
                values = [self.value(element, match.bindings) for match in self.matches(conditions, bindings)]
                if name == "join":
                    return self.value(separator, bindings).join(map(text, integers_first(values)))
                if not values and name in ("min", "max", "mean", "the"):
                    raise NoValue
                return AGGREGATES[name](values)
        raise NotImplementedError(node)

    def _chain(self, signs, operands, bindings):
        left = self.value(operands[0], bindings)
        for sign, operand in zip(signs, operands[1:], strict=True):
            if (sign == "and" and not left) or (sign == "or" and left):
                return left
            right = self.value(operand, bindings)
            if sign in COMPARISONS and not COMPARISONS[sign](left, right):
                return False
            left = OPERATORS[sign](left, right) if sign in OPERATORS else right
        return True if signs[0] in COMPARISONS else left

    def simple_effects(self, effects, bindings):
        """Each effect but `forall`, with its bindings, in order."""
        for effect in effects:
            if isinstance(effect, nodes.ForEach):
                for match in self.matches(effect.conditions, bindings):
                    yield from self.simple_effects(effect.effects, match.bindings)
            else:
                yield effect, bindings

    def changes(self, effects, bindings, is_step=False):
        """The set of facts that would go, and the list of those that would come. Commands are passed over."""
        retracted, modified, asserted, worked_out = set(), {}, [], set()
        for effect, values in self.simple_effects(effects, bindings):
            match effect:
                case nodes.Assert(relation, arguments):
                    asserted.append((relation, self.row(arguments, values)))
                case nodes.Retract(pattern):
                    retracted |= {match.facts[0] for match in self.matches([pattern], values)}
                case nodes.RetractFact(fact, relation):
                    retracted.add((relation, values[fact.name]))
                case nodes.Modify(fact, relation, changes):
                    row = values[fact.name]
                    if (relation, row) not in modified:
                        modified[relation, row] = {}, list(row)
                        asserted.append((relation, modified[relation, row][1]))
                    given, new_row = modified[relation, row]
                    for column, expression in changes:
                        new_row[column] = self.value(expression, values)
                        if given.setdefault(column, new_row[column]) != new_row[column]:
                            raise Conflict
                        if is_computed(expression, conditions_around(effect, effects), self.program):
                            if (relation, row, column) in worked_out:
                                raise Conflict
                            worked_out.add((relation, row, column))
        staying = self.facts.keys() - retracted - modified.keys()
        results = [(relation, tuple(new_row)) for (relation, _), (_, new_row) in modified.items()]
        if retracted & modified.keys() or (not is_step and len(set(results) - staying) < len(results)):
            raise Conflict
        added = dict.fromkeys(self.stored(*fact) for fact in asserted)
        return (retracted | modified.keys()) - added.keys(), [fact for fact in added if fact not in self.facts]
