"""Files, includes, and the finished `Program`."""

import copy
import pickle
from pathlib import Path

import pytest

import prodsys
from prodsys.files import shipped_folder
from tests.language.pddl.test_translate import DOMAIN, PROBLEM

BLOCKS = Path(shipped_folder("domains"), "blocks.pddl-lite")


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


def errors(*paths):
    with pytest.raises(prodsys.InputError) as raised:
        prodsys.load(*paths)
    return raised.value.diagnostics


def test_several_files_form_one_program(write):
    domain = write("domain", "type block\noperator take(?b: block) then held(?b)")
    problem = write("problem", "type block = A, B\ngoal held(B)")
    assert prodsys.plan(prodsys.load(problem, domain, domain)).plan == (("take", ("B",)),)


def test_an_include_is_relative_to_its_file_and_read_once(write):
    main = write("main", 'facts n(1)\ninclude "lib/a"\ninclude "lib/../lib/b"\nfacts n(4)')
    write("lib/a", 'include "b"\nfacts n(3)\ninclude "../main"')
    write("lib/b", "const two = 2\nfacts n(two)")
    assert [row for _, row in prodsys.load(main).facts] == [(1,), (2,), (3,), (4,)]


def test_data_is_relative_to_its_file(write):
    write("lib/p.csv", "Name\nAda\n")
    write("lib/a", 'relation p(name: string, age: int = 3)\nload p from "p.csv"')
    assert prodsys.load(write("main", 'include "lib/a"')).facts == (("p", ("Ada", 3)),)


def test_an_error_names_the_included_file(write):
    included = write("lib/a", "\ngoal nothing")
    (found,) = errors(write("main", 'include "lib/a"'))
    assert (Path(found.position.file), found.position.line) == (included, 2)


def test_a_missing_include_is_the_only_error(write):
    (found,) = errors(write("main", 'goal from_there\ninclude "absent"'))
    assert "cannot read" in found.message
    assert (found.position.line, found.position.column) == (2, 9)


def test_every_unreadable_file_is_named(tmp_path):
    assert [found.position.file for found in errors(tmp_path / "a", tmp_path)] == [str(tmp_path / "a"), str(tmp_path)]


@pytest.mark.parametrize("content", ['facts a("é")'.encode("latin-1"), b"facts \xe9", "facts a".encode("utf-16")])
def test_another_encoding_is_named(write, content):
    (found,) = errors(write("main", content))
    assert "UTF-8" in found.message


def test_a_comment_may_hold_any_bytes(write):
    assert prodsys.load(write("main", b"\xef\xbb\xbffacts a # caf\xe9\r\n")).facts == (("a", ()),)


def test_the_two_languages_do_not_mix(write):
    (found,) = errors(write("domain", DOMAIN), BLOCKS)
    assert "is not PDDL" in found.message


@pytest.mark.parametrize("text", [BLOCKS.read_text("utf-8"), DOMAIN + PROBLEM], ids=["pddl-lite", "PDDL"])
def test_a_program_is_immutable_and_picklable(text):
    program = prodsys.parse(text)
    before = pickle.dumps(program)
    plan = prodsys.plan(program).plan
    for twin in (pickle.loads(before), copy.deepcopy(program), program):
        assert twin == program
        assert prodsys.plan(twin).plan == plan
        with pytest.raises(AttributeError):
            twin.facts = ()
        for mapping in (twin.constants, twin.relations, twin.functions, twin.types, *twin.types.values()):
            with pytest.raises(TypeError):
                mapping["new"] = None


def test_an_error_is_picklable():
    with pytest.raises(prodsys.Error) as raised:
        prodsys.parse("goal a, b")
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics == raised.value.diagnostics
