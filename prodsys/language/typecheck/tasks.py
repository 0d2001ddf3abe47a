"""Checks the types in task networks: each argument must be one that some method or operator of its task can take."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from prodsys.errors import Diagnostic
from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.printing import Printer
from prodsys.language.program import ForEachSubtask, Method, Program, Subtask, Subtasks
from prodsys.language.tasks import simple_subtasks
from prodsys.language.typecheck import types
from prodsys.language.typecheck.inference import UNKNOWN, Inference, Variables
from prodsys.language.typecheck.types import ANY, Signatures, Type

_Call = tuple[Subtask, list[Type]]


def infer_network(inference: Inference, method: Method) -> tuple[Variables, list[_Call]]:
    """The types of its variables, and each subtask with those of its arguments."""
    inference.position = method.position
    known = inference.conditions(method.conditions, dict.fromkeys(variables(method.arguments), UNKNOWN))
    return known, _calls(inference, method.subtasks, known)


def _calls(inference: Inference, subtasks: Subtasks, known: Variables) -> list[_Call]:
    found: list[_Call] = []
    for each in subtasks:
        inference.position = each.position
        if isinstance(each, ForEachSubtask):
            outer = {name: known[name] for name in each.outer if name in known}
            found += _calls(inference, each.subtasks, inference.conditions(each.conditions, outer))
        else:
            found.append((each, [inference.value(argument, known) for argument in each.arguments]))
    return found


def wrong_arguments(program: Program, signatures: Signatures, networks: Iterable[Method]) -> list[Diagnostic]:
    inference = Inference(program, signatures)
    accepted = _accepted(program, inference)
    found = []
    for network in networks:
        for subtask, given in infer_network(inference, network)[1]:
            for place, (one, wanted) in enumerate(zip(given, accepted.get(subtask.name, ()), strict=False)):
                if one and wanted and not types.common(one, wanted):
                    found.append(_mismatch(program, signatures, subtask, place, one, wanted))
    return found


def _accepted(program: Program, inference: Inference) -> dict[str, list[Type]]:
    """What each task takes. A method that hands an argument on takes no more than the subtask does."""
    accepted: dict[str, list[Type]] = {}
    for operator in program.operators:
        inference.position = operator.position
        known = inference.conditions(operator.conditions, dict.fromkeys(operator.given, UNKNOWN))
        accepted[operator.name] = [known.get(name, UNKNOWN).type for name in operator.parameters]
    methods: dict[str, list[Method]] = {}
    for method in program.methods:
        methods.setdefault(method.task, []).append(method)
    callees = {task: {s.name: None for m in own for s in simple_subtasks(m.subtasks)} for task, own in methods.items()}
    for group in components(callees):
        for task in group:
            heads = [_head(inference, method, accepted) for method in methods[task]]
            accepted[task] = [reduce(types.union, column) for column in zip(*heads, strict=True)]
    return accepted


def _head(inference: Inference, method: Method, accepted: dict[str, list[Type]]) -> Sequence[Type]:
    known = infer_network(inference, method)[0]
    own = {name: typed.type for name, typed in known.items()}
    for subtask in [each for each in method.subtasks if isinstance(each, Subtask)]:
        for term, wanted in zip(subtask.arguments, accepted.get(subtask.name, ()), strict=False):
            if isinstance(term, nodes.Variable) and term.name in own:
                own[term.name] = types.common(own[term.name], wanted) or own[term.name]  # else it is reported there
    return [
        own[term.name] or ANY if isinstance(term, nodes.Variable) else types.widened(inference.value(term, known))
        for term in method.arguments
    ]


def _mismatch(
    program: Program, signatures: Signatures, subtask: Subtask, place: int, given: Type, wanted: Type
) -> Diagnostic:
    from prodsys.language.typecheck.mismatches import respelling, type_words
    from prodsys.text import suggest

    term = subtask.arguments[place]
    text = Printer(program.replace(constants={name: name for name in signatures.constants})).expression(term)
    hint, kind = "", type_words(given)
    if isinstance(term, nodes.Literal):
        members = sorted(value for part in wanted for value in part.values or () if isinstance(value, str))
        spelling = respelling(term.value, wanted)
        hint = f"write {spelling}" if spelling else suggest(str(term.value), members)
        kind = "not a member" if types.kinds(given) & types.kinds(wanted) else kind
    message = f"argument {place + 1} of {subtask.name} must be {type_words(wanted)}, and {text} is {kind}"
    return Diagnostic(message, subtask.position, hint or "check the order of the arguments")
