"""Rewriting a claim to have fewer paths: loops over `focal(m)` range over all subsets, and `abs` becomes a maximum.

On every instance, the rewritten claim has the status of the original or a frame mismatch.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from counterexamples.symbolic.fusion import TRUTH_BAG, LoopFuser
from exact.claims.definedness import find_partial_names, may_be_undefined
from exact.claims.frontend.sorts import make_balanced_chain
from exact.claims.operators import is_partial, may_mismatch_frame
from exact.claims.terms import EVENT, FRAME, NUMBER, SUM, TRUTH, Claim, ClaimStep, Function, Sort, Term, make_bag_sort
from exact.claims.traversal import find_free_names, iter_subterms

_ZERO = Term("constant", NUMBER, value=Fraction(0))
_NUMBER_BAG = make_bag_sort(NUMBER)


class _NotTotalizable(Exception):
    """A term cannot be extended to a total one."""


def iter_claim_terms(claim: Claim) -> Iterator[Term]:
    return iter_subterms(*(step.term for step in claim.steps))


def reduce_branching(claim: Claim) -> Claim:
    """Return `claim` rewritten so that its symbolic execution has fewer paths."""
    rewriter, steps, inlined = _BranchReducer(), [], dict[str, Term]()
    partial_names = find_partial_names(claim)
    sorts = {step.name: step.term.sort for step in claim.steps}
    for step in claim.steps:
        term = rewriter.fuser.substitute_names(step.term, inlined)
        is_movable = term.sort != TRUTH_BAG or not may_be_undefined(term, partial_names)
        if step.action == "let" and is_movable and rewriter.fuser.should_inline(term):
            inlined[step.name] = term
            continue
        rewritten = rewriter.rewrite_term(term, False)
        # The rewriter takes every name to be defined, so the term stays as it is where an assignment is not.
        if names := sorted(find_free_names(term) & partial_names):
            tests = [Term("defined", TRUTH, (Term("name", sorts[name], value=name),)) for name in names]
            rewritten = Term("if", term.sort, (make_balanced_chain("and", tests), rewritten, term))
        steps.append(replace(step, term=rewritten))
    return replace(claim, steps=tuple(steps))


def build_assumption_claim(claim: Claim) -> Claim:
    """Return a claim that fails on exactly the instances that satisfy all assumptions of `claim`."""
    last_index = max((index for index, step in enumerate(claim.steps) if step.action == "assume"), default=-1)
    steps = [step for step in claim.steps[: last_index + 1] if step.action != "assert"]
    return replace(claim, steps=(*steps, ClaimStep("assert", Term("constant", TRUTH, value=False))))


def _mark_summed_operands(term: Term, is_summed: bool) -> list[bool]:
    """Return, for each operand of `term`, whether it is a bag that is only summed, so that extra zeros are harmless."""
    match term.op:
        case "sum" | "table":
            return [*[False] * (len(term.args) - 1), True]
        case "concat":
            return [is_summed, is_summed]
        case "for" | "if" | "let":
            return [False, *[is_summed] * (len(term.args) - 1)]
    return [False] * len(term.args)


def _is_focal_loop(term: Term) -> bool:
    return term.op == "for" and term.args[0].op == "focal"


def _loop_over_subsets(loop: Term, body: Term) -> Term:
    """Return the focal-set `loop` with `body`, ranging over all subsets of the valuation's domain."""
    domain = Term("domain", FRAME, loop.args[0].args)
    return replace(loop, args=(Term("subsets", make_bag_sort(EVENT), (domain,)), body))


def _build_mass_lookup(loop: Term) -> Term:
    """Return the term m[S] for the `loop` of S over focal(m)."""
    return Term("value", NUMBER, (loop.args[0].args[0], Term("name", EVENT, value=loop.value)))


