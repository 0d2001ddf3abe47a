"""Judges plans in time for the models of `temporal_programs.py`, with sets, fractions and every pair of steps.

A plan is a list of (action, object, start, duration).
"""

from fractions import Fraction
from itertools import combinations, permutations
from typing import NamedTuple

from tests.twins.temporal_programs import OBJECTS

SEPARATION = Fraction(1, 1000)


class Verdict(NamedTuple):
    """`status` is "fails", "misses the goal" or "valid"."""

    status: str
    state: tuple | None = None
    makespan: Fraction | None = None


FAILS = Verdict("fails")


def exact(number):
    return Fraction(str(number))


def ground(item, names):
    if isinstance(item, tuple):
        return tuple(ground(part, names) for part in item)
    return names.get(item, item) if isinstance(item, str) else item


def instances(formula):
    """A quantifier as the `or` of its instances, and whether that is negated."""
    if formula[0] == "exists":
        return [ground(formula[2], {formula[1]: each}) for each in OBJECTS]
    _, variable, guard, body = formula
    return [ground(("and", guard, ("not", body)), {variable: each}) for each in OBJECTS]


def amount(item, numbers):
    return numbers[item[1:]] if isinstance(item, tuple) else item


class World(NamedTuple):
    """With `unknown` atoms, or no `numbers`, a formula may be None."""

    model: object
    atoms: frozenset
    numbers: dict | None
    unknown: frozenset = frozenset()

    def value(self, formula):
        match formula:
            case ("atom", "d", thing):
                return self.value(ground(self.model.derived, {"?x": thing}))
            case ("atom", *atom):
                return None if tuple(atom) in self.unknown else tuple(atom) in self.atoms
            case ("not", inner):
                return None if self.value(inner) is None else not self.value(inner)
            case ("and", *parts):
                return self.value(("not", ("or", *(("not", part) for part in parts))))
            case ("or", *parts):
                values = [self.value(part) for part in parts]
                return True if True in values else None if None in values else False
            case ("exists", *_):
                return self.value(("or", *instances(formula)))
            case ("forall", *_):
                return self.value(("not", ("or", *instances(formula))))
        sign, left, right = formula
        if left[1:] in self.unknown:
            return None
        return amount(left, self.numbers) >= right if sign == ">=" else amount(left, self.numbers) <= right

    def reads(self, formula):
        """The unknowns that could bear on a formula: none in a part whose value is settled."""
        match formula:
            case ("value", *term):
                return {tuple(term)}
            case _ if not isinstance(formula, tuple) or self.value(formula) is not None:
                return set()
            case ("atom", "d", thing):
                return self.reads(ground(self.model.derived, {"?x": thing}))
            case ("atom", *atom):
                return {tuple(atom)}
        parts = instances(formula) if formula[0] in ("exists", "forall") else formula[1:]
        return {key for part in parts for key in self.reads(part)}

    def footprint(self, conditions, others):
        """A condition that is a literal reads its atom in any case."""
        atoms = [each[1] if each[0] == "not" else each for each in conditions]
        plain = {each[1:] for each in atoms if each[0] == "atom"}
        return plain | {key for formula in (*conditions, *others) for key in self.reads(formula)}

    def holds(self, formulas):
        return all(map(self.value, formulas))

    def fired(self, effects):
        """The effects that take place, each with its key and any amount; and the formulas that were looked at."""
        fired, looked = [], []
        for effect in effects:
            cases = [(("and",), effect)]
            if effect[0] == "when":
                cases = [ground(effect[2:], {effect[1]: each}) for each in OBJECTS]
            for condition, (kind, target, *rest) in cases:
                looked += [condition, *rest]
                if self.value(condition):
                    fired.append((kind, target[1:], *(amount(each, self.numbers) for each in rest)))
        return fired, looked

    def after(self, fired):
        atoms = self.atoms - {key for kind, key, *_ in fired if kind == "delete"}
        numbers = dict(self.numbers)
        for kind, key, *rest in fired:
            if rest:
                numbers[key] = (
                    rest[0] if kind == "assign" else numbers[key] + rest[0] * (1 if kind == "increase" else -1)
                )
        return self._replace(atoms=atoms | {key for kind, key, *_ in fired if kind == "add"}, numbers=numbers)


