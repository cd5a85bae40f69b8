import json
import operator
import random
from fractions import Fraction as F

import pytest
import sympy

import exact
from exact import Frame, LimitError, Mass, Potential, SeparoidError, from_json, to_json

t, x = sympy.Symbol("t", positive=True), sympy.Symbol("x")
ABC = Frame(["a", "b", "é"])
MIXED = Frame([1, "1", None, 0.5, F(1, 3), ("a", (2,))])
XY = Frame.product(X=Frame(["u", "v"], name="X").refine({"u": ["u2", "u1"]}), Y=[1, 0])
LOW = XY.coarsen({"high": {"Y": 0}, "low": {"Y": 1}})
M = Mass(ABC, {("a", "b"): "1/3", ("a", "b", "é"): "2/3"})
WITNESS = exact.Argumentation(ABC, {"honest": (0.8, "a"), ("a", 1): (0.2, ["b", "é"])})

VALUES = [
    *(F(-6, 11), t / 3 + sympy.pi, exact.bottom, ABC, MIXED, XY, LOW, ABC.coarsen([["é"], ["b", "a"]])),
    *(XY[{"X": "v"}], MIXED[1, None], exact.empty, exact.everything, exact.family([LOW, XY.on("X")])),
    *(Potential(MIXED, range(6)), exact.Distribution(LOW, [t, 1 - t]), -1 * Potential(ABC, [1, 2, 3])),
    *(exact.MaxPotential(LOW, [t, 1]).transport(exact.bottom), exact.Possibility(ABC, [1, 0, 0.5])),
    *(exact.Ranking(ABC, [0, 2, "inf"]), exact.MinPossibility(ABC, [1, 0, 0.5])),
    *(M, 2 * M.unit(ABC) / M, M.unit(ABC) / M, exact.SetPotential(XY, {(): 1, ("v", 0): t}), Mass.unit(exact.bottom)),
    *(WITNESS, WITNESS * WITNESS, exact.MarkovTree({"a": LOW, 2: XY}, [("a", 2)])),
    exact.gaussian(x, 1, t),
    exact.Density(x, sympy.Piecewise((sympy.exp(-x), x >= 0), (0, True))),
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_round_trip(value):
    text = to_json(value)
    copy = from_json(text)
    assert json.loads(text)["format"] == 1
    assert (type(copy), copy, to_json(copy)) == (type(value), value, text)


def test_the_json_schema_of_a_mass():
    assert json.loads(to_json(M)) == {
        "format": 1,
        "type": "Mass",
        "frame": {"variables": [{"name": "", "labels": ["a", "b", "é"]}]},
        "values": [[["a", "b"], "1/3"], [["a", "b", "é"], "2/3"]],
    }


def test_very_long_numbers():
    value = F(1, 7**200_000)
    assert from_json(to_json(value)) == value


def test_a_users_semiring_is_named_when_reading():
    Tropical = exact.semiring(plus=max, times=operator.add, zero="-inf", one=0, name="Tropical")
    value = Tropical(ABC, {"a": -2, "b": 0.5})
    assert from_json(to_json(value), kinds=[Tropical]) == value
    with pytest.raises(SeparoidError, match="kinds="):
        from_json(to_json(value))


def test_text_as_an_editor_saves_it():
    text = json.dumps(json.loads(to_json(Potential(ABC, [1, 2, 3]))), indent=2, ensure_ascii=False)
    edited = "\ufeff" + text.replace("\n", "\r\n").replace('"2"', "0.1000000000000000000001")
    assert from_json(edited).values() == [1, F(10**21 + 1, 10**22), 3]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', '"format": 1'),
        ("1/3", "1/2", "total 7/6"),
        ('"values"', '"masses"', "'values' is missing"),
        ('"Mass"', '"Mas"', "did you mean Mass"),
        ("]]}", "]]", "<text>:1:.*not JSON"),
        ('"1/3"', '{"operation": "preview", "of": []}', "'preview' is not one of"),
    ],
)
def test_invalid_documents_name_the_cause(old, new, message):
    with pytest.raises(SeparoidError, match=message):
        from_json(to_json(M).replace(old, new))


def test_a_huge_power_is_rejected():
    with pytest.raises(LimitError):
        from_json(to_json(M).replace('"1/3"', '{"operation": "Pow", "of": ["10", "1e30"]}'))


def test_corrupted_documents_give_a_value_or_a_clear_error():
    def corrupt(data):
        if isinstance(data, dict | list) and data and rng.random() < 0.85:
            key = rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
            data[key] = corrupt(data[key])
            return data
        return rng.choice([None, 0, -1.5, "", "a", [], {}, [[]], True, [data], "1/0"])

    rng, rejected_count = random.Random(5), 0
    for text in [to_json(value) for value in VALUES] * 20:
        try:
            repr(from_json(json.dumps(corrupt(json.loads(text)))))
        except SeparoidError:
            rejected_count += 1
    assert rejected_count > 400


def test_a_model_round_trips():
    model = exact.Model([Potential(XY, range(6)), Potential(XY.on("Y"), [1, "1/3"])])
    assert from_json(to_json(model)).marginals({"X": "v"}) == model.marginals({"X": "v"})
