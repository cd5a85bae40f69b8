import random
from dataclasses import replace
from fractions import Fraction
from itertools import product

import pytest
import z3

from exact.belief.potentials import Mass, SetPotential, SignedMass
from exact.budget import Budget
from exact.errors import LimitError, SeparoidError
from exact.factorization import decomposition, supports, weights
from exact.factorization.certificates import NoSupports, NotAJoin, NotAProduct
from exact.factorization.decomposition import decompose
from exact.factorization.levels import iter_level_tables
from exact.factorization.split import FactorFrames, extract_masses
from exact.formats.csv.masses import read_masses
from exact.frames.frame import Frame
from exact.information import conditionally_independent

XZ, YZ = ("X", "Z"), ("Y", "Z")
SMALL_FRAME = Frame.product(X=["p", "q"], Y=["r", "s"], Z=["a", "b", "c"])


def make_box_mass(**weights):
    """Return the normalised mass with `weights` on SMALL_FRAME, where the key pr_ab is the box {p} × {r} × {a, b}."""
    return SetPotential(
        SMALL_FRAME, [(list(product(name[0], name[1], name[3:])), w) for name, w in weights.items()]
    ).normalize()


NO_SUPPORTS = make_box_mass(pr_ab=2, qr_ab=1, qr_bc=1, qs_bc=1, ps_b=1)
NO_WEIGHTS = make_box_mass(pr_b=1, qr_b=1, pr_ab=2, ps_ab=1, ps_bc=2, qs_bc=1)


def draw_factor(frame, sets, rng):
    density = rng.choice([0.3, 0.5, 0.8])
    masks = [sum(1 << i for i in range(frame.size) if rng.random() < density) or 1 for _ in range(sets)]
    return SetPotential.from_masks(frame, {mask: Fraction(rng.randint(1, 30)) for mask in masks})


def list_focal_assignments(mass):
    return [
        ({frozenset(zip(mass.domain.names, e, strict=True)) for e in mass.domain.get_labels(s)}, v)
        for s, v in mass.masks().items()
    ]


def assert_factors(result, mass):
    """Assert that the factors of `result` combine to `mass`, by Dempster's rule on sets of assignments."""
    assert (result.decomposable, result.evidence) == (True, "factors")
    assert all(isinstance(factor, Mass) for factor in result.factors)
    combined = {}
    for (s, a), (t, b) in product(*map(list_focal_assignments, result.factors)):
        if joined := frozenset(e | f for e in s for f in t if len(dict(e | f)) == len(e | f)):
            combined[joined] = combined.get(joined, 0) + a * b
    total = sum(combined.values())
    assert {s: v / total for s, v in combined.items()} == {frozenset(s): v for s, v in list_focal_assignments(mass)}


def encode_supports_naively(mass):
    """Return a z3 solver with the conditions on supports of factors of `mass`, and each focal set's witnesses."""
    frame, masses = mass.domain, mass.masks()
    sides = []
    for names in (XZ, YZ):
        side = frame.on(*names)
        cylinders = [frame.get_mask(side[list(side.get_labels(mask))]) for mask in range(1, 2**side.size)]
        sides.append({s: z3.FreshReal() for s in cylinders if any(s & event == event for event in masses)})
    solver = z3.SimpleSolver()
    solver.add([x >= 0 for side in sides for x in side.values()])
    terms = {event: [] for event in masses}
    for (s, a), (t, b) in product(sides[0].items(), sides[1].items()):
        if s & t in terms:
            terms[s & t].append((a, b))
        elif s & t:
            solver.add(z3.Or(a == 0, b == 0))
    for witnesses in terms.values():
        solver.add(z3.Or([z3.And(a > 0, b > 0) for a, b in witnesses]))
    return solver, terms


@pytest.mark.parametrize(("shape", "sets"), [((2, 3, 3), 3), ((2, 2, 2), 8), ((3, 3, 5), 6), ((3, 2, 1), 4)])
def test_planted_factors_are_found(shape, sets):
    rng = random.Random(1)
    frame = Frame.product(dict(zip("XYZ", map(range, shape), strict=True)))
    conflicts = 0
    for _ in range(15):
        combined = draw_factor(frame.on(*XZ), sets, rng) * draw_factor(frame.on(*YZ), sets, rng)
        if combined.total():
            conflicts += 0 in combined.masks()
            mass = combined.normalize()
            assert_factors(decompose(mass, XZ, YZ, seconds=None), mass)
    assert conflicts or shape[2] == 1


