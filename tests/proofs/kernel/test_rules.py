"""Each rule, applied to random operands in a random small model, raises an error or concludes something true.

The search passes a rule only valid operands, so these are the tests of the side conditions.
"""

from fractions import Fraction
from random import Random

import pytest

from exact.claims.reference import partitions
from proofs.kernel import CertificateError
from proofs.kernel import arithmetic as n
from proofs.kernel import formulas as f
from proofs.kernel.branch import Branch
from proofs.kernel.stored_format import RULES as STORED_RULES
from proofs.kernel.terms import HERE, evaluate_at, make_placeholder, make_subset, make_world
from tests.proofs.kernel.interpreter import TermInterpreter

RULES = {name: rule.function for name, rule in STORED_RULES.items()}
MEET = 8  # the generator for the meet of the first two


class RandomModel(Branch, TermInterpreter):
    """A random finite model, as a branch in which every true formula is evident."""

    def __init__(self, seed):
        super().__init__(4, {MEET: (1, 2)})
        self.random = random = Random(seed)
        self.worlds = range(random.choice([2, 3, 4, 4]))
        self.everything = partitions.make_full_event(len(self.worlds))
        labellings = [[random.randrange(random.choice([2, 2, 3])) for _ in self.worlds] for _ in range(3)]
        frames = [
            tuple(sorted({sum(1 << w for w in self.worlds if labels[w] == k) for k in labels})) for labels in labellings
        ]
        self.frames = [*frames, partitions.meet(*frames[:2])]
        self.constants = {make_world(k): random.choice(self.worlds) for k in range(3)}
        self.values, self.cache = {}, {}

    def get_entry(self, index, key, is_signed):
        return self.values.setdefault((index, key), self.random.choice([0, 1, 2, 3, -2 if is_signed else 1]))

    def is_evident(self, formula):
        return self.evaluate_term(formula, self.constants)

    def get_agreement(self, u, v):
        return sum(1 << g for g in range(4) if self.is_evident(f.agree(1 << g, u, v)))

    def sample_frame(self):
        return self.random.choice([0, 1, 2, 4, 1, 2, 4, 3, 5, 6, 7, MEET])

    def sample_world(self):
        return make_world(self.random.choice([1, 2]))

    def sample_event(self, depth=1):
        options = [
            lambda: f.agree(self.sample_frame(), HERE, self.sample_world()),
            lambda: n.nonzero(self.sample_function(0)),
        ]
        if depth:
            options += [
                lambda: f.negate(self.sample_event(0)),
                lambda: f.saturate(self.sample_event(0), self.sample_frame()),
            ]
        return self.random.choice(options)()

    def sample_function(self, depth=1):
        index = self.random.randrange(5)
        options = [lambda: n.make_entry(index, [1, 2, 4, 3, 1][index], index == 4, HERE)]
        if depth:
            options += [
                lambda: n.multiply(self.sample_function(depth - 1), self.sample_function(0)),
                lambda: n.multiply(self.sample_function(0), n.indicator(self.sample_event(0))),
                lambda: n.power(self.sample_function(depth - 1), self.random.choice([-1, 0, 2])),
                lambda: n.add(
                    (
                        self.sample_function(depth - 1),
                        n.make_product(self.random.choice([1, -1]), ((self.sample_function(0), 1),)),
                    )
                ),
                lambda: self.sample_transport(self.sample_function(depth - 1)),
            ]
        return self.random.choice(options)()

    def sample_transport(self, body):
        return n.make_transport(self.random.choice(["sum", "max"]), self.sample_frame(), self.sample_frame(), body)

    def sample_number(self):
        return evaluate_at(self.sample_function(), self.sample_world())

    def sample_comparison(self):
        return self.random.choice([n.less, n.at_most])(self.sample_number(), self.sample_number())

    def sample_subset_sum(self):
        """A sum over the subsets of the first frame, such as a belief."""
        name = make_placeholder(make_subset(0, 1))
        shared = f.for_some_world(
            f.conjoin(self.random.choice([f.negate, f.conjoin])(f.member(name, HERE)), self.sample_event(0))
        )
        weight = n.make_entry(self.random.choice([5, 5, 5, 6]), 1, False, name)
        return n.sum_over_subsets(
            (name,), n.multiply(weight, n.indicator(self.random.choice([f.negate, f.conjoin])(shared)))
        )


