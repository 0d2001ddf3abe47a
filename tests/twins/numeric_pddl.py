"""Random numeric PDDL tasks, with an interpreter that reads them from left to right as a plan validator does.

Formulas are as in the classical twin. A state is its atoms and its ((function, object...), value) pairs.
"""

import operator
from itertools import product
from typing import NamedTuple

from tests.twins.pddl import TYPES, VARIABLES, assignments, ground, typed

PREDICATES = {"on": 0, "p": 1, "link": 2}  # the last is static
FUNCTIONS = {"x": 0, "y": 0, "spent": 0, "level": 1, "used": 1, "flow": 2, "rate": 0, "size": 1}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
UPDATES = {"increase": "+", "decrease": "-", "scale-up": "*", "scale-down": "/", "assign": None}
UNDEFINED = (KeyError, ZeroDivisionError)


def printed(form):
    match form:
        case ("forall" | "exists" as word, variable, kind, body):
            return f"({word} ({variable} - {kind}) {printed(body)})"
        case tuple():
            return f"({' '.join(map(printed, form))})"
    return str(form)


class State(NamedTuple):
    atoms: frozenset
    numbers: frozenset

    def value(self, expression, values):
        match expression:
            case int() | float():
                return expression
            case ("-", operand):
                return -self.value(operand, values)
            case (sign, left, right) if sign in ARITHMETIC:
                return ARITHMETIC[sign](self.value(left, values), self.value(right, values))
        return dict(self.numbers)[ground(expression, values)]

    def holds(self, formula, values):
        """Raises if it meets an undefined value. A quantifier reads all its instances."""
        match formula:
            case ("and" | "or" as word, *parts):
                return (all if word == "and" else any)(self.holds(part, values) for part in parts)
            case ("not", part):
                return not self.holds(part, values)
            case ("imply", premise, conclusion):
                return not self.holds(premise, values) or self.holds(conclusion, values)
            case ("forall" | "exists" as word, variable, kind, body):
                instances = [self.holds(body, values | {variable: each}) for each in TYPES[kind]]
                return all(instances) if word == "forall" else any(instances)
            case ("=", str(left), str(right)):
                return values.get(left, left) == values.get(right, right)
            case (sign, left, right) if sign in COMPARISONS:
                return COMPARISONS[sign](self.value(left, values), self.value(right, values))
        return ground(formula, values) in self.atoms

    def changes(self, effect, values):
        match effect:
            case ("and", *parts):
                return [change for part in parts for change in self.changes(part, values)]
            case ("when", condition, body):
                return self.changes(body, values) if self.holds(condition, values) else []
            case ("forall", variable, kind, body):
                return [change for each in TYPES[kind] for change in self.changes(body, values | {variable: each})]
            case (verb, target, amount) if verb in UPDATES:
                return [(verb, ground(target, values), self.value(amount, values))]
            case ("not", atom):
                return [("delete", ground(atom, values), None)]
        return [("add", ground(effect, values), None)]

    def after(self, changes):
        """None if a fluent is changed twice, other than by increases and decreases."""
        numbers, verbs = dict(self.numbers), {}
        for verb, target, amount in changes:
            verbs.setdefault(target, []).append(verb)
            if verb in UPDATES:
                numbers[target] = amount if verb == "assign" else ARITHMETIC[UPDATES[verb]](numbers[target], amount)
        if any(len(each) > 1 and {"assign", "scale-up", "scale-down"} & set(each) for each in verbs.values()):
            return None
        deleted, added = ({atom for atom in verbs if verb in verbs[atom]} for verb in ("delete", "add"))
        return State(self.atoms - deleted | added, frozenset(numbers.items()))


class Task(NamedTuple):
    actions: list  # each (name, parameters, precondition, effect)
    start: State
    goal: tuple
    metric: tuple | None  # a direction and an expression

    def steps(self, state):
        """The successor for each step that applies."""
        steps = {}
        for name, parameters, precondition, effect in self.actions:
            for values in assignments(parameters):
                try:
                    if state.holds(precondition, values) and (after := state.after(state.changes(effect, values))):
                        steps[name, tuple(values.values())] = after
                except UNDEFINED:
                    pass
        return steps

    def score(self, state, length):
        """The metric of a plan that ends in the state; None if it is no plan."""
        timed = state._replace(numbers=state.numbers | {(("total-time",), length)})
        try:
            if state.holds(self.goal, {}):
                return timed.value(self.metric[1], {}) if self.metric else length
        except UNDEFINED:
            pass
        return None

    def texts(self):
        def declared(arities):
            return " ".join(
                f"({name} {typed(dict.fromkeys(VARIABLES[:arity], 'object'))})" for name, arity in arities.items()
            )

        domain = [
            "(define (domain random) (:requirements :adl :fluents)",
            "(:types left right vacant) (:constants a b - left c - right)",
            f"(:predicates {declared(PREDICATES)}) (:functions {declared(FUNCTIONS)})",
            *(
                f"(:action {name} :parameters ({typed(parameters)})\n"
                f"  :precondition {printed(precondition)}\n  :effect {printed(effect)})"
                for name, parameters, precondition, effect in self.actions
            ),
            ")",
        ]
        facts = [*sorted(self.start.atoms), *(("=", *pair) for pair in sorted(self.start.numbers))]
        problem = [
            "(define (problem random) (:domain random)",
            f"(:init {' '.join(map(printed, facts))})",
            f"(:goal {printed(self.goal)})",
            f"{printed((':metric', *self.metric)) if self.metric else ''})",
        ]
        return "\n".join(domain), "\n".join(problem)


