"""The commands that show and change the rules, and that read and write files."""

from __future__ import annotations

import os
import re
import shlex
from typing import Literal

from prodsys.commands.programs import ProgramInputs
from prodsys.errors import Diagnostic, InputError, Source
from prodsys.files import guarded_by
from prodsys.language.printing import Printer, described
from prodsys.language.program import Rule
from prodsys.loading.clips_files import is_clips_name, refusal
from prodsys.loading.fragments import source_of, with_rules
from prodsys.report.runs import statement_text
from prodsys.rules.argument_checks import checked_rules
from prodsys.rules.engine import Engine, Internals
from prodsys.shell.session import Session
from prodsys.text import counted

_SOURCE = "<typed>"


def rule_names(session: Session, text: str) -> list[str]:
    names = list(dict.fromkeys(text.replace(",", " ").split()))
    checked_rules(names, session.engine.program)
    return names


def rules(session: Session, text: str) -> None:
    program = session.engine.program

    def summary(rule: Rule) -> str:
        priority = Printer(program).expression(rule.priority)
        options = "" if priority == "0" else f" priority {priority}"
        options += "" if rule.group == "main" else f" group {rule.group}"
        mark = ", breakpoint" if rule.name in session.breakpoints else ""
        name = described(rule.name, rule.description)
        return f"{name}{options} ({rule.position.file}:{rule.position.line}){mark}"

    if names := rule_names(session, text):
        session.say("\n".join(statement_text(rule.position) for rule in program.rules if rule.name in names))
    else:
        session.say_each(map(summary, program.rules), "No rules.")


def rule(session: Session, text: str) -> None:
    engine, statement, name = session.engine, f"rule {text}", _name(text)
    replaces = name in session.rule_names
    if replaces:  # a mistake in the new rule must not cost the old one
        others = engine.program.replace(rules=tuple(each for each in engine.program.rules if each.name != name))
        session.interruptible(lambda budget: with_rules(others, source_of(_SOURCE, statement), budget))
        engine.remove_rule(name)
    engine.add_rule(statement, _SOURCE)
    session.typed["rule", name] = statement
    session.say(f"{'Replaced' if replaces else 'Added'} rule {name}.")


def relation(session: Session, text: str) -> None:
    session.engine.add_rule(f"relation {text}", _SOURCE)
    session.typed["relation", _name(text)] = f"relation {text}"
    session.say(f"Added relation {_name(text)}.")


def derive(session: Session, text: str) -> None:
    session.engine.add_rule(f"derive {text}", _SOURCE)
    session.typed["derive", " ".join(text.split())] = f"derive {text}"
    session.say(f"Added a derivation of {_name(text)}: {counted(len(session.engine.facts(_name(text))), 'fact')}.")


def _name(text: str) -> str:
    return re.split(r"[\s(\"']", text, maxsplit=1)[0]


def drop(session: Session, text: str) -> None:
    for name in rule_names(session, text):
        session.engine.remove_rule(name)
        session.typed.pop(("rule", name), None)
        session.breakpoints.discard(name)
        session.say(f"Dropped rule {name}.")


def check(session: Session, _: str) -> None:
    from prodsys.authoring.lint import checker

    found = session.interruptible(lambda budget: checker.check(session.engine.program, budget=budget))
    for each in found:
        session.complain(each)
    number = sum(each.severity == "warning" for each in found)
    session.say(f"{counted(number, 'warning') if number else 'No warnings'}.")


def reset(session: Session, _: str) -> None:
    session.replace_engine(session.new_engine(session.engine.program))
    session.say(f"Back to {counted(len(session.engine), 'fact')}, with nothing fired.")


def reload(session: Session, _: str) -> None:
    engine = session.new_engine(session.read(session.inputs))
    typed = _carried_over(session, engine)
    session.replace_engine(engine)
    session.typed = typed
    session.say(summary(session))


def _carried_over(session: Session, engine: Engine) -> dict[tuple[str, str], str]:
    """Add the typed statements to a new engine. Returns those that the files have not superseded."""
    in_files = {("rule", rule.name) for rule in engine.program.rules}
    in_files |= {("relation", name) for name in engine.program.relations}
    typed = {}
    for (keyword, name), statement in session.typed.items():
        if (keyword, name) in in_files:
            session.complain(Diagnostic(f"the files' {keyword} {name} replaces the typed one", severity="note"))
            continue
        typed[keyword, name] = statement
    waiting, errors = list(typed), {}
    while waiting:  # a rule may read a relation that one typed after it brings in
        errors = {key: error for key in waiting if (error := _failure_to_add(engine, typed[key]))}
        waiting = list(errors) if len(errors) < len(waiting) else []
    for (keyword, name), error in errors.items():
        message = f"the typed {keyword} {name} is left out until it fits again: {error.message}"
        session.complain(Diagnostic(message, error.position, severity="warning"))
    return typed


def _failure_to_add(engine: Engine, statement: str) -> InputError | None:
    try:
        engine.add_rule(statement, _SOURCE)
    except InputError as error:
        return error
    return None


def open_files(session: Session, text: str) -> None:
    inputs = ProgramInputs(_paths(text))
    session.replace_engine(session.new_engine(session.read(inputs)))
    session.inputs, session.typed = inputs, {}
    session.breakpoints.clear()
    session.say(summary(session))


def summary(session: Session) -> str:
    program = session.engine.program
    operators = len(program.operators) + len(program.durative_actions)
    counts = (
        (len(program.rules), "rule"),
        (operators, "operator"),
        (len(program.methods), "method"),
        (len(session.engine), "fact"),
    )
    parts = [counted(number, noun) for number, noun in counts if number or noun == "fact"]
    return f"{', '.join(program.files) or 'No file'}: {', '.join(parts)}."


def save(session: Session, text: str) -> None:
    session.engine.save(path := _path(text))
    session.say(f"Saved {counted(len(session.engine.base_facts()), 'fact')} to {path}.")


def load(session: Session, text: str) -> None:
    reference, text = _reference(text)
    if is_clips_name(path := _path(text)):
        raise InputError.of([refusal(Source(path, ""))])
    engine = session.new_engine(session.engine.program)
    with guarded_by(None):  # a saved case is there to be saved over
        session.interruptible(lambda _: engine.load(path, reference=reference))
    session.replace_engine(engine)
    firings = Internals(engine).interpreter.firings
    past = f"after {counted(firings, 'firing')}" if firings else "with nothing fired"
    session.say(f"Loaded {counted(len(engine.base_facts()), 'fact')}, {past}.")


def _reference(text: str) -> tuple[Literal["program", "saved"] | None, str]:
    """The option's value, and the rest of the text. It may stand before the file or after it."""
    if not re.search(r"(^|\s)--reference", text):
        return None, text
    found = re.search(r"(?:^|\s)--reference[=\s]\s*(program|saved)(?=\s|$)", text)
    if not (found and (rest := text[: found.start()] + text[found.end() :]).strip()):
        raise InputError("--reference takes program or saved", hint="write: load --reference program FILE")
    return "program" if found[1] == "program" else "saved", rest


def _paths(text: str) -> list[str]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""  # a backslash belongs to the path
    try:
        return [os.path.expanduser(word) for word in words]
    except ValueError:
        raise InputError("a quote is not closed", hint='write a name with spaces as "my facts.json"') from None


def _path(text: str) -> str:
    path, *others = _paths(text)
    if others:
        hint = "give one file that `save` writes; quote a name that has spaces"
        raise InputError(f"expected one file, not {len(others) + 1}", hint=hint)
    return path
