"""Tells the commas of a `uses` list from those between an operator's options.

The options' words are not reserved, so that takes two tokens of lookahead, and LALR has one.
"""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.language.syntax.lalr_tables import tables
from prodsys.language.syntax.tree import END, ParseNode

RESOURCE_COMMA = "_RESOURCE_COMMA"
OPERATOR_OPTIONS = ("cost", "weight", "duration", "uses")

_STARTS_VALUE = frozenset(tables().vocabulary.starts_item)
ENDS_VALUE = frozenset(tables().vocabulary.ends_item)
NESTING = {"(": 1, "[": 1, 'f"': 1, "f'": 1, ")": -1, "]": -1, '"': -1, "'": -1}


def marked_heading(tokens: Iterator[ParseNode]) -> Iterator[ParseNode]:
    """Those of an operator, from its keyword to its `if` or `then`, with a kind of their own for such commas.

    It looks no further ahead than it must: Lark cannot cut an f-string's text before its parser has the opening quote.
    """
    ahead: list[ParseNode] = []

    def peek(place: int) -> ParseNode:
        while len(ahead) <= place:
            ahead.append(next(tokens, None) or ParseNode(END, 0))
        return ahead[place]

    def ends_list(comma: ParseNode) -> bool:
        first = peek(0)
        if first.kind == "STRING":  # one that only a line end sets off is the description
            return not comma.text
        if first.kind != "NAME":
            return False
        is_option = first.text.lower() in OPERATOR_OPTIONS
        return peek(1).kind in _STARTS_VALUE if is_option else peek(1).kind in ("NUMBER", "VARIABLE")

    depth, in_list, wants_value = 0, False, True
    while True:
        token = peek(0)
        del ahead[0]
        if depth == 0 and token.kind == "NAME" and not wants_value:
            in_list, wants_value = token.text.lower() == "uses", True
        elif depth == 0 and token.kind == ",":
            in_list = wants_value = in_list and (wants_value or not ends_list(token))
            token.kind = RESOURCE_COMMA if in_list else ","
        else:
            in_list = in_list and not (depth == 0 and token.kind == "STRING" and not wants_value)
            wants_value = token.kind not in ENDS_VALUE
        depth += NESTING.get(token.kind, 0)
        yield token
        if token.kind == END or (depth == 0 and token.kind in ("if", "then")):
            return
