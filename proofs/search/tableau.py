"""A model-guided tableau: it expands the facts that are false in the candidate model until the branch closes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import permutations
from math import inf
from operator import or_

from proofs.kernel.arithmetic import to_monomial
from proofs.kernel.formulas import coarser, get_conjuncts, negate
from proofs.kernel.rules import equations, factors, logic, meets, order, sets
from proofs.kernel.terms import HERE, CertificateError, Formula, iter_children, substitute_name
from proofs.search import chase, inequalities
from proofs.search.candidate_model import CandidateModel, get_definition
from proofs.search.heuristics import register_derivation, register_tactic
from proofs.search.matching import create_violating_worlds
from proofs.search.recorder import ProofRecorder

MAX_WORLDS = 32
MAX_ROUNDS = 12  # of world creation, per path
ROUNDS_PER_SPLIT = 4  # a pending disjunction is split after this many rounds
MAX_SINGLETONS = 3
MAX_INDUCTION_DEPTH = 2  # nested


@dataclass(frozen=True, kw_only=True)
class Tableau:
    """The configuration of a tableau.

    `is_thorough` adds the forward chase, inequalities and induction. `theory_solver` may close a branch by calculation.
    """

    is_thorough: bool
    theory_solver: Callable[[ProofRecorder], bool] | None = None
    induction_depth: int = 0  # the number of enclosing inductions
    max_work: float = inf  # the work after which a branch is left open

    def refute_branch(self, recorder: ProofRecorder, rounds: int = 0) -> None:
        """Expand `recorder` until it closes or no rule applies. `rounds` counts the rounds of world creation so far."""
        work_limit = recorder.budget.spent_work + self.max_work
        while not recorder.is_closed and recorder.budget.spent_work < work_limit:
            if self._expand_new_facts(recorder):
                continue
            model = CandidateModel(recorder)
            violated_facts = [fact for fact in recorder.agenda if _is_violated(model, fact)]
            if contradicted := next((fact for fact in violated_facts if model.is_entailed(negate(fact))), None):
                _close_branch(model, recorder, contradicted)
                return
            if self._derive_without_branching(model, violated_facts):
                continue
            can_add_worlds = rounds < MAX_ROUNDS and len(recorder.labels) < MAX_WORLDS
            visited = recorder.visited_tasks
            disjunctions = [fact for fact in violated_facts if fact.op == "or" and ("split", fact) not in visited]
            is_split_due = disjunctions and (rounds + 1) % ROUNDS_PER_SPLIT == 0
            if can_add_worlds and not is_split_due and _create_worlds(model, violated_facts):
                rounds += 1
            elif disjunctions:
                if not _split_disjunction(model, disjunctions, partial(self.refute_branch, rounds=rounds)):
                    return
            elif self.is_thorough and self._apply_fallbacks(model, can_add_worlds):
                rounds += 1
            else:
                return

    def _derive_without_branching(self, model: CandidateModel, violated_facts: list[Formula]) -> bool:
        """Run the first tactic that adds a fact but no world and no case. Return whether there was one."""
        recorder = model.recorder
        return bool(
            _instantiate_violated_facts(model, violated_facts)
            or (self.is_thorough and (_derive_entailed_guards(model) or inequalities.find_cycle(recorder)))
            or (self.theory_solver and self.theory_solver(recorder))
        )

    def _apply_fallbacks(self, model: CandidateModel, can_add_worlds: bool) -> bool:
        """Run the first tactic that extends a branch in whose `model` no fact is left to expand."""
        recorder = model.recorder
        return bool(
            _introduce_singletons(model)
            or _try_meet_induction(model, self.induction_depth)
            or _compare_summands(recorder)
            or _add_first_world(recorder)
            or (can_add_worlds and _run_chase(recorder, self.induction_depth))
        )

    def _expand_new_facts(self, recorder: ProofRecorder) -> bool:
        """Derive the immediate consequences of each new fact of `recorder`. Return whether a step was added."""
        step_count = len(recorder.steps)
        for fact in list(recorder.agenda):
            if not recorder.is_closed and recorder.mark_visited("unfold", fact):
                derive_consequences(recorder, fact)
        if self.is_thorough and not recorder.is_closed:
            derive_frame_order(recorder)
            inequalities.derive_signs_and_bounds(recorder)
            inequalities.introduce_maximizers(recorder)
        return len(recorder.steps) > step_count


def _create_worlds(model: CandidateModel, violated_facts: list[Formula]) -> bool:
    """Create worlds for the existential `violated_facts`, or else against a universal fact."""
    return bool(_introduce_witnesses(model.recorder, violated_facts) or _match_universal_facts(model))


@register_tactic("proof.case_split")
def _split_disjunction(
    model: CandidateModel, disjunctions: list[Formula], refute_case: Callable[[ProofRecorder], None]
) -> bool:
    """Run `refute_case` on all open cases but one of the smallest of `disjunctions`. Return whether they closed."""
    recorder = model.recorder
    open_cases = {
        fact: [part for part in fact.args[0] if not model.is_entailed(negate(part))] for fact in reversed(disjunctions)
    }
    fact = min(open_cases, key=lambda fact: len(open_cases[fact]))
    recorder.mark_visited("split", fact)
    for part in fact.args[0]:
        if part not in open_cases[fact]:
            _prove_negation(model, recorder, part)
    if not all(recorder.prove_by_contradiction(negate(part), refute_case) for part in open_cases[fact][:-1]):
        return False
    recorder.apply_rule(logic.recall_fact, fact)
    recorder.agenda |= dict.fromkeys(part for part in get_conjuncts(open_cases[fact][-1]) if part in recorder.facts)
    return True


@register_tactic("proof.forward_chase")
def _run_chase(recorder: ProofRecorder, induction_depth: int) -> bool:
    """Run one round of the forward chase, and return whether a world was missing.

    At `induction_depth` 0, a saturated branch is kept as a possible counter-model.
    """
    if chase.run_forward_chase(recorder, min(MAX_WORLDS, 2 * len(recorder.labels) + 4)):
        return True
    if not induction_depth:
        recorder.shared.saturated_branch = recorder.shared.saturated_branch or recorder
    return False


@register_tactic("proof.meet_induction")
def _try_meet_induction(model: CandidateModel, depth: int) -> bool:
    """Apply `induct` where u and v agree on a meet and a fact about v is false of u. Return whether it applied.

    `depth` is the number of enclosing inductions.
    """
    recorder = model.recorder
    tableau = Tableau(is_thorough=True, induction_depth=depth + 1)
    for meet, operands in recorder.meets.items() if depth < MAX_INDUCTION_DEPTH else ():
        for u, v in permutations(model.worlds[:4], 2):
            common = model.get_agreement(u, v)
            if meet & ~common or any(not operand & ~common for operand in operands):
                continue
            for fact in [fact for fact in recorder.agenda if v in fact.free and fact.op in ("all", "not")]:
                is_new = recorder.mark_visited("induct", meet, fact, u)
                if not is_new or not model.is_entailed(negate(substitute_name(fact, v, u))):
                    continue
                try:
                    event = negate(substitute_name(fact, v, HERE))
                except CertificateError:
                    continue
                invariants = (meets.make_invariance_formula(event, operand) for operand in operands)
                if all(_prove_induction_step(tableau, recorder, invariant, fact) for invariant in invariants):
                    recorder.apply_rule(meets.induct_on_meet, meet, event)
                    return True
    return False


def _prove_induction_step(tableau: Tableau, recorder: ProofRecorder, goal: Formula, fact: Formula) -> bool:
    """Try to prove the invariant `goal` by `tableau`, with `fact` removed from the agenda."""

    def refute_negation(subproof: ProofRecorder) -> None:
        subproof.agenda.pop(fact, None)
        tableau.refute_branch(subproof)

    return recorder.is_evident(goal) or recorder.prove_by_contradiction(goal, refute_negation)


def derive_consequences(recorder: ProofRecorder, fact: Formula) -> None:
    """Apply to `fact` the rule that gives its supports, its factors or its definition, if there is one."""
    if fact.op == "equal":
        recorder.apply_rule(equations.equate_supports, *fact.args)
    elif fact.op == "factorizes":
        recorder.apply_rule(factors.eliminate_factorization, fact)
    elif get_definition(fact) or (fact.op == "not" and fact.args[0].op in ("coarser", "independent")):
        recorder.apply_rule(logic.unfold_definition, fact)


@register_derivation("proof.frame_order")
def derive_frame_order(recorder: ProofRecorder) -> None:
    """Derive the order of frames that follows from the meets, and from a frame's being independent of itself."""
    while recorder.mark_visited("order", recorder.order, len(recorder.independences)):
        for meet, (a, b) in recorder.meets.items():
            if not recorder.is_coarser(common := recorder.get_closure(a) & recorder.get_closure(b), meet):
                recorder.apply_rule(meets.bound_meet_below, meet, common)
        for fact in recorder.independences:
            frames, given = fact.args
            sides = [recorder.get_closure(frame | given) for frame in frames]
            for i, side in enumerate(sides):
                shared = (
                    side & recorder.get_closure(reduce(or_, sides[:i] + sides[i + 1 :])) & ~recorder.get_closure(given)
                )
                if shared:
                    recorder.prove_by_contradiction(
                        coarser(shared, given), partial(_refute_not_coarser, coarser(shared, given), fact, i)
                    )


