"""Splits durative actions into snap actions (Long and Fox, 2003): classical operators for a start and for an end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations, reads, simple_effects, variables
from prodsys.language.node_base import Node
from prodsys.language.nodes import Conditions, Effects, Expression, Literal, Pattern, Variable
from prodsys.language.pddl.arithmetic import joined
from prodsys.language.program import (
    DURATION,
    SEPARATION,
    TOTAL_TIME,
    Compiled,
    ConditionStatement,
    DurativeAction,
    Field,
    FrozenDict,
    Operator,
    Program,
    Relation,
    TimedEffect,
    ValueStatement,
)
from prodsys.language.transform import rewrite, walk
from prodsys.language.values import Fact
from prodsys.tuples import NamedTuple

# What an operator of a snap program is. An `AUXILIARY` one is there only to be ground.
HOLDS, ENDS, INSTANT, TIMED_EFFECT, AUXILIARY = range(4, 9)
# A start is a sum of these: whether the invariant's facts among its conditions are there only for that, and whether an
# operator for the invariant follows.
LOOSE, HELD = 1, 2
CLOCK = "the makespan"  # no name in a program has a space
_ENDLESS = 1e299  # a cost must be below 1e300
_WITHOUT_LIMIT = (1, 10, 100)  # what is added to the least duration, where it matters and has no upper bound
_FREE, _BRIEF = Literal(0), Literal(SEPARATION)
_PHASES = {HOLDS: ":over-all", ENDS: ":end", TIMED_EFFECT: ""}


class Snaps(NamedTuple):
    """A start's cost is its step's duration, an end's the longest that this may be, and a timed effect's its time."""

    program: Program
    facts: list[Fact]  # beside the initial ones
    roles: list[int]  # by operator
    links: list[str]  # the relations that say that a step is under way
    windows: list[TimedEffect]  # those on relations that only they change, and that are only read plainly
    is_exact: bool  # whether every duration that a step may have is on offer, and none is kept in the state


def snaps_of(program: Program, is_relaxed: bool = False) -> Snaps:
    """Where it `is_relaxed` and exact, the program has a plan if the temporal one has: it ignores time and overlaps."""
    return _Splitter(program, is_relaxed).snaps()


def without_void_invariants(program: Program) -> Program | None:
    """Less the invariants of the actions whose duration is written as 0; None if those have none."""
    actions = tuple(
        each.replace(invariant=()) if any(b.sign != ">=" and b.value == _FREE for b in each.bounds) else each
        for each in program.durative_actions
    )
    return None if actions == program.durative_actions else program.replace(durative_actions=actions)


def action_name(name: str) -> str:
    """Of the action that an operator of a relaxed program is a part of."""
    return name.partition(":")[0]


def unlinked(relaxed: Snaps) -> Program:
    """In the user's terms: each part has its action's name, and the conditions of the parts before it.

    It reaches the same facts if nothing is ever undone.
    """
    operators, needs = list[Operator](), dict[str, list[Conditions]]()
    for operator, role in zip(relaxed.program.operators, relaxed.roles, strict=True):
        ways, effects = [operator.conditions], operator.effects
        if role in (HOLDS, ENDS):
            link, *own = operator.conditions
            assert isinstance(link, Pattern)
            ways = [tuple(dict.fromkeys(joined(earlier, own))) for earlier in needs[link.relation]]
        if role <= HOLDS:
            *others, given = effects
            assert isinstance(given, nodes.Assert)
            needs.setdefault(given.relation, []).extend(ways)
            effects = tuple(others)
        name = action_name(operator.name)
        operators += (
            operator.replace(name=name, conditions=way, effects=effects, cost=_FREE) for way in ways if effects
        )
    return relaxed.program.replace(operators=tuple(operators), compiled=Compiled())


class _Splitter:
    def __init__(self, program: Program, is_relaxed: bool) -> None:
        self._program, self._is_relaxed = program, is_relaxed
        snaps = [snap for action in program.durative_actions for snap in (action.start, action.end)]
        self._changed = {name for each in (*snaps, *program.operators) for name in changed_relations(each.effects)}
        self._timed = {name for each in program.timed_effects for name in changed_relations(each.effects)}
        self._derived = set(program.derived())
        self._fluents = self._changed | self._timed | self._derived
        self._relations = dict(program.relations)
        self._operators = list(program.operators)
        self._roles = [INSTANT] * len(program.operators)
        self._facts: list[Fact] = []
        self._goals = list(program.goals)
        self._uses = Counter([*program.relations, *(str(each.name) for each in program.operators)])
        self._links: list[str] = []
        self._is_exact = True

    def snaps(self) -> Snaps:
        program = self._program
        for action in program.durative_actions:
            for least, most in self._durations(action):
                self._split(action, least, most)
        windows = self._add_timed_effects()
        if program.objective and not self._is_relaxed:
            self._facts.append((self._relation(CLOCK, 0, program.objective.position, has_value=True), (0.0,)))
            self._add(AUXILIARY, _measuring(program.objective))
        classical = program.replace(
            relations=FrozenDict(self._relations),
            operators=tuple(self._operators),
            goals=tuple(self._goals),
            durative_actions=(),
            timed_effects=(),
            objective=None,
            compiled=Compiled(),
        )
        return Snaps(classical, self._facts, self._roles, self._links, windows, self._is_exact)

    def _add(self, role: int, operator: Operator) -> None:
        if self._is_relaxed:  # its plans are replayed, and its names shown
            operator = operator.replace(name=self._unique(f"{operator.name}{_PHASES.get(role, ':start')}"))
        self._operators.append(operator)
        self._roles.append(role)

    def _unique(self, name: str) -> str:
        self._uses[name] += 1
        return name if self._uses[name] == 1 else self._unique(f"{name}:{self._uses[name]}")

    def _relation(self, name: str, width: int, position: Position, has_value: bool = False) -> str:
        name = self._unique(name)
        fields = (Field(""),) * width + (Field("", "float"),) * has_value
        self._relations[name] = Relation(name, fields, has_value, position)
        return name

    def _varies(self, action: DurativeAction) -> bool:
        return not self._fluents.isdisjoint(reads(action.bounds, {}))

    def _durations(self, action: DurativeAction) -> list[tuple[Expression, Expression]]:
        """The schedule settles a bounded duration, unless the state depends on it or it on the state. A few values
        then stand for all."""
        fixed, lows, highs = ([b.value for b in action.bounds if b.sign == sign] for sign in ("==", ">=", "<="))
        if fixed:
            return [(fixed[0], fixed[0])]
        least = _extreme("max", [*lows, _FREE if self._is_relaxed else _BRIEF])
        is_read = _reads_duration((action.start, action.invariant, action.end))
        if not is_read and not self._varies(action):
            return [(least, _extreme("min", highs) if highs else Literal(_ENDLESS))]
        self._is_exact = False
        if not highs:
            offered = [_chain(least, "+", Literal(more)) for more in _WITHOUT_LIMIT]
        else:
            most = _extreme("min", highs)
            offered = [most, _chain(_chain(least, "+", most), "/", Literal(2))] if is_read else [most]
        return [(each, each) for each in ([least] if lows or not is_read else []) + offered]

    def _split(self, action: DurativeAction, least: Expression, most: Expression) -> None:
        at, own = action.position, tuple(map(Variable, action.parameters))
        link = self._relation(f"{action.name}:started", len(own), at)
        self._links.append(link)
        measured = joined(*(bound.conditions for bound in action.bounds))
        tests = [(least, bound.sign, bound.value) for bound in action.bounds if bound.value is not least]
        if not (isinstance(least, Literal) and least.value >= 0):
            tests.append((least, ">=", _FREE))
        allowed = tuple(nodes.Test(_chain(*test), at) for test in tests)
        duration = next((n for n in walk(action) if type(n) is Variable and n.name == DURATION), Variable(DURATION))
        chosen: Conditions = (*measured, nodes.Bind(duration, least, at))
        known, kept = chosen, Effects(())
        if self._varies(action) and _reads_duration((action.invariant, action.end)):
            memory = self._relation(f"{action.name}:duration", len(own), at, has_value=True)
            known = (Pattern(memory, (*own, duration), at),)
            value = nodes.Coercion(duration, memory, len(own))
            kept = (nodes.Retract(Pattern(memory, (*own, None), at), at), nodes.Assert(memory, (*own, value), at))
            self._is_exact = False

        def later(conditions: Conditions, effects: Effects, after: str) -> Conditions:
            return joined(
                [Pattern(after, own, at)], known if _reads_duration((conditions, effects)) else (), conditions
            )

        def snap(conditions: Conditions, effects: Effects, cost: Expression) -> Operator:
            return Operator(action.name, action.parameters, conditions, effects, cost, _FREE, at, span=action.span)

        invariant = action.invariant
        may_take_no_time = self._is_relaxed and not (isinstance(least, Literal) and least.value > SEPARATION)
        later_ones = (*(() if may_take_no_time else invariant), *action.end.conditions)
        static = [each for each in later_ones if self._is_settled(each, action)]
        early = [] if self._is_relaxed else list(self._needed_at_once(action))
        effects = (*action.start.effects, *kept, nodes.Assert(link, own, at))
        timing = chosen if _reads_duration((action.start.conditions, effects)) else measured
        shared = reads(invariant, {}).keys() & reads((action.start.conditions, measured), {}).keys()
        is_loose = self._fluents.isdisjoint(shared)
        conditions = joined(action.start.conditions, static, early, timing, allowed)
        invariant = _without(invariant, static)
        self._add(LOOSE * is_loose + HELD * bool(invariant), snap(conditions, effects, least))
        if invariant:
            held = self._relation(f"{action.name}:held", len(own), at) if self._is_relaxed else link
            effects = (nodes.Assert(held, own, at),) if self._is_relaxed else ()
            self._add(HOLDS, snap(later(invariant, (), link), effects, _FREE))
            if may_take_no_time:  # it then has nothing to hold
                is_brief = () if self._varies(action) else (*measured, nodes.Test(_chain(least, "<=", _BRIEF), at))
                self._add(HOLDS, snap((Pattern(link, own, at), *is_brief), effects, _FREE))
            link = held
        conditions = later(_without(action.end.conditions, static), action.end.effects, link)
        if most is least:
            self._add(ENDS, snap(conditions, action.end.effects, _FREE))
        else:
            self._add(ENDS, snap(joined(conditions, measured), action.end.effects, most))

    def _is_settled(self, condition: nodes.Condition, action: DurativeAction) -> bool:
        """Whether the parameters alone decide it."""
        return self._fluents.isdisjoint(reads(condition, {})) and variables(condition).keys() <= set(action.parameters)

    def _needed_at_once(self, action: DurativeAction) -> Iterator[nodes.Condition]:
        """Facts of the invariant that the start cannot give. With them, far fewer starts are ground."""
        given = {e.relation for _, e in simple_effects(action.start.effects) if isinstance(e, nodes.Assert)}
        for each in action.invariant:
            if isinstance(each, Pattern) and variables(each).keys() <= set(action.parameters):
                name = each.relation
                if name in self._fluents and name not in self._derived and name not in given:
                    yield each

    def _add_timed_effects(self) -> list[TimedEffect]:
        """The effects on one fact take place in order, and all before the goal is judged."""
        windows, plain = [], self._plainly_read(self._timed - self._changed) if not self._is_relaxed else set()
        last: dict[object, Pattern] = {}
        for number, (key, timed) in enumerate(_by_subject(self._program)):
            at, name = timed.position, f"at-{timed.time:g}"
            if changed_relations(timed.effects) <= plain:
                windows.append(timed)
                continue
            done = Pattern(self._relation(f"{name}:past-{number + 1}", 0, at), (), at)
            needs: Conditions = (*([last[key]] if key in last else []), nodes.Not((done,), (), at))
            effects, last[key] = (*timed.effects, nodes.Assert(done.relation, (), at)), done
            needs = () if self._is_relaxed else needs
            self._add(TIMED_EFFECT, Operator(name, (), needs, effects, Literal(timed.time), _FREE, at))
        if last and not self._is_relaxed:
            self._goals.append(ConditionStatement(tuple(last.values()), self._program.timed_effects[0].position))
        if windows:
            effects = tuple(effect for timed in windows for effect in timed.effects)
            self._add(AUXILIARY, Operator("the timed effects", (), (), effects, _FREE, _FREE, windows[0].position))
        return windows

    def _plainly_read(self, relations: set[str]) -> set[str]:
        """Those predicates that are read only as literals of actions' conditions."""
        if not relations:
            return relations
        program = self._program
        snaps = [*program.operators, *(snap for each in program.durative_actions for snap in (each.start, each.end))]
        others: list[Node] = [*program.goals, *program.strata]
        for conditions in (
            *(each.conditions for each in snaps),
            *(each.invariant for each in program.durative_actions),
        ):
            for each in conditions:
                inner = each.conditions if isinstance(each, nodes.Not) else (each,)
                is_whole = isinstance(each, Pattern) or set(getattr(each, "outer", ())) >= variables(inner).keys()
                if not (len(inner) == 1 and isinstance(inner[0], Pattern) and is_whole):
                    others.append(each)
        others += (effect for each in snaps for effect in each.effects)
        hidden = {node.relation for node in walk(tuple(others)) if isinstance(node, Pattern)}
        return {name for name in relations - hidden if not _is_function(program.relations[name])}


