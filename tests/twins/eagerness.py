"""Makes the matcher do on the small tables that twins can follow what it otherwise does only on large ones."""

from contextlib import contextmanager

import pytest

from prodsys.matching.queries import Matcher


@contextmanager
def eager(patience=0):
    """Every subquery gets a summary and every comparison an index, and plans are made again at any excuse."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"expensive": -1, "patience": patience, "due": 0}.items():
            patch.setattr(Matcher, name, value)
        patch.setattr("prodsys.matching.joins.PLANNING_WORK", 0)
        patch.setattr("prodsys.rules.cycle.matches.PLANNING_WORK", 0)
        yield
