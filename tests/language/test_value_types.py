"""The table of value types."""

import datetime
import decimal
import json
import subprocess
import sys

import pytest

from prodsys.database.types import plain_value
from prodsys.language.values import FALSE, VALUE_TYPES, Date, text_of, to_python, value_type_of, written
from prodsys.loading.fragments import source_of
from prodsys.loading.literals import read_literal
from prodsys.matching.runtime import sort_key

SAMPLES = {  # in sorted order
    "bool": FALSE,
    "int": -7,
    "decimal": VALUE_TYPES["decimal"].parse("0.1234567890123456789"),
    "float": 2.5,
    "date": Date(2024, 3, 1),
    "datetime": VALUE_TYPES["datetime"].parse("2024-03-01 09:30Z"),
    "string": "a b",
}


@pytest.mark.parametrize("name", VALUE_TYPES)
def test_a_value_comes_back_from_each_of_its_forms(name):
    entry, value = VALUE_TYPES[name], SAMPLES[name]
    assert value_type_of(value) is value_type_of(to_python(value)) is entry
    assert type(to_python(value)) is (decimal.Decimal if name == "decimal" else entry.python_class)
    assert json.dumps(entry.stored(value))
    for back in (
        entry.parse(text_of(value)),
        plain_value(to_python(value)),
        read_literal(source_of("", written(value))).value,
    ):
        assert (back, type(back)) == (value, entry.held_as)


@pytest.mark.parametrize(
    "text", ["a\x9b\u202e\x1b", "a\n\u0303", "\u202e\u0323\u0301", "\x1a\u030a\u0301", "Zo\u00eb\t"]
)
def test_a_string_with_escapes_is_printable_and_reads_back(text):
    assert written(text).isprintable()
    assert read_literal(source_of("", written(text))).value == text


def test_values_of_all_types_sort_together():
    assert sorted([*reversed(SAMPLES.values()), None], key=sort_key) == [None, *SAMPLES.values()]
    assert sort_key(datetime.date(2024, 3, 1)) == sort_key(SAMPLES["date"])


NEW_TYPE = '''
import datetime
from prodsys.language.values import ValueType, value_type

@value_type
class TimeType(ValueType):
    name, kind, rank = "time", "time", 3
    held_as = python_class = datetime.time
    wanted, example = "a time of day", "09:30:00"
    parse = staticmethod(datetime.time.fromisoformat)

import prodsys

TEXT = """
const noon = time("12:00")
relation shift(who: string, start: time)
relation lunch(at: time)
load shift from "shifts.csv"
rule early if shift(?who, ?start), ?start < noon then print(?who, ?start), ask lunch(_) "When?"
"""
program = prodsys.parse(TEXT, constants={"noon": "11:00"})
engine = prodsys.Engine(program, ask=lambda question: "13:15", on_print=print)
engine.add("shift", "cy", datetime.time(22))
engine.run()
engine.save("saved.json")
again = prodsys.Engine(program)
again.load("saved.json")
print([tuple(fact) for fact in again.facts("lunch")])
timetable = prodsys.parse('operator ride(?t) if ?t = time("08:00") then there\\ngoal there')
prodsys.write_plan("ride.plan", timetable, prodsys.plan(timetable).plan, 1)
print(prodsys.read_plan("ride.plan", timetable)[0].arguments)
for fault in 'rule r if lunch(?at), ?at == "13:15:00" then halt', 'facts lunch(time("soon"))', "facts lunch(1)":
    try:
        prodsys.parse(TEXT + fault)
    except prodsys.InputError as error:
        print(error.diagnostics[0].hint)
'''


def test_a_new_type_is_one_entry(tmp_path):
    (tmp_path / "shifts.csv").write_text("who,start\nann,09:30\nbob,11:30\n")
    done = subprocess.run([sys.executable, "-c", NEW_TYPE], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines() == [
        "ann 09:30:00",
        "[(datetime.time(13, 15),)]",
        "(datetime.time(8, 0),)",
        'write time("13:15:00")',
        'write its text, as in time("09:30:00")',
        "give a value of type time, or change the field's type",
    ], done.stderr
    saved = json.loads((tmp_path / "saved.json").read_text())["facts"][0]["present"]
    assert ["cy", {"time": "22:00:00"}] in [entry[2:] for entry in saved]
