"""From a claim to goals in the calculus of sums. Compare `exact.claims.reference.compiler`.

Each term gives a value, the condition under which it is defined, and one under which its events fit. The three are
returned and never stored, so a guard reaches only the terms that it encloses.
"""

from collections.abc import Iterator, Mapping
from itertools import count, groupby
from typing import Any, Literal, NamedTuple

from exact.claims.terms import EVENT, FRAME, MAX, NUMBER, SET, TRUTH, Claim, Parameter, Term
from exact.claims.traversal import flatten_operands, iter_subterms
from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums import terms
from proofs.kernel.sums.normal_form import EVERYTHING, FALSE, ONE, TRUE, make_and, make_implication, make_not, make_or
from proofs.kernel.sums.operations import Operations, Translated
from proofs.kernel.sums.terms import GENERATOR_COUNT, Formula, Frame, make_node, make_variable
from proofs.kernel.sums.values import FIRST_LOCAL_INDEX, MAX_ITEMS, Item, SetPotential, make_some_item
from proofs.kernel.terms import CertificateError, require

MAX_FRAMES = 24  # so that the bitmask of a frame has at most 18 digits, as a record requires
MAX_VISITED_TERMS = 50_000  # with definitions inlined

_PARAMETER_TYPES = {
    *("Frame", "Variable", "Element", "Subset", "Weight", "Potential", "Distribution"),
    *("MaxPotential", "Possibility", "Ranking", "SetPotential", "Mass", "SignedMass"),
    *("Real", "SignedPotential", "UnnormalizedMass"),
}
_LAZY_OPERATORS = {"name", "constant", "let", "call", "if", "and", "or", "for", "all", "any", "defined"}

type Names = Mapping[str, Translated | CertificateError]


class Goal(NamedTuple):
    """`formula` must follow from `hypotheses`: that the events of a step fit, or that it is defined or true."""

    role: Literal["fits", "defined", "assert"]
    step_index: int
    hypotheses: tuple[Formula, ...]
    formula: Formula


