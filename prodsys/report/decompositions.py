"""A decomposition as JSON, and as text."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.language.printing import Printer
from prodsys.planning.decompositions.outline import outline_lines
from prodsys.planning.decompositions.tree import Decomposition, leaves, with_parents
from prodsys.report.report import JsonObject
from prodsys.steps import Step


def decomposition_data(trees: Sequence[Decomposition]) -> list[JsonObject]:
    top: list[JsonObject] = []
    below: list[list[JsonObject]] = []  # each node's subtasks
    for node, parent in with_parents(trees):
        below.append([])
        method = {} if node.method is None else {"method": node.method}
        entry = {"task": [node.task.name, *node.task.arguments], **method, "subtasks": below[-1]}
        (top if parent < 0 else below[parent]).append(entry)
    return top


def decomposition_lines(printer: Printer, trees: Sequence[Decomposition], is_plan: bool) -> list[str]:
    """If it `is_plan`, the steps are numbered and only the rest is comments, so `validate` reads both."""

    def text(task: Step) -> str:
        return printer.fact(*task)

    return outline_lines(trees, text, steps=len(leaves(trees)) if is_plan else None)
