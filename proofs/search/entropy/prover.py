"""Searching for an entropy certificate: Shannon's inequalities, then positivity, copies and Gibbs's inequality."""

from collections.abc import Callable, Iterator
from itertools import combinations
from math import inf
from typing import Any

from exact.claims.terms import Claim
from proofs.kernel.combination import ENTROPY_FORMAT
from proofs.kernel.entropy.checker import Branch
from proofs.kernel.entropy.formulas import IS_POSITIVE, Inequality, make_independence, make_information
from proofs.kernel.entropy.translation import POTENTIAL_TYPES, Goal, translate_assertion
from proofs.kernel.terms import CertificateError
from proofs.search.entropy.copies import iterate_copy_rows, read_copies
from proofs.search.entropy.linear_programs import (
    MAX_BLOCKS,
    LinearProgram,
    RowName,
    Rows,
    Triple,
    find_blocks,
    iterate_sets,
    list_unions,
)

type Steps = list[list[Any]]
type Refuter = Callable[[Branch], Steps | None]

MAX_SOURCES = 2
MAX_BLOCKS_FOR_AUTOMATIC_COPIES = 6
MAX_BLOCKS_FOR_POSITIVITY = 8


def find_entropy_certificate(
    claim: Claim, deadline: float = inf, *, max_sources: int = MAX_SOURCES
) -> dict[str, Any] | None:
    """Return a certificate for `check_entropy_proof`, or None. It copies up to `max_sources` blocks unasked.

    Raises `TooManyVariablesError` past the limit of the linear program, and `DeadlineExceeded` at the `deadline`.
    """
    proofs = []
    for index, step in enumerate(claim.steps):
        if step.action == "assert":
            for potential, goal in iterate_goals(claim, index):
                if steps := _Search(claim, goal, deadline, max_sources).refute(Branch.start(goal), frozenset()):
                    proofs.append({"potential": potential, "steps": steps})
                    break
            else:
                return None
    return {"format": ENTROPY_FORMAT, "proofs": proofs}


def iterate_goals(claim: Claim, step_index: int) -> Iterator[tuple[str, Goal]]:
    """Yield each potential about whose entropies the assertion at `step_index` says something, with the goal."""
    for parameter in claim.parameters:
        if parameter.type in POTENTIAL_TYPES:
            try:
                goal = translate_assertion(claim, step_index, parameter.name)
            except CertificateError:
                continue
            if goal.is_stated:
                yield parameter.name, goal


