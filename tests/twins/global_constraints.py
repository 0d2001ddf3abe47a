"""Random models with `circuit`, `no_overlap` and `cumulative`, and what those mean, said the slow way."""

import operator
from fractions import Fraction
from itertools import combinations, permutations

from tests.twins.constraints import Piece, RandomModel, applied, constant, named, written


def is_tour(pairs):
    pairs = set(pairs)
    nodes = list({node for node, _ in pairs})
    return any(pairs == set(zip(order, order[1:] + order[:1], strict=True)) for order in permutations(nodes))


def fits(capacity, intervals):
    """Of rows of a start, a length and a demand."""
    if capacity < 0 or any(length < 0 or demand < 0 for _, length, demand in intervals):
        return False
    return all(
        sum(demand for start, length, demand in intervals if start <= time < start + length) <= capacity
        for time, _, _ in intervals
    )


class _Model(RandomModel):
    def __init__(self, rng):
        self.rng, self.domains, self.lines, self.has_rounded = rng, {}, [], False
        self.sense = rng.choice(["minimize", "maximize"])

    def array(self, name, indexes, values):
        listed = [", ".join(map(written, each)).lower() for each in (indexes, values)]
        self.declare(f"{name}[[{listed[0]}]]", [f"{name}[{each}]" for each in indexes], f"[{listed[1]}]", values)

    def by_index(self, name, values):
        """A value for each index, from facts."""
        self.lines += [f"facts {name}({index}, {written(value)})" for index, value in values.items()]
        return Piece(f"the(?v for {name}(?i, ?v))", lambda known: values[known["?i"]], False)

    def nested(self, piece):
        """Mostly as it is; else where its truth is asked for, or under a guard."""
        kind = self.rng.choice("plain plain plain plain not or guard value function".split())
        if kind == "function":
            self.lines.append(f"function wanted = {piece.text}")
            return piece._replace(text="wanted()")
        if kind in ("plain", "not"):
            return piece if kind == "plain" else applied("not {}", operator.not_, piece)
        self.declare("flag", ["flag"], "bool", [False, True])
        if kind == "value":
            return applied("{} == {}", operator.eq, named("flag"), piece)
        text = "not {} or {}" if kind == "or" else "forall (?g in 1..1, {}: {})"
        return applied(text, lambda guard, holds: holds or not guard, named("flag"), piece)


def at(name):
    return Piece(f"{name}[?i]", lambda known: known[f"{name}[{known['?i']}]"])


def over(template, function, indexes, guard, *parts):
    """`function` gets what is known, and the parts of each index where the guard holds."""

    def value(known):
        matches = [known | {"?i": index} for index in indexes]
        return function(known, [tuple(p.value(m) for p in parts) for m in matches if not guard or guard.value(m)])

    text = f"{', '.join(part.text for part in parts)} for ?i in [{', '.join(map(written, indexes))}]"
    return Piece(template.format(text + (f", {guard.text}" if guard else "")), value)


