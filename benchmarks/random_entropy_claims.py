"""Random claims about entropies and independence, and random instances of them.

`python -m benchmarks.random_entropy_claims COUNT` checks, for COUNT claims, that every failing instance satisfies the
premises that the kernel derives from its claim.
"""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from random import Random

from exact.claims.reader import read_claims
from exact.claims.reference import partitions
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.reference.partitions import Partition
from exact.claims.reference.tables import Table
from exact.claims.terms import SUM, Claim
from exact.logarithms import Real, sum_logarithms
from proofs.kernel import CertificateError
from proofs.kernel.entropy.formulas import CONSTANT, MINIMUM, TOTAL, Conjunction, Formula, Inequality, Unknown
from proofs.kernel.entropy.translation import Goal, translate_assertion

NAMES = "ABC"
INSTANCES_PER_CLAIM = 12
DEFINITIONS = """
def same(a, b):
    return a == b

def first(a, b):
    return a
"""


class ClaimGenerator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.numbers = ["0", "1", "t", "log2(3)"]
        self.conditions = ["True"]

    def choose(self, *templates: str) -> str:
        """Return one of the `templates`, in which each letter in braces is replaced by a term of that sort."""
        parts = self.random.choice(templates).replace("}", "{").split("{")
        makers = {"F": self.make_frame, "P": self.make_potential, "N": self.make_number, "T": self.make_condition}
        return "".join(makers[part]() if index % 2 else part for index, part in enumerate(parts))

    def make_frame(self) -> str:
        return self.choose(*NAMES * 4, "bottom", "(A | B)", "(B | C)", "({F} | {F})", "({F} & {F})", "domain(p)")

    def make_potential(self) -> str:
        return self.choose(*["p"] * 8, "normalize(p)", "transport({P}, {F})", "(p * p)", "(p - unit(p))")

    def make_number(self) -> str:
        entropies = ["entropy({P}, {F})", "entropy(p, {F}, given={F})", "mutual_information({P}, {F}, {F}, given={F})"]
        others = ["({N} + {N})", "({N} - {N})", "2 * {N}", "{N} / 3", "{N} / 0", "min({N}, {N})", "max({N}, {N})"]
        others += ["abs({N})", "log2(len({F}))", "total({P})", "first({N}, {N})", "({N} if {T} else {N})"]
        return self.choose(*entropies * 4, *self.numbers, *others, "sum(entropy(p, F) for F in [A, {F}])")

    def make_equation(self) -> str:
        a, b, c = (self.make_frame() for _ in range(3))
        if self.random.random() < 0.3:
            a = self.choose(a, "{F}")
        joint, left, right, given = (f"transport(p, {frame})" for frame in (f"{a}|{b}|{c}", f"{a}|{c}", f"{b}|{c}", c))
        other = self.choose(given, given, "transport({P}, {F})")
        return self.choose(
            f"conditionally_independent({{P}}, {a}, {b}, given={c})",
            f"{joint} * {other} == {left} * {right}",
            f"{joint} == {left} * {right} / {other}",
            f"{joint} / {right} * {right} == {left} / {other} * {right}",
            f"{joint} / {right} == {left} / {other}",
            f"{joint} / {left} / {right} == inverse({other})",
            f"conditional(p, {a} | {b}, given={c}) == conditional(p, {a}, given={c}) * conditional(p, {b}, given={c})",
            f"compose({left}, {right}) == normalize({joint})",
            "p == transport(p, A) * transport(p, B) * transport(p, C)",
            "p == transport(p, {F}) * conditional(p, {F}, given={F}) * conditional(p, {F}, given={F})",
            f"all({joint}[x] * {other}[x] == {left}[x] * {right}[x] for x in A | B | C)",
            "all(transport(p, A | B)[x & y] == transport(p, A)[x] * transport(p, B)[y] for x in A for y in B)",
        )

    def make_condition(self) -> str:
        if self.random.random() < 0.3:
            return f"({self.make_equation()})"
        atoms = ["({N} <= {N})", "({N} < {N})", "({N} == {N})", "same({N}, {N})", "({F} <= {F})", "({F} == {F})"]
        atoms += ["positive({P})", "(len({F}) <= 2)", "defined(1 + {N})", "factorizes(p, [A | B, {F}, C])"]
        logic = [
            "({T} and {T})",
            "({T} or {T})",
            "(not {T})",
            "({T} == {T})",
            "({T} if {T} else {T})",
            "all([{T}, {T}])",
        ]
        others = ["any([{T}, {T}])", "all(p[x] > 0 for x in domain(p))", "first({T}, {N})", "same({T}, {T})"]
        return self.choose(*atoms * 2, *logic, *others, *self.conditions)

    def make_text(self) -> str:
        types = self.random.choice([["Variable"] * 3, ["Frame"] * 3, ["Variable", "Variable", "Frame"]])
        potential = self.choose("Potential", "Distribution") + self.choose(*["[A | B | C]"] * 3, "[A | B]", "[C]")
        parameters = ", ".join(f"{name}: {kind}" for name, kind in zip(NAMES, types, strict=True))
        lines = [f"x0 = {self.make_number()}", f"c0 = {self.make_condition()}"]
        self.numbers.append("x0")
        self.conditions.append("c0")
        for _ in range(self.random.randrange(3)):
            lines.append(self.choose("assume({T})", "assume({T})", "assume({F} <= {F})", "assert {T}"))
        body = "".join(f"    {line}\n" for line in [*lines, self.choose("assert {T}")])
        decorator = self.choose("@claim", "@claim(where_defined=True)")
        return f"{DEFINITIONS}\n{decorator}\ndef c({parameters}, t: Weight, p: {potential}):\n{body}"