def _refute_not_coarser(goal: Formula, fact: Formula, side_index: int, recorder: ProofRecorder) -> None:
    """Refute the negation of the `coarser` formula `goal` from the independence `fact`.

    Two worlds that agree on the condition are mixed, with side `side_index` from the first and the rest from the
    second.
    """
    unfolded = recorder.apply_rule(logic.unfold_definition, negate(goal))
    u, v = recorder.make_fresh_name(), recorder.make_fresh_name()
    unfolded = recorder.apply_rule(
        logic.eliminate_existential, recorder.apply_rule(logic.eliminate_existential, unfolded, u), v
    )
    recorder.apply_rule(
        logic.mix_worlds,
        fact,
        tuple(u if i == side_index else v for i in range(len(fact.args[0]))),
        recorder.make_fresh_name(),
    )
    recorder.apply_rule(logic.recall_fact, unfolded)


def _is_violated(model: CandidateModel, fact: Formula) -> bool:
    """Whether `fact` is false in `model`, so that the tableau must expand it."""
    if fact.op == "all":
        return bool(model.find_violations(fact))
    if fact.op == "some":
        return ("witness", fact) not in model.recorder.visited_tasks and next(
            model.iter_witnesses(fact, True), None
        ) is None
    return not model.is_true(fact) if fact.op == "or" else model.recorder.is_evident(negate(fact))


