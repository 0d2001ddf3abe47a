"""Checking a big program takes work in proportion to it. Work is counted in calls, which repeat exactly."""

import sys
from contextlib import suppress

import pytest

import prodsys
from prodsys.errors import Source
from prodsys.language import analysis
from prodsys.language.nodes import Or, Pattern
from prodsys.language.resolve import conditions
from prodsys.loading.fragments import read_conditions
from tests.twins.seeds import seeded


def many(form, n, separator=", "):
    return separator.join(form.format(i=i, j=i + 1) for i in range(n))


def nested(n):
    text = "p(?z)"
    for i in range(n):
        text = f"(({text}, ?a{i} > ?b{i}) or p(?z)), ?a{i} = ?b{i} + 1, ?b{i} = ?z"
    return text


LINE = "\n"
SHAPES = {
    "a chain of =": lambda n: f"rule r if {many('?x{i} = ?x{j} + 1', n)}, ?x{n} = 1 then a",
    "many nots": lambda n: f"facts p(1, 1)\nrule r if {many('p(?x{i}, ?x{j}), not p(?x{i}, ?y)', n)} then a",
    "nested ors": lambda n: f"facts p(1)\nrule r if {nested(n // 50)} then a",
    "a large function": lambda n: (
        f"var v in 1..2\nfunction g(?x) = {many('?x', n, ' + ')}\n{many('derive q{i} if g(1) > 1', n, LINE)}"
    ),
    "unknown groups": lambda n: many("rule r{i} group g{i} if true then focus(h{i})", n, LINE),
}


def calls_to_check(text):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        with suppress(prodsys.InputError):
            prodsys.parse(text)
    finally:
        sys.setprofile(previous)
    return calls


@pytest.mark.parametrize("shape", SHAPES)
def test_twice_the_size(shape):
    prodsys.parse("const warm = 1 + 1")
    small, large = (calls_to_check(SHAPES[shape](n)) for n in (150, 300))
    assert large < (8 if shape == "nested ors" else 2.5) * small


def slow_settle(items, given):
    bound = {*given, *analysis.binds(item for item in items if isinstance(item, Pattern))}

    def is_ready(item):
        if isinstance(item, Or):
            settled = [slow_settle(branch, bound & set(item.outer)) for branch in item.branches]
            return all(not stuck and reached >= set(item.outer) for reached, stuck in settled)
        return bound >= set(analysis.variables(item)) if isinstance(item, Pattern) else not analysis.needs(item, bound)

    for _ in items:
        bound.update(analysis.binds(list(filter(is_ready, items))))
    return bound, [item for item in items if not is_ready(item)]


@seeded()
def test_settle_against_trying_everything_again(rng):
    def condition(depth):
        forms = ["?{} = ?{} + 1", "?{} = 1", "p(?{})", "p(?{} + 1)", "?{} in 1..?{}", "?{} > ?{}", "not p(?{})"]
        if depth and rng.random() < 0.3:
            return f"(({listed(depth - 1)}) or ({listed(depth - 1)}))"
        return rng.choice(forms).format(*rng.choices("abcd", k=2))

    def listed(depth):
        return ", ".join(condition(depth) for _ in range(rng.randint(1, 4)))

    def compared(items, given):
        bound, stuck = found = analysis.settle(items, given)
        assert (bound, [item for item, _ in stuck]) == slow_settle(items, given)
        return found

    text = f"{listed(2)}, ?a = ?b, ?b = ?c, ?c = ?d, ?d = ?a"
    with pytest.MonkeyPatch.context() as patch, suppress(prodsys.InputError):
        patch.setattr(conditions, "settle", compared)
        read_conditions(prodsys.parse("facts p(1)"), Source("text", text))
