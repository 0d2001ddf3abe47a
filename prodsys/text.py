"""Text for people: how it shows on a terminal, tables, plurals, and spelling suggestions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

_LONGEST_WORD = 200  # comparing spellings takes quadratic time
_LEAST_LIKENESS = 0.7
_CONTROLS = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029"
_DIRECTIONS = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_NO_CHARACTERS = "\ud800-\udfff\ufffe\uffff"


def visible(text: str) -> str:
    """With the language's escapes for what would steer a display, and not show on it. Tabs and line ends stay."""
    if text.replace("\n", "").isprintable():
        return text
    return escaped(text, f"[{_CONTROLS}{_DIRECTIONS}{_NO_CHARACTERS}]|\r(?!\n)")


def escaped(text: str, pattern: str) -> str:
    """With the language's escape for each character that the regular expression matches."""
    import re

    return re.sub(pattern, lambda found: f"\\u{ord(found[0]):04x}", text)


def width_of(text: str) -> int:
    """The columns that it takes in a terminal."""
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)


def table(rows: Sequence[Sequence[str]], right_from: int | None = None, indent: str = "") -> list[str]:
    """Lines of aligned columns, two spaces apart. Those from the index `right_from` on are flush right."""
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - width_of(cell))
        return cell + padding if right_from is None or column < right_from else padding + cell

    return [indent + "  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows]


def suggest(name: str, candidates: Iterable[str], otherwise: str = "") -> str:
    """A hint that names the candidate closest to a misspelt name, or `otherwise` if none is close."""
    spellings = {candidate.casefold(): candidate for candidate in candidates if candidate != name}
    word = name.casefold()
    if len(word) > _LONGEST_WORD:
        return otherwise
    # Two letters that changed places are the likeliest typo, and difflib rates them no better than a wrong letter.
    swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    close = [near for near in (word, *swaps) if near in spellings]
    if not close and (alike := [other for other in spellings if _may_be_close(word, other)]):
        from difflib import get_close_matches

        close = get_close_matches(word, alike, n=1, cutoff=_LEAST_LIKENESS)
    return f"did you mean {spellings[close[0]]}?" if close else otherwise


def _may_be_close(word: str, other: str) -> bool:
    """A bound on difflib's ratio. Programs without a fault get here too, and should not pay for its import."""
    shared = sum(min(word.count(letter), other.count(letter)) for letter in set(word))
    return 2 * shared / (len(word) + len(other) or 1) >= _LEAST_LIKENESS


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 step`, `2 steps`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
