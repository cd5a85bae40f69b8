"""Whole network files: published models, the answers of other libraries, and corrupted text."""

import gzip
import random
import re
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest

from exact import read_evidence, read_model, to_json
from exact.errors import SeparoidError

EXAMPLES = Path(__file__).parents[3] / "examples"
NETWORKS = ["asia", "child", "insurance", "alarm", "hailfinder", "hepar2", "win95pts", "andes", "pigs"]


def test_known_answers(shared):
    data = shared / "data"
    assert read_model(data / "asia.bif.gz").marginals()["dysp"]["yes"] == Fraction(2179853, 5000000)
    evidence = read_evidence(data / "ChestClinic.evid")
    assert read_model(data / "ChestClinic.uai").evidence_probability(evidence) == Fraction(2757251, 25000000)
    marginals = read_model(data / "deterministic.uai").marginals(read_evidence(data / "deterministic.uai.evid"))
    published = [Fraction(word) for word in (data / "deterministic.uai.MAR").read_text().split() if "." in word]
    assert [value for table in marginals.values() for value in table.values()] == published


def test_the_javabayes_dialect(shared):
    model = read_model(shared / "data" / "dog-problem.bif")
    assert model.marginals({"bowel-problem": "true", "family-out": "false"})["dog-out"]["true"] == Fraction(97, 100)


@pytest.mark.parametrize(("name", "rows"), [("alarm", 6), ("hepar2", 62)])
def test_rows_rounded_in_print(shared, name, rows):
    (note,) = read_model(shared / "data" / f"{name}.bif.gz").notes
    assert note.startswith(f"rescaled {rows} rows")


def sanitize_state_names(text, model):
    """Replace in `text` the states of `model` that pyAgrum cannot read, such as >=7.5."""
    unsupported = {
        state for states in model.variables.values() for state in states if not re.fullmatch(r"[A-Za-z]\w*", state)
    }
    rename = lambda word: "s" + word[0].encode().hex() if word[0] in unsupported else word[0]  # noqa: E731
    return re.sub(r"(?<=\] \{).*(?=\})|(?<=  \().*(?=\))", lambda part: re.sub(r"[^\s,]+", rename, part[0]), text)


@pytest.mark.parametrize("name", NETWORKS)
def test_networks_agree_with_pyagrum(shared, tmp_path, name):
    gum = pytest.importorskip("pyagrum")
    gzip_path = shared / "data" / f"{name}.bif.gz"
    model, rng = read_model(gzip_path), random.Random(0)
    (tmp_path / "peer.bif").write_text(sanitize_state_names(gzip.decompress(gzip_path.read_bytes()).decode(), model))
    network = gum.loadBN(str(tmp_path / "peer.bif"))
    evidence = {}
    for variable in rng.sample(list(model.variables), 4):
        marginal = model.marginals(evidence, variables=[variable])[variable]
        evidence[variable] = rng.choice([state for state, value in marginal.items() if value])
    for observed in {}, evidence:
        peer = gum.LazyPropagation(network)
        peer.setEvidence({x: model.variables[x].index(state) for x, state in observed.items()})
        weight, marginals = model.compute_posterior(observed)
        for variable, table in marginals.items():
            assert list(map(float, table.values())) == pytest.approx(peer.posterior(variable).tolist(), abs=1e-6)
        assert float(weight) == pytest.approx(peer.evidenceProbability(), rel=1e-5)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["grid4x4.uai", "ChestClinic.uai", "deterministic.uai", "dog-problem.bif"])
