"""The entities that a name can be bound to, and the context in which one claim or definition is type-checked."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from exact.claims.frontend import sorts
from exact.claims.frontend.sorts import make_term
from exact.claims.terms import (
    EVENT,
    FRAME,
    INDEX,
    PARAMETER_KINDS,
    Claim,
    DeclaredSemiring,
    Function,
    Op,
    Sort,
    Term,
    make_bag_sort,
)
from exact.errors import ClaimError

INDICES = make_term("indices", make_bag_sort(INDEX))


class TermBuilder(Protocol):
    """A primitive or a definition: it builds the term of a call from the terms of the arguments."""

    def __call__(self, context: CheckerContext, /, *args: Term, **keywords: Term) -> Term: ...


@dataclass(frozen=True, eq=False)
class AlgebraType:
    """A type of valuation. Its values are those of the built-in type `base`, and `operations` override that type's."""

    name: str
    base: str  # a key of PARAMETER_KINDS
    operations: Mapping[str, TermBuilder] = field(default_factory=dict)
    is_tagged: bool = True  # False for the built-in types that mix freely, such as Mass and SetPotential
    read_laws: Callable[[], list[Claim]] | None = None  # set if its valuations take their values in a semiring

    @property
    def sort(self) -> Sort:
        return Sort(PARAMETER_KINDS[self.base].sort.name, tag=self.name if self.is_tagged else "")


class CheckerContext:
    """Generates a unique name for each bound variable, and holds the algebras that sorts are tagged with."""

    def __init__(
        self, algebras: Mapping[str, AlgebraType], specializations: dict[TermBuilder, dict[object, Function]]
    ) -> None:
        self.algebras = algebras
        self.specializations = specializations  # of each definition, by the sorts of its arguments
        self.assigned_names = set[str]()  # bound by a claim's assignments, so they may be undefined
        self._name_counts = Counter[str]()
        self._semirings: dict[AlgebraType, DeclaredSemiring] = {}

    def create_child(self) -> CheckerContext:
        """Return the context for the body of a definition, which has its own variable names."""
        child = CheckerContext(self.algebras, self.specializations)
        child._semirings = self._semirings
        return child

    def create_variable(self, name: str, sort: Sort) -> Term:
        """Return a variable of `sort` called `name`, with a numeric suffix if that name is taken."""
        self._name_counts[name] += 1
        return make_term(
            "name", sort, value=name if self._name_counts[name] == 1 else f"{name}#{self._name_counts[name]}"
        )

    def bind_once(self, bound: Term, body: Callable[[Term], Term]) -> Term:
        """Return `body` applied to `bound`, with `bound` in a `let` unless it is atomic, to evaluate it once."""
        if not bound.args:
            return body(bound)
        name = self.create_variable("_", bound.sort)
        result = body(Term("name", bound.sort, (), name.value, bound.location, bound.text))
        return make_term("let", result.sort, bound, result, value=name.value)

    def map_bag(self, bag: Term, build_item: Callable[[Term], Term]) -> Term:
        """Return the term of the bag that `build_item` makes of each item of `bag`."""
        name = self.create_variable("_", bag.sort.parts[0])
        body = sorts.make_bag([build_item(name)])
        return make_term("for", body.sort, bag, body, value=name.value)

    def convert_to_bag(self, term: Term) -> Term:
        """Return the iterable `term`, a frame, tuple, indexed family or bag, as a bag."""
        if term.sort == FRAME:
            return sorts.make_elements(term)
        if sorts.is_tuple(term.sort):
            if term.op == "tuple":
                return sorts.make_bag(term.args)
            return self.bind_once(term, lambda tuple_term: sorts.make_bag(unpack_tuple(tuple_term)))
        if term.sort.name == "indexed":
            return self.map_bag(INDICES, lambda index: make_term("at", term.sort.parts[0], term, index))
        if term.sort.name != "bag":
            remedy = "use elements(S, A)" if term.sort == EVENT else "use a list, a frame, subsets(A) or focal(m)"
            raise ClaimError(f"{sorts.describe_sort(term.sort)} has no items; {remedy}", term.location)
        return term

    def collect_arguments(self, args: Sequence[Term]) -> Term:
        """Return `args`, which are one collection or several items, as a bag."""
        return self.convert_to_bag(args[0]) if is_one_collection(args) else sorts.make_bag(args)

    def find_override(self, sort: Sort, name: str, result_sort: Sort | None = None) -> TermBuilder | None:
        """The operation `name` of the algebra that `sort` is tagged with, if that algebra overrides it.

        It gets its operands as untagged valuations, and must return `result_sort`, which defaults to `sort`.
        """
        if not sort.tag or not (override := self.algebras[sort.tag].operations.get(name)):
            return None

        def call_override(context: CheckerContext, /, *args: Term, **_: Term) -> Term:
            result = override(context, *(sorts.retag_term(arg, "") for arg in args))
            if result.sort != (result_sort or sort):
                expected, actual = sorts.describe_sort(result_sort or Sort(sort.name)), sorts.describe_sort(result.sort)
                raise ClaimError(f"{name} of the algebra {sort.tag} must return {expected}, not {actual}")
            return result if result_sort else sorts.retag_term(result, sort.tag)

        return call_override

    def get_declared_semiring(self, sort: Sort) -> DeclaredSemiring | None:
        """Return the semiring of the algebra that `sort` is tagged with, if that algebra is declared as one.

        If one of its operations is ill-typed, return None: that is an error only where the operation is used.
        """
        algebra = self.algebras[sort.tag] if sort.tag else None
        if algebra and algebra.read_laws and algebra not in self._semirings:
            v, frame = make_term("name", sort, value="v"), sorts.BOTTOM
            operands: dict[Op, list[Term]] = {
                "combine": [v, v],
                "transport": [v, frame],
                "unit": [frame],
                "null": [frame],
            }
            with suppress(ClaimError):
                operators: dict[Function | str, Op] = {}
                for op, args in operands.items():
                    override = self.find_override(sort, op)
                    operators[override(self, *args).value if override else op] = op
                claims = {claim.name: claim for claim in algebra.read_laws()}
                self._semirings[algebra] = DeclaredSemiring(algebra.name, sort, operators, claims)
        return self._semirings.get(algebra) if algebra else None

    def require_builtin_combination(self, sort: Sort, description: str) -> None:
        """Raise ClaimError, naming `description`, if the algebra of `sort` overrides the built-in combination."""
        if self.find_override(sort, "combine"):
            raise ClaimError(f"the algebra {sort.tag} has no {description}; write it out with `*`, or define it")


def is_one_collection(args: Sequence[Term]) -> bool:
    return len(args) == 1 and (args[0].sort.name in ("bag", "indexed") or sorts.is_tuple(args[0].sort))


def unpack_tuple(tuple_term: Term) -> list[Term]:
    """Return a term for each component of `tuple_term`."""
    return [make_term("part", sort, tuple_term, value=position) for position, sort in enumerate(tuple_term.sort.parts)]


def require_numeric_entries(term: Term) -> None:
    """Raise ClaimError if `term` is a Ranking, which is stored as 2 ** -rank, so its entries are not ranks."""
    if term.sort.tag == "Ranking":
        raise ClaimError("the entries of a Ranking cannot be read or added; state this for a Possibility, 2 ** -rank")
