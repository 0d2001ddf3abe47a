"""What books and endgame tables share: a versioned JSON file, tied to the game's rules."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from typing import Any, ClassVar, Self

from prodsys.errors import InputError, Position, Source
from prodsys.files import NOT_UTF8, SAVE_AS_UTF8, read_verbatim, write_atomically
from prodsys.games.boards.program_game import ProgramGame
from prodsys.games.protocol import STORED_VERSION, digest

_CODE = re.compile(r"[0-9a-f]{24}")


def fingerprint(game: object) -> str:
    rules = game.rules_text() if isinstance(game, ProgramGame) else getattr(game, "rules", None)
    if not isinstance(rules, str):
        hint = 'add one such as rules = "my game, version 1", and change it along with the rules'
        raise InputError(f"this {type(game).__name__} has no text `rules` to tie a book or a table to", hint=hint)
    return f"{digest(rules):024x}"


class Stored:
    """`entries` is by the positions' codes. Those and the fingerprint in `rules` are as this `version` has them."""

    KIND: ClassVar[str]
    SHAPE: ClassVar[tuple[Callable[[Any], bool], ...]]  # a test for each field of an entry

    def __init__(self, rules: str, entries: dict[int, Any], path: str = "", version: int = STORED_VERSION) -> None:
        self.version = version
        self.rules = rules
        self.entries = entries
        self._path = path
        self._checked: object = None

    def require_rules(self, game: object) -> None:
        if game is not self._checked and (fault := self._misfit(game)):
            position = Position(Source(self._path, ""), 0) if self._path else None
            raise InputError(f"this {self.KIND} was built {fault}", position, "build it again for this game")
        self._checked = game

    def _misfit(self, game: object) -> str:
        if self.version > 1 or not isinstance(game, ProgramGame):
            return "" if fingerprint(game) == self.rules else "for other rules"
        from prodsys.games.books import version_1
        from prodsys.games.fingerprint import rules_text

        static = [fact for fact in game.origin.facts if fact[0] not in game.fluents]
        spellings = version_1.spellings(game.program, static)
        texts = (rules_text(program, facts, game.fluents, game.has_chance, 1) for program, facts in spellings)
        if not any(f"{digest(text):024x}" == self.rules for text in texts):
            return "for other rules"
        if not version_1.means_the_same(game.program, game.origin.facts):
            return "when `true` was 1 and a range had no fractions, which may change the results of this game"
        return ""

    def write(self, path: str | os.PathLike[str]) -> None:
        """The file is replaced whole, or not at all."""
        head = {"format": f"prodsys {self.KIND}", "version": self.version, "rules": self.rules}
        positions = {f"{code:024x}": entry for code, entry in sorted(self.entries.items())}
        text = json.dumps(head | {"checksum": _checksum(positions), "positions": positions})
        write_atomically(path, re.sub(r' (?="[0-9a-f]{24}": \[)', "\n", text) + "\n")

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        source = read_verbatim(path)
        top, again = Position(source._replace(text=""), 0), "build it again"
        if re.search("[\x00\udc80-\udcff]", source.text):
            raise InputError(NOT_UTF8, top, SAVE_AS_UTF8)
        try:
            data = json.loads(source.text)
        except (ValueError, RecursionError) as error:
            where = Position(source, getattr(error, "pos", 0))
            raise InputError(f"this is not a whole {cls.KIND}: it is not valid JSON", where, again) from None
        if not isinstance(data, dict) or data.get("format") != f"prodsys {cls.KIND}":
            raise InputError(f"this is not an {cls.KIND} of prodsys", top)
        if (version := data.get("version", 0)) not in range(1, STORED_VERSION + 1):
            message = f"this {cls.KIND} is in format {version}, and this prodsys reads formats up to {STORED_VERSION}"
            raise InputError(message, top, f"upgrade prodsys, or {again}")
        positions: Any = data.get("positions")
        is_sound = isinstance(positions, dict) and all(
            _CODE.fullmatch(c) and cls._fits(e) for c, e in positions.items()
        )
        if not is_sound or data.get("checksum") != _checksum(positions):
            raise InputError(f"this {cls.KIND} is damaged, or has been edited", top, again)
        entries = {int(code, 16): tuple(entry) for code, entry in positions.items()}
        return cls(str(data.get("rules")), entries, source.path, int(version))

    @classmethod
    def _fits(cls, entry: Any) -> bool:
        is_row = isinstance(entry, list) and len(entry) == len(cls.SHAPE)
        return is_row and all(test(field) for test, field in zip(cls.SHAPE, entry, strict=True))


def _checksum(positions: dict[str, Any]) -> str:
    """A tool that rewrites JSON may reorder the keys, and write 1.0 as 1."""
    rows = (f"{code} {[f if isinstance(f, str) else f + 0.0 for f in e]}" for code, e in sorted(positions.items()))
    return f"{digest(''.join(rows)):024x}"