def judge(model, plan, is_strict=True):
    """A fact that is asserted or retracted, and yet never changes, is taken to vary if the judge `is_strict`.

    If not, only a plain literal reads it. Either is safe, and a validator's verdict must be one of the two.
    """
    actions = {action.name: action for action in model.actions}
    steps = [
        (ground_action(actions[name], thing, duration), exact(start), exact(start) + exact(duration))
        for name, thing, start, duration in plan
    ]
    states = [World(model, model.atoms, model.numbers)]
    if not (_pddl if model.is_pddl else _lite)(model, steps, states, is_strict):
        return FAILS
    last = states[-1]
    makespan = max((start if action.bounds is None else end for action, start, end in steps), default=0)
    return Verdict("valid" if last.value(model.goal) else "misses the goal", (last.atoms, last.numbers), makespan)


def ground_action(action, thing, duration):
    return type(action)(*ground(tuple(action), {"?x": thing, "?duration": duration}))


def _throughout(states, fired, is_strict):
    """What is so in all the states."""
    unknown = {atom for one in states for atom in one.atoms ^ states[0].atoms}
    changed = {key[0] for _, key, *amounts in fired if amounts}
    unknown |= {term for term in states[0].numbers if term[0] in changed}
    return states[0]._replace(unknown=frozenset(unknown | {key for _, key, *_ in fired if is_strict}))


def _lite(model, steps, states, is_strict):
    if not states[0].value(model.invariant):
        return False
    if any(end - start != exact(action.bounds[0][1]) for action, start, end in steps):
        return False
    fired, looked, matched = {}, {}, {}

    def begin(index):
        action, world = steps[index][0], states[-1]
        fired[index], looked[index] = world.fired(action.at_end)
        matched[index] = [{atom} for atom in world.atoms if atom[0] == action.some] if action.some else [set()]
        return world.holds(action.start) and matched[index]

    def finish(indexes):
        for order in permutations(indexes):
            trail = [states[-1]]
            for index in order:
                trail.append(trail[-1].after(fired[index]))
            if all(world.value(model.invariant) for world in trail):
                states.extend(trail)
                return True
        return False

    for now in sorted({time for _, *times in steps for time in times}):
        if not finish([index for index, (_, start, end) in enumerate(steps) if start < end == now]):
            return False
        for index, (_, start, end) in enumerate(steps):
            if start == end == now and not (begin(index) and finish([index])):
                return False
        if not all(begin(index) for index, (_, start, end) in enumerate(steps) if now == start < end):
            return False
        held = [each for action, start, end in steps if start <= now < end for each in action.uses]
        for uses in (held, *(action.uses for action, _, _ in steps)):
            if any(uses.count(each) > model.capacities.get(each, 1) for each in uses):
                return False
    world = _throughout(states, [effect for each in fired.values() for effect in each], is_strict)
    for index, (action, start, end) in enumerate(steps):
        others = [
            other for other, (_, begins, ends) in enumerate(steps) if other != index and begins < end and start < ends
        ]
        theirs = {key for other in others for _, key in fired[other]}
        touched = world.footprint(action.start, looked[index])
        touched |= {key for _, key in fired[index]}
        if all(theirs & (touched | match) for match in matched[index]):
            return False
    return True


def _fits(bounds, duration, numbers):
    for sign, limit in bounds:
        excess = duration - exact(amount(limit, numbers))
        if {"=": abs(excess), "<=": excess, ">=": -excess}[sign] > SEPARATION:
            if duration != exact(round(amount(limit, numbers), 2)):
                return False
    return True


