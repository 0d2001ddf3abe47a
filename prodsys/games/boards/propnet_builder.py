"""The propnet's builder: turns the grounder's formulas into gates, and arithmetic over them into bytecode."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import nan

from prodsys.errors import RunError
from prodsys.games.boards import propnet
from prodsys.games.boards.propnet import BytecodeEvaluator, Propnet
from prodsys.grounding.comparisons import Comparisons, Sum
from prodsys.grounding.formulas import Bindings, Formulas, with_aliases
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.normal_form.expressions import is_boolean
from prodsys.grounding.task import TRUE, Ungroundable
from prodsys.language import nodes
from prodsys.language.program import Field
from prodsys.language.values import Value
from prodsys.matching.context import named

Terms = Sequence[tuple[int, int]]  # each a weight, and the grounder's literal under which it counts

_SIGNS = {"+": propnet.ADD, "-": propnet.SUBTRACT, "*": propnet.MULTIPLY, "/": propnet.DIVIDE}
_EXACT = 2**53
_MAX_CODE = 100_000  # functions that call each other twice unfold into a great deal


class PropnetBuilder:
    """Only what is asked for is wired. The inputs are the basic atoms, and then a switch for each recursive stratum."""

    def __init__(self, grounding: Grounding) -> None:
        self._circuit = grounding.circuit
        self._basic = grounding.task.basic_count
        strata = [s for s in grounding.program.strata if s.recursive and s.relations[0] in grounding.literals]
        self.switches = len(strata)
        self._switch_of = {
            literal >> 1: self._basic + number
            for number, stratum in enumerate(strata)
            for name in stratum.relations
            for literal in grounding.literals[name].values()
        }
        self._bodies: dict[int, list[int]] = {atom: [] for atom in self._switch_of}
        task = grounding.task
        for rule in range(task.axiom_start, task.conditions.count if strata else 0):
            if (head := task.results.row(rule)[0] >> 1) in self._bodies:
                self._bodies[head].append(self._circuit.all_of(self.formulas(task.conditions.row(rule))))
        self._inputs = self._basic + self.switches
        self._slack = [0] * self._inputs
        self._edges: list[list[tuple[int, int]]] = [[] for _ in self._slack]
        self._wired: dict[int, int] = {}  # the propnet's literal for each positive one of the grounder's
        self._pending: list[tuple[int, Terms]] = []

    def formulas(self, literals: Iterable[int]) -> list[int]:
        """The circuit's literals for a task's, where a gate's atom stands for its negation."""
        return [literal ^ bool(self._circuit.inputs(literal >> 1)) for literal in literals]

    def literal(self, formula: int) -> int:
        atom = formula >> 1
        if atom < self._basic:
            return formula
        if atom not in self._wired:
            self._wired[atom] = self._defined(atom)
        return self._wired[atom] ^ (formula & 1)

    def gate(self, terms: Terms, bound: int = 0) -> int:
        self._slack.append(-bound)
        self._edges.append([])
        self._pending.append((len(self._slack) - 1, terms))
        return len(self._slack) - 1

    def build(self) -> Propnet:
        while self._pending:
            gate, terms = self._pending.pop()
            for weight, formula in terms:
                literal = self.literal(formula)
                self._slack[gate] += weight * (literal & 1)
                if weight:
                    self._edges[literal >> 1].append((gate, -weight if literal & 1 else weight))
        return Propnet(self._inputs, self._slack, self._edges)

    def _defined(self, atom: int) -> int:
        if atom in self._switch_of:
            gate = self.gate([(1, self._circuit.any_of(self._bodies[atom]))], 2)
            self._edges[self._switch_of[atom]].append((gate, 1))
            return 2 * gate
        for negated in (0, 1):
            bound, terms = self._circuit.thresholds.get(2 * atom + negated, (0, []))
            if terms and sum(weight for weight, _ in terms) < _EXACT:
                return 2 * self.gate(terms, bound) + negated
        inputs = self._circuit.inputs(atom)
        return 2 * self.gate([(1, formula) for formula in inputs], len(inputs))


