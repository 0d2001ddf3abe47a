"""Makes the same calls on an engine and on the naive interpreter, and compares them after each."""

from collections import Counter, deque

import pytest

import prodsys
from prodsys.database.rows import plain_row
from prodsys.database.types import plain_value
from tests.twins.interpreter import Interpreter
from tests.twins.matcher import Conflict

FAILURES = (ArithmeticError, Conflict)


def ages_in(engine):
    return {(name, row): age for name, table in engine._database.tables.items() for row, age in table.ages().items()}


def plain(facts):
    return tuple((fact._relation, tuple(map(plain_value, fact))) for fact in facts)


def marked(bindings):
    return {f"?{name}": plain_row(tuple(v)) if isinstance(v, tuple) else plain_value(v) for name, v in bindings.items()}


def forms(facts, bindings):
    """What equality cannot see: whether each number is 2 or 2.0."""
    return repr(facts), sorted((name, repr(tuple(v) if isinstance(v, tuple) else v)) for name, v in bindings.items())


class Lockstep:
    """The supplied function `same` is interrupted at its `fuse`th call from now."""

    collects = False  # the symbols that nothing holds, after every call

    def __init__(self, program, strategy="depth", seed=0):
        self.fuse = 0
        self.tally = Counter()
        self.history = []
        self._dates = deque()
        self._firings = []
        functions = {"same": self._same} if "same" in program.functions else {}
        self._follow(prodsys.Engine(program, strategy=strategy, seed=seed, functions=functions))
        self._dates.append(ages_in(self.engine))
        self.twin = Interpreter(program, strategy, seed, self._dates.popleft)

    def _same(self, value):
        self.fuse -= 1
        if self.fuse == 0:
            raise KeyboardInterrupt
        return value

    def _follow(self, engine):
        def listener(event):
            self._dates.append(ages_in(engine))
            if hasattr(event, "rule"):
                changes = set(plain(event.added)), set(plain(event.removed))
                self._firings.append((event.rule, plain(event.facts), marked(event.bindings), *changes, event.output))

        self.engine = engine
        engine.listen(listener)

    def _both(self, real, naive, naive_so_far=lambda: None):
        """What the two calls return, or None if both fail."""
        results = None
        try:
            result = real()
        except prodsys.RunError:
            self.tally["errors"] += 1
            with pytest.raises(FAILURES):
                naive()
        except KeyboardInterrupt:
            self.tally["interruptions"] += 1
            naive_so_far()
        else:
            results = result, naive()
        finally:
            self.fuse = 0
        if self.collects:
            self.engine._core.collect()
        self._compare()
        return results

    def _compare(self):
        assert self._firings == self.twin.log
        assert [forms(*firing[1:3]) for firing in self._firings] == [forms(*firing[1:3]) for firing in self.twin.log]
        assert not self._dates
        assert ages_in(self.engine) == self.twin.world.facts
        assert all(repr(fact) == repr(self.twin.world.stored(*fact)) for fact in ages_in(self.engine))
        for table in self.engine._database.tables.values():
            assert list(table.ages().values()) == sorted(table.ages().values())
        self.tally["firings"] += len(self._firings)
        self.history += [(rule, facts, output) for rule, facts, *_, output in self._firings]
        del self._firings[:], self.twin.log[:]

    def _fact(self, relation, row):
        return next(fact for fact in self.engine.facts(relation) if plain([fact]) == ((relation, row),))

    def add(self, relation, row):
        self._both(lambda: self.engine.add(relation, *row), lambda: self.twin.add([(relation, row)]))

    def add_all(self, relation, rows):
        facts = [(relation, row) for row in rows]
        self._both(lambda: self.engine.add_all(relation, rows), lambda: self.twin.add(facts))

    def remove(self, relation, row):
        self._both(lambda: self.engine.remove(self._fact(relation, row)), lambda: self.twin.remove((relation, row)))

    def modify(self, relation, row, values):
        fact = self._fact(relation, row)
        fields = {fact._fields[column]: value for column, value in values.items()}
        new = relation, tuple(values.get(column, value) for column, value in enumerate(row))
        self._both(lambda: self.engine.modify(fact, **fields), lambda: self.twin.modify((relation, row), new))

    def run(self, limit):
        output = []

        def naive():
            status = self.twin.run(limit)
            output.extend(line for firing in self.twin.log for line in firing.output)
            return status, len(self.twin.log), output

        if results := self._both(lambda: self.engine.run(limit), naive, self._catch_up):
            assert results[0][:3] == results[1]

    def step(self):
        self._both(self.engine.step, lambda: self.twin.run(1, False), self._catch_up)

    def _catch_up(self):
        """The interruption may have come before or after a group lost the focus. Looking ahead settles that."""
        self.twin.run(len(self._firings), False)
        self._both(lambda: self.engine.run(0), lambda: self.twin.run(0))

    def agenda(self):
        if results := self._both(self.engine.agenda, self.twin.agenda):
            found = [(each.rule, plain(each.facts), marked(each.bindings)) for each in results[0]]
            assert found == [(rule.name, match.facts, match.bindings) for rule, match in results[1]]

    def focus(self, *groups):
        self.engine.focus(*groups)
        self.twin.focus(*groups)

    def copy(self):
        """Goes on with the copy, and spoils the original."""
        original = self.engine
        self._follow(original.copy())
        original.reset()

    def reset(self):
        self.engine.reset()
        self._dates.append(ages_in(self.engine))
        self.twin.reset()

    def add_rule(self, text):
        self.engine.add_rule(text)
        self.twin.add_rule(self.engine.program.rules[-1])

    def remove_rule(self, name):
        self.engine.remove_rule(name)
        self.twin.remove_rule(name)
