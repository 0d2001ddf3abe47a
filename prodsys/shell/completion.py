"""What may follow the text before the cursor."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from prodsys.language.printing import Printer
from prodsys.language.program import Program, Relation
from prodsys.shell.commands import COMMANDS, command_of
from prodsys.shell.session import Session

_MOST = 200
_WORD = re.compile(r'(?:"[^"]*|--?|\?)?[\w]*\Z')
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_KEYWORDS = {"rule": ("if", "then", "priority", "group", "modify", "retract", "print"), "modify": ("set",)}
_KEYWORDS["derive"] = ("if",)


def completions(session: Session, before: str) -> tuple[str, list[str]]:
    """The word that is being typed, and what it may become."""
    name, _ = command_of(before)
    word = re.split(r"[\s,]", before)[-1]
    if word == before.lstrip() and "(" not in word:
        candidates: Iterable[str] = (*COMMANDS, *session.engine.program.relations)
    elif (listed := _listed(session, name)) is not None:
        candidates = listed
    else:
        masked = _STRING.sub(lambda found: "." * len(found[0]), before)
        found = _WORD.search(masked)
        word = before[found.start() :] if found else ""
        candidates = _in_conditions(session, name, masked[: len(masked) - len(word)], word)
    fitting: dict[str, None] = {}
    for candidate in candidates:
        if candidate.startswith((word, f'"{word}')):
            fitting[candidate] = None
            if len(fitting) == _MOST:
                break
    return word, sorted(fitting)


def _listed(session: Session, name: str) -> Iterable[str] | None:
    """For a command that takes plain names."""
    program = session.engine.program
    lists: dict[str, Iterable[str]] = {
        "RULE": session.rule_names,
        "RELATION": program.relations,
        "GROUP": (rule.group for rule in program.rules),
        "TEST": _test_names(program),
        "COMMAND": COMMANDS,
        "on|off": ("on", "off"),
        "N": (),
        "": (),
    }
    return lists.get(COMMANDS[name].arguments.strip("[].")) if name else None


def _test_names(program: Program) -> Iterator[str]:
    from prodsys.loading.rule_tests import written_tests

    yield from (each.name for each in written_tests(program))


def _in_conditions(session: Session, name: str, before: str, word: str) -> Iterator[str]:
    program = session.engine.program
    if word.startswith("?"):
        yield from re.findall(r"\?\w+", before)
        return
    if word.startswith("-"):
        yield from {"plan": ["--optimal", "--tasks"], "prove": ["--all"]}.get(name, ())
        return
    if name == "modify":  # its fields are completed as if they stood in the pattern
        before = re.sub(r"(?s)(\w+)(\s*\(.*\))\s*set\s", r"\1(_=_, ", before)
    opened: list[tuple[str, int]] = []
    for found in re.finditer(r"(\w*)\(|\)", before):
        opened = opened[:-1] if found[1] is None else [*opened, (found[1], found.end())]
    relation = program.relations.get(opened[-1][0]) if opened else None
    if relation:
        yield from _in_pattern(session, relation, re.sub(r"\([^()]*\)", "", before[opened[-1][1] :]).split(","))
        return
    yield from (*program.relations, *program.functions, *_KEYWORDS.get(name, ()))
    if name == "why-not" or re.match(r"\s*why\s+not\s", before):
        yield from session.rule_names


def _in_pattern(session: Session, relation: Relation, arguments: list[str]) -> Iterator[str]:
    """The names of fields, and the values that the present one has or may have."""
    program, fields = session.engine.program, [field.name for field in relation.fields]
    named = [argument.partition("=")[0].strip() for argument in arguments if "=" in argument]
    if "=" in arguments[-1]:
        column = fields.index(named[-1]) if named[-1] in fields else len(fields)
    else:
        column = len(fields) if named else len(arguments) - 1
        yield from (f"{field}=" for field in fields[len(arguments) - 1 - len(named) :] if field and field not in named)
    if column < len(fields):
        members = program.types.get(relation.fields[column].type)
        values = members or dict.fromkeys(fact[column] for fact in session.engine.facts(relation.name))
        yield from map(Printer(program).value, values)