def test_other_models_agree_with_pgmpy(shared, name):
    readers, inference = pytest.importorskip("pgmpy.readwrite"), pytest.importorskip("pgmpy.inference")
    model, text = read_model(shared / "data" / name), (shared / "data" / name).read_text()
    if name.endswith(".bif"):
        network, prefix = readers.BIFReader(string=text + "}\n").get_model(), ""
    else:
        text = re.sub(r"(?s).*(BAYES|MARKOV)", "MARKOV", text)
        network, prefix = readers.UAIReader(string=text).get_model(), "var_"
    *others, last = model.variables
    for evidence in {}, {last: model.variables[last][1]}:
        marginals, peer = model.marginals(evidence), inference.VariableElimination(network)
        peer_evidence = {prefix + x: int(state) if prefix else state for x, state in evidence.items()}
        for variable in others:
            values = peer.query([prefix + variable], peer_evidence, show_progress=False).values
            assert list(map(float, marginals[variable].values())) == pytest.approx(values / values.sum(), abs=1e-6)


@pytest.mark.parametrize("sample", ["sprinkler.bif", "triangle.uai"])
@pytest.mark.parametrize("name", ["model", "model.txt", "model.gz"])
def test_the_format_is_found_whatever_the_name_and_the_line_ends(tmp_path, sample, name):
    data = ("\ufeff" + (EXAMPLES / sample).read_text().replace("\n", "\r\n")).encode()
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    assert read_model(tmp_path / name) == read_model(EXAMPLES / sample)


@pytest.mark.parametrize(
    ("text", "message"), [("<?xml version='1.0'?>", "XML"), ("a,b\n1,2", "neither"), ("", "neither")]
)
def test_unsupported_formats_are_rejected(tmp_path, text, message):
    (tmp_path / "model").write_text(text)
    with pytest.raises(SeparoidError, match=message):
        read_model(tmp_path / "model")


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("# seen\nage = >=65\n\nc = x\n", {"age": ">=65", "c": "x"}),
        ("c = 1", {"c": "1"}),
        ("3=1\n", {"3": "1"}),
        ("c a comment\n2 3 1 3 1", {"3": "1"}),
    ],
)
def test_evidence_files(tmp_path, text, evidence):
    (tmp_path / "seen").write_text(text)
    assert read_evidence(tmp_path / "seen") == evidence


@pytest.mark.parametrize(("text", "message"), [("a=1\nb 2", "seen:2: 'b 2' is not"), ("2 0 0 0 1", "both 0 and 1")])
def test_invalid_evidence_files_are_rejected(tmp_path, text, message):
    (tmp_path / "seen").write_text(text)
    with pytest.raises(SeparoidError, match=message):
        read_evidence(tmp_path / "seen")


@pytest.mark.parametrize("sample", ["sprinkler.bif", "triangle.uai"])
def test_a_model_round_trips_through_json(tmp_path, sample):
    model, path = read_model(EXAMPLES / sample), tmp_path / "model.json"
    path.write_text(to_json(model))
    assert read_model(path) == model and read_model(path).marginals() == model.marginals()
    path.write_text(to_json(model.frame))
    with pytest.raises(SeparoidError, match="a Frame, not a model"):
        read_model(path)


@pytest.mark.parametrize("sample", ["sprinkler.bif", "triangle.uai"])
def test_corrupted_files_give_a_model_or_an_error_with_a_location(tmp_path, sample):
    tokens = re.findall(r"[\w.]+|.", (EXAMPLES / sample).read_text(), re.S)
    extras = [*tokens, '"', "/*", "//", "-1", "0", "1e999", "9" * 30, "property", "٣", "\0", "1/0", ""]
    rng, outcomes, path = random.Random(0), Counter(), tmp_path / sample
    for _ in range(1000):
        corrupted = list(tokens)
        for _ in range(rng.randint(1, 2)):
            start = rng.randrange(len(corrupted) + 1)
            corrupted[start : start + rng.choice([0, 1, 1, 3, 99])] = rng.choices(extras, k=rng.randint(0, 1))
        path.write_text("".join(corrupted))
        try:
            model = read_model(path)
        except SeparoidError as error:
            assert error.location.file == str(path)
            outcomes["refused"] += 1
        else:
            assert all(sum(table.values()) == 1 for table in model.marginals().values())
            outcomes["read"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > 50
