"""Random programs with invariants and objectives, and a twin that goes through all their states."""

import prodsys
from prodsys.language.nodes import Bind, Variable
from tests.planning.tasks import Remembering, walk
from tests.twins.matcher import World
from tests.twins.planner import ProgramSpace

WORLD = """
type place = a, b, c
type robot = r, s
relation tank(who: robot, fuel: int, paint: string = "red")
relation seen(where)
relation dirty(where)
relation lit
facts at(r, a), at(s, b), tank(r, 2), tank(s, 1), used(0), dirty(a), dirty(c), hot(c), rate(r, 2), rate(s, 0.5)
facts road(a, b, 1), road(b, c, 2), road(c, a, 0), road(b, a, 1)
derive crowded(?x) if at(?p, ?x), at(?q, ?x), ?p != ?q
derive burning(?p) if at(?p, ?x), hot(?x), not lit
derive burning(?p) if at(?p, ?x), dirty(?x), lit
function fuel(?p) = the(?f for tank(?p, ?f, _))
"""
OPERATORS = [
    "operator go(?p, ?to) cost ?km if at(?p, ?x), road(?x, ?to, ?km) then at(?p, ?to), not at(?p, ?x)",
    "operator hop(?p: robot, ?to: place) cost 3 then not at(?p, _), at(?p, ?to), seen(?to)",
    "operator drive(?p, ?to) if at(?p, ?x), road(?x, ?to, ?km), tank(?p, ?f, _) as ?t, ?f >= ?km\n"
    "  then at(?p, ?to), not at(?p, ?x), modify ?t(fuel=?f - ?km)",
    "operator fly(?to: place) if at(r, ?x), used(?u), ?u < 3\n"
    "  then at(r, ?to), not at(r, ?x), used(?u + 2), not used(?u)",
    "operator sweep(?x) if at(s, ?x), used(?u), ?u < 3 then not dirty(?x), used(1 + ?u), not used(_)",
    "operator fill(?p) cost 2 if tank(?p, ?f, _) as ?t, ?f < 2 then modify ?t(fuel=?t.fuel + 1)",
    "operator pour(?p, ?q) if tank(?p, ?f, ?c), tank(?q, ?g, ?d), ?p != ?q, ?f > 0, ?g < 2\n"
    "  then tank(?p, ?f - 1, ?c), tank(?q, ?g + 1, ?d), not tank(?q, ?g, ?d), not tank(?p, ?f, ?c)",
    "operator switch then forall (lit: not lit), forall (not lit: lit)",
    "operator light if not lit then lit, not dirty(a)",
    "operator rain cost 2 then forall (dirty(?x), not at(_, ?x): not dirty(?x))",
    "operator look(?x) cost 0 if at(r, ?x), hot(?x) then seen(?x), seen(a)",
    "operator swap if at(r, ?x), at(s, ?y) then at(r, ?y), at(s, ?x), not at(r, ?x), not at(s, ?y)",
]
INVARIANTS = [
    "not at(r, c)",
    "not (at(_, ?x), hot(?x))",
    "not (at(?p, ?x), at(?q, ?x), ?p != ?q)",
    "not crowded(_)",
    "not burning(s), not burning(r)",
    "forall (at(?p, ?x), hot(?x): lit)",
    "forall (at(s, ?x): not dirty(?x))",
    "forall (dirty(?x): not at(s, ?x), not seen(?x))",
    "forall (?x in place, not dirty(?x), ?x != b: at(_, ?x))",
    "forall (tank(_, ?f, _): ?f >= 1)",
    "forall (?p in robot: fuel(?p) >= 1)",
    "forall (at(?p, b): tank(?p, ?f, _), ?f >= 1)",
    "forall (rate(?p, _): forall (at(?p, ?x): (not hot(?x) or lit)))",
    "forall (?x in place: count(at(_, ?x)) <= 1)",
    "used(?u), ?u <= 2",
    "the(?u for used(?u)) + 1 != 3",
    "at(r, ?x), not hot(?x)",
    "sum(?f for tank(_, ?f, _)) >= 2",
    "dirty(_)",
    "count(at(_, ?x), hot(?x)) == 0",
    "1 <= min(?f for tank(_, ?f, _))",
    "max(?km for dirty(?x), road(?x, _, ?km)) < 2",
    "(dirty(a) or at(s, b))",
    "(not lit or not at(r, b), dirty(c))",
    "count(seen(_)) < 2",
    "exists (at(?p, ?x), dirty(?x))",
    "not (lit, not at(r, _))",
    "not dirty(c)",
]
TERMS = [
    "the(?u for used(?u))",
    "the(?u / 4 + 1 for used(?u))",
    "-fuel(r)",
    "-sum(?f * ?w for tank(?p, ?f, _), rate(?p, ?w))",
    "sum(-fuel(?p) for ?p in robot)",
    "count(seen(_))",
    "sum(?km for seen(?x), road(?x, _, ?km))",
    "-count(dirty(_))",
    "(3 if lit else 1)",
    "count(at(_, c))",
    "fuel(r) * fuel(s)",
    "min(?km for seen(?x), road(?x, _, ?km))",
    "7",
]