def sample_pull_operands(model):
    outside, inside = model.sample_function(), model.sample_function()
    return model.sample_transport(n.multiply(outside, inside)), outside, inside


def sample_unnest_operands(model):
    inner, rest = model.sample_transport(model.sample_function()), model.sample_function(0)
    return model.sample_transport(n.multiply(inner, rest)), inner, rest


def sample_cancel_operands(model):
    a, left, right = model.sample_function(), model.sample_function(), model.sample_function()
    if model.random.random() < 0.5:
        return a, n.multiply(a, left, n.power(left, -1)), ()
    return n.multiply(a, left), n.multiply(a, right), ((left, right, model.random.choice([1, 1, -1])),)


def sample_calculate_operands(model):
    old = model.sample_function(0)
    return model.sample_transport(
        n.multiply(model.sample_function(), model.random.choice([old, evaluate_at(old, model.sample_world())]))
    ), ((old, model.sample_function()),)


def sample_cycle_operands(model):
    a, b, c = (model.sample_number() for _ in range(3))
    first, second = (model.random.choice([n.less, n.at_most]) for _ in range(2))
    return (
        (
            first(n.multiply(a, c), n.multiply(b, c)),
            second(n.make_product(model.random.choice([1, 2, Fraction(1, 2)]), ((b, 1),)), a),
        ),
    )


def sample_unfold_operands(model):
    atomic = model.random.choice(
        [
            f.coarser(model.sample_frame(), model.sample_frame()),
            f.independent((model.sample_frame(), model.sample_frame(), model.sample_frame()), model.sample_frame()),
            n.equal(model.sample_function(), model.sample_function()),
            n.nonzero(evaluate_at(model.sample_transport(model.sample_function()), model.sample_world())),
            n.nonzero(n.add((model.sample_number(), model.sample_number()))),
            n.nonzero(model.sample_subset_sum()),
        ]
    )
    return (model.random.choice([atomic, f.negate(atomic)]),)


OPERAND_SAMPLERS = {
    "pull": sample_pull_operands,
    "unnest": sample_unnest_operands,
    "cancel": sample_cancel_operands,
    "calculate": sample_calculate_operands,
    "cycle": sample_cycle_operands,
    "unfold": sample_unfold_operands,
    "congruence": lambda model: (model.sample_function(0), *(model.sample_function() for _ in range(3))),
    "single": lambda model: (model.sample_transport(model.sample_function()),),
    "shift": lambda model: (
        model.sample_transport(model.sample_function()),
        model.sample_frame(),
        model.sample_frame(),
    ),
    "instance": lambda model: (f.for_all((HERE,), model.sample_event()), model.sample_world()),
    "greatest": lambda model: (MEET, model.sample_frame()),
    "induct": lambda model: (MEET, model.sample_event()),
    "rewrite": lambda model: (model.sample_comparison(), ((model.sample_function(0), model.sample_function()),)),
    "supports": lambda model: (model.sample_function(), model.sample_function()),
    "vanish": lambda model: (model.sample_function(),),
    "expand": lambda model: (
        n.multiply(model.sample_function(3), model.sample_function(2), model.sample_subset_sum()),
    ),
    "termwise": lambda model: (model.sample_subset_sum(), model.sample_subset_sum(), (0,)),
    "retag": lambda model: (model.sample_number(), model.sample_event(), model.sample_event()),
    "attained": lambda model: (evaluate_at(model.sample_transport(model.sample_function()), model.sample_world()),),
    "exceeds": lambda model: (evaluate_at(model.sample_transport(model.sample_function()), model.sample_world()),),
    "best": lambda model: (model.sample_function(), model.sample_event()),
    "signs": lambda model: (model.sample_comparison(),),
    "difference": lambda model: (
        n.add((model.sample_number(), n.make_product(-1, ((model.sample_number(), 1),)), model.sample_number())),
    ),
}


def iter_conclusion_truths(rule, seeds):
    """Yield, for each of `seeds` at which `rule` applies, whether its conclusion is true."""
    for seed in seeds:
        model = RandomModel(seed)
        try:
            conclusion = RULES[rule](model, *OPERAND_SAMPLERS[rule](model))
        except CertificateError:
            continue
        yield model.is_evident(conclusion)


