"""The typed terms of a claim. Start reading here: the frontend builds them, and every backend consumes them.

`operators.py` lists the operators, and `traversal.py` has the generic traversals.

Evaluation is strict: the bound term of a `let` and the arguments of a `call` are evaluated first, and if one is
undefined so is the whole. Only `if`, `and`, `or`, `all`, `any` and `defined` may skip an operand. An assignment of a
claim is not strict: if it is undefined, so is each use of its name, and nothing else. Within a claim, or within a
function, no name is bound twice. Collections are bags and never lists: nothing depends on the order of items.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from exact.errors import SourceLocation


@dataclass(frozen=True, slots=True)
class Sort:
    """The type of a term. `parts` holds the item sort of a bag or an indexed family, or the sorts of a tuple.

    `tag` is an annotation for the type checker only: the name of a user's algebra, or that a number is an integer.
    """

    name: str
    parts: tuple[Sort, ...] = ()
    tag: str = field(default="", compare=False)


TRUTH, NUMBER, FRAME, EVENT = Sort("truth"), Sort("number"), Sort("frame"), Sort("event")
SUM, MAX, SET = Sort("sum"), Sort("max"), Sort("set")
SEMIRING, GENERIC = Sort("semiring"), Sort("generic")  # a commutative semiring, and a valuation with values in it
REAL_VALUATIONS = (SUM, MAX, SET)
VALUATIONS = (*REAL_VALUATIONS, GENERIC)
INDEX = Sort("index")
NOTHING = Sort("nothing")  # the items of the empty list


def make_bag_sort(item: Sort) -> Sort:
    return Sort("bag", (item,))


def make_indexed_sort(item: Sort) -> Sort:
    return Sort("indexed", (item,))


# The names of the operators, for the type checker. `operators.py` defines each.
# fmt: off
type Op = Literal[
    "name", "constant", "let", "call", "if", "tuple", "part",
    "bag", "concat", "for", "count", "selections",
    "not", "and", "or", "all", "any", "defined", "equal", "less", "at_most", "coarser", "subset", "nonempty",
    "independent", "positive", "factorizes", "specializes",
    "add", "subtract", "multiply", "divide", "power", "abs", "sum", "product", "min", "max", "value", "total",
    "bel", "pl", "q", "log2", "entropy",
    "bottom", "join", "meet", "join_all", "family", "domain",
    "empty", "everything", "intersection", "union", "complement", "union_all", "saturate", "solutions", "elements",
    "subsets", "focal",
    "unit", "null", "table", "combine", "combine_all", "repeat", "plus", "plus_all", "multiple", "transport",
    "normalize", "inverse", "support", "decombine", "contour",
    "indices", "at", "neighbours", "branch", "collect", "lifted", "in_turn",
]
# fmt: on


@dataclass(frozen=True, slots=True)
class Term:
    """A node of the typed syntax tree. Equality is structural, and ignores `location` and `text`."""

    op: Op
    sort: Sort
    args: tuple[Term, ...] = ()
    value: Any = None
    location: SourceLocation | None = field(default=None, compare=False)
    text: str = field(default="", compare=False)  # the source text; empty if the type checker generated the node


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    """A definition, type-checked at one list of argument sorts. The only free names of its body are its parameters."""

    name: str
    parameters: tuple[str, ...]
    body: Term
    is_builtin: bool


class ParameterKind(NamedTuple):
    """The values that a type of parameter ranges over."""

    sort: Sort
    is_normal: bool = False  # equal to its own normalisation: total (or maximum) 1, and nothing on the empty set
    is_signed: bool = False  # negative values are allowed; a signed number has no upper bound either
    has_unit_sum: bool = False  # the values sum to 1 together with that of the empty set

    @property
    def is_weight(self) -> bool:
        """Whether the values are the numbers from 0 to 1."""
        return self.sort == NUMBER and not self.is_signed

    @property
    def is_scale_invariant(self) -> bool:
        """Whether a value is determined by the ratios of its entries, which for a weight t are t and 1 - t."""
        return self.is_normal or self.has_unit_sum or self.is_weight


PARAMETER_KINDS = {
    "Frame": ParameterKind(FRAME),
    "Variable": ParameterKind(FRAME),
    "Element": ParameterKind(EVENT),
    "Subset": ParameterKind(EVENT),
    "Weight": ParameterKind(NUMBER),
    "Real": ParameterKind(NUMBER, is_signed=True),
    "Potential": ParameterKind(SUM),
    "SignedPotential": ParameterKind(SUM, is_signed=True),
    "Distribution": ParameterKind(SUM, is_normal=True),
    "MaxPotential": ParameterKind(MAX),
    "Possibility": ParameterKind(MAX, is_normal=True),
    "Ranking": ParameterKind(MAX, is_normal=True),  # holds 2 ** -rank, so an infinite rank is 0
    "SetPotential": ParameterKind(SET),
    "Mass": ParameterKind(SET, is_normal=True),
    "SignedMass": ParameterKind(SET, is_normal=True, is_signed=True),
    "UnnormalizedMass": ParameterKind(SET, has_unit_sum=True),
    "Indices": ParameterKind(make_bag_sort(INDEX)),
    "Tree": ParameterKind(make_bag_sort(INDEX)),
    "Member": ParameterKind(INDEX),
    # The reader gives these types to the parameters of a claim about every semiring.
    "commutative semiring": ParameterKind(SEMIRING),
    "idempotent semiring": ParameterKind(SEMIRING),
    "semiring valuation": ParameterKind(GENERIC),
}
SEMIRING_PARAMETER = "semiring"  # the name of the parameter whose value is the semiring


@dataclass(frozen=True, slots=True, eq=False)
class DeclaredSemiring:
    """A user's `semiring(...)`, or a built-in semiring, whose valuations have the real-valued `sort`."""

    name: str
    sort: Sort
    operators: Mapping[Function | str, Op]  # what each of its definitions, or each built-in operator, implements
    claims: Mapping[str, Claim]  # those of prelude/semiring.template, by name; none if it is built in