def _is_zero_given(term: Term, zeros: frozenset[Term]) -> bool:
    """Whether `term` is 0 wherever all of `zeros` are.

    A bag counts as 0 if all its items do, and a tuple if its last does.
    """
    args = term.args
    match term.op:
        case _ if term == _ZERO or term in zeros:
            return True
        case "multiply":
            return any(_is_zero_given(arg, zeros) for arg in args)
        case "add" | "subtract" | "abs" | "sum" | "bag" | "concat":
            return all(_is_zero_given(arg, zeros) for arg in args)
        case "product":
            return args[0].op == "bag" and any(_is_zero_given(arg, zeros) for arg in args[0].args)
        case "divide":
            return _is_zero_given(args[0], zeros)
        case "power":
            return args[1].op == "constant" and args[1].value > 0 and _is_zero_given(args[0], zeros)
        case "tuple":
            return _is_zero_given(args[-1], zeros)
        case "for" | "if":
            return all(_is_zero_given(arg, zeros) for arg in args[1:])
        case "let":
            name = Term("name", args[0].sort, value=term.value)
            parts = enumerate(args[0].args if args[0].op == "tuple" else ())
            bindings = {name: args[0], **{Term("part", part.sort, (name,), i): part for i, part in parts}}
            return _is_zero_given(args[1], zeros | {new for new, old in bindings.items() if _is_zero_given(old, zeros)})
        case "call":
            names = {a: Term("name", a.sort, value=p) for p, a in zip(term.value.parameters, args, strict=True)}
            inner_zeros = {name for arg, name in names.items() if _is_zero_given(arg, zeros)}
            masses = (zero for zero in zeros if zero.op == "value" and all(arg in names for arg in zero.args))
            inner_zeros |= {replace(mass, args=tuple(names[arg] for arg in mass.args)) for mass in masses}
            return _is_zero_given(term.value.body, frozenset(inner_zeros))
    return False


class _BranchReducer:
    def __init__(self) -> None:
        self.fuser = LoopFuser()
        self._rewritten_functions: dict[tuple[Function, bool], Function] = {}
        self._total_functions: dict[Function, Function] = {}

    def rewrite_term(self, term: Term, is_summed: bool) -> Term:
        """Return `term` rewritten. `is_summed` tells that it is a bag whose items are only added up."""
        if term.op == "defined":
            return term
        term = self.fuser.fuse_loops(term)
        if term.op == "abs":
            term = _build_abs_as_maximum(term.args[0], self.fuser.create_name("abs", NUMBER))
        elif term.op in ("all", "any") and _is_focal_loop(term.args[0]):
            term = _guard_quantifier(term)
        elif is_summed and _is_focal_loop(term):
            term = self._extend_focal_sum(term)
        flags = _mark_summed_operands(term, is_summed)
        term = replace(
            term, args=tuple(self.rewrite_term(arg, flag) for arg, flag in zip(term.args, flags, strict=True))
        )
        if term.op != "call" or term.value is GUARDED_INVERSE:
            return term
        if (term.value, is_summed) not in self._rewritten_functions:
            self._rewritten_functions[term.value, is_summed] = replace(
                term.value, body=self.rewrite_term(term.value.body, is_summed)
            )
        return replace(term, value=self._rewritten_functions[term.value, is_summed])

    def _extend_focal_sum(self, loop: Term) -> Term:
        """Return `loop` over all subsets if each of its items has the factor m[S], and unchanged otherwise."""
        if not _is_zero_given(loop.args[1], frozenset([_build_mass_lookup(loop)])):
            return loop
        try:
            masses = Term("bag", _NUMBER_BAG, (_build_mass_lookup(loop),))
            return _loop_over_subsets(loop, self._totalize_term(loop.args[1], loop.args[0].args[0], masses))
        except _NotTotalizable:
            return loop

    def _totalize_term(self, term: Term, defined_term: Term | None, masses: Term) -> Term:
        """Return `term` with x / 0 read as 0 wherever the bag `masses` contains a 0.

        The subterm `defined_term` is known to be defined, and is kept.
        """
        if term == defined_term:
            return term
        args = tuple(self._totalize_term(arg, defined_term, masses) for arg in term.args)
        if term.op == "divide" and is_partial(term):
            return Term("multiply", NUMBER, (args[0], Term("call", NUMBER, (args[1], masses), GUARDED_INVERSE)))
        if term.op == "defined" or is_partial(term):
            raise _NotTotalizable
        if term.op != "call" or not may_be_undefined(term.value.body):
            return replace(term, args=args)
        if term.value is GUARDED_INVERSE:
            return replace(term, args=(args[0], Term("concat", _NUMBER_BAG, (args[1], masses))))
        if term.value not in self._total_functions:
            parameter = self.fuser.create_name("masses", _NUMBER_BAG)
            body = self._totalize_term(term.value.body, None, parameter)
            self._total_functions[term.value] = replace(
                term.value, parameters=(*term.value.parameters, parameter.value), body=body
            )
        return replace(term, args=(*args, masses), value=self._total_functions[term.value])


