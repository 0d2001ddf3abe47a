"""What the checks claim of generated programs, against the naive matcher and the engine."""

import re
from contextlib import suppress
from itertools import product

import pytest

import prodsys
from prodsys.authoring.lint.checker import check, findings
from tests.twins.matcher import World
from tests.twins.rule_programs import RuleWriter
from tests.twins.seeds import seeded

DECLARATIONS = """
type size = 1, 2, 3
relation whole(id: int, n: int)
relation real(id: int, n: float)
relation loose(id, n)
relation keyed(id: int, n: size) key id
relation out(id, n)
const two = 2
"""
HELD = {"whole": (0, 1, 2, 3), "real": (0.5, 1, 2, 2.5), "loose": (0, 1, 1.5, 2, "true"), "keyed": (1, 2, 3)}


class Dense:
    """Few values and few variables, so that many conditions contradict or imply each other."""

    def __init__(self, rng):
        self.rng, self.pick = rng, lambda *options: rng.choice(options)
        self.relations = rng.sample(sorted(HELD), 2)

    def term(self, names):
        name = self.pick(*names)
        if self.rng.random() < 0.75:
            return name
        relation = self.pick(*self.relations)
        others = [f"count({relation}(?i, _))", f"min(?m for {relation}(?i + 1, ?m))"]
        others += f"abs({name} - 2)", f"round({name} / 2)", f"floor({name})", f"max({name}, 1)", f"min({name}, 2)"
        return self.pick(f"{name} + 1", f"2 * {name}", f"{name} / 2", f"{name} % 2", f"1 - {name}", *others)

    def test(self, names, depth=2):
        other = self.pick(self.term(names), 0, 1, "two", 3, 1.5)
        relation, inner = self.pick(*self.relations), f"?x{depth}"
        match self.pick(*["compare"] * 4, "in", "fact", *("not", "or", "quantifier") * (depth > 0)):
            case "in":
                return f"{self.pick(*names)} {self.pick('in', 'not in')} {self.pick('0..1', '2..3', '[1, 3]', 'size')}"
            case "fact":
                return f"{self.pick('', 'not ')}{relation}({self.pick('?i', '_')}, {self.pick('_', 1, 2, *names)})"
            case "not":
                return f"not ({', '.join(self.test(names, depth - 1) for _ in range(self.pick(1, 2)))})"
            case "or":
                return f"({self.test(names, depth - 1)} or {self.test(names, depth - 1)})"
            case "quantifier":
                form = self.pick("not ({}, {})", "exists ({}, {})", "forall ({}: {})")
                return form.format(f"{relation}(?i, {inner})", self.test([inner, inner, *names], depth - 1))
        return f"{self.term(names)} {self.pick('<', '<=', '==', '!=', '>', '>=')} {other}"

    def conditions(self, most):
        names = self.pick(["?a"], ["?a"], ["?a", "?b"])
        patterns = [f"{self.pick(*self.relations)}(?i, {name})" for name in names]
        return ", ".join([*patterns, *(self.test(names) for _ in range(self.rng.randint(1, most)))])

    def facts(self):
        rows = {}
        for relation in self.relations:
            for key, value in product((1, 2), HELD[relation]):
                if self.rng.random() < 0.4:
                    rows[relation, key, relation != "keyed" and str(value)] = f"{relation}({key}, {value})"
        return f"\nfacts {', '.join(rows.values())}"

    def program(self, rules):
        """Of the rules that the type check takes."""
        while True:
            try:
                return prodsys.parse(text := DECLARATIONS + "\n".join(rules)), text
            except prodsys.InputError as error:
                first = DECLARATIONS.count("\n") + 1
                refused = {each.position.line - first for each in error.diagnostics}
                rules = [rule for line, rule in enumerate(rules) if line not in refused]


def named(warnings, code, words=""):
    return [each.message.split()[1] for each in warnings if each.code == code and words in each.message]


@seeded(0.25)
def test_what_never_holds_has_no_match(rng):
    writer = Dense(rng)
    program, _ = writer.program([f"rule r{n} if {writer.conditions(4)} then print({n})" for n in range(25)])
    dead = named(findings(program), "never-holds", "can never fire")
    assert dead
    for _ in range(6):
        world = World(program, prodsys.parse(DECLARATIONS + writer.facts()).facts)
        assert [rule.name for rule in program.rules if rule.name in dead and world.matches(rule.conditions)] == []


