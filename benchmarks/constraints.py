"""Times the constraint solver beside CP-SAT and python-constraint2, and checks that the answers are equal.

The peers come from `pip install ".[benchmarks]"`. Each measurement runs in a process of its own, and
is the least CPU time of the repeats. It covers stating the model (for prodsys, from its text), solving it, and
receiving every solution; it leaves out the imports. CP-SAT has one worker.
"""

import argparse
import sys
from itertools import combinations
from pathlib import Path
from random import Random

from measuring import measure, serve

DOMAINS = Path(__file__).parent.parent / "domains"
SUDOKU = "800000000003600000070090200050007000000045700000100030001000068008500010090000400"
SUDOKU_UNITS = [
    *(range(9 * row, 9 * row + 9) for row in range(9)),
    *(range(column, 81, 9) for column in range(9)),
    *([top + left + 9 * r + c for r in range(3) for c in range(3)] for top in (0, 27, 54) for left in (0, 3, 6)),
]
_draw = Random(1).randint
ITEMS = [(weight, weight + _draw(1, 100)) for weight in [_draw(10, 1000) for _ in range(100)]]
CAPACITY = sum(weight for weight, _ in ITEMS) // 2


def is_placement(queens):
    return all(len({column + slope * row for row, column in enumerate(queens)}) == len(queens) for slope in (-1, 0, 1))


class Prodsys:
    def __init__(self):
        import prodsys

        self.api = prodsys
        self.api.solve(self.api.parse("var x in 1..2\nconstraint x > 1"))  # its imports are lazy

    def solve(self, name, constants, **options):
        return self.api.solve(self.api.load(DOMAINS / f"{name}.pddl-lite", constants=constants), **options)

    def all_queens(self):
        return len(self.solve("queens", {"n": 12}, all=True).solutions)

    def one_queens(self):
        return is_placement(list(self.solve("queens", {"n": 200}).solutions[0].values()))

    def sudoku(self):
        return [list(each.values()) for each in self.solve("sudoku", {}, all=True).solutions]

    def golomb(self):
        result = self.solve("golomb", {"marks": 9})
        return result.objective, result.optimal

    def knapsack(self):
        facts = ", ".join(f"item({number}, {weight}, {value})" for number, (weight, value) in enumerate(ITEMS))
        text = f"""facts {facts}\nvar take[0..{len(ITEMS) - 1}] in 0..1
constraint sum(take[?i] * ?w for item(?i, ?w, _)) <= {CAPACITY}
maximize sum(take[?i] * ?v for item(?i, _, ?v))"""
        result = self.api.solve(self.api.parse(text))
        return result.objective, result.optimal


class CpSat:
    def __init__(self):
        from ortools.sat.python import cp_model

        self.api = cp_model
        self.model, self.solver = self.api.CpModel(), self.api.CpSolver()
        self.solver.parameters.num_workers = 1

    def every(self, variables):
        found = []

        class Collector(self.api.CpSolverSolutionCallback):
            def on_solution_callback(self):
                found.append([self.value(variable) for variable in variables])

        self.solver.parameters.enumerate_all_solutions = True
        self.solver.solve(self.model, Collector())
        return found

    def best(self):
        status = self.solver.solve(self.model)
        return round(self.solver.objective_value), status == self.api.OPTIMAL

    def queens(self, size):
        queens = [self.model.new_int_var(1, size, "") for _ in range(size)]
        for slope in (-1, 0, 1):
            self.model.add_all_different([queen + slope * row for row, queen in enumerate(queens)])
        return queens

    def all_queens(self):
        return len(self.every(self.queens(12)))

    def one_queens(self):
        queens = self.queens(200)
        self.solver.solve(self.model)
        return is_placement([self.solver.value(queen) for queen in queens])

    def sudoku(self):
        cells = [self.model.new_int_var(int(digit) or 1, int(digit) or 9, "") for digit in SUDOKU]
        for unit in SUDOKU_UNITS:
            self.model.add_all_different([cells[place] for place in unit])
        return self.every(cells)

    def golomb(self):
        marks = [self.model.new_int_var(0, 81 * bool(place), "") for place in range(9)]
        for before, after in zip(marks, marks[1:], strict=False):  # noqa: RUF007
            self.model.add(before < after)
        self.model.add_all_different([after - before for before, after in combinations(marks, 2)])
        self.model.minimize(marks[-1])
        return self.best()

    def knapsack(self):
        take = [self.model.new_bool_var("") for _ in ITEMS]
        weights, values = zip(*ITEMS, strict=True)
        self.model.add(self.api.LinearExpr.weighted_sum(take, weights) <= CAPACITY)
        self.model.maximize(self.api.LinearExpr.weighted_sum(take, values))
        return self.best()


class PythonConstraint:
    """It does not optimise, and its search does not suit 200 queens."""

    def __init__(self):
        import constraint

        self.api = constraint
        self.problem = self.api.Problem()

    def all_queens(self):
        self.problem.addVariables(range(12), range(12))
        for one, other in combinations(range(12), 2):
            self.problem.addConstraint(lambda a, b, gap=other - one: a != b and abs(a - b) != gap, (one, other))
        return len(self.problem.getSolutions())

    def sudoku(self):
        for place, digit in enumerate(map(int, SUDOKU)):
            self.problem.addVariable(place, [digit] if digit else range(1, 10))
        for unit in SUDOKU_UNITS:
            self.problem.addConstraint(self.api.AllDifferentConstraint(), list(unit))
        return [[each[place] for place in range(81)] for each in self.problem.getSolutions()]


SIDES = {"prodsys": Prodsys, "CP-SAT": CpSat, "python-constraint2": PythonConstraint}
WORKLOADS = {
    "all_queens": "all solutions of 12 queens",
    "one_queens": "one solution of 200 queens",
    "sudoku": "a Sudoku, proved unique",
    "golomb": "Golomb ruler of 9 marks",
    "knapsack": "knapsack of 100 items",
}


def main():
    serve(lambda side, name: getattr(SIDES[side](), name))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help="workloads (default: all)")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"{'workload':28}{''.join(f'{side:>20}' for side in SIDES)}{'speed-up on the faster':>24}")
    agreed = True
    for name in options.names:
        found = {side: measure([side, name], options.repeats) for side in SIDES if hasattr(SIDES[side], name)}
        cells = "".join(f"{found[side].seconds:18.3f} s" if side in found else " " * 20 for side in SIDES)
        ours, *peers = found.values()
        differs = "" if all(ours.answer == theirs.answer for theirs in peers) else f"  the answers differ: {found}"
        fastest = min(theirs.seconds for theirs in peers)
        print(f"{WORKLOADS[name]:28}{cells}{fastest / ours.seconds:24.2f}{differs}", flush=True)
        agreed = agreed and not differs
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
