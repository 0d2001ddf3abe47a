"""The engine and the language agree on the strategies."""

from typing import get_args

from prodsys.language.program import STRATEGIES
from prodsys.rules.cycle.conflict_resolution import StrategyName


def test_each_strategy_of_the_language_has_a_name_in_the_engine():
    assert get_args(StrategyName) == STRATEGIES
