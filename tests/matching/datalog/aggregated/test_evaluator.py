"""Recursion through aggregates: final values, cycles in the data, depth, and the work that a change takes."""

import pickle
from decimal import Decimal
from itertools import permutations

import networkx as nx
import pytest

import prodsys
from prodsys import Engine, InputError, LimitReached, RunError, kernels
from prodsys.ecosystem.pddl.exporting import export
from prodsys.matching.datalog.aggregated import graph as graphs
from tests.rules.cycle.test_interrupts import interrupted_at
from tests.twins.seeds import seeded

PARTS = "relation part(id, own)\nrelation uses(whole, part, times)\n"
BILL = PARTS + "derive cost(?p, ?own + sum(?n * ?c for uses(?p, ?s, ?n), cost(?s, ?c))) if part(?p, ?own)\n"
BIKE = "facts part(bike, 40), part(wheel, 5), part(spoke, 1), uses(bike, wheel, 2), uses(wheel, spoke, 32)\n"
ROUTES = """relation road(from, to, km)
derive route(0, 0) if true
derive route(?b, ?d + ?km) if best(?a, ?d), road(?a, ?b, ?km)
derive best(?b, ?m) if route(?b, _), ?m = min(?d for route(?b, ?d))
"""
DEEP = 3_000 if kernels.compiled() else 1_100  # past Python's limit on recursion


def engine_of(text, **options):
    return Engine(prodsys.parse(text), **options)


def table(engine, name):
    return dict(map(tuple, engine.facts(name)))


class TestFinalValues:
    def test_a_supplied_function_sees_no_others(self):
        seen = []
        text = BILL.replace("?n * ?c", "?n * seen(?c)") + BIKE + "function seen(?x)"
        engine = engine_of(text, functions={"seen": lambda cost: seen.append(cost) or cost})
        engine.change("not part(spoke, 1), part(spoke, 2), not part(wheel, 5), part(wheel, 6)")
        assert seen == [1, 37, 2, 70]

    def test_only_they_meet_a_key_a_type_or_a_division(self):
        declared = "type total = 1, 37, 114\nrelation cost(part, amount: total) key part\n"
        assert table(engine_of(declared + BILL + BIKE), "cost") == {"bike": 114, "wheel": 37, "spoke": 1}
        share = "derive share(spoke, 4) if true\nderive share(?p, 128 / sum(?c for uses(?p, ?s, _), share(?s, ?c)))"
        assert table(engine_of(f"{BIKE}{share} if uses(?p, _, _)"), "share") == {"spoke": 4, "wheel": 32, "bike": 4}

    def test_a_fact_that_stays_keeps_its_age_and_its_refraction(self):
        engine = engine_of(BILL + BIKE + "rule tell if cost(?p, ?c) then print(?p)")
        engine.run()
        engine.change("not part(wheel, 5), part(wheel, 37), not part(spoke, 1), part(spoke, 0)")
        assert engine.run().output == ["spoke"]

    def test_a_test_on_a_value_guards_what_follows_it(self):
        text = """facts size(a, 0), size(b, 2), size(c, 4), under(b, c)
derive mass(?p, ?n + sum(?x for under(?p, ?q), part(?q, _, ?x))) if size(?p, ?n)
derive part(?p, 8 // ?n, ?m) if mass(?p, ?m), ?m > 0, size(?p, ?n)"""
        engine = engine_of(text)
        assert sorted(engine.facts("part")) == [("b", 4, 6), ("c", 2, 4)]
        with pytest.raises(RunError, match="division by zero, in derive part"):
            engine.change("under(a, b)")

    def test_a_branch_that_is_not_taken_neither_fails_nor_makes_a_cycle(self):
        text = "derive v(?p, (1 if ?p == 0 else sum(6 // ?c + 1 // ?p for v((?p + 2) % 3, ?c)))) if ?p in 0..2"
        assert table(engine_of(text), "v") == {0: 1, 1: 7, 2: 0}

    def test_an_aggregate_with_no_match_fails_a_condition_and_is_an_error_in_a_head(self):
        below = "max(?c for uses(?p, ?s, _), depth(?s, ?c))"
        assert table(engine_of(f"{BIKE}derive depth(?p, ?d) if part(?p, _), ?d = {below}"), "depth") == {}
        with pytest.raises(RunError, match=r"max has no matches.*in derive depth with \?p = spoke"):
            engine_of(f"{BIKE}derive depth(?p, {below}) if part(?p, _)")

    def test_the_error_of_an_aggregate_itself(self):
        with pytest.raises(RunError, match=r"from -1 to 1, not 2, in derive v with \?n = 2"):
            engine_of("derive v(?n, 2 + certainty(?c for v(?n - 1, ?c))) if ?n in 1..3")

    def test_decimals_are_exact(self):
        engine = engine_of(BILL.replace("own)", "own: decimal(2))", 1) + BIKE.replace("spoke, 1)", "spoke, 0.1)"))
        assert table(engine, "cost") == {"spoke": Decimal("0.1"), "wheel": Decimal("8.2"), "bike": Decimal("56.4")}
        assert {type(cost) for cost in table(engine, "cost").values()} == {Decimal}

    def test_a_decimal_may_be_a_key(self):
        text = """relation gauge(size: decimal(2))\nrelation extra(size: float, amount: int)
function extra_for(?g) = sum(?x for extra(?g, ?x))\nfacts gauge(0.5), gauge(1.5), gauge(2)
derive upto(?g, extra_for(?g) + sum(?c for upto(?h, ?c), ?h < ?g)) if gauge(?g)"""
        engine = engine_of(text)
        engine.change("extra(0.5, 1), extra(2, 10)")
        assert table(engine, "upto") == {0.5: 1, 1.5: 1, 2: 12}

    def test_the_greatest_of_dates(self):
        text = """facts due(a, date("2024-01-05")), due(b, date("2024-03-01")), tied(a, b), tied(b, a)
derive latest(?p, ?m) if due(?p, _), ?m = max(?d for (due(?p, ?d) or (tied(?p, ?q), latest(?q, ?d))))"""
        assert set(map(str, table(engine_of(text), "latest").values())) == {"2024-03-01"}


