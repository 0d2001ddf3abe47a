"""Expressions. Each works on words where it can, and otherwise on Python's values through `runtime`."""

from __future__ import annotations

import operator
from collections.abc import Callable

from prodsys import native
from prodsys.database import tables, words
from prodsys.database.changes import Changes
from prodsys.database.rows import python_row
from prodsys.database.tables import Database
from prodsys.database.words import OUTCOMES, Symbols, Words
from prodsys.language.decimals import Decimal
from prodsys.language.times import DateTime
from prodsys.language.values import Row, Value, untyped_form
from prodsys.matching import runtime
from prodsys.matching.runtime_errors import passed_on, supplied_function
from prodsys.native import LONG_CHAIN, Unlinker

_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**")
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _QUOTIENT, _REMAINDER = range(6)
_BETTER = {"min": OUTCOMES["<"], "max": OUTCOMES[">"]}
_FIXED, _COMPUTED = -1, -2
_SHORT, _SMALL = 256, 1 << 255  # results that need no check
_OPERATE = (operator.add, operator.sub, operator.mul, operator.truediv)
_COMPARE = (None, operator.lt, operator.eq, operator.le, operator.gt, operator.ne, operator.ge)


class Frame:
    """The registers of one run of a plan. A fact takes a *block*: its age as a number, its row, and its cells."""

    def open(self, size: int) -> None:
        self._storage = native.word_storage(size)
        self.data = native.words(self._storage)
        self.size = size
        self.limit = tables.NEVER  # on the ages of a rule's facts
        self.objects: dict[object, Value] | None = None  # for the loops that are not over an index
        self.changes: Changes | None = None

    def hold(self, holder: object, held: object) -> None:
        if self.objects is None:
            self.objects = {}
        self.objects[holder] = held

    def held(self, holder: object) -> Value:
        assert self.objects is not None
        return self.objects[holder]

    def value(self, symbols: Symbols, register: int, width: int) -> Value:
        """Of a variable; with a `width` that is not negative, the row of the fact whose block is there."""
        return symbols.value(self.data[register]) if width < 0 else symbols.row(self.data, register + 2, width)


def frame_of(size: int) -> Frame:
    frame = Frame.__new__(Frame)
    frame.open(size)
    return frame


class Expression:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.symbols = database.symbols

    def evaluate(self, frame: Frame) -> int:
        """A word that is `LOOSE` must be used before anything else is evaluated."""
        raise NotImplementedError

    def holds(self, frame: Frame) -> bool:
        return self.is_truthy(self.evaluate(frame))

    def value(self, frame: Frame) -> Value:
        return self.symbols.value(self.evaluate(frame))

    def stored(self, frame: Frame) -> int:
        word = self.evaluate(frame)
        return self.symbols.intern(self.symbols.loose) if word == words.LOOSE else word

    def key(self, frame: Frame) -> int:
        word = self.evaluate(frame)
        return self.symbols.known(self.symbols.loose) if word == words.LOOSE else word

    def source(self) -> int:
        """Its register, if it is one; `_FIXED` if its word changes only at a sweep of the symbols. See `if_plain`."""
        return _COMPUTED

    def is_truthy(self, word: int) -> bool:
        return word == words.TRUE or (word != words.FALSE and bool(self.symbols.value(word)))


def if_plain(source: int) -> int:
    """The source of an expression that equals a register wherever that has a plain word."""
    return 2 * _COMPUTED - source if source >= 0 else _COMPUTED


def values_of(expressions: list[Expression], frame: Frame) -> Row:
    if len(expressions) == 1:
        first = expressions[0]
        return (first.value(frame),)
    if len(expressions) == 2:
        first, second = expressions
        return first.value(frame), second.value(frame)
    found = []
    for expression in expressions:
        found.append(expression.value(frame))
    return tuple(found)


class Operand:
    """One of a chain. Compiled, that is quicker to go through than a list."""

    expression: Expression
    code: int  # its operator, or its column
    following: Operand | None
    unlinker: Unlinker  # of the first of a long chain


def chain_of(expressions: list[Expression], codes: list[int] | None = None) -> Operand | None:
    first = None
    for place in range(len(expressions) - 1, -1, -1):
        operand = Operand.__new__(Operand)
        operand.expression, operand.following = expressions[place], first
        operand.code = codes[place] if codes else place
        first = operand
    if first is not None and len(expressions) > LONG_CHAIN:
        first.unlinker = Unlinker(first.following)
    return first


def store(operand: Operand | None, frame: Frame, at: int) -> None:
    """Put each value in the register that its code gives, counted from `at`."""
    while operand is not None:
        frame.data[at + operand.code] = operand.expression.stored(frame)
        operand = operand.following


