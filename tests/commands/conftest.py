import json

import pytest

from prodsys.cli.main import main


@pytest.fixture
def text(capsys):
    return lambda *arguments: (main(arguments), *capsys.readouterr())


@pytest.fixture
def data(text):
    def data(*arguments):
        code, out, _ = text(*arguments, "--json")
        found = json.loads(out, parse_constant=pytest.fail)
        assert isinstance(found["stats"], dict)
        return code, found

    return data
