"""The types, objects, predicates and functions that a PDDL domain and problem declare."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from prodsys.errors import Diagnostic, InputError
from prodsys.language.pddl.reader import SExpression, bracketed
from prodsys.language.program import TOTAL_TIME, Field, Relation
from prodsys.language.syntax.hints import suggest_early
from prodsys.text import counted
from prodsys.tuples import NamedTuple

TOTAL_COST = "total-cost"


class TypedName(NamedTuple):
    """A name in a typed list, its types (several with `either`), and where it and they stand in the list."""

    name: str
    types: tuple[str, ...]
    name_index: int
    type_index: int


def typed_list(form: SExpression, start: int = 0) -> Iterator[TypedName]:
    waiting: list[tuple[int, str]] = []
    items = enumerate(form[start:], start)
    for index, item in items:
        if isinstance(item, SExpression):
            raise InputError("expected a name", item.position, "remove the brackets")
        if not item.startswith("-"):
            waiting.append((index, item))
            continue
        place, kind = next(items, (index, "")) if item == "-" else (index, item[1:])
        names = kind[1:] if isinstance(kind, SExpression) and kind.head == "either" else [kind]
        types = tuple(name for name in names if isinstance(name, str) and name)
        if not types or len(types) != len(names):
            raise InputError("expected a type after -", form.place(place), "write - type, or - (either a b)")
        yield from (TypedName(name, types, at, place) for at, name in waiting)
        waiting = []
    yield from (TypedName(name, ("object",), at, 0) for at, name in waiting)


def unsupported(feature: str, form: SExpression) -> InputError:
    hint = "prodsys reads PDDL 2.2, without continuous change"
    return InputError(f"{feature} are not supported", form.position, hint)


class Declarations:
    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        self.types: dict[str, dict[str, None]] = {"object": {}}
        self.predicates: dict[str, Relation] = {}
        # A function is a relation with one more field, for its value.
        self.functions: dict[str, Relation] = {}
        self.changing: set[str] = set()  # the functions that some effect changes
        self.objects = self.types["object"]
        self.signatures: dict[str, list[TypedName]] = {}  # of the predicates
        self.has_unknown_types = False
        self.has_clock = False  # in a temporal program the relation total-time is the clock, which no effect changes
        self._parents: dict[str, set[str]] = {}
        self._ancestors: dict[str, set[str]] = {}
        self._diagnostics = diagnostics

    def declare_types(self, section: SExpression) -> None:
        for name, parents, _, _ in typed_list(section, 1):
            self._parents.setdefault(name, set()).update(parents)
            for each in (name, *parents):
                self.types.setdefault(each, {})

    def declare_objects(self, section: SExpression) -> None:
        for entry in typed_list(section, 1):
            if entry.name.startswith("?"):
                place = section.place(section.index(entry.name))
                raise InputError(f"{entry.name} is a variable, not an object", place, f"write {entry.name[1:]}")
            for kind in ("object", *self._known(entry, section)):
                for ancestor in self._ancestors_of(kind):
                    self.types[ancestor][entry.name] = None

    def declare_predicates(self, section: SExpression) -> None:
        for index, form in enumerate(section[1:], 1):
            if not isinstance(form, SExpression) or not form.head:
                raise InputError("expected a predicate", section.place(index), "write it as in (on ?x ?y)")
            relation = self._relation(form.head, form)
            earlier = self.predicates.setdefault(form.head, relation)
            # One that is declared twice may take either's types.
            self.signatures[form.head] = list(typed_list(form, 1)) if earlier is relation else []
            if len(earlier.fields) != len(relation.fields):
                message = f"{form.head} is already declared with {counted(len(earlier.fields), 'argument')}"
                self._diagnostics.append(Diagnostic(message, form.position, "rename one"))

    def declare_functions(self, section: SExpression) -> None:
        for index, form in enumerate(section[1:], 1):
            if isinstance(form, str) and form[0].isalpha() and section[index - 1] != "-":
                form = bracketed(section, index)
            if isinstance(form, SExpression) and form.head:
                self.declare_function(form)
            elif isinstance(form, SExpression) or form.lstrip("-") not in ("", "number", "int", "integer", "float"):
                raise InputError("object fluents are not supported", section.place(index), "a function is a number")

    def declare_function(self, form: SExpression) -> None:
        is_taken = self.has_clock and form.head == TOTAL_TIME and TOTAL_TIME in self.changing
        name = f"{form.head}=" if is_taken or form.head in self.predicates else form.head
        relation = self._relation(name, form, Field(""))
        if form.head in self.changing:  # only a declared relation keeps a whole number as a float
            arguments = (Field(f"argument{place}") for place in range(1, len(relation.fields)))
            relation = relation.replace(fields=(*arguments, Field("value", "float")), declared=True)
        self.functions[form.head] = relation

    def members(self, kinds: tuple[str, ...]) -> Mapping[str, None]:
        return self.types[kinds[0]] if len(kinds) == 1 else {m: None for kind in kinds for m in self.types[kind]}

    def type_of(self, entry: TypedName, form: SExpression) -> str:
        """The name of the set that a variable ranges over."""
        kinds = self._known(entry, form)
        if len(kinds) == 1:
            return kinds[0]
        name = f"(either {' '.join(kinds)})"
        self.types[name] = dict(self.members(entry.types))
        return name

    def overlap(self, kinds: Iterable[str], others: Iterable[str]) -> bool:
        """Whether something could be of one of the types and of one of the others."""
        return any(
            kind in self._ancestors_of(other)
            or other in self._ancestors_of(kind)
            or "object" in (kind, other)
            or not self.types[kind].keys().isdisjoint(self.types[other].keys())
            for kind in kinds
            for other in others
        )

    def _relation(self, name: str, form: SExpression, *extra: Field) -> Relation:
        entries = list(typed_list(form, 1))
        for entry in entries:
            self._known(entry, form)
        return Relation(name, (Field(""),) * len(entries) + extra, False, form.position, span=form.span)

    def _known(self, entry: TypedName, form: SExpression) -> list[str]:
        for kind in entry.types:
            if kind not in self.types:
                hint = suggest_early(self._diagnostics, kind, self.types, "add it to :types")
                self._diagnostics.append(Diagnostic(f"there is no type {kind}", form.place(entry.type_index), hint))
                self.types[kind] = {}
                self.has_unknown_types = True
        return list(entry.types)

    def _ancestors_of(self, kind: str) -> Iterable[str]:
        if kind not in self._ancestors:
            found = self._ancestors[kind] = {kind}
            pending = [kind]
            while pending:
                fresh = self._parents.get(pending.pop(), set()) - found
                found |= fresh
                pending += fresh
        return self._ancestors[kind]
