"""Saved facts: JSON or YAML with a format version, and one `[relation, value, ...]` for each fact, oldest first."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from prodsys.errors import InputError, Position, Source
from prodsys.files import NOT_UTF8, SAVE_AS_UTF8, composed, read_verbatim, write_atomically
from prodsys.language.program import Relation
from prodsys.language.values import (
    TYPE_OF_CLASS,
    VALUE_TYPES,
    Fact,
    Value,
    text_of,
    truth_of,
)
from prodsys.rules.fact_views import FactViews

FORMAT = "prodsys facts"
VERSION = 1


def _is_yaml(path: str) -> bool:
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in (".json", ".yaml", ".yml"):
        raise InputError(f"cannot tell the format of {path}", hint="end its name in .json or .yaml")
    return suffix != ".json"


def save_facts(path: str, facts: Iterable[Fact]) -> None:
    rows = [[relation, *map(_stored, row)] for relation, row in facts]
    if _is_yaml(path):
        import yaml

        document = {"format": FORMAT, "version": VERSION, "facts": rows}
        text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=1 << 30)
    else:
        lines = ",\n".join(map(json.dumps, rows))
        text = f'{{"format": "{FORMAT}", "version": {VERSION}, "facts": [\n{lines}\n]}}\n'
    write_atomically(path, text)


def read_facts(path: str, relations: FactViews) -> list[Fact]:
    """The distinct facts, checked against their relations."""
    is_yaml, source = _is_yaml(path), read_verbatim(path)
    start = Position(source, 0)
    document = read_document(source, is_yaml)
    if not isinstance(document, dict) or document.get("format") != FORMAT or type(document.get("facts")) is not list:
        raise InputError("this is not a file of saved facts", start, "for a list of records, use a `load` statement")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError("these facts do not say which format they are in", start, f"give the version as {VERSION}")
    if version > VERSION:
        message = f"these facts are in format {text_of(version)}, and this prodsys reads format {VERSION}"
        raise InputError(message, start, "upgrade prodsys")
    facts: dict[Fact, None] = {}
    types = relations.program.types
    for number, entry in enumerate(document["facts"], 1):
        try:
            if type(entry) is not list or not entry or type(entry[0]) is not str:
                raise ValueError("it is not a list of a relation and its values")
            maker = relations.changeable(entry[0]).maker
            values = (_member(_value(each), maker.relation, column, types) for column, each in enumerate(entry[1:]))
            facts[entry[0], maker.row(tuple(values), None)] = None
        except (ValueError, TypeError, ArithmeticError) as error:
            raise InputError(f"fact {number}: {error}", start) from None
        except InputError as error:
            raise InputError(f"fact {number}: {error.message}", start, error.diagnostics[0].hint) from None
    return list(facts)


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


def _stored(value: Value) -> object:
    return None if value is None else TYPE_OF_CLASS[type(value)].stored(value)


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
