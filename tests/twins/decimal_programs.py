"""Makes any writer of random programs spell, store and compute some of its numbers as decimals."""

from tests.twins.planning_programs import PlanningWriter
from tests.twins.programs import Writer
from tests.twins.rule_programs import CrowdWriter, RuleWriter


class Decimals:
    """The numbers stay whole, so a join must find each in all of its forms: 2, 2.0, and decimals with 0 to 2 places."""

    def spelt(self, value):
        return f"decimal({value})" if value.isdigit() and self.chance(0.04) else super().spelt(value)

    def field_type(self, kind):
        if kind == "n" and self.chance(0.4):
            return self.pick("decimal", "decimal(1)", "decimal(2)")
        return super().field_type(kind)

    def number(self, scope, in_condition=False):
        if self.chance(0.15):
            a = self.atom("n", scope)
            return self.pick(f"decimal({a})", f"{a} * decimal(0.1) * 10", f"round(decimal({a}), 2)", f"{a} * one")
        return super().number(scope, in_condition)

    def atom(self, kind, scope):
        return "one" if kind == "n" and self.chance(0.03) else super().atom(kind, scope)

    def declarations(self):
        return [*super().declarations(), "const one = decimal(1)"]


class DecimalWriter(Decimals, Writer):
    pass


class DecimalRuleWriter(Decimals, RuleWriter):
    pass


class DecimalCrowdWriter(Decimals, CrowdWriter):
    pass


class DecimalPlanningWriter(Decimals, PlanningWriter):
    pass


def decimals_program(rng, rules=4, strata=1):
    writer = DecimalWriter(rng, rng.choice((3, 4)), mixed=True)
    lines = writer.vocabulary(rng.randint(0, 2), strata)
    lines += [writer.rule(f"r{number}") for number in range(rules)]
    return writer.program(lines, writer.random_facts())