@register_tactic("proof.instantiate")
def _instantiate_violated_facts(model: CandidateModel, violated_facts: list[Formula]) -> bool:
    """Instantiate the universal `violated_facts` at their violations, and propagate unit disjunctions.

    Return whether a step was added.
    """
    recorder = model.recorder
    pairs = [(fact, name) for fact in violated_facts if fact.op == "all" for name in model.find_violations(fact)]
    new_instances = [pair for pair in pairs if recorder.mark_visited("instance", *pair)]
    units = [
        fact
        for fact in violated_facts
        if fact.op == "or" and sum(not recorder.is_evident(negate(p)) for p in fact.args[0]) < 2
    ]
    units = [fact for fact in units if recorder.mark_visited("recall", fact)]
    for fact, name in new_instances:
        if not recorder.is_closed:
            recorder.apply_rule(logic.instantiate_universal, fact, name)
    for fact in units:
        if not recorder.is_closed:
            recorder.apply_rule(logic.recall_fact, fact)
    return bool(new_instances or units)


@register_tactic("proof.entailed_guards")
def _derive_entailed_guards(model: CandidateModel) -> bool:
    """Prove the guards of sides of inequalities that are entailed but not evident. Return whether there were any."""
    recorder = model.recorder
    guards = [to_monomial(side).guard for fact in recorder.agenda for side in (order.split_inequality(fact) or ())[:2]]
    entailed_guards = [
        part
        for guard in guards
        for part in get_conjuncts(guard)
        if not recorder.is_evident(part) and model.is_entailed(part)
    ]
    for part in entailed_guards:
        _prove_negation(model, recorder, negate(part))
    return bool(entailed_guards)


@register_tactic("proof.witnesses")
def _introduce_witnesses(recorder: ProofRecorder, violated_facts: list[Formula]) -> bool:
    """Introduce a constant for each existential fact in `violated_facts`. Return whether there were any."""
    pending = [fact for fact in violated_facts if fact.op == "some"]
    for fact in pending:
        if not recorder.is_closed and len(recorder.labels) < MAX_WORLDS and recorder.mark_visited("witness", fact):
            body = recorder.apply_rule(logic.eliminate_existential, fact, recorder.make_fresh_name(fact.args[0]))
            pending += [part for part in get_conjuncts(body) if part.op == "some"]
    return bool(pending)


