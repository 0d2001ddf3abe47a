"""What VAL demands of PDDL beyond what prodsys does."""

import re

from prodsys.errors import Source
from prodsys.language.pddl.reader import read_forms

KEYWORDS = set(
    """after always always-within and assign at-most-once decrease define domain duration either exists forall
    hold-after hold-during imply increase is-violated maximize minimize name not number or preference problem
    scale-down scale-up sometime sometime-after sometime-before supply-demand total-time when within""".split()
)


def check_strictly(exported):
    text = exported.domain + exported.problem
    assert not re.search(r"[ (?](at (start|end)|over all)[\s(]", re.sub(";.*", "", text))
    domain, problem = read_forms(Source("export", text))
    sections = [*domain[2:], *problem[2:]]
    declared = {":predicates": [], ":functions": [], ":action": [], ":derived": []}
    lists, conditions, names = [], [], [domain[1][1], problem[1][1]]
    for head, *parts in sections:
        if head in declared:
            declared[head] += [part for part in parts if isinstance(part, list)]
        if head in (":types", ":constants", ":objects"):
            lists.append(parts)
        elif head == ":derived":
            lists.append(parts[0][1:])
            assert all(word[0] == "?" or word in ("-", "object") for word in parts[0][1:])  # it ignores these types
            conditions.append(parts[1])
        elif head == ":goal":
            conditions += parts[0][1:]
        elif head == ":action":
            names.append(parts[0])
            lists.append(parts[2])
            conditions += parts[4][1:] + parts[6][1:]
    assert declared[":predicates"] and declared[":action"] + declared[":derived"]
    for _, *variables in declared[":predicates"] + declared[":functions"]:
        lists.append(variables)
    names += (name for name, *_ in declared[":predicates"])
    for form in conditions:
        assert form not in (["and"], ["or"])
        if form[0] in ("exists", "forall"):
            lists.append(form[1])
            conditions.append(form[2])
        else:
            conditions += (part for part in form if isinstance(part, list))
    for words in filter(None, lists):
        assert (words[-2:-1] == ["-"]) == (":typing" in exported.requirements), words
        names += words
    functions = {name for name, *_ in declared[":functions"]}
    assert not {name.lstrip("?") for name in names} & (KEYWORDS | functions)
