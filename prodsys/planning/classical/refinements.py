"""Puts the flaws of partial plans, and the choices that resolve them, in the words of the program."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

from prodsys.planning.classical.achievers import Achievers
from prodsys.planning.classical.partial_plan import Choice, Flaw, Link, Need, PartialPlan, Refiner, is_threat, ordering
from prodsys.planning.options import Event
from prodsys.planning.plans.partial_order_plan import Refinement
from prodsys.planning.spaces.problems import GroundProblem


class Narrator:
    def __init__(self, problem: GroundProblem, achievers: Achievers, refiner: Refiner) -> None:
        self._literal = problem.literal
        self._achievers = achievers
        self._refiner = refiner

    def refinements(
        self, plan: PartialPlan, supports: Sequence[tuple[Flaw, Choice]], complete: PartialPlan
    ) -> Iterator[Refinement]:
        """Closes the open conditions again, from the first plan, and resolves each threat as `complete` does."""
        opened = self._open(plan.needs)
        details: dict[str, Any] = {"open": len(opened), "needs": [condition for condition, _ in opened]}
        yield Refinement(Event("start", "with the goal alone", details), None, None, None, opened, None)
        names = self._names(plan)
        waiting = iter(supports)
        while decision := self._remedy(plan, complete) if plan.threats else next(waiting, None):
            flaw, choice = decision
            choices = self._refiner.choices(plan, flaw)
            others = self._choices(names, flaw, choices)
            chosen = others.pop(choices.index(choice))
            after = self._refiner.refined(plan, flaw, choice)
            after = after._replace(threats=tuple(self._refiner.live_threats(after)))
            names = self._names(after) if choice.kind == "add" else names
            opened = () if is_threat(flaw) else self._open(after.needs[len(plan.needs) - plan.needs.count(flaw) :])
            threats = [each for each in after.threats if each not in plan.threats]
            details = {
                "ways": len(choices),
                "open": len(after.needs),
                "chosen": chosen,
                "others": others,
                "needs": [condition for condition, _ in opened],
                "threats": [f"{names[step]} threatens {self._span(names, link)}" for step, link in threats],
                "steps": names[2:],
            }
            event = self._event(plan, names, flaw, details)
            if is_threat(flaw):
                yield Refinement(event, None, self._link(flaw[1]), ordering(flaw, choice), (), None)
            else:
                step = names[-1] if choice.kind == "add" else None
                link = None if choice.kind == "branch" else self._link(after.links[-1])
                yield Refinement(event, step, link, None, opened, *self._open([cast(Need, flaw)]))
            plan = after

    def expansion(self, plan: PartialPlan, flaw: Flaw, figures: dict[str, Any], fates: Sequence[str]) -> Event:
        """One step of the whole search. `fates` says what became of each choice."""
        names = self._names(plan)
        texts = self._choices(names, flaw, self._refiner.choices(plan, flaw))
        choices = [f"{text}: {fate}" for text, fate in zip(texts, fates, strict=True)]
        return self._event(plan, names, flaw, {**figures, "choices": choices, "steps": names[2:]})

    def _remedy(self, plan: PartialPlan, complete: PartialPlan) -> tuple[Flaw, Choice]:
        threat = min(plan.threats, key=lambda each: len(self._refiner.remedies(plan, each)))
        (remedy,) = self._refiner.remedies(complete, threat)
        return threat, remedy

    def _choices(self, names: Sequence[str], flaw: Flaw, choices: Sequence[Choice]) -> list[str]:
        added = iter(self._achievers.names([choice.what for choice in choices if choice.kind == "add"]))

        def text(choice: Choice) -> str:
            if is_threat(flaw):
                first, second = ordering(flaw, choice)
                if choice.kind == "demote":
                    return f"demote: put {names[first]} before {names[second]}"
                return f"promote: put {names[second]} after {names[first]}"
            if choice.kind == "branch":
                return f"rely on {' and '.join(map(self._literal, self._achievers.needs(choice.what))) or 'nothing'}"
            return f"link from {names[choice.what]}" if choice.kind == "link" else f"add {next(added)}"

        return list(map(text, choices))

    def _event(self, plan: PartialPlan, names: Sequence[str], flaw: Flaw, details: dict[str, Any]) -> Event:
        if not is_threat(flaw):
            literal, consumer = cast(Need, flaw)
            return Event("support", f"{self._literal(literal)} for {names[consumer]}", details)
        step, link = flaw
        subject = f"{names[step]}, which threatens {self._span(names, link)}"
        return Event("promote or demote", subject, {"because": self._clash(plan.operators[step], link[1]), **details})

    def _clash(self, operator: int, literal: int) -> str:
        achievers, text = self._achievers, self._literal(literal)
        if literal in achievers.undoes(operator):
            return f"it undoes {text}"
        touched = *achievers.needs(operator), *sorted(achievers.gives(operator))
        mutex = next(each for each in touched if literal in achievers.mutexes.of(each))
        verb = "needs" if mutex in achievers.needs(operator) else "gives"
        return f"it {verb} {self._literal(mutex)}, which never holds along with {text}"

    def _names(self, plan: PartialPlan) -> list[str]:
        """A step that is there a second time is told apart by "#2"."""
        names, seen = ["the start", "the goal"], Counter[str]()
        for name in map(self._achievers.name, plan.operators[2:]):
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
        return names

    def _span(self, names: Sequence[str], link: Link) -> str:
        return f"{self._literal(link[1])} from {names[link[0]]} to {names[link[2]]}"

    def _link(self, link: Link) -> tuple[int, str, int]:
        return link[0], self._literal(link[1]), link[2]

    def _open(self, needs: Iterable[Need]) -> tuple[tuple[str, int], ...]:
        return tuple((self._literal(literal), step) for literal, step in needs)
