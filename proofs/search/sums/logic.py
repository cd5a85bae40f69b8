"""First-order reasoning on a branch: witnesses, instances, and the laws of agreement."""

from itertools import combinations

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.axioms import get_mixed_point, get_witness
from proofs.kernel.sums.normal_form import EMPTY, EVERYTHING
from proofs.kernel.sums.terms import (
    Formula,
    Frame,
    Node,
    Parameter,
    get_order,
    is_closed,
    make_variable,
    memoize,
)
from proofs.search.sums.arithmetic import list_atoms
from proofs.search.sums.branch import Branch, apply_termwise
from proofs.search.sums.model import CandidateModel, list_parts

MAX_WITNESS_DEPTH = 6
MAX_SUBSET_DEPTH = 2
MAX_POINTS = 40
MAX_INCLUSION_SIZE = 10  # the nodes of the formula S <= T


def note_terms(branch: Branch, node: Node, depth: int = 0) -> None:
    """Record the points and the events in `node` as values for instances."""
    for variable in node.free:
        if variable.op == "point":
            branch.points.setdefault(variable, depth)
        else:
            branch.events[variable] = None
    for entry in list_parts(node, "entry"):
        if Parameter(*entry.args[0].data).is_set and is_closed(entry):
            branch.events[entry.args[1]] = None


def process_new_atoms(branch: Branch) -> None:
    """Sort each newly decided atom into the branch's tables, and add the axioms that it calls for at once."""
    while branch.unprocessed and branch.conflict is None:
        atom = branch.unprocessed.pop(0)
        value = branch.values[atom]
        note_terms(branch, atom)
        if atom.op == "exists":
            (branch.postponed if value else branch.universals).append(atom)
            if not value:
                _recognize_equal_events(branch, atom)
        elif atom.op in ("agree", "member"):
            branch.done.discard(("agreement",))
        elif atom.op == "below" and not value:
            branch.add_axiom("separation", atom)
        elif atom.op == "odd":
            _add_parities(branch, atom)
        elif atom.op == "equal":
            branch.add_axiom("definition", atom)
        if atom.op in ("zero", "positive") or (atom.op == "equal" and value):
            branch.literals[atom] = None
        if atom.op == "zero" and len(atom.args[0].args) == 1:
            (number,) = list_atoms(atom.args[0])
            if (number.op == "sum" and value and number.is_nonnegative) or (number.op == "entry" and not value):
                branch.add_axiom("definition", number)


def _recognize_equal_events(branch: Branch, universal: Formula) -> None:
    """Conclude that a subset variable is empty, the whole frame or another variable, if `universal` completes that."""
    subsets = [variable for variable in universal.free if variable.op == "subset"]
    if len(subsets) == len(universal.free) <= 2 and universal.size <= MAX_INCLUSION_SIZE:
        for first, second in combinations([*subsets, EMPTY, EVERYTHING], 2):
            inclusions = nf.make_and(nf.make_inclusion(first, second), nf.make_inclusion(second, first))
            if first.op == "subset" and branch.evaluate(inclusions):
                branch.add_axiom("definition", nf.make_equal_events(first, second))


def _add_parities(branch: Branch, atom: Formula) -> None:
    others = [other for other in branch.values if other.op == "odd" and other is not atom]
    others = [other for other in others if other.args[0].frame == atom.args[0].frame][-4:]
    (point,), _ = nf.open_binder(atom, *others)
    for group in [(), *combinations(others, 1), *combinations(others, 2)]:
        if sum(branch.values[member] for member in (atom, *group)) % 2:
            branch.add_axiom("parity", point, tuple(nf.instantiate(member, point) for member in (atom, *group)))


def _is_mixing(existential: Formula) -> bool:
    """Whether `existential` only asks for a world that agrees with others, as an independence does."""
    return all(part.op == "agree" for part in nf.list_conjuncts(existential.args[1]))


def _add_witness(branch: Branch, existential: Formula) -> bool:
    branch.postponed.remove(existential)
    depth = 1 + max([0, *[branch.points.get(variable, 0) for variable in existential.free]])
    if depth > MAX_WITNESS_DEPTH or (existential.args[0].op == "point" and len(branch.points) >= MAX_POINTS):
        return False
    note_terms(branch, get_witness(existential), depth)
    branch.add_axiom("witness", existential)
    return True


