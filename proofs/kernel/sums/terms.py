"""The nodes of the calculus of sums, and what each means. Nothing here simplifies.

A model has a finite non-empty set of worlds and a partition for each generator. A frame is a bitmask of generators
and denotes their join. The generators in `VARIABLES` are mutually independent. Every node has a value in every model.

| Operator | `args` | `data` | Value |
|---|---|---|---|
| `point` | | index, frame | a world. A sum over it takes one world from each element of the frame |
| `subset` | | index, frame | a union of elements of the frame |
| `event` | w, φ | | the worlds w at which φ holds |
| `member` | S, w | | w lies in the subset variable S |
| `agree` | u, w | generator | u and w lie in one element of the generator |
| `not`, `and` | formulas | | |
| `exists` | v, φ | | φ holds at some value of v |
| `equal` | two events | | |
| `zero`, `positive` | a | | a = 0; a > 0 |
| `odd` | x, φ | | φ holds on an odd number of elements x |
| `below` | S, d | | Σ d(S) f(S) ≤ 0 for each real function f that is monotone under inclusion |
| `polynomial` | monomials | coefficients | their linear combination |
| `monomial` | φ, atoms | exponents | the product of the powers if φ holds, else 0. Each power of 0 is 0 |
| `parameter` | | index, frame, is_set, is_normal, is_signed | a real function of events; see `Parameter` |
| `entry` | parameter, event | | its value there |
| `group`, `log` | a | | a; ln abs(a), and 0 at 0 |
| `sum`, `product` | variables, a | | over all values of the variables |
| `maximum` | variables, φ, a | | the greatest a where φ holds, and 0 if φ never does |

A variable with a negative index is bound. A variable or a parameter with an argument is a witness: a constant that
an axiom chooses, whose argument is part of its name and is never entered.
"""

from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from itertools import permutations, product
from math import factorial, prod
from typing import Any, NamedTuple, cast
from weakref import WeakValueDictionary

from proofs.kernel.terms import require

type Frame = int
type Rational = int | Fraction
type Formula = Node
type Event = Node
type Number = Node
type Variable = Node

