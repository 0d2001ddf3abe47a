"""Makes a portfolio use all its searches on models that the first of them would settle at once."""

from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

from prodsys.constraints.methods import portfolio, tree_searches
from prodsys.limits import Meter
from tests.twins.constraints import RandomModel
from tests.twins.global_constraints import RandomCircuit, RandomPairs, RandomResource

MODELS = {
    **{kind: partial(RandomModel, **{kind: True}) for kind in ("floats", "wide", "long", "rounded")},
    "whole": RandomModel,
    "resource": RandomResource,
    "circuit": RandomCircuit,
    "pairs": RandomPairs,
}


@contextmanager
def held_back(turns):
    """For so many turns of each portfolio, the tree searches go no further than a first solution."""

    def lazy(turn):
        def taken(self, work):
            best = self._best
            best.idle = getattr(best, "idle", 0) + 1
            if best.idle > turns:
                turn(self, work)
            elif best.values is None and best.cost >= 0 and best.idle > 2 and type(self) is kinds[0]:
                self._descend(self._solver(), 100)

        return taken

    kinds = tree_searches.BranchAndBound, tree_searches.Roaming, tree_searches.Bounding, portfolio._Stepping
    with ExitStack() as stack:
        stack.enter_context(patch.object(Meter, "KERNEL_BATCH", 0))
        stack.enter_context(
            patch.multiple(
                portfolio, _TURN=1000, _TURN_FOR_A_CONSTRAINT=0, _OPENING=0, _SMALL=-1, _TURNS_BEFORE_BOUNDING=2
            )
        )
        stack.enter_context(
            patch.multiple(
                "prodsys.constraints.local_search.annealing", _FIRST_RUN=100, _LONGEST_STAGE=200, _STAGES=4, _SAMPLES=10
            )
        )
        for kind in kinds:
            stack.enter_context(patch.object(kind, "turn", lazy(kind.turn)))
        yield
