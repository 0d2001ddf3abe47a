"""What `circuit`, `no_overlap` and `cumulative` mean at their edges, and what the solvers are given for them."""

from collections import Counter
from datetime import date
from decimal import Decimal

import pytest

import prodsys
from prodsys.constraints.flatten.builder import model_of
from prodsys.constraints.methods.cp_sat_model import CpSatModel
from prodsys.constraints.model import Circuit, NoOverlap, Sum
from prodsys.constraints.resources import with_resources
from prodsys.constraints.solver.posting import solver_for
from prodsys.constraints.submodel import trimmed
from prodsys.instance import instance_from
from prodsys.limits import Meter
from prodsys.matching.queries import Matcher
from tests.constraints.flatten.test_modelling import values
from tests.twins.global_constraints import SPELLINGS

TWO = "var s[1..2] in 0..1\nconstraint "
MEANINGS = {
    "intervals may touch": (TWO + "no_overlap(s[?i], 1 for ?i in 1..2)", [(0, 1), (1, 0)]),
    "no length overlaps nothing": (
        "var x in 0..2\nconstraint no_overlap((x if ?i == 1 else 0), 2 * ?i - 2 for ?i in 1..2)",
        [(0,), (1,), (2,)],
    ),
    "nor does it demand anything": ("var x in 0..1\nconstraint cumulative(1, 0, x, 5 for ?i in 1..1)", [(0,)]),
    "a chosen length is not negative": ("var x in -1..1\nconstraint no_overlap(0, x for ?i in 1..1)", [(0,), (1,)]),
    "nor is a demand": ("var x in -1..1\nconstraint cumulative(1, 0, 1, x for ?i in 1..1)", [(0,), (1,)]),
    "unless it takes no part": ("var x in -1..0\nconstraint no_overlap(0, x for ?i in 1..1, x > 0)", [(-1,), (0,)]),
    "no demand passes a negative capacity": (
        "var x in -1..0\nconstraint cumulative(x, 0, 1, 1 for ?i in 1..0)",
        [(0,)],
    ),
    "equal intervals are two": ("var x in 0..1\nconstraint no_overlap(x, 1 for ?i in 1..2)", []),
    "decimals are exact": (
        'var x in [0.1, 0.2]\nfacts t(1, decimal("0.2")), t(2, 1)\n'
        "constraint no_overlap((x if ?i == 1 else 0.3), ?l for t(?i, ?l))",
        [(0.1,)],
    ),
    "dates count days": (
        'var d[1..2] in [date("2024-02-28"), date("2024-02-29"), date("2024-03-01")]\n'
        "constraint no_overlap(d[?i], 2 for ?i in 1..2), d[1] < d[2]",
        [(date(2024, 2, 28), date(2024, 3, 1))],
    ),
    "datetimes count seconds": (
        'var x in 0..2\nconstraint no_overlap(datetime("2024-03-01 09:00") + 1800 * x * ?i, 3600 for ?i in 0..1)',
        [(2,)],
    ),
    "a condition may guard a start": (
        "var s[1..2] in [none, 0]\nconstraint no_overlap(s[?i], 1 for ?i in 1..2, s[?i] != none)",
        [(0, None), (None, 0), (None, None)],
    ),
    "no nodes are a tour": ("var x in 1..1\nconstraint circuit(?i, x for ?i in 1..0)", [(1,)]),
    "one node follows itself": ("var x in 0..2\nconstraint circuit(?i, x for ?i in 1..1)", [(1,)]),
    "a successor is a node": (
        "var s[1..2] in -10 ** 12..10 ** 12\nconstraint s[1] in 0..3, s[2] in 0..3, circuit(?i, s[?i] for ?i in 1..2)",
        [(2, 1)],
    ),
    "a node has one successor": (TWO + "circuit(1, s[?i] for ?i in 1..2)", [(1, 1)]),
    "nodes may be fractions": (
        "var s[1..2] in [0.5, 1]\nconstraint circuit(?i / 2, s[?i] for ?i in 1..2)",
        [(1, 0.5)],
    ),
    "the words are not reserved": (
        "type cumulative = 1..2\nfacts circuit(1), circuit(2)\nfunction no_overlap(?a, ?b) = ?a < ?b\n"
        "var s[cumulative] in cumulative\nconstraint circuit(s[1]), no_overlap(s[2], s[1])\n"
        "constraint circuit(?c, s[?c] for circuit(?c))",
        [(2, 1)],
    ),
}


