"""Small random programs with time, in both languages: as data for the twin in `temporal.py`, and as text.

A formula is ("atom", predicate, *terms), ("not", f), ("and", *fs), ("or", *fs), ("exists", variable, f),
("forall", variable, guard, f), or in PDDL (sign, amount, amount). An amount is a number, "?duration" or
("value", function, *terms). An effect is ("add" | "delete", atom), ("when", variable or None, formula, effect),
or in PDDL ("increase" | "decrease" | "assign", value, amount) and ("earlier", formula at start, effect at end).
"""

from typing import NamedTuple

OBJECTS = ("a", "b")
FLUENTS = {"u": 0, "v": 0, "w": 0, "p": 1, "q": 1}
STATICS = {"s": 1, "link": 2}
FUNCTIONS = {"fuel": 0, "load": 1}
TRUE = ("and",)


class Action(NamedTuple):
    """Its parameter is ?x. In pddl-lite only `start` has conditions, and only `at_end` effects.

    `bounds` are pairs of a sign and an amount; None for an instantaneous action. Some fact of `some` must hold.
    """

    name: str
    bounds: tuple | None
    start: tuple
    over_all: tuple = ()
    end: tuple = ()
    at_start: tuple = ()
    at_end: tuple = ()
    uses: tuple = ()
    some: str | None = None


class Model(NamedTuple):
    """`derived` is what d(?x) stands for. `timed` has pairs of a time and an effect."""

    is_pddl: bool
    actions: tuple
    atoms: frozenset
    numbers: dict
    derived: tuple
    goal: tuple
    timed: tuple = ()
    capacities: dict = {}  # noqa: RUF012 (never changed)
    invariant: tuple = TRUE
    has_metric: bool = False

    @property
    def text(self):
        return _pddl(self) if self.is_pddl else _lite(self)


