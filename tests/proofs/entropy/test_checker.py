"""The rules hold in explicit models, and certificates that break a side condition are rejected."""

import copy
import json
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import combinations, product
from math import inf, log2
from pathlib import Path
from random import Random

import pytest

from exact.claims.reader import load_claims
from proofs.kernel import CertificateError
from proofs.kernel.entropy.checker import Branch, check_entropy_proof
from proofs.kernel.entropy.formulas import IS_POSITIVE, make_independence, make_information
from proofs.search.entropy.prover import find_entropy_certificate

CLAIMS = {claim.name: claim for path in Path(__file__).parent.glob("i*.claim") for claim in load_claims(path)}


class Model:
    """A joint distribution, as a probability for each tuple of values."""

    def __init__(self, table):
        self.table = {outcome: weight / sum(table.values()) for outcome, weight in table.items() if weight}
        self.copies = []

    def get_marginal(self, variables):
        marginal = defaultdict(float)
        for outcome, probability in self.table.items():
            marginal[project(outcome, variables)] += probability
        return marginal

    def add_copy(self, over, sources):
        marginal, table = self.get_marginal(over), defaultdict(float)
        for (outcome, first), (other, second) in product(self.table.items(), repeat=2):
            if project(outcome, over) == project(other, over):
                new = [project(other, source) for source in sources]
                table[(*outcome, *new)] += first * second / marginal[project(outcome, over)]
        self.copies.append((sources[0], len(outcome)))
        self.table = table

    def evaluate(self, form):
        return sum(factor * self.get_value(unknown) for unknown, factor in form.items())

    def get_value(self, unknown):
        if isinstance(unknown, int):
            return -sum(value * log2(value) for value in self.get_marginal(unknown).values())
        (source, start), variables = self.copies[unknown[1]], unknown[2]
        marginal, result = self.get_marginal(variables), 0
        for outcome, probability in self.table.items():
            replacements = iter(outcome[start])
            image = [next(replacements) if source >> index & 1 else value for index, value in enumerate(outcome)]
            likelihood = marginal[project(image, variables)]
            result += -probability * log2(likelihood) if likelihood else inf
        return result


def project(outcome, variables):
    return tuple(value for index, value in enumerate(outcome) if variables >> index & 1)


def make_model(random):
    outcomes = list(product(range(2), repeat=4))
    if random.random() < 0.25:
        pairs = random.sample(list(combinations(range(4), 2)), 2)
        return Model(
            {
                x: 1.0 * (1 + (x[pairs[0][0]] ^ x[pairs[0][1]])) * (1 + 2 * x[pairs[1][0]] * x[pairs[1][1]])
                for x in outcomes
            }
        )
    return Model(
        {outcome: random.choice([1, 1, 2]) for outcome in random.sample(outcomes, random.choice([2, 3, 4, 4, 6]))}
    )


def count_rule_uses(model_count):
    """Apply random rules in random models, and count the accepted ones. A false conclusion counts as "unsound"."""
    random, counts = Random(0), Counter()
    for _ in range(model_count):
        model, branch = make_model(random), Branch(4, product_variables=15)
        if len(model.table) == 16:
            branch = branch.assume(("assumption", IS_POSITIVE))
        sources = random.choice([[1], [1], [1], [3], [1, 2], [3, 5]])
        over = random.randrange(16)
        model.add_copy(over, sources)
        branch = branch.apply_rule("copy", [over, *sources])
        triples = [
            (1 << a, 1 << b, c) for a, b in combinations(range(5), 2) for c in range(32) if not c & (1 << a | 1 << b)
        ]
        triples = [triple for triple in triples if model.evaluate(make_information(*triple)) < 1e-9]
        branch = branch.assume(*(("assumption", make_independence(*triple)) for triple in triples))
        for first, second, given in triples:
            steps = [("preserve", [0, first, second, given]), ("finite", [0, first, second, given])]
            for rule, operands in [*steps, ("intersection", [first, second | given & random.randrange(16), given])]:
                with suppress(CertificateError):
                    branch = branch.apply_rule(rule, operands)
                    counts[rule] += 1
        rows = [("copy_independence", [0]), *(("cross_factorization", [0, *triple]) for triple in triples[:20])]
        rows += [("fact", [index]) for index, (reason, _) in enumerate(branch.facts) if reason == "intersection"][:20]
        for _ in range(12):
            a, b, c = (random.randrange(16) for _ in range(3))
            rows += [("shannon", [a, b, c]), ("copy_symmetry", [0, a % 4, b % 4, c & random.choice([over, 15])])]
            rows += [("preserved_entropy", [0, a]), ("preserved_cross_entropy", [0, a]), ("gibbs", [0, a | b, b])]
        for rule, operands in rows:
            with suppress(CertificateError):
                row = branch.derive_row(rule, operands)
                value = model.evaluate(row.form)
                is_true = abs(value) < 1e-9 if row.relation == "=" else -1e-9 < value < inf
                counts[rule if is_true else "unsound"] += 1
    return counts