class TestCycles:
    @pytest.mark.parametrize("times", [1, 0])
    def test_one_through_a_sum_names_its_facts_and_is_undone(self, times):
        engine = engine_of(BILL + BIKE)
        message = r"cost\(bike, _\) depends on itself through `sum`, by way of cost\(wheel, _\), cost\(spoke, _\)"
        with pytest.raises(RunError, match=message) as caught:
            engine.add("uses", "spoke", "bike", times)
        assert (caught.value.position.line, caught.value.statement) == (3, "derive cost")
        assert len(engine.facts("uses")) == 2
        engine.change("not part(spoke, 1), part(spoke, 2)")
        assert table(engine, "cost") == {"bike": 178, "wheel": 69, "spoke": 2}

    def test_a_long_one_is_named_in_part(self):
        with pytest.raises(RunError, match=r"cost\(11, _\) and 88 more, in derive cost"):
            engine_of(BILL + "facts forall (?i in 0..99: part(?i, 1), uses(?i, (?i + 1) % 100, 1))")

    def test_rivals_are_an_error_in_any_order_and_harmless_while_one_is_weak(self):
        text = """relation seen(claim, factor)
derive evidence(?h, report, ?c) if seen(?h, ?c)
derive evidence(?h, rival, -0.5) if belief(?other, ?c), ?c > 0.2, ?h in [a, b], ?h != ?other
derive belief(?h, certainty(?x for evidence(?h, _, ?x))) if ?h in [a, b]"""
        for first, second in permutations("ab"):
            engine = engine_of(text)
            engine.add("seen", first, 0.5)
            assert table(engine, "belief") == {first: 0.5, second: -0.5}
            with pytest.raises(RunError, match=r"belief\(a, _\) depends on itself through `certainty`"):
                engine.add("seen", second, 0.5)

    def test_one_that_improves_for_ever(self):
        engine = engine_of(ROUTES + "facts road(0, 1, 5), road(1, 2, 1), road(2, 1, -1)")
        with pytest.raises(RunError, match=r"best\(1, _\) improves for ever through `min`, by way of .*best\(2, _\)"):
            engine.add("road", 2, 1, -2)
        assert table(engine, "best") == {0: 0, 1: 5, 2: 6}

    def test_a_cycle_of_no_length_does_not_keep_itself_alive(self):
        engine = engine_of(ROUTES + "facts road(0, 1, 5), road(0, 2, 9), road(1, 2, 0), road(2, 1, 0)")
        engine.change("not road(0, 1, 5)")
        assert table(engine, "best") == {0: 0, 1: 9, 2: 9}
        engine.change("not road(0, 2, 9)")
        assert table(engine, "best") == {0: 0}

    @pytest.mark.parametrize("element", ["-?c", "9 - ?c", "?c * -1", "round(8 / ?c)", "?x"])
    def test_one_that_negates_a_value_is_no_shortest_path(self, element):
        options = f"(?v = 2 * ?p or (move(?p, ?q), worth(?q, ?c), ?x = 9 - ?c, ?v = {element}))"
        engine = engine_of(f"facts move(1, 2)\nderive worth(?p, max(?v for ?p > 0, {options})) if ?p in 1..2")
        with pytest.raises(RunError, match=r"worth\(1, _\) depends on itself through `max`"):
            engine.add("move", 2, 1)

    def test_one_that_negates_it_twice_is(self):
        risks = (
            ROUTES.replace("?d + ?km", "1 - (1 - ?d) * (1 - ?km)")
            + "facts road(0, 1, 0.5), road(1, 2, 0.5), road(2, 1, 0)"
        )
        assert table(engine_of(risks), "best") == {0: 0, 1: 0.5, 2: 0.75}

    def test_a_default_for_what_is_not_reached(self):
        best = "derive best(?b, (min(?d for route(?b, ?d)) if route(?b, _) else 99)) if road(?b, _, _)"
        engine = engine_of(ROUTES.partition("derive best")[0] + best)
        engine.change("road(0, 1, 1), road(1, 2, 1), road(2, 1, 0), road(2, 0, 1), road(3, 2, 5)")
        assert table(engine, "best") == {0: 0, 1: 1, 2: 2, 3: 99}
        engine.change("not road(0, 1, 1), road(0, 0, 1)")
        assert table(engine, "best") == {0: 0, 1: 104, 2: 104, 3: 99}
        with pytest.raises(RunError, match=r"best\([12], _\)"):  # each would be reached only by the other's default
            engine.change("not road(3, 2, 5)")

    def test_values_that_cannot_be_compared(self):
        text = """facts own(1, 3), own(2, x)
derive v(?p, ?m) if own(?p, _), ?m = min(?c for (own(?p, ?c) or v(3 - ?p, ?c)))"""
        with pytest.raises(RunError, match="does not apply"):
            engine_of(text)

    def test_a_series_with_no_end_meets_a_limit(self, monkeypatch):
        monkeypatch.setattr("prodsys.matching.datalog.divergence.MAX_ROUNDS", 50)
        with pytest.raises(LimitReached, match="in derive v"):
            engine_of("derive v(0, 1) if true\nderive v(?n + 1, sum(?c for v(?n, ?c))) if v(?n, _)")

    @seeded(0.1)
    def test_shortest_paths_are_those_of_bellman_and_ford(self, rng):
        engine, graph = engine_of(ROUTES), nx.DiGraph()
        graph.add_node(0)
        for _ in range(50):
            after, ends, km = graph.copy(), (rng.randrange(9), rng.randrange(9)), rng.randint(-2, 9)
            after.add_edge(*ends, weight=km)
            gone = rng.choice(list(after.edges)) if rng.random() < 0.4 else ends
            after.remove_edges_from({gone} - {ends})
            effects = f"not road{(*gone, '_')}, not road{(*ends, '_')}, road{(*ends, km)}".replace("'", "")
            if nx.negative_edge_cycle(after.subgraph({0, *nx.descendants(after, 0)}).copy()):
                with pytest.raises(RunError, match="improves for ever"):
                    engine.change(effects)
                continue
            engine.change(effects)
            graph = after
            reached = graph.subgraph({0, *nx.descendants(graph, 0)})
            assert table(engine, "best") == nx.single_source_bellman_ford_path_length(reached, 0)


