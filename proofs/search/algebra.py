"""Proves equations and factorizations: first by normal forms, then from the assumed equations."""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import prod

from proofs.kernel.arithmetic import (
    ONE,
    ZERO,
    list_factors,
    make_product,
    make_transport,
    multiply,
    split_transport,
    to_monomial,
)
from proofs.kernel.formulas import TRUE, conjoin
from proofs.kernel.rules import equations
from proofs.kernel.rules.equations import EquationPower, Replacement
from proofs.kernel.rules.factors import introduce_factorization
from proofs.kernel.terms import HERE, Formula, Number, get_frame
from proofs.search.equality_reasoner import collect_atoms, iter_descendants
from proofs.search.heuristics import register_tactic
from proofs.search.normal_form import Normalizer
from proofs.search.recorder import ProofRecorder

MAX_ATOMS = 40  # per goal, for which equations are derived
MAX_PAIRED_EQUATIONS = 3  # up to this many assumed equations are also divided by each other

ExponentVector = dict[Number, Fraction]


def compute_quotient_exponents(a: Number, b: Number) -> dict[Number, int]:
    """Return the non-zero exponent of each atom in the formal quotient `a` / `b`."""
    exponents = Counter(dict(to_monomial(a).powers))
    exponents.subtract(dict(to_monomial(b).powers))
    return {atom: exponent for atom, exponent in exponents.items() if exponent}


def _split_fraction(exponents: Mapping[Number, int | Fraction]) -> Replacement:
    """Return the numerator and the denominator of the monomial with these `exponents`."""
    numerator, denominator = (
        tuple((x, int(sign * e)) for x, e in exponents.items() if sign * e > 0) for sign in (1, -1)
    )
    return make_product(1, numerator), make_product(1, denominator)


def _get_rank(atom: Number) -> tuple[int, bool, int]:
    """Return the sort key of `atom`. Atoms of higher rank are rewritten in terms of those of lower rank."""
    return get_frame(atom).bit_count(), atom.op == "entry", atom.digest


def _contains_atom(term: Number, atom: Number) -> bool:
    """Whether `atom` occurs in `term`. An entry or a factor also matches its value at another world."""
    matches = (
        node is atom or (node.op == atom.op in ("entry", "factor") and node.args[:-1] == atom.args[:-1])
        for node in iter_descendants(term)
    )
    return any(matches)


class _ExponentLattice:
    """Equations as exponent vectors in row echelon form. Each row records the equations that it combines."""

    def __init__(self) -> None:
        self.rows: dict[Number, tuple[ExponentVector, dict[Replacement, Fraction]]] = {}

    def reduce_quotient(self, a: Number, b: Number) -> tuple[ExponentVector, dict[Replacement, Fraction]]:
        """Reduce `a` / `b` by the rows. Return the remainder, and the multiplier of each equation that was used."""
        vector: ExponentVector = {
            atom: Fraction(exponent) for atom, exponent in compute_quotient_exponents(a, b).items()
        }
        multipliers: dict[Replacement, Fraction] = {}
        while pivots := [atom for atom in vector if atom in self.rows]:
            pivot = max(pivots, key=_get_rank)
            row, sources = self.rows[pivot]
            multiplier = vector[pivot] / row[pivot]
            vector = {x: e for x in vector | row if (e := vector.get(x, 0) - multiplier * row.get(x, 0))}
            multipliers = {
                x: e for x in multipliers | sources if (e := multipliers.get(x, 0) + multiplier * sources.get(x, 0))
            }
        return vector, multipliers

    def add_equation(self, a: Number, b: Number) -> None:
        """Add `a` = `b` as a row, unless it is a combination of the existing rows or a side is 0."""
        vector, multipliers = self.reduce_quotient(a, b)
        if vector and ZERO not in (a, b):
            self.rows[max(vector, key=_get_rank)] = (
                vector,
                {equation: -k for equation, k in multipliers.items()} | {(a, b): Fraction(1)},
            )


