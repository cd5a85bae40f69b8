"""Propositions 1 and 2, against general propagation on the product frame, with symbols for all masses."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from math import prod
from operator import mul
from typing import Any

lazy from sympy import symbols

from exact.belief.and_trees import AndTree
from exact.belief.potentials import Mass, SetPotential
from exact.frames.frame import Frame
from exact.functions import dempster
from proofs.papers.catalogue import ExampleValue, worked_example

OBJECTIVE_COUNTS = range(1, 6)


def _make_frame(n: int) -> Frame:
    """Return the product of X and `n` objectives, each with the value 1 where it holds."""
    return Frame.product({name: [1, 0] for name in ["X", *(f"O{i}" for i in range(1, n + 1))]})


def _list_and_worlds(frame: Frame) -> list[Any]:
    """Return the worlds of `frame` in which X is the conjunction of the objectives."""
    return [world for world in frame.labels if world[0] == min(world[1:])]  # type: ignore[index]


def _propagate_on_product(n: int, evidence: list[Mass], target: str) -> SetPotential:
    """Combine `evidence` with the AND relation on `n` objectives, and marginalize to `target` without normalising."""
    frame = _make_frame(n)
    relation: SetPotential = Mass(frame, [(_list_and_worlds(frame), 1)])
    return reduce(mul, evidence, relation).transport(frame.on(target))


def _make_symbolic_mass(name: str) -> Mass:
    """Return a mass on the binary variable `name` with symbols for its values."""
    holds, fails = symbols(f"for_{name} against_{name}")
    return Mass(Frame([1, 0], name=name), {1: holds, 0: fails, (1, 0): 1 - holds - fails})


@worked_example(source="Srivastava and Shenoy, Proposition 1")
def proposition_1() -> Iterator[ExampleValue]:
    """From the objectives to X, m(x) = Π m(oi) and m(~x) = 1 − Π (1 − m(~oi)), with the rest on the whole frame.

    Each line is general propagation less the formula, as a polynomial in the masses.
    """
    for n in OBJECTIVE_COUNTS:
        objectives = [_make_symbolic_mass(f"O{i}") for i in range(1, n + 1)]
        m = _propagate_on_product(n, objectives, "X")
        holds, fails = prod(o[1] for o in objectives), 1 - prod(1 - o[0] for o in objectives)
        for label, subset, formula in [("x", [1], holds), ("~x", [0], fails), ("Θ", [1, 0], 1 - holds - fails)]:
            yield ExampleValue(f"n = {n}, m({label})", (m[subset] - formula).expand(), 0)


@worked_example(source="Srivastava and Shenoy, Proposition 2")
def proposition_2() -> Iterator[ExampleValue]:
    """To O1 from X and the others, K · m(o1) = m(x) Π (1 − m(~oj)) and K · m(~o1) = m(~x) Π m(oj).

    K is 1 − m(x) (1 − Π (1 − m(~oj))). Each line is general propagation less the formula, as a polynomial in the
    masses.
    """
    for n in OBJECTIVE_COUNTS:
        x, others = _make_symbolic_mass("X"), [_make_symbolic_mass(f"O{j}") for j in range(2, n + 1)]
        m = _propagate_on_product(n, [x, *others], "O1")
        plausible = prod(1 - o[0] for o in others)
        for label, computed, formula in [
            ("K", m.total(), 1 - x[1] * (1 - plausible)),
            ("K · m(o1)", m[1], x[1] * plausible),
            ("K · m(~o1)", m[0], x[0] * prod(o[1] for o in others)),
        ]:
            yield ExampleValue(f"n = {n}, {label}", (computed - formula).expand(), 0)


@worked_example(source="Srivastava and Shenoy, Propositions 1 and 2")
def propagation_in_a_deeper_tree() -> Iterator[ExampleValue]:
    """The two propositions, applied up and down a tree of six nodes, give each node its mass under all evidence."""
    tree = AndTree({"X": ["A", "B"], "A": ["C", "D", "E"]})
    evidence = {node: (Fraction(1, 2 + i), Fraction(1, 9 - i)) for i, node in enumerate("XABCDE")}
    joint = dempster(*tree.relations(), *(tree.read_evidence(node, item) for node, item in evidence.items()))
    for node, m in tree.propagate(evidence).items():
        general = joint.transport(tree.frame(node))
        yield ExampleValue(f"m({node}), against general propagation", m[True], general[True])
        yield ExampleValue(f"m(~{node}), against general propagation", m[False], general[False])
