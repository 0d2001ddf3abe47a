"""prodsys as an engine of the unified-planning library."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys.errors import InputError

if TYPE_CHECKING:
    from unified_planning.environment import Environment

_ENGINES = {"prodsys": "SatisficingPlanner", "prodsys-opt": "OptimalPlanner"}


def register(environment: Environment | None = None) -> None:
    """Add the engines "prodsys" and "prodsys-opt" to a unified-planning environment, or to its global one."""
    try:
        from unified_planning.environment import get_environment
    except ImportError as error:
        raise InputError("unified-planning is not installed", hint="install prodsys[unified-planning]") from error
    factory = get_environment(environment).factory
    for name, class_name in _ENGINES.items():
        if name not in factory.engines:
            factory.add_engine(name, f"{__name__}.engine", class_name)
