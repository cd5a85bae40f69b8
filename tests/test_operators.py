"""Each field of the operator table against the behaviour of the backends, on an example of every operator."""

import random
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf
from typing import get_args

import pytest

import separoid
from counterexamples.batches import frames, tensors
from counterexamples.batches.evaluator import BatchEvaluator
from counterexamples.portfolio import ValueSearch
from exact.claims.definedness import may_be_undefined
from exact.claims.operators import OPERATORS, Backend, Partiality, Sign, is_declined, is_match, is_partial, list_sorts
from exact.claims.reader import read_claims
from exact.claims.reference import partitions
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC, FrameMismatchError, UndefinedTermError
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.reference.operations import Operations
from exact.claims.reference.tables import Table
from exact.claims.schemas import iter_instantiations
from exact.claims.terms import EVENT, NUMBER, SET, TRUTH, VALUATIONS, ClaimStep, Op, Term
from exact.claims.traversal import find_free_names, iter_subterms
from proofs.kernel import CertificateError
from proofs.kernel.expressions import translate_term
from proofs.kernel.translation import translate_parameters
from separoid.audit.differential import find_library_function
from separoid.rendering.formulas import FormulaWriter

PARAMETERS = (
    "A: Frame, B: Frame, S: Subset[A], T: Subset[B], s: Weight, t: Weight, "
    "p: Potential[A], r: Potential[B], m: Mass[A], n: Mass[B]"
)
# Each subterm whose free names are parameters is an example of its operator. A new operator needs one.
EXPRESSIONS = """
    commute(A, B); S < T | S; A <= B; s <= t; s < t; (A, S)[0]; S if A <= B else T; [S] + subsets(A); len(A)
    selections([[S]]); dempster(p, r); S <= T; A == B
    not S; S and A <= B; S or A <= B; all(x <= S for x in A); any(x <= S for x in A); defined(s / t); p == r
    independent(A, B); positive(p); positive(m); factorizes(p, [A, B]); specializes(m, n)
    s + t; s - t; s * t; s ** -2; s ** 2; abs(s - t); len(A) + 1; len(A) - 2; len(A) * 2; abs(len(A) - 2); len(A) < 2
    len(A) <= 2; sum(len(F) for F in [A, B]); prod(len(F) for F in [A, B]); sum(p[x] for x in A); prod([s, t])
    min(s, t); max(s, t); min(p[x] for x in elements(S, A)); max(p[x] for x in elements(S, A))
    p[S]; m[S]; m[T]; total(p); bel(m, T); pl(m, T); q(m, T)
    bottom; A | B; A & B; join(F for F in [A, B]); family([A, B]); domain(p); empty; S & T; S | T; ~S
    union(x for x in elements(S, B)); transport(S, B); solutions(p, T); subsets(A); focal(m)
    unit(p); null(p); set_potential(A, [(T, s)]); potential(A, [(x, s) for x in A]); p * r; m * n; p + r; p + p
    p ** 2
    p ** (len(A) - 2); prod(v for v in [p, r]); sum(v for v in [p, r]); s * p; transport(p, B); normalize(p)
    inverse(p); support(p); m / n; contour(m); log2(s); entropy(p, B)
"""
SCHEMA_TEXT = """
@claim
def c(I: Tree, A: {i: Frame for i in I}, p: {i: Potential[A[i]] for i in I}, j: Member[I], k: Member[I]):
    assert defined((A[j], [i for i in I], neighbours(j), branch(j, k), collect(p, j)))


@claim
def d(I: Indices, A: Frame, p: {i: MinPossibility[A] for i in I}):
    assert defined(prod(p))

@claim
def e(I: Indices, A: Frame, m: {i: Mass[A] for i in I}):
    assert defined(pcr5(m))
"""
ASSERTIONS = [f"    assert defined([{text}])\n" for text in EXPRESSIONS.replace("\n", ";").split(";") if text.strip()]
(CLAIM,) = read_claims(f"@claim\ndef c({PARAMETERS}):\n{''.join(ASSERTIONS)}")
SCHEMA, LIFTED_SCHEMA, ORDERED_SCHEMA = read_claims(SCHEMA_TEXT)
SCHEMA_OPERATORS = {"indices", "at", "neighbours", "branch", "collect", "lifted", "in_turn"}
CONFIGURATION = Instance(3, {"A": (1, 6), "B": (3, 4)})


def collect_examples():
    examples = defaultdict(list)
    for claim in CLAIM, SCHEMA, LIFTED_SCHEMA, ORDERED_SCHEMA:
        parameter_names = {parameter.name for parameter in claim.parameters}
        for term in iter_subterms(*(step.term for step in claim.steps), select_children=lambda term: term.args):
            if find_free_names(term) <= parameter_names and claim.is_schema == (term.op in SCHEMA_OPERATORS):
                examples[term.op] += [term] * (term not in examples[term.op])
    return examples


EXAMPLES = collect_examples()
EVALUATED_OPERATORS = [op for op in OPERATORS if op not in SCHEMA_OPERATORS]