@pytest.mark.parametrize("method", ["auto", "backtracking", "cp-sat"])
@pytest.mark.parametrize("name", MEANINGS)
def test_meanings(name, method):
    if method == "cp-sat":
        pytest.importorskip("ortools")
    text, expected = MEANINGS[name]
    if "10 ** 12" in text and method != "auto":
        text = text.replace("10 ** 12", "9")
    assert values(text, method=method) == expected


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        ("no_overlap(s[1], 2, s[2], 2)", "no_overlap needs a `for`"),
        ("cumulative(s[?i], 2, 1 for ?i in 1..2)", "cumulative takes 4 values before `for`, not 3"),
        ("circuit(s[?i] for ?i in 1..2)", "circuit takes 2 values before `for`, not 1"),
        ("cumulative(?i, s[?i], 2, 1 for ?i in 1..2)", "nothing binds ?i"),
        ("circuit(s[?i], ?i for ?i in 1..2)", "a node of circuit cannot depend on a decision variable"),
        ("no_overlap(s[?i], ?i - 2 for ?i in 1..2)", "a length cannot be negative, and this one is -1"),
        ("not cumulative(1, s[?i], 1, -0.5 for ?i in 1..2)", "a demand cannot be negative, and this one is -0.5"),
        ("no_overlap(?i, -1 for ?i in 1..2)", "a length cannot be negative"),
        ("no_overlap(s[?i], long for ?i in 1..2)", "a length is a number, not"),
        ("cumulative(none, s[?i], 1, 1 for ?i in 1..2)", "a capacity is a number, not none"),
        ("no_overlap(noon, s[?i] for ?i in 1..2)", "a start is a number, a date or a datetime, not"),
        ('no_overlap((s[1] if ?i == 1 else date("2024-01-01")), 1 for ?i in 1..2)', "all numbers, all dates or"),
    ],
)
def test_errors(constraint, message):
    with pytest.raises(prodsys.Error) as raised:
        values(TWO + constraint)
    assert message in raised.value.message and raised.value.position.line == 2


def test_rules_may_test_them_and_follow_changes():
    engine = prodsys.Engine(
        prodsys.parse("""
relation job(start: decimal, hours: float, crew: int)
facts road(a, b), road(b, a), job(0.1, 0.2, 2), job(0.3, 1, 2)
derive fine(tour) if circuit(?a, ?b for road(?a, ?b))
derive fine(machine) if no_overlap(?s, ?h for job(?s, ?h, _))
derive fine(crew) if cumulative(3, ?s, ?h, ?n for job(?s, ?h, ?n))""")
    )
    steps = [("job", Decimal(1), 1.0, 1), ("road", "c", "c"), ("job", Decimal(1), 0.5, 1), None]
    for step, fine in zip(steps, ["crew machine tour", "crew tour", "crew", ""], strict=True):
        assert sorted(row[0] for row in engine.facts("fine")) == fine.split()
        if step:
            engine.add(*step)


def prepared(text):
    instance = instance_from(prodsys.parse(text), None, prodsys.Budget(), None)
    return trimmed(with_resources(model_of(Matcher(instance.program, instance.database()), True), METER))


def requirements(model):
    return [each.relation for each in model.constraints if each.target is None]


METER = Meter(prodsys.Budget())
TASKS = "facts task(1, 3), task(2, 5), task(3, 2), task(4, 4)\nvar s[1..4], e[1..4] in 0..20\nvar m[1..4] in [p, q]\n"
PAIRS = "constraint forall (task(?a, ?p), task(?b, ?q), ?a {} ?b{}: {})\n"
APART = SPELLINGS[0].format(a="s[?a]", b="s[?b]", p="?p", q="?q")


