"""Random planning programs whose steps change numbers, in the many ways that one can write that."""

RELATIONS = """relation tank(id: string, level: {kind}, heat: int, site: string)
facts tank(a, {0}, 0, north), tank(b, {1}, 1, south), cash({2}), kg(p, 2), kg(q, {3}), kg(r, 1), cap(a, 4), cap(b, 6)
function load() = sum(?k for aboard(?x), kg(?x, ?k))
derive hot(?t) if tank(id=?t, heat=?h), ?h >= 2
"""


class NumericWriter:
    """Guards keep every number within a small range, so that there are few states."""

    def __init__(self, rng):
        self.rng = rng
        self.has_fractions = rng.random() < 0.4

    def amount(self):
        return self.rng.choice([1, 1, 2, 3] + [0.5, 1.5] * self.has_fractions)

    def changed(self, old, *others):
        amount, other = self.amount(), self.rng.choice([*others, "2"])
        forms = [f"{old} + {amount}"] * 3 + [f"{old} - {amount}"] * 2 + [f"{old} + {other}", f"{old} - {other}"]
        forms += [f"2 * {old}", f"{old} // 2", f"min({old} + 2, 5)", f"abs({old} - 3)", f"{old} * {other}", other]
        forms += [f"({old} + 1) % 4", f"({amount} if {old} > 2 else {old} + 2)", f"5 - {old}", f"{old} + load()"]
        return self.rng.choice(forms)

    def test(self, *names):
        first, second = self.rng.choice(names), self.rng.choice([*names, "load()", "3", "1"])
        sign, constant = self.rng.choice(["<", "<=", ">", ">=", "==", "!="]), self.rng.randrange(6)
        forms = [f"{first} {sign} {constant}"] * 3 + [f"{first} {sign} {second}", f"{first} in 1..{constant}"]
        forms += [f"{first} + {second} {sign} {constant}", f"{first} * {second} {sign} {constant}", "not hot(b)"]
        forms += [f"({first} < 1 or {second} {sign} {constant})", f"not (cap(_, ?most), ?most - 2 < {first})"]
        forms += [f"forall (tank(level=?each): ?each {sign} {first})", f"sum(?v for tank(level=?v)) {sign} {constant}"]
        return self.rng.choice([*forms, f"not kg(_, {first})", "true"])

    def cash(self):
        new = self.changed("?c")
        effect = self.rng.choice(["not cash(?c)", "retract ?f", "not cash(_)", "forall (cash(?old): not cash(?old))"])
        return "", f"cash(?c) as ?f, ?new = {new}, ?new in 0..6, {self.test('?c')}", f"cash(?new), {effect}"

    def tank(self):
        new = self.changed("?l", "?h")
        conditions = f"tank(?t, ?l, ?h, ?s) as ?f, cap(?t, ?cap), 0 <= {new} <= ?cap, {self.test('?l', '?h')}"
        heat, site = self.rng.choice(["?h", "(?h + 1) % 3"]), self.rng.choice(["?s", "?s", "north", "south"])
        effects = [f"modify ?f(level={new})", f"modify ?f(level={new}, heat={heat}, site={site})"]
        effects += [f"tank(?t, {new}, {heat}, {site}), not tank(?t, ?l, ?h, ?s)"]
        return "(?t)", conditions, self.rng.choice(effects)

    def pour(self):
        conditions = "tank(id=?t, level=?l) as ?f, tank(id=?u, level=?m) as ?g, ?t != ?u, ?n = min(?l, 4 - ?m), ?n > 0"
        return "(?t, ?u)", conditions, "modify ?f(level=?l - ?n), modify ?g(level=?g.level + ?n)"

    def weather(self):
        return "", "true", "forall (tank(heat=?h, site=north) as ?f, ?h < 2: modify ?f(heat=?h + 1))"

    def stow(self):
        return "(?x)", f"kg(?x, ?k), not aboard(?x), load() + ?k <= 4, cash(?c), {self.test('?c')}", "aboard(?x)"

    def sell(self):
        conditions = "aboard(?x), kg(?x, ?k), cash(?c), ?c + ?k <= 6"
        return "(?x)", conditions, "not aboard(?x), cash(?c + ?k), not cash(?c)"

    def scrap(self):
        if self.rng.random() < 0.5:
            return "", "true", f"not tank(id=b, level={self.rng.randrange(3)})"
        return "", "not tank(id=b)", "tank(b, 2, 0, north)"

    def domain(self):
        numbers = [self.rng.randrange(4) for _ in range(3)] + [self.amount()]
        lines = [RELATIONS.format(*numbers, kind=self.rng.choice(["float", "any"] if self.has_fractions else ["int"]))]
        kinds = [self.cash, self.tank] * 2 + [self.pour, self.weather, self.stow, self.sell, self.scrap]
        for number, kind in enumerate([self.cash, self.stow, *self.rng.choices(kinds, k=3)]):
            parameters, conditions, effects = kind()
            cost = self.rng.choice([1, 1, 2, 5])
            lines.append(f"operator o{number}{parameters} cost {cost} if {conditions} then {effects}")
        return "\n".join(lines) + "\n"

    def goal(self, start, state):
        """Something like a state."""
        parts = []
        for number, (name, row) in enumerate(sorted(state - start, key=repr)):
            sign = self.rng.choice(["==", "==", ">=", "<=", ">"])
            if name == "cash":
                parts.append(self.rng.choice([f"cash({row[0]})", f"cash(?c{number}), ?c{number} {sign} {row[0]}"]))
            elif name == "tank":
                parts.append(f"tank({row[0]}, ?l{number}, {row[2]}, {row[3]}), ?l{number} {sign} {row[1]}")
            else:
                parts.append(f"{name}({row[0]})")
        return f"goal {', '.join(parts) or 'aboard(r)'}"


