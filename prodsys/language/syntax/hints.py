"""The wording of syntax errors, and suggestions for misspelt names and for the habits of other languages."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sized

from prodsys.files import NOT_UTF8, SAVE_AS_UTF8
from prodsys.language.syntax.tree import END, BadSyntax, ParseNode, Unindented
from prodsys.language.values import RESERVED, quoted
from prodsys.text import suggest

MOST_SUGGESTIONS = 20
# Each statement, and what other rule, planning and constraint languages call it.
_SYNONYMS = {
    "operator": "action act op",
    "rule": "defrule production",
    "facts": "deffacts init initial initially assert given",
    "var": "variable variables vars decision dvar array",
    "relation": "deftemplate template predicate predicates literalize",
    "type": "enum domain object objects set sort",
    "const": "constant constants defglobal global let param parameter",
    "function": "def deffunction func fun fn",
    "derive": "derived axiom infer",
    "include": "import use",
    "capacity": "resource resources",
    "tasks": "task htn todo",
    "method": "methods procedure proc",
    "test": "tests testcase scenario example",
    "goal": "target achieve",
    "constraint": "require subject st ensure",
    "minimize": "min",
    "maximize": "max",
}
_HINTS = {word: f"did you mean {statement}?" for statement, words in _SYNONYMS.items() for word in words.split()}
_HINTS |= dict.fromkeys(("objective", "optimize", "optimise"), "did you mean minimize or maximize?")
_HINTS["task"] += " That lists what to do. A compound task is not declared: write methods for it"
_HINTS["solve"] = "no statement is needed to solve a model; an objective starts with minimize or maximize"
_COMMENT_HINT = "a comment starts with #"
_FOREIGN_SIGNS = {
    ";": "separate items with commas or line ends, and start a comment with #",
    "!": "write `not` for negation",
    "&": "write `and`, or a comma",
    "|": "write `or`",
    "{": "list items with commas, and put a list after `in` in [square brackets]",
    "^": "write ** for a power",
    "?": "a variable is ? and a name, with no space between",
    ".": "a float has digits on both sides of the point, as in 0.5",
    **dict.fromkeys("\u2013\u2014\u2212", "use a plain minus: -"),
    **dict.fromkeys("\u201c\u201d\u2018\u2019", 'use straight quotes: "'),
}
_FORMS = {
    "include": 'include "file"',
    "const": "const name = value",
    "type": "type name = A, B, C",
    "relation": "relation name(field: type = default, ...)",
    "function": "function name(?a, ?b) = value",
    "facts": "facts a, b(1, 2)",
    "load": 'load relation from "file"',
    "derive": "derive head(?x) if conditions",
    "askable": 'askable fact(?x, _) "prompt"',
    "rule": "rule name if conditions then effects",
    "strategy": "strategy name",
    "operator": "operator name(?p: type, ...) if conditions then effects",
    "capacity": "capacity resource, units if conditions",
    "tasks": "tasks first(a), second(b)",
    "method": "method name for task(?x) if conditions then subtasks",
    "test": "test name given effects expect conditions",
    "goal": "goal conditions",
    "var": "var x, y[type] in type",
    "constraint": "constraint conditions",
    "players": "players first, second",
    "utility": "utility value if conditions",
    "unsettled": "unsettled conditions",
    "board": "board row, column, text if conditions",
}
# Compiled only when there is an error, to spare the start-up.
_DATE = r"[0-9]{4}-(?:0[1-9]|1[0-2])-[0-3][0-9]\b"
_REST_OF_WORD = r"(?:\w|[^\s\x00-\x7f])+"
_HYPHENATED = r"(?<![\w?])\??[^\W\d]\w*(?:-\w+)+"
_USED_AS_NAME = r"\(|[ \t]*[,)]"
_OPTIONS = {"duration": "5", "uses": "crane", "cost": "5", "weight": "5"}  # of an operator, each with an example
_DESCRIPTIONS = {"NAME": "a name", "VARIABLE": "a ?variable", "STRING": "a quoted string"}


def statement_hint(word: str) -> str:
    """What to write for another language's keyword; empty if the word is none."""
    return _HINTS.get(word.lower(), "")


def suggest_early(reported: Sized, name: str, candidates: Iterable[str], otherwise: str) -> str:
    """Only the first errors get a search through the names, or the time would be quadratic."""
    return suggest(name, candidates, otherwise) if len(reported) < MOST_SUGGESTIONS else otherwise


def no_statement(first: ParseNode, statements: Collection[str]) -> BadSyntax:
    """The error for a token that stands where a statement's keyword should."""
    word = first.text.lower()
    message = f"a statement cannot start with `{first.text}`"
    hint = _COMMENT_HINT if first.kind in ("/", "//", "%") else statement_hint(word)
    if word == "given":
        return Unindented(message, first.offset, f"{hint} A test's `given` is indented")
    if hint := hint or suggest(word, statements):
        return BadSyntax(message, first.offset, hint)
    return Unindented(message, first.offset, "indent this line if it continues the statement above")


