"""A misspelt value under `not`, with which a test passes whatever the rules do."""

import pytest

from prodsys.cli.main import main


@pytest.mark.parametrize("command", ["test", "check", "check --strict"])
@pytest.mark.parametrize(
    ("test", "meant"),
    [
        ("expect not state(1, reveiw)", "review"),
        ("expect not (state(_, ?s), ?s == loos)", "loose"),
        ("expect not state(3, review), not state(3, loose), not state(1, unheard_of)", None),
        ('expect not state(1, "reveiw")', None),
        ("given state(2, reviews) expect not state(1, reviews)", None),
    ],
)
def test_it_gets_a_warning(tmp_path, capsys, command, test, meant):
    path = tmp_path / "program.pddl-lite"
    path.write_text(f"facts state(1, loose)\nrule r if state(?i, loose) then state(?i, review)\ntest t {test}")
    assert main([*command.split(), str(path)]) == (1 if meant and "strict" in command else 0)
    messages = capsys.readouterr().err
    assert f"did you mean {meant}?" in messages if meant else not messages