def draw_instance(rng):
    """Return values for the parameters of CLAIM, with many zeros."""
    values = {name: rng.choice([(7,), (1, 6), (3, 4), (1, 2, 4)]) for name in "AB"}
    for parameter in CLAIM.parameters[2:]:
        sort, frame = parameter.kind.sort, values[parameter.frame.value] if parameter.frame else None
        if sort == EVENT:
            values[parameter.name] = rng.choice(partitions.subsets(frame))
        elif sort == NUMBER:
            values[parameter.name] = Fraction(rng.randrange(3), 2)
        else:
            events = partitions.subsets(frame) if sort == SET else frame
            values[parameter.name] = Table(sort, frame, {event: rng.choice([0, 0, 1, 3]) for event in events})
    return Instance(3, values)


INSTANCES = [draw_instance(rng) for rng in map(random.Random, range(60))]


def evaluate_or_get_error(term, instance, evaluator=Evaluator(CLAIM)):  # noqa: B008
    try:
        return evaluator.evaluate_term(term, instance)
    except (UndefinedTermError, FrameMismatchError) as error:
        return type(error)


def is_error(value):
    return isinstance(value, type)


def list_numbers(value, sort):
    if sort in VALUATIONS:
        return list(value.values.values())
    if sort.name in ("bag", "tuple"):
        item_sorts = sort.parts * len(value) if sort.name == "bag" else sort.parts
        return [number for pair in zip(value, item_sorts, strict=True) for number in list_numbers(*pair)]
    return [value] if sort == NUMBER else []


def test_the_table_has_a_row_and_an_example_for_each_operator():
    assert sorted(OPERATORS) == sorted(get_args(Op.__value__)) == sorted(EXAMPLES)


@pytest.mark.parametrize("op", OPERATORS)
def test_the_examples_have_the_signature(op):
    operator = OPERATORS[op]
    for term in EXAMPLES[op]:
        assert is_match(term.sort, operator.result or term.args[0].sort)
        if operator.operands is not None:
            assert all(map(is_match, [arg.sort for arg in term.args], operator.operands, strict=True))


@pytest.mark.parametrize("op", EVALUATED_OPERATORS)
def test_partiality_and_sign_agree_with_the_reference_evaluator(op):
    operator, errors = OPERATORS[op], set()
    for term in EXAMPLES[op]:
        is_structural = op in ("call", "let", "for")  # these can fail in a body, which is not a value of an operand
        for instance in INSTANCES[: 0 if is_structural else None]:
            operands = [evaluate_or_get_error(arg, instance) for arg in term.args]
            if any(map(is_error, operands)):
                continue
            if is_error(value := evaluate_or_get_error(term, instance)):
                errors.add(value)
                assert value is FrameMismatchError or (is_partial(term) and may_be_undefined(term))
                continue
            inputs = [
                x for arg, operand in zip(term.args, operands, strict=True) for x in list_numbers(operand, arg.sort)
            ]
            outputs = list_numbers(value, term.sort)
            assert operator.sign is not Sign.NO_NUMBERS or not outputs
            if operator.sign is Sign.NON_NEGATIVE or (operator.sign is Sign.PRESERVED and min(inputs, default=0) >= 0):
                assert min(outputs, default=0) >= 0
    expected_errors = {Partiality.TOTAL: set(), Partiality.FRAME_MISMATCH: {FrameMismatchError}}
    assert errors == expected_errors.get(operator.partiality, {UndefinedTermError})


@pytest.mark.parametrize("op", [op for op in EVALUATED_OPERATORS if OPERATORS[op].laws])
def test_the_laws_hold_in_the_reference_evaluator(op):
    equations = []
    for term in EXAMPLES[op]:
        if OPERATORS[op].is_commutative:
            equations.append((term, replace(term, args=term.args[::-1])))
        if OPERATORS[op].is_associative:
            a, b = term.args
            equations.append((replace(term, args=(term, a)), replace(term, args=(a, replace(term, args=(b, a))))))
    for sides in equations:
        is_equal = Operations(EXACT_ARITHMETIC, None).get_equality(sides[0].sort)
        for instance in INSTANCES[:15]:
            left, right = (evaluate_or_get_error(side, instance) for side in sides)
            assert is_error(left) and is_error(right) if is_error(left) or is_error(right) else is_equal(left, right)


def run_batch_evaluator(term):
    arrays = {name: frames.from_partitions(3, [frame]) for name, frame in CONFIGURATION.values.items()}
    environment = arrays | {"S": arrays["A"][0], "T": arrays["B"][0]}
    for parameter in CLAIM.parameters:
        if parameter.kind.sort in VALUATIONS:
            frame = arrays[parameter.frame.value]
            environment[parameter.name] = tensors.build_parameter(parameter.name, parameter.kind.sort, frame)
    with suppress(frames.UnsupportedTerm):
        BatchEvaluator(3, 1, inf).evaluate(term, environment, asserted=True)
        return True
    return False


