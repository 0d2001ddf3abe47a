"""The rule workloads for prodsys. Each builds its rules, and returns the function to time, which gives the answer."""

from pathlib import Path

from workloads import is_valid_seating, readings

import prodsys
from prodsys import Engine

DOMAINS = Path(__file__).resolve().parent.parent / "domains"


def seating(guests):
    program = prodsys.load(DOMAINS / "seating.pddl-lite", constants={"guests": guests})
    engine = Engine(program)

    def work():
        engine.reset()
        firings = engine.run().firings
        return firings, is_valid_seating([guest for _, guest in sorted(engine.facts("table"))])

    return work


def closure(nodes):
    program = prodsys.load(DOMAINS / "closure.pddl-lite", constants={"n": nodes})
    return lambda: int(Engine(program).run().output[0])


def ranges_text(rules):
    return "relation reading(id: int, value: int)\nrelation band(id: int, number: int)\n" + "".join(
        f"rule r{n} if reading(?id, ?v), ?v >= {10 * n}, ?v < {10 * n + 10} then band(?id, {n})\n" for n in range(rules)
    )


def ranges(rules, facts):
    engine = Engine(prodsys.parse(ranges_text(rules)))
    rows = readings(facts, rules)

    def work():
        for number, value in rows:
            engine.add("reading", number, value)
        return engine.run().firings, sum(band.id * band.number for band in engine.facts("band"))

    return work


def compiling(rules):
    text = ranges_text(rules)
    return lambda: len(Engine(prodsys.parse(text)).program.rules)


def round_trips(trips):
    text = "relation sign(kind: int, level: int)\nrelation advice(number: int, level: int)\n" + "".join(
        f"rule r{n} if sign({n % 10}, ?level), ?level > {20 * (n // 10)} then advice({n}, ?level)\n" for n in range(50)
    )
    engine = Engine(prodsys.parse(text))

    def work():
        total = 0
        for trip in range(trips):
            engine.reset()
            for kind in range(10):
                engine.add("sign", kind=kind, level=(trip + 7 * kind) % 40)
            engine.run()
            total += sum(advice.number for advice in engine.facts("advice"))
        return total

    return work


def adding(facts):
    engine = Engine(prodsys.parse("relation item(id: int, name: string, price: float)"))

    def work():
        for number in range(facts):
            engine.add("item", id=number, name="part", price=number / 4)
        return len(engine)

    return work


def counter(firings):
    engine = Engine(prodsys.load(DOMAINS / "counter.pddl-lite", constants={"n": firings}))
    return lambda: (engine.run().firings, engine.facts("counter")[0].value)


def queue(items):
    """Takes the oldest fact again and again."""
    text = f"""relation control(turn)
strategy breadth
facts forall (?i in 1..{items}: item(?i)), control(0)
rule consume if control(?t) as ?c, item(_) as ?item then retract ?item, modify ?c(turn=?t + 1)"""
    engine = Engine(prodsys.parse(text))
    return lambda: engine.run().firings
