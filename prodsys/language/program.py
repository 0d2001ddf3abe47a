"""The checked, immutable `Program`, and its statements."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar

from prodsys.errors import Diagnostic, Position
from prodsys.language.node_base import Frozen, Node, Span, frozen
from prodsys.language.nodes import Ask, Conditions, Constant, Effects, Expression, Literal, ValueSet
from prodsys.language.values import VALUE_TYPES, Fact, Row, Value, ValueType

if TYPE_CHECKING:
    from prodsys.language.typecheck.types import Signatures

STRATEGIES = ("depth", "breadth", "lex", "mea", "complexity", "simplicity", "order", "random")
BUILTIN_TYPES = (*VALUE_TYPES, "any")
DURATION = "?duration"
TOTAL_TIME = "total-time"  # in temporal PDDL, a relation that holds 0, and stands for the makespan in the objective
CARRIED = "held at start "  # begins the name of a relation by which a durative action's start speaks to its own end
SEPARATION = 0.001  # the least time between PDDL's happenings where one depends on the other
HIDEABLE_TYPES = ("decimal", "datetime")  # a program may have its own type of such a name

Key = TypeVar("Key")
Item = TypeVar("Item")


class FrozenDict(dict[Key, Item]):
    """A dict that cannot be changed. Unlike a mapping proxy, it can be pickled."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a Program cannot be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class Compiled(dict[str, Any]):
    """Code that engines have compiled for one program. It is no part of what the program says."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Compiled)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, ()


@frozen
class Field(Node):
    name: str
    type: str = "any"
    default: Expression | None = None  # a Literal in a finished Program
    is_decimal: bool = False  # it holds its numbers as decimals: by its type, or as one can reach it
    places: int | None = None  # of `decimal(2)`
    hides: bool = False  # its type is the program's own, and has the name of a built-in one
    has_times: bool = False  # it has no type, in a program that `has_times`
    is_widened: bool = False  # it has no type, and `is_decimal` as an engine was given one for it

    @property
    def has_members(self) -> bool:
        return self.hides or self.type not in BUILTIN_TYPES

    @property
    def value_type(self) -> ValueType | None:
        """None for `any`, and for a type that has members."""
        return None if self.hides else VALUE_TYPES.get(self.type)

    @property
    def written_type(self) -> str:
        return self.type if self.places is None else f"{self.type}({self.places})"


@frozen
class Relation(Node):
    """A relation that is not `declared` has nameless fields that take any value."""

    name: str
    fields: tuple[Field, ...]
    declared: bool
    position: Position
    key: tuple[int, ...] = ()  # the columns that at most one fact may share


@frozen
class Function(Node):
    name: str
    parameters: tuple[str, ...]
    body: Expression | None  # None if the embedding program supplies it
    position: Position


@frozen
class Derivation(Node):
    relation: str
    arguments: tuple[Expression, ...]
    conditions: Conditions
    position: Position
    description: str = ""


@frozen
class Askable(Node):
    """The question's arguments are variables, or values that it is limited to. Its prompt may use those variables."""

    question: Ask
    position: Position


@frozen
class Stratum(Node):
    """Derived relations that are computed together, from the relations in `reads`."""

    relations: tuple[str, ...]
    derivations: tuple[Derivation, ...]
    reads: frozenset[str]
    recursive: bool
    aggregated: bool = False


@frozen
class Rule(Node):
    name: str
    priority: Expression  # a Literal in a finished Program
    group: str
    conditions: Conditions
    effects: Effects
    position: Position
    description: str = ""


@frozen
class Operator(Node):
    """The types of the parameters stand first among the conditions."""

    name: str
    parameters: tuple[str, ...]
    conditions: Conditions
    effects: Effects
    cost: Expression
    weight: Expression
    position: Position
    description: str = ""
    duration: Expression | None = None
    uses: tuple[Expression, ...] = ()
    given: tuple[str, ...] = ()  # the parameters that nothing but a task gives values


@frozen
class Subtask(Node):
    """An operator's step, or a compound task."""

    name: str
    arguments: tuple[Expression, ...]
    position: Position


@frozen
class ForEachSubtask(Node):
    """The subtasks for each match, in the state in which the method applies."""

    conditions: Conditions
    subtasks: Subtasks
    outer: tuple[str, ...]
    position: Position


Subtasks: TypeAlias = tuple[Subtask | ForEachSubtask, ...]
Orderings: TypeAlias = tuple[tuple[int, int], ...]


@frozen
class Method(Node):
    """The top network is one too, with no name and no task. An argument of the head is a variable or a literal.

    The subtasks stand in an order that is allowed. If there are others, `orderings` has the pairs of indexes that must
    keep theirs.
    """

    name: str
    task: str
    arguments: tuple[Expression, ...]
    conditions: Conditions
    subtasks: Subtasks
    position: Position
    description: str = ""
    orderings: Orderings | None = None


@frozen
class Capacity(Node):
    """Each match of the conditions gives a resource its number of units."""

    resource: Expression
    units: Expression
    conditions: Conditions
    position: Position


@frozen
class DurationBound(Node):
    """`DURATION sign value`, in the state where the action starts. The conditions read the value's functions."""

    sign: str  # ==, <= or >=
    value: Expression
    conditions: Conditions
    position: Position


@frozen
class DurativeAction(Node):
    """PDDL 2.1's. Its start and its end are operators of its name, whose parameters are its own and then `DURATION`.

    Only the start has the parameters' types among its conditions.
    """

    name: str
    parameters: tuple[str, ...]
    bounds: tuple[DurationBound, ...]
    start: Operator
    invariant: Conditions  # over all
    end: Operator
    position: Position