class Generator:
    """`plain` keeps to literals and fixed durations."""

    def __init__(self, rng, is_pddl, plain=False):
        self.rng, self.is_pddl, self.plain = rng, is_pddl, plain

    def model(self):
        rng = self.rng
        atoms = frozenset(atom for atom in ground_atoms(FLUENTS | STATICS) if rng.random() < 0.5)
        actions = tuple(self._action(f"do{number}") for number in range(rng.randint(2, 4)))
        derived = self._formula(["?x"], 2, has_derived=False)
        goal = ("and", *(self._literal([], FLUENTS) for _ in range(rng.randint(1, 3))))
        if self.is_pddl:
            numbers = {term: rng.randint(0, 4) for term in ground_atoms(FUNCTIONS)}
            times = rng.sample([0, 1, 2, 3.5, 5, 40], rng.choice([0, 0, 1, 2, 3]))
            timed = tuple((time, self._timed_effect()) for time in sorted(times))
            return Model(True, actions, atoms, numbers, derived, goal, timed, has_metric=rng.random() < 0.3)
        invariant = TRUE
        if rng.random() < 0.35 and not self.plain:
            pair = [self._literal(["?y"], FLUENTS) for _ in range(2)]
            invariant = ("forall", "?y", TRUE, ("or", *pair))
        return Model(False, actions, atoms, {}, derived, goal, (), {"crane": rng.randint(1, 3)}, invariant)

    def _action(self, name):
        rng = self.rng
        bounds = (("=", rng.choice([0, 1, 1, 2, 3, 0.1, 0.2, 2.5])),)
        if not self.is_pddl:
            uses = tuple(rng.choices(["crane", "crane", "van", "?x"], k=rng.choice([0, 0, 1, 1, 2])))
            some = rng.choice("pq") if rng.random() < 0.15 and not self.plain else None
            return Action(name, bounds, self._conditions(2), at_end=self._effects(1, 2), uses=uses, some=some)
        if rng.random() < 0.15 and name != "do0":  # with no durative action, it would not be temporal
            return Action(name, None, self._conditions(2), at_start=self._effects(1, 2, has_duration=False))
        if not self.plain and rng.random() < 0.3:
            computed = ("value", "load", "?x")
            bounds = rng.choice([(("=", computed),), ((">=", 1), ("<=", 3)), ((">=", 0.5), ("<=", computed))])
        late = self._effects(1, 2)
        if not self.plain and rng.random() < 0.15:
            late += (("earlier", self._literal(["?x"], FLUENTS), self._change(["?x"])),)
        parts = self._conditions(2), self._conditions(1), self._conditions(rng.randint(0, 1))
        return Action(name, bounds, *parts, self._effects(0, 2), late)

    def _conditions(self, most):
        return tuple(self._formula(["?x"], 2) for _ in range(self.rng.randint(0, most)))

    def _atom(self, scope, predicates):
        name = self.rng.choice(list(predicates))
        return ("atom", name, *self.rng.choices([*scope, *scope, *OBJECTS], k=predicates[name]))

    def _literal(self, scope, predicates):
        atom = self._atom(scope, predicates)
        return atom if self.rng.random() < 0.6 else ("not", atom)

    def _value(self, scope):
        return ("value", *self._atom(scope, FUNCTIONS)[1:])

    def _formula(self, scope, depth, has_derived=True):
        rng = self.rng
        kind = "literal" if self.plain or not depth else rng.choice(["literal"] * 4 + ["or", "and", "exists", "forall"])
        if kind == "literal":
            if self.is_pddl and not self.plain and rng.random() < 0.2:
                return (rng.choice([">=", "<="]), self._value(scope), rng.randint(1, 3))
            derived = {"d": 1} if has_derived and not self.plain and rng.random() < 0.5 else {}
            return self._literal(scope, FLUENTS | derived | (STATICS if depth < 2 else {}))
        if kind in ("or", "and"):
            parts = (kind, *(self._formula(scope, depth - 1, has_derived) for _ in range(2)))
            return ("not", parts) if kind == "and" and not self.is_pddl else parts
        variable = f"?y{depth}"
        body = self._formula([*scope, variable], depth - 1, has_derived)
        if kind == "exists":
            return (kind, variable, body)
        return (kind, variable, self._atom([*scope, variable], {"link": 2, "s": 1, "p": 1}), body)

    def _change(self, scope):
        return (self.rng.choice(["add", "add", "delete"]), self._atom(scope, FLUENTS))

    def _effects(self, least, most, has_duration=True):
        rng, effects = self.rng, []
        for _ in range(rng.randint(least, most)):
            if self.plain or rng.random() < 0.8:
                effects.append(self._change(["?x"]))
            else:
                variable = rng.choice([None, "?z"])
                scope = ["?x", variable] if variable else ["?x"]
                effects.append(("when", variable, self._formula(scope, 1), self._change(scope)))
        if self.is_pddl and not self.plain and rng.random() < 0.35:
            amount = rng.choice([1, 1, 2, self._value(["?x"]), *["?duration"] * has_duration])
            effects.append((rng.choice(["increase", "increase", "decrease", "assign"]), self._value(["?x"]), amount))
        return tuple(effects)

    def _timed_effect(self):
        is_number = not self.plain and self.rng.random() < 0.2
        return ("assign", self._value([]), self.rng.randint(0, 4)) if is_number else self._change([])


def ground_atoms(arities):
    rows = {0: [()], 1: [(a,) for a in OBJECTS], 2: [(a, b) for a in OBJECTS for b in OBJECTS]}
    return [(name, *row) for name, arity in arities.items() for row in rows[arity]]


def _form(item):
    match item:
        case ("atom" | "value", *words):
            return f"({' '.join(words)})"
        case ("exists", variable, body):
            return f"(exists ({variable}) {_form(body)})"
        case ("forall", variable, guard, body):
            return f"(forall ({variable}) (imply {_form(guard)} {_form(body)}))"
        case ("add", atom):
            return _form(atom)
        case ("delete", atom):
            return f"(not {_form(atom)})"
        case ("when", variable, condition, effect):
            inner = f"(when {_form(condition)} {_form(effect)})"
            return f"(forall ({variable}) {inner})" if variable else inner
        case (head, *parts) if isinstance(item, tuple):
            return f"({' '.join([head, *map(_form, parts)])})"
    return str(item)


def _timed_form(time, item):
    match item:
        case ("earlier", condition, effect):
            return f"(when (at start {_form(condition)}) (at end {_form(effect)}))"
        case ("when", variable, condition, effect):
            inner = f"(when ({time} {_form(condition)}) ({time} {_form(effect)}))"
            return f"(forall ({variable}) {inner})" if variable else inner
    return f"({time} {_form(item)})"


