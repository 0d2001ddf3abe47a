"""Exports of programs with durations, read back as PDDL 2.1."""

import pytest
from hypothesis import note

import prodsys
from prodsys.ecosystem.pddl import export
from prodsys.steps import Step, TimedStep
from tests.twins.seeds import seeded
from tests.twins.temporal_programs import Generator

ALWAYS = ("and", ("or", ("atom", "u"), ("not", ("atom", "u"))))
JOBS = "type job = a, b, c\ngoal true\n"


def both(text, **options):
    program = prodsys.parse(text)
    exported = export(program, **options)
    return program, exported, prodsys.parse(exported.domain + exported.problem)


def verdicts(text, plan, **options):
    """Here and there, of lines such as "0.5 work a 2": a start, the exported step, and a duration."""
    program, exported, pddl = both(text, **options)
    lines = [line.split() for line in plan.split(",")]
    steps = [TimedStep.of(Step(name, tuple(rest)), float(at), float(length)) for at, name, *rest, length in lines]
    return prodsys.validate(program, exported.original(steps)).status, prodsys.validate(pddl, steps).status


@pytest.mark.parametrize(
    ("text", "valid", "invalid"),
    [
        (
            "operator work(?j: job) duration 2 uses van then done(?j)",
            "0 work a 2, 2.001 work b 2",
            "0 work a 2, 1 work b 2",
        ),
        (
            "capacity link, 2\noperator work(?j: job) duration 2 uses link then done(?j)",
            "0 work a 2, 0.001 work b 2, 2.002 work c 2",
            "0 work a 2, 0.001 work b 2, 1 work c 2",
        ),
        (
            "capacity a, 2\noperator work(?j: job, ?k: job) duration 2 uses ?j, ?k then done(?j, ?k)",
            "0 work a a 2, 1 work b c 2",
            "0 work b b 2",
        ),
        ("operator work(?j: job, ?k: job) duration 2 uses ?j, ?k then done(?j, ?k)", "0 work a b 2", "0 work b b 2"),
        (
            "facts on\noperator work(?j: job) duration 2 if on then done(?j)\noperator press then on",
            "0 work a 2, 1 work b 2, 3.001 press 0.001",
            "0 work a 2, 1 press 0.001",
        ),
        (
            "operator work(?j: job) duration 2 then done(?j)\noperator tell duration 3 if done(_) then told",
            "0 work b 2, 2.001 tell b 3, 3 work a 2",
            "0 work a 2, 2.001 tell a 3, 3 work a 2",
        ),
        (
            "facts after(c, a)\nderive ready(?j) if ?j in job, forall (after(?j, ?k): done(?k))\n"
            "operator work(?j: job) duration 2 if ready(?j) then done(?j)",
            "0 work a 2, 2.001 work c 2, 3 work b 2",
            "0 work a 2, 2.001 work c 2, 3 work a 2",
        ),
        (
            "operator work(?j: job) duration 2 then on(?j)\noperator stop(?j: job) duration 2 then not on(?j)\n"
            "constraint not (on(a), on(b))",
            "0 work a 2, 2.001 stop a 2, 3 work b 2",
            "0 work a 2, 2.001 work b 2, 3 stop a 2",
        ),
    ],
)
def test_steps_overlap_there_just_where_they_may_here(text, valid, invalid):
    assert verdicts(JOBS + text, valid) == ("valid", "valid")
    assert verdicts(JOBS + text, invalid) == ("invalid", "invalid")


def test_a_fact_with_numbers_is_locked_whole():
    text = """relation van(name: string, charge: int, trips: int)
facts van(a, 4, 0), van(b, 7, 0)
operator charge(?v) duration 10 - ?c if van(?v, ?c, _) as ?f, ?c < 10 then modify ?f(charge=?c + 3)
operator tour(?v) duration 1 if van(?v, _, ?n) as ?f then modify ?f(trips=?n + 1)
goal true
minimize sum(?n for van(_, _, ?n))"""
    assert verdicts(text, "0 charge a 6, 1 tour b 1, 6.001 charge a 3") == ("valid", "valid")
    assert verdicts(text, "0 charge a 6, 1 tour a 1") == ("invalid", "invalid")
    assert verdicts(text, "0 charge b 6") == ("invalid", "invalid")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("operator o duration 0.001 then p", "from none"),
        ("facts t(-1)\noperator o duration ?t if t(?t) then p", "its duration may be -1"),
        ("facts t(1), t(2)\noperator o duration ?t if t(?t) then p", "two durations"),
        ("operator o(?j: job) duration 1 then p(?j)\nmaximize count(p(_))", "beside durations"),
        (
            "derive r(?j) if (p(?j) or (r(?k), ?j in job))\noperator o(?j: job) duration 1 if r(a) then p(?j)",
            "recursive r",
        ),
    ],
)
def test_what_is_refused(text, message):
    with pytest.raises(prodsys.Error, match=message):
        export(prodsys.parse(JOBS + text))


def test_temporal_pddl_is_refused():
    _, _, pddl = both(JOBS + "operator o duration 1 then p")
    with pytest.raises(prodsys.InputError, match="not exported again"):
        export(pddl)


@seeded(0.3)
def test_any_valid_plan_of_the_export_is_valid_here(rng):
    model = Generator(rng, False).model()._replace(goal=ALWAYS)
    program, exported, pddl = both(model.text)
    note(model.text)
    plan = []
    for _ in range(25):
        action = rng.choice(pddl.durative_actions)
        step = Step(action.name, tuple(rng.choice("ab") for _ in action.parameters))
        longer = [
            *plan,
            TimedStep.of(step, rng.randrange(8) / 2 + rng.randrange(9) / 500, action.bounds[0].value.value),
        ]
        if prodsys.validate(pddl, longer).status == "valid":
            plan = longer
            assert prodsys.validate(program, exported.original(plan)).status == "valid", plan


def spaced(result):
    """The same order of happenings, with each step a little later than all that start before it."""
    numbered = enumerate(zip(result.plan, result.schedule, strict=True))
    return [TimedStep.of(step, round(start + n / 500, 6), length or 0.001) for n, (step, (start, length)) in numbered]


@seeded(0.2)
def test_our_schedules_are_valid_there_once_spaced(rng):
    program, _, pddl = both(Generator(rng, False, plain=True).model().text)
    result = prodsys.plan(program)
    if result.plan:
        assert prodsys.validate(pddl, spaced(result)).status == "valid"
