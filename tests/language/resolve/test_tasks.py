"""The `tasks` and `method` statements: what they become, and their faults."""

import pickle

import pytest

import prodsys
from prodsys.errors import Source
from prodsys.language.nodes import Literal
from prodsys.language.program import ForEachSubtask
from prodsys.loading.fragments import read_tasks

BASE = """
relation stock(item: string, units: int)
type colour = red, green
facts stock(nail, 3)
operator take(?item) if stock(?item, _) then taken(?item)
operator paint(?c: colour) then painted(?c)
method plainly for fetch(?item) then take(?item)
"""


def faults(text):
    with pytest.raises(prodsys.InputError) as caught:
        prodsys.parse(BASE + text)
    return [(each.message, each.hint) for each in caught.value.diagnostics]


def test_tasks_are_joined_and_methods_keep_their_order():
    program = prodsys.parse(
        BASE + 'tasks fetch(nail)\nMETHOD idle for fetch(nail) "Why not"\n'
        "method both\n  for all()\n  then\n    forall (?c in colour: paint(?c))\n    fetch(nail)\ntasks all"
    )
    assert [each.name for each in program.tasks.subtasks] == ["fetch", "all"]
    assert [(each.name, each.description) for each in program.methods] == [
        ("plainly", ""),
        ("idle", "Why not"),
        ("both", ""),
    ]
    assert (program.methods[1].arguments, program.methods[1].subtasks) == ((Literal("nail"),), ())
    assert isinstance(program.methods[2].subtasks[0], ForEachSubtask)
    assert program.compound_tasks == {"fetch": 1, "all": 0}
    assert program.is_hierarchical and not prodsys.parse(BASE).is_hierarchical
    assert pickle.loads(pickle.dumps(program)).methods == program.methods


def test_the_words_are_not_reserved():
    text = """
type task = method, tasks
relation method(task: task)
facts (method(method),
method(tasks),
tasks)
rule tasks if method(?task), tasks then task(?task)
"""
    engine = prodsys.Engine(prodsys.parse(text))
    engine.run()
    assert sorted(each["t"] for each in engine.query("task(?t)")) == ["method", "tasks"]


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        ("tasks fetsh(nail)", "the task fetsh has no method or operator", "did you mean fetch?"),
        ("tasks taken(nail)", "the task taken has no method or operator", "taken is a relation"),
        ("tasks fetch", "fetch takes 1 argument, not 0", ""),
        ("tasks take(nail, 2)", "take takes 1 argument, not 2", ""),
        ("tasks fetch(?x)", "nothing binds ?x", ""),
        ("tasks not taken(nail)", "this is not a task", "only an operator has effects"),
        ("tasks pick-up(nail)", "names have no hyphens: pick-up", ""),
        ("method m for take(?x)", "take is an operator, so no method can be for it", "rename"),
        ("method m for fetch(?a, ?b)", "fetch takes 1 argument, not 2", ""),
        ("method plainly for other", "plainly is already the name of the method at <text>:7:8", ""),
        ("method m for go if not stock(?x, _) then take(?x)", "nothing binds ?x", ""),
        ("method m for go then forall (stock(?x, _): take(?x)), take(?x)", "nothing binds ?x", ""),
        ("method m for go(red: colour)", "only a variable has a type", ""),
        ("method m fetch(?x)", "unexpected `fetch`", "method name for task(?x)"),
        ("method for fetch(?x)", "unexpected `for`", "a name of its own"),
        ("method fetch(?x) then take(?x)", "unexpected `(`", "its task follows `for`"),
        ("method m for go cost 3 then take(nail)", "unexpected `cost`", "only an operator has `cost`"),
        ("method m for go priority 3", "unexpected `priority`", "written order"),
        ("method m for go if taken(_) do take(nail)", "unexpected `do`", "follow `then`"),
        ("method m for go then take(nail) then take(nail)", "unexpected `then`", "with commas"),
        ("method m for go if taken(_) then take(nail) else go", "unexpected `else`", "a second method"),
        ("method m for go then (take(nail) or go)", "this is not a task", "a method for each alternative"),
        ("method m for go then nothing", "the task nothing has no", "leave out `then nothing`"),
        ("method m for go then print(1)", "the task print has no", "only a rule"),
        ("method m for go\n  if taken(?x)\n  take(?x)", "take is a task, not a relation", "`then`"),
        ("goal fetch(nail)", "fetch is a task, not a relation", "`tasks`"),
        ("tasks [fetch(nail)]", "this is not a task", "square brackets"),
        ("task go(?x)", "cannot start with `task`", "is not declared"),
        ("tasks fetch(3)", "argument 1 of fetch must be a string, and 3 is an int", ""),
        ("tasks paint(gren)", "argument 1 of paint must be of type colour, and gren is not a member", "green"),
        (
            "method m for go if stock(_, ?n) then fetch(?n)",
            "argument 1 of fetch must be a string, and ?n is an int",
            "",
        ),
        ("method m for go then forall (stock(?i, ?n), ?i == ?n: take(?i))", "can never be equal", ""),
        ("method m for go(?target) if stock(?tagret, _) then take(?target)", "looks like a misspelling", ""),
        ("var x in 1..2\nmethod m for go if x > 1", "the decision variable x has a value only in", ""),
        ("players a\ntasks fetch(nail)", "`tasks` belongs to a plan, and this is a game", ""),
    ],
)
def test_faults(text, message, hint):
    ((found, advice),) = faults(text)
    assert message in found and hint in advice