def add_witnesses(model: CandidateModel, *, may_depend_on_points: bool) -> bool:
    """Give a witness to one true existential that has none in `model`. Return whether there was one."""
    branch = model.branch
    for existential in list(branch.postponed):
        is_deep = any(branch.points.get(variable) for variable in existential.free)
        if _is_mixing(existential) or (is_deep and not may_depend_on_points):
            continue
        if not model.find_instance(existential) and _add_witness(branch, existential):
            return True
    return False


@memoize
def is_about_transforms(universal: Formula) -> bool:
    """Whether `universal` speaks of beliefs or other sums at every subset, and not of the subset's own mass."""
    variable = universal.args[0]
    sums = [part for part in list_parts(universal, "sum") if list_parts(part, "entry")]
    is_key = any(variable in entry.args for entry in list_parts(universal, "entry"))
    conjuncts = nf.list_conjuncts(universal.args[1])
    is_focal = len(conjuncts) > 1 and any(variable in part.args for s in sums for part in list_parts(s, "equal"))
    return variable.op == "subset" and bool(sums) and not is_key and not is_focal


def _is_focal_witness(branch: Branch, event: Node) -> bool:
    entries = [
        entry for literal in branch.literals if literal.op == "zero" for entry in list_atoms(literal.args[0])[:1]
    ]
    return any(
        entry.op == "entry"
        and entry.args[1] is event
        and event.args
        and branch.evaluate(nf.make_zero(nf.make_atom(entry))) is False
        for entry in entries
    )


@memoize
def _make_complement(event: Node) -> Node:
    point = nf.make_unused_point(event)
    return nf.make_event(point, nf.make_not(nf.make_member(event, point)))


def add_instances(model: CandidateModel) -> bool:
    """Add the instances of universals that `model` may violate. Return whether one was new.

    A universal about transforms is not instantiated at the terms taken from sums, unless `add_derived_events` says so.
    """
    branch, has_progress = model.branch, False
    for universal in branch.universals:
        values = model.list_values(universal.args[0])
        if is_about_transforms(universal) and ("events",) not in branch.done:
            events = [event for event in branch.events if not _is_focal_witness(branch, event)]
            values = [nf.make_saturation(event, universal.args[0].frame) for event in events]
            values += map(
                _make_complement,
                values.copy()
                if len(nf.list_conjuncts(universal.args[1])) == 1 and not list_parts(universal, "equal")
                else (),
            )
        for value in values:
            is_new = branch.conflict is None and (universal, value) not in branch.done
            if is_new and model.evaluate_instance(universal, value) is not False:
                branch.mark_once(universal, value)
                branch.add_axiom("instance", universal, value)
                has_progress = True
    return has_progress


def add_congruences(model: CandidateModel) -> bool:
    """Carry agreements and memberships over to agreeing points. Return whether anything was new."""
    branch, has_progress = model.branch, False
    if not branch.mark_once("agreement"):
        return False
    for atom, value in list(branch.values.items()):
        if value and atom.op in ("member", "agree"):
            for point in atom.args[atom.op == "member" :]:
                frame = atom.free[point]
                for other in model.agreements.get(point, ()) if frame else model.points:
                    if model.has_agreement(frame, point, other) and not model.evaluate(atom, {point: other}):
                        branch.add_axiom("congruence", atom, ((point, other),))
                        has_progress = True
    return has_progress


def choose_case(model: CandidateModel) -> Formula | None:
    """Return a literal that helps to satisfy a shortest clause that `model` may violate, or None if there is none."""
    branch = model.branch
    best: list[Formula] | None = None
    for clause in reversed(branch.clauses):
        if model.evaluate(clause) is False:
            continue
        undecided = [part for part in clause.args if branch.evaluate(part) is None]
        if best is None or len(undecided) < len(best):
            best = undecided
            if len(best) == 2:
                break
    if best is None:
        return None
    # Denying an atom adds no witness and no agreement.
    part, value = min(best, key=lambda part: (part.op == "not", part.size)), False
    while part.op in ("and", "not"):
        value ^= part.op == "not"
        part = next(arg for arg in part.args if branch.evaluate(arg) is None)
    return part if value else nf.make_not(part)