class TestSize:
    def test_a_deep_chain(self):
        engine = engine_of(BILL + f"facts forall (?i in 1..{DEEP}: part(?i, 1), uses(?i, ?i + 1, 1))")
        engine.change(f"not part({DEEP}, 1), part({DEEP}, 2)")
        assert table(engine, "cost")[1] == DEEP + 1

    def test_a_long_road(self):
        engine = engine_of(ROUTES + f"facts forall (?i in 1..{DEEP}: road(?i - 1, ?i, 1), road(?i, ?i - 1, 1))")
        assert table(engine, "best")[DEEP] == DEEP
        engine.change("not road(1, 2, _)")
        assert table(engine, "best") == {0: 0, 1: 1}

    @pytest.mark.parametrize(
        ("text", "effects"),
        [
            (BILL + "facts forall (?i in 1..{0}: part(?i, 1), uses(?i // 4, ?i, 1))", "not part(9, 1), part(9, 2)"),
            (BILL + "facts forall (?i in 1..{0}: part(?i, 1), uses(?i // 4, ?i, 1))", "part(-1, 1), uses(9, -1, 1)"),
            (ROUTES + "facts forall (?i in 1..{0}: road(0, ?i, 5), road(?i, 0, 5))", "road(1, 2, -1)"),
            (ROUTES + "facts forall (?i in 1..{0}: road(0, ?i, 5), road(?i, 0, 5))", "not road(0, 3, _)"),
            (ROUTES + "facts forall (?i in 1..{0}: road(0, ?i, 5), road(?i, 0, 5))", "road(1, -1, 1), road(-1, 2, 1)"),
        ],
    )
    def test_a_change_costs_what_it_affects(self, text, effects, monkeypatch):
        counts, made = [], []
        monkeypatch.setattr(graphs, "Work", lambda cycle, make=graphs.Work: made.append(cycle) or make(cycle))
        monkeypatch.setattr(graphs, "Instance", lambda *parts, make=graphs.Instance: made.append(0) or make(*parts))
        monkeypatch.setattr(
            graphs, "components", lambda cells, find=graphs.components: made.extend(cells) or find(cells)
        )
        for size in (40, 400):
            engine = engine_of(text.format(size))
            made.clear()
            engine.change(effects)
            counts.append(len(made))
        assert 0 < counts[0] == counts[1]


