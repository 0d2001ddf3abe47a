"""Suggestions for misspelt names, and for the words of other languages."""

from __future__ import annotations

from collections.abc import Iterable, Sized

from prodsys.errors import suggest

MOST_SUGGESTIONS = 20
# Each statement, and what other rule, planning and constraint languages call it.
_SYNONYMS = {
    "operator": "action act op",
    "rule": "defrule production",
    "facts": "deffacts init initial initially assert given",
    "var": "variable variables vars decision dvar array",
    "relation": "deftemplate template predicate predicates literalize",
    "type": "enum domain object objects set sort",
    "const": "constant constants defglobal global let param parameter",
    "function": "def deffunction func fun fn",
    "derive": "derived axiom infer",
    "include": "import use",
    "goal": "target achieve",
    "constraint": "require subject st ensure",
    "minimize": "min",
    "maximize": "max",
}
_HINTS = {word: f"did you mean {statement}?" for statement, words in _SYNONYMS.items() for word in words.split()}
_HINTS |= dict.fromkeys(("objective", "optimize", "optimise"), "did you mean minimize or maximize?")
_HINTS["solve"] = "no statement is needed to solve a model; an objective starts with minimize or maximize"


def statement_hint(word: str) -> str:
    """What to write for another language's keyword; empty if the word is none."""
    return _HINTS.get(word.lower(), "")


def suggest_early(reported: Sized, name: str, candidates: Iterable[str], otherwise: str) -> str:
    """Only the first errors get a search through the names, or the time would be quadratic."""
    return suggest(name, candidates, otherwise) if len(reported) < MOST_SUGGESTIONS else otherwise
