"""Helpers for messages: escaping and measuring user text, type names, and suggestions for a misspelled name."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches


def escape_unprintable(text: str) -> str:
    """Replace each unprintable character of `text`, except line feeds, by its escape sequence.

    This keeps user text from injecting terminal control codes.
    """
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


def escape_to_one_line(text: str) -> str:
    """As `escape_unprintable`, with line feeds escaped too."""
    return escape_unprintable(text).replace("\n", "\\n")


def measure_text_width(text: str) -> int:
    """Return the number of terminal columns that `text` occupies."""
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def describe_type(value: object) -> str:
    """Return the type name of `value` with its indefinite article, as in "an Event"."""
    name = type(value).__name__
    return f"an {name}" if name[0] in "AEIOaeio" else f"a {name}"


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """Return a message suffix that suggests the item of `known_names` closest to `name`, or "" if none is close."""
    spellings = {known_name.casefold(): known_name for known_name in sorted(known_names)}
    matches = get_close_matches(name.casefold(), spellings, n=1)
    return f"; did you mean {spellings[matches[0]]}?" if matches else ""
