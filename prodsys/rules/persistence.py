"""Saved cases as files: JSON or YAML with a format version. Format 1 had only a list of facts, oldest first."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from prodsys.database.rows import python_row
from prodsys.errors import InputError, Position, Source
from prodsys.files import MAX_FILE_SIZE, NOT_UTF8, SAVE_AS_UTF8, composed, read_verbatim, write_atomically
from prodsys.language.program import Relation
from prodsys.language.values import VALUE_TYPES, Fact, Value, text_of, truth_of
from prodsys.rules.cases.migration import Migrate, migrated, row_by_name
from prodsys.rules.cases.model import FORMAT, VERSION, Unfit
from prodsys.rules.fact_views import FactViews

_LISTS_OF_ROWS = ("present", "past", "denied", "fired", "firings", "departures", "reassertions")


class SavedFile(NamedTuple):
    source: Source
    version: int
    document: dict[str, Any]

    def error(self, fault: Unfit) -> InputError:
        """It points at the fact or the relation, if the file is still laid out as it was written."""
        text = self.source.text
        found = re.search(rf"""relation"?: ["']?{re.escape(fault.relation)}\b""", text) if fault.relation else None
        start = found.start() if found else 0
        if fault.age and (found := re.compile(rf"(?m)^[ -]*(\[{fault.age}[],]|- - {fault.age}$)").search(text, start)):
            start = found.start(1)
        return InputError(str(fault), Position(self.source, start), fault.hint)


def names_yaml(path: str) -> bool:
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in (".json", ".yaml", ".yml"):
        raise InputError(f"cannot tell the format of {path}", hint="end its name in .json or .yaml")
    return suffix != ".json"


def write_case(path: str, document: dict[str, Any]) -> None:
    if names_yaml(path):
        import yaml

        text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=1 << 30)
    else:
        text = _json_of(document) + "\n"
    if len(text) + text.count("\n") * (len(os.linesep) - 1) > MAX_FILE_SIZE:  # it could never be loaded
        raise InputError(f"cannot write {path}: a file may have at most {MAX_FILE_SIZE // 1_000_000:,} MB")
    write_atomically(path, text)


def _json_of(mapping: dict[str, Any]) -> str:
    """With a line for each fact, firing, relation and rule."""
    items = []
    for key, value in mapping.items():
        if value and key in ("facts", "rules"):
            text = "[\n" + ",\n".join(map(_json_of, value)) + "\n]"
        elif value and key in _LISTS_OF_ROWS:
            text = json.dumps(value, separators=("\0", ": "), check_circular=False)  # in a string, NUL is escaped
            text = "[\n" + text[1:-1].replace("]\0[", "],\n[").replace("\0", ", ") + "\n]"
        else:
            text = json.dumps(value)
        items.append(f'"{key}": {text}')
    return "{" + ", ".join(items) + "}"


def read_saved(path: str) -> SavedFile:
    as_yaml, source = names_yaml(path), read_verbatim(path)
    start = Position(source, 0)
    document = read_document(source, as_yaml)
    foreign = InputError("this is not a file of saved facts", start, "for a list of records, use a `load` statement")
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise foreign
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError("these facts do not say which format they are in", start, "give the version, as 1 or 2")
    if version > VERSION:
        message = f"these facts are in format {text_of(version)}, and this prodsys reads formats up to {VERSION}"
        raise InputError(message, start, "upgrade prodsys")
    if type(document.get("facts")) is not list:
        raise foreign
    return SavedFile(source, version, document)


def facts_of_format_1(saved: SavedFile, relations: FactViews, migrate: Migrate | None) -> list[Fact]:
    """The distinct facts, checked against their relations. `migrate` sees their fields as `_0`, `_1` and so on."""
    facts: dict[Fact, None] = {}
    types = relations.program.types
    for number, entry in enumerate(saved.document["facts"], 1):
        try:
            if type(entry) is not list or not entry or type(entry[0]) is not str:
                raise ValueError("it is not a list of a relation and its values")
            name, values = entry[0], tuple(map(_value, entry[1:]))
            if migrate is None:
                maker = relations.changeable(name).maker
                members = (_member(each, maker.relation, column, types) for column, each in enumerate(values))
                facts[name, maker.row(tuple(members), None)] = None
                continue
        except (ValueError, TypeError, ArithmeticError, InputError) as error:
            raise _at_fact(saved, number, error) from None
        if result := migrated(migrate, name, {f"_{column}": each for column, each in enumerate(python_row(values))}):
            try:
                facts[result[0], row_by_name(relations.changeable(result[0]).maker, result[1])] = None
            except InputError as error:
                raise _at_fact(saved, number, error) from None
    return list(facts)


def _at_fact(saved: SavedFile, number: int, error: Exception) -> InputError:
    message, hint = (error.message, error.diagnostics[0].hint) if isinstance(error, InputError) else (error, "")
    return InputError(f"fact {number}: {message}", Position(saved.source, 0), hint)


def read_document(source: Source, is_yaml: bool, as_nodes: bool = False) -> Any:
    """With `as_nodes`, YAML stays a tree of nodes, which have their text and their places."""
    try:
        source.text.encode()
    except UnicodeEncodeError as error:
        raise InputError(NOT_UTF8, Position(source, error.start), SAVE_AS_UTF8) from None
    try:
        if not is_yaml:
            return json.loads(source.text)
        import yaml

        try:
            return yaml.compose(source.text, yaml.BaseLoader) if as_nodes else yaml.safe_load(source.text)
        except yaml.YAMLError as error:
            offset = getattr(getattr(error, "problem_mark", None), "index", 0)
            raise InputError(
                f"this is not YAML: {getattr(error, 'problem', 'a character is not allowed')}", Position(source, offset)
            ) from None
    except RecursionError:
        raise InputError("this is nested too deeply", Position(source, 0)) from None
    except (ValueError, OverflowError, LookupError, AttributeError) as error:  # PyYAML's, for a tag that misfits
        message = f"this is not {'YAML' if is_yaml else 'JSON'}: {getattr(error, 'msg', error)}"
        raise InputError(message, Position(source, getattr(error, "pos", 0))) from None


def _member(value: Value, relation: Relation, column: int, types: Mapping[str, Mapping[Value, None]]) -> Value:
    """An earlier release may have saved a type's member as 1 for `true`, or with its accents decomposed."""
    members = types.get(relation.fields[column].type) if column < len(relation.fields) else None
    if members is None or not isinstance(value, str | int) or value in members:
        return value
    if isinstance(value, str):
        return composed(value)
    return truth_of(value) if value in (0, 1) and truth_of(value) in members else value


def _value(stored: Any) -> Value:
    if isinstance(stored, dict) and len(stored) == 1 and next(iter(stored)) in VALUE_TYPES:
        ((tag, text),) = stored.items()
        return VALUE_TYPES[tag].parse(str(text))
    return stored
