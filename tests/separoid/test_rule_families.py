"""Every rule takes a family of sources, with the value that the library gives for its members in order."""

from random import Random

import pytest

import exact
import separoid

RULES = [
    "dempster",
    "conjunctive",
    "disjunctive",
    "yager",
    "dubois_prade",
    "pcr5",
    "pcr6",
    "average",
    "cautious",
    "murphy",
]
FAMILY = "I: Indices, A: Frame, m: {i: Mass[A] for i in I}"


@pytest.mark.parametrize("call", ["{}(m)", "{}(*m)", "{}(m[i] for i in I)"])
@pytest.mark.parametrize("rule", RULES)
def test_a_rule_takes_a_family(rule, call):
    frame, random = exact.Frame(range(3)), Random(rule)
    text = f"@claim\ndef c({FAMILY}, expected: SetPotential[A]):\n    assert {call.format(rule)} == expected"
    for count in (1, 2, 3):
        weights = [{mask: random.randint(1, 5) for mask in [7, *random.sample(range(1, 7), 3)]} for _ in range(count)]
        sources = [exact.SetPotential.from_masks(frame, each).normalize() for each in weights]
        values = {"A": frame, "expected": getattr(exact, rule)(*sources)}
        values |= {f"m[{index}]": source for index, source in enumerate(sources, 1)}
        assert separoid.evaluate(text, values, case=f"n = {count}") == "holds"


def test_every_member_is_tried_where_the_order_of_sources_matters():
    text = (
        f"@in_turn\ndef first(m, n):\n    return m\n@claim\ndef c({FAMILY}, k: Member[I]):\n    assert first(m) == m[k]"
    )
    (result,) = separoid.check(text, workers=1)
    assert (result.verdict, str(result.example.case)) == ("refuted", "n = 2, k = 2")


def test_a_rule_of_no_sources_is_undefined():
    text = f"@claim\ndef c({FAMILY}):\n    assert defined(pcr5(m[i] for i in I if i != i))"
    assert separoid.check(text, workers=1)[0].verdict == "refuted"


@pytest.mark.parametrize(
    ("parameters", "sources", "cause"),
    [
        ("A: Frame, m: Mass[A]", "discount(m, m[S]) for S in focal(m)", "takes its sources in order"),
        ("I: Tree, A: Frame, m: {i: Mass[A] for i in I}", "m", "a Tree has no order"),
    ],
)
def test_a_rule_that_depends_on_order_refuses_unordered_sources(parameters, sources, cause):
    with pytest.raises(exact.ClaimError, match=cause):
        separoid.check(f"@claim\ndef c({parameters}):\n    assert total(pcr5({sources})) == 1")
