"""The type checker: refuses comparisons and joins of types that can never be equal. It needs no data."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence, Set

from prodsys.errors import Diagnostic
from prodsys.graphs import components, is_cycle
from prodsys.language import nodes
from prodsys.language.program import Capacity, Derivation, Method, Operator, Program, Rule
from prodsys.language.resolve.draft import Draft, Load, TypePart
from prodsys.language.tasks import networks
from prodsys.language.transform import Tree, walk
from prodsys.language.typecheck import types
from prodsys.language.typecheck.inference import UNKNOWN, Findings, Inference
from prodsys.language.typecheck.types import ANY, NEVER, Part, Signatures, Type
from prodsys.language.values import Value

_Name = tuple[str, str]  # "constant", "type", "function" or "relation", and a name


def check_types(draft: Draft) -> tuple[Signatures, list[Diagnostic]]:
    """The types of the names of a draft that has no errors, and its mismatches."""
    signatures, findings, bodies = _analyse(draft, frozenset())
    everything = _reached([findings, *bodies])
    switches = _switches(everything, signatures)
    if switches and any(found.mismatches for found in everything):
        signatures, findings, bodies = _analyse(draft, switches)
    signatures.constants.update(dict.fromkeys(switches, ANY))
    mismatches = _diagnostics(draft.program, signatures, findings, bodies)
    if not mismatches and networks(draft.program):
        from prodsys.language.typecheck.tasks import wrong_arguments

        mismatches = wrong_arguments(draft.program, signatures, networks(draft.program))
    return signatures, [*mismatches, *_no_numbers(draft.program, signatures)]


def check_added(
    program: Program,
    conditions: nodes.Conditions = (),
    effects: nodes.Effects = (),
    rules: Sequence[Rule] = (),
    given: Sequence[str] = (),
    tasks: Method | None = None,
) -> list[Diagnostic]:
    """The mismatches in text that is read against a finished program. Variables that Python gives may be anything."""
    if program.signatures is None:  # as for PDDL
        return []

    def analyse(signatures: Signatures) -> Findings:
        inference = Inference(program, signatures)
        known = dict.fromkeys(given, UNKNOWN)
        if conditions:
            inference.position = conditions[0].position
            inference.conditions(conditions, known)
        inference.effects(effects, known)
        for rule in rules:
            _rule(inference, rule)
        _networks(inference, [tasks] if tasks else ())
        return inference.findings

    signatures = program.signatures
    findings = analyse(signatures)
    if switches := _switches([findings], signatures):
        findings = analyse(signatures.replace(constants=signatures.constants | dict.fromkeys(switches, ANY)))
    mismatches = _diagnostics(program, signatures, findings, None)
    if tasks and not mismatches:
        from prodsys.language.typecheck.tasks import wrong_arguments

        return wrong_arguments(program, signatures, [tasks])
    return mismatches


def _no_numbers(program: Program, signatures: Signatures) -> Iterator[Diagnostic]:
    """The durations and capacities whose types rule out a number."""
    amounts: list[tuple[Operator | Capacity, nodes.Expression, str]] = [
        *((each, each.duration, f"the duration of {each.name}") for each in program.operators if each.duration),
        *((each, each.units, "this capacity") for each in program.capacities),
    ]
    for statement, amount, what in amounts:
        inference = Inference(program, signatures)
        inference.position = statement.position
        found = inference.value(amount, inference.conditions(statement.conditions, {}))
        if found and "number" not in types.kinds(found):
            message = f"{what} is of type {' or '.join(sorted({part.name for part in found}))}, and must be a number"
            yield Diagnostic(message, statement.position, "take it from a field of type int, float or decimal")


def _switches(everything: list[Findings], signatures: Signatures) -> set[str]:
    """The constants that are tested for a literal, as in `limit == auto`: `--set` may give them values of any type."""
    return {
        name
        for found in everything
        for name, values in found.switches.items()
        if name in signatures.constants and not all(_is_miswritten(v, signatures.constants[name]) for v in values)
    }


def _is_miswritten(value: Value, wanted: Type) -> bool:
    """Whether it is a value of the wanted type in another form, as "3" is for a number, or 1 for a truth."""
    if types.common(types.type_of(value), wanted):
        return False
    from prodsys.language.typecheck.mismatches import respelling

    return bool(respelling(value, wanted))


def _reached(roots: Iterable[Findings]) -> list[Findings]:
    found = dict.fromkeys(roots)
    pending = list(found)
    while pending:
        new = [callee for callee in pending.pop().calls if callee not in found]
        found.update(dict.fromkeys(new))
        pending += new
    return list(found)


def _diagnostics(
    program: Program, signatures: Signatures, findings: Findings, bodies: list[Findings] | None
) -> list[Diagnostic]:
    if not any(found.mismatches for found in _reached([findings, *(bodies or ())])):
        return []
    from prodsys.language.typecheck.mismatches import MismatchReport

    return MismatchReport(program, signatures).diagnostics(findings, bodies)


def _analyse(draft: Draft, switches: Set[str]) -> tuple[Signatures, Findings, list[Findings]]:
    """The signatures, the findings of the statements, and those of each function for any arguments."""
    program = draft.program
    signatures = Signatures({}, {}, {})
    _Definitions(draft, signatures, switches).infer()
    inference = Inference(program, signatures)
    for definition in draft.constants.values():
        inference.position = definition.position
        inference.value(definition.value, {})
    for parts in draft.types.values():
        for part in parts:
            _members(inference, part)
    for relation in program.relations.values():
        inference.position = relation.position
        for field in relation.fields:
            if field.default is not None:
                inference.value(field.default, {})
    inference.effects((item for item in draft.initial if not isinstance(item, Load)), {})
    for stratum in program.strata:
        for derivation in stratum.derivations:
            _head(inference, derivation)
    for rule in program.rules:
        _rule(inference, rule)
    for askable in program.askables:
        inference.position = askable.position
        inference.effects((askable.question,), {})
    for operator in program.operators:
        inference.position = operator.position
        known = inference.conditions(operator.conditions, dict.fromkeys(operator.given, UNKNOWN))
        for value in filter(None, (operator.cost, operator.weight, operator.duration, *operator.uses)):
            inference.value(value, known)
        inference.effects(operator.effects, known)
    _networks(inference, networks(program))
    for capacity in program.capacities:
        inference.position = capacity.position
        known = inference.conditions(capacity.conditions, {})
        inference.value(capacity.resource, known)
        inference.value(capacity.units, known)
    for statement in (*program.goals, *program.unsettled):
        inference.position = statement.position
        inference.conditions(statement.conditions, {})
    for measure in filter(None, (program.heuristic, program.evaluation, *program.utilities)):
        inference.position = measure.position
        inference.value(measure.value, inference.conditions(measure.conditions, {}))
    for cells in program.board:
        inference.position = cells.position
        known = inference.conditions(cells.conditions, {})
        for value in cells.values:
            inference.value(value, known)
    for decision in program.decisions.values():
        inference.position = decision.position
        for collection in (*decision.indexes, decision.domain):
            inference.members(collection, {})
    inference.in_model = bool(program.decisions)
    for statement in program.constraints:
        inference.position = statement.position
        inference.conditions(statement.conditions, {})
    if program.objective:
        inference.position = program.objective.position
        inference.value(program.objective.value, {})
    bodies = []
    for function in program.functions.values():
        inference.position = function.position
        bodies.append(inference.body(function.name, (ANY,) * len(function.parameters)))
    return signatures, inference.findings, bodies


def _rule(inference: Inference, rule: Rule) -> None:
    inference.position = rule.position
    inference.value(rule.priority, {})
    inference.effects(rule.effects, inference.conditions(rule.conditions, {}))


def _networks(inference: Inference, methods: Iterable[Method]) -> None:
    for method in methods:
        from prodsys.language.typecheck.tasks import infer_network

        infer_network(inference, method)


def _head(inference: Inference, derivation: Derivation) -> list[Type]:
    inference.position = derivation.position
    known = inference.conditions(derivation.conditions, {})
    return [inference.value(argument, known) for argument in derivation.arguments]


def _members(inference: Inference, part: TypePart) -> Type:
    """Members count only where the text lists them. Of those that data or a constant gives, the kind is known."""
    inference.position = part.position
    match part.members:
        case nodes.ListOf(items) if all(isinstance(item, nodes.Literal) for item in items):
            return frozenset(each for item in items for each in inference.value(item, {}))
        case nodes.Range(nodes.Literal(int(low)), nodes.Literal(int(high))) if low <= high:
            return frozenset({Part("number", "int", frozenset(), (range(low, high + 1),))})
        case nodes.TypeSet() as other:
            return inference.members(other, {})
        case nodes.Aggregate() as generator:
            return types.widened(inference.value(generator, {}))
        case collection:
            return types.widened(inference.members(collection, {}))


class _Definitions:
    """Infers the types of constants, declared types and derived relations, each after those that it mentions."""

    def __init__(self, draft: Draft, signatures: Signatures, switches: Set[str]) -> None:
        self._draft = draft
        self._signatures = signatures
        self._switches = switches
        self._inference = Inference(draft.program, signatures)
        self._derivations: dict[str, list[Derivation]] = {}
        for stratum in draft.program.strata:
            for derivation in stratum.derivations:
                self._derivations.setdefault(derivation.relation, []).append(derivation)

    def infer(self) -> None:
        draft, program = self._draft, self._draft.program
        needs = {("constant", name): _mentioned(constant.value) for name, constant in draft.constants.items()}
        needs |= {("type", name): _mentioned(tuple(parts)) for name, parts in draft.types.items()}
        needs |= {("function", name): _mentioned(function.body) for name, function in program.functions.items()}
        for name, relation in program.relations.items():
            declared = [("type", field.type) for field in relation.fields]
            needs["relation", name] = declared + _mentioned(tuple(self._derivations.get(name, ())))
        for group in components(needs):
            kind, name = group[0]
            if all(kind == "relation" for kind, _ in group):
                self._derive([name for _, name in group if name in self._derivations], is_cycle(group, needs))
            elif is_cycle(group, needs):  # as when a type is made from a field of that type
                self._signatures.constants.update((name, ANY) for kind, name in group if kind == "constant")
            elif kind == "constant":
                self._signatures.constants[name] = self._constant(name)
            elif kind == "type":
                self._signatures.types[name] = self._type(name)

    def _constant(self, name: str) -> Type:
        """`--set` may give it another value, so only its kind is known; and not even that if it stands unset."""
        definition = self._draft.constants[name]
        self._inference.position = definition.position
        found = types.widened(self._inference.value(definition.value, {}))
        return ANY if name in self._switches or found <= types.NONE else found

    def _type(self, name: str) -> Type:
        parts = self._draft.types[name]
        if name in self._draft.open_types or len({part.position.file for part in parts}) > 1:
            return ANY  # each problem's file gives it other members
        return types.listed(name, (each for part in parts for each in _members(self._inference, part))) or ANY

    def _derive(self, names: list[str], is_recursive: bool) -> None:
        """The least types that hold all that is derived. A statement is taken again when what it reads has grown."""
        derived = self._signatures.derived
        derived.update((name, [NEVER] * len(self._draft.program.relations[name].fields)) for name in names)
        derivations = [derivation for name in names for derivation in self._derivations[name]]
        readers: dict[_Name, list[int]] = {}
        for index, derivation in enumerate(derivations if is_recursive else ()):
            for read in _mentioned(derivation):
                readers.setdefault(read, []).append(index)
        due, queued = deque(range(len(derivations))), set(range(len(derivations)))
        while due:
            queued.remove(index := due.popleft())
            name = derivations[index].relation
            grown = list(map(types.union, derived[name], _head(self._inference, derivations[index])))
            if grown != derived[name]:
                derived[name] = grown
                woken = [reader for reader in readers.get(("relation", name), ()) if reader not in queued]
                due += woken
                queued.update(woken)


def _mentioned(root: Tree) -> list[_Name]:
    found: dict[_Name, None] = {}
    for node in walk(root):
        if type(node) is nodes.Pattern:
            found["relation", node.relation] = None
        elif type(node) is nodes.Constant:
            found["constant", node.name] = None
        elif type(node) is nodes.TypeSet:
            found["type", node.name] = None
        elif type(node) is nodes.Call and not node.builtin:
            found["function", node.function] = None
    return list(found)
