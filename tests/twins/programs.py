"""Random program texts that are valid by construction, raise no errors, and have finitely many facts.

A value's kind is "n", a small whole number, or "s", a letter; a variable of kind "f" names an `item` fact.
With `mixed` forms, a number may be written, stored or computed as a float, and some expressions tell 2 from 2.0.
"""

from itertools import count, product

FIELDS = {
    "flag": "",
    "p": "n",
    "q": "n",
    "e": "nn",
    "t": "nnn",
    "tag": "s",
    "owns": "sn",
    "item": "sns",
}
ITEM_FIELDS = ("name", "size", "kind")
ODDITIES = ("true", "false", "1", "1.0", "0", "-0.0", "0.5", "1.5", "2.0")
COMPARISONS = ("==", "!=", "!=", "<", "<=", "<=", ">", ">=", ">=")


def fact(relation, arguments):
    return f"{relation}({', '.join(map(str, arguments))})" if arguments else relation


def listed(items):
    return ", ".join(items)


class Scope:
    """The variables in sight, and the relations being derived, which only positive places may read.

    Names tell their level, so lists side by side use the same names, and nested ones never clash.
    """

    def __init__(self, depth, kinds=(), level=0, recursive=(), label=""):
        self.depth = depth  # how much further conditions may nest
        self.kinds = dict(kinds)
        self.level = level
        self.recursive = dict(recursive)
        self.label = label

    def inner(self, positive=False, label=""):
        return Scope(self.depth - 1, self.kinds, self.level + 1, self.recursive if positive else (), label)

    def copy(self):
        return Scope(self.depth, self.kinds, self.level, self.recursive, self.label)

    def new(self, kind):
        name = f"?{kind}{self.level}{self.label}_{len(self.kinds)}"
        self.kinds[name] = kind
        return name

    def of(self, kind):
        return [name for name, found in self.kinds.items() if found == kind]


