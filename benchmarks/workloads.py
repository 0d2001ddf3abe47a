"""What all sides of the rule benchmark share."""

import random
from itertools import pairwise


def readings(facts, rules):
    """Each falls in the range of exactly one rule."""
    draw = random.Random(1)
    return [(number, draw.randrange(10 * rules)) for number in range(facts)]


def signs(trip):
    return [(kind, (7 * trip + 13 * kind) % 100) for kind in range(10)]


def items(count):
    return ((number, number % 1000, f"s{number % 100}") for number in range(count))


def edges(nodes, count):
    draw = random.Random(1)
    return sorted({(draw.randrange(nodes), draw.randrange(nodes)) for _ in range(count)})


def is_valid_seating(guests):
    """How many guests sit, and whether neighbours differ in sex. Any two of these guests share a hobby."""
    return len(set(guests)), all((left - right) % 2 for left, right in pairwise(guests))
