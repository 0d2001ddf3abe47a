"""Whether a method applies to a task in a simulator's state, and gives certain subtasks; and if not, why."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from prodsys.database.rows import plain_row
from prodsys.errors import Position, RunError
from prodsys.language import nodes
from prodsys.language.analysis import reads
from prodsys.language.printing import Printer, applied
from prodsys.language.program import Method, Subtask
from prodsys.language.tasks import networks, owner
from prodsys.language.values import Row, Value
from prodsys.limits import Budget
from prodsys.matching.context import Origin, Query
from prodsys.matching.failing_condition import plain_failure_first
from prodsys.planning.decompositions.expansion import Expander, first_difference, flattened
from prodsys.planning.decompositions.orders import assignments, unified
from prodsys.planning.decompositions.tree import Decomposition, Task, plain_task
from prodsys.simulator import Simulator
from prodsys.steps import Step
from prodsys.text import counted, suggest

TOP = Step("")
Precedes = Callable[[int, int], bool]  # whether one of the given subtasks can have been done before another


class Objection(NamedTuple):
    text: str
    position: Position | None


class Application(NamedTuple):
    method: Method
    indexes: Sequence[int]  # for each of the given subtasks, which of the method's it is
    subtasks: Sequence[Decomposition]  # those, with each number in the method's form of it: a file may have 2 for 2.0


class _Compiled:
    """Without a `forall`, the subtasks' arguments are given to the join along with the task's, so it only tests."""

    def __init__(self, method: Method, simulator: Simulator) -> None:
        program = simulator.program
        self.method, self.origin = method, Origin(owner(method), method.position)
        derived = program.derived()
        self.reads_derived = bool(derived) and not derived.keys().isdisjoint(reads(method, program.functions))
        plain = [each for each in method.subtasks if isinstance(each, Subtask)]
        self._shape = [(each.name, len(each.arguments)) for each in plain]
        self._has_numbers = not program.from_pddl
        self.query: Query | None = None
        if len(plain) == len(method.subtasks):
            terms = [term for each in plain for term in each.arguments]
            given = [*method.arguments, *(term if _is_matched(term) else None for term in terms)]
            results = terms if self._has_numbers else ()
            self.query = simulator.matcher.query(self.origin, given, method.conditions, results)

    def formed(self, arguments: Row, subtasks: Sequence[Decomposition]) -> Sequence[Decomposition] | None:
        """None unless the method gives them."""
        assert self.query is not None
        if self._shape != [(each.task[0], len(each.task[1])) for each in subtasks]:
            return None
        wanted = plain_row(tuple([value for each in subtasks for value in each.task[1]]))
        for row in self.query((plain_row(arguments) + wanted,)):
            if not self._has_numbers or (row == wanted and all(type(value) is str for value in row)):
                return subtasks
            if row == wanted:
                values = iter(row)
                return [_with(each, tuple(islice(values, len(each.task[1])))) for each in subtasks]
        return None


def _is_matched(term: nodes.Expression) -> bool:
    """Whether a value that is given for it takes the form that it would have had."""
    if type(term) is nodes.Variable:
        return term.form is not nodes.NumberForm.COMPUTED
    return type(term) is nodes.Literal and type(term.value) is str


def _with(node: Decomposition, arguments: Row) -> Decomposition:
    return Decomposition(Step(node.task.name, arguments), node.method, node.subtasks)


class MethodChecker:
    """The top network is the method "" of the task `TOP`."""

    def __init__(self, simulator: Simulator, budget: Budget) -> None:
        self._simulator, self._program, self._budget = simulator, simulator.program, budget
        self._methods: dict[tuple[str, str | None], list[Method]] = {}  # HDDL's may share a name
        for method in networks(self._program):
            self._methods.setdefault((method.task, method.name), []).append(method)
        self._compiled: dict[int, _Compiled] = {}
        self._expander = Expander(simulator.matcher)
        self._printer = Printer(self._program)

    def application(self, node: Decomposition, precedes: Precedes | None = None) -> Application | None:
        name, arguments = node.task
        for method in self._methods.get((name, node.method), ()):
            if len(method.arguments) != len(arguments):
                continue
            code = self._compiled.get(id(method))
            if code is None:
                code = self._compiled[id(method)] = _Compiled(method, self._simulator)
            if code.reads_derived:
                self._simulator.refresh()
            if method.orderings is None:
                if (formed := self._formed(code, arguments, node.subtasks)) is not None:
                    return Application(method, range(len(formed)), formed)
                continue
            for indexes in assignments(method, node, precedes, self._budget):
                places = sorted(range(len(indexes)), key=indexes.__getitem__)
                if self._formed(code, arguments, [node.subtasks[place] for place in places]) is not None:
                    return Application(method, indexes, node.subtasks)  # HDDL's tasks have no numbers
        return None

    def _formed(
        self, code: _Compiled, arguments: Row, subtasks: Sequence[Decomposition]
    ) -> Sequence[Decomposition] | None:
        if code.query is not None:
            with suppress(RunError):  # it may be about a value that no match would have had
                return code.formed(arguments, subtasks)
        given = _tasks(subtasks)
        for expansion in self._expander.expansions(code.method, plain_row(arguments)):
            self._budget.check()
            if first_difference(expansion, given) is None:
                own = flattened(expansion)
                if own != given:  # its matches are in another order
                    own = list(map({task: task for task in own}.__getitem__, given))
                return [_with(each, row) for each, (_, row) in zip(subtasks, own, strict=True)]
        return None

    def objection(self, node: Decomposition) -> Objection:
        """For a node that has no application."""
        name, arguments = node.task
        width = self._program.compound_tasks.get(name, None if name else 0)
        if width is None:
            is_step = any(operator.name == name for operator in self._program.operators)
            hint = suggest(name, self._program.compound_tasks)
            text = f"{name} is an operator, and has no methods" if is_step else f"there is no task {name}; {hint}"
            return Objection(text.rstrip("; "), None)
        if (name, node.method) not in self._methods:
            hint = suggest(str(node.method), [each.name for each in self._program.methods if each.task == name])
            return Objection(f"{name} has no method {node.method}; {hint}".rstrip("; "), None)
        method = self._methods[name, node.method][0]
        if width != len(arguments):
            return Objection(f"{name} takes {counted(width, 'argument')}", method.position)
        return self._failure(method, arguments) or self._other_subtasks(method, node)

    def _failure(self, method: Method, arguments: Row) -> Objection | None:
        """Why the method does not apply to the task; None if it does."""
        given: dict[str, Value] = {}
        if unified(method.arguments, plain_row(arguments), given) is None:
            return Objection(f"it is for {head_text(method, self._printer)}", method.position)
        return self._failing_condition(method, given)

    def _failing_condition(self, method: Method, given: dict[str, Value]) -> Objection | None:
        self._simulator.refresh()
        # A free variable's type comes last, or the condition would be shown with some arbitrary member.
        conditions = sorted(method.conditions, key=lambda each: self._is_free_type(each, given))
        origin = Origin(owner(method), method.position)
        failure = plain_failure_first(self._simulator.matcher, origin, tuple(conditions), given)
        if failure is None:
            return None
        text = Printer(self._program, failure.bindings).condition(failure.condition)
        return Objection(f"`{text}` does not hold", failure.condition.position)

    def _is_free_type(self, condition: nodes.Condition, given: dict[str, Value]) -> bool:
        if not (self._program.from_pddl and isinstance(condition, nodes.Member)):
            return False
        return isinstance(condition.element, nodes.Variable) and condition.element.name not in given

    def _other_subtasks(self, method: Method, node: Decomposition) -> Objection:
        """The method applies, with other subtasks."""
        given, arguments = _tasks(node.subtasks), plain_row(node.task.arguments)
        for bindings in self._bindings(method, node):
            if failure := self._failing_condition(method, bindings):
                return failure._replace(text=f"with those subtasks, {failure.text}")
        if method.orderings is not None:
            text = "those are not its subtasks, in an order that it allows"
            return Objection(text, method.position)
        expansions = zip(range(1000), self._expander.expansions(method, arguments), strict=False)
        place, nearest = max(((first_difference(each, given) or 0, each) for _, each in expansions), key=lambda p: p[0])
        wanted, noun = flattened(nearest), "subtask" if method.task else "task"
        if place >= len(wanted) or place >= len(given):
            return Objection(f"there must be {counted(len(wanted), noun)}, not {len(given):,}", method.position)
        texts = self._printer.fact(*wanted[place]), self._printer.fact(*given[place])
        return Objection(f"{noun} {place + 1:,} must be {texts[0]}, not {texts[1]}", method.position)

    def _bindings(self, method: Method, node: Decomposition) -> Iterator[dict[str, Value]]:
        """What the task and its subtasks make of the method's variables, if they fit."""
        plain = [each for each in method.subtasks if isinstance(each, Subtask)]
        if len(plain) == len(method.subtasks):
            for indexes in assignments(method, node, None, self._budget):
                bindings: dict[str, Value] = {}
                unified(method.arguments, plain_row(node.task.arguments), bindings)
                for index, each in zip(indexes, node.subtasks, strict=True):
                    unified(plain[index].arguments, plain_row(each.task.arguments), bindings)
                yield bindings
                return


def head_text(method: Method, printer: Printer) -> str:
    """With `_` for an argument that has no name."""
    is_nameless = [isinstance(term, nodes.Variable) and term.name[0] != "?" for term in method.arguments]
    texts = map(printer.expression, method.arguments)
    return applied(method.task, ("_" if nameless else text for nameless, text in zip(is_nameless, texts, strict=True)))


def _tasks(subtasks: Sequence[Decomposition]) -> list[Task]:
    return [plain_task(each.task) for each in subtasks]
