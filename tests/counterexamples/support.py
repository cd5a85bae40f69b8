"""Configurations, and random claims, for the tests of the value search."""

from itertools import product
from math import prod

from exact.claims.reader import read_claims
from exact.claims.reference.instances import Instance


def parse_claim(parameters, *lines, definitions=""):
    body = "".join(f"    {line}\n" for line in lines)
    [claim] = read_claims(f"{definitions}\n@claim\ndef example({parameters}):\n{body}")
    return claim


def build_product_configuration(**sizes):
    """Return a configuration of independent frames, with the names and element counts in `sizes`."""
    worlds = list(product(*map(range, sizes.values())))
    frames = {
        name: tuple(sorted(sum(1 << i for i, world in enumerate(worlds) if world[axis] == v) for v in range(size)))
        for axis, (name, size) in enumerate(sizes.items())
    }
    return Instance(prod(sizes.values()), frames)


TYPES_BY_SORT = {
    "set": ("SetPotential", "Mass", "SignedMass"),
    "sum": ("Potential", "Distribution"),
    "max": ("MaxPotential", "Possibility"),
}


def draw_claim(random):
    """Draw a claim on two valuations of one sort, a weight and an event. It may divide by 0 and make any comparison."""
    sort = random.choice(("set", "set", "sum", "max"))

    def call_one_of(*options):
        return random.choice(options)()

    def draw_event():
        return random.choice(("S", "~S", "everything"))

    def draw_valuation(depth):
        if depth <= 0:
            return random.choice("uv")
        a, b = draw_valuation(depth - 1), draw_valuation(depth - 2)
        options = [a, f"({a} * {b})", f"normalize({a})", f"({a} / {b})", f"scale({a})", f"(t * {a} + {b})"]
        options += [f"(transport({a}, bottom) * {b})"]
        if sort == "set":
            options += [f"yager_rule({a}, {b})", f"proportional_rule({a}, {b})"]
        else:
            options += [f"support({a})", f"inverse({a})"]
        return random.choice(options)

    def draw_entry(depth):
        v = draw_valuation(depth)
        if sort != "set":
            return f"{random.choice(('sum', 'max', 'min'))}({v}[x] for x in elements({draw_event()}, A))"
        term = random.choice(("1", f"{v}[F]", f"{v}[F] / len(elements(F, A))", f"{v}[F] ** 2 / (t + {v}[F])", "t"))
        return call_one_of(
            lambda: f"{random.choice(('bel', 'pl', 'q'))}({v}, {draw_event()})",
            lambda: f"{v}[{draw_event()}]",
            lambda: f"sum({term} for F in focal({v}))",
            lambda: f"sum({random.choice('abc')} for a, b, c in [({term}, {v}[F], 1) for F in focal({v})] if a != t)",
        )

    def draw_number(depth):
        if depth <= 0:
            return call_one_of(
                lambda: draw_entry(0), lambda: draw_entry(1), lambda: random.choice(("t", "0", "1", "1/2", "2"))
            )
        a, b = draw_number(depth - 1), draw_number(depth - random.choice((1, 2)))
        return random.choice(
            (draw_entry(depth), a, f"({a} + {b})", f"({a} - {b})", f"({a} * {b})", f"({a} / {b})", f"abs({a} - {b})")
        )

    def draw_formula(depth):
        if depth > 0 and random.random() < 0.4:
            return f"({draw_formula(depth - 1)} {random.choice(('and', 'or', 'or not'))} {draw_formula(depth - 1)})"
        bag = "focal(u)" if sort == "set" else "elements(solutions(u, S), A)"
        test = random.choice(("F <= S", "v[F] > 0", "t / v[F] >= 1", "u[F] == v[F]"))
        if sort == "set" and random.random() < 0.4:
            test, bag = random.choice(("F <= G", "F & G != empty", "u[F] > v[G]")), f"{bag} for G in focal(v)"
        return call_one_of(
            *[lambda: f"{draw_number(1)} {random.choice(('==', '!=', '<', '<=', '>='))} {draw_number(1)}"] * 4,
            lambda: f"{draw_valuation(2)} == {draw_valuation(1)}",
            lambda: f"defined({draw_number(1)} + 1)",
            lambda: f"positive({draw_valuation(1)})",
            lambda: f"{random.choice(('all', 'any'))}({test} for F in {bag})",
        )

    first, second = random.choices(TYPES_BY_SORT[sort], k=2)
    assumptions = [f"assume({draw_formula(1)})" for _ in range(random.choice((0, 1, 1, 2)))]
    parameters = f"A: Frame, u: {first}[A], v: {second}[A], t: Weight, S: Subset[A]"
    return parse_claim(parameters, *assumptions, f"assert {draw_formula(1)}", definitions=RULE_DEFINITIONS)


RULE_DEFINITIONS = """
def yager_rule(m, n):
    pairs = (((S & T) or everything, m[S] * n[T]) for S in focal(m) for T in focal(n))
    return set_potential(domain(m) | domain(n), pairs)


def proportional_rule(m, n):
    pairs = [(S, T, m[S], n[T]) for S in focal(m) for T in focal(n)]
    agreed = [(S & T, a * b) for S, T, a, b in pairs if S & T]
    own = [(S, a ** 2 * b / (a + b)) for S, T, a, b in pairs if not S & T]
    other = [(T, n[T] ** 2 * m[S] / (m[S] + n[T])) for S in focal(m) for T in focal(n) if not S & T]
    return set_potential(domain(m) | domain(n), agreed + own + other)
"""

INDEPENDENCE_DEFINITION = """
def ci(p, A, B, C):
    return transport(p, A | B | C) * transport(p, C) == transport(p, A | C) * transport(p, B | C)
"""
