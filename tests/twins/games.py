"""Plain recursive minimax, and generators of small games: as graphs, and as programs."""

from fractions import Fraction


def minimax(game, state, depth, line=()):
    """The value, and how many moves away the end is: positive for a win, negative for a loss, or else None."""
    utility = game.utility(state)
    if utility is not None:
        return utility, 0 if utility else None
    if len(game.players) == 2 and not hasattr(game, "weight") and state in line:
        return 0, None
    if depth == 0:
        return game.evaluate(state), None
    results = move_results(game, state, depth, line)
    if game.turn(state) == "chance":
        weights = {move: Fraction(game.weight(state, move)) for move in results}
        return float(sum(weights[move] * Fraction(results[move][0]) for move in results) / sum(weights.values())), None
    return results[best_of(game, state, results)]


def extended(game, state, depth, line=()):
    """The value where unsettled positions are searched on, for up to 6 moves past the depth."""
    is_drawn = len(game.players) == 2 and state in line
    if game.utility(state) is not None or is_drawn or depth == -6 or (depth <= 0 and not game.unsettled(state)):
        return minimax(game, state, 0, line)[0]
    values = [extended(game, game.result(state, move), depth - 1, (*line, state)) for move in game.moves(state)]
    return (max if game.turn(state) == game.players[0] else min)(values)


def move_results(game, state, depth, line=()):
    results = {}
    for move in game.moves(state):
        if game.turn(state) != "chance" or game.weight(state, move):
            value, distance = minimax(game, game.result(state, move), depth - 1, (*line, state))
            results[move] = value, None if distance is None else distance + 1
    return results


def best_of(game, state, results):
    """The first of the best: a win as soon as possible, and a loss as late."""

    def rank(move):
        value, distance = results[move]
        return value, 0 if distance is None else (1000 - distance) * (1 if value > 0 else -1)

    return (max if game.turn(state) == game.players[0] else min)(results, key=rank)


def perft(game, state, depth):
    if depth == 0 or game.utility(state) is not None:
        return int(depth == 0)
    moves = [move for move in game.moves(state) if game.turn(state) != "chance" or game.weight(state, move)]
    return sum(perft(game, game.result(state, move), depth - 1) for move in moves)


class GraphGame:
    """A state is a node, and a move the node that it leads to. Few values, so that there are many ties."""

    start = 0

    def __init__(self, rng, chance, cycles, size=9):
        self.players = ("a", "b") if rng.random() < 0.8 else ("a",)
        self.ends = {node: rng.choice([-2, -1, -1, 0, 1, 1, 2]) for node in range(size - rng.randint(1, 3), size)}
        self.turns = [rng.choice([*self.players, *["chance"] * chance]) for _ in range(size)]
        self.estimates = [rng.choice([-3, -1, -0.5, 0, 0.1, 0.5, 1, 3]) for _ in range(size)]
        self.edges = {}
        for node in range(size - len(self.ends)):
            targets = range(size) if cycles and rng.random() < 0.6 else range(node + 1, min(size, node + 5))
            chosen = sorted(rng.sample(targets, min(len(targets), rng.randint(1, 3))))
            self.edges[node] = {target: rng.randint(place == 0, 3) for place, target in enumerate(chosen)}
        if "chance" in self.turns:
            self.weight = lambda state, move: self.edges[state][move]
        if rng.random() < 0.7:
            self.bounds = min(self.ends.values()), max(self.ends.values())
        self.rules = repr((self.players, self.ends, self.turns, self.edges))

    def turn(self, state):
        return self.turns[state]

    def moves(self, state):
        return list(self.edges[state])

    def result(self, state, move):
        return move

    def utility(self, state):
        return self.ends.get(state)

    def evaluate(self, state):
        return self.estimates[state]

    def text(self):
        """The same game as a program."""
        facts = [f"edge({a}, {b}, {weight})" for a, edges in self.edges.items() for b, weight in edges.items()]
        facts += [f"node({node}, {turn}, {self.estimates[node]})" for node, turn in enumerate(self.turns)]
        return "\n".join(
            [
                f"players {', '.join(self.players)}",
                f"facts at(0), {', '.join(facts)}",
                "derive turn(?p) if at(?n), node(?n, ?p, _)",
                "operator go(?b) weight ?w if at(?a), edge(?a, ?b, ?w) then at(?b), not at(?a)",
                *(f"utility {value} if at({node})" for node, value in self.ends.items()),
                "evaluate the(?e for at(?n), node(?n, _, ?e))",
            ]
        )


