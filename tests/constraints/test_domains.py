"""Each shipped constraint domain gives its right answer."""

from collections import Counter
from itertools import pairwise, permutations, product

import prodsys
from tests.test_domains import DOMAINS, load
from tests.twins.global_constraints import shortest_tour


def test_each_has_a_test_here():
    assert {f"test_{name}" for name in DOMAINS if load(name).decisions} <= globals().keys()


def test_queens():
    assert [prodsys.solve(load("queens", n=n), count=True).count for n in range(1, 9)] == [1, 0, 0, 2, 10, 4, 40, 92]
    rows = prodsys.solve(load("queens", n=30)).solutions[0].rows("queen")
    assert all(len({column + slope * row for row, column in rows}) == 30 for slope in (-1, 0, 1))


def test_map():
    assert prodsys.solve(load("map"), count=True).count == 18


def test_send_more():
    (solution,) = prodsys.solutions(load("send_more"))
    assert ["".join(str(solution[letter]) for letter in word) for word in ("SEND", "MORE", "MONEY")] == [
        "9567",
        "1085",
        "10652",
    ]


def test_sudoku():
    (solution,) = prodsys.solutions(load("sudoku"))
    digits = "812753649943682175675491283154237896369845721287169534521974368438526917796318452"
    assert "".join(map(str, solution.values())) == digits


def test_knapsack():
    assert prodsys.solve(load("knapsack")).objective == 220


def test_golomb():
    result = prodsys.solve(load("golomb", marks=6))
    assert (result.objective, result.optimal) == (17, True)


def test_rota():
    assert prodsys.solve(load("rota")).status == "unsolvable"


def test_job_shop():
    program = load("job_shop")
    result, tasks = prodsys.solve(program), prodsys.Engine(program).facts("task")
    spans = {task: range(start := result.solutions[0]["start", *task[:2]], start + task.hours) for task in tasks}
    for one, other in permutations(tasks, 2):
        assert one.machine != other.machine or not set(spans[one]) & set(spans[other])
        assert one.job != other.job or one.step > other.step or spans[one].stop <= spans[other].start
    # The drill alone has 11 hours of work.
    assert max(span.stop for span in spans.values()) == sum(t.hours for t in tasks if t.machine == "drill") == 11
    assert (result.objective, result.optimal) == (11, True)


def test_tour():
    program = load("tour")
    stops = list(program.types["stop"])
    distances = {(a, b): distance for a, b, distance in prodsys.Engine(program).facts("distance")}
    result, here, way = prodsys.solve(program), "depot", []
    for _ in stops:
        way.append((here, here := result.solutions[0]["next", here]))
    assert here == "depot" and {stop for stop, _ in way} == set(stops)
    best = shortest_tour({(stops.index(a), stops.index(b)): each for (a, b), each in distances.items() if a != b})
    assert (sum(map(distances.get, way)), result.objective, result.optimal) == (best, best, True)


def test_staff_rota():
    program = load("staff_rota")
    solution = next(prodsys.solutions(program))
    staff, days = prodsys.Engine(program).facts("staff"), program.types["day"]
    for person in staff:
        week = [solution["works", person.name, day] for day in days]
        assert 5 - week.count("off") <= person.most_shifts and ("late", "early") not in pairwise(week)
        assert person.day_off is None or solution["works", person.name, person.day_off] == "off"
    for day in days:
        assert Counter(solution["works", p.name, day] for p in staff) == {"early": 1, "late": 1, "off": 2}
    # No rota can cost less than the cheapest 10 shifts of which seniors have 5.
    least = min(
        sum(count * person.rate for count, person in zip(counts, staff, strict=True))
        for counts in product(*(range(person.most_shifts + 1) for person in staff))
        if sum(counts) == 10 and counts[0] + counts[1] >= 5
    )
    result = prodsys.solve(program)
    assert (result.objective, result.optimal) == (least, True)
