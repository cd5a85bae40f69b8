"""Warnings about the way that a claim is written."""

from collections.abc import Iterator

from exact.claims.operators import OPERATORS
from exact.claims.terms import Claim, Term
from exact.claims.traversal import BINDERS, flatten_operands


def collect_warnings(claim: Claim) -> tuple[str, ...]:
    """Return a warning for each built-in that `claim` shadows, and each conclusion that it assumes."""
    shadowing_warnings = (f"the file's own {name} hides the built-in word" for name in claim.shadowed_builtins)
    return (*shadowing_warnings, *_iter_assumed_conclusions(claim))


def _iter_assumed_conclusions(claim: Claim) -> Iterator[str]:
    """Yield a warning for each asserted conjunct of `claim` that equals an assumed one, by value numbering."""
    value_numbers: dict[object, int] = {}

    def get_value_number(term: Term, names: dict[str, int]) -> int:
        """Return the value number of `term`, which ignores bound names and the order of commutative operands."""
        if term.op == "name" and term.value in names:
            return names[term.value]
        if term.op in BINDERS:
            source = get_value_number(term.args[0], names)
            bound = source if term.op == "let" else -1 - sum(value < 0 for value in names.values())
            body = get_value_number(term.args[1], {**names, term.value: bound})
            return body if term.op == "let" else value_numbers.setdefault(("for", source, body), len(value_numbers))
        args = [get_value_number(arg, names) for arg in term.args]
        key = (term.op, term.sort, term.value, *(sorted(args) if OPERATORS[term.op].is_commutative else args))
        return value_numbers.setdefault(key, len(value_numbers))

    names: dict[str, int] = {}
    assumed = set[int]()
    for step in claim.steps:
        if step.action == "let":
            names[step.name] = get_value_number(step.term, names)
        elif step.action == "assume":
            assumed.update(get_value_number(part, names) for part in flatten_operands("and", step.term))
        else:
            for part in flatten_operands("and", step.term):
                if get_value_number(part, names) in assumed:
                    yield f"the conclusion {part.text or step.term.text} is one of the assumptions; is that intended?"
