"""The tableau: it saturates a branch, splits cases with backjumping, and then tries tactics on its sums."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.terms import Formula, Node, Parameter, work_hook
from proofs.kernel.terms import CertificateError
from proofs.search.sums import logic, rewriting
from proofs.search.sums.arithmetic import Row, is_sign_row, list_atoms, list_rows, make_trichotomy, refute_rows
from proofs.search.sums.branch import Branch, Lemma, Reason, resolve_conflict
from proofs.search.sums.model import CandidateModel
from proofs.search.sums.work import WorkMeter

MAX_DEPTH = 5  # of nested tactics
ATTEMPT_SHARE, LEMMA_SHARE = 0.9, 0.7  # of the remaining work, for one attempt at the branch and for one at a lemma

# A step changes the branch and returns True, returns a literal on which to split, or does not apply.
type Outcome = Formula | bool | None
type Tactic = Callable[[Tableau, Branch], Outcome]


@dataclass
class Tableau:
    """A search in which `effort` speculative tactics may still be nested, below `depth` enclosing tactics."""

    simplifiers: Sequence[Tactic]
    tactics: Sequence[Tactic]
    meter: WorkMeter
    effort: int
    depth: int = 0
    open_branch: Branch | None = field(default=None, init=False)

    def descend(self, cost: int = 0, *, keeps_depth: bool = False) -> Tableau:
        return replace(self, effort=max(self.effort - cost, 0), depth=self.depth + (not keeps_depth))

    def without_tactics(self) -> Tableau:
        return replace(self, simplifiers=(), tactics=(), effort=0)

    def close(self, branch: Branch) -> Reason | None:
        """Return lemmas and cases that contradict each other on `branch`, or None if a branch below it stays open."""
        while True:
            work_hook.get()()
            logic.process_new_atoms(branch)
            if branch.conflict is not None:
                return branch.conflict
            outcome = self._take_step(branch)
            if not outcome:
                self.open_branch = branch
                return None
            if isinstance(outcome, Node) and not self._refute_case(branch, branch.fork(), outcome):
                return None

    def _refute_case(self, branch: Branch, fork: Branch, case: Formula) -> bool:
        """Refute `case` on `fork`, and add the result to `branch`. Return whether that succeeded."""
        assumption = Lemma("case", (), case)
        fork.add(assumption)
        conflict = self.close(fork)
        if conflict is None:
            return False
        if assumption in conflict:
            branch.add(resolve_conflict(conflict))
        else:
            branch.conflict = conflict
        return True

    def prove(self, branch: Branch, formula: Formula, *lemmas: Lemma, cost: int = 0) -> bool:
        """Try to add `formula` to `branch`, with the help of `lemmas`. The branch's own sums are not taken apart."""
        if (value := branch.evaluate(formula)) is not None:
            return value
        fork = self.enter(branch, lemmas, keeps_transforms=True)
        with self.meter.limit_attempt(LEMMA_SHARE * self.meter.remaining):
            return self.descend(cost)._refute_case(branch, fork, nf.make_not(formula))
        return False

    def refute(self, branch: Branch, *lemmas: Lemma, cost: int = 0) -> bool:
        """Try to close `branch` with the help of `lemmas`, which are dropped if that fails."""
        return self.try_closing(branch, self.enter(branch, lemmas), self.descend(cost))

    @staticmethod
    def try_closing(branch: Branch, fork: Branch, inner: Tableau) -> bool:
        """Close `branch` if `inner` closes `fork`, which extends it by lemmas only. Return whether it does."""
        with inner.meter.limit_attempt(ATTEMPT_SHARE * inner.meter.remaining):
            branch.conflict = inner.close(fork)
        return branch.conflict is not None

    @staticmethod
    def enter(branch: Branch, lemmas: Iterable[Lemma], *, keeps_transforms: bool = False) -> Branch:
        fork = branch.fork()
        fork.stale.update(branch.literals)
        fork.watched = ()
        if not keeps_transforms:
            fork.universals = [universal for universal in fork.universals if not logic.is_about_transforms(universal)]
        for lemma in lemmas:
            fork.add(lemma)
        return fork

    def _take_step(self, branch: Branch) -> Outcome:
        if rewriting.rewrite_literals(branch):
            return True
        model = CandidateModel(branch)
        return (
            logic.add_witnesses(model, may_depend_on_points=False)
            or logic.add_congruences(model)
            or logic.add_instances(model)
            or rewriting.choose_condition(branch)
            or rewriting.identify_agreeing_atoms(branch)
            or (bool(self.tactics) and rewriting.add_definitions(branch, is_thorough=self.effort > 0))
            or _apply_arithmetic(branch, 1)
            or logic.choose_case(model)
            or logic.add_witnesses(model, may_depend_on_points=True)
            or logic.add_mixed_points(model)
            or (bool(self.tactics) and logic.add_nonzero_terms(branch))
            or self._apply_tactics(self.simplifiers, branch)
            or _clear_denominators(branch)
            or _identify_entries(branch)
            or _apply_arithmetic(branch, 2)
            or logic.add_mixing_witnesses(branch)
            or self._apply_tactics(self.tactics, branch)
            or (self.effort > 0 and _apply_arithmetic(branch, 3))
            or _choose_watched_condition(branch)
        )

    def _apply_tactics(self, tactics: Sequence[Tactic], branch: Branch) -> Outcome:
        for tactic in tactics if self.depth < MAX_DEPTH else ():
            try:
                outcome = tactic(self, branch)
            except CertificateError:
                continue  # a term is past a limit of the kernel, or the axiom does not fit it
            if outcome or branch.conflict is not None or branch.unprocessed:
                return outcome or True
        return None