@pytest.mark.parametrize(
    ("text", "sizes", "others"),
    [
        *((PAIRS.format("<", "", each.format(a="s[?a]", b="s[?b]", p="?p", q="?q")), [4], 0) for each in SPELLINGS),
        (PAIRS.format("!=", "", APART), [4], 0),
        (PAIRS.format("<", "", "abs(s[?a] - s[?b]) >= 3"), [4], 0),
        (
            PAIRS.format("<", "", "e[?a] <= s[?b] or e[?b] <= s[?a]")
            + "constraint forall (task(?t, ?h): e[?t] == s[?t] + ?h)",
            [4],
            4,
        ),
        (PAIRS.format("<", ", m[?a] == m[?b]", APART), [4, 4], 0),
        (PAIRS.format("<", "", f"m[?a] != m[?b] or {APART}"), [4, 4], 0),
        (PAIRS.format("<", ", ?m in [p, q], m[?a] == ?m, m[?b] == ?m", APART), [4, 4], 0),
        (PAIRS.format("<", ", ?a + ?b > 3", APART) + "constraint s[1] + 3 <= e[1], e[1] <= s[2]", [4], 2),
        (PAIRS.format("<", ", ?a + ?b > 3", APART) + "constraint s[1] + 2 <= s[2]", [3, 3], 1),
        ("constraint forall (?i in 1..1, m[1] == p: no_overlap(s[?t], ?h for task(?t, ?h)))", [4], 0),
        ("constraint forall (?i in 1..1, m[1] == p: e[1] > 2, no_overlap(s[?t], ?h for task(?t, ?h)))", [4], 1),
    ],
)
def test_no_overlap_is_recognised(text, sizes, others):
    found = requirements(prepared(TASKS + text))
    assert [each.count for each in found if type(each) is NoOverlap] == sizes
    assert sum(type(each) is Sum for each in found) == others


def test_a_pair_has_one_order_whichever_machine_it_is_on():
    text = "constraint forall (?m in [p, q]: no_overlap(s[?t], {} for task(?t, ?h), m[?t] == ?m))"
    for length, count in ("?h", 6), ("(?h if ?m == p else 1)", 12):
        resources = requirements(prepared(TASKS + text.format(length)))
        assert len({order for each in resources for order in each.orders}) == count


def test_a_length_that_is_looked_up_by_machine_is_recognised():
    text = "facts takes(p, 2), takes(q, 3)\nvar on[1..4] in [p, q, r]\n"
    text += "function end(?t) = s[?t] + the(?h for takes(on[?t], ?h))\nconstraint forall (?t in 1..4: end(?t) <= 9)\n"
    found = requirements(
        prepared(TASKS + text + PAIRS.format("<", ", on[?a] == on[?b]", "end(?a) <= s[?b] or end(?b) <= s[?a]"))
    )
    assert [each.count for each in found if type(each) is NoOverlap] == [4, 4, 4]


def bounds(text):
    """Of the decision variables before any choice; None if there is plainly no solution."""
    instance = instance_from(prodsys.parse(text), None, prodsys.Budget(), None)
    model = model_of(Matcher(instance.program, instance.database()), True)
    solver = solver_for(model, METER)
    wanted = [model.objective] if model.objective else range(len(model.slots))
    return [(solver.domains.low[v], solver.domains.high[v]) for v in wanted] if solver.settle() else None


def resource(form, *tasks, condition=""):
    """Each task is its earliest start, its deadline and its length."""
    text = "".join(f"facts task({i}, {', '.join(map(str, task))})\n" for i, task in enumerate(tasks))
    text += f"var s[0..{len(tasks) - 1}] in 0..99\nvar on in bool\n"
    text += "constraint forall (task(?t, ?a, ?b, ?l): ?a <= s[?t], s[?t] + ?l <= ?b)\n"
    return bounds(f"{text}constraint {form} for task(?t, _, _, ?l){condition})")


