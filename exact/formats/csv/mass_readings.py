"""The selection of the one reading of a table of masses that is consistent with all its cells."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exact.belief.weights import find_short_denominator
from exact.errors import LimitError, SeparoidError
from exact.formats.csv.cells import Cell, Row
from exact.formats.csv.mass_layouts import LAYOUTS, Reading, Source, is_contradicted
from exact.numbers import ROUNDING_TOLERANCE, decimal_text, to_common_denominator

MAX_BITS = 2**28  # of the numerators of one source


class ValidReading(NamedTuple):
    layout: str
    reading: Reading
    weights: list[tuple[list[int], Fraction]]  # for each source, integers in proportion to its masses, and their total
    notes: list[str]


def select_reading(rows: Sequence[Row], layout: str | None, *, rescale: bool, has_frame: bool) -> ValidReading:
    """The only consistent reading of `rows`, among those of `layout` or of all layouts."""
    valid, errors = [], dict[str, SeparoidError]()
    for name in [layout] if layout else [name for name in LAYOUTS if not is_contradicted(name, rows)]:
        try:
            for reading in LAYOUTS[name][1](rows):
                try:
                    valid.append(_validate(name, reading, rescale, may_hide_totals=rescale and not has_frame))
                except SeparoidError as error:
                    errors.setdefault(name, error)
        except SeparoidError as error:
            errors.setdefault(name, error)
    choices = list(dict.fromkeys(f"{LAYOUTS[each.layout][0]} (--layout {each.layout})" for each in valid))
    if len(choices) > 1:
        raise rows[0][0].make_error(f"the table is ambiguous; it may have {', or '.join(choices)}; choose one")
    if len(valid) > 1:
        raise valid[1].reading.set_heading.make_error("two columns may hold the sets; head the right one `set`")
    if not valid and errors:
        (name, first), *others = errors.items()
        totals = [(LAYOUTS[n][0], error.cause.partition(";")[0]) for n, error in others if "total" in error.cause]
        causes = [f". Nor can the table have {description}: {cause}" for description, cause in totals]
        raise type(first)(first.cause + "".join(causes[:1]) * ("total" in first.cause), first.location)
    if not valid:
        remedy = "put a set such as {a, b} first in each row, and the name of a source above each column of masses"
        raise rows[0][0].make_error(f"the table has no header over sets and masses, nor 2^n numbers a source; {remedy}")
    if not layout:
        _check_alternatives(valid[0], has_frame, len(rows[0]))
    return valid[0]


def _check_alternatives(selected: ValidReading, has_frame: bool, column_count: int) -> None:
    """Refuse `selected` if the table is also consistent with a layout that needs headings which it does not have."""
    _, sets, sources, _ = selected.reading
    cell = next((cells[0] for _, cells, _ in sources if cells[0].parse_number() or len(cells) == 2), None)
    if cell and not sets and not has_frame:
        remedy = f"add a header that names the sets, such as 1, 2, 3, *, or give --layout {selected.layout}"
        raise cell.make_error(f"this may be the mass of an element or of the empty set; {remedy}")
    is_rescaled = any(abs(total - 1) > ROUNDING_TOLERANCE for _, total in selected.weights)
    if selected.layout == "columns" and column_count > 2 and is_rescaled and len({c.text for c in sets}) < len(sets):
        remedy = "if a column names the sources, head it `source` and give --layout long, and if not, --layout columns"
        raise sets[0].make_error(f"the sets repeat; {remedy}")


def _validate(layout: str, reading: Reading, rescale: bool, *, may_hide_totals: bool) -> ValidReading:
    """Check the totals and parse the masses of `reading`. If `may_hide_totals`, totals with no label are refused."""
    notes = [f"{heading.text!r} has no numbers and is left out" for heading in reading.unused_headings]
    _, sets, sources, _ = reading
    if layout != "long" and sets and _is_total(sets[-1], [each.cells for each in sources], may_hide_totals, notes):
        sets, sources = sets[:-1], [Source(name, cells[:-1], indices[:-1]) for name, cells, indices in sources]
    if layout != "long" and len(sources) > 2:
        if (last := sources[-1].heading).text.casefold() in ("mean", "average"):
            raise last.make_error(f"{last.text!r} may be computed from the other sources; delete it, or rename it")
        entries = list(zip(*(source.cells for source in sources), strict=True))
        sources = sources[:-1] if _is_total(last, entries, may_hide_totals, notes) else sources
    names = {source.heading.text: source for source in sources}
    if clash := next((s.heading for s in sources if names[s.heading.text] is not s or not s.heading.text), None):
        raise clash.make_error(f"two sources are named {clash.text!r}; rename one" if clash.text else "add a name")
    weights = [_parse_weights(source, rescale) for source in sources]
    return ValidReading(layout, Reading(reading.set_heading, sets, sources), weights, notes)


def _is_total(label: Cell, vectors: Sequence[Sequence[Cell]], may_be_unlabelled: bool, notes: list[str]) -> bool:
    """Whether the last cell of each of `vectors` is the total of the others, as `label` says. Adds to `notes`."""
    is_labelled = label.is_total_label() or not label.text
    if label.is_explicit_set() or not (is_labelled or (may_be_unlabelled and len(vectors[0]) > 2)):
        return False
    values = (list(map(Cell.parse_number, vector)) for vector in vectors)
    agrees = all(abs(sum(others) - total) <= ROUNDING_TOLERANCE * total for *others, total in values)
    if agrees != is_labelled and label.text:
        remedy = f"delete it or, if it holds data, write {{{label.text}}} for an element or give --frame"
        raise label.make_error(f"{label.text!r} {'equals' if agrees else 'is not'} the total of the others; {remedy}")
    notes += [f"the totals at line {label.line}, column {label.column} are checked and left out"] * agrees
    return agrees


def _parse_weights(source: Source, rescale: bool) -> tuple[list[int], Fraction]:
    heading, cells, _ = source
    masses, bits = [cell.parse_number() for cell in cells], MAX_BITS // len(cells)
    if find_short_denominator(masses, max_bits=bits) is None:
        cause = f"the common denominator of the masses is past the limit of {bits:,} bits for so many rows; round them"
        raise heading.make_error(cause, LimitError)
    weights, denominator = to_common_denominator(masses)
    if negative := next((cell for cell, weight in zip(cells, weights, strict=True) if weight < 0), None):
        raise negative.make_error(f"the mass {negative.text} is negative; masses lie between 0 and 1")
    total = Fraction(sum(weights), denominator)
    total /= 100 if "%" in heading.text and abs(total / 100 - 1) <= ROUNDING_TOLERANCE else 1
    if total == 0:
        raise heading.make_error(f"the source {heading.text!r} has no mass; fill it in or delete it")
    if abs(total - 1) > ROUNDING_TOLERANCE and not rescale:
        remedy = "correct them, or divide them by their total with --rescale"
        raise heading.make_error(f"the masses of {heading.text!r} total {decimal_text(total, 12)}, not 1; {remedy}")
    grouped = next((cell for cell in cells if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell.text)), None)
    if grouped and total > 2 and any(cell.text.isdigit() and cell.parse_number() > 1 for cell in cells):
        remedy = f"write {re.sub('[.,]', '', grouped.text)} or {grouped.text}0"
        raise grouped.make_error(f"{grouped.text} may have a decimal mark or a thousands separator; {remedy}")
    return weights, total
