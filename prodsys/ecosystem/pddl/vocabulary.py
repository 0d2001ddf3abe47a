"""The objects, types and predicates of an export. They share one namespace, as some readers demand."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby

from prodsys.ecosystem.names import Names
from prodsys.ecosystem.pddl.sexpr import Form
from prodsys.grounding.numeric.families import column_of
from prodsys.language import nodes
from prodsys.language.program import Program
from prodsys.language.transform import walk
from prodsys.language.values import Row, Value, text_of

_RESERVED = (
    "and or not imply exists forall when either object number define domain problem minimize maximize increase "
    "decrease assign scale-up scale-down total-cost total-time preference always sometime within at-most-once "
    "sometime-before sometime-after always-within oneof probabilistic undefined"
).split()
# VAL reads these as keywords wherever they stand, even after a `?`.
KEYWORDS = frozenset((*_RESERVED, *"after duration hold-after hold-during is-violated name supply-demand".split()))
_SECOND_WORDS = ("start", "end", "all")  # and likewise `at start`, `at end` and `over all`


class Vocabulary:
    """Whatever is named here is declared in the export."""

    def __init__(self, program: Program, families: Mapping[str, tuple[str, int]]) -> None:
        self._program = program
        self.names = Names("-", _RESERVED, KEYWORDS.union(_SECOND_WORDS))
        self.actions = {operator.name: self.names.fresh(operator.name) for operator in program.operators}
        self.families = {family: self.names.fresh(wish) for family, (wish, _) in families.items()}
        self.functions = {self.families[family]: arity for family, (_, arity) in families.items()}
        self._with_numbers = {column_of(family)[0] for family in families}
        self.objects: dict[Value, str] = {}
        self.predicates: dict[str, int] = {}  # with the number of arguments
        self.relations: dict[str, str] = {}  # the predicate of each relation that is mentioned
        self.parents: dict[str, str] = {}
        self.types: dict[str, str] = {}  # the PDDL type of each type that has one
        self.facts: dict[Form, None] = {}  # of the predicates that are made up
        self._kinds: dict[Value, str] = {}
        self._arrange_types()

    def object(self, value: Value) -> str:
        if value not in self.objects:
            is_negative = isinstance(value, int | float) and value < 0
            self.objects[value] = self.names.fresh(f"minus {text_of(value)}" if is_negative else text_of(value))
        return self.objects[value]

    def kind(self, value: Value) -> str:
        return self._kinds.get(value, "object")

    def relation(self, name: str) -> str:
        if name not in self.relations:
            wish = f"has {name}" if name in self._with_numbers else name
            self.relations[name] = self.predicate(wish, len(self._program.relations[name].fields))
        return self.relations[name]

    def predicate(self, wish: str, arity: int) -> str:
        name = self.names.fresh(wish)
        self.predicates[name] = arity
        return name

    def atom(self, predicate: str, row: Row) -> Form:
        return predicate, *map(self.object, row)

    def truth(self, holds: bool) -> Form:
        """An atom that always holds, or never."""
        name = self.names.of(("truth", holds), "always true" if holds else "never true")
        self.predicates[name] = 0
        if holds:
            self.facts[name,] = None
        return (name,)

    def typed(self, names: Mapping[str, str]) -> tuple[str, ...]:
        """A typed list, in order. Once there are types, VAL wants one for every name."""
        if not self.parents:
            return tuple(names)
        return tuple(word for kind, group in groupby(names, key=names.__getitem__) for word in (*group, f"- {kind}"))

    def signature(self, name: str, arity: int) -> Form:
        return name, *self.typed({f"?x{place + 1}": "object" for place in range(arity)})

    def quantified(self, quantifier: str, variables: Mapping[str, str], body: Form) -> Form:
        return (quantifier, self.typed(variables), body) if variables else body

    def membership(self, kind: str) -> str:
        """A predicate that holds for a type's members."""
        name = self.names.of(("is", kind), f"is {kind}")
        if name not in self.predicates:
            self.predicates[name] = 1
            self.facts.update((self.atom(name, (member,)), None) for member in self._program.types[kind])
        return name

    def _arrange_types(self) -> None:
        """PDDL's types form a tree. From the largest down, a type joins it if it lies within one branch."""
        program = self._program
        statements = (program.operators, program.strata, program.goals, program.objective)
        used = dict.fromkeys(node.name for node in walk(statements) if isinstance(node, nodes.TypeSet))
        for kind in sorted(used, key=lambda kind: -len(program.types[kind])):
            members = program.types[kind]
            parents = set(map(self.kind, members)) or {"object"}
            if len(parents) == 1:
                # A PDDL program's own `object` is a type like any other here, as numbers may become objects too.
                name = self.types[kind] = self.names.fresh("thing" if kind == "object" else kind)
                self.parents[name] = parents.pop()
                self._kinds.update(dict.fromkeys(members, name))
            for member in members:
                self.object(member)
