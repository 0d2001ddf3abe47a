from tests.commands.conftest import data, text  # noqa: F401
