"""Formulas as plain data, rendered to HTML or LaTeX. A bare string is trusted; other nodes may hold users' text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup, escape

from exact.display.grids import escape_latex
from exact.messages import escape_unprintable


@dataclass(frozen=True)
class Upright:
    """Text in an upright font."""

    text: str


@dataclass(frozen=True)
class Italic:
    """A variable's name, in italics."""

    text: str


@dataclass(frozen=True)
class Script:
    """A subscript, or a superscript if `raised`."""

    content: Math
    raised: bool = False


type Math = "str | Upright | Italic | Script | list[Math]"

# fmt: off
LATEX_SYMBOLS = {
    "∨": r"\vee", "∧": r"\wedge", "∩": r"\cap", "∪": r"\cup", "∖": r"\setminus", "⊎": r"\uplus", "·": r"\cdot",
    "⊕": r"\oplus", "⊖": r"\ominus", "▷": r"\triangleright", "−": "-", "≤": r"\le", "≥": r"\ge", "≠": r"\ne",
    "⊆": r"\subseteq", "∈": r"\in", "∉": r"\notin", "⊥": r"\perp", "∣": r"\mid", "⇒": r"\Rightarrow", "¬": r"\neg",
    "∀": r"\forall", "∃": r"\exists", "∑": r"\sum\nolimits", "∏": r"\prod\nolimits", "⋁": r"\bigvee\nolimits",
    "⋃": r"\bigcup\nolimits", "∅": r"\emptyset", "↓": r"{\downarrow}", "ℰ": r"\mathcal{E}", "𝒰": r"\mathcal{U}",
    "𝟏": r"\mathbf{1}", "𝟎": r"\mathbf{0}", "′": r"\prime", "{": r"\{", "}": r"\}", "⇔": r"\Leftrightarrow",
    "⊇": r"\supseteq", "⊂": r"\subset", "⊃": r"\supset", "⊗": r"\otimes", "∘": r"\circ", "≡": r"\equiv",
    "∼": r"\sim", "↦": r"\mapsto", "⊤": r"\top", "ℝ": r"\mathbb{R}", "≈": r"\approx", "⊈": r"\nsubseteq",
    "≰": r"\nleq",
}
# fmt: on
_SUBSCRIPTED = re.compile(r"([^\W\d_])(?:(\d+|[a-z])|_(\w+)|\[(.+)\])")


def typeset_variable(name: str) -> Math:
    """Typeset the identifier `name`. Θ1, Λv, m_new and A[2] get a subscript."""
    stem = name.rstrip("′")
    primes = [Script(name[len(stem) :], raised=True)] * (stem != name)
    if match := _SUBSCRIPTED.fullmatch(stem):
        index = next(filter(None, match.groups()[1:]))
        return [Italic(match[1]), Script(Upright(index) if index.isdigit() else Italic(index)), *primes]
    return [Italic(stem), *primes]


def join_math(items: Iterable[Math], separator: Math = ", ") -> Math:
    """Return `items` with `separator` between them."""
    return [part for item in items for part in (separator, item)][1:]


def _flatten_math(math: Math) -> Iterator[str | Upright | Italic | Script]:
    if isinstance(math, list):
        for part in math:
            yield from _flatten_math(part)
    else:
        yield math


def render_html(math: Math) -> Markup:
    return Markup().join(map(_render_html_piece, _flatten_math(math)))


def _render_html_piece(piece: str | Upright | Italic | Script) -> Markup:
    match piece:
        case Script(content, raised):
            return Markup("<sup>{}</sup>" if raised else "<sub>{}</sub>").format(render_html(content))
        case Italic(text) if not text.isupper() or text.isascii():
            return Markup("<i>{}</i>").format(escape_unprintable(text))
        case Upright(text) | Italic(text):
            return escape(escape_unprintable(text))
    return escape(piece)


def render_latex_text(text: str) -> str:
    """Escape `text` for LaTeX, with its mathematical symbols, subscripts and superscripts in math mode."""
    return re.sub(r"[^\x00-\x7f]", lambda match: _render_latex_symbol(match[0]), escape_latex(text))


def _render_latex_symbol(character: str) -> str:
    position = {"<sub>": "_", "<super>": "^"}.get(unicodedata.decomposition(character).partition(" ")[0])
    if position and (plain := unicodedata.normalize("NFKC", character)).isascii():
        return f"${position}{{{plain}}}$"
    return f"${LATEX_SYMBOLS[character]}$" if character in LATEX_SYMBOLS else character


def render_latex(math: Math) -> str:
    """Render `math` as formulas between dollar signs with upright text between them. It needs amsmath and amssymb."""
    runs = groupby(_flatten_math(math), key=lambda piece: isinstance(piece, Upright))
    return "".join(
        "".join(render_latex_text(word.text) for word in run if isinstance(word, Upright))
        if is_text
        else _render_inline_formula([*run])
        for is_text, run in runs
    )


def _render_inline_formula(run: list[Math]) -> str:
    """Render `run` between dollar signs. Its leading and trailing spaces go outside, since TeX ignores them inside."""
    has_leading_space = isinstance(run[0], str) and run[0].startswith(" ")
    has_trailing_space = isinstance(run[-1], str) and run[-1].endswith(" ")
    return f"{' ' * has_leading_space}${_render_math_mode(run)}${' ' * has_trailing_space}"


def _render_math_mode(math: Math) -> str:
    """Render `math` for math mode, with an empty group between consecutive scripts."""
    parts: list[str] = []
    after_script = False
    for piece in _flatten_math(math):
        parts.append("{}" * (after_script and isinstance(piece, Script)) + _render_latex_piece(piece))
        after_script = isinstance(piece, Script)
    return re.sub(r" +(?=[ _^,)])", "", "".join(parts)).strip() or "{}"


def _render_latex_piece(piece: str | Upright | Italic | Script) -> str:
    match piece:
        case Script(content, raised):
            return f"{'^' if raised else '_'}{{{_render_math_mode(content)}}}"
        case Upright(text):
            return text if text.isascii() and text.isdigit() else rf"\text{{{render_latex_text(text)}}}"
        case Italic(text):
            if greek := re.fullmatch(r"\$(\\[A-Za-z]+)\$", escape_latex(text)):
                return greek[1] + " "
            return text if re.fullmatch("[A-Za-z]", text) else rf"\textit{{{render_latex_text(text)}}}"
    return "".join(LATEX_SYMBOLS[c] + " " if c in LATEX_SYMBOLS else c for c in piece)
