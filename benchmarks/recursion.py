"""Times recursion through aggregates: loading a bill of materials or a road network, and then one change at a time.

Each measurement runs in a process of its own, and takes CPU time. The answers are checked by plain Python and networkx.
"""

import argparse
import sys
from decimal import Decimal
from random import Random

import networkx as nx
from measuring import measure, serve

import prodsys

BILL = """relation part(id: int, price: decimal(2))
relation uses(assembly: int, component: int, quantity: int)
derive cost(?p, ?own + sum(?n * ?c for uses(?p, ?s, ?n), cost(?s, ?c))) if part(?p, ?own)"""
ROUTES = """relation place(id: int)
relation road(from: int, to: int, km: int)
derive route(0, 0) if true
derive route(?b, ?d + ?km) if best(?a, ?d), road(?a, ?b, ?km)
derive best(?b, ?m) if place(?b), ?m = min(?d for route(?b, ?d))"""
# Each with its size, and how many changes are timed.
WORKLOADS = {"product": (20_000, 500), "flat": (20_000, 50), "chain": (20_000, 3), "roads": (100_000, 200)}
ASSEMBLY_OF = {"product": lambda part: (part - 1) // 5, "flat": lambda _: 0, "chain": lambda part: part - 1}


class Bill:
    def __init__(self, name, size, rng):
        self.engine, self.rng = prodsys.Engine(prodsys.parse(BILL)), rng
        self.prices = [Decimal(rng.randint(1, 9_999)) / 100 for _ in range(size)]
        self.uses = [(ASSEMBLY_OF[name](i), i, 1 if name == "chain" else rng.randint(1, 4)) for i in range(1, size)]

    def load(self):
        self.engine.add_all("uses", self.uses)
        self.engine.add_all("part", list(enumerate(self.prices)))

    def change(self):
        part = self.rng.randrange(len(self.prices))
        self.prices[part] += 1
        self.engine.modify(self.engine.facts("part", id=part)[0], price=self.prices[part])

    def is_right(self):
        costs = self.prices[:]
        for assembly, component, quantity in reversed(self.uses):
            costs[assembly] += quantity * costs[component]
        return dict(map(tuple, self.engine.facts("cost"))) == dict(enumerate(costs))


class Roads:
    """A square grid. A change closes a road."""

    def __init__(self, _, size, rng):
        self.engine, self.rng, side = prodsys.Engine(prodsys.parse(ROUTES)), rng, round((size / 4) ** 0.5) + 1
        self.places = range(side * side)
        grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side)).to_directed()
        self.roads = [(*ends, rng.randint(1, 99)) for ends in grid.edges]
        rng.shuffle(self.roads)

    def load(self):
        self.engine.add_all("place", [(place,) for place in self.places])
        self.engine.add_all("road", self.roads)

    def change(self):
        start, end, _ = self.roads.pop()
        self.engine.change("not road(?a, ?b, _)", a=start, b=end)

    def is_right(self):
        graph = nx.DiGraph()
        graph.add_weighted_edges_from(self.roads)
        return dict(map(tuple, self.engine.facts("best"))) == nx.single_source_dijkstra_path_length(graph, 0)


def prepare(name, size, changes):
    """With no changes, it is the loading that is timed."""
    case = (Roads if name == "roads" else Bill)(name, size, Random(1))
    if changes:
        case.load()

    def work():
        for step in [case.change] * changes or [case.load]:
            step()
        return case.is_right

    return work


def main():
    serve(prepare)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of: {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.names) - set(WORKLOADS):
        parser.error(f"there is no workload {min(unknown)}")
    print(f"{'workload':18}{'a tenth loads':>15}{'all loads':>21}{'a change':>13}")
    is_right = True
    for name in options.names or WORKLOADS:
        size, changes = WORKLOADS[name]
        jobs = [name, size // 10, 0], [name, size, 0], [name, size, changes]
        tenth, whole, changed = runs = [measure(job, options.repeats) for job in jobs]
        loading = f"{tenth.seconds:13.2f} s{whole.seconds:11.2f} s{whole.megabytes:5.0f} MB"
        wrong = "" if all(run.answer for run in runs) else "  the answers differ"
        print(f"{f'{name} {size:,}':18}{loading}{1000 * changed.seconds / changes:10.2f} ms{wrong}", flush=True)
        is_right = is_right and not wrong
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
