"""Goal-directed instantiation: creates the worlds at which a universal fact would be violated."""

from collections.abc import Iterator
from itertools import islice, product

from proofs.kernel.arithmetic import to_monomial
from proofs.kernel.formulas import get_atomic_formula, negate
from proofs.kernel.terms import MAX_NAME_INDEX, Formula, Frame, World, make_world, substitute_name
from proofs.search.candidate_model import CandidateModel, get_definition
from proofs.search.chase import ChasePlanner, execute_plan
from proofs.search.recorder import ProofRecorder

MAX_CONSTRAINT_SETS = 40  # constraint sets tried per fact

MAX_NEW_WORLDS = 3  # before control returns to the tableau

AgreementConstraint = tuple[Frame, World, World]


def _iter_constraint_sets(
    model: CandidateModel,
    goals: tuple[Formula, ...],
    unknowns: tuple[World, ...],
    constraints: tuple[AgreementConstraint, ...],
) -> Iterator[tuple[tuple[World, ...], tuple[AgreementConstraint, ...]]]:
    """Yield (unknowns, constraints): agreements of unknown and existing worlds under which `goals` may be true."""
    model.budget.charge_work()
    if not goals:
        yield unknowns, constraints
        return
    goal, rest = goals[0], goals[1:]
    open_worlds = [name for name in goal.free if name in unknowns]
    options: list[tuple[Formula, ...]] = []
    if not open_worlds and goal.op != "and" and model.is_true(goal):
        options = [()]
    elif goal.op == "and":
        options = [goal.args[0]]
    elif goal.op == "or":
        options = [(part,) for part in goal.args[0]]
    elif goal.op == "some" and goal.args[0].op == "world":
        point = make_world(MAX_NAME_INDEX - len(unknowns))
        yield from _iter_constraint_sets(
            model, (substitute_name(goal.args[1], goal.args[0], point), *rest), (*unknowns, point), constraints
        )
    elif goal.op == "some":
        options = [(substitute_name(goal.args[1], goal.args[0], value),) for value in model.get_quantifier_range(goal)]
    elif goal.op == "agree":
        if open_worlds:
            yield from _iter_constraint_sets(model, rest, unknowns, (*constraints, goal.args))
    elif get_atomic_formula(goal).op in ("member", "nonzero") and len(open_worlds) < 2:
        for point in open_worlds:
            for other in model.get_representatives(goal.free[point]):
                if model.recorder.is_evident(substitute_name(goal, point, other)):
                    yield from _iter_constraint_sets(
                        model, rest, unknowns, (*constraints, (goal.free[point], point, other))
                    )
        meaning = get_definition(goal)
        options = [()] if goal.op == "not" else [(meaning,)] if meaning else []
    elif goal.op == "less" and len(open_worlds) == 1:
        for choice in product(*_list_comparison_constraints(model, goal, open_worlds[0])):
            yield from _iter_constraint_sets(model, rest, unknowns, (*constraints, *choice))
    else:
        options = [()]
    for option in options:
        yield from _iter_constraint_sets(model, (*option, *rest), unknowns, constraints)


def _list_comparison_constraints(model: CandidateModel, goal: Formula, point: World) -> list[list[AgreementConstraint]]:
    """For each factor of `goal` at the unknown `point`, list the worlds at which a strict inequality contains it."""
    inequalities = [fact for fact in model.recorder.agenda if fact.op == "less"] + [goal]
    compared_atoms = dict.fromkeys(
        atom for fact in inequalities for side in fact.args[::-1] for atom, _ in to_monomial(side).powers
    )
    choices = []
    for atom, _ in to_monomial(goal.args[1]).powers:
        if frame := atom.free.get(point):
            worlds = [
                w
                for other in compared_atoms
                for w in other.free
                if w in model.worlds and substitute_name(atom, point, w) is other
            ]
            choices += [[(frame, point, w) for w in worlds]] if worlds else []
    return choices


def _compute_demands(
    recorder: ProofRecorder, unknowns: list[World], constraints: list[AgreementConstraint]
) -> dict[World, dict[World, Frame]] | None:
    """Return for each of `unknowns` the frame on which it must agree with each existing world.

    Return None if `constraints` force an agreement between existing worlds that is not known.
    """
    shared: dict[World, dict[World, Frame]] = {point: {} for point in unknowns}

    def add_constraint(frame: Frame, u: World, v: World) -> bool:
        for a, b in (u, v), (v, u):
            if a in shared and a is not b:
                shared[a][b] = recorder.get_closure(shared[a].get(b, 0) | frame)
        return u in shared or v in shared or not frame & ~recorder.get_agreement(u, v)

    if not all(add_constraint(*constraint) for constraint in constraints):
        return None
    for middle in unknowns:
        neighbours = list(shared[middle].items())
        recorder.budget.charge_work(1 + len(neighbours))
        if not all(
            add_constraint(a & b, u, v) for i, (u, a) in enumerate(neighbours) for v, b in neighbours[:i] if a & b
        ):
            return None
    return {point: {w: frame for w, frame in shared[point].items() if w not in shared} for point in unknowns}


def _resolve_unknowns(model: CandidateModel, unknowns: list[World], constraints: list[AgreementConstraint]) -> bool:
    """Find or create a world for each of `unknowns`, the most constrained first. Return whether all were resolved."""
    recorder = model.recorder
    while unknowns:
        demands = _compute_demands(recorder, unknowns, constraints)
        if demands is None:
            return False
        worlds = list(recorder.labels)
        planner = ChasePlanner(recorder, [[model.get_agreement(u, v) for v in worlds] for u in worlds])
        plans = []
        for point, demand in demands.items():
            target, matches = 0, [0] * len(worlds)
            for other, frame in demand.items():
                target |= frame
                matches = [
                    match | frame & model.get_agreement(w, other) for match, w in zip(matches, worlds, strict=True)
                ]
            plan = planner.find_plan(target, tuple(matches))
            if plan is None:
                return False
            plans.append((target.bit_count(), point, plan))
        _, point, plan = max(plans, key=lambda candidate: candidate[0])
        created = execute_plan(recorder, plan, worlds)
        unknowns = [other for other in unknowns if other is not point]
        constraints = [
            (frame, created if u is point else u, created if v is point else v) for frame, u, v in constraints
        ]
    return True


def create_violating_worlds(model: CandidateModel, fact: Formula) -> bool:
    """Create worlds at which the universal `fact` has a new consequence. Return whether any were created."""
    recorder, initial_count = model.recorder, len(model.recorder.labels)
    for unknowns, constraints in islice(_iter_constraint_sets(model, (negate(fact),), (), ()), MAX_CONSTRAINT_SETS):
        _resolve_unknowns(model, list(unknowns), list(constraints))
        if len(recorder.labels) >= initial_count + MAX_NEW_WORLDS or recorder.is_closed:
            break
    return len(recorder.labels) > initial_count
