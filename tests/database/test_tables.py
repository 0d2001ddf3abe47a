"""A table does what a dict of rows does, whatever comes and goes."""

from itertools import count

from prodsys.database.tables import Database
from prodsys.limits import Budget, Meter
from tests.twins.seeds import seeded

VALUES = [0, 1, -1, 2.0, 2, 0.5, -0.5, 1e-300, 2**53, 2**53 + 1, 2**80, float(2**80), "", "a", "1", None]
COLUMNS = [(), (0,), (2,), (0, 1), (2, 0), (0, 1, 2)]


def new_table():
    return Database(Meter(Budget())).table("r")


@seeded(0.2)
def test_rows_that_come_and_go(rng):
    table, twin, clock = new_table(), {}, count(1)
    values = rng.sample(VALUES, rng.randint(2, 12))
    moment, before = table.follow(), {}
    for step in range(600):
        row = tuple(rng.choices(values, k=3))
        if twin and rng.random() < (0.3 if step % 200 < 120 else 0.9):
            row = rng.choice(list(twin))
            table.remove(row)
            del twin[row]
        else:
            age = next(clock)
            assert table.add(row, age) == (row not in twin)
            twin.setdefault(row, age)
        assert (row in table, len(table), table.age_of(row)) == (row in twin, len(twin), twin.get(row, 0))
        if rng.random() < 0.1:
            columns = rng.choice(COLUMNS)
            key = tuple(row[column] for column in columns)
            assert table.having(columns, key) == [each for each in twin if tuple(each[c] for c in columns) == key]
        if rng.random() < 0.05:
            net = {each: 1 for each in twin if each not in before} | {each: -1 for each in before if each not in twin}
            assert table.changes_since(moment) == net
            if rng.random() < 0.3:
                table.restore(table.save())
            moment, before = table.follow(), dict(twin)
    assert repr(table.ages()) == repr(twin)  # in order, and with each number in its first form


def test_a_large_index_finds_what_is_there_and_nothing_else():
    table = new_table()
    for number in range(50_000):  # enough for a sieve
        table.add((3 * number,), number + 1)
    for number in range(0, 50_000, 2):
        table.remove((3 * number,))
    assert [number for number in range(-5, 3000) if (number,) in table] == list(range(3, 3000, 6))


def test_the_places_of_rows_that_have_gone_are_used_again():
    table = new_table()
    for number in range(5000):
        table.add((number,), number + 1)
        if number >= 10:
            table.remove((number - 10,))
    assert table.rows() == [(number,) for number in range(4990, 5000)]
    assert max(map(table.number_of, table)) < 50


def test_a_log_that_nobody_reads_is_dropped():
    table = new_table()
    moment = table.follow()
    for number in range(2000):
        table.add((number,), number + 1)
        table.remove((number,))
    assert table.changes_since(moment) is None
