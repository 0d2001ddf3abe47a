"""PDDL's bracketed forms: building them, laying them out, and finding which requirements they have."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import TypeAlias

Form: TypeAlias = "str | tuple[Form, ...]"

_WIDTH = 100
_REQUIREMENTS = {
    "not": ":negative-preconditions",
    "=": ":equality",
    "or": ":disjunctive-preconditions",
    "imply": ":disjunctive-preconditions",
    "exists": ":existential-preconditions",
    "forall": ":universal-preconditions",
}
_CONNECTIVES = ("and", "or", "not", "imply", "exists", "forall")
_OPPOSITES = {"<": ">=", ">": "<="}


class Numeral(str):
    """A number, as opposed to the name of an object."""


def numeral(number: float) -> Numeral:
    if number != int(number):
        return Numeral(format(Decimal(repr(number)), "f"))
    return Numeral(f"{int(number)}{'' if abs(number) < 2**31 else '.0'}")  # VAL would wrap an integer around


def is_comparison(form: Form) -> bool:
    return form[0] in ("<", "<=", ">", ">=") or (form[0] == "=" and type(form[1]) is not str)


def has_comparison(form: Form) -> bool:
    if form[0] in _CONNECTIVES:
        return any(map(has_comparison, form[2:] if form[0] in ("exists", "forall") else form[1:]))
    return is_comparison(form)


def for_tolerant_readers(form: Form, is_needed: bool = True) -> Form:
    """VAL lets `(< 5 5)` pass. So wherever it matters that such a test fails, it becomes `(not (>= 5 5))`."""
    match form:
        case ("<" | ">" as sign, left, right) if not is_needed:
            return "not", (_OPPOSITES[sign], left, right)
        case ("not", part):
            inner = for_tolerant_readers(part, False)
            return inner[1] if inner[0] == "not" and is_comparison(inner[1]) else ("not", inner)
        case ("and" | "or" as head, *parts):
            return head, *(for_tolerant_readers(part, is_needed) for part in parts)
        case ("imply" | "when" as head, condition, body):
            return head, for_tolerant_readers(condition, False), for_tolerant_readers(body, is_needed)
        case ("exists" | "forall" | ":derived" as head, variables, body):
            return head, variables, for_tolerant_readers(body, is_needed and head != ":derived")
    return form


def all_of(parts: Iterable[Form], bare: bool = True) -> Form:
    """With `bare`, one part stands for itself."""
    flat = [each for part in parts for each in (part[1:] if part[0] == "and" else (part,))]
    flat = list(dict.fromkeys(flat))
    return flat[0] if bare and len(flat) == 1 else ("and", *flat)


def without_empty(form: Form, truth: Callable[[bool], Form]) -> Form:
    """With an atom from `truth` for each `(and)` and `(or)` among the conditions, as VAL refuses those."""
    match form:
        case ("and" | "or" as head,):
            return truth(head == "and")
        case ("and" | "or" | "not" | "imply" as head, *parts):
            return head, *(without_empty(part, truth) for part in parts)
        case ("exists" | "forall" | ":derived" as head, variables, body):
            return head, variables, without_empty(body, truth)
        case ("when", condition, effect):
            return "when", without_empty(condition, truth), effect
    return form


def words_in(form: Form) -> Iterator[str]:
    if isinstance(form, str):
        yield form
    else:
        for part in form:
            yield from words_in(part)


def condition_requirements(form: Form) -> Iterator[str]:
    head = form[0]
    if head in _REQUIREMENTS and not is_comparison(form):
        yield _REQUIREMENTS[str(head)]
    if head == "not" and form[1][0] in _CONNECTIVES:
        yield _REQUIREMENTS["or"]
    if head in _CONNECTIVES:
        for part in form[2:] if head in ("exists", "forall") else form[1:]:
            yield from condition_requirements(part)


def effect_requirements(form: Form) -> Iterator[str]:
    if form[0] in ("forall", "when"):
        yield ":conditional-effects"
        yield from effect_requirements(form[2])
        yield from condition_requirements(form[1]) if form[0] == "when" else ()
    elif form[0] == "and":
        for part in form[1:]:
            yield from effect_requirements(part)


def text(form: Form, indent: int = 0, column: int = 0) -> str:
    """On one line if it fits after `column`; else with its parts on further lines."""
    line = _line(form)
    if isinstance(form, str) or max(indent, column) + len(line) <= _WIDTH:
        return line
    margin = "\n" + " " * (indent + 2)
    if form[0] in (":action", ":durative-action"):
        pairs = zip(form[2::2], form[3::2], strict=True)
        parts = (f"{key} {text(value, indent + 2, indent + 3 + len(key))}" for key, value in pairs)
        return f"({form[0]} {form[1]}{margin}{margin.join(parts)})"
    return f"({margin.join(_filled([text(part, indent + 2) for part in form], _WIDTH - indent - 2))})"


def _filled(parts: Sequence[str], width: int) -> list[str]:
    lines = list(parts[:1])
    for part in parts[1:]:
        if "\n" in part or "\n" in lines[-1] or len(lines[-1]) + len(part) + 2 > width:
            lines.append(part)
        else:
            lines[-1] += f" {part}"
    return lines


def _line(form: Form) -> str:
    return form if isinstance(form, str) else f"({' '.join(map(_line, form))})"


def comment(words: str) -> str:
    """One line of ASCII, whatever a user's names hold."""
    return "; " + "".join(c if " " <= c <= "~" else ascii(c)[1:-1] for c in words)