def test_each_rule_of_no_overlap_narrows():
    form = "no_overlap(s[?t], ?l"
    assert resource(form, (0, 8, 3), (0, 8, 3), (0, 8, 3)) is None
    assert resource(form, (4, 30, 4), (5, 13, 3), (5, 13, 3), (13, 18, 5))[0] == (18, 26)  # edge finding
    assert resource(form, (0, 25, 11), (1, 27, 10), (14, 35, 5))[2] == (21, 30)  # detectable precedences
    assert resource(form, (0, 25, 11), (1, 27, 10), (4, 20, 2))[2] == (4, 15)  # not last
    assert resource(form, (0, 8, 3), (0, 8, 3), (0, 8, 3), condition=", ?t > 0 or on")[3] == (0, 0)


def test_each_rule_of_cumulative_narrows():
    form = "cumulative(2, s[?t], ?l, 1"
    assert resource(form, (0, 5, 4), (0, 5, 4), (0, 20, 2))[2] == (4, 18)  # time-tabling
    assert resource(form, *[(0, 4, 2)] * 5) is None
    assert resource(form, *[(0, 4, 2)] * 4, (0, 20, 2))[4] == (4, 18)  # edge finding
    assert resource(form, *[(0, 4, 2)] * 5, condition=", ?t > 0 or on")[5] == (0, 0)


TOUR = "var n[1..6] in 1..6\nconstraint circuit(?c, n[?c] for ?c in 1..6)\n"
LENGTH = "".join(f"facts far({a}, {b}, {abs(a - b)})\n" for a in range(1, 7) for b in range(1, 7))
LENGTH += "minimize sum(the(?d for far(?c, n[?c], ?d)) for ?c in 1..6)"


def test_each_rule_of_circuit_narrows():
    assert bounds(TOUR + "constraint n[1] == 2, n[2] == 3")[2] == (4, 6)
    assert bounds(TOUR + "constraint forall (?c in 1..6: (n[?c] - 3.5) * (?c - 3.5) > 0)") is None
    assert bounds(TOUR + LENGTH)[0][0] == 10  # there and back; each node's nearest would give 6


def native(text):
    api = pytest.importorskip("ortools.sat.python.cp_model")
    model = prepared(text)
    translation = CpSatModel(api, model, METER)
    translation.minimize(model.objective)
    return api, model, translation


def kinds_in(translation):
    return Counter(str(each).split()[0] for each in translation.native.proto.constraints)


def test_cp_sat_gets_a_tour_as_arcs():
    _, model, translation = native(TOUR + LENGTH)
    assert [type(each) for each in requirements(model)] == [Circuit]
    assert kinds_in(translation).keys() == {"exactly_one", "circuit"}
    assert len(translation.native.proto.objective.vars) == 30


def test_cp_sat_gets_a_roster_as_literals():
    _, _, translation = native("""var w[1..4] in [early, late, off]
constraint forall (?d in 1..3, w[?d] == late: w[?d + 1] in [late, off])
minimize count(?d in 1..4, w[?d] != off)""")
    assert kinds_in(translation) == {"exactly_one": 4, "bool_or": 3}


@pytest.mark.parametrize(
    "text",
    [
        TOUR + LENGTH,
        TASKS + "constraint cumulative(2, s[?t], e[?t], 1 for task(?t, _), m[?t] == p or ?t < 3)\nminimize s[1] // 3",
    ],
)
def test_a_hint_gives_cp_sat_the_whole_of_a_solution(text):
    api, model, translation = native(text)
    ours, theirs = solver_for(model, METER), api.CpSolver()
    theirs.parameters.catch_sigint_signal = False  # or it leaves SIGINT fatal, for the tests of Ctrl-C
    assert ours.find(1000)
    solution = ours.solution(len(model.domains))
    translation.hint(solution)
    theirs.parameters.fix_variables_to_their_hinted_value = True
    assert len(translation.native.proto.solution_hint.vars) == len(translation.native.proto.variables)
    assert theirs.solve(translation.native) == api.OPTIMAL
    assert translation.values(theirs) == solution
