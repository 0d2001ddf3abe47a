"""Names that another language accepts, made from names that it may not."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Hashable, Iterable


class Names:
    """Gives out names of lower-case ASCII letters, digits, `_` and the `joiner`. Each starts with a letter.

    A `reserved` name counts as taken, so it is numbered. One of the `keywords` is marked, which renumbers no other.
    """

    def __init__(self, joiner: str, reserved: Iterable[str] = (), keywords: Container[str] = ()) -> None:
        self._joiner = joiner
        self._keywords = keywords
        self._taken = dict.fromkeys(reserved, 1)  # with the last number that was put after each
        self._given: dict[Hashable, str] = {}

    def of(self, key: Hashable, wish: str) -> str:
        """The same name for the same key."""
        if key not in self._given:
            self._given[key] = self.fresh(wish)
        return self._given[key]

    def fresh(self, wish: str) -> str:
        letters = unicodedata.normalize("NFKD", wish.casefold()).encode("ascii", "ignore").decode()
        stem = self._joiner.join(re.findall(r"\w+", letters))[:60]
        name = stem = stem if stem[:1].isalpha() else f"n{stem}"
        while name in self._taken:
            self._taken[stem] += 1
            name = f"{stem}{self._joiner}{self._taken[stem]}"
        self._taken[name] = 1
        return marked(name, self._joiner) if name in self._keywords else name


def marked(name: str, joiner: str) -> str:
    """No wish gives this name, as its joiner is doubled."""
    return f"{name}{joiner}{joiner}1"
