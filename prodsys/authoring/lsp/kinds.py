"""What a name stands for. The syntax gives it a role, and what the program declares turns that into a kind."""

from __future__ import annotations

from functools import lru_cache

from prodsys.language.nodes import AGGREGATES, BUILTINS
from prodsys.language.program import BUILTIN_TYPES
from prodsys.language.resolve.symbols import COMMANDS

# Kinds. A statement that defines a name of any other kind, such as a rule, gives it its own keyword as the kind.
RELATION, FUNCTION, CONSTANT, TYPE, DECISION = "relation", "function", "constant", "type", "decision variable"
OPERATOR, TASK, GROUP, FIELD, VARIABLE, VALUE = "operator", "task", "group", "field", "variable", "value"
BUILTIN, BUILTIN_TYPE, KEYWORD, FILE = "built-in function", "built-in type", "keyword", "file"

# The roles that leave the kind open. Each has the kinds that it may be, in order; the last is that of any other name.
CALL, PATTERN, TERM, TRUTH, SET, MEMBER = "a call", "a pattern", "a term", "a truth", "a set", "a member"
STEP, FOCUS, MODE = "a step", "a focus", "a mode"
RESOURCE = "a resource"  # the owner of a name in `uses`, or of the first in `capacity`
_CHOICES = {
    CALL: (FUNCTION, RELATION, BUILTIN, RELATION),
    PATTERN: (RELATION, CONSTANT, DECISION, RELATION),
    TERM: (CONSTANT, DECISION, VALUE),
    TRUTH: (CONSTANT, DECISION, RELATION, VALUE),
    SET: (TYPE, BUILTIN_TYPE, TYPE),
    MEMBER: (TYPE, VALUE),
    STEP: (OPERATOR, TASK),
    FOCUS: (CONSTANT, GROUP),
    MODE: (CONSTANT, KEYWORD),
}
Kinds = frozenset[str]
NONE: Kinds = frozenset()


@lru_cache(1 << 16)
def kind_of(role: str, name: str, declared: Kinds) -> str:
    """`declared` has the kinds that the program gives to this name."""
    *choices, otherwise = _CHOICES.get(role, (role,))
    for kind in choices:
        if kind in declared or (kind == BUILTIN_TYPE and name in BUILTIN_TYPES):
            return kind
        if kind == BUILTIN and (name in BUILTINS or name in AGGREGATES or name.lower() in COMMANDS):
            return kind
    return otherwise
