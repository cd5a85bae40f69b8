"""Replaying a certificate about entropies. docs/entropy.md gives the format.

A branch stands for an arbitrary instance on which the assertion fails, with its random variables. Every fact of the
branch is true of them, and each method says why. A proof ends when a combination of facts is a false inequality
between constants.
"""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple

from exact.claims.terms import Claim
from exact.logarithms import InexactError, Rational
from proofs.kernel.combination import ENTROPY_FORMAT
from proofs.kernel.entropy.formulas import (
    CONSTANT,
    IS_POSITIVE,
    Conjunction,
    Disjunction,
    Form,
    Formula,
    Inequality,
    combine_forms,
    make_entropy,
    make_independence,
    make_information,
    subtract_forms,
)
from proofs.kernel.entropy.products import join_frames
from proofs.kernel.entropy.translation import Goal, translate_assertion
from proofs.kernel.terms import CertificateError, require

MAX_VARIABLES = 56
MAX_ENTRIES = 100_000  # steps, rows and facts together
MAX_DENOMINATOR_BITS = 8_192  # of the common denominator of the multipliers of one step

_MULTIPLIER = re.compile("-?[0-9]{1,1300}(/[1-9][0-9]{0,1300})?")


class Copy(NamedTuple):
    """New variables from the bit `start` on, one for each of the `sources`.

    Given the variables `over`, their tuple has the law of the sources' tuple and is independent of all earlier
    variables. Such variables exist for every distribution (Zhang and Yeung, 1998): draw them from that conditional law.
    """

    sources: tuple[int, ...]
    over: int
    start: int

    def substitute(self, variables: int) -> int:
        """Return t(S): the earlier `variables` S with the only source, which S contains or avoids, replaced."""
        require(len(self.sources) == 1 and variables >> self.start == 0, "t needs one source and earlier variables")
        require(variables & self.sources[0] in (0, self.sources[0]), "a set contains only a part of the source")
        return variables & ~self.sources[0] | 1 << self.start if variables & self.sources[0] else variables


class Row(NamedTuple):
    """`form` ≥ 0, with > if `relation` is ">" and = if it is "="."""

    form: Form
    relation: str = "≥"


class Step(NamedTuple):
    """A checked step, for display: its `rows` as (multiplier, rule, operands, row), or the `cases` of a split."""

    rule: str
    operands: list[Any]
    branch: Branch
    rows: tuple[tuple[Rational, str, list[int], Row], ...] = ()
    cases: tuple[tuple[Step, ...], ...] = ()


