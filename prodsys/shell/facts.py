"""The commands that show, change and explain facts."""

from __future__ import annotations

from collections.abc import Callable

from prodsys.errors import InputError
from prodsys.language.printing import Printer
from prodsys.report.runs import change_lines, sorted_facts
from prodsys.rules.engine import Internals
from prodsys.rules.explain.why import Absent
from prodsys.rules.facts import Fact
from prodsys.rules.results import Firing, Update
from prodsys.shell.reader import split
from prodsys.shell.session import Session
from prodsys.text import counted

_ALL = "--all"


def facts(session: Session, text: str) -> None:
    if "(" in text:
        raise InputError("`facts` lists whole relations", hint=f"use `add {text}` or `query {text}`")
    engine = session.engine
    found = [engine.facts(name) for name in text.replace(",", " ").split() or engine.program.relations]
    session.say_each((fact for rows in found for fact in sorted_facts(rows)), "No facts.")


def relations(session: Session, _: str) -> None:
    program, lines = session.engine.program, []
    derived = set(program.derived())
    for name, relation in program.relations.items():
        fields = ", ".join(
            f"{field.name}: {field.type}"
            + (f" = {Printer(program).expression(field.default)}" if field.default else "")
            if field.name
            else "_"
            for field in relation.fields
        )
        number = counted(len(session.engine.facts(name)), "derived fact" if name in derived else "fact")
        lines.append(f"{name}({fields}): {number}" if fields else f"{name}: {number}")
    session.say_each(lines, "No relations.")


def query(session: Session, text: str) -> None:
    engine, printer = session.engine, Printer(session.engine.program)

    def shown(name: str, value: object) -> str:
        return f"?{name} = {value if isinstance(value, Fact) else printer.value(value)}"

    answers, parts = engine.query(text), Internals(engine)
    doubt = parts.prover().doubt(parts.goal(text).conditions, {}) if engine.program.askables and not answers else ""
    lines = (", ".join(shown(*pair) for pair in answer.items()) or "Yes." for answer in answers)
    session.say_each(lines, f"Open: {doubt}." if doubt else "No.")


def prove(session: Session, text: str) -> None:
    wants_all = text.split()[:1] == [_ALL]
    goal = text.removeprefix(_ALL).strip() if wants_all else text
    if goal.startswith("--"):
        raise InputError(f"`prove` has no option {goal.split()[0]}", hint=f"write: prove [{_ALL}] [GOAL]")
    if not (goal or session.engine.program.goals):
        raise InputError("the program has no goal", hint="give one, as in: prove diagnosis(?d)")
    session.say(str(session.engine.prove(goal or None, all=wants_all)))


def forget(session: Session, text: str) -> None:
    prompt = text[1:-1] if len(text) > 1 and text[0] == text[-1] in "\"'" else text
    show_changes(session, lambda: session.engine.forget(prompt), otherwise="Forgotten.")


def add(session: Session, text: str) -> None:
    show_changes(session, lambda: session.engine.change(text))


def remove(session: Session, text: str) -> None:
    if text in session.rule_names and text not in session.engine.program.relations:
        raise InputError(f"{text} is a rule, not a fact", hint=f"use `drop {text}`")
    add(session, ", ".join(f"not {pattern}" for pattern in split(text, "[,\n]") if pattern))


def modify(session: Session, text: str) -> None:
    parts = split(text, r"(?<=[\s)])set\s")
    if len(parts) != 2 or not all(parts):
        raise InputError("`modify` needs a pattern, `set` and fields", hint="modify order(id=7) set status=held")
    pattern, *tests = split(parts[0], ",")
    add(session, f"forall ({', '.join([f'{pattern} as ?it', *tests])}: modify ?it({parts[1]}))")


def show_changes(
    session: Session, change: Callable[[], None], indent: str = "", otherwise: str = "Nothing changed."
) -> None:
    events: list[Firing | Update] = []
    stop = session.engine.listen(events.append)
    try:
        change()
    finally:
        stop()
    lines = [line for event in events for line in change_lines(event)] or [otherwise]
    session.say("\n".join(indent + line for line in lines))


def why(session: Session, text: str) -> None:
    first, *rest = text.split(None, 1)
    if first.lower() == "not" and rest:
        why_not(session, rest[0])
    else:
        _why(session, text, False)


def why_all(session: Session, text: str) -> None:
    _why(session, text, True)


def _why(session: Session, text: str, every_reason: bool) -> None:
    try:
        session.say(str(session.engine.why(text, all=every_reason)))
    except Absent:
        why_not(session, text)


def why_not(session: Session, text: str) -> None:
    session.say(str(session.engine.why_not(text)))
