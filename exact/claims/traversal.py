"""Generic traversals of typed terms: iteration, folding, rewriting, substitution and inlining.

Terms share subterms, so iteration, folding and rewriting visit each node once. Substitution and inlining copy
instead, because no name may be bound twice; their callers bound the size of the result.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from exact.claims.terms import Term

BINDERS = ("let", "for")  # the operators that bind the name in `value` for their second operand

type ChildSelector = Callable[[Term], Sequence[Term]]
type Transform = Callable[[Term], Term]


def get_operands(term: Term) -> Sequence[Term]:
    return term.args


def get_children(term: Term) -> Sequence[Term]:
    """Return the operands of `term`, followed by the body of the function if it is a call."""
    return (*term.args, term.value.body) if term.op == "call" else term.args


def iter_subterms(*terms: Term, select_children: ChildSelector = get_children) -> Iterator[Term]:
    """Yield once each of `terms` and each term that `select_children` reaches: by default, called bodies too."""
    stack, visited_ids = list(terms), set()
    while stack:
        term = stack.pop()
        if id(term) not in visited_ids:
            visited_ids.add(id(term))
            yield term
            stack.extend(select_children(term))


def make_fold[T](
    combine: Callable[[Term, list[T]], T], select_children: ChildSelector = get_children
) -> Callable[[Term], T]:
    """Return the memoized function f with f(term) = combine(term, [f(child) for child in select_children(term)])."""
    results: dict[int, tuple[Term, T]] = {}  # holding the term keeps its id from being reused

    def fold(term: Term) -> T:
        if id(term) not in results:
            results[id(term)] = term, combine(term, [fold(child) for child in select_children(term)])
        return results[id(term)][1]

    return fold


def find_free_names(term: Term) -> frozenset[str]:
    """Return the names that `term` uses and does not bind."""
    return make_fold(_combine_free_names, get_operands)(term)


def _combine_free_names(term: Term, operand_names: list[frozenset[str]]) -> frozenset[str]:
    if term.op == "name":
        return frozenset([term.value])
    names = frozenset[str]().union(*operand_names)
    return names - {term.value} if term.op in BINDERS else names


def flatten_operands(op: str, term: Term) -> list[Term]:
    """Return the operands of nested applications of `op` in `term`, such as the conjuncts of an `and`."""
    return [operand for arg in term.args for operand in flatten_operands(op, arg)] if term.op == op else [term]


def map_operands(term: Term, transform: Transform) -> Term:
    """Return `term` with `transform` applied to each of its operands, and to nothing deeper."""
    return replace(term, args=tuple(map(transform, term.args))) if term.args else term


def map_subterms(term: Term, transform: Transform) -> Term:
    """Rewrite `term` bottom-up: `transform` receives each node outside called bodies once, with new operands."""
    return make_fold(lambda node, operands: transform(replace(node, args=tuple(operands))), get_operands)(term)


def substitute(
    term: Term, replacements: Mapping[str, Term], make_name: Callable[[str], str], transform: Transform
) -> Term:
    """Return a copy of `term` with a copy of `replacements[name]` for each free `name`.

    Each bound variable is renamed to `make_name(old_name)`, which must be fresh. `transform` is applied bottom-up to
    each node of the copy, and can count the nodes or raise an error.
    """
    return _Copier(make_name, transform, is_inlining=False).copy_term(term, replacements)


def inline_calls(
    term: Term, replacements: Mapping[str, Term], make_name: Callable[[str], str], transform: Transform
) -> Term:
    """As `substitute`, and also replace each call and each `let` by its body, with the bound terms substituted.

    This drops unused bound terms, so it preserves the value only if they are defined. `transform` still receives them.
    """
    return _Copier(make_name, transform, is_inlining=True).copy_term(term, replacements)


class _Copier:
    def __init__(self, make_name: Callable[[str], str], transform: Transform, *, is_inlining: bool) -> None:
        self._make_name, self._transform, self._is_inlining = make_name, transform, is_inlining

    def copy_term(self, term: Term, replacements: Mapping[str, Term]) -> Term:
        """Copy `term` with `replacements` substituted. A replacement is copied at each use, to rename its variables."""
        if term.op == "name" and term.value in replacements:
            return self.copy_term(replacements[term.value], {})
        if term.op in BINDERS:
            source = self.copy_term(term.args[0], replacements)
            if self._is_inlining and term.op == "let":
                return self.copy_term(term.args[1], {**replacements, term.value: source})
            sort = source.sort if term.op == "let" else source.sort.parts[0]
            variable = Term("name", sort, value=self._make_name(term.value))
            body = self.copy_term(term.args[1], {**replacements, term.value: variable})
            return self._transform(replace(term, args=(source, body), value=variable.value))
        term = map_operands(term, lambda operand: self.copy_term(operand, replacements))
        if self._is_inlining and term.op == "call":
            return self.copy_term(term.value.body, dict(zip(term.value.parameters, term.args, strict=True)))
        return self._transform(term)
