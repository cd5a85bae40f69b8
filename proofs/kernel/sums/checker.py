"""Reading a certificate of the calculus of sums and replaying its steps. docs/sums.md gives the format."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple

from exact.claims.terms import Claim
from proofs.kernel.combination import SUMS_FORMAT
from proofs.kernel.sums.axioms import AXIOMS, RELATIONS
from proofs.kernel.sums.normal_form import make_not
from proofs.kernel.sums.terms import (
    BODY_COUNTS,
    GENERATOR_COUNT,
    SYMBOLS,
    Formula,
    Node,
    get_sort,
    is_closed,
    iteration_hook,
    make_node,
    memoize,
    work_hook,
)
from proofs.kernel.sums.translation import Goal, translate_claim
from proofs.kernel.terms import CertificateError, require

MAX_ENTRIES = 100_000  # terms, and steps
MAX_WORK = 400_000  # nodes built and formulas evaluated
MAX_ITERATIONS = 10_000_000  # of the loops that may build no node
MAX_INDEX = 1_000_000

# For each operator, patterns of its arguments' sorts and of its data: i is an integer, f a frame, b a truth value and
# r a rational.
_SIGNATURES = {
    "point": (r"(\w+ )?", "if"),
    "subset": (r"(\w+ )?", "if"),
    "parameter": (r"(formula )?", "ifbbb"),
    "event": ("point formula ", ""),
    "member": ("subset point ", ""),
    "agree": ("point point ", "f"),
    "not": ("formula ", ""),
    "and": ("(formula )*", ""),
    "exists": ("(point|subset) formula ", ""),
    "equal": ("((event|subset) ){2}", ""),
    "zero": ("number ", ""),
    "positive": ("number ", ""),
    "odd": ("point formula ", ""),
    "below": ("subset number ", ""),
    "polynomial": ("(monomial )*", "r*"),
    "monomial": ("formula (atom )*", "i*"),
    "entry": ("parameter (event|subset) ", ""),
    "group": ("number ", ""),
    "log": ("number ", ""),
    "sum": ("((point|subset) )+number ", ""),
    "product": ("((point|subset) )+number ", ""),
    "maximum": ("((point|subset) )+formula number ", ""),
    "mix": ("(point )*", "f*"),
    "positive_term": ("((point|subset) )*number ", ""),
    "nonzero_term": ("((point|subset) )*number ", ""),
}
_OPERAND_OPERATORS = {"point": ("point",), "variable": ("point", "subset"), "value": ("point", "subset", "event")}


class Step(NamedTuple):
    """A replayed step. `premises` are the indices of the earlier facts that a `resolution` uses."""

    rule: str
    operands: tuple[Any, ...]
    conclusion: Formula
    premises: tuple[int, ...] = ()


class GoalProof(NamedTuple):
    goal: Goal
    steps: tuple[Step, ...]


def list_initial_facts(goal: Goal) -> list[Formula]:
    """Return the facts that a proof of `goal` must refute."""
    return [*goal.hypotheses, make_not(goal.formula)]


def evaluate_formula(formula: Formula, values: dict[Formula, bool]) -> bool | None:
    """Return the truth value that `values` gives `formula`, or None if it leaves that open."""
    if formula.op == "not":
        value = evaluate_formula(formula.args[0], values)
        return None if value is None else not value
    if formula.op != "and" or formula in values:
        return values.get(formula)
    parts = [evaluate_formula(part, values) for part in formula.args]
    return False if False in parts else None if None in parts else True


@memoize
def _count_connectives(formula: Formula) -> int:
    """Return the number of nodes of `formula` that `evaluate_formula` visits at most."""
    return 1 + (sum(map(_count_connectives, formula.args)) if formula.op in ("and", "not") else 0)


def is_refuted_by_propagation(formulas: Iterable[Formula]) -> bool:
    """Whether unit propagation shows that `formulas` cannot all hold."""
    values: dict[Formula, bool] = {}
    stack = [(formula, True) for formula in formulas]
    denied: list[Formula] = []  # conjunctions that are false
    while stack:
        while stack:
            iteration_hook.get()(1)
            formula, value = stack.pop()
            if formula.op == "not":
                stack.append((formula.args[0], not value))
            elif formula not in values:
                values[formula] = value
                if formula.op == "and" and value:
                    stack += [(part, True) for part in formula.args]
                elif formula.op == "and":
                    denied.append(formula)
            elif values[formula] is not value:
                return True
        undecided = []
        for formula in denied:
            work_hook.get()()
            iteration_hook.get()(_count_connectives(formula))
            parts = [part for part in formula.args if evaluate_formula(part, values) is not True]
            if not parts:
                return True
            if len(parts) == 1:
                stack.append((parts[0], False))
            else:
                undecided.append(formula)
        denied = undecided
    return False


def make_clause(cases: tuple[Formula, ...]) -> Formula:
    """Return that not all of `cases` hold, with each case kept as it is."""
    return make_not(make_node("and", cases))


def _read_list(data: Any, subject: str) -> list[Any]:
    require(
        type(data) is list and len(data) <= MAX_ENTRIES, f"{subject} must be a list of at most {MAX_ENTRIES:,} items"
    )
    return list(data)


def _read_integer(data: Any, low: int, high: int) -> int:
    require(type(data) is int and low <= data < high, f"an integer from {low} to {high - 1} is expected")
    return int(data)


def _read_datum(kind: str, data: Any) -> Any:
    if kind == "r":
        require(
            type(data) is str and re.fullmatch("-?[1-9][0-9]{0,1300}(/[1-9][0-9]{0,1300})?", data), "a bad fraction"
        )
        value = Fraction(data)
        return value.numerator if value.denominator == 1 else value
    if kind == "b":
        require(type(data) is bool, "a truth value is expected")
        return data
    return _read_integer(data, *((0, 1 << GENERATOR_COUNT) if kind == "f" else (-MAX_INDEX, MAX_INDEX)))


def _read_term(entry: Any, terms: list[Node]) -> Node:
    require(type(entry) is list and len(entry) == 3 and type(entry[0]) is str and entry[0] in _SIGNATURES, "a bad term")
    op, (sort_pattern, kinds) = entry[0], _SIGNATURES[entry[0]]
    args = tuple(terms[_read_integer(index, 0, len(terms))] for index in _read_list(entry[1], "the arguments"))
    sorts = "".join(f"{arg.op if arg.op == 'subset' else get_sort(arg)} " for arg in args)
    require(re.fullmatch(sort_pattern, sorts), f"{op} cannot take the arguments {sorts}")
    kinds = kinds[0] * (len(args) - (op == "monomial")) if kinds.endswith("*") else kinds
    require(len(_read_list(entry[2], "the data")) == len(kinds), f"{op} takes {len(kinds)} data")
    data = tuple(map(_read_datum, kinds, entry[2], strict=True))
    if op in ("monomial", "polynomial"):
        require(len(set(args)) == len(args), f"a {op} lists an argument twice")
    if op == "agree":
        require(data[0].bit_count() == 1 and args[0] is not args[1], "agree takes one generator and two points")
    if op in SYMBOLS and args:
        require(data[0] >= 0 and is_closed(args[0]), "a witness cannot be bound or depend on a bound variable")
    if op in BODY_COUNTS:
        variables = args[: -BODY_COUNTS[op]]
        require(len(set(variables)) == len(variables), "a variable is bound twice")
        require(all(variable.data[0] < 0 for variable in variables), "a bound variable needs a negative index")
    return make_node(op, args, data)


def _read_operand(kind: Any, data: Any, terms: list[Node]) -> Any:
    if type(kind) is list:
        items = _read_list(data, "an operand")
        if len(kind) == 1:
            return tuple(_read_operand(kind[0], item, terms) for item in items)
        return tuple(_read_operands(kind, item, terms) for item in items)
    if kind == "relation":
        require(type(data) is str and data in RELATIONS, "no such relation")
        return data
    if kind in ("integer", "frame"):
        return _read_datum(kind[0], data)
    node = terms[_read_integer(data, 0, len(terms))]
    is_expected = (
        node.op in _OPERAND_OPERATORS[kind] if kind in _OPERAND_OPERATORS else kind in ("node", get_sort(node))
    )
    require(is_expected, f"a {kind} is expected, not a {get_sort(node)}")
    iteration_hook.get()(len(node.free))
    require(is_closed(node), "a bound variable is used outside its scope")
    return node


def _read_operands(kinds: Any, data: Any, terms: list[Node]) -> tuple[Any, ...]:
    require(len(_read_list(data, "the operands")) == len(kinds), f"{len(kinds)} operands are expected")
    return tuple(_read_operand(kind, item, terms) for kind, item in zip(kinds, data, strict=True))


def _replay_step(entry: Any, terms: list[Node], facts: list[Formula]) -> Step:
    require(type(entry) is list and entry and type(entry[0]) is str, "a step must be a list that starts with a rule")
    rule = entry[0]
    if rule != "resolution":
        require(rule in AXIOMS, f"there is no rule {rule!r}")
        operands = _read_operands(AXIOMS[rule].operand_kinds, entry[1:], terms)
        return Step(rule, operands, AXIOMS[rule].derive(*operands))
    cases, indices = _read_operands((["formula"], ["integer"]), entry[1:], terms)
    premises = [facts[_read_integer(index, 0, len(facts))] for index in indices]
    require(is_refuted_by_propagation([*cases, *premises]), "unit propagation reaches no contradiction")
    return Step(rule, cases, make_clause(cases), indices)


@contextmanager
def _limit_work() -> Iterator[None]:
    work, outer_hook, iteration_count = count(), work_hook.get(), 0

    def count_work() -> None:
        outer_hook()
        require(next(work) < MAX_WORK, f"it needs more than the limit of {MAX_WORK:,} operations")

    def count_iterations(added_count: int) -> None:
        nonlocal iteration_count
        iteration_count += added_count
        require(iteration_count <= MAX_ITERATIONS, f"it needs more than the limit of {MAX_ITERATIONS:,} iterations")

    with work_hook.set(count_work), iteration_hook.set(count_iterations):
        yield


def check_sum_certificate(claim: Claim, certificate: Any, *, is_truth_known: bool = False) -> list[GoalProof]:
    """Replay `certificate`, which shows that no instance refutes `claim`. Raise `CertificateError` if it does not."""
    proofs: list[GoalProof] = []
    location = ""
    try:
        with _limit_work():
            keys = {"format", "terms", "proofs"}
            require(
                type(certificate) is dict and set(certificate) == keys, "it needs just the keys format, proofs, terms"
            )
            require(certificate["format"] == SUMS_FORMAT, f"its format is not {SUMS_FORMAT!r}")
            goals, terms = translate_claim(claim, is_truth_known=is_truth_known), list[Node]()
            require(len(_read_list(certificate["proofs"], "the proofs")) == len(goals), f"it needs {len(goals)} proofs")
            for entry in _read_list(certificate["terms"], "the terms"):
                terms.append(_read_term(entry, terms))
            for goal, entries in zip(goals, certificate["proofs"], strict=True):
                facts, steps = list_initial_facts(goal), list[Step]()
                for entry in _read_list(entries, "the steps"):
                    location = f" at step {len(steps) + 1} of goal {len(proofs) + 1}"
                    steps.append(_replay_step(entry, terms, facts))
                    facts.append(steps[-1].conclusion)
                require(evaluate_formula(facts[-1], {}) is False, "the steps do not end in a contradiction")
                proofs.append(GoalProof(goal, tuple(steps)))
    except (CertificateError, RecursionError) as error:
        cause = error.cause if isinstance(error, CertificateError) else "it is nested too deeply"
        raise CertificateError(f"the certificate does not prove {claim.name}{location}: {cause}") from None
    return proofs
