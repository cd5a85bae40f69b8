from fractions import Fraction as F
from itertools import combinations
from xml.etree import ElementTree

import pytest
import sympy

from exact import Frame, Mass, Potential, Ranking, SeparoidError, draw_frames, judge_decimal
from exact.display.grids import format_latex_number, render_text_table
from exact.svg import render_partitions_svg, render_tree_svg

SVG = "{http://www.w3.org/2000/svg}"
SPECIAL_LABELS = ["<b>&", r"50% a_b\c$", "red\x1b[31m\n"]


def test_a_table_in_text_html_and_latex():
    p = Potential(Frame(["yes", "no"], name="rain"), ["1/3", 2])
    assert repr(p) == "rain  Potential\nyes   1/3\nno    2"
    assert [cell.text for cell in ElementTree.fromstring(p._repr_html_()).iter("td")] == ["yes", "1/3", "no", "2"]
    assert p.latex().splitlines()[1:4] == [r"rain & Potential \\", r"\hline", r"yes & $\frac{1}{3}$ \\"]
    assert r"$\infty$" in Ranking(p.domain, {"yes": 0}).latex()


def test_a_long_table_is_truncated_except_in_latex():
    p = Potential.unit(Frame(range(1000)))
    assert len(repr(p).splitlines()) == 66
    assert p.latex().count("$1$") == 1000


def test_wide_characters_are_aligned():
    assert render_text_table(["晴れ", "p"], [["abc", F(1)]]) == "晴れ  p\nabc   1"


@pytest.mark.parametrize("kind", [Potential, Mass])
def test_user_text_is_escaped(kind):
    value = kind(Frame(SPECIAL_LABELS), dict.fromkeys(SPECIAL_LABELS, "1/3"))
    assert "\x1b" not in repr(value) + repr(value.domain) + repr(value.domain[SPECIAL_LABELS])
    assert len(repr(value).splitlines()) == 4
    assert "<b>&" in next(ElementTree.fromstring(value._repr_html_()).iter("td")).text
    assert r"50\% a\_b\textbackslash{}c\$" in value.latex()


def test_names_of_symbols_are_escaped_in_latex():
    assert format_latex_number(sympy.Symbol("alpha_1") / 2) == r"\frac{\alpha_{1}}{2}"
    assert format_latex_number(sympy.Symbol("50%")) == r"\mbox{50\%}"


def test_partitions_are_drawn_as_coloured_blocks():
    picture = ElementTree.fromstring(render_partitions_svg([*SPECIAL_LABELS, "d"], {"<A>": [[0, 1, 3], [2]]}))
    _, wide, same, other = picture.iter(SVG + "rect")
    assert wide.get("fill") == same.get("fill") != other.get("fill")
    assert float(wide.get("width")) > 2 * float(same.get("width"))
    assert {"<b>&", "<A>"} <= {text.text for text in picture.iter(SVG + "text")}


def test_frames_are_drawn_over_their_common_worlds():
    both = Frame.product(X=["a", "b"], Y=[0, 1])
    drawing = draw_frames(X=both.on("X"), Y=both.on("Y"))
    assert repr(drawing).splitlines()[2] == "Y      (a, 0) (b, 0) | (a, 1) (b, 1)"
    assert len(list(ElementTree.fromstring(drawing._repr_svg_()).iter(SVG + "rect"))) == 7
    assert Frame(range(1000))._repr_svg_() is None


def test_the_nodes_of_a_tree_do_not_overlap():
    labels = {node: "<" * (node * 7 % 20) for node in range(30)}
    picture = ElementTree.fromstring(render_tree_svg(labels, [(node, node // 3) for node in range(1, 28)]))
    boxes = [[float(box.get(key)) for key in ("x", "y", "width")] for box in list(picture.iter(SVG + "rect"))[1:]]
    assert (len(boxes), len(list(picture.iter(SVG + "line")))) == (30, 27)
    assert all(x >= 0 and x + width <= float(picture.get("width")) for x, _, width in boxes)
    assert all(y != b or x + w <= a or a + v <= x for (x, y, w), (a, b, v) in combinations(boxes, 2))


def test_a_deep_tree_is_drawn():
    assert render_tree_svg(dict.fromkeys(range(3000), "n"), [(n, n + 1) for n in range(2999)]).count("<line") == 2999


@pytest.mark.parametrize(
    ("printed", "value", "judgement"),
    [
        ("0.250", "1/4", "exact"),
        ("0.667", "2/3", "rounded"),
        ("0.666", "2/3", "truncated"),
        ("0.6670", "2/3", "wrong"),
        ("0.334", "1/3", "wrong"),
        ("0.12", "1/8", "rounded"),
        ("0.13", "1/8", "rounded"),
        ("0.24", "1/4", "wrong"),
        ("-.66", "-2/3", "truncated"),
        ("0.66", "-2/3", "wrong"),
        ("0.00", "-0.009", "truncated"),
        ("66.7 %", "2/3", "rounded"),
        ("6.6e-1", "2/3", "truncated"),
        ("1/3", "0.3333", "wrong"),
        ("3.141", sympy.pi, "truncated"),
    ],
)
def test_printed_decimals_are_classified(printed, value, judgement):
    assert judge_decimal(printed, value) == judgement


def test_a_printed_decimal_must_be_text():
    with pytest.raises(SeparoidError, match="trailing zeros"):
        judge_decimal(0.5, "1/2")


def test_a_table_that_is_too_wide_becomes_paragraphs():
    header, rows = ["set", "mass", "bel", "pl"], [["{alpha, beta, gamma}", "1/3", "0.333333", "1"]]
    assert render_text_table(header, rows, width=80) == render_text_table(header, rows)
    assert render_text_table(header, rows, width=22).splitlines() == [
        "set: {alpha, beta,",
        "    gamma}",
        "  mass: 1/3",
        "  bel: 0.333333  pl: 1",
    ]
