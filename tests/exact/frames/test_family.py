import pytest

from exact import Family, Frame, LimitError, SeparoidError, UndefinedError, bottom, compatible_frames, family


def parse_partitions(worlds, *texts):
    return [Frame(list(worlds)).coarsen([list(block) for block in text.split("|")]) for text in texts]


def test_products_form_a_distributive_commutative_lattice():
    whole = Frame.product({name: [0, 1] for name in "VWXYZ"})
    frames = family(whole.on(name) for name in whole.names)
    assert len(frames) == 32
    assert frames.is_distributive
    assert frames.is_commutative
    assert frames == Family(frames)


def test_the_diamond_commutes_but_is_not_distributive():
    frames = family(parse_partitions("1234", "12|34", "13|24", "14|23"))
    assert (len(frames), frames.is_commutative, frames.is_distributive) == (5, True, False)


def test_the_meet_in_a_family_may_be_coarser_than_that_of_partitions():
    a, b, meet = parse_partitions("1234", "12|3|4", "1|2|34", "12|34")
    frames = family([a, b])
    assert a & b == meet
    assert frames.meet(a, b) == bottom
    assert frames.is_distributive
    assert not frames.is_commutative
    assert family([a, b, meet]).is_commutative
    with pytest.raises(SeparoidError, match="not in the family"):
        frames.meet(a, meet)


def test_a_family_needs_its_joins_but_no_bottom():
    a, b = parse_partitions("123", "12|3", "1|23")
    with pytest.raises(SeparoidError, match=r"Definition 2\.5 fails"):
        Family([a, b])
    frames = Family([a, b, a | b])
    assert not (frames.is_lattice or frames.is_distributive or frames.is_commutative)
    with pytest.raises(UndefinedError, match="add bottom"):
        frames.meet(a, b)


def test_an_oversized_family_is_rejected():
    with pytest.raises(LimitError):
        family(Frame([0, 1], name=f"v{i}") for i in range(40))


FRAMES = {"one": ["*"], "A": ["a", "A"], "B": ["b", "B"], "W": [1, 2, 3]}
REFININGS = {
    ("one", "A"): {"*": ["a", "A"]},
    ("one", "B"): {"*": ["b", "B"]},
    ("A", "W"): {"A": [3], "a": [1, 2]},
    ("B", "W"): {"b": [1], "B": [2, 3]},
}


def test_frames_related_by_refinings():
    frames = compatible_frames(FRAMES, REFININGS)
    assert frames["A"]["a"] & frames["B"]["B"] == frames["W"][2]
    assert Family(frames.values()) == family([frames["A"], frames["B"]])


@pytest.mark.parametrize(
    ("frames", "refinings", "message"),
    [
        ({}, {("A", "W"): {"a": [1, 2], "A": [2, 3]}}, "from A to W is not a refining: 2 is in two blocks"),
        ({}, {("A", "W"): {"a": [1, 2, 3]}}, "'A' is not split"),
        ({}, {("A", "V"): {}}, "'V' is not one of the frames"),
        ({}, {("A", "A"): {"a": ["A"], "A": ["a"]}}, r"2\.3 fails"),
        ({}, {("A", "B"): {"a": ["b"], "A": ["B"]}}, r"2\.3 fails: there are two different refinings from A to W"),
        ({}, {("B", "W"): {"b": [1, 2], "B": [3]}}, r"2\.4 fails: A and B"),
        ({"C": ["c", "C"]}, {}, r"2\.5 fails: C and W have no common refinement"),
        ({"W": [1, 2, 3, 4]}, {("A", "W"): {"a": [1, 2, 4], "A": [3]}, ("B", "W"): {"b": [1, 4], "B": [2, 3]}}, "3.2"),
        ({"C": ["c", "C"]}, {("C", "W"): {"c": [1, 3], "C": [2]}}, "no refining from one to C"),
    ],
)
def test_each_failure_of_definition_2_has_its_reason(frames, refinings, message):
    with pytest.raises(SeparoidError, match=message):
        compatible_frames(FRAMES | frames, REFININGS | refinings)
