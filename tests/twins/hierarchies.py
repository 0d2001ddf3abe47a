"""Small random hierarchies, as plain data for the twin and as text in either language."""

from itertools import combinations, product
from typing import NamedTuple

TYPES = {"thing": ("a", "b", "c"), "special": ("a", "b")}
FLUENTS = {"p": 1, "q": 1, "flag": 0}
PREDICATES = FLUENTS | {"link": 2}


class Literal(NamedTuple):
    holds: bool
    atom: tuple  # a predicate or "=", and then terms. A term is an object or a ?variable.


class Action(NamedTuple):
    name: str
    parameters: dict  # each with its type
    conditions: list
    effects: list
    cost: int


class Forall(NamedTuple):
    variable: str
    atom: tuple
    subtasks: list


class Method(NamedTuple):
    name: str
    head: tuple  # as an atom; empty for the top network
    parameters: dict
    conditions: list
    subtasks: list  # each as an atom, or a Forall
    orderings: list | None  # pairs of indexes; None for the written order


class Hierarchy:
    """`is_partial` gives HDDL networks that are partly ordered. `has_changing_forall` gives pddl-lite a `forall` over
    facts that steps change, whose order is not defined: the twin takes the objects in order, and accepts any."""

    def __init__(self, rng, is_hddl, is_partial=False, has_changing_forall=False):
        self._rng, self.is_hddl, self._is_partial = rng, is_hddl, is_partial and is_hddl
        self._ranges = ["link", "p"] if has_changing_forall else ["link"]
        self.has_costs = rng.random() < 0.5
        atoms = [(name, *row) for name, width in PREDICATES.items() for row in product(TYPES["thing"], repeat=width)]
        self.facts = [atom for atom in atoms if rng.random() < 0.45]
        self.actions = {f"do{number}": self._action(f"do{number}") for number in range(rng.randint(2, 4))}
        self.compound = {f"task{number}": rng.choice([0, 1, 1, 2]) for number in range(rng.randint(1, 3))}
        tasks = [name for name in self.compound for _ in range(rng.randint(1, 3))]
        rng.shuffle(tasks)
        self.methods = [self._method(f"way{number}", task) for number, task in enumerate(tasks)]
        for task in [task for task in self.compound if rng.random() < 0.7]:  # or most would have no plan
            given = dict.fromkeys(self._variables("?h", self.compound[task]), "thing")
            steps = [self._atom(name, given) for name in rng.choices(list(self.actions), k=rng.randint(0, 2))]
            self.methods.append(Method(f"last_{task}", (task, *given), given, [], steps, None))
        free = self._variables("?t", rng.choice([0, 0, 1]) * is_hddl)
        first = self._atom(rng.choice(list(self.compound)), free)
        self.top = self._network("", (), free, [], [first, *self._subtasks(free, rng.randint(0, 2))])
        self.goal = self._literals(FLUENTS, {}, rng.choice([0, 0, 1, 1]))
        self.text = self._hddl() if is_hddl else self._pddl_lite()

    def _variables(self, stem, number):
        return {f"{stem}{place}": self._rng.choice(["thing"] * 5 + ["special"]) for place in range(number)}

    def _term(self, variables):
        return self._rng.choice(list(variables) if variables and self._rng.random() < 0.85 else TYPES["thing"])

    def _atom(self, name, variables):
        width = len(self.actions[name].parameters) if name[:2] == "do" else (PREDICATES | self.compound)[name]
        return name, *(self._term(variables) for _ in range(width))

    def _literals(self, widths, variables, number):
        names = self._rng.choices(list(widths), k=number)
        atoms = [(name, *(self._term(variables) for _ in range(widths[name]))) for name in names]
        return [Literal(self._rng.random() < 0.55, atom) for atom in atoms]

    def _action(self, name):
        rng, parameters = self._rng, self._variables("?x", self._rng.choice([0, 1, 1, 2]))
        conditions = self._literals(PREDICATES, parameters, rng.choice([0, 0, 0, 1, 1, 2]))
        effects = self._literals(FLUENTS, parameters, rng.randint(1, 2))
        return Action(name, parameters, conditions, effects, rng.randint(0, 4) if self.has_costs else 1)

    def _method(self, name, task):
        rng, given = self._rng, self._variables("?h", self.compound[task])
        head = self._atom(task, given) if rng.random() < 0.25 else (task, *given)
        parameters = {each: given[each] for each in head if each in given} | self._variables(
            "?f", rng.choice([0, 0, 1, 2])
        )
        conditions = self._literals(PREDICATES, parameters, rng.choice([0, 0, 1, 1, 2]))
        if len(parameters) > 1 and rng.random() < 0.3:
            conditions.append(Literal(rng.random() < 0.3, ("=", *rng.sample(list(parameters), 2))))
        subtasks = self._subtasks(parameters, rng.choice([0, 1, 1, 2, 2, 3]))
        if rng.random() < 0.2:  # recursion, at the left or the right
            subtasks.insert(rng.choice([0, len(subtasks)]), self._atom(task, parameters))
        return self._network(name, head, parameters, conditions, subtasks)

    def _subtasks(self, variables, number, depth=0):
        rng, found = self._rng, []
        for _ in range(number):
            if not self.is_hddl and depth < 2 and rng.random() < 0.12:
                own, name = f"?e{depth}", rng.choice(self._ranges)
                atom = (name, self._term(variables), own) if name == "link" else (name, own)
                found.append(
                    Forall(own, atom, self._subtasks(variables | {own: "thing"}, rng.randint(1, 2), depth + 1))
                )
            else:
                found.append(self._atom(rng.choice(list(rng.choice([self.actions] * 2 + [self.compound]))), variables))
        return found

    def _network(self, name, head, parameters, conditions, subtasks):
        orderings = None
        if self._is_partial and self._rng.random() < 0.6:
            orderings = [pair for pair in combinations(range(len(subtasks)), 2) if self._rng.random() < 0.3]
        return Method(name, head, parameters, conditions, subtasks, orderings)

    def _pddl_lite(self):
        lines = [f"type {name} = {', '.join(members)}" for name, members in TYPES.items()]
        lines += [f"relation {name}({', '.join(['x', 'y'][:width])})" for name, width in PREDICATES.items()]
        lines += [f"facts {', '.join(map(_call, self.facts))}", f"tasks {_calls(self.top.subtasks)}"]
        lines += [f"goal {', '.join(map(_condition, self.goal))}"] * bool(self.goal)
        for name, head, parameters, conditions, subtasks, _ in self.methods:
            # A type in the head would make a literal of another an error, and not just a task that fails.
            tests = [
                *map(_condition, conditions),
                *(f"{each} in [{', '.join(TYPES[kind])}]" for each, kind in parameters.items()),
            ]
            lines.append(
                f"method {name} for {_call(head)}{_clause('if', ', '.join(tests))}{_clause('then', _calls(subtasks))}"
            )
        for name, parameters, conditions, effects, cost in self.actions.values():
            head = _call((name, *(f"{each}: [{', '.join(TYPES[kind])}]" for each, kind in parameters.items())))
            tests, changes = (", ".join(map(_condition, part)) for part in (conditions, effects))
            lines.append(f"operator {head} cost {cost}{_clause('if', tests)} then {changes}")
        return "\n".join(lines) + "\n"

    def _hddl(self):
        predicates = (
            f"({name} {_typed(dict.fromkeys(['?x', '?y'][:width], 'thing'))})" for name, width in PREDICATES.items()
        )
        lines = [
            "(define (domain made) (:requirements :typing :hierarchy :method-preconditions :negative-preconditions)",
            "(:types special - thing) (:constants a b - special c - thing)",
            f"(:predicates {' '.join(predicates)})" + " (:functions (total-cost))" * self.has_costs,
        ]
        for name, width in self.compound.items():
            lines.append(f"(:task {name} :parameters ({_typed(dict.fromkeys(['?x', '?y'][:width], 'thing'))}))")
        for method in self.methods:
            plain = [each for each in method.conditions if each.atom[0] != "="]
            equalities = [each for each in method.conditions if each.atom[0] == "="]
            lines.append(
                f"(:method {method.name} :parameters ({_typed(method.parameters)}) :task {_form(method.head)}"
                f" :precondition {_all(plain)} {self._hddl_network(method)} :constraints {_all(equalities)})"
            )
        for name, parameters, conditions, effects, cost in self.actions.values():
            changes = _all(effects, f" (increase (total-cost) {cost})" * self.has_costs)
            lines.append(
                f"(:action {name} :parameters ({_typed(parameters)})"
                f" :precondition {_all(conditions)} :effect {changes})"
            )
        lines += [
            ")\n(define (problem one) (:domain made)",
            f"(:htn :parameters ({_typed(self.top.parameters)}) {self._hddl_network(self.top)})",
            f"(:init {' '.join(map(_form, self.facts))})" + f" (:goal {_all(self.goal)})" * bool(self.goal),
            "(:metric minimize (total-cost))" * self.has_costs + ")",
        ]
        return "\n".join(lines) + "\n"

    def _hddl_network(self, method):
        rng, subtasks, pairs = self._rng, method.subtasks, method.orderings
        if pairs is None and rng.random() < 0.5:
            return f"{rng.choice([':ordered-subtasks', ':ordered-tasks'])} (and {' '.join(map(_form, subtasks))})"
        pairs = [(index, index + 1) for index in range(len(subtasks) - 1)] if pairs is None else pairs
        written = [f"(s{index} {_form(subtasks[index])})" for index in rng.sample(range(len(subtasks)), len(subtasks))]
        ordering = " ".join(f"(< s{one} s{other})" for one, other in pairs)
        return f"{rng.choice([':subtasks', ':tasks'])} (and {' '.join(written)}) :ordering (and {ordering})"


def _clause(word, text):
    return text and f" {word} {text}"


def _call(atom):
    return f"{atom[0]}({', '.join(atom[1:])})" if atom[1:] else atom[0]


def _calls(subtasks):
    return ", ".join(
        f"forall ({_call(each.atom)}: {_calls(each.subtasks)})" if isinstance(each, Forall) else _call(each)
        for each in subtasks
    )


def _condition(literal):
    holds, atom = literal
    return f"{atom[1]} {'==' if holds else '!='} {atom[2]}" if atom[0] == "=" else "not " * (not holds) + _call(atom)


def _form(atom):
    return f"({' '.join(atom)})"


def _all(literals, more=""):
    return f"(and {' '.join(_form(atom) if holds else f'(not {_form(atom)})' for holds, atom in literals)}{more})"


def _typed(parameters):
    return " ".join(f"{name} - {kind}" for name, kind in parameters.items())
