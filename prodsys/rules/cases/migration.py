"""Fits a saved case's facts to the present program: fields by name, `migrate`, and the reference relations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import repeat
from operator import itemgetter
from typing import Any

from prodsys.database.rows import RowMaker, python_row
from prodsys.errors import InputError
from prodsys.language.askables import is_hidden
from prodsys.language.values import Fact, Row, untyped_form, written_fact
from prodsys.matching.answers import NO, Subject, replies_to
from prodsys.rules.argument_checks import unexpected
from prodsys.rules.cases.checking import damaged
from prodsys.rules.cases.model import ANY_DECIMAL, DERIVED, REFERENCE, Rows, SavedCase, SavedRelation, Unfit, fields_of
from prodsys.rules.fact_views import FactViews
from prodsys.text import counted

Migrate = Callable[[str, dict[str, Any]], tuple[str, Mapping[str, Any]] | None]
MEND = "from Python, mend or drop it with load(path, migrate=...)"
_CHOOSE = 'say which to use: reference="program" or reference="saved", or in the shell `load --reference program`'


class Misfit(Exception):
    """A saved fact has no place in the present program."""


class Migration:
    """`present` and `past` have the facts that are not derived, by their relations in the present program.

    Of the reference facts, those in `withdrawn` have moved to the past, and the program's in `fresh` are still to add.
    """

    def __init__(self, case: SavedCase, views: FactViews, migrate: Migrate | None, reference: str | None) -> None:
        self.present: dict[str, Rows] = {}
        self.past: dict[str, Rows] = {}
        self.withdrawn: list[int] = []
        self.fresh: list[Fact] = []
        self.merged: dict[int, int] = {}  # from the age of a fact to that of an older one, which it now equals
        self.homes: dict[str, dict[str, None]] = defaultdict(dict)  # the relations that each one's facts have gone to
        self.migrated: set[str] = set()  # the relations in which any fact is not, or has been dropped
        self.migrate, self._case = migrate, case
        self._views, self._program = views, views.program
        self._sources: dict[str, list[SavedRelation]] = defaultdict(list)
        # Whether any value is not as it was. Even a total of no facts changes its form with their field.
        self.has_altered = any(map(self._has_other_decimals, case.relations.values()))
        base = [each for each in case.relations.values() if each.kind != DERIVED]
        for saved in base:
            self._sources[saved.name].append(saved)
            for name, rows in self._fitted(saved, saved.present, saved.kind != REFERENCE or reference != "program"):
                self._sources[name].append(saved)
                _gather(self.present, name, rows)
        for saved in base:  # history that has no place is no reason to refuse a case
            for name, rows in self._fitted(saved, saved.past, False):
                _gather(self.past, name, rows)
            for name, rows in self._fitted(saved, saved.denied, False):
                replies = ((age, 0, Subject(name, row, -1).reply_row(NO)) for age, _, row in rows.each())
                _gather(self.past, replies_to(name), Rows.of(replies))
        self.present = {name: self._distinct(name, rows) for name, rows in self.present.items()}
        self._settle_references(reference)

    def add_replies(self, replies: Mapping[Subject, tuple[int, str]]) -> None:
        """Those that stand, each with its age."""
        taken = set(self._case.ages()) if replies else set()
        for subject, (age, reply) in sorted(replies.items(), key=itemgetter(1)):
            if age in taken:
                raise damaged(f"a reply has the age {age}, which is another's", age=age)
            taken.add(age)
            self.present.setdefault(replies_to(subject.relation), Rows([], [], [])).append(
                age, 0, subject.reply_row(reply)
            )

    def unmigrated(self, saved: SavedRelation, rows: Rows) -> Rows:
        """Those facts of a derived relation that fit it as it is now."""
        view = self._views[saved.name] if saved.name in self._program.relations else None
        if view is None or not view.is_derived:
            return Rows([], [], [])
        rows = _without_decimals(saved, rows, fields_of(view.maker.relation))
        if whole := _all_by_name(view.maker, saved, rows):
            return whole
        made = ((age, mark, _attempt(view.maker, saved, row)) for age, mark, row in rows.each())
        return Rows.of((age, mark, row) for age, mark, row in made if row is not None)

    def fact(self, name: str, fields: Mapping[str, str], row: Row, is_derived: bool = False) -> Fact | None:
        """What becomes of one fact; None if it is dropped. Raises `Misfit`."""
        named: Mapping[str, Any] = dict(zip(fields, python_row(row), strict=True))
        if self.migrate is not None:
            result = migrated(self.migrate, name, dict(named))
            if result is None:
                self.migrated.add(name)
                return None
            if result[0] != name or _differs(named, result[1]):
                self.has_altered = True
                self.migrated.update((name, result[0]))
            name, named = result
        try:
            maker = (self._views[name] if is_derived else self._views.changeable(name)).maker
            return name, row_by_name(maker, named)
        except InputError as error:
            self.migrated.add(name)
            raise Misfit(error.message) from None

    def _has_other_decimals(self, saved: SavedRelation) -> bool:
        relation = self._program.relations.get(saved.name)
        types = fields_of(relation) if relation else {}
        pairs = ((kind, types.get(field, kind)) for field, kind in saved.fields.items())
        return any(("decimal" in old) != ("decimal" in new) for old, new in pairs)

    def _fitted(self, saved: SavedRelation, rows: Rows, must_fit: bool) -> list[tuple[str, Rows]]:
        view = self._views[saved.name] if saved.name in self._program.relations else None
        if view is not None and rows.ages:
            types = fields_of(view.maker.relation)
            if any(types.get(field, kind) != kind for field, kind in saved.fields.items()):
                self.has_altered = True
                self.migrated.add(saved.name)
            rows = _without_decimals(saved, rows, types)
            if self.migrate is None and not view.is_derived and (whole := _all_by_name(view.maker, saved, rows)):
                return [(saved.name, whole)]
        found: dict[str, Rows] = defaultdict(lambda: Rows([], [], []))
        for age, mark, row in rows.each():
            try:
                fact = self.fact(saved.name, saved.fields, row)
            except Misfit as error:
                if not must_fit:
                    continue
                hint = MEND + (', or leave it behind with reference="program"' if saved.kind == REFERENCE else "")
                message = f"the saved fact {written_fact(saved.name, row)} does not fit the program: {error}"
                raise Unfit(message, hint, saved.name, age) from None
            if fact is not None:
                found[fact[0]].append(age, mark, fact[1])
        self.homes[saved.name] |= dict.fromkeys(found)
        return list(found.items())

    def _distinct(self, name: str, rows: Rows) -> Rows:
        if len(set(rows.rows)) == len(rows.rows):
            return rows
        self.migrated.add(name)
        first: dict[Row, int] = {}
        self.merged |= {age: first[row] for age, _, row in rows.each() if first.setdefault(row, age) != age}
        return Rows.of(fact for fact in rows.each() if fact[0] not in self.merged)

    def _settle_references(self, reference: str | None) -> None:
        """A relation that the case has never heard of gets the program's facts, as nothing speaks against them."""
        derived, program = self._program.derived(), self._program
        given: dict[str, list[Row]] = {
            name: []
            for name in program.relations
            if not (name in derived or is_hidden(name)) and all(each.kind == REFERENCE for each in self._sources[name])
        }
        for name, row in program.facts:
            if name in given:
                given[name].append(row)
        new: dict[str, set[Row]] = {}
        disputes = {}
        for name, rows in given.items():
            saved = self.present.get(name, Rows([], [], []))
            if saved.rows == rows or (self._sources[name] and reference == "saved"):
                continue
            kept, wanted = set(saved.rows), set(rows)
            if self._sources[name] and reference is None and kept != wanted:
                disputes[name] = _difference(name, saved.rows, kept, rows, wanted)
                continue
            new[name] = wanted - kept
            gone = Rows.of(fact for fact in saved.each() if fact[2] not in wanted)
            self.present[name] = Rows.of(fact for fact in saved.each() if fact[2] in wanted)
            self.withdrawn += gone.ages
            _gather(self.past, name, gone)
        if disputes:
            message = f"the program gives other facts than this case was saved with: {'; '.join(disputes.values())}"
            raise Unfit(message, _CHOOSE, next(iter(disputes)))
        self.fresh = [(name, row) for name, row in program.facts if row in new.get(name, ())] if new else []


