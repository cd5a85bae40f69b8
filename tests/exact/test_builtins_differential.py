"""Each built-in has one meaning: the same text runs as Python on the library and on the reference evaluator."""

import math
import operator
import random
import re
from fractions import Fraction as F
from itertools import product

import pytest
import sympy

import exact
from exact import Event, Frame, MaxPotential, Potential, SetPotential, UndefinedError, Valuation
from exact.claims.frontend.files import load_prelude
from exact.claims.frontend.scopes import AlgebraType
from exact.claims.reader import read_claims
from exact.claims.reference.arithmetic import UndefinedTermError
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import MAX, SET, SUM
from exact.logarithms import LogarithmicNumber

# Twelve worlds. The variable Y has two granularities, of which the second is a refining of the first.
WORLDS = [dict(zip("XYZ", labels, strict=True)) for labels in product("ab", ["u1", "u2", "v"], [0, 1])]

USER_ALGEBRAS = """
def multiply(a, b):
    return a * b
def truncate(a, b):
    return max(0, a + b - 1)
def add_capped(a, b):
    return min(a + b, 9)
def subtract(a, b):
    return a - b
MaxProduct = semiring(plus=max, times=multiply, zero=0, one=1)
Lukasiewicz = semiring(plus=max, times=truncate, zero=0, one=1)
Costs = semiring(plus=min, times=add_capped, divide=subtract, zero=9, one=0)
Disjunction = algebra(SetPotential, combine=disjunctive)
"""
# The library's class for each type, and the values that its entries take.
TABLE_TYPES = {
    "MaxProduct": (exact.semiring(plus=max, times=operator.mul, zero=0, one=1), [0, 0, F(1, 2), 1, 3]),
    "Lukasiewicz": (
        exact.semiring(plus=max, times=lambda a, b: max(0, a + b - 1), zero=0, one=1),
        [0, 0, F(1, 2), F(3, 4), 1],
    ),
    "Costs": (
        exact.semiring(plus=min, times=lambda a, b: min(a + b, 9), divide=operator.sub, zero=9, one=0),
        [0, 1, F(5, 2), 9, 9],
    ),
    "MinPossibility": (exact.MinPossibility, [0, 0, F(1, 3), F(1, 2), 1]),
    "Ranking": (exact.Ranking, [0, 1, 3, math.inf, math.inf]),
}


def generate_frame(rng, max_size=12):
    """A product or a partition of one, with its variables and labels in any order."""
    variables = {"X": rng.sample("ab", 2), "Y": Frame(rng.sample("uv", 2), name="Y"), "Z": rng.sample([0, 1], 2)}
    if rng.random() < 0.6:
        variables["Y"] = variables["Y"].refine({"u": rng.sample(["u1", "u2"], 2)})
    frame = Frame.product(variables).on(*rng.sample("XYZ", rng.choice([0, 1, 1, 2, 2, 3])))
    if rng.random() < 0.5 and frame.size <= max_size:
        return frame
    blocks = {}
    for label in rng.sample(frame.labels, frame.size):
        blocks.setdefault(f"b{rng.randrange(4)}", []).append(label)
    return frame.coarsen(blocks if rng.random() < 0.5 else blocks.values())


def get_blocks(frame):
    """The bitmask of the worlds in each element of `frame`, computed from the labels alone."""

    def get_worlds(label):
        chosen = list(zip(frame.names, [label] if len(frame.names) == 1 else label, strict=True))
        return sum(1 << i for i, w in enumerate(WORLDS) if all(str(w[n]).startswith(str(p)) for n, p in chosen))

    return [sum(map(get_worlds, group)) for group in frame.group_by_element(frame.worlds.labels)]


