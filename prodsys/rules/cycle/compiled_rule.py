"""A rule as generated code. One compiled rule serves every engine of its program.

A match is a flat tuple: the ages of its facts, the values that no fact gives, its facts' rows, and the
values of the other variables. The first two parts tell it from any other match of the rule.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from prodsys.language import nodes
from prodsys.language.analysis import binds, reads
from prodsys.language.nodes import Pattern
from prodsys.language.program import Program, Rule
from prodsys.language.transform import walk
from prodsys.language.values import Row, Value
from prodsys.matching.codegen.builder import Body, Code, tuple_of
from prodsys.matching.codegen.effects import effects_code
from prodsys.matching.codegen.expressions import Names
from prodsys.matching.codegen.ordered_conditions import OrderedWriter, layout_of
from prodsys.matching.delta_probes import probes_of
from prodsys.matching.forms import definitions
from prodsys.matching.queries import Origin, named, query_code

Match = tuple[Any, ...]
NO_FACT = -1  # the place of the seed of a rule without patterns


class CompiledRule:
    """`number` is its place in written order."""

    def __init__(self, program: Program, rule: Rule, number: int) -> None:
        self.program = program
        self.rule = rule
        self.number = number
        self.origin = Origin(f"rule {rule.name}", rule.position)
        self.layout = layout = layout_of(rule.conditions, (), program)
        self.names = tuple(dict.fromkeys((*layout.ages, *layout.free, *layout.facts)) | binds(layout.conditions))
        self.key_width = len(layout.patterns) + len(layout.free)
        # For each pattern, where a match has its row: in the pattern's own place, and in that of its `as`.
        aliases = [condition.alias for condition in rule.conditions if isinstance(condition, Pattern)]
        self.row_places = [
            (self.key_width + place, *([self.names.index(alias.name)] if alias else ()))
            for place, alias in enumerate(aliases)
        ]
        self.masks = _tested_fields(rule.conditions)
        others = [condition for condition in layout.conditions if not isinstance(condition, Pattern)]
        self.volatile = tuple(condition for condition in others if reads(condition, program.functions))
        self.probes = probes_of(self.volatile, (), program.functions) if self.volatile else []
        self._code: dict[Hashable, Any] = {}

    def bindings(self, match: Match) -> dict[str, Value]:
        """The values of the rule's own variables. One that `as` binds has its fact's row."""
        return {name: value for name, value in zip(self.names, match, strict=True) if name.startswith("?")}

    def facts(self, match: Match) -> list[tuple[str, Row, int]]:
        """The relation, the row and the age of each of a match's facts."""
        return [(p.relation, match[self.key_width + i], match[i]) for i, p in enumerate(self.layout.patterns)]

    def seeded(self, place: int, newest_first: bool) -> tuple[Code, bool]:
        """Code from a row and its age to the matches whose newest fact it is, and first at this place; and
        whether they come in firing order. The code gives an iterator, or where there can be only one, that or None.
        """
        found: tuple[Code, bool] = self._once(
            ("seeded", place, newest_first), lambda: self._seeded(place, newest_first)
        )
        return found

    def matches(self, given: tuple[str, ...]) -> Code:
        """A query from values of some variables to the matches that have them."""
        return self._code_for(("matches", given), lambda: self._matches(given))

    def keys(self, probe: int) -> Code:
        seed, path, keys, *_ = self.probes[probe]
        return self._code_for(("keys", probe), lambda: query_code(self.program, self.origin, seed, path, named(keys)))

    def recheck(self) -> Code:
        """Code that gives None if a match's conditions beside its patterns no longer hold; and otherwise whether its
        computed values still have their form, which a sum that goes from 0 to 0.0 has not."""

        def write(writer: OrderedWriter, body: Body, names: Names) -> None:
            computed = definitions(self.volatile)
            body = writer.match(self.volatile, body, names)
            before = {name: names.get(f"given {name}", names[name]) for name in computed}
            alike = [f"type({names[name]}) is type({before[name]})" for name in computed]
            body.write(f"return {' and '.join(alike) or 'True'}")

        return self._code_for("recheck", lambda: self._over_a_match(write))

    def tie(self, newest_first: bool) -> Code:
        """Code for the key that orders matches of this rule condition by condition."""

        def write(writer: OrderedWriter, body: Body, names: Names) -> None:
            body.write(f"return {writer.tie(self.layout, names, newest_first)}")

        return self._code_for(("tie", newest_first), lambda: self._over_a_match(write))

    def effects(self) -> Code:
        return self._code_for(
            "effects", lambda: effects_code(self.program, self.origin.owner, self.names, self.rule.effects)
        )

    def _code_for(self, key: Hashable, make: Callable[[], Code]) -> Code:
        code: Code = self._once(key, make)
        return code

    def _once(self, key: Hashable, make: Callable[[], Any]) -> Any:
        if key not in self._code:
            self._code[key] = make()
        return self._code[key]

    def _over_a_match(self, write: Callable[[OrderedWriter, Body, Names], None]) -> Code:
        writer = OrderedWriter(self.program, self.origin.owner)
        names = {name: writer.module.fresh() for name in self.names}
        body = writer.module.body(["match"])
        body.write(f"{tuple_of(list(names.values()))} = match")
        write(writer, body, names)
        return writer.finish(body)

    def _seeded(self, place: int, newest_first: bool) -> tuple[Code, bool]:
        writer = OrderedWriter(self.program, self.origin.owner)
        first = writer.module.body(["row", "age"])
        names: Names = {}
        conditions = self.layout.conditions
        if place != NO_FACT:
            pattern = self.layout.patterns[place]
            seed, checks = writer.ordering.with_plain_arguments(pattern, None)
            writer.take(seed, "row", first, names)
            names[self.layout.ages[place]] = "age"
            at = conditions.index(pattern)
            conditions = (*conditions[:at], *checks, *conditions[at + 1 :])
        tests = {fact: ">= age" if other < place else "> age" for other, fact in enumerate(self.layout.facts)}
        body, in_order = writer.match_layout(self.layout, conditions, first, names, tests, newest_first, True)
        body.write(f"{'yield' if body.loops else 'return'} {self._match(names)}")
        return writer.finish(body), in_order

    def _matches(self, given: tuple[str, ...]) -> Code:
        writer = OrderedWriter(self.program, self.origin.owner)
        body = writer.module.body(["rows"])
        names: Names = {}
        writer.unpack(Pattern("", named(given), self.rule.position), "rows", body, names)
        writer.take_given(self.layout.conditions, body, names)
        body, _ = writer.match_layout(self.layout, self.layout.conditions, body, names)
        body.write(f"yield {self._match(names)}")
        return writer.finish(body)

    def _match(self, names: Names) -> str:
        return tuple_of([names[name] for name in self.names])


def _tested_fields(conditions: nodes.Conditions) -> tuple[int, ...]:
    """For each pattern, the mask of the fact's existence and of the fields that conditions test or bind."""
    masks = []
    for pattern in (condition for condition in conditions if isinstance(condition, Pattern)):
        mask = 1 + sum(2 << column for column, term in enumerate(pattern.arguments) if term is not None)
        for node in walk(conditions) if pattern.alias else ():
            if isinstance(node, nodes.FieldOf) and node.fact == pattern.alias:
                mask |= -1 if node.column is None else 2 << node.column
            elif isinstance(node, Pattern) and node.alias == pattern.alias:
                mask |= sum(2 << column for column, term in enumerate(node.arguments) if term is not None)
                if not any(node is condition for condition in conditions):  # it looks the whole row up
                    mask = -1
        masks.append(mask)
    return tuple(masks)
