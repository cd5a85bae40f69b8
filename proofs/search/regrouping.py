"""Rewrites one sum or maximum: merges it with nested ones as far as possible, then splits it as far as possible."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations
from operator import or_

from proofs.kernel.arithmetic import ONE, list_factors, make_transport, multiply, split_transport, to_monomial
from proofs.kernel.rules import transports
from proofs.kernel.terms import HERE, Frame, Number, get_frame
from proofs.search.chase import iter_generators
from proofs.search.equality_reasoner import EqualityReasoner, collect_divisors, remove_factor
from proofs.search.heuristics import register_tactic

MAX_FREE_GROUPS = 4  # up to this many groups of factors, every way to split them is tried
MAX_ROOTS = 8  # summation orders tried for a chain of transports


def is_transport(atom: Number) -> bool:
    """Whether `atom` is a sum or a maximum taken at HERE."""
    return atom.op in ("sum", "max") and atom.args[-1] is HERE


def _join_frames(frames: Iterable[Frame]) -> Frame:
    return reduce(or_, frames, 0)


class SumRewriter(EqualityReasoner, ABC):
    """The rewrites of a sum or maximum. Each returns a term proved equal to its argument, or None."""

    @abstractmethod
    def normalize_number(self, number: Number) -> Number:
        """Return the normal form of `number`."""

    def rewrite_sum(self, atom: Number) -> Number | None:
        """Apply the first applicable rewrite to `atom`, a sum or maximum whose body is in normal form."""
        domain, _, body = split_transport(atom)
        if not self.recorder.is_coarser(get_frame(body), domain):
            return self._pull_constant_factors(atom)
        rewrites = (
            self._pull_constant_factors,
            self._canonicalize_frames,
            self._cancel_inner_divisor,
            self._unnest_sum,
            self._split_independent_factors,
            self._coarsen_condition,
        )
        return next(filter(None, (rewrite(atom) for rewrite in rewrites)), None)

    @register_tactic("proof.pull_factors")
    def _pull_constant_factors(self, atom: Number) -> Number | None:
        """Move the factors that are constant on the elements of the condition out of `atom`."""
        _, given, body = split_transport(atom)
        parts = list_factors(body)
        outside = [
            f for f in parts if self.recorder.is_coarser(get_frame(f), given) and (atom.op == "sum" or not f.signed)
        ]
        rest = multiply(*(part for part in parts if part not in outside))
        return self.rewrite_by_rule(transports.pull_factor, atom, multiply(*outside), rest) if outside else None

    @register_tactic("proof.canonical_frames")
    def _canonicalize_frames(self, atom: Number) -> Number | None:
        """Eliminate `atom` if it has one term, or else replace its frames by their closures."""
        domain, given, _ = split_transport(atom)
        closure = self.recorder.get_closure
        if self.recorder.is_coarser(domain, given):
            return self.rewrite_by_rule(transports.eliminate_single_term_sum, atom)
        if closure(given) != given or (atom.op == "sum" and closure(domain) != domain):
            return self.rewrite_by_rule(transports.shift_condition, atom, closure(domain), closure(given))
        return None

    def merge_sums(self, outer: Number, inner: Number) -> Number | None:
        """Return `outer`, whose body has the sum `inner` as a factor, as a single sum; or None."""
        if outer.op != inner.op or not is_transport(inner):
            return None
        (domain, _, body), (inner_domain, middle, inner_body) = split_transport(outer), split_transport(inner)
        rest, below = remove_factor(body, inner), self.recorder.is_coarser
        has_compatible_frames = below(middle | get_frame(rest), domain) and below(get_frame(inner_body), inner_domain)
        if not has_compatible_frames or multiply(rest, inner) is not body or (outer.op == "max" and rest.signed):
            return None
        return (
            self.rewrite_by_rule(transports.unnest_sums, outer, inner, rest)
            if self.prove_independent(domain, inner_domain, middle)
            else None
        )

    @register_tactic("proof.unnest_sums")
    def _unnest_sum(self, atom: Number) -> Number | None:
        """Merge `atom` with the first sum in its body that allows it."""
        return next(
            filter(None, (self.merge_sums(atom, a) for a, e in to_monomial(split_transport(atom)[2]).powers if e > 0)),
            None,
        )

    def _nest_sum(self, atom: Number, middle: Frame, rest: Number, inner: Number) -> Number | None:
        """Return `atom` as Σ[`middle` → L] `rest` · `inner` if merging that term gives `atom`, and otherwise None."""
        domain, given, _ = split_transport(atom)
        outer = make_transport(atom.op, middle, given, multiply(rest, inner))
        flat = self.merge_sums(outer, inner)
        if flat is None or flat.op != atom.op or split_transport(flat)[2] is not split_transport(atom)[2]:
            return None
        if not self.recorder.is_coarser(split_transport(flat)[0], domain):
            return None
        if flat is not atom:
            self.rewrite_by_rule(transports.shift_condition, flat, domain, given)
        return self.chain_equations(atom, flat, outer)

    @register_tactic("proof.cancel_inner_divisor")
    def _cancel_inner_divisor(self, atom: Number) -> Number | None:
        """Compute `atom` in two stages, if the inner stage cancels a divisor."""
        domain, given, body = split_transport(atom)
        closure, powers = self.recorder.get_closure, to_monomial(body).powers
        divisor_frames = [get_frame(a) for a, e in powers if e < 0]
        frames = [closure(get_frame(part)) for part in list_factors(body)]
        candidates = [
            *divisor_frames,
            *(_join_frames(f for f in frames if not f & g) for g in iter_generators(domain & ~given)),
        ]
        for middle in dict.fromkeys(closure(frame | given) for frame in candidates):
            if (
                middle != given
                and not self.recorder.is_coarser(domain, middle)
                and any(not d & ~middle for d in divisor_frames)
            ):
                inner = make_transport(atom.op, domain, middle, body)
                form = self.normalize_number(inner)
                if len(collect_divisors(form)) < len(collect_divisors(body)) and (
                    outer := self._nest_sum(atom, middle, ONE, inner)
                ):
                    return self.chain_equations(atom, outer, self.apply_replacements(outer, (inner, form)))
        return None

    def _group_factors(self, atom: Number) -> list[tuple[Frame, list[Number]]]:
        """Partition the factors and the unused generators of `atom` into groups that share only the condition."""
        domain, given, body = split_transport(atom)
        closure = self.recorder.get_closure
        factor_groups = [(get_frame(part), [part]) for part in list_factors(body)]
        unused_generators = domain & ~closure(given | get_frame(body))
        groups: list[tuple[Frame, list[Number]]] = []
        for frame, parts in factor_groups + [(generator, []) for generator in iter_generators(unused_generators)]:
            while overlapping := [g for g in groups if closure(g[0] | given) & closure(frame | given) & ~given]:
                groups = [group for group in groups if group not in overlapping]
                frame, parts = (
                    frame | _join_frames(f for f, _ in overlapping),
                    parts + [p for _, ps in overlapping for p in ps],
                )
            groups.append((frame, parts))
        return groups

    @register_tactic("proof.split_factors")
    def _split_independent_factors(self, atom: Number) -> Number | None:
        """Rewrite `atom` by Σ f · g = Σ f · Σ g, for factors f and g on independent frames."""
        _, given, _ = split_transport(atom)
        closure, groups = self.recorder.get_closure, self._group_factors(atom)
        indices = range(len(groups))
        sides = [
            closure(frame | given | fact.args[1]) for fact in self.recorder.independences for frame in fact.args[0]
        ]
        choices = [tuple(i for i in indices if not groups[i][0] & ~side) for side in sides] + [(i,) for i in indices]
        choices += combinations(indices, 2) if len(groups) == MAX_FREE_GROUPS else ()
        for chosen in dict.fromkeys(choice for choice in choices if 0 < len(choice) < len(groups)):
            halves = [[groups[i] for i in indices if (i in chosen) == side] for side in (True, False)]
            (a, f), (b, g) = (
                (_join_frames(x for x, _ in h) | given, multiply(*(p for _, ps in h for p in ps))) for h in halves
            )
            if atom.op == "max" and (
                split_transport(atom)[2].signed or not to_monomial(f).powers or not to_monomial(g).powers
            ):
                continue
            inner = make_transport(atom.op, b, given, g)
            if self.prove_independent(a, b, given) and (outer := self._nest_sum(atom, a, f, inner)):
                return self.chain_equations(atom, outer, self.rewrite_by_rule(transports.pull_factor, outer, inner, f))
        return None

    @register_tactic("proof.coarsen_condition")
    def _coarsen_condition(self, atom: Number) -> Number | None:
        """Coarsen the condition of `atom`, if the dropped part is independent of the summed frame."""
        domain, given, body = split_transport(atom)
        closure = self.recorder.get_closure
        body_frame = closure(get_frame(body) | domain & ~closure(given | get_frame(body)))
        coarsest = closure(body_frame & given)
        coarser_conditions = (
            closure(_join_frames(g for g in iter_generators(given) if not closure(g) & dropped))
            for dropped in iter_generators(given & ~coarsest)
        )
        for coarse in dict.fromkeys((coarsest, *coarser_conditions)):
            smaller = make_transport(atom.op, body_frame, coarse, body)
            if (
                coarse != given
                and not coarsest & ~coarse
                and self.prove_independent(split_transport(smaller)[0], given, coarse)
            ):
                self.rewrite_by_rule(transports.shift_condition, smaller, domain, given)
                return smaller
        return None

    @register_tactic("proof.reroot_sums")
    def prove_by_rerooting(self, a: Number, b: Number) -> bool:
        """Try to prove `a` = `b` by changing the order of summation along a chain of transports."""
        reached = [a]
        for atom in reached:
            for other in self._iter_rerootings(atom) if len(reached) < MAX_ROOTS else ():
                if other not in reached:
                    reached.append(self.chain_equations(a, atom, other))
                if other is b:
                    return True
        return False

    def _iter_rerootings(self, atom: Number) -> Iterator[Number]:
        """Yield terms equal to `atom` that first sum out what an inner sum does not depend on, and then merge it."""
        domain, given, body = split_transport(atom)
        for inner, exponent in to_monomial(body).powers:
            if inner.op == atom.op and is_transport(inner) and exponent == 1:
                middle = self.recorder.get_closure(get_frame(inner) | given)
                first = make_transport(atom.op, domain, middle, body)
                if not body.signed and (outer := self._nest_sum(atom, middle, ONE, first)):
                    step = self.apply_replacements(outer, (first, self.normalize_number(first)))
                    if is_transport(step) and (flat := self.merge_sums(step, inner)) and is_transport(flat):
                        yield self.chain_equations(atom, outer, step, flat, self._canonicalize_frames(flat) or flat)
