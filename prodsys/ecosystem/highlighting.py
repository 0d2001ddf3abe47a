"""A Pygments lexer for pddl-lite. Pygments finds it through the package's entry point."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from pygments.lexer import RegexLexer, bygroups, default, include
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from prodsys.language.nodes import AGGREGATES, BUILTINS
from prodsys.language.program import BUILTIN_TYPES
from prodsys.language.syntax.lalr_tables import tables
from prodsys.language.syntax.lexer import INTERRUPTING
from prodsys.language.syntax.resource_lists import OPERATOR_OPTIONS

_VOCABULARY = tables().vocabulary
_TERMINALS = _VOCABULARY.patterns
_NAME = _TERMINALS["NAME"]
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|.)"
_groups: Callable[..., Any] = bygroups  # its stub has no types


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words))})(?![0-9]|{_NAME})"


def _keywords(words: Iterable[str]) -> str:
    return f"(?i:{_any_of(words)})"


_OPTION = _keywords(("priority", "group", *OPERATOR_OPTIONS))
_WITH_PLACES = r"decimal(?=\([0-9]+\)[ \t]*[,)=\n])"


def _string(quote: str, has_braces: bool) -> list[Any]:
    """A string that is left open ends with its line."""
    braces = [(r"\{\{|\}\}", String.Escape), (r"\{", String.Interpol, "braces")] if has_braces else []
    return [
        (quote, String, "#pop"),
        (r"\n", Whitespace, "#pop"),
        (_ESCAPE, String.Escape),
        *braces,
        (rf"[^{quote}\\{{}}\n]+|.", String),
    ]


class PddlLiteLexer(RegexLexer):
    """Statement words and options such as `cost` are keywords only in their places, as in the language."""

    name = "pddl-lite"
    aliases = ("pddl-lite", "prodsys")
    filenames = ("*.pddl-lite",)
    mimetypes = ("text/x-pddl-lite",)
    flags = re.MULTILINE

    tokens = {  # noqa: RUF012 (Pygments' own form)
        "root": [
            (
                rf"^({_keywords(('rule', 'operator', 'method'))})([ \t]+)({_NAME})",
                _groups(Keyword.Declaration, Whitespace, Name.Function),
                "heading",
            ),
            (
                rf"^({_keywords(('test',))})([ \t]+)({_NAME})",
                _groups(Keyword.Declaration, Whitespace, Name.Function),
                "test",
            ),
            (
                rf"^({_keywords(('load',))})([ \t]+)({_NAME})(\s+)({_keywords(('from',))})",
                _groups(Keyword.Declaration, Whitespace, Name, Whitespace, Keyword),
            ),
            (f"^{_keywords(_VOCABULARY.statements)}", Keyword.Declaration),
            include("expression"),
        ],
        "heading": [
            (rf"^(?=[^\s#])|(?={_keywords(('if', 'then'))})", Whitespace, "#pop"),
            (rf"{_OPTION}(?=[ \t]*(?:,|{_keywords(('if', 'then'))}))", Name),  # a resource
            (_OPTION, Keyword, "option"),
            include("brackets"),
            include("expression"),
        ],
        "test": [
            (r"^(?=[^\s#])", Whitespace, "#pop"),
            (_keywords(("given",)), Keyword, ("#pop", "given")),
            (_keywords(("expect",)), Keyword, "#pop"),
            include("expression"),
        ],
        "given": [
            (r"^(?=[^\s#])", Whitespace, "#pop"),
            (rf"{_keywords(('expect',))}(?![(,])", Keyword, "#pop"),
            include("brackets"),
            include("expression"),
        ],
        # An option's value may itself be a name such as `cost`.
        "option": [(r"[ \t]+", Whitespace), (_OPTION, Name, "#pop"), default("#pop")],
        "brackets": [(r"\(", Punctuation, "within brackets")],
        "within brackets": [
            (r"\)", Punctuation, "#pop"),
            (f"^(?={_keywords(INTERRUPTING)})", Whitespace, "#pop"),
            include("brackets"),
            include("expression"),
        ],
        "expression": [
            (r"[^\S\n]+|\n", Whitespace),
            (_TERMINALS["COMMENT"], Comment.Single),
            ('[fF]"', String, 'f"'),
            ("[fF]'", String, "f'"),
            ('"', String, '"'),
            ("'", String, "'"),
            (rf"(?=[0-9_]+(?:\.[0-9]|[eE])){_TERMINALS['NUMBER']}", Number.Float),
            (_TERMINALS["NUMBER"], Number.Integer),
            (f"{_TERMINALS['VARIABLE']}|{_any_of('_')}", Name.Variable),
            (_keywords(("true", "false", "none")), Keyword.Constant),
            (_keywords(("and", "or", "not", "in")), Operator.Word),
            (_keywords(_VOCABULARY.reserved), Keyword),
            (rf"(?:{_any_of({*BUILTINS, *AGGREGATES})}|{_keywords(('print', 'focus'))})(?=\()", Name.Builtin),
            (
                rf"(:)([ \t]*)({_any_of(BUILTIN_TYPES)}(?!\()|{_WITH_PLACES})",
                _groups(Punctuation, Whitespace, Keyword.Type),
            ),
            (_NAME, Name),
            (r"[()\[\],:]|\.(?!\.)", Punctuation),
            (f"(?![{{}}])(?:{_VOCABULARY.signs})", Operator),
        ],
        "braces": [
            (r"\}", String.Interpol, "#pop"),
            (r":", String.Interpol, ("#pop", "specification")),
            (r"$", Whitespace, "#pop"),
            include("brackets"),
            include("expression"),
        ],
        "specification": [
            (r"\}", String.Interpol, "#pop"),
            (r"\{", String.Interpol, "braces"),
            (r"[^{}\n]+", String.Interpol),
            default("#pop"),
        ],
        **{prefix + quote: _string(quote, bool(prefix)) for prefix in ("", "f") for quote in "\"'"},
    }
