"""What a program must have to be a game."""

from __future__ import annotations

from prodsys.errors import InputError
from prodsys.games.protocol import CHANCE
from prodsys.instance import lacking
from prodsys.language import nodes
from prodsys.language.program import Program
from prodsys.language.values import written


def require_rules(program: Program) -> None:
    if not program.players:
        raise lacking(program, "players, so it is no game", "add a `players` statement")
    if not program.utilities:
        raise lacking(program, "utility, so its game cannot end", "add a statement such as: utility 1 if won(x)")
    turn = program.relations.get("turn")
    if turn is None:
        raise lacking(program, "turn", f"add a fact such as turn({written(program.players[0])})")
    if len(turn.fields) != 1:
        raise InputError("turn must have one field", turn.position, "turn(p) says that p moves")
    _require_weights(program)
    if program.constraints or program.objective:
        _require_no_plan(program)


def _require_no_plan(program: Program) -> None:
    """What has a decision variable is for `solve`. The rest would seem to bear on the game, and would not."""
    from prodsys.planning.objectives.statements import invariants_of, objective_of

    if invariants := invariants_of(program):
        hint = "make it a condition of the moves, or end the game with a `utility` where it is broken"
        raise InputError("a game does not keep a `constraint`", invariants[0].position, hint)
    if objective := objective_of(program):
        raise InputError("a game has no `minimize` or `maximize`", objective.position, "put it in the `utility`")


def _require_weights(program: Program) -> None:
    """An outcome with a cost would be drawn as if it had no weight, and every value would be wrong."""
    for operator in program.operators:
        is_outcome = any(
            isinstance(each, nodes.Pattern) and (each.relation, each.arguments) == ("turn", (nodes.Literal(CHANCE),))
            for each in operator.conditions
        )
        if is_outcome and operator.cost != nodes.Literal(1) == operator.weight:
            message = f"{operator.name} is an outcome of chance, and has a cost"
            raise InputError(message, operator.position, "write `weight` in the place of `cost`")