def _clear_denominators(branch: Branch) -> Outcome:
    for literal in reversed(branch.literals):
        if literal.op != "equal" and literal not in branch.definitions:
            for atom in rewriting.list_denominators(literal.args[0]):
                return rewriting.clear_denominator(branch, literal, atom) or True
    return None


def _select_linked_rows(rows: Sequence[Row], start: Sequence[Row]) -> tuple[Row, ...]:
    """Return those of `rows` that shared atoms link to `start`."""
    atoms = {atom for _, number in start for atom in list_atoms(number)}
    while True:
        linked = tuple(row for row in rows if not atoms.isdisjoint(list_atoms(row[1])))
        count = len(atoms)
        atoms.update(atom for _, number in linked for atom in list_atoms(number))
        if len(atoms) == count:
            return linked


def _apply_arithmetic(branch: Branch, degree: int) -> bool:
    """Refute a group of linked comparisons, or one side of a disequation, by products of up to `degree` of them."""
    rows = [row for row in list_rows(branch) if not rewriting.list_conditions(row[1])]
    for relation, number in rows:
        if (
            relation == "nonzero"
            and branch.evaluate(nf.make_or(*map(nf.make_positive, (number, nf.scale(-1, number))))) is False
        ):
            branch.add(make_trichotomy(number))
            return True
    remaining = [row for row in rows if not is_sign_row(row)]
    while remaining:
        group = _select_linked_rows(rows, remaining[-1:])
        remaining = [row for row in remaining if row not in group]
        is_linear = all(sum(map(abs, monomial.data)) <= 1 for _, number in group for monomial in number.args)
        if (degree > 1 and is_linear) or not branch.mark_once("arithmetic", degree, group):
            continue
        if sum(not is_sign_row(row) for row in group) < 2 and degree == 1 and len(group) == 1:
            continue
        if refutation := refute_rows(group, degree):
            branch.add(refutation)
            return True
        for row in group:
            if row[0] == "nonzero" and any(other[0] != "nonzero" and not is_sign_row(other) for other in group):
                others = tuple(other for other in group if other is not row)
                sides = [nf.scale(sign, row[1]) for sign in (1, -1)]
                for side in sides:
                    if branch.evaluate(nf.make_positive(side)) is None and (
                        refutation := refute_rows((*others, ("positive", side)), degree)
                    ):
                        branch.add(refutation)
                        branch.add(make_trichotomy(row[1]))
                        return True
    return False


def _identify_entries(branch: Branch) -> Outcome:
    """Decide whether two values of one set function are read at the same event, where that could matter."""
    rows = list_rows(branch)
    entries = [
        [atom for atom in list_atoms(number) if atom.op == "entry" and Parameter(*atom.args[0].data).is_set]
        for _, number in rows
    ]
    zeros = [
        entry
        for row, listed in zip(rows, entries, strict=True)
        if is_sign_row(row) and row[0] == "zero"
        for entry in listed
    ]
    used = dict.fromkeys(entry for listed in entries for entry in listed if entry not in zeros)
    compared = dict.fromkeys(
        e for row, listed in zip(rows, entries, strict=True) if not is_sign_row(row) for e in listed
    )
    for first, second in [*combinations(compared, 2), *[(entry, zero) for entry in used for zero in zeros]]:
        if first.args[0] is second.args[0] and first is not second and ("entries", first, second) not in branch.done:
            larger, smaller = sorted((first.args[1], second.args[1]), key=lambda event: -event.size)
            same_event = nf.make_equal_events(larger, smaller)
            if condition := branch.find_undecided_atom(same_event):
                return condition if condition.op == "exists" else nf.make_not(condition)
            branch.mark_once("entries", first, second)
            if branch.evaluate(same_event):
                same_value = nf.make_equal_numbers(nf.make_atom(first), nf.make_atom(second))
                branch.add_axiom("congruence", same_value, ((larger, smaller),))
                return True
    return None


def _choose_watched_condition(branch: Branch) -> Formula | None:
    conditions = [condition for number in branch.watched for condition in rewriting.list_conditions(number)]
    return next((condition for condition in conditions if condition not in branch.values), None)
