"""Inferred types hold every value that occurs, and what is refused could indeed never have matched."""

from unittest import mock

import prodsys
from prodsys.database.types import plain_value
from prodsys.language.typecheck.types import type_of
from tests.twins.seeds import seeded

SCHEMA = """
const k = 2
type colour = red, green
type stop = 2..3, red
type seen = ?x for s(?x)
relation i(v: int)
relation f(v: float)
relation s(v: string)
relation d(v: date)
relation b(v: bool)
relation c(v: colour)
relation p(v: stop)
relation n(v: int = none)
relation u(v)
facts i(2), i(3), f(2), f(2.5), s(red), s("2"), d(date("2024-01-02")), b(true), b(false), c(red), c(green)
facts p(2), p(red), n(), n(2), u(2), u(red), u(date("2024-01-02"))
function same(?v) = ?v
function pick(?v, ?w) = (?v if u(?v) else ?w)
function twice(?v) = ?v + ?v
"""
# 0 and 1 are left out: these tests are not about how truths compare with numbers.
LITERALS = ["2", "3", "2.5", "red", "blue", '"2"', "true", "none", 'date("2024-01-02")', "k"]


def expression(rng, names, depth=2):
    if not depth or rng.random() < 0.4:
        return rng.choice(names if names and rng.random() < 0.7 else LITERALS)
    a, b = expression(rng, names, depth - 1), expression(rng, names, depth - 1)
    relation, inner = rng.choice("ifsdcp"), f"?t{depth}"
    return rng.choice(
        [
            *(f"({a} {sign} {b})" for sign in ("+", "-", "or", "and")),
            *(f"{function}({a})" for function in ("same", "twice", "str", "abs")),
            *(f"{function}({a}, {b})" for function in ("pick", "max")),
            f"({a} if u({b}) else {b})",
            f"max({inner} for {relation}({inner}))",
            f"(2 + count({relation}(_)))",
        ]
    )


def binder(rng, name, names, relations, depth=1):
    kind = rng.randrange(8 if depth else 6)
    if kind < 3:
        return f"{rng.choice(relations)}({name})"
    if kind == 3:
        return f"{name} = {expression(rng, names)}"
    if kind == 4:
        return f"{name} in {rng.choice(['colour', 'stop', 'seen', '2..3'])}"
    if kind == 5:
        return f"{name} in [{expression(rng, names, 1)}, {expression(rng, names, 1)}]"
    return f"({binder(rng, name, names, relations, 0)} or {binder(rng, name, names, relations, 0)})"


def derivations(rng):
    relations, lines = [*"ifsdbcpnu", "r0", "r1"], []
    for head in "r0", "r1", rng.choice(["r0", "r1"]):
        body = [binder(rng, "?x", [], relations), binder(rng, "?y", ["?x"], relations)]
        if rng.random() < 0.4:
            body.append(binder(rng, rng.choice(["?x", "?y"]), [], relations))
        is_recursive = any("r0" in part or "r1" in part for part in body)
        if is_recursive:  # so that it ends
            body[1] = binder(rng, "?y", [], relations)
        rng.shuffle(body)
        lines.append(f"derive {head}({expression(rng, ['?x', '?y'], 0 if is_recursive else 1)}) if {', '.join(body)}")
    return SCHEMA + "\n".join(lines)


def unchecked(text):
    """An engine for a program, whatever its mismatches; None if it has another error."""
    with mock.patch("prodsys.language.typecheck.checks._diagnostics", return_value=[]):
        try:
            engine = prodsys.Engine(prodsys.parse(text))
            engine.query("r0(?x), r1(?x)")
        except prodsys.Error:
            return None
    return engine


def holds(type_, value):
    value = plain_value(value)
    (literal,) = type_of(value)
    return any(part.kind == literal.kind and part.has(value) for part in type_)


@seeded(0.5)
def test_every_derived_value_has_the_inferred_type(rng):
    while not (engine := unchecked(text := derivations(rng))):
        pass
    for name, (inferred,) in engine.program.signatures.derived.items():
        for match in engine.query(f"{name}(?x)"):
            assert holds(inferred, match["x"]), text


@seeded(0.5)
def test_a_refused_join_has_no_match(rng):
    while not (engine := unchecked(text := derivations(rng))):
        pass
    relations = [*"ifsdbcpnu", "r0", "r1"]
    for _ in range(10):
        left = f"{rng.choice(relations)}(?x)"
        right = rng.choice(["{}(?x)", "{}(same(?x))", "{}(?y), ?x == ?y", "{}(?y), pick(?x, ?x) in [?y]"])
        query = f"{left}, {right.format(rng.choice(relations))}"
        try:
            engine.query(query)
        except prodsys.InputError as error:
            assert "never be equal" in error.message
            with mock.patch("prodsys.language.typecheck.checks._diagnostics", return_value=[]):
                matches = engine.query(query)
            assert all(match["x"] in (0, 1) for match in matches), (text, query)
