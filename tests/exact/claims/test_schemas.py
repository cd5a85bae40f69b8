from collections import Counter

from exact.claims import schemas, tree_shapes
from exact.claims.reader import read_claims
from exact.claims.reference.evaluator import replay_instance
from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import SUM
from exact.claims.traversal import iter_subterms

TREE_SCHEMA = """
@claim
def c(T: Tree, A: {v: Frame for v in T}, p: {v: Potential[A[v]] for v in T}, k: Member[T]):
    assume(markov(A))
    assert collect(p, k) == transport(prod(p), A[k])
"""


def test_the_counts_of_trees_are_the_published_ones():
    assert [len(tree_shapes.enumerate_trees(n)) for n in range(1, 9)] == [1, 1, 1, 2, 3, 6, 11, 23]  # OEIS A000055
    rooted = Counter(case.size for case in schemas.iter_cases(read_claims(TREE_SCHEMA)[0], 8))
    assert list(rooted.values()) == [1, 1, 2, 4, 9, 20, 48, 115]  # OEIS A000081


def test_members_range_over_every_pattern_of_equality():
    text = "@claim\ndef c(I: Indices, A: {i: Frame for i in I}, j: Member[I], k: Member[I]):\n    {}assert A[j] <= A[k]"
    (free,), (distinct,) = read_claims(text.replace("{}", "")), read_claims(text.replace("{}", "assume(j != k); "))
    assert [str(case) for case, _ in schemas.iter_instantiations(free, 2)] == [
        "n = 1, j = 1, k = 1",
        "n = 2, j = 1, k = 1",
        "n = 2, j = 1, k = 2",
    ]
    assert [str(case) for case, _ in schemas.iter_instantiations(distinct, 2)] == ["n = 2, j = 1, k = 2"]


def test_a_case_is_an_ordinary_claim_with_the_schemas_meaning():
    _, path = schemas.find_case(read_claims(TREE_SCHEMA)[0], "the tree 1-2, 2-3, k = 1")
    assert not {"at", "indices", "collect", "branch"} & {
        term.op for term in iter_subterms(*(s.term for s in path.steps))
    }

    def get_status(*frames):
        values = {f"A[{i}]": frame for i, frame in enumerate(frames, 1)}
        values |= {f"p[{i}]": Table(SUM, frame, {x: x + i for x in frame}) for i, frame in enumerate(frames, 1)}
        return replay_instance(path, Instance(2, values)).status

    assert get_status((1, 2), (1, 2), (3,)) == "holds"
    assert get_status((1, 2), (3,), (1, 2)) == "unmet"