def run_symbolic_deciders(term):
    """Whether a tautology that evaluates `term` is decided for all values."""
    names = {"A", "B", "s", *find_free_names(term)}
    is_defined = Term("defined", TRUTH, (term,))
    tautology = Term("or", TRUTH, (is_defined, Term("constant", TRUTH, value=True)))
    parameters = tuple(parameter for parameter in CLAIM.parameters if parameter.name in names)
    claim = replace(CLAIM, parameters=parameters, steps=(ClaimStep("assert", tautology),))
    with suppress(FrameMismatchError):
        return ValueSearch(claim).decide_all_values(Instance(2, {"A": (1, 2), "B": (3,)}), effort=2).is_decided
    return False


def run_kernel_translation(term):
    _, context = translate_parameters(CLAIM, ("A", "B", (1, 2)))
    with suppress(CertificateError):
        value = translate_term(term, context).value
        return term.sort != TRUTH or value.op != "unknown"
    return False


def has_own_notation(term):
    class Writer(FormulaWriter):
        def _typeset_call(self, subterm):
            called_terms.append(subterm)
            return super()._typeset_call(subterm)

    called_terms = []
    assert Writer("operator", "I").typeset_term(term)
    return term not in called_terms


IS_SUPPORTED = {
    Backend.LIBRARY: lambda term: find_library_function(term) is not None,
    Backend.BATCH: run_batch_evaluator,
    Backend.SYMBOLIC: run_symbolic_deciders,
    Backend.KERNEL: run_kernel_translation,
    Backend.TYPESETTING: has_own_notation,
}


def find_disagreeing_backends(op):
    """Return the backends that neither support nor decline `op`, or that do both."""
    declined_by = OPERATORS[op].declined_by
    backends = [Backend.TYPESETTING] if op in SCHEMA_OPERATORS else IS_SUPPORTED
    return [
        backend for backend in backends if any(map(IS_SUPPORTED[backend], EXAMPLES[op])) == (backend in declined_by)
    ]


@pytest.mark.parametrize("op", OPERATORS)
def test_each_backend_either_supports_or_declines_the_operator(op):
    assert not find_disagreeing_backends(op), "implement the operator there, or correct `declined_by` in its row"


def test_a_new_row_fails_until_each_backend_supports_or_declines_it(monkeypatch):
    row = OPERATORS["total"]._replace(name="spread", usage="spread(v)", declined_by=Backend.NONE)
    monkeypatch.setitem(OPERATORS, "spread", row)
    monkeypatch.setitem(EXAMPLES, "spread", [replace(EXAMPLES["total"][0], op="spread")])
    with pytest.raises(KeyError):
        evaluate_or_get_error(EXAMPLES["spread"][0], INSTANCES[0])
    monkeypatch.delitem(IS_SUPPORTED, Backend.SYMBOLIC)  # it runs the reference evaluator's implementation
    assert find_disagreeing_backends("spread") == list(IS_SUPPORTED)
    monkeypatch.setitem(OPERATORS, "spread", row._replace(declined_by=~Backend.NONE))
    assert not find_disagreeing_backends("spread")


def test_the_reference_evaluator_declines_only_what_instantiation_removes():
    assert {op for op, operator in OPERATORS.items() if Backend.REFERENCE in operator.declined_by} == SCHEMA_OPERATORS
    for _, claim in [*iter_instantiations(SCHEMA, 3), *iter_instantiations(ORDERED_SCHEMA, 3)]:
        assert not any(is_declined(term, Backend.REFERENCE) for term in iter_subterms(claim.steps[0].term))


@pytest.mark.parametrize("op", [op for op in OPERATORS if Backend.INDUCTION not in OPERATORS[op].declined_by])
def test_induction_supports_only_total_operators_that_keep_valuations_non_negative(op):
    operator = OPERATORS[op]
    assert operator.partiality is Partiality.TOTAL or op == "repeat"  # whose exponent is checked to be natural
    if op != "repeat" and set(list_sorts(operator.result or operator.operands[0])) & set(VALUATIONS):
        assert operator.sign in (Sign.NON_NEGATIVE, Sign.PRESERVED)
        assert NUMBER not in {sort for pattern in operator.operands for sort in list_sorts(pattern)}


def test_a_claim_with_an_operator_that_the_deciders_decline_is_only_tested(monkeypatch, tmp_path):
    path = tmp_path / "c.claim"
    path.write_text("@claim(worlds=2)\ndef c(A: Frame, m: Mass[A]):\n    assert specializes(m, unit(m))\n")
    assert separoid.check(path, proof=False)[0].decided == 2
    row = OPERATORS["specializes"]
    monkeypatch.setitem(OPERATORS, "specializes", row._replace(declined_by=row.declined_by | Backend.SYMBOLIC))
    (result,) = separoid.check(path, proof=False, workers=1)
    assert (result.verdict, result.decided or 0) == ("tested", 1)  # on one world there is only one mass
