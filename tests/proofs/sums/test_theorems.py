"""The textbook theorems are proved, their false variants are not, and the proofs can be stored and printed."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import inf
from pathlib import Path
from random import Random

import pytest

import separoid
from benchmarks.mutated_claims import count_outcomes
from exact.budget import Budget
from exact.claims.reader import load_claims, read_claims
from proofs.kernel import CertificateError, check_certificate
from proofs.kernel.combination import ASSERTIONS_FORMAT, DEFINEDNESS_FORMAT, SUMS_FORMAT, split_assertions
from proofs.kernel.sums import checker
from proofs.kernel.sums.values import FIRST_LOCAL_INDEX
from proofs.search.combination import DEFAULT_SUM_OPTIONS
from proofs.search.sums.prover import find_sum_certificate
from proofs.search.words import explain

DIRECTORY = Path(__file__).parent
THEOREMS = {claim.name: claim for path in sorted(DIRECTORY.glob("*theorems.claim")) for claim in load_claims(path)}
PROVED_BY_TRANSPORT_RULES = {"contraction", "weak_union"}
UNPROVED = {
    "cautious_is_associative",
    "cautious_lowers_commonality",
    "conjunctive_distributes_over_cautious",
    "dempster_cancels",
    "maxitive_is_consonant",
}


@cache
def get_certificate(name):
    attempt = find_sum_certificate(THEOREMS[name], Budget(DEFAULT_SUM_OPTIONS.max_work))
    assert attempt.certificate, attempt.obstacle
    return json.loads(json.dumps(attempt.certificate))


def check_text(text, **options):
    (result,) = separoid.check(text, workers=1, **options)
    return result


@pytest.mark.parametrize("name", sorted(THEOREMS.keys() - UNPROVED - PROVED_BY_TRANSPORT_RULES))
def test_a_theorem_is_proved_and_explained(name):
    lines = explain(THEOREMS[name], get_certificate(name))  # this checks the certificate
    assert any(line.text.startswith("Show ") and line.lines for line in lines)


@pytest.mark.parametrize("claim", load_claims(DIRECTORY / "false_variants.claim"), ids=lambda claim: claim.name)
def test_a_false_variant_is_refuted_and_has_no_certificate(claim):
    assert find_sum_certificate(replace(claim, where_defined=True), Budget(20_000)).certificate is None
    assert check_text(claim.text, time=60).verdict == "refuted"


@pytest.mark.parametrize("claim", load_claims(DIRECTORY / "invalid_inferences.claim"), ids=lambda claim: claim.name)
def test_an_invalid_inference_has_no_certificate(claim):
    assert find_sum_certificate(claim, Budget(15_000)).certificate is None


def test_a_parameter_is_not_captured_by_a_local_variable():
    """Named elements are parameters too. S is the 1,000th, and would be the variable of the sum over `m`."""
    frames = [f"F{index}: Frame{[f'e{n}' for n in range(size)]}" for index, size in enumerate([64] * 15 + [23])]
    (claim,) = read_claims(f"@claim\ndef c({', '.join(frames)}, S: Subset[F0], m: Mass[F0]):\n    assert m[S] == 1\n")
    assert claim.parameters[FIRST_LOCAL_INDEX - 1].name == "S"
    with pytest.raises(CertificateError, match="1,000 parameters or more"):
        check_certificate(claim, {"format": SUMS_FORMAT, "terms": [], "proofs": []})


def test_no_false_mutant_is_proved():
    outcomes = count_outcomes(range(80))
    assert outcomes["proved"] > 15
    assert not outcomes["unsound"]


@pytest.mark.parametrize(
    "name", ["consonant_is_maxitive", "combination_cancels", "fagin_halpern_is_wider", "specialization_is_transitive"]
)
def test_a_certificate_needs_each_assumption(name):
    claim = THEOREMS[name]
    for index, step in enumerate(claim.steps):
        if step.action == "assume":
            with pytest.raises(CertificateError):
                check_certificate(
                    replace(claim, steps=claim.steps[:index] + claim.steps[index + 1 :]), get_certificate(name)
                )


def test_the_chain_of_equations_is_in_the_papers_notation():
    (line, _) = explain(THEOREMS["belief_is_supermodular"], get_certificate("belief_is_supermodular"))
    assert [inner.text for inner in line.lines[:2]] == [
        "By the definitions, this says: bel(m, S) + bel(m, T) ≤ bel(m, S∩T) + bel(m, S∪T).",
        "bel(m, S) + bel(m, T) − bel(m, S∩T) − bel(m, S∪T) = "
        "Σ[U] m(U)·([U ⊆ S] + [U ⊆ T] − [U ⊆ S and U ⊆ T] − [U ⊆ S∪T])  (as one sum)",
    ]
    assert line.lines[2].text.startswith("≤ 0  (for each U, by cases on ")


MIXED_CLAIM = """
@claim
def mixed(A: Frame, B: Frame, p: Potential[A], r: Potential[B]):
    assert factorizes(p * r, [A, B])
    assert total(p) ** 2 <= len(A) * total(p * p)
