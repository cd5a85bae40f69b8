"""The elements that a column of sets names: matched to a given frame, or inferred where that is unambiguous."""

import re
import reprlib
from collections.abc import Iterable, Mapping, Sequence

from exact.formats.csv.cells import Cell, Members
from exact.messages import suggest_name

type Uses = Mapping[str, Sequence[Cell]]  # the cells in which each name occurs

_SET_NAME = re.compile(
    r"(?i)all|any(thing)?|every(thing|one)|either|both|neither|nothing|ignorance|uncertain(ty)?|do(n['’]?t| not) know"
    r"|omega|theta|[θωφϕ]|universe|((the )?(whole|entire|full) )?frame( of discernment)?|fod|conflict|empty ?(set)?"
    r"|(whole|full|universal|null) set|.*(?<!\w)[*ΘΩ∅Ø⌀](?!\w).*"
)
_IMPLICIT_SEPARATOR = re.compile(r"(?i) (?:or|u|v) |[ +/&]+")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


class KnownNames:
    """The elements of a given frame. A text matches its own spelling or, failing that, the only equivalent one."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)
        self.equivalents: dict[str, list[str]] = {}
        for name in self.names:
            self.equivalents.setdefault(_fold_name(name), []).append(name)

    def find_name(self, text: str) -> str | None:
        matches = [text] if text in self.names else self.equivalents.get(_fold_name(text), [])
        return matches[0] if len(matches) == 1 else None

    def get_name(self, text: str, cell: Cell) -> str:
        if (name := self.find_name(text)) is None:
            listed = ", ".join(list(self.names)[:20]) + ", ..." * (len(self.names) > 20)
            cause = f"{reprlib.repr(text)} is not in the frame, which has {listed}"
            raise cell.make_error(cause + suggest_name(text, self.names))
        return name

    def match_set(self, cell: Cell, members: Sequence[str]) -> tuple[str, ...]:
        """The names of the `members` of `cell`. `a b`, `a+b` and `ab` are two if the frame has only the parts."""
        name, is_set = self.find_name(cell.text), all(map(self.find_name, members))
        if name and (not is_set or name.replace(".", ",") == cell.text):
            return (name,)
        names = []
        for text in members:
            splits = [] if self.find_name(text) else [_IMPLICIT_SEPARATOR.split(text), list(text) * text.isalpha()]
            parts = next((parts for parts in splits if parts and all(map(self.find_name, parts))), [text])
            names += [self.get_name(part, cell) for part in parts]
        if len(set(names)) < len(set(members)):
            raise cell.make_error(f"{cell.text} lists two elements that the frame does not tell apart; add both to it")
        return tuple(names)


def _fold_name(name: str) -> str:
    return re.sub(r"^(-?\d+)\.0$", r"\1", name.replace(",", ".") if _DECIMAL_COMMA.fullmatch(name) else name).casefold()


def parse_column(cells: Sequence[Cell]) -> list[Members]:
    """The members of each of `cells`. (a, b) is a set unless all members are tuples of one length other than 1."""
    sets = [cell.parse_members() for cell in cells]
    lengths = {len(member) if isinstance(member, tuple) else 1 for members in sets for member in members or ()}
    for index, members in enumerate(sets if len(lengths) > 1 or lengths == {1} else ()):
        if members and len(members) == 1 and isinstance(members[0], tuple) and cells[index].text.startswith("("):
            sets[index] = members[0]
    return sets


def infer_elements(cells: Sequence[Cell], sets: Iterable[Iterable[str]], option: str, notes: list[str]) -> Uses:
    """The names in `sets`, with their `cells`. Peter and peter, or 1 and 1.0, are refused unless a set has both."""
    uses: dict[str, list[Cell]] = {}
    for cell, members in zip(cells, sets, strict=True):
        for name in dict.fromkeys(members):
            uses.setdefault(name, []).append(cell)
    for names in (names for names in KnownNames(uses).equivalents.values() if len(names) > 1):
        share_a_set = len({cell for name in names for cell in uses[name]}) < sum(len(uses[name]) for name in names)
        is_symbol = any(name.isalpha() and name not in (name.lower(), name.upper(), name.title()) for name in names)
        is_word = any(x[0].isdigit() or (len(x) > 2 and x not in (x.lower(), x.upper())) for x in names)
        if is_word and not share_a_set and not is_symbol:
            cause = f"{names[1]!r} and {names[0]!r} differ only in letter case or format"
            raise uses[names[1]][0].make_error(f"{cause}; spell them alike or, if they differ, list both in {option}")
        notes.append(f"{' and '.join(names)} are read as different elements")
    return uses


def check_names(uses: Uses, option: str, *, has_decimal_commas: bool = False) -> None:
    """Refuse a name in `uses` that would become an element although it may be a set, a number or a missing value."""
    listed = {name for name, cells in uses.items() if any(len(cell.parse_members() or ()) > 1 for cell in cells)}
    are_letters = all(re.fullmatch("(?i)a?b?c?d?e?f?g?h?", name) for name in uses)
    for name, cells in uses.items():
        cell, is_bare = cells[0], all(cell.text == name for cell in cells)
        decimals = [cell for cell in cells if _DECIMAL_COMMA.fullmatch(cell.text)]
        parts = list(name) if name.isalpha() else _IMPLICIT_SEPARATOR.split(name)
        if name.isalpha():
            may_be_set = is_bare and (are_letters or all(part in uses for part in parts))
        else:
            may_be_set = any(part in uses for part in parts) or max(map(len, parts)) == 1 or " or " in name
            may_be_set &= all(part in uses for part in parts) or not (listed or re.match("(?i)no[tn]? ", name))
        if decimals and (has_decimal_commas or decimals == cells):
            cell = decimals[0]
            cause = f"a number with a decimal comma or a set; write {cell.text.replace(',', '.')} or {{{cell.text}}}"
        elif is_bare and (cell.is_missing_value() or _SET_NAME.fullmatch(name)):
            cause = f"an element, a set or a missing value; write {{{name}}}, {{}} or * (the whole frame)"
        elif may_be_set and name not in listed and len(set(parts)) > 1 and all(parts) and name.upper() != "N/A":
            cause = f"one element or several; write {{{', '.join(parts)}}} for several"
        else:
            continue
        raise cell.make_error(f"{reprlib.repr(cell.text)} is ambiguous: it may be {cause}, or give {option}")


def check_whole_frame(full_cells: Iterable[Cell], option: str) -> None:
    """Refuse * beside a set that lists all named elements. `full_cells` are the cells that equal the inferred frame."""
    cells = {cell.parse_members() is None: cell for cell in full_cells}
    if len(cells) == 2:
        cause = f"{cells[True].text} would equal {reprlib.repr(cells[False].text)} on line {cells[False].line}"
        raise cells[True].make_error(f"{cause}; list all elements in {option}, also those that the table does not name")
