"""Seeded random schemas: none that is proved for all sizes may have a counterexample among its small cases.

Run `python -m benchmarks.random_schemas COUNT`.
"""

import math
import random
import sys
from collections import Counter
from collections.abc import Iterator

from counterexamples.results import SearchOptions
from counterexamples.search.driver import falsify
from exact.claims import schemas
from exact.claims.reader import read_claims
from exact.claims.terms import Claim
from proofs.methods.index_partitions import MethodNotApplicableError
from proofs.methods.proof import derive_obligations
from proofs.search.prover import prove

# A true schema, with the mutations that may be made at each [a ~ b ~ c]. The first choice is the true one.
_HEAD = "I: Indices, L: Frame, A: {i: Frame for i in I}, k: Member[I], "
_SOME = "for i in I[ ~ if i != k ~ if i == k]"
_OTHERS = "for i in I[ if i != k ~  ~ if i == k]"
_PAIRWISE = "all(independent(A[i], A[j], given=L) for i in I for j in I if i != j)"
_ONE_BY_ONE = "all(independent(A[i], A[k], given=L) for i in I if i != k)"
_SPLIT = "independent(A[k], join(A[i] for i in I if i != k), given=L)"
_INDEPENDENT = f"assume([independent(A, given=L) ~ independent(A) ~ {_PAIRWISE} ~ {_ONE_BY_ONE} ~ {_SPLIT} ~ True])"
_FACTORS = "p: {i: [Potential ~ MaxPotential ~ SetPotential][A[i] | L] for i in I}"
_TREE = "T: Tree, A: {v: Frame for v in T}, "
_EDGES = "all(independent(join(A[u] for u in branch(w, v)), A[w], given=A[v]) for v in T for w in neighbours(v))"
_LOCAL = "all(independent([A[w] for w in neighbours(v)], given=A[v]) for v in T)"
_MARKOV = f"assume([markov(A) ~ {_EDGES} ~ {_LOCAL} ~ True])"
TEMPLATES = [
    (
        _HEAD,
        _INDEPENDENT,
        f"independent([A[i][ ~ | L ~ | A[k]] {_SOME}][ ~ + [L] ~ + [A[k]]], given=[L ~ bottom ~ A[k]])",
    ),
    (_HEAD + _FACTORS, _INDEPENDENT, f"transport(prod(p[i] {_SOME}), L) == prod(transport(p[i], [L ~ A[i]]) {_SOME})"),
    (_HEAD + _FACTORS, _INDEPENDENT, f"transport(prod(p), A[k] | L) == p[k] * prod(transport(p[i], L) {_OTHERS})"),
    (
        _HEAD + "p: {i: Potential[A[i] | L] for i in I}",
        _INDEPENDENT,
        "prod(p) * transport(prod(p), L) ** [(len(I) - 1) ~ len(I) ~ 1 ~ 2] == "
        f"prod(transport(prod(p), A[i] | L) {_SOME})",
    ),
    (_HEAD + "p: {i: Potential[A[i]] for i in I}", "assume(True)", f"factorizes(prod(p)[ ~ * p[k]], [A[i] {_SOME}])"),
    (
        _HEAD + "p: {i: Potential[A[i]] for i in I}",
        "[assume(True) ~ unused = normalize(p[k]) ~ assume(defined(normalize(p[k]))) ~ assert normalize(p[k]) == p[k]]",
        "[transport(prod(p), join(A)) == prod(p) ~ prod(p) != null(prod(p)) ~ prod(p) ** (len(I) - 2) == prod(p)"
        " ~ prod(p) ** (len(I) - 2) != null(prod(p)) or True]",
    ),
    (
        _TREE + "p: {v: [Potential ~ MaxPotential][A[v]] for v in T}, k: Member[T]",
        _MARKOV,
        "collect(p, k) == transport(prod(p[v] for v in T[ ~ if v != k]), [A[k] ~ bottom])",
    ),
    (
        _TREE,
        _MARKOV,
        "all(independent([A[v] ~ join(A[u] for u in branch(w, v))], join(A[u] for u in [branch(v, w) ~ T]), "
        "given=[A[w] ~ A[v] ~ bottom]) for v in T for w in neighbours(v))",
    ),
    (
        _TREE + "k: Member[T]",
        _MARKOV,
        "all(independent([join(A[u] for u in branch(v, w) if u != k) for w in neighbours(v)], "
        "given=[A[v] ~ A[k]]) for v in T[ if v != k ~  ~ if len(neighbours(v)) == 1])",
    ),
]


def _instantiate_template(template: str, generator: random.Random) -> str:
    """Return `template` with each bracket that has a top-level ~ replaced by one of its alternatives."""
    stack = [[""]]
    for character in template:
        if character == "[":
            stack.append([""])
        elif character == "]":
            choices = stack.pop()
            choice = choices[0] if generator.random() < 0.5 else generator.choice(choices)
            stack[-1][-1] += f" {choice} " if len(choices) > 1 else f"[{choice}]"
        elif character == "~":
            stack[-1].append("")
        else:
            stack[-1][-1] += character
    return stack[0][0]


def generate_schemas(count: int, seed: int = 0) -> Iterator[Claim]:
    generator, seen = random.Random(seed), set()
    for _ in range(count):
        parameters, assumption, conclusion = generator.choice(TEMPLATES)
        parameters, step, conclusion = (
            _instantiate_template(part, generator) for part in (parameters, assumption, conclusion)
        )
        text = f"@claim(samples=4)\ndef c({parameters}):\n    {step.strip()}\n    assert {conclusion}"
        if text not in seen:
            seen.add(text)
            yield from read_claims(text)


def is_proved_for_all_sizes(schema: Claim) -> bool:
    for method in ("uniform", "merging", "splitting"):
        try:
            if all(
                prove(obligation.claim).certificate is not None for obligation in derive_obligations(schema, method)
            ):
                return True
        except MethodNotApplicableError:
            continue
    return False


def is_refuted(schema: Claim) -> bool:
    """Whether a case of `schema` has a counterexample: on up to 4 worlds for 3 indices, or up to 2 worlds for 5."""
    results = (
        falsify(case, SearchOptions(timeout=math.inf, max_worlds=worlds, worker_count=1))
        for size, worlds in [(5, 2), (3, 3 if "p:" in schema.text else 4)]
        for _, case in schemas.iter_instantiations(schema, size)
    )
    return any(result.counterexample or result.undefined_example for result in results)


if __name__ == "__main__":
    outcome_counts = Counter(
        (is_proved_for_all_sizes(each), is_refuted(each)) for each in generate_schemas(int(sys.argv[1]))
    )
    for (proved, refuted), number in sorted(outcome_counts.items()):
        print(f"{number} {'proved' if proved else 'not proved'} and {'refuted' if refuted else 'not refuted'}")
    sys.exit(outcome_counts[True, True] > 0)