"""


@pytest.mark.parametrize(
    ("text", "format_name"),
    [
        (THEOREMS["mobius_inversion"].text, SUMS_FORMAT),
        (THEOREMS["fagin_halpern_is_wider"].text, DEFINEDNESS_FORMAT),
        (MIXED_CLAIM, ASSERTIONS_FORMAT),
    ],
    ids=["sums", "definedness", "assertions"],
)
def test_a_proof_is_saved_verified_and_printed(text, format_name, tmp_path):
    result = check_text(text, time=60)
    assert (result.verdict, result.where_defined) == ("proved", False)
    certificate = result.proof.parts[0].certificate
    assert certificate["format"] == format_name
    assert separoid.verify(separoid.save(result, tmp_path)).verdict == "proved"
    assert explain(result.claim, certificate)


def test_a_proof_where_defined_does_not_prove_definedness():
    text = "@claim\ndef quotient(a: Weight, b: Weight):\n    assert a * b / (a + b) <= a\n"
    result = check_text(text, time=60)
    assert (result.verdict, result.defined_result.verdict) == ("partial", "proved")
    truth = result.proof.parts[0].certificate
    for certificate in truth, {"format": DEFINEDNESS_FORMAT, "parts": [truth, truth | {"proofs": []}]}:
        with pytest.raises(CertificateError):
            check_certificate(result.claim, certificate)


def test_an_equation_with_two_undefined_sides_is_no_lemma_about_definedness():
    (claim,) = read_claims("@claim\ndef lemma(a: Weight):\n    assert 1 / a == 1 / a\n    assert a > 0\n")
    first, second = (find_sum_certificate(part, Budget(20_000)).certificate for part in split_assertions(claim))
    assert first is not None
    assert second is None


def test_a_claim_outside_the_calculus_says_what_stopped_the_proof():
    result = check_text("@claim(worlds=2)\ndef powers(A: Frame):\n    assert 2 ** len(A) > len(A)\n", time=inf)
    assert result.verdict in ("bounded", "tested")
    assert "no rule covers a power whose exponent is not constant" in result.to_json()["obstacle"]
    assert "it is not proved: no rule covers" in str(result)


def edit_certificate(name, path, value):
    certificate = target = json.loads(json.dumps(get_certificate(name)))
    for key in path[:-1]:
        target = target[key]
    target[path[-1]] = value
    return certificate


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["proofs"], [], "it needs 1 proofs"),
        (["proofs", 0], [], "do not end in a contradiction"),
        (["proofs", 0, 0], ["guess"], "there is no rule 'guess'"),
        (["proofs", 0, -1], ["resolution", [], []], "no contradiction"),
        (["proofs", 0, -1], ["resolution", [], [-1]], "an integer from 0"),
        (["terms", 0], ["and", [0], []], "an integer from 0"),
        (["terms", 0], ["point", [], [1, -1]], "an integer from 0"),
        (["terms", 0], ["not", [], []], "cannot take the arguments"),
        (["terms"], [["and", [], []]] * (checker.MAX_ENTRIES + 1), "at most 100,000 items"),
        (["terms"], [["and", [], []], *[["and", [index, index], []] for index in range(60)]], "limit of 100,000 nodes"),
        (["terms"], [["and", [], []], ["monomial", [0], []], ["polynomial", [1], ["9" * 1300]]], "limit of 4,000 bits"),
    ],
)
def test_a_malformed_or_oversized_certificate_is_refused(path, value, message):
    with pytest.raises(CertificateError, match=message):
        check_certificate(THEOREMS["belief_is_supermodular"], edit_certificate("belief_is_supermodular", path, value))


def test_a_certificate_that_needs_too_much_work_is_refused(monkeypatch):
    certificate = get_certificate("cauchy_schwarz")
    monkeypatch.setattr(checker, "MAX_WORK", 50)
    with pytest.raises(CertificateError, match="limit of 50 operations"):
        check_certificate(THEOREMS["cauchy_schwarz"], certificate)


def list_membership_terms(count):
    """A point, `count` subsets, and then for each subset the formula that it contains the point."""
    subsets = [["subset", [], [index, 1]] for index in range(count)]
    return [["point", [], [1, 0]], *subsets, *[["member", [1 + index, 0], []] for index in range(count)]]


def make_long_propagation(count=2_000):
    """Terms and a step with `count` clauses that share one large formula."""
    terms = list_membership_terms(count)
    for _ in range(13):
        terms.append(["and", [len(terms) - 1] * 2, []])
    shared_index, cases = len(terms) - 1, []
    for index in range(1, count):
        terms += [["and", [shared_index, count + index], []], ["not", [len(terms)], []]]
        cases.append(len(terms) - 1)
    return terms, ["resolution", cases, []]


def make_long_product(count=4_000):
    """Terms and a step with a product whose factor has `count` monomials, which are compared in pairs."""
    terms = list_membership_terms(count) + [["monomial", [count + 1 + index], []] for index in range(count)]
    terms.append(["polynomial", list(range(2 * count + 1, 3 * count + 1)), ["1"] * count])
    return terms, ["factorwise", [0], 3 * count + 1, 3 * count + 1]


def make_long_mix():
    return list_membership_terms(0), ["mix", [[0, 0]] * checker.MAX_ENTRIES]


@pytest.mark.parametrize("make_step", [make_long_propagation, make_long_product, make_long_mix])
def test_a_step_that_builds_few_nodes_in_quadratic_time_is_refused(make_step):
    terms, step = make_step()
    with pytest.raises(CertificateError, match=r"at step 1 of goal 1: .* more than the limit of"):
        check_certificate(
            THEOREMS["belief_is_supermodular"], {"format": SUMS_FORMAT, "terms": terms, "proofs": [[step]]}
        )


@pytest.mark.parametrize("name", ["mobius_inversion", "specialization_is_transitive", "pignistic_is_between"])
def test_a_damaged_certificate_raises_nothing_but_a_certificate_error(name):
    random = Random(0)
    for _ in range(60):
        path, target = [], get_certificate(name)
        while isinstance(target, list | dict) and target and (len(path) < 2 or random.random() < 0.9):
            path.append(random.choice(["terms", "proofs"]) if not path else random.randrange(len(target)))
            target = target[path[-1]]
        value = random.choice([random.randrange(60)] * 5 + [-1, 0, None, True, "sum", "1/2", [], [0], {}])
        with suppress(CertificateError):
            check_certificate(THEOREMS[name], edit_certificate(name, path, value))
