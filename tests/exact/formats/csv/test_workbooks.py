import zipfile
from fractions import Fraction as F

import pytest

from exact import SeparoidError, read_masses, read_records

NAMESPACE = "http://schemas.openxmlformats.org"
MASSES = [["set", "m"], [1, 0.1], ["{2}", 0.9]]


def format_cell(value):
    if not isinstance(value, str):
        return f"<c><v>{value}</v></c>"
    return f'<c t="e"><v>{value}</v></c>' if value[0] == "#" else f'<c t="inlineStr"><is><t>{value}</t></is></c>'


@pytest.fixture
def write_workbook(tmp_path):
    def write_sheets(**sheets):
        relation = f"{NAMESPACE}/officeDocument/2006/relationships"
        entries = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        links = "".join(
            f'<Relationship Id="{n}" Type="{relation}/worksheet" Target="worksheets/{n}.xml"/>' for n in sheets
        )
        root = f'<Relationship Id="book" Type="{relation}/officeDocument" Target="xl/workbook.xml"/>'
        with zipfile.ZipFile(path := tmp_path / "book.xlsx", "w") as archive:
            archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
            archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{relation}"><sheets>{entries}</sheets></workbook>')
            archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
            for name, rows in sheets.items():
                data = "".join(f"<row>{''.join(map(format_cell, row))}</row>" for row in rows)
                archive.writestr(f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>")
        return path

    return write_sheets


def test_the_only_sheet_with_a_table_is_read_exactly(write_workbook):
    path = write_workbook(notes=[["About", "this file"]], masses=MASSES, records=[["X", "Y"], ["p", "r"]])
    assert read_masses(path).sources["m"].items() == [(("1",), F(1, 10)), (("2",), F(9, 10))]
    assert read_records(path, columns=["X", "Y"]).counts == {(("p",), ("r",)): 1}


def test_two_sheets_with_tables_need_a_choice(write_workbook):
    path = write_workbook(first=MASSES, second=[["set", "n"], ["a", 1]])
    with pytest.raises(SeparoidError, match="sheet first or sheet second; choose one with --sheet"):
        read_masses(path)
    assert list(read_masses(path, sheet="second").sources) == ["n"]
    with pytest.raises(SeparoidError, match="third is not one of first, second"):
        read_masses(path, sheet="third")


def test_an_error_cell_is_not_read_as_zero(write_workbook):
    with pytest.raises(SeparoidError, match=r"book\.xlsx:4:2: '#DIV/0!' is not a finite number"):
        read_masses(write_workbook(masses=[*MASSES, [3, "#DIV/0!"]]))


def test_a_damaged_workbook_is_refused(tmp_path):
    (tmp_path / "book.xlsx").write_text("set,m\na,1\n")
    with pytest.raises(SeparoidError, match="cannot read the workbook"):
        read_masses(tmp_path / "book.xlsx")
