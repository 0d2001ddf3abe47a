"""Fuses a chain of definitions over two small decision variables, such as `abs(x - y) <= 2`, into one table."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import product

from prodsys.constraints.model import Precedes, Predicate, Relation, TableConstraint
from prodsys.constraints.structure import Structure

_MOST_ROWS = 2500
_LONGEST_CHAIN = 16
_MOST_EVALUATIONS = 200_000


def fused(structure: Structure, needed: Iterable[int]) -> dict[int, Relation]:
    """The definitions that the needed variables then rest on, in order. Chains of one shape share their rows."""
    definitions, kept, pending = structure.definitions, {}, list(needed)
    fusion = _Fusion(structure)
    while pending:
        if (variable := pending.pop()) in definitions and variable not in kept:
            relation = kept[variable] = fusion.table(variable) or definitions[variable]
            pending += relation.inputs
    return {target: kept[target] for target in definitions if target in kept}


class _Fusion:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        self._rows: dict[Hashable, Mapping[tuple[int, ...], int]] = {}
        self._left = _MOST_EVALUATIONS

    def table(self, variable: int) -> TableConstraint | None:
        structure = self._structure
        if len(roots := tuple(structure.roots[variable])) != 2:
            return None
        domains = [structure.model.domains[root] for root in roots]
        size, chain = len(domains[0]) * len(domains[1]), self._chain(variable)
        if size > _MOST_ROWS or sum(len(structure.roots[each]) == 2 for each in chain) < 2:
            return None
        structure.meter.spend(200 * len(chain))
        places = {each: place for place, each in enumerate((*roots, *chain))}
        shape = (*domains, *[_shape(structure.definitions[each], places) for each in chain])
        if shape not in self._rows:
            if size * len(chain) > self._left:
                return None
            self._left -= size * len(chain)
            structure.meter.spend(100 * size * len(chain))
            self._rows[shape] = {
                row: self._value(chain, dict(zip(roots, row, strict=True))) for row in product(*domains)
            }
        return TableConstraint(roots, self._rows[shape])

    def _chain(self, variable: int) -> Sequence[int]:
        """The defined variables that it rests on, and itself, in order. None, if they are many or are code."""
        definitions, chain = self._structure.definitions, [variable]
        for each in chain:
            if isinstance(definitions[each], Predicate | Precedes) or len(chain) > _LONGEST_CHAIN:
                return ()
            chain += [own for own in dict.fromkeys(definitions[each].inputs) if own in definitions and own not in chain]
        return sorted(chain)

    def _value(self, chain: Sequence[int], values: dict[int, int]) -> int:
        for each in chain:
            values[each] = self._structure.definitions[each].evaluate(values)  # type: ignore[arg-type]
        return values[chain[-1]]


def _shape(relation: Relation, places: Mapping[int, int]) -> object:
    rest = (id(relation.rows),) if isinstance(relation, TableConstraint) else relation[1:]
    return type(relation), rest, tuple([places[each] for each in relation.inputs])
