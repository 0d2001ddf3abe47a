"""Pictures of forward chaining."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.values import Value, written
from prodsys.matching.answers import Subject
from prodsys.pictures.explanations import Derivations, draw_explanations, draw_firing
from prodsys.pictures.markup import (
    Content,
    chip,
    chips,
    clipped,
    field,
    left_out,
    more,
    note,
    searchable,
    table,
    tag,
    within,
)
from prodsys.pictures.page import Picture, RenderBudget, Section, printed
from prodsys.pictures.profiles import profile_section
from prodsys.pictures.stepper import Frame, stepper
from prodsys.report.runs import ending, sorted_facts, statement_text
from prodsys.rules.asking import UNKNOWN
from prodsys.rules.engine import Engine, Internals
from prodsys.rules.explain.batched_why import BatchedWhy
from prodsys.rules.explain.profiles import Profile
from prodsys.rules.explain.results import Why, WhyNot
from prodsys.rules.facts import Fact
from prodsys.rules.questions import answer_text
from prodsys.rules.results import Firing, RunResult, Update

if TYPE_CHECKING:
    from networkx import DiGraph

MOST_FIRINGS = 500
MOST_FACTS = 2_000
_CHANGES_SHOWN = 20
_MOST_PREMISES = 2_000
_MOST_RULES = 300
_MOST_FACTS_COPIED = 200_000


class _Recorded(NamedTuple):
    firing: Firing  # with only the first of its changes
    removed: int
    added: int
    before: int  # on the engine's clock
    after: int
    answers: list[tuple[str, Value]]  # to its questions, with their prompts


class Recording:
    """Listens to an engine's next firings. After `MOST_FIRINGS` it stops, so that a long run keeps its speed."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._internals = Internals(engine)
        self.firings: list[_Recorded] = []
        # An engine forgets the distant past, so a copy from when the recording ended explains what was recorded.
        self.snapshot = engine
        self.began = self._internals.interpreter.firings
        self._last_change = self.began, self._internals.database.clock  # the firings and the clock at the last change
        self._askers = {
            rule.name
            for rule in engine.program.rules
            if any(isinstance(effect, nodes.Ask) for _, effect in simple_effects(rule.effects))
        }
        self._answers = self.answers()
        self._stop = engine.listen(self._record)

    def answers(self) -> dict[Subject, tuple[str, Value]]:
        """Those that stand now."""
        interview = self._internals.interview()
        return interview.answers() if interview else {}

    def _record(self, event: Firing | Update) -> None:
        (cycle, before), after = self._last_change, self._internals.database.clock
        self._last_change = self._internals.interpreter.firings, after
        earlier, self._answers = self._answers, self.answers()
        if isinstance(event, Firing):
            if cycle != event.cycle - 1 or before >= after:  # since a reset, only the initial facts have come
                before = len(self._internals.interpreter.memory.initial)
            if event.cycle != self.began + len(self.firings) + 1:  # the engine was reset
                self.firings, self.began, earlier = [], event.cycle - 1, {}
            kept = event._replace(added=event.added[:_CHANGES_SHOWN], removed=event.removed[:_CHANGES_SHOWN])
            standing = self._answers.items() if event.rule in self._askers else ()
            answers = [answer for subject, answer in standing if earlier.get(subject) != answer]
            self.firings.append(_Recorded(kept, len(event.removed), len(event.added), before, after, answers))
            if len(self.firings) == MOST_FIRINGS:
                self._stop()
                if len(self.engine) <= _MOST_FACTS_COPIED:
                    self.snapshot = self.engine.copy()

    def _repr_html_(self) -> str:
        return RunPicture(self)._repr_html_()

    @property
    def graph(self) -> DiGraph:
        return RunPicture(self).graph


class EndingPicture(Picture):
    """All that a run's result says by itself."""

    def __init__(self, result: RunResult) -> None:
        super().__init__(result.status, ending(result))
        self._output = result.output

    def sections(self) -> Iterator[Section]:
        return printed(self._output)


