"""The syntax tree: equality, immutability, traversals, spans and comments."""

import copy
import pickle
from pathlib import Path

import pytest

import prodsys
from prodsys.errors import Source
from prodsys.language import nodes
from prodsys.language.node_base import Span
from prodsys.language.nodes import Constant, Literal, OperatorChain, Unary, Variable
from prodsys.language.pddl.translate import translate
from prodsys.language.program import Field, ForEachSubtask, Relation, Stratum, Subtask
from prodsys.language.resolve.statements import resolve
from prodsys.language.syntax.lexer import Lexer
from prodsys.language.syntax.parser import parse_file, parse_fragment
from prodsys.language.transform import children, rewrite, walk

ROOT = Path(__file__).parents[2]
SHIPPED = sorted((ROOT / "domains").rglob("*.pddl-lite"))
SPAN = Span(Source("file", "a + b"), 0, 1)


def statements(program):
    parts = [getattr(program, name) for name in program.field_names]
    return tuple(tuple(part.values()) if isinstance(part, dict) else part for part in parts)


def texts(tree):
    return [(type(node).__name__, node.span and node.span.text) for node in walk(tree)]


def test_nodes_are_equal_only_within_their_class_and_whatever_their_spans():
    assert len({Literal("x"), Constant("x"), nodes.TypeSet("x"), ("x",), Literal("x", span=SPAN)}) == 4
    assert Literal("x") != Literal("y")
    assert not isinstance(Literal("x"), tuple)


def test_a_node_cannot_be_changed_but_can_be_copied_with_changes():
    node = Variable("?x", span=SPAN)
    with pytest.raises(AttributeError):
        node.name = "?y"
    with pytest.raises(AttributeError):
        del node.name
    with pytest.raises(TypeError):
        node.replace(nmae="?y")
    changed = node.replace(name="?y")
    assert (node.name, changed, changed.span) == ("?x", Variable("?y"), SPAN)


@pytest.mark.parametrize(
    ("values", "named"), [((), {}), ((1, SPAN), {}), ((1,), {"value": 2}), ((1,), {"vlaue": 2}), ((1, 2, 3), {})]
)
def test_a_node_takes_each_field_once(values, named):
    with pytest.raises(TypeError):
        Literal(*values, **named)


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda node: pickle.loads(pickle.dumps(node))])
def test_a_copy_is_equal_and_has_the_spans(copied):
    node = Unary("-", Variable("?x", span=SPAN))
    assert (copied(node), copied(node).span, copied(node).operand.span) == (node, None, SPAN)


def test_traversals_go_in_the_order_of_the_fields():
    inner = Unary("-", Literal(1))
    tree = nodes.Format(((inner, Literal("")), (Variable("?x"), Literal("d"))))
    assert children(tree) == [inner, Literal(""), Variable("?x"), Literal("d")]
    assert list(walk((tree, None))) == [tree, inner, Literal(1), *children(tree)[1:]]
    assert list(walk(tree, prune=frozenset({Unary}))) == [tree, *children(tree)]


def test_rewriting_goes_bottom_up_keeps_spans_and_shares_the_rest():
    def folded(node):
        match node:
            case OperatorChain(("+",), (Literal(left), Literal(right))):
                return Literal(left + right)
        return node

    (rule,) = prodsys.parse("facts p(1)\nrule r if p(?x) then print((1 + 2) + 3, ?x)").rules
    changed = rewrite(rule, folded)
    assert changed.effects[0].arguments[0] == Literal(6)
    assert texts(changed.effects)[:2] == [("Command", "print((1 + 2) + 3, ?x)"), ("Literal", "(1 + 2) + 3")]
    assert changed.span == rule.span
    assert changed.conditions is rule.conditions
    assert rewrite(changed, folded) is changed


def test_spans_of_each_part_of_a_rule():
    rule = 'rule r if p(?x) as ?f, not ?x in 1..3, ?y = -?f.n * 2 then modify ?f (n = ?y), print(f"a{?y}")'
    program = prodsys.parse(f"relation p(n: int)\nfacts p(1)\n{rule}  # why\n")
    assert [text for _, text in texts(program.rules)] == [
        *(rule, None, "p(?x) as ?f", "?x", "?f", "not ?x in 1..3", "?x in 1..3", "?x", "1..3", "1", "3"),
        *("?y = -?f.n * 2", "?y", "-?f.n * 2", "-?f.n", "?f.n", "?f", "2", "modify ?f (n = ?y)", "?f", "?y", "?y"),
        *('print(f"a{?y}")', 'f"a{?y}"', "a", None, "?y", None),
    ]
    assert [comment.text for comment in program.comments] == ["# why"]