class Writer:
    """Writes parts of one program, over `size` numbers and as many letters, up to three."""

    def __init__(self, rng, size=4, relations=FIELDS, mixed=False):
        self.mixed = mixed
        self.rng = rng
        self.size = size
        self.values = {"n": [str(n) for n in range(size)], "s": list("abc"[:size])}
        self.asserted = dict(relations)
        self.readable = dict(relations)
        self.functions = {}
        self._branches = count()

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *options):
        return self.rng.choice(options)

    def some(self, least, most):
        return range(self.rng.randint(least, most))

    def spelt(self, value):
        return f"{value}.0" if self.mixed and value.isdigit() and self.chance(0.3) else value

    def field_type(self, kind):
        return self.pick("any", "letter") if kind == "s" else self.pick("any", "int", *["float"] * self.mixed)

    # Statements

    def declarations(self):
        """`next` is a permutation of the numbers, and `divisor` never has 0 first. Neither changes."""
        numbers = self.values["n"]
        lines = [
            f"const top = {self.size - 1}",
            "type number = 0..top",
            f"type letter = {listed(self.values['s'])}",
            "type odd = ?n for ?n in number, ?n % 2 == 1",
            "facts "
            + listed(fact("next", pair) for pair in zip(numbers, self.rng.sample(numbers, self.size), strict=True)),
            "facts " + listed(fact("divisor", (n, m)) for n in numbers[1:] for m in numbers[:2]),
        ]
        if self.mixed:
            lines.append(f"facts {listed(fact('oddity', [v]) for v in self.rng.sample(ODDITIES, 4))}")
        for name, kinds in self.asserted.items():
            fields = [f"x{i}: {self.field_type(k)}" for i, k in enumerate(kinds)]
            if name == "item":
                fields = [
                    "name: letter",
                    f"size: {self.pick('int', 'float') if self.mixed else 'int'}",
                    "kind: string = a",
                ]
            lines.append(f"relation {name}({listed(fields)})")
        return lines

    def random_facts(self, relations=None):
        facts = []
        for name in self.asserted if relations is None else relations:
            kinds = self.asserted[name]
            density = self.pick(0, 0.5, 0.7, 0.7, 0.7, 0.7, 0.8, 0.9, 1) / (1, 1, 1.6, 4)[len(kinds)]
            rows = (row for row in product(*map(self.values.get, kinds)) if self.chance(density))
            facts += (fact(name, [self.spelt(value) for value in row]) for row in rows)
        self.rng.shuffle(facts)
        return facts

    def function(self):
        name, scope = f"f{len(self.functions)}", Scope(1)
        parameters = [scope.new("n") for _ in self.some(1, 2)]
        is_test = self.chance(0.4)
        body = self.pick(self.comparison, self.exists)(scope) if is_test else self.number(scope)
        self.functions[name] = len(parameters), is_test
        return f"function {name}({listed(parameters)}) = {body}"

    def stratum(self, depth=2):
        """One or two derived relations, which may read each other and everything written so far."""
        first = len(self.readable)
        heads = {f"d{first + i}": self.pick("", "n", "n", "n", "nn", "nn", "sn") for i in self.some(1, 2)}
        lines = []
        for name, kinds in heads.items():
            for number in self.some(1, 3):
                scope = Scope(self.rng.randint(0, depth), recursive=heads if number else ())
                conditions = [self.recursion(scope)] if number else []
                conditions += self.conditions(scope, 2 - bool(number))
                self.rng.shuffle(conditions)
                head = fact(name, [self.term(kind, scope) for kind in kinds])
                lines.append(f"derive {head} if {listed(conditions)}")
        if self.chance(0.4):
            lines += self.closure(f"reach{first}", heads)
        self.readable |= heads
        return lines

    def closure(self, name, heads):
        """A relation that takes several rounds to derive, as random clauses seldom do."""
        heads[name] = "nn"
        edge = self.pick("next", *(relation for relation, kinds in self.readable.items() if kinds == "nn"))
        step = self.pick(
            f"{name}(?x, ?y), {edge}(?y, ?z)",
            f"{name}(?x, ?y), {name}(?y, ?z)",
            f"?x in number, ?z in number, exists ({edge}(?x, ?y), {name}(?y, ?z))",
            f"({name}(?x, ?y) or {name}(?y, ?x)), {edge}(?y, ?z), ?z != {self.pick(*self.values['n'])}",
            f"?z in number, {name}(?x, ?z - 1)",
        )
        if self.chance(0.5):
            return [f"derive {name}(?x, ?z) if ({edge}(?x, ?z) or ({step}))"]
        return [f"derive {name}(?x, ?z) if {edge}(?x, ?z)", f"derive {name}(?x, ?z) if {step}"]

    def recursion(self, scope):
        relation = self.pick(*scope.recursive)
        match self.pick("plain", "plain", "exists", "or"):
            case "exists":
                binder = self.binder(scope, scope.new("n"))
                inner = scope.inner(positive=True)
                return f"{binder}, exists ({self.pattern(inner, relation)}, {self.pattern(inner)})"
            case "or":
                return self.binding_or(scope)
        return self.pattern(scope, relation)

    def vocabulary(self, functions, strata, depth=2):
        """Functions and derived relations, in layers that each may use those below."""
        layers = [lambda: [self.function()]] * functions + [lambda: self.stratum(depth)] * strata
        self.rng.shuffle(layers)
        return [line for layer in layers for line in layer()]

    # Expressions. Only those that are `in_condition` may lack a value.

    def atom(self, kind, scope):
        names = scope.of(kind) + [f"{name}.{'size' if kind == 'n' else 'name'}" for name in scope.of("f")]
        if names and self.chance(0.85):
            return self.pick(*names)
        return "top" if kind == "n" and self.chance(0.1) else self.spelt(self.pick(*self.values[kind]))

    def term(self, kind, scope, in_condition=False):
        """A value among those that facts have."""
        if self.chance(0.75):
            return self.atom(kind, scope)
        if kind == "n":
            return f"({self.number(scope, in_condition)}) % {self.size}"
        return f"({self.atom(kind, scope)} if {self.comparison(scope.inner())} else {self.atom(kind, scope)})"

    def number(self, scope, in_condition=False):
        a, b = self.atom("n", scope), self.atom("n", scope)
        functions = [name for name, (_, is_test) in self.functions.items() if not is_test]
        if self.mixed and self.chance(0.3):
            return self.pick(f"len(str({a}))", f"len(str({a}))", f'len(f"{{-{a}}}")', f"{a} * 2 / 2", f"float({a})")
        match self.pick("atom", "sum", "sum", "other", "choice", "aggregate", "aggregate", "call"):
            case "sum":
                return f"{a} {self.pick('+', '-', '*')} {self.pick(b, 1)}"
            case "other":
                forms = f"abs({a} - {b})", f"min({a}, {b})", f"max({a}, {b}, 1)", f"-{a} + {b} * 2", f"{a} ** 2 // 2"
                return self.pick(*forms, f"{a} * 3 // 2 % 5 * {b} * 1", f"len({self.string(scope)})")
            case "choice" if scope.depth > 0:
                return f"({a} if {self.filter(scope.inner())} else {b})"
            case "aggregate" if scope.depth > 0:
                return self.aggregate(scope, in_condition)
            case "call" if functions:
                return self.call(self.pick(*functions), scope)
        return a

    def string(self, scope):
        a = self.atom("s", scope)
        if scope.depth > 0 and self.chance(0.4):
            inner = scope.inner()
            conditions = listed(self.conditions(inner, 1))
            return f'join("-", {self.atom(self.pick("n", "s"), inner)} for {conditions})'
        return self.pick(f"{a} + {self.atom('s', scope)}", f"upper({a})", f'f"{{{a}}}{{{self.atom("n", scope)}:02}}"')

    def call(self, name, scope):
        return f"{name}({listed(self.atom('n', scope) for _ in range(self.functions[name][0]))})"

    def aggregate(self, scope, in_condition):
        inner = scope.inner()
        name = self.pick("count", "count", "sum", "product", *(("min", "max", "the") if in_condition else ()))
        if name == "the":
            value = inner.new("n")
            return f"the({value} for next({self.atom('n', scope)}, {value}), {self.filter(inner)})"
        conditions = listed(self.conditions(inner, 2))
        if name == "count" or (name in ("sum", "product") and " or " in conditions):  # `check` may refuse that sum
            return f"count({conditions})"
        element = self.atom("n", inner) if name == "product" else self.number(inner, in_condition)
        return f"{name}({element} for {conditions})"

    def comparison(self, scope, in_condition=False):
        left, sign = self.number(scope, in_condition), self.pick(*COMPARISONS)
        match self.pick("plain", "plain", "plain", "chain", "string", "mean"):
            case "chain":
                return f"0 <= {left} {sign} {self.atom('n', scope)}"
            case "string":
                return f"{self.string(scope)} {sign} {self.atom('s', scope)}"
            case "mean" if in_condition and scope.depth > 0:
                inner = scope.inner()
                conditions = listed(self.conditions(inner, 1))
                left = f"{'max' if ' or ' in conditions else 'mean'}({self.atom('n', inner)} for {conditions})"
        return f"{left} {sign} {self.atom('n', scope)}"

    def collection(self, kind, scope):
        items = f"[{listed(self.term(kind, scope, True) for _ in self.some(1, 3))}]"
        if kind == "s":
            return self.pick("letter", items)
        low, high = self.atom("n", scope), self.atom("n", scope)
        return self.pick("number", "odd", items, f"0..{high}", f"{low}..top", f"{low}..{high}")

    # Conditions

    def conditions(self, scope, most=4):
        """A shuffled list that starts, before the shuffle, by binding something."""
        conditions = [self.generator(scope)]
        conditions += [self.pick(self.generator, self.filter)(scope) for _ in self.some(0, most - 1)]
        self.rng.shuffle(conditions)
        return conditions

    def generator(self, scope):
        """A condition that may bind variables."""
        match self.pick("pattern", "pattern", "pattern", "pattern", "binder", "or"):
            case "binder":
                before = scope.copy()
                return self.binder(scope, scope.new(self.pick("n", "n", "s")), before)
            case "or" if scope.depth > 0:
                return self.binding_or(scope)
        return self.pattern(scope)

    def binder(self, scope, variable, before=None):
        """A condition that binds a variable from those in sight `before`."""
        kind = scope.kinds[variable]
        before = before or scope.copy()
        before.kinds.pop(variable, None)
        match self.pick("=", "in", "pattern", "pattern"):
            case "=":
                return f"{variable} = {self.term(kind, before, True)}"
            case "in":
                return f"{variable} in {self.collection(kind, before)}"
        relations = self.readable | scope.recursive
        choices = [name for name in (*self.readable, *[*scope.recursive] * 4) if kind in relations[name]]
        name = self.pick(*choices)
        arguments = [self.pick("_", self.atom(each, before)) for each in relations[name]]
        arguments[self.pick(*(i for i, each in enumerate(relations[name]) if each == kind))] = variable
        return fact(name, arguments)

    def binding_or(self, scope):
        before = scope.copy()
        shared = [scope.new(self.pick("n", "n", "s")) for _ in self.some(1, 2)]
        branches = []
        for _ in self.some(2, 3):
            branch = self.branch(scope)
            conditions = [self.binder(branch, variable, before.inner()) for variable in shared]
            conditions += [self.pick(self.generator, self.filter)(branch) for _ in self.some(0, 1)]
            self.rng.shuffle(conditions)
            branches.append(self.pick(f"({listed(conditions)})", f"({' and '.join(conditions)})"))
        return f"({' or '.join(branches)})"

    def branch(self, scope):
        """What only one branch of an `or` binds may be named nowhere else."""
        return scope.inner(positive=True, label=f"b{next(self._branches)}")

    def pattern(self, scope, name=None, binding=True):
        relations = self.readable | scope.recursive
        name = name or self.pick(*relations)
        before, arguments = scope.copy(), []
        for kind in relations[name]:
            if self.chance(0.2):
                arguments.append("_")
            elif binding and self.chance(0.5 if scope.of(kind) else 0.85):
                arguments.append(scope.new(kind))
            else:  # now and then, from a variable that this very pattern binds
                arguments.append(self.term(kind, scope if self.chance(0.3) else before, True))
        if name != "item":
            return fact(name, arguments)
        if self.chance(0.6):
            named = [f"{field}={value}" for field, value in zip(ITEM_FIELDS, arguments, strict=True) if value != "_"]
            arguments = self.rng.sample(named, len(named)) or arguments
        if binding and self.chance(0.6):
            return f"{fact(name, arguments)} as {scope.new('f')}"
        return fact(name, arguments)

    def exists(self, scope):
        return f"exists ({listed(self.conditions(scope.inner(), 2))})"

    def filter(self, scope):
        """A condition that binds nothing in the list where it stands."""
        kind = self.pick("n", "n", "s")
        tests = [name for name, (_, is_test) in self.functions.items() if is_test]
        if self.mixed and self.chance(0.15):
            a = self.atom("n", scope)
            odd = f"?odd{scope.level}{scope.label}"
            tests = (
                f"{odd} in 0..{a}, oddity({odd})",
                f"oddity({odd}), {odd} not in {a}..1",
                f"oddity({odd}), {odd} == 1",
            )
            return self.pick(f"oddity({a} * 1)", f"not oddity({a} > 0)", f"count({self.pick(*tests)}) % 2 == 1")
        nested = ("not", "exists", "forall", "forall", "or", "or") if scope.depth > 0 else ()
        match self.pick("test", "test", "absent", "present", "in", "=", "call", "guarded", *nested):
            case "absent":
                return f"not {self.pattern(scope.inner(), binding=self.chance(0.2))}"
            case "present":
                return self.pattern(scope, binding=False)
            case "in":
                return (
                    f"{self.term(kind, scope, True)} {self.pick('in', 'in', 'not in')} {self.collection(kind, scope)}"
                )
            case "=" if scope.of(kind):
                return f"{self.pick(*scope.of(kind))} = {self.term(kind, scope, True)}"
            case "call" if tests:
                return self.pick("", "not ") + self.call(self.pick(*tests), scope)
            case "guarded":
                divisor = self.atom("n", scope)
                guard = self.pick(f"{divisor} != 0", f"divisor({divisor}, _)", f"not {divisor} in [0]")
                return f"({guard}, 6 // {divisor} >= {self.atom('n', scope)})"
            case "not":
                return f"not ({listed(self.conditions(scope.inner(), 3))})"
            case "exists":
                return f"exists ({listed(self.conditions(scope.inner(positive=True), 2))})"
            case "forall":
                left = scope.inner()
                premises, right = self.conditions(left, 2), left.inner()
                return f"forall ({listed(premises)}: {self.pick(self.generator, self.filter)(right)})"
            case "or":
                branches = [
                    self.pick(self.generator, self.filter, self.filter)(self.branch(scope)) for _ in self.some(2, 3)
                ]
                return f"({' or '.join(branches)})"
        return self.comparison(scope, True)

    def long_conditions(self, scope):
        """A chain of over 20 patterns. It is cut in only three places, or a naive join would never end."""
        names = [scope.new("n") for _ in self.some(23, 45)]
        chain = [fact("next", self.rng.sample(names[i : i + 2], 2)) for i in range(len(names) - 1)]
        for _ in self.some(0, 2):
            chain.insert(self.rng.randrange(len(chain)), self.filter(scope))
        first, second = sorted(self.rng.sample(range(len(chain)), 2))
        parts = self.rng.sample([chain[:first], chain[first:second], chain[second:]], 3)
        return [condition for part in parts for condition in part] + [self.generator(scope)]

    # Effects

    def effect(self, scope, relations):
        name = self.pick(*relations)
        arguments = [self.term(kind, scope) for kind in self.asserted[name]]
        facts = scope.of("f") if "item" in relations else ()
        match self.pick(
            "assert", "assert", "assert", "not", "not", "forall", *(("modify", "modify", "retract") * bool(facts))
        ):
            case "not":
                return f"not {fact(name, ['_' if self.chance(0.25) else value for value in arguments])}"
            case "forall" if scope.depth > 0:
                inner = scope.inner()
                conditions = self.conditions(inner, 2) if self.chance(0.7) else [self.filter(inner)]
                return (
                    f"forall ({listed(conditions)}: {listed(self.effect(inner, relations) for _ in self.some(1, 2))})"
                )
            case "modify":
                changes = self.rng.sample(
                    [f"size={self.term('n', scope)}", f"kind={self.term('s', scope)}"], self.pick(1, 2)
                )
                return f"modify {self.pick(*facts)}({listed(changes)})"
            case "retract":
                return f"retract {self.pick(*facts)}"
        return fact(name, arguments[:2] if name == "item" and self.chance(0.3) else arguments)

    def rule(self, name, long=False):
        scope = Scope(self.pick(1, 2, 2, 3))
        if long and self.chance(0.5):
            conditions = self.conditions(scope, 1)
            body = listed(self.long_conditions(scope.inner()))
            word = self.pick("not", "exists", "count")
            conditions.append(f"{scope.new('n')} = count({body}) % 3" if word == "count" else f"{word} ({body})")
        else:
            conditions = self.long_conditions(scope) if long else self.conditions(scope, 5)
        if self.chance(0.2):
            conditions.append(f"item(name={self.atom('s', scope)}) as {scope.new('f')}")
        effects = [self.effect(scope, self.asserted) for _ in self.some(1, 4)]
        return f"rule {name}\n  if {listed(conditions)}\n  then {listed(effects)}"

    def program(self, lines, facts):
        lines = [*self.declarations(), *lines, *([f"facts {listed(facts)}"] if facts else [])]
        self.rng.shuffle(lines)
        return "\n".join(lines) + "\n"


def rules_program(rng, rules=4, strata=1, long=False):
    writer = Writer(rng, rng.choice((3, 4)), mixed=rng.random() < 0.6)
    lines = writer.vocabulary(rng.randint(0, 2), strata)
    lines += [writer.rule(f"r{number}", long) for number in range(rules)]
    return writer.program(lines, writer.random_facts())
