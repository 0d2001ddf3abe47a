"""Runs a test once for each of many seeded random generators."""

from random import Random

from hypothesis import Phase, given, settings
from hypothesis import strategies as st


def seeded(share=1.0):
    """Passes the test an `rng`, for a share of the profile's examples. A smaller seed is no simpler, so none shrink."""
    count = max(1, round(share * settings().max_examples))
    configured = settings(max_examples=count, phases=[Phase.explicit, Phase.generate])
    # Even derandomized, the integers that Hypothesis draws depend on its version, and on the constants in our source.
    seeds = st.sampled_from(range(count)) if settings().derandomize else st.integers(0, 2**32)
    return lambda test: configured(given(rng=st.builds(Random, seeds))(test))
