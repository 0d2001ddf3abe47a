"""The state space of a ground task. It alone knows how a state is laid out in a registry: as a bit for each basic atom,
or where few of many can be true at once, as the number of the true ones, a sorted list of them, and zeros.
In a numeric task, comparisons have bits too, and the values of the variables follow.

Searches and heuristics see a state in two ways. One state at a time is *unpacked*: `truth` says for each literal
whether it holds there, and `true_atoms` lists the atoms that do, derived ones included. And the *scratch* state is
one with no number yet, which a search can judge before it pays to register it. A walk applies operators to the
scratch state, and keeps `truth` current.

Each operator waits on the one of its preconditions that the fewest others share, so an expansion looks only at the
operators that wait on a true atom.
"""

from __future__ import annotations

from array import array

from prodsys.containers import BatchedMeter, IntVector, JaggedArray, JaggedArrayBuilder, ints
from prodsys.grounding.relevance import effects_by_operator
from prodsys.grounding.task import Task
from prodsys.planning.analysis.h2_mutexes import H2Mutexes
from prodsys.planning.analysis.true_atoms import TrueAtomBound
from prodsys.planning.numeric.updates import Updates
from prodsys.search.space import Heuristic, Registry, Space

_WORD = 0xFFFFFFFF
_DE_BRUIJN = 0x077CB531  # times a power of two, its top five bits tell which
_LIST_SAVING = 4  # a list is slower for each word, so it must be this many times shorter than a bit set
_LEAST_LIST = 8  # words; to save on shorter states gains nothing


class AmbiguousStep(Exception):
    """Two operators that are one step differ in a state. The arguments are the state and one operator."""


class AmbiguousPath(Exception):
    """The argument is a list of moves whose last has two outcomes."""