def _build_abs_as_maximum(number: Term, name: Term) -> Term:
    operands = Term("bag", make_bag_sort(NUMBER), (name, Term("subtract", NUMBER, (_ZERO, name))))
    return Term("let", NUMBER, (number, Term("max", NUMBER, (operands,))), name.value)


def _build_inverse(number: Term) -> Term:
    """Return a term for 1 / `number` that is 0 at 0, through a potential: `inverse` is not an operator on numbers."""
    everything = Term("everything", EVENT)
    pair = Term("tuple", Sort("tuple", (EVENT, NUMBER)), (everything, number))
    potential = Term("table", SUM, (Term("bottom", FRAME), Term("bag", make_bag_sort(pair.sort), (pair,))))
    return Term("value", NUMBER, (Term("inverse", SUM, (potential,)), everything))


def _build_guarded_inverse() -> Function:
    """(divisor, masses) -> 1 / divisor, but 0 where both `divisor` and one of `masses` are 0."""
    divisor, masses = Term("name", NUMBER, value="divisor"), Term("name", _NUMBER_BAG, value="masses")
    has_zero_mass = Term("equal", TRUTH, (Term("product", NUMBER, (masses,)), _ZERO))
    is_undefined = make_balanced_chain(
        "and", [Term("equal", TRUTH, (divisor, _ZERO)), Term("not", TRUTH, (has_zero_mass,))]
    )
    body = Term("if", NUMBER, (is_undefined, Term("divide", NUMBER, (_ZERO, _ZERO)), _build_inverse(divisor)))
    return Function("guarded inverse", (divisor.value, masses.value), body, is_builtin=True)


GUARDED_INVERSE = _build_guarded_inverse()


def _guard_quantifier(quantifier: Term) -> Term:
    """Return `quantifier`, an `all` or `any` over focal sets, over all subsets with a guard that the mass is not 0.

    A test on the sets alone is evaluated before the guard. The guard then compares one product of masses with 0, which
    needs no fork for each factor.
    """
    loops = [quantifier.args[0]]
    while _is_focal_loop(inner := loops[-1].args[1]) and inner.args[0].args[0].op == "name":
        loops.append(inner)
    is_set_test = not any(
        is_partial(term) or may_mismatch_frame(term) or term.op == "focal" for term in iter_subterms(inner)
    )
    loops = loops if is_set_test else loops[:1]
    test = replace(quantifier, args=loops[-1].args[1:])
    masses = Term("product", NUMBER, (Term("bag", make_bag_sort(NUMBER), tuple(map(_build_mass_lookup, loops))),))
    is_zero = Term("equal", TRUTH, (masses, _ZERO))
    guard = is_zero if quantifier.op == "all" else Term("not", TRUTH, (is_zero,))
    item = Term("or" if quantifier.op == "all" else "and", TRUTH, (test, guard) if is_set_test else (guard, test))
    body = Term("bag", make_bag_sort(TRUTH), (item,))
    for loop in reversed(loops):
        body = _loop_over_subsets(loop, body)
    return replace(quantifier, args=(body,))
