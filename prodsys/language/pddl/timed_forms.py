"""Sorts a durative action's conditions and effects by their times, as forms that have none."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from prodsys.errors import InputError
from prodsys.language.pddl.reader import SExpression, check_depth, made_up, require_length, subform
from prodsys.language.pddl.vocabulary import unsupported
from prodsys.tuples import NamedTuple

START, OVER_ALL, END, UNTIMED = "at start", "over all", "at end", ""
_TIMES = {time.replace(" ", joint): time for time in (START, OVER_ALL, END) for joint in (" ", "_", "-", "")}
_WORDS = {spelling.split()[0]: len(spelling.split()) for spelling in _TIMES}  # how many a time has, by its first
EFFECT_KEYS = (":effect", ":effects")
_CONNECTIVES = ("and", "or", "not", "imply", "exists", "forall")


class Timed(NamedTuple):
    """A condition or an effect. `around` has the `forall`s and `when`s that an effect stands in, outermost first."""

    time: str
    form: SExpression
    around: tuple[SExpression, ...] = ()


def specifier(form: SExpression) -> tuple[str, SExpression] | None:
    """The time of `(at start ...)` and its like, with what it holds. An atom has no brackets, so `at` may name one."""
    words = _WORDS.get(form.head)
    if (
        not words
        or len(form) <= words
        or not isinstance(form[words], SExpression)
        or SExpression in map(type, form[:words])
    ):
        return None
    spelling = " ".join(map(str, form[:words]))
    if spelling not in _TIMES:
        if words == 2:
            raise InputError(f"there is no time `{spelling}`", form.position, "write at start, over all or at end")
        return None
    parts = [subform(form, index) for index in range(words, len(form))]
    return _TIMES[spelling], conjunction(parts, form)


def conjunction(parts: Sequence[SExpression], place: SExpression) -> SExpression:
    return parts[0] if len(parts) == 1 else made_up(["and", *parts], place)


def timed_conditions(form: SExpression, depth: int = 0) -> Iterator[Timed]:
    check_depth(form, depth)
    if timed := specifier(form):
        time, inner = timed
        yield Timed(time, _stripped(inner, time, depth + 1))
    elif form.head == "and":
        for part in _conjuncts(form):
            yield from timed_conditions(part, depth + 1)
    elif not (times := _times_in(form)):
        if form:
            yield Timed(UNTIMED, form)
    elif form.head == "forall":
        require_length(form, 3, "(forall (?x - type) condition)")
        for time, parts in by_time(timed_conditions(subform(form, 2), depth + 1)).items():
            yield Timed(time, made_up([*form[:2], conjunction(parts, form)], form))
    elif len(times) > 1:
        hint = "each part of a :condition has one time, as in (at start (or ...)); write an action for each case"
        raise InputError(f"({form.head} ...) cannot join conditions of different times", form.position, hint)
    elif OVER_ALL in times and not (form.head == "not" and len(form) == 2 and specifier(subform(form, 1))):
        hint = f"write (over all ({form.head} ...))"
        raise InputError(f"(over all ...) cannot stand inside ({form.head} ...)", form.position, hint)
    else:
        (time,) = times
        yield Timed(time, _stripped(form, time, depth))


def timed_effects(
    form: SExpression, time: str = UNTIMED, around: tuple[SExpression, ...] = (), depth: int = 0
) -> Iterator[Timed]:
    check_depth(form, depth)
    if timed := specifier(form):
        if timed[0] == OVER_ALL:
            if "#t" in words_in(form):
                raise unsupported("continuous effects", form)
            hint = "make it true at start, and false again at end"
            raise InputError("an effect takes place at start or at end, not over all", form.position, hint)
        _require_same(form, timed[0], time)
        yield from timed_effects(timed[1], timed[0], around, depth + 1)
    elif form.head == "and":
        for part in _conjuncts(form):
            yield from timed_effects(part, time, around, depth + 1)
    elif form.head in ("forall", "when") and _times_in(form):
        require_length(form, 3, "(forall (?x - type) effect)" if form.head == "forall" else "(when condition effect)")
        yield from timed_effects(subform(form, 2), time, (*around, form), depth + 1)
    elif form.head == "not" and len(form) == 2 and isinstance(form[1], SExpression) and (timed := specifier(form[1])):
        moved = made_up([*timed[0].split(), made_up(["not", timed[1]], form)], form[1])
        yield from timed_effects(moved, time, around, depth + 1)
    elif form:
        yield Timed(time, form, around)


def by_time(parts: Iterable[Timed]) -> dict[str, list[SExpression]]:
    found: dict[str, list[SExpression]] = {}
    for part in parts:
        found.setdefault(part.time, []).append(part.form)
    return found


def words_in(form: SExpression) -> Iterator[str]:
    pending = [form]
    while pending:
        for item in pending.pop():
            if isinstance(item, str):
                yield item
            else:
                pending.append(item)


def changed_names(forms: Iterable[SExpression]) -> set[str]:
    """At least the predicates that these actions and timed literals change."""
    pending: list[object] = []
    for form in forms:
        pending += [part for key, part in pairwise(form) if form.head == "at" or key in EFFECT_KEYS]
    found = set()
    while pending:
        if isinstance(part := pending.pop(), SExpression):
            if SExpression not in map(type, part):
                found.add(part.head)
            pending += part[2:] if part.head == "when" else part
    return found


def _conjuncts(form: SExpression) -> Iterator[SExpression]:
    pending = [form]
    while pending:
        part = pending.pop()
        if part.head == "and":
            pending += (subform(part, index) for index in range(len(part) - 1, 0, -1))
        else:
            yield part


def _times_in(form: SExpression) -> set[str]:
    found, pending = set(), [form]
    while pending:
        part = pending.pop()
        if timed := specifier(part):
            found.add(timed[0])
        elif part.head in (*_CONNECTIVES, "when"):
            pending += (item for item in part if isinstance(item, SExpression))
    return found


def _stripped(form: SExpression, time: str, depth: int) -> SExpression:
    """Without the times within it, which must all be this one."""
    if SExpression not in map(type, form) or not _times_in(form):
        return form
    check_depth(form, depth)
    if timed := specifier(form):
        _require_same(form, timed[0], time)
        return _stripped(timed[1], time, depth + 1)
    return made_up([item if isinstance(item, str) else _stripped(item, time, depth + 1) for item in form], form)


def _require_same(form: SExpression, inner: str, outer: str) -> None:
    if outer not in (inner, UNTIMED):
        raise InputError(f"({inner} ...) stands inside ({outer} ...)", form.position, "check the brackets before this")
