"""Models and evidence in the format of the UAI inference competitions.

A model is a preamble, which gives the kind, the variables' sizes and the tables' scopes, and then the tables. The
last variable of a scope varies fastest, and in a Bayesian network it is the child.
"""

import re
import reprlib
from bisect import bisect_right
from collections import Counter
from typing import NamedTuple

from exact.errors import LimitError, SeparoidError, SourceLocation
from exact.formats.network_tables import MAX_ENTRIES, MAX_VARIABLES, TableBuilder, check_acyclic, parse_entry
from exact.frames.frame import Frame
from exact.frames.limits import MAX_LABELS
from exact.frames.variables import Variable
from exact.local.model import Model
from exact.valuations.potentials import Potential

_COMMENT_PATTERN = re.compile(r"^[ \t]*[cC](?!\S).*|#.*|//.*", re.M)


class UaiTokens:
    """The tokens of a UAI file outside its comments, with a read position."""

    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self._tokens: list[str] = []
        self._line_starts = []
        for line in _COMMENT_PATTERN.sub("", text).split("\n"):
            self._line_starts.append(len(self._tokens))
            self._tokens += line.split()
        self.position = 0

    def get_location(self, token_index: int | None = None) -> SourceLocation:
        """Return the line of the token at `token_index`; by default, of the last one read."""
        return SourceLocation(
            self._file, bisect_right(self._line_starts, self.position - 1 if token_index is None else token_index)
        )

    def count_remaining(self) -> int:
        return len(self._tokens) - self.position

    def read_token(self, description: str) -> str:
        """Return the next token. `description` names it in the error at the end of the file."""
        if not self.count_remaining():
            raise SeparoidError(f"the file ends before {description}; is it complete?")
        self.position += 1
        return self._tokens[self.position - 1]

    def read_integer(self, description: str) -> int:
        """Return the next token as a non-negative integer. `description` names it in errors."""
        token = self.read_token(description)
        if not re.fullmatch(r"[0-9]{1,18}", token):
            raise SeparoidError(f"{description} should stand here as a whole number, not {reprlib.repr(token)}")
        return int(token)


class _UaiTable(NamedTuple):
    scope: Frame
    start: int  # the index of its first token
    entries: list[tuple[int, int]]


def parse_uai(text: str, file: str = "<text>", *, rescale: bool = False) -> Model:
    """Parse the UAI `text` into a model whose variables and states are named "0", "1" and so on.

    Errors name `file`, and `rescale` accepts rows with any positive total.
    """
    tokens, tables = UaiTokens(text, file), TableBuilder(rescale=rescale)
    try:
        kind = tokens.read_token("the kind of network").upper()
        if kind not in ("BAYES", "MARKOV"):
            raise SeparoidError(f"a UAI file begins with BAYES or MARKOV, not {reprlib.repr(kind)}; c begins a comment")
        frame = _parse_variables(tokens)
        scopes = [_parse_scope(tokens, frame, tables) for _ in range(tokens.read_integer("the number of tables"))]
        if kind == "BAYES":
            _check_families(frame, scopes)
        parsed_tables = [_parse_table(tokens, index, scope) for index, (scope, _) in enumerate(scopes)]
        if tokens.count_remaining():
            raise SeparoidError(
                f"{reprlib.repr(tokens.read_token(''))} follows the last table; check the number of tables"
            )
        potentials = [
            _build_conditional(tokens, table, tables)
            if kind == "BAYES"
            else tables.build_potential(table.scope, table.entries)
            for table in parsed_tables
        ]
    except SeparoidError as error:
        raise error.with_context(location=tokens.get_location()) from None
    return Model(potentials, frame=frame, notes=tables.list_notes())


def _parse_variables(tokens: UaiTokens) -> Frame:
    """Read the number of variables and their state counts from `tokens`, and return their product."""
    count = tokens.read_integer("the number of variables")
    if count > MAX_VARIABLES:
        raise LimitError(f"{count:,} variables are past the limit of {MAX_VARIABLES:,}; split the model")
    sizes = [tokens.read_integer(f"the number of states of variable {index}") for index in range(count)]
    if not sizes or 0 in sizes:
        raise SeparoidError("a model needs a variable, and each variable a state")
    if max(sizes) > MAX_LABELS or sum(sizes) > MAX_ENTRIES:
        raise LimitError(f"the states are past the limit of {MAX_LABELS:,} for a variable or {MAX_ENTRIES:,} in all")
    states = tuple(map(str, range(max(sizes))))
    return Frame.from_variables(tuple(Variable(str(index), states[:size]) for index, size in enumerate(sizes)))


