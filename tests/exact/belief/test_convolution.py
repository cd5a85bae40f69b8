from fractions import Fraction

import numpy as np
import pytest

from exact import Frame, LimitError, Mass, SetPotential, dempster
from exact.belief import convolution
from exact.belief.lattices import AllSubsets, ClosedSets, select_dtype
from exact.belief.weights import PackedWeights, canonicalize_weights, decode_weight

METHODS = [convolution.convolve_by_batches, convolution.convolve_by_commonalities]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("bits", [3, 26, 29, 31, 62, 128])
def test_each_method_equals_the_pairwise_loop(generator, method, bits):
    for size in (1, 2, 5, 9):
        for signed in (False, True):
            left, right = (generator.draw_weights(size, 25, bits=bits, empty=True, signed=signed) for _ in range(2))
            result = method(left, right, size)
            assert dict(result) == convolution.convolve_by_pairs(left, right, size)
            assert {type(weight) for weight in result.values()} <= {int}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("total", [2**62 - 1, 2**62, 2**63 - 1, 2**63, 2**63 + 1, 2**64])
@pytest.mark.parametrize("sign", [1, -1])
def test_sums_at_the_int64_boundary(method, total, sign):
    left, right = {0b011: sign * (total - 5), 0b101: sign * 5}, {0b001: 1}
    assert dict(method(left, right, 3)) == {0b001: sign * total}
    assert select_dtype(left, right) is (np.int64 if total < 2**63 else object)


def test_a_packed_result_is_read_and_reused_like_a_dictionary(generator):
    frame = Frame(range(8))
    m, n = generator.draw_mass(frame, 60, bits=20), generator.draw_mass(frame, 60, bits=20)
    packed = dempster(m, n)
    unpacked = Mass.from_masks(frame, packed.masks())
    assert isinstance(packed.get_weights_on(frame), PackedWeights)
    assert [packed[frame.get_labels(s)] for s in range(256)] == [unpacked[frame.get_labels(s)] for s in range(256)]
    assert (packed * packed, packed.bel(), hash(packed)) == (unpacked * unpacked, unpacked.bel(), hash(unpacked))


@pytest.mark.parametrize("size", [1, 4, 7, 70])
def test_closed_sets_sum_over_supersets_and_invert(generator, size):
    for count in (0, 1, 3, 6, 6, 6):
        weights = generator.draw_weights(size, count, empty=True, signed=True)
        lattice = ClosedSets(weights, size)
        assert {a & b for a in lattice.sets for b in lattice.sets} == set(lattice.sets) >= set(weights)
        sums = lattice.apply_zeta_transform(lattice.to_array(weights))
        assert list(sums) == [sum(w for t, w in weights.items() if t & s == s) for s in lattice.sets]
        assert lattice.to_weights(lattice.apply_moebius_transform(sums)) == weights


def test_coprime_denominators_are_not_merged():
    values = {i: Fraction(1, 2**61 + i) for i in range(200)}
    weights, denominator = canonicalize_weights(values, 3)
    assert denominator == 1
    assert {i: 3 * decode_weight(weight) for i, weight in weights.items()} == values


def test_oversized_operations_raise_limit_errors(generator):
    with pytest.raises(LimitError, match="24 elements"):
        AllSubsets(25)
    with pytest.raises(LimitError, match="different intersections"):
        ClosedSets(generator.draw_weights(100, 300), 100)
    large = SetPotential.from_weights(Frame(range(100)), generator.draw_weights(100, 5000))
    with pytest.raises(LimitError, match="25,000,000 pairs"):
        large * large
    wide = SetPotential.from_weights(Frame(range(20_000)), generator.draw_weights(20_000, 1000))
    with pytest.raises(LimitError, match="GiB"):
        wide * wide


def test_small_sets_on_a_large_frame_are_within_the_limits():
    frame = Frame.product({f"X{n}": [0, 1] for n in range(16)})
    m = Mass.from_masks(frame, {1 << n: Fraction(1, 400) for n in range(400)})
    assert dempster(m, m) == m
