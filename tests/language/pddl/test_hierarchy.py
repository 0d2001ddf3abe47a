"""HDDL: the spellings of a task network, and its faults."""

import pytest

import prodsys
from prodsys import Step
from prodsys.planning.decompositions.tree import Decomposition

TEXT = """(define (domain d) (:types van - thing) (:constants v - van box - thing) (:predicates (p ?x))
(:task job :parameters (?x - {kind}))
(:method way :parameters (?x ?y - thing) :task (job ?x) {network})
(:action a :parameters ()) (:action b :parameters ()) (:action c :parameters ())
(:action use :parameters (?x - thing) :effect (p ?x)) {more})
(define (problem q) (:domain d) (:htn {top}) (:init))"""
LABELLED = "(and (t1 (a)) (t2 (b)) (t3 (c)))"


def program_with(network="", top=":tasks (job v)", kind="thing", more=""):
    return prodsys.parse(TEXT.format(network=network, top=top, kind=kind, more=more))


@pytest.mark.parametrize(
    ("network", "names", "orderings"),
    [
        ("", "", None),
        (":subtasks () :ordering ( ) :constraints ()", "", None),
        (":ordered-subtasks (and)", "", None),
        (":subtasks (a)", "a", None),
        (":TASKS (t (A))", "a", None),
        (":ordered-tasks (and (b) (t (a)))", "ba", None),
        (":ordered-subtasks ((b) (a))", "ba", None),
        (f":subtasks {LABELLED} :ordering (and (< t3 t1) (< t1 t2))", "cab", None),
        (f":order (and (t3 < t1) (t1 < t2) (t3 < t2)) :tasks {LABELLED}", "cab", None),
        (f":subtasks {LABELLED} :ordering (> t1 t2 t3)", "cba", None),
        (f":ordered-subtasks {LABELLED} :ordering (< t1 t3)", "abc", None),
        (f":subtasks {LABELLED} :ordering (< t3 t1)", "bca", ((1, 2),)),
        (f":subtasks {LABELLED}", "abc", ()),
    ],
)
def test_spellings_of_a_network(network, names, orderings):
    (method,) = program_with(network).methods
    assert ("".join(each.name for each in method.subtasks), method.orderings) == (names, orderings)


@pytest.mark.parametrize(
    ("change", "allowed"),
    [
        ({}, ["v v", "v box", "box v", "box box"]),
        ({"kind": "van"}, ["v v", "v box"]),
        ({"network": ":constraints (not (= ?x ?y))"}, ["v box", "box v"]),
        ({"network": ":constraints (and (= ?x ?y) (sortof ?y - van))"}, ["v v"]),
        ({"network": ":constraints (not (sortof ?y van))"}, ["v box", "box box"]),
        ({"network": ":precondition (p ?y)"}, []),
        ({"top": ":constraints (not (= ?t v))"}, ["box v", "box box"]),
    ],
)
def test_types_and_constraints_are_conditions(change, allowed):
    network = f":subtasks (use ?y) {change.get('network', '')}"
    top = f":parameters (?t - thing) :tasks (job ?t) {change.get('top', '')}"
    program = program_with(**change | {"network": network, "top": top})
    for x, y in map(str.split, ["v v", "v box", "box v", "box box"]):
        tree = Decomposition(Step("job", (x,)), "way", (Decomposition(Step("use", (y,))),))
        assert (prodsys.validate(program, tree.steps, decomposition=[tree]).status == "valid") == (
            f"{x} {y}" in allowed
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"network": ":subtasks (jobb ?x)"}, "there is no task or action jobb"),
        ({"network": ":subtasks (use)"}, "use takes 1 argument, not 0"),
        ({"network": ":subtasks (use ?z)"}, "nothing binds ?z"),
        ({"network": ":subtasks (t ())"}, "expected a task's name after ("),
        ({"network": ":subtasks (and a)"}, "expected ( before a"),
        ({"network": ":subtask (a)"}, "expected :parameters, :task"),
        ({"network": f":subtasks {LABELLED} :ordering (< t1 t4)"}, "no subtask has the label t4"),
        ({"network": f":subtasks {LABELLED} :ordering (t1 t2)"}, "expected an ordering of two subtasks"),
        ({"network": f":ordered-subtasks {LABELLED} :ordering (< t3 t1)"}, "this ordering has a cycle"),
        ({"network": ":subtasks (and (t (a)) (t (b)) (u (c))) :ordering (< t u)"}, "two subtasks have the label t"),
        ({"network": ":effect (p ?x)"}, "a method cannot have effects"),
        ({"network": ":constraints (sortof ?x)"}, "expected a variable and a type"),
        ({"top": ":tasks (job w)"}, "there is no object w"),
        ({"top": ") (:htn"}, "this is a second :htn"),
        ({"more": "(:task a)"}, "there is already an action a"),
        ({"more": "(:method m :task (a))"}, "a is an action, so no method can be for it"),
        ({"more": "(:method m :parameters ())"}, "the method m does not say its task"),
        ({"more": "(:method m :task (nothing))"}, "there is no task or action nothing"),
        ({"more": "(:method m :task (job ?x))"}, "nothing binds ?x"),
        ({"network": ":subtasks (and (t1 use ?x))"}, "the subtask after the label t1 needs brackets of its own"),
        ({"more": "(:method)"}, "expected the method's name"),
        ({"more": "(:durative-action z :duration (= ?duration 1))"}, "HDDL with durative actions is not supported"),
    ],
)
def test_faults(change, message):
    with pytest.raises(prodsys.InputError) as caught:
        program_with(**change)
    (found,) = caught.value.diagnostics
    assert found.message.startswith(message) and found.position


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"more": "(:task idle)", "top": ":tasks (idle)"}, "the task idle has no method"),
        ({"network": ":subtasks (job ?y)"}, "job can never be finished"),
        ({"more": "(:method way :task (job v))"}, "there is already a method way"),
        ({"kind": "van", "top": ":tasks (job box)"}, "argument 1 of job is of type van, and box is not"),
        ({"more": "(:task idle :effect (p v))"}, "a compound task's :effect has no meaning"),
    ],
)
def test_warnings(change, message):
    (found,) = program_with(**change).warnings
    assert found.message.startswith(message)


@pytest.mark.parametrize("tasks", ["(job V) (use box)", "(and (job v) (use box))", "job(v), use(box)"])
def test_a_text_of_tasks_is_in_either_language(tasks):
    trees = Decomposition(Step("job", ("v",)), "way"), Decomposition(Step("use", ("box",)))
    assert prodsys.validate(program_with(), trees[1].steps, decomposition=trees, tasks=tasks).status == "valid"
    with pytest.raises(prodsys.InputError, match="there is no object w"):
        prodsys.validate(program_with(), [], tasks="(job w)")
