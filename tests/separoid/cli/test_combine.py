import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

import exact
from exact import SeparoidError
from separoid.cli.app import app
from separoid.cli.combine import RULES

SENSORS = Path(__file__).parents[3] / "examples/sensors.csv"


def run_combine(*arguments):
    return json.loads(
        CliRunner().invoke(app, ["combine", *map(str, arguments), "--json"], catch_exceptions=False).stdout
    )


def mass_to_json(m):
    return [[list(labels), str(value)] for labels, value in m.items()]


def test_witnesses_example_matches_published_result(shared):
    document = run_combine(shared / "data/witnesses.csv")
    assert (document["format"], document["frame"], document["conflict"]) == (1, ["Peter", "John", "Mary"], "3/25")
    assert document["mass"] == [
        [["Peter"], "6/11"],
        [["Peter", "John"], "5/22"],
        [["John", "Mary"], "1/11"],
        [["Peter", "John", "Mary"], "3/22"],
    ]


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_matches_the_library(rule):
    sources = exact.read_masses(SENSORS).sources.values()
    assert run_combine(SENSORS, "--rule", rule.upper(), "--sequential")["mass"] == mass_to_json(
        getattr(exact, rule.replace("-", "_"))(*sources)
    )


def test_discount_condition_normalize_and_transform_options():
    frame = exact.Frame(["bus", "bicycle", "truck", "car"])
    sources = exact.read_masses(SENSORS, frame=frame).sources.values()
    combined = exact.cautious(*map(exact.discount, sources, [0.5, 0.1, 0.1], strict=True))
    options = [SENSORS, "--frame", "bus,bicycle,truck,car", "--rule", "cautious"]
    options += ["--discount", "Radar=50%", "--discount", "0.1"]
    assert run_combine(*options, "--condition", "car,bus")["mass"] == mass_to_json(
        exact.condition(combined, ("car", "bus"))
    )
    document = run_combine(
        *options, "--normalize", *(f"--transform={t}" for t in ("pignistic", "plausibility", "canonical"))
    )
    m = combined.normalize()
    assert document["mass"] == mass_to_json(m)
    assert document["pignistic"] == [[[x], str(m.pignistic()[x])] for x in frame.labels]
    assert document["plausibility"] == [[[x], str(exact.plausibility_transform(m)[x])] for x in frame.labels]
    assert document["canonical"] == mass_to_json(exact.canonical_decomposition(m))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rule", "yagr"], "did you mean yager"),
        (["--frame", "car,truck"], "'bicycle' is not in the frame"),
        (["--frame", "*"], "list the elements"),
        (["--discount", "sonar=0.1"], "the table has radar, camera, sound"),
        (["--discount", "0.1", "--discount", "0.2"], "one rate"),
        (["--discount", "2"], "between 0 and 1"),
        (["--condition", "bus"], "--condition: 'bus' is not in the frame"),
        (["--condition", "car", "--transform", "canonical"], "dogmatic"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(SeparoidError, match=message):
        run_combine(SENSORS, *options)


def test_total_conflict_exits_with_one_message(separoid, tmp_path):
    (tmp_path / "t.csv").write_text("set,x,y\na,1,\nb,,1\n")
    completed = separoid("combine", tmp_path / "t.csv")
    assert (completed.returncode, completed.stdout, completed.stderr.count("\n")) == (2, "", 1)
    assert "t.csv" in completed.stderr and "total conflict" in completed.stderr


def test_piped_output_ignores_terminal_width(separoid, tmp_path):
    (tmp_path / "t.csv").write_text("set,x\n{[red]a},0.3333\nb,0.6666\n")
    completed = separoid("combine", tmp_path / "t.csv", env=os.environ | {"COLUMNS": "20", "NO_COLOR": "1"})
    assert completed.stderr == "note: rescaled to total 1: x (total 0.9999)\n"
    assert "frame: {[red]a, b}" in completed.stdout
    assert ["{b}", "0.666667", "2/3", "0.666667", "0.666667"] in [
        line.split() for line in completed.stdout.splitlines()
    ]