@frozen
class TimedEffect(Node):
    """A timed initial literal, or a function's value from some time on. Its effects have no variables."""

    time: float
    effects: Effects
    position: Position


@frozen
class ConditionStatement(Node):
    """A `goal`, `constraint` or `unsettled` statement."""

    conditions: Conditions
    position: Position


@frozen
class ValueStatement(Node):
    """A `heuristic`, `minimize`, `maximize`, `utility` or `evaluate` statement."""

    keyword: str
    value: Expression
    conditions: Conditions
    position: Position
    places: int | None = None  # that its value shows, if that is a decimal


@frozen
class BoardStatement(Node):
    """A `board` statement: each match gives a row, a column, and what to show there."""

    values: tuple[Expression, ...]
    conditions: Conditions
    position: Position


@frozen
class DecisionVariable(Node):
    name: str
    indexes: tuple[ValueSet, ...]
    domain: ValueSet
    position: Position


@frozen
class Repeat(Frozen):
    """The first row of a relation's data that repeats an earlier one, and how many do."""

    row: Row
    first: Position
    again: Position
    number: int


@frozen
class Program(Frozen):
    """Everything that a set of files says, checked, with constants, types and initial facts evaluated."""

    files: tuple[str, ...] = ()
    constants: Mapping[str, Value] = FrozenDict()
    types: Mapping[str, Mapping[Value, None]] = FrozenDict()  # each an ordered set
    type_parts: Mapping[str, tuple[Expression | ValueSet, ...]] = FrozenDict()  # that facts or other types give
    float_types: frozenset[str] = frozenset()  # those that may have a member such as 2.0
    decimal_types: frozenset[str] = frozenset()  # those that a decimal can reach, whose numbers are all decimals
    has_decimals: bool = False  # in its text or its constants
    has_times: bool = False  # likewise; in any other program, Python's datetime at midnight stands for its date
    relations: Mapping[str, Relation] = FrozenDict()
    functions: Mapping[str, Function] = FrozenDict()
    facts: Sequence[Fact] = ()  # in written order; a tuple, unless data files give many
    fact_positions: Sequence[Position] = ()  # where each of them is written; PDDL keeps none
    as_written: Mapping[Fact, Row] = FrozenDict()  # of a game's facts, those that were written in another form
    repeats: Mapping[str, Repeat] = FrozenDict()  # by relation
    strata: tuple[Stratum, ...] = ()  # each after those that it reads
    rules: tuple[Rule, ...] = ()
    askables: tuple[Askable, ...] = ()
    strategy: str = "depth"
    operators: tuple[Operator, ...] = ()
    methods: tuple[Method, ...] = ()
    compound_tasks: Mapping[str, int] = FrozenDict()  # the number of arguments of each
    tasks: Method | None = None  # the top network
    spellings: Mapping[tuple[str, str], str] = FrozenDict()  # in HDDL: of an "object", "task" or "method" with capitals
    capacities: tuple[Capacity, ...] = ()
    durative_actions: tuple[DurativeAction, ...] = ()
    timed_effects: tuple[TimedEffect, ...] = ()  # in order of time
    goals: tuple[ConditionStatement, ...] = ()
    heuristic: ValueStatement | None = None
    decisions: Mapping[str, DecisionVariable] = FrozenDict()
    constraints: tuple[ConditionStatement, ...] = ()
    objective: ValueStatement | None = None
    players: tuple[Value, ...] = ()
    utilities: tuple[ValueStatement, ...] = ()
    evaluation: ValueStatement | None = None
    unsettled: tuple[ConditionStatement, ...] = ()
    board: tuple[BoardStatement, ...] = ()
    tests: tuple[Position, ...] = ()  # where each starts; `loading.rule_tests` reads them when they are wanted
    written_floats: frozenset[float] = frozenset()  # the literals, without their signs
    set_floats: frozenset[float] = frozenset()  # constants that are not computed: written, or set from outside
    definitions: tuple[tuple[str, Node], ...] = ()  # the text that loading made into values: see `definitions_of`
    comments: tuple[Span, ...] = ()  # of all its files, each in reading order
    from_pddl: bool = False
    warnings: tuple[Diagnostic, ...] = ()
    signatures: Signatures | None = None  # to check further text against; PDDL has none
    compiled: Compiled | None = None

    @property
    def is_temporal(self) -> bool:
        """Whether its plans have times."""
        timed = (each.duration is not None or each.uses for each in self.operators)
        return bool(self.durative_actions or self.timed_effects) or any(timed)

    @property
    def is_hierarchical(self) -> bool:
        """Whether its plans are decompositions of tasks."""
        return self.tasks is not None

    def known_value(self, node: Expression | None) -> Value:
        """That of a literal or a constant, and None for anything else."""
        if isinstance(node, Constant):
            return self.constants[node.name]
        return node.value if isinstance(node, Literal) else None

    def derived(self) -> dict[str, Stratum]:
        """Each derived relation, with its stratum."""
        return {name: stratum for stratum in self.strata for name in stratum.relations}

    def statements(self) -> tuple[Node, ...]:
        """Every statement that is kept as a node, for `walk` and `rewrite`. Facts, types and constants are values."""
        return (
            *self.relations.values(),
            *self.functions.values(),
            *(derivation for stratum in self.strata for derivation in stratum.derivations),
            *self.rules,
            *self.askables,
            *self.operators,
            *self.methods,
            *self.capacities,
            *self.durative_actions,
            *self.timed_effects,
            *self.goals,
            *self.decisions.values(),
            *self.constraints,
            *self.utilities,
            *self.unsettled,
            *self.board,
            *filter(None, (self.tasks, self.heuristic, self.objective, self.evaluation)),
        )

    def __repr__(self) -> str:
        return f"<Program of {', '.join(self.files)}>"