GENERATOR_COUNT = 64
VARIABLES: Frame = (1 << GENERATOR_COUNT // 2) - 1
MAX_TERM_SIZE = 100_000  # nodes, with shared subterms counted at each use
MAX_COEFFICIENT_BITS = 4_000
MAX_EXPONENT = 200
MAX_CACHED_RESULTS = 100_000  # of one function
MAX_VARIABLE_ORDERS = 24  # that are compared to find the canonical form of a sum

# The number of arguments of each binder that follow its variables.
BODY_COUNTS = {"event": 1, "exists": 1, "odd": 1, "below": 1, "sum": 1, "product": 1, "maximum": 2}
SYMBOLS = ("point", "subset", "parameter")
ATOMS = ("entry", "group", "log", "sum", "product", "maximum")
_SORTS = {
    **dict.fromkeys(
        ("member", "agree", "not", "and", "exists", "equal", "zero", "positive", "odd", "below"), "formula"
    ),
    **dict.fromkeys(ATOMS, "atom"),
    "subset": "event",
    "polynomial": "number",
}

# Called for each node that is built. It may raise to end a computation that takes too long.
work_hook: ContextVar[Callable[[], None]] = ContextVar("work_hook", default=lambda: None)
# Called with the number of iterations of each loop that may build no node. It may raise likewise.
iteration_hook: ContextVar[Callable[[int], None]] = ContextVar("iteration_hook", default=lambda _: None)

_cache_clearers: list[Callable[[], None]] = []


def memoize[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Return the pure `function` with a bounded cache that `clear_caches` empties."""
    cached = lru_cache(maxsize=MAX_CACHED_RESULTS)(function)
    _cache_clearers.append(cached.cache_clear)
    return cast("Callable[Arguments, Result]", cached)


def clear_caches() -> None:
    """Empty each cache, so that the work of the next computation does not depend on earlier ones."""
    for clear in _cache_clearers:
        clear()


class Parameter(NamedTuple):
    """The `data` of a parameter. If `is_normal`, its values on the subsets of `frame` (if `is_set`) or on the elements
    total 1, and it is 0 at the empty set. Unless `is_signed`, no value is negative."""

    position: int
    frame: Frame
    is_set: bool
    is_normal: bool
    is_signed: bool


class Node:
    """A term. Equal terms are one object.

    `free` maps each free variable to a frame; the value depends on a point only through its element of that frame.
    `height` is the greatest -index of a variable bound inside. `order` is a structural hash, used only for sorting.
    """

    __slots__ = ("__weakref__", "args", "data", "free", "height", "is_nonnegative", "op", "order", "size")

    def __init__(self, op: str, args: tuple[Node, ...], data: tuple[Any, ...]) -> None:
        self.op, self.args, self.data = op, args, data
        self.order: int = hash((*op.encode(), *[2 * item for item in data], *[arg.order for arg in args]))
        self.free: dict[Variable, Frame] = {}
        self.size: int = 1
        self.height: int = 0
        self.is_nonnegative: bool = _is_nonnegative(op, args, data)
        if op in SYMBOLS:
            self.free = {} if op == "parameter" else {self: 0}
            return
        for arg in args:
            iteration_hook.get()(len(arg.free))
            self.size += arg.size
            self.height = max(self.height, arg.height)
            for variable, frame in arg.free.items():
                self.free[variable] = self.free.get(variable, 0) | frame
        require(self.size <= MAX_TERM_SIZE, f"a term has more than the limit of {MAX_TERM_SIZE:,} nodes")
        if op == "agree":
            self.free = dict.fromkeys(args, data[0])
        elif op == "member":
            self.free[args[1]] = args[0].frame
        elif op in BODY_COUNTS:
            for variable in self.variables:
                used_frame = self.free.pop(variable)
                is_counted = op in ("sum", "product", "odd")
                require(not is_counted or not used_frame & ~variable.frame, "a term varies inside one element")
                self.height = max(self.height, -variable.data[0])

    @property
    def frame(self) -> Frame:
        """The frame of a variable or a parameter, or one of which an event is a union of elements."""
        frame: Frame = self.args[1].free.get(self.args[0], 0) if self.op == "event" else self.data[1]
        return frame

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables of a binder."""
        return self.args[: -BODY_COUNTS[self.op]]


def _is_nonnegative(op: str, args: tuple[Node, ...], data: tuple[Any, ...]) -> bool:
    """Whether the structure of a number shows that it is never negative."""
    if op == "entry":
        return not Parameter(*args[0].data).is_signed
    if op == "monomial":
        return all(atom.is_nonnegative or exponent % 2 == 0 for atom, exponent in zip(args[1:], data, strict=True))
    if op == "polynomial":
        return all(arg.is_nonnegative for arg in args) and all(coefficient > 0 for coefficient in data)
    if op == "log":  # of a constant above 1; `make_zero` relies on that being the only case
        monomials = args[0].args
        return len(monomials) == 1 and monomials[0].args == (make_node("and"),) and args[0].data[0] > 1
    return op in ("group", "sum", "product", "maximum") and args[-1].is_nonnegative


_nodes: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def get_sort(node: Node) -> str:
    """Return formula, number, atom or event; for any other node, its operator."""
    return _SORTS.get(node.op, node.op)


def get_order(node: Node) -> int:
    return node.order


def _sort_pairs(nodes: Iterable[Node], numbers: Iterable[Any]) -> tuple[tuple[Node, ...], tuple[Any, ...]]:
    pairs = sorted(zip(nodes, numbers, strict=True), key=lambda pair: pair[0].order)
    return tuple([node for node, _ in pairs]), tuple([number for _, number in pairs])


def make_node(op: str, args: tuple[Node, ...] = (), data: tuple[Any, ...] = ()) -> Node:
    """Return the node with `op`, `args` and `data`, up to the order of commutative operands and the sign in `zero`."""
    work_hook.get()()
    iteration_hook.get()(len(args))
    if op in ("and", "agree", "equal"):
        args = tuple(sorted(args, key=get_order))
    elif op == "polynomial":
        args, data = _sort_pairs(args, data)
    elif op == "monomial":
        atoms, data = _sort_pairs(args[1:], data)
        args = (args[0], *atoms)
    elif op == "zero" and args[0].data and args[0].data[0] < 0:
        args = (make_node("polynomial", args[0].args, tuple([-coefficient for coefficient in args[0].data])),)
    node = _nodes.get((op, args, data))
    if node is None:
        if op == "polynomial":
            bits = max([c.numerator.bit_length() + c.denominator.bit_length() for c in data], default=0)
            require(bits <= MAX_COEFFICIENT_BITS, f"a coefficient is past the limit of {MAX_COEFFICIENT_BITS:,} bits")
        elif op == "monomial":
            require(all(0 < abs(k) <= MAX_EXPONENT for k in data), f"an exponent is past the limit of {MAX_EXPONENT}")
        node = _nodes[op, args, data] = Node(op, args, data)
    return node


def make_variable(op: str, index: int, frame: Frame) -> Variable:
    return make_node(op, (), (index, frame))


def find_unused_index(*nodes: Node) -> int:
    """Return a positive index above that of each variable that is free in `nodes`."""
    return 1 + max([0, *[variable.data[0] for node in nodes for variable in node.free]])


def is_closed(node: Node) -> bool:
    """Whether no variable with a negative index is free in `node`."""
    return all(variable.data[0] >= 0 for variable in node.free)


@memoize
def list_subterms(node: Node) -> frozenset[Node]:
    """Return `node` and its subterms, without the arguments of witnesses."""
    parts = list(map(list_subterms, () if node.op in SYMBOLS else node.args))
    iteration_hook.get()(sum(map(len, parts)))
    return frozenset([node]).union(*parts)


def _rename(node: Node, renaming: Mapping[Node, Node], renamed: dict[Node, Node]) -> Node:
    if node in renaming:
        return renaming[node]
    if node.free.keys().isdisjoint(renaming):
        return node
    if node not in renamed:
        renamed[node] = make_node(node.op, tuple([_rename(arg, renaming, renamed) for arg in node.args]), node.data)
    return renamed[node]


@memoize
def bind_variables(op: str, variables: tuple[Variable, ...], *bodies: Node) -> Node:
    """Return the binder `op` of `variables` over `bodies`, under names that depend only on the bodies' structure.

    The new indices are below those bound inside, so none is captured.
    """
    height = max(body.height for body in bodies)
    ignores_frames = op in ("event", "exists", "maximum")

    def bind_in_order(ordered: list[Variable]) -> Node:
        renaming = {
            old: make_variable(old.op, -height - offset, 0 if ignores_frames and old.op == "point" else old.frame)
            for offset, old in enumerate(ordered, 1)
        }
        renamed: dict[Node, Node] = {}
        return make_node(op, (*renaming.values(), *[_rename(body, renaming, renamed) for body in bodies]))

    return min(map(bind_in_order, _list_variable_orders(variables, bodies)), key=get_order)


def _list_variable_orders(variables: tuple[Variable, ...], bodies: tuple[Node, ...]) -> list[list[Variable]]:
    """Return the orders of `variables` that sort them by a signature which does not depend on their names."""
    if len(variables) == 1:
        return [list(variables)]
    subterms = [part for body in bodies for part in list_subterms(body) if part.op in ("entry", "exists", "equal")]
    iteration_hook.get()(len(variables) * len(subterms))
    classes: dict[tuple[Any, ...], list[Variable]] = {}
    for variable in variables:
        uses = sorted(
            part.args[0].order if part.op == "entry" else part.size for part in subterms if variable in part.free
        )
        classes.setdefault((variable.op, variable.frame, *uses), []).append(variable)
    groups = [classes[signature] for signature in sorted(classes)]
    if prod(factorial(len(group)) for group in groups) > MAX_VARIABLE_ORDERS:
        return [[variable for group in groups for variable in group]]
    return [[variable for group in choice for variable in group] for choice in product(*map(permutations, groups))]
