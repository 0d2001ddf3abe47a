"""One rule in one engine: its plans, its fired matches, and what changes in its nested conditions have woken."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from prodsys.database.tables import Table
from prodsys.database.words import Words, words_from
from prodsys.errors import RunError
from prodsys.language.nodes import Constant, Literal
from prodsys.language.values import Value
from prodsys.matching.context import named
from prodsys.matching.joins import Join
from prodsys.matching.witnesses import Witness
from prodsys.native import Memory
from prodsys.rules.cycle.matches import Match, RulePlans
from prodsys.rules.cycle.refraction import Refraction

if TYPE_CHECKING:
    from prodsys.language.nodes import Expression
    from prodsys.matching.context import Context
    from prodsys.matching.delta_probes import Probe
    from prodsys.rules.cycle.compiled_rule import CompiledRule

_FEW_FACTS = 8
_PLANNING_LOOKS = 5_000  # rows looked at, for about what planning a rule costs
_FEW_REPEATS = 64


class View:
    """A rule's matches by the values of the variables that some of its probes can tell."""

    def __init__(self, names: tuple[str, ...], woken: Table, suspected: Table) -> None:
        self.names = names
        self.woken = woken  # staged: values for which matches may have come to hold
        self.suspected = suspected  # and for which fired ones may have ceased to
        self.witnesses: list[Witness] = []

    def watch(self) -> None:
        """Going through it has been expensive."""
        for witness in self.witnesses:
            if not witness.watching:
                witness.watch()


class Sensor:
    """A probe at work: from a changed row to values of its view."""

    def __init__(self, keys: Join, view: View, sign: int, witness: Witness | None, finer: Sensor | None) -> None:
        self.view, self.sign, self.witness, self.finer = view, sign, witness, finer
        self._keys = keys
        self._commit = self._steps = self._rows = 0

    def sense(self, table: Table, row: int, helps: bool, harms: bool) -> None:
        is_found = self._keys.first(table.cells.data, table.start(row))
        while is_found:
            self._steps += 1
            if helps:
                self.view.woken.stage(self._keys.frame.data, self._keys.results)
            if harms:
                self.view.suspected.stage(self._keys.frame.data, self._keys.results)
            is_found = self._keys.next()

    def try_to_sense(self, table: Table, row: int, helps: bool, harms: bool, commit: int) -> bool:
        """Not if one commit's rows lead to the same values over and over, or a comparison raises."""
        if commit != self._commit:
            self._commit, self._steps, self._rows = commit, 0, 0
        self._rows += 1
        if self._steps > _FEW_REPEATS * (self._rows + self.view.woken.staged.size + self.view.suspected.staged.size):
            self._steps = 1 << 60  # for the rest of the commit
            return False
        try:
            self.sense(table, row, helps, harms)
        except RunError:
            return False
        return True


