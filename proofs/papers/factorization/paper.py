"""The sections and findings of the factorization paper."""

from pathlib import Path

from proofs.papers.catalogue import Finding, Paper, PaperSection, Severity
from proofs.papers.factorization import example, procedure

PAPER_DIRECTORY = Path(__file__).parent

FINDINGS = (
    Finding(
        "Section 5, the statistic",
        Severity.SUBSTANCE,
        "A record counts at every level inside its set of Z, so with nested sets the statistic is not χ². A true model "
        "is rejected far less often than stated, or more often. The paper notes that its samples overlap, and asks "
        "that a passed test be confirmed.",
        evidence=("statistic_is_chi_square",),
        repair="For model (7), count each record once, for its own set.",
        repaired=("statistic_on_exact_sets_is_chi_square",),
    ),
    Finding(
        "Model (7)",
        Severity.SUBSTANCE,
        "Section 4 announces it as the details of a test of conditional independence. It tests (X, Y) against Z, "
        "which is only the first step named there, and it rejects the paper's own example.",
        evidence=("model_7_tests_conditional_independence",),
        repair="As section 4 sketches, test X against Y at each level, on the records whose set of Z contains it. "
        "Correct for the number of levels by Holm's method.",
        repaired=("testing_at_each_level",),
    ),
    Finding(
        "Section 5, the levels",
        Severity.SUBSTANCE,
        "The focal sets of Z are enough for model (7), but not for conditional independence.",
        evidence=("focal_sets_are_the_levels",),
        repair="Take their non-empty intersections too.",
        repaired=("intersections_are_levels_too",),
    ),
    Finding(
        "Section 5, structural zeros",
        Severity.CONDITION,
        "One degree of freedom for each is right only while the zeros take no parameter with them. A cell that is "
        "empty at all four levels leaves 6, not 5.",
        evidence=("one_degree_for_each_structural_zero",),
        repair="The cells less the rank of the design.",
        repaired=("degrees_of_freedom_from_the_rank",),
    ),
    Finding(
        "Axiom R1",
        Severity.CONDITION,
        "Valuations are defined to be non-negative, and removal leaves them, as the paper itself says later.",
        evidence=("r1",),
        repair="Allow negative masses.",
        repaired=("r1_repaired",),
    ),
    Finding(
        "Axiom R2",
        Severity.CONDITION,
        "A mass with nothing on the whole frame, removed from itself, does not leave the vacuous one. It leaves "
        "an identity for that mass alone, which may be what was meant.",
        evidence=("r2",),
        repair="The whole frame has mass.",
        repaired=("r2_repaired",),
    ),
    Finding(
        "Axiom CR",
        Severity.CONDITION,
        "A quotient of commonalities can total 0 without being 0, and then one side alone is the zero valuation.",
        evidence=("cr",),
        repair="No normalising constant is zero.",
        repaired=("cr_repaired",),
    ),
    Finding(
        "Equation (4)",
        Severity.CONDITION,
        "Conditional independence does not imply it: a conditional, and so the right side, can be the zero valuation.",
        evidence=("equation_4", "right_side_of_equation_4_can_be_zero"),
        repair="No normalising constant is zero.",
        repaired=("equation_4_repaired",),
    ),
    Finding(
        "Section 4, second equation",
        Severity.MISPRINT,
        "It lacks the division by the F of Z alone. The test that the text draws from it fits the right equation.",
        evidence=("second_f_equation", "second_f_equation_on_the_example"),
        repair="F · F^{.,.,v} = F^{r,.,v} · F^{.,s,v}.",
        repaired=("second_f_equation_repaired", "repaired_f_equation_on_the_example"),
    ),
    Finding(
        "Section 3, the example",
        Severity.REMARK,
        "It has no proper factors, as stated. The argument considers only factors whose focal sets are boxes, and "
        "does not say why that is enough. It is, because any factors of a mass on boxes can be cut into boxes. "
        "The certificates here cover all factors without that step.",
        evidence=("example_has_no_proper_factors", "three_focal_sets_rule_out_factors", "boxes_suffice"),
    ),
    Finding(
        "Section 5, recoding and (6)",
        Severity.REMARK,
        "These cannot be checked: no algorithm is given for recoding Z, and the text does not say whether the window "
        "applies to the records with a set of Z or to those that contain it.",
    ),
)

PAPER = Paper(
    name="factorization",
    authors="Factorization paper",
    title="Factorization of Dempster-Shafer Belief Functions Based on Data",
    notation="arrow",
    sections=(
        PaperSection(
            "The axioms and equation (4)",
            PAPER_DIRECTORY / "axioms.claim",
        ),
        PaperSection(
            "A mass with no proper factors",
            PAPER_DIRECTORY / "boxes.claim",
            (
                example.example_has_no_proper_factors,
                example.focal_sets_alone_do_not_always_decide,
            ),
        ),
        PaperSection(
            "The F-measure",
            PAPER_DIRECTORY / "f_measure.claim",
        ),
        PaperSection(
            "The test on records",
            examples=(
                procedure.nine_degrees_of_freedom,
                procedure.one_degree_for_each_structural_zero,
                procedure.degrees_of_freedom_from_the_rank,
                procedure.statistic_is_chi_square,
                procedure.statistic_on_exact_sets_is_chi_square,
                procedure.model_7_tests_conditional_independence,
                procedure.testing_at_each_level,
                procedure.focal_sets_are_the_levels,
                procedure.intersections_are_levels_too,
            ),
        ),
    ),
    findings=FINDINGS,
    unproved_reasons=dict.fromkeys(
        ("cm2", "equation_4_repaired", "boxes_suffice"),
        "The argument goes through the focal sets of a combination, and the search does not find it.",
    )
    | {"second_f_equation_repaired": "The comparison term by term has more cases than the search has work for."},
)
