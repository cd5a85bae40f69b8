import json
from fractions import Fraction
from pathlib import Path

from separoid.cli.independence import run_command

RECORDS = Path(__file__).parents[3] / "examples" / "records.csv"


def test_json_output_contains_both_tests(separoid):
    completed = separoid("independence", RECORDS, "X", "Y", "--given", "Z", "--json")
    document = json.loads(completed.stdout)
    joint, conditional = document["joint"], document["conditional"]
    assert (completed.returncode, document["records"], joint["rejected"], conditional["rejected"]) == (
        0,
        240,
        True,
        False,
    )
    cells = [(cell["observed"], Fraction(cell["expected"])) for cell in joint["cells"]]
    assert Fraction(joint["statistic"]) == sum((n - e) ** 2 / e for n, e in cells)
    assert [level["records"] for level in conditional["levels"]] == [95, 47, 100, 92]


def test_unconditional_test_and_paper_method(capsys):
    run_command(str(RECORDS), "X", "Y")
    assert "X independent of Y: rejected" in capsys.readouterr().out
    run_command(str(RECORDS), "X", "Y", given=["Z"], paper=True, as_json=True)
    assert [size["records"] for size in json.loads(capsys.readouterr().out)["joint"]["sizes"]] == [95, 47, 100, 92]


def test_structural_zeros_are_read_from_file(tmp_path, capsys):
    (tmp_path / "records.csv").write_text("X,Y,Z\n" + "p,r,a\nq,r,a\np,s,a\n" * 20)
    (tmp_path / "zeros.csv").write_text("X,Y\nq,s\n")
    run_command(str(tmp_path / "records.csv"), "X", "Y", impossible=str(tmp_path / "zeros.csv"))
    assert "nothing to test" in capsys.readouterr().out


def test_unknown_column_is_rejected(separoid):
    completed = separoid("independence", RECORDS, "X", "W")
    assert (completed.returncode, completed.stdout) == (2, "")
    assert "records.csv:1:1: no column is named 'W'" in completed.stderr
