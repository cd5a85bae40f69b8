"""The trusted part against brute force: constructors keep values, axioms hold, and the translation means the claim.

`RANDOM_TERMS=5000 pytest tests/proofs/sums/test_soundness.py` makes a longer run.
"""

import inspect
import os
import textwrap
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from exact.claims.reader import read_claims
from exact.claims.reference.evaluator import Evaluator, FrameMismatchError, UndefinedTermError
from exact.claims.reference.tables import Table
from exact.claims.terms import PARAMETER_KINDS, SET, ParameterKind
from proofs.kernel import CertificateError
from proofs.kernel.sums import axioms, checker, operations, terms, translation, values
from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.terms import bind_variables, clear_caches, list_subterms, make_node, make_variable
from tests.proofs.kernel import random_terms
from tests.proofs.sums.interpreter import Model, X, Y, generate_model, is_zero, list_upward_families
from tests.proofs.sums.random_nodes import TermGenerator

TRIAL_COUNT = int(os.environ.get("RANDOM_TERMS", "150"))
MODELS_PER_TRIAL = 4
MAX_MUTANT_TRIALS = 3_000


def find_constructor_fault(seed):
    generator = TermGenerator(seed)
    pair = (generator.generate_number if seed % 2 else generator.generate_formula)(generator.random.choice([2, 3]))
    for index in range(MODELS_PER_TRIAL):
        model = generate_model(seed * MODELS_PER_TRIAL + index)
        value = model.evaluate(pair.simplified)
        if not is_zero(value - model.evaluate(pair.literal)) or (pair.simplified.is_nonnegative and value < 0):
            return pair
    return None


def generate_operands(name, generator):
    """Random operands for the axiom `name`, which often come near the limits of what it accepts."""
    random = generator.random

    def number(depth=1):
        return generator.generate_number(depth).simplified

    def formula(depth=2):
        return generator.generate_formula(depth).simplified

    def under(variables, generate):
        return generator.generate_under(variables, generate, is_counted=random.random() < 0.9)

    def choose_part(node, *ops):
        parts = sorted((p for p in list_subterms(node) if p.op in ops and terms.is_closed(p)), key=terms.get_order)
        return random.choice(parts or [node])

    variable, subset = generator.make_variable(random.choice(["point", "subset"])), generator.make_variable("subset")
    point = generator.make_variable("point", subset.frame)
    match name:
        case "instance" | "witness":
            existential = bind_variables("exists", (variable,), under([variable], formula))
            value = generator.choose_point(0) if variable.op == "point" else generator.generate_event(2).simplified
            return (existential, value) if name == "instance" else (existential,)
        case "congruence":
            old = choose_part(body := formula(3), "point", "subset", "entry", "sum", "exists", "member")
            makers = {
                "point": lambda: generator.choose_point(0),
                "event": lambda: generator.generate_event(2).simplified,
            }
            return body, ((old, (makers | {"atom": number}).get(terms.get_sort(old), formula)()),)
        case "mix":
            return (tuple((random.choice([X, Y, X | Y, *generator.frames]), point) for point in generator.scope[:2]),)
        case "definition":
            node = random.choice([number(2), number(2), nf.make_log(number(2)), formula(1)])
            return (choose_part(node, "equal", "log", "entry", "sum", "product", "maximum"),)
        case "arithmetic":
            relations, a = list(axioms.RELATIONS), number(0)
            factors = [(random.choice(relations), nf.scale(random.choice([1, -1]), a)) for _ in range(4)]
            multipliers = [random.choice([nf.ONE, nf.ONE, nf.ONE, nf.make_constant(-1), a]) for _ in range(2)]
            return (tuple((m, tuple(factors[2 * i :][: random.randrange(3)])) for i, m in enumerate(multipliers)),)
        case "multiply" | "logarithm":
            return number(2), number()
        case "tangent":
            return (number(),)
        case "variables":
            summand = under(
                [variable], lambda: nf.multiply(number(0), random.choice([nf.make_log(number()), number()]))
            )
            return (
                make_node(
                    random.choice(["zero", "positive"]), (nf.subtract(nf.make_sum([variable], summand), number(0)),)
                ),
            )
        case "termwise":
            parts = ((), under([variable], number)), ((point,), under([variable, point], number))
            return random.choice(list(axioms.RELATIONS)), (variable,), parts
        case "factorwise":
            first = under([variable], number)
            return (variable,), first, nf.select_number(under([variable], lambda: formula(0)), first, nf.ONE)
        case "count":
            return variable, under([variable], lambda: formula(1)), random.choice([1, 2, 3])
        case "parity":
            return point, tuple(under([point], lambda: formula(1)) for _ in range(random.choice([1, 2, 3])))
        case "alternation":
            member = nf.make_member(subset, point)
            cases = [under([point], lambda: formula(0)) for _ in range(4)]
            counted = nf.make_choice(member, cases[2], random.choice([nf.make_not(cases[2]), cases[3]]))
            allowed = random.choice([nf.make_choice(member, *cases[:2])] * 3 + [under([subset, point], formula)])
            return (
                (variable,),
                subset,
                point,
                allowed,
                counted,
                under(random.choice([[variable]] * 4 + [[subset]]), number),
            )
        case "inversion":
            return subset, under([subset], number), random.randrange(2)
    masses = [make_node("parameter", (), (index, subset.frame, True, True, False)) for index in (2, 3)]
    below = bind_variables("below", (subset,), nf.subtract(*[nf.make_entry(mass, subset) for mass in masses]))
    return (below,) if name == "separation" else (below, subset, under([subset], number))


