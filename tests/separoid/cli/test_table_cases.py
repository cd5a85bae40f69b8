"""Tables in the layouts that users bring: each gives the right number, or a refusal whose remedy leads to it."""

import json
from fractions import Fraction as F
from pathlib import Path

import pytest
from typer.testing import CliRunner

import exact
from exact import LimitError, SeparoidError
from separoid.cli.app import app

CASES = Path(__file__).parents[2] / "cases" / "files"


def run_command(command, line):
    arguments = [str(CASES / word) if word.endswith((".csv", ".xlsx")) else word for word in line.split()]
    return CliRunner().invoke(app, [command, *arguments], catch_exceptions=False).stdout


def get_value(line, elements, key="mass"):
    values = json.loads(run_command("combine", f"{line} --json"))[key]
    return next(F(value) for members, value in values if members == elements.split())


@pytest.mark.parametrize(
    ("line", "elements", "expected"),
    [
        ("bitmask_columns.csv", "1", F(9, 28)),
        ("header_comma_set.csv", "A", F(9, 17)),
        ("header_comma_set.csv --rescale", "A", F(9, 17)),
        ("header_singletons.csv", "leak", F(2, 3)),
        ("case_sensitive_elements.csv", "AAb", F(13, 85)),
        ("counts_first.csv counts_second.csv --rescale", "12-14", F(18, 23)),
        ("masses.xlsx", "a", F(21, 41)),
        ("four_sources.csv --rule murphy", "A", F(16**4, 16**4 + 13**4 + 11**4)),
    ],
)
def test_a_table_with_one_reading(line, elements, expected):
    assert get_value(line, elements) == expected


@pytest.mark.parametrize(
    ("line", "message", "remedy", "elements", "expected"),
    [
        (
            "singleton_frame.csv",
            r"3:1: \* would equal '{guilty}'.*--frame",
            "--frame guilty,innocent",
            "guilty",
            F(1, 10),
        ),
        ("bitmask_columns_r.csv", "--layout bitmask-columns", "--layout bitmask-columns", "1", F(34, 79)),
        ("header_singletons.csv --rescale", "--layout rows", "--layout rows", "leak", F(2, 3)),
        ("excel_cp1252.csv", "--encoding cp1252", "--encoding cp1252", "chêne", F(21, 41)),
    ],
)
def test_an_option_selects_the_reading(line, message, remedy, elements, expected):
    with pytest.raises(SeparoidError, match=message):
        run_command("combine", line)
    assert get_value(f"{line} {remedy}", elements) == expected


@pytest.mark.parametrize(
    ("name", "message", "edits", "key", "elements", "expected"),
    [
        (
            "annotated_frame",
            r"2:1: 'None \(∅\)'.*{} or",
            {"None (∅)": "{}", "Any (Ω)": "*"},
            "mass",
            "Oak",
            F(21, 41),
        ),
        ("null_and_frame", "2:1: 'Null'.*{} or", {"Null": "{}"}, "pignistic", "Red", F(28, 41)),
        ("singletons_and_theta", r"1:1: .*such as 1, 2, 3, \*", {"0.6": "1,2,3,*\n0.6"}, "mass", "1", F(188, 203)),
    ],
)
def test_an_edit_removes_the_ambiguity(tmp_path, name, message, edits, key, elements, expected):
    with pytest.raises(SeparoidError, match=message):
        run_command("combine", f"{name}.csv --transform pignistic")
    text = (CASES / f"{name}.csv").read_text(encoding="utf-8")
    for old, new in edits.items():
        text = text.replace(old, new)
    (tmp_path / "edited.csv").write_text(text, encoding="utf-8")
    assert get_value(f"{tmp_path / 'edited.csv'} --transform pignistic", elements, key) == expected


def test_a_last_row_is_not_dropped_because_it_equals_the_total():
    with pytest.raises(SeparoidError, match="total 2, not 1"):
        run_command("combine", "last_row_dropped.csv")
    with pytest.raises(SeparoidError, match="4:1: 'c' equals the total"):
        run_command("combine", "last_row_dropped.csv --rescale")
    assert get_value("last_row_dropped.csv --rescale --frame a,b,c", "c") == F(1, 2)


def test_pcr5_takes_three_sources_only_in_a_requested_order():
    with pytest.raises(SeparoidError, match=r"depends on their order.*--rule pcr6.*--sequential"):
        run_command("combine", "pcr5_three_sources.csv --rule pcr5")
    first, second, third = exact.read_masses(CASES / "pcr5_three_sources.csv").sources.values()
    expected = exact.pcr6(exact.pcr6(first, second), third)["a"]
    assert get_value("pcr5_three_sources.csv --rule pcr5 --sequential", "a") == expected


def test_pcr6_past_its_limits_is_refused():
    with pytest.raises(LimitError, match="round the masses"):
        run_command("combine", "pcr6_float_digits.csv --rule pcr6")


def get_chi_square(line):
    conditional = json.loads(run_command("independence", f"{line} --json"))["conditional"]
    return F(conditional["levels"][0]["statistic"]), conditional["rejected"]


@pytest.mark.parametrize(
    ("line", "message", "remedy", "expected"),
    [
        ("case_sensitive_values.csv X Y", None, "", (40, True)),
        ("backslash_escapes.csv group answer --count count", None, "", (0, False)),
        (
            "decimal_comma_values.csv dose outcome",
            "2:1: .*decimal comma.*--frame dose=",
            "--frame dose=0.1,1.0,2.5",
            (40, True),
        ),
        ("repeated_count_rows.csv X Y", "--count count", "--count count", (128, True)),
    ],
)
def test_records(line, message, remedy, expected):
    if message:
        with pytest.raises(SeparoidError, match=message):
            run_command("independence", line)
    assert get_chi_square(f"{line} {remedy}") == expected


@pytest.mark.parametrize(
    ("command", "line", "reading"),
    [
        ("combine", "masses.xlsx", "sheet Sheet, with a source in each column"),
        ("combine", "header_singletons.csv", "separated by commas, with a source in each row"),
        ("independence", "repeated_count_rows.csv X Y --no-count", "separated by commas, with 8 rows, one record each"),
    ],
)
def test_a_command_says_how_it_read_the_file(command, line, reading):
    expected = f"{CASES / line.split()[0]}, {reading}"
    assert run_command(command, line).startswith(f"read: {expected}\n")
    assert json.loads(run_command(command, f"{line} --json"))["read"] == [expected]
