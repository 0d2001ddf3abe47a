"""The number of units of each resource."""

from __future__ import annotations

from prodsys.errors import Position, RunError
from prodsys.language.resolve.durations import UNITS_HINT, is_units
from prodsys.language.values import Value, written
from prodsys.matching.context import ONCE, Origin
from prodsys.matching.queries import Matcher


def capacities(matcher: Matcher) -> dict[Value, int]:
    """What the `capacity` statements give, in the matcher's database. Any other resource has one unit."""
    found: dict[Value, int] = {}
    places: dict[Value, Position] = {}
    for statement in matcher.program.capacities:
        position, values = statement.position, (statement.resource, statement.units)
        query = matcher.query(Origin("capacity", position), (), statement.conditions, values, in_order=True)
        for resource, units in query(ONCE):
            if not is_units(units):
                raise RunError(f"the capacity of {written(resource)} is {written(units)}", position, UNITS_HINT)
            first, place = found.setdefault(resource, int(units)), places.setdefault(resource, position)
            if first != int(units):
                where = "" if place == position else f", at {place},"
                message = f"{written(resource)} has two capacities: {first}{where} and {int(units)}"
                raise RunError(message, position, "give each resource one")
    return found
