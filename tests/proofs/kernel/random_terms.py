"""Seeded random claims whose terms mix conditionals, guards, constructors, lookups and partial operations."""

import re
from fractions import Fraction
from random import Random

from exact.claims.reference import partitions
from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import MAX, SET, SUM

# A hole in braces is filled by a term of its sort, and by the same term wherever it recurs in a production. The hole
# {a:U} may use the loop variable U.
SORTS = {"FG": "frame", "ST": "event", "ab": "number", "PQ": "truth", "mn": "mass", "vw": "potential", "k": "max"}
PRODUCTIONS = {
    "frame": """
        {F} | {G}
        {F} & {G}
        domain({m})
    """,
    "event": """
        {S} & {T}
        {S} | {T}
        ~{S}
        transport({S}, {F})
        {S} if {P} else {T}
        {S} or {T}
        union({T:U} for U in focal({m}) if {P:U})
        solutions({v}, {S})
    """,
    "number": """
        {a} + {b}
        {a} - {b}
        {a} * {b}
        {a} / {b}
        {a} ** -1
        abs({a})
        min({a}, {b})
        {a} if {P} else {b}
        {a} if defined(abs({a})) else {b}
        first({a}, {b})
        total({m})
        total({k})
        bel({m}, {S})
        pl({m}, {S})
        q({m}, {S})
        {m}[{S}]
        {v}[{S}]
        {m}[transport({S}, domain({m}))]
        {m}[{S}] if transport({S}, domain({m})) == {S} else {a}
        set_potential({F}, [({S}, 1)])[{S}] if transport({S}, {F}) == {S} else {a}
        {v}[{S}] if len(elements({S}, domain({v}))) == 1 else {a}
        sum({a:U} for U in subsets({F}) if {S} == U)
        sum({a:U} for U in subsets({F}) if {P:U})
        sum({m}[U] * {a:U} for U in focal({m}))
        sum((set_potential({F}, [({S}, {a})])[U] if {P} else {b}) for U in subsets({F}))
        sum((set_potential({F}, [({S}, 1)])[U] if transport({S}, {F}) == {S} else 1) for U in subsets({F}) if {S} == U)
        sum({v}[U] for U in elements({S}, domain({v})))
        max({k}[U] for U in elements({S}, domain({k})))
        len([U for U in {F} if {P:U}])
    """,
    "truth": """
        {a} == {b}
        {a} / {b} == {b} / {a}
        {a} < {b}
        {a} <= {b}
        {S} <= {T}
        {S} == {T}
        {F} <= {G}
        independent({F}, {G})
        {m} == {n}
        normalize({m}) == normalize({n})
        {v} == {w}
        ({a}, {S}) == ({b}, {T})
        {P} == {Q}
        positive({m})
        positive({v})
        not {P}
        {P} and {Q}
        {P} or {Q}
        implies({P}, {Q})
        {P} if {S} else {Q}
        defined(abs({a}))
        defined(not {P})
        has_equal_inverses({a}, {b})
        all([{P}, {Q}])
        any([{P}, {Q}])
        all([{P}] + [{Q:U} for U in {F}])
        all(as_list({P}, {Q}))
        all({P:U} for U in focal({m}) if {Q:U})
        any({P:U} for U in elements({S}, {F}) if {Q:U})
        all({P:U} for U, c in [({S}, {a}), ({T}, 1)])
        implies(transport({S}, {F}) == {S}, set_potential({F}, [({S}, 1)])[{S}] == {a})
        specializes({m}, {n})
        {m} / {n} == normalize({m})
    """,
    "mass": """
        {m} * {n}
        {m} + {n}
        {a} * {m}
        normalize({m})
        scale({m})
        transport({m}, {F})
        set_potential({F}, [({S}, {a})])
        set_potential({F}, [(transport({S}, {F}), {a}), (everything, {b})])
        set_potential({F}, [({S}, {a})]) if transport({S}, {F}) == {S} else unit(SetPotential[{F}])
        set_potential({F}, [(transport({S:U}, {F}), {m}[U]) for U in focal({m}) if {P:U}])
        set_potential({F}, [(U, {a:U}) for U in subsets({G})])
        set_potential({F}, [(U, {a}) for U in subsets({F}) if U == {S}])
    """,
    "potential": """
        {v} * {w}
        {v} / {w}
        {v} + {w}
        {a} * {v}
        normalize({v})
        support({v})
        transport({v}, {F})
        contour({m})
        {v} if {P} else {v} * {v}
        potential({F}, [(U, {a:U}) for U in {F} if {P:U}])
        potential({F}, [(U, {a}) for U in {G}])
    """,
    "max": """
        transport({k}, {F})
        normalize({k})
        {a} * {k}
        max_potential(domain({v}), [(U, {v}[U]) for U in domain({v})])
    """,
}
LEAVES = {
    "frame": ["A", "A", "B"],
    "event": ["D", "E", "E", "x"],
    "number": ["t", "y", "0", "1", "1", "2", "1 / t"],
    "truth": ["t > 0", "D <= E", "A <= B", "1 / t > 1"],
    "mass": ["m", "n", "u"],
    "potential": ["p", "r", "g"],
    "max": ["k"],
}
# Each compares the assignment `value` with `probe` or `probe_event`, which `set_probe` makes true.
PROBES = {
    "number": "value == probe[everything]",
    "event": "value == probe_event",
    "truth": "value == (probe_event == everything)",
    "mass": "transport(value, A | B) == probe",
    "potential": "all(value[e] == probe[e] for e in A | B)",
}
HEADER = """
def first(a, b):
    return a

def has_equal_inverses(a, b):
    c = a + b
    return 1 / a == 1 / b

def as_list(a, b):
    return [a, b]

@claim
def random_terms(
    A: Frame, B: Frame, D: Subset[A], E: Subset[B], x: Element[A], t: Weight, m: SetPotential[A], n: SignedMass[B],
    p: Potential[A], r: Potential[B], k: MaxPotential[B], probe: SignedMass[A | B], probe_event: Subset[A | B],
    y: Real, g: SignedPotential[A], u: UnnormalizedMass[B],
):
"""


