"""Loop fusion: bags that derive from `focal(m)` are inlined, so that each use becomes a direct loop over `focal(m)`.

The result has the same value wherever the original term is defined.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from exact.claims.definedness import may_be_undefined
from exact.claims.terms import TRUTH, Sort, Term, make_bag_sort
from exact.claims.traversal import BINDERS, iter_subterms, substitute

MAX_COPIED_TERMS = 20_000  # inlining a bag that each of many steps uses twice grows exponentially

# `all` and `any` skip its undefined items, unless it is bound to a name or looped over.
TRUTH_BAG = make_bag_sort(TRUTH)


def _is_strict_in(term: Term, name: str) -> bool:
    """Whether `term` is certain to be undefined if an undefined term is substituted for `name`."""
    if term.op in ("equal", "defined") or term.sort == TRUTH_BAG:
        return False
    if term.op == "name":
        return bool(term.value == name)
    evaluated = term.args[:1] if term.op in ("if", "and", "or", "for") else term.args
    return any(_is_strict_in(arg, name) for arg in evaluated)


class LoopFuser:
    def __init__(self) -> None:
        self._name_counter, self._copied_term_count = count(), 0

    def should_inline(self, term: Term) -> bool:
        """Whether a name that is bound to `term` should be replaced by `term`."""
        return (
            term.sort.name == "bag"
            and self._copied_term_count < MAX_COPIED_TERMS
            and any(t.op == "focal" for t in iter_subterms(term))
        )

    def create_name(self, stem: str, sort: Sort) -> Term:
        return Term("name", sort, value=self._make_fresh_name(stem))

    def substitute_names(self, term: Term, replacements: Mapping[str, Term]) -> Term:
        """Return `term` with the names in `replacements` replaced.

        Every bound name is made fresh, so none is captured.
        """
        return substitute(term, replacements, self._make_fresh_name, self._count_copy)

    def _make_fresh_name(self, stem: str) -> str:
        return f"{stem} {next(self._name_counter)}"

    def _count_copy(self, term: Term) -> Term:
        self._copied_term_count += 1
        return term

    def fuse_loops(self, term: Term) -> Term:
        """Return `term` with its source inlined, if it is a `let` or a loop over a bag that derives from `focal(m)`."""
        if term.op not in BINDERS or not self.should_inline(term.args[0]):
            return term
        source, body = term.args
        is_strict = _is_strict_in(body, term.value) if term.op == "let" else term.sort != TRUTH_BAG
        if not is_strict and may_be_undefined(source):
            return term
        if term.op == "let":
            return self.fuse_loops(self.substitute_names(body, {term.value: source}))
        return self._push_loop(term, source)

    def _push_loop(self, loop: Term, source: Term) -> Term:
        """Return `loop` over `source`, with its body moved inside the loops and conditions of `source`."""
        match source.op:
            case "for" | "let" | "if":
                inner = (self._push_loop(loop, arg) for arg in source.args[1:])
                return self.fuse_loops(replace(source, sort=loop.sort, args=(source.args[0], *inner)))
            case "concat":
                return replace(source, sort=loop.sort, args=tuple(self._push_loop(loop, arg) for arg in source.args))
            case "bag" if not source.args:
                return replace(source, sort=loop.sort)
            case "bag" if len(source.args) == 1:
                return self.substitute_names(replace(loop, op="let", args=(source.args[0], loop.args[1])), {})
        return replace(loop, args=(source, loop.args[1]))