_PASS = "turn(?q), not turn(?p)"
_OPERATORS = [
    f"put(?c: cell) if turn(?p), other(?p, ?q), not on(?c, _) then on(?c, ?p), {_PASS}",
    f"lift(?c) if turn(?p), other(?p, ?q), on(?c, ?p) then not on(?c, _), {_PASS}",
    f"slide(?c, ?d) if turn(?p), other(?p, ?q), on(?c, ?p) as ?f, link(?c, ?d), not on(?d, _)"
    f" then retract ?f, on(?d, ?p), {_PASS}",
    f"turn_over(?c: cell) if turn(?p), other(?p, ?q), (on(?c, ?p) or lit)"
    f" then {_PASS}, forall (link(?c, ?d), on(?d, ?q): on(?d, ?p), not on(?d, ?q))",
    "again(?c) if turn(?p), other(?p, _), reach(?p, ?c), not lit"
    " then lit, not on(?c, ?p), forall (on(1, ?p): on(?c, ?p))",
    f"dim if turn(?p), other(?p, ?q), on(?c, _), count(on(_, ?q)) >= 1 then not lit, {_PASS}",
    f"leap(?c: cell) if turn(?p), other(?p, ?q), beyond(?c), not on(?c, _) then on(?c, ?p), {_PASS}",
]
_CHANCE = """
operator gamble if turn(?p), other(?p, ?q), not next(_) then next(?q), turn(chance), not turn(?p)
operator fall(?c: cell) weight ?c - 1 if turn(chance), next(?q)
  then not on(?c, _), turn(?q), not turn(chance), not next(?q)
"""
_UTILITIES = [
    "1 if reach(a, 4)",
    "-1 if reach(b, 3), not lit",
    "(2 if ?p == a else -2) if other(?p, _), count(on(_, ?p)) > 2",
    "score(a) - score(b) if count(on(_, _)) == 4",
    "0.5 if lit, count(on(_, a)) > count(on(_, b))",
    "?n if on(4, _), ?n = count(on(_, b))",
    "-1.5 if sum(?c - 2 for on(?c, b)) < 0, on(2, a)",
]
_EVALUATIONS = [
    "(score(a) - score(b)) / 7",
    "sum(?c * 0.1 for on(?c, a)) - sum(0.3 / ?c for reach(b, ?c))",
    "max(score(a), 2) * 0.1 - min(abs(score(b) - 3), count(beyond(_)))",
    "(0.25 if lit else -score(b) / (1 + count(on(_, a))))",
    "sqrt(score(a)) - score(b) % 3",
]


def race_text(rng):
    """Counters that only the utilities stop."""
    goal, moves = rng.randint(3, 9), rng.randint(2, 6)
    endings = [
        [f"1 if total(?t), ?t >= {goal}, turn(b)", f"-1 if turn(a), total(?p), not ?p < {goal}"],
        [f"?t - {goal} if total(?t), ?t > {goal}", f"2 if total({goal} - 1), turn(?p), other(?p, a)"],
        ["-2 if total(?n), made(?n), ?n > 1", f"?t / 8 if made({moves}), turn(_), total(?t)", "0 if total(?t), ?t > 9"],
    ]
    return "\n".join(
        [
            "players a, b\nrelation made(n)\nfacts turn(a), other(a, b), other(b, a), total(0), made(0)",
            "operator add(?k: 1..3) if turn(?p), other(?p, ?q), total(?t), made(_) as ?m",
            f"  then total(?t + ?k), not total(?t), modify ?m(n=?m.n + 1), {_PASS}",
            *(f"utility {text}" for text in rng.choice(endings)),
            f"utility 0.5 if made(?n), ?n >= {moves}",
            "evaluate sum(?t for total(?t)) / 20",
        ]
    )


def game_text(rng):
    """A game on four cells, from parts that between them use all that grounding has to handle."""
    links = {(rng.randint(1, 4), rng.randint(1, 4)) for _ in range(6)}
    start = [f"on({cell}, {rng.choice('ab')})" for cell in rng.sample(range(1, 5), rng.randint(0, 2))]
    return "\n".join(
        [
            "players a, b\ntype cell = 1..4\nrelation on(cell, owner)\nrelation lit",
            f"facts turn(a), other(a, b), other(b, a), {', '.join([f'link{link}' for link in sorted(links)] + start)}",
            "derive reach(?p, 1) if on(1, ?p)",
            "derive reach(?p, ?d) if reach(?p, ?c), link(?c, ?d), on(?d, ?p)",
            "derive beyond(?c) if ?c in 2..2, not reach(a, ?c)",
            "derive beyond(?d) if beyond(?c), link(?c, ?d), not reach(a, ?d)",
            "function score(?p) = sum(?c for on(?c, ?p))",
            *(f"operator {text}" for text in _OPERATORS[:1] + rng.sample(_OPERATORS[1:], rng.randint(0, 2))),
            f"operator wait if turn(?p), other(?p, ?q), count(on(_, _)) > 3 then {_PASS}",
            _CHANCE * (rng.random() < 0.3),
            *(f"utility {text}" for text in rng.sample(_UTILITIES, rng.randint(1, 3))),
            f"evaluate {rng.choice(_EVALUATIONS)}",
        ]
    )