class EquationProver(Normalizer):
    """Proves `equal` and `factorizes` goals. It is valid until the branch gains an assumption."""

    def __init__(self, recorder: ProofRecorder) -> None:
        super().__init__(recorder)
        self._assumed_equations = [fact.args for fact in recorder.agenda if fact.op == "equal"]
        self._is_prepared = not self._assumed_equations
        self._lattice = _ExponentLattice()
        self._solved_equations: list[Replacement] = []
        self._derived_values: dict[Number, list[Number]] = {}

    def prove_goal(self, goal: Formula) -> bool:
        """Try to prove `goal`, an `equal` or `factorizes` formula."""
        return self.prove_equal(*goal.args) if goal.op == "equal" else bool(self._prove_factorization(goal))

    def prove_equal(self, a: Number, b: Number) -> bool:
        """Try to prove `a` = `b`: without the assumed equations, then with them, then after expanding both sides."""
        if not self._is_prepared and self._prove_by_normal_forms(a, b):
            return True
        self._prepare_assumptions()
        if self._prove_by_normal_forms(a, b):
            return True
        has_addition = any(node.op == "add" for side in (a, b) for node in iter_descendants(side))
        return has_addition and bool(self._prove_by_expansion(a, b))

    @register_tactic("proof.expansion")
    def _prove_by_expansion(self, a: Number, b: Number) -> bool:
        """Try to prove `a` = `b` by distributing the products on both sides."""
        x, y = self.expand_and_normalize(a), self.expand_and_normalize(b)
        return self._prove_by_normal_forms(x, y) and bool(self.chain_equations(a, x, y, b))

    def expand_and_normalize(self, number: Number) -> Number:
        """Return the normal form of `number` after two rounds of distributing products over sums."""
        self._prepare_assumptions()
        form = number
        for _ in range(2):
            step = self.rewrite_by_rule(equations.expand_number, form)
            form = self.chain_equations(number, form, step, self.normalize_number(step))
        return form

    def _prove_by_normal_forms(self, a: Number, b: Number) -> bool:
        """Try to prove `a` = `b` by comparing their normal forms."""
        x, y = self.normalize_number(a), self.normalize_number(b)
        if (
            x is y
            or self.prove_monomials_equal(x, y)
            or self._prove_as_single_sum(x, y)
            or (self._lattice.rows and self._prove_by_lattice(x, y))
        ):
            self.chain_equations(a, x, y, b)
            return True
        return False

    @register_tactic("proof.merge_subset_sums")
    def _prove_as_single_sum(self, a: Number, b: Number) -> bool:
        """Try to prove `a` = `b` where they differ only in how their sums over subsets are grouped into factors."""
        exponents = compute_quotient_exponents(a, b)
        sides = _split_fraction(exponents)
        if ZERO in (a, b) or ONE in sides or sum(map(abs, exponents.values())) < 3:
            return False
        is_applicable = (
            all(atom.op == "over" for atom in exponents) and to_monomial(a).coefficient == to_monomial(b).coefficient
        )
        return (
            is_applicable and self.prove_merged_sums_equal(*sides) and self.prove_by_cancellation(a, b, ((*sides, 1),))
        )

    def _normalize_equation(self, a: Number, b: Number) -> Replacement:
        """Return the known equation `a` = `b` with both sides in normal form."""
        x, y = self.normalize_number(a), self.normalize_number(b)
        self.chain_equations(x, a, b, y)
        return x, y

    def _solve_equation(self, a: Number, b: Number) -> Iterator[Replacement]:
        """Yield (atom, value) for each atom on the finest frame that `a` = `b` can be solved for, given its zeros."""
        exponents = compute_quotient_exponents(a, b)
        for head in sorted(exponents, key=_get_rank, reverse=True) if ZERO not in (a, b) else ():
            sign = exponents[head]
            if abs(sign) == 1 and all(self.recorder.is_coarser(get_frame(atom), get_frame(head)) for atom in exponents):
                left, right = (a, b) if sign > 0 else (b, a)
                if left is head:
                    yield head, right
                    continue
                coefficient = Fraction(to_monomial(right).coefficient, to_monomial(left).coefficient)
                powers = tuple((atom, -sign * e) for atom, e in exponents.items() if atom is not head)
                for guard in dict.fromkeys((TRUE, conjoin(to_monomial(a).guard, to_monomial(b).guard))):
                    if self.prove_by_cancellation(
                        head, value := make_product(coefficient, powers, guard), ((left, right, 1),)
                    ):
                        yield head, value
                        break

    def _prepare_assumptions(self) -> None:
        """Turn each assumed equation that determines a parameter or a constant into a definition; store the rest."""
        if self._is_prepared:
            return
        self._is_prepared = True
        for stage in "parameters", "constants", "others":
            for a, b in list(self._assumed_equations):
                x, y = self._normalize_equation(a, b)
                if stage == "others":
                    self._store_equation(x, y)
                    continue
                for head, value in self._solve_equation(x, y):
                    if (
                        head.op == "entry" and not _contains_atom(value, head)
                        if stage == "parameters"
                        else not collect_atoms(value)
                    ):
                        self.add_definition(head, value)
                        self._assumed_equations.remove((a, b))
                        break

    def _store_equation(self, a: Number, b: Number) -> None:
        """Add `a` = `b` to the lattice and solve it. If one earlier equation reduces it, transport the remainder."""
        remainder, multipliers = self._lattice.reduce_quotient(a, b)
        self._lattice.add_equation(a, b)
        self._solved_equations += self._solve_equation(a, b)
        ops = {atom.op for atom in remainder} & {"sum", "max"}
        if len(ops) == len(multipliers) == 1 and len(self._assumed_equations) <= MAX_PAIRED_EQUATIONS:
            combination = {equation: -k for equation, k in multipliers.items()} | {(a, b): Fraction(1)}
            self._transport_remainder(min(ops), remainder, combination)

    @register_tactic("proof.transport_quotient")
    def _transport_remainder(
        self, op: str, remainder: ExponentVector, combination: dict[Replacement, Fraction]
    ) -> bool:
        """Prove `remainder` = 1 from the `combination` of equations, and add its transports by `op` to the lattice."""
        x, y = _split_fraction(remainder)
        if not self._prove_from_combination(x, y, combination):
            return False
        for frame in map(get_frame, sorted(remainder, key=_get_rank)[-2:]):
            start = make_transport(op, get_frame(x) | get_frame(y), frame, x)
            self._lattice.add_equation(*self._normalize_equation(start, self.apply_replacements(start, (x, y))))
        return True

    def _prove_from_combination(self, a: Number, b: Number, multipliers: dict[Replacement, Fraction]) -> bool:
        """Try to prove `a` = `b`, given that `a` / `b` is the product of equations raised to `multipliers`."""
        known_equations: tuple[EquationPower, ...] = tuple((*equation, int(k)) for equation, k in multipliers.items())
        if any(k.denominator != 1 for k in multipliers.values()) or any(
            ZERO in equation for equation in (*multipliers, (a, b))
        ):
            return False
        ratios = (
            Fraction(to_monomial(x).coefficient, to_monomial(y).coefficient) ** k
            for x, y, k in (*known_equations, (b, a, 1))
        )
        return prod(ratios) == 1 and self.prove_by_cancellation(a, b, known_equations)

    def _derive_values(self, atom: Number) -> list[Number]:
        """Return the normal forms that `atom` equals by one use of a solved equation, at its root or in its body."""
        if atom not in self._derived_values:
            self._derived_values[atom] = []
            for head, value in self._solved_equations:
                context = atom if _contains_atom(atom, head) else self._expose_inner_sum(atom, head)
                if context and (step := self.apply_replacements(context, (head, value))) is not context:
                    self._derived_values[atom].append(
                        self.chain_equations(atom, context, step, self.normalize_number(step))
                    )
        return self._derived_values[atom]

    @register_tactic("proof.expose_inner_sum")
    def _expose_inner_sum(self, atom: Number, head: Number) -> Number | None:
        """Return a term that equals `atom` and has `head` as its inner sum, or None."""
        if not atom.op == head.op in ("sum", "max") or not atom.args[-1] is head.args[-1] is HERE:
            return None
        (_, given, body), (_, middle, inner) = split_transport(atom), split_transport(head)
        remainder = compute_quotient_exponents(body, inner)
        if any(remainder.get(base, 0) * exponent < 0 for base, exponent in to_monomial(inner).powers):
            return None
        rest = make_product(1, tuple(remainder.items()), to_monomial(body).guard)
        context = make_transport(atom.op, middle | get_frame(rest), given, multiply(rest, head))
        return context if self.normalize_number(context) is atom else None

    @register_tactic("proof.equation_lattice")
    def _prove_by_lattice(self, a: Number, b: Number) -> bool:
        """Try to prove `a` = `b` from the lattice, adding derived equations until `a` / `b` reduces to 1."""
        lattice = self._lattice
        for _ in range(MAX_ATOMS):
            remainder, multipliers = lattice.reduce_quotient(a, b)
            if not remainder:
                return self._prove_from_combination(a, b, multipliers)
            row_atoms = (atom for row, _ in lattice.rows.values() for atom in row)
            candidates = [
                *sorted(remainder, key=_get_rank, reverse=True),
                *compute_quotient_exponents(a, b),
                *row_atoms,
            ]
            atom = next((atom for atom in candidates if atom not in self._derived_values), None)
            if atom is None:
                return False
            for value in self._derive_values(atom):
                lattice.add_equation(atom, value)
        return False

    @register_tactic("proof.factorization")
    def _prove_factorization(self, goal: Formula) -> bool:
        """Try to prove the `factorizes` formula `goal` by rewriting until each factor lies on one frame."""
        self._prepare_assumptions()
        function, frames = goal.args

        def find_frame_index(part: Number) -> int | None:
            return next((i for i, frame in enumerate(frames) if self.recorder.is_coarser(get_frame(part), frame)), None)

        candidate, seen = self.normalize_number(function), set()
        while unassigned_atoms := [atom for atom, _ in to_monomial(candidate).powers if find_frame_index(atom) is None]:
            atom = max(unassigned_atoms, key=_get_rank)
            seen.add(atom)
            values = [value for value in self._derive_values(atom) if not seen & set(collect_atoms(value))]
            for value in values:
                self._lattice.add_equation(atom, value)
            if not values:
                return False
            value = min(
                values,
                key=lambda value: sum(
                    get_frame(x).bit_count() for x in collect_atoms(value) if find_frame_index(x) is None
                ),
            )
            coefficient, powers, guard = to_monomial(candidate)
            candidate = make_product(coefficient, tuple((value if x is atom else x, e) for x, e in powers), guard)
        parts = tuple(
            multiply(*(part for part in list_factors(candidate) if find_frame_index(part) == i))
            for i in range(len(frames))
        )
        if any(part.signed for part in parts) or not self.prove_equal(function, multiply(*parts)):
            return False
        self.recorder.apply_rule(introduce_factorization, goal, parts, active=False)
        return True
