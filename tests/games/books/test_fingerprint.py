"""The fingerprint of a game's rules is a stored format."""

from contextlib import nullcontext

import pytest

import prodsys
from prodsys.games import EndgameTable, Referee
from prodsys.games.books.file_format import fingerprint
from prodsys.games.fingerprint import LAYOUT, rules_text
from prodsys.games.protocol import digest
from prodsys.language import nodes

# What the text leaves out on purpose: places, and what follows from the rest.
LEFT_OUT = {"is_widened", "description", "position", "form", "dense", "is_type", "hides", "has_times"}
LEFT_OUT |= {"is_decimal", "places"}  # written only for a field that holds decimals
LEFT_OUT |= {"duration", "uses", "given"}  # a game has none
NOT_IN_GAMES = {nodes.Decision, nodes.Command, nodes.Ask}


def test_a_new_kind_or_part_of_a_node_needs_a_decision():
    kinds = {kind for kind in vars(nodes).values() if isinstance(kind, type) and nodes.Node in kind.__bases__}
    assert kinds - NOT_IN_GAMES <= LAYOUT.keys()
    for kind, (_, *parts) in LAYOUT.items():
        assert set(kind.field_names) - LEFT_OUT == set(parts), kind


def test_the_places_of_a_field_are_part_of_the_rules():
    rules = "players a\nfacts turn(a)\nutility 1 if at(_)\noperator m then at(1)\nrelation at(x: "
    games = [Referee(prodsys.parse(f"{rules}{kind})")).game for kind in ("decimal", "decimal(1)", "decimal(2)")]
    assert len(set(map(fingerprint, games))) == 3


def test_a_parameters_type_is_not_a_test():
    head = "players a\nfacts turn(a), at(1.5)\nutility 1 if done\noperator m"
    games = [
        Referee(prodsys.parse(f"{head}{rest} at(?k) then done")).game
        for rest in ("(?k: 1..2) if", "(?k) if ?k in 1..2,")
    ]
    assert fingerprint(games[0]) != fingerprint(games[1])


@pytest.mark.parametrize(
    ("rules", "is_same"),
    [
        ("operator m(?x) if w(?x) then t(?x)\nutility 1 if t(?x), ?x in 1..2", False),
        ("operator m(?x: 1..3) then t(?x / 2)\nutility 1 if t(?x), ?x in 1..2", False),
        ("operator m(?x) if ?x in [1, true] then t(?x)\nutility 1 if t(_)", False),
        ("operator m then t(1 > 0)\nfunction one() = 1\nutility 1 if t(one())", False),
        ("operator m(?x: 1..3) if w(?y) then t(?x + 1, true)\nutility 1 if t(?x, true), ?x in 1..2", True),
    ],
)
def test_version_1_is_refused_where_its_results_may_be_false(rules, is_same):
    referee = Referee(prodsys.parse(f"players a\nfacts turn(a), w(1.5)\n{rules}"))
    game = referee.game
    text = rules_text(game.program, list(game.origin.facts), game.fluents, game.has_chance, 1)
    table = EndgameTable(f"{digest(text):024x}", {}, version=1)
    with nullcontext() if is_same else pytest.raises(prodsys.InputError, match="when `true` was 1"):
        assert table.value(referee) is None


@pytest.mark.parametrize(
    ("statements", "released"),
    [
        ("const c = 1\nrule r then w(4 / 2)", "0ed1f22391797f85553a3ef1"),
        ("const c = 1\nrule r then w(0 * -1.5)", "238bee068ea5e9ab96dc63ef"),
        ("const c = -0.0\nfacts w(1)", "9ae06630fd4375c73075b869"),
        ("const c = 1\ntype k = ?x / 2 for ?x in 1..4\nrelation w(x: k)\nfacts w(1)", "bbb0a59b66736700ee684575"),
        ("const c = 1\ntype k = 1, 2\nrelation w(x: k)\nfacts w(1.0)", "68c68b9c3a769282e0f1bcb7"),
        (
            "const c = 1\nrule r then v(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)\nderive w(?a) if v(?a, _, _, _, _, _)",
            "a65e28c23e08a865ebdcad23",
        ),
    ],
)
def test_version_1_may_have_held_other_forms_of_a_number(statements, released):
    """The fingerprints are those that the first release wrote."""
    rules = "players a\nfacts turn(a)\n{}\noperator m if w(?x), not done then done, t(?x)\nutility {} if done\n"
    EndgameTable(released, {}, version=1).require_rules(Referee(prodsys.parse(rules.format(statements, "c"))).game)
    with pytest.raises(prodsys.InputError, match="for other rules"):
        EndgameTable(released, {}, version=1).require_rules(Referee(prodsys.parse(rules.format(statements, 7))).game)


def test_equal_facts_are_the_same_rules():
    def of(fact):
        text = f"players a\nfacts turn(a), {fact}\noperator go if step(?n) then at(?n)\nutility 1 if at(_)"
        return fingerprint(Referee(prodsys.parse(text)).game)

    assert of("step(2)") == of("step(2.0)") != of("step(3)")
    assert of("step(1)") != of("step(true)")
