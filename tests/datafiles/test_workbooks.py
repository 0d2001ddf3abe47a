"""Workbooks: the rules of CSV, and what only a spreadsheet's cells can hold."""

import csv
import io
import json
import subprocess
import sys
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pytest

import prodsys
from prodsys import files
from prodsys.batch.command_template import CommandTemplate
from prodsys.commands.table import report_of
from prodsys.database.rows import python_row
from prodsys.files import instead_of_disk
from tests.datafiles.test_load import Loader, place
from tests.twins.seeds import seeded

RATE = "state: string, rate: float"
RATES = [["state", "rate"], ["CA", 1.25], ["NY", 2]]
FIRST = "xl/worksheets/sheet1.xml"


def book(rows=RATES, formats=(), merged=(), edit=None, **sheets):
    made = openpyxl.Workbook()
    made.active.title = "Rates"
    for name, content in {"Rates": rows, **sheets}.items():
        sheet = made[name] if name in made else made.create_sheet(name)
        for row in content:
            sheet.append(row)
    for cell, written in dict(formats).items():
        made.active[cell].number_format = written
    for area in merged:
        made.active.merge_cells(area)
    if edit:
        edit(made)
    made.save(saved := io.BytesIO())
    return saved.getvalue()


def patched(content, old, new, part=FIRST):
    """As another program would have written it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new)})


def zipped(parts):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return saved.getvalue()


def one_cell(xml, number_format="General"):
    """A column `v`, whose cell A2 has these attributes and this content."""
    content = book([["v", "w"], [777, "x"]], {"A2": number_format})
    style = "" if number_format == "General" else ' s="1"'
    return patched(content, f'<c r="A2"{style} t="n"><v>777</v></c>', f'<c r="A2"{style} {xml}</c>')


@pytest.fixture
def load(tmp_path):
    return Loader(tmp_path)


def program_in(folder, content, *loads):
    (folder / "rates.xlsx").write_bytes(content)
    lines = [f"relation rate({RATE})", *(f'load rate from "rates.xlsx"{each}' for each in loads)]
    (folder / "p").write_text("\n".join(lines) + "\nderive n(count(rate(_, _))) if true\n")
    return folder / "p"


def facts_of(path):
    return [python_row(row) for _, row in prodsys.load(path).facts]


@pytest.mark.parametrize("name", ["d.xlsx", "D.XLSM", "d.csv", "d"])
def test_the_content_tells_a_workbook(load, name):
    assert load.rows(RATE, book(), name) == [("CA", 1.25), ("NY", 2.0)]


@pytest.mark.parametrize(
    ("clause", "states"), [("", "CA NY"), (' sheet "Old"', "TX"), (' sheet " old "', "TX"), (' sheet "Rates"', "CA NY")]
)
def test_a_sheet_is_named_or_else_the_first(tmp_path, clause, states):
    content = book(Old=[RATES[0], ["TX", 3]], edit=lambda made: setattr(made, "active", 1))
    assert [state for state, _ in facts_of(program_in(tmp_path, content, clause))] == states.split()


def test_a_hidden_first_sheet_is_passed_over_with_a_warning(tmp_path):
    def hide(made):
        made.active = 1
        made["Rates"].sheet_state = "hidden"

    content = book(New=[RATES[0], ["TX", 3]], edit=hide)
    program = prodsys.load(program_in(tmp_path, content, ""))
    assert (program.facts, program.warnings[0].message) == (
        (("rate", ("TX", 3.0)),),
        'the sheet "Rates" is hidden, so "New" is read',
    )
    assert len(facts_of(program_in(tmp_path, content, ' sheet "Rates"'))) == 2


def test_a_sheet_that_is_not_there(tmp_path):
    with pytest.raises(prodsys.InputError, match=r'(?s)p:2:16.*has no sheet "Rats".*did you mean "Rates"'):
        prodsys.load(program_in(tmp_path, book(Old=[]), ' sheet "Rats"'))
    with pytest.raises(prodsys.InputError, match=r'(?s)this sheet is empty \(sheet "Old".*"Rates", "Old"'):
        prodsys.load(program_in(tmp_path, book(Old=[]), ' sheet "Old"'))
    with pytest.raises(prodsys.InputError, match='is not a workbook, so it has no sheet "Old"'):
        prodsys.load(program_in(tmp_path, b"state,rate\n", ' sheet "Old"'))


def test_rows_repeat_across_sheets_but_not_within_one_that_is_loaded_twice(tmp_path):
    content = book(Old=[RATES[0], RATES[2]])
    assert len(facts_of(program_in(tmp_path, content, "", ' sheet "rates"'))) == 2
    with pytest.raises(prodsys.InputError, match=r'rates.xlsx:3 \(sheet "Rates"\) too'):
        prodsys.load(program_in(tmp_path, content, "", ' sheet "Old"'))


@pytest.mark.parametrize(
    ("kind", "xml", "number_format", "value"),
    [
        ("float", "><v>0.30000000000000004</v>", "General", 0.1 + 0.2),
        ("float", "><v>1.234</v>", "#,##0", 1.234),
        ("float", "><v>7.4999999999999997E-2</v>", "0.0%", 0.075),
        ("float", "><v>1E+20</v>", "General", 1e20),
        ("float", "><f>1/4</f><v>0.25</v>", "General", 0.25),
        ("float", 't="str"><v> 1,250.50 </v>', "@", 1250.5),
        ("float = 9", 't="str"><f>""</f><v></v>', "General", 9.0),
        ("float = 9", ">", "0.00", 9.0),
        ("decimal(2)", "><f>0.1+0.2</f><v>0.30000000000000004</v>", "General", Decimal("0.30")),
        ("decimal", "><v>7.4999999999999997E-2</v>", "0.0%", Decimal("0.075")),
        ("decimal", "><v>1.234</v>", "General", Decimal("1.234")),
        ("decimal", 't="str"><v>12345678901234567.89</v>', "@", Decimal("12345678901234567.89")),
        ("datetime", "><v>45323.395833333336</v>", "m/d/yy h:mm", datetime(2024, 2, 1, 9, 30)),
        ("datetime", "><v>45323</v>", "m/d/yy", datetime(2024, 2, 1)),
        ("int", "><v>2.9999999999999996</v>", "General", 3),
        ("int", "><v>123456789012345</v>", "General", 123456789012345),
        ("int", "><v>5551234</v>", r"000\-0000", 5551234),
        ("int", 't="str"><v>12345678901234567890</v>', "@", 12345678901234567890),
        ("string", "><v>7</v>", "000", "007"),
        ("string", "><v>2134</v>", r"00000\-0000", "00000-2134"),
        ("string", "><v>0.30000000000000004</v>", "General", "0.3"),
        ("string", "><v>1E-5</v>", "General", "0.00001"),
        ("string", 't="str"><v>"a"\tb_x000D_\ne\u0301</v>', "General", '"a"\tb\né'),
        ("string", 't="inlineStr"><is><r><t>#</t></r><r><t>12</t></r></is>', "General", "#12"),
        ("string", "><v>0.395833333333333</v>", "h:mm", "09:30:00"),
        ("string", "><v>1.5</v>", "[h]:mm:ss", "36:00:00"),
        ("any", "><v>12</v>", "General", "12"),
        ("bool", 't="b"><v>0</v>', "General", False),
        ("bool", "><v>1</v>", "General", True),
        ("date", "><v>45323</v>", "dd/mm/yy", date(2024, 2, 1)),
        ("date", 't="d"><v>2024-02-01T00:00:00</v>', "General", date(2024, 2, 1)),
        ("level", "><v>1.125</v>", "General", 1.125),
        ("level", "><v>7</v>", "000", "007"),
    ],
)
def test_a_cell(load, kind, xml, number_format, value):
    program = load.program(f"v: {kind}, w: string", one_cell(xml, number_format), more='type level = 1.125, "007"')
    ((_, row),) = program.facts
    assert (repr(python_row(row)[0]), program.warnings) == (repr(value), ())


@pytest.mark.parametrize(
    ("kind", "xml", "number_format", "words"),
    [
        ("float = 0", "><f>1/4</f><v/>", "General", '"=1/4" in field v is a formula whose value was not saved'),
        ("string = none", 't="str"><f>B2</f>', "General", "value was not saved"),
        ("float", "><f>1/4</f><v>0</v>", "General", "value was not saved"),
        ("string", 't="e"><v>#BLOCKED!</v>', "General", "a spreadsheet's error"),
        ("float", 't="e"><f>1/0</f><v>#DIV/0!</v>', "General", "a spreadsheet's error"),
        ("decimal(2)", "><v>1.005</v>", "0.00", "more than 2 decimal places"),
        ("datetime", "><v>0.5</v>", "h:mm", "not of type datetime"),
        ("int", "><v>2.5</v>", "0", "not of type int"),
        ("int", "><v>4111111111111110</v>", "0", "keeps only 15"),
        ("string", "><v>4111111111111110</v>", "0", "keeps only 15"),
        ("int", 't="b"><v>1</v>', "General", "not of type int"),
        ("int", "><v>45323</v>", "d-mmm", '"2024-02-01" in field v is not of type int'),
        ("date", "><v>45323</v>", "General", "not of type date"),
        ("date", "><v>45323.5</v>", "yyyy-mm-dd", "has a time of day"),
        ("date", "><v>1E+12</v>", "yyyy-mm-dd", "too large"),
        ("float", "><v>1E+999</v>", "General", "too large"),
        ("float", 't="str"><v>1,234</v>', "General", "could be 1234 or 1.234"),
    ],
)
def test_a_cell_that_is_refused(load, kind, xml, number_format, words):
    content = one_cell(xml, number_format)
    error = load.error(f"v: {kind}, w: string", content, "d.xlsx")
    assert words in error.message
    assert error.message.endswith('(sheet "Rates", cell A2)')
    assert load.rows("w: string", content) == [("x",)]  # in a column that is not read, it does no harm


def test_a_formula_that_a_spreadsheet_found_to_be_zero(load):
    content = patched(one_cell("><f>1-1</f><v>0</v>"), 'fullCalcOnLoad="1"', "", "xl/workbook.xml")
    assert load.rows("v: int, w: string", content) == [(0, "x")]


def test_dates_from_1904(load):
    content = patched(
        one_cell("><v>43861</v>", "d-mmm"), "<workbookPr ", '<workbookPr date1904="1" ', "xl/workbook.xml"
    )
    assert load.rows("v: date, w: string", content) == [(date(2024, 2, 1), "x")]


def test_an_error_names_its_row_and_column(load):
    rows = [
        ["Rates of\n2024"],
        [],
        [None, "State", *[None] * 24, "Rate"],
        [None, "two\nlines", *[None] * 24, 1],
        [],
        [None, "NY"],
    ]
    error = load.error(RATE, book(rows), "d.xlsx")
    assert error.message == 'field rate is empty, and has no default (sheet "Rates", cell AA6)'
    assert place(error) == (6, 27)


def test_merged_cells_give_their_value_to_all_that_they_cover(load):
    rows = [["Rates"], ["state", "men", "women"], ["CA", 1, 2], [None, 3], ["NY", 4, 5], [], ["TX", 6, 7]]
    content = book(rows, merged=["A1:C1", "A3:A4", "B4:C4", "A5:A6", "B5:B6", "C5:C6"])
    fields = "state: string = none, men: int, women: int = 0"
    more = "derive n(count(r(_, _, _))) if true"
    assert load.rows(fields, content, more=more) == [("CA", 1, 2), ("CA", 3, 3), ("NY", 4, 5), ("TX", 6, 7)]


@pytest.mark.parametrize("stated", ["A1", "A1:XFD1048576"])
def test_the_stated_size_is_not_believed(load, stated):
    assert len(load.rows(RATE, patched(book(), 'ref="A1:B3"', f'ref="{stated}"'))) == 2


@seeded(0.4)
def test_against_the_same_table_as_csv(rng, tmp_path_factory):
    header = rng.sample(["Name", "AGE", "due date", "ok", "note"], 5)
    cells = {
        "Name": ["Al", " Bo ", '"Cy" said', "a,b;c\td", "x\ny", "Zoe\u0308", "#1", 12, "Total", None],
        "AGE": [1, 2, 3, 40, "007", 5.0, -6, None, "old"],
        "due date": [date(2024, 3, 1), datetime(2024, 3, 2), "15 Mar 2024", "13/02/2024", None],
        "ok": [True, False, "yes", 0],
        "note": [None, None, "n", time(9, 30), timedelta(hours=1)],
    }
    rows = [header, *([rng.choice(cells[name]) for name in header] for _ in range(rng.randrange(5)))]
    for extra in ([None] * 5, header, ["Title", *[None] * 4]):
        if rng.random() < 0.3:
            rows.insert(rng.choice([0, 0, len(rows)]), extra)
    csv.writer(text := io.StringIO()).writerows(rows)
    load = Loader(tmp_path_factory.mktemp("twin"))

    def outcome(data):
        try:
            program = load.program("name: string = none, age: int = 0, due_date: date = none, ok: bool", data)
        except prodsys.InputError as error:
            return [each.message.split(" (sheet")[0].split(" line ")[0] for each in error.diagnostics]
        return program.facts, [each.message.split(" (sheet")[0] for each in program.warnings]

    assert outcome(book(rows)) == outcome(text.getvalue())


OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
FAR = "".join(f'<row r="{n}"><c r="XFD{n}"><v>1</v></c></row>' for n in range(4, 2000))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: OLE + bytes(99), "old .xls format"),
        (lambda: OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (lambda: zipped({"mimetype": "", "content.xml": ""}), "an OpenDocument file"),
        (lambda: zipped({"xl/workbook.bin": ""}), ".xlsb"),
        (lambda: zipped({"rates.csv": "state,rate"}), "an archive"),
        (lambda: b"\0\xff" * 9, "neither"),
        (lambda: book()[:-40], "damaged"),
        (lambda: patched(book(), "</sheetData>", ""), "damaged"),
        (lambda: patched(book(), "<v>2</v>", "<v>two</v>"), "damaged"),
        (lambda: patched(book(), '<row r="3"', '<row r="2"'), "row 2 twice"),
        (lambda: patched(book(), '<row r="3"', '<row r="4000000000"'), "damaged"),
        (
            lambda: patched(book(merged=["A2:B3"]), "</mergeCells>", '<mergeCell ref="A2:B3"/>' * 9 + "</mergeCells>"),
            "overlap",
        ),
        (
            lambda: patched(
                book(),
                "schemas.openxmlformats.org/spreadsheetml/2006",
                "purl.oclc.org/ooxml/spreadsheetml",
                "xl/workbook.xml",
            ),
            "Strict Open XML",
        ),
        (lambda: patched(book(), "</sheetData>", " " * 11_000_000 + "</sheetData>"), "200 times its size"),
        (lambda: patched(book(), "</sheetData>", " " * 21_000_000 + "</sheetData>"), "at most 20 MB"),
        (lambda: patched(book(), "</sheetData>", FAR + "</sheetData>"), "at most 20 MB"),
        (lambda: book([*RATES, ["TX", 1, "see below"]]), "more cells than the header"),
        (lambda: book([*RATES, ["Total", 3.25]]), "is a total"),
    ],
)
def test_a_file_that_is_refused(load, monkeypatch, make, words):
    monkeypatch.setattr(files, "MAX_FILE_SIZE", 20_000_000)
    assert words in load.error(RATE, make(), "d.xlsx").message


def test_a_batch_job_takes_its_workbooks_along(tmp_path):
    (folder := tmp_path / "here").mkdir()
    program = program_in(folder, book(Old=[RATES[0], ["TX", 3]]), ' sheet "Old"')
    more = str(folder / "rates.xlsx")
    job = CommandTemplate(["run", str(program), "--load", "rate={file}", "--show", "n"], [more], None, None).job(more)
    folder.rename(tmp_path / "gone")
    with instead_of_disk(job.bundle):
        assert json.dumps(report_of(job.arguments, []).data["facts"]) == '{"n": [[3]]}'


def test_the_library_is_imported_only_for_a_workbook(tmp_path):
    code = "import prodsys, sys; prodsys.load(sys.argv[1]); sys.exit('openpyxl' in sys.modules)"
    program = program_in(tmp_path, b"state,rate\nCA,1\n", "")
    assert subprocess.run([sys.executable, "-c", code, program], check=False).returncode == 0


def test_why_names_the_sheet_and_the_row(tmp_path):
    engine = prodsys.Engine(prodsys.load(program_in(tmp_path, book(), "")))
    assert 'rates.xlsx:3 (sheet "Rates")' in str(engine.why("rate(NY, _)"))
