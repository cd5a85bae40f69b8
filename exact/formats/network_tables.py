"""What the readers of networks share: their limits, the entries of tables, and the rows of conditionals."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from math import gcd

from exact.errors import LimitError, SeparoidError, SourceLocation
from exact.frames.frame import Frame
from exact.numbers import ROUNDING_TOLERANCE, decimal_text, find_bounded_lcm, parse_ratio
from exact.valuations.potentials import Potential

MAX_CHARACTERS = 2**26
MAX_VARIABLES = 100_000
MAX_TABLE_VARIABLES = 32
MAX_ENTRIES = 2**23  # of all the tables of a file, and states of all its variables
MAX_ENTRY_CHARACTERS = 1_000
MAX_NUMERATOR_BITS = 2**32  # of all the numerators of a file


@lru_cache(maxsize=4096)
def parse_entry(text: str) -> tuple[int, int]:
    """Parse `text`, a non-negative entry of a table, into a numerator and a denominator."""
    numerator, denominator = parse_ratio(text, limit=MAX_ENTRY_CHARACTERS)
    if numerator < 0:
        raise SeparoidError(f"the entry {text} is negative; a table holds probabilities or weights, not logarithms")
    return numerator, denominator


def check_acyclic(parents: Mapping[str, Iterable[str]], get_location: Callable[[str], SourceLocation]) -> None:
    """Raise SeparoidError if the graph `parents` has a cycle. `get_location` gives the location of a variable."""
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        cycle = error.args[1]
        path = " → ".join(cycle if len(cycle) <= 12 else [*cycle[:6], "…", *cycle[-5:]])
        raise SeparoidError(
            f"the network has the cycle {path}; remove one of these links", get_location(cycle[-1])
        ) from None


class TableBuilder:
    """Builds the potentials of one file, counts them against the limits, and records the rows that it rescales."""

    def __init__(self, *, rescale: bool) -> None:
        self._rescale = rescale
        self._entry_count = self._bit_count = self._rescaled_row_count = 0
        self._max_deviation = Fraction(0)

    def reserve_table(self, frame: Frame) -> None:
        """Count a table on `frame` against the limits, before it is read."""
        if len(frame.shape) > MAX_TABLE_VARIABLES:
            raise LimitError(
                f"a table of {len(frame.shape)} variables is past the limit of {MAX_TABLE_VARIABLES}; split it"
            )
        self._entry_count += frame.size
        if self._entry_count > MAX_ENTRIES:
            raise LimitError(
                f"with this table the model has {self._entry_count:,} entries, past the limit of {MAX_ENTRIES:,}; "
                "split it into tables of fewer variables"
            )

    def build_potential(self, frame: Frame, entries: Sequence[tuple[int, int]]) -> Potential:
        return _build_reduced_potential(frame, *self._to_common_denominator(entries))

    def build_conditional(
        self, frame: Frame, entries: Sequence[tuple[int, int]], get_location: Callable[[int], SourceLocation]
    ) -> Potential:
        """Build from `entries` the conditional of the last variable of `frame`, with each row rescaled to total 1.

        `get_location` gives the location of a row, for errors.
        """
        state_count = frame.shape[-1]
        numerators, denominator = self._to_common_denominator(entries)
        totals = list(map(sum, zip(*[iter(numerators)] * state_count, strict=True)))
        if totals.count(denominator) == len(totals):
            return _build_reduced_potential(frame, numerators, denominator)
        rescaled_entries = []
        for row, total in enumerate(totals):
            if total != denominator:
                self._record_rescaled_row(Fraction(total, denominator), frame, row, get_location)
            cells = numerators[row * state_count : (row + 1) * state_count]
            common = gcd(*cells)
            rescaled_entries += [(cell // common, total // common) for cell in cells]
        return self.build_potential(frame, rescaled_entries)

    def _to_common_denominator(self, entries: Sequence[tuple[int, int]]) -> tuple[list[int], int]:
        """Return the numerators of `entries` over their least common denominator, and that denominator.

        Equal entries are the same object, so the arithmetic is done once for each object.
        """
        distinct = dict(zip(map(id, entries), entries, strict=True))
        max_bits = (MAX_NUMERATOR_BITS - self._bit_count) // len(entries)
        common = find_bounded_lcm({denominator for _, denominator in distinct.values()}, max_bits=max_bits)
        if common is None or (bits := (common * max(distinct.values())[0]).bit_length()) > max_bits:
            raise LimitError(
                f"over common denominators the tables would be past the limit of {MAX_NUMERATOR_BITS >> 23} MiB; "
                "round their entries, so that each row of a conditional totals exactly 1"
            )
        self._bit_count += bits * len(entries)
        scaled = {key: numerator * (common // denominator) for key, (numerator, denominator) in distinct.items()}
        return list(map(scaled.__getitem__, map(id, entries))), common

    def _record_rescaled_row(
        self, total: Fraction, frame: Frame, row: int, get_location: Callable[[int], SourceLocation]
    ) -> None:
        """Record that `row` of `frame` is rescaled. Raises SeparoidError if its `total` is not acceptable."""
        if total == 0 or (abs(total - 1) > ROUNDING_TOLERANCE and not self._rescale):
            remedy = "divide each row by its total with --rescale (rescale=True)" if total else "fill them in"
            raise SeparoidError(
                f"the probabilities of {describe_row(frame, row)} total {decimal_text(total, 12)}, not 1; "
                f"correct them, or {remedy}",
                get_location(row),
            )
        self._rescaled_row_count += 1
        self._max_deviation = max(self._max_deviation, abs(total - 1))

    def list_notes(self) -> list[str]:
        if not self._rescaled_row_count:
            return []
        rows = "1 row" if self._rescaled_row_count == 1 else f"{self._rescaled_row_count:,} rows"
        return [f"rescaled {rows} to total exactly 1; the largest gap was {decimal_text(self._max_deviation, 2)}"]


def _build_reduced_potential(frame: Frame, numerators: list[int], denominator: int) -> Potential:
    potential: Potential = Potential.from_integers(frame, numerators, denominator).reduce_to_lowest_terms()
    return potential


def describe_row(frame: Frame, row: int) -> str:
    """Describe `row` of the conditional on `frame`, as in "C given A = yes, B = no"."""
    given = []
    for parent in reversed(frame.variables[:-1]):
        row, state = divmod(row, len(parent.labels))
        given.append(f"{parent.name} = {parent.labels[state]}")
    return frame.names[-1] + (" given " + ", ".join(reversed(given)) if given else "")
