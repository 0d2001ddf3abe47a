"""Random constraint models, each as text and as Python closures that brute force evaluates.

Nothing here comes from prodsys. A float is the `Fraction` that it is written as, or that it was computed from
and would be with no rounding. An operation without a value raises `Undefined`, which fails the nearest comparison.
"""

import math
import operator
from fractions import Fraction
from itertools import product
from typing import NamedTuple

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
COLOURS = ["red", "green", "blue"]
SUPPLIED = {"mix": lambda a, b: (3 * math.floor(a) + math.floor(b)) % 5 - 2, "odd": lambda a: math.floor(a) % 2 == 1}
FUNCTIONS = "function mix(?a, ?b)\nfunction odd(?a)\nfunction gap(?a, ?b) = abs(?a - ?b)\n"
FUNCTIONS += "function ratio(?a, ?b) = ?a / ?b\n"  # in floats, as in a rule
LONG_LITERALS = ["0.9999999999999999", "1.0000000000000002", "0.30000000000000004", "0.3333333333333333", "1e-17"]


class Undefined(Exception):
    pass


class Piece(NamedTuple):
    """`value` takes the values of the decision variables and the ?variables, by name."""

    text: str
    value: object
    is_open: bool = True  # it depends on a decision variable


def written(value):
    if not isinstance(value, Fraction):
        return str(value)
    is_literal = Fraction(repr(float(value))) == value
    return repr(float(value)) if is_literal else f"ratio({value.numerator}, {value.denominator})"


def constant(value):
    return Piece(f"({written(value)})", lambda _: value, False)


def named(name, is_open=True):
    return Piece(name, lambda known: known[name], is_open)


def applied(template, function, *parts):
    def value(known):
        try:
            return function(*[part.value(known) for part in parts])
        except ZeroDivisionError:
            raise Undefined from None

    return Piece(template.format(*[part.text for part in parts]), value, any(part.is_open for part in parts))


def tested(template, function, *parts):
    piece = applied(template, function, *parts)

    def holds(known):
        try:
            return piece.value(known)
        except Undefined:
            return False

    return piece._replace(value=holds)


def some(function):
    def aggregate(values):
        if not values:
            raise Undefined
        return function(values)

    return aggregate


def only(values):
    if len(set(values)) != 1:
        raise Undefined
    return values[0]


def distinct(values):
    return len(set(values)) == len(values)


AGGREGATES = {"sum": sum, "product": math.prod, "min": some(min), "max": some(max)}


