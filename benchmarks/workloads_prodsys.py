"""The rule workloads for prodsys. Each builds its rules, and returns the function to time, which gives the answer."""

from pathlib import Path

from workloads import edges, is_valid_seating, items, readings, signs

import prodsys
from prodsys import Engine

DOMAINS = Path(__file__).resolve().parent.parent / "domains"
ITEMS = "relation item(id: int, bin: int, name: string)\nrule look if item(?id, 7, _) then seen(?id)"


def seating(guests):
    program = prodsys.load(DOMAINS / "seating.pddl-lite", constants={"guests": guests})

    def work():
        engine = Engine(program)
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
        f"rule r{n} if sign({n % 10}, ?a), ?a > {20 * (n // 10)}, sign({(n + 1) % 10}, ?b) then advice({n}, ?a + ?b)\n"
        for n in range(50)
    )
    engine = Engine(prodsys.parse(text))

    def work():
        total = 0
        for trip in range(trips):
            engine.reset()
            for kind, level in signs(trip):
                engine.add("sign", kind=kind, level=level)
            engine.run()
            total += sum(advice.level for advice in engine.facts("advice"))
        return total

    return work


def adding(facts):
    engine = Engine(prodsys.parse(ITEMS))

    def work():
        for number, bin_number, name in items(facts):
            engine.add("item", id=number, bin=bin_number, name=name)
        return engine.run().firings

    return work


def adding_at_once(facts):
    engine = Engine(prodsys.parse(ITEMS))

    def work():
        engine.add_all("item", items(facts))
        return engine.run().firings

    return work


def _deriving(text, rows):
    engine = Engine(prodsys.parse(f"relation e(a: int, b: int)\n{text}"))

    def work():
        engine.add_all("e", rows)
        return len(engine) - len(rows)

    return work


def reachability(nodes, count):
    return _deriving("derive p(?a, ?b) if e(?a, ?b)\nderive p(?a, ?c) if p(?a, ?b), e(?b, ?c)", edges(nodes, count))


def triangles(nodes, count):
    return _deriving("derive t(?a, ?b, ?c) if e(?a, ?b), e(?b, ?c), e(?c, ?a)", edges(nodes, count))


def counter(firings):
    engine = Engine(prodsys.load(DOMAINS / "counter.pddl-lite", constants={"n": firings}))
    return lambda: (engine.run().firings, engine.facts("counter")[0].value)


def queue(length):
    """Takes the oldest fact again and again."""
    text = f"""relation control(turn)
strategy breadth
facts forall (?i in 1..{length}: item(?i)), control(0)
rule consume if control(?t) as ?c, item(_) as ?item then retract ?item, modify ?c(turn=?t + 1)"""
    engine = Engine(prodsys.parse(text))
    return lambda: engine.run().firings
