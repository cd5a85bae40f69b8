"""Tables as plain text, HTML and LaTeX. A cell is a number or a user's text, which is escaped."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from fractions import Fraction
from html import escape
from itertools import islice
from textwrap import TextWrapper

lazy import sympy

from exact.messages import escape_to_one_line, measure_text_width
from exact.numbers import Number, exact_text, format_short, is_symbolic, replace_long_integers

type Rows = Iterable[Sequence[Number | str]]
type Grid = tuple[Sequence[str], Rows]

MAX_DISPLAYED_ROWS = 64

_PLAIN_NAME_PATTERN = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")

_LATEX_ESCAPES = str.maketrans(
    {symbol: "\\" + symbol for symbol in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"…": r"\dots{}", "×": r"$\times$", "∅": r"$\emptyset$", "≈": r"$\approx$", "∞": r"$\infty$", "−": "$-$"}
    | {"∨": r"$\vee$", "∧": r"$\wedge$", "≤": r"$\le$", "≥": r"$\ge$", "∩": r"$\cap$", "∪": r"$\cup$"}
    | {
        letter: f"$\\{name}$"
        for letter, name in zip(
            "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "  # noqa: SIM905
            "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
            strict=True,
        )
    }
)


class Tabular(ABC):
    """A value that shows as a table in a terminal, in a notebook and in LaTeX."""

    @abstractmethod
    def grid(self) -> Grid:
        """Return the header and the rows."""

    def __repr__(self) -> str:
        return render_text_table(*_truncate_rows(*self.grid()))

    def _repr_html_(self) -> str:
        return render_html_table(*_truncate_rows(*self.grid()))

    def latex(self) -> str:
        """Return a LaTeX tabular of all the exact values."""
        return render_latex_table(*self.grid())


def _truncate_rows(header: Sequence[str], rows: Rows) -> Grid:
    """Return `header` and the first `rows`, with a row of ellipses if there are more."""
    shown = list(islice(rows, MAX_DISPLAYED_ROWS + 1))
    return header, shown if len(shown) <= MAX_DISPLAYED_ROWS else [*shown[:-1], ["…"] * len(header)]


def format_cell(cell: Number | str) -> str:
    """Format `cell` on one line, with a short decimal in place of a very long fraction."""
    if isinstance(cell, str):
        return escape_to_one_line(cell)
    if cell in (math.inf, -math.inf):
        return "∞" if cell > 0 else "-∞"
    return format_cell(str(cell) if isinstance(cell, bool) else format_short(cell))


def render_text_table(header: Sequence[str], rows: Rows, *, width: int | None = None) -> str:
    """Render `header` and `rows` as aligned columns or, if these exceed `width`, as a paragraph for each row."""
    lines = [[format_cell(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(measure_text_width, column)) for column in zip(*lines, strict=True)]
    if width and sum(widths) + 2 * (len(widths) - 1) > width:
        return "\n".join(_render_row_paragraph(lines[0], line, width) for line in lines[1:])
    return "\n".join(
        "  ".join(
            cell + " " * (width - measure_text_width(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def _render_row_paragraph(header: Sequence[str], row: Sequence[str], width: int) -> str:
    """Render each cell of `row` after its heading in `header`, in lines of at most `width` columns where possible."""
    first, *others = (f"{heading}: {cell}" if heading else cell for heading, cell in zip(header, row, strict=True))
    lines = [first]
    for cell in others:
        if len(lines) > 1 and measure_text_width(lines[-1] + cell) + 2 <= width:
            lines[-1] += "  " + cell
        else:
            lines.append("  " + cell)
    return "\n".join(wrap_text(line, width) for line in lines)


def wrap_text(text: str, width: int | None) -> str:
    """Break each line of `text` that exceeds `width` at spaces, and indent its continuation. No word is split."""
    if not width:
        return text
    wrapper = TextWrapper(width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, text.split("\n")))


def render_html_table(header: Sequence[str], rows: Rows) -> str:
    """Render `header` and `rows` as an HTML table, with all text escaped."""

    def render_row(tag: str, cells: Sequence[Number | str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(format_cell(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(render_row("td", row) for row in rows)
    # The classes keep a notebook from reading the text between two dollar signs as mathematics.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<thead>{render_row('th', header)}</thead><tbody>{body}</tbody></table>"


def escape_latex(text: str) -> str:
    """Return `text` on one line, with LaTeX's special characters and common Unicode symbols replaced by commands."""
    return format_cell(text).translate(_LATEX_ESCAPES)


def format_latex_number(value: Number) -> str:
    """Format `value` exactly, for LaTeX's math mode."""
    if is_symbolic(value):
        # sympy passes the name of a symbol through as LaTeX, so any but a plain name is set as text.
        escaped_names = {
            s: rf"\mbox{{{escape_latex(str(s))}}}"
            for s in value.free_symbols
            if not _PLAIN_NAME_PATTERN.fullmatch(str(s))
        }
        return str(sympy.latex(replace_long_integers(value), symbol_names=escaped_names))
    if value in (math.inf, -math.inf):
        return r"\infty" if value > 0 else r"-\infty"
    if isinstance(value, bool) or not isinstance(value, int | Fraction):
        return rf"\mbox{{{escape_latex(str(value))}}}"
    numerator, slash, denominator = exact_text(abs(Fraction(value))).partition("/")
    return ("-" if value < 0 else "") + (rf"\frac{{{numerator}}}{{{denominator}}}" if slash else numerator)


def render_latex_table(header: Sequence[str], rows: Rows) -> str:
    """Render `header` and `rows` as a LaTeX tabular, with exact numbers and escaped text."""

    def render_row(cells: Sequence[Number | str]) -> str:
        return (
            " & ".join(escape_latex(c) if isinstance(c, str) else f"${format_latex_number(c)}$" for c in cells) + r" \\"
        )

    opening = rf"\begin{{tabular}}{{{'l' * len(header)}}}"
    return "\n".join([opening, render_row(header), r"\hline", *map(render_row, rows), r"\end{tabular}"])
