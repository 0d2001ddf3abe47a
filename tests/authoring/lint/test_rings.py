"""A rule that asserts what is absent, beside one that retracts it."""

import pytest

import prodsys

FLAG = "rule r if score(?i, ?n), ?n > 9, not flag(?i) then flag(?i)"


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
        (f"{FLAG.replace('not flag(?i)', 'not flag(_)')}\nrule s if flag(?i), score(?i, 20) then not flag(?i)", False),
    ],
)
def test_the_warning_agrees_with_a_run(rules, is_endless):
    program = prodsys.parse(f"facts score(1, 30), name(1)\n{rules}")
    assert any(each.code == "endless-rule" for each in prodsys.check(program)) == is_endless
    assert (prodsys.Engine(program).run(limit=20).status == "gave_up") == is_endless