class _Search:
    def __init__(self, claim: Claim, goal: Goal, deadline: float, max_sources: int) -> None:
        self.claim, self.goal, self.deadline, self.max_sources = claim, goal, deadline, max_sources

    def refute(self, branch: Branch, split_indices: frozenset[int]) -> Steps | None:
        """Split the disjunctions outside `split_indices`, latest first, until each case is contradictory."""
        indices = [index for index in range(len(branch.disjunctions)) if index not in split_indices]
        index = next((index for index in indices if not branch.disjunctions[index][1].parts), None)
        if index is None:
            if steps := self.refute_by_shannon(branch):
                return steps
            if not indices:
                return self.refute_by_intersection(branch) or (
                    self.refute_by_copies(branch) if self.max_sources else None
                )
            index = indices[-1]
        reason, disjunction = branch.disjunctions[index]
        proofs = []
        for part in disjunction.parts:
            if not (steps := self.refute(branch.assume((reason, part)), split_indices | {index})):
                return None
            proofs.append(steps)
        return [["split", index, proofs]]

    def make_program(self, branch: Branch, names: list[RowName] | None = None) -> LinearProgram:
        blocks = [(1 << copy.start) - 1 for copy in branch.copies]
        return LinearProgram(branch, [*iterate_copy_rows(branch, blocks), *(names or [])], self.deadline, blocks)

    def refute_by_shannon(self, branch: Branch, names: list[RowName] | None = None) -> Steps | None:
        rows = self.make_program(branch, names).find_contradiction()
        return [["contradiction", rows]] if rows else None

    def prove_independence(self, branch: Branch, triple: Triple) -> Rows | None:
        dependence = Inequality(make_information(*triple), is_strict=True)
        return self.make_program(branch.assume(("supposition", dependence))).find_contradiction()

    def complete(self, branch: Branch, plan: Steps, names: list[RowName]) -> Steps | None:
        """Return the steps of `plan`, with a proof for each independence, and then a contradiction with `names`."""
        steps = []
        for rule, *operands in plan:
            if rule != "independence":
                steps.append([rule, *operands])
                branch = branch.apply_rule(rule, operands)
            elif not branch.is_independent(*operands):
                if not (rows := self.prove_independence(branch, (operands[0], operands[1], operands[2]))):
                    return None
                steps.append([rule, *operands, rows])
                branch = _assume_independences(branch, [(operands[0], operands[1], operands[2])])
        ending = self.refute_by_shannon(branch, names)
        return steps + ending if ending else None

    def refute_by_intersection(self, branch: Branch) -> Steps | None:
        """Close the independences of a positive potential under the intersection rule, and keep the steps needed."""
        blocks = find_blocks(iterate_sets(branch))
        if not branch.has_fact(IS_POSITIVE) or len(blocks) > MAX_BLOCKS_FOR_POSITIVITY:
            return None
        uses: list[Triple] = []

        def extend(count: int) -> Branch:
            return _assume_independences(branch, [(a, u | v, u & v) for a, u, v in uses[:count]])

        while not (rows := self.make_program(extend(len(uses))).find_contradiction()):
            known = {
                order
                for a, b, c in self.make_program(extend(len(uses))).find_independences()
                for order in ((a, b, c), (b, a, c))
            }
            new = [
                (a, b | given ^ c, given)
                for a, b, given in sorted(known)
                for c in blocks
                if c & given and b < c and not (b | given) & ~branch.product_variables
                if (a, c, b | given ^ c) in known and (a, b, given ^ c) not in known
            ]
            if not new or set(new) <= set(uses):
                return None
            uses += new
        needed = _get_fact_indices(rows, len(branch.facts))
        plan: Steps = []
        for index, (subject, first, second) in reversed(list(enumerate(uses))):
            if index in needed:
                premises = [(subject, first & ~second, second), (subject, second & ~first, first)]
                plan = [
                    *(["independence", *premise] for premise in premises),
                    ["intersection", subject, first, second],
                    *plan,
                ]
                for premise in premises:
                    needed |= _get_fact_indices(
                        self.prove_independence(extend(index), premise) or [], len(branch.facts)
                    )
        return self.complete(branch, plan, [])

    def refute_by_copies(self, branch: Branch) -> Steps | None:
        """Try the copies that the claim names, then each copy of one block with Gibbs's inequality, then of two."""
        named = [["copy", *operands] for operands in read_copies(self.claim.doc, self.goal.names)[0]]
        if named and (steps := self.complete(branch, named, [])):
            return steps
        blocks = find_blocks(iterate_sets(branch))
        if not 4 <= len(blocks) <= MAX_BLOCKS_FOR_AUTOMATIC_COPIES:  # on 3 variables Shannon's inequalities suffice
            return None
        has_independences = bool(self.make_program(branch).find_independences())
        for count in range(1, min(len(blocks) - 1, MAX_BLOCKS - len(blocks) + 1, self.max_sources + 1)):
            candidates = [
                [over, *sources]
                for sources in combinations(blocks, count)
                for over in list_unions([block for block in blocks if block not in sources])
            ]
            for operands in sorted(candidates, key=lambda operands: abs(2 * operands[0].bit_count() - len(blocks))):
                extended = branch.apply_rule("copy", operands)
                use_gibbs = count == 1 and has_independences
                if steps := self.refute_by_gibbs(extended) if use_gibbs else self.refute_by_shannon(extended):
                    return [["copy", *operands], *steps]
        return None

    def refute_by_gibbs(self, branch: Branch) -> Steps | None:
        """Refute `branch`, which has one copy of one block, with every row about cross entropies that is available."""
        program, copy = self.make_program(branch), branch.copies[0]
        independences = program.find_independences()
        originals = [triple for triple in independences if not sum(triple) >> copy.start]
        saturated = _assume_independences(branch, independences)
        plan: Steps = []
        for rule in ("preserve", "finite"):
            saturated = _saturate(saturated, rule, originals, plan)
        blocks = [block for block in program.blocks if not block >> copy.start]
        names: list[RowName] = []
        for variables in list_unions(blocks)[1:]:
            if saturated.is_preserved(0, variables):
                names += [("preserved_entropy", [0, variables]), ("preserved_cross_entropy", [0, variables])]
            elif saturated.is_finite(0, variables):
                names += [("gibbs", [0, variables, variables ^ block]) for block in blocks if block & variables]
        names += [("cross_factorization", [0, *triple]) for triple in originals if saturated.is_finite(0, sum(triple))]
        rows = self.make_program(saturated, names).find_contradiction()
        if rows is None:
            return None
        used = [(rule, operands) for _, rule, *operands in rows if (rule, operands) in names]
        return self.complete(branch, _prune_plan(branch, plan, used), used)


def _assume_independences(branch: Branch, triples: list[Triple]) -> Branch:
    return branch.assume(*(("lemma", make_independence(*triple)) for triple in triples))


def _get_fact_indices(rows: Rows, offset: int) -> set[int]:
    return {operands[0] - offset for _, rule, *operands in rows if rule == "fact"}


def _saturate(branch: Branch, rule: str, independences: list[Triple], plan: Steps) -> Branch:
    """Apply `rule`, which is "preserve" or "finite", for as long as it gives a new set. Append the steps to `plan`."""
    length = None
    while length != len(plan):
        length = len(plan)
        for triple in independences:
            has_property = branch.is_preserved if rule == "preserve" else branch.is_finite
            if not has_property(0, sum(triple)):
                try:
                    branch = branch.apply_rule(rule, [0, *triple])
                except CertificateError:
                    continue
                plan.append([rule, 0, *triple])
    return branch


def _prune_plan(branch: Branch, plan: Steps, names: list[RowName]) -> Steps:
    """Return the steps of `plan` that the rows `names` rest on, after the independences that those need."""
    needed, independences = set(), []

    def require_property(variables: int, *, is_preserved: bool) -> None:
        if (branch.is_preserved if is_preserved else branch.is_finite)(0, variables):
            return
        index = next(index for index, step in enumerate(plan) if not variables & ~sum(step[2:]))
        rule, _, first, second, given = plan[index]
        needed.add(index)
        independences.append([first, second, given])
        if rule == "preserve":
            independences.append([branch.copies[0].substitute(part) for part in (first, second, given)])
        for part in (first, second):
            require_property(part | given, is_preserved=rule == "preserve")

    for rule, (_, *sets) in names:
        require_property(sum(sets) if rule == "cross_factorization" else sets[0], is_preserved="preserved" in rule)
        independences += [sets] * (rule == "cross_factorization")
    return [*(["independence", *triple] for triple in independences), *(plan[index] for index in sorted(needed))]