class Writer:
    """Numbers are small multiples of powers of 2, so that no sum depends on its order."""

    def __init__(self, rng):
        self.rng = rng
        self.depth = rng.choice((0, 1, 2, 2))
        self.fluents = rng.sample(["x", "y", "level", "flow"], 2)
        self.readable = [*self.fluents, "rate", "size"]

    def kind(self):
        return self.rng.choices(("left", "right", "object", "vacant"), (5, 1, 8, 0.3))[0]

    def applied(self, names, scope):
        name = self.rng.choice(names)
        arity = (PREDICATES | FUNCTIONS)[name]
        return name, *(self.rng.choice([*scope] * 5 + ["a", "b", "c"]) for _ in range(arity))

    def divisor(self, scope):
        return self.rng.choice((2, 0.5, self.applied(["rate", "size"], scope)))

    def expression(self, scope, depth, names=None):
        match self.rng.choice(("number", "term", "term", *("+", "-", "*", "/", "minus") * (depth > 0))):
            case "number":
                return self.rng.choice((0, 1, 1, 2, 3, 0.5, -1))
            case "term":
                return self.applied(names or self.readable, scope)
            case "minus":
                return "-", self.expression(scope, depth - 1, names)
            case "/":
                return "/", self.expression(scope, depth - 1, names), self.divisor(scope)
            case sign:
                return sign, *(self.expression(scope, depth - 1, names) for _ in range(2))

    def formula(self, scope, depth):
        rng = self.rng
        nested = ("and", "or", "or", "imply", "not", "forall", "exists") if depth > 0 else ()
        match word := rng.choice(("atom", "compare", "compare", *nested)):
            case "and" | "or" | "imply":
                return word, *(
                    self.formula(scope, depth - 1) for _ in range(2 if word == "imply" else rng.randint(2, 3))
                )
            case "not":
                return word, self.formula(scope, depth - 1)
            case "forall" | "exists":
                variable = rng.choice(VARIABLES)
                return word, variable, self.kind(), self.formula([*scope, variable], depth - 1)
            case "compare":
                return rng.choice(list(COMPARISONS)), self.applied(self.readable, scope), self.expression(scope, 1)
        if len(scope) > 1 and rng.random() < 0.3:
            return "not", ("=", *rng.sample(list(scope), 2))
        return self.applied(list(PREDICATES), scope)

    def effect(self, scope, depth):
        rng = self.rng
        match rng.choice(("atom", "update", "update", "update", "total", *("when", "forall") * 2 * (depth > 0))):
            case "atom":
                atom = self.applied(["on", "p"], scope)
                return rng.choice((atom, ("not", atom)))
            case "when":
                return "when", self.formula(scope, depth - 1), ("and", self.effect(scope, 0), self.effect(scope, 0))
            case "forall":
                variable = rng.choice(VARIABLES)
                return "forall", variable, self.kind(), self.effect([*scope, variable], depth - 1)
            case "total":
                amount = rng.choice((1, 2, self.applied(["size"], scope), self.expression(scope, 1, ["rate", "size"])))
                return "increase", self.applied(["spent", "used"], scope), amount
        verb = rng.choices(list(UPDATES), (5, 4, 1, 1, 3))[0]
        amount = self.divisor(scope) if verb == "scale-down" else self.expression(scope, rng.randint(0, 1))
        return verb, self.applied(self.fluents, scope), amount

    def action(self, name):
        rng = self.rng
        scope = {variable: self.kind() for variable in VARIABLES[: rng.randint(0, 2)]}
        conditions = [self.formula(scope, self.depth) for _ in range(rng.randint(0, 2))]
        return name, scope, ("and", *conditions), ("and", *(self.effect(scope, self.depth) for _ in range(3)))

    def metric(self, numbers):
        rng = self.rng
        defined = [term for term in numbers if term[0] in self.fluents] or [1]
        totals = [term for term in numbers if term[0] in ("spent", "used")]
        total = "+", rng.choice(totals), ("*", rng.choice((2, 0.5)), rng.choice([*totals, ("total-time",)]))
        other = rng.choice(list(ARITHMETIC)), rng.choice(defined), rng.choice([*totals, ("total-time",)])
        return rng.choice(
            (
                None,
                ("minimize", ("spent",)),
                *[("minimize", total)] * 2,
                ("maximize", ("-", total)),
                ("minimize", other),
            )
        )

    def task(self):
        rng = self.rng

        def instances(arities):
            return [(name, *row) for name, arity in arities.items() for row in product("abc", repeat=arity)]

        missing = rng.choice((0, 0, 0.1, 0.3))
        numbers = {term: rng.choice((0, 1, 2, 2, 4, 0.5)) for term in instances(FUNCTIONS) if rng.random() >= missing}
        numbers |= {term: 0 for term in numbers if term[0] == "used"} | {("spent",): rng.choice((0, 0, 0, 3))}
        start = State(
            frozenset(atom for atom in instances(PREDICATES) if rng.random() < 0.4), frozenset(numbers.items())
        )
        actions = [self.action(f"act{number}") for number in range(3)]
        return Task(actions, start, self.formula([], self.depth), self.metric(numbers))