@dataclass(frozen=True)
class Branch:
    """What is known at one point of a proof.

    For the copy k with substitution t, the unknown ("cross", k, S) is the cross entropy g(S) = E[−log2 P_S(t(S))],
    where P_S is the law of S. A set is *preserved* if t(S) has the law P_S, and *finite* if P_S(t(S)) > 0 almost
    surely. Both properties pass to subsets, a preserved set is finite, and g occurs only at finite sets.
    """

    variable_count: int
    product_variables: int  # the `Variable`s: every tuple of their values is a world
    facts: tuple[tuple[str, Inequality], ...] = ()  # each with its reason
    disjunctions: tuple[tuple[str, Disjunction], ...] = ()
    copies: tuple[Copy, ...] = ()
    preserved: frozenset[tuple[int, int]] = field(default_factory=frozenset)  # pairs of a copy's index and a set
    finite: frozenset[tuple[int, int]] = field(default_factory=frozenset)

    @staticmethod
    def start(goal: Goal) -> Branch:
        return Branch(len(goal.names), goal.variables).assume(*goal.premises)

    def assume(self, *premises: tuple[str, Formula]) -> Branch:
        facts, disjunctions, pending, seen = list(self.facts), list(self.disjunctions), list(premises[::-1]), set()
        while pending:
            reason, formula = pending.pop()
            if id(formula) not in seen:
                seen.add(id(formula))
                match formula:
                    case Inequality():
                        facts.append((reason, formula))
                    case Disjunction():
                        disjunctions.append((reason, formula))
                    case Conjunction(parts):
                        pending += [(reason, part) for part in parts[::-1]]
        return replace(self, facts=tuple(facts), disjunctions=tuple(disjunctions))

    @property
    def entry_count(self) -> int:
        """The number of items that a step may copy or scan."""
        return sum(map(len, (self.facts, self.disjunctions, self.preserved, self.finite)))

    def has_fact(self, inequality: Inequality) -> bool:
        return any(fact == inequality for _, fact in self.facts)

    def is_independent(self, first: int, second: int, given: int) -> bool:
        independence = make_independence(first, second, given)
        return not independence.form or self.has_fact(independence)

    def is_preserved(self, index: int, variables: int) -> bool:
        """t leaves a set without the source as it is, and the copy has the source's joint law with `over`."""
        copy = self.copies[index]
        if copy.substitute(variables) == variables or not variables & ~(copy.sources[0] | copy.over):
            return True
        return any(other == index and not variables & ~superset for other, superset in self.preserved)

    def is_finite(self, index: int, variables: int) -> bool:
        """Under a positive potential every tuple of values of `Variable`s has positive probability."""
        if self.is_preserved(index, variables) or self._is_positive_on(variables):
            return True
        return any(other == index and not variables & ~superset for other, superset in self.finite)

    def _is_positive_on(self, variables: int) -> bool:
        return not variables & ~self.product_variables and self.has_fact(IS_POSITIVE)

    def derive_row(self, rule: str, operands: list[int]) -> Row:
        """Return the row that `rule` gives for `operands`, which are indices and sets of this branch's variables."""
        match rule, operands:
            case "fact", [index] if index < len(self.facts):
                fact = self.facts[index][1]
                return Row(fact.form, ">" if fact.is_strict else "≥")
            case "shannon", [first, second, given]:
                self.check_sets(operands)
                return Row(make_information(first, second, given))
            case _, [index, *sets] if index < len(self.copies):
                self.check_sets(sets)
                return self._derive_copy_row(rule, index, sets)
        raise CertificateError(f"there is no row {rule} with the operands {operands}")

    def _derive_copy_row(self, rule: str, index: int, operands: list[int]) -> Row:
        copy = self.copies[index]

        def make_cross_entropy(variables: int) -> Form:
            require(self.is_finite(index, variables), "a cross entropy is not known to be finite")
            return {("cross", index, variables): 1} if variables else {}

        def join_sources(selection: int) -> int:
            require(selection >> len(copy.sources) == 0, "a selection names a source that the copy does not have")
            return join_frames(source for bit, source in enumerate(copy.sources) if selection >> bit & 1)

        match rule, operands:
            case "copy_independence", []:
                earlier = (1 << copy.start) - 1
                new = (1 << len(copy.sources)) - 1 << copy.start
                return Row(make_information(new, earlier, copy.over), "=")
            case "copy_symmetry", [originals, copies, given]:
                # Given `over`, the sources and their copies are independent with one law, so they can be swapped.
                require(not given & ~copy.over, "a symmetry involves variables outside the copy's condition")
                before = join_sources(originals) | copies << copy.start | given
                after = join_sources(copies) | originals << copy.start | given
                return Row(subtract_forms(make_entropy(before), make_entropy(after)), "=")
            case "preserved_entropy" | "preserved_cross_entropy", [variables]:
                # t(S) has the law of S, so g(S) = H(t(S)) = H(S).
                require(self.is_preserved(index, variables), "a set is not known to be preserved")
                is_cross = rule == "preserved_cross_entropy"
                left = make_cross_entropy(variables) if is_cross else make_entropy(copy.substitute(variables))
                return Row(subtract_forms(left, make_entropy(variables)), "=")
            case "cross_factorization", [first, second, given]:
                # P_ADC · P_C = P_AC · P_DC at every tuple of values, and so at t(ADC), where all four are positive.
                require(self.is_independent(first, second, given), "an independence is not among the facts")
                terms = [(1, first | given), (1, second | given), (-1, first | second | given), (-1, given)]
                return Row(combine_forms((sign, make_cross_entropy(variables)) for sign, variables in terms), "=")
            case "gibbs", [variables, given]:
                # Gibbs's inequality for each value of t(T): g(S) − g(T) ≥ H(t(S)) − H(t(T)), for T inside S.
                require(not given & ~variables, "the condition of Gibbs's inequality is not a subset")
                cross = subtract_forms(make_cross_entropy(variables), make_cross_entropy(given))
                image = copy.substitute(variables)
                return Row(subtract_forms(cross, make_information(image, image, copy.substitute(given))))
        raise CertificateError(f"there is no row {rule} with the operands {[index, *operands]}")

    def apply_rule(self, rule: str, operands: list[int]) -> Branch:
        """Return the branch after a step that needs no combination of rows."""
        match rule, operands:
            case "copy", [over, *sources] if sources and all(sources):
                self.check_sets(operands)
                count = self.variable_count + len(sources)
                require(count <= MAX_VARIABLES, f"there are more than {MAX_VARIABLES} variables")
                copy = Copy(tuple(sources), over, self.variable_count)
                return replace(self, variable_count=count, copies=(*self.copies, copy))
            case "intersection", [subject, first, second]:
                # P(A | UV) is a function of U and a function of V. All tuples occur, so it is a function of U ∩ V.
                require(self._is_positive_on(first | second), "the potential is not known to be positive on Variables")
                self.check_sets(operands)
                premises = self.is_independent(subject, first, second), self.is_independent(subject, second, first)
                require(all(premises), "an independence is not among the facts")
                return self.assume(("intersection", make_independence(subject, first | second, first & second)))
            case "preserve" | "finite", [index, first, second, given] if index < len(self.copies):
                # P_ADC = P_AC · P_DC / P_C. If t(ADC) has the same factors, it has the same law; and if both factors
                # are positive at t(ADC), so is the product.
                images = [self.copies[index].substitute(variables) for variables in (first, second, given)]
                has_property = self.is_preserved if rule == "preserve" else self.is_finite
                require(has_property(index, first | given) and has_property(index, second | given), f"{rule} fails")
                require(self.is_independent(first, second, given), "an independence is not among the facts")
                if rule == "finite":
                    return replace(self, finite=self.finite | {(index, first | second | given)})
                require(self.is_independent(*images), "the image of an independence is not among the facts")
                return replace(self, preserved=self.preserved | {(index, first | second | given)})
        raise CertificateError(f"there is no step {rule} with the operands {operands}")

    def check_sets(self, sets: list[int]) -> None:
        require(all(variables >> self.variable_count == 0 for variables in sets), "a set has an unknown variable")