def test_a_probability_distribution_with_many_levels():
    frame = Frame.product(X=range(3), Y=range(3), Z=range(30))
    values = {((x, y, z),): (1 + x * z) * (1 + (y + z) % 3) for x, y, z in frame.labels}
    mass = SetPotential(frame, values).normalize()
    assert_factors(decompose(mass, XZ, YZ, seconds=None), mass)


def test_the_example_of_the_paper(shared):
    [mass] = read_masses(shared / "data" / "factorization_example.csv").sources.values()
    result = decompose(mass, XZ, YZ, seconds=None)
    assert conditionally_independent(mass, "X", "Y", given="Z")
    assert (result.decomposable, result.evidence, type(result.certificate)) == (False, "certificate", NoSupports)


def test_supports_are_refuted_exactly_when_a_sat_solver_says_so():
    rng = random.Random(3)
    names = [f"{x}{y}_{z}" for x in "pq" for y in "rs" for z in ("ab", "bc", "b")]
    outcomes = set()
    for _ in range(12):
        mass = make_box_mass(**dict.fromkeys(rng.sample(names, rng.randint(2, 5)), 1))
        masses, split = (
            extract_masses(mass),
            FactorFrames.from_frames(SMALL_FRAME, SMALL_FRAME.on(*XZ), SMALL_FRAME.on(*YZ)),
        )
        *_, (left_sets, right_sets) = supports.iter_candidate_sets(masses, split, Budget())
        found = next(supports.SupportSearch(masses, left_sets, right_sets, Budget()).iter_supports(), None) is not None
        assert found == (encode_supports_naively(mass)[0].check() == z3.sat)
        outcomes.add(found)
    assert outcomes == {True, False}


def test_an_answer_that_relies_on_the_solver_is_labelled():
    result = decompose(NO_WEIGHTS, XZ, YZ, seconds=None)
    assert (result.decomposable, result.evidence, result.certificate) == (False, "solver", None)
    solver, terms = encode_supports_naively(NO_WEIGHTS)
    assert solver.check() == z3.sat
    solver.add([z3.Sum([a * b for a, b in terms[event]]) == value for event, value in NO_WEIGHTS.masks().items()])
    assert solver.check() == z3.unsat


def test_benders_cuts_give_the_answers_of_the_whole_system(monkeypatch):
    masses = [
        NO_WEIGHTS,
        NO_WEIGHTS + make_box_mass(pr_b=1, qr_b=1, ps_b=1, qs_b=1),
        make_box_mass(pr_ab=1, pr_bc=1, pr_b=3),
    ]
    masses += [
        (draw_factor(SMALL_FRAME.on(*XZ), 4, rng) * draw_factor(SMALL_FRAME.on(*YZ), 4, rng))
        for rng in map(random.Random, range(8))
    ]
    direct = [decompose(mass.normalize(), XZ, YZ).decomposable for mass in masses]
    solve = weights._System.solve
    monkeypatch.setattr(
        weights._System, "solve", lambda *arguments, attempts=None: solve(*arguments, attempts=attempts and 0)
    )
    assert [decompose(mass.normalize(), XZ, YZ).decomposable for mass in masses] == direct
    assert set(direct) == {True, False}


def test_each_kind_of_certificate():
    diagonal = Mass(SMALL_FRAME, {(("p", "r", "a"), ("q", "s", "a")): 1})
    decomposable = (
        make_box_mass(pr_ab=2, qr_ab=1, qr_bc=1, qs_bc=1, ps_b=1, pr_b=1)
        .transport(SMALL_FRAME.on(*XZ))
        .transport(SMALL_FRAME)
    )
    for mass, kind in [(diagonal, NotAJoin), (make_box_mass(pr_a=1, qs_a=1), NotAProduct), (NO_SUPPORTS, NoSupports)]:
        certificate = decompose(mass, XZ, YZ).certificate
        assert type(certificate) is kind
        assert certificate.refutes(mass, XZ, YZ)
        assert not certificate.refutes(decomposable, XZ, YZ)
        assert not certificate.refutes(mass, ("X", "Y", "Z"), YZ)


def test_a_corrupted_case_split_is_rejected():
    certificate = decompose(NO_SUPPORTS, XZ, YZ).certificate
    cases = certificate.cases
    for i in range(len(cases)):
        assert not replace(certificate, cases=cases[:i] + cases[i + 1 :]).refutes(NO_SUPPORTS, XZ, YZ)
    assert not replace(certificate, cases=cases[-1:]).refutes(NO_SUPPORTS, XZ, YZ)
    assert not replace(certificate, within=SMALL_FRAME[{"X": "p"}]).refutes(NO_SUPPORTS, XZ, YZ)


