from functools import cache
from pathlib import Path

import pytest

import prodsys
from prodsys.files import shipped_folder
from tests.commands.conftest import data, text  # noqa: F401


def path_of(name):
    return str(Path(shipped_folder("domains"), f"{name}.pddl-lite"))


@cache
def domain(name, **constants):
    return prodsys.load(path_of(name), constants=constants)


@pytest.fixture(params=[False, True], ids=["ground", "lifted"])
def lifted(request):
    return request.param