def list_nodes(operand):
    if isinstance(operand, tuple):
        return [node for part in operand for node in list_nodes(part)]
    return [operand] if isinstance(operand, terms.Node) else []


def holds_at_some_witness(model, conclusion, operands):
    """Whether the witnesses that the axiom introduces have values at which `conclusion` is true."""
    known = {part for node in list_nodes(operands) for part in list_subterms(node)}
    witnesses = [part for part in list_subterms(conclusion) - known if part.op in terms.SYMBOLS and part.args]

    def list_candidates(witness):
        if witness.op != "parameter":
            return model.list_values(witness)
        subsets = tuple(model.list_values(make_variable("subset", 1, witness.frame)))
        return [dict.fromkeys(subsets, -1), *[dict.fromkeys(family, 1) for family in list_upward_families(subsets)]]

    for choice in product(*map(list_candidates, witnesses)):
        model.values.update(zip(witnesses, choice, strict=True))
        model.cache.clear()
        if model.evaluate(conclusion):
            return True
    return False


def find_axiom_fault(name, seed):
    """The operands at which the axiom is false in a random model; False if it holds, and None if it refuses them."""
    try:
        operands = generate_operands(name, TermGenerator(seed))
        conclusion = axioms.AXIOMS[name].derive(*operands)
    except CertificateError:
        return None
    models = [generate_model(seed * MODELS_PER_TRIAL + index) for index in range(MODELS_PER_TRIAL)]
    return not all(holds_at_some_witness(model, conclusion, operands) for model in models) and operands


def find_resolution_fault(seed):
    generator = TermGenerator(seed)
    atoms = [make_node("member", (subset, point)) for subset in generator.scope[2:] for point in generator.scope[:2]]

    def generate(depth):
        parts = tuple(generate(depth - 1) for _ in range(generator.random.randrange(4))) if depth else ()
        formula = make_node("and", parts) if depth else generator.random.choice(atoms)
        return nf.make_not(formula) if generator.random.random() < 0.6 else formula

    formulas = [generate(generator.random.randrange(3)) for _ in range(4)]

    def evaluate(formula, truths):
        if formula.op == "and":
            return all(evaluate(part, truths) for part in formula.args)
        return not evaluate(formula.args[0], truths) if formula.op == "not" else truths[atoms.index(formula)]

    is_satisfiable = any(
        all(evaluate(f, truths) for f in formulas) for truths in product([False, True], repeat=len(atoms))
    )
    return is_satisfiable and checker.is_refuted_by_propagation(formulas)


# Productions that the older kernel has no rules for.
_PRODUCTIONS = {
    "number": """
        (-1) ** len(elements({S}, {F}))
        (-1) ** (len({F}) - 2 * len(elements({S}, {G})) + 1)
        prod({a:U} for U in subsets({F}) if {P:U})
        min({a:U} for U in focal({m}))
        max([{a:U} for U in {F} if {P:U}] + [{b} for U in [1] if {Q}])
        len(focal({m}))
        sum(prod(c) for c in selections([[{a}, {b}], [{m}[U] for U in focal({m})]]))
    """,
    "truth": """
        normalize({m} / {n}) == normalize(transport({n} * {m} / {n}, domain({m})))
        {m} * {n} / {n} == {m}
        specializes({m} * {n}, {m})
    """,
    "mass": """
        {m} / {n}
        {m} / {n}
        {m} ** 2
        transport(normalize({m} * {n}) / transport({n}, {G}), {F})
        prod(set_potential(A, [(U, {a:U}), (everything, 1)]) for U in A)
        sum({a:U} * {m} for U in {F})
    """,
    "potential": """
        pignistic({m})
        prod({v} + {a:U} * {v} for U in {F})
    """,
}


