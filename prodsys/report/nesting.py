"""Cuts data that is nested too deeply for `json` and `pickle` into shallow pieces, and puts it together again."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

_DEEPEST = 100


class Pieces(NamedTuple):
    """The first is the top. Where another was cut off stands a string: the `mark`, and its index."""

    parts: list[Any]
    mark: str

    @classmethod
    def of(cls, data: object) -> Pieces:
        parts, mark = [data], os.urandom(16).hex()

        def copy(value: Any, depth: int) -> Any:
            if not isinstance(value, dict | list | tuple):
                return value
            if depth == _DEEPEST:
                parts.append(value)
                return f"{mark}{len(parts) - 1}"
            if isinstance(value, dict):
                return {key: copy(item, depth + 1) for key, item in value.items()}
            return [copy(item, depth + 1) for item in value]

        for index, part in enumerate(parts):  # which grows
            parts[index] = copy(part, 0)
        return cls(parts, mark)

    def joined(self) -> Any:
        """The parts become its own."""
        pending = self.parts[:1]
        while pending:
            holder = pending.pop()
            for key, item in holder.items() if isinstance(holder, dict) else enumerate(holder):
                if isinstance(item, str) and item.startswith(self.mark):
                    holder[key] = item = self.parts[int(item.removeprefix(self.mark))]
                if isinstance(item, dict | list):
                    pending.append(item)
        return self.parts[0]

    def text(self, written: Callable[[Any], str]) -> str:
        """As JSON, given the function that writes a part."""
        cut = re.compile(f'"{self.mark}([0-9]+)"')

        def runs(index: int) -> Iterator[tuple[int, str]]:
            return enumerate(cut.split(written(self.parts[index])))

        texts, path = [], [runs(0)]
        while path:
            place, run = next(path[-1], (-1, ""))
            if place < 0:
                path.pop()
            elif place % 2:
                path.append(runs(int(run)))
            else:
                texts.append(run)
        return "".join(texts)
