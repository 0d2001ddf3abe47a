"""What books and endgame tables share: a versioned JSON file, tied to the game's rules."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

from prodsys.errors import InputError, Position, Source
from prodsys.files import NOT_UTF8, SAVE_AS_UTF8, read_verbatim, write_atomically
from prodsys.games.protocol import digest
from prodsys.language import nodes
from prodsys.language.analysis import called, reads, walk
from prodsys.language.values import written, written_fact

if TYPE_CHECKING:
    from prodsys.games.lifted import ProgramGame

VERSION = 1
_CODE = re.compile(r"[0-9a-f]{24}")


def rules_text(game: ProgramGame) -> str:
    """All that settles the moves and their results. Layout, the evaluation and the first position do not."""
    program = game.program
    rules: tuple[Any, ...] = (program.operators, program.utilities)
    relations = {"turn", *reads(rules, program.functions), *game.changing}
    for stratum in reversed(program.strata):
        if not relations.isdisjoint(stratum.relations):
            relations |= stratum.reads
            rules += (stratum.derivations,)
    rules += (tuple(sorted(called(rules, program.functions), key=lambda function: function.name)),)
    fields = tuple((name, program.relations[name].fields) for name in sorted(relations))
    types = {node.name for node in walk(rules) if type(node) is nodes.TypeSet}
    types |= {field.type for _, each in fields for field in each} & program.types.keys()
    constants = {node.name for node in walk(rules) if type(node) is nodes.Constant}
    fixed = relations - game.changing
    parts = [
        _spelt((program.players, hasattr(game, "weight"), rules, fields)),
        *(f"{name} = {sorted(map(written, program.types[name]))}" for name in sorted(types)),
        *(f"{name} = {written(program.constants[name])}" for name in sorted(constants)),
        *sorted(written_fact(*fact) for fact in game.origin.facts if fact[0] in fixed),
    ]
    return "\n".join(parts)


def _spelt(node: Any) -> str:
    if isinstance(node, tuple):
        return f"{type(node).__name__}({' '.join(_spelt(part) for part in node if not isinstance(part, Position))})"
    return written(node)


def fingerprint(game: Any) -> str:
    rules = getattr(game, "rules", None)
    if not isinstance(rules, str):
        hint = 'add one such as rules = "my game, version 1", and change it along with the rules'
        raise InputError(f"this {type(game).__name__} has no text `rules` to tie a book or a table to", hint=hint)
    return f"{digest(rules):024x}"


class Stored:
    """`entries` is by the positions' codes."""

    KIND: ClassVar[str]
    SHAPE: ClassVar[tuple[Callable[[Any], bool], ...]]  # a test for each field of an entry

    def __init__(self, rules: str, entries: dict[int, Any], path: str = "") -> None:
        self.rules = rules
        self.entries = entries
        self._path = path
        self._checked: Any = None

    def require_rules(self, game: Any) -> None:
        if game is not self._checked and fingerprint(game) != self.rules:
            position = Position(Source(self._path, ""), 0) if self._path else None
            raise InputError(f"this {self.KIND} was built for other rules", position, "build it again for this game")
        self._checked = game

    def write(self, path: str | os.PathLike[str]) -> None:
        """The file is replaced whole, or not at all."""
        head = {"format": f"prodsys {self.KIND}", "version": VERSION, "rules": self.rules}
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
        if data.get("version") != VERSION:
            message = f"this {cls.KIND} is in format {data.get('version')}, and this prodsys reads format {VERSION}"
            raise InputError(message, top, f"upgrade prodsys, or {again}")
        positions: Any = data.get("positions")
        is_sound = isinstance(positions, dict) and all(
            _CODE.fullmatch(c) and cls._fits(e) for c, e in positions.items()
        )
        if not is_sound or data.get("checksum") != _checksum(positions):
            raise InputError(f"this {cls.KIND} is damaged, or has been edited", top, again)
        return cls(str(data.get("rules")), {int(c, 16): tuple(e) for c, e in positions.items()}, source.path)

    @classmethod
    def _fits(cls, entry: Any) -> bool:
        is_row = isinstance(entry, list) and len(entry) == len(cls.SHAPE)
        return is_row and all(test(field) for test, field in zip(cls.SHAPE, entry, strict=True))


def _checksum(positions: dict[str, Any]) -> str:
    """A tool that rewrites JSON may reorder the keys, and write 1.0 as 1."""
    rows = (f"{code} {[f if isinstance(f, str) else f + 0.0 for f in e]}" for code, e in sorted(positions.items()))
    return f"{digest(''.join(rows)):024x}"
