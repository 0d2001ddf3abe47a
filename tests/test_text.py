"""Text for people."""

from prodsys.text import table


def test_a_table_aligns_by_the_width_on_a_terminal():
    rows = [("name", "n", ""), ("東京", "10", "x"), ("e\u0301", "7", "")]
    assert table(rows) == ["name  n", "東京  10  x", "e\u0301     7"]
    assert table(rows, right_from=1, indent=">") == [">name   n", ">東京  10  x", ">e\u0301      7"]
    assert table([]) == []
