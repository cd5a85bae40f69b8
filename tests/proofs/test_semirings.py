"""Proofs for every commutative semiring, held against finite semirings."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from counterexamples.configurations.space import ConfigurationSpace
from counterexamples.semirings.enumeration import list_semirings
from counterexamples.semirings.sampling import SemiringSampler, find_definitions
from counterexamples.semirings.specialization import specialize_to_reals
from exact.claims.reader import load_claims, read_claims
from exact.claims.reference.evaluator import Evaluator
from proofs.kernel import CertificateError, check_certificate, check_proof, semirings
from proofs.kernel.branch import Branch
from proofs.kernel.stored_format import RULES
from proofs.kernel.translation import translate_claim
from proofs.search import semirings as semiring_search
from proofs.search.driver import find_proof
from proofs.search.equality_reasoner import EqualityReasoner
from proofs.search.prover import prove
from separoid.options import CheckOptions
from separoid.pipeline import check_claim

RANDOM_CLAIM_COUNT = int(os.environ.get("RANDOM_SEMIRING_CLAIMS", "96"))
CLAIMS = load_claims(Path(__file__).with_name("semirings.claim"))
PARAMETERS = "A: Frame, B: Frame, L: Frame, u: Valuation[A], v: Valuation[B], w: Valuation[A]"
# Each has assumptions, of which the generator drops some, and two sides. Many hold only for real numbers, or only in
# idempotent semirings. {s} and {t} are random valuations, and {F} and {G} random frames.
TEMPLATES = [
    (["independent(A, B, given=L)"], "transport(u * v, L)", "transport(u, L) * transport(v, L)"),
    (["independent(A, B, given=L)"], "transport(u, B)", "transport(transport(u, L), B)"),
    (["commute(A, B)"], "transport(u * v, A)", "u * transport(v, A & B)"),
    (["{F} <= {G}", "{G} <= domain({s})"], "transport(transport({s}, {G}), {F})", "transport({s}, {F})"),
    (["domain({t}) <= {F}"], "transport({s} * {t}, {F})", "transport({s}, {F}) * {t}"),
    (["{F} <= domain({s})"], "transport({s} * unit(Valuation[{F}]), domain({s}))", "{s}"),
    (["domain({s}) == domain({t})"], "transport({s} + {t}, {F})", "transport({s}, {F}) + transport({t}, {F})"),
    (["independent(A, B)"], "total(u * v)", "total(u) * total(v)"),
    ([], "({s} + {t}) ** 2", "{s} ** 2 + {t} ** 2 + {s} * {t}"),
    ([], "total({s} * {s})", "total({s}) ** 2"),
    ([], "total({s})", "sum({s}[x] for x in domain({s}))"),
    ([], "{s} + transport({s}, {F})", "transport({s}, {F}) * unit({s})"),
    (["transport({s}, {F}) == 0"], "{s}", "null({s})"),
    (["u + w == 0"], "u", "null(u)"),
    (["u * u == 0"], "u", "null(u)"),
    (["2 * u == 2 * w"], "u", "w"),
    (["u * u == w * w"], "u", "w"),
    (["u * v == w * v", "v * {t} == 1", "B <= A"], "u", "w"),
    (["u * u == u * w"], "u * u * u", "w * w * u"),
    (["u * u * u == u * u * w"], "u * u", "u * w"),
    (["u + u == u + w"], "u", "w"),
    (
        ["transport(u, {F}) == 1", "{F} <= A", "domain({t}) <= {F}"],
        "total(u * {t})",
        "total({t} * unit(Valuation[{F}]))",
    ),
    (["transport(u, {F}) == transport(w, {F})", "{G} <= {F}", "{F} <= A"], "transport(u, {G})", "transport(w, {G})"),
    (["w == u * transport(v, A)"], "total(w)", "total(transport(u, B) * v)"),
]


def draw_claim(seed):
    random = Random(seed)

    def draw_frame():
        return random.choice(["A", "B", "L", "(A | B)", "(B | L)", "bottom"])

    def draw_valuation():
        name = random.choice("uvw")
        return random.choice([name, name, f"({name} * v)", f"transport({name}, {draw_frame()})"])

    assumptions, *sides = TEMPLATES[seed % len(TEMPLATES)]
    context = random.choice(["{}", "{}", f"({{}}) * {draw_valuation()}", f"transport({{}}, {draw_frame()})"])
    lines = [f"assume({assumption})" for assumption in assumptions if random.random() < 0.8]
    lines.append(f"assert {' == '.join(map(context.format, sides))}")
    body = "\n    ".join(lines).format(s=draw_valuation(), t=draw_valuation(), F=draw_frame(), G=draw_frame())
    algebra = random.choice(["Semiring", "IdempotentSemiring"])
    return read_claims(f"@claim(over=[{algebra}])\ndef c({PARAMETERS}):\n    {body}\n")[0]


def is_refuted(claim):
    """Try every configuration of up to 3 worlds, in all semirings with 2 elements and some with 3 and 4."""
    evaluator, space, random = Evaluator(claim), ConfigurationSpace(claim), Random(0)
    is_idempotent = claim.semiring_type == "idempotent semiring"
    small, *larger = (list_semirings(order, is_idempotent=is_idempotent) for order in (2, 3, 4))
    for size in 1, 2, 3:
        for batch, _ in space.iter_batches(size):
            for configuration in map(batch.get_configuration, range(len(batch))):
                sampler = SemiringSampler(evaluator, configuration, random, find_definitions(claim))
                others = [each for group in larger for each in (group if size == 1 else [random.choice(group)])]
                for semiring in (*small, *others):
                    instances = sampler.iter_instances(semiring, 12 if size < 3 else 2)
                    if any(evaluator.run_claim(instance).status == "fails" for instance in instances):
                        return True
    return False


def iter_outcomes(seeds, prove_claim=prove):
    for claim in map(draw_claim, seeds):
        is_proved = prove_claim(claim).certificate is not None
        yield ("unsound" if is_refuted(claim) else "proved") if is_proved else "unproved"


def test_no_random_claim_is_both_proved_and_refuted():
    outcomes = Counter(iter_outcomes(range(RANDOM_CLAIM_COUNT)))
    assert not outcomes["unsound"]
    assert min(outcomes["proved"], outcomes["unproved"]) > RANDOM_CLAIM_COUNT / 4


def allow_all_rules(monkeypatch):
    monkeypatch.setattr(semirings.SemiringFilter, "check_terms", lambda *_: None)
    monkeypatch.setattr(semirings.SemiringFilter, "check_rule", lambda *_: None)


def assume_idempotence(monkeypatch):
    allow_all_rules(monkeypatch)
    initialize = semiring_search._SemiringProver.__init__
    monkeypatch.setattr(
        semiring_search._SemiringProver, "__init__", lambda *args, **_: initialize(*args, is_idempotent=True)
    )


def assume_independence(monkeypatch):
    require_premise = Branch.require_premise
    monkeypatch.setattr(EqualityReasoner, "prove_independent", lambda *_: True)
    monkeypatch.setattr(
        Branch,
        "require_premise",
        lambda self, fact, text: fact.op == "independent" or require_premise(self, fact, text),
    )


def assume_real_numbers(monkeypatch):
    return lambda claim: prove(specialize_to_reals(claim))


@pytest.mark.parametrize("mutate", [assume_idempotence, assume_independence, assume_real_numbers])
def test_random_claims_detect_an_unsound_kernel(monkeypatch, mutate):
    assert "unsound" in iter_outcomes(range(200), mutate(monkeypatch) or prove)


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.name)
def test_statement_is_proved_or_refuted_as_marked(claim):
    options = CheckOptions(time=20, workers=1)
    assert check_claim(claim, options).verdict == ("proved" if claim.expect == "holds" else "refuted")


def test_corpus_is_proved_or_refuted_as_marked(shared):
    for claim in load_claims(shared / "corpus" / "semirings.claim"):
        result = check_claim(claim, CheckOptions(time=60, workers=1))
        assert result.verdict == ("proved" if claim.expect == "holds" else "refuted"), claim.name


@pytest.mark.parametrize(
    "body",
    [
        "assume(total(u) == total(w))\n    assert total(u + u) == total(u + w) and (total(u) != 0 or u == null(u))",
        "assume(u * u == null(u))\n    assert u == null(u)",
        "assume(u + u == u + w)\n    assert u == w",
    ],
)
def test_certificate_for_real_numbers_does_not_prove_a_semiring_claim(body):
    text = f"@claim(over=[Potential, Semiring])\ndef c({PARAMETERS}):\n    {body}\n"
    real, general = read_claims(text)
    assert find_proof(general, float("inf"), lambda _: None).proof is None
    (part,) = check_claim(real, CheckOptions(time=60, workers=1)).proof.parts
    with pytest.raises(CertificateError, match="does not prove"):
        check_certificate(general, part.certificate)


def test_idempotence_is_rejected_in_other_semirings_and_for_real_numbers():
    body = "assert transport(transport(u, A | B), A) == u"
    idempotent, general, real = read_claims(
        f"@claim(over=[IdempotentSemiring, Semiring, Potential])\ndef c({PARAMETERS}):\n    {body}\n"
    )
    certificate = prove(idempotent).certificate
    check_proof(idempotent, certificate)
    shifted = replace(
        real, parameters=(replace(real.parameters[3], name="unused", frame=None, type="Subset"), *real.parameters)
    )
    assert translate_claim(shifted).lines[-1].formula is translate_claim(general).lines[-1].formula
    with pytest.raises(CertificateError, match="no such term: max"):
        check_proof(general, certificate)
    with pytest.raises(CertificateError, match="only in idempotent semirings"):
        check_proof(shifted, certificate)


@pytest.mark.parametrize("rule", sorted(RULES.keys() - semirings._RULES - semirings.IDEMPOTENT_RULES))
def test_every_other_rule_is_rejected(rule):
    with pytest.raises(CertificateError, match="does not follow from the laws"):
        semirings.SemiringFilter(is_idempotent=True).check_rule(rule, ())


@pytest.mark.parametrize(
    ("step", "expected_message"),
    [
        (["unfold", "assumption"], "no order"),
        (["supports", "left", "right"], "does not follow from the laws"),
        (["absorption", "left"], "does not follow from the laws"),
    ],
)
def test_step_that_reads_an_equation_as_one_of_real_numbers_is_rejected(step, expected_message):
    (claim,) = read_claims(
        f"@claim(over=[Semiring])\ndef c({PARAMETERS}):\n    assume(u == w)\n    assert u * v == w * v\n"
    )
    certificate = prove(claim).certificate
    assumption = certificate["statement"][0]
    _, left, right = certificate["terms"][assumption]
    operands = {"assumption": assumption, "left": left, "right": right}
    certificate["proofs"][0].insert(0, [step[0], *map(operands.get, step[1:])])
    with pytest.raises(CertificateError, match=expected_message):
        check_proof(claim, certificate)


@pytest.mark.parametrize(
    "term",
    [["nonzero", 1], ["product", "1/2", [[1, 1]], 2], ["product", "-1", [[1, 1]], 2], ["product", "1", [[1, -1]], 2]],
)
def test_term_without_a_meaning_in_a_semiring_is_rejected(term):
    (claim,) = read_claims(f"@claim(over=[Semiring])\ndef c({PARAMETERS}):\n    assert u == u\n")
    terms = [["world", 0], ["entry", 4, 1, False, 0], ["and", []]]
    certificate = prove(claim).certificate | {"terms": terms, "statement": [2]}
    check_proof(claim, certificate)
    with pytest.raises(CertificateError, match="a semiring has no"):
        check_proof(claim, certificate | {"terms": [*terms, term]})
