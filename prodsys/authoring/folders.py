"""Finds the pddl-lite files below a folder."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable

from prodsys.errors import InputError
from prodsys.files import unreadable

SUFFIX = ".pddl-lite"
_INSTALLED = ("node_modules", "__pycache__", "site-packages")


def programs_below(top: str, on_error: Callable[[InputError], object], most_folders: float = float("inf")) -> list[str]:
    """A folder's files come before those of its folders. If those are too many, the nearest are searched.

    It passes over what is hidden or installed, as an environment has the shipped examples, and links to folders.
    """
    found: list[str] = []
    pending = deque([top])
    while pending and most_folders >= 1:
        folder, most_folders = pending.popleft(), most_folders - 1
        try:
            with os.scandir(folder) as listing:
                entries = {each.name: each for each in listing if not each.name.startswith(".")}
        except (OSError, ValueError) as error:
            on_error(unreadable(folder, None, str(getattr(error, "strerror", None) or error)))
            continue
        for name in sorted(entries) if folder == top or "pyvenv.cfg" not in entries else ():
            path = entries[name].path
            if entries[name].is_dir(follow_symlinks=False):
                pending += [path] * (name not in _INSTALLED)
            elif name.lower().endswith(SUFFIX) and not os.path.isdir(path):
                found.append(path)
    return sorted(found, key=lambda path: os.path.dirname(path).split(os.sep))