class RuleState:
    plans: RulePlans  # once it is `prepared`, as it is if it has a match or a view

    def __init__(self, context: Context, compiled: CompiledRule, serial: int, level: Any, strategy: Any) -> None:
        self.compiled, self.level, self.serial = compiled, level, serial
        self.number, self.owner = compiled.number, compiled.origin.owner
        self.is_ordered_by_ages = compiled.is_ordered_by_ages
        self.last_fired = 0
        self.in_use = self.is_woken = self.is_suspected = False
        self.views: list[View] = []
        self.tables = [context.database.table(pattern.relation) for pattern in compiled.patterns]
        self.tested = [words_from(columns) for columns in compiled.tested]
        self.signs = words_from([probe.sign for probe in compiled.probes])
        self.refraction: Refraction | None = None
        # The seed that came last, if nothing has come since; and once that has started, the match that it is at.
        self.last_age, self.last_place, self.last_has_started = -1, -1, False
        self.last_match: Match | None = None
        self._context, self._symbols, self._strategy = context, context.database.symbols, strategy
        self.has_plans = False
        self._sensors: list[Sensor | None] = [None] * len(compiled.probes)
        self._witnesses: dict[Expression, Witness] = {}
        self._constants: list[list[tuple[int, Value]] | None] = [None] * len(self.tables)
        self.has_first_fact = True
        self._first = self.tables[0] if self.tables and len(self.tables) + len(compiled.probes) > 1 else None
        self._first_version = self._lacking_version = -1
        self._lacking, self._looks = 0, _PLANNING_LOOKS  # a pattern that had no fact, and how long to go on looking

    def prepared(self) -> RulePlans:
        if not self.has_plans:
            strategy = self._strategy
            self.plans = RulePlans(self._context, self.compiled, strategy.newest_first, strategy.settled_by_seed == 2)
            self.has_plans = True
        return self.plans

    def lay_out(self) -> None:
        """Give the compiled rule its blocks and registers."""
        self.prepared()

    def has_record(self) -> bool:
        return self.refraction is not None and self.refraction.fired.size > 0

    def record(self) -> Refraction:
        if self.refraction is None:
            size = self.prepared().size
            self.refraction = Refraction(self.compiled, size, self._symbols)
        return self.refraction

    def has_fired(self, match: Match) -> bool:
        return self.refraction is not None and self.refraction.has(match.data)

    def matches(self) -> list[Match]:
        """Those that hold, whether they have fired or not."""
        plans, found = self.prepared(), []
        plan, frame = plans.given((), plans.blocks.data, 0)
        is_found = plan.first(frame)
        while is_found:
            found.append(plans.match_in(frame, None))
            is_found = plan.next(frame)
        return found

    def completed(self, match: Match) -> Match:
        self.plans.complete(match)
        return match

    def may_match(self) -> bool:
        """False if some pattern is seen to have no fact. The fact that it waits for will then be the seed of any match.

        The first often names a phase. The others are looked at only to put planning off.
        """
        if self._first is None:
            return True
        if self._first.version != self._first_version:
            self._first_version, self.has_first_fact = self._first.version, self._has_fact(0, _FEW_FACTS)
        return self.has_first_fact and (self._looks <= 0 or self._has_all_facts())

    def sensor(self, number: int) -> Sensor:
        sensor = self._sensors[number]
        if sensor is None:
            sensor = self._sensors[number] = self._sensor_of(self.compiled.probes[number])
        return sensor

    def has_witnesses(self) -> bool:
        return len(self._witnesses) > 0

    def wake_like(self, source: Memory, start: int) -> None:
        """Have the agenda look again for the match that starts there."""
        view, key = self.sensor(0).view, Words()
        for name in view.names:
            key.push(source[start + self.compiled.registers[name][0]])
        view.woken.stage(key.data, 0)

    def forget_candidates(self) -> None:
        self.last_age, self.last_match = -1, None
        self.is_woken = self.is_suspected = False
        for view in self.views:
            view.woken.clear()
            view.suspected.clear()
            for witness in view.witnesses:
                witness.watching = False

    def clear(self) -> None:
        self.forget_candidates()
        self.last_fired, self.in_use = 0, False
        if self.refraction is not None:
            self.refraction.clear()

    def mark(self) -> None:
        if self.refraction is not None:
            self.refraction.fired.mark()
        for view in self.views:
            view.woken.mark()

    def _has_all_facts(self) -> bool:
        table = self.tables[self._lacking]
        if table.version == self._lacking_version:
            return False
        for _ in range(len(self.tables)):
            if not self._has_fact(self._lacking, self._looks):
                table = self.tables[self._lacking]
                self._lacking_version = table.version
                return False
            self._lacking = (self._lacking + 1) % len(self.tables)
        self._looks = 0
        return True

    def _has_fact(self, place: int, most: int) -> bool:
        """It is taken to have one if there are more rows than `most` to look at."""
        table = self.tables[place]
        if not table.size or table.size > most:
            return table.size > 0
        constants = self._constants[place]
        if constants is None:
            constants = self._constants[place] = self._constants_of(place)
        row = table.newest()
        while row >= 0:
            self._looks -= 1
            for column, value in constants:
                if (table.cells.data[table.start(row) + column] ^ self._symbols.known(value)) >> 1:
                    break
            else:
                return True
            row = table.older(row)
        return False

    def _constants_of(self, place: int) -> list[tuple[int, Value]]:
        found = []
        for column, term in enumerate(self.compiled.patterns[place].arguments):
            if type(term) is Literal:
                found.append((column, term.value))
            elif type(term) is Constant:
                found.append((column, self._context.program.constants[term.name]))
        return found

    def _sensor_of(self, probe: Probe) -> Sensor:
        self.prepared()
        registers, origin = self.compiled.registers, self.compiled.origin
        told = {name: key for key, name in zip(probe.keys, probe.visible, strict=True) if registers[name][1] < 0}
        view = self._view(tuple(told))
        witness = None
        if probe.witness is not None:
            witness = self._witnesses.setdefault(probe.witness, Witness(self._context, origin, probe.witness))
            view.witnesses.append(witness)
        keys = Join(self._context, origin._replace(counts="rows"), probe.seed, probe.path, named(told.values()))
        return Sensor(keys, view, probe.sign, witness, probe.finer and self._sensor_of(probe.finer))

    def _view(self, names: tuple[str, ...]) -> View:
        for view in self.views:
            if view.names == names:
                return view
        view = View(names, Table("woken", self._symbols, len(names)), Table("suspected", self._symbols, len(names)))
        self.views.append(view)
        return view
