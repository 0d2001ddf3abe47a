from tests.commands.conftest import data, text

__all__ = ["data", "text"]