def _difference(name: str, saved: list[Row], kept: set[Row], given: list[Row], wanted: set[Row]) -> str:
    parts = []
    for verb, rows, others in (("gained", given, kept), ("lost", saved, wanted)):
        if only := [row for row in rows if row not in others]:
            more = f" and {counted(len(only) - 1, 'other')}" if len(only) > 1 else ""
            parts.append(f"{verb} {written_fact(name, only[0])}{more}")
    return f"{name} has {', and '.join(parts)}"


def _gather(relations: dict[str, Rows], name: str, rows: Rows) -> None:
    if name in relations:
        rows = Rows.of(sorted([*relations[name].each(), *rows.each()], key=itemgetter(0)))
    relations[name] = rows


def migrated(migrate: Migrate, name: str, fields: dict[str, Any]) -> tuple[str, Mapping[str, Any]] | None:
    match result := migrate(name, fields):
        case None | (str(), Mapping()):
            return result
    hint = "return a relation's name and a mapping of its fields, or None to drop the fact"
    raise unexpected("a relation and its fields from migrate", result, hint)


def _differs(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """To add a field, or to drop one, alters no value."""
    if before.keys() - after.keys() and after.keys() - before.keys():
        return True
    return any(
        type(after[name]) is not type(old) or after[name] != old for name, old in before.items() if name in after
    )


def _without_decimals(saved: SavedRelation, rows: Rows, types: Mapping[str, str]) -> Rows:
    """A field without a type held even 1 as a decimal while one could reach it, which none may do now."""
    plain = [kind == ANY_DECIMAL and types.get(name) == "any" for name, kind in saved.fields.items()]
    if not any(plain):
        return rows
    pairs = (zip(row, plain, strict=True) for row in rows.rows)
    return rows._replace(rows=[tuple(untyped_form(v) if is_plain else v for v, is_plain in each) for each in pairs])


def _is_nameless(names: list[str]) -> bool:
    return all(name == f"_{column}" for column, name in enumerate(names))


def row_by_name(maker: RowMaker, named: Mapping[str, Any]) -> Row:
    """Fields that had no names are known by their places."""
    if _is_nameless(list(named)):
        return maker.row(tuple(named.values()), None)
    if not maker.columns and named.keys() == fields_of(maker.relation).keys():
        return maker.row(tuple([named[name] for name in fields_of(maker.relation)]), None)
    return maker.row((), dict(named))


def _attempt(maker: RowMaker, saved: SavedRelation, row: Row) -> Row | None:
    try:
        return row_by_name(maker, dict(zip(saved.fields, row, strict=True)))
    except InputError:
        return None


def _all_by_name(maker: RowMaker, saved: SavedRelation, rows: Rows) -> Rows | None:
    """As `row_by_name` would, but quickly. None if any does not fit."""
    names = list(saved.fields)
    try:
        if names == list(fields_of(maker.relation)) or _is_nameless(names):
            return rows._replace(rows=list(map(maker.row, rows.rows, repeat(None))))
        return rows._replace(rows=list(map(maker.row, repeat(()), map(dict, map(zip, repeat(names), rows.rows)))))
    except InputError:
        return None
