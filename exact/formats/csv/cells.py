"""The syntax of one cell of a table: a number, a set of names, or a marker of a missing value."""

import re
import reprlib
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from exact.errors import SeparoidError, SourceLocation
from exact.numbers import parse_ratio

type Member = str | tuple[str, ...]
type Members = tuple[Member, ...] | None  # None is the whole frame
type Row = tuple[Cell, ...]

WHOLE_FRAME_SIGNS = {"*", "Θ", "Ω"}
EMPTY_SET_SIGNS = {"∅", "Ø", "ø", "⌀", "()"}
_ZERO_SIGNS = {"", "-", "–", "—"}
_MISSING_VALUE = re.compile(
    r"(?i)[<(\[]?(n\.?[ /]?[ad]\.?|k\.a\.|na[nt]|nul+|none|nil|missing|blank|undefined|unk(nown)?|no (data|answer)"
    r"|not (available|applicable|known|recorded)|\\N|[-–—?._…]+|-9{2,}(\.0+)?|#[\w/]+[!?]|#n/?[av])[>)\]]?"
)
_TOTAL_LABEL = re.compile(r"(?i)((grand |sub-?)?totaa?l[es]?|s[ou]m(me|m?a)?|gesamt|итого|合计|合計|[Σ∑]):?")
_TOKEN = re.compile(r"[(),;|∪]|[^(),;|∪]+")
_QUOTED = re.compile(r"""'.*'|".*"|‘.*’|“.*”""")
_BRACKETED = re.compile(r"\{.*\}|\[[^][]*\]")
_NOT_A_SET = re.compile(r".*[{}\x00-\x1f\x7f-\x9f].*|[<⟨][^<>⟨⟩,]*,[^<>⟨⟩]*[>⟩]")
_HALF_OPEN_INTERVAL = re.compile(r"\([^][(),]+,[^][(),]+\]|\[[^][(),]+,[^][(),]+\)")
_CALL = re.compile(r"(?:m|c|set|frozenset)\((.*)\)")  # as a paper, R and Python print a set
_LATEX_COMMAND = re.compile(r"\\([{}]|(?:Theta|Omega|emptyset|varnothing|cup)\b)")
_LATEX_SIGNS = {"Theta": "Θ", "Omega": "Ω", "emptyset": "∅", "varnothing": "∅", "cup": "∪", "{": "{", "}": "}"}
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


class Cell(NamedTuple):
    """The normalised text of a cell. `column` counts cells from 1, as a spreadsheet does."""

    text: str
    file: str
    line: int = 0
    column: int = 0

    def make_error(self, cause: str, kind: type[SeparoidError] = SeparoidError) -> SeparoidError:
        return kind(cause, SourceLocation(self.file, self.line, self.column))

    def parse_number(self) -> Fraction:
        """The value of 0.5, 0,5, 1/2, 5e-1 or 50%. An empty cell, or a dash, is 0."""
        if isinstance(value := _parse_number(self.text), SeparoidError):
            raise self.make_error(value.cause, type(value))
        return value

    def parse_members(self) -> Members:
        """The members of {a, b}, a|b, a or {(p,r), (q,s)}; None for the whole frame."""
        try:
            return _parse_members(self.text)
        except SeparoidError as error:
            raise self.make_error(error.cause) from None

    def is_number(self) -> bool:
        return self.text not in _ZERO_SIGNS and isinstance(_parse_number(self.text), Fraction)

    def is_missing_value(self) -> bool:
        return _MISSING_VALUE.fullmatch(self.text) is not None

    def is_total_label(self) -> bool:
        return _TOTAL_LABEL.fullmatch(self.text) is not None

    def is_explicit_set(self) -> bool:
        """Whether braces or a sign show that the text is a set, and not a heading or a remark."""
        text = _strip_notation(self.text)
        return text.startswith("{") or text in WHOLE_FRAME_SIGNS or text in EMPTY_SET_SIGNS


def normalize_text(text: str) -> str:
    """`text` as it is displayed: accents composed, white space as single spaces, and no invisible characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE_CHARACTERS))
    return " ".join(text.split())


@lru_cache(maxsize=1 << 16)
def _parse_number(text: str) -> Fraction | SeparoidError:
    if text in _ZERO_SIGNS:
        return Fraction(0)
    digits = text.removesuffix("%")
    try:
        numerator, denominator = parse_ratio(digits.replace(",", ".") if digits.count(",") == 1 else digits)
    except SeparoidError as error:
        return error.with_traceback(None)
    return Fraction(numerator, denominator * (100 if text.endswith("%") else 1))


@lru_cache(maxsize=1 << 16)
def _parse_members(text: str) -> Members:
    if not text:
        raise SeparoidError("the cell is empty; write a set such as {a, b}, or * for the whole frame")
    inside = _strip_notation(text)
    inside = inside[1:-1].strip() if _BRACKETED.fullmatch(inside) else inside
    if inside in WHOLE_FRAME_SIGNS or inside in EMPTY_SET_SIGNS:
        return None if inside in WHOLE_FRAME_SIGNS else ()
    if _HALF_OPEN_INTERVAL.fullmatch(inside):
        return (inside,)
    items = _split_items(inside)
    if items is None or _NOT_A_SET.fullmatch(inside):
        raise SeparoidError(f"{reprlib.repr(text)} is not a set; write one as {{a, b}}, with nothing around it")
    return tuple(_parse_member(item, text) for item in (items if items[-1] else items[:-1]))


def _strip_notation(text: str) -> str:
    """`text` without the LaTeX, or the m(…), in which a set is written."""
    if text[:1] == "$" == text[-1:] and len(text) > 2:
        text = text[1:-1].strip()
    if "\\" in text:
        text = _LATEX_COMMAND.sub(lambda command: _LATEX_SIGNS[command[1]], text)
    call = _CALL.fullmatch(text)
    return call[1].strip() if call and _split_items(call[1]) is not None else text


def _split_items(text: str) -> list[str] | None:
    """The parts of `text` between the separators outside parentheses; None if the parentheses do not match."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(text):
        depth += (token == "(") - (token == ")")
        if depth < 0:
            return None
        if depth == 0 and token in ",;|∪":
            parts.append([])
        else:
            parts[-1].append(token)
    return None if depth else ["".join(part).strip() for part in parts]


def _parse_member(item: str, text: str) -> Member:
    """The name or, in parentheses, the tuple of names that `item` of the cell `text` spells."""
    parts = _split_items(item[1:-1].removesuffix(",")) if item[:1] + item[-1:] == "()" else None
    names = [part[1:-1].strip() if _QUOTED.fullmatch(part) else part for part in parts or [item]]
    if any(name in ("", "*") or name.startswith("(") for name in names):
        raise SeparoidError(f"{reprlib.repr(text)} has a member with no name; write {{a, b}}, {{(p,r), (q,s)}} or *")
    return tuple(names) if parts else names[0]