def heavy_choice(rng, bits):
    """A 0/1 model whose weights come to about 2 ** bits: its text, and its optimum."""
    count = rng.randint(4, 6)
    weights = [rng.randint(2**bits // 6, 2**bits // 2) * 4 // count for _ in range(count)]
    worths = [rng.randint(1, 20) for _ in range(count)]
    need, most, fee = int(sum(weights) * rng.uniform(0.4, 0.7)), rng.randint(2, 3), rng.randint(1, 5)
    one, other = rng.sample(range(count), 2)
    text = "".join(f"facts item({i}, {weights[i]}, {worths[i]})\n" for i in range(count))
    text += f"""var take[0..{count - 1}] in bool
var loan in bool
constraint loan or sum(?w for item(?i, ?w, _), take[?i]) >= {need}
constraint count(?i in [{one}, {other}], take[?i]) <= 1
constraint not loan or not take[{other}]
constraint count(?i in 0..{count - 1}, take[?i]) <= {most}
maximize sum(?v for item(?i, _, ?v), take[?i]) - ({fee} if loan else 0)"""
    return text, max(
        sum(map(operator.mul, worths, take)) - fee * loan
        for loan, *take in product((0, 1), repeat=count + 1)
        if (loan or sum(map(operator.mul, weights, take)) >= need)
        and take[other] + max(take[one], loan) <= 1
        and sum(take) <= most
    )


class RandomModel:
    """`floats` brings in fractions; `wide` brings in numbers whose sums and products pass 64 bits.

    `long` brings in literals of 16 digits or more. `rounded` brings in computed floats that are no simple fractions,
    and that are multiples and complements of one another, so that sides are often equal but for rounding.
    """

    def __init__(self, rng, floats=False, wide=False, long=False, rounded=False):
        self.rng, self.floats, self.wide = rng, floats or long or rounded, wide
        self.awkward = [sign * Fraction(text) for text in LONG_LITERALS for sign in (1, -1)] if long else []
        self.has_rounded = rounded
        if rounded:
            share = Fraction(rng.randint(10**6, 9 * 10**6), 10**7 + 19)
            self.awkward = [share, 1 - share, 2 * share, -share, 3 * share, 1 + share, 1 / share]
        # A supplied function is given floats, and ours take their floor.
        self.may_supply = not (self.awkward or (floats and wide))
        self.domains, self.lines, self.fresh = {}, [], 0
        self.numbers = ["x", "y"][: rng.randint(1, 2)]
        for name in self.numbers:
            self.declare(name, [name], *self.domain(5))
        self.indexes = rng.choice([[1, 2], [1, 2, 3], [-1, 0], [0, 2, 5]])
        self.lines.append(f"type slot = {', '.join(map(str, self.indexes))}")
        self.declare("a[slot]", [f"a[{index}]" for index in self.indexes], *self.domain(3))
        self.colours = ["c", "d"][: rng.choice([0, 0, 1, 2])]
        for name in self.colours:
            values = rng.sample(COLOURS, 2 if name == "d" else 3)
            self.declare(name, [name], f"[{', '.join(values)}]", values)
        self.pairs = sorted({(self.small(), self.small()) for _ in range(rng.randint(1, 12))})
        self.prices = {colour: self.small() for colour in rng.sample(COLOURS, rng.randint(2, 3))}
        self.lines.append(f"type colour = {', '.join(COLOURS)}")
        self.lines += [f"facts pair({written(a)}, {written(b)})" for a, b in self.pairs]
        self.lines += [f"facts price({colour}, {written(price)})" for colour, price in self.prices.items()]
        self.constraints = [self.condition(rng.randint(0, 3), ()) for _ in range(rng.randint(1, 3))]
        self.sense, self.objective = rng.choice(["minimize", "maximize"]), self.open_number(2, ())

    @property
    def text(self):
        """Constraint i is on line i + 1."""
        stated = [f"constraint {each.text}" for each in self.constraints]
        return "\n".join([*stated, f"{self.sense} {self.objective.text}", *self.lines, FUNCTIONS])

    def solutions(self, constraints=None):
        everything = (dict(zip(self.domains, values, strict=True)) for values in product(*self.domains.values()))
        return [each for each in everything if all(c.value(each) for c in constraints or self.constraints)]

    def optimum(self, solutions):
        """None if the objective has a value in no solution."""
        has_value = tested("", lambda _: True, self.objective).value
        values = [self.objective.value(each) for each in solutions if has_value(each)]
        return (min if self.sense == "minimize" else max)(values, default=None)

    def declare(self, head, names, text, values):
        self.lines.append(f"var {head} in {text}")
        self.domains |= dict.fromkeys(names, values)

    def small(self):
        if self.awkward and self.rng.random() < 0.4:
            return self.rng.choice(self.awkward)
        if self.floats and self.rng.random() < 0.3:
            return Fraction(self.rng.randint(-30, 30), self.rng.choice([10, 10, 4]))
        return self.rng.randint(-3, 4)

    def literal(self):
        if self.wide and self.rng.random() < 0.4:
            return self.rng.choice([1, -1]) * self.rng.choice([5000, 10**5, 2**31, 2**40, 2**58, 2**62, 2**70])
        return self.small()

    def domain(self, most):
        size = self.rng.randint(1, most) if self.rng.random() < 0.2 else most
        low = self.rng.randint(-3, 1) + (self.rng.choice([0, 2**31, -(2**45), 2**57]) if self.wide else 0)
        if self.rng.random() < 0.6:
            return f"{low}..{low + size - 1}", list(range(low, low + size))
        values = list(dict.fromkeys(self.literal() for _ in range(size)))
        return f"[{', '.join(map(written, values))}]", values

    def variable(self):
        self.fresh += 1
        return f"?v{self.fresh}"

    def decision(self, scope):
        rng = self.rng
        if rng.random() < 0.5:
            return named(rng.choice(self.numbers))
        slots = [name for name, is_slot in scope if is_slot]
        index = named(rng.choice(slots), False) if slots else constant(rng.choice(self.indexes))
        return self.element(index)

    def element(self, index):
        def value(known):
            if (place := index.value(known)) not in self.indexes:
                raise Undefined
            return known[f"a[{int(place)}]"]

        return Piece(f"a[{index.text}]", value)

    def open_number(self, depth, scope):
        number = self.number(depth, scope)
        return number if number.is_open else self.decision(scope)

    def number(self, depth, scope):
        rng = self.rng
        if depth <= 0 or rng.random() < 0.15:
            kind = rng.random()
            if kind < 0.6:
                return self.decision(scope)
            if not scope or kind >= 0.8:
                return constant(self.literal())
            # The sum has no declared type, so `check` lets it meet numbers that it can never equal.
            return applied("({} + 0)", operator.pos, named(rng.choice(scope)[0], False))
        # One operand is always open: arithmetic on known values is the rule engine's, with its floats and errors.
        first, second = rng.sample([self.open_number(depth - 1, scope), self.number(depth - 1, scope)], 2)
        own = first if first.is_open else second
        match rng.choice("+ + - - * * // % abs min max neg ** at if count fold fold gap mix look / round".split()):
            case "abs":
                return applied("abs({})", abs, own)
            case "min" | "max" as name:
                return applied(name + "({}, {})", {"min": min, "max": max}[name], first, second)
            case "neg":
                return applied("(-{})", operator.neg, own)
            case "**" if not self.floats:
                return applied("({} ** {})", operator.pow, own, constant(rng.randint(0, 3)))
            case "at":
                return self.element(own)
            case "if":
                test = self.condition(depth - 1, scope)
                text = f"({first.text} if {test.text} else {second.text})"
                return Piece(text, lambda known: (first if test.value(known) else second).value(known))
            case "count":
                text, matches, _ = self.generator(depth, scope, True)
                return Piece(f"count({text})", lambda known: len(matches(known)))
            case "fold":
                mean = {"mean": some(lambda values: Fraction(sum(values), len(values)))} if self.floats else {}
                return self.aggregate(*rng.choice([*(AGGREGATES | mean).items(), ("sum", sum)]), depth, scope)
            case "gap":
                return applied("gap({}, {})", lambda a, b: abs(a - b), first, second)
            case "mix" if self.may_supply:
                return applied("mix({}, {})", SUPPLIED["mix"], first, second)
            case "look":
                return self.looked_up(own)
            case "/" if self.floats:
                return applied("({} / {})", lambda a, b: Fraction(a) / b, first, second)
            case "round" if self.floats:
                name, function = rng.choice([("floor", math.floor), ("ceil", math.ceil), ("int", int)])
                return applied(name + "({})", function, own)
            case sign:
                sign = sign if sign in OPERATORS else "+"
                return applied(f"({{}} {sign} {{}})", OPERATORS[sign], first, second)

    def looked_up(self, key):
        name, (word, function) = self.variable(), self.rng.choice([("sum", sum), ("the", only), ("max", some(max))])
        relation, rows = "pair", self.pairs
        if self.colours and self.rng.random() < 0.5:
            relation, rows, key = "price", self.prices.items(), named(self.rng.choice(self.colours))
        fits = tested("", operator.eq, key, named(name)).value
        return Piece(
            f"{word}({name} for {relation}({key.text}, {name}))",
            lambda known: function([b for a, b in rows if fits(known | {name: a})]),
        )

    def generator(self, depth, scope, is_guarded):
        """Conditions that bind new variables: their text, their matches, and the scope within."""
        one, other = self.variable(), self.variable()
        if self.rng.random() < 0.7:
            text, rows, scope = f"{one} in slot", [{one: i} for i in self.indexes], (*scope, (one, True))
        else:
            text, rows = f"pair({one}, {other})", [{one: a, other: b} for a, b in self.pairs]
            scope = (*scope, (one, False), (other, False))
        guard = self.condition(depth - 2, scope) if is_guarded else Piece("", lambda _: True)
        text += f", {guard.text}" * is_guarded
        return text, lambda known: [known | row for row in rows if guard.value(known | row)], scope

    def aggregate(self, name, function, depth, scope):
        text, matches, inner = self.generator(depth, scope, is_guarded := self.rng.random() < 0.5)
        element = (self.number if is_guarded else self.open_number)(min(depth - 1, name != "product"), inner)
        return Piece(
            f"{name}({element.text} for {text})", lambda known: function([element.value(m) for m in matches(known)])
        )

    def condition(self, depth, scope):
        rng = self.rng
        kind = rng.choice("test test test in pair different colour odd bind".split() + "or and not all any".split())
        if depth > 0 and kind in ("or", "and", "not"):
            parts = [self.condition(depth - 1, scope) for _ in range(2)]
            if kind == "not":
                return applied("not ({})", operator.not_, parts[0])
            return applied(f"({{}} {kind} {{}})", operator.or_ if kind == "or" else operator.and_, *parts)
        if depth > 0 and kind in ("all", "any"):
            text, matches, inner = self.generator(depth, scope, rng.random() < 0.4)
            body = self.condition(depth - 1, inner)
            if kind == "all":
                return Piece(f"forall ({text}: {body.text})", lambda known: all(map(body.value, matches(known))))
            return Piece(f"exists ({text}, {body.text})", lambda known: any(map(body.value, matches(known))))
        own, other = self.open_number(depth, scope), self.number(depth - 1, scope)
        match kind:
            case "in" if rng.random() < 0.5:
                return tested("{} in -1..2", lambda value: -1 <= value <= 2, own)
            case "in":
                return tested("{} in [{}, {}]", lambda a, *b: a in b, own, other, constant(self.small()))
            case "pair":
                return tested("pair({}, {})", lambda *row: row in self.pairs, own, other)
            case "different" if depth > 0 and rng.random() < 0.5:
                return tested("{}", bool, self.aggregate("all_different", distinct, depth, scope))
            case "different":
                return tested("all_different({}, {}, {})", lambda *v: distinct(v), own, other, self.number(0, scope))
            case "colour" if self.colours:
                return self.about_colours(own)
            case "odd" if self.may_supply:
                return tested("odd({})", SUPPLIED["odd"], own)
            case "bind":
                name = self.variable()
                return tested(f"exists ({name} = {{}}, {name} * 2 >= {{}})", lambda a, b: a * 2 >= b, own, other)
        first, second = rng.choices(list(COMPARISONS), k=2)
        if rng.random() < 0.85:
            return tested(f"{{}} {first} {{}}", COMPARISONS[first], own, other)
        chained = lambda a, b, c: COMPARISONS[first](a, b) and COMPARISONS[second](b, c)  # noqa: E731
        return tested(f"{{}} {first} {{}} {second} {{}}", chained, other, own, self.number(0, scope))

    def about_colours(self, number):
        rng, colour = self.rng, self.rng.choice(COLOURS)
        one = named(rng.choice(self.colours))
        other = rng.choice([named(self.colours[-1]), Piece(colour, lambda _: colour, False)])
        match rng.randrange(4):
            case 0:
                return tested("price({}, {})", lambda *row: row in self.prices.items(), one, number)
            case 1:
                return tested("all_different({}, {}, red)", lambda a, b: distinct([a, b, "red"]), one, other)
            case 2:
                return tested("len({} + {}) > {}", lambda a, b, n: len(a + b) > n, one, other, constant(8))
        sign = rng.choice(["==", "!=", "<"])
        return tested(f"{{}} {sign} {{}}", COMPARISONS[sign], one, other)


def same(one, other):
    """Python's bool stands for a truth value, which equals no number."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


class MixedModel(RandomModel):
    """Truth values among numbers, and whole numbers in either form, in domains, indexes, constants and facts."""

    def __init__(self, rng):
        self.rng, self.domains, self.lines, self.fresh, self.has_rounded = rng, {}, [], 0, False
        self.declare("p, q", ["p", "q"], "bool", [False, True])
        self.declare("x", ["x"], f"{self.spelled(0)}..{self.spelled(2)}", [0, 1, 2])
        members = [rng.choice([False, True]), rng.choice([0, 1]), rng.choice([2, Fraction(1, 2)])]
        self.lines.append(f"type mixed = {self.listed(members)}")
        self.declare("m", ["m"], rng.choice(["mixed", f"[{self.listed(members)}]"]), members)
        self.members, self.indexes = members, rng.sample([False, True, 0, 1], 2)
        self.declare(f"a[[{self.listed(self.indexes)}]]", ["a0", "a1"], "0..1", [0, 1])
        self.known = self.any_value()
        self.lines.append(f"const known = {self.spelled(self.known)}")
        self.answers = [(key, self.any_value()) for key in (0, 1, 2) if key == 0 or rng.random() < 0.7]
        self.lines += [f"facts answer({self.listed(row)})" for row in rng.sample(self.answers, len(self.answers))]
        self.lines.append("function alike(?a, ?b) = ?a == ?b")
        self.constraints = [self.condition(2) for _ in range(rng.randint(1, 2))]
        self.sense = rng.choice(["minimize", "maximize"])
        self.objective = applied("{} + 2 * {}", lambda a, b: a + 2 * b, self.open_value(1)[0], self.open_value(1)[0])

    def any_value(self):
        return self.rng.choice([False, True, 0, 1, 2])

    def spelled(self, value):
        return f"{value}.0" if type(value) is int and self.rng.random() < 0.3 else written(value).lower()

    def listed(self, values):
        return ", ".join(map(self.spelled, values))

    def any_side(self, depth):
        if self.rng.random() < 0.5:
            return self.open_value(depth)
        text, value = ("known", self.known) if self.rng.random() < 0.3 else (self.spelled(v := self.any_value()), v)
        return Piece(text, lambda _: value, False), False

    def open_value(self, depth):
        """A piece, and whether it is a bool variable or a test, which compare with 0 and 1."""
        kind = self.rng.choice("p q x m".split() + ("if at look sum half max test".split() if depth > 0 else []))
        if kind in ("p", "q", "x", "m"):
            return named(kind), kind in ("p", "q")
        (own, is_switch), (other, other_is_switch) = self.open_value(depth - 1), self.any_side(depth - 1)
        match kind:
            case "if":
                test = self.condition(0)
                text = f"({own.text} if {test.text} else {other.text})"
                chosen = Piece(text, lambda known: (own if test.value(known) else other).value(known))
                return chosen, is_switch or other_is_switch
            case "at":
                fits = self.finder(is_switch, self.indexes)
                place = lambda known: only([i for i in (0, 1) if fits(own.value(known), self.indexes[i])])  # noqa: E731
                return Piece(f"a[{own.text}]", lambda known: known[f"a{place(known)}"]), False
            case "look":
                name = self.variable()
                found = lambda key: only([value for each, value in self.answers if each == key])  # noqa: E731
                return applied(f"the({name} for answer({{}}, {name}))", found, named("x")), False
            case "sum":
                return applied("({} + {})", operator.add, own, other), False
            case "half":
                return applied("({} / 2)", lambda value: Fraction(value) / 2, own), False
            case "max":
                return applied("max({}, {})", lambda a, b: max(+a, +b), own, other), is_switch or other_is_switch
        return applied("({} < {})", operator.lt, own, other), True

    @staticmethod
    def finder(is_switch, values):
        return operator.eq if is_switch and bool not in map(type, values) else same

    def condition(self, depth):
        kind = self.rng.choice("== == != list type range table different call bind".split() + ["or", "not"] * depth)
        if kind == "not":
            return applied("not ({})", operator.not_, self.condition(depth - 1))
        if kind == "or":
            return applied("({} or {})", operator.or_, self.condition(depth - 1), self.condition(depth - 1))
        (own, is_switch), (other, other_is_switch) = self.open_value(depth), self.any_side(depth - 1)
        equal = operator.eq if is_switch or other_is_switch else same
        match kind:
            case "list":
                return tested("{} in [{}, 2]", lambda a, b: equal(a, b) or a == 2, own, other)
            case "type":
                fits = operator.eq if is_switch else same
                return tested("{} in mixed", lambda a: any(fits(a, each) for each in self.members), own)
            case "range":
                return tested("{} in 0..1", lambda a: (is_switch or type(a) is not bool) and 0 <= a <= 1, own)
            case "table":
                fits = self.finder(is_switch, values := [value for _, value in self.answers])
                return tested("answer(_, {})", lambda a: any(fits(a, each) for each in values), own)
            case "different" | "!=":
                return tested(
                    "{} != {}" if kind == "!=" else "all_different({}, {})", lambda *v: not equal(*v), own, other
                )
            case "call":
                return tested("alike({}, {})", equal, own, other)
            case "bind":
                name = self.variable()
                return tested(f"exists ({name} = {{}}, {name} == {{}})", equal, own, other)
        return tested("{} == {}", equal, own, other)