class TestEngine:
    CHANGE = "not part(spoke, 1), part(spoke, 2), part(bell, 3), uses(bike, bell, 1), not road(0, 1, 1)"
    BOTH = BILL + BIKE + ROUTES + "facts road(0, 1, 1), road(0, 2, 4), road(1, 2, 1), road(2, 1, 1)"
    BEFORE = ({"bike": 114, "wheel": 37, "spoke": 1}, {0: 0, 1: 1, 2: 2})
    AFTER = ({"bike": 181, "wheel": 69, "spoke": 2, "bell": 3}, {0: 0, 1: 5, 2: 4})

    def state(self, engine):
        return table(engine, "cost"), table(engine, "best")

    def test_a_copy_a_saved_case_and_a_reset_go_on_alike(self, tmp_path):
        engine, loaded, again = (engine_of(self.BOTH) for _ in range(3))
        engine.save(tmp_path / "case.json")
        loaded.load(tmp_path / "case.json")
        again.change(self.CHANGE)
        again.reset()
        engines = [engine, engine.copy(), pickle.loads(pickle.dumps(engine)), loaded, again]
        for each in engines:
            assert self.state(each) == self.BEFORE
            each.change(self.CHANGE)
            assert self.state(each) == self.AFTER
            assert [each.facts(name) for name in ("cost", "route")] == [engine.facts("cost"), engine.facts("route")]

    def test_a_change_that_is_interrupted_is_whole_or_undone(self):
        engine, states = engine_of(self.BOTH), []
        engine.change(self.CHANGE)  # so that all is planned
        for moment in range(0, 10**6, 211 if kernels.compiled() else 4_999):
            engine.reset()
            with interrupted_at(moment) as landed:
                engine.change(self.CHANGE)
            states.append([self.BEFORE, self.AFTER].index(self.state(engine)))
            engine.change(self.CHANGE)
            assert self.state(engine) == self.AFTER
            if not landed:
                break
        assert set(states) == {0, 1}

    def test_a_computed_key_outlives_the_collection_of_symbols(self):
        text = """relation item(id: int)\nrelation note(text: string)
derive v(?i, 1 + sum(?c for v(?j, ?c), f"<{?j + 1}>" == ?name)) if item(?i), ?name = f"<{?i}>" """
        engine = engine_of(text)
        engine.add_all("item", [(1,), (2,), (3,)])
        for each in range(200):
            engine.remove(engine.add("note", f"{each}" * 50_000))
        engine.change("item(4), not item(2)")
        assert table(engine, "v") == {1: 1, 3: 1, 4: 2}


