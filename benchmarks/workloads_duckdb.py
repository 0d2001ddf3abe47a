"""The Datalog workloads for DuckDB, on one thread. Its table is loaded before the clock starts."""

import tempfile

import duckdb
from workloads import edges


def _counting(query, rows):
    database = duckdb.connect(config={"threads": 1})
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        print(*(f"{a},{b}" for a, b in rows), sep="\n", file=file, flush=True)
        database.execute("create table e as from read_csv(?, header=false, columns={a: int, b: int})", [file.name])
    return lambda: database.execute(query).fetchone()[0]


def reachability(nodes, count):
    paths = "with recursive p(a, b) as (from e union select p.a, e.b from p join e on p.b = e.a)"
    return _counting(f"{paths} select count(*) from p", edges(nodes, count))


def triangles(nodes, count):
    query = "select count(*) from e x, e y, e z where x.b = y.a and y.b = z.a and z.b = x.a"
    return _counting(query, edges(nodes, count))