def no_token(text: str, offset: int) -> BadSyntax:
    """The error for a place, outside any string, at which none of the grammar's terminals matches."""
    if text[offset] not in "0123456789":
        return stray_character(text[offset], offset)
    if date := re.compile(_DATE).match(text, offset):
        hint = f'write date("{date[0]}"), or put spaces round each - to subtract'
        return BadSyntax(f"{date[0]} would be a subtraction, not a date", offset, hint)
    rest = re.compile(_REST_OF_WORD).match(text, offset)
    assert rest
    return no_name(rest[0], offset)


def no_name(word: str, offset: int) -> BadSyntax:
    """The error for a word that is no identifier."""
    for index, character in enumerate(word):
        if not (f"a{character}".isidentifier() or (index == 0 and character == "?")):
            return stray_character(character, offset + index)
    hint = f'write "{word}" for a string'
    if amount := re.fullmatch(r"([0-9]+)(?:ms|s|secs?|m|mins?|h|hrs?|d|days?)", word):
        hint += f", or {amount[1]} for a number, which has no unit"
    return BadSyntax(f"{word} is neither a number nor a name", offset, hint)


def broken_string(text: str, start: int, offset: int, quote: str) -> BadSyntax:
    """The error for a string that opens at `start`, and cannot go on at `offset`."""
    sign = text[offset : offset + 1]
    if sign in ("", "\n"):
        return BadSyntax("this string is never closed", start, f"add {quote} before the line ends")
    if sign == "\\":
        return BadSyntax("unknown escape in a string", offset, "write \\\\ for a backslash")
    if sign == "}":
        return BadSyntax("this } closes nothing", offset, "write }} for a brace")
    return stray_character(sign, offset)


def stray_character(character: str, offset: int) -> BadSyntax:
    if character == "\x00" or "\udc80" <= character <= "\udcff":
        return BadSyntax(NOT_UTF8, offset, SAVE_AS_UTF8)
    shown = character if character.isprintable() else f"U+{ord(character):04X}"
    hint = _FOREIGN_SIGNS.get(character, "remove it, or put it in a string")
    return BadSyntax(f"unexpected character {shown}", offset, hint)


def hyphen_fault(text: str, offset: int) -> BadSyntax | None:
    """The error to give if the `-` at `offset` stands within a name."""
    for match in re.compile(_HYPHENATED).finditer(text, max(0, offset - 200), offset + 200):
        if match.start() < offset < match.end():
            fixed = match[0].replace("-", "_")
            return BadSyntax(f"names have no hyphens: {match[0]}", match.start(), f"write {fixed}")
    return None


def unexpected_token(
    before: list[ParseNode], token: ParseNode, expected: Collection[str], text: str, statements: Collection[str]
) -> BadSyntax:
    """The error for a token at which the parser stops. `before` has the statement's tokens up to it."""
    if token.kind == "." and text[token.end : token.end + 1].isdecimal():
        return stray_character(".", token.offset)
    for near in reversed([*before[-3:], token]):
        if near.kind == "-" and (fault := hyphen_fault(text, near.offset)):
            return fault
    shown = quoted(token.text) if token.kind == "STRING" else token.text
    found = "end of the statement" if token.kind == END else f"`{shown}`" if shown else "line break"
    if "NUMBER" in expected and "then" not in expected:
        wanted = "; expected a value or a condition"
    else:
        terminals = sorted(_DESCRIPTIONS.get(kind, f"`{kind}`") for kind in expected if kind[0] not in "<$_")
        wanted = f"; expected {' or '.join(terminals)}" if 0 < len(terminals) <= 3 else ""
    return BadSyntax(f"unexpected {found}{wanted}", token.offset, _hint(before, token, expected, text, statements))


def _hint(
    before: list[ParseNode], token: ParseNode, expected: Collection[str], text: str, statements: Collection[str]
) -> str:
    keyword = before[0].kind if before else ""
    form = f"the form is: {_FORMS.get(keyword, f'{keyword} value')}" if keyword in statements else ""
    previous = before[-1] if before else token
    if keyword == "method" and (hint := _in_method(before, token)):
        return hint
    if token.kind in RESERVED and "NAME" in expected:
        if "NUMBER" not in expected or re.compile(_USED_AS_NAME).match(text, token.end):
            return f"`{token.text}` is a reserved word; choose another name"
    if keyword == "test" and all(each.kind != "_EXPECT" for each in before):
        if "_EXPECT" in expected and (token.kind in (END, "if", "then") or "_GIVEN" in expected):
            return form
    if hint := (keyword == "operator" and _misplaced_option(before, token)) or _borrowed_habit(before, token):
        return hint
    if token.kind == "," and not token.text and text[token.offset] == "-":
        return "to subtract across lines, end the line above with the -"
    if token.kind == "if" and "then" not in expected and keyword not in ("rule", "operator", "method"):
        return "a conditional value stands in brackets: (a if c else b)"
    if token.kind in ("<", ">", "=", "==") and previous.kind in ("<", ">", "=", "==", "-"):
        return "the comparisons are == != < <= > >=, and effects follow `then`"
    if previous.kind == "." or token.kind == ".":
        return "a float has digits on both sides of the point, and a statement needs no full stop"
    for word in reversed([*before[-2:], token]):
        starts_line = not text[text.rfind("\n", 0, word.offset) + 1 : word.offset].strip()
        if word.kind == "NAME" and starts_line:
            if word.text.lower() in statements:
                return f"remove the indentation before `{word.text}` if it starts a new statement"
            if close := suggest(word.text, ["if", "then"]):
                return close
    if token.kind in ("NAME", "VARIABLE", "NUMBER", "STRING", "not") and "," in expected and keyword != "load":
        return f"is a comma missing before this? {form[:1].upper()}{form[1:]}".rstrip()
    return form


