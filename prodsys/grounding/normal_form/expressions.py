"""What can be told of an expression from its text, and the inlining of functions and folding of constants."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import eq, ge, gt, le, lt, ne

from prodsys.grounding.normal_form.substitution import Names, Piece
from prodsys.language import nodes
from prodsys.language.analysis import called
from prodsys.language.decimals import Decimal
from prodsys.language.node_base import Node
from prodsys.language.nodes import COMPARISONS, Aggregate, Call, Expression, Literal, OperatorChain
from prodsys.language.program import Program
from prodsys.language.transform import Tree, children, rewrite, walk
from prodsys.language.values import FALSE, TRUE, Truth, Value, truth_of
from prodsys.matching import runtime

PARTIAL = ("min", "max", "the", "mean")  # the aggregates that have no value without a match
COMPARE = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_MOST_NODES = 6_000  # that inlining may add to a statement
_MOST_DEPTH = 40  # of an inlined call
_MOST_NESTED_CALLS = 12


class Inliner:
    """For one statement. A call that would make it too large or too deep stays a call."""

    def __init__(self, program: Program, names: Names) -> None:
        self._program = program
        self._names = names
        self._nodes_left = _MOST_NODES
        self._nesting = 0

    def simplified(self, tree: Piece) -> Piece:
        return rewrite(tree, self._simplified)

    def has_body(self, node: Node) -> bool:
        return type(node) is Call and not node.builtin and self._program.functions[node.function].body is not None

    def is_partial(self, node: Tree) -> bool:
        """Whether it may lack a value, which fails the nearest condition around it."""
        if isinstance(node, nodes.Exists):
            return False
        if isinstance(node, Aggregate):
            return node.function in PARTIAL or self.is_partial((node.element, node.separator))
        if isinstance(node, Call) and not node.builtin:
            bodies = tuple(function.body for function in called(node, self._program.functions))
            if any(type(each) is Aggregate and each.function in PARTIAL for each in walk(bodies)):
                return True
        return any(map(self.is_partial, children(node)))

    def _simplified(self, node: Node) -> Node:
        match node:
            case nodes.Constant(name):
                return Literal(self._program.constants[name])
            case Call(_, arguments) if self.has_body(node) and is_tame(arguments):
                return self._inlined(node)
            case nodes.Conditional(nodes.Exists((nodes.Test(Literal(Truth() as value)),)), chosen, otherwise):
                return chosen if value else otherwise
            case OperatorChain(
                ("==" | "!=" as sign,), (test, Literal(Truth() as value)) | (Literal(Truth() as value), test)
            ) if is_boolean(test) and type(test) is not Literal:
                return test if bool(value) == (sign == "==") else nodes.Unary("not", test)
            case OperatorChain() | nodes.Unary() | Call(builtin=True):
                return _folded(node)
        return node

    def _inlined(self, call: Call) -> Node:
        function = self._program.functions[call.function]
        assert function.body
        if self._nodes_left <= 0 or self._nesting == _MOST_NESTED_CALLS:
            return call
        body = self._names.copied(function.body, dict(zip(function.parameters, call.arguments, strict=True)))
        self._nodes_left -= sum(1 for _ in walk(body))
        if self._nodes_left <= 0:
            return call
        self._nesting += 1
        body = self.simplified(body)
        self._nesting -= 1
        return body if _depth(body) <= _MOST_DEPTH else call


def is_boolean(node: Expression) -> bool:
    """Whether its value can only be `true` or `false`."""
    match node:
        case OperatorChain(("and" | "or", *_), operands):
            return all(map(is_boolean, operands))
        case OperatorChain((sign, *_)):
            return sign in COMPARISONS
        case nodes.Conditional(_, chosen, otherwise):
            return is_boolean(chosen) and is_boolean(otherwise)
        case nodes.Exists() | nodes.Unary("not") | Literal(Truth()):
            return True
        case Call("contains" | "starts_with" | "ends_with" | "all_different", _, True):
            return True
    return False


def is_number(node: Expression) -> bool:
    """Whether its value is one, or else cannot be compared with one."""
    if isinstance(node, nodes.Coercion):
        return is_number(node.value)
    if isinstance(node, OperatorChain):
        return node.operators[0] not in (*COMPARISONS, "and", "or")
    if isinstance(node, Aggregate | Call):
        return node.function in ("count", "sum", "mean", "abs") and (isinstance(node, Aggregate) or node.builtin)
    return isinstance(node, nodes.Unary) and node.operator != "not"


def is_tame(tree: Tree) -> bool:
    """Whether it has a value for all operands of the right kinds, so that it can be evaluated later, or never."""
    return all(map(_is_tame, walk(tree)))


def _is_tame(node: Node) -> bool:
    match node:
        case OperatorChain(("**",), (_, exponent)):
            return exponent in (Literal(2), Literal(3))
        case OperatorChain(signs, operands):
            pairs = zip(signs, operands[1:], strict=True)
            return "**" not in signs and all(_is_never_zero(each) for sign, each in pairs if sign in ("/", "//", "%"))
        case Call(name, _, builtin):
            return builtin and name in ("abs", "min", "max", "floor", "ceil", "round", "decimal", nodes.FORMED)
        case Aggregate(function):
            return function in ("count", "sum")
    return True


def _is_never_zero(node: Expression) -> bool:
    match node:
        case Literal(int() | float() | Decimal() as value):
            return value != 0
        case Call("max", arguments, True):
            return Literal(1) in arguments
    return False


def strict_parts(tree: Tree) -> Iterator[Node]:
    """The nodes that are evaluated whenever the tree is, in its own scope; each after its operands."""
    parts: Tree
    match tree:
        case nodes.Conditional() | nodes.Exists() | Aggregate() | nodes.ForEach():
            parts = ()
        case OperatorChain(("and" | "or", *_), operands):
            parts = operands[:1]
        case OperatorChain((sign, *_), operands) if sign in COMPARISONS:
            parts = operands[:2]
        case _:
            parts = tree
    for part in children(parts):
        yield from strict_parts(part)
    if isinstance(tree, Node):
        yield tree


def applied(node: OperatorChain | nodes.Unary | Call, values: list[Value]) -> Value:
    """The value of an operation or a built-in function for its operands' values. It raises Python's own errors."""
    match node:
        case Call(name):
            return runtime.checked(runtime.BUILTINS[name](*values))
        case nodes.Unary("not"):
            return FALSE if values[0] else TRUE
        case nodes.Unary(sign):
            return (-values[0] if sign == "-" else +values[0]) + 0
        case OperatorChain(("and" | "or" as sign, *_)):
            return next((value for value in values if bool(value) == (sign == "or")), values[-1])
        case OperatorChain(signs) if signs[0] in COMPARISONS:
            return truth_of(all(COMPARE[sign](values[i], values[i + 1]) for i, sign in enumerate(signs)))
    steps = zip(node.operators, values[1:], strict=True)
    return reduce(lambda left, step: runtime.operate(step[0], left, step[1]), steps, values[0])


def _folded(node: OperatorChain | nodes.Unary | Call) -> Expression:
    operands = children(node)
    values = [operand.value for operand in operands if isinstance(operand, Literal)]
    if len(values) < len(operands):
        return node
    try:
        return Literal(applied(node, values))
    except (ArithmeticError, TypeError, ValueError):  # it is an error only if it is ever evaluated
        return node


def _depth(node: Node) -> int:
    return 1 + max(map(_depth, children(node)), default=0)