class RunPicture(EndingPicture):
    """`asked` are explanations to put first, which then make the graph. `relations` are the ones to list, or all."""

    def __init__(
        self,
        recording: Recording,
        relations: Sequence[str] = (),
        asked: Sequence[Why | WhyNot] = (),
        error: str = "",
        profile: Profile | None = None,
    ) -> None:
        super().__init__(recording.engine.stopped())
        if error:
            self.status, self.verdict = "error", error
        self._explained, self._asked = _ExplainedRun(recording, relations), asked
        self._profile = profile

    def sections(self) -> Iterator[Section]:
        explained = self._explained
        if self._asked:
            yield Section("Explanations", [tag("pre.scroll", str(each)) for each in self._asked])
        if self._profile:
            yield profile_section(self._profile)
        if explained.firings:
            yield Section("Firings", stepper(explained.frames(), explained.total, "firings"))
        if explained.answers:
            yield Section("Questions", explained.questions())
        hint = tag("p.note.on-screen", "Click a fact, here or in a firing, to see its derivation.")
        yield Section("Facts at the end", [hint, explained.final_facts(), explained.derivations.store()])
        yield from super().sections()
        if explained.engine.program.rules:
            yield Section("Rules", explained.rules())

    def draw(self, graph: DiGraph) -> None:
        if whys := [each for each in self._asked if isinstance(each, Why)]:
            draw_explanations(graph, whys)
        else:
            self._explained.draw(graph)