@pytest.fixture(autouse=True)
def extend_random_terms(monkeypatch):
    """The probe takes any values, and the random terms use the whole fragment."""
    monkeypatch.setitem(PARAMETER_KINDS, "Probe", ParameterKind(SET, is_signed=True))
    monkeypatch.setattr(translation, "_PARAMETER_TYPES", {*translation._PARAMETER_TYPES, "Probe"})
    for sort, text in _PRODUCTIONS.items():
        monkeypatch.setitem(random_terms.PRODUCTIONS, sort, random_terms.PRODUCTIONS[sort].rstrip() + text)


def make_instance_model(claim, instance):
    generators = {bit: instance.values[name] for name, bit in translation.assign_generators(claim).items()}

    class InstanceModel(Model):
        def draw_value(self, symbol):
            if symbol is nf.ANY_POINT:
                return 0
            value = instance.values[claim.parameters[symbol.data[0] - 1].name]
            if symbol.op == "parameter":
                return value.values if isinstance(value, Table) else {self.everything: value}
            return value.bit_length() - 1 if symbol.op == "point" else value

    return InstanceModel(instance.world_count, generators)


def list_failed_roles(goals, model):
    return [g.role for g in goals if all(map(model.evaluate, g.hypotheses)) and not model.evaluate(g.formula)]


def compare_translation(seed):
    """For each instance of a random claim: its status if the goals say the same, and else why they do not."""
    random = Random(seed)
    (claim,) = read_claims(random_terms.generate_claim_text(random))
    types = {"probe": "Probe", "m": random.choice(["Mass", "SetPotential"])}
    parameters = tuple(replace(p, type=types.get(p.name, p.type)) for p in claim.parameters)
    claim = replace(claim, parameters=parameters, where_defined=random.random() < 0.2)
    try:
        goals = translation.translate_claim(claim)
    except CertificateError:
        return []
    evaluator, term, results = Evaluator(claim), claim.steps[-2].term, []
    for _ in range(MODELS_PER_TRIAL):
        instance = random_terms.generate_instance(random)
        for parameter in parameters:
            if parameter.kind.is_normal or parameter.kind.has_unit_sum:
                table = instance.values[parameter.name]
                masses = {key: mass for key, mass in table.values.items() if key or parameter.kind.has_unit_sum}
                masses[max(masses)] += not sum(masses.values())
                instance.values[parameter.name] = replace(
                    table, values={k: Fraction(v, sum(masses.values())) for k, v in masses.items()}
                )
        with suppress(UndefinedTermError, FrameMismatchError):
            instance = random_terms.set_probe(instance, term.sort, evaluator.evaluate_term(term, instance))
        try:
            status = evaluator.run_claim(instance).status
        except FrameMismatchError:
            status = "misfit"
        roles = list_failed_roles(goals, make_instance_model(claim, instance))
        if "fits" in roles:
            results.append("misfit" if status == "misfit" else "stricter fit")
            continue
        expected = {
            "fails": {"assert", "defined"},
            "undefined": set() if claim.where_defined else {"defined"},
            "misfit": {"fits", "defined", "assert"},
        }.get(status, set())
        is_missed = expected and not roles
        results.append(
            f"missed: {claim.text}\n{instance}" if is_missed else "stricter" if set(roles) - expected else status
        )
    return results


def find_translation_fault(seed):
    return next((result for result in compare_translation(seed) if result.startswith("missed")), None)


def test_each_constructor_keeps_the_value():
    assert not any(map(find_constructor_fault, range(4 * TRIAL_COUNT)))