class _Translator(Operations):
    def __init__(self) -> None:
        super().__init__()
        self._visits = count()

    def translate_parameter(self, position: int, parameter: Parameter, names: Names) -> tuple[Any, Formula]:
        """Return the value of `parameter`, which is not a frame, and what its type says beyond that value."""
        kind = parameter.kind
        frame, defined, fits = self.translate(parameter.frame, names) if parameter.frame else Translated(0)
        require(defined is fits is TRUE, f"the frame of {parameter.name} may be undefined")
        if parameter.type == "Element":
            return nf.make_block(frame, make_variable("point", position, frame)), TRUE
        if kind.sort == EVENT:
            return make_variable("subset", position, frame), TRUE
        data = terms.Parameter(position, frame, kind.sort == SET, kind.is_normal and kind.sort != MAX, kind.is_signed)
        symbol = make_node("parameter", (), tuple(data))
        if kind.sort == NUMBER:
            value = nf.make_entry(symbol, EVERYTHING)
            return value, nf.make_at_most(value, ONE) if kind.is_weight else TRUE
        if kind.sort == SET:
            subset = self.make_subset(frame)
            piece = Item((subset, nf.make_entry(symbol, subset)), (subset,))
            m = SetPotential(frame, (piece,), is_normal=kind.is_normal)
            return m, nf.make_equal_numbers(self.sum_all(m), ONE) if kind.has_unit_sum else TRUE
        p = self.make_potential(frame, kind.sort == MAX, lambda x: nf.make_entry(symbol, nf.make_block(frame, x)))
        return p, nf.make_equal_numbers(self.compute_any_total(p), ONE) if kind.is_normal else TRUE

    def can_skip(self, term: Term) -> bool:
        """Whether `term` is known to have no event that could fail to fit."""
        known = {*_LAZY_OPERATORS, *self.by_operands, *self.by_term, "factorizes", "family"} - {"value", "table"}
        return all(part.op in known for part in iter_subterms(term))

    def translate(self, term: Term, names: Names, *, is_asserted: bool = False) -> Translated:
        """Translate `term`. If `is_asserted`, an equation of two undefined sides is defined and true."""
        require(next(self._visits) < MAX_VISITED_TERMS, "the claim is too long once its definitions are inlined")
        args = term.args
        match term.op:
            case "name":
                if isinstance(meaning := names[term.value], CertificateError):
                    raise meaning
                return meaning
            case "constant":
                require(term.sort in (TRUTH, NUMBER), "no rule covers an index")
                return Translated(
                    (TRUE if term.value else FALSE) if term.sort == TRUTH else nf.make_constant(term.value)
                )
            case "let":
                bound = self.translate(args[0], names)
                inner = {**names, term.value: Translated(bound.value)}
                return _sequence([bound], self.translate(args[1], inner, is_asserted=is_asserted))
            case "call":
                arguments = [self.translate(arg, names) for arg in args]
                inner = {name: Translated(a.value) for name, a in zip(term.value.parameters, arguments, strict=True)}
                return _sequence(arguments, self.translate(term.value.body, inner, is_asserted=is_asserted))
            case "if":
                test = self.translate(args[0], names)
                if test.value in (TRUE, FALSE):
                    branch = args[1] if test.value is TRUE else args[2]
                    return _sequence([test], self.translate(branch, names, is_asserted=is_asserted))
                then, otherwise = (self.translate(arg, names, is_asserted=is_asserted) for arg in args[1:])
                return self._choose(term, test, then, otherwise)
            case "and" | "or":
                first = self.translate(args[0], names, is_asserted=is_asserted and term.op == "and")
                second = self.translate(args[1], names, is_asserted=is_asserted)
                guard = first.value if term.op == "and" else make_not(first.value)
                value = (make_and if term.op == "and" else make_or)(first.value, second.value)
                return _sequence([first], Translated(value, *[make_implication(guard, part) for part in second[1:]]))
            case "defined":
                operand = self.translate(args[0], names)
                return Translated(operand.defined, TRUE, operand.fits)
            case "for":
                return self._translate_loop(term, names)
            case "all" | "any":
                is_found, all_defined, fits = self._search_bag(args[0], names, term.op == "any", is_asserted)
                return Translated(
                    is_found if term.op == "any" else make_not(is_found), make_or(is_found, all_defined), fits
                )
            case "equal" if is_asserted:
                left, right = (self.translate(arg, names) for arg in args)
                is_same = make_implication(
                    left.defined, self.make_equal(args[0].sort, left.value, right.value, is_goal=True)
                )
                return Translated(
                    is_same, nf.make_equivalence(left.defined, right.defined), make_and(left.fits, right.fits)
                )
        require(term.op in self.by_operands or term.op in self.by_term, f"no rule covers `{term.text or term.op}`")
        arguments = [self.translate(arg, names) for arg in args]
        return _sequence(arguments, self.apply(term, [argument.value for argument in arguments]))

    def _choose(self, term: Term, test: Translated, then: Translated, otherwise: Translated) -> Translated:
        conditions = [
            make_and(make_implication(test.value, a), make_or(test.value, b)) if a is not b else a
            for a, b in zip(then[1:], otherwise[1:], strict=True)
        ]
        return _sequence(
            [test], Translated(self.select(term.sort, test.value, then.value, otherwise.value), *conditions)
        )

    def _iter_bindings(self, loop: Term, source: Translated, names: Names) -> Iterator[tuple[Item, Names]]:
        for item in map(self.refresh, source.value):
            yield item, {**names, loop.value: Translated(item.value)}

    def _translate_loop(self, loop: Term, names: Names) -> Translated:
        source = self.translate(loop.args[0], names)
        items: list[Item] = []
        defined = fits = TRUE
        for outer, inner_names in self._iter_bindings(loop, source, names):
            body = self.translate(loop.args[1], inner_names)
            items += [Item(i.value, outer.variables + i.variables, make_and(outer.guard, i.guard)) for i in body.value]
            require(len(items) <= MAX_ITEMS, f"a collection has more than the limit of {MAX_ITEMS} parts")
            defined = make_and(defined, _quantify(outer, body.defined))
            fits = make_and(fits, _quantify(outer, body.fits))
        return _sequence([source], Translated(tuple(items), defined, fits))

    def _search_bag(self, bag: Term, names: Names, target: bool, is_asserted: bool) -> Translated:
        """Return as the value that a defined item of `bag` has the truth value `target`, whether or not others are.

        The value is exact also where `defined`, which says that all items are, is false.
        """

        def search(term: Term, inner_names: Names = names) -> Translated:
            return self._search_bag(term, inner_names, target, is_asserted)

        def require_defined(prerequisite: Translated, result: Translated) -> Translated:
            return _sequence([prerequisite], result._replace(value=make_and(prerequisite.defined, result.value)))

        def test_item(value: Formula) -> Formula:
            return value if target else make_not(value)

        match bag.op:
            case "for":
                source = self.translate(bag.args[0], names)
                results = []
                for item, inner in self._iter_bindings(bag, source, names):
                    is_found, defined, fits = search(bag.args[1], inner)
                    is_found = nf.make_some(item.variables, make_and(item.guard, is_found))
                    results.append(Translated(is_found, _quantify(item, defined), _quantify(item, fits)))
                return require_defined(source, _merge(results))
            case "let":
                bound = self.translate(bag.args[0], names)
                return require_defined(bound, search(bag.args[1], {**names, bag.value: Translated(bound.value)}))
            case "if":
                test = self.translate(bag.args[0], names)
                then, otherwise = search(bag.args[1]), search(bag.args[2])
                return require_defined(
                    test, Translated(*[nf.make_choice(test.value, *pair) for pair in zip(then, otherwise, strict=True)])
                )
            case "concat":
                return _merge([search(arg) for arg in bag.args])
            case "bag":
                items = [self.translate(arg, names, is_asserted=is_asserted and not target) for arg in bag.args]
                return _merge([require_defined(item, Translated(test_item(item.value))) for item in items])
        whole = self.translate(bag, names)
        return require_defined(whole, Translated(make_some_item(whole.value, test_item)))


