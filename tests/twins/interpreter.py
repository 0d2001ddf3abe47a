"""A naive recognise-act cycle, which finds every match of every rule again after each change."""

from itertools import count
from typing import NamedTuple

from prodsys.language import analysis, nodes
from prodsys.language.values import written_fact
from prodsys.matching.runtime import sort_key
from prodsys.rules.cycle.conflict_resolution import Strategy
from tests.twins.matcher import Conflict, World, find, text

OLDEST_FIRST = ("breadth", "complexity", "simplicity")


class Fired(NamedTuple):
    rule: str
    facts: tuple
    bindings: dict
    added: set
    removed: set
    output: tuple


def patterns_of(conditions):
    return [condition for condition in conditions if isinstance(condition, nodes.Pattern)]


def free_values(conditions, bindings, binders=object):
    """The values of the variables that no pattern binds, or of those that one kind of condition does."""
    settled = analysis.binds(patterns_of(conditions))
    names = analysis.binds(condition for condition in conditions if isinstance(condition, binders))
    return [bindings[name] for name in names if name not in settled]


def tie(conditions, match, newest_first):
    places = []
    for condition, place in zip(conditions, match.places, strict=True):
        match condition:
            case nodes.Pattern():
                places.append(-place if newest_first else place)
            case nodes.Member(nodes.Variable(name), collection):
                places.append(match.bindings[name] if isinstance(collection, nodes.Range) else place)
    return places, [sort_key(value) for value in free_values(conditions, match.bindings, nodes.Or)]


def complexity(rule):
    patterns = list(find(nodes.Pattern, rule.conditions))
    literals = [term for each in patterns for term in each.arguments if type(term) in (nodes.Literal, nodes.Constant)]
    tests = [test for kind in (nodes.Test, nodes.Bind, nodes.Member) for test in find(kind, rule.conditions)]
    return len(patterns) + len(literals) + len(tests)


def columns_tested(rule, pattern):
    same = [other for other in find(nodes.Pattern, rule.conditions) if pattern.alias and other.alias == pattern.alias]
    columns = {i for each in (pattern, *same) for i, term in enumerate(each.arguments) if term is not None}
    for field in find(nodes.FieldOf, rule.conditions):
        if field.fact == pattern.alias:
            columns |= set(range(len(pattern.arguments))) if field.column is None else {field.column}
    return columns


class RuleWorld(World):
    """Every supplied function returns its argument."""

    def value(self, node, bindings):
        match node:
            case nodes.Call(name, (argument,), False) if self.program.functions[name].body is None:
                return self.value(argument, bindings)
            case nodes.FieldOf(fact, relation, None) if isinstance(bindings[fact.name], tuple):
                return written_fact(relation, bindings[fact.name])
        return super().value(node, bindings)

    def simple_effects(self, effects, bindings):
        for effect in effects:
            if isinstance(effect, nodes.ForEach):
                matches = self.matches(effect.conditions, bindings)
                for match in sorted(matches, key=lambda match: tie(effect.conditions, match, False)):
                    yield from self.simple_effects(effect.effects, match.bindings)
            else:
                yield effect, bindings


