"""Every failing instance satisfies the premises that the kernel derives from its claim."""

import pytest

from benchmarks.random_entropy_claims import count_outcomes
from proofs.kernel.entropy import products, values


def test_failing_instances_of_random_claims_satisfy_the_premises():
    outcomes = count_outcomes(range(250))
    assert set(outcomes) == {"covered", "declined"}
    assert outcomes["covered"] > 150


@pytest.mark.parametrize(("owner", "name"), [(products, "_is_factorization"), (values.ValueTranslator, "is_coarser")])
def test_the_random_claims_catch_a_dropped_side_condition(owner, name, monkeypatch):
    monkeypatch.setattr(owner, name, lambda *_: True)
    assert any(outcome.startswith("unsound") for outcome in count_outcomes(range(50)))
