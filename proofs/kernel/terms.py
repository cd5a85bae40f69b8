"""The kernel's terms and their names. Start reading here, then `formulas`, `arithmetic`, `branch` and `rules`.

A term is a formula or a number. Equal terms are one object. A name stands for a world or for a subset of a frame:
constants have positive indices, bound names negative ones, and the world `HERE` has index 0. A formula in which
`HERE` is free is an event, and a number in which it is free is a function on worlds, such as a potential.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count
from typing import Any
from weakref import WeakValueDictionary
from zlib import crc32

from exact.errors import SeparoidError

MAX_TERM_SIZE = 20_000  # nodes, with the term expanded to a tree
MAX_NAME_INDEX = 10**6  # in a certificate; greater indices are placeholders


class CertificateError(SeparoidError):
    """A certificate does not prove its claim, or the claim is outside what the kernel can state."""


def require(condition: object, reason: str) -> None:
    """Raise `CertificateError` with `reason` unless `condition` is true."""
    if not condition:
        raise CertificateError(reason)


class KernelTerm:
    """A hash-consed formula, number or name.

    `free` maps each free world to a frame such that only the world's element of that frame matters. `signed` is false
    only for numbers that are never negative. `digest` is a hash that orders terms identically in every run.
    """

    __slots__ = ("__weakref__", "args", "binds", "digest", "free", "height", "op", "signed", "size")
    op: str
    args: tuple[Any, ...]
    binds: tuple[KernelTerm, ...]
    free: dict[KernelTerm, int]
    signed: bool
    height: int  # no name inside has an index below -height
    size: int
    digest: int


type Frame = int  # the join of the generators whose bits are set; 0 is the bottom
type Name = KernelTerm
type World = KernelTerm
type Subset = KernelTerm
type Formula = KernelTerm
type Number = KernelTerm

CONSTRUCTORS: dict[str, Callable[..., KernelTerm]] = {}
_interned_terms: WeakValueDictionary[tuple[str, tuple[Any, ...]], KernelTerm] = WeakValueDictionary()
_placeholder_indices = count(MAX_NAME_INDEX + 1)


def register_constructor[F: Callable[..., KernelTerm]](op: str) -> Callable[[F], F]:
    """Return a decorator that registers a function as the simplifying constructor of the operator `op`."""

    def register(function: F) -> F:
        CONSTRUCTORS[op] = function
        return function

    return register


def iter_children(args: tuple[Any, ...]) -> Iterator[KernelTerm]:
    """Yield the terms in `args`, flattening nested tuples."""
    for arg in args:
        if type(arg) is KernelTerm:
            yield arg
        elif type(arg) is tuple:
            yield from iter_children(arg)


def _compute_digest(arg: Any) -> int:
    """Return a hash of `arg` that is the same in every process."""
    if type(arg) is KernelTerm:
        return arg.digest
    return hash(tuple(map(_compute_digest, arg))) if type(arg) is tuple else crc32(str(arg).encode())


def make_term(
    op: str, *args: Any, uses: tuple[tuple[Name, Frame], ...] = (), binds: tuple[Name, ...] = (), signed: bool = False
) -> KernelTerm:
    """Return the unique term with the operator `op` and the operands `args`, without simplification.

    `uses` lists the names that the operator itself reads, and `binds` those that it binds in its subterms.
    """
    if node := _interned_terms.get((op, args)):
        return node
    node = KernelTerm()
    node.op, node.args, node.binds, node.signed, node.digest = op, args, binds, signed, _compute_digest((op, *args))
    node.height = max(0, -args[0]) if op in ("world", "subset") else 0
    node.size, node.free = 1, {name: frame for name, frame in uses if frame}
    for part in iter_children(args):
        node.size += part.size
        node.height = max(node.height, part.height)
        for name, frame in part.free.items():
            if name not in binds:
                node.free[name] = node.free.get(name, 0) | frame
    require(node.size <= MAX_TERM_SIZE, "a term is too large")
    return _interned_terms.setdefault((op, args), node)


@register_constructor("world")
def make_world(index: int) -> World:
    return make_term("world", index)


@register_constructor("subset")
def make_subset(index: int, frame: Frame) -> Subset:
    return make_term("subset", index, frame)


HERE = make_world(0)


def is_name(node: KernelTerm) -> bool:
    """Whether `node` is the name of a world or of a subset."""
    return node.op in ("world", "subset")


def reindex_name(name: Name, index: int) -> Name:
    """Return the name with the type of `name` and the given `index`."""
    return make_term(name.op, index, *name.args[1:])


def make_placeholder(prototype: Name = HERE) -> Name:
    """Return an unused name of the same type as `prototype`, to be bound after the body has been built."""
    return reindex_name(prototype, next(_placeholder_indices))


def get_frame(term: KernelTerm) -> Frame:
    """Return a frame on whose elements the event or function `term` is constant."""
    return term.free.get(HERE, 0)


def map_children(value: Any, transform: Callable[[KernelTerm], KernelTerm]) -> Any:
    """Return `value` with `transform` applied to each term in it, through any nesting of tuples."""
    if type(value) is KernelTerm:
        return transform(value)
    if isinstance(value, tuple):
        parts = [map_children(part, transform) for part in value]
        return tuple(parts) if type(value) is tuple else type(value)(*parts)
    return value


@lru_cache(maxsize=1 << 15)
def substitute_name(node: KernelTerm, old: Name, new: Name) -> KernelTerm:
    """Return `node` with `new` for each free occurrence of `old`. Raise `CertificateError` on variable capture."""
    if node is old:
        return new
    if old not in node.free or old is new:
        return node

    def substitute_in_child(part: KernelTerm) -> KernelTerm:
        if old in node.binds and not is_name(part):
            return part
        require(new not in node.binds or old not in part.free, "a name would be captured")
        return substitute_name(part, old, new)

    return CONSTRUCTORS[node.op](*map_children(node.args, substitute_in_child))


def evaluate_at(term: KernelTerm, point: World) -> KernelTerm:
    """Return the truth of the event `term`, or the value of the function `term`, at the world `point`."""
    return substitute_name(term, HERE, point)


def bind_name(name: Name, body: KernelTerm) -> tuple[Name, KernelTerm]:
    """Replace `name` in `body` by the first bound name that `body` does not contain. Return that name and the body."""
    bound = reindex_name(name, -body.height - 1)
    return bound, substitute_name(body, name, bound)


def sort_terms(nodes: Any) -> tuple[KernelTerm, ...]:
    """Return `nodes` in canonical order."""
    return tuple(sorted(nodes, key=lambda node: node.digest))
