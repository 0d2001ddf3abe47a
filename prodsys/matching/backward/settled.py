"""Keeps the hidden relations of the guards current."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from prodsys.language.analysis import reads
from prodsys.language.nodes import Pattern
from prodsys.language.program import Program
from prodsys.language.values import Fact, Row
from prodsys.matching.backward.closed import Bindings, Case, Setting
from prodsys.matching.backward.conditions import Evaluator
from prodsys.matching.backward.guards import Guard, GuardedProgram
from prodsys.matching.backward.steps import Outline
from prodsys.matching.backward.tabling import Work
from prodsys.matching.context import Context, Origin
from prodsys.matching.datalog.evaluators import ChangedTable
from prodsys.matching.forms import as_key

Use = tuple[Row, tuple[Fact, ...]]  # a key, and the facts of a match of the context that gives it


class GuardStratum:
    def __init__(self, program: Program) -> None:
        self.guarded = GuardedProgram(Outline(program))
        self.stratum = self.guarded.stratum

    def evaluator(self, context: Context) -> SettledSites:
        return SettledSites(self.guarded, context)


class SettledSites:
    """A change to what a site reads has it evaluated again for every key. One to its context costs only new keys."""

    def __init__(self, guarded: GuardedProgram, context: Context) -> None:
        self._guards, self._program, self._database = guarded.guards, guarded.program, context.database
        self._evaluator = Evaluator(guarded.outline, context)
        self._uses: dict[str, Uses] = {}
        self._readers: dict[str, list[Guard]] = {}
        for guard in self._guards.values():
            for name in guard.site_reads | guard.context_reads:
                self._readers.setdefault(name, []).append(guard)

    def compute(self) -> list[Fact]:
        self.forget()
        return self._evaluator.run(self._all())

    def update(self, changed: Sequence[ChangedTable]) -> tuple[list[Fact], list[Fact]]:
        return self._evaluator.run(self._changes({each.table.name: each for each in changed}))

    def forget(self) -> None:
        self._uses = {}

    def mark(self) -> None:
        """It keeps no words."""

    def _all(self) -> Work[list[Fact]]:
        found: list[Fact] = []
        for guard in self._guards.values():
            self._uses[guard.relation] = Uses()
            found += [(guard.relation, key) for key in (yield from self._new_keys(guard, {}))]
        return found

    def _changes(self, changed: dict[str, ChangedTable]) -> Work[tuple[list[Fact], list[Fact]]]:
        going: list[Fact] = []
        coming: list[Fact] = []
        due = {guard.relation: guard for name in changed for guard in self._readers.get(name, ())}
        for name, guard in due.items():
            table, uses = self._database.table(name), self._uses.get(name)
            if uses is None or not self._reads_only_as_seeds(guard, changed):
                self._uses[name] = Uses()
                keys = dict.fromkeys((yield from self._new_keys(guard, {})))
                going += [(name, key) for key in table.rows() if key not in keys]
                coming += [(name, key) for key in keys]
                continue
            seeds = [(each, changed[each.relation]) for each in _patterns(guard) if each.relation in changed]
            lost = [
                key for _, e in seeds for row in e.table.values_in(e.went) for key in uses.drop((e.table.name, row))
            ]
            for pattern, each in seeds:
                for row in each.table.values_in(each.came):
                    assert pattern.alias
                    coming += [(name, key) for key in (yield from self._new_keys(guard, {pattern.alias.name: row}))]
            going += [(name, key) for key in lost if key not in uses.counts and key in table]
        return going, coming

    def _reads_only_as_seeds(self, guard: Guard, changed: Iterable[str]) -> bool:
        def others() -> frozenset[str]:
            outline = self._evaluator.outline
            rest = tuple(c for c in guard.context if not isinstance(c, Pattern) or c.relation in outline.open)
            is_open = outline.may_be_open(rest)
            return guard.site_reads.union(guard.context_reads if is_open else reads(rest, outline.program.functions))

        return self._evaluator.prepared(guard, "other reads", others).isdisjoint(changed)

    def _new_keys(self, guard: Guard, seed: Bindings) -> Work[list[Row]]:
        """Those that the context gives for the first time, and for which the site is settled."""
        evaluator, uses, patterns = self._evaluator, self._uses[guard.relation], _patterns(guard)
        setting, cases = Setting(Origin("a condition that may be open", guard.site[0].position)), list[Case]()
        yield from evaluator.each(guard.context, (seed, None), setting, cases.append)
        found = []
        for bindings in (bindings for bindings, doubt in cases if doubt is None):
            values = enumerate(evaluator.closed.values(guard.key, bindings, setting.origin))
            key = tuple(as_key(self._program, guard.relation, column, value) for column, value in values)
            facts = tuple((each.relation, bindings[each.alias.name]) for each in patterns if each.alias)
            if uses.add((key, facts)) and not (yield from evaluator.doubts(guard.site, bindings, setting)):
                found.append(key)
        return found


class Uses:
    """The matches of a guard's context."""

    def __init__(self) -> None:
        self.counts: Counter[Row] = Counter()  # by key
        self._by_fact: dict[Fact, dict[Use, None]] = {}

    def add(self, use: Use) -> bool:
        """Returns whether its key is new."""
        key, facts = use
        if facts and use in self._by_fact.get(facts[0], ()):
            return False
        for fact in facts:
            self._by_fact.setdefault(fact, {})[use] = None
        self.counts[key] += 1
        return self.counts[key] == 1

    def drop(self, fact: Fact) -> list[Row]:
        """Returns the keys that have no use left."""
        lost = []
        for use in self._by_fact.pop(fact, ()):
            key, facts = use
            for other in {*facts} - {fact}:
                del self._by_fact[other][use]
                if not self._by_fact[other]:
                    del self._by_fact[other]
            self.counts[key] -= 1
            if not self.counts[key]:
                del self.counts[key]
                lost.append(key)
        return lost


def _patterns(guard: Guard) -> list[Pattern]:
    return [each for each in guard.context if isinstance(each, Pattern)]
