"""Translates a claim to a list of assumptions and goals. Compare `exact.claims.reference.evaluator`."""

from collections.abc import Iterator
from itertools import count
from typing import Literal, NamedTuple

from exact.claims.terms import EVENT, FRAME, GENERIC, NUMBER, SEMIRING, SET, Claim, ClaimStep, Parameter, Term
from exact.claims.traversal import find_free_names, flatten_operands
from proofs.kernel import valuations
from proofs.kernel.arithmetic import ONE, at_most, equal, make_entry, nonzero
from proofs.kernel.assertions import Implication, translate_assertion
from proofs.kernel.branch import Branch
from proofs.kernel.expressions import (
    Generator,
    MissingGeneratorError,
    TranslationContext,
    translate_or_abstract,
    translate_term,
)
from proofs.kernel.formulas import TRUE, agree, coarser, conjoin, for_all, for_some_world, implies, independent, member
from proofs.kernel.operations import Translation
from proofs.kernel.semirings import make_valuation
from proofs.kernel.terms import HERE, Formula, Frame, Name, make_placeholder, make_subset, make_world, require
from proofs.kernel.valuations import MassPiece, SymbolicPotential, SymbolicSetPotential

MAX_GENERATORS = 64


class StatementLine(NamedTuple):
    """An assumption or a goal: `formula` holds wherever `hypothesis` does.

    The assumptions are a parameter's `type`, that an assumed term is defined, and that it is true. The goals are that
    the events of `step` fit, that an assertion is true where it is defined, and that it is `defined`.
    """

    role: Literal["type", "assume_defined", "assume", "fits", "assert", "defined"]
    formula: Formula
    step: ClaimStep | None = None
    hypothesis: Formula = TRUE

    @property
    def is_goal(self) -> bool:
        return self.role in ("fits", "assert", "defined")

    @property
    def is_local(self) -> bool:
        """Whether the proof of this goal runs on a fork of the branch, so that later lines cannot use its steps."""
        return self.hypothesis is not TRUE or self.role == "defined"

    @property
    def implication(self) -> Formula:
        return implies(self.hypothesis, self.formula)

    @property
    def fact(self) -> Formula:
        """What later lines may use. A `defined` goal gives nothing, so the other proofs are valid without it."""
        return TRUE if self.role == "defined" else self.implication


class KernelStatement(NamedTuple):
    """Each goal must follow from the lines before it. A generator is a frame parameter, by name, or a meet."""

    generators: tuple[Generator, ...]
    constants: dict[Name, Frame]  # the names of the events among the parameters, with their frames
    lines: tuple[StatementLine, ...]
    semiring_type: str | None = None  # if set, numbers are elements of any semiring of this type

    def create_branch[B: Branch](self, branch_class: type[B]) -> B:
        """Return an instance of `branch_class` with the constants and the order of the meets of this statement."""
        meets = {1 << g: pair for g, pair in enumerate(self.generators) if isinstance(pair, tuple)}
        branch = branch_class(len(self.generators), meets)
        for name in self.constants:
            branch.declare_name(name)
        for meet, (a, b) in meets.items():
            branch.assume_formula(conjoin(coarser(meet, a), coarser(meet, b)))
        return branch

    def drop_definedness_goals(self) -> KernelStatement:
        """Return the statement of the same claim with `where_defined=True`."""
        return self._replace(lines=tuple(line for line in self.lines if line.role != "defined"))


def translate_claim(claim: Claim) -> KernelStatement:
    """Return the statement of `claim`. Raise `CertificateError` if it cannot be stated."""
    require(not claim.is_schema, "a schema must be instantiated first")
    generators: tuple[Generator, ...] = tuple(parameter.name for parameter in claim.frames)
    while True:
        require(len(generators) <= MAX_GENERATORS, "there are too many frames")
        try:
            statement = _translate_with_generators(claim, generators)
        except MissingGeneratorError as missing:
            generators += (missing.operands,)
        else:
            return statement.drop_definedness_goals() if claim.where_defined else statement


