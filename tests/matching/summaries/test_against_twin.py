"""Summaries and ordered indexes change no answer and no firing, whatever comes and goes."""

import datetime
from collections import Counter
from random import Random

import pytest
from hypothesis import note

import prodsys
from prodsys.database.types import plain_value
from prodsys.matching.summaries import aggregates, heads, narrowing
from tests.rules.lockstep import Lockstep
from tests.twins.eagerness import eager
from tests.twins.seeds import seeded

KINDS = {
    "int": list(range(-2, 9)),
    "float": [-1.5, 0.0, 0.1, 0.2, 0.3, 1.0, 2.0, 2.5, 3.0, 1e15, 1e-30],
    "any": [-1, 0, 0.5, 1, 2, 2.5, 3, 7],
    "string": ["", "a", "ab", "b", "B", "c", "zz"],
    "date": [plain_value(datetime.date(2024, 2, 26) + datetime.timedelta(days)) for days in range(8)],
}


class Writer:
    """Programs over `a(id, group, at)` and `b(group, at)`, whose `at` is of one kind, and `w(group, weight)`."""

    def __init__(self, rng):
        self.rng = rng
        self.kind = rng.choice(list(KINDS))
        self.is_number = self.kind not in ("string", "date")

    def row(self, relation):
        at, group = self.rng.choice(KINDS[self.kind]), self.rng.randrange(3)
        return {"a": (self.rng.randrange(4), group, at), "b": (group, at), "w": (group, self.rng.randrange(-1, 4))}[
            relation
        ]

    def shifted(self, name):
        forms = [name] * 3 + ([] if self.kind == "string" else [f"{name} + 1", f"{name} - 2"])
        return self.rng.choice(forms + [f"2 * {name}", f"3 - {name}", f"{name} // 2", f"abs({name})"] * self.is_number)

    def link(self):
        """Between the inner ?u and the outer ?t."""
        sign, other = self.rng.choices(["<", "<=", ">", ">="], k=2)
        inner, outer = self.shifted("?u"), self.shifted("?t")
        forms = [f"{inner} {sign} {outer}"] * 3 + [f"{outer} {sign} {inner} {other} {self.shifted('?t')}"]
        forms += [f"{inner} == {outer}", f"?u != ?t, {inner} {sign} {outer}", f"not ({inner} {sign} {outer})"]
        return self.rng.choice(forms + ["?u in ?t - 2..?t", "?t in ?u..?u + 1", "abs(?u - ?t) <= 1"] * self.is_number)

    def inner(self, is_linked):
        group = self.rng.choice(["_", "?g", "?h"] if is_linked else ["_", "?h"])
        parts = [self.rng.choice([f"a(_, {group}, ?u)", f"a(?j, {group}, ?u)", f"b({group}, ?u)"])]
        if group == "?h":
            parts += self.rng.choice(
                [[], ["w(?h, _)"], ["not w(?h, 1)"], ["?h > 0"], ["count(w(?h, _)) < 2"], ["b(?h, _)"]]
            )
        return ", ".join(parts + [self.link()] * (is_linked and self.rng.random() < 0.8))

    def aggregate(self, is_linked):
        conditions = self.inner(is_linked)
        forms = [f"count({conditions})", f"min(?u for {conditions})", f"max(?u for {conditions})"]
        forms += [f"all_different(?u for {conditions})", f'join(",", ?u for {conditions})']
        if self.is_number:
            forms += [f"{name}({self.shifted('?u')} for {conditions})" for name in ("sum", "mean", "min")]
        forms += [f"product(?u for {conditions})"] * (self.kind == "int")
        return self.rng.choice(forms)

    def conditions(self):
        """They bind ?v, and perhaps ?i, ?g and ?t."""
        own, is_linked = "a(?i, ?g, ?t)", self.rng.random() < 0.7
        test = self.rng.choice(
            [
                f"not ({self.inner(is_linked)})",
                f"exists ({self.inner(is_linked)})",
                f"forall (b(_, ?u): {self.link()})",
                "forall (w(?h, _): b(?h, _))",
                f"count({self.inner(is_linked)}) {self.rng.choice(['<', '>=', '=='])} 2",
                f"?t == {self.rng.choice(['min', 'max'])}(?u for {self.inner(False)})",
                f"b(_, ?u), {self.link()}",
                f"not b(?g, {self.shifted('?t')})",
                "not b(?g, ?t), w(_, ?k)",
                f"b(_, {self.shifted('?t')})",
            ]
        )
        value = self.rng.choice(["?i", "?i * ?g", self.shifted("?t")])
        computed = [f"{own}, ?v = {self.aggregate(is_linked)}", f"?v = {self.aggregate(False)}"]
        return self.rng.choice([*computed, *[f"{own}, {test}, ?v = {value}"] * 3])

    def whole(self):
        lines = [f"relation a(id: int, group: int, at: {self.kind})", f"relation b(group: int, at: {self.kind})"]
        lines += ["relation w(group: int, weight: int)", "derive far(?g * ?n) if w(?g, ?n)"]
        lines += ["derive far(?x + 1) if far(?x), ?x < 6, not w(0, ?x)"]
        lines += [f"derive d{number}(?v) if {self.conditions()}" for number in range(2)]
        for number in range(2):
            conditions = self.conditions()
            effect = "not a(?i, ?g, ?t)" if conditions.startswith("a(") and self.rng.random() < 0.3 else "print(?v)"
            lines.append(f"rule r{number} if {conditions} then {effect}")
        return "\n".join(lines)


