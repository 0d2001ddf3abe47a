"""Resolves `tasks` and `method` statements, and checks the hierarchy that they make."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from prodsys.errors import Diagnostic
from prodsys.language import nodes
from prodsys.language.analysis import shared
from prodsys.language.program import ForEachSubtask, Method, Program, Subtask, Subtasks
from prodsys.language.resolve.parameters import ParameterResolver
from prodsys.language.resolve.scopes import Scope, flattened, unbracketed
from prodsys.language.resolve.symbols import COMMANDS
from prodsys.language.resolve.typos import is_typo, vocabulary
from prodsys.language.syntax.tree import ParseNode
from prodsys.language.tasks import networks, simple_subtasks, unfinishable
from prodsys.text import counted

_INSTEAD = {  # by the kind of what stands in a task's place
    **dict.fromkeys(("not", "retract", "modify", "ask", "halt"), "only an operator has effects"),
    **dict.fromkeys(("disjunction", "choice"), "to choose, make one task of this, with a method for each alternative"),
    **dict.fromkeys(("comparison", "exists"), "a condition, also one that binds with =, goes after a method's `if`"),
    "list": "leave out the square brackets",
    "STRING": "leave out the quotes",
}
_FOR_NOTHING = ("nothing", "noop", "nop", "no_op", "skip", "pass", "done")
_MOST_SUSPECTS = 50  # each is compared with every task


def top_network(resolver: ParameterResolver, node: ParseNode, items: ParseNode, earlier: Method | None) -> Method:
    """The `earlier` tasks, and then these."""
    listed = _subtasks(resolver, items.children, Scope())
    if earlier:
        return earlier.replace(subtasks=earlier.subtasks + listed)
    return Method("", "", (), (), listed, resolver.at(node), span=resolver.span(node))


def method(resolver: ParameterResolver, node: ParseNode, description: str) -> Method:
    name, head, body, *listed = (part for part in node.children if part.kind != "description")
    task, *terms = head.children
    pairs = [(unbracketed(term.children[0]), term.children[1]) for term in terms]
    typed = [(term, annotation) for term, annotation in pairs if term.kind == "VARIABLE"]
    given = Scope(dict.fromkeys(term.text for term, _ in typed))
    conditions, scope = resolver.typed_conditions(typed, body.children, given)
    arguments: list[nodes.Expression] = []
    tests: list[nodes.Condition] = []
    for place, (term, annotation) in enumerate(pairs, 1):
        nameless = nodes.Variable(f"argument {place}", span=resolver.span(term))
        if term.kind != "VARIABLE" and annotation.children:
            resolver.error(annotation, "only a variable has a type", "remove the type")
        value = nameless if term.kind == "_" else resolver.expression(term, scope)
        if term.kind in ("VARIABLE", "_") or (isinstance(value, nodes.Literal) and isinstance(value.value, str)):
            arguments.append(value)
        else:  # a number is equal to its other forms
            arguments.append(nameless)
            equality = nodes.OperatorChain(("==",), (nameless, value), span=nameless.span)
            tests.append(nodes.Test(equality, resolver.at(term), span=nameless.span))
    subtasks = _subtasks(resolver, listed[0].children, scope) if listed else ()
    names = resolver.names
    if task.text in names.operators:
        hint = "a task is either a step or has methods: rename one"
        resolver.error(task, f"{task.text} is an operator, so no method can be for it", hint)
    elif names.compound_tasks[task.text] != len(terms):
        message = f"{task.text} takes {counted(names.compound_tasks[task.text], 'argument')}, not {len(terms)}"
        resolver.error(task, message, "give it the same number in each of its methods")
    parts = name.text, task.text, tuple(arguments), (*tests, *conditions), subtasks, resolver.at(node), description
    return Method(*parts, span=resolver.span(node))


def _subtasks(resolver: ParameterResolver, items: Sequence[ParseNode], scope: Scope) -> Subtasks:
    found: list[Subtask | ForEachSubtask] = []
    for item in flattened(items):
        position, span = resolver.at(item), resolver.span(item)
        if item.kind == "forall":
            conditions, inner = resolver.conditions(item.children[0].children, scope)
            within = _subtasks(resolver, item.children[1].children, inner)
            found.append(ForEachSubtask(conditions, within, shared((conditions, within), scope), position, span=span))
        elif item.kind in ("NAME", "call"):
            name, *arguments = item.children or (item,)
            _check_call(resolver, item, name.text, len(arguments))
            found.append(Subtask(name.text, resolver.expressions(arguments, scope), position, span=span))
        elif not resolver.has_hyphenated_name(item):
            hint = _INSTEAD.get(item.kind, "a task is a name and its arguments, as in deliver(p1)")
            resolver.error(item, "this is not a task", hint)
    return tuple(found)


def _check_call(resolver: ParameterResolver, node: ParseNode, name: str, given: int) -> None:
    names = resolver.names
    wanted = names.operators.get(name) or ([names.compound_tasks[name]] if name in names.compound_tasks else [])
    if name in names.poisoned or given in wanted:
        return
    if wanted:
        message = f"{name} takes {counted(wanted[0], 'argument')}, not {given}"
        resolver.error(node, message, "add or remove an argument")
    elif name in names.relation_names:
        hint = f"{name} is a relation: test it after `if`, or assert it in an operator"
        resolver.error(node, f"the task {name} has no method or operator", hint)
    else:
        fix = f"write `operator {name}(...)`, or `method name for {name}(...)`"
        if name.lower() in _FOR_NOTHING and not given:
            fix = f"where there is nothing to do, leave out `then {name}`"
        hint = resolver.suggest(name, [*names.operators, *names.compound_tasks], fix)
        if name.lower() in COMMANDS:
            hint = f"only a rule can {name.lower()}: a method has just subtasks"
        resolver.error(node, f"the task {name} has no method or operator", hint)


def check_hierarchy(program: Program) -> Iterator[Diagnostic]:
    if program.players:
        first = networks(program)[0]
        word = "`method`" if first.task else "`tasks`"
        yield Diagnostic(f"{word} belongs to a plan, and this is a game", first.position, "remove it")
    yield from unfinishable(program)
    if not program.from_pddl:  # which declares its tasks
        yield from _misspelt_heads(program)


def _misspelt_heads(program: Program) -> Iterator[Diagnostic]:
    """A slip in a method's head makes a new task, and the task that was meant silently loses the method."""
    counts = Counter(each.task for each in program.methods)
    used = {each.name for network in networks(program) for each in simple_subtasks(network.subtasks)}
    suspects = [each for each in program.methods if counts[each.task] == 1 and each.task not in used]
    if not suspects:
        return
    words = vocabulary(program)
    letters = {name: set(name.lower()) for name, count in counts.items() if count > 1 or name in used}
    for each in suspects[:_MOST_SUSPECTS]:
        own = set(each.task.lower())
        for name, theirs in letters.items():
            is_near = len(own ^ theirs) <= 2 and program.compound_tasks[name] == len(each.arguments)
            if is_near and is_typo(each.task, name, words):
                message = f"nothing has {each.task} as a subtask, and it looks like a misspelling of {name}"
                yield Diagnostic(message, each.position, f"write {name}, or choose a more distinct name", "warning")
                break
