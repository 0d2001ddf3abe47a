"""What an explanation may match again for some time, where the program has changed since then."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import repeat

from prodsys.language.analysis import reads
from prodsys.language.program import Derivation
from prodsys.language.transform import Tree
from prodsys.rules.cycle.provenance.revisions import FACTS, FUNCTION, STATEMENTS, Revisions
from prodsys.rules.cycle.rule_set import RuleSet

_WORDS = {
    STATEMENTS: "the statements for {} have changed since",
    FACTS: "the facts of {} have been migrated since",
    FUNCTION: "a supplied function for {} may have changed since",
}
_NEVER = 0, "", ""


class Revised:
    """A relation has changed if any has that it is derived from."""

    def __init__(self, rule_set: RuleSet, revisions: Revisions) -> None:
        self._functions, self._strata = rule_set.program.functions, rule_set.program.derived()
        self._statements = revisions.statements
        self._latest = latest = {name: (time, name, cause) for name, (time, cause) in revisions.relations.items()}
        # Without the guards, whose one stratum reads what any of them does.
        for stratum in rule_set.written.strata if latest else ():
            found = (latest.get(name, _NEVER) for name in (*stratum.relations, *sorted(stratum.reads)))
            latest.update(dict.fromkeys(stratum.relations, max(found, key=lambda each: each[0])))

    def change_to(self, tree: Tree, time: int) -> str:
        """Words for how something that it reads has changed; empty if nothing has."""
        return self._change(reads(tree, self._functions), time) if self._latest else ""

    def derivations(self, name: str, time: int) -> tuple[list[Derivation], str]:
        """Those of a relation's that give just what they gave then; and words for the change, unless that is all."""
        every = [each for each in self._strata[name].derivations if each.relation == name]
        pairs = zip(every, self._statements.get(name) or repeat(0), strict=False)
        kept = [each for each, since in pairs if since <= time and not self.change_to(each, time)]
        change = self._change((name,), time)
        return kept, change or (_WORDS[STATEMENTS].format(name) if len(kept) < len(every) else "")

    def has_changed(self, name: str, time: int) -> bool:
        """Whether its facts at that time may have been others. A new description does not do that."""
        return self._latest.get(name, _NEVER)[0] > time

    def _change(self, names: Iterable[str], time: int) -> str:
        for name in names:
            if self.has_changed(name, time):
                _, source, cause = self._latest[name]
                return _WORDS[cause].format(source)
        return ""