def add_mixed_points(model: CandidateModel) -> bool:
    """Mix known points into one that contradicts a universal, where independence allows it."""
    branch = model.branch
    mixings = [existential for existential in branch.postponed if _is_mixing(existential)]
    for universal in branch.universals:
        if universal.args[0].op != "point":
            continue
        variable, body = universal.args
        conjuncts = [part for part in nf.list_conjuncts(body) if variable in part.free]
        if ("mix", universal) not in branch.done and (chosen := model.find_mixture(universal)):
            branch.mark_once("mix", universal)
            _add_mixed_point(branch, chosen)
            return True
        for mixing in mixings:
            if all(
                any(
                    not part.free[variable] & ~frame and model.evaluate(part, {variable: point})
                    for point, frame in mixing.free.items()
                )
                for part in conjuncts
            ) and _add_witness(branch, mixing):
                return True
            mixings = [other for other in mixings if other in branch.postponed]
    return False


def _add_mixed_point(branch: Branch, chosen: list[tuple[Frame, Node]]) -> Node:
    used, choices = 0, []
    for frame, point in chosen:
        choices.append((frame & ~used, point))
        used |= frame
    mixed = get_mixed_point(tuple(choices))
    note_terms(branch, mixed, MAX_WITNESS_DEPTH - 1)
    branch.add_axiom("mix", tuple(choices))
    return mixed


def add_mixing_witnesses(branch: Branch) -> bool:
    """Give a witness to each mixing of points at which maxima on the mixed frames are attained."""
    uses = [
        (point, frame)
        for literal, atom in branch.definitions.items()
        if atom.op == "maximum"
        for entry in list_atoms(literal.args[0])
        if entry.op == "entry"
        for point, frame in entry.free.items()
    ]
    mixings = [
        mixing
        for mixing in branch.postponed
        if _is_mixing(mixing)
        and all(any(u is p and f and not f & ~frame for u, f in uses) for p, frame in mixing.free.items())
    ]
    return any([_add_witness(branch, mixing) for mixing in mixings])  # noqa: C419


def add_derived_events(branch: Branch) -> bool:
    """Record complements, elements and saturations as values for the universals about sums over subsets."""
    frames = dict.fromkeys(u.args[0].frame for u in branch.universals if is_about_transforms(u))
    known = list(branch.events)
    for frame in frames:
        for event in known:
            saturated = nf.make_saturation(event, frame)
            branch.events |= dict.fromkeys([saturated, _make_complement(saturated)])
        branch.events |= dict.fromkeys([EMPTY, EVERYTHING, *[nf.make_block(frame, point) for point in branch.points]])
    return bool(frames)


@memoize
def _get_subset_depth(node: Node) -> int:
    """Return the length of the longest chain of focal sets, each a witness for the next, on which `node` depends."""
    keys = [variable.args[0] for variable in node.free if variable.args]
    is_focal = {key: any(key.args[0] in entry.args for entry in list_parts(key, "entry")) for key in keys}
    return max([0, *[is_focal[key] + _get_subset_depth(key) for key in keys]])


def add_nonzero_terms(branch: Branch) -> bool:
    """Take a term from each sum that is not 0, and a focal set of each mass, that a universal speaks of."""
    constrained = {
        parameter
        for universal in branch.universals
        if not is_about_transforms(universal)
        for parameter in list_parts(universal, "parameter")
    }
    has_progress = False
    nonzero_atoms = [
        atom
        for literal in branch.literals
        if literal.op == "zero" and not branch.values[literal] and len(literal.args[0].args) == 1
        for atom in list_atoms(literal.args[0])
    ]
    for atom in nonzero_atoms:
        parameters = list_parts(atom, "parameter")
        if _get_subset_depth(atom) >= MAX_SUBSET_DEPTH:
            continue  # a universal may call for a new term at each subset that a term brings
        if (
            atom.op == "sum"
            and (constrained.intersection(parameters) or not parameters)
            and branch.mark_once("term", atom)
        ):
            branch.add_axiom("definition", atom)
            has_progress = True
    witnessed = {parameter for atom in nonzero_atoms for parameter in list_parts(atom, "parameter")}
    for parameter in sorted(constrained - witnessed, key=get_order):
        kind = Parameter(*parameter.data)
        if kind.is_normal and branch.mark_once("term", parameter):
            variable = make_variable("subset" if kind.is_set else "point", 1, kind.frame)
            entry = nf.make_entry(parameter, variable if kind.is_set else nf.make_block(kind.frame, variable))
            branch.add(apply_termwise("nonzero", (variable,), entry))
            has_progress = True
    return has_progress
