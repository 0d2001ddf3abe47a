"""Every reader takes a damaged file, or refuses it with a place in it. Nothing else may be raised."""

import re
from pathlib import Path

import pytest

import prodsys
from prodsys.commands.table import report_of
from prodsys.files import shipped_folder
from tests.robustness.mutations import mutated
from tests.twins.seeds import seeded

# The time limit's signal may land in a callback that Hypothesis gives the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore:Exception ignored in.*gc_callback")

DOMAINS = Path(shipped_folder("domains"))
PROGRAMS = [re.sub("#.*\n", "\n", path.read_text("utf-8")) for path in sorted(DOMAINS.glob("*.pddl-lite"))]
PROGRAMS.append("""
const k = 2 ** 3 - 1
type size = 1..3, big
relation item(name: string, n: int = k, w: float = 1.5, day: date = date("2024-03-01"), s: size = big)
function twice(?x) = (?x * 2 if ?x > 0 else -?x)
facts item(a), item(b, w=2), forall (?i in 1..3: item(f"i{?i:>{k}}", ?i))
derive heavy(?n, ?t) if item(name=?n, w=?w), ?t = sum(twice(?v) for item(w=?v), ?v <= ?w), not ?t in [1, 2]
rule grow priority k if item(n=?n) as ?f, (?n < 9 or ?n == 11), forall (heavy(?f.name, ?t): ?t > 0)
  then modify ?f(n=?n + 1, day=?f.day + 1), print(join(", ", upper(?m) for item(name=?m)), round(?f.w / 3, 2))
rule last group end if exists (item(s=big)), ?c = count(heavy(_, _)) then done(?c), not item(name=a), halt
rule go priority -1 if item(name=a) then focus(end)
""")
WORDS = [
    *"if then else not and or in for as exists forall modify retract ask halt count sum min the str date _".split(),
    *("?x", "?new", "0", "1.5", "none", "true", '"s"', "1..3", "[1, a]", 'f"{1:5}"', "(1 / 0)", "9 ** 9 ** 9"),
    *("float(inf)", "-1", "10 ** 30", "1e308", 'date("2024-03-01")', "\ninclude ", "\nload ", "\nderive ", "int"),
]
AWKWARD = [
    *("(1 / 0)", "(@ / 0)", "(@ + 1)", "(@ * 0.5)", "(-@)", "none", "true", "0", "-1", "1e308", "float(inf)", "zzz"),
    *("(10 ** 30)", "(10 ** 5000)", 'date("2024-03-01")', 'f"{@}"', "min(?e for ?e in 1..0)", "(@ if @ > 1 else none)"),
]
PDDL_WORDS = [
    *"and or not imply forall exists when either increase = - ?x () (and) (total-cost) object number 1.5 -1".split(),
    *":action :derived :types :constants :functions :metric :init :goal :parameters :effect minimize".split(),
]
RICH_PDDL = """
(define (domain d) (:requirements :adl :action-costs) (:types a b - c) (:constants k - a)
 (:predicates (p ?x - (either a b)) (q ?x ?y) (r)) (:functions (total-cost) (w ?x - c) - number)
 (:derived (r) (exists (?x - c) (and (p ?x) (not (= ?x k)))))
 (:action go :parameters (?x - a ?y - c)
  :precondition (and (imply (p ?x) (or (r) (q ?x ?y))) (forall (?z) (not (q ?z ?z))))
  :effect (and (p ?y) (forall (?z - b) (when (p ?z) (not (p ?z)))) (increase (total-cost) (w ?y)))))
(define (problem e) (:domain d) (:objects m - a n - b)
 (:init (q k n) (= (total-cost) 0) (= (w k) 1) (= (w m) 2) (= (w n) 3)) (:goal (r)) (:metric minimize (total-cost)))
"""
RELATION = """
type kind = A, 2
relation r(name: string, n: int, x: float = 1.0, ok: bool = none, day: date = none, k: kind = A, other: any = none)
"""
RECORDS = {
    "d.csv": 'Name,n,x,ok,day,k,other,more\n"a, b",1,2.5,yes,2024-03-15,A,z,1\nc,"1,234,567",1e3,n,15 Mar 2024,2,,2\n',
    "d.tsv": "sep=;\nTitle\nname;n;x;day\na;1;1.250,50;15.03.2024\nb;2;3,5;13.01.2024\nTotal;4;;\n",
    "d.json": '[{"name": "a", "n": 1, "x": 2.5, "ok": true, "other": 1e3},\n {"name": "b", "n": 2, "z": [{}], "k": 2}]',
    "d.jsonl": '{"name": "a", "n": 1, "day": "2024-03-15", "other": 7}\n{"name": "\\u00e9", "n": -2, "x": null}\n',
    "d.yaml": "- &a {name: a, n: 1, other: 2024-03-15}\n- <<: *a\n  n: !!int 2\n  z: [1]\n---\nname: |\n  b\nn: 007\n",
}
YAML_WORDS = ["&a ", "*a", "<<", "!!int ", "!!binary ", "!!set ", "!!timestamp ", "? ", "- ", "---", "~", "{}", "[]"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


def command(*words):
    report = report_of([*map(str, words), "--json", "--time-limit", "0.3"], [])
    assert all(str(message).encode(errors="backslashreplace") for message in report.messages)
    for error in report.data.get("errors", ()):
        assert not error["message"].startswith("internal error")
        assert error["file"] and error["line"] >= 1 and error["column"] >= 1, error
    return report


def test_the_samples_are_sound(folder):
    """Or the damage would never get past the first check."""
    assert prodsys.Engine(prodsys.parse(PROGRAMS[-1])).run().status == "halted"
    assert prodsys.plan(prodsys.parse(RICH_PDDL)).status == "solved"
    for name, text in RECORDS.items():
        (folder / name).write_text(text)
        assert len(prodsys.parse(RELATION, data={"r": folder / name}).facts) > 1


@seeded(2)
def test_programs(folder, rng):
    text = rng.choice([rng.choice(PROGRAMS), PROGRAMS[-1]])
    (folder / "p").write_bytes(mutated(rng, text, WORDS))
    verb = "solve" if "\nvar " in text else "plan" if "\noperator " in text else "run"
    command(verb, folder / "p", *(["--limit", 200] if verb == "run" else []))


@seeded(2)
def test_programs_with_awkward_values(folder, rng):
    """These mostly pass the checks, so it is the engines that meet them."""
    text = rng.choice([rng.choice(PROGRAMS), PROGRAMS[-1]])
    for _ in range(rng.randint(1, 2)):
        values = list(re.finditer(r"(?<=[(=,] |.[(=])\??\w+(?=[,)\n]| [-+*<>=])", text))
        value = rng.choice(values or [re.search(r"\w+", text)])
        text = text[: value.start()] + rng.choice(AWKWARD).replace("@", value[0]) + text[value.end() :]
    (folder / "p").write_text(text, "utf-8")
    verb = "solve" if "\nvar " in text else "plan" if "\noperator " in text else "run"
    options = {"solve": [[], ["--count"]], "plan": [[], ["--lifted"], ["--optimal"]], "run": [["--limit", 200]]}
    command(verb, folder / "p", *rng.choice(options[verb]))


@seeded(2)
def test_pddl(folder, rng):
    greenhouse = "".join(path.read_text("utf-8") for path in sorted(DOMAINS.glob("greenhouse/*")))
    (folder / "p").write_bytes(mutated(rng, rng.choice([RICH_PDDL, re.sub(";.*", "", greenhouse)]), PDDL_WORDS))
    command("plan", folder / "p")


@seeded()
def test_plans(folder, rng):
    (folder / "p").write_text("facts a(1)\noperator o(?x: [1, 2.5, b], ?y) if a(?y) then a(?x)\ngoal a(b)")
    plans = [
        "(o 2.5 1)\n(o b 2.5)\n; cost = 2 (unit cost)\n",
        '; prodsys plan, format 1\n1. o(b, 1)\n0.5: (o "\\u0062" date("2024-03-01")) [1]\nPlan of 2 steps, cost 2.\n',
    ]
    (folder / "plan").write_bytes(mutated(rng, rng.choice(plans)))
    command(rng.choice(["validate", "repair"]), folder / "p", "--plan", folder / "plan")


@seeded(2)
def test_data(folder, rng):
    (folder / "p").write_text(RELATION)
    name = rng.choice(list(RECORDS))
    (folder / name).write_bytes(mutated(rng, RECORDS[name], YAML_WORDS * name.endswith("yaml")))
    assert command("run", folder / "p", "--load", f"r={folder / name}").exit_code in (0, 2, 3)


@seeded()
def test_answers(folder, rng):
    rules = 'rule r if true then ask a "A?", ask n(_) "N?", ask d(_) "D?", ask x(_) "X?", ask t(_) "T?"'
    relations = "relation n(v: int)\nrelation d(v: date)\nrelation x(v: float)\nrelation t(v)"
    (folder / "p").write_text(f"{relations}\n{rules}")
    answers = '"A?": yes\nN?: &a 12\nD?: 2024-03-01\n"X?": 1.5\nT?: *a\n'
    (folder / "answers").write_bytes(mutated(rng, answers, YAML_WORDS))
    assert command("run", folder / "p", "--answers", folder / "answers").exit_code in (0, 2, 3)


@seeded()
def test_saved_facts(folder, rng):
    program = prodsys.parse(
        f'{RELATION}facts r(a, 1), r(b, 10 ** 400, float(inf), true, date("2024-03-01"), 2, "x"), v(1)'
    )
    engine, path = prodsys.Engine(program), folder / rng.choice(["saved.json", "saved.yaml"])
    engine.save(path)
    path.write_bytes(mutated(rng, path.read_text("utf-8"), YAML_WORDS * (path.suffix == ".yaml")))
    before = engine.facts("r")
    try:
        engine.load(path)
    except prodsys.InputError as error:
        assert error.position.file == str(path)
        assert engine.facts("r") == before
    else:
        engine.save(path)
        prodsys.Engine(program).load(path)
