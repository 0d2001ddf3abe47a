"""The pytest plug-in, which collects the `test` statements of each `test_*.pddl-lite`.

pytest loads it in every project, so it stands outside the package, and imports none of that until it meets such a file.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest


class Hooks:
    @pytest.hookspec(firstresult=True)
    def pytest_prodsys_options(self, path: Path) -> Mapping[str, Any] | None:
        """For a file of tests: `constants` and `data`, as for `prodsys.load`; and `functions`, `strategy`, `seed`,
        `answers`, `limit` and `time_limit`, as for `prodsys.run_tests`."""


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(Hooks)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """A file that the command line names may have any name, as one of Python may."""
    if file_path.suffix == ".pddl-lite" and (
        file_path.name.startswith("test_") or parent.session.isinitpath(file_path)
    ):
        from prodsys.authoring.testing.pytest_nodes import RuleFile

        return RuleFile.from_parent(parent, path=file_path)
    return None