def _measuring(objective: ValueStatement) -> Operator:
    """An operator whose cost is the metric. It reads the clock for the makespan, and sets it to make it a variable."""
    at, time = objective.position, Variable("time")

    def inlined(node: Node) -> Node:
        if not isinstance(node, nodes.Aggregate):
            return node
        return time if TOTAL_TIME in reads(node, {}) else node.element

    looked_up = [node for node in walk(objective.value) if isinstance(node, nodes.Aggregate) and inlined(node) != time]
    conditions = joined([Pattern(CLOCK, (time,), at)], *(each.conditions for each in looked_up))
    effects = nodes.Retract(Pattern(CLOCK, (None,), at), at), nodes.Assert(CLOCK, (nodes.Coercion(time, CLOCK, 0),), at)
    value = _chain(rewrite(objective.value, inlined), "+", _chain(_FREE, "*", time))
    return Operator("the metric", (), conditions, effects, value, _FREE, at)


def _is_function(relation: Relation) -> bool:
    return bool(relation.fields) and relation.fields[-1].type == "float"


def _by_subject(program: Program) -> Iterator[tuple[object, TimedEffect]]:
    """The timed effects, taken apart by the fact or the number that they change."""
    for timed in program.timed_effects:
        parts: dict[object, list[nodes.Effect]] = {}
        for effect in timed.effects:
            changed = effect.pattern if isinstance(effect, nodes.Retract) else effect
            assert isinstance(changed, Pattern | nodes.Assert)
            key = changed.arguments[: -1 if _is_function(program.relations[changed.relation]) else None]
            parts.setdefault((changed.relation, key), []).append(effect)
        yield from ((key, timed.replace(effects=tuple(effects))) for key, effects in parts.items())


def _without(conditions: Conditions, others: list[nodes.Condition]) -> Conditions:
    return tuple(each for each in conditions if not any(each is other for other in others))


def _reads_duration(tree: tuple[object, ...]) -> bool:
    return any(type(node) is Variable and node.name == DURATION for node in walk(tree))


def _chain(left: Expression, sign: str, right: Expression) -> Expression:
    return nodes.OperatorChain((sign,), (left, right))


def _extreme(function: str, values: list[Expression]) -> Expression:
    return values[0] if len(values) == 1 else nodes.Call(function, tuple(values), True)
