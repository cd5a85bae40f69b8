"""Bayesian networks in the interchange format BIF, as bnlearn and JavaBayes write it."""

import re
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction

from exact.errors import LimitError, SeparoidError
from exact.formats.bif_syntax import BifBlock, BifScanner, BifStatement, split_names, split_tokens
from exact.formats.network_tables import MAX_VARIABLES, TableBuilder, check_acyclic, describe_row, parse_entry
from exact.frames.frame import Frame
from exact.frames.variables import Variable, format_labels, make_unknown_key_error, validate_labels
from exact.local.model import Model
from exact.numbers import ROUNDING_TOLERANCE
from exact.valuations.potentials import Potential

_TYPE_PATTERN = re.compile(r"type\s+discrete\s*\[\s*([0-9]{1,9})\s*\]\s*", re.I)
_ENTRY_PATTERN = re.compile(r"\((.*)\)(.*)|(table|default)\b(.*)", re.S | re.I)
_DECIMAL_COMMA_PATTERN = re.compile(r"\b0,[0-9]")

Entries = list[tuple[int, int]]


def parse_bif(text: str, file: str = "<text>", *, rescale: bool = False) -> Model:
    """Parse the BIF `text` into a model. Errors name `file`, and `rescale` accepts rows with any positive total."""
    return _BifParser(BifScanner(text, file), TableBuilder(rescale=rescale)).parse_model()


