"""A Pygments lexer for pddl-lite. Pygments finds it through the package's entry point."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from pygments.lexer import RegexLexer, bygroups, default, include
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from prodsys.language.lexer import STATEMENTS
from prodsys.language.nodes import AGGREGATES, BUILTINS
from prodsys.language.program import BUILTIN_TYPES
from prodsys.language.values import RESERVED

_LETTER = r"(?:\w|[^\s\x00-\x7f])"
_NAME = f"{_LETTER}+"
_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|.)"
_groups: Callable[..., Any] = bygroups  # its stub has no types


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words))})(?!{_LETTER})"


def _keywords(words: Iterable[str]) -> str:
    return f"(?i:{_any_of(words)})"


_OPTION = _keywords(("priority", "group", "cost", "weight"))


def _string(quote: str, has_braces: bool) -> list[Any]:
    """A string that is left open ends with its line."""
    braces = [(r"\{\{|\}\}", String.Escape), (r"\{", String.Interpol, "braces")]
    return [
        (quote, String, "#pop"),
        (r"\n", Whitespace, "#pop"),
        (_ESCAPE, String.Escape),
        *braces * has_braces,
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
                rf"^({_keywords(('rule', 'operator'))})([ \t]+)({_NAME})",
                _groups(Keyword.Declaration, Whitespace, Name.Function),
                "heading",
            ),
            (
                rf"^({_keywords(('load',))})([ \t]+)({_NAME})(\s+)({_keywords(('from',))})",
                _groups(Keyword.Declaration, Whitespace, Name, Whitespace, Keyword),
            ),
            (f"^{_keywords(STATEMENTS)}", Keyword.Declaration),
            include("expression"),
        ],
        "heading": [
            (rf"^(?=[^\s#])|(?={_keywords(('if', 'then'))})", Whitespace, "#pop"),
            (_OPTION, Keyword, "option"),
            include("brackets"),
            include("expression"),
        ],
        # An option's value may itself be a name such as `cost`.
        "option": [(r"[ \t]+", Whitespace), (_OPTION, Name, "#pop"), default("#pop")],
        "brackets": [(r"\(", Punctuation, "within brackets")],
        "within brackets": [
            (r"\)", Punctuation, "#pop"),
            (f"^(?={_keywords(STATEMENTS)})", Whitespace, "#pop"),
            include("brackets"),
            include("expression"),
        ],
        "expression": [
            (r"[^\S\n]+|\n", Whitespace),
            (r"#.*", Comment.Single),
            ('[fF]"', String, 'f"'),
            ("[fF]'", String, "f'"),
            ('"', String, '"'),
            ("'", String, "'"),
            (r"[0-9][0-9_]*(?:\.[0-9]+(?:[eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)", Number.Float),
            (r"[0-9][0-9_]*", Number.Integer),
            (rf"\?{_NAME}|{_any_of('_')}", Name.Variable),
            (_keywords(("true", "false", "none")), Keyword.Constant),
            (_keywords(("and", "or", "not", "in")), Operator.Word),
            (_keywords(RESERVED), Keyword),
            (rf"(?:{_any_of({*BUILTINS, *AGGREGATES})}|{_keywords(('print', 'focus'))})(?=\()", Name.Builtin),
            (rf"(:)([ \t]*)({_any_of(BUILTIN_TYPES)})(?!\()", _groups(Punctuation, Whitespace, Keyword.Type)),
            (_NAME, Name),
            (r"\*\*|//|\.\.|[=!<>]=|[-+*/%<>=]", Operator),
            (r"[()\[\],:.]", Punctuation),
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
