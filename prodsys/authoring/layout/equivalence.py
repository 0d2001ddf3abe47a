"""The check that two texts are one program, with the same comments."""

from __future__ import annotations

from prodsys.authoring.layout.words import VERBATIM, keywords_among_names
from prodsys.errors import Source
from prodsys.files import composed
from prodsys.language.syntax.parser import ParsedFile, parse_file


def is_equivalent(before: str, after: str) -> bool:
    """Whether both parse, as they would be loaded, and differ only in layout and in the case of keywords."""
    if before == after:
        return True
    one, other = (parse_file(Source("", composed(text))) for text in (before, after))
    return not one.errors and not other.errors and _content(one) == _content(other)


def _content(file: ParsedFile) -> list[object]:
    found: list[object] = [[comment.text.rstrip() for comment in file.comments]]
    for statement in file.statements:
        keywords = list(keywords_among_names(statement))
        pending = [statement]
        for node in pending:  # which grows
            pending += node.children
            text = node.text if node.kind in VERBATIM else len(node.children)
            found += node.kind, node.text.lower() if keywords and node in keywords else text
        found += [len(node.children) for node in pending if node.kind == "format"]
    return found
