"""Initialization: evaluates a draft's constants, types and initial facts, and checks what depends on them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, islice

from prodsys.database.changes import Changes
from prodsys.database.tables import Database
from prodsys.database.types import field_checker
from prodsys.errors import Diagnostic, InputError, Position, RunError
from prodsys.files import identity
from prodsys.language import nodes
from prodsys.language.program import BUILTIN_TYPES, FrozenDict, Program, Relation, Repeat, Rule
from prodsys.language.resolve.draft import Draft, Load, TypePart
from prodsys.language.syntax.hints import MOST_SUGGESTIONS
from prodsys.language.values import Fact, Row, Value, WrongType, untyped_form, written
from prodsys.limits import Budget, Meter
from prodsys.loading.dependencies import Dependencies, Job, is_plain_fact, mentioned
from prodsys.matching.codegen.effects import effects_code
from prodsys.matching.datalog.views import fixpoint_of
from prodsys.matching.queries import ONCE, Matcher, Origin
from prodsys.text import suggest

MAX_TYPE_SIZE = 2_000_000
_MAX_STRINGS_COMPARED = 5_000

PlacedFact = tuple[str, Row, Position]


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
        self._as_written: dict[Fact, Row] = {}
        self._loaded: dict[str, list[int]] = {}  # for each relation, the items that load it

    def program(self) -> Program:
        draft = self._draft
        for index, item in enumerate(draft.initial):
            if is_plain_fact(item):
                assert isinstance(item, nodes.Assert)
                row = tuple([argument.value for argument in item.arguments if isinstance(argument, nodes.Literal)])
                self._add(index, [(item.relation, row, item.position)])
        self._evaluate(self._dependencies.wanted)
        relations = {name: self._with_defaults(relation) for name, relation in draft.program.relations.items()}
        rules = tuple(map(self._with_priority, draft.program.rules))
        facts = [fact for facts in self._facts for fact in facts]
        self._check_types(facts)
        placed: dict[tuple[str, Row], Position] = {}
        for name, row, position in facts:
            placed.setdefault((name, row), position)
        if self._loaded and len(placed) < len(facts):
            from prodsys.language.lost_records import lost_records

            self._program = self._program.replace(repeats=FrozenDict(self._repeats()))
            others = (*draft.constants.values(), *chain.from_iterable(draft.types.values()), *draft.initial)
            draft.diagnostics += lost_records(self._program, others)
        if self._is_resolved:
            draft.diagnostics += self._misspelt_strings(facts)
        literals = (each.value.value for each in draft.constants.values() if isinstance(each.value, nodes.Literal))
        return self._program.replace(
            written_floats=frozenset(draft.written_floats),
            set_floats=frozenset(value for value in literals if type(value) is float),
            constants=FrozenDict(self._constants),
            types=FrozenDict(self._types),
            relations=FrozenDict(relations),
            rules=rules,
            facts=tuple(placed),
            fact_positions=tuple(placed.values()),
            as_written=FrozenDict(self._as_written),
            warnings=tuple(dict.fromkeys(draft.diagnostics)),
        )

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
            self._add(name, self._item_facts(item))
            if isinstance(item, Load):
                self._loaded.setdefault(item.relation, []).append(name)
        elif kind == "constant":
            definition = self._draft.constants[name]
            self._constants[name] = self._matcher.value(Origin(f"const {name}", definition.position), definition.value)
        elif kind == "type":
            members: dict[Value, None] = {}
            for part in self._draft.types[name]:
                found = list(islice(self._members(name, part), MAX_TYPE_SIZE + 1))
                if name in self._program.float_types:  # of 2 and 2.0, the order of the facts must not pick one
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

    def _item_facts(self, item: nodes.Effect | Load) -> Iterator[PlacedFact]:
        if isinstance(item, Load):
            from prodsys.datafiles.load import read_records

            relation = self._with_defaults(self._program.relations[item.relation])
            for row, position in read_records(item.path, relation, self._types, item.position, self._draft.diagnostics):
                yield relation.name, row, position
            return
        changes = Changes(self._program, "facts")
        effects_code(self._program, "facts", (), (item,), self._database).bind(self._database)(changes, ())
        for change in filter(None, changes.requests):
            yield change.table.name, change.row, change.effect.position

    def _add(self, index: int, facts: Iterable[PlacedFact]) -> None:
        """Convert values by the built-in types now; the declared types may not be known yet."""
        for name, row, position in facts:
            if tuple(map(type, row)) not in self._fitting[name]:
                row = self._stored(self._program.relations[name], row, position)
            self._facts[index].append((name, row, position))
        self._database.add_facts((name, row) for name, row, _ in self._facts[index])

    def _stored(self, relation: Relation, row: Row, position: Position) -> Row:
        name, reported = relation.name, len(self._draft.diagnostics)
        pairs = list(zip(relation.fields, row, strict=True))
        stored = tuple(
            self._checked(name, column, value, position) if field.type in BUILTIN_TYPES else untyped_form(value)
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
            self._fitting[name].add(tuple(map(type, row)))
        return stored

    def _new_checker(self, name: str, column: int) -> Callable[[Value], Value]:
        relation = self._program.relations[name]
        kind = relation.fields[column].type
        if kind in BUILTIN_TYPES or kind in self._types:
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

    def _check_types(self, facts: list[PlacedFact]) -> None:
        columns = {
            name: [column for column, field in enumerate(relation.fields) if field.type not in BUILTIN_TYPES]
            for name, relation in self._program.relations.items()
        }
        for place, (name, row, position) in enumerate(facts):
            for column in columns[name]:
                if (member := self._checked(name, column, row[column], position)) is not row[column]:
                    row = (*row[:column], member, *row[column + 1 :])
                    facts[place] = name, row, position
        for coercion, position in self._draft.typed_values:
            term, name, column = coercion.value, coercion.relation, coercion.column
            if isinstance(term, nodes.Literal):
                self._checked(name, column, term.value, position)
            elif isinstance(term, nodes.Constant) and term.name in self._constants:
                self._checked(name, column, self._constants[term.name], position)

    def _repeats(self) -> Iterator[tuple[str, Repeat]]:
        initial = self._draft.initial
        for name, indexes in self._loaded.items():
            files = {identity(item.path): index for index in indexes if isinstance(item := initial[index], Load)}
            firsts: dict[Row, Position] = {}
            rows = (fact for index in sorted(files.values()) for fact in self._facts[index])
            repeats = [(row, position) for _, row, position in rows if firsts.setdefault(row, position) is not position]
            for row, position in repeats[:1]:
                yield name, Repeat(row, firsts[row], position, len(repeats))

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
                if default is not None and field.type == "float" and type(default.value) is int:
                    value = self._checked(relation.name, column, default.value, relation.position)
                    default = default.replace(value=value)
                fields[column] = field.replace(default=default)
        return relation.replace(fields=tuple(fields))

    def _with_priority(self, rule: Rule) -> Rule:
        priority = self._literal(rule.priority, Origin(f"rule {rule.name}", rule.position))
        if priority is None:
            return rule
        if type(priority.value) not in (int, float) and (priority.value is not None or self._is_resolved):
            message = f"the priority of {rule.name} is {written(priority.value)}, not a number"
            hint = suggest(str(priority.value), self._constants, "give a number, or a constant")
            self._draft.diagnostics.append(Diagnostic(message, rule.position, hint))
        return rule.replace(priority=priority)

    def _misspelt_strings(self, facts: list[PlacedFact]) -> Iterator[Diagnostic]:
        draft = self._draft
        if draft.tested_strings.keys() <= draft.produced_strings:
            return
        values = (value for _, row, _ in facts for value in row)
        produced = draft.produced_strings | {v for v in (*values, *self._constants.values()) if isinstance(v, str)}
        candidates = [*self._constants, *draft.program.decisions, *sorted(produced)[:_MAX_STRINGS_COMPARED]]
        unproduced = (entry for entry in draft.tested_strings.items() if entry[0] not in produced)
        for name, position in islice(unproduced, MOST_SUGGESTIONS):
            if hint := suggest(name, candidates):
                yield Diagnostic(f"nothing produces the value {name}", position, hint, "warning")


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
