"""Finds a variable that is used once, and differs from another of its statement only as a typo would."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from prodsys.errors import Diagnostic, Position, Source
from prodsys.language.program import Program
from prodsys.language.resolve.scopes import variable_uses
from prodsys.language.syntax.tree import ParseNode

_SHORTEST_WORD = 4  # among shorter words, most that are one letter apart are both meant
_LONGEST_NAME = 60
_MOST_NEIGHBOURS = 30
_SERIES = ("abcd", "ijk", "pq", "uvw", "xyz")  # letters that number things
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
# Common words that are one typo away from another.
_WORDS = """
    aboard abroad accent accept access actor adapt adopt affect altitude angel angle annual assent assert asset bake
    bank barn beach bench bidder binder black blank block board boarder boat bond booked border bound brake brand
    bread breadth break breath broad broker cargo carve casual causal cause cave chain chair chance change charge
    chart chat claim class clause clean cloud coast coat cold collar colon command commend comment commit complement
    compliment contact content contest context contract convent convert corner cost count country county course court
    cover crane crate create curse curve dairy data date deal debit debt defect deject dental depot dept depth desert
    dessert detect diary diner dinner diver draft drain drive driver eight employee employer event exist exit expert
    export factor failed fame farmer father feather field file filed filled filler filter finder first fist flat
    flight float floor flour font food force form former found frame freight friend fright from front fund gain garage
    grade grain grand grant grid ground guard guest heart heat height hoist holder horse hose host house inner insect
    insert intent intern invent invest island killed label lair lane large last later latitude lats latter lawyer
    layer leaded leader leaf lean leap lease least lender length lesser lessor letter level lever liar lien line list
    litter loaded loan lock locked looked loose lose loser lower manner manual marital marker market martial master
    matter meal medal median medium metal modal mode model module modulo month motel mother mount mouth nation noise
    nose notion outer pace packed packet pain paint pair parcel parent parked partial patent patient pedal person
    picked piece pint place plain plan plane planet plant plate player pocket point poison police policy port ported
    post pound power prayer present preset prevent price prime prince print prison prize probe prose quiet quite quota
    quote rage raise range rate ratio reach react read real region remote remove rental report resort resource rest
    result rider right rise river road robot root round route rule sale salt sample saved scale scope score scored
    seat sector sender sent series serve served server setting shape share shared sheet shift ship shipped shop shore
    short shot side sign signed simple sing singed site size skill skipped slack slice slide slipped slope slot smart
    solved sort sorted source space spare speed spend spent sport spot spring stack staff stage stake stale star
    stared start stat state statue status steep step stick still stock stop store stored story stream string strip
    strong stuff suit suite super supper table tale task taste test thread threat tier tile tiles time timer times
    tire tired title titles toll tool tour tower trace track trade trail train trait traps trial trick tried trips
    truck trunk turn unit united untied user valet valid value valve vault vector victor waist wait waiter waste water
    weight wheel while white whole width winner winter with word work world write writer year
