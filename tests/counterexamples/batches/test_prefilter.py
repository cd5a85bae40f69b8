"""The prefilter, compared with the reference evaluator on random claims."""

from collections import Counter
from math import inf
from random import Random

import numpy as np
import pytest

from counterexamples.batches import frames
from counterexamples.batches.prefilter import ConfigurationBatch, Prefilter
from counterexamples.configurations import generators
from exact.claims.reader import read_claims
from exact.claims.reference import partitions
from exact.claims.reference.evaluator import Evaluator, replay_instance
from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import SET

# A nonterminal in braces is replaced by one of its productions. The first four productions are terminal.
GRAMMAR = {
    "F": ["A", "B", "C", "bottom", "({F} | {F})", "({F} & {F})", "({F} if {T} else {F})",
          "meet_in([A, B, C], {F}, {F})", "join(X for X in [A, B, C] if X <= {F})"],
    "E": ["S", "x", "empty", "everything", "~{E}", "({E} & {E})", "({E} | {E})", "({E} - {E})", "transport({E}, {F})",
          "union(y for y in {F} if y <= {E})", "({E} or {E})"],
    "N": ["0", "1", "2", "len(A)", "len(elements({E}, {F}))", "({N} + {N})", "abs({N} - {N})", "({N} * {N})",
          "len(family([{F}, {F}]))", "sum(len(elements(y, B)) for y in {F})", "prod(2 for y in {F})",
          "sum(1 for U in subsets({F}) if U & S)"],
    "T": ["A <= B", "x in S", "B == C", "commute(A, B)", "({F} <= {F})", "({E} == {E})", "({N} < {N})", "({N} == {N})",
          "independent({F}, {F}, given={F})", "independent({F}, {F}, {F}, given={F})", "(not {T})", "({T} and {T})",
          "({T} or {T})", "all(y & {E} for y in {F})", "any(y <= {E} for y in {F})", "commutative([A, {F}])"],
}  # fmt: skip
SIMPLE_FRAMES = ["A", "B", "C", "A | B", "B | C", "A & B", "bottom"]


def expand_nonterminal(random, nonterminal, depth):
    text = random.choice(GRAMMAR[nonterminal][:4] if depth == 0 else GRAMMAR[nonterminal])
    while "{" in text:
        before, rest = text.split("{", 1)
        text = before + expand_nonterminal(random, rest[0], depth - 1) + rest[2:]
    return text


def draw_valuation_term(random, kind, factors):
    """Draw a term of type `kind` in which each of `factors` occurs once."""
    if len(factors) > 1:
        cut = random.randrange(1, len(factors))
        text = (
            f"({draw_valuation_term(random, kind, factors[:cut])} * {draw_valuation_term(random, kind, factors[cut:])})"
        )
    else:
        text = factors[0]
    choices = [text, text, f"transport({text}, {random.choice(SIMPLE_FRAMES)})", f"({text} * unit({kind}[C]))"]
    return random.choice(choices + [f"({text} + transport({text}, B))"] * (random.random() < 0.3))


def draw_batch(random, worlds, rows):
    drawn = [{name: generators.draw_partition(random.randint, worlds) for name in "ABC"} for _ in range(rows)]
    return ConfigurationBatch.from_configurations([Instance(worlds, each) for each in drawn], range(rows))


def evaluate_with_random_values(evaluator, instance, random):
    values = dict(instance.values)
    for name, table in instance.values.items():
        if isinstance(table, Table):
            keys = partitions.subsets(table.frame) if table.sort == SET else table.frame
            values[name] = Table(table.sort, table.frame, {key: 2 ** random.randrange(40) + key for key in keys})
    return evaluator.run_claim(Instance(instance.world_count, values)).status


def parse_claim(parameters, *lines):
    return read_claims("\n    ".join([f"@claim\ndef c(A: Frame, B: Frame, C: Frame, {parameters}):", *lines]))[0]


def test_claims_about_frames_and_events_are_decided_exactly():
    random, status_counts = Random(1), Counter()
    for _ in range(120):
        lines = f"assume({expand_nonterminal(random, 'T', 1)})", f"assert {expand_nonterminal(random, 'T', 3)}"
        claim = parse_claim("x: Element[A], S: Subset[B]", *lines)
        evaluator, prefilter, batch = Evaluator(claim), Prefilter(claim), draw_batch(random, random.randint(1, 5), 4)
        [result] = Prefilter(claim).filter_batch(batch, inf)
        rows = [batch.get_configuration(row).values for row in range(len(batch))]
        assert len(result.case_rows) == sum(len(row["A"]) * 2 ** len(row["B"]) for row in rows), lines
        for case in range(len(result.case_rows)):
            status = evaluator.run_claim(prefilter.build_simplest_instance(result, case)).status
            assert (result.holds[case], result.is_undecided[case]) == (status == "holds", status == "fails"), lines
            status_counts[status] += 1
    assert min(status_counts[status] for status in ("holds", "fails", "unmet")) > 500


