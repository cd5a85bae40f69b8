"""Hypothesis strategies for values that satisfy the conditions of the theory, and for values that just violate them.

They draw the library's own types, and shrink to the fewest worlds, the fewest non-zero entries and small numbers.
"""

from collections.abc import Iterable
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from hypothesis import strategies as st

from counterexamples.configurations import generators
from exact.belief.potentials import Mass, SignedMass
from exact.claims.reference import partitions as blocks
from exact.claims.reference.partitions import Partition
from exact.errors import SeparoidError
from exact.frames.family import Family, family
from exact.frames.frame import Frame
from exact.valuations.potentials import Distribution, MaxPotential, Potential

MAX_WEIGHT = 6  # small integers make ties and exact cancellations common

FrameOrStrategy = Frame | st.SearchStrategy[Frame]
PotentialType = type[Potential] | type[MaxPotential]


class TreeOfFrames(NamedTuple):
    """A frame for each of the nodes 0, 1, ..., as `MarkovTree` and `is_join_tree` take them."""

    frames: tuple[Frame, ...]
    edges: tuple[tuple[int, int], ...]


@st.composite
def frames(draw: st.DrawFn, *, min_size: int = 1, max_size: int = 4) -> Frame:
    """Draw a frame with the elements 1 to n, for an n from `min_size` to `max_size`."""
    return _build_world_frame(_draw_size(draw, "max_size", max(1, min_size), max_size))


@st.composite
def partitions(draw: st.DrawFn, count: int, *, max_worlds: int = 6) -> tuple[Frame, ...]:
    """Draw `count` partitions of the same set of at most `max_worlds` worlds."""
    world_count = _draw_size(draw, "max_worlds", 1, max_worlds)
    return _to_library_frames(generators.draw_partition(_make_integer_source(draw), world_count) for _ in range(count))


@st.composite
def variables(draw: st.DrawFn, *names: str, max_size: int = 3) -> tuple[Frame, ...]:
    """Draw independent variables called `names`, each with at most `max_size` values."""
    return tuple(Frame(range(_draw_size(draw, "max_size", 1, max_size)), name=name) for name in names)


@st.composite
def commutative_families(draw: st.DrawFn, *, max_worlds: int = 12) -> Family:
    """Draw a commutative family on at most `max_worlds` worlds. It need not be distributive.

    Its members are coset partitions of an abelian group, closed under join and meet.
    """
    shape = generators.draw_shape(_make_integer_source(draw), _draw_size(draw, "max_worlds", 1, max_worlds))
    members = {generators.draw_cosets(_make_integer_source(draw), shape) for _ in range(draw(st.integers(1, 4)))}
    while (
        new_members := {
            operation(*pair) for pair in combinations(members, 2) for operation in (blocks.join, blocks.meet)
        }
        - members
    ):
        members |= new_members
    return family(_to_library_frames(sorted(members)))


@st.composite
def non_commuting_pairs(draw: st.DrawFn, *, max_worlds: int = 6) -> tuple[Frame, Frame]:
    """Draw two frames on at most `max_worlds` worlds that are not independent given their meet."""
    first, second = _to_library_frames(
        generators.draw_non_commuting_pair(_make_integer_source(draw), _draw_size(draw, "max_worlds", 3, max_worlds))
    )
    return first, second


@st.composite
def non_distributive_lattices(draw: st.DrawFn, *, max_worlds: int = 6) -> Family:
    """Draw a non-distributive lattice on at most `max_worlds` worlds: all joins of three frames, and the bottom.

    If three random frames generate a distributive lattice, the result is instead the diamond that the three two-block
    partitions of three blocks generate.
    """
    world_count = _draw_size(draw, "max_worlds", 3, max_worlds)
    lattice = family(
        _to_library_frames(generators.draw_partition(_make_integer_source(draw), world_count) for _ in range(3))
    )
    if not lattice.is_distributive:
        return lattice
    labels = [0, 1, 2, *(draw(st.integers(0, 2)) for _ in range(world_count - 3))]
    return family(
        _to_library_frames(
            generators.partition_by_label(label == isolated_label for label in labels) for isolated_label in range(3)
        )
    )


@st.composite
def non_markov_join_trees(draw: st.DrawFn, *, max_worlds: int = 6, max_nodes: int = 5) -> TreeOfFrames:
    """Draw a join tree that is not a Markov tree: frames 0 and 2 are not independent given frame 1 between them.

    It has at most `max_nodes` nodes, with frames on at most `max_worlds` worlds.
    """
    world_count, draw_integer = _draw_size(draw, "max_worlds", 3, max_worlds), _make_integer_source(draw)
    left, right = generators.draw_non_commuting_pair(draw_integer, world_count)
    middle = blocks.meet(left, right)
    finer = blocks.join(middle, generators.draw_partition(draw_integer, world_count))
    labels = [left, middle if blocks.independent([left, right], finer) else finer, right]
    edges = [(0, 1), (1, 2)]
    for node in range(3, _draw_size(draw, "max_nodes", 3, max_nodes)):
        edges.append((draw_integer(0, node - 1), node))
        labels.append(generators.draw_coarsening(draw_integer, labels[edges[-1][0]]))
    return TreeOfFrames(_to_library_frames(labels), tuple(edges))