@dataclass(frozen=True, slots=True)
class Parameter:
    """A universally quantified name.

    `size` and `label` are only hints for a search: the claim's first steps assume the same facts.
    """

    name: str
    type: str  # a key of PARAMETER_KINDS
    frame: Term | None = None  # the term in the brackets; its free names are earlier frame parameters
    size: int | None = None  # of a Frame or Variable with a fixed number of elements
    label: tuple[str, int] | None = None  # of a named element: the frame parameter, and the position of the name
    index_variable: str | None = None  # in a schema, the index variable: there is one such parameter for each index
    # Of a valuation whose type, with the assumption that the type implies, keeps its values in this semiring.
    declared_semiring: DeclaredSemiring | None = field(default=None, compare=False)

    @property
    def kind(self) -> ParameterKind:
        return PARAMETER_KINDS[self.type]


@dataclass(frozen=True, slots=True)
class ClaimStep:
    """A statement in the body of a claim. An `assert` is checked under the steps before it only."""

    action: Literal["let", "assume", "assert"]
    term: Term
    name: str = ""  # bound by `let`
    is_implicit: bool = False  # generated from the type of a parameter, not from a source line


@dataclass(frozen=True, slots=True)
class Claim:
    """For all values of the parameters, each `assert` that is reached is defined and true."""

    name: str
    parameters: tuple[Parameter, ...]
    steps: tuple[ClaimStep, ...]
    location: SourceLocation | None = field(default=None, compare=False)
    source: str | None = None
    doc: str = ""
    expect: str = "holds"  # "holds", "fails" or a verdict. It is for the exit status alone: no backend may read it
    worlds: int | None = None
    samples: int | None = None
    where_defined: bool = False  # an assertion is judged only on the instances where it is defined
    text: str = ""  # the claim and the definitions that it uses, as a file of their own
    shadowed_builtins: tuple[str, ...] = ()  # the built-ins that those definitions shadow
    is_example: bool = False  # its parameters are frames with named elements, and it is evaluated on one instance

    @property
    def frames(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if parameter.kind.sort == FRAME)

    def get_named_elements(self, frame_name: str) -> dict[str, Parameter]:
        """Return the named elements of the frame parameter `frame_name` by label, in the order of its type."""
        elements = (p for p in self.parameters if p.label and p.label[0] == frame_name)
        return {element.name[len(frame_name) + 1 : -1]: element for element in elements}

    @property
    def semiring_type(self) -> str | None:
        """The type of the semiring parameter, if the claim is about every commutative or every idempotent semiring."""
        return next((parameter.type for parameter in self.parameters if parameter.kind.sort == SEMIRING), None)

    @property
    def is_schema(self) -> bool:
        """Whether the claim has an `Indices` or `Tree` parameter."""
        return any(parameter.type in ("Indices", "Tree") for parameter in self.parameters)
