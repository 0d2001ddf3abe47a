from tests.cli.conftest import data, text

__all__ = ["data", "text"]
