import json
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"
SPRINKLER, TRIANGLE = EXAMPLES / "sprinkler.bif", EXAMPLES / "triangle.uai"


def test_json_output_contains_marginals(separoid):
    completed = separoid("infer", SPRINKLER, "--evidence", "grass=wet", "--query", "rain", "--json")
    assert json.loads(completed.stdout) == {
        "format": 1,
        "evidence_probability": "363/800",
        "marginals": {"rain": {"yes": "60/121", "no": "61/121"}},
    }


def test_evidence_file_applies_to_markov_network(separoid, tmp_path):
    (tmp_path / "seen.evid").write_text("1 0 1\n")
    completed = separoid("infer", TRIANGLE, "--evidence-file", tmp_path / "seen.evid", "-e", "1=0", "--json")
    document = json.loads(completed.stdout)
    assert (document["evidence_probability"], document["partition_function"]) == ("4/13", "8")


def test_ties_are_counted_and_truncation_is_reported(separoid):
    completed = separoid("infer", TRIANGLE, "--mpe", "--ties", 2, "--json")
    document = json.loads(completed.stdout)
    assert (document["value"], document["count"], len(document["configurations"])) == ("4", "6", 2)
    assert "2 of 6" in completed.stderr


def test_long_fractions_are_abbreviated_in_text_and_exact_in_json(separoid, tmp_path):
    path = tmp_path / "long.uai"
    path.write_text("MARKOV 1 2 1 1 0 2 1 1e-5000")
    assert max(map(len, separoid("infer", path).stdout.splitlines())) < 80
    assert json.loads(separoid("infer", path, "--json").stdout)["marginals"]["0"]["1"] == "1/1" + "0" * 4999 + "1"


def test_rescaling_is_opt_in_and_reported_once(separoid, tmp_path):
    path = tmp_path / "counts.bif"
    path.write_text(SPRINKLER.read_text().replace("0.25, 0.75", "1, 3"))
    rejected, completed = separoid("infer", path), separoid("infer", path, "--rescale")
    assert rejected.returncode == 2 and "counts.bif:13: the probabilities of rain total 4" in rejected.stderr
    assert completed.stdout == separoid("infer", SPRINKLER).stdout and completed.stderr.count("rescaled") == 1


def test_evidence_makes_dense_markov_network_tractable(separoid, tmp_path):
    pairs = list(combinations(range(30), 2))
    scopes = " ".join(f"2 {a} {b}" for a, b in pairs)
    (tmp_path / "dense.uai").write_text(f"MARKOV 30 {'2 ' * 30} {len(pairs)} {scopes} {'4 2 1 1 2 ' * len(pairs)}")
    completed = separoid("infer", tmp_path / "dense.uai", *(f"-e{x}=0" for x in range(29)), "--json")
    document = json.loads(completed.stdout)
    assert document["evidence_probability"] is None and "left out" in completed.stderr
    assert Fraction(document["marginals"]["29"]["1"]) == Fraction(1, 2**29 + 1)


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        (["gras=wet"], "{rain, sprinkler, grass}; did you mean grass?"),
        (["grass=0"], "'0' is not a state of grass, which has {wet, dry}"),
        (["grass"], "write variable=state"),
        (["grass=wet", "grass=dry"], "impossible"),
    ],
)
def test_invalid_evidence_is_rejected(separoid, evidence, message):
    completed = separoid("infer", SPRINKLER, *(f"--evidence={item}" for item in evidence))
    assert (completed.returncode, completed.stdout) == (2, "") and message in completed.stderr


def test_comma_separated_options_equal_repeated_options(separoid):
    completed = separoid("infer", SPRINKLER, "-e", "grass=wet, rain=no", "--query", "rain,sprinkler", "--json")
    repeated_options = ["-e", "grass=wet", "-e", "rain=no", "--query", "rain", "--query", "sprinkler"]
    assert completed.stdout == separoid("infer", SPRINKLER, *repeated_options, "--json").stdout != ""
