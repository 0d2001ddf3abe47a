"""The limits that Linux control groups, of version 1 or 2, put on this process. Elsewhere there are none.

A group's limit holds for all the groups in it, so the one that counts is the least on the way to the root.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

_PROCESS = "/proc/self"


def memory_limit() -> float:
    """In bytes."""
    limits: list[str] = []
    for group in _groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _text(group, name).split()
        # Version 1 also gives the limit of the groups that a container cannot see.
        limits += _text(group, "memory.stat").partition("hierarchical_memory_limit")[2].split()[:1]
    return min((int(limit) for limit in limits if limit.isdecimal()), default=float("inf"))


def cpu_quota() -> float:
    """In cores, of which it may be a fraction."""
    least = float("inf")
    for group in _groups("cpu"):
        text = _text(group, "cpu.max") or f"{_text(group, 'cpu.cfs_quota_us')} {_text(group, 'cpu.cfs_period_us')}"
        match text.split():
            case [quota, period] if quota.isdecimal() and period.isdecimal():  # no quota is `max`, or -1
                least = min(least, int(quota) / int(period))
    return least


def _groups(controller: str) -> Iterator[str]:
    """The folders of the process's group, and of those around it."""
    paths = {}  # by the type of file system
    for line in _text(_PROCESS, "cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            paths["cgroup" if controllers else "cgroup2"] = path
    for line in _text(_PROCESS, "mountinfo").splitlines():
        mount, _, system = line.partition(" - ")
        kind = system.partition(" ")[0]
        if kind not in paths or (kind == "cgroup" and controller not in system.rpartition(" ")[2].split(",")):
            continue
        root, folder = map(_unescaped, mount.split(" ")[3:5])
        above, steps = ([step for step in path.split("/") if step] for path in (root, paths[kind]))
        below = steps[len(above) :]  # a container mounts only its own part of the tree
        if steps[: len(above)] == above and ".." not in below:
            yield from (os.path.join(folder, *below[:depth]) for depth in range(len(below) + 1))


def _unescaped(field: str) -> str:
    if "\\" not in field:  # saves compiling the pattern at start-up
        return field
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), field)


def _text(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