class _ExplainedRun:
    """A recording, with an explanation for each fact that is to be shown."""

    def __init__(self, recording: Recording, relations: Sequence[str]) -> None:
        self.engine = engine = recording.engine
        self._internals = Internals(engine)
        self.total = self._internals.interpreter.firings - recording.began
        self.firings = recording.firings[: max(self.total, 0)]
        recorded = [(str(each.firing.cycle), answer) for each in self.firings for answer in each.answers]
        prompts = {prompt for _, (prompt, _) in recorded}
        self.answers = recorded + [("", each) for each in recording.answers().values() if each[0] not in prompts]
        self._sizes = {
            name: len(self._internals.database.table(name)) for name in relations or engine.program.relations
        }
        self._final = {name: self._some_facts(name, most) for name, most in _shares(self._sizes, MOST_FACTS).items()}
        early = [(fact, each.before) for each in self.firings for fact in (*each.firing.facts, *each.firing.removed)]
        early += [(fact, each.after) for each in self.firings for fact in each.firing.added]
        self._now = self._internals.database.clock
        late = [(fact, self._now) for facts in self._final.values() for fact in facts]
        self._whys: dict[tuple[str, Fact, int], Why] = {}
        is_one = recording.snapshot is engine
        for snapshot, questions in (
            [(engine, early + late)] if is_one else [(recording.snapshot, early), (engine, late)]
        ):
            parts = Internals(snapshot)
            whys = BatchedWhy(parts.interpreter, parts.views, _MOST_PREMISES, RenderBudget()).explain(questions)
            if interview := parts.interview():
                interview.name_answers(Why.bottom_up(whys))
            self._whys |= {(f._relation, f, time): why for (f, time), why in zip(questions, whys, strict=True)}
            for why in () if snapshot is engine else Why.bottom_up(whys):
                why.holds = why.fact in engine
        self.derivations = Derivations(self._whys.values())

    def _some_facts(self, name: str, most: int) -> list[Fact]:
        rows = self._internals.database.table(name).rows(most)
        return sorted_facts([self._internals.views.fact(name, row) for row in rows])

    def _buttons(self, facts: Sequence[Fact], time: int, kind: str = "", total: int = 0) -> Content:
        whys = (self._whys[fact._relation, fact, time] for fact in facts)
        shown = list(within(200_000, (self.derivations.button(why, kind or why.how) for why in whys)))
        return shown, more(len(shown), max(total, len(facts)))

    def frames(self) -> Iterator[Frame]:
        for firing, removed, added, before, after, answers in self.firings:
            values = [f"?{name} = {written(v)}" for name, v in firing.bindings.items() if not isinstance(v, Fact)]
            detail = (
                field("about", clipped(firing.description, 700)),
                field("matches", self._buttons(firing.facts, before, "plain")),
                field("with", chips(values, "test")),
                field("asks", [map(_exchange, answers[:_CHANGES_SHOWN]), more(_CHANGES_SHOWN, len(answers))]),
                field("removes", self._buttons(firing.removed, before, "gone", removed)),
                field("adds", self._buttons(firing.added, after, "new", added)),
                field("prints", chips(firing.output, "test", 10)),
                field("rule", tag("pre", clipped(statement_text(firing.position), 700))),
            )
            yield Frame(str(firing.cycle), firing.rule, detail)

    def questions(self) -> Content:
        """A no leaves no fact, so only this shows it."""
        rows = [[clipped(prompt, 700), _answer(value), cycle] for cycle, (prompt, value) in self.answers[:MOST_FIRINGS]]
        return table(["question", "answer", "in cycle"], rows, 2), left_out(len(rows), len(self.answers), "questions")

    def final_facts(self) -> Content:
        rows = (
            field(f"{name} ({self._sizes[name]:,})", self._buttons(facts, self._now, total=self._sizes[name]))
            for name, facts in self._final.items()
            if facts
        )
        shown, total = sum(map(len, self._final.values())), sum(self._sizes.values())
        said = f"Showing {shown:,} of {total:,} facts, the oldest of each relation; {total - shown:,} are left out."
        return tag("div.facts", searchable(tag("div.scroll", rows))), tag("p.left-out", said) if shown < total else None

    def rules(self) -> Content:
        counts = Counter(each.firing.rule for each in self.firings)
        last = {
            compiled.rule.name: state.last_fired
            for compiled, state in self._internals.interpreter.network.states.items()
        }
        rules = sorted(self.engine.program.rules, key=lambda rule: (-counts[rule.name], -last.get(rule.name, 0)))
        rows = [
            [
                [tag("code", clipped(rule.name)), note(clipped(rule.description, 300)) if rule.description else None],
                f"{rule.position.file}:{rule.position.line}",
                f"{counts[rule.name]:,}",
                cycle,
            ]
            for rule in rules[:_MOST_RULES]
            for cycle in [f"{last[rule.name]:,}" if last.get(rule.name) else "never"]
        ]
        counted = "firings" if len(self.firings) == self.total else f"firings among the first {len(self.firings):,}"
        return table(["rule", "at", counted, "last fired in cycle"], rows, 2), left_out(len(rows), len(rules), "rules")

    def draw(self, graph: DiGraph) -> None:
        derivations = self.derivations
        for firing, _, _, before, after, _ in self.firings:
            node = draw_firing(graph, firing.cycle, firing.rule, firing.description)
            for fact in firing.facts:
                graph.add_edge(
                    derivations.draw(graph, self._whys[fact._relation, fact, before]), node, label="", kind="premise"
                )
            for fact in firing.added:
                derivations.draw(graph, self._whys[fact._relation, fact, after])
        for why in derivations.steps:
            if why.premises or why.rule:
                derivations.draw(graph, why)
        shown, total = sum(map(len, self._final.values())), sum(self._sizes.values())
        if len(self.firings) < self.total or shown < total:
            firings = f"the first {len(self.firings):,} of {self.total:,} firings"
            graph.graph["left_out"] = f"From {firings}, and {shown:,} of {total:,} facts at the end."


def _answer(value: Value) -> Content:
    return chip(answer_text(value), "gone" if value is False else "" if value is UNKNOWN else "answered")


def _exchange(answer: tuple[str, Value]) -> Content:
    return tag("div", clipped(answer[0], 700), " ", _answer(answer[1]))


def _shares(sizes: dict[str, int], most: int) -> dict[str, int]:
    """Small relations are shown whole, and the large ones share what is left."""
    shares = dict.fromkeys(sizes, 0)
    for place, name in enumerate(sorted(sizes, key=sizes.__getitem__)):
        shares[name] = min(sizes[name], most // (len(sizes) - place))
        most -= shares[name]
    return shares
