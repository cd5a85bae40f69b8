"""Families of weighted outcomes: small supports, and the uniform distributions of linear algebra."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, product
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

MAX_EXHAUSTIVE_ROWS = 140_000  # a larger family is sampled
CHUNK_ROWS = 16_384


class Outcomes(NamedTuple):
    """Candidates, one in each row. The outcome j has the weight `weights[row, j]`.

    `classes[f, row, j]` is the bitmask of the outcomes on which the frame f has the same value as on j.
    `counts[f, row]` is the number of its values.
    """

    classes: Array
    counts: Array
    weights: Array

    def select(self, rows: Array | slice) -> Outcomes:
        return Outcomes(self.classes[:, rows], self.counts[:, rows], self.weights[rows])


def generate_families(frame_count: int, random: np.random.Generator, round_index: int) -> Iterator[Outcomes]:
    """Yield candidates for `frame_count` frames, cheapest first. After round 0, only samples of large families."""
    families = [
        (_list_partitions(2), [[1, 1]]),
        (_list_subspaces(2, 2), [[1] * 4]),
        (_list_partitions(2), [[1, 2], [1, 7]]),
        (_list_partitions(3), [[1, 1, 1], [1, 1, 2], [1, 2, 2]]),
        (_list_subspaces(3, 2), [[1] * 9]),
        (_list_subspaces(2, 3), [[1] * 8]),
        (_list_partitions(4), [[1] * 4]),
    ]
    for partitions, weights in families:
        yield from _assign_partitions(partitions, np.array(weights), frame_count, random, round_index)
    for outcome_count in range(4, min(8, 2**frame_count) + 1):
        yield from _select_binary_outcomes(outcome_count, frame_count, random, round_index)
    if frame_count == 4:
        yield from _select_binary_outcomes(16, frame_count, random, round_index)
    if frame_count > 4:
        for prime, dimension in ((2, 4), (3, 3)):
            weights = [[1] * prime**dimension]
            partitions = _list_subspaces(prime, dimension)
            yield from _assign_partitions(partitions, np.array(weights), frame_count, random, round_index)


def make_classes(labels: Array) -> Array:
    """Return for each outcome, along the last axis, the bitmask of the outcomes with the same label."""
    outcome_count = labels.shape[-1]
    dtype = np.min_scalar_type((1 << outcome_count) - 1)
    classes = np.zeros(labels.shape, dtype)
    for outcome in range(outcome_count):
        classes |= (labels == labels[..., outcome, None]).astype(dtype) << outcome
    return classes


def make_grid(frame_count: int) -> Array:
    """Return the value of each of `frame_count` binary variables on each tuple of values."""
    return np.arange(1 << frame_count) >> np.arange(frame_count)[:, None] & 1


@cache
def list_binary_supports(outcome_count: int, frame_count: int) -> Array:
    """Return the sets of `outcome_count` binary tuples, once each up to swapping the two values of a variable."""
    rests = combinations(range(1, 1 << frame_count), outcome_count - 1)
    supports = np.array([(0, *rest) for rest in rests])
    codes = [(1 << (supports ^ supports[:, [column]])).sum(axis=1) for column in range(outcome_count)]
    return np.asarray(supports[codes[0] == np.min(codes, axis=0)])


@cache
def _list_partitions(outcome_count: int) -> Array:
    labellings = [[0]]
    for _ in range(outcome_count - 1):
        labellings = [[*labels, label] for labels in labellings for label in range(max(labels) + 2)]
    return make_classes(np.array(labellings))


@cache
def _list_subspaces(prime: int, dimension: int) -> Array:
    """Return the partitions of GF(`prime`)^`dimension` by the values of linear maps, one for each kernel."""
    vectors = np.array(list(product(range(prime), repeat=dimension)))
    forms = np.unique(make_classes(vectors @ vectors.T % prime), axis=0)
    partitions = forms
    for _ in range(dimension - 1):
        partitions = np.unique((partitions[:, None] & forms).reshape(-1, len(vectors)), axis=0)
    return partitions


def _iterate_choices(sizes: Sequence[int], random: np.random.Generator, round_index: int) -> Iterator[Array]:
    """Yield chunks of index tuples below `sizes`: all of them in the first round, or samples if there are too many."""
    total = np.prod(sizes, dtype=float)
    if total > MAX_EXHAUSTIVE_ROWS:
        yield random.integers(0, np.array(sizes)[:, None], (len(sizes), CHUNK_ROWS))
    elif round_index == 0:
        for start in range(0, int(total), CHUNK_ROWS):
            yield np.array(np.unravel_index(np.arange(start, min(start + CHUNK_ROWS, int(total))), sizes))


def count_values(classes: Array) -> Array:
    """Return the number of different classes along the last axis."""
    earlier = (1 << np.arange(classes.shape[-1], dtype=classes.dtype)) - 1
    return np.asarray((classes & earlier == 0).sum(axis=-1))


def _assign_partitions(
    partitions: Array, weights: Array, frame_count: int, random: np.random.Generator, round_index: int
) -> Iterator[Outcomes]:
    """Yield the ways to give each frame one of the `partitions`, with one row of `weights`."""
    counts = count_values(partitions)
    for choices in _iterate_choices([len(weights), *[len(partitions)] * frame_count], random, round_index):
        if frame_count > 6 and len(partitions) ** frame_count > MAX_EXHAUSTIVE_ROWS:
            # Among many frames, most counterexamples leave most of them trivial.
            choices[1:][random.random(choices[1:].shape) > 4 / frame_count] = counts.argmin()
        yield Outcomes(partitions[choices[1:]], counts[choices[1:]], weights[choices[0]])


def _select_binary_outcomes(
    outcome_count: int, frame_count: int, random: np.random.Generator, round_index: int
) -> Iterator[Outcomes]:
    """Yield the distributions of binary variables on `outcome_count` tuples, with the weights 1 and 2."""
    if frame_count <= 5 and comb((1 << frame_count) - 1, outcome_count - 1) <= MAX_EXHAUSTIVE_ROWS // 4:
        labels = make_grid(frame_count)[:, list_binary_supports(outcome_count, frame_count)]
    else:
        labels = random.integers(0, 2, (frame_count, CHUNK_ROWS, outcome_count), np.uint8)
    classes, weights = make_classes(labels), make_grid(outcome_count).T[:-1] + 1
    counts = count_values(classes)
    for supports, rows in _iterate_choices([labels.shape[1], len(weights)], random, round_index):
        yield Outcomes(classes[:, supports], counts[:, supports], weights[rows])
