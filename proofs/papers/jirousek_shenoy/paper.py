"""The sections and findings of the paper of Jiroušek and Shenoy."""

from pathlib import Path

from proofs.papers.catalogue import Finding, Paper, PaperSection, Severity

PAPER_DIRECTORY = Path(__file__).parent

FINDINGS = (
    Finding(
        "Equations (6) and (7)",
        Severity.SUBSTANCE,
        "The alternative combination is not associative, and the third axiom of removal fails, so the alternative "
        "system is no valuation-based system. The paper's conclusion about the old composition, (8), stands.",
        evidence=("associativity[Alternative]", "combination_and_removal[Alternative]"),
        repair="Both hold when r ∩ t ⊆ s.",
        repaired=(
            "alternative_associativity_repaired",
            "alternative_removal_repaired",
            "old_composition_is_a_special_case",
        ),
    ),
    Finding(
        "Lemma, item 2",
        Severity.CONDITION,
        "It fails in every calculus when σ rules out something that ρ allows. Section 5 makes the missing assumption "
        "for its own argument.",
        evidence=("lemma_2",),
        repair="For proper valuations it holds exactly when σ dominates ρ: on r ∩ s, the support of ρ lies in that "
        "of σ. For belief functions the support is that of the commonalities.",
        repaired=("lemma_2_repaired", "lemma_2_converse"),
    ),
    Finding(
        "Lemma, item 4",
        Severity.CONDITION,
        "Read as s ⊇ r ∩ t, it fails in every calculus when τ rules out something that σ allows.",
        evidence=("lemma_4",),
        repair="τ dominates σ.",
        repaired=("lemma_4_repaired",),
    ),
    Finding(
        "Removal; Lemma, item 1",
        Severity.CONDITION,
        "For belief functions a quotient can total 0 with no conflict at all, even for a mass and itself. The removal "
        "axioms are stated for all normal valuations; the convention that follows them excludes this case.",
        evidence=("removal_from_itself_exists[Mass]", "removal_can_give_zero", "lemma_1[Mass]"),
        repair="No normalising constant is zero.",
        repaired=("removal_domain[Mass]", "removal_identity[Mass]", "lemma_1_repaired[Mass]"),
    ),
    Finding(
        "Lemma, item 5",
        Severity.CONDITION,
        "The Lemma speaks of all normal valuations, but with negative masses a marginal can lose part of the support.",
        evidence=("lemma_5_for_signed_masses",),
        repair="σ is proper.",
        repaired=("lemma_5[Mass]",),
    ),
    Finding(
        "After equation (6)",
        Severity.CONDITION,
        "The result is said to be proper for any two b-valuations, and those may have negative values.",
        evidence=("alternative_is_always_proper",),
        repair="Both are proper.",
        repaired=("alternative_keeps_proper",),
    ),
    Finding(
        "Studený's example",
        Severity.MISPRINT,
        "Our copy, which lost bars and signs, puts the negative value on {110}. It also seems to remove σ↓Y, but that "
        "is likely σ with Y taken out, less its minus sign. All other values are right.",
        evidence=("studeny_composition_as_printed",),
        repair="−1/4 lies on {001}, and σ↓Z is removed.",
        repaired=("studeny_composition",),
    ),
    Finding(
        "Equation (2)",
        Severity.MISPRINT,
        "In our copy K sums over the empty joins; the copy loses the stroke of ≠ elsewhere too.",
        evidence=("normalizer_as_printed",),
        repair="K sums over the joins that are not empty.",
        repaired=("normalizer",),
    ),
    Finding(
        "Equation (6), the identities",
        Severity.REMARK,
        "The identity of the alternative combination is not the vacuous mass, but uniform over the non-empty subsets.",
        evidence=("alternative_identity_is_vacuous", "identities[Alternative]"),
    ),
    Finding(
        "Section 5, Srivastava and Cogger",
        Severity.REMARK,
        "The remark on their algorithm cannot be checked: the algorithm is not in the text.",
    ),
)

UNPROVED_FOR_ALTERNATIVE = ("lemma_2_repaired", "lemma_2_converse", "lemma_3", "lemma_4_repaired", "lemma_5")
MARGINALS_REASON = "Several sums divide by marginals of section 5's operations, and the search does not match them up."

PAPER = Paper(
    name="jirousek-shenoy",
    authors="Jiroušek and Shenoy",
    title="Compositional Models in Valuation-Based Systems",
    notation="arrow",
    sections=(
        PaperSection("The axioms", PAPER_DIRECTORY / "axioms.claim"),
        PaperSection("Composition", PAPER_DIRECTORY / "lemma.claim"),
        PaperSection("Studený's example", PAPER_DIRECTORY / "studeny.claim"),
        PaperSection("The alternative system", PAPER_DIRECTORY / "alternative.claim"),
    ),
    findings=FINDINGS,
    expected_failures=(
        "associativity[Alternative]",
        "combination_and_removal[Alternative]",
        "removal_from_itself_exists[Mass]",
        "lemma_1[Mass]",
    ),
    unproved_reasons=dict.fromkeys(
        [*(f"{name}[Alternative]" for name in UNPROVED_FOR_ALTERNATIVE), "old_composition_is_a_special_case"],
        MARGINALS_REASON,
    ),
)
