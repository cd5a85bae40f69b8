"""Random claims over the whole provable fragment, to test that nothing false is proved.

    python -m benchmarks.random_claims 20000

Two random terms are seldom equal, so each claim is built from laws that hold under some condition, or nearly do. The
condition is usually assumed, and sometimes omitted or mutated. A proved claim then goes to the counterexample search.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations, product
from random import Random
from typing import NamedTuple

from counterexamples.portfolio import ValueSearch
from exact.claims.reader import read_claims
from exact.claims.reference import partitions
from exact.claims.reference.arithmetic import FrameMismatchError
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim
from proofs.kernel import check_proof
from proofs.search.prover import prove

# A law is `left ~ right ? condition`, and a plain production is just `left`. Holes are in braces: F, G and H are
# frames, v and w valuations of the claim's kind, m and n set potentials, S and T events, a and b numbers, and
# P and Q statements. `Kind` is the type of the valuations.
_VALUATIONS = """
{v} * {w} ~ {w} * {v}
{v} * {w}
transport({v}, {F})
transport({v}, {F})
transport({v} * {w}, {F})
transport({v}, {F}) ~ transport(transport({v}, {G}), {F}) ? independent(domain({v}), {F}, given={G})
transport({v}, {F}) ~ transport(transport({v}, {G}), {F}) ? {F} <= {G} <= domain({v})
transport({v} * {w}, {F}) ~ transport({v}, {F}) * transport({w}, {F}) \
? independent(domain({v}), domain({w}), given={F})
transport({v} * {w}, {F}) ~ transport({v}, {F}) * {w} ? domain({w}) <= {F}
transport({v}, {F}) ~ transport({v}, {F} & domain({v})) * unit(Kind[{F}]) ? commute({F}, domain({v}))
transport({v} * {w}, {F}) ~ transport({v} * transport({w}, domain({v})), {F}) ? {F} <= domain({v})
transport({v}, {F}) ~ transport({v} * unit(Kind[{G}]), {F}) ? {G} <= {F} | domain({v})
transport({v}, {F}) ~ {v} * unit(Kind[{F}]) ? domain({v}) <= {F}
transport(unit(Kind[{F}]), {G}) ~ unit(Kind[{G}]) ? {F} <= {G}
{v} ~ {v} * {v}
{v} ** 2 ~ {v} * {v}
{v} * null(Kind[{F}]) ~ null(Kind[{F} | domain({v})])
normalize({v} * {w}) ~ normalize(normalize({v}) * {w})
scale({v} * {w}) ~ scale(scale({v}) * {w})
normalize(transport({v}, {F})) ~ transport(normalize({v}), {F}) ? {F} <= domain({v})
normalize({v}) ~ {v}
normalize({a} * {v}) ~ normalize({v})
transport({a} * {v}, {F}) ~ {a} * transport({v}, {F})
transport({v} + {w}, {F}) ~ transport({v}, {F}) + transport({w}, {F}) ? domain({v}) == domain({w})
({v} + {w}) * {v} ~ {v} * {v} + {v} * {w}
({v} if {P} else {v} * {v}) ~ {v} ? {P}
"""
_POTENTIALS = """
{v} / {w}
{v} * {w} / {w} ~ {v} * unit(Kind[domain({w})]) ? positive({w})
{v} / {v} ~ support({v})
support({v} * {w}) ~ support({v}) * support({w})
support(transport({v}, {F})) ~ support(transport(support({v}), {F}))
support(transport({v}, {F})) ~ transport(support({v}), {F})
{v} * support(transport({v}, {F})) ~ {v} ? {F} <= domain({v})
conditional({v}, {F}, given={G}) * transport({v}, {G}) ~ transport({v}, {F} | {G})
transport(conditional({v}, {F}, given={G}), {G}) ~ support(transport({v}, {G})) ? {F} | {G} <= domain({v})
transport({v} / {w}, {F}) ~ transport({v}, {F}) / {w} ? domain({w}) <= {F}
inverse(transport({v}, {F})) ~ transport(inverse({v}), {F}) ? domain({v}) <= {F}
transport({v} ** 2, {F}) ~ transport({v}, {F}) ** 2
transport({v} + (-1) * {w}, {F})
compose({v}, {w})
"""
_SUMS = """
contour({m} * {n}) ~ contour({m}) * contour({n})
contour(transport({m}, {F})) ~ transport(contour({m}), {F}) ? domain({m}) <= {F}
potential(domain({v}), [(e, ({v})[e] * {a}) for e in domain({v})]) ~ {a} * {v}
"""
_SETS = """
set_potential(domain({v}), [(U, ({v})[U]) for U in focal({v})]) ~ {v}
set_potential({F}, [(transport(U, {F}), ({v})[U]) for U in focal({v})]) ~ transport({v}, {F})
set_potential({F}, [(transport({S}, {G}), {a})]) ? {G} <= {F}
set_potential(domain({v}), [(U or everything, ({v})[U]) for U in subsets(domain({v}))]) ~ {v}
set_potential(domain({v}), [(e, contour({v})[e]) for e in domain({v})])
{v} / {w} * {w} ~ {v} * unit(Kind[domain({w})])
{v} * {w} / {w} ~ {v} * unit(Kind[domain({w})]) ? positive({w})
"""
_EVENTS = """
{S} & {T} ~ {T} & {S}
{S} | {T}
~{S}
{S} - {T}
transport({S}, {F})
transport({S} | {T}, {F}) ~ transport({S}, {F}) | transport({T}, {F})
transport({S} & {T}, {F}) ~ transport({S}, {F}) & {T} ? transport({T}, {F}) == {T}
transport(transport({S}, {F}), {G}) ~ transport(transport({S}, {G}), {F}) ? commute({F}, {G})
transport(transport({S}, {F}), {G}) ~ transport({S}, {F} & {G}) ? commute({F}, {G})
transport(transport({S}, {F}), {G}) ~ transport(transport(transport({S}, {F}), {H}), {G}) \
? independent({F}, {G}, given={H})
union(e for e in elements({S}, {F})) ~ transport({S}, {F})
"""
_SOLUTIONS = """
solutions({v}, {S})
solutions({v} * {w}, {S}) ~ solutions({v}, {S}) & solutions({w}, {S}) ? positive({v} * {w})
solutions({v} * {w}, x) ~ solutions({v}, x) & solutions({w}, x) ? independent(domain({v}), domain({w}), given=A)
solutions({a} * {v}, {S}) ~ solutions({v}, {S}) ? {a} > 0
transport(solutions({v}, everything), {F}) ~ solutions(transport({v}, {F}), everything)
"""
_NUMBERS = """
{a} * {b} ~ {b} * {a}
({a} + {b}) * {b} ~ {a} * {b} + {b} ** 2
(1 - {a})
{a} * {b} / {b} ~ {a}
abs({a}) ~ {a}
max({a}, {b}) ~ max({b}, {a})
min({a}, {b}) ~ {a} ? {a} <= {b}
len({F} | {G}) ~ len({F}) * len({G}) ? independent({F}, {G})
total({v}) ~ total(transport({v}, {F})) ? {F} <= domain({v})
pl({m}, x) ~ contour({m})[x] ? domain({m}) <= A
q({m} * {n}, {S}) ~ q({m}, {S}) * q({n}, {S})
bel({m}, {S}) ~ pl({m}, everything) - pl({m}, ~{S})
pl(transport({m}, {F}), {S}) ~ pl({m}, transport({S}, {F}))
bel({m}, {S}) ~ pl({m}, {S})
({m})[{S}]
"""
_VALUES = """
({v})[x] ? domain({v}) <= A
({v})[x & y] ? x & y
transport({v}, A)[x] ~ sum(({v})[e] for e in elements(x, domain({v})))
transport({v}, A)[x] ~ max(({v})[e] for e in elements(x, domain({v})))
transport({v} * {w}, A)[x] ~ transport({v}, A)[x] * transport({w}, A)[x]
"""
_FRAMES = """
{F} | {G} ~ {G} | {F}
{F} | {G}
{F} & {G}
({F} | {G}) & {F} ~ {F}
({F} | {H}) & ({G} | {H}) ~ {H} ? independent({F}, {G}, given={H})
"""
_STATEMENTS = """
{F} <= {G}
independent({F}, {G}, given={H})
independent({F}, {G}, given={H})
independent({F}, {G}, {H})
independent({F}, {G}, given={H}) ~ independent({F}, {G} | {H}, given={H})
independent({F}, {G}, given={H}) ~ independent({F}, {G}, given={H} & {G}) ? commute({G}, {H})
commute({F}, {G})
{S} <= {T}
{S} != empty
{v} == {w}
{v} == null(Kind[domain({v})]) ~ transport({v}, {F}) == null(Kind[{F}])
positive({v}) ~ positive(transport({v}, {F}))
defined(normalize({v})) ~ total({v}) != 0
defined({a} / {b}) ~ {b} != 0
{a} <= {b}
{a} * {b} < {a} ~ {b} < 1 ? {a} > 0
not ({P})
({P}) and ({Q})
implies({P}, {Q})
all([{P}, {Q}]) ~ (({Q}) and ({P}))
any([{P}, {a} / {b} > 0]) ~ (({P}) or {a} > 0)
all(e & {S} for e in {F}) ~ transport({S}, {F}) == everything
any(U & {S} for U in focal({m})) ~ pl({m}, {S}) > 0
"""
_FACTORS = """
factorizes({v} * {w}, [domain({v}), domain({w})]) ~ True
factorizes({v}, [{F}, {G}]) ~ {v} * transport({v}, {F} & {G}) == transport({v}, {F}) * transport({v}, {G}) \
? commute({F}, {G})
all(({v})[e] <= transport({v}, {F})[f] for e in domain({v}) for f in elements(e, {F})) ~ True
"""
_PREFIXES = """
unused = normalize({v}); assert total({v}) >= 0 or total({v}) < 0
unused = 1 / {a}; assert {a} != 0
unused = normalize({v}); assert total({v}) != 0
assigned = normalize({v}); assert defined(assigned) == (total({v}) != 0)
assigned = normalize({v}); assume(defined(assigned)); assert total({v}) != 0
assert {a} / {a} == 1
assert {a} / {a} == 1; assert {a} != 0
assert {b} / {a} == {b} / {a} and {a} != 0
assert all(1 / c == 1 / c for c in [{a}, {b}])
assert any([1 / {a} == 1 / {a}])
assert normalize({v} * {w}) == normalize({w} * {v})
assert normalize({v} * {w}) == scale({v} * {w})
assert implies(transport({S}, {F}) == {S}, set_potential({F}, [({S}, 1)])[{S}] == 1); \
assert sum(1 for U in subsets({F}) if {S} == U) == 1
"""
_SORTS = {"F": "frame", "G": "frame", "H": "frame", "v": "valuation", "w": "valuation", "m": "mass", "n": "mass"}
_SORTS |= {"S": "event", "T": "event", "a": "number", "b": "number", "P": "statement", "Q": "statement"}
_TYPES = {
    "Potential": ["Potential", "Potential", "Distribution"],
    "MaxPotential": ["MaxPotential", "MaxPotential", "Possibility"],
    "SetPotential": ["SetPotential", "Mass", "SignedMass"],
}


class _TermPair(NamedTuple):
    """Two terms that are equal if the conditions collected so far hold."""

    left: str
    right: str


class _ClaimGenerator:
    """Generates the text of one random claim from `seed`."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.kind = self.random.choice(["Potential", *_TYPES])
        self.conditions: list[str] = []

    def list_laws(self, sort: str, kind: str) -> list[str]:
        is_pointwise = kind != "SetPotential"
        text = {
            "frame": _FRAMES,
            "valuation": _VALUATIONS + (_POTENTIALS if is_pointwise else _SETS) + _SUMS * (kind == "Potential"),
            "event": _EVENTS + _SOLUTIONS * is_pointwise,
            "number": _NUMBERS + _VALUES * is_pointwise,
            "statement": _STATEMENTS + _FACTORS * is_pointwise,
        }[sort]
        return [line for line in text.splitlines() if line]

    def draw_pair(self, sort: str, depth: int, kind: str) -> _TermPair:
        """Draw two terms of `sort` by applying laws up to `depth` levels deep, and record most of their conditions."""
        choose = self.random.choice
        if sort == "mass":
            return self.draw_pair("valuation", depth, "SetPotential")
        if sort != "statement" and self.random.random() >= depth * (0.08 if sort == "frame" else 0.4):
            leaves = {
                "frame": ["A", "B", "C", "A", "B", "C", "(A | B)", "bottom"],
                "valuation": ["p", "r", "s"] if kind == self.kind else ["m1", "m2"],
                "event": ["x", "y", "D", "E"],
                "number": ["t", "2", "t", "(-1)", "0.5"],
            }
            return _TermPair(*[choose(leaves[sort])] * 2)
        law, _, condition = choose(self.list_laws(sort, kind)[: 9 if depth < 0 else None]).partition(" ? ")
        left, _, right = law.partition(" ~ ")
        holes = {
            hole: self.draw_pair(_SORTS[hole], depth - 1, kind) for hole in re.findall(r"\{(.)\}", law + condition)
        }

        def fill_holes(template: str, side: int) -> str:
            return template.replace("Kind", kind).format(**{hole: pair[side] for hole, pair in holes.items()})

        if condition and self.random.random() < 0.75:
            self.conditions.append(self.mutate_name(fill_holes(condition, 0), 0.15))
        return _TermPair(f"({fill_holes(left, 0)})", f"({fill_holes(right or left, 1)})")

    def mutate_name(self, text: str, probability: float) -> str:
        """Return `text`, in which with `probability` one frame or valuation is replaced by a random one."""
        matches = list(re.finditer(r"\b[ABCprs]\b", text))
        if not matches or self.random.random() >= probability:
            return text
        match = self.random.choice(matches)
        return text[: match.start()] + self.random.choice("ABC" if match[0] in "ABC" else "prs") + text[match.end() :]

    def draw_goal(self) -> str:
        random, kind = self.random, self.kind
        sort = random.choice(["valuation"] * 5 + ["statement"] * 3 + ["event", "event", "number", "number", "frame"])
        left, right = self.draw_pair(sort, random.choice([3, 3, 4]) if sort != "statement" else 2, kind)
        if sort == "statement":
            return random.choice([f"implies({left}, {right})", f"implies({right}, {left})", left, f"{left} == {right}"])
        if sort == "valuation" and random.random() < 0.25:
            self.conditions.append(f"{random.choice([right, 'p'])} == {random.choice([left, 's'])}")
            frame = random.choice("ABC")
            return f"transport(p, {frame}) == transport({random.choice([left, 's'])}, {frame})"
        relation = "==" if sort == "valuation" else random.choice(["==", "==", "<="])
        return f"{left} {relation} {self.mutate_name(right, 0.1)}"

    def generate_prefix(self) -> list[str]:
        """An assignment or an assertion that may be undefined or guarded, which must justify nothing after it."""
        template = self.random.choice(_PREFIXES.strip().splitlines())
        holes = {hole: self.draw_pair(_SORTS[hole], 0, self.kind).left for hole in re.findall(r"\{(.)\}", template)}
        return template.format(**holes).split("; ")

    def draw_claim_text(self, name: str) -> str:
        """Draw a goal and its assumptions, and return them as the claim `name` with the parameters that they use."""
        random = self.random
        goal = self.draw_goal()
        extra = [
            self.draw_pair("statement", random.choice([-1, -1, 1]), self.kind).left for _ in range(random.randrange(3))
        ]
        steps = [f"assume({condition})" for condition in self.conditions + extra]
        steps.insert(len(steps) - (random.random() < 0.05), f"assert {goal}")
        frames = ["A", "B", "C", "A | B", "B | C", "A | B | C", "A | C"]
        types = {name: random.choice(_TYPES[self.kind]) + f"[{random.choice(frames)}]" for name in "prs"}
        types |= {name: random.choice(_TYPES["SetPotential"]) + f"[{random.choice(frames)}]" for name in ("m1", "m2")}
        types |= {"x": "Element[A]", "y": "Element[B]", "D": "Subset[A]", "E": "Subset[B | C]", "t": "Weight"}
        variables = random.choice(["", "", "", "AB", "ABC"])
        if random.random() < 0.3:
            steps = [*self.generate_prefix(), *steps]
        used = set(re.findall(r"\w+", " ".join(steps)))
        parameters = [f"{name}: {'Variable' if name in variables else 'Frame'}" for name in "ABC"]
        parameters += [f"{name}: {kind}" for name, kind in types.items() if name in used]
        return f"@claim\ndef {name}({', '.join(parameters)}):\n" + "".join(f"    {step}\n" for step in steps)


