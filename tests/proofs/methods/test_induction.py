import pytest

from benchmarks.random_schemas import generate_schemas, is_proved_for_all_sizes, is_refuted
from exact.claims import schemas, tree_shapes
from exact.claims.reader import read_claims
from proofs.methods import induction
from proofs.methods.index_partitions import IndexPartition
from separoid import check

FAMILY = "I: Indices, L: Frame, A: {i: Frame for i in I}, p: {i: Potential[A[i]] for i in I}, k: Member[I]"
TREE = "T: Tree, A: {v: Frame for v in T}, p: {v: Potential[A[v]] for v in T}, k: Member[T]"


def make_claim_text(parameters, assumption, conclusion):
    return f"@claim(samples=4)\ndef c({parameters}):\n    assume({assumption})\n    assert {conclusion}\n"


@pytest.mark.parametrize(
    ("method", "schema"),
    [
        (
            "uniform",
            make_claim_text(FAMILY, "independent(A, given=L)", "independent([A[i] for i in I if i != k], given=L)"),
        ),
        (
            "merging",
            make_claim_text(
                FAMILY, "independent(A, given=L)", "transport(prod(p), L) == prod(transport(r, L) for r in p)"
            ),
        ),
        ("splitting", make_claim_text(TREE, "markov(A)", "collect(p, k) == transport(prod(p), A[k])")),
    ],
)
def test_each_method_proves_for_all_sizes(method, schema):
    (result,) = check(schema)
    assert (result.verdict, result.scope, result.proof.method) == ("proved", None, method)


@pytest.mark.parametrize(
    "schema",
    [
        make_claim_text(FAMILY, "True", "not len(I) == 9"),
        make_claim_text(FAMILY, "not len(I) == 1", "len(I) == 2 or len(I) == 3 or len(I) == 4 or len(I) == 5"),
        make_claim_text(FAMILY, "True", "prod(p[k] for i in I) == p[k] or prod(p[k] for i in I) == p[k] * p[k]"),
        make_claim_text(FAMILY, "all(independent(A[i], A[j]) for i in I for j in I if i != j)", "independent(A)"),
        make_claim_text(FAMILY, "True", "join(A[i] & A[j] for i in I for j in I if i != j) == join(A)"),
        make_claim_text(TREE, "True", "all(v == k or v in neighbours(k) for v in T)"),
        make_claim_text(TREE, "True", "all(not len(neighbours(v)) == 9 for v in T)"),
        make_claim_text(TREE, "all(A[w] <= A[k] for w in neighbours(k))", "all(A[v] <= A[k] for v in T)"),
    ],
)
def test_a_schema_that_fails_for_some_size_is_not_proved_for_all(schema):
    assert not is_proved_for_all_sizes(read_claims(schema)[0])


def test_index_partitions_of_two_nodes_cover_every_marked_tree():
    def classify_case(case):
        tree, (v, w) = tree_shapes.build_tree(case.size, case.edges), dict(case.members).values()
        distance = min(tree_shapes.compute_distances(tree, v)[w], 2)
        return distance, len(tree[v]) > (v != w), len(tree[w]) > (v != w)

    (schema,) = read_claims("@claim\ndef c(T: Tree, v: Member[T], w: Member[T]):\n    assert v == w")
    signatures = [
        (len(partition.nodes) - 1 + bool(partition.path_edge), 1 in partition.region_nodes, w in partition.region_nodes)
        for skeleton, w in IndexPartition(edges=()).iter_placements()
        for partition in skeleton.iter_region_choices()
    ]
    assert sorted(signatures) == sorted({classify_case(case) for case in schemas.iter_cases(schema, 6)})


def find_false_proofs(count):
    proved = [schema for schema in generate_schemas(count, seed=1) if is_proved_for_all_sizes(schema)]
    assert len(proved) > count // 20
    return (schema for schema in proved if is_refuted(schema))


def test_no_random_schema_is_both_proved_and_refuted():
    assert [schema.text for schema in find_false_proofs(16)] == []


def test_random_schemas_detect_dropped_region_independence(monkeypatch):
    original = induction._abstract_clause

    def drop_region_conditions(*arguments, **options):
        return [part for part in original(*arguments, **options) if not isinstance(part, str)]

    monkeypatch.setattr(induction, "_abstract_clause", drop_region_conditions)
    assert next(find_false_proofs(300), None) is not None