class Key:
    """Values for consecutive registers, to look up or to compare. Most are other registers, or never change."""

    def __init__(self, database: Database, expressions: list[Expression]) -> None:
        self.expressions, self.size = expressions, len(expressions)
        self.is_constant = True
        self._symbols, self._epoch = database.symbols, -1
        self._sources, self._words = Words(), Words()
        self._words.pad(self.size)
        self._read()

    def write(self, frame: Frame, at: int) -> None:
        if self._epoch != self._symbols.epoch:
            self._refresh(frame)
        data, sources = frame.data, self._sources.data
        for place in range(self.size):
            if sources[place] >= 0:
                data[at + place] = data[sources[place]]
            elif sources[place] == _FIXED:
                data[at + place] = self._words.data[place]
            elif sources[place] != _COMPUTED and words.is_plain(data[2 * _COMPUTED - sources[place]]):
                data[at + place] = data[2 * _COMPUTED - sources[place]]
            else:
                data[at + place] = self._computed(frame, place)

    def _computed(self, frame: Frame, place: int) -> int:
        expression = self.expressions[place]
        return expression.key(frame)

    def _read(self) -> None:
        for expression in self.expressions:
            source = expression.source()
            self._sources.push(source)
            self.is_constant = self.is_constant and source == _FIXED

    def _refresh(self, frame: Frame) -> None:
        for place in range(self.size):
            if self._sources.data[place] == _FIXED:
                expression = self.expressions[place]
                self._words.data[place] = expression.evaluate(frame)
        self._epoch = self._symbols.epoch


class Register(Expression):
    def __init__(self, database: Database, register: int) -> None:
        self.database, self.symbols, self.register = database, database.symbols, register

    def evaluate(self, frame: Frame) -> int:
        return frame.data[self.register]

    def stored(self, frame: Frame) -> int:
        return frame.data[self.register]

    def source(self) -> int:
        return self.register


class Constant(Expression):
    """It keeps its value, so the symbols may be swept without regard to it."""

    def __init__(self, database: Database, value: Value) -> None:
        self.database, self.symbols, self._value = database, database.symbols, value
        self._word, self._epoch = words.LOOSE, -1

    def evaluate(self, frame: Frame) -> int:
        if self._epoch != self.symbols.epoch:
            word = self.symbols.intern(self._value) if type(self._value) is str else self.symbols.word(self._value)
            if word == words.LOOSE:
                return word
            self._word, self._epoch = word, self.symbols.epoch
        return self._word

    def value(self, frame: Frame) -> Value:
        return self._value

    def word(self) -> int:
        return self.symbols.word(self._value)

    def source(self) -> int:
        return _FIXED if type(self._value) is str or self.word() != words.LOOSE else _COMPUTED


class Fact(Expression):
    """The row in a block, as one value."""

    def __init__(self, database: Database, block: int, width: int) -> None:
        Expression.__init__(self, database)
        self._block, self._width = block, width

    def evaluate(self, frame: Frame) -> int:
        return self.symbols.word(frame.value(self.symbols, self._block, self._width))


class Apply(Expression):
    """A Python function of ours; with none, the row of the arguments."""

    def __init__(self, database: Database, function: Callable[..., Value] | None, arguments: list[Expression]) -> None:
        Expression.__init__(self, database)
        self._function, self._arguments = function, arguments

    def evaluate(self, frame: Frame) -> int:
        arguments = values_of(self._arguments, frame)
        return self.symbols.word(arguments if self._function is None else self._function(*arguments))


class OnNumbers(Apply):
    """`abs`, `-`, `min` or `max`, which need Python only for values that are not numbers."""

    def __init__(
        self, database: Database, name: str, function: Callable[..., Value], arguments: list[Expression]
    ) -> None:
        Apply.__init__(self, database, function, arguments)
        self._operands, self._is_negation, self._better = chain_of(arguments), name == "-", _BETTER.get(name, 0)

    def evaluate(self, frame: Frame) -> int:
        operand, best = self._operands, words.ABSENT
        while operand is not None:
            word = operand.expression.evaluate(frame)
            if not words.is_number(word):
                return self._in_python(frame, operand, best, word)
            if best == words.ABSENT or words.compared(word, best, self._better) == self._better:
                best = word
            operand = operand.following
        if self._better or not (self._is_negation or words.real_of(best) < 0):
            return best
        return _computed(self.symbols, _SUBTRACT, words.of_integer(0), best)

    def _in_python(self, frame: Frame, operand: Operand, best: int, word: int) -> int:
        """Go on from an operand whose word is no number, with the best of those before it."""
        found = [] if best == words.ABSENT else [self.symbols.value(best)]
        found.append(self.symbols.value(word))
        found.extend(values_of(self._arguments[operand.code + 1 :], frame))
        assert self._function is not None
        for value in found:
            if type(value) is Decimal or not self._better:
                return self.symbols.word(self._function(*found))
        return self.symbols.word(min(found) if self._better == _BETTER["min"] else max(found))


