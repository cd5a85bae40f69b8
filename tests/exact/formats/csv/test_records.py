import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact.errors import SeparoidError
from exact.formats.csv.records import read_records, read_structural_zeros
from exact.statistics.independence_tests import independence_tests

CLEAN = 'X,Y,Z\nred,r,"{a, b}"\nblue,"{s, t}",a\nred,r,"{a, b}"\nblue,r,c\n'
EXPECTED = {
    (("red",), ("r",), ("a", "b")): 2,
    (("blue",), ("s", "t"), ("a",)): 1,
    (("blue",), ("r",), ("c",)): 1,
}


@pytest.fixture(scope="module")
def write_table(tmp_path_factory):
    def write_text(text):
        path = tmp_path_factory.getbasetemp() / "records.csv"
        path.write_bytes(text.encode())
        return path

    return write_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Survey of May\n\nX;Y;Z\nred;r;{b,a}\nblue;t|s;{a}\n\nred ; r ;a|b\nblue;r;c\n",
        "Survey,by Ann,2024\n" + CLEAN,
        CLEAN.replace("Z\n", "Z\n(colour),(set),(set)\n") + "Total,4,4\nSource: the lab,,\n",
        CLEAN.replace("{", "(").replace("}", ")"),
        "n,X,Y,Z\n" + "".join(f"{n},{line}\n" for n, line in enumerate(CLEAN.splitlines()[1:], 1)),
        "id,Z,y,X\n1,{a, b},r,red\n2,a,{s, t},blue\nid,Z,y,X\n3,{a,b,a},r,red\n4,c,r,blue\n",
    ],
)
def test_forms_of_one_table(write_table, text):
    assert read_records(write_table(text), columns=["X", "Y", "Z"]).counts == EXPECTED


def test_a_table_of_frequencies(write_table):
    text = "X,Y,Z,n\nred,r,a|b,2\nblue,s|t,a,1\nblue,r,c,1.0\nred,r,c,0\nTotal,,,4\n"
    assert read_records(write_table(text), count="n").counts == EXPECTED
    with pytest.raises(SeparoidError, match=r"2:4: '1\.250' is not a count"):
        read_records(write_table(text.replace(",2", ",1.250")), count="n")


def test_a_given_frame_matches_a_whole_number_saved_as_a_float(write_table):
    with pytest.raises(SeparoidError, match=r"3:1: .* format.*--frame X="):
        read_records(write_table("X,Y\n1,0\n1.0,0\n"))
    assert read_records(write_table("X,Y\n1,0\n1.0,0\n"), frames={"X": ["1"]}).counts == {(("1",), ("0",)): 2}


@pytest.mark.parametrize(
    "text", ["na", "n.a.", "N/A", "#N/A", "<NA>", "None", "NULL", "-", ".", "??", "(blank)", "-999"]
)
def test_a_missing_value_is_refused_however_it_is_spelled(write_table, text):
    with pytest.raises(SeparoidError, match=r"3:2: .* missing value"):
        read_records(write_table(f"X,Y\np,r\nq,{text}\n"))
    assert read_records(write_table(f"X,Y\np,r\nq,{{{text}}}\n")).list_values("Y") == tuple(sorted([text, "r"]))


def test_a_star_is_every_value_of_its_column(write_table):
    assert read_records(write_table("X,Y\n*,r\np,s\nq,*\n")).counts[("p", "q"), ("r",)] == 1
    path = write_table("X,Y\n*,r\np,s\nq,*\n{p, q},r\n")
    with pytest.raises(SeparoidError, match=r"2:1: \* would equal .*--frame X="):
        read_records(path)
    assert read_records(path, frames={"X": "pq"}).counts[("p", "q"), ("r",)] == 2
    assert read_records(path, frames={"X": "pqz"}).counts[("p", "q"), ("r",)] == 1


def test_a_record_may_look_like_the_header(write_table):
    assert len(read_records(write_table("a,b\na,b\na,a\nb,b\n"))) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("X,Y\np,r\nq,\n", r":3:2: the cell is empty"),
        ("X,Y\np,{}\n", r":2:2: the set is empty"),
        ("X,Y\np,r\nNA,r\n", r":3:1: 'NA' may mean a missing value"),
        ("X,Y\npine,r\nPine,r\n", r":3:1: .* letter case"),
        ("X,Y\np,r\nq,r\np q,r\n", r":4:1: .* write \{p, q\}"),
        ("X,Y\np,r\nunknown,r\n", r":3:1: 'unknown' may mean a missing value"),
        ("X,Y,Count\np,r,30\nq,r,12\n", "--count Count"),
        ("X,Y,Fälle\np,r,30\nq,r,12\n", "--count Fälle"),
        ("X,Y\np,r\nq,s\nTotal,s\n", ":4:2: this is not the total"),
        ("X,W\np,r\n", "no column is named 'Y'"),
    ],
)
def test_bad_cells_are_named(write_table, text, message):
    with pytest.raises(SeparoidError, match=message):
        read_records(write_table(text), columns=["X", "Y"])


def test_structural_zeros_use_the_values_of_the_records(write_table):
    records = read_records(write_table(CLEAN))
    assert read_structural_zeros(write_table("x,Z\nRED,*\n"), records).counts == {(("red",), ("a", "b", "c")): 1}
    with pytest.raises(SeparoidError, match="did you mean blue"):
        read_structural_zeros(write_table("X,Z\nbleu,a\n"), records)


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 3), st.text('{}(),;"*|\n\0 aXé', max_size=3)), max_size=3
    )
)
def test_a_damaged_file_is_read_or_refused(write_table, edits):
    text = CLEAN
    for start, length, new in edits:
        text = text[:start] + new + text[start + length :]
    with contextlib.suppress(SeparoidError):
        tests = independence_tests(read_records(write_table(text)), "X", "Y", given="Z")
        assert 1 <= tests.records <= text.count("\n")
        assert 0 <= tests.conditional.p_value <= 1
