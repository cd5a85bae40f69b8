"""A fault injected into the library makes the audit fail."""

import pytest

from exact.belief.potentials import SetPotential
from exact.claims.reader import read_claims
from exact.frames.frame import Event, Frame
from exact.valuations.potentials import MaxPotential, Potential
from exact.valuations.table import TableValuation
from separoid.audit import runner
from separoid.audit.differential import DifferentialTestError
from separoid.audit.instances import generate_instance
from separoid.audit.runner import run_audit
from separoid.audit.universes import get_universe
from separoid.results import Result


def audit_entry(name):
    [[entry]] = [paper_audit.entries for paper_audit in run_audit(["kohlas"], entries=[name], workers=1)]
    return entry


def double_result(method):
    """Wrap `method` to double its result, a fault under which both sides of most identities still agree."""
    return lambda self, *args: (lambda result: result.add(result))(method(self, *args))


FAULTS = [
    (TableValuation, "transport", double_result(TableValuation.transport), "theorem_7"),
    (TableValuation, "combine", TableValuation.add, "a1[Potential]"),
    (Potential, "plus", MaxPotential.plus, "theorem_5"),
    (MaxPotential, "plus", Potential.plus, "theorem_14"),
    (TableValuation, "inverse", TableValuation.support, "lemma_5_2"),
    (TableValuation, "support", lambda self: self.unit(self.domain), "lemma_4_2"),
    (TableValuation, "solutions", lambda self, within: within.transport(self.domain), "theorem_16_1"),
    (TableValuation, "__eq__", lambda self, other: True, "a4[Potential]"),
    (SetPotential, "combine", SetPotential.add, "a5[SetPotential]"),
    (SetPotential, "transport", lambda self, frame: self.unit(frame), "a4[SetPotential]"),
    (SetPotential, "contour", lambda self: Potential.unit(self.domain), "theorem_4"),
    (SetPotential, "normalize", lambda self: self, "equation_4_6_repaired"),
    (SetPotential, "normalize", lambda self: self, "dempsters_rule_from_two_structures"),
    (Frame, "__and__", Frame.__or__, "b5[Potential]"),
    (Frame, "__or__", lambda self, other: self, "theorem_1_c4"),
    (Frame, "__le__", lambda self, other: False, "theorem_1_c3"),
    (Event, "__and__", Event.__or__, "lemma_1"),
    (TableValuation, "divide", lambda self, other: 1 / 0, "the_three_architectures"),
]


@pytest.mark.parametrize(("owner", "method", "fault", "name"), FAULTS, ids=lambda part: getattr(part, "__name__", part))
def test_injected_library_fault_is_detected(monkeypatch, owner, method, fault, name):
    assert audit_entry(name).as_expected
    monkeypatch.setattr(owner, method, fault)
    assert not audit_entry(name).as_expected


def test_false_proof_is_detected():
    [claim] = read_claims("@claim\ndef c(A: Frame, p: Potential[A]):\n    assert p * p == p")
    with pytest.raises(DifferentialTestError, match="is proved, but does not hold"):
        list(runner.run_differential_tests(Result(claim, "proved")))


@pytest.mark.parametrize("sizes", runner.UNIVERSE_SHAPES)
def test_generated_instances_are_deterministic_and_nontrivial(sizes):
    [claim] = read_claims(
        "@claim\ndef c(A: Frame, B: Frame, L: Frame, p: Potential[A | B | L]):\n"
        "    assume(independent(A, B, given=L))\n"
        "    assert transport(p, L) == transport(transport(p, A | L), L)"
    )
    test_universe = get_universe(*sizes)
    instance, outcome = generate_instance(claim, test_universe.world_count, test_universe.frames)
    assert outcome.status == "holds"
    assert len({instance.values[name] for name in "ABL"}) == 3
    assert len(instance.values["L"]) < test_universe.world_count or sizes == (2, 3)
    assert len(set(instance.values["p"].values.values())) > 2
    assert generate_instance(claim, test_universe.world_count, test_universe.frames)[0] == instance
