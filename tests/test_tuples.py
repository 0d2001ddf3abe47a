"""The quick `NamedTuple` does what that of `typing` does."""

from __future__ import annotations

import pickle
import typing

from prodsys.tuples import NamedTuple


class Trip(NamedTuple):
    """From home."""

    to: str
    miles: int = 3

    @property
    def both_ways(self) -> int:
        return 2 * self.miles


def test_a_class_has_its_fields_defaults_methods_and_names():
    trip = Trip("shop")
    assert (trip, trip.both_ways, repr(trip._replace(miles=4))) == (("shop", 3), 6, "Trip(to='shop', miles=4)")
    assert (Trip.__doc__, Trip.__module__, Trip.__bases__) == ("From home.", __name__, (tuple,))
    assert typing.get_type_hints(Trip) == {"to": str, "miles": int}
    assert type(pickle.loads(pickle.dumps(trip))) is Trip