def convert_value(value):
    """A value of the library as a value of the reference evaluator."""
    if isinstance(value, Frame):
        return tuple(sorted(get_blocks(value)))
    if isinstance(value, Event):
        return sum(block for i, block in enumerate(get_blocks(value.frame)) if value.mask >> i & 1)
    if isinstance(value, SetPotential):
        return Table(SET, convert_value(value.domain), {convert_value(S): value[S] for S in value.focal()})
    if isinstance(value, Valuation):
        entries = value.values()
        if isinstance(value, exact.Ranking):
            entries = [0 if rank == math.inf else F(1, 2) ** rank for rank in entries]
        sort = MAX if isinstance(value, MaxPotential | exact.Ranking | exact.MinPossibility) else SUM
        return Table(sort, convert_value(value.domain), dict(zip(get_blocks(value.domain), entries, strict=True)))
    return list(map(convert_value, value)) if isinstance(value, list | exact.Family) else value


def canonicalize(value):
    if isinstance(value, LogarithmicNumber):
        return sympy.expand(sympy.sympify(str(value), {"log2": exact.log2}))
    if isinstance(value, Table):
        return value.sort, value.frame, {event: number for event, number in value.values.items() if number}
    return sorted(map(canonicalize, value)) if isinstance(value, list) else value


def generate_long_valuation(rng, type_name, frame):
    """A valuation whose entries lie on both sides of the int64 boundary."""
    numerator = rng.choice([3, 3, 2**31, 2**32, 2**62, 2**63, 2**128, 3**2600])
    denominators = rng.choice([[1], [1, 2, 3], [2**70], [6**1600]])

    def generate_entry():
        return F(rng.choice([0, 1, numerator, numerator - 1, numerator - 1, numerator]), rng.choice(denominators))

    if type_name == "SetPotential":
        return SetPotential(frame, {Event(frame, rng.getrandbits(frame.size)): generate_entry() for _ in range(3)})
    return getattr(exact, type_name)(frame, [generate_entry() for _ in frame])


def generate_table(rng, type_name, frame):
    table_class, entries = TABLE_TYPES[type_name]
    return table_class(frame, [rng.choice(entries) for _ in frame])


def generate_mass(rng, type_name, frame):
    """A set potential with small entries, so that zero commonalities and totals are frequent if it is signed."""
    is_normalized = type_name in ("Mass", "SignedMass")
    masks = {rng.randrange(is_normalized, frame.full_mask + 1) for _ in range(rng.randint(1, 3))}
    masks |= {frame.full_mask} if rng.random() < 0.7 else set()
    weights = {mask: rng.choice([1, 1, 2, -1, -1] if type_name == "SignedMass" else [1, 2, 3]) for mask in masks}
    total = sum(weights.values()) if is_normalized else 6
    if not total:
        return generate_mass(rng, type_name, frame)
    return exact.set_potential(frame, [(Event(frame, mask), F(weight, total)) for mask, weight in weights.items()])


def assert_same_meaning(expressions, type_name, generate_valuation, instance_count, *, max_join_size=12, python=None):
    """Compare `expressions` on random instances. `python` gives the library's spelling where that differs."""
    parameters = "A: Frame, B: Frame, L: Frame, S: Subset[A], T: Subset[B], v: K[A], w: K[B], u: K[A], t: Weight"
    body = "".join(f"    assert defined([{expression}])\n" for expression in expressions)
    [claim] = read_claims(f"{USER_ALGEBRAS}@claim\ndef c({parameters}):\n{body}".replace("K[", f"{type_name}["))
    terms = [step.term.args[0].args[0] for step in claim.steps if step.action == "assert"]
    codes = [
        compile(source.replace("defined(", "defined(lambda: "), "<test>", "eval") for source in python or expressions
    ]
    evaluator, rng, defined_expressions = Evaluator(claim), random.Random(1), set()
    builtins = {name: getattr(exact, name) for name in load_prelude() if name in exact.__all__} | {"prod": math.prod}
    for _ in range(instance_count):
        a, b, given = (generate_frame(rng, max_join_size) for _ in range(3))
        b = b if len(a | b) <= max_join_size else a
        values = {"A": a, "B": b, "L": given, "t": F(rng.randrange(4), 3)}
        values |= {"S": Event(a, rng.getrandbits(a.size)), "T": Event(b, rng.getrandbits(b.size))}
        values |= {name: generate_valuation(rng, type_name, frame) for name, frame in [("v", a), ("w", b), ("u", a)]}
        instance = Instance(len(WORLDS), {name: convert_value(value) for name, value in values.items()})
        for expression, code, term in zip(expressions, codes, terms, strict=True):
            try:
                expected = canonicalize(evaluator.evaluate_term(term, instance))
                defined_expressions.add(expression)
            except UndefinedTermError:
                expected = "undefined"
            try:
                actual = canonicalize(convert_value(eval(code, {**builtins, **values, "K": type(values["v"])})))
            except UndefinedError:
                actual = "undefined"
            assert actual == expected, (expression, values)
    assert defined_expressions == set(expressions)


