"""Loops of rules, and the other rules that may stop them."""

import pytest

import prodsys

FLAG = "rule r if score(?i, ?n), ?n > 9, not flag(?i) then flag(?i)"
RISE = "rule r if score(?i, ?n) as ?f then retract ?f, score(?i, ?n + 1)\n"


def drop(test):
    return f"rule s priority 1 if score(?i, ?n) as ?f, {test} then retract ?f\n"


def heating(cold, warm):
    return f"""facts heater(off)
rule heat if heater(off) as ?h, score(_, ?t), {cold} then retract ?h, heater(on)
rule rest if heater(on) as ?h, score(_, ?t), {warm} then retract ?h, heater(off)
"""


def stop(test, name="stop"):
    return f"rule {name} priority 1 if heater(_) as ?h, score(_, ?t), {test} then retract ?h, stopped\n"


@pytest.mark.parametrize(
    ("rules", "is_endless"),
    [
        (f"{FLAG}\nrule s if flag(?i), score(?i, _) then not flag(?i)", True),
        (f"{FLAG}\nrule s if flag(?i) as ?f, score(?i, ?n), ?n > 20, name(?i) then retract ?f", True),
        (f"{FLAG}\nrule s if flag(?i), score(?i, ?n), ?n <= 9 then not flag(?i)", False),
        (f"{FLAG}\nrule s if flag(?i), not name(?i) then not flag(?i)", False),
        (f"{FLAG}\nrule s if flag(?i), not score(?i, _) then not flag(?i)", False),
        (f"{FLAG}\nrule s if flag(?i), count(flag(_)) > 3 then not flag(?i)", False),
        (f"{FLAG}\nrule s if flag(?i) then not flag(?i)\nrule t priority 1 if flag(_) then halt", False),
        (f"{FLAG.replace(', not flag(?i)', '')}\nrule s if flag(?i) then not flag(?i)", False),
        (f"{FLAG.replace('not flag(?i)', 'not flag(_)')}\nrule s if flag(?i), score(?i, 5) then not flag(?i)", False),
        (f"{FLAG}\nrule s if flag(?i), score(?i, ?n), ?n < 40 then not flag(?i)", True),
        (heating("?t < 31", "?t > 29"), True),
        (heating("?t < 31", "(?t < 0 or ?t - 5 in 20..25)"), True),
        (heating("?t < 30", "?t >= 30"), False),
        (heating("?t + 1 != 31", "?t in 30..30"), False),
        (heating("?t % 4 == 2", "?t in [29, 31]"), False),
        (heating("?t < 31", "?t > 29") + stop("?t < 0"), True),
        (heating("?t < 31", "?t > 29") + stop("?t <= 30") + stop("?t > 30", "other"), False),
        (heating("?t < 31", "?t > 29") + "rule t priority 1 if heater(broken) then halt", True),
        (heating("?t < 31", "?t > 29") + "".join(stop(f"?t == {n}", f"s{n}") for n in range(40, 80)), True),
        (RISE + drop("?n < 10"), True),
        (RISE + drop("?n == 35"), False),
        (RISE + drop("?n > 35"), False),
        (RISE + drop("?n * -1 < -35"), False),
        (RISE + drop("(?n < 10 or ?n > 35)"), False),
        (RISE + drop("not (?n < 35)"), False),
        (RISE + "".join(f"rule s{n} if score({n}, _) as ?f then retract ?f\n" for n in range(2, 42)), True),
        (RISE + drop("?i < 5") + drop("?i >= 5").replace("rule s", "rule t"), False),
    ],
)
def test_the_warning_agrees_with_a_run(rules, is_endless):
    program = prodsys.parse(f"facts score(1, 30), name(1)\n{rules}")
    assert any(each.code == "endless-rule" for each in prodsys.check(program)) == is_endless
    assert (prodsys.Engine(program).run(limit=20).status == "gave_up") == is_endless
