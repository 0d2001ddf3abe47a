"""Says where a search without a plan got furthest: the task, and for each of its methods the condition that fails."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress, groupby, islice
from typing import NamedTuple

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects, variables
from prodsys.language.nodes import Conditions
from prodsys.language.printing import BLANK, Printer
from prodsys.language.program import Method
from prodsys.language.values import Row, Value
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import Bindings, Failure, plain_failure_first
from prodsys.planning.analysis.blocking_chain import Blocker
from prodsys.planning.decompositions.applicability import head_text
from prodsys.planning.decompositions.orders import unified
from prodsys.planning.hierarchical.compiler import origin_of
from prodsys.planning.hierarchical.progression import Progression
from prodsys.planning.hierarchical.stage import MATCH, RETURN, STEP, Head
from prodsys.planning.hierarchical.trail_space import TrailSpace
from prodsys.planning.hierarchical.trees import arguments_of, path_within_call
from prodsys.planning.objectives.invariants import HOLDS
from prodsys.search.algorithm import Status

_TASKS_SHOWN, _METHODS_SHOWN, _STEPS_COMPARED = 6, 12, 200


class _Cause(NamedTuple):
    blocker: Blocker
    text: str
    held: int  # conditions before the one that fails


class Blame:
    """The search must have failed only at what is written, with each invariant as a guard."""

    def __init__(self, search: Progression, space: TrailSpace) -> None:
        self._search, self._space, self._program = search, space, space.program

    def explained(self) -> tuple[str, tuple[Blocker, ...]]:
        search, item = self._search, self._search.furthest
        if item < 0:
            return "every way to do the tasks leads back to a task that is already under way in the same state", ()
        state, stage, within = search.state_of(item), search.stage_of(item), self._tasks_around(item)
        self._space.visit(state)
        if causes := list(self._of_constraints()):
            opening, within = f"{self._way_into(state)} breaks a constraint", []
        elif stage.kind == RETURN:
            goals = self._program.goals
            causes = [each for g in goals for each in self._failing("the goal", g.position, g.conditions, {})][:1]
            opening, within = "the tasks can be done, but where they get furthest the goal is not reached", []
        elif stage.kind == STEP:
            tried = [(list(self._of_step(each)), each) for each in self._tried_in_place_of(item)]
            causes, item = max(tried, key=lambda pair: max((each.held for each in pair[0]), default=-1))
            opening = f"the deepest task that fails is the step {self._text(stage.task, search.arguments(item))}"
            opening += f", and no other {stage.task.name} that was tried in its place comes nearer" * (len(tried) > 1)
            within = self._tasks_around(item)
        elif stage.kind == MATCH and stage.method is None:
            task = within[-1] if within else "the tasks"
            return f"no values fit the types and constraints of a method for {task}", ()
        else:
            values = search.values(item) if stage.kind == MATCH else search.arguments(item)
            causes = list(self._of_task(stage.task, values))
            within = within[: -1 if stage.kind == MATCH else None]
            task = self._text(stage.task, values)
            opening = f"the deepest task that fails is {task}" if stage.task.name else "the tasks cannot begin"
            opening += "" if causes else ", which has no method"
        lines = [f"{each.blocker.needed_by}: {each.text}" for each in causes[:_METHODS_SHOWN]]
        lines += [f"and so on, for {len(causes) - _METHODS_SHOWN} more"] * (len(causes) > _METHODS_SHOWN)
        if len(within) > _TASKS_SHOWN:
            within = [*within[:2], f"{len(within) - _TASKS_SHOWN + 1:,} more", *within[3 - _TASKS_SHOWN :]]
        lines += [f"it comes up within {' > '.join(within)}"] * bool(within)
        return "\n  ".join([opening, *lines]), tuple(each.blocker for each in causes)

    def _tasks_around(self, item: int) -> list[str]:
        """From the top down."""
        search, found = self._search, []
        while item >= 0:
            for each in reversed(path_within_call(search, item)):
                if (stage := search.stage_of(each)).method is not None and stage.task.name:
                    found.append(self._text(stage.task, search.values(each)))
            item = search.caller(item)
        return [task for task, _ in groupby(reversed(found))]

    def _tried_in_place_of(self, item: int) -> list[int]:
        """The items that failed at the same subtask of the same use of a method, with this one last."""
        search, stage, beginning = self._search, self._search.stage_of(item), self._beginning(item)
        others = (each for each in search.failures.to_array() if each != item and search.stage_of(each) is stage)
        later = islice((each for each in others if each > beginning), _STEPS_COMPARED)
        return [*(each for each in later if self._beginning(each) == beginning), item]

    def _beginning(self, item: int) -> int:
        while self._search.stage_of(item).method is None:
            item = self._search.parents.data[item]
        return item

    def _way_into(self, state: int) -> str:
        if state == 0:
            return "the initial state"
        number, arguments = self._space.step_into(state)
        step = Printer(self._program).fact(self._program.operators[number].name, arguments)
        return f"on the way that gets furthest, the step {step}"

    def _text(self, head: Head, given: Row) -> str:
        return Printer(self._program).fact(head.name, arguments_of(head, given, [BLANK] * len(head.given)))

    def _of_constraints(self) -> Iterator[_Cause]:
        for stratum in self._program.strata:
            for each in stratum.derivations if HOLDS in stratum.relations else ():
                yield from self._failing("the constraint", each.position, each.conditions, {})

    def _of_step(self, item: int) -> Iterator[_Cause]:
        head, given = self._search.stage_of(item).task, self._search.arguments(item)
        self._space.visit(self._search.state_of(item))
        for each in self._program.operators:
            if each.name == head.name and len(each.parameters) == len(head.given):
                bindings = dict(zip(compress(each.parameters, head.given), given, strict=True))
                yield from self._failing(f"step {self._text(head, given)}", each.position, each.conditions, bindings)

    def _of_task(self, head: Head, given: Row) -> Iterator[_Cause]:
        methods = [each for each in self._program.methods if each.task == head.name]
        for method in methods if head.name else filter(None, [self._program.tasks]):
            yield from self._of_method(method, head, given)

    def _of_method(self, method: Method, head: Head, given: Row) -> Iterator[_Cause]:
        bindings, owner = dict[str, Value](), origin_of(method).owner
        if unified(list(compress(method.arguments, head.given)), given, bindings) is None:
            own = head_text(method, Printer(self._program))
            yield _Cause(Blocker(own, owner, method.position), f"it is for {own}", 0)
        else:
            yield from self._failing(owner, method.position, method.conditions, bindings)

    def _failing(self, owner: str, position: Position, conditions: Conditions, given: Bindings) -> Iterator[_Cause]:
        # A type of a variable that is not given would name an arbitrary member in the condition that fails.
        types = [
            each for each in conditions if isinstance(each, nodes.Member) and not variables(each).keys() <= given.keys()
        ]
        conditions = (*(each for each in conditions if each not in types), *types)
        if failure := plain_failure_first(self._space.matcher, Origin(owner, position), conditions, given):
            printer, condition = Printer(self._program, failure.bindings), failure.condition
            tested = variables(condition).keys() - given.keys() if isinstance(condition, nodes.Test) else set()
            facts = [
                each for each in failure.held if isinstance(each, nodes.Pattern) and tested & variables(each).keys()
            ]
            text, source = (
                printer.condition(condition),
                ", for " * bool(facts) + ", ".join(map(printer.condition, facts)),
            )
            source += ", and no steps that the methods allow lead to it" * self._is_never_reached(failure)
            yield _Cause(Blocker(text, owner, condition.position), f"`{text}` does not hold{source}", len(failure.held))

    def _is_never_reached(self, failure: Failure) -> bool:
        """Whether it lacks a fact of names, such as a place, that steps can give and yet no state has had."""
        pattern = failure.condition
        if not isinstance(pattern, nodes.Pattern) or self._search.status is not Status.EXHAUSTED:
            return False
        row = [
            failure.bindings.get(term.name) if isinstance(term, nodes.Variable) else getattr(term, "value", None)
            for term in pattern.arguments
        ]
        names = tuple(value for value in row if isinstance(value, str))
        effects = (effect for each in self._program.operators for _, effect in simple_effects(each.effects))
        is_given = any(isinstance(effect, nodes.Assert) and effect.relation == pattern.relation for effect in effects)
        return is_given and 0 < len(names) == len(row) and not self._space.has_held(pattern.relation, names)
