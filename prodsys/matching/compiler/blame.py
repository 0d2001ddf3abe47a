"""Whether an error counts: only if every condition written before it holds, though joins take them in any order."""

from __future__ import annotations

from typing import TYPE_CHECKING, assert_never

from prodsys.errors import LimitReached, Position, RunError
from prodsys.language import nodes
from prodsys.language.analysis import binds, settle
from prodsys.language.transform import Tree, children
from prodsys.limits import OutOfWork
from prodsys.matching.context import Context, Origin, named
from prodsys.matching.runtime import NoValue
from prodsys.matching.runtime_errors import run_error

if TYPE_CHECKING:
    from prodsys.matching.compiler.scopes import Slot
    from prodsys.matching.machine.expressions import Frame

OUTSIDE = -1  # the place of a value that stands in no condition, whose error always counts


class Trail:
    """The way that a plan takes: the places of its conditions as it meets them, and its variables as it binds them."""

    __slots__ = ("_conditions", "_context", "_origin", "bound", "places")

    def __init__(self, context: Context, origin: Origin, conditions: nodes.Conditions) -> None:
        self._context = context
        self._origin = origin
        self._conditions = conditions
        self.places: list[int] = []
        self.bound: list[Slot] = []

    def to_come(self, step: int) -> tuple[nodes.Conditions, nodes.Conditions]:
        """The conditions that a step has not met yet: those written before its own, and those after."""
        own, later = self.places[step], sorted(self.places[step + 1 :])
        before = tuple(self._conditions[place] for place in later if place < own)
        return before, tuple(self._conditions[place] for place in later if place > own)

    def judge(self, error: Exception, frame: Frame, step: int, known: int, position: Position) -> None:
        """Raise the error, in the user's terms. To return means that the match only fails."""
        if isinstance(error, LimitReached | OutOfWork | MemoryError):
            raise error
        if isinstance(error, NoValue) and step != OUTSIDE:
            return
        symbols = self._context.database.symbols
        bindings = {slot.name: frame.value(symbols, slot.register, slot.width) for slot in self.bound[:known]}
        before, after = ((), ()) if step == OUTSIDE else self.to_come(step)
        if before:
            if settle(before, bindings.keys())[1]:  # they need variables that only later conditions bind
                before += tuple(condition for condition in after if not binds([condition]).keys() <= bindings.keys())
            matches = self._context.query(self._origin, named(bindings), before, ())
            if next(matches((tuple(bindings.values()),)), None) is None:
                return
        if isinstance(error, RunError):
            raise error
        raise run_error(error, self._origin.owner, position, bindings)


def can_raise(node: Tree) -> bool:
    """Whether evaluating an expression, a tuple of them or a set of values could be an error."""
    match node:
        case None | nodes.Literal() | nodes.Variable() | nodes.Constant() | nodes.FieldOf() | nodes.TypeSet():
            return False
        case nodes.OperatorChain(signs, operands):
            return not set(signs) <= {"==", "!="} or can_raise(operands)
        case nodes.ListOf(items):
            return can_raise(items)
    return type(node) is not tuple or any(map(can_raise, children(node)))


def condition_can_raise(condition: nodes.Condition) -> bool:
    match condition:
        case nodes.Pattern(arguments=arguments):
            return can_raise(arguments)
        case nodes.Bind(value=value):
            return can_raise(value)
        case nodes.Member(element, collection):
            return can_raise((element, collection))
        case nodes.Test(expression):
            return can_raise(expression) or not isinstance(expression, nodes.OperatorChain)
        case nodes.Or(branches):
            return any(condition_can_raise(inner) for branch in branches for inner in branch)
        case nodes.Forall(left, right):
            return any(map(condition_can_raise, left + right))
        case nodes.Not(inner) | nodes.Exists(inner):
            return any(map(condition_can_raise, inner))
        case _:
            assert_never(condition)
