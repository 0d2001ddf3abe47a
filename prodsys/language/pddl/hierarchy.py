"""Reads HDDL (Höller and others, 2020): compound tasks, methods, and the problem's task network."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from prodsys.errors import Diagnostic, InputError
from prodsys.language import nodes
from prodsys.language.pddl.actions import action_parts
from prodsys.language.pddl.arithmetic import Scope, joined
from prodsys.language.pddl.formulas import FormulaTranslator
from prodsys.language.pddl.networks import conjuncts, in_order, labelled
from prodsys.language.pddl.reader import SExpression, made_up, subform
from prodsys.language.pddl.vocabulary import Declarations, TypedName, typed_list
from prodsys.language.program import Method, Operator, Subtask
from prodsys.language.syntax.hints import suggest_early
from prodsys.text import counted

_ORDERED = (":ordered-subtasks", ":ordered-tasks")
_NETWORK = {
    ":parameters": ":parameters",
    **dict.fromkeys((":subtasks", ":tasks", *_ORDERED), ":subtasks"),
    **dict.fromkeys((":ordering", ":order", ":orderings"), ":ordering"),
    **dict.fromkeys((":constraints", ":constraint"), ":constraints"),
    **dict.fromkeys((":causal-links", ":causallinks"), ":causal-links"),
}
_METHOD = {key: key for key in (":task", ":precondition", ":effect")} | _NETWORK
_TASK = {key: key for key in (":parameters", ":precondition", ":effect")}
_WORD = r";.*|[^\s();]+"


class HierarchyReader:
    """The actions and the compound tasks are declared before any network is read."""

    def __init__(self, vocabulary: Declarations, formulas: FormulaTranslator, diagnostics: list[Diagnostic]) -> None:
        self.compound: dict[str, list[TypedName]] = {}
        self.methods: list[Method] = []
        self.top: Method | None = None
        self._vocabulary, self._formulas, self._diagnostics = vocabulary, formulas, diagnostics
        self._declarations: dict[str, SExpression] = {}  # the parameters of each compound task
        self._widths: dict[str, set[int]] = {}
        self._signatures: dict[str, list[TypedName]] = {}
        self._names: set[str] = set()

    def declare_actions(self, operators: Iterable[Operator], sections: Sequence[SExpression]) -> None:
        """A section that could not be read has no operator, and no more is reported of it."""
        for section in sections:
            self._widths.setdefault(str(section[1] if section[1:] else ""), set())
        by_position = {section.position: section for section in sections}
        for operator in operators:
            section, is_namesake = by_position[operator.position], bool(self._widths[operator.name])
            self._widths[operator.name].add(len(operator.parameters))
            if is_namesake:
                self._signatures.pop(operator.name, None)
            elif operator.parameters:
                self._signatures[operator.name] = list(typed_list(subform(section, section.index(":parameters") + 1)))

    def declare_task(self, section: SExpression) -> None:
        name = _name_of(section, "task")
        if name in self._widths:
            kind = "a task" if name in self.compound else "an action"
            raise InputError(f"there is already {kind} {name}", section.place(1), "rename one")
        self._widths[name] = set()
        parts = action_parts(section, _TASK, ":parameters")
        self._formulas.quantified(parts[":parameters"], {})
        self.compound[name] = self._signatures[name] = list(typed_list(parts[":parameters"]))
        self._declarations[name] = parts[":parameters"]
        self._widths[name].add(len(self.compound[name]))
        for key in [key for key in (":precondition", ":effect") if conjuncts(parts[key])]:
            message = f"a compound task's {key} has no meaning in HDDL, and is not read"
            self._diagnostics.append(Diagnostic(message, parts[key].position, "state it in the methods", "warning"))

    def read_method(self, section: SExpression) -> None:
        name = _name_of(section, "method")
        parts = action_parts(section, _METHOD, ":parameters, :task, :precondition, :subtasks or :ordering")
        if conjuncts(parts[":effect"]):
            raise InputError("a method cannot have effects", parts[":effect"].position, "move them into an action")
        head = parts[":task"]
        if not head.head:
            raise InputError(f"the method {name} does not say its task", section.position, "add :task (name ?x)")
        if head.head not in self.compound and self._widths.get(head.head):
            hint = "declare a compound task of another name with (:task ...)"
            raise InputError(f"{head.head} is an action, so no method can be for it", head.position, hint)
        if name in self._names:
            message = f"there is already a method {name}, so a plan that names it may mean either"
            self._diagnostics.append(Diagnostic(message, section.place(1), "rename one", "warning"))
        self._names.add(name)
        self.methods.append(self._network(name, section, parts))

    def read_top(self, section: SExpression) -> None:
        if self.top:
            raise InputError("this is a second :htn", section.position, "join them in one")
        parts = action_parts(section, _NETWORK, ":parameters, :subtasks, :ordering or :constraints", start=1)
        self.top = self._network("", section, dict.fromkeys(_METHOD.values(), made_up([], section)) | parts)

    def _network(self, name: str, section: SExpression, parts: Mapping[str, SExpression]) -> Method:
        if conjuncts(parts[":causal-links"]):
            hint = "remove them, and keep their order in :ordering"
            raise InputError("causal links are not supported", parts[":causal-links"].position, hint)
        _, members, scope = self._formulas.quantified(parts[":parameters"], {})
        head = self._subtask(parts[":task"], scope) if parts[":task"] else Subtask("", (), section.position)
        conditions = joined(
            members,
            self._declared_types(head, members),
            *(self._constraint(form, scope) for form in conjuncts(parts[":constraints"])),
            self._formulas.requirement(parts[":precondition"], scope),
        )
        entries = labelled(parts[":subtasks"])
        order, orderings = in_order(entries, parts[":ordering"], any(key in section for key in _ORDERED))
        written = [self._subtask(entry.task, scope) for entry in entries]
        subtasks, position = tuple(written[index] for index in order), section.position
        return Method(name, head.name, head.arguments, conditions, subtasks, position, "", orderings, span=section.span)

    def _subtask(self, form: SExpression, scope: Scope) -> Subtask:
        name, widths = form.head, self._widths.get(form.head)
        if widths is None and form[1:] and isinstance(form[1], str) and self._widths.get(form[1]):
            hint = f"write ({name} ({' '.join(map(str, form[1:]))}))"
            raise InputError(f"the subtask after the label {name} needs brackets of its own", form.place(1), hint)
        if widths is None:
            self._widths[name] = set()
            others = [each for each in self._widths if self._widths[each]]
            hint = suggest_early(self._diagnostics, name, others, "declare it with (:task ...) or (:action ...)")
            self._diagnostics.append(Diagnostic(f"there is no task or action {name}", form.place(0), hint))
        elif widths and len(form) - 1 not in widths:
            message = f"{name} takes {counted(min(widths), 'argument')}, not {len(form) - 1}"
            self._diagnostics.append(Diagnostic(message, form.position, "add or remove an argument"))
        self._formulas.check_types(form, scope, self._signatures.get(name, ()))
        return Subtask(name, self._formulas.terms(form, scope), form.position, span=form.span)

    def _declared_types(self, head: Subtask, members: nodes.Conditions) -> list[nodes.Condition]:
        """The task's own types, where the method's do not imply them."""
        types = self._vocabulary.types
        own = {
            each.element: types[each.collection.name].keys()
            for each in members
            if isinstance(each, nodes.Member) and isinstance(each.collection, nodes.TypeSet)
        }
        found: list[nodes.Condition] = []
        for term, entry in zip(head.arguments, self.compound.get(head.name, ()), strict=False):
            kind = self._vocabulary.type_of(entry, self._declarations[head.name])
            values = {term.value} if isinstance(term, nodes.Literal) else own[term]
            if not values <= types[kind].keys():
                found.append(nodes.Member(term, nodes.TypeSet(kind), head.position, span=head.span))
        return found

    def _constraint(self, form: SExpression, scope: Scope) -> nodes.Conditions:
        is_negated = form.head == "not" and len(form) == 2 and isinstance(form[1], SExpression)
        test = form[1] if is_negated else form
        assert isinstance(test, SExpression)
        if test.head not in ("sortof", "typeof", "type") or test.head in self._vocabulary.predicates:
            return self._formulas.requirement(form, scope)
        entries = list(typed_list(test, 1))
        if len(entries) == 2 and not entries[1].type_index:  # without the hyphen
            entries = [TypedName(entries[0].name, (entries[1].name,), 1, 2)]
        if len(entries) != 1 or not entries[0].type_index:
            raise InputError("expected a variable and a type", test.position, "write (sortof ?x - type)")
        (term,) = self._formulas.terms(made_up(test[:2], test), scope)
        kind = nodes.TypeSet(self._vocabulary.type_of(entries[0], test))
        member = nodes.Member(term, kind, test.position, span=test.span)
        outer = (term.name,) if isinstance(term, nodes.Variable) else ()
        return (nodes.Not((member,), outer, form.position, span=form.span) if is_negated else member,)


def _name_of(section: SExpression, kind: str) -> str:
    name = section[1] if section[1:] else None
    if not isinstance(name, str) or name.startswith(":"):
        raise InputError(f"expected the {kind}'s name", section.place(1), f"write (:{kind} name :parameters ...)")
    return name


def spellings(sections: Mapping[str, Sequence[SExpression]]) -> dict[tuple[str, str], str]:
    """The objects, tasks and methods that are declared with capitals, by their kind and their name."""
    found: dict[tuple[str, str], str] = {}
    kinds = {":constants": "object", ":objects": "object", ":action": "task", ":task": "task", ":method": "method"}
    pattern = re.compile(_WORD)
    for keyword, kind in kinds.items():
        for section in sections.get(keyword, ()):
            words = (m[0] for m in pattern.finditer(section.source.text, section.offset, section.end) if m[0][0] != ";")
            before = next(words)
            for word in words:
                if before != "-" and word != word.lower():
                    found.setdefault((kind, word.lower()), word)
                if kind != "object":
                    break
                before = word
    return found
