"""The compiled join derives the same facts, in the same order, as generated loops."""

from unittest import mock

import pytest

import prodsys
from prodsys.matching.datalog import delta_rules
from tests.twins.seeds import seeded


def history(text, changes):
    engine = prodsys.Engine(prodsys.parse(text))
    seen = [list(map(str, engine.facts("r")))]
    for change in changes:
        engine.change(change)
        seen.append(list(map(str, engine.facts("r"))))
    return seen


@seeded()
def test_against_generated_loops(rng):
    width = rng.randint(1, 3)

    def fact():
        return f"e({', '.join(rng.choices(['0', '1', '1.0', '2', 'a'], k=3))})"

    left, right = rng.sample(["?a", "?b", "?c"], width), rng.sample(["?a", "?b", "?c", "?d", "_"], 3)
    head = rng.choices([name for name in left + right if name != "_"], k=width)
    text = f"""facts {", ".join(fact() for _ in range(12))}
derive r({", ".join(["?x", "?y", "?z"][:width])}) if e(?x, ?y, ?z), ?z != 2
derive r({", ".join(head)}) if r({", ".join(left)}), e({", ".join(right)})"""
    changes = [rng.choice(("", "not ")) + fact() for _ in range(8)]
    with mock.patch.object(delta_rules, "_plain_join", return_value=None):
        expected = history(text, changes)
    assert history(text, changes) == expected


def test_a_closure_uses_it_and_heeds_the_budget():
    text = """relation e(a, b)\nderive r(?a, ?b) if e(?a, ?b)\nderive r(?a, ?c) if r(?a, ?b), e(?b, ?c)"""
    meter = mock.Mock(**{"spend.side_effect": prodsys.LimitReached("stop")})
    with mock.patch.object(delta_rules, "joined", wraps=delta_rules.joined) as joined:
        engine = prodsys.Engine(prodsys.parse(text))
        engine.add_all("e", [(a, b) for a in range(20) for b in range(20)])
    index, keys, picks, _, rows = joined.call_args.args
    with pytest.raises(prodsys.LimitReached):
        delta_rules.joined(index, keys, picks, meter, rows := iter(rows))
    assert next(rows)