MONEY = """{declaration}
relation price(item, amount: decimal(2))
facts cash(decimal({0})), stock(0), price(p, 0.1), price(q, 0.2), price(r, {1})
function bill() = sum(?k for bought(?x), price(?x, ?k))
"""


class MoneyWriter:
    """Tenths, which floats get wrong. Unless it `is_wide`, guards and rounding leave few states."""

    def __init__(self, rng, is_wide=False, is_exported=False):
        self.rng, self.is_wide, self.is_exported = rng, is_wide, is_exported

    def amount(self):
        return self.rng.choice(["0.1", "0.2", "0.3", "decimal(0.7)", "?k", "?k", "1"])

    def rounded(self, value, digits=1):
        return f"round({value}, {digits}{self.rng.choice(['', ', half_even', ', half_up', ', down', ', up'])})"

    def value(self, depth):
        """A decimal, of the cash `?c`, the whole stock `?n` and a price `?k`."""
        pick = self.rng.choice
        if not depth:
            return pick(["?c"] * 5 + ["?k * ?n", "decimal(bill())", "?c - bill()", "decimal(?n)"])
        a, b, amount = f"({self.value(depth - 1)})", f"({self.value(0)})", self.amount()
        forms = [f"{a} + {amount}", f"{a} - {amount}", f"{amount} - {a}"] * 2 + [f"{a} + {b}", f"{a} - {b}", f"-{a}"]
        forms += [f"{a} * {amount}", f"{a} * {b}", f"{a} / {pick([2, 4, 0.5, -5, 10])}", f"abs({a} - 0.4)"]
        forms += [f"min({a}, {amount})", f"max({a}, {b})", f"({a} if ?c > {amount} else {b})", a + " + 0.1 - ?k" * 5]
        if self.is_exported:
            return pick(forms)
        forms += [f"{a} // {amount}", f"{pick(['floor', 'ceil', 'int', 'round'])}({a} * 5) * ?k"]
        forms += [self.rounded(f"{a} * {pick([0.5, -0.5, 1.05])}"), self.rounded(f"{a} / {pick([3, 0.6, -7])}", 2)]
        forms += [self.rounded(f"{a} * 50", -1), f"{a} % 0.3"]
        return pick(forms)

    def test(self):
        sign, bound = self.rng.choice(["<", "<=", ">", ">=", "==", "!="]), self.rng.randrange(9) / 10
        forms = [f"{self.value(1)} {sign} {bound}"] * 3 + [f"{self.value(1)} {sign} {self.value(0)}", "true"]
        forms += [f"bill() {sign} {bound}", f"?t = bill(), ?t * 0.1 + 0.1 + 0.2 {sign} {0.3 + bound / 10:.2f}"]
        forms += [
            f"?c {sign} {bound + 0.005:.3f}",
            f"?c {sign if len(sign) == 1 or not self.is_exported else '<='} 1 / 3",
            f"float(?c) * 3 {sign} {bound}",
            "not price(_, ?c)",
        ]
        forms += [f"bill() + 0.1 + 0.2 {sign} 0.3", f"2 * bill() - count(bought(_)) * ?k {sign} {bound}"]
        return self.rng.choice(forms[: -2 if self.is_exported or self.is_wide else None])

    def domain(self, changes_of_cash=2):
        kind = self.rng.choice(["", "decimal", "decimal(2)", "decimal(9)"])
        declaration = f"relation cash(amount: {kind})" if kind else ""
        lines = [MONEY.format(self.rng.randrange(6) / 10, self.rng.choice([0.3, 0.35]), declaration=declaration)]
        known = "price(?x, ?k), cash(?c), stock(?n)"
        for number in range(changes_of_cash):
            new = self.rounded(self.value(1 + self.is_wide), 1 + self.is_wide)
            sums = [f"?c + {self.amount()}", f"?c - {self.amount()}"]
            new = self.rng.choice(sums if self.is_exported else [new, new, *sums])
            guard = "-99 <= ?new <= 99" if self.is_wide else "0 <= ?new <= 0.9"
            cost = self.rng.choice([1, 2, "?k", "decimal(0.1)"][: 2 if self.is_exported else 4])
            conditions = f"{known}, ?new = {new}, {guard}, {self.test()}"
            lines.append(f"operator o{number}(?x) cost {cost} if {conditions} then cash(?new), not cash(?c)")
        lines.append(f"operator buy(?x) if {known}, not bought(?x), bill() + ?k <= 0.5, {self.test()} then bought(?x)")
        lines.append(f"operator order(?x) if {known}, ?n < 2, {self.test()} then stock(?n + 1), not stock(?n)")
        return "\n".join(lines) + "\n"

    def goal(self, start, state):
        parts = []
        for number, (name, row) in enumerate(sorted(state - start, key=repr)):
            sign = self.rng.choice(["==", "==", ">=", "<=", ">"])
            parts.append(f"cash(?c{number}), ?c{number} {sign} {row[0]}" if name == "cash" else f"{name}({row[0]})")
        return f"goal {', '.join(parts) or 'bought(r)'}"