def _parse_scope(tokens: UaiTokens, frame: Frame, tables: TableBuilder) -> tuple[Frame, SourceLocation]:
    """Read a scope over the variables of `frame` from `tokens`, reserve its table in `tables`, and return it with its
    location.
    """
    members = [
        tokens.read_integer("a variable of a scope") for _ in range(tokens.read_integer("the length of a scope"))
    ]
    if members and max(members) >= len(frame.shape):
        raise SeparoidError(f"there is no variable {max(members)}; they are numbered from 0 to {len(frame.shape) - 1}")
    scope = frame.on(*map(str, members))
    tables.reserve_table(scope)
    return scope, tokens.get_location()


def _check_families(frame: Frame, scopes: list[tuple[Frame, SourceLocation]]) -> None:
    """Check that each variable of `frame` is the child in exactly one of `scopes`, and that there is no cycle."""
    children = Counter(scope.names[-1] for scope, _ in scopes if scope.names)
    remedy = "in a BAYES file each variable is last in exactly one scope, and for other tables write MARKOV"
    for name in frame.names:
        if children[name] != 1:
            raise SeparoidError(f"variable {name} is the child in {children[name]} tables; {remedy}")
    if len(scopes) > len(children):
        raise SeparoidError(f"a scope is empty; {remedy}")
    locations = {scope.names[-1]: location for scope, location in scopes}
    check_acyclic({scope.names[-1]: scope.names[:-1] for scope, _ in scopes}, locations.__getitem__)


def _parse_table(tokens: UaiTokens, index: int, scope: Frame) -> _UaiTable:
    """Read the length and the entries of the table at `index`, which is on `scope`, from `tokens`."""
    count = tokens.read_integer(f"the length of table {index}")
    if count != scope.size:
        raise SeparoidError(
            f"table {index} is said to have {count:,} entries, but its scope ({' '.join(scope.names)}) has "
            f"{scope.size:,} configurations; check the scope, and the length of the table before it"
        )
    start, end = tokens.position, f"the end of table {index}"
    return _UaiTable(scope, start, [parse_entry(tokens.read_token(end)) for _ in range(count)])


def _build_conditional(tokens: UaiTokens, table: _UaiTable, tables: TableBuilder) -> Potential:
    """Build `table` as a conditional with `tables`. An error also suggests declaring the network as MARKOV."""
    scope, start, entries = table
    try:
        return tables.build_conditional(scope, entries, lambda row: tokens.get_location(start + row * scope.shape[-1]))
    except SeparoidError as error:
        cause = f"{error.cause}; to take the tables as they stand, write MARKOV for BAYES"
        raise type(error)(cause, error.location) from None


def parse_uai_evidence(text: str, file: str = "<text>") -> list[tuple[str, str]]:
    """Parse `text` into (variable, state) pairs: a count and the pairs, after a sample count in the older format."""
    tokens = UaiTokens(text, file)
    try:
        numbers = [tokens.read_integer("a count, a variable or a state") for _ in range(tokens.count_remaining())]
    except SeparoidError as error:
        raise error.with_context(location=tokens.get_location()) from None
    if not numbers:
        raise SeparoidError("the file is empty; write 0 for no evidence", SourceLocation(file))
    first, *lines = filter(None, (line.split() for line in _COMMENT_PATTERN.sub("", text).split("\n")))
    if len(first) == 1 and numbers[0] == len(lines) > 1 and all(len(line) == 1 + 2 * int(line[0]) for line in lines):
        raise SeparoidError(
            f"the file holds {len(lines)} samples of evidence; keep one in each file", SourceLocation(file)
        )
    count, *pairs = numbers[1:] if numbers[0] == 1 and len(numbers) % 2 == 0 else numbers
    if len(pairs) != 2 * count:
        raise SeparoidError(
            f"{count:,} observations need {2 * count:,} numbers, a variable and a state for each, "
            f"but {len(pairs):,} follow",
            SourceLocation(file),
        )
    return [(str(variable), str(state)) for variable, state in zip(pairs[::2], pairs[1::2], strict=True)]