def test_a_refuted_component_refutes_the_mass():
    frame = Frame.product(X=["p", "q"], Y=["r", "s"], Z=["a", "b", "c", "d"])
    values = [(list(SMALL_FRAME.get_labels(s)), v) for s, v in NO_SUPPORTS.masks().items()] + [([("p", "r", "d")], 1)]
    certificate = decompose(SetPotential(frame, values).normalize(), XZ, YZ).certificate
    assert certificate.within.labels == ("a", "b", "c")


def test_irrational_masses_are_distinguished_from_no_solution():
    """On these supports the masses need t + 1/t = 3; other supports have rational ones."""
    mass = make_box_mass(pr_ab=1, pr_bc=1, pr_b=3)
    split = FactorFrames.from_frames(SMALL_FRAME, SMALL_FRAME.on(*XZ), SMALL_FRAME.on(*YZ))
    wide = [event for event in mass.masks() if event.bit_count() == 2]
    both = [[side.saturate(event) for event in wide] for side in (split.left, split.right)]

    def solve(mass):
        return weights.find_masses(list(iter_level_tables(extract_masses(mass), split)), both, split.common, Budget())

    assert solve(mass) is weights.SolveFailure.IRRATIONAL
    assert solve(make_box_mass(pr_ab=1, pr_bc=1, pr_b=1)) is weights.SolveFailure.IMPOSSIBLE
    assert len(solve(make_box_mass(pr_ab=2, pr_bc=2, pr_b=5))) == 2
    assert_factors(decompose(mass, XZ, YZ), mass)


@pytest.mark.parametrize(("failure", "expected"), [("IRRATIONAL", (True, "solver")), ("UNDECIDED", (None, None))])
def test_an_undecided_solver_result_is_never_a_refutation(monkeypatch, failure, expected):
    monkeypatch.setattr(decomposition, "find_masses", lambda *_: weights.SolveFailure[failure])
    result = decompose(NO_WEIGHTS, XZ, YZ)
    assert (result.decomposable, result.evidence, result.factors) == (*expected, None)


def test_an_exhausted_budget_decides_nothing(monkeypatch):
    assert decompose(NO_SUPPORTS, XZ, YZ, seconds=0).decomposable is None
    monkeypatch.setattr(supports, "MAX_CANDIDATES", 2)
    assert "possible focal sets" in decompose(NO_SUPPORTS, XZ, YZ).reason
    with pytest.raises(TypeError, match="three outcomes"):
        bool(decompose(NO_SUPPORTS, XZ, YZ))


def test_partitions_that_commute_serve_as_frames():
    worlds = Frame([1, 2, 3, 4, 5])
    a, b = worlds.coarsen([[1, 2], [3, 4], [5]]), worlds.coarsen([[1, 3], [2, 4], [5]])
    mass = (Mass(a, {(1, 2, 5): "1/3", (3, 4): "2/3"}) * Mass(b, {(1, 3, 5): "1/4", (1, 2, 3, 4): "3/4"})).normalize()
    first, second = decompose(mass, a, b).factors
    assert (first.domain, second.domain, (first * second).normalize()) == (a, b, mass)


def test_invalid_input_is_rejected():
    chain = Frame([1, 2, 3])
    for arguments, message in [
        ((NO_SUPPORTS, "X", "Y"), "each variable in at least one factor"),
        ((NO_SUPPORTS, XZ, ("Y", "W")), "W"),
        ((SignedMass(SMALL_FRAME, {(("p", "r", "a"),): 2, (("p", "r", "b"),): -1}), XZ, YZ), "proper"),
        ((2 * NO_SUPPORTS, XZ, YZ), "total of 1"),
        (({"a": 1}, XZ, YZ), "a mass is needed"),
        ((Mass(chain, {1: 1}), chain.coarsen([[1, 2], [3]]), chain.coarsen([[1], [2, 3]])), "not independent"),
    ]:
        with pytest.raises(SeparoidError, match=message):
            decompose(*arguments)
    with pytest.raises(LimitError, match="32,768"):
        decompose(Mass(Frame.product(X=range(200), Y=range(200)), {((0, 0),): 1}), "X", "Y")
