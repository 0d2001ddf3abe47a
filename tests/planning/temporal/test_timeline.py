"""The timeline against Bellman-Ford over every pair of conflicting touches. Times are whole, and a tick is 1."""

from array import array
from itertools import combinations

from prodsys.containers import BatchedMeter, JaggedArrayBuilder, ints
from prodsys.grounding.temporal.activities import (
    ASSIGN,
    AT_END,
    AT_START,
    DURING,
    END,
    READ,
    START,
    WHOLE,
    Activities,
    touch,
)
from prodsys.limits import Budget, Meter
from prodsys.planning.temporal.timeline import Timeline
from tests.twins.seeds import seeded

ACTIONS = 5  # move 3a is an action as a whole, and the next two its start and its end


def random_action(rng):
    least = rng.randint(2, 9)
    touches = [
        (quantity, when, READ if when == DURING else rng.randrange(5))
        for when in (AT_START, DURING, AT_END)
        for quantity in rng.sample(range(4), rng.randint(0, 2))
    ]
    return least, least + rng.choice([0, 0, 4]), touches


def timeline_of(actions):
    rows, none = JaggedArrayBuilder(), JaggedArrayBuilder()
    for _, _, touches in actions:
        for kind in (WHOLE, START, END):
            rows.add_row([] if kind == END else [touch(*each) for each in touches])
            none.add_row([])
    partners = array("i", [move + (0, 1, -1)[move % 3] for move in range(3 * ACTIONS)])
    least, most = (array("d", [action[side] for action in actions for _ in range(3)]) for side in (0, 1))
    kinds, empty = array("i", [WHOLE, START, END] * ACTIONS), none.finish()
    given = Activities(kinds, partners, least, most, ints(3 * ACTIONS, -1), rows.finish(), 4, empty, ints(0), empty, 1)
    return Timeline(given, BatchedMeter(Meter(Budget())))


def earliest(actions, moves):
    """Each step's start and duration, if every step that was started has ended; None if there is no schedule."""
    steps, made, latest = [], [], {}
    for move in moves:
        action, kind = divmod(move, 3)
        if kind != END:
            latest[action, kind] = len(steps)
            steps.append(actions[action])
        step = latest[action, min(kind, START)]
        made += [(step, *each) for each in steps[step][2] if kind == WHOLE or (each[1] == AT_END) == (kind == END)]
    edges = [edge for n, (a, b, _) in enumerate(steps) for edge in ((2 * n, 2 * n + 1, a), (2 * n + 1, 2 * n, -b))]
    for (one, quantity, when, mode), (other, same, then, way) in combinations(made, 2):
        if one != other and quantity == same and not mode == way != ASSIGN:
            edges.append((2 * one + (when != AT_START), 2 * other + (then == AT_END), int(DURING not in (when, then))))
    times = [0] * (2 * len(steps))
    for _ in range(len(times) + 1):
        before = list(times)
        for source, target, gap in edges:
            times[target] = max(times[target], times[source] + gap)
        if times == before:
            return [(start, end - start) for start, end in zip(times[::2], times[1::2], strict=True)]
    return None


def random_moves(rng):
    moves, running = [], set()
    for action in rng.choices(range(ACTIONS), k=rng.randint(1, 8)):
        kind = END if action in running else rng.choice([WHOLE, START])
        running ^= {action} if kind != WHOLE else set()
        moves.append(3 * action + kind)
    return moves + [3 * action + END for action in running]


@seeded(2)
def test_a_timeline_has_the_earliest_schedule_whatever_it_held_before(rng):
    actions = [random_action(rng) for _ in range(ACTIONS)]
    timeline = timeline_of(actions)
    for _ in range(3):
        moves = random_moves(rng)
        timeline.cut(0)
        is_consistent = True
        for move in moves:
            depth = timeline.depth
            timeline.push(3 * rng.randrange(ACTIONS), 3)
            timeline.cut(depth)
            is_consistent = is_consistent and timeline.push(move, actions[move // 3][0])
        expected = earliest(actions, moves)
        assert ([times for _, *times in timeline.schedule()] if is_consistent else None) == (
            expected and [list(each) for each in expected]
        )
        if expected:
            assert timeline.makespan == max(map(sum, expected))
