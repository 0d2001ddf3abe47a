import pytest

from tests.rules.clinic import engine_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "case.json"


@pytest.fixture
def moved(path):
    """Saves an engine, and loads its case into one of a program's text. That case can be saved and loaded in turn."""

    def move(engine, text, **options):
        engine.save(path)
        other, again = engine_of(text), engine_of(text)
        other.load(path, **options)
        other.save(path.with_name("again.json"))
        again.load(path.with_name("again.json"))
        assert (again.base_facts(), again.agenda()) == (other.base_facts(), other.agenda())
        return other

    return move