def play(rng, report=note):
    writer = Writer(rng)
    report(text := writer.whole())
    with eager(rng.choice((0, 0, 2))):
        both = Lockstep(prodsys.parse(text), rng.choice(("depth", "breadth", "lex")))
        for _ in range(30):
            relation = rng.choice("aaabbw")
            present = [row for name, row in both.twin.world.facts if name == relation]
            if rng.random() < 0.3:
                call = "run", rng.choice((1, 3, 50))
            elif present and rng.random() < 0.4:
                call = "remove", relation, rng.choice(present)
            else:
                call = "add_all", relation, [writer.row(relation) for _ in range(rng.choice((1, 1, 4)))]
            report(call)
            getattr(both, call[0])(*call[1:])
            if rng.random() < 0.05:
                both.engine._core.collect()
        both.agenda()


@seeded(0.5)
def test_generated_programs(rng):
    play(rng)


def test_the_generated_programs_use_every_kind(monkeypatch):
    uses = Counter()

    def counting(kind, name):
        method = getattr(kind, name)

        def counted(self, *arguments):
            result = method(self, *arguments)
            uses[kind.__name__] += result is not None
            return result

        monkeypatch.setattr(kind, name, counted)

    def summary_of(*arguments, make=aggregates.summary_of):
        made.append(make(*arguments))
        return made[-1]

    made = []
    monkeypatch.setattr(aggregates, "summary_of", summary_of)
    counting(heads.HeadIndex, "derives")
    for kind in narrowing.Narrowing.__subclasses__():
        counting(kind, "rows")
    for seed in range(20):
        play(Random(seed), len)
    assert len(uses) == 3
    assert min(uses.values()) > 3
    assert sum(bool(summary and summary.worth) for summary in made) > 10


@pytest.mark.parametrize(
    "odd", ["none", "true", '"text"', "2 ** 70", 'float("inf")', 'date("2024-01-01")'], ids=lambda odd: odd[:5]
)
@pytest.mark.parametrize(
    "query",
    [
        "?v = sum(?u for p(?u))",
        "?v = max(?u for p(?u))",
        "?v = the(?u for p(?u))",
        "?v = count(p(?u), ?u < ?t)",
        "p(?v), ?v < ?t",
    ],
)
def test_an_odd_value_gives_the_plain_answer_or_error(odd, query):
    def answers():
        engine, found = prodsys.Engine(prodsys.parse("facts p(1)")), []
        for change in ("p(2.5)", "not p(1)", f"p({odd})", "p(0)", f"not p({odd})", "not p(0)"):
            engine.change(change)
            try:
                found.append(repr(engine.query(f"?t = 2, {query}")))
            except prodsys.RunError as error:
                found.append(error.message)
        return found

    expected = answers()
    with eager():
        assert answers() == expected


def test_nothing_is_remembered_of_a_supplied_function():
    text = "function has(?x)\nrelation q(x)\nfacts forall (?x in 1..20: p(?x))"
    with eager():
        engine = prodsys.Engine(prodsys.parse(text), functions={"has": lambda x: bool(engine.query(f"q({x})"))})
        for number in range(1, 9):
            engine.add("q", number)
            assert engine.query("?n = count(p(?x), has(?x))") == [{"n": number}]


def test_a_running_total_over_rows_that_are_marked_and_unmarked():
    text = """facts forall (?i in 1..12: item(?i)), total(0)
rule add if item(?i), not seen(?i), total(?s) as ?t then seen(?i), retract ?t, total(2 * ?s + ?i)"""
    for strategy in ("depth", "breadth"):
        rng = Random(1)
        with eager():
            both = Lockstep(prodsys.parse(text), strategy)
            for number in range(13, 40):
                both.run(rng.randrange(4))
                present = [fact for fact in both.twin.world.facts if fact[0] != "total"]
                both.remove(*rng.choice(present)) if rng.random() < 0.5 else both.add_all("item", [(number,)])