@pytest.mark.parametrize("rule", OPERAND_SAMPLERS)
def test_rule_is_sound_in_random_models(rule):
    truths = list(iter_conclusion_truths(rule, range(400)))
    assert all(truths)
    assert truths or rule == "cycle"  # true inequalities are never contradictory


@pytest.mark.parametrize("rule", ["pull", "unnest", "shift", "single", "cancel", "cycle", "induct", "retag"])
def test_unchecked_premises_are_detected(rule, monkeypatch):
    monkeypatch.setattr(RandomModel, "require_premise", lambda *_: None)
    assert not all(iter_conclusion_truths(rule, range(400)))


def test_a_witness_must_be_new():
    branch = Branch(1, {})
    fact = f.for_some_world(f.negate(f.agree(1, HERE, make_world(1))))
    branch.assume_formula(fact)
    for name in make_world(1), HERE, make_subset(2, 1):
        with pytest.raises(CertificateError):
            RULES["witness"](branch, fact, name)
    assert RULES["witness"](branch, fact, make_world(2)) is f.negate(f.agree(1, make_world(2), make_world(1)))


def test_worlds_are_mixed_only_if_they_agree_on_the_condition():
    branch, fact, worlds = Branch(3, {}), f.independent((1, 2), 4), (make_world(1), make_world(2))
    with pytest.raises(CertificateError, match="frames are independent"):
        RULES["mix"](branch, fact, worlds, make_world(3))
    branch.assume_formula(fact)
    with pytest.raises(CertificateError, match="agree on the condition"):
        RULES["mix"](branch, fact, worlds, make_world(3))
    branch.assume_formula(f.agree(4, *worlds))
    with pytest.raises(CertificateError, match="new name"):
        RULES["mix"](branch, fact, worlds, make_world(2))
    branch.assume_formula(RULES["mix"](branch, fact, worlds, make_world(3)))
    assert [branch.get_agreement(point, make_world(3)) for point in worlds] == [5, 6]


def test_a_factor_must_lie_on_its_frame_and_not_be_negative():
    branch = Branch(2, {})
    p, r, signed = n.make_entry(0, 1, False, HERE), n.make_entry(1, 2, False, HERE), n.make_entry(2, 2, True, HERE)
    goal = n.factorizes(n.multiply(p, r), (1, 2))
    assert RULES["exhibit"](branch, goal, (p, r)) is goal
    for function, parts in (
        (n.multiply(p, r), (r, p)),
        (n.multiply(p, r), (p, n.ONE)),
        (n.multiply(p, signed), (p, signed)),
    ):
        with pytest.raises(CertificateError):
            RULES["exhibit"](branch, n.factorizes(function, (1, 2)), parts)
    with pytest.raises(CertificateError):
        RULES["factors"](branch, goal)


def test_a_name_is_never_captured():
    inner = n.make_marginal(1, 0, n.multiply(n.make_entry(0, 1, False, HERE), n.make_entry(1, 1, False, make_world(1))))
    with pytest.raises(CertificateError, match="captured"):
        RULES["instance"](RandomModel(0), f.for_all((make_world(1),), n.at_most(inner, n.add((inner, n.ONE)))), HERE)


@pytest.mark.parametrize("seed", range(60))
def test_agreement_closure_is_sound(seed):
    model, branch = RandomModel(seed), Branch(4, {})
    model.constants = {make_world(k): model.random.choice(model.worlds) for k in range(1, 6)}
    names = list(model.constants)

    def sample_fact():
        if model.random.random() < 0.3:
            return f.coarser(model.sample_frame(), model.sample_frame())
        return f.agree(model.sample_frame(), *model.random.sample(names, 2))

    for fact in filter(model.is_evident, [sample_fact() for _ in range(15)]):
        branch.assume_formula(fact)
        assert branch.is_evident(fact)
    assert all(model.is_evident(fact) for fact in [sample_fact() for _ in range(60)] if branch.is_evident(fact))


def test_a_singleton_needs_a_new_name():
    branch = Branch(1, {})
    branch.assume_formula(RULES["singleton"](branch, make_world(1), make_subset(2, 1)))
    for point, name in (make_world(3), make_subset(2, 1)), (HERE, make_subset(3, 1)):
        with pytest.raises(CertificateError):
            RULES["singleton"](branch, point, name)
