"""Lazy propagation, after Madsen and Jensen: the Shenoy-Shafer architecture on products that are kept as factors.

Combination only concatenates the factors. Projection multiplies those that contain a variable when it is summed out,
and drops a barren conditional, since it sums to 1. Exact numbers grow with every factor that enters them, so this also
keeps them short.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import prod
from operator import add

from exact.frames.limits import MAX_TABLE_ENTRIES
from exact.local.contraction import LazyFactor
from exact.local.elimination import Scope, build_join_tree
from exact.local.memory import estimate_table_bytes
from exact.local.message_passing import CollectPhase
from exact.numbers import make_ratio

type FactorProduct = tuple[LazyFactor, ...]

_EMPTY_SCOPE: Scope = frozenset()
_MAX_UNMERGED_FACTORS = 24  # above this, factors of one scope are multiplied


class LazyPropagation:
    """A plan for the total of the product of `factors`, and for the marginals of the variables `queried`.

    Planning does no arithmetic. It estimates the run time as `estimated_nanoseconds`, the memory held at one time as
    `peak_bytes`, and the size of the marginals as fractions as `result_bytes`.
    """

    def __init__(self, factors: Sequence[LazyFactor], sizes: Sequence[int], queried: Sequence[int]) -> None:
        self._sizes = sizes
        self._planned: dict[tuple[frozenset[LazyFactor], Scope], LazyFactor] = {}
        self._constants: list[LazyFactor] = []
        self._cliques, parents, covering_cliques = build_join_tree(
            [factor.scope for factor in factors], sizes, limit=MAX_TABLE_ENTRIES
        )
        local_factors: list[list[LazyFactor]] = [[] for _ in self._cliques]
        for factor, clique_index in zip(factors, covering_cliques, strict=True):
            (local_factors[clique_index] if factor.scope else self._constants).append(factor)
        collected = CollectPhase(
            parents,
            [self._merge_equal_scopes(factors_of_clique) for factors_of_clique in local_factors],
            self._combine_products,
            self._send_message,
        )
        self._project_product(collected.accumulated[-1], _EMPTY_SCOPE)
        self._total = list(self._constants)
        sources = self._find_smallest_marginals(collected) if queried else {}
        self._marginals = {variable: self._plan_marginal(sources[variable], variable) for variable in queried}
        self._schedule = self._schedule_steps([*self._total, *self._marginals.values()])
        self.estimated_nanoseconds, self.peak_bytes, self.result_bytes = self._estimate_costs()

    def execute_plan(self) -> tuple[Fraction, dict[int, list[int]]]:
        """Return the total, and for each queried variable integers proportional to its marginal."""
        for step, dead_factors in self._schedule:
            step.compute_entries(self._sizes)
            for part in dead_factors:
                del part.array
        numerator, denominator = (
            prod(c.list_numerators()[0] for c in self._total),
            prod(int(c.denominator) for c in self._total),
        )
        return make_ratio(numerator, denominator), {
            variable: table.list_numerators() for variable, table in self._marginals.items()
        }

    def _find_smallest_marginals(self, collected: CollectPhase[FactorProduct]) -> dict[int, FactorProduct]:
        """Distribute `collected`, and return for each variable the marginal on the smallest clique or separator with
        it.
        """
        cliques = self._cliques
        marginals, downward = collected.distribute()
        separators = [cliques[node] & cliques[parent] for node, parent in enumerate(collected.parents)]
        candidates = zip(
            cliques + separators, marginals + list(map(add, collected.upward, downward, strict=True)), strict=True
        )
        ranked = sorted(candidates, key=lambda candidate: self._count_entries(candidate[0]), reverse=True)
        return {variable: product for scope, product in ranked for variable in scope}

    def _plan_marginal(self, product: FactorProduct, variable: int) -> LazyFactor:
        """Return the planned factor that is the marginal of `product` on `variable`."""
        scope = frozenset((variable,))
        factors = self._project_product(product, scope)
        return factors[0] if len(factors) == 1 else self._plan_contraction(factors, scope, scope)

    def _count_entries(self, scope: Scope) -> int:
        return prod(map(self._sizes.__getitem__, scope))

    def _combine_products(self, a: FactorProduct, b: FactorProduct) -> FactorProduct:
        return self._merge_equal_scopes(a + b)

    def _merge_equal_scopes(self, factors: Sequence[LazyFactor]) -> FactorProduct:
        """Return `factors` as a product.

        If there are many, those of equal scope are multiplied, to bound its length.
        """
        if len(factors) <= _MAX_UNMERGED_FACTORS:
            return tuple(factors)
        groups: dict[tuple[Scope, Scope], list[LazyFactor]] = {}
        for factor in factors:
            groups.setdefault((factor.scope, factor.heads), []).append(factor)
        return tuple(
            group[0] if len(group) == 1 else self._plan_contraction(group, scope, scope)
            for (scope, _), group in groups.items()
        )

    def _send_message(self, product: FactorProduct, node: int, neighbour: int) -> FactorProduct:
        return self._project_product(product, self._cliques[neighbour])

    def _project_product(self, product: FactorProduct, kept: Scope) -> FactorProduct:
        """Return `product` summed over the variables outside `kept`, cheapest first. Constants move to `_constants`."""
        finished = [factor for factor in product if factor.scope <= kept]
        factors = [factor for factor in product if not factor.scope <= kept]
        while factors:
            factors_by_variable: dict[int, list[LazyFactor]] = {}
            for factor in factors:
                for variable in factor.scope - kept:
                    factors_by_variable.setdefault(variable, []).append(factor)
            private_variables = {variable for variable, group in factors_by_variable.items() if len(group) == 1}
            needed = [factor for factor in factors if not (factor.heads and factor.heads <= private_variables)]
            if len(needed) < len(factors):
                factors = needed
                continue
            min_size = 0
            for candidate in factors_by_variable.values():
                variables = _EMPTY_SCOPE.union(*[factor.scope for factor in candidate])
                size = self._count_entries(variables)
                if size < min_size or not min_size:
                    min_size, group, span = size, candidate, variables
            factors = [factor for factor in factors if factor not in group]
            result = self._plan_contraction(group, span, span & kept.union(*[factor.scope for factor in factors]))
            if not result.scope:
                self._constants.append(result)
            else:
                (finished if result.scope <= kept else factors).append(result)
        return tuple(finished)

    def _plan_contraction(self, parts: Sequence[LazyFactor], span: Scope, scope: Scope) -> LazyFactor:
        """Return the planned product of `parts`, whose variables are `span`, summed down to `scope`.

        Equal plans are shared.
        """
        key = frozenset(parts), scope
        if key not in self._planned:
            heads = [part.heads for part in parts]
            self._planned[key] = LazyFactor(
                scope, scope & _EMPTY_SCOPE.union(*heads) if all(heads) else _EMPTY_SCOPE, parts, span
            )
        return self._planned[key]

    def _schedule_steps(self, results: list[LazyFactor]) -> list[tuple[LazyFactor, list[LazyFactor]]]:
        """Return the planned steps that `results` depend on, in order, each with the factors that can be freed after
        it.
        """
        needed = set(results)
        schedule = []
        for step in reversed(self._planned.values()):
            if step in needed:
                schedule.append((step, [part for part in step.parts if part not in needed]))
                needed.update(step.parts)
        return schedule[::-1]

    def _estimate_costs(self) -> tuple[int, int, int]:
        """Return the estimated nanoseconds, peak bytes and result bytes of the schedule."""
        bits: dict[LazyFactor, int] = {}
        bytes_by_factor: dict[LazyFactor, int] = {}
        work = live_bytes = peak = 0
        for step, dead_factors in self._schedule:
            length = bits[step] = sum([bits.get(part) or part.bound.bit_length() for part in step.parts]) + 1
            product_bytes = estimate_table_bytes(self._count_entries(step.span), length)
            bytes_by_factor[step] = estimate_table_bytes(self._count_entries(step.scope), length)
            live_bytes += bytes_by_factor[step]
            # Dividing out a common factor copies the result, and several parts are multiplied before any sum.
            peak = max(peak, live_bytes + (product_bytes if len(step.parts) > 2 else bytes_by_factor[step]))
            live_bytes -= sum([bytes_by_factor.get(part, 0) for part in dead_factors])
            work += product_bytes
        return work, peak, 3 * live_bytes
