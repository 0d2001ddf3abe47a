"""The conflict set: all of an interpreter's activations, which the cycle itself never lists."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import nsmallest
from typing import NamedTuple

from prodsys.rules.cycle.conflict_resolution import Key
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.matches import Match
from prodsys.rules.fact_views import FactViews
from prodsys.rules.results import RunnerUp, RunResult

_RUNNERS_UP = 3
_LOOP_WINDOW = 1000
_STUCK = 1000  # times the work of an average cycle


class RankedActivation(NamedTuple):
    """Sorts in firing order."""

    depth: int  # of its group in the focus stack
    level: Key
    key: Key
    match: Match


def activations(interpreter: Interpreter, groups: list[str]) -> Iterator[RankedActivation]:
    """`groups` is a focus stack."""
    depths = {group: len(groups) - place for place, group in enumerate(groups)}
    for compiled in interpreter.rule_set.rules:
        if compiled.rule.group in depths:
            state = interpreter.network.state_of(compiled)
            for match in state.matches():
                if not state.has_fired(match):
                    key = state.level.key(state, state.completed(match))
                    yield RankedActivation(depths[compiled.rule.group], state.level.rank, key, match)


def runners_up(interpreter: Interpreter, relations: FactViews) -> tuple[tuple[RunnerUp, ...], int]:
    """What the match that is about to fire beats, and how many are ready."""
    ready = list(activations(interpreter, interpreter.focus[-1:]))
    winner, *others = nsmallest(_RUNNERS_UP + 1, ready)
    reason = interpreter.strategy.reason
    beaten = (RunnerUp(relations.activation(o.match), reason(winner[1:3], o[1:3])) for o in others)
    return tuple(beaten), len(ready)


def result_so_far(interpreter: Interpreter, since: int, work_before: int, output: list[str], reason: str) -> RunResult:
    """Of a run that was cut short, with the rules of its loop; or with the rule that it was stuck in matching."""
    loop, state, work = _loop_of(interpreter, since), interpreter.network.busy_with, interpreter.database.work
    firings = interpreter.firings - since
    # An endless loop is often stopped while it matches, but then no one cycle stands out.
    work_per_firing = (interpreter.work_at_firing - work_before) / max(firings, 1)
    if state is not None and work - interpreter.work_at_firing >= _STUCK * work_per_firing:
        rule = state.compiled.rule
        reason += f"; it was matching rule {rule.name} ({rule.position.file}:{rule.position.line})"
        loop = (rule.name,)
    elif loop:
        reason += f"; the last {'rule to fire was' if len(loop) == 1 else 'rules to fire were'} {', '.join(loop)}"
    return RunResult("gave_up", firings, output, reason, loop)


def _loop_of(interpreter: Interpreter, since: int) -> tuple[str, ...]:
    """The rules of the last firings: of the later half of those after `since`, and at most a thousand."""
    start = interpreter.firings - min(_LOOP_WINDOW, (interpreter.firings - since + 1) // 2)
    states = (interpreter.network.states.get(compiled) for compiled in interpreter.rule_set.rules)
    return tuple(state.compiled.rule.name for state in states if state and state.last_fired > start)
