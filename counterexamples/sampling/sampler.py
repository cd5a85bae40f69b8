"""Random assignments with the structure that claims assume or fail on: zeros, ties, products and classes of masses.

Each structure has a named generator. Its work is the number of items that it draws, and it succeeds when a local search
reaches a counterexample from one of its draws.
"""

from collections.abc import Callable, Iterable, Sized
from fractions import Fraction
from functools import partial, reduce, wraps
from itertools import combinations, islice
from random import Random
from typing import Any, Concatenate

from counterexamples.assignments import COMPLEMENT_KEY, NUMBER_KEY, Assignment, AssignmentSpace, Entries
from counterexamples.sampling.equality_propagation import EqualityPropagator
from counterexamples.symbolic.rewriting import iter_claim_terms
from exact.budget import Budget
from exact.claims.reference import partitions, tables
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC
from exact.claims.reference.partitions import Partition
from exact.claims.terms import EVENT, NUMBER, SET, SUM, Claim, Parameter
from exact.claims.traversal import iter_subterms
from exact.tactics import Tactic

MAX_FOCAL_SETS = 16  # of a random set potential, unless it is dense
MAX_DENSE_FOCAL_SETS = 256

type SampleGenerator = Tactic[Callable[[], Any], Any]
type _SamplerMethod[**P, R] = Callable[Concatenate[AssignmentSampler, P], R]


def needs_dense_values(claim: Claim) -> bool:
    """Whether `claim` tests positivity or counts focal sets, so that samples should often have a large support."""
    terms = list(iter_claim_terms(claim))
    counted_terms = iter_subterms(*(term for term in terms if term.op == "count"))
    return any(term.op == "positive" for term in terms) or any(term.op == "focal" for term in counted_terms)


def _register_generator[**P, R: Sized](name: str) -> Callable[[_SamplerMethod[P, R]], _SamplerMethod[P, R | None]]:
    """Make a method of the sampler the tactic "generator.`name`". It returns None while that is disabled."""

    def run_draw(draw: Callable[[], R], budget: Budget) -> R:
        result = draw()
        budget.record_work(len(result))
        return result

    generator: SampleGenerator = Tactic(f"generator.{name}", run_draw, is_success_deferred=True)

    def decorate(method: _SamplerMethod[P, R]) -> _SamplerMethod[P, R | None]:
        @wraps(method)
        def run_generator(sampler: AssignmentSampler, /, *args: P.args, **kwargs: P.kwargs) -> R | None:
            result: R | None = generator.run(partial(method, sampler, *args, **kwargs), sampler.budget)
            if result:
                sampler.used_generators.add(generator)
            return result

        return run_generator

    return decorate


