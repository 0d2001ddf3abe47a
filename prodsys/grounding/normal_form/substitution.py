"""Substitution of values for variables, which keeps each scope's `outer` right and captures nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from prodsys.grounding.numeric.dependencies import in_form_of
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.node_base import Node
from prodsys.language.nodes import Expression, NumberForm, Variable
from prodsys.language.transform import Tree, children, map_children, rewrite, walk

Piece = TypeVar("Piece", bound=Tree)
# For each variable, its value; or its new name, under which it keeps its form.
Replacements = Mapping[str, Expression | str]


class Names:
    """The variables of one statement. A new one is named after its source, as explanations may show it."""

    def __init__(self, statement: Tree) -> None:
        self._used = {node.name for node in walk(statement) if type(node) is Variable}
        self._numbers: dict[str, int] = {}

    def fresh(self, source: str) -> str:
        name = source
        while name in self._used:
            self._numbers[source] = self._numbers.get(source, 1) + 1
            name = f"{source}_{self._numbers[source]}"
        self._used.add(name)
        return name

    def variable(self, source: str = "?value") -> Variable:
        """A new one, for a definition to bind."""
        return Variable(self.fresh(source), NumberForm.COMPUTED)

    def substituted(self, tree: Piece, replacements: Replacements) -> Piece:
        return self._replaced(tree, replacements, False)

    def copied(self, tree: Piece, given: Replacements) -> Piece:
        """The tree with new names for all its variables but the `given` ones."""
        own = {name: self.fresh(name) for name in variables(tree) if name not in given}
        return self._replaced(tree, {**given, **own}, True)

    def _replaced(self, tree: Piece, replacements: Replacements, renames: bool) -> Piece:
        def visit(node: Node) -> Node:
            if isinstance(node, Variable):
                new = replacements.get(node.name, node)
                return node.replace(name=new) if isinstance(new, str) else new
            if isinstance(node, nodes.Scoped):
                return self._scope(node, replacements, renames)
            if isinstance(node, nodes.Bind) and isinstance(replacements.get(node.variable.name), Node):
                return nodes.Test(nodes.OperatorChain(("==",), map_children(sides(node), visit)), node.position)
            return map_children(node, visit)

        return map_children((tree,), visit)[0]

    def _scope(self, node: nodes.Scoped, replacements: Replacements, renames: bool) -> Node:
        inner = {name: replacements[name] for name in node.outer if name in replacements}
        if not inner and not renames:
            return node
        outer = dict.fromkeys(each for name in node.outer for each in _names_in(inner.get(name, name)))
        inner |= {name: self.fresh(name) for name in own_names(node) if renames or name in outer}
        return map_children(node, lambda part: self._replaced(part, inner, renames)).replace(outer=tuple(outer))


def sides(bind: nodes.Bind) -> tuple[Expression, Expression]:
    return bind.variable, bind.value


def same(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in names}


def own_names(scope: nodes.Scoped) -> list[str]:
    return [name for name in variables(tuple(children(scope))) if name not in scope.outer]


def shape(tree: Tree) -> object:
    """Equal for trees that differ only in where they are written, and in the names of their local variables."""
    free, numbers = variables(tree), dict[str, int]()

    def of(part: object) -> object:
        if isinstance(part, Variable):
            return Variable, part.name if part.name in free else numbers.setdefault(part.name, len(numbers))
        if isinstance(part, nodes.Literal):
            return type(part.value), part.value
        if isinstance(part, Node):
            return type(part), *(of(getattr(part, n)) for n in part.field_names if n not in ("position", "outer"))
        return tuple(map(of, part)) if isinstance(part, tuple) else part

    return of(tree)


def with_value(tree: Piece, old: Expression, new: Expression) -> Piece:
    """The tree with `new` wherever `old` stands in the tree's own scope."""
    wanted = shape(old)
    return mapped_in_scope(tree, lambda node: new if type(node) is type(old) and shape(node) == wanted else None)


def mapped_in_scope(tree: Piece, change: Callable[[Node], Node | None]) -> Piece:
    """Top-down, as far as `change` gives None, and never into another scope."""

    def visit(node: Node) -> Node:
        return change(node) or (node if isinstance(node, nodes.Scoped) else map_children(node, visit))

    return map_children((tree,), visit)[0]


def _names_in(replacement: Expression | str) -> Iterable[str]:
    return (replacement,) if isinstance(replacement, str) else variables(replacement)


def with_formed_operands(tree: Piece, variable: Variable) -> Piece:
    """With the variable's form spelt out wherever arithmetic depends on it."""

    def formed(operands: tuple[Expression, ...]) -> tuple[Expression, ...]:
        return tuple([in_form_of(variable, each) if each == variable else each for each in operands])

    def change(node: Node) -> Node:
        match node:
            case nodes.OperatorChain(signs, operands) if signs[0] not in nodes.COMPARISONS:
                return node.replace(operands=formed(operands))
            case nodes.Call(name, arguments) if name != nodes.FORMED:
                return node.replace(arguments=formed(arguments))
            case nodes.Unary(_, operand):
                return node.replace(operand=formed((operand,))[0])
        return node

    return rewrite(tree, change) if isinstance(variable.form, nodes.DecimalForm) else tree
