"""Jobs for prodsys alone that should take linear time, or n log n. Each returns the function to time."""

import datetime

import prodsys

LINES = "relation line(id: int, part: int, amount: float)\nrelation price(part: int, each: float)\n"
TASKS = "relation task(id: int)\nrelation done(id: int)\n"
JOBS = "relation job(id: int, due: int)\n"


def _lines(size):
    return [(i, i % 50, i + 0.5) for i in range(size)]


def _numbers(size):
    return [(i,) for i in range(size)]


def _shuffled_jobs(size):
    return [(i, i * 7919 % 1_000_003) for i in range(size)]


def _one_by_one(text, relation, rows, **given):
    """Adds each row, then removes every other."""
    engine = prodsys.Engine(prodsys.parse(text))

    def work():
        for name, others in given.items():
            engine.add_all(name, others)
        for fact in [engine.add(relation, *row) for row in rows][::2]:
            engine.remove(fact)
        return len(engine)

    return work


def _at_once(text, relation, rows):
    engine = prodsys.Engine(prodsys.parse(text))

    def work():
        engine.add_all(relation, rows)
        return engine.run().firings

    return work


def sum_of_expression(size):
    return _one_by_one(LINES + "derive t(?s) if ?s = sum(?p * ?a for line(_, ?p, ?a))", "line", _lines(size))


def sum_over_join(size):
    text = LINES + "derive t(?s) if ?s = sum(?a * ?e for line(_, ?p, ?a), price(?p, ?e))"
    return _one_by_one(text, "line", _lines(size), price=[(part, part + 0.25) for part in range(50)])


def count_with_test(size):
    return _one_by_one(LINES + "derive t(?s) if ?s = count(line(_, ?p, _), ?p > 10)", "line", _lines(size))


def latest_date(size):
    text = "relation seen(id: int, on: date)\nderive last(?d) if ?d = max(?e for seen(_, ?e))"
    return _one_by_one(text, "seen", [(i, datetime.date(2000, 1, 1) + datetime.timedelta(i)) for i in range(size)])


def computed_head(size):
    return _one_by_one(LINES + "derive worth(?p * ?a) if line(_, ?p, ?a)", "line", _lines(size))


def computed_chain(size):
    text = "relation start(n: int)\nderive m(0, ?n) if start(?n)\nderive m(?x + 1, ?n) if m(?x, ?n), ?x < ?n"
    return _one_by_one(text, "start", [(size,)])


def forall_derived(size):
    text = TASKS + "derive finished if forall (task(?i): done(?i))"
    return _one_by_one(text, "done", _numbers(size), task=_numbers(size))


def forall_in_rule(size):
    text = """strategy breadth
rule work if task(?i), not done(?i) then done(?i)
rule end priority 1 if forall (task(?i): done(?i)) then finished"""
    return _at_once(TASKS + text, "task", _numbers(size))


def take_least(size):
    text = JOBS + "rule take if job(_, ?d) as ?j, ?d == min(?e for job(_, ?e)) then retract ?j"
    return _at_once(text, "job", _shuffled_jobs(size))


def take_none_before(size):
    text = JOBS + "rule take if job(_, ?d) as ?j, not (job(_, ?e), ?e < ?d) then retract ?j"
    return _at_once(text, "job", _shuffled_jobs(size))


def ranks(size):
    text = JOBS + "derive rank(?i, 1 + count(job(_, ?e), ?e < ?d)) if job(?i, ?d)"
    return _at_once(text, "job", _shuffled_jobs(size))


def sliding_window(size):
    text = JOBS + "derive busy(?i) if job(?i, ?t), count(job(_, ?u), ?t - 5 <= ?u <= ?t) >= 3"
    return _one_by_one(text, "job", [(i, 2 * i) for i in range(size)])


def corridor(size):
    """A cheapest plan from end to end."""
    program = prodsys.parse(f"""facts at(1), forall (?i in 2..{size}: next(?i - 1, ?i), next(?i, ?i - 1))
operator move(?a, ?b) if at(?a), next(?a, ?b) then at(?b), not at(?a)
goal at({size})""")
    plan = prodsys.plan
    return lambda: len(plan(program, optimal=True).plan)


def chain(size):
    """A solution of a chain of `<`."""
    program = prodsys.parse(
        f"var x[1..{size}] in 1..{2 * size}\nconstraint forall (?i in 2..{size}: x[?i - 1] < x[?i])"
    )
    solve = prodsys.solve
    return lambda: len(solve(program).solutions[0])