class RandomResource(_Model):
    """`rounded` brings in lengths that are no simple fractions."""

    def __init__(self, rng, rounded=False):
        super().__init__(rng)
        self.has_rounded = rounded
        unit = rng.choice([1, 1, 1, Fraction(1, 2), Fraction(1, 10), 10**5, 2**57])
        kinds = rng.sample(["length", "demand", "optional", "capacity", "", "", ""], 2)
        tasks = list(range(1, rng.choice([2, 3, 3, 4] if {*kinds} <= {"", "capacity"} else [1, 2, 3, 3]) + 1))
        low = rng.randint(-2, 1)
        self.array("s", tasks, [unit * each for each in sorted(rng.sample(range(low, low + 5), rng.choice([3, 4])))])
        start = at("s") if rng.random() < 0.7 else applied("{} + {}", operator.add, at("s"), named("?i", False))
        share = Fraction(rng.randint(10**6, 9 * 10**6), 10**7 + 19) if rounded and unit == 1 else 0
        length = self.by_index("takes", {each: unit * rng.randint(0, 3) + rng.choice([0, share]) for each in tasks})
        if "length" in kinds:
            self.array("l", tasks, [unit * each for each in rng.sample(range(-1, 4), 2)])
            length = at("l")
        guard = None
        if "optional" in kinds:
            self.array("on", tasks, [False, True])
            guard = at("on")
        elif rng.random() < 0.2:
            guard = applied("{} > {}", operator.gt, at("s"), constant(unit * low))
        if rng.random() < 0.5 and not {"demand", "capacity"} & {*kinds}:
            piece = over(
                "no_overlap({})", lambda _, rows: fits(1, [(*r, 1) for r in rows]), tasks, guard, start, length
            )
        else:
            piece = self.cumulative(kinds, tasks, guard, start, length)
        self.constraints = [self.nested(piece)]
        self.objective = over("sum({})", lambda _, rows: sum(each for (each,) in rows), tasks, None, at("s"))

    def cumulative(self, kinds, tasks, guard, start, length):
        rng = self.rng
        unit = rng.choice([1, 1, Fraction(1, 4)])
        demand = self.by_index("needs", {each: unit * rng.randint(0, 3) for each in tasks})
        if "demand" in kinds:
            self.array("d", tasks, [unit * each for each in rng.sample(range(-1, 4), 2)])
            demand = at("d")
        capacity = constant(unit * rng.randint(1, 4))
        if "capacity" in kinds:
            self.declare("c", ["c"], "-1..2", [-1, 0, 1, 2])
            capacity = named("c")
        template = f"cumulative({capacity.text}, {{}})"
        return over(
            template, lambda known, rows: fits(capacity.value(known), rows), tasks, guard, start, length, demand
        )


class RandomCircuit(_Model):
    def __init__(self, rng):
        super().__init__(rng)
        pool = rng.choice([[1, 2, 3, 4, 5], [-3, 0, 7, 100_000, 9], list("uvwxy"), [1, "u", 2, "v", 0]])
        kind = rng.choice("all all all optional self arcs twice".split())
        nodes = pool[: rng.choice([1, 2, 3, 3] if kind in ("optional", "arcs") else [1, 2, 3, 4, 4])]
        node = named("?i", False)
        if kind == "arcs":
            arcs = [(a, b) for a in nodes for b in [*nodes, pool[-1]] if rng.random() < 0.6][:8] or [(pool[0], pool[0])]
            self.array("on", indexes := list(range(len(arcs))), [False, True])
            tail = self.by_index("tail", {place: arc[0] for place, arc in enumerate(arcs)})
            head = self.by_index("head", {place: arc[1] for place, arc in enumerate(arcs)})
            piece = over("circuit({})", lambda _, rows: is_tour(rows), indexes, at("on"), tail, head)
            self.objective = over("sum({})", lambda _, rows: sum(i for (i,) in rows), indexes, at("on"), node)
        else:
            values = nodes + pool[-1:] * (rng.random() < 0.3)
            self.array("next", nodes, values)
            guard = applied("{} != {}", operator.ne, at("next"), node) if kind == "self" else None
            if kind == "optional":
                self.array("on", nodes, [False, True])
                guard = at("on")
            piece = over("circuit({})", lambda _, rows: is_tour(rows), nodes, guard, node, at("next"))
            if kind == "twice":
                piece = piece._replace(text=piece.text[:-1] + ", ?again in 1..2)")
            costs = {(a, b): rng.randint(-3, 9) for a in nodes for b in values}
            self.lines += [f"facts far({a}, {b}, {cost})" for (a, b), cost in costs.items()]
            cost = applied("the(?d for far({}, {}, ?d))", lambda *arc: costs[arc], node, at("next"))
            self.objective = over("sum({})", lambda _, rows: sum(d for (d,) in rows), nodes, guard, cost)
        self.constraints = [self.nested(piece)]