"""


def misspelt_variables(
    statements: Iterable[tuple[Source, ParseNode]], program: Program, given: Collection[str] = ()
) -> Iterator[Diagnostic]:
    """`given` has the variables that are bound from outside the text."""
    words: set[str] = set()
    for source, statement in statements:
        if "?" not in source.text:
            continue
        uses = variable_uses(statement) | dict.fromkeys(given, -1)
        reported = set()
        groups = None
        for name, other in _near_pairs(uses):
            groups = _argument_lists(statement) if groups is None else groups
            if name in reported or other in reported or not groups.get(name, set()).isdisjoint(groups.get(other, ())):
                continue
            words = words or vocabulary(program)
            if is_typo(name[1:], other[1:], words):
                reported.add(name)
                message = f"{name} is used only once, and looks like a misspelling of {other}"
                hint = f"write {other}, or ?_{name[1:]} if it is meant to be another variable"
                yield Diagnostic(message, Position(source, uses[name]), hint)


def is_typo(name: str, other: str, words: Collection[str]) -> bool:
    """Whether `name` looks like a typo for `other`. One that is itself among the `words` has no wrong letter."""
    if "_" in (name[0], name[-1], other[0], other[-1]) or re.findall(r"\d+", name) != re.findall(r"\d+", other):
        return False
    if _letters(name) == _letters(other):
        return len(name) > 1  # ?n beside ?N is a habit of mathematics
    ours, theirs = _split(name), _split(other)
    for _ in range(2):  # leave out the words that both start with, and then those that both end with
        same = _agreement(ours, theirs)
        ours, theirs = ours[same:][::-1], theirs[same:][::-1]
    word = "".join(ours)
    return word not in words and word.removesuffix("s") not in words and _is_wrong_letter(word, "".join(theirs))


def _agreement(a: Sequence[str], b: Sequence[str]) -> int:
    """The length of the start that they share."""
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _is_wrong_letter(a: str, b: str) -> bool:
    """Whether words differ by one swapped, doubled, dropped or wrong letter. One at an end is more often a tag."""
    short, long = sorted((a, b), key=len)
    at = _agreement(a, b)
    if len(short) < _SHORTEST_WORD or a == b:
        return False
    if len(short) < len(long):
        if long[:at] + long[at + 1 :] != short or long[1:] == short:
            return False
        return at < len(short) or long[-1] == long[-2] or (len(long) > 6 and long[-1] in "egt")
    if any(a[at] in series and b[at] in series for series in _SERIES):
        return False
    if a[at + 1 :] != b[at + 1 :]:
        return a[at : at + 2] == b[at : at + 2][::-1] and a[at + 2 :] == b[at + 2 :]
    are_neighbours = a[at] + b[at] in _KEYBOARD or b[at] + a[at] in _KEYBOARD
    return 0 < at < len(a) - 1 and len(a) >= (5 if are_neighbours else 6)


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _split(name: str) -> list[str]:
    """The words and numbers of a name in snake case or camel case."""
    return re.findall(r"\d+|[^\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def vocabulary(program: Program) -> set[str]:
    """Common words, and those that the program's own names are made of."""
    fields = {field.name for relation in program.relations.values() for field in relation.fields}
    names = (*program.relations, *program.types, *program.constants, *program.functions, *fields)
    return {*_WORDS.split(), *(word for name in names for word in (_letters(name), *_split(name)))}


def _argument_lists(statement: ParseNode) -> dict[str, set[int]]:
    """The lists of arguments or parameters that each variable is in."""
    groups: dict[str, set[int]] = {}
    pending = [(statement, 0)]
    for number, (node, group) in enumerate(pending, 1):  # which grows
        if node.kind in ("call", "parameters"):
            group = number
        elif node.kind not in ("named", "parameter"):
            group = 0
        for child in node.children:
            if child.children:
                pending.append((child, group))
            elif child.kind == "VARIABLE" and group:
                groups.setdefault(child.text, set()).add(group)
    return groups


def _near_pairs(uses: dict[str, int]) -> Iterator[tuple[str, str]]:
    """Each variable that is used once, the last first, with those that equal it once each has lost a letter at most."""
    single = [name for name, place in uses.items() if place >= 0]
    if not single:
        return
    keys = {name: _keys(name[1:]) for name in uses}
    index: dict[str, list[str]] = {}
    for name, own in keys.items():
        for key in own:
            index.setdefault(key, []).append(name)
    for name in sorted(single, key=uses.__getitem__, reverse=True):
        for other in {other: None for key in keys[name] for other in index[key][:_MOST_NEIGHBOURS]}:
            if other != name:
                yield name, other


@lru_cache(1024)
def _keys(name: str) -> list[str]:
    letters = _letters(name)
    if not _SHORTEST_WORD <= len(letters) <= _LONGEST_NAME:
        return [letters]
    return [letters, *(letters[:at] + letters[at + 1 :] for at, letter in enumerate(letters) if not letter.isdigit())]