@register_tactic("proof.singletons")
def _introduce_singletons(model: CandidateModel) -> bool:
    """Create the singleton subsets of the first worlds for universal facts about subsets. Return whether any is new."""
    recorder, step_count = model.recorder, len(model.recorder.steps)
    for fact in [fact for fact in recorder.agenda if fact.op == "all" and is_number_free(fact)]:
        while fact.op == "all" and (name := fact.args[0]).op == "subset":
            for point in model.get_representatives(name.args[1]):
                if point in model.worlds[:MAX_SINGLETONS] and recorder.mark_visited("singleton", point, name.args[1]):
                    recorder.apply_rule(sets.introduce_singleton, point, recorder.make_fresh_name(name))
            fact = fact.args[1]
    return len(recorder.steps) > step_count


@register_tactic("proof.compare_summands")
def _compare_summands(recorder: ProofRecorder) -> bool:
    """Equate the two sides of each difference that is known to be 0. Tells whether any was new."""
    zeros = [fact.args[0].args[0] for fact in recorder.agenda if fact.op == "not" and fact.args[0].op == "nonzero"]
    differences = [number for number in zeros if number.op == "add" and number.signed and HERE not in number.free]
    new = [number for number in differences if recorder.mark_visited("difference", number)]
    for number in new:
        recorder.apply_rule(order.compare_summands, number)
    return bool(new)


@register_tactic("proof.first_world")
def _add_first_world(recorder: ProofRecorder) -> bool:
    """On a branch with no world, instantiate a universal fact at a new one. Tells whether there was such a fact."""
    fact = next((fact for fact in recorder.agenda if fact.op == "all" and fact.args[0].op == "world"), None)
    if recorder.labels or fact is None or not recorder.mark_visited("first world"):
        return False
    recorder.apply_rule(logic.instantiate_universal, fact, recorder.make_fresh_name())
    return True


def is_number_free(formula: Formula) -> bool:
    """Whether `formula` mentions only worlds and subsets, and no number."""
    return formula.op not in ("nonzero", "less", "equal", "unknown", "factorizes") and all(
        map(is_number_free, iter_children(formula.args))
    )


@register_tactic("proof.match_universal_facts")
def _match_universal_facts(model: CandidateModel) -> bool:
    """Create worlds that violate a universal fact, or a disjunct that is true only because worlds are missing.

    Return whether any were created.
    """
    recorder = model.recorder
    for fact in reversed(list(recorder.agenda)) if recorder.independences else ():
        cases = fact.args[0] if fact.op == "or" and not any(map(recorder.is_evident, fact.args[0])) else ()
        candidates = [
            part
            for case in cases
            if model.is_true(case)
            for part in get_conjuncts(case)
            if part.op == "all" or get_definition(part)
        ]
        if any(create_violating_worlds(model, part) for part in ([fact] if fact.op == "all" else candidates)):
            return True
    return False


def _prove_negation(model: CandidateModel, recorder: ProofRecorder, formula: Formula) -> None:
    """Make the negation of `formula`, which `model` entails, a fact of `recorder`."""
    if not recorder.is_closed and not recorder.is_evident(negate(formula)):
        recorder.prove_by_contradiction(negate(formula), lambda subproof: _close_branch(model, subproof, formula))


def _close_branch(model: CandidateModel, recorder: ProofRecorder, fact: Formula) -> None:
    """Derive a contradiction on `recorder` from `fact`, whose negation `model` entails."""
    if recorder.is_closed:
        return
    if recorder.is_evident(negate(fact)):
        recorder.apply_rule(logic.recall_fact, fact)
    elif fact.op == "and":
        _close_branch(model, recorder, next(part for part in fact.args[0] if model.is_entailed(negate(part))))
    elif fact.op == "all":
        _close_branch(
            model,
            recorder,
            recorder.apply_rule(logic.instantiate_universal, fact, next(model.iter_witnesses(negate(fact), True))),
        )
    elif fact.op == "or":
        *others, last = (part for part in fact.args[0] if not recorder.is_evident(negate(part)))
        for part in others:
            _prove_negation(model, recorder, part)
        if not recorder.is_evident(last):
            recorder.apply_rule(logic.recall_fact, fact)
        _close_branch(model, recorder, last)
    else:
        _close_branch(model, recorder, recorder.apply_rule(logic.unfold_definition, fact))
