import pytest

from prodsys.constraints.conflicts import explanation, mus


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """So that what is found does not rest on the machine's speed."""
    monkeypatch.setattr(explanation, "_LEAST_SECONDS", 600)
    monkeypatch.setattr(explanation, "_MOST_SECONDS_FOR_FACTS", 600)
    monkeypatch.setattr(mus, "_SECONDS_ONCE_READABLE", 600)
