"""Which relations may be open, as they are askable or derived from one that is; and where that is refused."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from prodsys.errors import Diagnostic, Position
from prodsys.language import nodes
from prodsys.language.analysis import called, variables
from prodsys.language.program import Program
from prodsys.language.transform import Tree, walk


def is_hidden(relation: str) -> bool:
    """Whether it is one of an engine's own, which no program can spell."""
    return " " in relation


def is_guard(condition: nodes.Condition) -> bool:
    """Whether an engine added it, to hold a statement back while the next condition is open."""
    return type(condition) is nodes.Exists and any(
        type(each) is nodes.Pattern and is_hidden(each.relation) for each in condition.conditions
    )


def without_guards(condition: nodes.Condition) -> nodes.Condition:
    """They stand only within `or` and `exists`."""

    def kept(conditions: nodes.Conditions) -> nodes.Conditions:
        return tuple(without_guards(each) for each in conditions if not is_guard(each))

    if isinstance(condition, nodes.Or):
        return condition.replace(branches=tuple(map(kept, condition.branches)))
    return (
        condition.replace(conditions=kept(condition.conditions)) if isinstance(condition, nodes.Exists) else condition
    )


def open_relations(program: Program) -> dict[str, str]:
    """Each relation that may be open, with an askable one that makes it so."""
    found = {each.question.relation: each.question.relation for each in program.askables}
    for stratum in program.strata if found else ():
        if sources := [found[name] for name in stratum.reads if name in found]:
            found.update(dict.fromkeys(stratum.relations, min(sources)))
    return found


def open_reads(root: Tree, program: Program, relations: Mapping[str, str]) -> Iterator[nodes.Pattern]:
    """The patterns on those relations, in the functions that are called too."""
    bodies = tuple(function.body for function in called(root, program.functions))
    return (node for node in walk((root, bodies)) if type(node) is nodes.Pattern and node.relation in relations)


def refusals(root: Tree, program: Program, who: str, hint: str) -> Iterator[Diagnostic]:
    """For what would take a question that nobody has answered for a no."""
    relations = open_relations(program)
    for pattern in open_reads(root, program, relations) if relations else ():
        name, source = pattern.relation, relations[pattern.relation]
        what = "is askable" if name == source else f"rests on the askable {source}"
        yield Diagnostic(f"{name} {what}, and {who} asks no questions", pattern.position, hint)


def refusals_in_effects(effects: nodes.Effects, program: Program, who: str, hint: str) -> list[Diagnostic]:
    """To retract what may be open is no test of it."""
    testing = nodes.Not, nodes.Forall, nodes.Aggregate, nodes.Exists, nodes.Call
    return list(refusals(tuple(node for node in walk(effects) if isinstance(node, testing)), program, who, hint))


def check_askables(program: Program, loaded: Iterable[Tree]) -> Iterator[Diagnostic]:
    """`loaded` is what is evaluated as the program is read."""
    yield from refusals(tuple(loaded), program, "loading", "move this into a rule or a `derive`")
    earlier: dict[tuple[object, ...], Position] = {}
    for askable in program.askables:
        question = askable.question
        terms = [term.value if isinstance(term, nodes.Coercion) else term for term in question.arguments]
        if any(variables(term) and not isinstance(term, nodes.Variable) for term in terms):
            hint = "give each field a variable, a value or _"
            yield Diagnostic("`askable` cannot compute a field from a variable", askable.position, hint)
        if unsaid := [name for name in variables(question.arguments) if name not in variables(question.prompt)]:
            message = f"the prompt does not say which {unsaid[0]} it is about"
            hint = f'write f"... {{{unsaid[0]}}} ..."; or _ in place of {unsaid[0]}, to ask for its value'
            yield Diagnostic(message, askable.position, hint, "warning")
        places = {name: place for place, name in enumerate(variables(question.arguments))}
        shape = (places[term.name] if isinstance(term, nodes.Variable) else term for term in terms)
        if (first := earlier.setdefault((question.relation, *shape), askable.position)) != askable.position:
            yield Diagnostic(f"this is already askable, at {first}", askable.position, "remove one of the two")
