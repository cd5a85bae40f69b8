"""The 18,478 conditional independence structures of four discrete variables (Matúš, 1999; Šimeček, 2006).

A structure is a bitmask of the 24 elementary statements. The candidates are the structures that satisfy every proved
implication. While one of them is not an intersection of the structures of counterexamples, it suggests an
implication, which the product must prove or refute. At the end the candidates are exactly the representable ones.
"""

from itertools import combinations, permutations

import numpy as np

import separoid
from exact.claims.reader import read_claims
from exact.claims.reference.evaluator import Evaluator

NAMES = "XYZU"
STATEMENTS = [
    (frozenset(pair), frozenset(given))
    for pair in combinations(NAMES, 2)
    for size in range(3)
    for given in combinations(sorted(set(NAMES) - set(pair)), size)
]
ALL = (1 << len(STATEMENTS)) - 1
PERMUTATIONS = [
    [STATEMENTS.index(tuple(frozenset(map(renaming.get, part)) for part in statement)) for statement in STATEMENTS]
    for renaming in (dict(zip(NAMES, order, strict=True)) for order in permutations(NAMES))
]


def list_indices(structure):
    return [index for index in range(len(STATEMENTS)) if structure >> index & 1]


def list_images(structure):
    return [sum(1 << permutation[index] for index in list_indices(structure)) for permutation in PERMUTATIONS]


def write_claim(premises, conclusions):
    def write(index):
        pair, given = map(sorted, STATEMENTS[index])
        return f"conditionally_independent(p, {pair[0]}, {pair[1]}, given={' | '.join(given) or 'bottom'})"

    lines = [f"    assume({write(index)})\n" for index in list_indices(premises)]
    lines += [f"    assert {write(index)}\n" for index in list_indices(conclusions)]
    return (
        f"@claim\ndef c({', '.join(f'{name}: Variable' for name in NAMES)}, p: Distribution[X | Y | Z | U]):\n"
        + "".join(lines)
    )


def compute_structure(instance):
    (claim,) = read_claims(write_claim(0, ALL))
    evaluator = Evaluator(claim)
    return sum(evaluator.evaluate_term(step.term, instance) << index for index, step in enumerate(claim.steps))


def close(structures, known):
    """Return, for each of `structures`, the intersection of the `known` ones that contain it."""
    result = np.full_like(structures, ALL)
    for other in known:
        result[structures & ~np.int32(other) == 0] &= other
    return result


def test_proofs_and_counterexamples_give_the_18478_structures():
    known, implications, candidates = set(), [], np.zeros(1, np.int32)
    # The statements are added one at a time, so that the candidates stay few.
    for count in range(1, len(STATEMENTS) + 1):
        universe = (1 << count) - 1
        candidates = np.concatenate([candidates, candidates | 1 << count - 1])
        pending = implications
        while True:
            for premises, conclusion in pending:
                if not (premises | conclusion) & ~universe:
                    candidates = candidates[(candidates & premises != premises) | (candidates & conclusion != 0)]
            unexplained = candidates[close(candidates, known) & universe != candidates]
            if not len(unexplained):
                break
            premises = int(unexplained[np.bitwise_count(unexplained).argmin()])
            conclusion = 1 << list_indices(int(close(np.array([premises], np.int32), known)[0]) & ~premises)[0]
            (result,) = separoid.check(write_claim(premises, conclusion), workers=1)
            assert result.verdict in ("proved", "refuted"), result.claim.text
            pending = []
            if result.verdict == "proved":
                pending = list(zip(list_images(premises), list_images(conclusion), strict=True))
                implications = implications + pending
            else:
                known |= set(list_images(compute_structure(result.counterexample.instance)))
    assert len(candidates) == 18_478
    irreducible = [s for s in known if close(np.array([s], np.int32), known - {s})[0] != s]
    assert len(irreducible) == 91
    assert len({min(list_images(structure)) for structure in irreducible}) == 13