@seeded(0.25)
def test_a_subsumed_rule_concludes_nothing_that_the_other_does_not(rng):
    writer = Dense(rng)
    program, text = writer.program([f"rule r{n} if {writer.conditions(2)} then out(?i, ?a)" for n in range(25)])
    claims = [each for each in findings(program) if each.code in ("subsumed-rule", "duplicate-rule")]
    pairs = [re.findall(r"rule (r\d+)", each.message) for each in claims]
    rules = {rule.name: rule for rule in program.rules}
    for _ in range(4):
        world = World(program, prodsys.parse(DECLARATIONS + writer.facts()).facts)

        def concluded(name, world=world):
            return {(each.bindings["?i"], each.bindings["?a"]) for each in world.matches(rules[name].conditions)}

        assert all(concluded(needless) <= concluded(other) for needless, other in pairs)
    whole = prodsys.parse(text + writer.facts())
    fewer = whole.replace(
        rules=tuple(r for r in whole.rules if r.name not in dict(pairs)), compiled=type(whole.compiled)()
    )
    engines = prodsys.Engine(whole), prodsys.Engine(fewer)
    for engine in engines:
        engine.run()
    assert set(engines[0].facts("out")) == set(engines[1].facts("out"))


@seeded(0.15)
def test_an_example_really_clashes(rng):
    writer = Dense(rng)
    rules = [f"rule r{n} if {writer.conditions(2)} then verdict(?i, {rng.choice((n, '?a'))})" for n in range(3)]
    program, text = writer.program([*rules, "relation verdict(id, n) key id"])
    for warning in (each for each in check(program) if each.code == "key-clash"):
        given = re.search(r", given (.*)", warning.message)[1]
        with pytest.raises(prodsys.RunError, match="verdict has two facts"):
            prodsys.Engine(prodsys.parse(f"{text}\nfacts {given}")).run()


@seeded(0.15)
def test_a_rule_that_wakes_itself_does_not_stop(rng):
    writer = Dense(rng)
    steps = "?a + 1", "?a - 1", "?a * 2", "5 - ?a", "?a + ?i"
    rules = [
        f"rule r{n} if whole(?i, ?a) as ?f, {writer.test(['?a'], 1)} then modify ?f(n={rng.choice(steps)})"
        for n in range(8)
    ]
    for rule in rules:
        program, text = writer.program([rule])
        for start in (1, 3) if named(findings(program), "endless-rule") else ():
            result = prodsys.Engine(prodsys.parse(f"{text}\nfacts whole(1, {start})")).run(limit=20)
            assert result.firings in (0, 20)


@seeded(0.3)
def test_no_other_rule_stops_a_rule_that_is_said_to_wake_itself(rng):
    pick = rng.choice
    reads = "whole(1, 5) as ?f", "whole(1, ?n) as ?f, ?n > 3", "whole(1, 4) as ?f, real(id=1)", "whole(id=1) as ?f, met"
    reads += "whole(id=1) as ?f, big", "whole(1, ?n) as ?f, not met"
    does = "halt", "retract ?f", "met", "not met", "modify ?f(n=0)", "whole(2, 0)", "focus(g)", "not real(1, _)"
    for _ in range(8):
        options = [pick(("", "", "", "priority 1", "priority -1", "group g")) for _ in range(3)]
        rules = [f"rule s{n} {option} if {pick(reads)} then {pick(does)}" for n, option in enumerate(options)]
        rules.append("rule touch priority 1 if whole(1, ?n), real(id=1) as ?r then modify ?r(n=?n)" * pick((0, 1)))
        rules.append(f"rule r if whole(1, ?a) as ?f{pick(('', ', ?a > 0', ', not met'))} then modify ?f(n=?a + 1)")
        rng.shuffle(rules)
        rest = "relation met\nderive big if whole(1, ?n), ?n > 4\nfacts real(1, 1), whole(1, 1)"
        rest += f"\nstrategy {pick(('depth', 'depth', 'order', 'lex'))}\nrule g group g then"
        program = prodsys.parse("\n".join([DECLARATIONS, *rules, rest]))
        if "r" in named(findings(program), "endless-rule"):
            engine = prodsys.Engine(program)
            if "r" in [firing.rule for _ in range(2) if (firing := engine.step())][:1]:
                assert engine.run(limit=40).status == "gave_up"


@seeded(0.1)
def test_a_rule_that_is_subsumed_through_derived_relations_adds_nothing(rng):
    writer = Dense(rng)
    bodies = [writer.conditions(1) for _ in range(4)]
    derived = [f"derive d{n % 3}(?i, ?a) if {body}" for n, body in enumerate(bodies)]
    derived += [f"derive d{n}(9, 9) if false" for n in range(3)]
    bodies += "d0(?i, ?a)", "d1(?i, ?a)", "d2(?i, ?a)", "d0(?i, ?a), not d1(?i, _)"
    tests = "true", "true", "?a > 1", "d2(?i, _)"
    rules = [f"rule r{n} if {rng.choice(bodies)}, {rng.choice(tests)} then out(?i, ?a)" for n in range(5)]
    program, text = writer.program([*derived, *rules])
    needless = set(named(findings(program), "subsumed-rule"))
    for _ in range(4):
        whole = prodsys.parse(text + writer.facts())
        kept = tuple(rule for rule in whole.rules if rule.name not in needless)
        engines = prodsys.Engine(whole), prodsys.Engine(whole.replace(rules=kept, compiled=type(whole.compiled)()))
        for engine in engines:
            engine.run()
        assert set(engines[0].facts("out")) == set(engines[1].facts("out"))


