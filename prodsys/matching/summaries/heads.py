"""An index from the facts that a `derive` computes to the matches that give them, as no join leads back from those."""

from __future__ import annotations

from prodsys.language.program import Derivation
from prodsys.language.values import Row
from prodsys.matching.context import Context, Origin, named
from prodsys.matching.summaries.match_sets import MatchSet
from prodsys.matching.summaries.rental import Rental


class HeadIndex(Rental):
    def __init__(self, context: Context, origin: Origin, derivation: Derivation) -> None:
        unguarded = origin._replace(guarded=frozenset())
        super().__init__(context, MatchSet(context, unguarded, (), derivation.conditions, derivation.arguments, True))
        self._columns = tuple(range(len(derivation.arguments)))
        self._heads = context.query(origin, named(self.matches.inner), derivation.conditions, derivation.arguments)

    def derives(self, head: Row) -> bool | None:
        """Whether some match that the guards allow gives it; None if that is not known."""
        if not self.is_followed(()):
            return None
        matches = self.matches.stored.having(self._columns, head)
        return head in self._heads(match[len(head) :] for match in matches)

    def forget(self) -> None:
        """The match set stores all that is needed."""

    def take(self, matches: list[Row], sign: int) -> None:
        """Likewise."""