def _quantify(item: Item, formula: Formula) -> Formula:
    return nf.make_all(item.variables, make_implication(item.guard, formula))


def _merge(results: list[Translated]) -> Translated:
    """Return that one of `results` has a true value, that all are defined, and that all fit."""
    defined, fits = make_and(*[result.defined for result in results]), make_and(*[result.fits for result in results])
    return Translated(make_or(*[result.value for result in results]), defined, fits)


def _sequence(prerequisites: list[Translated], result: Translated) -> Translated:
    """Return `result`, which is evaluated only if all `prerequisites` are defined."""
    defined = make_and(*[prerequisite.defined for prerequisite in prerequisites])
    fits = make_and(*[prerequisite.fits for prerequisite in prerequisites], make_implication(defined, result.fits))
    return Translated(result.value, make_and(defined, result.defined), fits)


def assign_generators(claim: Claim) -> dict[str, Frame]:
    """Return the generator of each frame parameter of `claim`: a low bit for a Variable, and else a high bit."""
    require(len(claim.frames) <= MAX_FRAMES, f"there are more than {MAX_FRAMES} frames")
    return {
        parameter.name: 1 << index + (0 if parameter.type == "Variable" else GENERATOR_COUNT // 2)
        for index, parameter in enumerate(claim.frames)
    }


def assign_frames(claim: Claim, step_count: int) -> dict[str, Frame]:
    """Return the frame of each frame parameter after `step_count` steps. Once B <= A is assumed, A is A | B."""
    frames = assign_generators(claim)
    orders = [
        (flatten_operands("join", part.args[0]), part.args[1])
        for step in claim.steps[:step_count]
        if step.action == "assume"
        for part in flatten_operands("and", step.term)
        if part.op == "coarser"
    ]
    for coarse, fine in orders * len(frames):
        if all(term.op == "name" and term.value in frames for term in (*coarse, fine)):
            for term in coarse:
                frames[fine.value] |= frames[term.value]
    return frames


def _iter_goals(claim: Claim, frames: dict[str, Frame], step_count: int) -> Iterator[Goal]:
    translator = _Translator()
    names: dict[str, Translated | CertificateError] = {name: Translated(frame) for name, frame in frames.items()}
    hypotheses: tuple[Formula, ...] = ()
    for position, parameter in enumerate(claim.parameters, 1):
        require(parameter.type in _PARAMETER_TYPES, f"no rule covers sums together with the type {parameter.type}")
        if parameter.kind.sort != FRAME:
            value, fact = translator.translate_parameter(position, parameter, names)
            names[parameter.name] = Translated(value)
            hypotheses += (fact,)
    for index, step in enumerate(claim.steps[:step_count]):
        try:
            value, defined, fits = translator.translate(step.term, names, is_asserted=step.action == "assert")
        except CertificateError as error:
            if step.action == "assert" or not translator.can_skip(step.term):
                raise
            names[step.name] = error  # an assumption is left out; an assignment matters where it is used
            continue
        yield Goal("fits", index, hypotheses, fits)
        if step.action == "let":
            names[step.name] = Translated(value, defined)
        elif step.action == "assume":
            hypotheses += (defined, value)
        else:
            yield Goal("defined", index, hypotheses, TRUE if claim.where_defined else defined)
            yield Goal("assert", index, (*hypotheses, defined), value)
            hypotheses += (make_implication(defined, value), TRUE if claim.where_defined else defined)


def translate_claim(claim: Claim, *, is_truth_known: bool = False) -> list[Goal]:
    """Return goals that together imply `claim`. Raise `CertificateError` if it is outside the calculus.

    If `is_truth_known`, they imply it together with the claim where it is defined.
    """
    require(not claim.semiring_type, "no rule covers sums of the values of an arbitrary semiring")
    require(len(claim.parameters) < FIRST_LOCAL_INDEX, f"there are {FIRST_LOCAL_INDEX:,} parameters or more")
    require(not claim.is_schema, "a schema must be instantiated first")
    goals = []
    for frames, group in groupby(range(len(claim.steps)), lambda index: assign_frames(claim, index)):
        indices = list(group)
        goals += [goal for goal in _iter_goals(claim, frames, indices[-1] + 1) if goal.step_index in indices]
    return [goal for goal in goals if goal.formula is not TRUE and not (is_truth_known and goal.role == "assert")]
