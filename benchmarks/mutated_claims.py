"""Random mutants of the textbook theorems, to test that the calculus of sums proves nothing false.

    python -m benchmarks.mutated_claims 20000

A mutant differs from a theorem in up to three places, so most are false by a narrow margin and many are still true.
Each one that is proved is run by the reference evaluator on small instances.
"""

import ast
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

from counterexamples.small_instances import run_small_instances
from exact.budget import Budget
from exact.claims.reader import read_claims
from exact.claims.reference.evaluator import FrameMismatchError
from exact.claims.terms import Claim
from exact.errors import SeparoidError
from proofs.kernel.sums.checker import check_sum_certificate
from proofs.search.sums.prover import find_sum_certificate

THEOREM_DIRECTORY = Path(__file__).resolve().parents[1] / "tests" / "proofs" / "sums"
PROOF_WORK = 6_000

# Any name or operator in one of these groups may be replaced by another of the group.
_NAME_GROUPS = [
    ("bel", "pl", "q", "implicability", "canonical_weight"),
    ("dempster", "disjunctive", "yager", "dubois_prade", "pcr5", "cautious", "remove", "old_compose"),
    ("bayesian", "consonant", "nondogmatic", "categorical", "simple", "proper", "positive"),
    ("pignistic", "contour", "plausibility_transform"),
    ("specializes", "conflict_free"),
    ("min", "max"),
    ("all", "any"),
    ("Mass", "SetPotential", "SignedMass"),
    ("Distribution", "Potential"),
    ("Frame", "Variable"),
    ("Subset", "Element"),
    ("S", "T", "U", "everything", "empty"),
    ("m", "n", "k"),
    ("p", "r"),
    ("a", "b"),
    ("A", "B", "bottom"),
    ("X", "Y", "Z"),
]
_OPERATOR_GROUPS = [
    (ast.BitAnd, ast.BitOr, ast.Sub),
    (ast.Add, ast.Sub, ast.Mult, ast.Div),
    (ast.Eq, ast.LtE, ast.GtE, ast.Lt, ast.Gt, ast.NotEq),
    (ast.And, ast.Or),
]
# A name may be replaced by one of these terms, in one place or in all.
_TERMS = {
    "STU": ["~{}", "{} & S", "{} | S", "{} - T", "transport({}, B)", "({} or everything)"],
    "mnk": ["discount({}, 0.5)", "{} * m", "negation({})", "normalize({})", "transport({}, B)", "2 * {} - m", "{} / n"],
    "pr": ["{} * p", "normalize({})", "support({})", "{} - r", "transport({}, B)"],
    "abt": ["1 - {}", "{} * {}", "2 * {}", "1 / {}"],
}


@cache
def _load_theorems() -> list[tuple[str, ast.FunctionDef]]:
    """Return each theorem with the definitions of its file."""
    theorems = []
    for path in sorted(THEOREM_DIRECTORY.glob("*theorems.claim")):
        functions = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.FunctionDef)]
        definitions = "\n".join(ast.unparse(node) for node in functions if not node.decorator_list)
        theorems += [(definitions, node) for node in functions if node.decorator_list]
    return theorems


def _mutate_node(function: ast.FunctionDef, node: ast.AST, random: Random) -> None:
    def replace_operator[Operator](operator: Operator) -> Operator:
        groups: list[tuple[type, ...]] = [group for group in _OPERATOR_GROUPS if type(operator) in group]
        return random.choice(random.choice(groups))() if groups else operator

    match node:
        case ast.Name(name) if random.random() < 0.5 and (
            terms := next((_TERMS[k] for k in _TERMS if name in k), None)
        ):
            term = "(" + random.choice(terms).replace("{}", name) + ")"
            uses = [n for step in function.body for n in ast.walk(step) if isinstance(n, ast.Name) and n.id == name]
            for use in uses if random.random() < 0.7 else [node]:
                use.id = term
        case ast.Name(name):
            node.id = random.choice(next((group for group in _NAME_GROUPS if name in group), (name,)))
        case ast.BinOp() | ast.BoolOp():
            node.op = replace_operator(node.op)
        case ast.Compare():
            node.ops[-1] = replace_operator(node.ops[-1])
        case ast.Constant(int(value)):
            node.value = value + random.choice([-1, 1])
        case ast.comprehension():
            node.ifs = []
        case ast.Expr():
            node.value = ast.parse("assume(True)", mode="eval").body


def generate_mutant(seed: int) -> Claim:
    """Return the first well-formed mutant that `seed` gives."""
    random = Random(seed)
    while True:
        definitions, original = random.choice(_load_theorems())
        function = deepcopy(original)
        for _ in range(random.choice([1, 1, 2, 2, 3])):
            _mutate_node(function, random.choice(list(ast.walk(function))), random)
        if (text := ast.unparse(function)) != ast.unparse(original):
            with suppress(SeparoidError):
                return replace(read_claims(f"{definitions}\n{text}\n")[0], where_defined=random.random() < 0.3)


def is_refuted(claim: Claim) -> bool:
    """Whether a small instance makes `claim` false, or undefined against its convention, or does not fit."""
    faults = ("fails",) if claim.where_defined else ("fails", "undefined")
    try:
        return any(outcome.status in faults for _, outcome in run_small_instances(claim))
    except FrameMismatchError:
        return True


def count_outcomes(seeds: Iterable[int]) -> Counter[str]:
    """Count the mutants of `seeds` that are unproved, proved, and proved although false ("unsound")."""
    outcomes = Counter[str]()
    for seed in seeds:
        claim = generate_mutant(seed)
        certificate = find_sum_certificate(claim, Budget(PROOF_WORK)).certificate
        if certificate is not None:
            check_sum_certificate(claim, certificate)
        outcome = "unproved" if certificate is None else "unsound" if is_refuted(claim) else "proved"
        outcomes[outcome] += 1
        if outcome == "unsound":
            print(claim.text, flush=True)
    return outcomes


if __name__ == "__main__":
    result = count_outcomes(range(*map(int, sys.argv[1:])))
    print(dict(result))
    sys.exit(result["unsound"] > 0)