def generate_claim(seed: int) -> Claim:
    return read_claims(_ClaimGenerator(seed).draw_claim_text(f"random_{seed}"))[0]


@cache
def _list_configurations() -> list[Instance]:
    """Return the triples of frames that separate up to 4 worlds, once up to permutation of the worlds."""
    configurations: dict[object, Instance] = {}
    for world_count in range(1, 5):
        labellings = product(range(world_count), repeat=world_count)
        frames = sorted({_partition_by_label(labels) for labels in labellings})
        for triple in product(frames, repeat=3):
            if len(partitions.join_all(triple, partitions.make_full_event(world_count))) == world_count:
                rows = [
                    [next(i for i, x in enumerate(frame) if x >> w & 1) for frame in triple] for w in range(world_count)
                ]
                key = min(tuple(map(_partition_by_label, zip(*order, strict=True))) for order in permutations(rows))
                configurations.setdefault(key, Instance(world_count, dict(zip("ABC", triple, strict=True))))
    return list(configurations.values())


def _partition_by_label(labels: Sequence[int]) -> partitions.Partition:
    return tuple(
        sorted(sum(1 << w for w, world_label in enumerate(labels) if world_label == label) for label in set(labels))
    )


def is_refuted(claim: Claim, *, max_worlds: int = 4) -> bool:
    """Whether sampling finds a counterexample or a frame mismatch in `claim`, on at most `max_worlds` worlds."""
    value_search = ValueSearch(claim)
    variables = [parameter.name for parameter in claim.parameters if parameter.type == "Variable"]
    for configuration in _list_configurations():
        bottom = (partitions.make_full_event(configuration.world_count),)
        if configuration.world_count <= max_worlds and partitions.independent(
            [configuration.values[name] for name in variables], bottom
        ):
            try:
                found = value_search.find_counterexample(
                    configuration, samples=(24, 12, 4, 1)[configuration.world_count - 1]
                )
                if found.counterexample or (found.undefined_count and not claim.where_defined):
                    return True
            except FrameMismatchError:
                return True
    return False


def run_trial(seed: int, *, max_worlds: int = 4) -> str:
    """Return "unproved" or "proved" for the claim of `seed`, or "unsound" if it is proved and has a counterexample."""
    claim = generate_claim(seed)
    result = prove(claim)
    if result.where_defined_certificate is None:
        return "unproved"
    claim = replace(claim, where_defined=result.certificate is None)
    check_proof(claim, result.certificate or result.where_defined_certificate)
    if is_refuted(claim, max_worlds=max_worlds):
        return "unsound"
    return "proved where defined" if claim.where_defined else "proved"


def count_outcomes(seeds: Iterable[int]) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    for seed in seeds:
        outcomes[outcome := run_trial(seed)] += 1
        if outcome == "unsound":
            print(generate_claim(seed).text, flush=True)
    return outcomes


if __name__ == "__main__":
    result = count_outcomes(range(*map(int, sys.argv[1:])))
    print(dict(result))
    sys.exit(result["unsound"] > 0)