class _Replay:
    def __init__(self) -> None:
        self.entry_count = 0

    def count_entries(self, count: int) -> None:
        self.entry_count += count
        require(self.entry_count <= MAX_ENTRIES, f"it has more than {MAX_ENTRIES:,} steps, rows and facts")

    def refute(self, branch: Branch, data: Any) -> tuple[Step, ...]:
        """Check that the steps in `data` refute `branch`: the last is a contradiction or a split."""
        require(type(data) is list and data, "a proof is not a non-empty list of steps")
        steps = []
        for entry in data[:-1]:
            self.count_entries(1 + branch.entry_count)
            match entry:
                case ["independence", first, second, given, rows]:
                    branch.check_sets(sets := _read_integers([first, second, given]))
                    dependence = Inequality(make_information(*sets), is_strict=True)
                    steps.append(self._combine("independence", sets, branch.assume(("supposition", dependence)), rows))
                    branch = branch.assume(("lemma", make_independence(*sets)))
                case [str(rule), *operands]:
                    branch = branch.apply_rule(rule, _read_integers(operands))
                    steps.append(Step(rule, operands, branch))
                case _:
                    raise CertificateError("a step is not a list that starts with its rule")
        match data[-1]:
            case ["contradiction", rows]:
                return (*steps, self._combine("contradiction", [], branch, rows))
            case ["split", index, list(proofs)] if _read_integers([index])[0] < len(branch.disjunctions):
                reason, disjunction = branch.disjunctions[index]
                require(len(proofs) == len(disjunction.parts), f"a split needs {len(disjunction.parts)} cases")
                self.count_entries(len(proofs) * (1 + branch.entry_count))
                cases = (branch.assume((reason, part)) for part in disjunction.parts)
                return (
                    *steps,
                    Step("split", [index], branch, cases=tuple(map(self.refute, cases, proofs, strict=True))),
                )
        raise CertificateError("a proof does not end in a contradiction or a split")

    def _combine(self, step_rule: str, step_operands: list[int], branch: Branch, data: Any) -> Step:
        """Read the rows in `data` and their multipliers, and check that they are contradictory."""
        require(type(data) is list, "the rows are not a list")
        self.count_entries(len(data))
        rows, denominator = [], 1
        for entry in data:
            match entry:
                case [str(text), str(rule), *operands] if _MULTIPLIER.fullmatch(text):
                    multiplier = Fraction(text) if "/" in text else int(text)
                    denominator = lcm(denominator, multiplier.denominator)
                    require(
                        denominator.bit_length() <= MAX_DENOMINATOR_BITS,
                        f"the common denominator of the multipliers has more than {MAX_DENOMINATOR_BITS:,} bits",
                    )
                    row = branch.derive_row(rule, _read_integers(operands))
                    rows.append((multiplier, rule, operands, row))
                case _:
                    raise CertificateError("a row is not a list of a fraction in quotes, a rule and its operands")
        is_refuted = is_contradictory([(multiplier, row) for multiplier, _, _, row in rows])
        require(is_refuted, "the rows, with positive multipliers of inequalities, do not add up to a contradiction")
        return Step(step_rule, step_operands, branch, tuple(rows))