def split_expressions(text):
    return [expression.strip() for expression in re.split("[;\n]", text) if expression.strip()]


FRAMES_AND_EVENTS = split_expressions("""
    A | B; A & B; A <= B; A < B; A >= B; A == B; len(A | L); join([A, B, L]); (A & B) == bottom; commute(A, B)
    independent(A, B); independent(A, B, given=L); independent(A, B, L); independent([A, B, B], given=L | B)
    S & T; S | T; S - T; ~S; S <= T; S == T; S in T; S == empty; T == everything; not S; transport(S, L)
    elements(S, L); union(elements(T, A)); subsets(A & B & L); [x for x in B]; implies(S <= T, A <= B)
    selections([elements(S, A & L), [S, T]]); all(x <= S for x in B); any(x <= S for x in B)
    min(t, 1 - t); max(t, 1 - t); abs(2 * t - 1); defined(1 / t)
""")
FAMILIES = split_expressions("""
    family([A, B, L]); meet_in([A, B, L], A | L, B); distributive([A, B, L]); commutative([A, B, L])
""")
ALL_ALGEBRAS = split_expressions("""
    v * w; transport(v, L); transport(v * w, L); domain(v * w); v == w; v * w == w * v; normalize(v); scale(v * w)
    dempster(v, w, u); positive(v); unit(K[A]); null(K[L]); unit(v); defined(normalize(v * u))
""")
DIVISION = split_expressions("""
    v / w; v * w / w; remove(v, w); compose(v, w); dominates(w, v); conditional(v * w, A & B, given=L & B)
""")
BUILTIN_COMBINATION = split_expressions("v**3; v**0; prod([v, w, u])")
LINEAR = split_expressions("t * v + (1 - t) * w; sum([v, w]); total(v * w); normalize(v + (0 - 2) * w)")
ALL_TABLES = split_expressions("support(v); solutions(v, T)")
PRODUCT_TABLES = split_expressions("""
    inverse(v); conditional(v * w, A, given=L); factorizes(v * w, [A, B]); factorizes(v + w, [A, B])
    [v[x] for x in A | L]; potential(L, [(x, t) for x in L] + [(x, 1) for x in L])
    max_potential(A, [(x, v[x]) for x in elements(T, A)])
""")
RULES = [
    "dempster",
    "conjunctive",
    "disjunctive",
    "yager",
    "dubois_prade",
    "pcr5",
    "pcr6",
    "average",
    "murphy",
    "cautious",
]
SET_POTENTIALS = [
    *(f"{rule}({sources})" for rule in RULES for sources in ("v, w", "v, w, u", "v, u, w, v")),
    *split_expressions("""
        old_compose(v, w); alternative_combine(v, w); alternative_remove(v, w); discount(v, t); condition(v, T)
        contour(v); pignistic(v); plausibility_transform(v); bel(v, T); pl(v, T); q(v, T); conflict(v, w, u); v[S]
        canonical_weight(v, S); bayesian(v); consonant(v); simple(v); categorical(v); nondogmatic(v); focal(v)
        proper(v / w); conflict_free(v, w); specializes(v, w); specializes(v * w, v); specializes(v, u)
        set_potential(A, [(S, t), (~S, 1), (S, -1)])
    """),
]
INFORMATION = split_expressions("""
    log2(t); log2(total(v)); entropy(v); entropy(v, L); entropy(v * w, A, given=L); entropy(v * w, A, B)
    mutual_information(v * w, A, B, given=L); conditionally_independent(v * w, A, B, given=L)
""")
ENTROPIES = [f"{name}(v * w)" for name in exact.__all__ if name.endswith("_entropy")]
SCHEMA_BUILTINS = {"indices", "neighbours", "branch", "markov", "collect"}


