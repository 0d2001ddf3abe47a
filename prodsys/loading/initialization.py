"""Initialization: evaluates a draft's constants, types and initial facts, and checks what depends on them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING

from prodsys.database.changes import Changes
from prodsys.database.tables import Database
from prodsys.database.types import field_checker
from prodsys.errors import Diagnostic, InputError, Position, RunError
from prodsys.language import nodes
from prodsys.language.analysis import reads
from prodsys.language.decimals import Decimal, in_decimal_form
from prodsys.language.program import Field, FrozenDict, Program, Relation, Rule
from prodsys.language.resolve.draft import Draft, Load, TypePart
from prodsys.language.syntax.hints import MOST_SUGGESTIONS
from prodsys.language.values import Fact, Row, Value, WrongType, is_amount, untyped_form, written
from prodsys.limits import Budget, Meter
from prodsys.loading.dependencies import Dependencies, Job, definitions_of, is_plain_fact, mentioned
from prodsys.matching.context import ONCE, Origin
from prodsys.matching.datalog.views import fixpoint_of
from prodsys.matching.queries import Matcher
from prodsys.text import suggest

if TYPE_CHECKING:
    from prodsys.datafiles.load import Records
    from prodsys.language.fact_sequence import Block
    from prodsys.loading.merging import PlacedFact

MAX_TYPE_SIZE = 2_000_000
_MAX_STRINGS_COMPARED = 5_000


class Initializer:
    """Reports to the draft. What depends on something that has an error is skipped, and not reported again."""

    def __init__(self, draft: Draft, budget: Budget) -> None:
        self._draft = draft
        self._constants = dict(draft.program.constants)
        self._types = dict(draft.program.types)
        self._program = draft.program.replace(constants=self._constants, types=self._types)
        self._database = Database(Meter(budget))
        self._matcher = Matcher(self._program, self._database)
        self._dependencies = Dependencies(draft)
        self._facts: list[list[PlacedFact]] = [[] for _ in draft.initial]
        self._done: set[Job] = set()
        self._broken: set[Job] = set()
        self._is_resolved = not draft.failed
        self._fitting: defaultdict[str, set[tuple[type, ...]]] = defaultdict(set)  # kinds of row that need no change
        self._checker = cache(self._new_checker)
        self._typed_columns = {
            name: [column for column, field in enumerate(relation.fields) if field.has_members]
            for name, relation in self._program.relations.items()
        }
        self._as_written: dict[Fact, Row] = {}
        self._loaded: dict[int, Records] = {}  # by item, for those whose facts are in a data file
        self._read = self._relations_read()

    def program(self) -> Program:
        draft = self._draft
        other_items = []
        for index, item in enumerate(draft.initial):
            if is_plain_fact(item):
                assert isinstance(item, nodes.Assert)
                row = tuple([argument.value for argument in item.arguments if isinstance(argument, nodes.Literal)])
                self._add(index, [(item.relation, row, item.position)])
            else:
                other_items.append(item)
        self._evaluate(self._dependencies.wanted)
        relations = {name: self._with_defaults(relation) for name, relation in draft.program.relations.items()}
        rules = tuple(map(self._with_priority, draft.program.rules))
        facts, positions = self._with_loaded() if self._loaded else self._written_facts()
        if self._program.capacities or self._program.is_temporal:
            self._check_timing()
        literals = (each.value.value for each in draft.constants.values() if isinstance(each.value, nodes.Literal))
        computed = {
            name: tuple([part.members for part in parts if isinstance(part.members, nodes.Aggregate | nodes.TypeSet)])
            for name, parts in draft.types.items()
        }
        return self._program.replace(
            type_parts=FrozenDict({name: parts for name, parts in computed.items() if parts}),
            definitions=definitions_of(draft, other_items),
            written_floats=frozenset(draft.written_floats),
            set_floats=frozenset(value for value in literals if type(value) is float),
            constants=FrozenDict(self._constants),
            types=FrozenDict(self._types),
            relations=FrozenDict(relations),
            rules=rules,
            facts=facts,
            fact_positions=positions,
            as_written=FrozenDict(self._as_written),
            warnings=tuple(dict.fromkeys(draft.diagnostics)),
        )

    def _relations_read(self) -> set[str]:
        """Those that something evaluated here may read. The facts of the others need not be in the database."""
        dependencies = self._dependencies
        priorities = [rule.priority for rule in self._program.rules if not isinstance(rule.priority, nodes.Literal)]
        reached = {*dependencies.wanted, *mentioned((*priorities, *self._program.capacities))}
        pending = list(reached)
        for job in pending:
            fresh = {*dependencies.needs.get(job, ()), *dependencies.soft_needs.get(job, ())} - reached
            reached |= fresh
            pending += fresh
        return {str(name) for kind, name in reached if kind == "relation"}

    def _written_facts(self) -> tuple[Sequence[Fact], Sequence[Position]]:
        """The facts, each once, and their positions."""
        placed: dict[Fact, Position] = {}
        for name, row, position in chain.from_iterable(self._facts):
            placed.setdefault((name, self._typed(name, row, position)), position)
        self._check_typed_values()
        if any(relation.key for relation in self._program.relations.values()):
            from prodsys.loading.merging import blocks_of

            self._check_keys(list(blocks_of((*fact, position) for fact, position in placed.items())))
        self._check_strings(lambda: [[value for _, row in placed for value in row]])
        return tuple(placed), tuple(placed.values())

    def _with_loaded(self) -> tuple[Sequence[Fact], Sequence[Position]]:
        """As `_written_facts`, but a block at a time."""
        from prodsys.language.lost_records import lost_records
        from prodsys.loading.merging import Merger, batches_of_values

        draft = self._draft
        merger = Merger(draft.initial, self._facts, self._loaded)
        relations = self._program.relations  # a key says that identical rows are the same record
        repeats = {name: repeat for name, repeat in merger.repeats.items() if not relations[name].key}
        self._program = self._program.replace(repeats=FrozenDict(repeats))
        blocks = list(map(self._typed_block, merger.blocks))
        self._check_typed_values()
        if any(relation.key for relation in relations.values()):
            self._check_keys(blocks)
        others = (*draft.constants.values(), *chain.from_iterable(draft.types.values()), *draft.initial)
        draft.diagnostics += lost_records(self._program, others)
        self._check_strings(lambda: batches_of_values(blocks))
        return merger.merged(blocks)

    def _check_keys(self, blocks: Sequence[Block]) -> None:
        from prodsys.loading.keys import key_errors

        if self._is_resolved:  # otherwise a value may stand in for something that had an error
            self._draft.diagnostics += key_errors(self._program, blocks)

    def _evaluate(self, roots: list[Job]) -> None:
        dependencies = self._dependencies
        for group in dependencies.order(roots) if roots else ():
            job = group[0]
            if job in self._done:
                continue
            self._done.update(group)
            if dependencies.is_cycle(group):
                self._report_cycle(group)
                self._broken.update(group)
            elif not self._broken.isdisjoint(dependencies.needs[job]) or not self._may_run(job):
                self._broken.add(job)
            else:
                try:
                    self._do(job)
                except (RunError, InputError) as error:
                    self._draft.diagnostics += error.diagnostics
                    self._broken.add(job)

    def _may_run(self, job: Job) -> bool:
        """A draft with errors has holes, so only what has none is evaluated, to check values against."""
        kind, name = job
        if self._is_resolved:
            return True
        if kind == "constant":
            return _is_fixed(self._draft.constants[str(name)].value)
        return kind == "type" and name not in self._draft.poisoned and all(map(_is_fixed, self._draft.types[str(name)]))

    def _report_cycle(self, group: list[Job]) -> None:
        names = ", ".join(f"{kind} {name}" for kind, name in group if kind != "item")
        for kind, name in group:
            if kind in ("constant", "type"):
                position = (
                    self._draft.constants[str(name)].position
                    if kind == "constant"
                    else self._draft.types[str(name)][0].position
                )
                hint = f'write "{name}" if you mean the string' if len(group) == 1 else f"the circle is: {names}"
                self._draft.diagnostics.append(Diagnostic(f"{kind} {name} is defined by way of itself", position, hint))
                return
        for _, index in group:
            if isinstance(index, int):
                hint = "derive these facts too"
                self._draft.diagnostics.append(
                    Diagnostic(
                        f"these facts rest on themselves, by way of {names}", self._draft.initial[index].position, hint
                    )
                )
                return

    def _do(self, job: Job) -> None:
        kind, name = job
        if isinstance(name, int):
            item = self._draft.initial[name]
            if isinstance(item, Load):
                self._load(name, item)
            else:
                self._add(name, self._item_facts(item))
        elif kind == "constant":
            definition = self._draft.constants[name]
            self._constants[name] = self._matcher.value(Origin(f"const {name}", definition.position), definition.value)
        elif kind == "type":
            members: dict[Value, None] = {}
            for part in self._draft.types[name]:
                found = list(islice(self._members(name, part), MAX_TYPE_SIZE + 1))
                if name in self._program.decimal_types:
                    found = [in_decimal_form(0, each) for each in found]
                elif name in self._program.float_types:  # of 2 and 2.0, the order of the facts must not pick one
                    integers = {each: each for each in found if type(each) is int}
                    found = [integers.get(each, each) for each in found]
                members.update(dict.fromkeys(found))
                if len(members) > MAX_TYPE_SIZE:
                    hint = "test a range with `in` where it is needed, and leave it unnamed"
                    raise InputError(f"a type may have at most {MAX_TYPE_SIZE:,} members", part.position, hint)
            self._types[name] = FrozenDict(members)
        elif kind == "relation" and name in self._dependencies.derived:
            stratum = self._dependencies.derived[name]
            if name == stratum.relations[0]:
                fixpoint_of(self._matcher, stratum).saturate()

    def _members(self, name: str, part: TypePart) -> Iterable[Value]:
        members, position = part.members, part.position
        match members:
            case nodes.ListOf((nodes.Literal(value),)):
                return (value,)
            case nodes.Aggregate(element=element, conditions=conditions):
                pass
            case _:
                element = nodes.Variable("member")
                conditions = (nodes.Member(element, members, position),)
        query = self._matcher.query(Origin(f"type {name}", position), (), conditions, (element,), in_order=True)
        return (value for (value,) in query(ONCE))

    def _load(self, index: int, item: Load) -> None:
        from prodsys.datafiles.load import read_records

        relation = self._with_defaults(self._program.relations[item.relation])
        records = read_records(item.path, relation, self._types, item.position, self._draft.diagnostics, item.sheet)
        self._loaded[index] = records = records._replace(blocks=list(map(self._stored_block, records.blocks)))
        if relation.name in self._read:
            rows = chain.from_iterable(block.rows for block in records.blocks)
            self._database.add_facts(zip(repeat(relation.name), rows))

    def _item_facts(self, item: nodes.Effect) -> Iterator[PlacedFact]:
        changes = Changes(self._program, self._database, "facts")
        self._matcher.effects(Origin("facts", item.position), (), (item,))(changes, ())
        for name, row, effect in changes.assertions():
            yield name, row, effect.position

    def _add(self, index: int, facts: Iterable[PlacedFact]) -> None:
        """Convert values by the built-in types now; the declared types may not be known yet."""
        for name, row, position in facts:
            if tuple(map(type, row)) not in self._fitting[name]:
                row = self._stored(self._program.relations[name], row, position)
            self._facts[index].append((name, row, position))
        self._database.add_facts((name, row) for name, row, _ in self._facts[index] if name in self._read)

    def _stored_block(self, block: Block) -> Block:
        """The classes of a column's values show whether `_stored` has anything to do."""
        from prodsys.language.fact_sequence import one_of_each_class

        relation, columns = self._program.relations[block.relation], list(block.columns())
        if all(
            (type(value) is not float or field.type == "float")
            and (
                _is_member_form(field, value) if field.has_members else self._is_unchanged(relation.name, column, value)
            )
            for column, field in enumerate(relation.fields)
            for value in one_of_each_class(columns[column])
        ):
            return block
        return block.with_rows(map(self._stored, repeat(relation), block.rows, block.positions))

    def _stored(self, relation: Relation, row: Row, position: Position) -> Row:
        name, reported = relation.name, len(self._draft.diagnostics)
        pairs = list(zip(relation.fields, row, strict=True))
        stored = tuple(
            _member_form(field, value) if field.has_members else self._checked(name, column, value, position)
            for column, (field, value) in enumerate(pairs)
        )
        if any(type(value) is float and field.type != "float" for field, value in pairs):  # it depends on the value
            if self._program.players:
                as_written = (
                    new if field.type in ("int", "float") else old
                    for (field, old), new in zip(pairs, stored, strict=True)
                )
                self._as_written.setdefault((name, stored), tuple(as_written))
        elif all(a is b for a, b in zip(stored, row, strict=True)) and len(self._draft.diagnostics) == reported:
            if Decimal not in (kinds := tuple(map(type, row))):  # another may have more places
                self._fitting[name].add(kinds)
        return stored

    def _new_checker(self, name: str, column: int) -> Callable[[Value], Value]:
        relation = self._program.relations[name]
        field = relation.fields[column]
        if not field.has_members or field.type in self._types:
            return field_checker(relation, column, self._types)
        return lambda value: value

    def _checked(self, relation: str, column: int, value: Value, position: Position) -> Value:
        try:
            return self._checker(relation, column)(value)
        except (WrongType, OverflowError) as error:
            if value is not None or self._is_resolved:  # otherwise it stands in for something that had an error
                is_early = len(self._draft.diagnostics) < MOST_SUGGESTIONS
                hint = error.hint if isinstance(error, WrongType) and is_early else ""
                self._draft.diagnostics.append(Diagnostic(str(error), position, hint))
            return value

    def _is_unchanged(self, relation: str, column: int, value: Value) -> bool:
        """Whether the field takes the value in the form that it has."""
        try:
            return type(self._checker(relation, column)(value)) is type(value)
        except (WrongType, OverflowError):
            return False

    def _typed(self, name: str, row: Row, position: Position) -> Row:
        """The row, checked against the declared types, and with their members' forms."""
        for column in self._typed_columns[name]:
            if (member := self._checked(name, column, row[column], position)) is not row[column]:
                row = (*row[:column], member, *row[column + 1 :])
        return row

    def _typed_block(self, block: Block) -> Block:
        name, typed = block.relation, self._typed_columns[block.relation]
        columns = list(block.columns()) if typed else []
        if all(self._is_unchanged(name, column, value) for column in typed for value in set(columns[column])):
            return block
        return block.with_rows(map(self._typed, repeat(name), block.rows, block.positions))

    def _check_typed_values(self) -> None:
        for coercion, position in self._draft.typed_values:
            term, name, column = coercion.value, coercion.relation, coercion.column
            if isinstance(term, nodes.Literal):
                self._checked(name, column, term.value, position)
            elif isinstance(term, nodes.Constant) and term.name in self._constants:
                self._checked(name, column, self._constants[term.name], position)

    def _literal(self, expression: nodes.Expression, origin: Origin) -> nodes.Literal | None:
        """The expression's value; None if it, or something that it depends on, has an error."""
        if isinstance(expression, nodes.Literal):
            return expression
        inputs = mentioned(expression)
        self._evaluate([job for job in inputs if job not in self._done])
        if self._is_resolved and self._broken.isdisjoint(inputs):
            try:
                return nodes.Literal(self._matcher.value(origin, expression), span=expression.span)
            except RunError as error:
                self._draft.diagnostics += error.diagnostics
        return None

    def _with_defaults(self, relation: Relation) -> Relation:
        fields = list(relation.fields)
        for column, field in enumerate(fields):
            if field.default is not None:
                default = self._literal(field.default, Origin(f"relation {relation.name}", relation.position))
                if default is not None and _changes_form(field, default.value):
                    value = self._checked(relation.name, column, default.value, relation.position)
                    default = default.replace(value=value)
                fields[column] = field.replace(default=default)
        return relation.replace(fields=tuple(fields))

    def _with_priority(self, rule: Rule) -> Rule:
        priority = self._literal(rule.priority, Origin(f"rule {rule.name}", rule.position))
        if priority is None:
            return rule
        if type(priority.value) is Decimal:
            priority = priority.replace(value=float(priority.value))
        if type(priority.value) not in (int, float) and (priority.value is not None or self._is_resolved):
            message = f"the priority of {rule.name} is {written(priority.value)}, not a number"
            hint = suggest(str(priority.value), self._constants, "give a number, or a constant")
            self._draft.diagnostics.append(Diagnostic(message, rule.position, hint))
        return rule.replace(priority=priority)

    def _check_timing(self) -> None:
        """Durations that are constants, and capacities, unless rules or Python have yet to give their facts."""
        from prodsys.matching.capacities import capacities

        program, diagnostics = self._program, self._draft.diagnostics
        for operator in program.operators if self._is_resolved else ():
            if isinstance(operator.duration, nodes.Constant):
                if not is_amount(value := self._constants.get(operator.duration.name, 0)):
                    message = f"the duration of {operator.name} is {written(value)}"
                    diagnostics.append(Diagnostic(message, operator.position, "give a number of 0 or more"))
        is_early = bool(program.rules and reads(program.capacities, program.functions))
        if is_early or any(each.body is None for each in program.functions.values()):
            return
        inputs = mentioned(program.capacities)
        self._evaluate([job for job in inputs if job not in self._done])
        if not self._draft.failed and self._broken.isdisjoint(inputs):
            try:
                capacities(self._matcher)
            except RunError as error:
                diagnostics += error.diagnostics

    def _check_strings(self, batches: Callable[[], Iterable[Sequence[Value]]]) -> None:
        """Warns of strings that are tested for, and look misspelt. The batches have all the values of the facts."""
        draft = self._draft
        unproduced = draft.tested_strings.keys() - draft.produced_strings
        if not (self._is_resolved and unproduced):
            return
        others = [*draft.produced_strings, *self._constants.values()]
        for values in chain([others], batches()):
            unproduced.difference_update(values)
            if not unproduced:
                return
        produced = _first_strings(chain([others], batches()), _MAX_STRINGS_COMPARED)
        candidates = [*self._constants, *draft.program.decisions, *produced]
        for name in islice(filter(unproduced.__contains__, draft.tested_strings), MOST_SUGGESTIONS):
            if hint := suggest(name, candidates):
                position = draft.tested_strings[name]
                draft.diagnostics.append(Diagnostic(f"nothing produces the value {name}", position, hint, "warning"))


