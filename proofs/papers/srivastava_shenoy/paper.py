"""The sections and findings of notes on Srivastava and Shenoy (1995). Our copy is of the notes, not of the paper."""

from pathlib import Path

from proofs.papers.catalogue import Finding, Paper, PaperSection, Severity
from proofs.papers.srivastava_shenoy import propositions

PAPER_DIRECTORY = Path(__file__).parent

FINDINGS = (
    Finding(
        "Notes, second remark",
        Severity.CONDITION,
        "Evidence at one objective does reach X when it is against that objective, as Proposition 1 itself shows.",
        evidence=("evidence_at_o1_leaves_x_alone",),
        repair="It gives x no support, and m(~x) = m(~o1).",
        repaired=("only_evidence_against_o1_reaches_x",),
    ),
    Finding(
        "Proposition 2",
        Severity.CONDITION,
        "K is 0 when X surely holds and another objective surely fails.",
        evidence=("proposition_2_always_applies",),
        repair="K ≠ 0.",
        repaired=("proposition_2", "proposition_2_for_two_objectives"),
    ),
    Finding(
        "Notes, the frame of R",
        Severity.MISPRINT,
        "It lists (~x, o1, ~o2) twice.",
        evidence=("relation_as_printed",),
        repair="One of the two is (~x, ~o1, o2).",
        repaired=("relation",),
    ),
    Finding(
        "Notes, marginalization",
        Severity.MISPRINT,
        "The words say to sum the sets that meet the target. The formula under them is right.",
        evidence=("marginal_sums_the_sets_that_meet",),
        repair="Sum the sets whose projection is the target.",
        repaired=("marginal_sums_the_sets_that_project",),
    ),
)

PAPER = Paper(
    name="srivastava-shenoy",
    authors="Srivastava and Shenoy",
    title="Notes on propagation in AND-trees",
    notation="arrow",
    sections=(
        PaperSection(
            "The AND node and the remarks",
            PAPER_DIRECTORY / "and_node.claim",
        ),
        PaperSection(
            "The propositions",
            PAPER_DIRECTORY / "propositions.claim",
            (
                propositions.proposition_1,
                propositions.proposition_2,
                propositions.propagation_in_a_deeper_tree,
            ),
        ),
    ),
    findings=FINDINGS,
    unproved_reasons=dict.fromkeys(
        ("proposition_2_for_two_objectives",),
        "Three binary variables have 8 worlds, so the search has decided every instance that there is.",
    ),
)
