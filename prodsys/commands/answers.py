"""Who answers questions on the command line: an answers file, the user at a terminal, or nobody."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from prodsys.commands.progress_line import ProgressLine
from prodsys.errors import InputError, Position
from prodsys.files import composed, read_source
from prodsys.rules.asking import Asker, Unanswered

if TYPE_CHECKING:
    from prodsys.rules.questions import Question


def asker(answers_path: str | None, line: ProgressLine) -> Asker | None:
    if answers_path is not None:
        return read_answers(answers_path)
    if sys.stdin is None or not sys.stdin.isatty():
        return None

    if isinstance(sys.stdin, io.TextIOWrapper):
        with suppress(io.UnsupportedOperation):  # once it has been read from
            sys.stdin.reconfigure(errors="replace")

    def ask(question: Question) -> object:
        with line.paused():
            return ask_at_terminal(question, sys.stdin.readline)

    return ask


def read_answers(path: str) -> dict[str, str]:
    """Answers stay text until their field's type is known: YAML would read `no` as false, and 007 as 7."""
    from prodsys.rules.persistence import read_document

    source = read_source(path)
    root = read_document(source, is_yaml=True, as_nodes=True)
    hint = 'write lines such as "Is it on?": yes'
    if root is None or root.value == "":
        return {}
    if root.id != "mapping":
        raise InputError("this is not a map of prompts to answers", Position(source, root.start_mark.index), hint)
    answers: dict[str, str] = {}
    for prompt, answer in root.value:
        position = Position(source, prompt.start_mark.index)
        if prompt.id != "scalar" or answer.id != "scalar":
            raise InputError("this is not one prompt with one answer", position, hint)
        if answers.setdefault(prompt.value, answer.value) != answer.value:
            raise InputError(f'"{prompt.value}" has two answers', position, "remove one of them")
    return answers


def ask_at_terminal(question: Question, read_line: Callable[[], str]) -> str:
    hint = f" [{question.wanted}]" if question.type == "bool" or question.choices else ""
    while True:
        print(f"{question}{hint} ", end="", file=sys.stderr, flush=True)
        answer = composed(read_line())
        if not answer:
            print(file=sys.stderr)
            raise Unanswered(f'the input ended before "{question}" was answered', question.position)
        if answer.strip().lower() in ("why", "why?"):
            from prodsys.report.proofs import purpose_text

            print(purpose_text(question), file=sys.stderr)
            continue
        try:
            question.accept(answer.strip())
        except ValueError:
            print(f"Please give {question.wanted}; or say unknown, or ask why.", file=sys.stderr)
        else:
            return answer.strip()