def _pddl(model, steps, states, is_strict):
    happenings = [(exact(time), "timed", effect) for time, effect in model.timed]
    for index, (action, start, end) in enumerate(steps):
        happenings += [(start, "start", index), *[(end, "end", index)] * (action.bounds is not None)]
    groups = []
    for time, *happening in sorted(happenings, key=lambda each: each[0]):
        if not groups or time - groups[-1][0] > SEPARATION / 10:
            groups.append((time, []))
        groups[-1][1].append(happening)
    running, carried, instants = set(), {}, []
    for _, group in groups:
        world, taken = states[-1], []
        for kind, owner in group:
            needs, effects, looked = (), (owner,), []
            if kind != "timed":
                action, start, end = steps[owner]
                earlier = [effect for effect in action.at_end if effect[0] == "earlier"]
            if kind == "start":
                if action.bounds is not None:
                    running.add(owner)
                    if not _fits(action.bounds, end - start, world.numbers):
                        return False
                needs, effects = tuple(_conjuncts(action.start)), action.at_start
                looked = [condition for _, condition, _ in earlier] + [limit for _, limit in action.bounds or ()]
                carried[owner] = [effect for _, condition, effect in earlier if world.value(condition)]
            elif kind == "end":
                running.remove(owner)
                needs = tuple(_conjuncts(action.end))
                effects = [effect for effect in action.at_end if effect not in earlier] + carried[owner]
            if not world.holds(needs):
                return False
            fired, conditions = world.fired(effects)
            taken.append((fired, needs, [*looked, *conditions]))
        instants.append(taken)
        for fired, *_ in taken:
            states.append(states[-1].after(fired))
        if not all(states[-1].holds(steps[index][0].over_all) for index in running):
            return False
    world = _throughout(states, [effect for taken in instants for fired, *_ in taken for effect in fired], is_strict)
    return not any(_interfere(world, *pair) for taken in instants for pair in combinations(taken, 2))


def _conjuncts(formulas):
    for formula in formulas:
        yield from _conjuncts(formula[1:]) if formula[0] == "and" else [formula]


def _interfere(world, one, other):
    def touches(fired, needs, others):
        found = {key: {"read"} for key in world.footprint(needs, others)}
        for kind, key, *_ in fired:
            found.setdefault(key, set()).add("increase" if kind == "decrease" else kind)
        return found

    mine, theirs = touches(*one), touches(*other)
    return any(len(both := mine[key] | theirs[key]) > 1 or both == {"assign"} for key in mine.keys() & theirs.keys())


def random_plan(rng, model, tries=14):
    """Steps at random times, each kept if the plan can still be carried out."""
    plan = []
    for _ in range(tries):
        action = rng.choice(model.actions)
        limit = rng.choice(action.bounds)[1] if action.bounds else 0
        duration = rng.randint(0, 4) if isinstance(limit, tuple) else limit
        longer = sorted(
            [*plan, (action.name, rng.choice(OBJECTS), _time(rng, model, plan), duration)], key=lambda s: s[2]
        )
        if len(longer) < 7 and judge(model, longer) != FAILS:
            plan = longer
    return plan


def mutated(rng, model, plan):
    plan, place = list(plan), rng.randrange(len(plan))
    name, thing, start, duration = plan[place]
    match rng.randrange(7):
        case 0:
            del plan[place]
        case 1:
            plan.append((name, rng.choice(OBJECTS), _time(rng, model, plan), duration))
        case 2:
            plan[place] = (name, rng.choice(OBJECTS), start, duration)
        case 3:
            plan[place] = (name, thing, start, round(duration + rng.choice([0.0005, 0.002, 1]), 6))
        case 4:
            rng.shuffle(plan)
        case _:
            plan[place] = (name, thing, _time(rng, model, plan), duration)
    return plan


def _time(rng, model, plan):
    """Most often at, or just beside, something else that happens."""
    times = [0, *(time for time, _ in model.timed), *(t for *_, start, length in plan for t in (start, start + length))]
    shifts = [0, 0, 0, 0.5, -0.5, -1, *([0.001, 0.001, -0.001, 0.00005] if model.is_pddl else [0.1])]
    return max(0, round(rng.choice(times) + rng.choice(shifts), 6))
