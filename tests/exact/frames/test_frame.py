import pickle
import random

import numpy as np
import pytest

from exact import Event, Frame, LimitError, Potential, SeparoidError, bottom, commute, independent, transport
from exact.claims.reference import partitions
from exact.frames.projections import compute_element_images, compute_projection, transport_masks
from exact.frames.structure import are_aligned

ABC = Frame(["a", "b", "c"])
XY = Frame.product(X=["a", "b"], Y=[0, 1, 2])


def test_frames_from_the_same_labels_are_equal_in_any_order():
    other = Frame(["c", "a", "b"])
    assert Frame(["a", "b", "c"]) == ABC == other
    assert not are_aligned(ABC, other)
    assert other.labels == ("c", "a", "b")
    assert (Potential(ABC, [1, 2, 3]) * Potential(other, [30, 10, 20])).values() == [10, 40, 90]


@pytest.mark.parametrize(
    "other", [Frame(["a", "b"]), Frame(["a", "b", "c"], name="X"), Frame(["a", "b", "d"]).coarsen([["a"], ["b", "d"]])]
)
def test_unrelated_frames_say_how_to_relate_them(other):
    assert other != ABC
    assert other["a"] != ABC["a"]
    for operation in (ABC.__or__, ABC.__and__, ABC.__le__, Potential.unit(ABC).transport, ABC["a"].transport):
        with pytest.raises(SeparoidError, match=r"no common refinement.*Frame\.product.*refine"):
            operation(other)


def test_one_name_with_two_lists_of_labels_is_rejected():
    with pytest.raises(SeparoidError, match="no common refinement"):
        XY | Frame([0, 1], name="Y")


def test_refinings_compose():
    fine = ABC.refine({"a": ["a1", "a2"]})
    finer = fine.refine({"a2": ["x", "y"], "c": ["z"]})
    assert finer.labels == ("a1", "x", "y", "b", "z")
    assert ABC < fine < finer
    assert transport(ABC["a"], finer).labels == ("a1", "x", "y")
    assert finer.coarsen([["a1", "x", "y"], ["b"], ["z"]]) == ABC
    with pytest.raises(SeparoidError, match="no common refinement"):
        fine | ABC.refine({"b": ["b1", "b2"]})


def test_a_product_of_400_variables_is_never_enumerated():
    whole = Frame.product({f"v{i}": ["no", "yes"] for i in range(400)})
    left, right = whole.on(*whole.names[:250]), whole.on(*whole.names[200:])
    parity = whole.on("v0", "v1").coarsen([[("no", "no"), ("yes", "yes")], [("no", "yes"), ("yes", "no")]])
    assert whole.size == 2**400
    assert {left | right, whole} == {whole}
    assert (left & right).size == 2**50
    assert commute(left, right)
    assert not independent(left, right)
    assert parity <= left
    assert parity & right == bottom
    assert independent(parity, whole.on(*whole.names[1:]))
    assert whole.get_label(whole.get_index(("yes",) * 400)) == ("yes",) * 400
    assert ("no",) * 400 in whole
    for enumerate_frame in (len, list, Potential.unit, lambda frame: frame.labels, lambda frame: frame[{"v0": "no"}]):
        with pytest.raises(LimitError):
            enumerate_frame(whole)


def test_each_kind_of_key_is_resolved():
    assert XY["a", 1].labels == XY[{"Y": 1, "X": "a"}].labels == (("a", 1),)
    assert XY[{"Y": [0, 2], "X": "b"}] == XY[("b", 0), ("b", 2)]
    assert XY[XY.on("X")["a"]].labels == (("a", 0), ("a", 1), ("a", 2))
    assert not XY[()]
    assert not bottom[()]
    strings = Frame(["12", "21", "1", "2"])
    assert strings["12"].labels == ("12",)
    assert strings[iter(["21", "1"])].labels == ("21", "1")
    low = ABC.coarsen({"low": ["a", "b"], "high": ["c"]})
    assert low["low"] == low["b", "a"] == ABC["a", "b"]
    assert low.get_index("b") == 0
    assert "low" in low
    assert "a" in ABC["a", "b"]
    assert ABC["c"] in low
    assert ABC["a"] not in low


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: Frame("abc"), "not a list of labels"),
        (lambda: Frame([]), "at least one"),
        (lambda: Frame(["a", "a"]), "'a' is given twice"),
        (lambda: Frame([["a"]]), "use strings"),
        (lambda: Frame(range(10**12)), "limit"),
        (lambda: Frame.product([ABC, ABC]), "give each variable a name"),
        (lambda: Frame(["red", "green"])["gren"], "did you mean green"),
        (lambda: Frame([1, 2])["1"], "did you mean 1"),
        (lambda: ABC["ab"], r"'ab' is not an element of the frame \{a, b, c\}"),
        (lambda: XY["a", 3], "3 is not a value of Y"),
        (lambda: XY["a"], r"give a tuple like \('a', 0\)"),
        (lambda: XY.on("Z"), r"not one of the variables \{X, Y\}"),
        (lambda: XY.on(["X"]), "not one of the variables"),
        (lambda: XY.on("X", "X"), "named twice"),
        (lambda: XY.get_index({"X": "a"}), "meets 3 elements"),
        (lambda: XY.on("X")[XY["a", 0]], "not a union of elements"),
        (lambda: XY.refine({}), "refine a variable before"),
        (lambda: ABC.refine({"a": ["b", "x"]}), "'b' is given twice"),
        (lambda: ABC.refine({"a": "xy"}), "not a list of labels"),
        (lambda: ABC.coarsen([["a", "b"], ["b", "c"]]), "'b' is in two blocks"),
        (lambda: ABC.coarsen([["a", "b"]]), "'c' is in no block"),
        (lambda: ABC.coarsen([["a", "b", "c"], []]), "block 2 is empty"),
        (lambda: compute_projection(XY.on("X"), XY), "not coarser"),
    ],
)
def test_invalid_calls_name_the_cause(invalid_call, message):
    with pytest.raises(SeparoidError, match=message):
        invalid_call()


def test_frames_are_immutable_and_can_be_pickled():
    frame = XY.coarsen({"few": {"Y": [0, 1]}, "many": {"Y": 2}})
    copy = pickle.loads(pickle.dumps(frame))
    assert {copy} == {frame}
    assert copy.labels == ("few", "many")
    with pytest.raises(AttributeError):
        frame.size = 3
    with pytest.raises(ValueError, match="read-only"):
        frame.blocks[0] = 1


@pytest.mark.parametrize("size", [63, 64, 65, 300])
def test_large_frames_agree_with_the_reference_partitions(size):
    rng = random.Random(size)
    worlds = Frame(range(size))
    for count in (2, size // 2, 3 * size):
        block_arrays = [np.array([rng.randrange(count) for _ in range(size)]) for _ in range(2)]
        a, b = (worlds.coarsen([np.flatnonzero(o == k).tolist() for k in set(o)]) for o in block_arrays)
        x, y, either, both = (tuple(sorted(compute_element_images(frame, worlds))) for frame in (a, b, a | b, a & b))
        assert (either, both) == (partitions.join(x, y), partitions.meet(x, y))
        assert commute(a, b) == partitions.independent([x, y], both)
        masks = [rng.getrandbits(a.size) & rng.getrandbits(a.size) for _ in range(5)]
        for mask, moved in zip(masks, transport_masks(masks, a, b), strict=True):
            event = sum(1 << world for block in Event(a, mask).labels for world in block)
            assert worlds.get_mask(Event(b, moved)) == partitions.saturate(event, y)