def test_every_rule_holds_in_random_models():
    counts = count_rule_uses(80)
    assert "unsound" not in counts
    assert len(counts) == 11
    assert min(counts.values()) > 50


@pytest.mark.parametrize("condition", ["is_finite", "is_preserved", "is_independent", "_is_positive_on"])
def test_the_random_models_catch_a_dropped_side_condition(condition, monkeypatch):
    monkeypatch.setattr(Branch, condition, lambda *_: True)
    assert count_rule_uses(15)["unsound"]


def test_gibbs_without_finiteness_proves_a_false_implication_and_is_rejected(monkeypatch):
    false_claims = [CLAIMS[name] for name in ("intersection", "studeny_i4_without_premise_1")]
    with monkeypatch.context() as patch:
        patch.setattr(Branch, "is_finite", lambda *_: True)
        forgeries = [(claim, find_entropy_certificate(claim)) for claim in false_claims]
        for claim, certificate in forgeries:
            check_entropy_proof(claim, certificate)
    for claim, certificate in forgeries:
        with pytest.raises(CertificateError, match="not known to be finite"):
            check_entropy_proof(claim, certificate)


def iterate_paths(data, path=()):
    if isinstance(data, list | dict):
        for key in range(len(data)) if isinstance(data, list) else data:
            yield (*path, key)
            yield from iterate_paths(data[key], (*path, key))


@pytest.mark.parametrize("name", ["studeny_i9", "studeny_i14", "studeny_i19"])
def test_no_mutation_of_a_certificate_proves_the_claim_without_a_premise(name):
    (weakened,) = (claim for key, claim in CLAIMS.items() if key.startswith(f"{name}_without"))
    certificate, random = json.loads(json.dumps(find_entropy_certificate(CLAIMS[name]))), Random(0)
    check_entropy_proof(CLAIMS[name], certificate)
    for *path, key in iterate_paths(certificate):
        mutant = parent = copy.deepcopy(certificate)
        for step in path:
            parent = parent[step]
        parent[key] = random.choice([0, 1, 2, 31, -1, 2**70, "-1", "0", "1/0", "shannon", [], {}, None, True, 0.5])
        with pytest.raises(CertificateError):
            check_entropy_proof(weakened, mutant)
        with suppress(CertificateError):  # nothing else may be raised
            check_entropy_proof(CLAIMS[name], mutant)


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [["0", "fact", 0]],
        [["1", "fact", 0]],
        [["1", "fact", 0], ["-1", "fact", 0]],
        [["1", "fact", 0], ["1", "shannon", 1, 2, 0], ["-1", "shannon", 1, 2, 4]],
    ],
)
def test_rows_that_are_no_contradiction_are_rejected(rows):
    certificate = {"format": "entropy 1", "proofs": [{"potential": "p", "steps": [["contradiction", rows]]}]}
    with pytest.raises(CertificateError, match="do not add up to a contradiction"):
        check_entropy_proof(CLAIMS["citip_conditioning_decreases_information"], certificate)


@pytest.mark.parametrize(
    ("steps", "expected_message"),
    [
        (
            [["copy", 0, *[1] * 16], ["copy", 0, 1], *(["finite", 1, 0, 0, index << 1] for index in range(1_000)), []],
            "more than 100,000",
        ),
        ([["contradiction", [[f"1/{10**1299 + index}", "fact", 0] for index in range(20)]]], "common denominator"),
    ],
)
def test_a_certificate_that_would_take_quadratic_work_is_refused(steps, expected_message):
    certificate = {"format": "entropy 1", "proofs": [{"potential": "p", "steps": steps}]}
    with pytest.raises(CertificateError, match=expected_message):
        check_entropy_proof(CLAIMS["citip_conditioning_decreases_information"], certificate)
