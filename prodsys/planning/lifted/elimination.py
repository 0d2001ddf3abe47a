"""Action elimination in the lifted space (Nakhost and Müller, 2010)."""

from __future__ import annotations

from prodsys.planning.lifted.space import LiftedSpace

_CALL_WORK = 40


def shortened(space: LiftedSpace, moves: list[int], work: float) -> list[int]:
    """Leave out a step and all that then no longer apply, wherever the goal is still reached for no more."""
    end = space.database.work + work
    state = place = 0
    while place < len(moves) and space.database.work < end:
        rest = _continued(space, state, moves[place + 1 :])
        if rest is not None and sum(map(space.cost, rest)) <= sum(map(space.cost, moves[place:])):
            moves = moves[:place] + rest
        else:
            state, place = space.successor(state, moves[place]), place + 1
    return moves


def _continued(space: LiftedSpace, state: int, moves: list[int]) -> list[int] | None:
    """The moves of those steps that apply in turn; None unless they reach the goal."""
    taken = []
    for move in moves:
        operator, arguments = space.step(move)
        space.database.spend(_CALL_WORK)
        for found in space.moves_like(state, operator, space.program.operators[operator].parameters, arguments, 1):
            state = space.successor(state, found)
            taken.append(found)
    return taken if space.is_goal(state) else None