def _pddl_action(action):
    if action.bounds is None:
        parts = f":precondition {_form(('and', *action.start))} :effect {_form(('and', *action.at_start))}"
        return f"(:action {action.name} :parameters (?x) {parts})"

    def joined(*timed):
        return f"(and {' '.join(_timed_form(time, item) for time, items in timed for item in items)})"

    bounds = [f"({sign} ?duration {_form(amount)})" for sign, amount in action.bounds]
    return f"""(:durative-action {action.name} :parameters (?x)
    :duration {bounds[0] if len(bounds) == 1 else f"(and {' '.join(bounds)})"}
    :condition {joined(("at start", action.start), ("over all", action.over_all), ("at end", action.end))}
    :effect {joined(("at start", action.at_start), ("at end", action.at_end))})"""


def _pddl(model):
    def declared(arities):
        return " ".join(f"({' '.join([name, *['?a', '?b'][:arity]])})" for name, arity in arities.items())

    facts = [f"({' '.join(atom)})" for atom in sorted(model.atoms)]
    facts += [f"(= ({' '.join(term)}) {value})" for term, value in model.numbers.items()]
    facts += [f"(at {time} {_form(effect).replace('assign', '=')})" for time, effect in model.timed]
    actions = "\n  ".join(map(_pddl_action, model.actions))
    return f"""(define (domain random)
  (:requirements :adl :fluents :durative-actions :duration-inequalities :timed-initial-literals :derived-predicates)
  (:constants {" ".join(OBJECTS)})
  (:predicates {declared(FLUENTS | STATICS | {"d": 1})}) (:functions {declared(FUNCTIONS)})
  (:derived (d ?x) {_form(model.derived)})
  {actions})
(define (problem random) (:domain random)
  (:init {" ".join(facts)})
  (:goal {_form(model.goal)}) {"(:metric minimize (+ (* 2 (total-time)) (fuel)))" * model.has_metric})
"""


def _condition(item):
    match item:
        case ("atom", name, *terms):
            return f"{name}({', '.join(terms)})" if terms else name
        case ("not", ("and", *parts)):
            return f"not ({', '.join(map(_condition, parts))})"
        case ("not", atom):
            return f"not {_condition(atom)}"
        case ("or", *parts):
            return f"({' or '.join(map(_condition, parts))})"
        case ("exists", variable, body):
            return f"exists ({variable} in thing, {_condition(body)})"
        case ("forall", variable, guard, body):
            guards = "" if guard == TRUE else f", {_condition(guard)}"
            return f"forall ({variable} in thing{guards}: {_condition(body)})"
        case ("add", atom):
            return _condition(atom)
        case ("delete", atom):
            return f"not {_condition(atom)}"
        case ("when", variable, condition, effect):
            return (
                f"forall ({f'{variable} in thing, ' if variable else ''}{_condition(condition)}: {_condition(effect)})"
            )
    return ", ".join(map(_condition, item[1:]))


def _lite(model):
    lines = [f"type thing = {', '.join(OBJECTS)}"]
    for name, arity in (FLUENTS | STATICS).items():
        lines.append(f"relation {name}" + f"({', '.join(['one: thing', 'other: thing'][:arity])})" * bool(arity))
    lines += [f"facts {_condition(('atom', *atom))}" for atom in sorted(model.atoms)]
    lines += [f"capacity {resource}, {units}" for resource, units in model.capacities.items()]
    lines.append(f"derive d(?x) if ?x in thing, {_condition(model.derived)}")
    for action in model.actions:
        conditions = [*map(_condition, action.start), *[f"{action.some}(_)"] * bool(action.some)]
        line = f"operator {action.name}(?x: thing) duration {action.bounds[0][1]}"
        line += f" uses {', '.join(action.uses)}" * bool(action.uses) + f" if {', '.join(conditions)}" * bool(
            conditions
        )
        lines.append(f"{line} then {', '.join(map(_condition, action.at_end))}")
    if model.invariant != TRUE:
        lines.append(f"constraint {_condition(model.invariant)}")
    return "\n".join([*lines, f"goal {_condition(model.goal)}", ""])