def is_unwritten(node):
    """Defaults, such as a cost of 1; the two members of `bool`; and relations that are not declared."""
    match node:
        case Literal(value):
            return value in (0, 1, "") or str(value) in ("true", "false")
        case Relation(declared=False) | Field("") | Stratum():
            return True
    return False


def read_again(node):
    """The kind of parse tree that the text of a node gives."""
    tree = parse_fragment(Source("span", f"({node.span.text})"), "expression")
    return tree.children[0].kind if len(tree.children) == 1 else tree.kind


KINDS = {
    Subtask: "NAME call",
    ForEachSubtask: "forall",
    nodes.OperatorChain: "sum product power comparison conjunction disjunction named",
    nodes.Unary: "signed not",
    nodes.Conditional: "choice",
    nodes.Format: "format",
    nodes.FieldOf: "field_of VARIABLE",
    nodes.Decision: "indexed NAME",
    nodes.Pattern: "call NAME alias",
    nodes.Assert: "call NAME",
    nodes.Not: "not comparison",
    nodes.Forall: "forall",
    nodes.ForEach: "forall",
    nodes.Or: "disjunction",
    nodes.Retract: "not",
    nodes.Range: "range",
}


def test_programs_are_shipped():
    assert len(SHIPPED) > 20


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_every_written_node_of_a_shipped_program_has_its_text_as_its_span(path):
    program = prodsys.load(path) if "include" in path.read_text("utf-8") else None
    file = parse_file(Source(str(path), path.read_text("utf-8")))
    draft = resolve([file], [(file, statement) for statement in file.statements])
    drafted = (*draft.constants.values(), *map(tuple, draft.types.values()), *draft.initial)
    found = list(walk(statements(program) if program else (statements(draft.program), drafted)))
    defaults = {node.span for field in found if isinstance(field, Field) for node in walk(field)}
    assert found
    for node in found:
        if node.span is None:
            assert is_unwritten(node), node
            continue
        text = node.span.text
        for child in children(node):
            if child.span and child.span not in defaults:
                assert node.span.start <= child.span.start < child.span.end <= node.span.end, (node, child)
        if isinstance(node, Variable | Constant | nodes.TypeSet):
            assert text == node.name or node.name.startswith("argument ")  # in a head, for a value or _
        elif isinstance(node, Literal) and type(node.value) in (int, float) and text[-1].isdigit():
            assert float(text) == node.value
        elif type(node) in KINDS:
            assert read_again(node) in KINDS[type(node)].split(), text
        elif (
            type(node).__module__ != nodes.__name__ and hasattr(node, "position") and type(node).__name__ != "TypePart"
        ):
            assert len(parse_file(Source("span", text)).statements) == 1, text
    if not program:
        lexer = Lexer(file.source.text)
        list(lexer.statements())
        assert [comment.text for comment in draft.program.comments] == [comment.text for comment in lexer.comments]


def test_spans_and_comments_of_pddl():
    action = "(:action Go :parameters (?A - t) :precondition (not (at ; where\n ?a Home)) :effect (at ?A home))"
    domain = f"(define (domain d) (:types t) (:constants home) (:predicates (at ?x ?y)) {action}) ; end"
    program = pickle.loads(pickle.dumps(translate([Source("d.pddl", domain)])))
    atom = "(at ; where\n ?a Home)"
    assert texts(program.operators) == [
        *(("Operator", action), ("Member", "(?A - t)"), ("Variable", "?A"), ("TypeSet", "(?A - t)")),
        *(("Not", f"(not {atom})"), ("Pattern", atom), ("Variable", "?a"), ("Literal", "Home")),
        *(("Assert", "(at ?A home)"), ("Variable", "?A"), ("Literal", "home"), ("Literal", None), ("Literal", None)),
    ]
    assert program.relations["at"].span.text == "(at ?x ?y)"
    assert [comment.text for comment in program.comments] == ["; where", "; end"]