@pytest.mark.parametrize("name", axioms.AXIOMS)
def test_each_axiom_holds_in_random_models(name):
    faults = [find_axiom_fault(name, seed) for seed in range(TRIAL_COUNT * (4 if name == "arithmetic" else 1) // 2)]
    assert not any(faults)
    assert faults.count(False) >= TRIAL_COUNT / 20


def test_propagation_refutes_nothing_satisfiable():
    assert not any(map(find_resolution_fault, range(4 * TRIAL_COUNT)))


def test_the_goals_fail_exactly_where_the_reference_evaluator_does():
    counts = Counter(result for seed in range(TRIAL_COUNT) for result in compare_translation(seed))
    print(dict(counts))
    statuses = {"holds", "fails", "unmet", "undefined", "misfit"}
    assert statuses <= set(counts) <= {*statuses, "stricter", "stricter fit"}
    assert counts["stricter"] + counts["stricter fit"] < counts.total() / 25


def install_mutant(monkeypatch, owner, name, old, new):
    """Replace the text `old` by `new` in the function `name` of the module or class `owner`."""
    function = inspect.unwrap(getattr(owner, name))
    source = textwrap.dedent(inspect.getsource(function))
    assert old in source
    namespace = {}
    exec(source[source.index("def ") :].replace(old, new, 1), function.__globals__, namespace)
    monkeypatch.setattr(function, "__code__", namespace[name].__code__)
    clear_caches()


AXIOM_MUTANTS = [
    ("instance", "require(fits,", "require(True,"),
    (
        "witness",
        "make_implication(existential, nf.instantiate(existential, get_witness(existential)))",
        "nf.instantiate(existential, get_witness(existential))",
    ),
    ("congruence", "formula.free.get(old, 0)", "0"),
    ("congruence", "nf.make_equal_events(old, new)", "nf.make_inclusion(old, new)"),
    ("mix", "frame & ~VARIABLES", "False"),
    ("mix", "sum(frames) == reduce(or_, frames, 0)", "True"),
    ("definition", "make_equivalence if body.is_nonnegative else make_implication", "make_equivalence"),
    ("definition", "Parameter(*node.args[0].data).is_normal", "True"),
    ("arithmetic", "multiplier.is_nonnegative", "True"),
    ("arithmetic", '{"positive", "nonzero"}', '{"positive", "nonzero", "nonnegative"}'),
    ("multiply", "make_positive(factor)", "make_nonzero(factor)"),
    ("logarithm", "make_and(make_positive(first), make_positive(second))", "make_positive(first)"),
    ("tangent", "make_positive(number)", "make_nonzero(number)"),
    ("variables", "make_implication(condition,", "make_implication(TRUE,"),
    ("termwise", '("positive", "nonzero")', '("positive", "nonzero", "zero")'),
    ("factorwise", "nf.make_all(", "nf.make_some("),
    ("count", "nf.make_same_value(first, second)", "FALSE"),
    ("parity", "odd_here = make_not(make_equivalence(odd_here, condition))", "odd_here = condition"),
    ("alternation", "make_implication(premise,", "make_implication(TRUE,"),
    ("inversion", "nf.make_inclusion(bound, subset)", "make_not(nf.make_inclusion(bound, subset))"),
    ("monotone", "below, is_monotone, make_positive", "below, make_positive"),
    ("separation", "make_or(below, ", "make_or(FALSE, "),
]


def test_each_axiom_has_a_mutant():
    assert {name for name, _, _ in AXIOM_MUTANTS} == set(axioms.AXIOMS)


@pytest.fixture
def clear_mutated_caches():
    yield
    clear_caches()


@pytest.mark.parametrize(("name", "old", "new"), AXIOM_MUTANTS)
def test_a_broken_axiom_is_detected(name, old, new, monkeypatch, clear_mutated_caches):
    install_mutant(monkeypatch, axioms, f"derive_{name}", old, new)
    assert any(find_axiom_fault(name, seed) for seed in range(MAX_MUTANT_TRIALS))


@pytest.mark.parametrize(
    ("find_fault", "owner", "name", "old", "new"),
    [
        (find_constructor_fault, nf, "_make_exists_point", "not formula.free[point] & ~VARIABLES", "True"),
        (find_constructor_fault, nf, "_find_only_value", "make_saturation(value, variable.frame)", "value"),
        (find_constructor_fault, nf, "_find_only_value", "not variable.frame & ~frame", "True"),
        (find_constructor_fault, nf, "_multiply_monomials", "make_nonzero(make_atom(atom))", "TRUE"),
        (find_constructor_fault, nf, "make_positive", "only_nonnegative=True", "only_nonnegative=False"),
        (find_constructor_fault, nf, "_get_support", "Parameter(*atom.args[0].data).is_normal", "True"),
        (find_constructor_fault, nf, "_is_normal_total", "not kind.is_normal", "False"),
        (find_resolution_fault, checker, "is_refuted_by_propagation", "len(parts) == 1", "len(parts) <= 2"),
        (find_translation_fault, translation, "_sequence", "make_and(defined, result.defined)", "result.defined"),
        (find_translation_fault, operations.Operations, "_look_up", "nf.make_inclusion(subset, event)", "TRUE"),
        (
            find_translation_fault,
            values.Valuations,
            "make_same_masses",
            "self.make_focal_variable(m, n)",
            "self.make_subset(0)",
        ),
    ],
)
def test_a_broken_constructor_or_translation_is_detected(
    find_fault, owner, name, old, new, monkeypatch, clear_mutated_caches
):
    install_mutant(monkeypatch, owner, name, old, new)

    def is_detected(seed):
        with suppress(CertificateError):
            return find_fault(seed)

    assert any(map(is_detected, range(MAX_MUTANT_TRIALS)))
