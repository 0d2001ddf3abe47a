"""The commands that fire rules, and that make and carry out plans."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from prodsys.errors import InputError
from prodsys.language.printing import Printer, described
from prodsys.report import runs
from prodsys.rules.engine import Internals
from prodsys.rules.results import Firing, RunResult, Update
from prodsys.shell.facts import show_changes
from prodsys.shell.program import rule_names
from prodsys.shell.session import Session
from prodsys.text import counted

_MATCHES_SHOWN = 20
_OPTIMAL, _TASKS = "--optimal", "--tasks"


def _number(text: str, of: str) -> int | None:
    if text and not (text.isdecimal() and len(text) < 19 and int(text)):
        raise InputError(f"{text} is not a number of {of}", hint="give a whole number, 1 or more")
    return int(text) if text else None


def agenda(session: Session, text: str) -> None:
    most, ready = _number(text, "matches") or _MATCHES_SHOWN, session.engine.agenda()
    lines = []
    for place, match in enumerate(ready[:most], 1):
        notes = [f"priority {match.priority}"] if match.priority else []
        if match.group != "main":
            notes.append(f"group {match.group}")
        line = described(f"{place}. {match}", match.description)
        lines.append(f"{line} ({', '.join(notes)})" if notes else line)
    if len(ready) > most:
        lines.append(f"and {len(ready) - most:,} more; `agenda {len(ready)}` shows all.")
    session.say_each(lines, "No rule is ready.")


def step(session: Session, text: str) -> None:
    most = _number(text, "firings") or 1
    session.paused_at = None
    with _showing(session, True):
        result = session.engine.run(most)
    if result.firings < most or result.status != "gave_up":
        session.say(runs.ending(result))


def run(session: Session, text: str) -> None:
    most, engine = _number(text, "firings"), session.engine
    passed, session.paused_at = session.paused_at, None
    with _showing(session, session.is_tracing):
        result = engine.run(most, stop_before=session.breakpoints)
        if result.pending and result.pending == passed and not result.firings:
            result = _resume(session, most)
    session.paused_at = result.pending
    session.say(runs.ending(result))


def profile(session: Session, text: str) -> None:
    from prodsys.report.profiles import profile_text

    _number(text, "firings")
    with Internals(session.engine).profiling():
        run(session, text)
        session.say(profile_text(session.engine.profile()))


def test(session: Session, text: str) -> None:
    """Each has an engine of its own, so the session's facts play no part, and stay."""
    from prodsys.authoring.testing.running import run_tests
    from prodsys.commands.answers import read_answers
    from prodsys.report.verdicts import suite_text

    options, names = session.options, text.replace(",", " ").split()
    answers = None if options.answers is None else read_answers(options.answers)
    run_them = partial(run_tests, session.engine.program, names, strategy=options.strategy, seed=options.seed)
    session.say(suite_text(session.interruptible(lambda budget: run_them(answers=answers, budget=budget))))


def _resume(session: Session, most: int | None) -> RunResult:
    """Fire the match that the last run paused at, and go on."""
    first = session.engine.run(1)
    if first.status != "gave_up" or not first.firings or most == 1:
        return first
    rest = session.engine.run(most and most - 1, stop_before=session.breakpoints)
    reason = rest.reason.replace(counted(most - 1, "firing"), counted(most, "firing"), 1) if most else rest.reason
    return rest._replace(firings=rest.firings + 1, reason=reason)


@contextmanager
def _showing(session: Session, shows_firings: bool) -> Iterator[None]:
    def show(event: Firing | Update) -> None:
        if isinstance(event, Firing):
            session.say(runs.firing_text(event))

    stop = session.engine.listen(show, trace=session.is_tracing) if shows_firings else lambda: None
    session.shows_prints = not shows_firings
    try:
        yield
    finally:
        stop()


def set_breakpoints(session: Session, text: str) -> None:
    session.breakpoints.update(rule_names(session, text))
    _list_breakpoints(session)


def clear_breakpoints(session: Session, text: str) -> None:
    session.breakpoints.difference_update(rule_names(session, text) or session.rule_names)
    _list_breakpoints(session)


def _list_breakpoints(session: Session) -> None:
    names = ", ".join(name for name in session.rule_names if name in session.breakpoints)
    session.say(f"A run pauses before {names}." if names else "No breakpoints.")


def trace(session: Session, text: str) -> None:
    if text.lower() not in ("", "on", "off"):
        raise InputError(f"expected on or off, not {text}")
    session.is_tracing = text.lower() != "off"
    session.say(f"Tracing is {'on' if session.is_tracing else 'off'}.")


def focus(session: Session, text: str) -> None:
    groups = text.replace(",", " ").split()
    session.engine.focus(*groups)
    session.say(f"Group {groups[0]} has the focus.")


def plan(session: Session, text: str) -> None:
    from prodsys.planning.planner import plan
    from prodsys.report.plans import plan_report

    goal, optimal = re.subn(rf"^{_OPTIMAL}(?:\s+|$)|\s+{_OPTIMAL}$", "", text.strip())
    engine, tasks = session.engine, None
    if option := re.match(rf"{_TASKS}(?:=|\s+|$)", goal):
        goal, tasks = "", goal[option.end() :]
        if tasks[:1] in ("'", '"') and tasks[1:].endswith(tasks[0]):  # as the command line needs them
            tasks = tasks[1:-1]
    if (asked := tasks or goal).startswith("--"):
        hint = f"write: plan [{_OPTIMAL}] [GOAL], or plan [{_OPTIMAL}] {_TASKS} TASKS"
        raise InputError(f"`plan` has no option {asked.split()[0]}{' here' * bool(tasks)}", hint=hint)
    if tasks == "" or not (asked or engine.program.goals or engine.program.is_hierarchical):
        if engine.program.methods or tasks == "":
            raise InputError("there are no tasks to do", hint=f"give some, as in: plan {_TASKS} deliver(p1)")
        raise InputError("the program has no goal", hint="give one, as in: plan on(A, B)")
    session.plan = []
    result = session.interruptible(
        lambda budget: plan(engine, goal=goal or None, tasks=tasks, optimal=bool(optimal), budget=budget)
    )
    session.plan = list(result.plan or ())
    session.say(plan_report(engine.program, result).text)


def apply(session: Session, text: str) -> None:
    most = _number(text, "steps")
    if not session.plan:
        raise InputError("there is no step to apply", hint="use `plan` first")
    if session.engine.program.durative_actions or session.engine.program.timed_effects:
        message = "a plan with durative actions or timed initial literals cannot be applied step by step"
        raise InputError(message, hint="`prodsys plan --report FILE.html` shows each of its states")
    for each in session.plan[:most]:
        session.say(Printer(session.engine.program).fact(*each))
        show_changes(session, partial(session.engine.apply, each), "  ")
        del session.plan[0]
