"""The fingerprint of a game's rules is a stored format."""

import prodsys
from prodsys.games import Referee
from prodsys.games.fingerprint import LAYOUT
from prodsys.games.stored import fingerprint
from prodsys.language import nodes

# What the text leaves out on purpose: places, and what follows from the rest.
LEFT_OUT = {"position", "form", "dense", "is_type"}
NOT_IN_GAMES = {nodes.Decision, nodes.Command, nodes.Ask}


def test_a_new_kind_or_part_of_a_node_needs_a_decision():
    kinds = {kind for kind in vars(nodes).values() if isinstance(kind, type) and hasattr(kind, "_fields")}
    assert kinds - NOT_IN_GAMES <= LAYOUT.keys()
    for kind, (_, *parts) in LAYOUT.items():
        assert set(kind._fields) - LEFT_OUT == set(parts), kind


def test_equal_facts_are_the_same_rules():
    def of(fact):
        text = f"players a\nfacts turn(a), {fact}\noperator go if step(?n) then at(?n)\nutility 1 if at(_)"
        return fingerprint(Referee(prodsys.parse(text)).game)

    assert of("step(2)") == of("step(2.0)") != of("step(3)")
    assert of("step(1)") != of("step(true)")