class Supplied(Apply):
    """A function of the embedding program. That it is missing is an error only once it is called."""

    def __init__(
        self, database: Database, name: str, arguments: list[Expression], read: Callable[[Value], Value]
    ) -> None:
        Apply.__init__(self, database, None, arguments)
        self._name, self._read = name, read

    def evaluate(self, frame: Frame) -> int:
        arguments = values_of(self._arguments, frame)
        if self._function is None:
            self._function = supplied_function(self.database, self._name)
        try:
            result = self._function(*python_row(arguments))
        except Exception as error:
            raise passed_on(self._name, error) from error.__cause__
        return self.symbols.word(result if type(result) is float and result == result else self._read(result))


class Function:
    """A program's function. None is recursive, so each has registers of its own, from `parameters` on."""

    body: Expression
    parameters: int


class Call(Expression):
    """The arguments wait in registers from `waiting` on, as one of them may call the same function."""

    def __init__(self, database: Database, function: Function, arguments: list[Expression], waiting: int) -> None:
        Expression.__init__(self, database)
        self._function, self._arguments = function, chain_of(arguments)
        self._waiting, self._count = waiting, len(arguments)

    def evaluate(self, frame: Frame) -> int:
        self.database.spend(1)  # functions that each call the next twice do exponential work, with no loop to meter
        store(self._arguments, frame, self._waiting)
        native.copy_words(frame.data, self._function.parameters, frame.data, self._waiting, self._count)
        return self._function.body.evaluate(frame)


class Arithmetic(Expression):
    def __init__(self, database: Database, signs: tuple[str, ...], operands: list[Expression]) -> None:
        Expression.__init__(self, database)
        self._first, self._others = operands[0], chain_of(operands[1:], [_ARITHMETIC.index(sign) for sign in signs])

    def evaluate(self, frame: Frame) -> int:
        symbols = self.symbols
        left, operand = self._first.evaluate(frame), self._others
        while operand is not None:
            loose = symbols.loose if left == words.LOOSE else None
            right = operand.expression.evaluate(frame)
            result = _computed(symbols, operand.code, left, right)
            if result == words.ABSENT:
                value = symbols.value(left) if loose is None else loose
                result = symbols.word(self._in_python(operand.code, value, symbols.value(right)))
            left, operand = result, operand.following
        return left

    def _in_python(self, operation: int, left: Value, right: Value) -> Value:
        if operation <= _DIVIDE and (type(left) is Decimal or type(right) is Decimal) and type(left) is not str:
            result = _OPERATE[operation](left, right)
            if type(result) is Decimal:
                self.database.spend(result.size() >> 8)
            return result
        if operation > _SUBTRACT:
            return runtime.operate(_ARITHMETIC[operation], left, right, self.database.meter)
        result = left + right if operation == _ADD else left - right
        is_small = len(result) < _SHORT if type(result) is str else type(result) is int and -_SMALL < result < _SMALL
        return result if is_small or type(result) is DateTime else runtime.checked(result, self.database.meter)


def _computed(symbols: Symbols, operation: int, left: int, right: int) -> int:
    """`ABSENT` where only Python knows the result, or the error."""
    if not words.is_number(left | right):
        return words.ABSENT
    if words.is_integer(left | right) and operation != _DIVIDE:
        a, b = words.integer_of(left), words.integer_of(right)
        if operation == _ADD:
            number = a + b
        elif operation == _SUBTRACT:
            number = a - b
        elif operation == _MULTIPLY and abs(float(a) * float(b)) < words.MOST:
            number = a * b
        elif _QUOTIENT <= operation <= _REMAINDER and b > 0:
            number = a % b if a >= 0 else (a % b + b) % b  # C and Python round a negative quotient differently
            number = number if operation == _REMAINDER else (a - number) // b
        else:
            return words.ABSENT
        return words.of_integer(number) if -words.MOST <= number <= words.MOST else words.ABSENT
    x, y = words.real_of(left), words.real_of(right)
    if operation == _ADD:
        return symbols.real(x + y)
    if operation == _SUBTRACT:
        return symbols.real(x - y)
    if operation == _MULTIPLY:
        return symbols.real(x * y)
    return symbols.real(x / y) if operation == _DIVIDE and y != 0 else words.ABSENT


class Test(Expression):
    """An expression that is only ever `true` or `false`. A subclass defines `holds`."""

    def evaluate(self, frame: Frame) -> int:
        return words.TRUE if self.holds(frame) else words.FALSE

    def holds(self, frame: Frame) -> bool:
        raise NotImplementedError


