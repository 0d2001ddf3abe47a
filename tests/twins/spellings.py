"""Writes one random planning program in many spellings.

One generator decides what the program means, and another how each part is written. The walker `at` has a wall on
either side, and nothing else stops it. `level` always has one fact, and `p` and `q` are sets of numbers.
"""

from itertools import count
from random import Random

SIGNS = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
FACTS = """relation p(n)
relation q(n)
facts wall(-1), wall(3), at(0), level(1), kg(0, 2), kg(1, 3), kg(2, -1), step(1), step(-1)
"""


class Speller:
    """Every part may use the variable ?x. Without a `style`, each is written in its first spelling."""

    def __init__(self, meaning, style=None):
        self.meaning, self.style = Random(meaning), style
        self.lines = []
        self.numbers = count()

    def spelt(self, *spellings):
        chosen = self.style.choice(spellings) if self.style else spellings[0]
        return chosen() if callable(chosen) else chosen

    def name(self, stem):
        return f"{stem}{next(self.numbers)}"

    def function(self, body):
        name = self.name("f")
        self.lines.append(f"function {name}(?x) = {body}")
        return f"{name}({self.spelt('?x', '?x + 0', 'int(?x)')})"

    def derived(self, conditions):
        name = self.name("d")
        self.lines.append(f"derive {name}(?x) if ?x in -1..3, {conditions}")
        return f"{name}(?x)"

    def view(self, value):
        name, variable = self.name("v"), self.name("?v")
        self.lines.append(
            self.spelt(
                f"derive {name}(?x, {value}) if ?x in -1..3", f"derive {name}(?x, ?n) if ?x in -1..3, ?n = {value}"
            )
        )
        return f"the({variable} for {name}(?x, {variable}))"

    # Values

    def total(self):
        relation, v, k = self.meaning.choice("pq"), self.name("?v"), self.name("?k")
        match self.meaning.choice(["count", "above", "sum", "sum", "choice"]):
            case "count":
                each = " + ".join(f"(1 if {relation}({n}) else 0)" for n in range(3))
                value = self.spelt(f"count({relation}(_))", f"sum(1 for {relation}({v}))", f"({each})")
            case "above":
                value = self.spelt(f"count({relation}({v}), {v} > ?x)", f"sum(({v} > ?x) for {relation}({v}))")
            case "sum":
                value = self.spelt(
                    f"sum({k} for {relation}({v}), kg({v}, {k}))",
                    f"sum(({k} if {relation}({v}) else 0) for kg({v}, {k}))",
                    f"sum({k} * count({relation}({v})) for kg({v}, {k}))",
                )
            case _:
                value = self.spelt(f"(2 if {relation}(?x) else 0)", f"2 * count({relation}(?x))")
        return self.spelt(value, value, lambda: self.function(value), lambda: self.view(value))

    def level(self):
        v = self.name("?v")
        value = f"{self.spelt('the', 'min', 'max')}({v} for level({v}))"
        return self.spelt(value, lambda: self.function(value))

    def compared(self, left, sign, right):
        """For sides that always have a value."""
        v = self.name("?v")
        return self.spelt(
            f"{left} {sign} {right}",
            f"{right} {SIGNS[sign]} {left}",
            f"{left} - ({right}) {sign} 0",
            f"2 * ({left}) + 1 {sign} 1 + ({right}) * 2",
            f"({left}) / 2 {sign} ({right}) / 2",
            f"not {left} {OPPOSITES[sign]} {right}",
            f"exists ({v} = {left}, {v} {sign} {right})",
        )

    # Conditions

    def condition(self, depth):
        kinds = ["fact", "sums", "sums", "extreme", "level", "mean", "distance", *["not", "and", "or"] * depth]
        c = f"({getattr(self, '_' + self.meaning.choice(kinds))(depth)})"
        v = self.name("?v")
        return self.spelt(
            *[c] * 6,
            f"exists {c}",
            f"((exists {c}) == true)",
            f"(true if {c} else false)",
            f"((1 if {c} else 0) > 0)",
            f"(count({v} in [1], exists {c}) != 0)",
            f"exists ({v} = (exists {c}), {v} != false)",
            lambda: self.function(f"exists {c}"),
            lambda: self.derived(c),
        )

    def _fact(self, _):
        return f"{self.meaning.choice('pq')}({self.meaning.choice(['?x', '0', '1', '2'])})"

    def _sums(self, _):
        left = self.meaning.choice(["{}", "{} + ?x", "2 * {}", "{} % 2", "{} // 2"]).format(f"({self.total()})")
        right = self.total() if self.meaning.random() < 0.4 else self.meaning.choice(["?x", "0", "1", "2", "1.5"])
        return self.compared(left, self.meaning.choice([*SIGNS]), right)

    def _level(self, _):
        sign, v, level = self.meaning.choice([*SIGNS]), self.name("?v"), self.level()
        return self.spelt(f"exists (level({v}), {v} {sign} ?x)", self.compared(level, sign, "?x"))

    def _extreme(self, _):
        relation, sign = self.meaning.choice("pq"), self.meaning.choice([*SIGNS])
        function, beyond = self.meaning.choice([("min", "<"), ("max", ">")])
        v, w = self.name("?v"), self.name("?w")
        value = f"{function}({v} for {relation}({v}))"
        return self.spelt(
            f"exists ({relation}({w}), not ({relation}({v}), {v} {beyond} {w}), {w} {sign} ?x)",
            f"{value} {sign} ?x",
            f"?x + 1 {SIGNS[sign]} 1 + {value}",
            f"exists ({w} = {value}, {w} {sign} ?x)",
            f"-{'max' if function == 'min' else 'min'}(-{v} for {relation}({v})) {sign} ?x",
            f"({value} {sign} ?x if {relation}(_) else false)",
            lambda: f"{self.function(value)} {sign} ?x",
        )

    def _mean(self, _):
        relation, sign, v = self.meaning.choice("pq"), self.meaning.choice([*SIGNS]), self.name("?v")
        return self.spelt(
            f"exists ({relation}(_), sum({v} - ?x for {relation}({v})) {sign} 0)",
            f"mean({v} for {relation}({v})) {sign} ?x",
        )

    def _distance(self, _):
        a, b = f"({self.total()})", f"({self.total()})"
        return self.spelt(
            f"-1 <= {a} - {b} <= 1",
            f"abs({a} - {b}) <= 1",
            f"abs({a} - {b}) + 1 < 3",
            f"max({a}, {b}) - min({a}, {b}) < 2",
            f"{a} - {b} in [-1, 0, 1]",
            f"{a} - {b} in -1..1",
        )

    def _not(self, depth):
        c = self.condition(depth - 1)
        return self.spelt(f"not {c}", f"(exists ({c})) == false", f"(false if {c} else true)", f"forall ({c}: false)")

    def _and(self, depth):
        a, b = self.condition(depth - 1), self.condition(depth - 1)
        return self.spelt(f"{a} and {b}", f"not (not {a} or not {b})", f"((exists ({b})) if {a} else false)")

    def _or(self, depth):
        a, b = self.condition(depth - 1), self.condition(depth - 1)
        return self.spelt(f"{a} or {b}", f"not (not {a}, not {b})", f"(exists ({a})) + (exists ({b})) >= 1")

    # Statements

    def walk(self):
        def function(body, call):
            self.lines.append(f"function {body}")
            return call

        def derived():
            self.lines.append("derive blocked(?y) if (wall(?y) or q(?y))")
            return "not blocked(?x + ?d)"

        free = self.spelt(
            "not wall(?x + ?d), not q(?x + ?d)",
            "not (wall(?x + ?d) or q(?x + ?d))",
            "count(wall(?x + ?d)) == 0, count(q(?x + ?d)) < 1",
            "forall (?y in [?x + ?d]: not wall(?y), not q(?y))",
            "(false if wall(?x + ?d) else not q(?x + ?d))",
            lambda: function("free(?y) = not wall(?y) and not q(?y)", "free(?x + ?d)"),
            lambda: function("blocked(?y) = q(?y) or wall(?y)", "not blocked(?x + ?d)"),
            lambda: function("blocked(?y) = q(?y) or wall(?y)", "blocked(int(?x + ?d)) == false"),
            derived,
        )
        here = self.spelt("at(?x)", "?x = the(?y for at(?y))")
        return f"operator walk(?d) if step(?d), {here}, {free} then at(?x + ?d), not at({self.spelt('?x', '_')})"

    def effects(self):
        relation = self.meaning.choice("pq")
        match self.meaning.choice(["add", "add", "delete", "choice", "level"]):
            case "add":
                return f"{relation}(?x)"
            case "delete":
                return f"not {relation}(?x)"
            case "choice":
                c = self.condition(0)
                return self.spelt(
                    f"forall ({c}: {relation}(?x)), forall (not {c}: {relation}(2))",
                    f"{relation}((?x if {c} else 2))",
                    f"forall (?y = (?x if {c} else 2): {relation}(?y))",
                )
        return self.spelt(
            "forall (level(?l): not level(?l), level((?l + ?x) % 3))",
            "not level(_), level((the(?l for level(?l)) + ?x) % 3)",
        )

    def program(self):
        lines = [self.walk(), f"facts p({self.meaning.randrange(3)}), q({self.meaning.choice([0, 2])})"]
        for number in range(3):
            head = f"o{number}(?x: 0..2) if" if self.meaning.random() < 0.7 else f"o{number} if at(?x),"
            lines.append(f"operator {head} {self.condition(self.meaning.randrange(3))} then {self.effects()}")
        lines += ["operator clear then not q(_), not p(0)", f"goal at(?x), {self.condition(1)}"]
        return FACTS + "\n".join(self.lines + lines) + "\n"