class AssignmentSampler:
    """Draws assignments from `space`. With `is_dense`, more of them have a large support.

    `used_generators` collects the generators that contribute to a draw or a mutation, until the caller replaces it.
    """

    def __init__(self, space: AssignmentSpace, random: Random, *, is_dense: bool) -> None:
        self.space, self.random, self.is_dense = space, random, is_dense
        self.propagator = EqualityPropagator(space)
        self.bottom: Partition = (partitions.make_full_event(space.configuration.world_count),)
        self.budget = Budget()
        self.used_generators: set[SampleGenerator] = set()

    def draw_assignment(self, *, generic: bool = False) -> Assignment:
        """Draw a new assignment. A `generic` one has no zeros and few ties, so it violates most false identities."""
        assignment = self._draw_events()
        if generic and (generic_values := self._draw_generic_values()) is not None:
            return self._satisfy_equalities(assignment | generic_values)
        if len(self.space.numeric_parameters) > 1 and self.random.random() < 0.1:
            assignment |= self._draw_marginals() or {}
        for parameter in self.space.numeric_parameters:
            if not assignment.get(parameter.name):
                assignment[parameter.name] = self._draw_entries(parameter, assignment)
        if self.space.event_parameters and self.random.random() < 0.4:
            assignment |= self._draw_events_from_support(assignment) or {}
        return self._satisfy_equalities(assignment)

    def mutate_assignment(self, assignment: Assignment) -> Assignment:
        """Return `assignment` with one parameter changed slightly or redrawn."""
        mutated = self._mutate_parameter(assignment)
        return self.draw_assignment() if mutated is None else self._satisfy_equalities(mutated)

    def _satisfy_equalities(self, assignment: Assignment) -> Assignment:
        """Usually return `assignment` with the assumed equalities propagated, and otherwise unchanged."""
        if self.propagator.equations and self.random.random() < 0.8:
            return self._propagate_equalities(assignment) or assignment
        return assignment

    @_register_generator("equality_propagation")
    def _propagate_equalities(self, assignment: Assignment) -> Assignment:
        return self.propagator.propagate(assignment)

    @_register_generator("generic")
    def _draw_generic_values(self) -> Assignment:
        return {
            parameter.name: {key: self.random.randint(1, 40) for key in self._draw_dense_support(parameter)}
            for parameter in self.space.numeric_parameters
        }

    @_register_generator("mutation")
    def _mutate_parameter(self, assignment: Assignment) -> Assignment:
        """Return `assignment` with one event changed, one parameter redrawn, or one or two of its entries changed."""
        random = self.random
        parameter = random.choice(self.space.event_parameters + 2 * self.space.numeric_parameters)
        name, frame = parameter.name, self.space.domains[parameter.name]
        if parameter.kind.sort == EVENT:
            return {**assignment, name: random.choice(frame) ^ (assignment[name] if parameter.type == "Subset" else 0)}
        entries = {key: a for key, a in assignment[name].items() if a}
        if not entries or random.random() < 0.15:
            return {**assignment, name: self._draw_entries(parameter, assignment)}
        for _ in range(random.choice((1, 1, 2))):
            key, other_key = random.choice(list(entries)), self.draw_entry_key(parameter)
            if parameter.kind.sort == SET and random.random() < 0.5:
                other_key = key ^ random.choice(frame) or other_key
            a, b = entries[key], entries.get(other_key, 0)
            mutations = (
                {key: 0},
                {other_key: a},
                {other_key: random.choice((1, 2, 3, 10))},
                {key: b, other_key: a},
                {key: 0, other_key: a + b},
                {key: random.choice((a + 1, 2 * a, a // 2, -a if parameter.kind.is_signed else max(a - 1, 0)))},
                {**{scaled_key: 2 * value for scaled_key, value in entries.items()}, key: random.choice((a, 3 * a))},
            )
            entries |= random.choice(mutations)
        return {**assignment, name: entries}

    def draw_entry_key(self, parameter: Parameter) -> int:
        if parameter.kind.sort != SET:
            return self.random.choice(self.space.list_entry_keys(parameter))
        frame = self.space.domains[parameter.name]
        return self._draw_subset(frame) or (self.random.choice(frame) if parameter.kind.is_normal else 0)

    def _draw_events(self) -> Assignment:
        """Draw the event parameters: uniformly, or a quarter of the time with crossing subsets."""
        random, space = self.random, self.space
        subsets = [parameter for parameter in space.event_parameters if parameter.type == "Subset"]
        seed = random.random() if random.random() < 0.25 else None
        assignment = self._draw_crossing_subsets(subsets, seed) if subsets and seed is not None else None
        assignment = assignment or {p.name: self._draw_subset(space.domains[p.name]) for p in subsets}
        for parameter in space.event_parameters:
            if parameter.type == "Element":
                elements = [*space.iter_events(parameter, assignment)] or space.domains[parameter.name]
                assignment[parameter.name] = random.choice(elements)
        return assignment

    @_register_generator("crossing_subsets")
    def _draw_crossing_subsets(self, parameters: list[Parameter], seed: float) -> Assignment:
        """Number the elements in the random order that `seed` gives. Subset k has those whose number has bit k set."""
        assignment: Assignment = {}
        for bit, parameter in enumerate(parameters):
            frame = self.space.domains[parameter.name]
            order = Random(seed).sample(frame, len(frame))
            assignment[parameter.name] = sum(x for index, x in enumerate(order) if index >> bit & 1)
        return assignment

    @_register_generator("support_events")
    def _draw_events_from_support(self, assignment: Assignment) -> Assignment:
        """Draw events that match non-zero entries of `assignment`, or their complements."""
        valuations = [parameter.name for parameter in self.space.numeric_parameters if parameter.kind.sort != NUMBER]
        support = [key for name in valuations for key, a in assignment[name].items() if a and key]
        events: Assignment = {}
        for parameter in self.space.event_parameters if support else ():
            intersecting = partitions.elements(self.random.choice(support), self.space.domains[parameter.name])
            if parameter.type == "Subset":
                events[parameter.name] = sum(intersecting) ^ self.random.choice((0, 0, *self.bottom))
            elif not parameter.label:
                events[parameter.name] = self.random.choice(intersecting)
        return events

    def _draw_subset(self, frame: Partition) -> int:
        return sum(self.random.sample(frame, self.random.randint(0, len(frame))))

    def _draw_numbers(self, keys: Iterable[int]) -> Entries:
        """Draw a positive integer for each of `keys`, from a pool that is often small enough to cause ties."""
        pool = self.random.choice(((1,), (1, 2), (1, 2, 3), (1, 2, 3, 4, 5, 7, 9), (1, 1, 2, 10, 100)))
        return {key: self.random.choice(pool) for key in keys}

    def _draw_entries(self, parameter: Parameter, assignment: Assignment) -> Entries:
        """Draw the entries of `parameter` with a random generator, which may read `assignment`."""
        random, kind, frame = self.random, parameter.kind, self.space.domains[parameter.name]
        if kind.is_weight:
            both_keys = [NUMBER_KEY, COMPLEMENT_KEY]
            return self._draw_numbers(random.choice([[NUMBER_KEY], [COMPLEMENT_KEY], *[both_keys] * 4]))
        if kind.sort == NUMBER:
            numerator = random.choice((1, 1, 1, -1, -1, -1, 0)) * self._draw_numbers([NUMBER_KEY])[NUMBER_KEY]
            return {NUMBER_KEY: Fraction(numerator, random.choice((1, 1, 1, 2, 3, 10)))}
        choice, entries = random.random(), None
        if choice < 0.15:
            entries = self._derive_from_parameter(parameter, assignment)
        elif choice < 0.35 and kind.sort == SET and 3 <= len(frame) <= MAX_FOCAL_SETS:
            entries = self._draw_cyclic_design(frame)
        elif choice > 0.7 and len(self.space.frames) > 1:
            entries = self._draw_network(parameter)
        if entries and kind.sort == SET and kind.is_normal:
            entries.pop(0, None)
        entries = entries or self._draw_numbers(self._draw_support(parameter))
        if kind.is_signed and random.random() < 0.6:
            entries = {key: random.choice((1, 1, -1)) * a for key, a in entries.items()}
        return entries

    def _draw_support(self, parameter: Parameter) -> list[int]:
        """Draw the keys of the non-zero entries of `parameter`: few, all, or those of a special class of masses."""
        choice = self.random.randrange(5)
        if choice < 2:
            return self._draw_sparse_support(parameter)
        special_support = self._draw_special_support(parameter) if choice == 4 and parameter.kind.sort == SET else None
        return special_support or self._draw_dense_support(parameter)

    def _draw_sparse_support(self, parameter: Parameter) -> list[int]:
        size = self.random.choice((1, 1, 2, 2, 2, 3, 3, 4, 5 if parameter.kind.is_scale_invariant else 0))
        return [self.draw_entry_key(parameter) for _ in range(size)]

    def _draw_dense_support(self, parameter: Parameter) -> list[int]:
        max_count = MAX_DENSE_FOCAL_SETS if self.is_dense else MAX_FOCAL_SETS
        if parameter.kind.sort != SET or self.space.count_entries(parameter) <= max_count:
            return self.space.list_entry_keys(parameter)
        return [*self.bottom, *(self.draw_entry_key(parameter) for _ in range(MAX_FOCAL_SETS // 2))]

    @_register_generator("special_mass")
    def _draw_special_support(self, parameter: Parameter) -> list[int]:
        """Draw the focal sets of a Bayesian, consonant, simple, non-dogmatic, consistent or symmetric mass."""
        random, frame = self.random, self.space.domains[parameter.name]
        order = random.sample(frame, len(frame))
        chain = [sum(order[: i + 1]) for i in range(len(order))]
        sparse_support, size = self._draw_sparse_support(parameter), random.randint(1, len(frame))
        classes = (
            order[:MAX_FOCAL_SETS],
            order[: min(size, MAX_FOCAL_SETS)],
            random.sample(chain, min(size, MAX_FOCAL_SETS)),
            [random.choice(chain), chain[-1]],
            [*sparse_support, chain[-1]],
            [chain[size - 1], chain[-1] ^ chain[size - 1] or order[0]],
            [event | order[0] for event in sparse_support],
            chain[-MAX_FOCAL_SETS:],
            [sum(subset) for subset in islice(combinations(order, size), 2 * MAX_FOCAL_SETS)],
        )
        return random.choice(classes)

    @_register_generator("cyclic_design")
    def _draw_cyclic_design(self, frame: Partition) -> Entries:
        """Draw equal masses on the rotations of one or two subsets of `frame`, as in the Fano plane.

        One element may be a fixed point of the rotation.
        """
        random = self.random
        order, period = random.sample(frame, len(frame)), len(frame) - random.randint(0, 1)
        size = random.randint(2, random.choice((len(frame) - 1, (len(frame) + 1) // 2)))
        return {
            sum(order[(i + shift) % period if i < period else i] for i in base): 1
            for base in [random.sample(range(len(frame)), size) for _ in range(random.randint(1, 2))]
            for shift in range(period)
        }

    @_register_generator("marginals")
    def _draw_marginals(self) -> Assignment:
        """Draw all parameters of one sort as marginals of one joint valuation on all worlds."""
        random, space = self.random, self.space
        sort = random.choice(space.numeric_parameters).kind.sort
        worlds = tuple(1 << w for w in range(space.configuration.world_count))
        if sort == NUMBER:
            return {}
        if sort == SET:
            entries = self._draw_numbers(self._draw_subset(worlds) or worlds[0] for _ in range(random.randint(2, 4)))
        else:
            entries = self._draw_numbers(random.sample(worlds, random.choice((len(worlds), len(worlds) // 2 + 1))))
        joint = tables.build_table(sort, worlds, list(entries.items()))
        names = [parameter.name for parameter in space.numeric_parameters if parameter.kind.sort == sort]
        return {name: tables.transport(joint, space.domains[name], EXACT_ARITHMETIC).values for name in names}

    @_register_generator("derived")
    def _derive_from_parameter(self, parameter: Parameter, assignment: Assignment) -> Entries:
        """Derive entries for `parameter` from another parameter of its sort in `assignment`.

        The result is the transport of that parameter, of a product of its marginals, or of a copy with enlarged focal
        sets.
        """
        random, space, sort = self.random, self.space, parameter.kind.sort
        others = [
            p for p in space.numeric_parameters if p.name in assignment and p.kind.sort == sort and not p.kind.is_signed
        ]
        if not others:
            return {}
        other = random.choice(others).name
        table = tables.build_table(sort, space.domains[other], list(assignment[other].items()))
        domain = space.domains[other]
        if len(space.frames) > 1 and random.random() < 0.4:
            first, second = (
                tables.transport(table, frame, EXACT_ARITHMETIC) for frame in random.sample(space.frames, 2)
            )
            table = tables.combine(first, second, _skip_deadline_check)
        elif sort == SET and random.random() < 0.5:
            table = tables.build_table(
                sort, domain, [(event | random.choice(domain), a) for event, a in table.values.items()]
            )
        return dict(tables.transport(table, space.domains[parameter.name], EXACT_ARITHMETIC).values)

    @_register_generator("network")
    def _draw_network(self, parameter: Parameter) -> Entries:
        """Draw `parameter` as a random Bayesian or Markov network on the claim's frames."""
        random, sort, domain = self.random, parameter.kind.sort, self.space.domains[parameter.name]
        coarser_frames = [
            frame for frame in self.space.frames if len(frame) > 1 and partitions.is_coarser(frame, domain)
        ]
        random.shuffle(coarser_frames)
        joint, density = tables.unit(sort, domain), random.choice((0, 0.3, 0.6, 0.9))
        zero_probability, is_directed = random.choice((0, 0, 0.3)), random.random() < 0.6
        for index, frame in enumerate(coarser_frames[: 3 if sort == SET else None]):
            parents = [other for other in coarser_frames[:index] if random.random() < density]
            given = reduce(partitions.join, parents, self.bottom)
            scope = partitions.join(frame, given)
            entries = None
            if sort == SET:
                focal_sets = (self._draw_subset(scope) or self.bottom[0] for _ in range(random.randint(1, 3)))
                entries = self._draw_numbers(focal_sets)
            elif random.random() < 0.25:
                entries = self._build_parity_factor([frame, *parents], scope, noise=random.choice((0, 1)))
            entries = entries or self._draw_numbers(x for x in scope if random.random() >= zero_probability)
            factor = tables.build_table(sort, scope, list(entries.items()))
            if is_directed and sort == SUM:
                marginal = tables.transport(factor, given, EXACT_ARITHMETIC)
                factor = tables.combine(
                    factor, tables.map_values(marginal, EXACT_ARITHMETIC.inverse), _skip_deadline_check
                )
            joint = tables.combine(joint, factor, _skip_deadline_check)
        return {key: a for key, a in joint.values.items() if a}

    @_register_generator("parity")
    def _build_parity_factor(self, frames: list[Partition], scope: Partition, *, noise: int) -> Entries:
        """Return `noise` on `scope`, plus 1 where the element indices in `frames` sum to 0 modulo `len(frames[0])`."""
        sums = {x: sum(i for frame in frames for i, y in enumerate(frame) if x & y) for x in scope}
        return {x: noise + (total % len(frames[0]) == 0) for x, total in sums.items()}


def _skip_deadline_check() -> None:
    """Do nothing: the sampler's tables are too small to need a deadline."""
