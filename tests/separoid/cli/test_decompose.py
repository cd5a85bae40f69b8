import contextlib
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact.errors import SeparoidError
from separoid.cli.decompose import run_command

EXAMPLES = Path(__file__).parents[3] / "examples"
TABLE = (EXAMPLES / "two_factors.csv").read_text()


def test_the_example_of_the_paper_is_refuted_with_a_certificate(separoid, shared):
    completed = separoid("decompose", shared / "data" / "factorization_example.csv", "X,Z", "Y,Z", "--json")
    document = json.loads(completed.stdout)
    assert (completed.returncode, document["decomposable"], document["evidence"]) == (0, False, "certificate")
    assert [["q", "r", "b"]] in document["certificate"]["sets"]


def test_json_output_contains_factors(capsys):
    run_command(str(EXAMPLES / "two_factors.csv"), "(Z, X)", "y,z", as_json=True)
    document = json.loads(capsys.readouterr().out)
    assert (document["format"], document["decomposable"], document["evidence"]) == (1, True, "factors")
    assert [factor["variables"] for factor in document["factors"]] == [["Z", "X"], ["Y", "Z"]]
    assert [["b", "q"]] in [elements for elements, _ in document["factors"][0]["mass"]]


def test_timeout_gives_null_result(separoid):
    completed = separoid("decompose", EXAMPLES / "no_factors.csv", "X,Z", "Y,Z", "--time", "0", "--json")
    assert (completed.returncode, json.loads(completed.stdout)["decomposable"]) == (1, None)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("set,m\na,1\n", {}, "names no variables"),
        ('"(X,Y,Z)",m,n\n"{(p,r,a)}",1,1\n', {}, "choose one with --source"),
        (TABLE, {"source": "M"}, "did you mean m"),
        (TABLE.replace("0.5", "0.4"), {}, "total"),
        (TABLE.replace("(X,Y,Z)", "(X,W,Z)"), {}, "masses.csv: .*Y"),
    ],
)
def test_invalid_table_is_rejected(tmp_path, text, options, message):
    (tmp_path / "masses.csv").write_text(text)
    with pytest.raises(SeparoidError, match=message):
        run_command(str(tmp_path / "masses.csv"), "X,Z", "Y,Z", **options)


@settings(max_examples=100)
@given(st.integers(0, len(TABLE)), st.integers(0, 3), st.text('{}(),;"*-0\n pqX', max_size=3))
def test_mutated_table_is_decided_or_rejected(tmp_path_factory, start, length, replacement):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(TABLE[:start] + replacement + TABLE[start + length :])
    with contextlib.suppress(SeparoidError), contextlib.redirect_stdout(io.StringIO()) as output:
        run_command(str(path), "X,Z", "Y,Z", rescale=True, as_json=True)
        assert json.loads(output.getvalue())["decomposable"] in (True, False)