class TestOtherEngines:
    ROADS = ROUTES + "facts road(0, 1, 7), road(0, 2, 2), road(2, 1, 3), road(1, 3, 1), road(3, 0, 1)\n"
    HAGGLE = "operator haggle(?p) if part(?p, ?c), ?c > 0 then not part(?p, ?c), part(?p, ?c - 1)\n"
    LIT = """facts feeds(a, b), feeds(b, c)\noperator press(?p) if ?p in [a, b, c], ?p != c then on(?p)
derive lit(?p) if ?p in [a, b, c], (on(?p) or count(feeds(?q, ?p), lit(?q)) >= 1)\ngoal lit(c), not on(b)\n"""

    def test_a_static_one_is_ground_and_exported(self):
        go = "operator go(?b) cost ?d if at(?a), road(?a, ?b, _), best(?b, ?d) then not at(?a), at(?b)"
        program = prodsys.parse(f"{self.ROADS}facts at(0)\n{go}\ngoal at(3)")
        result = prodsys.plan(program, optimal=True)
        assert (result.cost, result.stats["space"]) == (11, "ground")
        assert ":action-costs" in export(program).requirements

    @pytest.mark.parametrize("optimal", [False, True])
    def test_one_that_changes_is_planned_without_grounding(self, optimal):
        result = prodsys.plan(prodsys.parse(BILL + BIKE + self.HAGGLE + "goal cost(bike, 48)"), optimal=optimal)
        assert result.status in ("solved", "optimal") and result.stats["space"] == "lifted"
        assert not optimal or sorted(map(str, result.plan)) == ["haggle(spoke)", "haggle(wheel)"]

    def test_what_needs_grounding_refuses_it_by_name(self):
        program = prodsys.parse(self.LIT)
        assert list(map(str, prodsys.plan(program, optimal=True).plan)) == ["press(a)"]
        with pytest.raises(InputError, match="lit recurses through an aggregate"):
            prodsys.plan(program, method="partial-order")
        with pytest.raises(InputError, match="lit, which recurses through an aggregate"):
            export(program)

    def test_a_step_that_makes_a_cycle_is_an_error(self):
        with pytest.raises(RunError, match="depends on itself through `count`"):
            prodsys.plan(prodsys.parse(self.LIT + "facts feeds(c, a)"))

    def test_constraints(self):
        program = prodsys.parse(self.ROADS + "var x in 0..9\nconstraint x == the(?d for best(3, ?d))")
        assert [each["x"] for each in prodsys.solutions(program)] == [6]

    def test_games(self):
        text = """players a, b\nfacts turn(a), free(1), free(2), free(3)
derive worth(?p, count(taken(?p, a)) + sum(2 * ?c for worth(?p + 1, ?c))) if ?p in 1..3
operator take(?p) if turn(?t), free(?p) then not free(?p), taken(?p, ?t), not turn(?t), turn((b if ?t == a else a))
utility ?x if not free(_), worth(1, ?x)"""
        decision = prodsys.best_move(prodsys.parse(text), exact=True)
        assert (str(decision.move), decision.value) == ("take(3)", 5)


@pytest.mark.parametrize("function", ["max", "min", "mean"])
def test_a_cycle_with_no_value_to_start_from_is_named(function):
    engine = Engine(
        prodsys.parse(f"""facts task(a), task(b), task(c), needs(b, a), needs(c, b)
derive start(?t, 0) if task(?t), not needs(?t, _)
derive start(?t, {function}(?f + 1 for needs(?t, ?p), start(?p, ?f))) if task(?t), needs(?t, _)""")
    )
    with pytest.raises(RunError) as caught:
        engine.add("needs", "a", "b")
    assert caught.value.message.startswith(
        f"start(a, _) depends on itself through `{function}`, by way of start(b, _),"
    )
    with pytest.raises(RunError, match="has no matches"):
        engine.add("needs", "a", "unknown")
    assert sorted(map(tuple, engine.facts("start"))) == [("a", 0), ("b", 1), ("c", 2)]