class _BifParser:
    def __init__(self, source: BifScanner, tables: TableBuilder) -> None:
        self._source, self._tables = source, tables
        self._variables: dict[str, Variable] = {}
        self._start = 0  # of the statement being read

    def parse_model(self) -> Model:
        """Read the variable blocks and then the probability blocks, and check that they form a Bayesian network."""
        blocks = list(self._source.iter_blocks())
        declared: dict[str, int] = {}
        defined: dict[str, int] = {}
        potentials: dict[str, Potential] = {}
        with self._locate_errors():
            if sum(block.kind == "network" for block in blocks) > 1:
                self._start = max(block.heading.start for block in blocks if block.kind == "network")
                raise SeparoidError("a second network begins here; keep one in each file")
            for block in blocks:
                if block.kind == "variable":
                    declared[self._declare_variable(block)] = block.heading.start
            if not declared:
                raise SeparoidError("there is no variable block; is this a BIF file?")
            for block in blocks:
                if block.kind == "probability":
                    frame = self._parse_family(block.heading)
                    child = frame.names[-1]
                    if child in defined:
                        raise SeparoidError(f"{child} has a second probability block here; keep one")
                    defined[child], potentials[child] = block.heading.start, self._parse_conditional(frame, block)
            for name, self._start in declared.items():
                if name not in defined:
                    raise SeparoidError(f"the variable {name} has no probability block; is the file complete?")
        parents = {child: potential.domain.names[:-1] for child, potential in potentials.items()}
        check_acyclic(parents, lambda child: self._source.get_location(defined[child]))
        frame = Frame.from_variables(tuple(self._variables.values()))
        return Model([potentials[name] for name in declared], frame=frame, notes=self._tables.list_notes())

    @contextmanager
    def _locate_errors(self) -> Iterator[None]:
        """Attach the location of the current statement to a SeparoidError that has none."""
        try:
            yield
        except SeparoidError as error:
            raise error.with_context(location=self._source.get_location(self._start)) from None

    def _declare_variable(self, block: BifBlock) -> str:
        """Register the variable that `block` declares, and return its name."""
        self._start = block.heading.start
        heading = split_names(block.heading.text, 1)
        if len(heading) != 1 or not heading[0]:
            raise SeparoidError('a variable needs one name, as in: variable "rain" {')
        name = heading[0]
        if name in self._variables:
            raise SeparoidError(f"the variable {name} is declared twice; keep one")
        if len(self._variables) >= MAX_VARIABLES:
            raise LimitError(f"the network has more variables than the limit of {MAX_VARIABLES:,}; split it")
        if block.body:
            self._start = block.body[-1].start
        if (
            len(block.body) != 1
            or not (type_match := _TYPE_PATTERN.fullmatch(block.body[0].text))
            or block.body[0].inner is None
        ):
            raise SeparoidError(f"{name} needs one type and no other statement, as in: type discrete [2] {{ a, b }};")
        states = split_names(block.body[0].inner, count := int(type_match[1]))
        if len(states) != count:
            raise SeparoidError(
                f"{name} is declared with {count} states but lists {len(states)}: {format_labels(states)}"
            )
        self._variables[name] = Variable(name, validate_labels(states))
        return name

    def _parse_family(self, heading: BifStatement) -> Frame:
        """Return the frame of the variables in the `heading` of a probability block: the parents, then the child."""
        self._start, text = heading.start, heading.text
        variable_names = split_tokens(text[1:-1])
        if not (text.startswith("(") and text.endswith(")") and variable_names):
            raise SeparoidError("a probability block names its variables, as in: probability ( child | a, b ) {")
        names_with_spaces = [piece.strip() for piece in re.split(r"[,|]", text[1:-1])]
        if all(name in self._variables for name in names_with_spaces):
            variable_names = names_with_spaces
        elif "|" in text and '"' not in text and len(split_tokens(text[1:].partition("|")[0])) != 1:
            raise SeparoidError("exactly one variable, the child, stands before the bar")
        for name in variable_names:
            if name not in self._variables:
                raise make_unknown_key_error(name, "one of the declared variables", self._variables)
        if len(set(variable_names)) < len(variable_names):
            raise SeparoidError(
                f"a variable is named twice in {format_labels(variable_names)}; a variable is not its own parent"
            )
        frame = Frame.from_variables(tuple(self._variables[name] for name in [*variable_names[1:], variable_names[0]]))
        self._tables.reserve_table(frame)
        return frame

    def _parse_conditional(self, frame: Frame, block: BifBlock) -> Potential:
        """Parse the body of `block` into a conditional on `frame`.

        In a `table` the child varies slowest and the last parent fastest. A `default` fills the omitted rows.
        """
        state_count = frame.shape[-1]
        row_count = frame.size // state_count
        rows: dict[int, tuple[int, Entries]] = {}
        default = None
        for self._start, text, inner in block.body:
            match = _ENTRY_PATTERN.fullmatch(text) or (row_count == 1 and _ENTRY_PATTERN.fullmatch("table " + text))
            if not match or inner is not None:
                raise SeparoidError(
                    f"cannot read {reprlib.repr(text.strip())}; write a row (a, b) 0.1, 0.9; or begin with "
                    "table, default or property"
                )
            labels, numbers, keyword, keyword_numbers = match.groups()
            if keyword is None:
                new_rows = {self._parse_row_index(frame, labels): _parse_entries(numbers, state_count)}
            elif keyword.lower() == "table":
                entries = _parse_entries(keyword_numbers, frame.size)
                new_rows = {row: entries[row::row_count] for row in range(row_count)}
                if row_count > 1:
                    _check_table_order(
                        new_rows.values(),
                        (entries[row * state_count : (row + 1) * state_count] for row in range(row_count)),
                    )
            elif default is None:
                default, new_rows = (self._start, _parse_entries(keyword_numbers, state_count)), {}
            else:
                raise SeparoidError("this is a second default row; keep one")
            for row, entries in new_rows.items():
                if row in rows:
                    raise SeparoidError(
                        f"the probabilities of {describe_row(frame, row)} are given twice; keep one row"
                    )
                rows[row] = self._start, entries
        self._start = block.heading.start
        if len(rows) < row_count and not (default and block.is_closed):
            missing = next(row for row in range(row_count) if row not in rows)
            remedy = "add that row, or a default row" if block.is_closed else "the file ends inside this block"
            raise SeparoidError(f"the probabilities of {describe_row(frame, missing)} are missing; {remedy}")
        located_rows = [rows.get(row) or default or (0, []) for row in range(row_count)]
        flat = [entry for _, entries in located_rows for entry in entries]
        return self._tables.build_conditional(frame, flat, lambda row: self._source.get_location(located_rows[row][0]))

    @staticmethod
    def _parse_row_index(frame: Frame, text: str) -> int:
        """Return the index of the row of `frame` whose parent states are listed in `text`."""
        parents = frame.variables[:-1]
        labels = split_names(text, len(parents))
        if len(labels) != len(parents):
            raise SeparoidError(
                f"the row names the states {format_labels(labels)}, but the parents are "
                f"{format_labels(frame.names[:-1])}; name one state for each"
            )
        row = 0
        for parent, label in zip(parents, labels, strict=True):
            if label not in parent.index_by_label:
                raise make_unknown_key_error(label, f"a state of {parent.name}, which has", parent.labels)
            row = row * len(parent.labels) + parent.index_by_label[label]
        return row


def _check_table_order(rows: Iterable[Entries], transposed: Iterable[Entries]) -> None:
    """Raise SeparoidError if the `transposed` rows total 1 and `rows` do not: rescaling would give another network."""

    def has_unit_total(row: Entries) -> bool:
        return abs(sum((Fraction(*entry) for entry in row), Fraction(0)) - 1) <= ROUNDING_TOLERANCE

    if all(map(has_unit_total, transposed)) and not all(map(has_unit_total, rows)):
        raise SeparoidError(
            "this table totals 1 only if the child varies fastest, but in BIF it varies slowest; "
            "reorder it, or label its rows, as in (a, b) 0.1, 0.9;"
        )


def _parse_entries(text: str, count: int) -> Entries:
    """Parse exactly `count` numbers from `text`, each as a numerator and a denominator."""
    tokens = split_tokens(text)
    if len(tokens) != count:
        remedy = (
            "write decimals with a point" if _DECIMAL_COMMA_PATTERN.search(text) else "is one left out, or a semicolon?"
        )
        raise SeparoidError(f"there are {len(tokens):,} numbers where {count:,} are needed; {remedy}")
    return list(map(parse_entry, tokens))
