import json
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from exact.claims.reader import load_claims, read_claims
from exact.claims.reference.instances import Instance
from proofs.kernel import CertificateError, Theorem, certify, check_proof
from proofs.kernel.stored_format import FORMAT
from proofs.kernel.translation import translate_claim
from proofs.search.prover import prove

THEOREMS = {claim.name: claim for claim in load_claims(Path(__file__).parents[1] / "theorems.claim")}
MUTATED_THEOREMS = [
    "mixing",
    "intersection",
    "modular_law",
    "star[Potential]",
    "star[SetPotential]",
    "hugin_on_a_path[MaxPotential]",
    "cancellation",
    "decomposition",
    "solutions_of_three_factors",
]
INVALID_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    10**30,
    -(10**30),
    1.5,
    "",
    "1/0",
    "9" * 5000,
    "suppose",
    [],
    [[]],
    {},
    {"a": 1},
]
(C3,) = read_claims("""
@claim
def c3(A: Frame, B: Frame, L: Frame, X: Frame):
    assume(independent(A, B, given=L) and X <= B)
    assert independent(A, X, given=L)
""")
ONE_WORLD_INSTANCE = Instance(1, dict.fromkeys("ABLX", (1,)))


def iter_slots(data):
    """Yield (container, key) for each item of the JSON `data`, through nested lists."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(value, list):
            yield from iter_slots(value)


def mutate_certificate(certificate, random):
    """Return a copy of `certificate` with a few items deleted, replaced or changed by 1."""
    copy = json.loads(json.dumps(certificate))
    for _ in range(random.choice([1, 1, 2, 4])):
        slots = list(iter_slots(copy[random.choice(["proofs", "proofs", "terms"])])) or list(iter_slots(copy))
        (container, key), (source, other) = random.choice(slots), random.choice(slots)
        action = random.randrange(5)
        if action == 0 and isinstance(container, list):
            del container[key]
        elif action == 1:
            container[key] = deepcopy(random.choice(INVALID_VALUES))
        elif action == 2 or type(container[key]) is not int:
            container[key] = deepcopy(source[other])
        else:
            container[key] = random.choice(
                [container[key] + 1, container[key] - 1, random.randrange(len(copy["terms"]) + 1)]
            )
    return copy


def test_certificate_round_trips_through_json():
    assert certify(C3, json.loads(json.dumps(prove(C3).certificate)), ONE_WORLD_INSTANCE) == Theorem(
        C3, ONE_WORLD_INSTANCE
    )


@pytest.mark.parametrize(
    "instance",
    [
        Instance(2, {"A": (1, 2), "B": (1, 2), "L": (3,), "X": (3,)}),
        Instance(2, dict.fromkeys("ABLX", (1,))),
        Instance(1, {"A": (1,)}),
    ],
)
def test_the_instance_must_meet_the_assumptions(instance):
    with pytest.raises(CertificateError, match="instance"):
        certify(C3, prove(C3).certificate, instance)


@pytest.mark.parametrize("name", MUTATED_THEOREMS)
def test_no_mutation_proves_a_theorem_without_its_first_assumption(name):
    true_claim = THEOREMS[name]
    false_claim = replace(true_claim, steps=true_claim.steps[1:])
    certificate = prove(true_claim).certificate
    with pytest.raises(CertificateError, match="another claim"):
        check_proof(false_claim, certificate)
    del certificate["statement"][[line.step for line in translate_claim(true_claim).lines].index(true_claim.steps[0])]
    with pytest.raises(CertificateError, match="at step"):
        check_proof(false_claim, certificate)
    random = Random(name)
    for _ in range(40):
        with pytest.raises(CertificateError):
            check_proof(false_claim, mutate_certificate(certificate, random))


@pytest.mark.parametrize("invalid_value", INVALID_VALUES, ids=lambda junk: repr(junk)[:12])
@pytest.mark.parametrize("key", [None, "format", "terms", "statement", "proofs", "more"])
def test_invalid_json_value_is_rejected(key, invalid_value):
    certificate = invalid_value if key is None else prove(C3).certificate | {key: invalid_value}
    if (key, repr(invalid_value)) != ("format", repr(FORMAT)):
        with pytest.raises(CertificateError, match="does not prove c3"):
            check_proof(C3, certificate)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda c: c.update(format=1), "format is not 2"),
        (lambda c: c.update(proofs=[[]]), "do not reach their goal"),
        (lambda c: c["proofs"][0][0][2].pop(), "does not end in a contradiction"),
        (lambda c: c.update(proofs=[[["recall", c["statement"][-1]]]]), "has not been shown"),
        (lambda c: c.update(proofs=[[["recall", -1]]]), "before it is listed"),
        (lambda c: c["terms"].append(["coarser", 16, 0]), "out of range"),
        (lambda c: c["terms"].extend([["world", 1], ["all", len(c["terms"]), 0]]), "negative index"),
        (lambda c: c["terms"].append(["product", "2", [[0, 1]], 0]), "type Number"),
    ],
)
def test_rejection_states_the_reason(change, reason):
    certificate = prove(C3).certificate
    change(certificate)
    with pytest.raises(CertificateError, match=reason):
        check_proof(C3, certificate)


@pytest.mark.parametrize(
    "next_term",
    [
        lambda last: ["product", "1", [[last, 200]], 0],
        lambda last: ["add", [last, last - 1]],
        lambda last: ["sum", 1, 0, last, 1],
    ],
    ids=["exponents", "numbers", "depth"],
)
def test_term_size_is_limited(next_term):
    terms = [["and", []], ["world", 0], ["entry", 0, 1, False, 1], ["entry", 1, 1, False, 1]]
    terms += [next_term(last) for last in range(3, 25_000)]
    with pytest.raises(CertificateError, match="too large"):
        check_proof(C3, prove(C3).certificate | {"terms": terms})


def test_suppose_nesting_depth_is_limited():
    certificate, steps = prove(C3).certificate, []
    for _ in range(5000):
        steps = [["suppose", certificate["statement"][-1], steps]]
    with pytest.raises(CertificateError, match="nested too deeply"):
        check_proof(C3, certificate | {"proofs": [steps]})


def test_kernel_imports_no_search_or_numeric_library():
    code = "import sys, proofs.kernel; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "proofs.kernel.rules" in loaded
    assert not {"proofs.search", "counterexamples", "numpy", "sympy", "flint", "z3"} & set(loaded)