def is_contradictory(rows: list[tuple[Rational, Row]]) -> bool:
    """Whether the `rows`, times their multipliers, add up to a false inequality between constants."""
    if not all(multiplier > 0 or row.relation == "=" for multiplier, row in rows):
        return False
    total = combine_forms((multiplier, row.form) for multiplier, row in rows)
    is_strict, constant = any(row.relation == ">" for _, row in rows), total.get(CONSTANT, 0)
    return total.keys() <= {CONSTANT} and (constant <= 0 if is_strict else constant < 0)


def _read_integers(data: list[Any]) -> list[int]:
    require(all(type(item) is int and item >= 0 for item in data), "an operand is not a non-negative integer")
    return data


def check_entropy_proof(claim: Claim, certificate: Any) -> list[tuple[Goal, tuple[Step, ...]]]:
    """Replay `certificate`, and return the goal and the checked steps of each assertion of `claim`.

    That shows that no instance refutes the claim and, unless `claim.where_defined`, that every assertion is defined.
    """
    indices = [index for index, step in enumerate(claim.steps) if step.action == "assert"]
    replay, results = _Replay(), []
    try:
        require(type(certificate) is dict and set(certificate) == {"format", "proofs"}, "its keys are wrong")
        require(certificate["format"] == ENTROPY_FORMAT, f"its format is not {ENTROPY_FORMAT!r}")
        proofs = certificate["proofs"]
        require(type(proofs) is list and len(proofs) == len(indices), f"it needs a list of {len(indices)} proofs")
        for index, proof in zip(indices, proofs, strict=True):
            require(type(proof) is dict and set(proof) == {"potential", "steps"}, "a proof has the wrong keys")
            goal = translate_assertion(claim, index, proof["potential"])
            results.append((goal, replay.refute(Branch.start(goal), proof["steps"])))
    except (CertificateError, InexactError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else getattr(error, "cause", error)
        raise CertificateError(f"the certificate does not prove {claim.name}: {cause}") from None
    return results
