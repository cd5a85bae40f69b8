"""The state of a proof at one step: its facts, the order of frames, and which worlds agree on which frames."""

from copy import copy
from typing import Self

from proofs.kernel.formulas import get_atomic_formula, make_disjunction, negate
from proofs.kernel.terms import Formula, Frame, Name, World, make_placeholder, require, substitute_name

_WILDCARD_WORLD = make_placeholder()


class Branch:
    """The facts that are known at one step of a proof.

    Two worlds are known to agree on a generator when they have the same label for it. `meets` maps each generator that
    is a meet to its two operands. `is_closed` says that the facts are contradictory.
    """

    def __init__(self, generator_count: int, meets: dict[Frame, tuple[Frame, Frame]]) -> None:
        self.generator_count, self.meets = generator_count, meets
        self.names: set[Name] = set()
        self.is_closed = False
        self.facts: dict[Formula, None] = {}
        self.order: tuple[tuple[Frame, Frame], ...] = ()
        self.labels: dict[World, tuple[int, ...]] = {}
        self._facts_by_pattern: dict[Formula, tuple[tuple[World, Formula], ...]] = {}
        self._closures: dict[Frame, Frame] = {}

    def fork(self) -> Self:
        """Return an independent copy of this branch."""
        other = copy(self)
        other.names, other.facts = set(self.names), dict(self.facts)
        other.labels, other._facts_by_pattern = dict(self.labels), dict(self._facts_by_pattern)
        return other

    def get_closure(self, frame: Frame) -> Frame:
        """Return `frame` with every generator that is known to be coarser than it, which denotes the same frame."""
        if frame not in self._closures:
            closure, previous = frame, None
            while closure != previous:
                previous = closure
                for coarse, fine in self.order:
                    if not fine & ~closure:
                        closure |= coarse
            self._closures[frame] = closure
        return self._closures[frame]

    def is_coarser(self, a: Frame, b: Frame) -> bool:
        """Whether `a` ≤ `b` is known."""
        return not a & ~self.get_closure(b)

    def get_agreement(self, u: World, v: World) -> Frame:
        """Return the finest frame on which the worlds `u` and `v` are known to agree."""
        if u is v:
            return -1
        if u not in self.labels or v not in self.labels:
            return self.get_closure(0)
        return sum(1 << g for g, (a, b) in enumerate(zip(self.labels[u], self.labels[v], strict=True)) if a == b)

    def is_evident(self, formula: Formula) -> bool:
        """Whether `formula` follows from the facts without a rule: by lookup, transitivity, `and` and `or`."""
        match formula.op, formula.args:
            case "and", (parts,):
                return all(map(self.is_evident, parts))
            case "or", (parts,) if any(map(self.is_evident, parts)):
                return True
            case "agree", (frame, u, v):
                return not frame & ~self.get_agreement(u, v)
            case "coarser", (a, b):
                return self.is_coarser(a, b)
            case "independent", (frames, given) if sum(not self.is_coarser(frame, given) for frame in frames) < 2:
                return True
        return self.find_supporting_fact(formula) is not None

    def find_supporting_fact(self, formula: Formula) -> Formula | None:
        """Return the fact that is `formula`, or is `formula` at a world that agrees on the relevant frame; or None."""
        if formula in self.facts:
            return formula
        if (point := _get_sole_world(formula)) is not None:
            for other, fact in self._facts_by_pattern.get(substitute_name(formula, point, _WILDCARD_WORLD), ()):
                if not formula.free[point] & ~self.get_agreement(point, other):
                    return fact
        return None

    def require_premise(self, formula: Formula, description: str) -> None:
        """Raise `CertificateError`, with `description`, unless `formula` is evident."""
        require(self.is_evident(formula), f"it has not been shown that {description}")

    def introduce_constant(self, name: Name) -> None:
        """Declare `name`, which must be an unused constant."""
        require(name.args[0] > 0 and name not in self.names, "a witness needs a new name")
        self.declare_name(name)

    def declare_name(self, name: Name) -> None:
        """Add `name` to the branch, with no facts about it."""
        self.names.add(name)
        if name.op == "world" and name not in self.labels:
            common, first = self.get_closure(0), next(iter(self.labels.values()), None)
            new_label = len(self.labels)
            self.labels[name] = tuple(
                first[g] if first and common >> g & 1 else new_label for g in range(self.generator_count)
            )

    def assume_formula(self, formula: Formula) -> None:
        """Add `formula` to the facts, and close the branch if its negation is evident."""
        for name in formula.free:
            self.declare_name(name)
        if formula.op == "and":
            for part in formula.args[0]:
                self.assume_formula(part)
            return
        if formula.op == "or":
            remaining = make_disjunction(tuple(part for part in formula.args[0] if not self.is_evident(negate(part))))
            if remaining is not formula:
                self.assume_formula(remaining)
        self.is_closed = self.is_closed or self.is_evident(negate(formula))
        if formula.op == "agree":
            self._merge_labels(*formula.args)
            self._propagate_agreements([pair for pair in self.order if pair[1].bit_count() > 1])
        elif formula.op == "coarser":
            self.order, self._closures = (*self.order, formula.args), {}
            self._propagate_agreements(list(self.order))
        elif formula not in self.facts:
            self.facts[formula] = None
            if (point := _get_sole_world(formula)) is not None:
                pattern = substitute_name(formula, point, _WILDCARD_WORLD)
                self._facts_by_pattern[pattern] = (*self._facts_by_pattern.get(pattern, ()), (point, formula))

    def _merge_labels(self, frame: Frame, u: World, v: World) -> None:
        """Record that the worlds `u` and `v` agree on `frame`."""
        frame = self.get_closure(frame)
        pairs = enumerate(zip(self.labels[u], self.labels[v], strict=True))
        for g, old, new in [(g, max(pair), min(pair)) for g, pair in pairs if frame >> g & 1 and pair[0] != pair[1]]:
            for point, labels in self.labels.items():
                if labels[g] == old:
                    self.labels[point] = (*labels[:g], new, *labels[g + 1 :])

    def _propagate_agreements(self, order: list[tuple[Frame, Frame]]) -> None:
        """For each (coarse, fine) in `order`, make worlds that agree on fine agree on coarse, up to a fixed point."""
        previous = None
        while order and previous != self.labels:
            previous = dict(self.labels)
            for coarse, fine in order:
                generator_indices = [g for g in range(self.generator_count) if fine >> g & 1]
                representatives: dict[tuple[int, ...], World] = {}
                for point in previous:
                    other = representatives.setdefault(tuple(self.labels[point][g] for g in generator_indices), point)
                    if other is not point:
                        self._merge_labels(coarse, point, other)


def _get_sole_world(formula: Formula) -> World | None:
    """Return the only free world of `formula` if it is a `member` or `nonzero` literal, and otherwise None."""
    if get_atomic_formula(formula).op not in ("member", "nonzero"):
        return None
    worlds = [name for name in formula.free if name.op == "world"]
    return worlds[0] if len(worlds) == 1 else None
