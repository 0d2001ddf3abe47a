"""An interpreter's state as a document: lists, mappings and scalars, as JSON has them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

from prodsys.database.types import plain_value
from prodsys.language.analysis import called
from prodsys.language.askables import is_hidden
from prodsys.language.program import Program
from prodsys.matching.answers import NO, replies_to
from prodsys.rules.cases.definitions import statements_of
from prodsys.rules.cases.model import CASE, DERIVED, FORMAT, REFERENCE, VERSION, fields_of
from prodsys.rules.cases.outlines import outline_of, recorded_names
from prodsys.rules.cycle.compiled_rule import CompiledRule
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.provenance.revisions import STATEMENTS
from prodsys.rules.cycle.snapshots import Entry, Layout, Reader, stored

Document = dict[str, Any]


def document_of(interpreter: Interpreter) -> Document:
    program, database, memory = interpreter.rule_set.program, interpreter.database, interpreter.memory
    reader, derived = Reader(interpreter), program.derived()
    names = [name for name in program.relations if not is_hidden(name)]
    present = {name: reader.facts(database.table(name), name in derived) for name in names}
    denied: dict[str, list[Entry]] = {replies_to(name): [] for name in names}
    departures = _departures(interpreter, reader, denied)
    statements = statements_of(interpreter.rule_set.written, memory.revisions)
    reassertions = _reassertions(interpreter, reader)
    rules = _rules(interpreter, reader)
    _note_given(interpreter, reader, present)
    changed = _changed_relations(interpreter)
    relations: list[Document] = [
        {
            "relation": name,
            "kind": DERIVED if name in derived else CASE if name in changed else REFERENCE,
            "fields": [list(field) for field in fields_of(program.relations[name]).items()],
            "statements": list(map(list, statements[name])),
            "revised": list(memory.revisions.relations.get(name, (0, STATEMENTS))),
            "present": present[name],
            "past": [entry for _, entry in sorted(reader.past.get(name, {}).items())],
            "denied": sorted(denied[replies_to(name)], key=itemgetter(0)),
        }
        for name in names
    ]
    strategy = interpreter.strategy
    known = (
        {entry[0] for each in relations for entry in (*each["present"], *each["past"])} if memory.given_later else ()
    )
    return {
        "format": FORMAT,
        "version": VERSION,
        "clock": database.clock,
        "cycles": interpreter.firings,
        "focus": interpreter.focus[:],
        "halted": interpreter.halted,
        "strategy": None if strategy.name == program.strategy else strategy.name,
        "seed": stored(plain_value(strategy.seed)),
        "given": len(memory.initial),
        "given_later": sorted(age for age in memory.given_later if age in known),
        "history": memory.notes(),
        "facts": relations,
        "rules": rules,
        "departures": departures,
        "reassertions": reassertions,
    }


def _departures(interpreter: Interpreter, reader: Reader, denied: Mapping[str, list[Entry]]) -> list[Entry]:
    """Each "no" among them goes into `denied`. An `unknown` settled nothing, so no explanation needs it."""
    memory, found = interpreter.memory, []
    for place in range(memory.departures()):
        gone = memory.departure(place)
        if not is_hidden(gone.relation):
            reader.note_gone(memory.departure_table(place), memory.departure_row(place), gone.age)
            found.append([gone.age, gone.time, gone.was_modified, reader.note_firing(gone.remover)])
        elif gone.row[-1] == NO:
            denied[gone.relation].append([gone.age, 0, *map(stored, gone.row[:-2])])
            found.append([gone.age, gone.time, False, 0])
    return found


def _reassertions(interpreter: Interpreter, reader: Reader) -> list[Entry]:
    memory = interpreter.memory
    if not (again := memory.reassertions()):
        return []
    places = range(memory.departures())
    gone = {(memory.departure_table(at), memory.departure_row(at)): memory.departure_age(at) for at in places}
    return sorted(
        [gone.get((table, row)) or table.age(row), list(map(reader.note_firing, firings)), uncounted]
        for table, row, firings, uncounted in again
        if not is_hidden(table.name)
    )


def _note_given(interpreter: Interpreter, reader: Reader, present: Mapping[str, list[Entry]]) -> None:
    """`why_not` knows of those that have gone, however long ago."""
    initial = interpreter.memory.initial
    if sum(entry[0] <= len(initial) for entries in present.values() for entry in entries) < len(initial):
        for age, (name, row) in enumerate(initial, 1):
            if interpreter.database.table(name).age_of(row) != age:
                reader.past.setdefault(name, {}).setdefault(age, [age, 0, *map(stored, row)])


def _changed_relations(interpreter: Interpreter) -> set[str]:
    """Those whose facts are not just the program's own."""
    program, table = interpreter.rule_set.program, interpreter.database.table
    sizes = Counter(name for name, _ in program.facts)
    changed = {name for name in program.relations if len(table(name)) != sizes[name]}
    changed.update(name for name, row in program.facts if name not in changed and row not in table(name))
    return changed


def _rules(interpreter: Interpreter, reader: Reader) -> list[Document]:
    states = interpreter.network.states
    current = [each for each in interpreter.rule_set.rules if each in states or each in reader.firings]
    earlier = sorted(reader.firings.keys() - set(current), key=lambda compiled: min(reader.firings[compiled]))
    documents = [_rule(interpreter, reader, compiled, True) for compiled in current]
    documents += [_rule(interpreter, reader, compiled, False) for compiled in earlier]
    return [document for document in documents if document]


def _rule(interpreter: Interpreter, reader: Reader, compiled: CompiledRule, is_current: bool) -> Document | None:
    """None if it has never fired."""
    program, database = interpreter.rule_set.program, interpreter.database
    state = interpreter.network.state_of(compiled) if is_current else None
    matches = [match for _, match in sorted(reader.firings.get(compiled, {}).items())]
    if not (matches or (state is not None and (state.last_fired or state.has_record()))):
        return None
    outline = outline_of(compiled, program)
    layout = Layout(database, compiled, outline.variables)
    recorded = recorded_names(compiled, outline) if is_current else []
    # Firings of an earlier text with the same conditions share the layout of the present one.
    checker = next((each for each in interpreter.rule_set.rules if _shares_layout(each, compiled)), None)
    lapsed = []
    if checker is not None and checker.volatile and not _calls_out(checker, program):
        lapsed = reader.lapsed(interpreter.network.state_of(checker), layout, matches)
    return outline._asdict() | {
        "patterns": [pattern._asdict() for pattern in outline.patterns],
        "last_fired": 0 if state is None else state.last_fired,
        "recorded": recorded,
        "fired": [] if state is None else reader.fired_rows(state, layout, recorded),
        "firings": reader.firing_rows(layout, matches),
        "lapsed": lapsed,
    }


def _shares_layout(current: CompiledRule, compiled: CompiledRule) -> bool:
    return current.patterns is compiled.patterns


def _calls_out(compiled: CompiledRule, program: Program) -> bool:
    """Saving calls no supplied function."""
    return any(function.body is None for function in called(compiled.volatile, program.functions))
