"""Conflict resolution: the order in which activations (matches that are ready) fire.

Salience, a rule's `priority`, comes first. Rules of one level are ordered match by match; a lower key fires first.
`lex` and `mea` go by recency, after the LEX and MEA strategies of OPS5 (Forgy, 1981).
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, cast

from prodsys.errors import InputError
from prodsys.language import nodes
from prodsys.language.askables import is_hidden
from prodsys.language.program import STRATEGIES, Rule
from prodsys.language.transform import walk
from prodsys.language.values import Value, written
from prodsys.rules.cycle.compiled_rule import CompiledRule
from prodsys.text import suggest

Key = tuple[Any, ...]
StrategyName = Literal["depth", "breadth", "lex", "mea", "complexity", "simplicity", "order", "random"]
_REASONS: dict[StrategyName, str] = {
    "depth": "it is the newer match",
    "breadth": "it is the older match",
    "lex": "its facts are newer",
    "mea": "its facts are newer, the first pattern's above all",
    "complexity": "its rule is more complex",
    "simplicity": "its rule is simpler",
    "order": "its rule is written first",
    "random": "the draw fell to it",
}


class Strategy:
    def __init__(self, name: str, seed: int) -> None:
        if name not in STRATEGIES:
            hint = suggest(str(name), STRATEGIES, f"choose from: {', '.join(STRATEGIES)}")
            raise InputError(f"there is no strategy {name}", hint=hint)
        self.name = cast(StrategyName, name)
        self.seed = seed
        self.newest_first = name not in ("breadth", "complexity", "simplicity")
        # How many parts of a match's key its newest fact and its rule settle.
        self.settled_by_seed = 0 if name in ("mea", "random") else 1 if name == "lex" else 2

    def level(self, compiled: CompiledRule) -> Key:
        priority = compiled.rule.priority
        assert isinstance(priority, nodes.Literal)
        if self.name in ("complexity", "simplicity"):
            return -priority.value, complexity(compiled.rule) * (1 if self.name == "simplicity" else -1)
        return -priority.value, compiled.number if self.name == "order" else 0

    def reason(self, winner: tuple[Key, Key], loser: tuple[Key, Key]) -> str:
        """Why one (level, key) comes before another."""
        (level, key), (other_level, other_key) = winner, loser
        if level[0] != other_level[0]:
            return f"its priority is higher ({written(-level[0])} to {written(-other_level[0])})"
        if level != other_level:
            return f"{_REASONS[self.name]} ({self.name})"
        if key[:-2] != other_key[:-2]:
            decided_by: StrategyName = (
                self.name if self.settled_by_seed < 2 else "depth" if self.newest_first else "breadth"
            )
            return f"{_REASONS[decided_by]} ({self.name})"
        if key[-2] != other_key[-2]:
            return _REASONS["order"]
        return (
            f"condition by condition, it has the {'newer' if self.newest_first else 'older'} fact or the earlier value"
        )

    def draw(self, rule: str, values: Iterable[Value]) -> int:
        """For a match's ages and free values: the same on every run, and whenever the match is looked at."""
        from hashlib import blake2b

        text = " ".join(map(written, (self.seed, rule, *values)))
        return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()) - (1 << 63)


def complexity(rule: Rule) -> int:
    """The patterns, literal arguments and tests in a rule's conditions, at any depth."""
    total = 0
    for node in walk(rule.conditions):
        if isinstance(node, nodes.Pattern) and not is_hidden(node.relation):
            total += 1 + sum(isinstance(term, nodes.Literal | nodes.Constant) for term in node.arguments)
        elif isinstance(node, nodes.Test | nodes.Bind | nodes.Member):
            total += 1
    return total
