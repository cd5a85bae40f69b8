"""Bayesian and Markov networks: marginals, the probability of evidence, and most probable configurations."""

import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from math import inf
from typing import Any, NamedTuple

from exact.errors import LimitError, SeparoidError, UndefinedError
from exact.frames.frame import Frame
from exact.frames.independence import join, require_frames
from exact.frames.variables import Label, format_labels, make_unknown_key_error
from exact.local.architectures import is_nonnegative_rational
from exact.local.contraction import LazyFactor
from exact.local.covering import covering_tree
from exact.local.lazy_propagation import LazyPropagation
from exact.local.memory import MAX_MEMORY_BYTES, check_memory
from exact.local.most_probable import Solutions, most_probable
from exact.numbers import make_ratio
from exact.valuations.potentials import MaxPotential, Potential

type Evidence = Mapping[Any, Any] | None
type ObservedStates = dict[int, int]  # the state index of each observed variable

_REPLANNING_NANOSECONDS_PER_FACTOR = 300_000  # above this estimate, planning again in parts pays


class Posterior(NamedTuple):
    """`weight` is the sum of the factors' product over the configurations that agree with the evidence."""

    weight: Fraction
    marginals: dict[str, dict[Label, Fraction]]


class Model:
    """A product of potentials on named variables. Evidence is a mapping from variables to states.

    It is a Bayesian network if each variable is the last of one factor, which sums to 1 over it, and there is no
    cycle. Otherwise it is a Markov network, whose probabilities are the product over its total. `frame` fixes the
    order of the variables, and may add some. `notes` tell what a reader changed.
    """

    def __init__(self, factors: Iterable[Potential], *, frame: Frame | None = None, notes: Iterable[str] = ()) -> None:
        if not isinstance(factors, Iterable):
            raise SeparoidError("a model needs a list of Potentials")
        factor_list = [
            factor.to_common_denominator() if isinstance(factor, Potential) else factor for factor in factors
        ]
        if not all(isinstance(factor, Potential) and is_nonnegative_rational(factor) for factor in factor_list):
            raise SeparoidError("a model needs Potentials of numbers, 0 or more; for other factors use shenoy_shafer")
        domains = [factor.domain for factor in factor_list]
        self._frame = joint_frame = join(require_frames([*([] if frame is None else [frame]), *domains])).worlds
        if "" in joint_frame.axes:
            raise SeparoidError('a model needs named variables, as in Frame.product(X=["a", "b"], Y=[0, 1])')
        unused = joint_frame.axes.keys() - {name for domain in domains for name in domain.axes}
        factor_list += [Potential.unit(joint_frame.on(name)) for name in joint_frame.axes if name in unused]
        self._factors: tuple[Potential, ...] = tuple(self._align_factor(factor) for factor in factor_list)
        self._axes = [[joint_frame.axes[name] for name in factor.domain.axes] for factor in self._factors]
        self._parents = self._find_parents()
        self._notes = tuple(notes)

    def _align_factor(self, factor: Any) -> Any:
        """Return `factor` on the model's own variables of the same names, which may be finer or reordered."""
        target = self._frame.on(*factor.domain.axes)
        return factor if factor.domain.find_axes_in(target) is not None else factor.transport(target)

    def _find_parents(self) -> dict[int, list[int]] | None:
        """The parents of each variable, with parents before their children; None for a Markov network."""
        parents = {axes[-1]: axes[:-1] for axes in self._axes if axes}
        if not len(parents) == len(self._factors) == len(self._frame.variables):
            return None
        if not all(map(_is_conditional, self._factors)):
            return None
        try:
            return {child: parents[child] for child in TopologicalSorter(parents).static_order()}
        except CycleError:
            return None

    @property
    def frame(self) -> Frame:
        return self._frame

    @property
    def factors(self) -> tuple[Potential, ...]:
        return self._factors

    @property
    def notes(self) -> tuple[str, ...]:
        return self._notes

    @property
    def is_bayesian(self) -> bool:
        return self._parents is not None

    @property
    def variables(self) -> dict[str, tuple[Label, ...]]:
        """The states of each variable."""
        return {variable.name: variable.labels for variable in self._frame.variables}

    def marginals(
        self, evidence: Evidence = None, *, variables: Iterable[str] | None = None
    ) -> dict[str, dict[Label, Fraction]]:
        """Return the probability of each state of `variables`, by default all, given `evidence`."""
        return self.compute_posterior(evidence, variables=variables).marginals

    def compute_posterior(self, evidence: Evidence = None, *, variables: Iterable[str] | None = None) -> Posterior:
        """Return the marginals of `variables` and the partition function given `evidence`, from one propagation."""
        observed = self._resolve_evidence(evidence)
        queried: Sequence[int] = range(len(self._frame.variables))
        if variables is not None:
            queried = [
                self._resolve_variable(name) for name in ([variables] if isinstance(variables, str) else variables)
            ]
        weight, numerators_by_variable = self._propagate_evidence(
            observed, [variable for variable in queried if variable not in observed]
        )
        if not weight:
            raise self._make_impossible_error(evidence)
        marginals = {}
        for variable_index in queried:
            variable = self._frame.variables[variable_index]
            if variable_index in observed:
                numerators = [int(state == observed[variable_index]) for state in range(len(variable.labels))]
            else:
                numerators = numerators_by_variable[variable_index]
            total = sum(numerators)
            marginals[variable.name] = dict(
                zip(variable.labels, [make_ratio(n, total) for n in numerators], strict=True)
            )
        return Posterior(weight, marginals)

    def partition_function(self, evidence: Evidence = None) -> Fraction:
        """Return the sum of the factors' product over the configurations that agree with `evidence`: UAI's task PR."""
        return self._propagate_evidence(self._resolve_evidence(evidence), [])[0]

    def evidence_probability(self, evidence: Evidence = None) -> Fraction:
        """Return the partition function with `evidence` divided by that without, which is 1 in a Bayesian network."""
        weight, total = self.partition_function(evidence), self.partition_function()
        if not total:
            raise self._make_impossible_error(None)
        probability: Fraction = make_ratio(weight, total)
        return probability

    def most_probable(self, evidence: Evidence = None) -> Solutions[dict[str, Label]]:
        """Return the configurations that agree with `evidence` and have the greatest product, their `value`."""
        observed, joint_frame = self._resolve_evidence(evidence), self._frame
        factors = [
            MaxPotential.from_integers(
                Frame.from_variables(tuple(joint_frame.variables[v] for v in f.axes)), f.array, f.denominator
            )
            for f in self._slice_factors(observed, None)
        ] or [MaxPotential.unit(joint_frame)]
        try:
            solutions = most_probable(covering_tree(factors), factors)
        except UndefinedError:
            raise self._make_impossible_error(evidence) from None
        default_states = {
            v.name: v.labels[observed.get(position, 0)] for position, v in enumerate(joint_frame.variables)
        }
        free_names = solutions.frame.names

        def iter_configurations() -> Iterator[dict[str, Label]]:
            for label in solutions:
                yield default_states | dict(zip(free_names, [label] if len(free_names) == 1 else label, strict=True))  # type: ignore[arg-type]

        return Solutions(solutions.value, solutions.count, joint_frame, iter_configurations)

    def _resolve_variable(self, name: object) -> int:
        return _resolve_name(name, self._frame.axes, "one of the variables")

    def _resolve_evidence(self, evidence: Evidence) -> ObservedStates:
        """Convert `evidence` to indices of variables and states. A variable with one state counts as observed."""
        if not isinstance(evidence, Mapping | None):
            raise SeparoidError('give the evidence as a mapping from variables to states, such as {"smoke": "yes"}')
        observed = {variable_index: 0 for variable_index, v in enumerate(self._frame.variables) if len(v.labels) == 1}
        for name, state in (evidence or {}).items():
            variable = self._frame.variables[variable_index := self._resolve_variable(name)]
            state_index = _resolve_name(state, variable.index_by_label, f"a state of {variable.name}, which has")
            if observed.setdefault(variable_index, state_index) != state_index:
                raise UndefinedError(f"the evidence is impossible: it gives {variable.name} two states; keep one")
        return observed

    def _make_impossible_error(self, evidence: Evidence) -> UndefinedError:
        if not evidence:
            return UndefinedError("the factors contradict each other: their product is 0 in every configuration")
        evidence_text = format_labels(f"{name} = {state}" for name, state in evidence.items())
        return UndefinedError(
            f"the evidence {evidence_text} is impossible: it has probability 0 in this model; check it"
        )

    def _slice_factors(self, observed: ObservedStates, relevant: set[int] | None) -> list[LazyFactor]:
        """Return the factors restricted to the `observed` states: all, or only those whose child is in `relevant`."""
        factors = []
        for factor, axes in zip(self._factors, self._axes, strict=True):
            if relevant is None or axes[-1] in relevant:
                entries = factor.entries
                array = entries.array
                heads = frozenset(axes[-1:] if self._parents and axes[-1] not in observed else ())
                if not observed.keys().isdisjoint(axes):
                    array = array[*[observed.get(variable, slice(None)) for variable in axes], ...]
                    axes = [variable for variable in axes if variable not in observed]
                factors.append(LazyFactor.from_array(axes, heads, array, entries.denominator, entries.bound or 0))
        return factors

    def _find_ancestors(self, variables: Iterable[int]) -> set[int] | None:
        """Return `variables` with their ancestors, which determine their marginals; None for a Markov network."""
        if self._parents is None:
            return None
        ancestors = set(variables)
        for child in reversed(self._parents):
            if child in ancestors:
                ancestors.update(self._parents[child])
        return ancestors

    def _propagate_evidence(
        self, observed: ObservedStates, queried: list[int]
    ) -> tuple[Fraction, dict[int, list[int]]]:
        """Return the partition function given `observed`, and integers proportional to the marginal of each of
        `queried`.
        """
        plans = self._plan_propagation(observed, queried)
        check_memory(sum(plan.result_bytes for plan in plans))
        numerators_by_variable: dict[int, list[int]] = {}
        for plan in plans:
            weight, marginals = plan.execute_plan()
            numerators_by_variable |= marginals
        return weight, numerators_by_variable

    def _plan_propagation(self, observed: ObservedStates, queried: list[int]) -> list[LazyPropagation]:
        """Return one plan for all of `queried` given `observed` or, if much cheaper, plans for parts of it."""
        factors = self._slice_factors(observed, self._find_ancestors([*observed, *queried]))
        if self._parents is None or len(queried) < 2:
            single_plan = LazyPropagation(factors, self._frame.shape, queried)
            check_memory(single_plan.peak_bytes)
            return [single_plan]
        try:
            single_plan = LazyPropagation(factors, self._frame.shape, queried)
        except LimitError:
            return self._plan_in_parts(observed, queried, inf)
        check_memory(single_plan.result_bytes)
        if single_plan.peak_bytes > MAX_MEMORY_BYTES:
            return self._plan_in_parts(observed, queried, inf)
        if single_plan.estimated_nanoseconds > _REPLANNING_NANOSECONDS_PER_FACTOR * len(factors):
            with suppress(LimitError):
                return self._plan_in_parts(observed, queried, single_plan.estimated_nanoseconds) or [single_plan]
        return [single_plan]

    def _plan_in_parts(
        self, observed: ObservedStates, queried: list[int], max_nanoseconds: float
    ) -> list[LazyPropagation]:
        """Return plans for parts of `queried`, each with its own ancestors, or [] unless they take under
        `max_nanoseconds`.

        The last descendant is planned first: it is the likeliest to be too large, or nearly as costly as the whole.
        """
        *rest, last = filter(set(queried).__contains__, self._parents or ())
        plans = self._plan_propagation(observed, [last])
        if 8 * plans[0].estimated_nanoseconds > max_nanoseconds:
            return []
        for half in filter(None, (rest[len(rest) // 2 :], rest[: len(rest) // 2])):
            plans += self._plan_propagation(observed, half)
        return plans if sum(plan.estimated_nanoseconds for plan in plans) < max_nanoseconds else []

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model):
            return NotImplemented
        return self.variables == other.variables and self._factors == other._factors

    def __hash__(self) -> int:
        return hash((self._frame, len(self._factors)))

    def __repr__(self) -> str:
        kind = "Bayesian" if self.is_bayesian else "Markov"
        return f"<{kind} network of {len(self._factors)} tables on {format_labels(self._frame.axes)}>"


def _is_conditional(factor: Potential) -> bool:
    """Whether the factor sums to 1 over its last variable."""
    entries = factor.entries
    totals = entries.with_array(entries.array.reshape(-1, factor.domain.shape[-1])).aggregate(factor.plus)
    return set(totals.array.tolist()) == {factor.denominator}


def _resolve_name(key: Any, index_by_name: Mapping[Any, int], description: str) -> int:
    """Return the index of `key` in `index_by_name`. A number is matched by its text, and is never itself an index."""
    text = unicodedata.normalize("NFC", str(key))
    for name in (key if isinstance(key, Hashable) else text), text:
        if name in index_by_name:
            return index_by_name[name]
    raise make_unknown_key_error(key, description, index_by_name)