class Comparison(Test):
    def __init__(self, database: Database, signs: tuple[str, ...], operands: list[Expression]) -> None:
        Expression.__init__(self, database)
        self._first, self._others = operands[0], chain_of(operands[1:], [OUTCOMES[sign] for sign in signs])
        self._register = self._word = self._accepted = 0  # if it only compares a register with a number
        if len(operands) == 2 and isinstance(operands[1], Constant):
            self._note_limit(operands[0], OUTCOMES[signs[0]], operands[1])

    def _note_limit(self, left: Expression, accepted: int, right: Constant) -> None:
        word = right.word()
        if left.source() >= 0 and words.is_number(word):
            self._register, self._word, self._accepted = left.source(), word, accepted

    def holds(self, frame: Frame) -> bool:
        outcome = words.compared(frame.data[self._register], self._word, self._accepted) if self._accepted else 0
        return outcome & self._accepted != 0 if outcome else self._all_hold(frame)

    def _all_hold(self, frame: Frame) -> bool:
        symbols = self.symbols
        left, operand = self._first.evaluate(frame), self._others
        while operand is not None:
            accepted = operand.code
            loose = symbols.loose if left == words.LOOSE else None
            right = operand.expression.evaluate(frame)
            outcome = words.compared(left, right, accepted)
            if not outcome:
                compare = _COMPARE[accepted]
                assert compare is not None
                value = symbols.value(left) if loose is None else loose
                other = symbols.value(right)
                if type(value) is DateTime and type(other) is DateTime:
                    value, other = value.since(other), 0  # even `==` is an error if only one has an offset
                outcome = accepted if compare(value, other) else 0
            if not outcome & accepted:
                return False
            left, operand = right, operand.following
        return True


class Between(Test):
    """`?x in low..high`. Unless it is `dense`, only for a whole number."""

    def __init__(self, database: Database, element: Expression, low: Expression, high: Expression, dense: bool) -> None:
        Expression.__init__(self, database)
        self._element, self._low, self._high, self._dense = element, low, high, dense

    def holds(self, frame: Frame) -> bool:
        symbols, word = self.symbols, self._element.evaluate(frame)
        element, low = symbols.loose, self._low.evaluate(frame)
        first, high = symbols.loose, self._high.evaluate(frame)
        if words.is_number(word | low | high):
            is_within = words.real_of(low) <= words.real_of(word) <= words.real_of(high)
            return is_within and (self._dense or words.is_whole(word))
        test = runtime.in_interval if self._dense else runtime.in_range
        element = element if word == words.LOOSE else symbols.value(word)
        return test(element, first if low == words.LOOSE else symbols.value(low), symbols.value(high))


class Among(Test):
    """Whether a register equals one of a few values, none of which is in the form of a decimal."""

    def __init__(self, database: Database, element: int, members: Key, at: int) -> None:
        Expression.__init__(self, database)
        self._element, self._members, self._at = element, members, at

    def holds(self, frame: Frame) -> bool:
        word = frame.data[self._element]
        if not words.is_plain(word):
            word = self.symbols.intern(untyped_form(self.symbols.value(word)))
        self._members.write(frame, self._at)
        for at in range(self._at, self._at + self._members.size):
            if frame.data[at] >> 1 == word >> 1:
                return True
        return False


class Negation(Test):
    def __init__(self, database: Database, operand: Expression) -> None:
        Expression.__init__(self, database)
        self._operand = operand

    def holds(self, frame: Frame) -> bool:
        return not self._operand.holds(frame)


class Truth(Test):
    """A value that stands as a condition, and so must be `true` or `false`."""

    def __init__(self, database: Database, operand: Expression) -> None:
        Expression.__init__(self, database)
        self._operand = operand

    def holds(self, frame: Frame) -> bool:
        word = self._operand.evaluate(frame)
        return word == words.TRUE or (word != words.FALSE and runtime.truth(self.symbols.value(word)))


class Logical(Expression):
    """`or` or `and`, as in Python."""

    def __init__(self, database: Database, is_or: bool, operands: list[Expression]) -> None:
        Expression.__init__(self, database)
        self._is_or, self._operands = is_or, chain_of(operands)

    def evaluate(self, frame: Frame) -> int:
        word, operand = words.FALSE if self._is_or else words.TRUE, self._operands
        while operand is not None:
            word = operand.expression.evaluate(frame)
            if self.is_truthy(word) == self._is_or:
                break
            operand = operand.following
        return word

    def holds(self, frame: Frame) -> bool:
        operand = self._operands
        while operand is not None:
            if operand.expression.holds(frame) == self._is_or:
                return self._is_or
            operand = operand.following
        return not self._is_or


class Conditional(Expression):
    def __init__(self, database: Database, test: Expression, chosen: Expression, otherwise: Expression) -> None:
        Expression.__init__(self, database)
        self._test, self._chosen, self._otherwise = test, chosen, otherwise

    def evaluate(self, frame: Frame) -> int:
        return self._chosen.evaluate(frame) if self._test.holds(frame) else self._otherwise.evaluate(frame)