def test_a_method_for_another_type_is_no_fault():
    program = prodsys.parse(
        BASE + "method some for fetch(?n: int) if stock(?item, ?n) then take(?item)\ntasks fetch(3)"
    )
    assert program.warnings == ()


def test_a_task_that_can_never_be_finished_gets_a_warning():
    endless = BASE + "method a for top then loop\nmethod b for loop then take(nail), loop\n"
    (warning,) = prodsys.parse(endless).warnings
    assert (warning.message.split(":")[0], warning.position.line) == ("loop can never be finished", 9)
    assert prodsys.parse(endless + "method c for loop then forall (taken(_): loop)").warnings == ()


@pytest.mark.parametrize(
    ("head", "is_slip"),
    [("fecth(?x)", True), ("Fetch(?x)", True), ("fetches(?x)", False), ("fetch2(?x)", False), ("fecth", False)],
)
def test_a_misspelt_head_gets_a_warning(head, is_slip):
    text = f"{BASE}tasks fetch(nail)\nmethod idle for {head}\n"
    assert [each.message.split()[-1] for each in prodsys.parse(text).warnings] == ["fetch"] * is_slip
    assert prodsys.parse(f"{text}tasks {head.replace('?x', 'nail')}").warnings == ()


def test_only_a_task_can_give_a_parameter_that_nothing_binds():
    operator = "operator say(?n: int) if ?m = ?n + 1 then said(?m)\ngoal said(2)\n"
    with pytest.raises(prodsys.InputError):
        prodsys.parse(operator)
    program = prodsys.parse(operator + "method m for greet then say(1)")
    assert prodsys.validate(program, [("say", 1)], tasks="greet").status == "valid"
    with pytest.raises(prodsys.InputError, match=r"only a task gives \?n its value"):
        prodsys.plan(program)


def test_a_text_of_tasks_is_checked_like_a_statement():
    program = prodsys.parse(BASE)
    assert len(read_tasks(program, Source("", "fetch(nail), forall (?c in colour: paint(?c))")).subtasks) == 2
    for text, message in [("fetch", "takes 1 argument"), ("fetch(1)", "must be a string"), ("", "unexpected end")]:
        with pytest.raises(prodsys.InputError, match=message):
            prodsys.validate(program, [], tasks=text)
    with pytest.raises(prodsys.InputError, match="has no tasks to plan for"):
        prodsys.plan(program)