def _in_method(before: list[ParseNode], token: ParseNode) -> str:
    """A hint for what other hierarchical planners, or operators and rules, allow."""
    kinds, word = [each.kind for each in before], token.text.lower() if token.kind == "NAME" else ""
    if kinds[1:] == [] and token.kind == "for":
        return f"give the method a name of its own: {_FORMS['method']}"
    if kinds[1:] == ["NAME"] and token.kind in ("(", "if", "then", END):
        return f"the method's own name has no arguments, and its task follows `for`: {_FORMS['method']}"
    if _open_bracket(before)[0] or "for" not in kinds:
        return ""
    if token.kind == "else":
        return "write a second method for the task, with the opposite condition"
    if "then" in kinds:
        return "separate the subtasks with commas" if token.kind == "then" else ""
    if word == "priority":
        return "methods are tried in written order: move this one up or down"
    if word in _OPTIONS:
        return f"only an operator has `{word}`: give it to one of the method's steps"
    return "the subtasks follow `then`" if word in ("do", "subtasks") else ""


def _misplaced_option(before: list[ParseNode], token: ParseNode) -> str:
    """A hint for an operator's option that is in the wrong place, or has a sign or a unit."""
    last = before[-1].text.lower() if before[2:] and before[-1].kind == "NAME" else ""
    example = f"{last} {_OPTIONS.get(last)}"
    if any(each.kind in ("if", "then") for each in before):
        is_value = token.kind in ("NUMBER", "VARIABLE", "NAME", ":")
        form = f"operator name {example} if conditions then effects"
        return f"`{last}` goes before `if` and `then`, as in: {form}" if last in _OPTIONS and is_value else ""
    if last in _OPTIONS and token.kind in (":", "=", "=="):
        return f"leave out the `{token.kind}`, as in: {example}"
    tokens = [*before[2:], token]
    for word, value, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_unit = after.kind == ":" or (after.kind == "NAME" and after.text.lower() not in _OPTIONS)
        if word.text.lower() == "duration" and value.kind in ("NUMBER", "VARIABLE") and is_unit:
            return f"a duration is a plain number, in one unit of your choice, as in: duration {value.text}"
    return ""


def _borrowed_habit(before: list[ParseNode], token: ParseNode) -> str:
    """A hint for what would be right in Python, C or another rule language."""
    previous = before[-1] if before else token
    within = _open_bracket(before)
    if previous.kind == "/" and token.kind == "*":
        return _COMMENT_HINT
    if previous.kind == "NAME" and previous.text.lower() in ("assert", "add", "make"):
        return "write the fact alone to assert it"
    if previous.kind in ("retract", "modify") and token.kind == "NAME":
        return "bind the fact with `as ?f` among the conditions, or retract a pattern with `not`"
    if previous.kind == "forall" or (token.kind == ")" and within[0] == "forall" and ":" not in within):
        return "the form is: forall (conditions: conditions or effects)"
    if token.kind == "if" and "for" in within:
        return "join the conditions after `for` with commas"
    if token.kind == ":" and previous.kind == "NAME" and within[0] == "NAME":
        return f"name a field with =, as in {previous.text}=value"
    if token.kind == "[" and previous.kind == "]":
        return "put all the indexes in one pair of brackets, as in cell[1, 2]"
    if before and before[0].kind == "constraint":
        is_arrow = token.kind == ">" and previous.kind in ("-", "=")
        if is_arrow or token.text == "implies" or (token.kind == "if" and previous.kind in ("constraint", ",", ":")):
            return 'for "if a then b", write: not a or b'
    if token.text == "is":
        return "compare with == or !="
    return ""


def _open_bracket(tokens: list[ParseNode]) -> list[str]:
    """The kinds of the token before the innermost open bracket, and of those directly within it."""
    levels: list[list[str]] = [[""]]
    for token in tokens:
        if token.kind in ("(", "["):
            levels.append([levels[-1][-1]])
        elif token.kind in (")", "]") and len(levels) > 1:
            levels.pop()
            levels[-1].append(token.kind)
        else:
            levels[-1].append(token.kind)
    return levels[-1]
