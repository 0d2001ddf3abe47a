"""Random PDDL tasks as nested tuples, which are both printed and interpreted, so the translation is tested too.

A formula is as in PDDL, but that a quantifier is (word, variable, type, body).
"""

from itertools import product
from typing import NamedTuple

TYPES = {"left": ("a", "b"), "right": ("c",), "object": ("a", "b", "c"), "(either left right)": ("a", "b", "c")}
TYPES["vacant"] = ()
FLUENTS = {"f": 0, "g": 0, "p": 1, "q": 1, "r": 2}
STATICS = {"link": 2, "mark": 1}
PRICES = {"a": 0, "b": 2, "c": 0.5}
VARIABLES = ("?x", "?y", "?z")


def printed(form):
    match form:
        case ("forall" | "exists" as word, variable, kind, body):
            return f"({word} ({variable} - {kind}) {printed(body)})"
        case ("increase", amount):
            return f"(increase (total-cost) {printed(amount)})"
        case tuple():
            return f"({' '.join(map(printed, form))})"
    return str(form)


def typed(parameters):
    return " ".join(f"{name} - {kind}" for name, kind in parameters.items())


def assignments(parameters):
    for objects in product(*(TYPES[kind] for kind in parameters.values())):
        yield dict(zip(parameters, objects, strict=True))


def ground(atom, values):
    return tuple(values.get(word, word) for word in atom)


def holds(formula, state, values):
    match formula:
        case ("and", *parts):
            return all(holds(part, state, values) for part in parts)
        case ("or", *parts):
            return any(holds(part, state, values) for part in parts)
        case ("not", part):
            return not holds(part, state, values)
        case ("imply", premise, conclusion):
            return not holds(premise, state, values) or holds(conclusion, state, values)
        case ("forall" | "exists" as word, variable, kind, body):
            return (all if word == "forall" else any)(holds(body, state, values | {variable: o}) for o in TYPES[kind])
        case ("=", left, right):
            return values.get(left, left) == values.get(right, right)
    return ground(formula, values) in state


def outcomes(effect, state, values):
    """Each ("add", atom), ("delete", atom) and ("cost", amount) of an effect."""
    match effect:
        case ("and", *parts):
            for part in parts:
                yield from outcomes(part, state, values)
        case ("when", condition, body):
            if holds(condition, state, values):
                yield from outcomes(body, state, values)
        case ("forall", variable, kind, body):
            for each in TYPES[kind]:
                yield from outcomes(body, state, values | {variable: each})
        case ("increase", ("price", term)):
            yield "cost", PRICES[values.get(term, term)]
        case ("increase", amount):
            yield "cost", amount
        case ("not", atom):
            yield "delete", ground(atom, values)
        case _:
            yield "add", ground(effect, values)


class Task(NamedTuple):
    """Also a space for the twin planner."""

    strata: list  # each a list of (predicate, parameters, formula)
    actions: list  # each (name, parameters, precondition, effect)
    init: list
    has_costs: bool
    goal: tuple = ("and",)

    def _closed(self, atoms):
        state = {atom for atom in atoms if atom[0] in FLUENTS | STATICS}
        for axioms in self.strata:
            size = None
            while size != len(state):
                size = len(state)
                for name, parameters, body in axioms:
                    state |= {(name, *v.values()) for v in assignments(parameters) if holds(body, state, v)}
        return frozenset(state)

    @property
    def start(self):
        return self._closed(self.init)

    def is_goal(self, state):
        return holds(self.goal, state, {})

    def steps(self, state):
        steps = {}
        for name, parameters, precondition, effect in self.actions:
            for values in assignments(parameters):
                if holds(precondition, state, values):
                    found = {"add": [], "delete": [], "cost": []}
                    for verb, item in outcomes(effect, state, values):
                        found[verb].append(item)
                    successor = self._closed(state.difference(found["delete"]).union(found["add"]))
                    steps[name, tuple(values.values())] = sum(found["cost"]) if self.has_costs else 1, successor
        return steps

    def text(self):
        axioms = [axiom for stratum in self.strata for axiom in stratum]
        arities = FLUENTS | STATICS | {name: len(parameters) for name, parameters, _ in axioms}
        prices = [f"(= (price {name}) {price})" for name, price in PRICES.items()]
        lines = [
            "(define (domain random) (:requirements :adl :derived-predicates :action-costs)",
            "(:types left right vacant) (:constants a b - left c - right) (:functions (total-cost) (price ?x))",
            f"(:predicates {' '.join(printed((name, *VARIABLES[:arity])) for name, arity in arities.items())})",
            *(f"(:derived ({name} {typed(parameters)}) {printed(body)})" for name, parameters, body in axioms),
            *(
                f"(:action {name} :parameters ({typed(parameters)})\n"
                f"  :precondition {printed(precondition)}\n  :effect {printed(effect)})"
                for name, parameters, precondition, effect in self.actions
            ),
            ")",
            "(define (problem random) (:domain random)",
            f"(:init {' '.join([*map(printed, self.init), *prices])})",
            f"(:goal {printed(self.goal)})",
            "(:metric minimize (total-cost)))" if self.has_costs else ")",
        ]
        return "\n".join(lines)