def test_every_builtin_is_compared():
    groups = [FRAMES_AND_EVENTS, FAMILIES, ALL_ALGEBRAS, DIVISION, BUILTIN_COMBINATION, LINEAR, ALL_TABLES]
    compared = set(re.findall(r"\w+", str([groups, PRODUCT_TABLES, SET_POTENTIALS, INFORMATION, ENTROPIES])))
    builtins = {name for name, meaning in load_prelude().items() if not isinstance(meaning, AlgebraType)}
    assert builtins - compared == SCHEMA_BUILTINS | {"printed"}  # which claims/test_printed.py compares


def test_frames_and_events():
    assert_same_meaning(FRAMES_AND_EVENTS, "Potential", generate_long_valuation, 200)


def test_families():
    assert_same_meaning(FAMILIES, "Potential", generate_long_valuation, 40)


@pytest.mark.parametrize("type_name", ["Potential", "MaxPotential", "SetPotential"])
def test_valuations_on_both_sides_of_the_int64_boundary(type_name):
    expressions = ALL_ALGEBRAS + DIVISION + BUILTIN_COMBINATION + LINEAR
    expressions += [] if type_name == "SetPotential" else ALL_TABLES + PRODUCT_TABLES
    assert_same_meaning(expressions, type_name, generate_long_valuation, 60)


@pytest.mark.parametrize("type_name", TABLE_TYPES)
def test_tables_over_other_semirings(type_name):
    expressions = ALL_ALGEBRAS + ALL_TABLES + (DIVISION if TABLE_TYPES[type_name][0].divisible else [])
    expressions += BUILTIN_COMBINATION if type_name == "Ranking" else ["total(v * w)", "[v[x] for x in A]"]
    assert_same_meaning(expressions, type_name, generate_table, 100)


@pytest.mark.parametrize("type_name", ["Mass", "SignedMass", "SetPotential"])
def test_belief_functions(type_name):
    expressions = ALL_ALGEBRAS + DIVISION + LINEAR + SET_POTENTIALS
    assert_same_meaning(expressions, type_name, generate_mass, 60, max_join_size=4)


def test_information():
    def generate_potential(rng, _, frame):
        return Potential(frame, [rng.choice([0, 1, 2, 3, F(5, 7)]) for _ in frame])

    assert_same_meaning(INFORMATION, "Potential", generate_potential, 60)


@pytest.mark.parametrize("type_name", ["Mass", "SignedMass"])
def test_entropies_of_belief_functions(type_name):
    assert_same_meaning(ENTROPIES, type_name, generate_mass, 40, max_join_size=4)


def test_an_algebra_with_its_own_combination():
    spellings = {"v * w": "disjunctive(v, w)", "dempster(v, w)": "normalize(disjunctive(v, w))", "total(v)": "total(v)"}
    assert_same_meaning(list(spellings), "Disjunction", generate_mass, 40, python=list(spellings.values()))


def test_equal_values_have_equal_hashes():
    rng = random.Random(2)
    frames = [generate_frame(rng) for _ in range(400)]
    events = [Event(frame, rng.getrandbits(frame.size)) for frame in frames]
    for values in (frames, events):
        assert len(set(values)) == len(set(map(hash, values))) == len(set(map(convert_value, values)))
    assert len({Potential.unit(frame) for frame in frames}) == len(set(frames))
