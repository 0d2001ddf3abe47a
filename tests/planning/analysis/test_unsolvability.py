"""Explanations of goals that cannot be reached."""

import os

import pytest

import prodsys
from prodsys.files import shipped_folder

ROOMS = """
relation locked(room)
relation key(room)
derive way(?a, ?b) if (door(?a, ?b) or door(?b, ?a))
operator walk(?a, ?b) if at(?a), way(?a, ?b), not locked(?b) then at(?b), not at(?a)
operator unlock(?r) if key(?r) then not locked(?r)
"""


def explained(text):
    result = prodsys.plan(prodsys.parse(text))
    assert result.status == "unsolvable"
    return result


def test_a_circle():
    result = prodsys.plan(prodsys.load(os.path.join(shipped_folder("domains"), "locked_out.pddl-lite")))
    assert result.reason.split("\n  ") == [
        "the goal `at(study)` cannot be reached",
        "`at(study)` could come from walk(hall, study), but that needs `not locked(study)`",
        "`not locked(study)` could come from unlock(study), but that needs `has_key`",
        "`has_key` could come from take_key(study), but that needs `at(study)`",
        "so `at(study)` would have to hold before it could be made to hold this way",
    ]
    assert [blocker.position.line for blocker in result.blockers] == [18, 5, 13, 9]


@pytest.mark.parametrize(
    ("text", "chain"),
    [
        ("facts a\ngoal not a", ["not a"]),
        ("relation k\noperator o if k then a\nfacts b\ngoal b, a", ["a", "k"]),
        ("relation k\noperator o then forall (?x in 1..2, k: p(?x))\ngoal p(2)", ["p(2)", "k"]),
        ("relation k\nderive s if not a\noperator o if k then not a\nfacts a\ngoal s", ["s", "not a", "k"]),
        ("relation k\noperator o if k then a, b\ngoal (a or b)", ["(a or b)", "a", "k"]),
        ("operator o(?x: 1..2) then p(?x)\ngoal forall (?x in 1..3: p(?x))", ["p(3)", "3 in 1..2"]),
        ("type t = a\noperator o(?x: t) if q(?x) then p\nfacts q(c)\ngoal p", ["p", "c in t"]),
        (
            "operator wipe(?x) if soft(?x) then not dirt(?x)\nfacts dirt(1), dirt(2), soft(1)\ngoal not dirt(_)",
            ["not dirt(2)", "soft(2)"],
        ),
        (
            f"{ROOMS}facts at(a), door(d, c), door(c, b), door(b, a), locked(b)\ngoal at(d)",
            ["at(d)", "at(c)", "at(b)", "not locked(b)", "key(b)"],
        ),
        (
            "relation z\noperator o if v(?n), k, 6 / ?n > 1 then w\noperator p if z then k\nfacts v(0)\ngoal w",
            ["w", "k", "z"],
        ),
        ("relation k\noperator o if v(?n), ?n != 0, k then w(6 / ?n)\nfacts v(0), v(1)\ngoal w(6)", ["w(6)", "k"]),
    ],
)
def test_the_chain_ends_at_the_real_obstacle(text, chain):
    assert [blocker.condition for blocker in explained(text).blockers] == chain


@pytest.mark.parametrize(
    ("declarations", "truck", "parcel"),
    [
        ("type truck = t\ntype parcel = p", "?t in truck", "?p in parcel"),
        ("facts truck(t), parcel(p)", "truck(?t)", "parcel(?p)"),
    ],
)
def test_a_way_for_things_of_another_type_is_not_blamed(declarations, truck, parcel):
    result = explained(f"""{declarations}
operator unload(?p, ?t, ?x) if {parcel}, {truck}, at(?t, ?x), holds(?t, ?p) then at(?p, ?x)
operator drive(?t, ?x, ?y) if {truck}, at(?t, ?x), road(?x, ?y) then at(?t, ?y)
facts at(t, a), holds(t, p), road(a, b)
goal at(p, c)
""")
    assert [blocker.condition for blocker in result.blockers] == ["at(p, c)", "at(t, c)", "road(?x, c)"]


CARRYING = """
operator take(?x) if at(?r), lies(?x, ?r) then carrying(?x), not lies(?x, ?r)
operator drop(?x) if at(?r), carrying(?x) then lies(?x, ?r), not carrying(?x)
facts at(hall), lies(parcel, hall)
goal lies(letter, hall)
"""
CIRCLE = "relation k\noperator ab if a then b\noperator ba if b then a\ngoal a\n"
NO_K = "`k` does not hold at the start, and no step can make it hold"


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        (CARRYING, ["`letter` is in no initial fact"]),
        (f"{CARRYING}facts light(letter)", ["`letter` is in no initial fact of `carrying` or `lies`"]),
        (f"{CIRCLE}operator o if k then a", ["`a` could also come from o, but that needs `k`", NO_K]),
        (
            f"{CIRCLE}operator o if c then a\noperator p if k then c",
            ["`a` could also come from o, but that needs `c`", "`c` could come from p, but that needs `k`", NO_K],
        ),
        (
            f"{ROOMS}facts at(a), door(a, b), door(c, d)\ngoal at(d)",
            ["nothing that can be reached leads to `at(d)` or `at(c)`"],
        ),
    ],
)
def test_a_circle_is_followed_by_what_keeps_it_shut(text, ending):
    result = explained(text)
    assert result.reason.partition("this way\n  ")[2].split("\n  ") == ending
    assert (result.blockers[-1].condition == "k") == (NO_K in ending)


def test_a_long_chain_loses_its_middle():
    result = explained(f"{ROOMS}facts at(0), locked(1), forall (?i in 1..40: door(?i, ?i - 1))\ngoal at(40)")
    assert result.reason.count("\n") < 16
    assert result.reason.endswith("`key(1)` does not hold at the start, and no step can make it hold")


def test_one_value_of_a_variable_is_only_an_example():
    reason = explained("operator o if v(?n), ?n < 1 then v(?n + 1)\nfacts v(0)\ngoal v(?n), ?n > 4").reason
    assert reason.startswith("the goal `v(?n), ?n > 4` cannot be reached\n  for example")


def test_no_condition_is_blamed_for_a_count():
    assert explained("operator o(?x: 1..2) then p(?x)\ngoal count(p(_)) > 2").blockers == ()


def test_goals_that_exclude_each_other_take_a_search():
    text = "operator on then a, not b\noperator off then b, not a\nfacts a\ngoal a, b"
    assert explained(text).reason == "all 2 reachable states were searched"


def test_a_program_without_operators_is_told_so():
    assert "has no operators" in prodsys.plan(prodsys.parse("relation q\nrule r if q then p\ngoal p")).reason
