"""The blocks and statements of a BIF file, apart from their meaning.

The source is Cozman's "The Interchange Format for Bayesian Networks": comments are those of C++, commas and bars
separate as spaces do, and free text and unknown blocks may stand between the blocks.
"""

import re
import reprlib
from collections.abc import Iterator
from typing import NamedTuple

from exact.errors import SeparoidError, SourceLocation

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_QUOTED = r'"[^"\n]*"'
# A property holds any text up to a semicolon, but does not run on into a line that begins a statement.
_PROPERTY = rf"property\b(?:{_QUOTED}|[^;\n]|\n\s*+(?![(}}]|(?:table|default|type)\b))*+"
_WHITESPACE = rf"(?:\s+|{_COMMENT})*+"
_FREE_TEXT = rf'(?:[^"/;{{}}]+|{_QUOTED}|{_COMMENT}|"|/(?!\*))*+'
_SEGMENT_PATTERN = re.compile(rf"{_WHITESPACE}({_FREE_TEXT})([;{{}}]?)", re.S)
_PROPERTIES_PATTERN = re.compile(rf"(?:{_WHITESPACE}{_PROPERTY};)*+", re.S | re.I)
_COMMENT_PATTERN = re.compile(rf"({_QUOTED})|{_COMMENT}", re.S)
_HEADING_PATTERN = re.compile(r"^[ \t]*(network|variable|probability)\b", re.M | re.I)
_TOKEN_PATTERN = re.compile(r'"([^"\n]*)"|([^\s,|]+)')


class BifStatement(NamedTuple):
    """The text of a statement without comments, and its offset `start`. `inner` is what follows it in braces."""

    start: int
    text: str
    inner: str | None = None


class BifBlock(NamedTuple):
    kind: str
    heading: BifStatement
    body: list[BifStatement]
    is_closed: bool


class BifScanner:
    """A scanner over the text of a BIF file."""

    def __init__(self, text: str, file: str) -> None:
        self._text, self._file, self._position = text, file, 0

    def get_location(self, start: int) -> SourceLocation:
        return SourceLocation(self._file, self._text.count("\n", 0, start) + 1)

    def make_error(self, cause: str, start: int) -> SeparoidError:
        return SeparoidError(cause, self.get_location(start))

    def iter_blocks(self) -> Iterator[BifBlock]:
        """Yield the network, variable and probability blocks, and skip all other text."""
        while True:
            start, text, end = self._read_segment()
            if not end:
                return
            if end == "}":
                raise self.make_error(
                    "this } closes no block; look for a missing { or an extra } above", self._position - 1
                )
            if end == "{":
                if headings := list(_HEADING_PATTERN.finditer(text)):
                    last = headings[-1]
                    heading = BifStatement(start + last.start(), text[last.end() :].strip())
                    yield BifBlock(last[1].lower(), heading, *self._read_body())
                else:
                    self._skip_block(start)

    def _read_segment(self) -> tuple[int, str, str]:
        """Read up to the next semicolon or brace. Return the offset, the text, and that delimiter, or "" at the end."""
        match = _SEGMENT_PATTERN.match(self._text, self._position)
        assert match
        text, end = match.groups()
        self._position = match.end()
        if not end and self._position < len(self._text):
            raise self.make_error("this comment is never closed; end it with */", self._position)
        if "/" in text:
            text = _COMMENT_PATTERN.sub(lambda part: part[1] or re.sub(r"[^\n]", " ", part[0]), text)
        return match.start(1), text, end

    def _read_body(self) -> tuple[list[BifStatement], bool]:
        """Read the statements of the current block, without properties.

        Also return whether its closing brace is there.
        """
        body: list[BifStatement] = []
        while True:
            properties = _PROPERTIES_PATTERN.match(self._text, self._position)
            assert properties
            self._position = properties.end()
            start, text, end = self._read_segment()
            if end == "{":
                if _HEADING_PATTERN.search(text):
                    raise self.make_error("a block begins inside another; close the one above with }", start)
                _, inner, end = self._read_segment()
                if end != "}":
                    raise self.make_error(
                        "this list is not closed with }; put quotes round a name that holds ; or {", start
                    )
                body.append(BifStatement(start, text, inner))
            elif end == ";":
                body += [BifStatement(start, text)] if text else []
            elif text:
                raise self.make_error(
                    f"{reprlib.repr(text.strip())} does not end with a semicolon; is it complete?", start
                )
            else:
                return body, end == "}"

    def _skip_block(self, start: int) -> None:
        """Skip to the brace that closes the block opened at the offset `start`."""
        depth = 1
        while depth:
            end = self._read_segment()[2]
            if not end:
                raise self.make_error("this block is never closed; end it with }", start)
            depth += (end == "{") - (end == "}")


def split_tokens(text: str) -> list[str]:
    """Split `text` into names or numbers at commas, bars and spaces, and remove their quotes."""
    if '"' in text:
        return [quoted or bare for quoted, bare in _TOKEN_PATTERN.findall(text)]
    return text.replace(",", " ").replace("|", " ").split()


def split_names(text: str, count: int) -> list[str]:
    """Split `text` as `split_tokens` does, or at commas alone if only that gives `count` names."""
    tokens = split_tokens(text)
    if len(tokens) > count and '"' not in text and text.count(",") + 1 == count:
        pieces = [piece.strip() for piece in text.split(",")]
        return pieces if all(pieces) else tokens
    return tokens
