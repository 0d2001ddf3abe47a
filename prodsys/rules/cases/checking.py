"""Reads a document of format 2 into a `SavedCase`. All that the kernels rely on is checked here."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from math import isnan
from operator import itemgetter, le, lt
from typing import Any

from prodsys.database.types import plain_value
from prodsys.language.askables import is_hidden
from prodsys.language.program import STRATEGIES
from prodsys.language.values import VALUE_TYPES, Row, Value, to_python
from prodsys.rules.cases.model import DERIVED, KINDS, Rows, SavedCase, SavedRelation, SavedRule, Statement, Unfit
from prodsys.rules.cycle.former_rules import Outline, PatternOutline
from prodsys.rules.cycle.provenance.revisions import CAUSES, Revision

MOST_TICKS = 1 << 50  # an age must be a whole number that a word holds, with room to go on
_MOST_LINES = 10_000_000
_PLAIN = frozenset({int, str, type(None)})
_KINDS = {int: "a whole number", str: "a string", bool: "true or false", list: "a list", dict: "a mapping"}
_RESTORE = "restore it from a copy; to change a case, load it, change it and save it"


def damaged(problem: str, relation: str = "", age: int = 0) -> Unfit:
    return Unfit(f"this saved case is damaged: {problem}", _RESTORE, relation, age)


def value_of(stored: Any) -> Value:
    """Raises `ValueError` or `ArithmeticError` if it is none."""
    if type(stored) is dict and len(stored) == 1:
        ((tag, text),) = stored.items()
        if tag in VALUE_TYPES and not isinstance(text, list | dict):
            return plain_value(VALUE_TYPES[tag].restored(str(text)))
    return plain_value(stored)


class Part:
    """A mapping in the document, with words for where it is."""

    def __init__(self, content: object, name: str) -> None:
        if type(content) is not dict:
            raise damaged(f"{name} is not a mapping")
        self.content: dict[str, Any] = content
        self.name = name

    def fault(self, key: str, problem: str) -> Unfit:
        return damaged(f"`{key}` of {self.name} {problem}")

    def get(self, key: str, kind: type) -> Any:
        if type(self.content.get(key)) is not kind:
            raise self.fault(key, f"is not {_KINDS[kind]}" if key in self.content else "is missing")
        return self.content[key]

    def number(self, key: str, most: int, least: int = 0) -> int:
        return self.within(key, [self.get(key, int)], least, most)[0]

    def within(self, key: str, numbers: list[Any], least: int, most: int) -> list[int]:
        if numbers and not (set(map(type, numbers)) == {int} and least <= min(numbers) and max(numbers) <= most):
            raise self.fault(key, f"has a number that is not a whole one from {least} to {most}")
        return numbers

    def texts(self, key: str) -> list[str]:
        if not set(map(type, self.get(key, list))) <= {str}:
            raise self.fault(key, "is not a list of strings")
        return list(self.content[key])

    def names(self, key: str, among: Iterable[str] | None = None) -> list[str]:
        names = self.texts(key)
        if len(set(names)) < len(names) or not (among is None or set(names).issubset(among)):
            raise self.fault(key, "has a name twice, or an unknown one")
        return names

    def columns(self, key: str, width: int) -> list[list[Any]]:
        rows = self.get(key, list)
        if not (set(map(type, rows)) <= {list} and set(map(len, rows)) <= {width}):
            number = next(n for n, row in enumerate(rows, 1) if type(row) is not list or len(row) != width)
            raise damaged(f"entry {number} in `{key}` of {self.name} is not a list of {width}")
        return [list(map(itemgetter(column), rows)) for column in range(width)]

    def values(self, key: str, column: list[Any], takes_rows: bool = False) -> list[Value]:
        kinds = set(map(type, column))
        if kinds <= _PLAIN:
            return column
        if kinds == {float} and not any(map(isnan, column)):
            return [value + 0.0 for value in column]  # -0.0 is 0.0
        found: list[Value] = []
        try:
            for each in column:
                found.append(tuple(map(value_of, each)) if takes_rows and type(each) is list else value_of(each))
        except (ValueError, ArithmeticError) as error:
            raise damaged(f"entry {len(found) + 1} in `{key}` of {self.name}: {error}") from None
        return found

    def rows(self, key: str, columns: Sequence[list[Any]]) -> list[Row]:
        return list(zip(*columns, strict=True)) if columns else [()] * len(self.content[key])


def checked_case(document: object) -> SavedCase:
    """The document is emptied, as its lists take more memory than the facts will."""
    top = Part(document, "the case")
    clock, cycles = top.number("clock", MOST_TICKS), top.number("cycles", MOST_TICKS)
    relations: dict[str, SavedRelation] = {}
    for entry in top.get("facts", list):
        relation = _relation(entry, clock, cycles)
        if relations.setdefault(relation.name, relation) is not relation:
            raise damaged(f"it has the relation {relation.name} twice", relation.name)
    rules = [_rule(entry, clock, cycles) for entry in top.get("rules", list)]
    ages, times, modified, removers = top.columns("departures", 4)
    top.within("departures", ages + times, 1, clock)
    top.within("departures", removers, 0, cycles)
    if not (set(map(type, modified)) <= {bool} and all(map(lt, ages, times)) and all(map(le, times, times[1:]))):
        raise top.fault("departures", "is not in order of time")
    focus, strategy = top.texts("focus"), top.content.get("strategy")
    if focus[:1] != ["main"]:
        raise top.fault("focus", "does not start with main")
    if strategy not in (None, *STRATEGIES):
        raise top.fault("strategy", "is unknown")
    seed = to_python(top.values("seed", [top.content.get("seed")])[0])
    if not isinstance(seed, int):
        raise top.fault("seed", "is not a whole number")
    case = SavedCase(
        clock,
        cycles,
        focus,
        top.get("halted", bool),
        strategy,
        seed,
        top.number("given", clock),
        top.within("given_later", top.get("given_later", list), 1, clock),
        top.get("history", dict),
        relations,
        rules,
        top.rows("departures", [ages, times, modified, removers]),
        _reassertions(top, clock, cycles),
    )
    top.content.clear()
    _check_references(case)
    return case


def _reassertions(top: Part, clock: int, most: int) -> list[Row]:
    ages, cycles, uncounted = top.columns("reassertions", 3)
    if not set(map(type, cycles)) <= {list} or len(set(top.within("reassertions", ages, 1, clock))) < len(ages):
        raise top.fault("reassertions", "is not a list of ages, each with its cycles")
    for each in cycles:
        top.within("reassertions", each, 1, most)
    return top.rows("reassertions", [ages, cycles, top.within("reassertions", uncounted, 0, MOST_TICKS)])


def _relation(entry: object, clock: int, cycles: int) -> SavedRelation:
    name = Part(entry, "an entry of `facts`").get("relation", str)
    part = Part(entry, f"relation {name}")
    names, types = part.columns("fields", 2)
    if not set(map(type, names + types)) <= {str} or len(set(names)) < len(names):
        raise part.fault("fields", "is not a list of names and types")
    kind = part.get("kind", str)
    if kind not in KINDS or is_hidden(name):
        raise part.fault("kind", f"is not one of {', '.join(KINDS)}")

    def rows(key: str) -> Rows:
        ages, marks, *columns = part.columns(key, 2 + len(names))
        part.within(key, ages, 1, clock)
        part.within(key, marks, 0, clock if kind == DERIVED else cycles)
        if not all(map(lt, ages, ages[1:])):
            raise part.fault(key, "is not in order of age")
        return Rows(ages, marks, part.rows(key, [part.values(key, column) for column in columns]))

    digests, descriptions, times = part.columns("statements", 3)
    if not set(map(type, digests + descriptions)) <= {str}:
        raise part.fault("statements", "is not a list of digests, descriptions and times")
    statements = list(map(Statement, digests, descriptions, part.within("statements", times, 0, clock)))
    revised = part.get("revised", list)
    if len(revised) != 2 or revised[1] not in CAUSES:
        raise part.fault("revised", "is not a time and a cause")
    revision = Revision(part.within("revised", revised[:1], 0, clock)[0], revised[1])
    fields = dict(zip(names, types, strict=True))
    return SavedRelation(name, kind, fields, rows("present"), rows("past"), rows("denied"), statements, revision)


def _rule(entry: object, clock: int, cycles: int) -> SavedRule:
    name = Part(entry, "an entry of `rules`").get("name", str)
    part = Part(entry, f"rule {name}")
    variables = part.names("variables")
    outline = Outline(
        name,
        part.get("description", str),
        part.get("file", str),
        part.number("line", _MOST_LINES, 1),
        part.get("if_digest", str),
        part.get("then_digest", str),
        part.texts("conditions"),
        [_pattern(Part(each, f"a pattern of rule {name}")) for each in part.get("patterns", list)],
        variables,
        part.names("choices", variables),
        part.names("totals", variables),
        part.get("lacks_facts", bool),
    )
    recorded, count = part.names("recorded", variables), len(outline.patterns)

    def entries(key: str, numbers: int, names: list[str]) -> list[Row]:
        columns = part.columns(key, numbers + len(names))
        for column in columns[:numbers]:
            part.within(key, column, 0, MOST_TICKS)
        return part.rows(key, columns[:numbers] + [part.values(key, column, True) for column in columns[numbers:]])

    fired, firings = entries("fired", count, recorded), entries("firings", 2 + count, variables)
    part.within("firings", list(map(itemgetter(0), firings)), 1, cycles)
    times = part.within("firings", list(map(itemgetter(1), firings)), 0, clock)
    if not all(all(map(le, map(itemgetter(2 + place), firings), times)) for place in range(count)):
        raise part.fault("firings", "has one that is older than its facts")
    if fired and not set(outline.choices).issubset(recorded):
        raise part.fault("recorded", "lacks a choice")
    lapsed = part.within("lapsed", part.get("lapsed", list), 1, cycles)
    return SavedRule(outline, part.number("last_fired", cycles), recorded, fired, firings, lapsed)


def _pattern(part: Part) -> PatternOutline:
    terms = part.get("terms", dict)
    if not set(map(type, chain(terms, terms.values()))) <= {str}:
        raise part.fault("terms", "is not a mapping of strings")
    return PatternOutline(part.get("relation", str), terms, part.get("alias", str))


def _check_references(case: SavedCase) -> None:
    """Each age names one fact and each cycle one firing; and what made a fact came before it."""
    ages = {name: {*each.present.ages, *each.past.ages} for name, each in case.relations.items()}
    every = sorted(case.ages())
    if not all(map(lt, every, every[1:])):
        age = next(one for one, other in pairwise(every) if one == other)
        raise damaged(f"two facts have the age {age}", age=age)
    times: dict[int, int] = {}
    for rule in case.rules:
        times.update(map(itemgetter(0, 1), rule.firings))
        for place, pattern in enumerate(rule.outline.patterns):
            used = {*map(itemgetter(place), rule.fired), *map(itemgetter(2 + place), rule.firings)}
            if missing := used.difference(ages.get(pattern.relation, ())):
                problem = f"rule {rule.outline.name} fired on a fact of {pattern.relation}, of age {min(missing)},"
                raise damaged(f"{problem} that is not there", pattern.relation)
    if len(times) < sum(len(rule.firings) for rule in case.rules):
        raise damaged("two firings have the same cycle")
    base = [each for each in case.relations.values() if each.kind != DERIVED]
    for relation in base:
        for rows in (relation.present, relation.past):
            _check_makers(relation.name, rows, times)
    if sum(age <= case.given for each in base for age in ages[each.name]) < case.given:
        raise damaged(f"some of its {case.given} given facts are not there")
    for age, cycles, _ in case.reassertions:
        if not all(times.get(cycle, -1) >= age for cycle in cycles):
            raise damaged(f"no such firing asserted the fact of age {age} again", age=age)
    past = {age for each in base for age in (*each.past.ages, *each.denied.ages)}
    for age, _, _, cycle in case.departures:
        if age not in past or (cycle and cycle not in times):
            raise damaged(f"`departures` has the age {age} twice, or without its fact or its firing")
        past.remove(age)


def _check_makers(name: str, rows: Rows, times: Mapping[int, int]) -> None:
    for age, cycle in zip(rows.ages, rows.marks, strict=True) if any(rows.marks) else ():
        if cycle and times.get(cycle, age) >= age:
            raise damaged(f"no firing in cycle {cycle} came before the fact of age {age} that it made", name, age)
