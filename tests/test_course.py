"""The examples for teaching show what they are named for."""

import pytest

import prodsys
from tests.test_domains import DOMAINS, load

NO_WAY_OUT = {"method": "hill-climbing", "heuristic": "file", "backtracks": 0, "jumps": 0, "restarts": 0}


@pytest.mark.parametrize(("name", "place"), [("maze", "local maximum"), ("plateau", "plateau"), ("ridge", "ridge")])
def test_a_climb_is_stuck_on(name, place):
    assert prodsys.plan(load(name), sideways=0, **NO_WAY_OUT).reason.startswith(f"stuck on a {place}:")


def test_sideways_moves_cross_the_plateau_but_not_the_ridge():
    assert [prodsys.plan(load("plateau"), sideways=n, **NO_WAY_OUT).cost for n in (2, 3)] == [None, 7]
    assert prodsys.plan(load("ridge"), **NO_WAY_OUT).status == "gave_up"
    assert prodsys.plan(load("ridge", diagonals=True), **NO_WAY_OUT).cost == 3


def test_a_jump_leaves_the_local_maximum():
    assert prodsys.plan(load("maze"), **NO_WAY_OUT | {"jumps": 10, "restarts": 10}).status == "solved"


def test_the_order_of_preconditions_decides_the_goal_stacks_plan():
    text = DOMAINS["blocks"].read_text("utf-8")
    texts = text, text.replace("holding(?x), clear(?y)\n", "clear(?y), holding(?x)\n")
    assert [prodsys.plan(prodsys.parse(each), method="goal-stack", goal_order="written").cost for each in texts] == [
        6,
        4,
    ]


def test_pawns_are_given_away_until_the_search_sees_past_them():
    def answer(**settings):
        result = prodsys.best_move(load("horizon"), **settings)
        return str(result.move), result.value

    assert [answer(depth=depth, extend=False) for depth in (2, 4)] == [("check_with_pawn", -1), ("check_with_pawn", -2)]
    assert answer(depth=6, extend=False) == answer(exact=True) == answer(depth=2) == ("develop", -9)


def tree(path):
    return prodsys.load(DOMAINS["tree"] / "tree.pddl-lite", data={"edge": str(path)})


@pytest.mark.parametrize(
    ("name", "move", "value", "cutoffs"), [("352", "go(b)", 3, 1), ("10", "go(b)", 10, 1), ("04", "go(b)", 0.4, 0)]
)
def test_a_shipped_tree(name, move, value, cutoffs):
    result = prodsys.best_move(tree(DOMAINS["tree"] / f"tree_{name}.csv"), method="alpha-beta", trace=True)
    assert (str(result.move), result.value, result.stats["cutoffs"]) == (move, value, cutoffs)


def test_a_tree_has_any_root_and_estimates_at_its_inner_nodes(tmp_path):
    (tmp_path / "mine.csv").write_text("parent,child,value\nl,l1,1\ntop,l,9\ntop,r,2\nl,l2,8\nr,r1,4\n")
    results = [prodsys.best_move(tree(tmp_path / "mine.csv"), method="minimax", depth=depth) for depth in (1, 2)]
    assert [(str(each.move), each.value, each.exact) for each in results] == [("go(l)", 9, False), ("go(r)", 4, True)]


def test_a_tree_is_searched_in_the_order_of_its_rows(tmp_path):
    rows = "top,one,\ntop,two,\none,n1,3\none,n2,12\ntwo,n8,14\ntwo,n9,2\ntwo,n10,1\n"
    (tmp_path / "mine.csv").write_text(f"parent,child,value\n{rows}")
    result = prodsys.best_move(tree(tmp_path / "mine.csv"), method="alpha-beta", trace=True)
    leaves = [(str(each.move), each.kind) for each in result.tree.children[1].children]
    assert leaves == [("branch(1, n8)", "end"), ("branch(2, n9)", "end"), ("branch(3, n10)", "pruned")]
    assert (result.value, result.stats["nodes"]) == (3, 7)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "no tree: give --load edge=FILE"),
        ("a,b,9\na,c,\nc,d,1\nc,e,\n", "leaf e has no value"),
        ("a,b,\nb,c,1\nB,d,2\n", "two roots, B and a"),
        ("a,b,1\nc,d,\nd,c,\n", "in or below a cycle"),
        ("a,b,\na,c,\nb,left,1\nc,left,2\n", "two facts for the key child = left"),
    ],
)
def test_what_is_no_tree_is_refused_with_its_cause(tmp_path, rows, cause):
    (tmp_path / "mine.csv").write_text(f"parent,child,value\n{rows}")
    with pytest.raises(prodsys.Error, match=cause):
        prodsys.best_move(tree(tmp_path / "mine.csv"))