class Writer:
    """Quantifiers draw on only three variables, so that they often hide one another or share a name."""

    def __init__(self, rng):
        self.rng = rng
        self.depth = rng.choice((0, 1, 2, 2, 3))
        self.fluents = {name: FLUENTS[name] for name in ("p", *rng.sample(["f", "g", "q", "r"], 2))}
        self.readable = self.fluents | STATICS

    def kind(self):
        return self.rng.choices(list(TYPES), (5, 1, 8, 1, 0.3))[0]

    def parameters(self, most):
        return {name: self.kind() for name in VARIABLES[: self.rng.randint(0, most)]}

    def atom(self, predicates, scope):
        name = self.rng.choice(list(predicates))
        return name, *(self.rng.choice([*scope] * 4 + ["a", "b", "c"]) for _ in range(predicates[name]))

    def formula(self, scope, depth, recursive=None, positive=True):
        """The `recursive` predicates stand only under an even number of negations."""
        rng = self.rng
        nested = ("and", "or", "or", "imply", "not", "forall", "forall", "exists") if depth > 0 else ()
        match word := rng.choice(("atom", "atom", "negated", *nested)):
            case "and" | "or":
                return word, *(
                    self.formula(scope, depth - 1, recursive, positive) for _ in range(rng.choice((2, 2, 3)))
                )
            case "imply":
                return word, *(self.formula(scope, depth - 1, recursive, sign) for sign in (not positive, positive))
            case "not" | "negated":
                return "not", self.formula(scope, depth - 1 if word == "not" else 0, recursive, not positive)
            case "forall" | "exists":
                variable = rng.choice(VARIABLES)
                return word, variable, self.kind(), self.formula([*scope, variable], depth - 1, recursive, positive)
        if recursive and positive and rng.random() < 0.5:
            return self.atom(recursive, scope)
        return self.atom({"=": 2} if rng.random() < 0.1 else self.readable, scope)

    def effect(self, scope, depth):
        match self.rng.choice(("add", "add", "add", "delete", "delete", *(("when", "when", "forall") * (depth > 0)))):
            case "delete":
                return "not", self.atom(self.fluents, scope)
            case "when":
                return "when", self.formula(scope, depth - 1), ("and", self.effect(scope, 0), self.effect(scope, 0))
            case "forall":
                variable = self.rng.choice(VARIABLES)
                return "forall", variable, self.kind(), self.effect([*scope, variable], depth - 1)
        return self.atom(self.fluents, scope)

    def stratum(self):
        rng, first = self.rng, len(self.readable)
        heads = {f"d{first + number}": self.parameters(2) for number in range(rng.randint(1, 2))}
        arities = {name: len(parameters) for name, parameters in heads.items()}
        axioms = [
            (name, parameters, self.formula(parameters, max(self.depth, 1), arities))
            for name, parameters in heads.items()
            for _ in range(rng.randint(1, 2))
        ]
        if rng.random() < 0.5:
            name, edge = f"safe{first}", (rng.choice(("link", "r")), "?x", "?y")
            onward = rng.choice(
                (
                    ("forall", "?y", "object", ("imply", edge, (name, "?y"))),
                    ("not", ("exists", "?y", "object", ("and", edge, ("not", (name, "?y"))))),
                    ("exists", "?y", "object", ("and", edge, (name, "?y"))),
                )
            )
            axioms.append((name, {"?x": "object"}, ("or", self.atom(self.fluents, ["?x"]), onward)))
            arities[name] = 1
        self.readable |= arities
        return axioms

    def action(self, name):
        rng, scope = self.rng, self.parameters(2)
        conditions = [self.formula(scope, self.depth) for _ in range(rng.randint(0, 2))]
        effects = [self.effect(scope, self.depth) for _ in range(rng.randint(1, 2))]
        if rng.random() < 0.4:
            conditions.append(self.atom(self.fluents, scope))
            effects.append(("not", conditions[-1]))
        for _ in range(rng.choice((0, 1, 1, 1, 1, 2))):
            cost = "increase", rng.choice((1, 2, 3, 0.25, self.atom({"price": 1}, scope)))
            effects.append(("when", self.formula(scope, 1), cost) if self.depth and rng.random() < 0.05 else cost)
        return name, scope, ("and", *conditions), ("and", *effects)

    def domain(self):
        """A task without its goal."""
        rng = self.rng
        strata = [self.stratum() for _ in range(rng.choice((0, 1, 1, 2)))]
        actions = [self.action(f"act{number}") for number in range(rng.randint(3, 5))]
        atoms = [
            (name, *row) for name, arity in (self.fluents | STATICS).items() for row in product("abc", repeat=arity)
        ]
        return Task(strata, actions, [atom for atom in atoms if rng.random() < 0.4], rng.random() < 0.6)

    def goal(self, start, target):
        """Mostly, how the atoms of a target differ from those at the start, so that it takes steps to get there."""
        literals = [*sorted(target - start), *(("not", atom) for atom in sorted(start - target))]
        conditions = self.rng.sample(literals, min(len(literals), self.rng.choice((2, 5, 12, 12))))
        if not conditions or self.rng.random() < 0.3:
            conditions.append(self.formula([], self.depth))
        return "and", *conditions