@seeded(0.1)
def test_what_never_holds_through_derived_relations_has_no_match(rng):
    writer = Dense(rng)
    derived = [f"derive d{n % 3}(?i, {rng.choice(('?a', 1))}) if {writer.conditions(2)}" for n in range(4)]
    declared = [f"derive d{n}(9, 9) if false" for n in range(3)]  # the type check may refuse all the others

    def reading():
        return f"{rng.choice(('', 'not '))}d{rng.randrange(3)}(?i, {rng.choice(('_', '?a', 1))})"

    rules = [f"rule r{n} if {writer.conditions(1)}, {reading()}, {reading()} then print({n})" for n in range(15)]
    program, text = writer.program([*declared, *derived, *rules])
    dead = set(named(findings(program), "never-holds", "can never fire"))
    for _ in range(4):
        output = prodsys.Engine(prodsys.parse(text + writer.facts())).run().output
        assert dead.isdisjoint(f"r{line}" for line in output)


@seeded(0.15)
def test_rules_that_undo_each_other_do_not_stop(rng):
    writer = Dense(rng)
    writer.relations = ["real", "keyed"]
    steps = [*rng.choice(([(1, 2), (2, 1)], [(1, 2), (2, 3), (3, 1)]))]
    tests = "true", "true", "?a > 0", "?a > 1", writer.test(["?a"], 1)
    rules = [
        f"rule r{n} if real(?i, ?a), whole(?i, {old}) as ?f, {rng.choice(tests)} then modify ?f(n={new})"
        for n, (old, new) in enumerate(steps)
    ]
    program, text = writer.program(rules)
    for name in named([each for each in findings(program) if "overlap" not in each.message], "endless-rule"):
        facts = f"{writer.facts()}\nfacts whole(1, {steps[int(name[1:])][0]})"
        assert prodsys.Engine(prodsys.parse(text + facts)).run(limit=20).firings in (0, 20)


@seeded(0.15)
def test_rules_undo_each_other_just_if_their_conditions_overlap(rng):
    def test():
        sign, bound = rng.choice(("<", "<=", ">", ">=", "==", "!=")), rng.randint(1, 3)
        shifted = f"?a + 1 {sign.replace('!', '=')} {bound + 1}"
        return rng.choice((f"?a {sign} {bound}", shifted, f"?a in [{bound}, 4]", "?a not in 2..3"))

    steps = rng.choice(([(1, 2), (2, 1)], [(1, 2), (2, 3), (3, 1)]))
    rule = "rule r{0} if whole(?i, ?a), keyed(?i, {0}) as ?f, {2} then modify ?f(n={1})"
    program, text = Dense(rng).program([rule.format(*step, test()) for step in steps])
    inputs = ", ".join(f"whole({n}, {n}), keyed({n}, 1)" for n in range(5))
    is_endless = prodsys.Engine(prodsys.parse(f"{text}\nfacts {inputs}")).run(limit=30).status == "gave_up"
    assert bool(named(findings(program), "endless-rule")) == is_endless


@seeded(0.3)
def test_in_any_program_a_rule_that_can_never_fire_does_not(rng):
    program = prodsys.parse(RuleWriter(rng).whole())
    dead = named(check(program), "never-holds", "can never fire")
    engine = prodsys.Engine(program)
    with suppress(prodsys.RunError):
        for _ in range(30):
            assert (firing := engine.step()) is None or firing.rule not in dead


@seeded(0.1)
def test_an_operator_that_can_never_apply_is_in_no_plan(rng):
    places = "a", "b", "c"
    facts = [f"at({rng.choice(places)})", *(f"road({rng.choice(places)}, {rng.choice(places)})" for _ in range(3))]
    needs = "at(a)", "at(b)", "at(?x)", "road(?x, ?y)", "road(?y, ?x)", "road(?x, a)", "road(?y, c), ?y != a"
    effects = (
        "at(?y), not at(?x)",
        "at(?y), not at(?x)",
        "at(?y)",
        "at(c), not at(a)",
        "not road(?x, ?y)",
        "road(?y, b)",
    )
    moves = [f"operator m{n}(?x, ?y) if at(?x), road(?x, ?y) then {rng.choice(effects)}" for n in range(2)]
    types = "type place = a, b, c\noperator last(?x: place, ?y: place)"
    last = f"{types} if {', '.join(rng.sample(needs, rng.randint(2, 3)))} then done"
    program = prodsys.parse("\n".join([f"facts {', '.join(facts)}", *moves, last, "goal done"]))
    if "last" in named(check(program), "never-applies"):
        assert prodsys.plan(program).status == "unsolvable"
