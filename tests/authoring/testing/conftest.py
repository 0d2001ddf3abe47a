from pathlib import Path

import pytest

from tests.commands.conftest import data, text  # noqa: F401 (fixtures)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content, "utf-8")
        return name

    return write
