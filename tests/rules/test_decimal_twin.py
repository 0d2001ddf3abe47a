"""With decimals among its numbers, the engine still fires as the naive interpreter does."""

from contextlib import nullcontext

import pytest

import prodsys
from tests.rules.lockstep import Lockstep
from tests.rules.test_against_twin import play
from tests.twins.decimal_programs import DecimalCrowdWriter, DecimalRuleWriter
from tests.twins.eagerness import eager
from tests.twins.seeds import seeded


def add_rule_unless_refused(both, text, add=Lockstep.add_rule):
    try:
        add(both, text)
    except prodsys.InputError as error:
        if "would put decimals" not in error.message:
            raise


@pytest.mark.parametrize("setting", [nullcontext, eager])
@seeded(0.15)
def test_rules(setting, rng):
    with setting(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Lockstep, "collects", setting is eager)
        patch.setattr(Lockstep, "add_rule", add_rule_unless_refused)
        writer = DecimalCrowdWriter(rng) if rng.random() < 0.1 else DecimalRuleWriter(rng, hazards=rng.random() < 0.3)
        play(rng, writer, rng.choice(("depth", "breadth", "lex")))