def make_instance(claim: Claim, random: Random) -> Instance:
    """Return an instance of a claim from `ClaimGenerator`, often with zeros and with independences."""
    sizes = [random.choice([1, 2, 2]) for parameter in claim.frames]
    points = list(product(*map(range, sizes)))
    values: dict[str, object] = {"t": Fraction(random.randrange(3), 2)}
    for index, parameter in enumerate(claim.frames):
        is_free = parameter.type == "Frame" and random.random() < 0.5
        labels = [random.randrange(3) if is_free else point[index] for point in points]
        blocks = (sum(1 << world for world, other in enumerate(labels) if other == label) for label in set(labels))
        values[parameter.name] = tuple(sorted(blocks))
    parameter = claim.parameters[-1]
    assert parameter.frame is not None
    frame = Evaluator(claim).evaluate_term(parameter.frame, Instance(len(points), values))
    options = random.choice([[0, 1], [1], [0, 1, 2], [1, 2, 3], [0], [0, 0, 1]])
    weights = {element: Fraction(random.choice(options)) for element in frame}
    if parameter.type == "Distribution":
        weights[frame[0]] += not any(weights.values())
        weights = {element: weight / sum(weights.values()) for element, weight in weights.items()}
    return Instance(len(points), values | {"p": Table(SUM, frame, weights)})


@dataclass(frozen=True)
class _Frame:
    blocks: Partition

    def __or__(self, other: _Frame) -> _Frame:
        return _Frame(partitions.join(self.blocks, other.blocks))

    def __and__(self, other: _Frame) -> _Frame:
        return _Frame(partitions.meet(self.blocks, other.blocks))


def evaluate_formula(formula: Formula, goal: Goal, instance: Instance) -> bool:
    """Return whether `formula` holds of the entropies of `instance`, computed from their definition."""
    if not isinstance(formula, Inequality):
        parts = (evaluate_formula(part, goal, instance) for part in formula.parts)
        return all(parts) if isinstance(formula, Conjunction) else any(parts)
    frames = {name: _Frame(instance.values[name]) for name in NAMES}
    weights = instance.values["p"].values
    total = sum(weights.values())

    def get_frame(variables: int) -> Partition:
        names = [name for index, name in enumerate(goal.names) if variables >> index & 1]
        blocks: Partition = eval(" | ".join(names), frames).blocks
        return blocks

    def get_value(unknown: Unknown) -> Real:
        match unknown:
            case int(variables):
                masses = [sum(a for x, a in weights.items() if x & block) for block in get_frame(variables)]
                return sum_logarithms((-mass / total, mass / total) for mass in masses if mass)
            case ("size", int(variables)):
                return sum_logarithms([(1, len(get_frame(variables)))])
        known = {CONSTANT: 1, TOTAL: total, MINIMUM: min(weights.values()), ("number", "t"): instance.values["t"]}
        return known[unknown]

    value = sum(factor * get_value(unknown) for unknown, factor in formula.form.items())
    return value > 0 if formula.is_strict else value >= 0


def count_outcomes(seeds: Iterable[int]) -> Counter[str]:
    """Count the failing instances whose premises hold ("covered") and do not hold ("unsound")."""
    outcomes = Counter[str]()
    for seed in seeds:
        generator = ClaimGenerator(seed)
        text = generator.make_text()
        if len(text) > 3_000:
            continue
        (claim,) = read_claims(text)
        try:
            indices = [index for index, step in enumerate(claim.steps) if step.action == "assert"]
            goals = {index: translate_assertion(claim, index, "p") for index in indices}
        except CertificateError:
            outcomes["declined"] += 1
            continue
        evaluators = {index: Evaluator(replace(claim, steps=claim.steps[: index + 1])) for index in indices}
        failures = ("fails",) if claim.where_defined else ("fails", "undefined")
        for _ in range(INSTANCES_PER_CLAIM):
            instance = make_instance(claim, generator.random)
            index = next((index for index in indices if evaluators[index].run_claim(instance).status in failures), None)
            if index is not None and goals[index].is_stated:
                is_covered = all(
                    evaluate_formula(formula, goals[index], instance) for _, formula in goals[index].premises
                )
                outcomes["covered" if is_covered else f"unsound at seed {seed}"] += 1
    return outcomes


if __name__ == "__main__":
    print(dict(count_outcomes(range(int(sys.argv[1])))))
