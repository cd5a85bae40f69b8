"""Reads a certificate and replays its steps. docs/proofs.md gives the format."""

import re
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from exact.budget import BudgetExceeded
from exact.claims.reference.evaluator import FrameMismatchError, replay_instance
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim
from exact.errors import SeparoidError
from proofs.kernel.branch import Branch
from proofs.kernel.combination import (
    ASSERTIONS_FORMAT,
    DEFINEDNESS_FORMAT,
    ENTROPY_FORMAT,
    SUMS_FORMAT,
    split_assertions,
)
from proofs.kernel.formulas import negate
from proofs.kernel.semirings import IDEMPOTENT_RULES, SemiringFilter
from proofs.kernel.stored_format import (
    FORMAT,
    FORMULA,
    RULES,
    TERM_OPERANDS,
    ListOf,
    OperandKind,
    ScalarKind,
    TermIndex,
    TupleOf,
)
from proofs.kernel.terms import CONSTRUCTORS, MAX_NAME_INDEX, CertificateError, Formula, KernelTerm, is_name, require
from proofs.kernel.translation import KernelStatement, translate_claim
lazy from proofs.kernel.entropy.checker import check_entropy_proof
lazy from proofs.kernel.sums.checker import check_sum_certificate

MAX_ENTRIES = 100_000  # terms, and steps

_RULE_OPERANDS = {name: rule.operand_kinds for name, rule in RULES.items()}


class Theorem(NamedTuple):
    """A claim that holds for all finite frames and all values, and an instance that meets its assumptions."""

    claim: Claim
    instance: Instance


class ProofStep(NamedTuple):
    """A rule, its operands and its conclusion. For `suppose`, `steps` refute the negation of the conclusion."""

    rule: str
    operands: tuple[Any, ...]
    conclusion: Formula
    steps: tuple[ProofStep, ...] = ()


class Derivation(NamedTuple):
    """The translated claim, and the replayed steps of each of its goals."""

    statement: KernelStatement
    steps: list[tuple[ProofStep, ...]]


class _CertificateReader:
    """Decodes and replays a certificate of `statement`."""

    def __init__(self, statement: KernelStatement) -> None:
        self.generator_count = len(statement.generators)
        is_idempotent = statement.semiring_type == "idempotent semiring"
        self.semiring_filter = SemiringFilter(is_idempotent=is_idempotent) if statement.semiring_type else None
        self.terms: list[KernelTerm] = []
        self.steps_read = 0

    def read_operand(self, kind: OperandKind, data: Any) -> Any:
        """Decode and validate the JSON `data` as an operand of `kind`."""
        if isinstance(kind, ListOf | TupleOf):
            require(type(data) is list, "a list is expected")
            kinds = kind.parts if isinstance(kind, TupleOf) else (kind.item,) * len(data)
            require(len(kinds) == len(data), "a list has the wrong length")
            return tuple(map(self.read_operand, kinds, data, strict=True))
        if isinstance(kind, TermIndex):
            require(type(data) is int, f"the index of a term of the type {kind.name} is expected")
            require(0 <= data < len(self.terms), "a term is used before it is listed")
            require(self.terms[data].op in kind.operators, f"a term of the type {kind.name} is expected")
            return self.terms[data]
        if kind is ScalarKind.RATIONAL:
            require(
                type(data) is str and re.fullmatch("-?[0-9]{1,1300}(/[1-9][0-9]{0,1300})?", data), "invalid fraction"
            )
            return Fraction(data)
        require(
            type(data) is (bool if kind is ScalarKind.BOOLEAN else int), f"a value of the type {kind.value} is expected"
        )
        require(
            0 <= data < 1 << self.generator_count if kind is ScalarKind.FRAME else abs(data) <= MAX_NAME_INDEX,
            "out of range",
        )
        return data

    def read_entry(self, signatures: Mapping[str, tuple[OperandKind, ...]], data: Any) -> tuple[str, tuple[Any, ...]]:
        """Decode `data`, a stored term or step `[name, operand...]`, by its entry in `signatures`."""
        require(type(data) is list and data and type(data[0]) is str and data[0] in signatures, "no such term or rule")
        kinds = signatures[data[0]]
        require(len(kinds) == len(data) - 1, f"{data[0]} takes {len(kinds)} operands")
        return data[0], tuple(map(self.read_operand, kinds, data[1:], strict=True))

    def read_terms(self, data: Any) -> None:
        """Decode the term table `data`, building each term with its simplifying constructor."""
        require(type(data) is list and len(data) <= MAX_ENTRIES, "the terms are not a list, or are too many")
        for entry in data:
            op, operands = self.read_entry(TERM_OPERANDS, entry)
            self.terms.append(CONSTRUCTORS[op](*operands))
        if self.semiring_filter:
            self.semiring_filter.check_terms(self.terms)

    def replay_steps(self, branch: Branch, data: Any) -> tuple[ProofStep, ...]:
        """Replay the stored steps `data` on `branch`, assuming each conclusion, and return them."""
        require(type(data) is list, "the steps are not a list")
        steps = []
        for entry in data:
            self.steps_read += 1
            require(self.steps_read <= MAX_ENTRIES, "there are too many steps")
            steps.append(self._replay_step(branch, entry))
            branch.assume_formula(steps[-1].conclusion)
        return tuple(steps)

    def _replay_step(self, branch: Branch, entry: Any) -> ProofStep:
        """Check the stored step `entry` against `branch`, and return it with its conclusion."""
        if type(entry) is list and len(entry) == 3 and entry[0] == "suppose":
            lemma = self.read_operand(FORMULA, entry[1])
            _check_closed((lemma,))
            subproof = branch.fork()
            subproof.assume_formula(negate(lemma))
            steps = self.replay_steps(subproof, entry[2])
            require(subproof.is_closed, "a supposition does not end in a contradiction")
            return ProofStep("suppose", (), lemma, steps)
        rule, operands = self.read_entry(_RULE_OPERANDS, entry)
        _check_closed(operands)
        if self.semiring_filter:
            self.semiring_filter.check_rule(rule, operands)
        else:
            require(rule not in IDEMPOTENT_RULES, f"the rule {rule} holds only in idempotent semirings")
        conclusion = RULES[rule].function(branch, *operands)
        if self.semiring_filter:
            self.semiring_filter.check_terms([conclusion])
        return ProofStep(rule, operands, conclusion)