class GroundSpace(Space):
    """A state that the `mutexes` rule out has no moves.

    `state_size` is the 32-bit words that a state takes, by which to reckon work and memory. The first `atom_words`
    of `scratch_atoms` are the scratch state's basic atoms as a bit set, for heuristics that work on sets of atoms.
    """

    def __init__(self, task: Task, meter: BatchedMeter, mutexes: H2Mutexes | None = None) -> None:
        super().__init__()
        self._mutexes = mutexes
        self.task = task
        self._meter = meter
        self.conditions = task.conditions
        self.atom_words = task.basic_count // 32 + 1
        self.updates: Updates | None = None
        if task.numbers:
            self.updates = Updates(task, self.atom_words, meter)
        self.results = task.results if self.updates is None else self.updates.changes
        self.costs = task.costs
        self._goal = task.goal
        self._steps = task.steps
        self._axiom_start = task.axiom_start
        self._effects = effects_by_operator(task)
        self._waiting = self._operators_by_trigger(task.atom_count, task.operator_count)
        self._candidates, self._screened = ints(task.operator_count), 0
        self._axioms_needing = self._axioms_by_condition(task.atom_count)
        self._has_ambiguous_steps = len(set(task.steps)) < task.operator_count
        self._operator_of_step = ints(max(task.steps) + 1 if self._has_ambiguous_steps else 0, -1)
        self._bit_of = ints(32)
        for bit in range(32):
            self._bit_of[(_DE_BRUIJN << bit & _WORD) >> 27] = bit
        self.truth = array("b", [0, 1]) * task.atom_count + array("b", [1])  # the last one always holds
        self.true_atoms = IntVector()
        self._unpacked = -1
        longest = self.atom_words // _LIST_SAVING
        might_fit = longest >= max(_LEAST_LIST, len(task.initial) + 1) and not task.numbers
        most_true = TrueAtomBound(task).at_most(longest - 1) if might_fit else -1
        self.has_lists = most_true >= 0
        self.state_size = most_true + 1 if self.has_lists else self.atom_words
        self.state_size += 2 * len(task.numbers.initial) if task.numbers else 0
        self.scratch_atoms = array("I", [0]) * self.atom_words
        self._registry = Registry(self.state_size)
        self._earlier_scratch = array("I", [0]) * self.state_size
        self.restart()

    def restart(self) -> Registry:
        """Number the states afresh. Searches that take turns each keep a registry, and `resume` it."""
        self.resume(Registry(self.state_size))
        for atom in self.task.initial:
            self.scratch_atoms[atom >> 5] |= (_WORD & 1) << (atom & 31)
            if self.has_lists:
                self._enlist(atom)
        if self.updates is not None:
            self.updates.evaluator.start()
        self._registry.register_scratch()
        return self._registry

    def resume(self, registry: Registry) -> None:
        if self.has_lists:
            self._flip_listed()
            self._registry = registry
            self._flip_listed()
        else:
            self._registry, self.scratch_atoms = registry, registry.scratch
            if self.updates is not None:
                self.updates.evaluator.words = registry.scratch
        self._unpacked = -1

    def state_count(self) -> int:
        return self._registry.count

    def unpack(self, state: int) -> None:
        if state != self._unpacked:
            self._unpack_words(self._registry.words, state * self._registry.width)
            self._unpacked = state

    def _unpack_words(self, words: array[int], first: int) -> None:
        self._unpacked = -1
        for place in range(self.true_atoms.size):
            atom = self.true_atoms.data[place]
            self.truth[2 * atom] = False
            self.truth[2 * atom + 1] = True
        self.true_atoms.size = 0
        width = self._registry.width
        if self.has_lists:
            for place in range(first + 1, first + 1 + words[first]):
                self.true_atoms.push(words[place])
        else:
            for word in range(self.atom_words):
                self._list_bits(word, words[first + word], self.true_atoms)
        for place in range(self.true_atoms.size):
            atom = self.true_atoms.data[place]
            self.truth[2 * atom] = True
            self.truth[2 * atom + 1] = False
        self._derive()
        self._meter.spend(width + 4 * (self.true_atoms.size + self.conditions.count - self._axiom_start))

    def expand(self, state: int) -> None:
        self.unpack(state)
        self.moves.size = 0
        if self._mutexes is not None and self._mutexes.excludes(self.true_atoms):
            return
        self._screened = 0
        work = self._screen(self._waiting.count - 1)
        for place in range(self.true_atoms.size):
            work += self._screen(self.true_atoms.data[place])
        for place in range(self._screened):
            if self.applies(self._candidates[place]):
                self.moves.push(self._candidates[place])
        self._meter.spend(3 * (work + self.true_atoms.size))
        if self._has_ambiguous_steps:
            self._refuse_ambiguous_steps(state)

    def successor(self, state: int, move: int) -> int:
        self.scratch_successor(state, move)
        return self._registry.register_scratch()

    def forget_from(self, state: int) -> None:
        self._registry.forget_from(state)
        if self._unpacked >= state:
            self._unpacked = -1

    def scratch_copy(self, state: int) -> None:
        if self.has_lists:
            self._flip_listed()
        self._registry.copy_to_scratch(state)
        if self.has_lists:
            self._flip_listed()

    def register_scratch(self) -> int:
        """The scratch state's number, which is new if it equals `state_count()` before the call."""
        return self._registry.register_scratch()

    def unpack_scratch(self) -> None:
        self._unpack_words(self._registry.scratch, 0)

    def list_scratch_atoms(self, unless_in: int, atoms: IntVector) -> None:
        """Fill `atoms` with the scratch state's basic atoms, less those of a state if it is not -1."""
        atoms.size = 0
        if self.has_lists:
            self._list_gained(unless_in, atoms)
        else:
            for word in range(self.atom_words):
                shared = self._registry.words[unless_in * self.state_size + word] if unless_in >= 0 else 0
                self._list_bits(word, self._registry.scratch[word] & ~shared, atoms)

    def list_scratch_changes(self, state: int, literals: IntVector) -> None:
        """Fill `literals` with the basic ones that hold in the scratch state and not in the state."""
        literals.size = 0
        first = state * self.state_size
        if self.has_lists:
            self._list_gained(state, literals)
            for place in range(first + 1, first + 1 + self._registry.words[first]):
                if not self._in_scratch(self._registry.words[place]):
                    literals.push(self._registry.words[place])
        else:
            for word in range(self.atom_words):
                self._list_bits(word, self._registry.scratch[word] ^ self._registry.words[first + word], literals)
        for place in range(literals.size):
            atom = literals.data[place]
            literals.data[place] = 2 * atom + 1 - self._in_scratch(atom)

    def walk_from(self, state: int) -> None:
        self.unpack(state)
        self.scratch_copy(state)
        self._unpacked = -1

    def walk(self, operator: int) -> None:
        self._change_scratch(operator)
        if self._axiom_start < self.conditions.count:
            self.unpack_scratch()
            return
        self._follow_scratch(operator)
        for place in range(self._effects.start[operator], self._effects.start[operator + 1]):
            self._follow_scratch(self._effects.items[place])
        if self.updates is not None:
            for place in range(self.updates.flipped.size):
                self._follow_atom(self.updates.flipped.data[place] >> 1)

    def _follow_scratch(self, rule: int) -> None:
        for place in range(self.results.start[rule], self.results.start[rule + 1]):
            self._follow_atom(self.results.items[place] >> 1)

    def _follow_atom(self, atom: int) -> None:
        """Atoms that turn false stay in `true_atoms`, which only the next unpacking reads, to clear them."""
        if not self._in_scratch(atom):
            self.truth[2 * atom] = False
            self.truth[2 * atom + 1] = True
        elif not self.truth[2 * atom]:
            self._make_true(atom)

    def holds(self, state: int, literal: int) -> bool:
        self.unpack(state)
        return self.truth[literal] != 0

    def atoms(self, state: int) -> array[int]:
        self.unpack(state)
        return self.true_atoms.to_array()

    def numbers(self, state: int) -> list[float]:
        """The value of each variable."""
        if self.updates is None:
            return []
        self.scratch_copy(state)
        return [self.updates.evaluator.get(variable) for variable in range(self.updates.variable_count)]

    def cost(self, move: int) -> float:
        return self.costs[move]

    def is_goal(self, state: int) -> bool:
        return self.unmet_goals(state) == 0

    def unmet_goals(self, state: int) -> int:
        self.unpack(state)
        return self.unmet_goals_here()

    def unmet_goals_here(self) -> int:
        unmet = 0
        for place in range(len(self._goal)):
            unmet += self.truth[self._goal[place] ^ 1]
        return unmet

    def weigh(self, state: int, facts: LinearHeuristic) -> float:
        """The sum over the true atoms. Where none is derived, that needs no unpacking."""
        total = 0.0
        if self.has_lists or self._axiom_start < self.conditions.count:
            self.unpack(state)
            for place in range(self.true_atoms.size):
                total += facts.weights[self.true_atoms.data[place]]
            return total
        width = self._registry.width
        for word in range(self.atom_words):
            bits = self._registry.words[state * width + word]
            while bits:
                rest = bits & (bits - 1)
                total += facts.weights[32 * word + self._bit_of[((bits ^ rest) * _DE_BRUIJN & _WORD) >> 27]]
                bits = rest
        return total

    def _list_bits(self, word: int, bits: int, atoms: IntVector) -> None:
        """Add the atoms that some bits of a state's word stand for."""
        while bits:
            rest = bits & (bits - 1)
            atoms.push(32 * word + self._bit_of[((bits ^ rest) * _DE_BRUIJN & _WORD) >> 27])
            bits = rest

    def _in_scratch(self, atom: int) -> bool:
        return self.scratch_atoms[atom >> 5] >> (atom & 31) & 1 != 0

    def _flip_listed(self) -> None:
        """Set the bits of the scratch list's atoms, or clear them if they are set."""
        for place in range(1, 1 + self._registry.scratch[0]):
            atom = self._registry.scratch[place]
            self.scratch_atoms[atom >> 5] ^= (_WORD & 1) << (atom & 31)

    def _list_gained(self, state: int, atoms: IntVector) -> None:
        """Add the atoms of the scratch list that a state's list lacks; all of them if the state is -1."""
        registry = self._registry
        entry = state * self.state_size + 1
        end = entry + registry.words[entry - 1] if state >= 0 else entry
        for place in range(1, 1 + registry.scratch[0]):
            while entry < end and registry.words[entry] < registry.scratch[place]:
                entry += 1
            if entry == end or registry.words[entry] != registry.scratch[place]:
                atoms.push(registry.scratch[place])

    def _relist(self, operator: int) -> None:
        """Bring the scratch list up to date with the bits, which the operator has changed."""
        registry = self._registry
        count = 0
        for place in range(1, 1 + registry.scratch[0]):
            atom, registry.scratch[place] = registry.scratch[place], 0
            if self._in_scratch(atom):
                count += 1
                registry.scratch[count] = atom
        registry.scratch[0] = count
        self._enlist_adds(operator)
        for place in range(self._effects.start[operator], self._effects.start[operator + 1]):
            self._enlist_adds(self._effects.items[place])

    def _enlist_adds(self, rule: int) -> None:
        for place in range(self.results.start[rule], self.results.start[rule + 1]):
            if not self.results.items[place] & 1 and self._in_scratch(self.results.items[place] >> 1):
                self._enlist(self.results.items[place] >> 1)

    def _enlist(self, atom: int) -> None:
        registry = self._registry
        before = registry.scratch[0]
        while before > 0 and registry.scratch[before] > atom:
            before -= 1
        if before == 0 or registry.scratch[before] != atom:
            for place in range(registry.scratch[0], before, -1):
                registry.scratch[place + 1] = registry.scratch[place]
            registry.scratch[before + 1] = atom
            registry.scratch[0] += 1

    def _make_true(self, atom: int) -> None:
        self.truth[2 * atom] = True
        self.truth[2 * atom + 1] = False
        self.true_atoms.push(atom)

    def applies(self, rule: int) -> bool:
        """Whether a rule's conditions hold in the unpacked state."""
        place, end = self.conditions.start[rule], self.conditions.start[rule + 1]
        while place < end and self.truth[self.conditions.items[place]]:
            place += 1
        return place == end

    def _derive(self) -> None:
        """One pass over the axioms; where they recurse, a new atom goes back to those already passed."""
        passed = self.true_atoms.size
        for axiom in range(self._axiom_start, self.conditions.count):
            self._try_axiom(axiom)
            while passed < self.true_atoms.size:
                atom = self.true_atoms.data[passed]
                passed += 1
                for place in range(self._axioms_needing.start[atom], self._axioms_needing.start[atom + 1]):
                    if self._axioms_needing.items[place] > axiom:
                        break
                    self._try_axiom(self._axioms_needing.items[place])

    def _try_axiom(self, axiom: int) -> None:
        head = self.results.items[self.results.start[axiom]]
        if not self.truth[head] and self.applies(axiom):
            self._make_true(head >> 1)

    def _screen(self, trigger: int) -> int:
        """Add to the candidates, with no branch that a processor could guess wrongly. Returns the work done."""
        first, end = self._waiting.start[trigger], self._waiting.start[trigger + 1]
        for place in range(first, end):
            self._candidates[self._screened] = self._waiting.items[place]
            self._screened += self.truth[self._screens[place]]
        return end - first

    def scratch_successor(self, state: int, operator: int) -> None:
        self.scratch_copy(state)
        if self._effects.start[operator] < self._effects.start[operator + 1]:
            self.unpack(state)
        self._meter.spend(self._registry.width)
        self._change_scratch(operator)

    def _change_scratch(self, operator: int) -> None:
        first, end = self._effects.start[operator], self._effects.start[operator + 1]
        self._meter.spend(8 + 4 * (end - first))
        if self.updates is not None:
            self.updates.begin()
            self.updates.gather(operator, True)
            for place in range(first, end):
                if self.applies(self._effects.items[place]):
                    self.updates.gather(self._effects.items[place], True)
        for negated in range(1, -1, -1):
            self._apply(operator, negated)
            for place in range(first, end):
                if self.applies(self._effects.items[place]):
                    self._apply(self._effects.items[place], negated)
        if self.has_lists:
            self._relist(operator)
        elif self.updates is not None:
            self.updates.finish()

    def _apply(self, rule: int, negated: int) -> None:
        for place in range(self.results.start[rule], self.results.start[rule + 1]):
            literal = self.results.items[place]
            bit = (_WORD & 1 & ~(literal ^ negated)) << (literal >> 1 & 31)  # none if it is of the other kind
            if negated:
                self.scratch_atoms[literal >> 6] &= _WORD ^ bit
            else:
                self.scratch_atoms[literal >> 6] |= bit

    def _refuse_ambiguous_steps(self, state: int) -> None:
        for place in range(self.moves.size):
            self._operator_of_step[self._steps[self.moves.data[place]]] = self.moves.data[place]
        for place in range(self.moves.size):
            operator = self.moves.data[place]
            other = self._operator_of_step[self._steps[operator]]
            if other != operator and self._differ(state, operator, other):
                raise AmbiguousStep(state, operator)

    def _differ(self, state: int, operator: int, other: int) -> bool:
        self.scratch_successor(state, operator)
        self._earlier_scratch[:] = self._registry.scratch
        self.scratch_successor(state, other)
        differences = 0
        for word in range(self._registry.width):
            differences += self._earlier_scratch[word] != self._registry.scratch[word]
        return differences > 0 or self.costs[operator] != self.costs[other]

    def _operators_by_trigger(self, atom_count: int, operator_count: int) -> JaggedArray:
        """The last list has the operators with no positive precondition.

        Beside each entry, `_screens` has a second precondition, which turns most away without a look at the rest.
        """
        uses = ints(2 * atom_count)
        for place in range(self.conditions.start[operator_count]):
            uses[self.conditions.items[place]] += 1
        triggers = JaggedArrayBuilder()
        for operator in range(operator_count):
            best = -1
            for place in range(self.conditions.start[operator], self.conditions.start[operator + 1]):
                literal = self.conditions.items[place]
                if not literal & 1 and (best < 0 or uses[literal] < uses[best]):
                    best = literal
            triggers.push(atom_count if best < 0 else best >> 1)
            triggers.end_row()
        waiting = triggers.finish().inverted(atom_count + 1)
        self._screens = ints(operator_count)
        for atom in range(atom_count + 1):
            for entry in range(waiting.start[atom], waiting.start[atom + 1]):
                operator, best = waiting.items[entry], 2 * atom
                for place in range(self.conditions.start[operator], self.conditions.start[operator + 1]):
                    literal = self.conditions.items[place]
                    if literal != 2 * atom and (best == 2 * atom or (not literal & 1 and uses[literal] < uses[best])):
                        best = literal
                self._screens[entry] = best
        return waiting

    def _axioms_by_condition(self, atom_count: int) -> JaggedArray:
        """For each atom, the axioms that need it, in order."""
        needs = JaggedArrayBuilder()
        for rule in range(self.conditions.count):
            if rule >= self._axiom_start:
                for place in range(self.conditions.start[rule], self.conditions.start[rule + 1]):
                    if not self.conditions.items[place] & 1:
                        needs.push(self.conditions.items[place] >> 1)
            needs.end_row()
        return needs.finish().inverted(atom_count)


class GoalCount(Heuristic):
    def __init__(self, space: GroundSpace) -> None:
        self._space = space

    def estimate(self, state: int) -> float:
        return self._space.unmet_goals(state)


class LinearHeuristic(Heuristic):
    """A base, plus the weight of each true atom; never below 0."""

    def __init__(self, space: GroundSpace, base: float, weights: array[float]) -> None:
        self._space = space
        self._base = base
        self.weights = weights

    def estimate(self, state: int) -> float:
        return max(self._base + self._space.weigh(state, self), 0)
