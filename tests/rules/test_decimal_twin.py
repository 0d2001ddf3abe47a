"""With decimals among its numbers, the engine still fires as the naive interpreter does."""

from contextlib import nullcontext

import pytest

import prodsys
from prodsys.loading.fragments import source_of, with_rules
from tests.rules.lockstep import Lockstep
from tests.rules.test_against_twin import play
from tests.twins.decimal_programs import DecimalCrowdWriter, DecimalRuleWriter
from tests.twins.eagerness import eager
from tests.twins.seeds import seeded


def add_rule_unless_it_widens(both, text, add=Lockstep.add_rule):
    """The naive interpreter cannot widen a field."""
    program = both.engine.program
    extended = with_rules(program, source_of("<rule>", text), prodsys.Budget())
    if all(extended.relations[name] == relation for name, relation in program.relations.items()):
        add(both, text)


@pytest.mark.parametrize("setting", [nullcontext, eager])
@seeded(0.15)
def test_rules(setting, rng):
    with setting(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Lockstep, "collects", setting is eager)
        patch.setattr(Lockstep, "add_rule", add_rule_unless_it_widens)
        writer = DecimalCrowdWriter(rng) if rng.random() < 0.1 else DecimalRuleWriter(rng, hazards=rng.random() < 0.3)
        play(rng, writer, rng.choice(("depth", "breadth", "lex")))
