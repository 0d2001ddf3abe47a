"""Random programs for the recognise-act cycle. They need not stop, and their effects and one `derive` may raise."""

from itertools import count

from tests.twins.programs import FIELDS, Scope, Writer, fact, listed

SIZES = (31, 33, 36, 48, 50, 62, 62)  # on both sides of where sums are kept, and of where loops go in batches
GROUPS = ("main", "left", "right")


class RuleWriter(Writer):
    """With `hazards`, some expressions call the supplied function `same`, and some divide by zero."""

    def __init__(self, rng, hazards=False):
        few = ["item", "p", *rng.sample(["flag", "q", "e", "tag", "owns"], rng.randint(1, 3))]
        super().__init__(rng, rng.choice((2, 3, 3)), {name: FIELDS[name] for name in few}, mixed=rng.random() < 0.5)
        self.hazards = hazards
        self.groups = GROUPS[: self.pick(1, 1, 1, 2, 3)]
        self._rules = count()

    def row(self, relation):
        return tuple(self.value(kind) for kind in self.asserted[relation])

    def value(self, kind):
        value = self.pick(*self.values[kind])
        return self.pick(int, int, float)(value) if kind == "n" else value

    def atom(self, kind, scope):
        atom = super().atom(kind, scope)
        return f"same({atom})" if self.hazards and self.chance(0.15) else atom

    def plain_conditions(self, scope):
        """Mostly joins, as in real programs. They match often, and leave many fields untested."""
        conditions = []
        for _ in range(self.pick(0, 1, 1, 2, 2, 2, 3)):
            if self.chance(0.5):
                fields = [self.field(kind, scope) for kind in "sns"]
                conditions.append(f"{fact('item', fields)} as {scope.new('f')}")
            else:
                name = self.pick(*self.readable)
                conditions.append(fact(name, [self.field(kind, scope) for kind in self.readable[name]]))
        for _ in range(self.pick(0, 0, 1, 1, 2) if conditions else 1):
            conditions.append(self.pick(self.absence, self.absence, self.filter, self.generator, self.tally)(scope))
        if len(scope.of("f")) > 1 and self.chance(0.2):
            conditions.append(" != ".join(scope.of("f")[:2]))
        if self.chance(0.4):
            self.rng.shuffle(conditions)
        if self.chance(0.15):  # safe only while the guard holds
            counted = self.pattern(Scope(0, scope.kinds, 5))
            conditions = [f"exists ({counted})", *conditions, f"6 // count({counted}) + {self.atom('n', scope)} > 1"]
        return conditions

    def field(self, kind, scope):
        return self.pick("_", "_", "_", None, None, self.atom(kind, scope)) or scope.new(kind)

    def absence(self, scope):
        return f"{self.pick('not', 'not', 'exists')} ({self.pattern(scope.inner())})"

    def tally(self, scope):
        value = f"count({self.pattern(scope.inner())}) % {self.size}"
        return self.pick(f"{{}} = {value}", f"{{}} in [{value}, 1, 0]").replace("{}", scope.new("n"), 1)

    def report(self, scope):
        return f"print({listed(['0', *scope.of('n'), *scope.of('s'), *(f'{f}.kind' for f in scope.of('f'))])})"

    def action(self, scope):
        match self.pick(*["change"] * 6, *["modify"] * 4, "print", "print", "list", "focus", "rare"):
            case "modify" if scope.of("f"):
                item = self.pick(*scope.of("f"))
                return f"modify {item}({self.pick(f'size=({item}.size + 1) % {self.size}', 'kind=b', 'name=a')})"
            case "print":
                return self.report(scope)
            case "list":
                inner = scope.inner()
                return f"forall ({listed(self.conditions(inner, 3))}: {self.report(inner)})"
            case "focus":
                return f"focus({self.pick(*self.groups)})"
            case "rare":
                return f"p(1 // {self.atom('n', scope)})" if self.hazards else "halt"
        return self.effect(scope, self.asserted)

    def rule(self, group=None):
        scope = Scope(self.pick(0, 1, 1, 2))
        conditions = self.plain_conditions(scope) if self.chance(0.8) else self.conditions(scope, 4)
        effects = [self.action(scope) for _ in range(self.pick(1, 1, 2, 3))]
        head = f"rule r{next(self._rules)} priority {self.pick(0, 0, 0, 0, 1, -1)} group {group or 'main'}"
        return f"{head}\n  if {listed(conditions)}\n  then {listed(effects)}"

    def whole(self):
        lines = self.vocabulary(self.pick(0, 0, 1, 2), self.pick(0, 0, 1), 1)
        lines += [self.rule(group) for group in self.groups]
        lines += [self.rule(self.pick("main", *self.groups)) for _ in self.some(1, 3)]
        if self.chance(0.2):
            lines.append(f"goal {listed(self.conditions(Scope(1), 2))}, count(p(_)) == {self.value('n')}")
        if self.hazards:
            lines += [
                "function same(?x)",
                "relation poison(x)",
                "rule poisoned priority 9 if poison(?x), 1 // ?x > 1 then halt",
                "derive fragile(?n) if poison(1), ?n = 6 // (count(item(_, _, _)) % 3)",
            ]
        return self.program(lines, self.random_facts())


