"""Keys among the facts that a program writes and loads."""

import pytest

import prodsys

SALES = 'relation sale(id: int, amount: int) key id\nload sale from "sales.csv"\n'


def loaded(folder, data, more=""):
    (folder / "sales.csv").write_text(data)
    (folder / "p").write_text(SALES + more)
    return prodsys.load(folder / "p")


def test_written_facts():
    with pytest.raises(prodsys.InputError) as caught:
        prodsys.parse("relation r(k: int, v: int) key k\nfacts r(1, 1), r(2, 1), r(1, 1)\nfacts r(4 / 2, 5)", name="p")
    assert caught.value.message == "r has two facts for the key k = 2: r(2, 1), given at p:2, and r(2, 5), given at p:3"


def test_identical_rows_are_one_record(tmp_path):
    engine = prodsys.Engine(
        loaded(tmp_path, "id,amount\n1,5\n2,5\n1,5\n", "derive total(sum(?a for sale(_, ?a))) if true")
    )
    assert engine.query("total(?t), ?n = count(sale(_, _))") == [{"t": 10, "n": 2}]


@pytest.mark.parametrize(
    ("data", "more", "second"), [("1,6\n", "", "sales.csv:4"), ("", "facts sale(1, 6)", "p:3")], ids=["row", "fact"]
)
def test_both_lines_are_named(tmp_path, data, more, second):
    with pytest.raises(prodsys.InputError) as caught:
        loaded(tmp_path, "id,amount\n1,5\n2,5\n" + data, more)
    assert caught.value.message.endswith(
        f"sale(1, 5), given at {tmp_path / 'sales.csv'}:2, and sale(1, 6), given at {tmp_path / second}"
    )


def test_a_long_file_with_many_clashes(tmp_path):
    with pytest.raises(prodsys.InputError) as caught:
        loaded(tmp_path, "id,amount\n" + "".join(f"{n % 5000},{n}\n" for n in range(5100)))
    *errors, note = caught.value.diagnostics
    assert [error.position.line for error in errors] == list(range(5002, 5022))
    assert "more than these 20" in note.message