def _check_closed(operands: tuple[Any, ...]) -> None:
    """Raise `CertificateError` if a bound name occurs free in `operands`."""
    for operand in operands:
        if type(operand) is tuple:
            _check_closed(operand)
        elif type(operand) is KernelTerm:
            names = [operand] if is_name(operand) else operand.free
            require(all(name.args[0] >= 0 for name in names), "a bound name is used outside its scope")


def _replay_certificate(statement: KernelStatement, certificate: Any, reader: _CertificateReader) -> Derivation:
    """Check that `certificate` is for `statement`, and replay its proof of each goal with `reader`."""
    keys = {"format", "terms", "statement", "proofs"}
    require(type(certificate) is dict and set(certificate) == keys, f"it needs just the keys {', '.join(sorted(keys))}")
    require(type(certificate["format"]) is int and certificate["format"] == FORMAT, f"its format is not {FORMAT}")
    reader.read_terms(certificate["terms"])
    stored_lines = reader.read_operand(ListOf(FORMULA), certificate["statement"])
    require(stored_lines == tuple(line.implication for line in statement.lines), "it was made for another claim")
    proofs = certificate["proofs"]
    goal_count = sum(line.is_goal for line in statement.lines)
    require(type(proofs) is list and len(proofs) == goal_count, f"it needs a list of {goal_count} proofs")
    branch = statement.create_branch(Branch)
    steps: list[tuple[ProofStep, ...]] = []
    for line in statement.lines:
        if line.is_goal:
            goal_branch = branch.fork() if line.is_local else branch
            goal_branch.assume_formula(line.hypothesis)
            steps.append(reader.replay_steps(goal_branch, proofs[len(steps)]))
            require(goal_branch.is_closed or goal_branch.is_evident(line.formula), "the steps do not reach their goal")
        branch.assume_formula(line.fact)
    return Derivation(statement, steps)


def check_proof(claim: Claim, certificate: Any) -> Derivation:
    """Replay `certificate` for `claim`, or raise `CertificateError` with the reason.

    Success shows that no instance refutes the claim, but not that any instance meets its assumptions.
    """
    reader = None
    try:
        statement = translate_claim(claim)
        reader = _CertificateReader(statement)
        return _replay_certificate(statement, certificate, reader)
    except (CertificateError, RecursionError) as error:
        cause = error.cause if isinstance(error, CertificateError) else "it is nested too deeply"
        location = f" at step {reader.steps_read}" if reader and reader.steps_read else ""
        raise CertificateError(f"the certificate does not prove {claim.name}{location}: {cause}") from None


def check_certificate(claim: Claim, certificate: Any) -> None:
    """Replay `certificate` for `claim` with the checker that its format names, or raise `CertificateError`."""
    # Only `check_proof` knows which steps are sound in every semiring, whatever other formats there are.
    format_name = certificate.get("format") if type(certificate) is dict and not claim.semiring_type else None
    if format_name == ASSERTIONS_FORMAT:
        claims = split_assertions(claim)
        require(len(claims) > 1, "a claim with one assertion cannot be divided")
        for part_claim, part in zip(claims, _get_parts(certificate, len(claims)), strict=True):
            check_certificate(part_claim, part)
    elif format_name == DEFINEDNESS_FORMAT:
        require(not claim.where_defined, "a claim with where_defined=True needs no proof that it is defined")
        truth, definedness = _get_parts(certificate, 2)
        check_certificate(replace(claim, where_defined=True), truth)
        check_sum_certificate(claim, definedness, is_truth_known=True)
    elif format_name == ENTROPY_FORMAT:
        check_entropy_proof(claim, certificate)
    elif format_name == SUMS_FORMAT:
        check_sum_certificate(claim, certificate)
    else:
        check_proof(claim, certificate)


def _get_parts(certificate: dict[str, Any], count: int) -> list[Any]:
    parts = certificate.get("parts")
    is_valid = len(certificate) == 2 and type(parts) is list and len(parts) == count
    require(is_valid, f"the certificate needs just the keys format and parts, with a list of {count} parts")
    return list(parts or ())


def certify(claim: Claim, certificate: Any, instance: Instance) -> Theorem:
    """Return the theorem that `certificate` proves `claim`. This is the only source of the verdict `proved`.

    `instance` must meet the assumptions and satisfy the assertions. Raise `CertificateError` otherwise.
    """
    check_certificate(claim, certificate)
    check_instance(claim, instance)
    return Theorem(claim, instance)


def check_instance(claim: Claim, instance: Instance) -> None:
    """Raise `CertificateError` unless `instance` meets the assumptions of `claim` and satisfies its assertions."""
    try:
        status: str = replay_instance(claim, instance).status
    except (FrameMismatchError, BudgetExceeded, SeparoidError) as error:
        raise CertificateError(f"the instance that comes with the proof cannot be replayed: {error}") from None
    require(status == "holds", f"the instance that comes with the proof does not meet the assumptions of {claim.name}")