@st.composite
def potentials(
    draw: st.DrawFn, frame: FrameOrStrategy | None = None, *, kind: PotentialType = Potential, zeros: bool | None = None
) -> Potential | MaxPotential:
    """Draw a `kind` of small integers on `frame`. It has a zero if `zeros` is True, and none if it is False."""
    domain = _draw_domain(draw, frame, 1)
    return kind(domain, _draw_weights(draw, domain.size, zeros))


@st.composite
def distributions(draw: st.DrawFn, frame: FrameOrStrategy | None = None, *, zeros: bool | None = None) -> Distribution:
    """Draw a distribution on `frame`. It has a zero if `zeros` is True, and none if it is False."""
    domain = _draw_domain(draw, frame, 2 if zeros else 1)
    weights = _draw_weights(draw, domain.size - 1, zeros)
    weights.insert(draw(st.integers(0, len(weights))), draw(st.integers(1, MAX_WEIGHT)))
    return Distribution(domain, [Fraction(weight, sum(weights)) for weight in weights])


@st.composite
def masses(
    draw: st.DrawFn, frame: FrameOrStrategy | None = None, *, dogmatic: bool | None = None, max_focal: int = 6
) -> Mass:
    """Draw a mass on `frame` with at most `max_focal` focal sets.

    The whole frame is not focal if `dogmatic` is True, and is focal if it is False.
    """
    domain = _draw_domain(draw, frame, 2 if dogmatic else 1)
    sets = st.integers(1, domain.full_mask - bool(dogmatic))
    full_set_weight = {domain.full_mask: draw(st.integers(1, MAX_WEIGHT))} if dogmatic is False else {}
    other_weights = st.dictionaries(
        sets, st.integers(1, MAX_WEIGHT), min_size=1 - len(full_set_weight), max_size=max_focal - len(full_set_weight)
    )
    weights = draw(other_weights) | full_set_weight
    return Mass.from_masks(domain, {mask: Fraction(weight, sum(weights.values())) for mask, weight in weights.items()})


@st.composite
def signed_masses(draw: st.DrawFn, frame: FrameOrStrategy | None = None, *, max_focal: int = 6) -> SignedMass:
    """Draw a signed mass on `frame` with at most `max_focal` focal sets, at least one of which has a negative value."""
    domain = _draw_domain(draw, frame, 2)
    first, *others = draw(st.lists(st.integers(1, domain.full_mask), min_size=2, max_size=max_focal, unique=True))
    denominator = draw(st.integers(1, MAX_WEIGHT))
    values = {mask: Fraction(draw(st.integers(-MAX_WEIGHT, MAX_WEIGHT)), denominator) for mask in others[1:]}
    values[first] = Fraction(-draw(st.integers(1, MAX_WEIGHT)), denominator)
    return SignedMass.from_masks(domain, values | {others[0]: 1 - sum(values.values())})


def _make_integer_source(draw: st.DrawFn) -> generators.IntegerSource:
    return lambda low, high: draw(st.integers(low, high))


def _draw_size(draw: st.DrawFn, option: str, minimum: int, maximum: int) -> int:
    """Draw an integer from `minimum` to `maximum`. `option` names the argument that is at fault if there is none."""
    if maximum < minimum:
        raise SeparoidError(f"there is no such value with {option}={maximum}; allow at least {minimum}")
    return draw(st.integers(minimum, maximum))


def _build_world_frame(count: int) -> Frame:
    return Frame(range(1, count + 1))


def _to_library_frames(bitmask_partitions: Iterable[Partition]) -> tuple[Frame, ...]:
    return tuple(
        (worlds := _build_world_frame(sum(partition).bit_length())).coarsen(
            [worlds.get_labels(block) for block in partition]
        )
        for partition in bitmask_partitions
    )


def _draw_domain(draw: st.DrawFn, frame: FrameOrStrategy | None, min_size: int) -> Frame:
    """Return `frame`, or draw one if it is a strategy or None. The result has at least `min_size` elements."""
    if frame is None:
        return draw(frames(min_size=min_size))
    if not isinstance(frame, Frame):
        return draw(frame.filter(lambda drawn: drawn.size >= min_size))
    if frame.size < min_size:
        raise SeparoidError(f"there is no such value on a frame of one element; give a frame of at least {min_size}")
    return frame


def _draw_weights(draw: st.DrawFn, count: int, zeros: bool | None) -> list[int]:
    """Draw `count` small integers, with a zero if `zeros` is True and with none if it is False."""
    weight = st.integers(int(zeros is False), MAX_WEIGHT)
    weights = [draw(weight) for _ in range(count - bool(zeros))]
    if zeros:
        weights.insert(draw(st.integers(0, len(weights))), 0)
    return weights
