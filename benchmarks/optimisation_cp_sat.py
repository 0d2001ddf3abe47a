"""The models of `models/`, written by hand for CP-SAT. It prints the objective, and whether that is proved, as JSON."""

import csv
import json
import math
import sys
from pathlib import Path

from ortools.sat.python import cp_model


def rows(name):
    with open(Path(__file__).parent / "models" / f"{name}.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def roster(model):
    nurses, days = {row["name"]: row for row in rows("nurses")}, range(1, 29)
    needs = {"early": 5, "late": 4, "night": 2}
    works = {(n, d, s): model.new_bool_var("") for n in nurses for d in days for s in (*needs, "off")}
    seniors = [name for name, row in nurses.items() if row["senior"] == "True"]
    for d in days:
        for shift, need in needs.items():
            model.add(sum(works[n, d, shift] for n in nurses) == need)
        for shift in ("early", "late"):
            model.add_bool_or(works[n, d, shift] for n in seniors)
    costs = [int(row["weight"]) * ~works[row["name"], int(row["day"]), "off"] for row in rows("wishes")]
    for n, row in nurses.items():
        off = {d: works[n, d, "off"] for d in days}
        model.add_linear_constraint(len(days) - sum(off.values()), 12, int(row["most"]))
        model.add(sum(works[n, d, "night"] for d in days) <= 4)
        for d in days:
            model.add_exactly_one(works[n, d, shift] for shift in (*needs, "off"))
        for d in days[:-1]:
            model.add_bool_or(~works[n, d, "night"], works[n, d + 1, "night"], off[d + 1])
            model.add_implication(works[n, d, "late"], ~works[n, d + 1, "early"])
        for d in days[:-5]:
            model.add_bool_or(off[e] for e in range(d, d + 6))
        for d in (6, 13, 20, 27):
            split = model.new_bool_var("")
            model.add_bool_or(~off[d], off[d + 1], split)
            model.add_bool_or(off[d], ~off[d + 1], split)
            costs.append(2 * split)
        for d in days[1:-1]:
            costs.append(model.new_bool_var(""))
            model.add_bool_or(~off[d - 1], off[d], ~off[d + 1], costs[-1])
    model.minimize(sum(costs))


def tour(model):
    cities = [(int(row["x"]), int(row["y"])) for row in rows("cities")]
    arcs = [(a, b, model.new_bool_var("")) for a in range(len(cities)) for b in range(len(cities)) if a != b]
    model.add_circuit(arcs)
    model.minimize(sum(round(math.dist(cities[a], cities[b])) * is_taken for a, b, is_taken in arcs))


def ft10(model):
    tasks = {(int(row["job"]), int(row["step"])): (row["machine"], int(row["hours"])) for row in rows("ft10")}
    horizon = sum(hours for _, hours in tasks.values())
    starts, machines = {task: model.new_int_var(0, horizon, "") for task in tasks}, {}
    makespan = model.new_int_var(0, horizon, "")
    for (job, step), (machine, hours) in tasks.items():
        machines.setdefault(machine, []).append(model.new_fixed_size_interval_var(starts[job, step], hours, ""))
        model.add(starts[job, step] + hours <= starts.get((job, step + 1), makespan))
    for intervals in machines.values():
        model.add_no_overlap(intervals)
    model.minimize(makespan)


def main(name, workers, seed, seconds):
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    {"roster": roster, "tour": tour, "ft10": ft10}[name](model)
    solver.parameters.num_workers, solver.parameters.random_seed = int(workers), int(seed)
    solver.parameters.max_time_in_seconds = float(seconds)
    status = solver.solve(model)
    print(json.dumps({"objective": round(solver.objective_value), "optimal": status == cp_model.OPTIMAL}))


if __name__ == "__main__":
    main(*sys.argv[1:])
