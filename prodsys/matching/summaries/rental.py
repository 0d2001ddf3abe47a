"""The ski-rental rule that summaries and indexes share: when to make one, and when to give it up."""

from __future__ import annotations

from collections.abc import Hashable

from prodsys.errors import RunError
from prodsys.language.values import Row
from prodsys.matching.context import Context
from prodsys.matching.summaries.folds import Unfit
from prodsys.matching.summaries.match_sets import Lost, MatchSet

# An error here may be one that the plain evaluation never meets. Values of two kinds cannot be ordered.
FAILURES = (RunError, Lost, Unfit, TypeError, OverflowError)
_UPKEEP = 60  # what a changed row or match costs to follow, in rows visited
_FEW_GROUPS = 1024


class Rental:
    """A match set that is followed only while that pays. A subclass keeps what it needs of the matches."""

    def __init__(self, context: Context, matches: MatchSet) -> None:
        self.context, self.matches = context, matches
        self.worth: dict[Row, int] = {}  # for each group that is followed, the work that a look-up saves
        self._spent: dict[Hashable, tuple[int, int]] = {}  # for others: the work so far, and how much there must be
        self._credit = self._uses = self._held = 0
        self._version = matches.version()  # when work was last charged
        self._wariness = 1
        self._is_sound = True  # not while it changes, so also not after an interruption

    def forget(self) -> None:
        raise NotImplementedError

    def take(self, matches: list[Row], sign: int) -> None:
        raise NotImplementedError

    def charge_for(self, group: Row, work: int) -> None:
        """The plain evaluation of a group has cost so much."""
        if group in self.worth:
            return
        earlier, self._version = self._version, self.matches.version()
        if self.context.patience and not self.worth and _UPKEEP * (self._version - earlier) > work:
            return  # to follow the changes since the last time would have cost more
        spent, needed = self._spent.pop(group, (0, 0))
        spent += work
        if spent < max(needed, self.context.patience * self._wariness * work):
            self._note(group, spent, needed)
        elif not self._attempt(group, work, spent):
            self._note(group, spent, 2 * spent)

    def is_followed(self, group: Row) -> bool:
        """If so, what is kept is now up to date."""
        if group not in self.worth:
            return False
        if not (self._is_sound and self.matches.is_current()) and not self._attempt(None, 0, 0):
            return False
        self._credit += self.worth[group]
        self._uses += 1
        return True

    def _note(self, group: Row, spent: int, needed: int) -> None:
        if len(self._spent) > _FEW_GROUPS + self.matches.rows_read():
            self._spent.clear()
        self._spent[group] = spent, needed

    def _attempt(self, group: Row | None, work: int, spent: int) -> bool:
        """To follow a group; with none, to catch up. On a failure everything is given up."""
        try:
            if self._is_sound:
                self._is_sound = False
                result = self._catch_up() if group is None else self._follow(group, work, spent)
                self._is_sound = True
                return result
        except FAILURES:
            pass
        self._wariness = 1 if self._uses > self.context.patience * self._wariness else 2 * self._wariness
        self.worth.clear()
        self.matches.clear()
        self.forget()
        self._credit = self._uses = self._held = 0
        self._is_sound = True
        return False

    def _follow(self, group: Row, work: int, spent: int) -> bool:
        if self.worth:
            self._catch_up()
        if len(self.worth) > _FEW_GROUPS + self.matches.rows_read():
            raise Lost
        found = self.matches.follow(group, spent + _FEW_GROUPS)
        if found is None:
            return False
        self._hold(len(found))
        self.worth[group] = work
        self._credit += spent + _UPKEEP * _FEW_GROUPS
        self.take(found, 1)
        return True

    def _hold(self, more: int) -> None:
        self._held += more
        if more > 0 and self._held > self.matches.most():
            raise Lost

    def _catch_up(self) -> bool:
        before = self.context.database.work
        went, came, changed = self.matches.catch_up()
        self._credit -= self.context.database.work - before + _UPKEEP * (changed + len(went) + len(came))
        if self._credit < 0:
            raise Lost
        self._hold(len(came) - len(went))
        self.take(went, -1)
        self.take(came, 1)
        return True