def _member_form(field: Field, value: Value) -> Value:
    """For a field of a declared type, whose members may not be known yet."""
    return in_decimal_form(0, value) if field.is_decimal else untyped_form(value)


def _is_member_form(field: Field, value: Value) -> bool:
    return type(_member_form(field, value)) is type(value)


def _changes_form(field: Field, default: Value) -> bool:
    return not field.has_members and (field.is_decimal or (field.type == "float" and type(default) in (int, Decimal)))


def _first_strings(batches: Iterable[Sequence[Value]], number: int) -> list[str]:
    """So many of the distinct strings among the values, in order."""
    first: list[str] = []
    for values in batches:
        is_full = len(first) == number
        if strings := {value for value in values if type(value) is str and (not is_full or value < first[-1])}:
            first = sorted(first + list(strings.difference(first)))[:number]
    return first


def _is_fixed(node: object) -> bool:
    """Whether it is made of literals, constants and types alone, with no hole left by an error."""
    match node:
        case nodes.Literal(value):
            return value is not None
        case TypePart(members):
            return _is_fixed(members)
        case nodes.ListOf(items):
            return bool(items) and all(map(_is_fixed, items))
        case nodes.Range(low, high):
            return _is_fixed(low) and _is_fixed(high)
    return isinstance(node, nodes.Constant | nodes.TypeSet)