class Interpreter:
    """The contract leaves open the order of one change's derived facts. So after each change `dates` gives the
    ages that the real engine chose, and they are taken over once they are seen to be allowed."""

    def __init__(self, program, strategy, seed, dates):
        self.program = program
        self.rules = list(program.rules)
        self.strategy = strategy
        self.dates = dates
        self.log = []
        self._draw = Strategy(strategy, seed).draw
        self._serials = count()
        self.reset()

    def reset(self):
        self.world = RuleWorld(self.program)
        self._take_ages({}, list(dict.fromkeys(self.program.facts)))
        self.identities = {fact: next(self._serials) for fact in self.world.facts}
        self.fired = set()
        self.stack = ["main"]
        self._matches = {}

    def focus(self, *groups):
        self.stack += reversed(groups)

    def add_rule(self, rule):
        self.rules.append(rule)

    def remove_rule(self, name):
        self.rules = [rule for rule in self.rules if rule.name != name]
        self.fired = {key for key in self.fired if key[0] != name}
        self._matches.pop(name, None)

    def add(self, facts):
        self._change(set(), [fact for fact in dict.fromkeys(facts) if fact not in self.world.facts], {})

    def remove(self, fact):
        self._change({fact}, [], {})

    def modify(self, old, new):
        if old != new:
            if new in self.world.facts:
                raise Conflict
            self._change({old}, [new], {new: old})

    def agenda(self):
        return [ready for group in dict.fromkeys(reversed(self.stack)) for ready in self._ready(group)]

    def run(self, limit, looks_ahead=True):
        for number in count():
            if self.program.goals and all(self.world.matches(goal.conditions) for goal in self.program.goals):
                return "goal"
            if number == limit and not looks_ahead:
                return "gave_up"
            while not (ready := self._ready(self.stack[-1])):
                if len(self.stack) == 1:
                    return "quiescent"
                self.stack.pop()
            if number == limit:
                return "gave_up"
            if self._fire(*ready[0]):
                return "halted"
        raise AssertionError

    def _matches_of(self, rule):
        if rule.name not in self._matches:
            self._matches[rule.name] = self.world.matches(rule.conditions)
        return self._matches[rule.name]

    def _identity(self, rule, match):
        facts = tuple(self.identities[fact] for fact in match.facts)
        return rule.name, facts, tuple(free_values(rule.conditions, match.bindings))

    def _ready(self, group):
        matches = [(rule, match) for rule in self.rules if rule.group == group for match in self._matches_of(rule)]
        ready = [each for each in matches if self._identity(*each) not in self.fired]
        return sorted(ready, key=lambda each: self._rank(*each))

    def _rank(self, rule, match):
        ages = [self.world.facts[fact] for fact in match.facts]
        newest, written = max(ages, default=0), [each.name for each in self.rules].index(rule.name)
        lex = [-age for age in sorted(ages, reverse=True)] + [0]
        drawn = (*ages, *free_values(rule.conditions, match.bindings))
        by_strategy = {
            "depth": lambda: -newest,
            "breadth": lambda: newest,
            "lex": lambda: lex,
            "mea": lambda: (-ages[0] if ages else 0, lex),
            "complexity": lambda: (-complexity(rule), newest),
            "simplicity": lambda: (complexity(rule), newest),
            "order": lambda: (written, -newest),
            "random": lambda: self._draw(rule.name, drawn),
        }[self.strategy]()
        newest_first = self.strategy not in OLDEST_FIRST
        return -rule.priority.value, by_strategy, written, tie(rule.conditions, match, newest_first)

    def _fire(self, rule, match):
        """Returns whether it halts."""
        world, before = self.world, set(self.world.facts)
        gone, added = world.changes(rule.effects, match.bindings)
        commands, drafts, makers = [], {}, []
        for effect, values in world.simple_effects(rule.effects, match.bindings):
            match effect:
                case nodes.Command(verb, arguments):
                    commands.append((verb, world.row(arguments, values)))
                case nodes.Assert(relation, arguments):
                    makers.append((None, relation, world.row(arguments, values)))
                case nodes.Modify(fact, relation, changes):
                    old = relation, values[fact.name]
                    makers.append((old, relation, drafts.setdefault(old, list(old[1]))))
                    for column, expression in changes:
                        drafts[old][column] = world.value(expression, values)
        # Of several effects that make one row, the first does.
        sources = {(relation, tuple(row)): old for old, relation, row in reversed(makers)}
        self._change(gone, added, sources, self._identity(rule, match))
        self.focus(*(row[0] for verb, row in commands if verb == "focus"))
        output = tuple(" ".join(map(text, row)) for verb, row in commands if verb == "print")
        after = set(self.world.facts)
        self.log.append(Fired(rule.name, match.facts, match.bindings, after - before, before - after, output))
        return any(verb == "halt" for verb, _ in commands)

    def _change(self, gone, added, sources, firing=None):
        """`sources` gives the old fact for one that a `modify` makes."""
        if not (gone or added or firing):
            return
        before = self.world.facts
        try:
            self.world.apply(gone, added)
        except ArithmeticError:
            self.world.facts = before
            raise
        self._take_ages(before, added)
        moves = {new: sources[new] for new in added if sources.get(new) in gone}
        known = self.identities | {new: self.identities[old] for new, old in moves.items()}
        self.identities = {fact: known[fact] if fact in known else next(self._serials) for fact in self.world.facts}
        self._matches = {}
        fired, self.fired = self.fired | {firing} - {None}, set()
        for rule in self.rules:
            for match in self._matches_of(rule) if any(key[0] == rule.name for key in fired) else ():
                is_renewed = any(
                    fact[1][column] != moves[fact][1][column]
                    for fact, pattern in zip(match.facts, patterns_of(rule.conditions), strict=True)
                    if fact in moves
                    for column in columns_tested(rule, pattern)
                )
                if not is_renewed:
                    self.fired |= {self._identity(rule, match)} & fired

    def _take_ages(self, before, added):
        ages = self.dates()
        assert ages.keys() == self.world.facts.keys()
        assert all(ages[fact] == age for fact, age in before.items() if fact in ages), "survivors keep their age"
        derived = [ages[fact] for fact in ages if fact not in before and fact not in added]
        ticks = [max(before.values(), default=0), *(ages[fact] for fact in added), *sorted(derived)]
        assert ticks == sorted(set(ticks)), "new facts come in written order, and then what they cause"
        self.world.facts = {self.world.stored(*fact): ages[fact] for fact in sorted(ages, key=ages.get)}
        self.world.clock = ticks[-1]