def translate_parameters(claim: Claim, generators: tuple[Generator, ...]) -> tuple[KernelStatement, TranslationContext]:
    """Return the statement of the type constraints of `claim`, and a context that binds its parameters."""
    variables = tuple(1 << index for index, parameter in enumerate(claim.frames) if parameter.type == "Variable")
    context = TranslationContext(generators, sum(variables), count(), is_generic=claim.semiring_type is not None)
    constants, facts = {}, []
    for index, parameter in enumerate(claim.parameters):
        frame = translate_term(parameter.frame, context.enter_operand(-1, index)) if parameter.frame else Translation(0)
        require(conjoin(frame.defined, frame.fits) is TRUE, "the frame of a parameter may have no value")
        if parameter.kind.sort == FRAME:
            value: object = 1 << generators.index(parameter.name)
        elif parameter.kind.sort == EVENT:
            name = make_world(index + 1) if parameter.type == "Element" else make_subset(index + 1, frame.value)
            value = agree(frame.value, HERE, name) if parameter.type == "Element" else member(name, HERE)
            constants[name] = frame.value
        elif parameter.kind.sort in (SEMIRING, GENERIC):
            value = (
                make_valuation(frame.value, make_entry(index, frame.value, False, HERE)) if parameter.frame else None
            )
        else:
            require(not context.is_generic, "real numbers cannot be stated beside a semiring")
            value, fact = _translate_numeric_parameter(index, parameter, frame.value)
            facts.append(fact)
        context = context.bind_name(parameter.name, Translation(value))
    lines = tuple(StatementLine("type", fact) for fact in [*facts, independent(variables, 0)])
    return KernelStatement(generators, constants, lines, claim.semiring_type), context


def _translate_numeric_parameter(index: int, parameter: Parameter, frame: Frame) -> tuple[object, Formula]:
    """Return the value of `parameter`, a number or a valuation on `frame`, and the constraint of its type."""
    kind = parameter.kind
    if kind.sort == NUMBER:
        number = make_entry(index, 0, kind.is_signed, HERE)
        return number, at_most(number, ONE) if kind.is_weight else TRUE
    if kind.sort != SET:
        p = SymbolicPotential(kind.sort.name, frame, make_entry(index, frame, kind.is_signed, HERE))
        return p, equal(valuations.total(p), ONE) if kind.is_normal else TRUE
    name = make_placeholder(make_subset(0, frame))
    mass, event = make_entry(index, frame, kind.is_signed, name), member(name, HERE)
    m = SymbolicSetPotential(frame, (MassPiece((name,), mass, event),))
    if kind.has_unit_sum:
        return m, equal(valuations.sum_masses_where(m, lambda _: TRUE), ONE)
    proper = for_all((name,), implies(nonzero(mass), for_some_world(event)))
    return m, conjoin(equal(valuations.total(m), ONE), proper) if kind.is_normal else TRUE


def _translate_with_generators(claim: Claim, generators: tuple[Generator, ...]) -> KernelStatement:
    """Translate `claim` over `generators`. Raise `MissingGeneratorError` at a meet that is not among them."""
    statement, context = translate_parameters(claim, generators)
    lines = list(statement.lines)
    for index, step in enumerate(claim.steps):
        step_context = context._replace(path=(index, 0))
        if step.action == "assert":
            lines += _translate_assert_step(step, step_context)
            continue
        result = translate_or_abstract(step.term, step_context)
        lines.append(StatementLine("fits", result.fits, step))
        if step.action == "let":
            context = context.bind_name(step.name, result._replace(fits=TRUE))
            continue
        lines += [StatementLine("assume_defined", result.defined, step), StatementLine("assume", result.value, step)]
        for conjunct_index, conjunct in enumerate(flatten_operands("and", step.term), start=1):
            context, premise = _rebind_assumed(conjunct, context._replace(path=(index, conjunct_index)))
            lines.append(StatementLine("fits", premise, step))
    return statement._replace(lines=tuple(line for line in lines if line.formula is not TRUE or line.role == "assert"))


def _translate_assert_step(step: ClaimStep, context: TranslationContext) -> Iterator[StatementLine]:
    """Yield the goals of the assertion `step`: its events fit, it is not false, and it is defined."""
    assertion = translate_assertion(step.term, context)
    yield StatementLine("fits", assertion.fits, step)
    implications = [part for part in assertion.implications if part.conclusion is not TRUE] or [Implication(TRUE, TRUE)]
    yield from (StatementLine("assert", conclusion, step, hypothesis) for hypothesis, conclusion in implications)
    yield StatementLine("defined", assertion.defined, step)


def _rebind_assumed(assumed: Term, context: TranslationContext) -> tuple[TranslationContext, Formula]:
    """Return the context of the steps after the assumption `assumed`, and a premise of it that must be proved.

    After `defined(x)`, the name x is defined. After `m == term` for set potentials, the name m stands for the term.
    """
    if assumed.op == "defined" and assumed.args[0].op == "name":
        name = assumed.args[0].value
        return context.bind_name(name, context.bindings[name]._replace(defined=TRUE)), TRUE
    if assumed.op == "equal" and assumed.args[0].sort == SET:
        for index, (side, term) in enumerate([assumed.args, assumed.args[::-1]]):
            if side.op != "name" or side.value in find_free_names(term):
                continue
            old, new = context.bindings[side.value], translate_or_abstract(term, context.enter_operand(index))
            if old.value is not None and new.value is not None:
                value = new.value._replace(domain=new.value.domain | old.value.domain)
                return context.bind_name(side.value, Translation(value, lookups=new.lookups)), new.fits
    return context, TRUE
