"""The sections of Kohlas's paper, in order."""

from pathlib import Path

from proofs.papers.catalogue import Paper, PaperSection
from proofs.papers.kohlas import densities, examples, separoids
from proofs.papers.kohlas.findings import FINDINGS

PAPER_DIRECTORY = Path(__file__).parent
AXIOMS_DIRECTORY = PAPER_DIRECTORY.parent / "axioms"

PAPER = Paper(
    name="kohlas",
    authors="Kohlas",
    title="Probabilistic Argumentation and Information Algebras of Probability Potentials on Families of Compatible "
    "Frames",
    sections=(
        PaperSection(
            "Argumentation structures",
            PAPER_DIRECTORY / "argumentation.claim",
        ),
        PaperSection(
            "Frames and conditional independence",
            PAPER_DIRECTORY / "frames.claim",
            (separoids.c4_from_c5_and_c6, separoids.c4_from_c1_and_c6),
        ),
        PaperSection("The axioms of an information algebra", AXIOMS_DIRECTORY / "information_algebra.claim"),
        PaperSection("Set potentials and probability potentials", PAPER_DIRECTORY / "potentials.claim"),
        PaperSection("The axioms of a valuation algebra", AXIOMS_DIRECTORY / "valuation_algebra.claim"),
        PaperSection("Commutative families", PAPER_DIRECTORY / "commutative.claim"),
        PaperSection(
            "Densities",
            examples=(
                densities.combining_continuous_structures,
                densities.densities_are_closed_under_combination,
                densities.densities_are_closed_under_projection,
                densities.axioms_for_polynomials_times_gaussians,
                densities.conditionals_of_densities_are_densities,
                densities.theorem_9_for_gaussians,
            ),
        ),
        PaperSection("Conditioning and conditionals", PAPER_DIRECTORY / "conditioning.claim"),
        PaperSection("Factorization over two frames", PAPER_DIRECTORY / "factorization.claim"),
        PaperSection("Factorization over many frames", PAPER_DIRECTORY / "many_factors.claim"),
        PaperSection(
            "Markov trees and local computation",
            PAPER_DIRECTORY / "trees.claim",
            (examples.the_three_architectures, examples.local_computation_without_meets),
        ),
        PaperSection(
            "Most probable configurations",
            PAPER_DIRECTORY / "maximisation.claim",
            (examples.most_probable_configurations,),
        ),
    ),
    findings=FINDINGS,
    expected_failures=(
        "a3_2[Semiring]",
        "b3_2[Semiring]",
        "a4[Potential]",
        "a4[Semiring]",
        "a4_on_a_commutative_family[Potential]",
        "stability[Potential]",
    ),
    unproved_reasons={
        "a4_for_probability_only_if": "It needs an argument by counting, which the prover does not find.",
    },
)
