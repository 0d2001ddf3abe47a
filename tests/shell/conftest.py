import io
from pathlib import Path

import pytest

from prodsys.cli.main import main
from tests.rules.clinic import TEXT


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clinic").write_text(TEXT, "utf-8")
    Path("loop").write_text("facts on\nrule a if on then not on, off\nrule b if off then not off, on\n")


@pytest.fixture
def shell(capsys, monkeypatch):
    """Runs a script, and gives its lines of output and its messages. A function among the lines is called there."""

    class Script(io.StringIO):
        def readline(self):
            while callable(line := next(self.lines, None)):
                line()
            return "" if line is None else line + "\n"

    def shell(*lines, arguments=("clinic",)):
        script = Script()
        script.lines = iter(lines)
        monkeypatch.setattr("sys.stdin", script)
        assert main(["shell", *arguments]) == 0
        out, err = capsys.readouterr()
        assert "internal error" not in err
        return out.splitlines(), err

    return shell