class CrowdWriter(RuleWriter):
    """Tables so large that loops over them go in batches, and their sums are kept up to date."""

    RULES = (
        "if tally(turn=?t) as ?c, job(?i, ?k, _) as ?j then retract ?j, modify ?c(turn=?t + 1)",
        "if tally(total=_) as ?c, job(?i, _, _) then modify ?c(total=?c.total + ?i)",
        "if tally(total=_) as ?c, job(?i, 0, _), not done(?i) then modify ?c(total=?c.total + 1), done(?i + 1)",
        "if job(?i, ?k, _) as ?j, tally(_, _) as ?c, open(?k) then modify ?j(load=?i), modify ?c(total=?c.total + 1)",
        "if open(?k), job(?i, ?k, _) then not job(?i + 1, _, _), not job(?i - 2, _, _)",
        "if open(?k), job(?i, ?k, ?w) as ?j, ?w < 3 then modify ?j(load=?w + 2)",
        "if open(?k), job(?i, 0, _), not done(?i) then done(?i), not done(?i - 1), not done(?i + 3)",
        "if ?s = sum(?w for job(_, _, ?w)) then print(?s)",
        "if open(?k), ?m = max(?i for job(?i, ?k, _)), ?m % 3 > 0 then not job(?m, _, _)",
        "if ?m = min(?i for job(?i, _, _)), ?a = mean(?w for job(_, 0, ?w)) then print(?m, ?a)",
        "if heavy(?k, ?s), ?s % 2 == 0 then print(?k, ?s)",
        "if tally(_, _), waiting(?i) then done(?i), not done(?i + 2)",
        "if job(?i, 0, ?w), 10 <= ?i < 14, ?w > 1 then print(?i)",
        "if job(?i, _, ?w), ?i in 12..20, 2 >= ?w then print(?i)",
        "if job(?i, _, 1), ?i > 50.5 then print(?i)",
        "if job(?i, ?k, _), ?i = 7, open(?k) then print(?i)",
        "if open(0) then forall (job(?i, _, 2), ?i % 4 == 0: print(?i), not job(?i, _, _))",
    )

    def __init__(self, rng):
        super().__init__(rng, hazards=True)
        self.asserted = {"job": "ikw", "open": "k", "done": "i"}
        self.groups = ("main",)
        self.mixed = True

    def value(self, kind):
        value = self.pick(0, 0, 0, 0, 0, 0, 0, 1) if kind == "k" else self.rng.randrange({"i": 70, "w": 4}[kind])
        return self.pick(int, int, float)(value)

    def rule(self, group=None):
        return f"rule r{next(self._rules)} priority {self.pick(0, 0, 0, 1)} {self.pick(*self.RULES)}"

    def whole(self):
        jobs = [
            fact("job", (i, self.value("k"), self.value("w"))) for i in self.rng.sample(range(70), self.pick(*SIZES))
        ]
        lines = [
            "function same(?x)",
            f"relation job(id: {self.field_type('n')}, kind, load: {self.field_type('n')})",
            "relation open(kind)\nrelation done(id)\nrelation tally(turn, total)",
            "relation poison(x)",
            "derive heavy(?k, ?s) if open(?k), ?s = same(sum(?w for job(_, ?k, ?w)))",
            f"facts {listed(jobs)}, open(1), tally(0, 0), open(0)",
            *(self.rule() for _ in self.some(1, 3)),
        ]
        waiting = "job(?i, _, _), not done(?i)" if self.chance(0.2) else "done(?j), ?i = ?j + 1"
        return "\n".join([*lines, f"derive waiting(?i) if {waiting}\n"])
