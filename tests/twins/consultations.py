"""Generated consultations, and their twin: the same statements, with every answer given beforehand as a fact."""

from random import Random

import prodsys

PARTS = ("arm", "leg", "ear")
DECLARATIONS = """
type part = arm, leg, ear
relation a
relation b
relation c
relation sore(where: part)
relation numb(where)
relation heat(degrees: float)
relation dose(mg: decimal(1))
relation size(where: part, cm: int)
relation near(one, other)
relation seen(where)
facts near(arm, leg), near(leg, ear), near(ear, leg), seen(arm), dose(1), dose(0.5)
function many(?least) = (1 if count(sore(_)) >= ?least else 0)
"""
ASKABLES = """
askable a "a"
askable b "b"
askable c "c"
askable sore(?p) f"sore({?p})"
askable numb(?p) f"numb({?p})"
askable heat(_) "heat(_)"
askable size(?p, _) f"size({?p}, _)"
"""
YES_OR_NO = ("a", "b", "c", *(f"{name}({part})" for name in ("sore", "numb") for part in PARTS))
VALUES = ("heat(_)", *(f"size({part}, _)" for part in PARTS))


def random_answers(rng):
    return {prompt: rng.random() < 0.5 for prompt in YES_OR_NO} | {
        prompt: rng.choice([0, 0.5, 1, 2] if "heat" in prompt else [0, 1, 2]) for prompt in VALUES
    }


def twin_of(statements, answers, changes=()):
    engine = prodsys.Engine(prodsys.parse(DECLARATIONS + statements))
    for change in changes:
        engine.change(change)
    for prompt, answer in answers.items():
        if answer is not False:
            engine.change(prompt.replace("_", str(answer)))
    return engine


class Writer:
    """Derives p0, p1, ... with no field, q0, q1, ... of a part, v0, v1, ... of a part and a number, and w0, w1, ..."""

    def __init__(self, rng: Random):
        self.rng, self.level, self.serial = rng, 0, 0

    def statements(self, levels=3):
        lines = []
        for self.level in range(levels):
            n, pick = self.level, self.rng.choice
            for _ in range(self.rng.randint(1, 2)):
                lines.append(f"derive p{n} if {self.conditions([], 2)}")
                binder = pick(["?x in part", "seen(?x)", "sore(?x)", "near(_, ?x)", self.about("?x")])
                lines.append(f"derive q{n}(?x) if {self.shuffled(binder, self.conditions(['?x'], 1))}")
            if self.rng.random() < 0.5:
                link = pick(["near(?y, ?x)", "near(?x, ?y)"])
                lines.append(f"derive q{n}(?x) if {self.shuffled(f'q{n}(?y)', link, self.condition(['?x', '?y'], 1))}")
            lines.append(f"derive v{n}(?x, {self.number(['?x'], 1)}) if ?x in part, {self.condition(['?x'], 0)}")
            numbers = pick(["heat(?v)", "(heat(?v) or dose(?v))", "(dose(?v) or heat(?v))", "dose(?v), heat(?v)"])
            lines.append(f"derive w{n}({pick(['?v', '?v / 10 * 3'])}) if {numbers}")
            lines.append(f"rule r{n} if {self.shuffled('seen(?x)', self.conditions(['?x'], 2))} then")
        self.level = levels
        return "\n".join(lines)

    def goal(self):
        if self.rng.random() < 0.5:
            return self.conditions([], 2)
        return self.shuffled("?x in part", self.conditions(["?x"], 1))

    def shuffled(self, *items):
        return ", ".join(self.rng.sample(items, len(items)))

    def conditions(self, parts, depth):
        return ", ".join(self.condition(parts, depth) for _ in range(self.rng.randint(1, 2)))

    def fresh(self):
        self.serial += 1
        return f"?n{self.serial}"

    def about(self, part):
        return f"{self.rng.choice(['sore', 'numb', *(f'q{n}' for n in range(self.level))])}({part})"

    def condition(self, parts, depth):
        pick = self.rng.choice
        part, new = pick([*parts, *parts, *PARTS]), self.fresh()
        kind = self.rng.randrange(12 if depth else 5)
        if kind < 2:
            return pick(["a", "b", "c", *(f"p{n}" for n in range(self.level))])
        if kind < 4:
            return self.about(part) if self.rng.random() < 0.85 else f"seen({part})"
        if kind == 4:
            fact = pick([f"heat({new})", f"size({part}, {new})", *(f"v{n}({part}, {new})" for n in range(self.level))])
            if self.level and self.rng.random() < 0.4:
                fact = (
                    f"{pick(['dose', 'heat'])}({new}) and {pick(['', 'not '])}w{self.rng.randrange(self.level)}({new})"
                )
            return f"({fact} and {new} {pick(['>', '==', '<='])} 1)"
        if kind < 8:
            return f"not ({self.conditions(parts, depth - 1)})"
        if kind == 8:
            return f"(exists ({self.condition(parts, depth - 1)}) or exists ({self.condition(parts, depth - 1)}))"
        if kind == 9:
            left = pick([f"{new} in part", f"near({part}, {new})", f"sore({new})"])
            return f"forall ({left}: {self.condition([*parts, new], depth - 1)})"
        return f"{self.number(parts, depth)} {pick(['>', '==', '<', '!=', '>='])} {self.rng.randrange(3)}"

    def number(self, parts, depth):
        part, value, kind = self.fresh(), self.fresh(), self.rng.randrange(6)
        inner = self.condition([*parts, part], depth - 1)
        if kind < 2:
            return f"count({part} in part, {inner})"
        if kind == 2:
            return f"sum({value} - 1 for size({part}, {value}), {inner})"
        if kind == 3:
            return f"(2 if {self.condition(parts, depth - 1)} else {self.rng.choice(['0', 'many(1)'])})"
        return "many(2)" if kind == 4 else f"sum(-1 for near({part}, _), {inner}) + 2"