def written(rng, invariants, objective):
    lines = [WORLD, *rng.sample(OPERATORS, rng.randint(2, 4))]
    domain = "\n".join(lines)
    space = Remembering(ProgramSpace(prodsys.parse(domain)))
    _, end = walk(rng, space, 5)
    basic = ("at", "seen", "dirty", "lit")
    literals = [("", each) for each in sorted(end - space.start)] + [
        ("not ", each) for each in sorted(space.start - end)
    ]
    goal = [f"{sign}{name}({', '.join(row)})".replace("()", "") for sign, (name, row) in literals if name in basic]
    lines.append(f"goal {', '.join(rng.sample(goal, min(len(goal), 3))) or 'true'}")
    lines += (f"constraint {each}" for each in rng.sample(INVARIANTS, invariants))
    if objective:
        value = " + ".join(rng.choice(["", "", "2 * "]) + f"({term})" for term in rng.sample(TERMS, rng.randint(1, 2)))
        lines.append(rng.choice([f"minimize {value}", f"maximize 5 - ({value})"] * 2 + [f"maximize {value}"]))
    return "\n".join(lines), space


class ConstrainedSpace:
    """The steps of a space that keep the program's constraints. It has none if the start breaks one."""

    def __init__(self, program, space):
        self.program, self.start, self._space, self._worlds = program, space.start, space, {}

    def _world(self, state):
        if state not in self._worlds:
            asserted = [fact for fact in sorted(state, key=repr) if fact[0] not in self.program.derived()]
            world = World(self.program, tuple(asserted))
            self._worlds[state] = world, all(world.matches(each.conditions) for each in self.program.constraints)
        return self._worlds[state]

    def is_allowed(self, state):
        return self._world(state)[1]

    def objective(self, state):
        """None where it has no value."""
        objective = self.program.objective
        bound = Bind(Variable("?v"), objective.value, objective.position)
        return next((bindings["?v"] for bindings, *_ in self._world(state)[0].matches((bound,))), None)

    def is_goal(self, state):
        world, is_allowed = self._world(state)
        is_reached = is_allowed and all(world.matches(goal.conditions) for goal in self.program.goals)
        return is_reached and (not self.program.objective or self.objective(state) is not None)

    def steps(self, state):
        steps = self._space.steps(state) if self.is_allowed(state) else {}
        return {step: outcome for step, outcome in steps.items() if self.is_allowed(outcome[1])}

    def end(self, plan):
        """The state after the steps; None if one of them is not allowed."""
        state = self.start
        for step in plan:
            if (outcome := self.steps(state).get((step.name, tuple(step.arguments)))) is None:
                return None
            state = outcome[1]
        return state
