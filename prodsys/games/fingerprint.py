"""The text of a game's rules, whose hash ties a book or an endgame table to them.

The text is part of the stored formats, so it is defined here and does not follow the syntax tree: a node is its tag and
the parts that `LAYOUT` lists, as `Tag(part part)`; a sequence is `tuple(...)`; a value is as a program would write it.
To cover a new part of a node, write it only where it differs from its default, so that earlier rules keep their text.
"""

from __future__ import annotations

from collections.abc import Set

from prodsys.language import nodes, program
from prodsys.language.analysis import called, reads
from prodsys.language.transform import walk
from prodsys.language.values import Fact, written, written_fact

LAYOUT: dict[type, tuple[str, ...]] = {
    nodes.Literal: ("Literal", "value"),
    nodes.Variable: ("Variable", "name"),
    nodes.Constant: ("Constant", "name"),
    nodes.FieldOf: ("FieldOf", "fact", "relation", "column"),
    nodes.OperatorChain: ("Chain", "operators", "operands"),
    nodes.Unary: ("Unary", "operator", "operand"),
    nodes.Call: ("Call", "function", "arguments", "builtin"),
    nodes.Conditional: ("Choice", "test", "chosen", "otherwise"),
    nodes.Format: ("Format", "pieces"),
    nodes.Aggregate: ("Aggregate", "function", "element", "conditions", "outer", "separator"),
    nodes.Coercion: ("Checked", "value", "relation", "column"),
    nodes.TypeSet: ("TypeSet", "name"),
    nodes.Range: ("Range", "low", "high"),
    nodes.ListOf: ("ListOf", "items"),
    nodes.Pattern: ("Pattern", "relation", "arguments", "alias"),
    nodes.Not: ("Not", "conditions", "outer"),
    nodes.Exists: ("Exists", "conditions", "outer"),
    nodes.Forall: ("Forall", "conditions", "consequences", "outer"),
    nodes.Or: ("Or", "branches", "outer"),
    nodes.Test: ("Test", "expression"),
    nodes.Bind: ("Bind", "variable", "value"),
    nodes.Member: ("Member", "element", "collection"),
    nodes.Assert: ("Assert", "relation", "arguments"),
    nodes.Retract: ("Retract", "pattern"),
    nodes.RetractFact: ("RetractFact", "fact", "relation"),
    nodes.Modify: ("Modify", "fact", "relation", "changes"),
    nodes.ForEach: ("ForEach", "conditions", "effects", "outer"),
    program.Field: ("Field", "name", "type", "default"),
    program.Function: ("Function", "name", "parameters", "body"),
    program.Derivation: ("Derivation", "relation", "arguments", "conditions"),
    program.Operator: ("Operator", "name", "parameters", "conditions", "effects", "cost", "weight"),
    program.ValueStatement: ("Measure", "keyword", "value", "conditions"),
}


def rules_text(game: program.Program, facts: list[Fact], fluents: Set[str], has_chance: bool, version: int) -> str:
    """All that settles the moves and their results. Layout, the evaluation and the first position do not."""
    rules: tuple[object, ...] = (game.operators, game.utilities)
    relations = {"turn", *reads(rules, game.functions), *fluents}
    for stratum in reversed(game.strata):
        if not relations.isdisjoint(stratum.relations):
            relations |= stratum.reads
            rules += (stratum.derivations,)
    rules += (tuple(sorted(called(rules, game.functions), key=lambda function: function.name)),)
    fields = tuple((name, game.relations[name].fields) for name in sorted(relations))
    types = {node.name for node in walk(rules) if type(node) is nodes.TypeSet}
    types |= {field.type for _, each in fields for field in each} & game.types.keys()
    constants = {node.name for node in walk(rules) if type(node) is nodes.Constant}
    static = relations - fluents
    parts = [
        _text((game.players, has_chance, rules, fields), game, version),
        *(f"{name} = {sorted(map(written, game.types[name]))}" for name in sorted(types)),
        *(f"{name} = {written(game.constants[name])}" for name in sorted(constants)),
        *sorted(written_fact(*fact) for fact in facts if fact[0] in static),
    ]
    return "\n".join(parts)


def _text(node: object, game: program.Program, version: int) -> str:
    if isinstance(node, nodes.Coercion) and not game.relations[node.relation].declared:  # it checks nothing there
        return _text(node.value, game, version)
    if isinstance(node, nodes.Call) and node.function == nodes.FORMED:
        return _text(node.arguments[0], game, version)
    if type(node) in LAYOUT:
        tag, *parts = LAYOUT[type(node)]
        if version > 1 and isinstance(node, nodes.Member) and node.is_type:
            parts.append("is_type")
        if isinstance(node, program.Field) and node.is_decimal:
            parts += "is_decimal", "places"
        return f"{tag}({' '.join(_text(getattr(node, part), game, version) for part in parts)})"
    if type(node) is tuple:
        return f"tuple({' '.join(_text(part, game, version) for part in node)})"
    return written(node)
