"""Says where a search without a plan got furthest: the task, and for each of its methods the condition that fails."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Conditions
from prodsys.language.printing import BLANK, Printer
from prodsys.language.program import Method
from prodsys.language.values import Row
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import Bindings, plain_failure_first
from prodsys.planning.analysis.blocking_chain import Blocker
from prodsys.planning.hierarchical.compiler import origin_of
from prodsys.planning.hierarchical.progression import Progression
from prodsys.planning.hierarchical.stage import MATCH, RETURN, STEP, Head
from prodsys.planning.hierarchical.trail_space import TrailSpace
from prodsys.planning.hierarchical.trees import arguments_of, path_within_call

_TASKS_SHOWN, _METHODS_SHOWN = 6, 12


class Blame:
    """The search must have failed only at what is written."""

    def __init__(self, search: Progression, space: TrailSpace) -> None:
        self._search, self._space, self._program = search, space, space.program

    def explained(self) -> tuple[str, tuple[Blocker, ...]]:
        search, item = self._search, self._search.furthest
        if item < 0:
            return "every way to do the tasks leads back to a task that is already under way in the same state", ()
        self._space.visit(search.state_of(item))
        stage, within = search.stage_of(item), self._tasks_around(item)
        if stage.kind == RETURN:
            goals = self._program.goals
            blockers = [each for g in goals for each in self._failing("the goal", g.position, g.conditions, {})][:1]
            opening, within = "the tasks can be done, but where they get furthest the goal is not reached", []
        elif stage.kind == STEP:
            blockers = list(self._of_step(stage.task, list(stage.free), search.arguments(item)))
            opening = f"the deepest task that fails is the {blockers[0].needed_by if blockers else stage.task}"
        elif stage.kind == MATCH and stage.method is None:
            return (
                f"no values fit the types and constraints of a method for {within[-1] if within else 'the tasks'}",
                (),
            )
        else:
            values = search.values(item) if stage.kind == MATCH else search.arguments(item)
            blockers = list(self._of_task(stage.task, values))
            within = within[: -1 if stage.kind == MATCH else None]
            task = self._text(stage.task, values)
            opening = f"the deepest task that fails is {task}" if stage.task.name else "the tasks cannot begin"
            opening += "" if blockers else ", which has no method"
        lines = [f"{each.needed_by}: `{each.condition}` does not hold" for each in blockers[:_METHODS_SHOWN]]
        lines += [f"and so on, for {len(blockers) - _METHODS_SHOWN} more"] * (len(blockers) > _METHODS_SHOWN)
        if len(within) > _TASKS_SHOWN:
            within = [*within[:2], f"{len(within) - _TASKS_SHOWN + 1:,} more", *within[3 - _TASKS_SHOWN :]]
        lines += [f"it comes up within {' > '.join(within)}"] * bool(within)
        return "\n  ".join([opening, *lines]), tuple(blockers)

    def _tasks_around(self, item: int) -> list[str]:
        """From the top down."""
        search, found = self._search, []
        while item >= 0:
            for each in reversed(path_within_call(search, item)):
                if (stage := search.stage_of(each)).method is not None and stage.task.name:
                    found.append(self._text(stage.task, search.values(each)))
            item = search.caller(item)
        return [task for task, _ in groupby(reversed(found))]

    def _text(self, head: Head, given: Row) -> str:
        return Printer(self._program).fact(head.name, arguments_of(head, given, [BLANK] * len(head.given)))

    def _of_step(self, name: str, free: list[int], given: Row) -> Iterator[Blocker]:
        operator = next(each for each in self._program.operators if each.name == name)
        head = Head(name, tuple(column not in free for column in range(len(operator.parameters))))
        names = (each for each, is_given in zip(operator.parameters, head.given, strict=True) if is_given)
        bindings = dict(zip(names, given, strict=True))
        return self._failing(f"step {self._text(head, given)}", operator.position, operator.conditions, bindings)

    def _of_task(self, head: Head, given: Row) -> Iterator[Blocker]:
        methods = [each for each in self._program.methods if each.task == head.name]
        for method in methods if head.name else filter(None, [self._program.tasks]):
            yield from self._of_method(method, head, given)

    def _of_method(self, method: Method, head: Head, given: Row) -> Iterator[Blocker]:
        terms = [term for term, is_given in zip(method.arguments, head.given, strict=True) if is_given]
        bindings, owner = dict[str, object](), origin_of(method).owner
        for term, value in zip(terms, given, strict=True):
            assert isinstance(term, nodes.Variable | nodes.Literal)
            wanted = bindings.setdefault(term.name, value) if isinstance(term, nodes.Variable) else term.value
            if wanted != value:
                test = nodes.OperatorChain(("==",), (nodes.Literal(value), nodes.Literal(wanted)))
                return self._failing(owner, method.position, (nodes.Test(test, method.position),), {})
        return self._failing(owner, method.position, method.conditions, bindings)

    def _failing(self, owner: str, position: Position, conditions: Conditions, given: Bindings) -> Iterator[Blocker]:
        # A type of a variable that is not given would name an arbitrary member in the condition that fails.
        types = [
            each for each in conditions if isinstance(each, nodes.Member) and not variables(each).keys() <= given.keys()
        ]
        conditions = (*(each for each in conditions if each not in types), *types)
        if failure := plain_failure_first(self._space.matcher, Origin(owner, position), conditions, given):
            text = Printer(self._program, failure.bindings).condition(failure.condition)
            yield Blocker(text, owner, failure.condition.position)
