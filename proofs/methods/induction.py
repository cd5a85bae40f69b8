"""Proofs of a schema for every index set or every tree. docs/proofs.md says why each method is sound."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from exact.claims import schemas
from exact.claims.frontend.sorts import make_bag, make_term
from exact.claims.terms import FRAME, INDEX, TRUTH, VALUATIONS, Claim, ClaimStep, Term
from proofs.methods.abstraction import FALSE, TRUE, Abstraction, AbstractItem, IndexScope, format_pattern
from proofs.methods.clauses import ClausalSchema, Clause
from proofs.methods.index_partitions import IndexPartition, MethodNotApplicableError

MAX_OBLIGATIONS = 400

# A condition is a list of ordinary terms, and of strings that identify an independence inside a region.
Condition = list[Term | str]
ScopeRestriction = Callable[[IndexScope], IndexScope]
TitledClaims = Iterator[tuple[str, Claim]]

_MERGEABLE_TYPES = ("Frame", "Variable", "Potential", "MaxPotential", "SetPotential", "semiring valuation")


def derive_uniform_obligations(claim: Claim) -> TitledClaims:
    """Yield the obligations that prove `claim` without induction: its conclusion under every index partition."""
    schema = ClausalSchema(claim)
    for start, goal in product(_iter_initial_scopes(schema), schema.asserted):
        if goal.loops and not schema.members:  # the first index is arbitrary, so it may be the first variable
            start, goal = start.bind_name(goal.loops[0][0], 1), goal._replace(loops=goal.loops[1:])
        yield from _derive_goal_obligations(schema, "", start, [goal], _keep_scope)


def derive_merging_obligations(claim: Claim) -> TitledClaims:
    """Yield the obligations of an induction on the number of indices of `claim`, which merges two of them."""
    schema = ClausalSchema(claim)
    if schemas.has_tree_parameter(claim) or any(
        p.index_variable and p.type not in _MERGEABLE_TYPES for p in claim.parameters
    ):
        raise MethodNotApplicableError
    yield from (
        (f"the base {case}", base) for case, base in schemas.iter_instantiations(claim, len(schema.members) + 2)
    )
    for partition, members, _ in _iter_initial_scopes(schema):
        a, b = len(partition.nodes) + 1, len(partition.nodes) + 2

        def merge_indices(scope: IndexScope, a: int = a, b: int = b) -> IndexScope:
            nodes = tuple(node for node in scope.partition.nodes if node != b)
            return IndexScope(replace(scope.partition, nodes=nodes), scope.bindings, (a, b))

        yield from _derive_step_obligations(
            schema,
            IndexScope(replace(partition, nodes=(*partition.nodes, a, b)), members),
            {f"{a} merged with {b}": merge_indices},
        )


def derive_splitting_obligations(claim: Claim) -> TitledClaims:
    """Yield the obligations of an induction on the size of the tree of `claim`.

    The tree is cut between the member and a neighbour, which becomes the member of the other component.
    """
    schema = ClausalSchema(claim)
    if not schemas.has_tree_parameter(claim) or len(schema.members) > 1:
        raise MethodNotApplicableError

    def restrict_to_subtree(v: int, w: int) -> ScopeRestriction:
        return lambda scope: IndexScope(
            scope.partition.get_subtree(v, w), {**scope.bindings, **dict.fromkeys(schema.members, w)}
        )

    yield from ((f"the base {case}", base) for case, base in schemas.iter_instantiations(claim, 1))
    start = IndexScope(IndexPartition((1, 2), ((1, 2),)), dict.fromkeys(schema.members, 1))
    yield from _derive_step_obligations(
        schema, start, {"the side of 1": restrict_to_subtree(2, 1), "the side of 2": restrict_to_subtree(1, 2)}
    )


def collect_obligations(obligations: TitledClaims) -> list[tuple[str, Claim]]:
    """Return `obligations` as a list. Raise `MethodNotApplicableError` if there are more than `MAX_OBLIGATIONS`."""
    collected = list(islice(obligations, MAX_OBLIGATIONS + 1))
    if len(collected) > MAX_OBLIGATIONS:
        raise MethodNotApplicableError
    return collected


def _keep_scope(scope: IndexScope) -> IndexScope:
    """The identity restriction."""
    return scope


def _iter_initial_scopes(schema: ClausalSchema) -> Iterator[IndexScope]:
    """Yield a scope for each relative position of the members of `schema`."""
    first = IndexScope(
        IndexPartition(edges=() if schemas.has_tree_parameter(schema.claim) else None),
        dict.fromkeys(schema.members[:1], 1),
    )
    return _iter_loop_bindings(first, tuple((member, None) for member in schema.members[1:]), _keep_scope)


def _iter_loop_bindings(
    scope: IndexScope, loops: tuple[tuple[str, str | None], ...], restrict: ScopeRestriction
) -> Iterator[IndexScope]:
    """Yield `scope` extended by each placement of the variables of `loops` inside the part that `restrict` selects."""
    if not loops:
        yield scope
        return
    name, neighbour_of = loops[0]
    for partition, node in scope.partition.iter_placements(
        restrict(scope).bindings[neighbour_of] if neighbour_of else None
    ):
        bound_scope = IndexScope(partition, scope.bindings).bind_name(name, node)
        if node in restrict(bound_scope).partition.nodes:
            yield from _iter_loop_bindings(bound_scope, loops[1:], restrict)


def _derive_step_obligations(
    schema: ClausalSchema, start: IndexScope, smaller_instances: dict[str, ScopeRestriction]
) -> TitledClaims:
    """Yield the induction step: each of `smaller_instances` meets the assumptions, and their conclusions imply the
    goal.
    """
    for title, restrict in smaller_instances.items():
        yield from _derive_goal_obligations(
            schema,
            f"the assumptions with {title}, in ",
            start,
            [*schema.assumed, *_iter_type_clauses(schema)],
            restrict,
        )
    yield from _derive_goal_obligations(
        schema, "the step, in ", start, schema.asserted, _keep_scope, *smaller_instances.values()
    )


def _iter_type_clauses(schema: ClausalSchema) -> Iterator[Clause]:
    """Yield for each valuation parameter of `schema` the clause that its domain is the frame in its type."""
    for parameter in schema.claim.parameters:
        if parameter.frame:
            if parameter.kind.sort not in VALUATIONS:
                raise MethodNotApplicableError
            v = make_term("name", parameter.kind.sort, value=parameter.name)
            v = (
                make_term("at", v.sort, v, make_term("name", INDEX, value=parameter.index_variable))
                if parameter.index_variable
                else v
            )
            has_declared_domain = make_term(
                "equal", TRUTH, make_term("domain", FRAME, v), schema.frames[parameter.name]
            )
            yield Clause(has_declared_domain, ((parameter.index_variable, None),) if parameter.index_variable else ())


def _derive_goal_obligations(
    schema: ClausalSchema,
    title: str,
    start: IndexScope,
    goals: list[Clause],
    restrict: ScopeRestriction,
    *hypotheses: ScopeRestriction,
) -> TitledClaims:
    """Yield the obligations that `goals` hold in the part of each index partition that `restrict` selects.

    The assumptions hold on the whole partition, and the conclusions on the parts that `hypotheses` select.
    """
    for goal in goals:
        for bound_scope in _iter_loop_bindings(start, goal.loops, restrict):
            for partition in bound_scope.partition.iter_region_choices():
                root_scope = IndexScope(partition, start.bindings)
                abstraction = Abstraction(schema, root_scope)
                premises = [
                    fact for clause in schema.assumed for fact in _instantiate_clause(abstraction, clause, root_scope)
                ]
                premises += [
                    fact
                    for other in hypotheses
                    for c in schema.asserted
                    for fact in _instantiate_clause(abstraction, c, other(root_scope))
                ]
                if FALSE in premises:
                    continue
                requirements = _abstract_clause(
                    abstraction, goal, restrict(IndexScope(partition, bound_scope.bindings)), is_goal=True
                )
                if missing := [
                    requirement
                    for requirement in requirements
                    if requirement not in premises and not _is_trivial(requirement)
                ]:
                    member_positions = "".join(
                        f", {name} = {node}" for name, node in start.bindings.items() if name in schema.members
                    )
                    yield f"{title}{partition}{member_positions}", _build_claim(abstraction, premises, missing)


def _is_trivial(requirement: Term | str) -> bool:
    """Whether `requirement` is true or an equation between identical terms."""
    return isinstance(requirement, Term) and (
        requirement == TRUE or (requirement.op == "equal" and requirement.args[0] == requirement.args[1])
    )


def _build_claim(abstraction: Abstraction, premises: Condition, requirements: Condition) -> Claim:
    """Return the ordinary claim that assumes `premises` and asserts `requirements`."""
    goals = [requirement for requirement in requirements if isinstance(requirement, Term)]
    if len(goals) < len(requirements):
        raise MethodNotApplicableError
    facts = [fact for fact in dict.fromkeys([*premises, *abstraction.facts]) if isinstance(fact, Term) and fact != TRUE]
    steps = (*(ClaimStep("assume", fact) for fact in facts), *(ClaimStep("assert", goal) for goal in goals))
    schema = abstraction.schema.claim
    return Claim(schema.name, tuple(abstraction.parameters.values()), steps, where_defined=schema.where_defined)


def _instantiate_clause(abstraction: Abstraction, clause: Clause, scope: IndexScope) -> Condition:
    """Return the consequences of `clause` at the explicit indices of `scope`, if they can be abstracted."""
    if clause.loops:
        name, neighbour_of = clause.loops[0]
        indices = (
            scope.partition.list_neighbours(scope.bindings[neighbour_of]) if neighbour_of else scope.partition.nodes
        )
        inner = clause._replace(loops=clause.loops[1:])
        return [
            fact
            for i in indices
            if isinstance(i, int)
            for fact in _instantiate_clause(abstraction, inner, scope.bind_name(name, i))
        ]
    try:
        return _abstract_clause(abstraction, clause, scope, is_goal=False)
    except MethodNotApplicableError:
        return []


def _abstract_clause(abstraction: Abstraction, clause: Clause, scope: IndexScope, *, is_goal: bool) -> Condition:
    """Return conditions that imply the body of `clause` if `is_goal`, and that follow from it otherwise."""
    guards = []
    for guard in clause.guards:
        with suppress(MethodNotApplicableError):
            guards.append(abstraction.abstract_term(guard, scope))
    if FALSE in guards:
        return []
    if guards != [TRUE] * len(clause.guards):
        raise MethodNotApplicableError
    body = clause.body
    if body.op == "independent":
        items, given = abstraction.abstract_bag(body.args[0], scope), abstraction.abstract_term(body.args[1], scope)
        region_independences = [
            f"{format_pattern(item.value, item.loop_variable)} given {format_pattern(given, item.loop_variable)}"
            for item in items
            if item.loop_variable
        ]
        frames = make_bag(list(map(abstraction.aggregate_item, items)))
        return [*region_independences, make_term("independent", TRUTH, frames, given) if len(items) > 1 else TRUE]
    if body.op == "factorizes":
        p, items = abstraction.abstract_term(body.args[0], scope), abstraction.abstract_bag(body.args[1], scope)
        if is_goal and any(item.loop_variable for item in items):
            return _abstract_factorization_goal(abstraction, p, items)
        return [make_term("factorizes", TRUTH, p, make_bag(list(map(abstraction.aggregate_item, items))))]
    return [abstraction.abstract_term(body, scope)]


def _abstract_factorization_goal(abstraction: Abstraction, p: Term, items: list[AbstractItem]) -> Condition:
    """Return conditions under which `p` factorizes over `items`.

    `p` must be a known product with one factor on each frame of the region, times a remainder that factorizes.
    """
    frames = [item.value for item in items if not item.loop_variable]
    region_patterns = [format_pattern(item.value, item.loop_variable) for item in items if item.loop_variable]
    region_product = next(
        (region_product for domain, region_product in abstraction.products if [domain] == region_patterns), None
    )
    if region_product is None or not frames or region_product.sort != p.sort:
        raise MethodNotApplicableError
    numerator, denominator = (
        make_term("transport", p.sort, v, make_term("join_all", FRAME, make_bag(frames))) for v in (p, region_product)
    )
    remainder = make_term("combine", p.sort, numerator, make_term("inverse", p.sort, denominator))
    return [
        make_term("equal", TRUTH, p, make_term("combine", p.sort, region_product, remainder)),
        make_term("factorizes", TRUTH, remainder, make_bag(frames)),
    ]
