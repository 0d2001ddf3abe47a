"""Reports of forward chaining."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from prodsys.errors import Position
from prodsys.language.printing import described
from prodsys.language.values import Value
from prodsys.matching.runtime import sort_key
from prodsys.report.report import JsonObject
from prodsys.rules.facts import Fact
from prodsys.rules.results import Activation, Firing, RunResult, Update
from prodsys.text import counted

if TYPE_CHECKING:
    from prodsys.rules.questions import Question

_CHANGES_SHOWN = 20
_ENDINGS = {"quiescent": "no rule is ready", "goal": "the goal holds", "halted": "a rule halted"}


def sorted_facts(facts: Sequence[Fact]) -> list[Fact]:
    if all(len(set(map(type, column))) == 1 and column[0] is not None for column in zip(*facts, strict=True)):
        return sorted(facts)
    return sorted(facts, key=lambda fact: tuple(map(sort_key, fact)))


def facts_text(facts: Mapping[str, Sequence[Fact]]) -> str:
    return "\n".join("\n".join(map(str, rows)) or f"# no {name} facts" for name, rows in facts.items())


def ending(result: RunResult) -> str:
    if result.status == "gave_up":
        return f"Gave up: {result.reason}."
    if result.question is not None:
        return f'Asking "{result.question}" after {counted(result.firings, "firing")}.'
    if result.pending:
        return f"Paused after {counted(result.firings, 'firing')}, before {result.pending}."
    return f"Stopped after {counted(result.firings, 'firing')}: {_ENDINGS[result.status]}."


def firing_text(firing: Firing) -> str:
    matched = f" on {', '.join(map(str, firing.facts))}" if firing.facts else ""
    rule = described(firing.rule, firing.description)
    lines = [f"cycle {firing.cycle}: {rule} ({firing.position.file}:{firing.position.line}){matched}"]
    lines += (f"  beat {rival.match}: {rival.reason}" for rival in firing.beat)
    if firing.ready and firing.ready > len(firing.beat) + 1:
        lines.append(f"  beat {counted(firing.ready - len(firing.beat) - 1, 'more match', 'more matches')}")
    lines += (f"  {line}" for line in change_lines(firing))
    return "\n".join([*lines, *firing.output])


def change_lines(event: Firing | Update) -> Iterator[str]:
    for sign, facts in (("-", event.removed), ("+", event.added)):
        yield from (f"{sign} {fact}" for fact in facts[:_CHANGES_SHOWN])
        if len(facts) > _CHANGES_SHOWN:
            yield f"{sign} {len(facts) - _CHANGES_SHOWN:,} more"


def statement_text(start: Position) -> str:
    """The statement as it is written."""
    first, *others = start.source.text[start.offset :].split("\n")
    lines = [first, *takewhile(lambda line: line[:1].strip() in ("", "#"), others)]
    while lines[-1][:1] == "#" or not lines[-1].strip():  # what follows it is about the next statement
        lines.pop()
    return "\n".join(lines)


def run_data(result: RunResult) -> JsonObject:
    data: JsonObject = {"status": result.status, "firings": result.firings, "output": result.output}
    if result.status == "gave_up":
        data |= {"reason": result.reason, "loop": result.loop}
    if result.pending:
        data["pending"] = activation_data(result.pending)
    if result.question is not None:
        data["question"] = question_data(result.question)
    return data


def question_data(question: Question) -> JsonObject:
    """What a form needs to put it."""
    data: JsonObject = {"prompt": str(question), "type": question.type, "choices": question.choices}
    if question.match:
        return data | {"match": activation_data(question.match)}
    subgoals = [
        {"fact": fact, "file": position.file, "line": position.line, "description": description}
        for fact, position, description in question.subgoals
    ]
    return data | {"subgoals": subgoals}


def activation_data(match: Activation) -> JsonObject:
    return {
        "rule": match.rule,
        "description": match.description,
        "line": match.position.line,
        "facts": _rows(match.facts),
        "bindings": match.bindings,
        "priority": match.priority,
        "group": match.group,
    }


def update_data(event: Firing | Update) -> JsonObject:
    return {"removed": _rows(event.removed), "added": _rows(event.added)}


def firing_data(firing: Firing) -> JsonObject:
    return {
        "cycle": firing.cycle,
        "rule": firing.rule,
        "description": firing.description,
        "line": firing.position.line,
        "facts": _rows(firing.facts),
        "bindings": firing.bindings,
        **update_data(firing),
        "output": firing.output,
        "ready": firing.ready,
        "beat": [{"rule": match.rule, "facts": _rows(match.facts), "reason": reason} for match, reason in firing.beat],
    }


def _rows(facts: Iterable[Fact]) -> list[list[Value]]:
    return [[fact._relation, *fact] for fact in facts]
