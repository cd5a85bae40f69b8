"""The candidate model of a branch, which tells the search which facts still need work."""

from collections.abc import Iterator, Mapping

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.terms import (
    VARIABLES,
    Formula,
    Frame,
    Node,
    Parameter,
    get_order,
    list_subterms,
    memoize,
    work_hook,
)
from proofs.search.sums.branch import Branch

MAX_EVENTS = 24
ATOMS_PER_WORK_UNIT = 6  # of a branch, which each step of the search scans


@memoize
def list_parts(node: Node, op: str) -> tuple[Node, ...]:
    """Return the subterms of `node` with the operator `op`, in a fixed order."""
    return tuple(sorted([part for part in list_subterms(node) if part.op == op], key=get_order))


class CandidateModel:
    """The known points and events, where no membership, agreement or mass holds unless the branch says so."""

    def __init__(self, branch: Branch) -> None:
        self.branch = branch
        self.points = list(branch.points) or [nf.ANY_POINT]
        self.members: set[tuple[Node, ...]] = set()
        self.agreements: dict[Node, dict[Node, Frame]] = {}
        self._existentials: dict[tuple[Node | None, ...], bool | None] = {}
        for _ in range(len(branch.values) // ATOMS_PER_WORK_UNIT):
            work_hook.get()()
        for atom, value in branch.values.items():
            if value and atom.op == "member":
                self.members.add(atom.args)
            elif value and atom.op == "agree":
                for first, second in atom.args, atom.args[::-1]:
                    frames = self.agreements.setdefault(first, {})
                    frames[second] = frames.get(second, 0) | atom.data[0]

    def list_values(self, variable: Node) -> list[Node]:
        if variable.op == "point":
            return self.points
        events = list(self.branch.events)[:MAX_EVENTS]
        return list(dict.fromkeys(nf.make_saturation(event, variable.frame) for event in events))

    def has_agreement(self, frame: Frame, first: Node, second: Node) -> bool:
        return first is second or not frame & ~self.agreements.get(first, {}).get(second, 0)

    def evaluate_instance(self, existential: Formula, value: Node, points: Mapping[Node, Node] = {}) -> bool | None:
        """Return the truth value of the body of `existential` at `value`."""
        if value.op == "point":
            return self.evaluate(existential.args[1], {**points, existential.args[0]: value})
        return self.evaluate(nf.instantiate(existential, value))

    def evaluate(self, formula: Formula, points: Mapping[Node, Node] = {}) -> bool | None:
        """Return the truth value of `formula` with its bound variables at `points`, or None if numbers decide it."""
        op, args = formula.op, formula.args
        if op == "member":
            return (args[0], points.get(args[1], args[1])) in self.members
        if op == "agree":
            return self.has_agreement(formula.data[0], points.get(args[0], args[0]), points.get(args[1], args[1]))
        if op == "not":
            value = self.evaluate(args[0], points)
            return None if value is None else not value
        if op == "and":
            result: bool | None = True
            for part in args:
                value = self.evaluate(part, points)
                if value is False:
                    return False
                result = result and value
            return result
        if formula in self.branch.values:
            return self.branch.values[formula]
        if op == "exists" and args[0].op == "point":
            key = (formula, *map(points.get, formula.free))
            if key not in self._existentials:
                value = self.find_instance(formula, points)
                self._existentials[key] = value or self.find_mixture(formula, points) is not None or value
            return self._existentials[key]
        if not formula.free.keys().isdisjoint(points):
            return self.evaluate(nf.substitute(formula, points))
        if op == "exists":
            return self.find_instance(formula)
        if op == "equal":
            return self.evaluate(nf.make_and(nf.make_inclusion(*args), nf.make_inclusion(*args[::-1])))
        atom = args[0].args[0].args[-1] if op == "zero" and len(args[0].args) == 1 else formula
        return True if atom.op == "entry" and Parameter(*atom.args[0].data).is_set else None

    def find_instance(self, existential: Formula, points: Mapping[Node, Node] = {}) -> bool | None:
        """Return whether the body of `existential` holds at a known value, or None if numbers decide that."""
        work_hook.get()()
        result: bool | None = False
        for value in self.list_values(existential.args[0]):
            truth = self.evaluate_instance(existential, value, points)
            if truth:
                return True
            if truth is None:
                result = None
        return result

    def find_mixture(self, existential: Formula, points: Mapping[Node, Node] = {}) -> list[tuple[Frame, Node]] | None:
        """Return for each conjunct of `existential` its frame and a point that meets it, if Variables let them mix."""
        variable, body = existential.args
        conjuncts = [part for part in nf.list_conjuncts(body) if variable in part.free]
        frame = body.free.get(variable, 0)
        if frame & ~VARIABLES or all(part.free[variable] == frame for part in conjuncts):
            return None

        def iter_choices(chosen: list[tuple[Frame, Node]]) -> Iterator[list[tuple[Frame, Node]]]:
            if len(chosen) == len(conjuncts):
                yield chosen
                return
            work_hook.get()()
            conjunct = conjuncts[len(chosen)]
            own_frame = conjunct.free[variable]
            for point in self.points:
                is_consistent = all(self.has_agreement(own_frame & other, point, u) for other, u in chosen)
                if is_consistent and self.evaluate(conjunct, {**points, variable: point}):
                    yield from iter_choices([*chosen, (own_frame, point)])

        return next(iter_choices([]), None)
