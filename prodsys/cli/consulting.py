"""Who answers a rule's questions on the command line: an answers file, the user at a terminal, or nobody."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from prodsys.cli.watch import ProgressLine
from prodsys.errors import InputError, Position
from prodsys.files import read_source

if TYPE_CHECKING:
    from prodsys.rules.actions import Asker
    from prodsys.rules.questions import Question


def asker(answers_path: str | None, line: ProgressLine) -> Asker | None:
    if answers_path:
        return _answers(answers_path)
    if sys.stdin is None or not sys.stdin.isatty():
        return None

    def ask(question: Question) -> object:
        with line.paused():
            return ask_at_terminal(question, sys.stdin.readline)

    return ask


def _answers(path: str) -> dict[str, str]:
    """Answers stay text until their field's type is known: YAML would read `no` as false, and 007 as 7."""
    from prodsys.rules.storage import read_document

    source = read_source(path)
    answers = read_document(source, is_yaml=True, as_text=True) or {}
    if not isinstance(answers, dict) or not all(isinstance(answer, str) for answer in answers.values()):
        raise InputError(
            "this is not a map of prompts to answers", Position(source, 0), 'write lines such as "Is it on?": yes'
        )
    return answers


def ask_at_terminal(question: Question, read_line: Callable[[], str]) -> str:
    from prodsys.rules.actions import Unanswered

    hint = f" [{question.wanted}]" if question.type == "bool" or question.choices else ""
    while True:
        print(f"{question}{hint} ", end="", file=sys.stderr, flush=True)
        answer = read_line()
        if not answer:
            print(file=sys.stderr)
            raise Unanswered(f'the input ended before "{question}" was answered', question.position)
        if answer.strip().lower() in ("why", "why?"):
            print(_reason(question), file=sys.stderr)
            continue
        try:
            question.accept(answer.strip())
        except ValueError:
            print(f"Please give {question.wanted}, or ask why.", file=sys.stderr)
        else:
            return answer.strip()


def _reason(question: Question) -> str:
    match = question.match
    at = match.position
    first, *others = at.source.text[at.offset :].split("\n")
    lines = [first]
    for line in others:
        if line[:1].strip():
            break
        lines.append(line)
    rule = "\n".join(f"  {line}" for line in lines).rstrip()
    matched = f"\nIt matches {', '.join(map(str, match.facts))}." if match.facts else ""
    return f"I am trying rule {match.rule} ({at.file}:{at.line}):\n{rule}{matched}"