class BytecodeCompiler:
    """Compiles expressions for a `BytecodeEvaluator`. One that it cannot compile has the value NaN.

    It keeps the written order of operations, which a linear decomposition would not, so that it rounds as the matcher.
    """

    UNKNOWN = 0  # where the code of NaN starts

    def __init__(self, formulas: Formulas, builder: PropnetBuilder) -> None:
        self._functions = formulas.matcher.program.functions
        self._relations = formulas.matcher.program.relations
        self._relaxation = formulas.relaxation
        self._formulas = formulas
        self._builder = builder
        self._comparisons = Comparisons(formulas)
        self._code = [propnet.CONSTANT, 0, propnet.END, 0]
        self._constants = [nan]

    def compiled(self, table: Bindings, node: nodes.Expression) -> int:
        """Where the expression's code starts. `table` has one row."""
        start = len(self._code)
        try:
            self._write(table, node, start)
        except (Ungroundable, RunError):
            del self._code[start:]
            return self.UNKNOWN
        self._code += propnet.END, 0
        return start

    def evaluator(self, built: Propnet) -> BytecodeEvaluator:
        return BytecodeEvaluator(built, self._code, self._constants)

    def _write(self, table: Bindings, node: nodes.Expression, start: int) -> None:
        if len(self._code) - start > _MAX_CODE:
            raise Ungroundable("the expression is too long")
        if not self._relaxation.is_fluent(node):
            ((value,),) = self._formulas.values(table, (node,))
            self._constant(value)
            return
        match node:
            case nodes.OperatorChain(signs, operands) if set(signs) <= _SIGNS.keys():
                self._folded(table, list(map(_counted, operands)), [_SIGNS[sign] for sign in signs], start)
            case nodes.Unary("-" | "+" as sign, operand):
                self._folded(table, (nodes.Literal(0), operand), [_SIGNS[sign]], start)
            case nodes.Call("min" | "max" as name, operands, True):
                action = propnet.LEAST if name == "min" else propnet.GREATEST
                self._folded(table, operands, [action] * (len(operands) - 1), start)
            case nodes.Call("abs", (operand,), True):
                self._write(table, operand, start)
                self._code += propnet.ABSOLUTE, 0
            case nodes.Conditional(test, chosen, otherwise):
                (formula,) = self._formulas.exists(table, test.conditions, test.outer)
                self._write(table, chosen, start)
                self._write(table, otherwise, start)
                self._code += propnet.CHOOSE, self._builder.literal(formula)
            case nodes.Coercion(value, relation, column) if _takes_floats(self._relations[relation].fields[column]):
                self._write(table, value, start)
            case nodes.Aggregate("min" | "max" | "the", element) if self._relaxation.is_fluent(element):
                self._among_few(table, node, start)
            case nodes.Aggregate("min" | "max" as function):
                weighted = [(_plain(value), formula) for _, value, formula in self._formulas.weighted(table, node)[1]]
                self._first_of([(formula, value) for value, formula in sorted(weighted, reverse=function == "max")])
            case nodes.Aggregate("mean"):  # with no match it divides by zero, and the matcher is asked
                count = node.replace(function="count", element=nodes.Literal(1))
                self._folded(table, (node.replace(function="sum"), count), [propnet.DIVIDE], start)
            case nodes.Aggregate("sum" | "count" | "the" as function, element) if not self._relaxation.is_fluent(
                element
            ):
                weighted = [(weight, formula) for _, weight, formula in self._formulas.weighted(table, node)[1]]
                self._sum(weighted)
                if function == "the":  # with any other number of matches, the matcher is asked
                    ones = [(1, formula) for _, formula in weighted]
                    self._code += propnet.CONSTANT, 0, propnet.CHOOSE, 2 * self._builder.gate(ones, 1)
                    many = [(-1, formula) for _, formula in weighted]
                    self._code += propnet.CONSTANT, 0, propnet.CHOOSE, 2 * self._builder.gate(many, -1)
            case nodes.Call(name, _, False) if body := self._functions[name].body:
                self._write(self._formulas.inlined(table, node), body, start)
            case _:
                self._first_of(self._comparisons.cases(table, node))

    def _first_of(self, cases: Sequence[tuple[int, Value]]) -> None:
        """The value of the first formula that holds. With none, it is NaN."""
        for _, value in cases:
            if isinstance(value, Sum):
                self._sum([(value.constant, TRUE), *((weight, formula) for formula, weight in value.weights.items())])
            else:
                self._constant(value)
        self._code += propnet.CONSTANT, 0
        for formula, _ in reversed(cases):
            self._code += propnet.CHOOSE, self._builder.literal(formula)

    def _among_few(self, table: Bindings, node: nodes.Aggregate, start: int) -> None:
        """The `min`, `max` or `the` of values that change, over matches that do not."""
        self._relaxation.require_static(node.conditions, table.origin.position)
        given = Bindings(node.outer, list(self._formulas.values(table, named(node.outer))), table.origin)
        matches = self._formulas.extended(given, with_aliases(node.conditions))
        if not matches.rows or (node.function == "the" and matches.rows[1:]):
            raise Ungroundable("the aggregate may have no value")
        for number, row in enumerate(matches.rows):
            self._write(matches._replace(rows=[row]), node.element, start)
            if number:
                self._code += propnet.LEAST if node.function == "min" else propnet.GREATEST, 0

    def _folded(self, table: Bindings, operands: Sequence[nodes.Expression], actions: list[int], start: int) -> None:
        self._write(table, operands[0], start)
        for action, operand in zip(actions, operands[1:], strict=True):
            self._write(table, operand, start)
            self._code += action, 0

    def _constant(self, value: Value) -> None:
        self._code += propnet.CONSTANT, len(self._constants)
        self._constants.append(float(_plain(value)))

    def _sum(self, weighted: list[tuple[Value, int]]) -> None:
        """Floats add up as `math.fsum` has it: exactly, here as two integers, with one rounding at the end."""
        ratios = [(_plain(weight).as_integer_ratio(), formula) for weight, formula in weighted]
        scale = max((denominator for (_, denominator), _ in ratios), default=1)
        terms = [(numerator * (scale // denominator), formula) for (numerator, denominator), formula in ratios]
        spare = max(0, sum(abs(weight) for weight, _ in terms).bit_length() - 52)
        if (spare and scale == 1) or len(terms) << spare >= _EXACT or scale > 2**500:
            raise Ungroundable("the sum has too many digits")
        self._scaled([(weight >> spare, formula) for weight, formula in terms], 2**spare / scale)
        if spare:
            self._scaled([(weight % 2**spare, formula) for weight, formula in terms], 1 / scale)
            self._code += propnet.ADD, 0

    def _scaled(self, terms: Terms, unit: float) -> None:
        self._code += propnet.TOTAL, self._builder.gate(terms)
        if unit != 1:
            self._constant(unit)
            self._code += propnet.MULTIPLY, 0


def _takes_floats(field: Field) -> bool:
    return field.type == "any" and not field.is_decimal


def _counted(node: nodes.Expression) -> nodes.Expression:
    """An operand of arithmetic, where a truth value is 0 or 1."""
    return nodes.Call("int", (node,), True) if is_boolean(node) else node


def _plain(value: Value) -> float:
    if type(value) not in (int, float) or not abs(value) < _EXACT:
        raise Ungroundable("a value is no number that a float holds")
    number: float = value
    return number
