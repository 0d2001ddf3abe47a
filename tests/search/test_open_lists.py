"""Each open list gives its entries in the order that it promises, judged by a sorted list."""

from itertools import count

from prodsys.containers import IntVector
from prodsys.search.open_lists import Alternation, BucketOpenList, EdgeOpenList, OldestFirstOpenList, OpenList
from tests.twins.seeds import seeded


def exercise(rng, queue, order):
    """Mixes insertions and removals. `order` picks what must be least, from the key, tie, arrival and entry."""
    waiting, entries = [], rng.sample(range(200), 60)
    arrivals = count()
    while entries or waiting:
        if entries and (not waiting or rng.random() < 0.6):
            key, tie, entry = rng.choice([0, 1, 1.5, 7]), rng.choice([0, 0, 1, 200_000]), entries.pop()
            queue.insert(key, tie, entry)
            waiting.append((key, tie, next(arrivals), entry))
        else:
            first = next(each for each in waiting if each[3] == queue.peek())
            assert order(*first) == min(order(*each) for each in waiting)
            assert (queue.min_key(), round(queue.min_tie(), 6), queue.remove_min()) == (*first[:2], first[3])
            waiting.remove(first)
        assert queue.size == len(waiting)


@seeded(0.3)
def test_each_list_keeps_its_order_among_equals(rng):
    exercise(rng, OpenList(), lambda key, tie, arrival, entry: (key, tie))
    exercise(rng, BucketOpenList(), lambda key, tie, arrival, entry: (key, tie, arrival))
    exercise(rng, OldestFirstOpenList(), lambda key, tie, arrival, entry: (key, tie, entry))


def test_a_rank_counts_before_a_large_key_and_that_before_a_large_tie():
    queue = BucketOpenList()
    for entry, (rank, key, tie) in enumerate([(2, 0, 0), (1, 5_000_001, 0), (1, 5_000_000, 1e9)]):
        queue.insert_ranked(rank, key, tie, entry)
    assert [queue.remove_min() for _ in range(3)] == [2, 1, 0]


def test_edges_leave_by_key_and_then_as_they_came():
    queue, taken = EdgeOpenList(), []
    for key, state, moves in [(2, 10, [0, 1]), (1, 11, []), (1, 12, [5, 4]), (2, 13, [3])]:
        vector = IntVector()
        for move in moves:
            vector.push(move)
        queue.insert_moves(key, state, vector)
    while queue.size:
        move = queue.remove_move()
        taken.append((queue.source, move))
    assert taken == [(12, 5), (12, 4), (10, 0), (10, 1), (13, 3)]


def test_lists_take_turns_and_a_boost_favours_the_preferred():
    empty, plain, preferred = OpenList(), OpenList(), OpenList(preferred_only=True)
    plain.insert(0, 0, 0)
    preferred.insert(0, 0, 0)
    queues = Alternation([empty, plain, preferred], 2)

    def turn():
        queue = queues.select()
        queue.turns += 1
        return queue

    assert [turn() for _ in range(4)] == [plain, preferred, plain, preferred]
    queues.boost_preferred()
    assert [turn() for _ in range(4)] == [preferred, preferred, plain, preferred]
