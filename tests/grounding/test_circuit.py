"""Gates are shared, and the axioms that they become compute the same formulas."""

import pytest

from prodsys.grounding.circuit import Circuit
from prodsys.grounding.task import FALSE, TRUE
from tests.grounding.tasks import holds, subsets, with_derived
from tests.twins.seeds import seeded

A, B, C = 2, 4, 6  # the literals of atoms 1 to 3
STATES = [state | {0} for state in subsets(range(1, 5))]


@pytest.fixture
def circuit():
    return Circuit(5)


def test_constants_and_single_literals_need_no_gate(circuit):
    assert [circuit.all_of(each) for each in ([], [TRUE, A], [A, A], [A, B, FALSE])] == [TRUE, A, A, FALSE]
    assert [circuit.any_of(each) for each in ([], [FALSE, A], [A, B, TRUE])] == [FALSE, A, TRUE]
    assert circuit.atom_count == 5


def test_equal_formulas_share_a_gate(circuit):
    gate = circuit.all_of([A, B])
    assert circuit.all_of([B, A, B]) == gate
    assert circuit.any_of([A ^ 1, B ^ 1]) == gate ^ 1
    assert (circuit.atom_count, circuit.inputs(gate >> 1), circuit.inputs(A >> 1)) == (6, (A, B), ())


def test_a_conjunction_needs_no_axiom(circuit):
    assert sorted(circuit.conjuncts([circuit.all_of([A, circuit.all_of([B, C ^ 1])])])) == [A, B, C ^ 1]
    assert list(circuit.axioms()) == []


def test_a_disjunction_is_lowered_once_to_an_axiom_for_each_branch(circuit):
    either = circuit.any_of([A, circuit.all_of([B, C])])
    (atom,) = circuit.conjuncts([either])
    assert sorted((sorted(body), head) for body, head in circuit.axioms()) == [([A], atom), ([B, C], atom)]
    assert circuit.conjuncts([either]) == [atom]
    assert list(circuit.axioms()) == []


def test_a_bound_out_of_range_is_a_constant(circuit):
    terms = [(2, A), (-3, B)]
    assert (circuit.at_least(-3, terms), circuit.at_least(3, terms), circuit.at_least(1, [])) == (TRUE, FALSE, FALSE)


def test_a_count_takes_gates_for_its_terms_times_its_bound():
    circuit = Circuit(101)
    circuit.at_least(3, [(1, 2 * atom) for atom in range(1, 101)])
    assert circuit.atom_count - 101 <= 2 * 100 * 3


def test_what_is_possible_follows_from_the_inputs(circuit):
    both, either = circuit.all_of([A, B]), circuit.any_of([A, C])
    reachable = [literal in (TRUE, A, B ^ 1, C, C ^ 1) for literal in range(2 * circuit.atom_count)]
    possible = circuit.possible(reachable)
    assert [possible[each] for each in (both, both ^ 1, either, either ^ 1)] == [False, True, True, False]


@seeded()
def test_random_formulas_keep_their_truth_tables(rng):
    circuit = Circuit(5)
    formulas = [(literal, [holds([literal], state) for state in STATES]) for literal in range(10)]
    for _ in range(8):
        literals, tables = zip(*rng.choices(formulas, k=rng.randint(1, 4)), strict=True)
        rows = list(zip(*tables, strict=True))
        weights, bound = [rng.randint(-3, 4) for _ in literals], rng.randint(-3, 5)
        match rng.choice(["and", "or", "sum"]):
            case "and":
                literal, table = circuit.all_of(literals), [all(row) for row in rows]
            case "or":
                literal, table = circuit.any_of(literals), [any(row) for row in rows]
            case _:
                literal = circuit.at_least(bound, list(zip(weights, literals, strict=True)))
                table = [sum(w for w, true in zip(weights, row, strict=True) if true) >= bound for row in rows]
        formulas += [(literal, table), (literal ^ 1, [not each for each in table])]
    lowered = [(circuit.conjuncts([literal]), [circuit.as_atom(literal)], table) for literal, table in formulas]
    axioms = list(circuit.axioms())
    for number, state in enumerate(STATES):
        atoms = with_derived(axioms, state)
        for conjuncts, atom, table in lowered:
            assert holds(conjuncts, atoms) == holds(atom, atoms) == table[number]