@pytest.mark.parametrize("kind", ["Potential", "MaxPotential", "SetPotential"])
def test_an_identity_of_tensors_holds_for_random_values(kind):
    random, status_counts = Random(kind), Counter()
    for _ in range(100):
        factors, target = random.choices("ppr", k=random.randint(1, 3)), random.choice(SIMPLE_FRAMES)
        left, right = (draw_valuation_term(random, kind, random.sample(factors, len(factors))) for _ in range(2))
        if kind == "SetPotential" and random.random() < 0.3:
            left, right = f"contour({left})", f"contour({right})"
        line = f"assert transport({left}, {target}) == transport({right}, {target})"
        claim = parse_claim(f"p: {kind}[A], r: {kind}[B]", line)
        evaluator, prefilter = Evaluator(claim), Prefilter(claim)
        [result] = Prefilter(claim).filter_batch(draw_batch(random, random.randint(2, 4), 6), inf)
        for case, holds in enumerate(result.holds):
            status = evaluate_with_random_values(evaluator, prefilter.build_simplest_instance(result, case), random)
            assert status == "holds" or not holds, line
            assert holds or status == "fails" or kind == "MaxPotential", line
            status_counts[bool(holds)] += 1
    assert min(status_counts.values()) > 50


@pytest.mark.parametrize(
    "line",
    [
        "assert p * r != r * p",
        "assert not (p == transport(p, A))",
        "assert implies(p == r, A != A)",
        "assert (p == r) == (A != A)",
        "assert len([1 for y in A if p == r]) == 0",
        "assume(p == r); assert A != A",
        "same = p == r; assert not same",
        "assert p + p == p",
        "assert p * p == p",
        "assert normalize(p) == normalize(p)",
        "assert prod(p for y in B) == p * p",
    ],
)
@pytest.mark.parametrize("kind", ["Potential", "MaxPotential", "SetPotential"])
def test_a_claim_that_depends_on_the_values_is_left_undecided(line, kind):
    claim = parse_claim(f"p: {kind}[A], r: {kind}[A]", line)
    assert all(result.is_undecided.all() for result in Prefilter(claim).filter_batch(draw_batch(Random(0), 1, 2), inf))


def test_frames_that_violate_an_assumption_are_decided_despite_unsupported_steps():
    claim = parse_claim("p: Potential[A]", "n = normalize(p)", "assume(A <= B)", "assert n == p")
    batch = draw_batch(Random(0), 3, 30)
    [result] = Prefilter(claim).filter_batch(batch, inf)
    rows = [batch.get_configuration(row).values for row in range(len(batch))]
    assert result.is_undecided.tolist() == [partitions.is_coarser(row["A"], row["B"]) for row in rows]


def test_a_batch_that_is_too_large_is_split(monkeypatch):
    claim = parse_claim("m: Mass[A], n: Mass[B]", "assert transport(m * n, C) == transport(m, C) * transport(n, C)")
    batch = draw_batch(Random(0), 4, 60)
    [unsplit_result] = Prefilter(claim).filter_batch(batch, inf)
    monkeypatch.setattr(frames, "MAX_ENTRIES", 300)
    split_results = list(Prefilter(claim).filter_batch(batch, inf))
    assert (
        len(split_results) > 5
        and np.concatenate([part.holds for part in split_results]).tolist() == unsplit_result.holds.tolist()
    )


@pytest.mark.parametrize("shape", [(2, 2, 2), (4, 2, 2), (3, 3, 3), (4, 4, 4), (5, 4, 4)])
def test_every_bitmask_width_is_supported(shape):
    true = "transport(p * r, A | C) == p * transport(r, C) and independent(A, B, C) and (A | B) & (B | C) == B"
    frames = dict(zip("ABC", generators.build_independent_frames(shape), strict=True))
    batch = ConfigurationBatch.from_configurations([Instance(int(np.prod(shape)), frames)])
    for text, holds in [(true, True), ("transport(p * r, A | C) == p * transport(r, bottom)", False)]:
        claim = parse_claim("p: Distribution[A | C], r: Potential[B | C], x: Element[B]", f"assert {text}")
        [result] = Prefilter(claim).filter_batch(batch, inf)
        assert result.holds.tolist() == [holds] * shape[1]
        instance = Prefilter(claim).build_simplest_instance(result, 0)
        assert replay_instance(claim, instance).status == "holds" or not holds