SPELLINGS = [
    "{a} + {p} <= {b} or {b} + {q} <= {a}",
    "{b} >= {a} + {p} or {a} - {b} >= {q}",
    "{a} + {p} - 1 < {b} or {b} + {q} - 1 < {a}",
    "not ({a} < {b} + {q} and {b} < {a} + {p})",
    "max({a}, {b}) >= min({a} + {p}, {b} + {q})",
]
EXCUSES = {
    "none": ("{}", lambda *_: False),
    "optional": ("forall (?g in 1..1, m[{i}] == 1, m[{j}] == 1: {})", lambda one, other: (one, other) != (1, 1)),
    "each machine": ("forall (?m in 0..1, m[{i}] == ?m, m[{j}] == ?m: {})", operator.ne),
    "same machine": ("forall (?g in 1..1, m[{i}] == m[{j}]: {})", operator.ne),
    "other machine": ("m[{i}] != m[{j}] or {}", operator.ne),
}


class RandomPairs(_Model):
    """Intervals that are kept apart pair by pair. A few pairs are left out, ordered, or have lengths of their own."""

    def __init__(self, rng):
        super().__init__(rng)
        form, is_excused = EXCUSES[excuse := rng.choice(["none", *EXCUSES])]
        is_open = excuse == "none" and rng.random() < 0.5
        tasks = list(range(4 if excuse == "none" and not is_open else 3))
        self.array("s", tasks, list(range(rng.randint(4, 5))))
        if is_open or excuse != "none":
            self.array("m", tasks, rng.choice([[1, 2], [1, 2], [0, 1]]) if is_open else [0, 1])
        lengths = [named(f"m[{each}]") if is_open else constant(rng.choice([0, 1, 1, 1, 1, 2, 2])) for each in tasks]
        self.constraints = []
        if excuse != "none" and rng.random() < 0.3:  # a length that is looked up, and may be missing
            self.lines.append("facts hours(0, 1), hours(1, 2)")
            self.lines.remove(next(line for line in self.lines if line.startswith("var m[")))
            self.array("m", tasks, [0, 1] if excuse == "each machine" else [0, 1, 2])
            lengths = [applied("the(?h for hours({}, ?h))", lambda m: m + 1, named(f"m[{each}]")) for each in tasks]
            self.constraints += [applied("{} < 3", lambda hours: hours < 3, each) for each in lengths]
        for i, j in combinations(tasks, 2):
            p, q = lengths[i], lengths[j] if rng.random() < 0.9 else constant(1)
            spelling = rng.choice(SPELLINGS)
            text = form.format(spelling.format(a=f"s[{i}]", b=f"s[{j}]", p=p.text, q=q.text), i=i, j=j)

            def holds(known, i=i, j=j, p=p, q=q, spelling=spelling):
                a, b = known[f"s[{i}]"], known[f"s[{j}]"]
                ends = a + p.value(known), b + q.value(known)
                is_apart = max(a, b) >= min(ends) if "max" in spelling else ends[0] <= b or ends[1] <= a
                return is_apart or is_excused(known.get(f"m[{i}]"), known.get(f"m[{j}]"))

            if not self.constraints or rng.random() < 0.8:
                self.constraints.append(Piece(text, holds))
            elif rng.random() < 0.7:
                gap = rng.choice([p, p, constant(1), constant(0)])
                ordered = applied("{} + {} <= {}", lambda a, g, b: a + g <= b, named(f"s[{i}]"), gap, named(f"s[{j}]"))
                self.constraints.append(ordered)
        self.objective = over("max({})", lambda _, rows: max(rows)[0], tasks, None, at("s"))


def schedules(windows, lengths, demands, capacity):
    """Every choice of starts that fits. A window may have None, for an interval that is left out."""
    found = [[]]
    for window in windows:
        longer = ([*starts, start] for starts in found for start in window)
        found = [
            starts
            for starts in longer
            if fits(capacity, [row for row in zip(starts, lengths, demands, strict=False) if row[0] is not None])
        ]
    return found


def shortest_tour(costs):
    """By dynamic programming over the sets of nodes; None if there is none. `costs` has each arc that may be taken."""
    nodes = {node for arc in costs for node in arc}
    best = {(frozenset(), 0): 0}
    for _ in nodes:
        longer = {}
        for (seen, here), cost in best.items():
            for node in nodes - seen:
                if (here, node) in costs and (node or len(seen) == len(nodes) - 1):
                    key, total = (seen | {node}, node), cost + costs[here, node]
                    longer[key] = min(total, longer.get(key, total))
        best = longer
    return min(best.values(), default=None)
