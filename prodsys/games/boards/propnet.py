"""A propositional network (propnet): all that a ground game derives from its facts, updated as single facts change.

A node is an input or a threshold gate. A gate's `slack` is the weight of its true inputs less its bound, and it
is on while that is not negative. So AND, OR and a count against a number are all gates, and so is a weighted
sum, which is read from its slack. A literal is twice its node, plus one if negated. Node 0 is always on.
"""

from __future__ import annotations

from array import array
from math import nan

from prodsys.containers import ints

# The instructions of a `BytecodeEvaluator`. The private names are C integers once compiled.
CONSTANT, TOTAL, ADD, SUBTRACT, MULTIPLY, DIVIDE, LEAST, GREATEST, ABSOLUTE, CHOOSE, END = range(11)
_CONSTANT, _TOTAL, _ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _LEAST, _GREATEST, _ABSOLUTE, _CHOOSE, _END = range(11)
_UNKNOWN = nan
_EXACT = 2.0**53  # below it, floats calculate as integers do


class Propnet:
    """`edges[n]` has each gate that reads node n, with what it gains when n comes on. `slack` is with all off."""

    def __init__(self, inputs: int, slack: list[int], edges: list[list[tuple[int, int]]]) -> None:
        self._inputs = inputs
        self._start_slack = array("q", slack)
        starts = [0]
        for readers in edges:
            starts.append(starts[len(starts) - 1] + len(readers))
        self._starts = array("i", starts)
        self._targets = array("i", [edge[0] for readers in edges for edge in readers])
        self._weights = array("q", [edge[1] for readers in edges for edge in readers])
        self._mask = 2 ** len(slack).bit_length() - 1
        self._queue = ints(self._mask + 1)
        self.reset()

    def reset(self) -> int:
        """Turn every input off."""
        self.slack = array("q", bytes(self._start_slack))
        self.on = array("b", bytes(len(self.slack)))
        self._queued = array("b", bytes(len(self.slack)))
        self._head = self._tail = 0
        for node in range(self._inputs, len(self.slack)):
            self._enqueue(node)
        self.flip(0)
        self.settle()
        return 0

    def holds(self, literal: int) -> bool:
        return self.on[literal >> 1] != literal & 1

    def flip(self, node: int) -> None:
        sign = -1 if self.on[node] else 1
        self.on[node] ^= 1
        for edge in range(self._starts[node], self._starts[node + 1]):
            gate = self._targets[edge]
            before = self.slack[gate]
            after = before + sign * self._weights[edge]
            self.slack[gate] = after
            if (before ^ after) < 0:
                self._enqueue(gate)

    def settle(self) -> None:
        """Pass the flips on. First in, first out: a gate then flips at most once for each level below it."""
        while self._head != self._tail:
            gate = self._queue[self._head]
            self._head = (self._head + 1) & self._mask
            self._queued[gate] = 0
            if (self.slack[gate] >= 0) != self.on[gate]:
                self.flip(gate)

    def _enqueue(self, gate: int) -> None:
        if not self._queued[gate]:
            self._queued[gate] = 1
            self._queue[self._tail] = gate
            self._tail = (self._tail + 1) & self._mask


class BytecodeEvaluator:
    """Runs expressions in postfix over a propnet's sums. The code is pairs of an instruction and its operand.

    It rounds just as the matcher does. Where it might not, or the expression raises, the value is NaN.
    """

    def __init__(self, propnet: Propnet, code: list[int], constants: list[float]) -> None:
        self._propnet = propnet
        self._code = array("i", code)
        self._constants = array("d", constants)
        self._stack = array("d", [0.0]) * (len(code) // 2 + 1)

    def value(self, place: int) -> float:
        top = 0
        while self._code[place] != _END:
            action = self._code[place]
            operand = self._code[place + 1]
            place += 2
            if action == _CONSTANT:
                top += 1
                left = self._constants[operand]
            elif action == _TOTAL:
                top += 1
                left = self._propnet.slack[operand] * 1.0
            elif action == _ABSOLUTE:
                left = abs(self._stack[top])
            else:
                right = self._stack[top]
                top -= 1
                left = self._stack[top]
                if action == _ADD:
                    left += right
                elif action == _SUBTRACT:
                    left -= right
                elif action == _MULTIPLY:
                    left *= right
                elif action == _DIVIDE:
                    left = left / right if right != 0 else _UNKNOWN
                elif action == _CHOOSE:
                    left = left if self._propnet.holds(operand) else right
                elif right != right or (action == _LEAST and right < left) or (action == _GREATEST and right > left):
                    left = right
                if not -_EXACT < left < _EXACT:
                    left = _UNKNOWN
            self._stack[top] = left
        return self._stack[top]