def generate_term(random, sort, depth, leaves):
    if depth <= 0 or random.random() < {"frame": 0.85, "event": 0.6}.get(sort, 0.15):
        return f"({random.choice(leaves[sort])})"
    production = random.choice(PRODUCTIONS[sort].strip().splitlines()).strip()
    variable, operands = f"U{depth}", {}

    def fill_hole(match):
        if match[0] not in operands:
            own_sort = next(sort for letters, sort in SORTS.items() if match[1] in letters)
            own_leaves = leaves | {"event": leaves["event"] + [variable] * 4} if match[2] else leaves
            operands[match[0]] = generate_term(random, own_sort, depth - 1, own_leaves)
        return operands[match[0]]

    return "(" + re.sub(r"\{(.)(:U)?\}", fill_hole, re.sub(r"(?<!:)\bU\b", variable, production)) + ")"


def generate_claim_text(random):
    """Up to three random steps, then the assignment `value`, and an assertion that compares it with the probe."""
    leaves, steps = dict(LEAVES), []
    for index in range(random.randrange(4)):
        action, sort = random.choice(["let", "let", "assert", "assert", "assume"]), random.choice(list(PROBES))
        term = generate_term(random, sort if action == "let" else "truth", random.choice([1, 2, 2]), leaves)
        if action == "assume" and random.random() < 0.5:
            mass = generate_term(random, "mass", 1, leaves)
            term = random.choice([f"defined({leaves['number'][-1]})", f"{leaves['mass'][-1]} == {mass}"])
        steps.append({"let": f"name{index} = {term}", "assert": f"assert {term}", "assume": f"assume({term})"}[action])
        if action == "let":
            leaves[sort] = leaves[sort] + [f"name{index}"] * 3
    sort = random.choice(["number", "number", *PROBES])
    steps += [f"value = {generate_term(random, sort, random.choice([1, 2, 2, 3]), leaves)}", f"assert {PROBES[sort]}"]
    return HEADER + "".join(f"    {step}\n" for step in steps)


def generate_instance(random: Random):
    """Values with many zeros. The totals of masses are not kept at 1, since no term's value depends on it."""
    world_count = random.choice([1, 2, 2, 3, 3])
    a, b = ([random.randrange(3) for _ in range(world_count)] for _ in "AB")
    a, b = (tuple(sorted({sum(1 << w for w, x in enumerate(own) if x == y) for y in own})) for own in (a, b))

    def generate_table(sort, frame, numbers=(0, 0, 1, 2)):
        keys = partitions.subsets(frame) if sort == SET else frame
        return Table(sort, frame, {key: random.choice(numbers) for key in keys})

    values = {"A": a, "B": b, "x": random.choice(a), "t": random.choice([0, 1, Fraction(1, 2)])}
    values |= {"D": random.choice(partitions.subsets(a)), "E": random.choice(partitions.subsets(b))}
    values |= {"m": generate_table(SET, a), "n": generate_table(SET, b, (0, 0, 1, -1))}
    values |= {"p": generate_table(SUM, a), "r": generate_table(SUM, b), "k": generate_table(MAX, b)}
    values |= {"y": random.choice([-2, -1, 0, 3]), "g": generate_table(SUM, a, (0, 1, -1, -2))}
    values |= {"u": generate_table(SET, b)}
    return Instance(world_count, values | {"probe": Table(SET, partitions.join(a, b), {}), "probe_event": 0})


def set_probe(instance, sort, value):
    """`instance` with the probes set so that the last assertion is true if the assignment has this `value`."""
    everything, frame = partitions.make_full_event(instance.world_count), instance.values["probe"].frame
    if sort.name in ("event", "truth"):
        probes = {"probe_event": value if sort.name == "event" else everything * value}
    elif sort.name == "sum":
        entries = {x: number for block, number in value.values.items() for x in frame if x & block}
        probes = {"probe": Table(SET, frame, entries)}
    else:
        probes = {"probe": Table(SET, frame, value.values if sort == SET else {everything: value})}
    return Instance(instance.world_count, instance.values | probes)
