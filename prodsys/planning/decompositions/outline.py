"""A decomposition as an indented outline, as `plan` prints it and as a plan file keeps it in comments.

A task that recurs as the last subtask follows at the same level, after `then`, and a level that is too deep to indent
is given as a number. So the text grows only as the tree does.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from prodsys.errors import InputError, Position, Source
from prodsys.planning.decompositions.tree import Decomposition, assembled
from prodsys.steps import Step

HEADING = "task -> method"
DEEPEST = 16
_HEADING = re.compile(rf"^[ \t]*[#;][ \t]+{HEADING}[ \t\r]*$", re.MULTILINE)
_GUTTER = re.compile(r"[ \t]*(?:[#;]|[0-9]+\.) +(?P<then>then +(?![-#\s]))?")
_TABBED = re.compile(r"[ \t]*(?:[#;]|[0-9]+\.) *(?=\t+ *\S)")
_REST = re.compile(r"\s*(?:->\s*(?P<method>[^\s#]+)\s*)?(?:# level (?P<level>[0-9]{1,9})\s*)?")
_ENDING = re.compile(r"\s*(?:$|Plan of |start +end|; (?:cost|objective) = )")


class Line(NamedTuple):
    node: Decomposition
    level: int  # from 0
    recurs: bool  # it is the last subtask of the task above it on its level


def outline(trees: Sequence[Decomposition]) -> Iterator[Line]:
    pending = [Line(node, 0, False) for node in reversed(trees)]
    while pending:
        node, level, _ = line = pending.pop()
        yield line
        if subtasks := node.subtasks:
            recurs = subtasks[-1].task.name == node.task.name
            pending.append(Line(subtasks[-1], level + (not recurs), recurs))
            pending += [Line(each, level + 1, False) for each in subtasks[-2::-1]]


def outline_lines(
    trees: Sequence[Decomposition], text: Callable[[Step], str], mark: str = "#", steps: int | None = None
) -> list[str]:
    """With the number of `steps`, those are numbered; all other lines are comments."""
    width = len(str(steps)) + 1 if steps else 1
    comment, number = mark.ljust(width), 0
    lines = [f"{comment} {HEADING}"]
    for node, level, recurs in outline(trees):
        gutter = comment
        if node.method is None and steps:
            number += 1
            gutter = f"{number}.".rjust(width)
        method = "" if node.method is None else f" -> {node.method}"
        depth = f"  # level {level + 1}" if level >= DEEPEST else ""
        lines.append(f"{gutter} {'  ' * min(level, DEEPEST)}{'then ' * recurs}{text(node.task)}{method}{depth}")
    return lines


def read_outline(
    source: Source, task_at: Callable[[int, int], tuple[Step, int]], normal: Callable[[str], str]
) -> tuple[Decomposition, ...] | None:
    """None if the text has none. `task_at` reads a task between two offsets, and says where it ends.

    `normal` gives a method's name the program's spelling.
    """
    text = source.text
    if (heading := _HEADING.search(text)) is None:
        return None
    margin = heading[0].index(HEADING)
    entries: list[tuple[Step, str | None]] = []
    widths: list[int] = []
    path: list[int] = []  # the last entry of each level
    for line in re.compile(r".+").finditer(text, heading.end()):
        if not line[0].strip():
            continue
        if tabbed := _TABBED.match(text, *line.span()):  # or it would pass for a remark, and be left out
            hint = "a subtask stands two spaces further in than its task"
            raise InputError(
                "this line of the decomposition is indented with a tab", Position(source, tabbed.end()), hint
            )
        gutter = _GUTTER.match(text, *line.span())
        if not gutter and line[0].lstrip()[0] in "#;":
            continue  # a remark, as after ;;
        if _ENDING.match(line[0]) or not gutter:
            break
        task, end = task_at(gutter.end(), line.end())
        rest = _REST.fullmatch(text, end, line.end())
        if rest is None:
            hint = "write: task(a, b) -> method; or start a remark within the decomposition with ;;"
            raise InputError("expected -> and a method", Position(source, end), hint)
        column = (gutter.start("then") if gutter["then"] else gutter.end()) - line.start() - margin
        level, odd = (int(rest["level"]) - 1, 0) if rest["level"] else divmod(column, 2)
        above = level if gutter["then"] else level - 1
        if odd or level < 0 or above >= len(path) or (above >= 0 and entries[path[above]][1] is None):
            hint = "a subtask stands two spaces further in than a task that has a method"
            raise InputError("this line of the decomposition is wrongly indented", Position(source, gutter.end()), hint)
        if above >= 0:
            widths[path[above]] += 1
        path[level:] = (len(entries),)
        entries.append((task, rest["method"] and normal(rest["method"])))
        widths.append(0)
    return assembled([(*entry, width) for entry, width in zip(entries, widths, strict=True)])
